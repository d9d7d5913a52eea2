"""Reports by forwarding: a user attaches the message in question to a note of their own.

Learning the note would count the reporter's name, server and mail program as spam.
"""

import re

from spamfilter.mailfiles.reading import looks_like_mail
from spamfilter.message.decoding import decode_body
from spamfilter.message.fields import body_end, file_name, split_header, with_lf, without_mbox_line
from spamfilter.message.limits import ParseState
from spamfilter.message.mime import Leaf, MimeTree
from spamfilter.message.parse import parse
from spamfilter.message.types import Message, Part

_TYPES = ("message/rfc822", "message/global")
_MAY_HOLD_MAIL = re.compile(rb"message/(?:rfc822|global)|\.eml|name\*|name=\"?=\?")
_BOUNCERS = ("mailer-daemon@", "postmaster@")
_BULK_FIELDS = ("list-id", "list-post", "list-unsubscribe")
_TOPIC = r"(?:not?n?[-_.]?|is[-_.]?)?(?:spam|ham|junk|phish(?:ing)?)"
_REPORT_ADDRESS = re.compile(rf"(?:\w+[-_.+])?(?:{_TOPIC}|abuse)(?:[-_.+]\w+)?@")
_REPORT_WORD = re.compile(rf"\b(?:{_TOPIC}|false.positive)\b", re.I)
_FORWARD = re.compile(r"\[?(?:fwd?|wg|tr|rv|enc|i|vs|vb|doorst|pd|转发|転送)\s?:", re.I)


class _Outline(MimeTree):
    """Keeps each attached message whole, as a leaf."""

    def _descend(self, part: Part, boundary: bytes, data: bytes, start: int, end: int) -> bool:
        return part.content_type not in _TYPES and super()._descend(
            part, boundary, data, start, end
        )


def attached_messages(raw: bytes) -> list[bytes]:
    """The messages that are attached to this one, without looking into them in turn."""
    return _split(raw)[0]


def is_report(raw: bytes, spam: bool) -> bool:
    """Whether the label is surely meant for an attached message, and not for this one.

    It is not so for a bounce, a digest, a stranger's lure in an attachment, or good mail in which
    someone passes a message on with a few words.
    """
    if not _MAY_HOLD_MAIL.search(raw.lower()):
        return False
    attached, note = _split(raw)
    if not attached or _is_automatic(message := parse(raw)):
        return False
    if any(_REPORT_ADDRESS.match(to.address) for to in message.to):
        return True
    forward = bool(_FORWARD.match(message.subject))
    own = _is_from_a_user(message, forward)
    if not spam:
        return own and (not note or bool(_REPORT_WORD.search(f"{message.subject} {note}")))
    sent_to_author = any(to.address == message.sender.address for to in parse(attached[0]).to)
    return own or (forward and (sent_to_author or not note))


def _split(raw: bytes) -> tuple[list[bytes], str]:
    """The attached messages, and roughly the text beside them, without a signature."""
    data, notes = with_lf(without_mbox_line(raw)), ParseState()
    fields, start = split_header(data, 0, len(data), notes)
    tree = _Outline(notes)
    tree.add(fields, dict(reversed(fields)), data, start, body_end(data, start), 0)
    attached, note = [], b""
    for leaf in tree.leaves:
        name = file_name(leaf.fields.get(b"content-disposition", b""), leaf.parameters, notes)
        if leaf.part.content_type in _TYPES or name.lower().endswith(".eml"):
            attached.append(_content(leaf).lstrip())
        elif leaf.textual and not note:
            note = re.sub(rb"<[^<>]*>|&nbsp;", b"", _content(leaf)[:10_000])
            note = (b"\n" + note).partition(b"\n-- \n")[0].strip()
    return [each for each in attached if looks_like_mail(each)], note.decode(errors="replace")


def _content(leaf: Leaf) -> bytes:
    return decode_body(leaf.data[leaf.start : leaf.end], leaf.part.encoding, ParseState())


def _is_automatic(message: Message) -> bool:
    return (
        message.parts[0].content_type == "multipart/report"
        or message.sender.address.startswith(_BOUNCERS)
        or message.headers.get("auto-submitted", "no").lower() != "no"
        or any(name in message.headers for name in _BULK_FIELDS)
        or (b"return-path", b"<>") in message.fields
    )


def _is_from_a_user(message: Message, forward: bool) -> bool:
    """Whether it was written at this site: by a client that logged in, or to a colleague."""
    if any(hop.protocol in ("esmtpa", "esmtpsa") for hop in message.hops):
        return True
    colleague = any(to.domain == message.sender.domain for to in message.to)
    return message.arrival is None and (forward or colleague)
