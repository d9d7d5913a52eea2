"""The views of a message that patterns search: UTF-8 lines, with a line end before and after."""

from collections.abc import Callable

import stringzilla

from spamfilter.features.signals.disguise import normalized, plain
from spamfilter.message.limits import ParseState
from spamfilter.message.sender_headers import read_head
from spamfilter.message.spacing import single_spaced
from spamfilter.message.types import Message

MAILBOX_FIELDS = ("from.name", "from.address", "reply-to.name", "reply-to.address", "to.address")

# Turkish pairs I with ı and İ with i, so all four are one letter here.
_ALIKE = (("i\u0307".encode(), b"i"), ("ı".encode(), b"i"), ("’".encode(), b"'"))


def caseless(view: bytes) -> bytes:
    """`view` without the differences that a caseless pattern ignores."""
    folded: bytes = stringzilla.utf8_uncased_fold(view)
    if not folded.isascii():
        for rare, usual in _ALIKE:
            if stringzilla.contains(folded, rare):
                folded = folded.replace(rare, usual)
    return folded


def is_shown(field: str) -> bool:
    """Whether header rules see this field. Verdicts and what delivery adds are kept from them."""
    return bool(read_head([(field.lower().encode(), b"x")], 0, "", ParseState())[1])


def _composed(data: bytes) -> bytes:
    if data.isascii() or stringzilla.utf8_find_denormalized(data, "NFC") is None:
        return data
    return normalized("NFC", data.decode()).encode()


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "replace")


def _lines(lines: list[str]) -> bytes:
    # A decoded name may hold a line end, with which it could pose as another line.
    if "\n" in "".join(lines):
        lines = [line.replace("\n", " ") for line in lines]
    return _encode("\n".join(["", *lines, ""]))


def _body(message: Message) -> bytes:
    subject, text = single_spaced(plain(message.subject)), single_spaced(plain(message.text))
    return _composed(b"\n%b\n%b\n" % (subject, text))


def _header(message: Message) -> bytes:
    view = b"\n" + message.head
    return view if view.isascii() else _composed(_encode(plain(view.decode(errors="replace"))))


def _mailbox(message: Message) -> bytes:
    # Apart from the header view, where a sender could write a field called from.address.
    lines = [f"to.address: {mailbox.address}" for mailbox in message.to]
    for field, mailbox in (("from", message.sender), ("reply-to", message.reply_to)):
        if mailbox.name or mailbox.address:
            lines.append(f"{field}.name: {plain(mailbox.name)}")
            lines.append(f"{field}.address: {mailbox.address}")
    return _composed(_lines(lines))


def _raw(message: Message) -> bytes:
    return b"\n%b\n%b\n" % (_encode(message.plain), message.html.markup if message.html else b"")


def _url(message: Message) -> bytes:
    return _lines([link.url for link in message.links]) if message.links else b""


def _attachment(message: Message) -> bytes:
    names = []
    for attachment in message.attachments:
        names += [attachment.filename] if attachment.filename else []
        names += [f"{attachment.filename}/{member}" for member in attachment.members]
    return _lines(names) if names else b""


VIEWS: dict[str, Callable[[Message], bytes]] = {
    "header": _header,
    "mailbox": _mailbox,
    "body": _body,
    "raw": _raw,
    "url": _url,
    "attachment": _attachment,
}
