"""What every listener needs: who is served, how many at once, in how much memory, and draining.

A protocol subclasses `ServedClient` and calls `Listener.start`. The budgets belong to the process,
so all of a worker's listeners share them.
"""

import asyncio
import io
import logging
import resource
import socket
from abc import abstractmethod
from collections.abc import Callable
from functools import lru_cache
from time import monotonic
from typing import Any

from spamfilter.listeners.backpressure import BufferQuota
from spamfilter.monitoring import metrics
from spamfilter.net.stream import Stream
from spamfilter.settings.address import Network, within

log = logging.getLogger(__name__)

# Ten times the processes that Postfix runs for one service.
MAX_CONNECTIONS = 1024
# Left for the state, logs, DNS and HTTP when descriptors are few. A guess.
SPARE_DESCRIPTORS = 64
# Once draining, how long a client between messages may be silent. One that has only just
# connected gets to send its message, which spares the mail server a deferral.
DRAIN_GRACE_SECONDS = 1.0
# At the connection limit, a client that has been idle for this long gives way to a new one.
# Postfix keeps an unused connection for 2 seconds (smtp_connection_cache_time_limit).
EVICT_IDLE_SECONDS = 5.0
# The longest that an overloaded worker leaves new clients to the others: the time of a few scans.
ACCEPT_PAUSE_MILLISECONDS = 5

is_within = lru_cache(maxsize=1024)(within)


