"""Sends DNS queries through c-ares, driven by the running loop.

Left to itself c-ares answers on a thread, which would fight the scan for the interpreter.
"""

import asyncio
import re
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from math import inf
from typing import Any, Literal

import pycares

from spamfilter.checks.settings import DnsSettings

Kind = Literal["A", "AAAA", "MX", "PTR", "TXT"]
Answer = tuple[str, ...] | None  # empty if the name has no such record; None if we do not know
Query = tuple[str, Kind]
Receiver = Callable[[str, Kind, Answer, int], None]  # name, kind, answer and its TTL


class _NoSuchName(tuple[str, ...]):
    pass


NO_SUCH_NAME = _NoSuchName()  # the empty answer for a name with no record of any kind (NXDOMAIN)

RESOLV_CONF = "/etc/resolv.conf"
# c-ares cuts a try to 250 ms for a resolver that is usually quick, and then doubles it. Four tries
# still wait about as long as the default deadline.
TRIES = 4
TICK = 0.1  # seconds between looks for tries that have timed out
RECEIVE_BUFFER = 1 << 20  # holds the answers that arrive while a worker scans
# c-ares keeps a cache with no bound on its size, and pycares cannot turn it off. So each channel
# is replaced after this many answers, and whenever it would answer from that cache.
CHANNEL_QUERIES = 5_000

_LONGEST_TTL = 2**31 - 1  # RFC 2181 section 8
_FIELDS = {"A": "addr", "AAAA": "addr", "MX": "exchange", "PTR": "dname", "TXT": "data"}
_TYPES = {kind: getattr(pycares, f"QUERY_TYPE_{kind}") for kind in _FIELDS}
_ABSENT = {pycares.errno.ARES_ENOTFOUND: NO_SUCH_NAME, pycares.errno.ARES_ENODATA: ()}
_HOST_NAME = re.compile(r"[a-z0-9_.-]+")


class Transport:
    """Calls `receive` once for each query, possibly before `send` returns."""

    def __init__(self, settings: DnsSettings, receive: Receiver) -> None:
        self._settings = settings
        self._receive = receive
        self._system = self._read_system()
        self._channels = [_Channel(settings)]
        self._outdated = False
        self._tasks: set[asyncio.Task[None]] = set()

    def send(self, name: str, kind: Kind) -> None:
        if not _HOST_NAME.fullmatch(name):
            task = asyncio.create_task(self._send_unusual(name, kind))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
            return
        try:
            channel = self._channel_for((name, kind))
            done = partial(self._done, channel, name, kind)
            channel.ares.query(name, _TYPES[kind], callback=done)
        except pycares.AresError:
            self._receive(name, kind, None, 0)

    def reconfigure(self) -> bool:
        """Whether resolv.conf has changed. If so, later queries follow it."""
        former, self._system = self._system, self._read_system()
        self._outdated |= former != self._system
        return former != self._system

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        for channel in self._channels:
            channel.close()

    def _read_system(self) -> bytes:
        if not self._settings.resolvers:
            with suppress(OSError), open(RESOLV_CONF, "rb", buffering=0) as file:
                return file.readall()
        return b""

    def _channel_for(self, query: Query) -> "_Channel":
        """One that will really send it. Those it replaces finish their open queries."""
        cached = self._channels[-1].cached
        if (
            self._outdated
            or len(cached) >= CHANNEL_QUERIES
            or cached.get(query, 0) > time.monotonic()
        ):
            # If the file cannot be opened now, c-ares goes without, and the next look must differ.
            if not self._read_system():
                self._system = b""
            newest = _Channel(self._settings)
            for channel in self._channels:
                if not channel.sockets:  # c-ares holds one only while a query is open
                    channel.close()
            self._channels = [*(c for c in self._channels if c.sockets), newest]
            self._outdated = False
        return self._channels[-1]

    def _done(
        self, channel: "_Channel", name: str, kind: Kind, result: Any, error: int | None
    ) -> None:
        if error is not None:
            if error in _ABSENT:
                channel.cached[name, kind] = inf  # for as long as an SOA says, which we do not see
            self._receive(name, kind, _ABSENT.get(error), 0)
            return
        values, ttl = [], _LONGEST_TTL
        for record in result.answer:  # aliases too
            ttl = min(ttl, record.ttl)
            if record.type == _TYPES[kind]:
                value = getattr(record.data, _FIELDS[kind])
                values.append(value.decode("latin-1") if kind == "TXT" else value)
        channel.cached[name, kind] = time.monotonic() + ttl
        self._receive(name, kind, tuple(values), ttl)

    async def _send_unusual(self, name: str, kind: Kind) -> None:
        """For names that c-ares refuses. SPF macros make them, from the + or = of an address."""
        from dns import asyncresolver, exception, nameserver, resolver
        from dns.name import Name

        servers = self._settings.resolvers
        answer: Answer = None
        try:
            client = asyncresolver.Resolver(configure=not servers)
            if servers:
                client.nameservers = [nameserver.Do53Nameserver(s.host, s.port) for s in servers]
            labels = [*name.encode().split(b"."), b""]
            reply = await client.resolve(Name(labels), kind, lifetime=self._settings.deadline)
            answer = tuple(_text(record, kind) for record in reply)
        except resolver.NXDOMAIN:
            answer = NO_SUCH_NAME
        except resolver.NoAnswer:
            answer = ()
        except (exception.DNSException, OSError):
            pass
        finally:
            self._receive(name, kind, answer, 0)


def _text(record: Any, kind: Kind) -> str:
    if kind == "TXT":
        return b"".join(record.strings).decode("latin-1")
    return str(record.exchange if kind == "MX" else record).removesuffix(".")


class _Channel:
    def __init__(self, settings: DnsSettings) -> None:
        self._loop = asyncio.get_running_loop()
        self.sockets: set[int] = set()
        self.cached: dict[Query, float] = {}  # until when c-ares may keep each answer
        self._timer: asyncio.TimerHandle | None = None
        self._open = True
        self.ares = pycares.Channel(
            servers=[str(server) for server in settings.resolvers],
            timeout=settings.deadline / 3,
            tries=TRIES,
            sock_state_cb=self._watch,
            socket_receive_buffer_size=RECEIVE_BUFFER,
        )

    def close(self) -> None:
        if self._open:
            self.ares.cancel()
            for socket in list(self.sockets):
                self._watch(socket, False, False)
            if self._timer:
                self._timer.cancel()
            self._open = False
            self.ares.close()

    def _watch(self, socket: int, readable: bool, writable: bool) -> None:
        if not self._open:  # pycares destroys a closed channel on another thread
            return
        self._loop.remove_reader(socket)
        self._loop.remove_writer(socket)
        self.sockets.discard(socket)
        if readable:
            self._loop.add_reader(socket, self.ares.process_read_fd, socket)
        if writable:
            self._loop.add_writer(socket, self.ares.process_write_fd, socket)
        if readable or writable:
            self.sockets.add(socket)
            self._timer = self._timer or self._loop.call_later(TICK, self._tick)

    def _tick(self) -> None:
        self.ares.process_fd(pycares.ARES_SOCKET_BAD, pycares.ARES_SOCKET_BAD)
        self._timer = self._loop.call_later(TICK, self._tick) if self.sockets else None
