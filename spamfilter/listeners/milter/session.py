"""One connection of a mail server, which lasts as long as its SMTP session.

We ask for no replies until the end of each message, so a message costs one round trip.
"""

import io
import socket
import time
from contextlib import suppress

from spamfilter.facts import Client, Envelope
from spamfilter.listeners.base import Connection, Listener
from spamfilter.listeners.milter import codec, mail
from spamfilter.listeners.milter.codec import BadPacket
from spamfilter.listeners.milter.settings import MilterSettings
from spamfilter.outcome import ScanOutcome
from spamfilter.pipeline import Pipeline
from spamfilter.quarantine.holding import Hold, Holder

# Each becomes objects of some 200 bytes. Real mail has under 200 fields, and Postfix takes 1,000
# recipients.
MAX_FIELDS = MAX_RECIPIENTS = 50_000
MAX_ADDRESS = 1024  # RFC 5321 allows 256

TOO_MANY = b"552 5.3.4 The message has too many header fields or recipients"
NO_MEMORY = b"452 4.3.1 Too much mail at once, try again later"

_QUICKACK = getattr(socket, "TCP_QUICKACK", 0)  # only Linux has it
_SESSION = (codec.CONNECT, codec.HELO)  # their macros outlast a message
_WITH_MACROS = (*_SESSION, codec.MAIL, codec.RCPT, codec.DATA, codec.END_OF_HEADER, codec.END)
_IGNORED = (codec.DATA, codec.END_OF_HEADER, codec.UNKNOWN)