class Budget:
    """The connections that this process holds."""

    def __init__(self) -> None:
        self.connections = 0
        self.max_connections = MAX_CONNECTIONS
        # Since when each has been waiting for a request, the longest first.
        self.waiting: dict[ServedClient, float] = {}

    def make_room(self) -> bool:
        """Times out the client that has been idle the longest, if that is long enough."""
        for connection, since in self.waiting.items():
            if monotonic() - since < EVICT_IDLE_SECONDS:
                break
            if connection.idle or not connection.has_sent_data:
                del self.waiting[connection]
                connection.set_deadline(monotonic())
                return True
        return False

    def is_overloaded(self) -> bool:
        """Whether another worker has clearly fewer clients, who therefore wait less."""
        return self.connections > 1.25 * metrics.CONNECTIONS.lightest() + 1

    def fit_descriptors(self) -> None:
        """Gets two descriptors for each client, one being for the next hop, or serves fewer."""
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 4 * MAX_CONNECTIONS
        if 0 <= soft < wanted:
            soft = wanted if hard < 0 else min(wanted, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
            self.max_connections = min(MAX_CONNECTIONS, max((soft - SPARE_DESCRIPTORS) // 2, 1))


BUDGET = Budget()


class Listener:
    """The sockets of one protocol and the clients on them."""

    def __init__(self, name: str, allow: tuple[Network, ...]) -> None:
        self.name = name  # its section in the settings
        self.allow = allow
        self.draining = False
        self.tasks: dict[ServedClient, asyncio.Task[None]] = {}
        self._servers: list[asyncio.Server] = []
        self._sockets: list[socket.socket] = []
        self._reopening: asyncio.Task[None] | None = None
        self._quiet_until = 0.0

    async def start(
        self, sockets: list[socket.socket], connect: Callable[[], asyncio.Protocol]
    ) -> None:
        """Serves `sockets`, which are bound already, until `drain` closes them."""
        BUDGET.fit_descriptors()
        self._sockets, self._connect = sockets, connect
        await self._accept()
        self.balance_load()

    def balance_load(self) -> None:
        """Stops accepting for a moment if this worker has more clients than another.

        Left alone, the worker that wakes first takes a whole burst of connections, and keeps them.
        """
        if self.draining:
            return
        metrics.CONNECTIONS.set(BUDGET.connections)
        if not self._reopening and BUDGET.is_overloaded():
            self._stop_accepting()
            self._reopening = asyncio.create_task(self._reopen())

    async def _reopen(self) -> None:
        while self._reopening:
            for _ in range(ACCEPT_PAUSE_MILLISECONDS):
                await asyncio.sleep(0.001)
                if not BUDGET.is_overloaded():
                    break
            try:
                await self._accept()
                self._reopening = None
            except OSError:  # out of descriptors, so no client could be accepted either
                self._stop_accepting()

    def _stop_accepting(self) -> None:
        while self._servers:
            self._servers.pop().close()

    async def _accept(self) -> None:
        loop, connect = asyncio.get_running_loop(), self._connect
        for sock in self._sockets:
            # A copy, since the loop has no way to stop accepting but to close the socket.
            options: dict[str, Any] = {"sock": sock.dup(), "backlog": socket.SOMAXCONN}
            if sock.family == socket.AF_UNIX:
                # Other workers go on serving the path, so closing must not remove it.
                options["cleanup_socket"] = False
                server = await loop.create_unix_server(connect, **options)
            else:
                server = await loop.create_server(connect, **options)
            self._servers.append(server)

    async def drain(self, timeout: float = 60.0) -> None:
        """Takes no more clients, and gives requests under way `timeout` seconds to finish."""
        self.draining = True
        metrics.CONNECTIONS.withdraw()
        if self._reopening:
            self._reopening.cancel()
        self._stop_accepting()
        for sock in self._sockets:
            sock.close()
        await asyncio.sleep(0)  # a client accepted just now has yet to be announced
        for connection in self.tasks:
            if connection.idle:
                connection.set_deadline(monotonic() + DRAIN_GRACE_SECONDS)
        if self.tasks:
            await asyncio.wait(self.tasks.values(), timeout=timeout)
        late = list(self.tasks.values())
        for connection, task in self.tasks.items():
            connection.write(connection.STOPPING)
            task.cancel()
        await asyncio.gather(*late, return_exceptions=True)

    def warn(self, text: str) -> None:
        """Logs what may happen a thousand times a second, at most once a second."""
        if monotonic() >= self._quiet_until:
            self._quiet_until = monotonic() + 1
            log.warning("%s: %s", self.name, text)


class ServedClient(BufferQuota):
    """One client's share of the limits. Subclasses give the I/O and the closing replies."""

    NAME: str  # the protocol's section in the settings

    # Each is sent just before the connection is closed.
    FORBIDDEN = b""
    BUSY = b""
    TIMED_OUT = b""
    STOPPING = b""
    FAULT = b""

    def __init__(self, listener: Listener) -> None:
        BufferQuota.__init__(self)
        self.listener = listener
        self.peer = ""  # its IP address; empty on a Unix socket
        self.idle = False  # whether it is between requests, waiting for the client
        self.has_sent_data = False

    @abstractmethod
    async def handle(self) -> None:
        """Serves the client. The connection is closed when this returns or raises."""

    @abstractmethod
    def write(self, data: bytes) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def set_deadline(self, deadline: float) -> None: ...

    def admit(self, transport: asyncio.BaseTransport) -> bool:
        """Turns the client away, or else the caller must put a task for `run` in `tasks`."""
        peer = transport.get_extra_info("peername")
        if isinstance(peer, tuple):
            self.peer = peer[0]
        elif transport.get_extra_info("socket").family != socket.AF_UNIX:
            self.close()  # reset before it could be asked who it is
            return False
        listener = self.listener
        if not self.comes_from(listener.allow):
            metrics.TURNED_AWAY.add("not_allowed")
            listener.warn(f"refused {self.peer}. To serve it, add it to {listener.name}.allow.")
            self.write(self.FORBIDDEN)
        elif BUDGET.connections >= BUDGET.max_connections and not BUDGET.make_room():
            metrics.TURNED_AWAY.add("connections")
            listener.warn(f"turned a client away: {BUDGET.connections} are connected.")
            self.write(self.BUSY)
        else:
            BUDGET.connections += 1
            BUDGET.waiting[self] = monotonic()
            listener.balance_load()
            return True
        self.close()
        return False

    def comes_from(self, networks: tuple[Network, ...]) -> bool:
        """A client of a Unix socket always does, as the socket's permissions let it in."""
        return not self.peer or is_within(self.peer, networks)

    def start_idling(self) -> None:
        """Between requests, draining or a new client may cut the wait short. Clear `idle` after."""
        self.idle = True
        BUDGET.waiting.pop(self, None)
        now = BUDGET.waiting[self] = monotonic()
        if self.listener.draining:
            self.set_deadline(now + DRAIN_GRACE_SECONDS)

    def hold(self, size: int) -> bool:
        """Counts `size` more bytes of mail as held until `release`. If False, refuse for now."""
        if self.grow(size):
            return True
        self.report_no_memory()
        return False

    def report_no_memory(self) -> None:
        metrics.TURNED_AWAY.add("memory")
        self.listener.warn("put off a message: the memory for mail is in use.")

    def report_fault(self) -> None:
        log.exception("%s: dropped a client after an internal error", self.listener.name)

    async def run(self) -> None:
        try:
            await self.handle()
        except TimeoutError:
            self.write(self.STOPPING if self.listener.draining else self.TIMED_OUT)
        except ConnectionError:
            pass  # the client left, and has been promised nothing
        except Exception:
            self.report_fault()
            self.write(self.FAULT)
        finally:
            self.release()
            BUDGET.connections -= 1
            BUDGET.waiting.pop(self, None)
            del self.listener.tasks[self]
            if not self.listener.draining:
                metrics.CONNECTIONS.set(BUDGET.connections)
            self.close()


class Connection(Stream, ServedClient):
    """A client of a protocol that no library serves."""

    def __init__(self, listener: Listener) -> None:
        Stream.__init__(self)
        ServedClient.__init__(self, listener)

    @classmethod
    async def serve(
        cls, sockets: list[socket.socket], settings: Any, *more: Any, **named: Any
    ) -> Listener:
        """Serves `sockets` until the listener is drained. Each client gets the other arguments."""
        listener = Listener(cls.NAME, settings.allow)
        connect: Callable[..., Connection] = cls
        await listener.start(sockets, lambda: connect(listener, settings, *more, **named))
        return listener

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        if self.admit(transport):
            self.listener.tasks[self] = self.loop.create_task(self.run())

    def data_received(self, data: bytes) -> None:
        self.has_sent_data = True
        super().data_received(data)


class MessageBuffer:
    """Gathers one message in memory. Past `limit` or the budget it only counts the bytes."""

    def __init__(self, connection: ServedClient, limit: int) -> None:
        self.size = 0
        self._connection = connection
        self._limit = limit
        self._content: io.BytesIO | None = io.BytesIO()

    def write(self, piece: bytes) -> None:
        self.size += len(piece)
        if self._content is None:
            return
        if self.size <= self._limit and self._connection.hold(len(piece)):
            self._content.write(piece)
        else:
            self._content = None
            self._connection.release()

    def content(self) -> bytes | None:
        """None if it did not fit: for good if `size` is over the limit, else for now."""
        return None if self._content is None else self._content.getvalue()
