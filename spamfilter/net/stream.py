"""One connection, read and written by one task, under deadlines.

It stands in for asyncio's streams, which cost a timer and several coroutines per read. Here a
wait is one future, and a busy connection sets a timer about once per timeout.
"""

import asyncio
import ssl
from collections.abc import Callable
from time import monotonic
from typing import cast

# Reading pauses while this much is unread, so that a peer cannot fill the memory.
MAX_UNREAD = 1 << 16


class Stream(asyncio.Protocol):
    """A wait raises TimeoutError at its deadline, and ConnectionError once the peer has gone.

    Deadlines are in `time.monotonic` seconds. A reader deletes from `unread` what it takes.
    """

    transport: asyncio.Transport

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self.unread = bytearray()
        self.closed = False
        self.congested = False
        self._sink: Callable[[bytes], bytes | None] | None = None
        self._read_timeout = 0.0
        self._throttled = self._paused = False
        self._waiter: asyncio.Future[None] | None = None
        self._deadline = 0.0
        self._timer: asyncio.TimerHandle | None = None
        self._timer_due = 0.0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        if self._sink:
            rest = self._sink(data)
            if rest is None:
                self._deadline = monotonic() + self._read_timeout
                return
            self._sink, data = None, rest
        self.unread += data
        if len(self.unread) > MAX_UNREAD:
            self._pause_or_resume()
        self._wake()

    def eof_received(self) -> bool | None:
        self.closed = True
        self._wake()
        return None

    def connection_lost(self, error: Exception | None) -> None:
        self.closed = True
        if self._timer:
            self._timer.cancel()
        self._wake()

    def pause_writing(self) -> None:
        self.congested = True

    def resume_writing(self) -> None:
        self.congested = False
        self._wake()

    def wait(self, deadline: float) -> "asyncio.Future[None]":
        """Completes when something has happened: look, and wait again if need be."""
        if self.closed:
            raise ConnectionResetError("the connection was closed")
        if self._paused:
            self._pause_or_resume()
        self._waiter = self.loop.create_future()
        self.set_deadline(deadline)
        return self._waiter

    def set_deadline(self, deadline: float) -> None:
        """Moves the end of the current wait."""
        self._deadline = deadline
        if self._timer:
            if self._timer_due <= deadline:
                return
            self._timer.cancel()
        self._timer_due = deadline
        self._timer = self.loop.call_later(deadline - monotonic(), self._check_deadline)

    async def read_into(self, sink: Callable[[bytes], bytes | None], timeout: float) -> None:
        """Gives `sink` each block as it comes, until it returns the bytes beyond its end.

        The peer may be silent for `timeout` seconds at a time.
        """
        self._sink, self._read_timeout = sink, timeout
        held, self.unread = bytes(self.unread), bytearray()
        try:
            if held:
                self.data_received(held)
            while self._sink is not None:
                await self.wait(monotonic() + timeout)
        finally:
            self._sink = None

    def throttle(self, throttled: bool) -> None:
        """Stops reading, which holds the peer back, or goes on."""
        self._throttled = throttled
        self._pause_or_resume()

    def write(self, data: bytes) -> None:
        """Never waits or raises: a lost connection shows at the next wait."""
        if not self.transport.is_closing():
            self.transport.write(data)

    async def written(self, deadline: float) -> None:
        """Waits until the peer has taken most of what was written."""
        while self.congested:
            await self.wait(deadline)

    async def start_tls(self, context: ssl.SSLContext, host: str, deadline: float) -> None:
        """Shakes hands as a client of `host`. Raises OSError on failure."""
        # What came in the clear must not pass for what came encrypted (RFC 3207 section 4.2).
        self.unread, self._paused = bytearray(), False
        transport = await self.loop.start_tls(
            self.transport,
            self,
            context,
            server_hostname=host,
            ssl_handshake_timeout=max(deadline - monotonic(), 0.001),
        )
        if transport is None:
            raise ConnectionResetError("the connection was closed")
        self.transport = transport

    def close(self) -> None:
        """Frees the connection now, even if the peer has stopped reading."""
        self.connection_lost(None)
        if self.transport.is_closing():
            return
        if self.transport.get_write_buffer_size():
            self.transport.abort()
        else:
            self.transport.close()

    def _pause_or_resume(self) -> None:
        pause = self._throttled or len(self.unread) > MAX_UNREAD
        if pause != self._paused and not self.transport.is_closing():
            self._paused = pause
            if pause:
                self.transport.pause_reading()
            else:
                self.transport.resume_reading()

    def _wake(self) -> None:
        waiter, self._waiter = self._waiter, None
        if waiter and not waiter.done():
            waiter.set_result(None)

    def _check_deadline(self) -> None:
        self._timer = None
        if self._waiter and not self._waiter.done():
            if monotonic() < self._deadline:
                self.set_deadline(self._deadline)
            else:
                self._waiter.set_exception(TimeoutError("no answer in time"))