class MilterSession(Connection):
    NAME = "milter"
    # Whatever the mail server is waiting for, this makes it ask the sender to try again.
    FORBIDDEN = BUSY = TIMED_OUT = STOPPING = FAULT = codec.TEMPFAIL

    def __init__(
        self,
        listener: Listener,
        settings: MilterSettings,
        pipeline: Pipeline,
        holder: Holder | None = None,
    ) -> None:
        super().__init__(listener)
        self._settings, self._pipeline, self._holder = settings, pipeline, holder
        self._limit = settings.max_size_mb << 20
        self._splitter = codec.Splitter()
        self._negotiated: codec.Negotiated | None = None
        self._event: int | BadPacket | None = None  # why `_take` stopped
        self._client: Client | None = None
        self._helo = ""
        self._sender: str | None = None
        self._macros: dict[int, bytes] = {}
        self._whole = True  # whether the message has stayed within the size limit
        self._begin_message()

    def data_received(self, data: bytes) -> None:
        # With no reply to carry it, the acknowledgement would wait for 40 ms, and the mail
        # server's next write would wait for the acknowledgement (Nagle's algorithm).
        if self.peer and _QUICKACK and not self.transport.is_closing():
            with suppress(OSError):
                self.transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, _QUICKACK, 1)
        super().data_received(data)

    async def handle(self) -> None:
        while self._event != codec.QUIT:
            busy = self._fields or self._body.tell() or not self._negotiated
            timeout = self._settings.client_timeout if busy else self._settings.idle_timeout
            await self.read_into(self._take, timeout)
            if isinstance(self._event, BadPacket):
                self.listener.warn(f"dropped a client: {self._event}")
                self.write(codec.TEMPFAIL)
                return
            if self._event == codec.END:
                self.write(await self._finish())
                self._forget_message()
            await self.written(time.monotonic() + self._settings.client_timeout)

    def _take(self, piece: bytes) -> bytes | None:
        """Handles packets up to one that needs `handle`, and then gives what is left."""
        try:
            for command, data in self._splitter.feed(piece):
                if self._handle(command, data) or self.congested:
                    self._event = command
                    return self._splitter.rest()
        except BadPacket as error:
            self._event = error
            return b""
        return None

    def _handle(self, command: int, data: bytes) -> bool:
        """Whether the message has ended, or another timeout now applies."""
        if command == codec.NEGOTIATE:
            self._negotiated = codec.negotiate(data, deleting=bool(self._holder))
            self.write(self._negotiated.reply)
            return True
        if not self._negotiated:
            raise BadPacket("it did not begin by negotiating. Is it a milter client?")
        if command in self._negotiated.answered:
            self.write(codec.CONTINUE)
        if command == codec.HEADER:
            if data.count(0) != 2 or data[-1]:
                raise BadPacket("a header packet is not a name and a value")
            self._fields += 1
            if self._fields > MAX_FIELDS or len(self._header) + len(data) > self._limit:
                self._refuse(TOO_MANY)
            elif self._keeps(len(data)):
                self._header += data
            return self._fields == 1
        if command == codec.MACROS:
            if data and data[0] in _WITH_MACROS:
                self._macros[data[0]] = data
        elif command in (codec.BODY, codec.END):
            room = max(self._limit - len(self._header) - self._body.tell(), 0)
            data, self._whole = data[:room], self._whole and len(data) <= room
            if self._keeps(len(data)):
                self._body.write(data)
        else:
            self._handle_envelope(command, data)
        return command in (codec.END, codec.ABORT, codec.QUIT)

    def _handle_envelope(self, command: int, data: bytes) -> None:
        if command == codec.RCPT:
            if len(self._recipients) >= MAX_RECIPIENTS:
                self._refuse(TOO_MANY)
            elif self._keeps(len(data)):
                self._recipients.append(data[:MAX_ADDRESS].partition(b"\0")[0])
        elif command == codec.MAIL:
            self._begin_message()
            self._sender = mail.text(data[:MAX_ADDRESS]).strip("<>")
        elif command == codec.HELO:
            self._helo = mail.text(data[:MAX_ADDRESS])
        elif command == codec.CONNECT:
            self._client, self._helo = mail.read_client(data), ""
        elif command == codec.ABORT:
            self._forget_message()
        elif command == codec.RESTART:
            self._client, self._helo, self._macros = None, "", {}
            self._begin_message()
        elif command != codec.QUIT and command not in _IGNORED:
            raise BadPacket(f"it sent the unknown command {command:#x}")

    def _begin_message(self) -> None:
        self._sender = None
        self._recipients: list[bytes] = []  # as they came
        self._fields, self._whole = 0, True
        self._refuse(b"")

    def _forget_message(self) -> None:
        self._macros = {step: data for step, data in self._macros.items() if step in _SESSION}
        self._begin_message()

    def _refuse(self, reply: bytes) -> None:
        """Drops the content. Unless it is empty, `reply` will answer the end of the message."""
        self._refusal, self._header, self._body = reply, bytearray(), io.BytesIO()
        self.release()

    def _keeps(self, size: int) -> bool:
        if not self._refusal and not self.hold(size):
            self._refuse(NO_MEMORY)
        return not self._refusal

    async def _finish(self) -> bytes:
        """Scans the message, and gives our edits and the final reply."""
        assert self._negotiated
        if self._refusal:
            return codec.refusal(self._refusal)
        macros = mail.read_macros(self._macros)
        header = mail.MilterHeader(bytes(self._header), self._negotiated.leading_space)
        return await self._answer(self._envelope(macros), header, macros)

    def _take_body(self) -> bytes:
        body, self._body = self._body.getvalue(), io.BytesIO()
        return body

    async def _answer(
        self, envelope: Envelope, header: mail.MilterHeader, macros: dict[str, str]
    ) -> bytes:
        received = mail.received(envelope, macros, time.time())
        raw = b"".join((received, header.raw, self._take_body()))
        outcome = await self._pipeline.process(raw, envelope, "milter", whole=self._whole)
        if not self._holder or not outcome.hold or outcome.reply:
            return self._pass_on(outcome, header)
        hold = await self._hold(self._holder, outcome)
        reply = self._pass_on(hold.rest, header) if hold.others else codec.DISCARD
        accepted = reply.endswith((codec.CONTINUE, codec.DISCARD)) and not self.closed
        await self._holder.settle(hold, outcome, accepted)
        if accepted and hold.others:
            return b"".join(
                [*(codec.delete_recipient(self._recipients[at]) for at in hold.held), reply]
            )
        return reply

    async def _hold(self, holder: Holder, outcome: ScanOutcome) -> Hold:
        assert self._negotiated
        recipients = outcome.envelope.recipients
        if not self._whole:
            return holder.decline(outcome, recipients, "a message is over milter.max_size_mb")
        if len(recipients) > 1 and not self._negotiated.may_delete:
            return holder.decline(
                outcome, recipients, "the mail server lets us remove no recipient"
            )
        return await holder.hold(outcome, recipients)

    def _pass_on(self, outcome: ScanOutcome, header: mail.MilterHeader) -> bytes:
        if outcome.reply or (edits := header.edits(outcome)) is None:
            reply = outcome.reply or mail.FORGERIES
            self._pipeline.log(outcome, reply.decode())
            return codec.refusal(reply)
        self._pipeline.log(outcome, "250 passed on")
        return b"".join([*edits, codec.CONTINUE])

    def _envelope(self, macros: dict[str, str]) -> Envelope:
        client = self._client
        if client:
            # Sendmail gives the reverse name even if it does not lead back to the address.
            forged = macros.get("_", "").endswith("(may be forged)")
            client = Client(client.address, "" if forged else client.name, self._helo)
        login, queue_id = macros.get("auth_authen", ""), macros.get("i", "")
        recipients = tuple(mail.text(path).strip("<>") for path in self._recipients)
        return Envelope(self._sender, recipients, client, queue_id, login)


serve = MilterSession.serve
