"""What the fields that delivery added say about one copy of a message."""

import re
from typing import NamedTuple

from spamfilter.message.fields import empty_line
from spamfilter.message.types import Message
from spamfilter.training.folder_roles import role_of
from spamfilter.training.mailbox_names import plain_address
from spamfilter.training.settings import LearningSettings

_HEAD_BYTES = 1 << 16
_RECEIVED = re.compile(rb"^received:.*(?:\n[ \t].*)*", re.I | re.M)
_DETAIL = re.compile(
    rb"^(?:delivered-to|x-original-to|envelope-to):[^+\n-]*+[+-](.*)@", re.I | re.M
)
_RECIPIENTS = re.compile(rb"^(?:to|cc|bcc):.*(?:\n[ \t].*)*", re.I | re.M)
_ADDRESS = re.compile(rb"""[^\s<>,;:"()@]{1,64}@[^\s<>,;:"()@]{1,255}""")
_DELIVERED = frozenset((b"received", b"delivered-to", b"return-path", b"x-original-to"))
_FIELD = re.compile(rb"^([!-9;-~]+):(.*(?:\n[ \t].*)*)", re.M)
_BY_LMTP = re.compile(rb"\bwith\s+(?:UTF8)?LMTP", re.I)
_FOR = re.compile(rb"\sfor\s+(<[^<>]{1,400}>)")
_STATUS = re.compile(rb"^x-spam-status:\s*(yes|no)\b", re.I | re.M)
_CATEGORY = re.compile(rb"^X-Spam-Category:(.*(?:\n[ \t].*)*)", re.M)
_QUARANTINE = re.compile(rb"^X-Spam-Status: No, quarantine=(released|digest) ", re.M)
_MAX_RECIPIENTS = 100  # more are an announcement's, and no one's correspondents


class Recipients(NamedTuple):
    """Whom the top of a header says that it was delivered to. An uploaded file can say anything."""

    addresses: tuple[str, ...]
    final: str  # the one that names the mailbox, after aliases
    by_dovecot: bool  # or another LMTP server
    delivered: bool  # unlike a draft, or the copy that its author keeps


def recipients(head: bytes) -> Recipients:
    """Reads no further than our own fields or the last SMTP hop. Below, a sender can write."""
    found: dict[bytes, bytes] = {}
    delivered = False
    for field in _FIELD.finditer(head):
        name, value = field[1].lower(), field[2]
        delivered |= name in _DELIVERED or name.startswith(b"x-spam")
        if name == b"received" and name not in found and _BY_LMTP.search(value):
            found[name] = b"".join(_FOR.findall(value)[-1:])
        elif name == b"received" or name.startswith(b"x-spam"):
            break
        else:
            found.setdefault(name, value)
    names = (b"delivered-to", b"received", b"x-original-to", b"envelope-to")
    named = [plain_address(found.get(name, b"").decode(errors="replace")) for name in names]
    final, by_lmtp = named[0] or named[1], b"received" in found
    return Recipients(tuple(filter(None, named)), final, by_lmtp, delivered)


def is_marked_spam(head: bytes) -> bool | None:
    """What X-Spam-Status says. It is ours only if the history shows that we scanned the message."""
    return found[1].lower() == b"yes" if (found := _STATUS.search(head)) else None


def from_quarantine(head: bytes) -> str:
    """`released` or `digest` for what the quarantine has sent, and "" for other mail."""
    return found[1].decode() if (found := _QUARANTINE.search(head)) else ""


def head_of(raw: bytes) -> bytes:
    head = raw[:_HEAD_BYTES]
    start, end = empty_line(head)
    return head[: start - 1] if start < end else head


def stamp(head: bytes) -> bytes:
    """The last two Received lines to be added: ours, with their ids and times.

    A move keeps them, and sending the message again cannot repeat them.
    """
    return b"".join(b" ".join(_RECEIVED.findall(head)[:2]).split())


def is_addressed_to_junk(head: bytes, settings: LearningSettings) -> bool:
    """Whether it was sent to an address such as ann+Junk@, which servers can file by."""
    return "junk" in (role_of(each, settings) for each in address_details(head))


def address_details(head: bytes) -> list[str]:
    """The `Junk` of ann+Junk@, for each address that it was delivered to."""
    return [each[:200].decode(errors="replace") for each in _DETAIL.findall(head)[:8]]


def categories(head: bytes) -> list[str]:
    """What X-Spam-Category says."""
    found = _CATEGORY.search(head)
    return found[1].decode(errors="replace").replace(",", " ").split() if found else []


def written_to(message: Message) -> list[str]:
    """The recipients of a message that its author's mail program put in Sent, or else none.

    Whatever a sender gets into that folder has been delivered, and shows it.
    """
    if any(name in _DELIVERED for name, _ in message.fields):
        return []
    if message.headers.get("auto-submitted", "no").lower() != "no":
        return []
    fields = b" ".join(_RECIPIENTS.findall(head_of(message.raw)))
    # An address within a display name is not one that was written to.
    fields = re.sub(rb'"[^"]*"', b"", fields)
    found = {address.decode(errors="replace").lower() for address in _ADDRESS.findall(fields)}
    return sorted(found - {message.sender.address}) if len(found) <= _MAX_RECIPIENTS else []
