"""One spamd client: one request, one reply, and the connection is closed."""

from contextlib import suppress
from time import monotonic

from spamfilter.errors import SpamfilterError
from spamfilter.listeners.base import Connection, Listener, MessageBuffer
from spamfilter.listeners.spamd import codec
from spamfilter.listeners.spamd.codec import Refusal, Request
from spamfilter.listeners.spamd.logins import Logins
from spamfilter.listeners.spamd.settings import SpamdSettings
from spamfilter.pipeline import Pipeline
from spamfilter.store.voting import VoteOutcome
from spamfilter.training.service import Learn

# Closing on unread input resets the connection, which can cost the client our reply. So its input
# is discarded for up to this long: enough for the largest message on a local network.
LINGER_SECONDS = 5.0
MAX_USER = 320  # the longest mail address

_CUT_OFF = "The request is cut off"
_NO_MEMORY = codec.TEMPFAIL, "Too much mail at once, try again later"
_NO_TELL = "TELL needs a Unix socket, or this host in spamd.tell_from"


class SpamdSession(Connection):
    NAME = "spamd"
    FORBIDDEN = Refusal(codec.NOPERM, "This host is not in spamd.allow").reply
    BUSY = Refusal(codec.TEMPFAIL, "Too many connections, try again later").reply
    TIMED_OUT = Refusal(codec.TEMPFAIL, "Timed out waiting for you").reply
    STOPPING = Refusal(codec.TEMPFAIL, "Shutting down, try again later").reply
    FAULT = Refusal(codec.SOFTWARE, "Internal error").reply

    def __init__(
        self,
        listener: Listener,
        settings: SpamdSettings,
        pipeline: Pipeline,
        teach: Learn,
        logins: Logins | None = None,
    ) -> None:
        super().__init__(listener)
        self._settings, self._pipeline, self._teach = settings, pipeline, teach
        self._logins = logins
        self._reading = True
        self._input_ended = False

    def eof_received(self) -> bool:
        """Clients close their half once they have sent all, and then read the reply."""
        self._input_ended = True
        if self._reading:
            super().eof_received()
        return True

    async def handle(self) -> None:
        self.transport.set_write_buffer_limits(0)  # so that `written` waits for the last byte
        try:
            request = await self._read_head()
            if not request or request.verb == "SKIP":
                return
            if request.verb == "PING":
                await self._answer_early(codec.PONG)
            elif request.verb == "TELL":
                await self._tell(request)
            else:
                await self._scan(request)
        except Refusal as refusal:
            self.listener.warn(f"refused a request: {refusal}")
            await self._answer_early(refusal.reply)

    async def _scan(self, request: Request) -> None:
        raw = await self._read_message(request)
        user = request.fields.get("user", "")
        if user and "@" not in user:
            user = self._logins.address(user) if self._logins else ""
        outcome = await self._pipeline.process(raw, codec.envelope(request, raw, user), "spamd")
        if outcome.deferral:
            self._pipeline.log(outcome, outcome.reply.decode())
            return await self._answer(Refusal(codec.TEMPFAIL, outcome.deferral).reply)
        self._pipeline.log(outcome, f"answered {request.verb}")
        await self._answer(*codec.scan_reply(request, outcome))

    async def _tell(self, request: Request) -> None:
        if not self.comes_from(self._settings.tell_from):
            raise Refusal(codec.NOPERM, _NO_TELL)
        order, raw = codec.tell_action(request), await self._read_message(request)
        # Each user is a source of its own, so that what one user trained can be forgotten.
        user = request.fields.get("user", "")[:MAX_USER]
        source = f"spamd:{user}" if user else "spamd"
        try:
            outcome = await self._teach(raw, order, source) if order else VoteOutcome.KNOWN
        except SpamfilterError as error:
            raise Refusal(codec.TEMPFAIL, str(error)) from None
        await self._answer(codec.tell_reply(order, outcome))

    async def _read_head(self) -> Request | None:
        """None if the client left without a word, as a port check does."""
        deadline = monotonic() + self._settings.client_timeout
        while not (request := codec.read_head(bytes(self.unread))):
            if self.closed:
                if self.unread:
                    raise Refusal(codec.PROTOCOL, _CUT_OFF)
                return None
            await self.wait(deadline)
        del self.unread[: request.size]
        return request

    async def _read_message(self, request: Request) -> bytes:
        limit, length = self._settings.max_size_mb << 20, request.length
        if (length or 0) > limit:
            raise codec.too_large(limit)
        buffer, wanted = MessageBuffer(self, limit), limit + 1 if length is None else length

        def take(piece: bytes) -> bytes | None:
            buffer.write(piece[: wanted - buffer.size])
            return b"" if buffer.size == wanted else None

        if wanted:
            with suppress(ConnectionError):
                await self.read_into(take, self._settings.client_timeout)
        self._stop_reading()
        if self.closed:
            raise ConnectionResetError
        if length and buffer.size < length:
            raise Refusal(codec.PROTOCOL, f"{_CUT_OFF}: {buffer.size} of {length} bytes came")
        if (raw := buffer.content()) is None:
            raise codec.too_large(limit) if buffer.size > limit else Refusal(*_NO_MEMORY)
        if request.compressed:
            raw = codec.inflated(raw, limit)
            # Being held back would not help, as the memory is taken already.
            if not self.hold(len(raw)) or self._throttled:
                raise Refusal(*_NO_MEMORY)
        if request.verb == "TELL" and (not raw or raw.isspace()):
            raise Refusal(codec.DATAERR, "The message is empty")
        return raw

    def _stop_reading(self) -> None:
        self._reading, self.closed = False, self.transport.is_closing()

    async def _answer(self, *pieces: bytes) -> None:
        self._stop_reading()
        if not self.closed:
            self.transport.writelines(pieces)
            try:
                await self.written(monotonic() + self._settings.client_timeout)
            except TimeoutError:
                self.close()  # a closing reply would pass for part of the message

    async def _answer_early(self, reply: bytes) -> None:
        """Answers a client that may still be sending."""
        self.release()
        await self._answer(reply)
        if not (self._input_ended or self.closed):
            self._reading = True
            self.transport.write_eof()
            deadline = monotonic() + LINGER_SECONDS
            with suppress(TimeoutError, ConnectionError):
                while True:
                    self.unread.clear()
                    await self.wait(deadline)
        self.close()


serve = SpamdSession.serve
