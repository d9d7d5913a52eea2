"""The SMTP proxy: a client's commands go to the next hop, and its message through the pipeline.

There is no queue. The client hears 250 only after the next hop has said it, and a failure of ours
is a 4xx.
"""

import re
import socket
from time import monotonic
from typing import TYPE_CHECKING, AnyStr

from aiosmtpd.smtp import SMTP, syntax

from spamfilter import policy
from spamfilter.listeners import envelope
from spamfilter.listeners.backpressure import BufferQuota
from spamfilter.listeners.base import Connection, Listener, MessageBuffer
from spamfilter.listeners.proxy import Proxy
from spamfilter.listeners.settings import ProxySettings
from spamfilter.net import dot_stuffing, xforward
from spamfilter.net.stream import LineTooLong
from spamfilter.relay.client import HOSTNAME
from spamfilter.relay.transaction import DATA, Transaction

if TYPE_CHECKING:
    from spamfilter.pipeline import Pipeline

# RFC 5321 says 512 plus what extensions add. Postfix's own limit is 2,048 (line_length_limit).
MAX_COMMAND = 16384
MAX_RECIPIENTS = 10_000  # ten times Postfix's smtpd_recipient_limit
MAX_UNKNOWN_COMMANDS = 20  # Postfix's smtpd_hard_error_limit

_COMMAND = re.compile(rb"([A-Za-z]+)(?:[ \t]+([^\r\n\0]*))?\r?\n")
# What a pipelining client sent along with MAIL or RCPT, which goes on in the same write.
_PIPELINED = re.compile(rb"(?:(?i:RCPT TO:)[^\r\n\0]{1,2000}\r\n){0,100}(?:DATA\r\n)?")

GO_AHEAD = b"354 End data with <CR><LF>.<CR><LF>\r\n"
NO_MEMORY = b"452 4.3.1 Too much mail at once, try again later\r\n"
TOO_LARGE = b"552 5.3.4 The message is larger than %d bytes\r\n"
TOO_MANY = b"452 4.5.3 Too many recipients\r\n"
NO_ROOM_FOR_HEADERS = (
    b"452 4.3.4 With the filter's headers the message is over the next hop's size limit, "
    b"which must be raised\r\n"
)
OFFER_CHANGED = b"421 4.3.0 The next hop's extensions have changed, connect again\r\n"


