"""One message's way to the next hop, from MAIL to the final reply.

Every reply is the next hop's own, or a 4xx of ours. Until the message itself is sent, a connection
that turns out to be closed is replaced and the envelope sent again. After that nothing is retried,
since the next hop may have the message.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from time import monotonic

from spamfilter.net import dot_stuffing, xforward
from spamfilter.relay.client import Closing, HopConnection, HopError, quoted
from spamfilter.relay.pool import Pool

DATA = b"DATA\r\n"
UNREACHABLE = b"451 4.4.1 The next hop is not available, try again later\r\n"
BROKEN = b"451 4.4.2 The connection to the next hop failed, try again later\r\n"
ONE_AT_A_TIME = b"452 4.5.3 The next hop speaks LMTP: send each recipient's copy on its own\r\n"
NO_RECIPIENTS = b"554 5.5.1 No valid recipients\r\n"


class Transaction:
    """`per_recipient` says whether our own client, speaking LMTP, takes a reply for each."""

    def __init__(self, pool: Pool, forwarded: Mapping[bytes, bytes], per_recipient: bool) -> None:
        self.accepted: list[bytes] = []  # the MAIL and RCPT commands that the next hop took
        self.failure = b""  # once set, the reply to all that follows
        self.hop: HopConnection | None = None
        self.forwarded = forwarded
        self._pool = pool
        self._per_recipient = per_recipient
        self._in_data = False
        self._refused = False
        self._counted = False  # against the next hop's health

    @property
    def replies_due(self) -> int:
        """How many replies our client expects after the message."""
        return len(self.accepted) - 1 if self._per_recipient else 1

    def only_for(self, places: Iterable[int]) -> "Transaction":
        """A new transaction, ready to `deliver`, for the accepted recipients at these places."""
        part = Transaction(self._pool, self.forwarded, self._per_recipient)
        part.accepted = [self.accepted[0], *(self.accepted[place + 1] for place in places)]
        return part

    async def ask(self, commands: list[bytes]) -> list[bytes]:
        """A reply for each command: MAIL, RCPT or, last, DATA, each with its CRLF."""
        replies: list[bytes] = []
        deadline = monotonic() + self._pool.settings.timeout
        while not self.failure and len(replies) < len(commands):
            if self.hop and not self.hop.usable:
                self._drop()
            hop, fresh = self.hop or self._pool.take(), False
            try:
                if not hop:
                    hop, fresh = await self._pool.connect(deadline), True
                await self._exchange(hop, commands[len(replies) :], replies, deadline)
            except (ConnectionError, Closing) as error:
                if fresh or not hop:
                    self._fail(error)
                else:
                    self._drop()
                    self._pool.close()  # the others are likely as stale, and retries must end
            except (OSError, HopError) as error:
                self._fail(error)
        return replies + [self.failure] * (len(commands) - len(replies))

    async def deliver(
        self, pieces: Sequence[bytes | memoryview], client_gone: Callable[[], bool], timeout: float
    ) -> list[bytes]:
        """Sends the message's pieces after DATA was asked, and gives the replies for our client.

        Gives none, and delivers nothing, if the client has gone: it will send the message again.
        """
        deadline = monotonic() + timeout
        due = self.replies_due
        if not (self.hop and self.hop.usable):
            (reply,) = await self.ask([DATA])
            if not self._in_data:
                return [reply] * due
        hop, replies = self.hop, []
        assert hop
        try:
            blocks = dot_stuffing.encode(*pieces)
            last = next(blocks)
            for block in blocks:
                hop.write(last)
                await hop.written(deadline)
                last = block
            if client_gone():
                return []
            if hop.unread:
                raise HopError(f"it said {quoted(bytes(hop.unread))} in mid-message")
            hop.write(last)
            for _ in range(due if hop.lmtp else 1):
                reply = await hop.reply(deadline)
                # Clients go by the first digit, so a stray 221 would pass for delivery.
                if not reply.startswith((b"250", b"4", b"5")):
                    raise HopError(f"it answered the message with {quoted(reply)}")
                self._refused |= not reply.startswith(b"2")
                replies.append(reply)
        except (OSError, HopError) as error:
            self._fail(error)
            return replies + [self.failure] * (due - len(replies))
        self._in_data = False
        if min(replies).startswith(b"2"):
            self._pool.health.note_success()
        else:
            self._count(replies[0], of_recipient=False)
        # Servers count a connection's errors, and slow it down or close it: start the next afresh.
        if not self._refused:
            self.hop = None
            self._pool.put(hop)
        return replies if hop.lmtp else replies * due

    def close(self) -> None:
        """Abandons whatever is unfinished. Without its final dot a message is not delivered."""
        if self.hop and not self._in_data:
            self.hop.quit()
        self._drop()

    async def _exchange(
        self, hop: HopConnection, commands: list[bytes], replies: list[bytes], deadline: float
    ) -> None:
        preamble: list[bytes] = []
        if hop is not self.hop:
            self.hop = hop
            if self.forwarded or hop.forwarded:
                preamble = self._xforward_commands(hop)
            optional = len(preamble)
            preamble += self.accepted
        # SMTP has one final reply, which cannot stand for several of LMTP's.
        single = hop.lmtp and not self._per_recipient
        pipelined = b"PIPELINING" in hop.extensions and not single
        if pipelined:
            hop.write(b"".join(preamble + commands))
        for number, command in enumerate(preamble):
            if not pipelined:
                hop.write(command)
            reply = await hop.reply(deadline)
            if not reply.startswith(b"2"):
                # A refused XFORWARD costs a log detail, which is no reason to hold up mail.
                if number >= optional:
                    raise HopError(f"it took {quoted(command)}, but now says {quoted(reply)}")
                self._refused = True
        for command in commands:
            if single and len(self.accepted) > 1 and command != DATA:
                replies.append(ONE_AT_A_TIME)
                continue
            if not pipelined:
                hop.write(command)
            reply = await hop.reply(deadline)
            if reply >= b"4":
                self._refused = True
                # A pipelined command that lacks what should have come before it proves nothing.
                if len(self.accepted) >= {b"MAIL": 0, b"RCPT": 1}.get(
                    verb := command[:4].upper(), 2
                ):
                    self._count(reply, of_recipient=verb == b"RCPT")
            elif command != DATA and reply.startswith(b"25"):
                # A server that takes RCPT after refusing MAIL has no transaction with us.
                if not self.accepted and command[:4].upper() != b"MAIL":
                    raise HopError("it took a recipient after refusing the sender")
                self.accepted.append(command)
            elif command == DATA and reply.startswith(b"354"):
                self._in_data = True
                if len(self.accepted) < 2:  # allowed by RFC 2920 section 3.1
                    self._drop()
                    reply = NO_RECIPIENTS
            else:
                raise HopError(f"it answered {command[:4].decode()} with {quoted(reply)}")
            replies.append(reply)

    def _count(self, refusal: bytes, *, of_recipient: bool) -> None:
        if not self._counted:
            self._counted = self._pool.health.note_refusal(refusal, of_recipient=of_recipient)

    def _xforward_commands(self, hop: HopConnection) -> list[bytes]:
        known = hop.extensions.get(b"XFORWARD", ())
        attributes = {name: value for name, value in self.forwarded.items() if name in known}
        # The final dot should have cleared the last message's attributes. Do not rely on it.
        reset = [] if hop.forwarded <= attributes.keys() else [b"RSET\r\n"]
        hop.forwarded = frozenset(attributes)
        return reset + xforward.commands(attributes)

    def _fail(self, error: Exception) -> None:
        if not self.hop:
            self.failure = UNREACHABLE
        else:
            self.failure = error.reply if isinstance(error, Closing) else BROKEN
        self._pool.health.note_failure(unreachable=not self.hop)
        self._pool.report(getattr(error, "strerror", None) or str(error) or "no answer in time")
        self._drop()

    def _drop(self) -> None:
        if self.hop:
            self.hop.close()
        self.hop, self._in_data = None, False
