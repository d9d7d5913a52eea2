"""aiosmtpd's server, fitted to our listeners' limits, timeouts and draining.

The library reads commands, dispatches them and starts TLS. Unlike it, this class sends the replies
to pipelined commands in one write, says why it closes a connection, answers its own faults with a
4xx, and lets a command finish when the client hangs up. It overrides private methods to do so.
"""

import asyncio
import logging
import select
import ssl
import sys
from collections.abc import Awaitable, Callable, Coroutine
from time import monotonic
from typing import Any, AnyStr, TypeVar, cast

import aiosmtpd.smtp
from aiosmtpd.smtp import SMTP

from spamfilter.listeners.base import Listener, ServedClient
from spamfilter.relay.client import HOSTNAME

MAX_UNKNOWN_COMMANDS = 20  # Postfix's smtpd_hard_error_limit
# Without it (outside Linux) poll reports a reset but not an orderly close.
_PEER_CLOSED = getattr(select, "POLLRDHUP", 0)

aiosmtpd.smtp.BOGUS_LIMIT = sys.maxsize  # it would close with a 5xx, so `push` does the counting
aiosmtpd.smtp.sanitized_log = lambda *_: None  # it searches each command twice, logged or not
logging.getLogger("mail.log").setLevel(logging.ERROR)

Server = TypeVar("Server", bound="SmtpServer")


def command(
    method: Callable[[Server, str], Awaitable[None]],
) -> Callable[[Server, str], Coroutine[Any, Any, None]]:
    """Wraps every smtp_VERB method. Neither the idle timer nor a hang-up interrupts it."""

    async def run(self: Server, arg: str | None) -> None:
        self._busy, self.idle, arg = True, False, arg or ""
        is_done = self.has_sent_mail and not self.in_transaction
        if "\r" in arg or "\0" in arg:  # the next hop might take it for the end of the command
            await self.push("500")
        elif self.listener.draining and is_done and method.__name__ != "smtp_QUIT":
            # Postfix tries a kept connection with RSET. Refused then, it connects anew at once.
            self.answer([self.STOPPING])
        else:
            await method(self, arg)
        await self._end_command()

    return run


class _NoHooks:
    def __dir__(self) -> list[str]:
        return []