class SmtpSession(Connection, SMTP):  # type: ignore[misc]  # they declare `transport` differently
    """One client.

    aiosmtpd answers HELO, RSET, NOOP and EXPN. Its set-up, command loop, MAIL, RCPT and
    DATA are replaced: they rewrite addresses, refuse long lines and DSN parameters, answer faults
    with 500, and cost more than the scan.
    """

    FORBIDDEN = b"421 4.7.1 This host may not send mail here\r\n"
    BUSY = b"421 4.3.2 Too many connections, try again later\r\n"
    TIMED_OUT = b"421 4.4.2 Timed out waiting for you\r\n"
    STOPPING = b"421 4.3.2 Shutting down, try again later\r\n"
    FAULT = b"421 4.3.0 Internal error, try again later\r\n"

    NAME = "smtp"
    HELLO = "EHLO"
    GREETING = f"220 {HOSTNAME} ESMTP spamfilter\r\n".encode()
    VERBS = frozenset(b"EHLO HELO XFORWARD STARTTLS RSET NOOP VRFY EXPN QUIT".split())
    PER_RECIPIENT = False

    # What the inherited commands read, in place of SMTP.__init__.
    hostname = HOSTNAME
    _auth_required = False
    _handle_hooks = {}  # noqa: RUF012

    def __init__(self, proxy: Proxy) -> None:
        Connection.__init__(self, proxy)
        self.proxy = proxy
        self.session = self._create_session()
        self._replies = [self.GREETING]
        self._offer: dict[bytes, bytes] = {}
        self._forwarded: dict[bytes, bytes] = {}
        self._transaction: Transaction | None = None
        self._has_sent_mail = False  # a client that has not may still send a message while we drain
        self._unknown = 0
        self._done = False

    @classmethod
    async def serve(
        cls, sockets: list[socket.socket], settings: ProxySettings, pipeline: "Pipeline"
    ) -> Listener:
        """Serves `sockets` until the listener is drained."""
        proxy = Proxy(cls.NAME, settings, pipeline)
        await proxy.start(sockets, lambda: cls(proxy))
        return proxy

    async def handle(self) -> None:
        timeout = self.proxy.settings.client_timeout
        try:
            while not self._done:
                if line := self.line(MAX_COMMAND):
                    await self._dispatch(line)
                    continue
                self._flush()
                if self.congested:
                    await self.written(monotonic() + timeout)
                elif self._transaction:
                    await self.wait(monotonic() + timeout)
                else:
                    await self.next_request(timeout)
                    self.idle = False
        except LineTooLong:
            self._replies.append(b"421 4.5.2 The command is too long\r\n")
        finally:
            self._flush()
            self._set_post_data_state()

    async def push(self, status: AnyStr) -> None:
        """Queues a reply, to be sent with the others before the next wait for the client."""
        line = status.encode("ascii", "replace") if isinstance(status, str) else status
        self._replies.append(line + b"\r\n")

    @syntax("EHLO hostname")
    async def smtp_EHLO(self, hostname: str) -> None:
        if not hostname:
            return await self.push(f"501 5.5.4 Syntax: {self.HELLO} hostname")
        self._set_post_data_state()
        assert self.session
        self.session.host_name = hostname
        self._offer = await self.proxy.offer()
        lines = [HOSTNAME.encode(), *self._offer.values()]
        if self.proxy.tls and not self.encrypted:
            lines.append(b"STARTTLS")
        # Offered whatever the next hop has, because the scan needs the originating client.
        if self.comes_from(self.proxy.settings.xforward_from):
            lines.append(b" ".join((b"XFORWARD", *xforward.NAMES)))
        await self.push(b"250-" + b"\r\n250-".join(lines) + b"\r\n250 PIPELINING")

    @syntax("XFORWARD attribute=value...")
    async def smtp_XFORWARD(self, arg: str) -> None:
        if not self.comes_from(self.proxy.settings.xforward_from):
            await self.push(b"550 5.7.0 This host may not use XFORWARD")
        elif self._transaction and self._transaction.accepted:
            await self.push(b"503 5.5.1 XFORWARD comes before MAIL")
        elif attributes := xforward.parse(arg.encode("latin-1")):
            self._forwarded |= attributes
            await self.push(b"250 2.0.0 OK")
        else:
            await self.push(b"501 5.5.4 Syntax: XFORWARD attribute=value...")

    @syntax("STARTTLS")
    async def smtp_STARTTLS(self, arg: str) -> None:
        if not self.proxy.tls or self.encrypted:
            return await self.push(b"454 4.7.0 TLS is not available")
        await self.push(b"220 2.0.0 Ready to start TLS")
        self._flush()
        # Nothing said in the clear counts any longer (RFC 3207 section 4.2).
        self._set_post_data_state()
        self.session = self._create_session()
        try:
            deadline = monotonic() + self.proxy.settings.timeout
            await self.start_tls(self.proxy.tls, None, deadline)
        except OSError as error:
            self.proxy.warn(f"the TLS handshake with {self.peer} failed: {error!r}")
            self._done = True

    @syntax("VRFY address")
    async def smtp_VRFY(self, arg: str) -> None:
        # aiosmtpd's own parses the address first, and raises on some.
        await self.push(b"252 2.0.0 Send the mail and see")

    @syntax("QUIT")
    async def smtp_QUIT(self, arg: str) -> None:
        await self.push(b"221 2.0.0 Bye")
        self._done = True

    def _set_post_data_state(self) -> None:
        if self._transaction:
            self._transaction.close()
        self._transaction, self._forwarded = None, {}
        self.release()

    def _flush(self) -> None:
        if self._replies:
            self.write(b"".join(self._replies))
            self._replies.clear()

    async def _dispatch(self, line: bytes) -> None:
        match = _COMMAND.fullmatch(line)
        verb, argument = (match[1].upper(), match[2] or b"") if match else (b"", b"")
        if (
            self.proxy.draining
            and self._has_sent_mail
            and not self._transaction
            and verb != b"QUIT"
        ):
            # Postfix tries a kept connection with RSET. Refused then, it connects anew at once.
            self._answer([self.STOPPING])
        elif verb in (b"MAIL", b"RCPT", b"DATA"):
            command = DATA if verb == b"DATA" else line.rstrip(b"\r\n") + b"\r\n"
            if refusal := self._begin(command) if verb == b"MAIL" else self._check_order(verb):
                self._answer([refusal])
            else:
                await self._relay(command)
        elif verb in self.VERBS:
            if verb == b"RSET" and not self.proxy.draining:
                self._has_sent_mail = False  # as good as new: the answer promises one more message
            await getattr(self, f"smtp_{verb.decode()}")(argument.strip().decode("latin-1"))
        elif self._unknown < MAX_UNKNOWN_COMMANDS:
            self._unknown += 1
            await self.push(b"500 5.5.2 Command not recognized")
        else:
            self._answer([b"421 4.7.0 Too many unknown commands\r\n"])

    def _begin(self, command: bytes) -> bytes:
        """Opens a transaction for MAIL, or returns the reason why not."""
        proxy, previous = self.proxy, self._transaction
        if not (self.session and self.session.host_name):
            return f"503 5.5.1 Send {self.HELLO} first\r\n".encode()
        if previous:
            if previous.accepted and not previous.failure:
                return b"503 5.5.1 MAIL was given already\r\n"
            previous.close()
            self.release()
        self._has_sent_mail = True
        self._transaction = Transaction(proxy.pool, self._forwarded, self.PER_RECIPIENT)
        self._forwarded = {}
        size = envelope.declared_size(command)
        # A failure is also the answer to the RCPT and DATA that a pipelining client has sent.
        if proxy.settings.tls and proxy.settings.tls.required and not self.encrypted:
            self._transaction.failure = b"451 4.7.0 Send STARTTLS first\r\n"
        elif size > proxy.max_size:
            self._transaction.failure = TOO_LARGE % proxy.max_size
        elif BufferQuota.would_refuse(size):
            self.report_no_memory()
            self._transaction.failure = NO_MEMORY
        return self._transaction.failure

    def _check_order(self, verb: bytes) -> bytes:
        """The reason why RCPT or DATA does not go to the next hop, if there is one."""
        transaction = self._transaction
        if not transaction or not (transaction.accepted or transaction.failure):
            return b"503 5.5.1 Send MAIL first\r\n"
        if verb == b"RCPT":
            return TOO_MANY if len(transaction.accepted) > MAX_RECIPIENTS else b""
        if len(transaction.accepted) < 2:
            return transaction.failure or b"503 5.5.1 No valid recipients\r\n"
        return b""

    async def _relay(self, command: bytes) -> None:
        transaction, commands = self._transaction, [command]
        assert transaction
        if command != DATA:
            pipelined = _PIPELINED.match(self.buffer, self.offset)
            assert pipelined
            if not self.hold(len(command) + len(pipelined[0])):
                transaction.failure = NO_MEMORY
            commands += pipelined[0].splitlines(keepends=True)
            self.offset = pipelined.end()
        replies = await transaction.ask(commands)
        hop = transaction.hop
        if hop and max(replies) >= b"5" and self._offer.keys() - hop.extensions.keys():
            # It may be refusing a parameter that the client used only because we offered it.
            replies = [OFFER_CHANGED]
        if (
            commands[-1] == DATA
            and len(transaction.accepted) > 1
            and replies[-1] == transaction.failure
        ):
            # Accepted recipients hear of a failure after the dot, where LMTP answers each.
            replies[-1] = GO_AHEAD
        self._answer(replies)
        if replies[-1].startswith(b"354") and not self._done:
            self._flush()
            self._answer(await self._data_phase(transaction))
            self._flush()
            self._set_post_data_state()

    def _answer(self, replies: list[bytes]) -> None:
        self._replies += replies
        for reply in replies:
            if reply.startswith(b"421"):
                self._done = True

    async def _data_phase(self, transaction: Transaction) -> list[bytes]:
        """Reads, scans and delivers the message. Returns the final replies."""
        proxy, hop = self.proxy, transaction.hop
        limit = proxy.size_limit(hop)
        buffer = MessageBuffer(self, limit)
        await self.read_into(dot_stuffing.Decoder(buffer.write).feed, proxy.settings.client_timeout)
        raw = buffer.content()
        if raw is None or transaction.failure:
            refusal = TOO_LARGE % limit if buffer.size > limit else NO_MEMORY
            return [transaction.failure or refusal] * transaction.replies_due
        facts = envelope.describe(
            transaction.accepted, transaction.forwarded, raw, lmtp=self.PER_RECIPIENT
        )
        outcome = await proxy.pipeline.process(raw, facts, proxy.name)
        replies: list[bytes] = []
        try:
            # After the queue a refusal would bounce to a sender who is likely forged.
            if proxy.before_queue and outcome.reject:
                replies = [policy.REFUSAL + b"\r\n"]
                return replies
            stamped = outcome.stamped
            replies = await transaction.deliver(stamped, self.hung_up, proxy.delivery_timeout)
            if hop and 0 < hop.size_limit < len(stamped):
                # The message fitted until we added to it, so that refusal is our failure.
                replies = [NO_ROOM_FOR_HEADERS if r.startswith(b"552") else r for r in replies]
        finally:
            result = b"; ".join([b" ".join(reply.split()) for reply in dict.fromkeys(replies)])
            proxy.pipeline.log(outcome, result.decode(errors="replace") or "not relayed: cut off")
        self._done = not replies
        return replies


serve = SmtpSession.serve
