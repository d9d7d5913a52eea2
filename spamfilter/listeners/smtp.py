"""The SMTP proxy: a client's commands go to the next hop, and its message through the pipeline.

There is no queue. The client hears 250 only after the next hop has said it or the quarantine has
the message on disk, and a failure of ours is a 4xx.
"""

import asyncio
import re
import socket
from time import monotonic

from aiosmtpd.smtp import SMTP, TLSSetupException

from spamfilter.listeners import envelope
from spamfilter.listeners.base import Listener, MessageBuffer
from spamfilter.listeners.proxy import Proxy
from spamfilter.listeners.settings import ProxySettings
from spamfilter.listeners.smtp_server import SmtpServer, command
from spamfilter.net import dot_stuffing, xforward
from spamfilter.outcome import ScanOutcome
from spamfilter.pipeline import Pipeline
from spamfilter.quarantine.holding import Holder
from spamfilter.relay.client import HOSTNAME
from spamfilter.relay.transaction import BROKEN, DATA, Transaction

MAX_RECIPIENTS = 10_000  # ten times Postfix's smtpd_recipient_limit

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


class SmtpSession(SmtpServer):
    """One client.

    aiosmtpd's own MAIL, RCPT and DATA are replaced: they rewrite addresses, refuse long lines and
    DSN parameters, and cannot ask the next hop.
    """

    NAME = "smtp"
    HELLO = "EHLO"
    IDENT = "ESMTP spamfilter"
    VERBS = frozenset("EHLO HELO XFORWARD STARTTLS MAIL RCPT DATA RSET NOOP VRFY EXPN QUIT".split())  # noqa: SIM905
    PER_RECIPIENT = False

    def __init__(self, proxy: Proxy) -> None:
        super().__init__(proxy, proxy.settings.client_timeout, proxy.tls)
        self.proxy = proxy
        self._offer: dict[bytes, bytes] = {}
        self._forwarded: dict[bytes, bytes] = {}
        self._transaction: Transaction | None = None

    @classmethod
    async def serve(
        cls,
        sockets: list[socket.socket],
        settings: ProxySettings,
        pipeline: Pipeline,
        holder: Holder | None = None,
    ) -> Listener:
        """Serves `sockets` until the listener is drained."""
        proxy = Proxy(cls.NAME, settings, pipeline, holder)
        await proxy.start(sockets, lambda: cls(proxy))
        return proxy

    smtp_HELO = command(SMTP.smtp_HELO)
    smtp_NOOP = command(SMTP.smtp_NOOP)
    smtp_EXPN = command(SMTP.smtp_EXPN)  # type: ignore[assignment]

    @command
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

    @command
    async def smtp_XFORWARD(self, arg: str) -> None:
        if not self.comes_from(self.proxy.settings.xforward_from):
            await self.push(b"550 5.7.0 This host may not use XFORWARD")
        elif self._transaction and self._transaction.accepted:
            await self.push(b"503 5.5.1 XFORWARD comes before MAIL")
        elif attributes := xforward.parse(arg.encode(errors="surrogateescape")):
            self._forwarded |= attributes
            await self.push(b"250 2.0.0 OK")
        else:
            await self.push(b"501 5.5.4 Syntax: XFORWARD attribute=value...")

    @command
    async def smtp_STARTTLS(self, arg: str) -> None:
        if not self.proxy.tls or self.encrypted:
            return await self.push(b"454 4.7.0 TLS is not available")
        try:
            async with asyncio.timeout(self.proxy.settings.timeout):
                await super().smtp_STARTTLS("")
        except (TLSSetupException, TimeoutError) as error:
            cause = error if isinstance(error, TimeoutError) else error.__cause__
            self.proxy.warn(f"the TLS handshake with {self.peer} failed: {cause!r}")
        self.closing |= not self.encrypted

    @command
    async def smtp_MAIL(self, arg: str) -> None:
        line = b"MAIL %b\r\n" % arg.encode(errors="surrogateescape")
        await self._relay(line, self._begin(line))

    @command
    async def smtp_RCPT(self, arg: str) -> None:
        line = b"RCPT %b\r\n" % arg.encode(errors="surrogateescape")
        await self._relay(line, self._check_order(b"RCPT"))

    @command
    async def smtp_DATA(self, arg: str) -> None:
        await self._relay(DATA, self._check_order(b"DATA"))

    @command
    async def smtp_RSET(self, arg: str) -> None:
        if not self.proxy.draining:
            self.has_sent_mail = False  # as good as new: the answer promises one more message
        await super().smtp_RSET(arg)

    @command
    async def smtp_VRFY(self, arg: str) -> None:
        # aiosmtpd's own parses the address first, and raises on some.
        await self.push(b"252 2.0.0 Send the mail and see")

    @command
    async def smtp_QUIT(self, arg: str) -> None:
        await self.push(b"221 2.0.0 Bye")
        self.closing = True

    def _set_post_data_state(self) -> None:
        if self._transaction:
            self._transaction.close()
        self._transaction, self._forwarded, self.in_transaction = None, {}, False
        self.release()

    def _begin(self, line: bytes) -> bytes:
        """Opens a transaction for MAIL, or returns the reason why not."""
        proxy, previous = self.proxy, self._transaction
        if not (self.session and self.session.host_name):
            return f"503 5.5.1 Send {self.HELLO} first\r\n".encode()
        if previous:
            if previous.accepted and not previous.failure:
                return b"503 5.5.1 MAIL was given already\r\n"
            previous.close()
            self.release()
        self.has_sent_mail = self.in_transaction = True
        self._transaction = Transaction(proxy.pool, self._forwarded, self.PER_RECIPIENT)
        self._forwarded = {}
        size = envelope.declared_size(line)
        # A failure is also the answer to the RCPT and DATA that a pipelining client has sent.
        if proxy.settings.tls and proxy.settings.tls.required and not self.encrypted:
            self._transaction.failure = b"451 4.7.0 Send STARTTLS first\r\n"
        elif size > proxy.max_size:
            self._transaction.failure = TOO_LARGE % proxy.max_size
        elif self.would_refuse(size):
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

    async def _relay(self, line: bytes, refusal: bytes) -> None:
        if refusal:
            return self.answer([refusal])
        transaction, commands = self._transaction, [line]
        assert transaction
        if line != DATA:
            match = _PIPELINED.match(self.unread)
            assert match
            pipelined = bytes(match[0])
            del self.unread[: len(pipelined)]
            if not self.hold(len(line) + len(pipelined)):
                transaction.failure = NO_MEMORY
            commands += pipelined.splitlines(keepends=True)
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
        self.answer(replies)
        if replies[-1].startswith(b"354") and not self.closing:
            self.answer(await self._data_phase(transaction))
            self.flush()
            self._set_post_data_state()

    async def _data_phase(self, transaction: Transaction) -> list[bytes]:
        """Reads, scans and delivers the message. Returns the final replies that are still due."""
        proxy = self.proxy
        limit = proxy.size_limit(transaction.hop)
        buffer = MessageBuffer(self, limit)
        await self.read_into(dot_stuffing.Decoder(buffer.write).feed)
        raw = buffer.content()
        if raw is None or transaction.failure:
            refusal = TOO_LARGE % limit if buffer.size > limit else NO_MEMORY
            return [transaction.failure or refusal] * transaction.replies_due
        facts = envelope.describe(
            transaction.accepted, transaction.forwarded, raw, lmtp=self.PER_RECIPIENT
        )
        key = envelope.scan_key(self.peer, facts, raw)
        outcome = await proxy.pipeline.process(raw, facts, proxy.name, self.PER_RECIPIENT, key)
        if self.PER_RECIPIENT and outcome.copies:
            await self._deliver_copies(transaction, outcome.copies)
            return []
        return await self._deliver(transaction, outcome)

    async def _deliver_copies(
        self, whole: Transaction, copies: list[tuple[list[int], ScanOutcome]]
    ) -> None:
        """Delivers each copy in a transaction of its own, and answers for each recipient.

        Replies go out as soon as their order allows, since the client will send again whatever
        it has not heard about.
        """
        whole.close()
        # The client waits for all copies as long as for one, and each needs time for its reply.
        last_start = monotonic() + self.proxy.delivery_timeout / 2
        known: dict[int, bytes] = {}
        answered, failure = 0, b""
        for places, copy in copies:
            part = self._transaction = whole.only_for(places)
            part.failure = failure or (BROKEN if monotonic() > last_start else b"")
            replies = await self._deliver(part, copy)
            part.close()
            if not replies:
                return
            failure = part.failure
            known.update(zip(places, _without_421(replies), strict=True))
            while answered in known:
                self.answer([known[answered]])
                answered += 1
            self.flush()

    async def _deliver(self, transaction: Transaction, outcome: ScanOutcome) -> list[bytes]:
        """The final replies, or none if the client has gone."""
        holder = self.proxy.holder
        if not (holder and outcome.hold) or self._refuses(outcome):
            return await self._hand_on(transaction, outcome)
        recipients = list(map(envelope.address_in, transaction.accepted[1:]))
        hold = await holder.hold(outcome, recipients, transaction.accepted, transaction.forwarded)
        if not hold.id:
            return await self._hand_on(transaction, hold.rest)
        transaction.close()
        replies = [hold.reply + b"\r\n"] * transaction.replies_due
        if hold.others:
            part = self._transaction = transaction.only_for(hold.others)
            part.failure = transaction.failure
            theirs = await self._hand_on(part, hold.rest)
            transaction.failure = part.failure
            part.close()
            if self.PER_RECIPIENT and theirs:
                for place, reply in zip(hold.others, _without_421(theirs), strict=True):
                    replies[place] = reply
            else:
                replies = theirs
        elif self.hung_up():
            replies, self.closing = [], True
        await holder.settle(hold, outcome, any(reply.startswith(b"250") for reply in replies))
        return replies

    def _refuses(self, outcome: ScanOutcome) -> bool:
        # After the queue a refusal would bounce to a sender who is likely forged.
        return bool(outcome.deferral or (self.proxy.before_queue and outcome.reject))

    async def _hand_on(self, transaction: Transaction, outcome: ScanOutcome) -> list[bytes]:
        """`_deliver` to the next hop. Writes the log line."""
        proxy, hop = self.proxy, transaction.hop or self.proxy.pool.latest
        replies: list[bytes] = []
        try:
            if self._refuses(outcome):
                replies = [outcome.reply + b"\r\n"] * transaction.replies_due
                return replies
            stamped = outcome.stamped_in_two
            replies = await transaction.deliver(stamped, self.hung_up, proxy.delivery_timeout)
            if hop and 0 < hop.size_limit < sum(map(len, stamped)):
                # The message fitted until we added to it, so that refusal is our failure.
                replies = [NO_ROOM_FOR_HEADERS if r.startswith(b"552") else r for r in replies]
        finally:
            said = {r: b" ".join(r.split()).decode(errors="replace") for r in set(replies)}
            each = [said[reply] for reply in replies]
            result = "; ".join(dict.fromkeys(each)) or "not relayed: cut off"
            proxy.pipeline.log(outcome, result, each if len(said) > 1 else ())
        self.closing |= not replies
        return replies


def _without_421(replies: list[bytes]) -> list[bytes]:
    """A 421 would end the session ahead of a later recipient's 250."""
    return [BROKEN if reply.startswith(b"421") else reply for reply in replies]


serve = SmtpSession.serve