class SmtpServer(SMTP, ServedClient):
    FORBIDDEN = b"421 4.7.1 This host may not send mail here\r\n"
    BUSY = b"421 4.3.2 Too many connections, try again later\r\n"
    TIMED_OUT = b"421 4.4.2 Timed out waiting for you\r\n"
    STOPPING = b"421 4.3.2 Shutting down, try again later\r\n"
    FAULT = b"421 4.3.0 Internal error, try again later\r\n"
    TOO_LONG = b"421 4.5.2 The command is too long"

    IDENT: str  # for the greeting
    VERBS: frozenset[str]
    # RFC 5321 says 512 plus what extensions add. Postfix's own limit is 2,048.
    line_length_limit = command_size_limit = 16384

    def __init__(self, listener: Listener, timeout: float, tls: ssl.SSLContext | None) -> None:
        ServedClient.__init__(self, listener)
        self.encrypted = self.closing = self.in_transaction = self._busy = self._in_data = False
        self.has_sent_mail = False  # a client that has not may still send a message while we drain
        self._unknown = 0
        self._replies: list[bytes] = []
        self._poll = select.poll()
        self._unthrottled = asyncio.Event()
        self._unthrottled.set()
        options: dict[str, Any] = {"hostname": HOSTNAME, "ident": self.IDENT, "timeout": timeout}
        SMTP.__init__(self, _NoHooks(), enable_SMTPUTF8=True, tls_context=tls, **options)

    def __dir__(self) -> list[str]:
        """The commands that are served. For each connection, the library inspects all of dir()."""
        return [f"smtp_{verb}" for verb in self.VERBS]

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        if self.session:  # the library calls it again after the TLS handshake
            self.encrypted = True
            return super().connection_made(transport)
        self.transport = self._tcp = cast(asyncio.Transport, transport)
        if self.admit(transport):
            self._poll.register(transport.get_extra_info("socket").fileno(), _PEER_CLOSED)
            super().connection_made(transport)
            assert self._handler_coroutine
            self.listener.tasks[self] = self._handler_coroutine

    def data_received(self, data: bytes) -> None:
        self.has_sent_data = True
        super().data_received(data)
        # The library would read on to the end of the line, however far off.
        waits_for_line = not (self._busy or self._in_data or self.closing or b"\n" in self.unread)
        if waits_for_line and len(self.unread) > self.line_length_limit:
            self._cut_off(self.TOO_LONG + b"\r\n")

    def eof_received(self) -> None:
        """Lets the transport close."""

    def connection_lost(self, error: Exception | None) -> None:
        self.closing = True
        # The library cancels the command, but a delivery under way must be finished and logged.
        if self.session and not self._busy:
            super().connection_lost(None)

    def hung_up(self) -> bool:
        """Asks the kernel, as the event loop hears nothing while a scan runs."""
        return self.closing or self._tcp.is_closing() or bool(self._poll.poll(0))

    @property
    def unread(self) -> bytearray:
        return cast(bytearray, self._reader._buffer)  # type: ignore[attr-defined]

    async def read_into(self, sink: Callable[[bytes], bytes | None]) -> None:
        """Gives `sink` each block as it comes, until it returns the bytes beyond its end."""
        self.flush()
        self._busy, self._in_data, rest = False, True, None
        while rest is None:
            if self.closing:
                raise ConnectionResetError
            self._reset_timeout()
            await self._unthrottled.wait()
            rest = sink(await self._reader.read(sys.maxsize))
        self._busy, self._in_data, self.unread[:0] = True, False, rest

    def throttle(self, throttled: bool) -> None:
        (self._unthrottled.clear if throttled else self._unthrottled.set)()

    def answer(self, replies: list[bytes]) -> None:
        """Queues replies, each with its CRLF. A 421 closes the connection after the command."""
        self._replies += replies
        for reply in replies:
            if reply.startswith(b"421"):
                self.closing = True

    async def push(self, status: AnyStr) -> None:
        """The library's replies and ours, but never the next hop's."""
        line = status.encode("ascii", "replace") if isinstance(status, str) else status
        if line == b"500 Command line too long":
            line = self.TOO_LONG
        elif line.startswith(b"500"):
            self._unknown += 1
            line = b"500 5.5.2 Command not recognized"
            if self._unknown > MAX_UNKNOWN_COMMANDS:
                line = b"421 4.7.0 Too many unknown commands"
        elif line == b"220 Ready to start TLS":
            self._replies.append(b"220 2.0.0 Ready to start TLS\r\n")
            return self.flush()
        self.answer([line + b"\r\n"])
        if not self._busy:
            await self._end_command()

    def flush(self) -> None:
        if self._replies:
            self.write(b"".join(self._replies))
            self._replies.clear()

    def write(self, data: bytes) -> None:
        if self.transport and not self.transport.is_closing():
            cast(asyncio.Transport, self.transport).write(data)

    def close(self) -> None:
        (self._tcp.abort if self._tcp.get_write_buffer_size() else self._tcp.close)()

    async def handle(self) -> None:
        try:
            await super()._handle_client()
        except asyncio.CancelledError:
            pass  # a cancelled task would keep the frames, and so the mail, until a collection
        finally:
            self.flush()
            self._set_post_data_state()  # type: ignore[no-untyped-call]
            assert self._timeout_handle
            self._timeout_handle.cancel()
            self._smtp_methods.clear()
            self._client_connected_cb = None  # with the two around it, a reference cycle
            del self._writer

    async def _handle_client(self) -> None:
        await self.run()

    async def handle_exception(self, error: Exception) -> str:
        self._busy = False
        self.report_fault()
        return self.FAULT.decode().rstrip()

    async def _end_command(self) -> None:
        self._busy = False
        if self.closing:
            self.flush()
            raise ConnectionResetError  # on which the library's loop ends
        self._reset_timeout()
        await self._unthrottled.wait()
        if b"\n" not in self.unread:
            self.flush()
            await self._writer.drain()
            if not self.in_transaction:
                self.start_idling()

    def set_deadline(self, deadline: float) -> None:
        self._deadline = deadline
        super()._reset_timeout(max(deadline - monotonic(), 0.001))

    def _reset_timeout(self, duration: float | None = None) -> None:
        """Only moves the deadline, where the library would make a new timer for each command."""
        self._deadline = monotonic() + self._timeout_duration
        if not self._timeout_handle:
            super()._reset_timeout()

    def _timeout_cb(self) -> None:
        if self._busy:
            self._reset_timeout()
        if monotonic() < self._deadline:
            return self.set_deadline(self._deadline)
        self._cut_off(self.STOPPING if self.listener.draining else self.TIMED_OUT)

    def _cut_off(self, reply: bytes) -> None:
        self.answer([reply])
        self.flush()
        self.listener.tasks[self].cancel()
