"""Hands a release or a digest to the mail server, with or without a running daemon."""

import asyncio
import re
from collections.abc import Callable
from time import monotonic
from typing import NamedTuple, TypeAlias

from spamfilter.errors import SpamfilterError
from spamfilter.message.printable import printable
from spamfilter.quarantine.entry import Held
from spamfilter.relay.client import HopConnection, HopError
from spamfilter.relay.pool import Pool
from spamfilter.relay.settings import RelaySettings
from spamfilter.relay.transaction import BROKEN, DATA, Transaction

# A command up to the end of its address. A quoted local part may hold ">" or a space.
_PATH = re.compile(rb'[^:]*:\s*(?:<(?>[^">]++|"(?>[^"\\]++|\\.)*+")*+>|\S*)')
_DSN = (b"RET=", b"ENVID=", b"NOTIFY=", b"ORCPT=")
_AT_ONCE = 100  # commands, so that neither side's buffers fill


class Route(NamedTuple):
    setting: str  # that names the address, for an error's cure
    relay: RelaySettings
    lmtp: bool = False


Routes: TypeAlias = Callable[[str], Route]  # by the listener that a message came through


class Result(NamedTuple):
    """For one recipient."""

    reply: str
    delivered: bool
    unanswered: bool  # the mail server may have the message, but has not said so


def send(
    route: Route,
    held: Held,
    places: list[int],
    message: bytes,
    before_end: Callable[[list[int]], None] = lambda _: None,
) -> dict[int, Result]:
    """Sends `message` with the envelope of `held`, to its addressees at `places`.

    `before_end` is told who will get it, just before the final dot. If it raises, nobody does.
    Raises SpamfilterError if the mail server cannot be reached. It runs its own event loop.
    """
    return asyncio.run(_send(route, held, places, message, before_end))


def greet(route: Route, seconds: float) -> None:
    """Raises SpamfilterError unless the mail server is there. Sends no mail."""

    async def visit() -> None:
        pool = Pool(route.relay, route.lmtp, report=lambda _: None)
        (await _connect(route, pool, seconds)).quit()

    asyncio.run(visit())


async def _send(
    route: Route,
    held: Held,
    places: list[int],
    message: bytes,
    before_end: Callable[[list[int]], None],
) -> dict[int, Result]:
    pool = Pool(route.relay, route.lmtp, report=lambda _: None)
    hop = await _connect(route, pool, route.relay.timeout)
    pool.put(hop)
    # XFORWARD keeps a signing milter behind the next hop from taking the mail for our own.
    transaction = Transaction(pool, dict(held.forwarded), per_recipient=True)
    replies: dict[int, bytes] = {}
    ended: list[int] = []
    try:
        (reply,) = await transaction.ask([_mail(held, places, message, hop)])
        if reply.startswith(b"2"):
            for start in range(0, len(places), _AT_ONCE):
                some = places[start : start + _AT_ONCE]
                asked = [held.addressees[place] for place in some]
                commands = [_command(to.command, "RCPT TO", to.address, hop) for to in asked]
                replies.update(zip(some, await transaction.ask(commands), strict=True))
        else:
            replies = dict.fromkeys(places, reply)

        def is_called_off() -> bool:
            before_end(accepted)
            ended.extend(accepted)
            return False

        if accepted := [place for place in places if replies[place].startswith(b"2")]:
            finals = await transaction.ask([DATA]) * len(accepted)
            if finals[0].startswith(b"354"):
                timeout = route.relay.delivery_timeout
                finals = await transaction.deliver([message], is_called_off, timeout)
            replies.update(zip(accepted, finals, strict=True))
    finally:
        transaction.close()
        pool.close()
    return {
        place: Result(
            printable(" ".join(reply.decode(errors="replace").split())),
            delivered=reply.startswith(b"2"),
            unanswered=reply == BROKEN and place in ended,
        )
        for place, reply in replies.items()
    }


async def _connect(route: Route, pool: Pool, seconds: float) -> HopConnection:
    try:
        return await pool.connect(monotonic() + seconds)
    except (OSError, HopError) as error:
        cause = getattr(error, "strerror", None) or str(error) or "no answer in time"
        raise SpamfilterError(
            f"{route.setting}: {route.relay.next_hop} does not take mail: {cause}. Start the mail "
            "server, or set quarantine.next_hop to where it takes released mail."
        ) from None


def _mail(held: Held, places: list[int], message: bytes, hop: HopConnection) -> bytes:
    addresses = held.sender + "".join(held.addressees[place].address for place in places)
    needs = {
        b"8BITMIME": b" BODY=8BITMIME" * (not message.isascii()),
        b"SMTPUTF8": b" SMTPUTF8"
        * (not addresses.isascii() or b"SMTPUTF8" in held.command.upper().split()),
    }
    added = b"".join(words for extension, words in needs.items() if extension in hop.extensions)
    return _command(held.command, "MAIL FROM", held.sender, hop)[:-2] + added + b"\r\n"


def _command(original: bytes, verb: str, address: str, hop: HopConnection) -> bytes:
    """The address as it came, with its DSN parameters if the next hop takes them."""
    if not (path := _PATH.match(original)):
        return b"%b:<%b>\r\n" % (verb.encode(), address.encode().translate(None, b"\r\n"))
    words = original[path.end() :].split() if b"DSN" in hop.extensions else ()
    return (
        b" ".join([path[0], *(word for word in words if word.upper().startswith(_DSN))]) + b"\r\n"
    )
