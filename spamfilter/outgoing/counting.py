"""How much a flagged message counts towards its login's limit of spam. No I/O.

People resend mail, send it in batches, and pass spam on to ask about it. Whoever has stolen an
account can imitate all of that, so it is free only as long as it reaches nobody new.
"""

import hashlib
import re
from collections.abc import Iterable, Sequence

from msgspec import Struct

from spamfilter.message.quotes import own_part
from spamfilter.message.types import Message

# In thirds of a message. Under the default limit, ten batches of one flagged announcement go out,
# and a lure that is sent in that way or dressed as a forward is stopped within 15 messages.
WHOLE, PART = 3, 1

_ABUSE_DESK = re.compile(
    r"(?:[^@]*[-_.+])?(?:report)?(?:abuse|spam|junk|phish(?:ing)?|spoof|scams?|fraud|security"
    r"|postmaster)(?:[-_.+][^@]*)?@"
    r"|[^@]*@(?:spam\.spamcop\.net|phishing\.gov\.uk)$",
    re.IGNORECASE,
)
_FORWARD = re.compile(
    r"(?:\[[^\]]{0,40}\] ?){0,3}\[?"
    r"(?:fwd?|wg|tr|rv|enc|i|vb|vl|vs|pd|doorst|[iİ]lt|转发|轉寄|転送|전달)"
    r" ?[:：]|.{0,998}\(fwd\)$",
    re.IGNORECASE,
)


class Flagged(Struct, frozen=True, array_like=True):
    """A message that scored as spam. It holds no text and no recipient."""

    identity: bytes
    text: bytes  # a hash
    recipients: bytes  # a hash of those that are not abuse desks; empty if all are
    forward: bool
    score: float
    queue_id: str
    tests: tuple[str, ...]  # those with the most points


def describe(
    message: Message, recipients: Sequence[str], score: float, queue_id: str, tests: Sequence[str]
) -> Flagged:
    readers = sorted({to.lower() for to in recipients if not _ABUSE_DESK.match(to[:320])})
    forward = _is_forward(message)
    text, to = _hash([message.subject, message.text]), _hash(readers) if readers else b""
    return Flagged(message.identity, text, to, forward, score, queue_id[:64], tuple(tests))


def weight(new: Flagged, earlier: Sequence[Flagged]) -> int:
    """`earlier` is what the login has sent that counted."""
    to_them = [each for each in earlier if each.recipients == new.recipients]
    if not new.recipients or any(new.forward or it.identity == new.identity for it in to_them):
        return 0
    resent = any(each.text == new.text for each in to_them)
    batch = any(each.identity == new.identity for each in earlier)
    return PART if new.forward or resent or batch else WHOLE


def _is_forward(message: Message) -> bool:
    if _FORWARD.match(message.subject) or "resent-from" in message.headers:
        return True
    own = own_part(message)
    return bool(own and (own.set_apart or own.attached))


def _hash(texts: Iterable[str]) -> bytes:
    return hashlib.blake2b("\n".join(texts).encode(errors="replace"), digest_size=8).digest()
