"""Turn the leaves of a message into its text, links and attachments."""

import re
from codecs import BOM_UTF8
from typing import TYPE_CHECKING

from msgspec import Struct

from spamfilter.message.attachments import MAX_ZIPS, describe
from spamfilter.message.charsets import as_utf8
from spamfilter.message.decoding import decode_body
from spamfilter.message.excerpts import ABSURD_PADDING, MAX_SEARCHED, excerpts, shares, windows
from spamfilter.message.fields import file_name, with_lf
from spamfilter.message.limits import Notes
from spamfilter.message.links import Found, find_in_text, resolve
from spamfilter.message.mime import Leaf
from spamfilter.message.model import Attachment, Html, Link

if TYPE_CHECKING:
    from spamfilter.message.html import Page

# Characters for all parts together. Gmail clips HTML at 102 KB, so senders stay near or below it.
MAX_HTML = 300_000
MAX_TEXT = 100_000

# Quoted lines stay as they are.
_SOFT_BREAK = re.compile(r" \n(?<!\n-- \n)(?<!\A-- \n)(?![\n>]) ?")


class Body(Struct):
    """The fields of Message that have the same names."""

    text: str
    other_text: str
    plain: str
    html: Html | None
    links: tuple[Link, ...]
    attachments: tuple[Attachment, ...]


def read_body(leaves: list[Leaf], notes: Notes) -> Body:
    texts = [leaf for leaf in leaves if leaf.textual and not leaf.attached]
    # Where there is nothing else to read, the attached text is the message.
    texts = texts or [leaf for leaf in leaves if leaf.textual]
    if sum([leaf.end - leaf.start for leaf in texts]) <= MAX_TEXT:  # nearly all mail
        sources = [[_source(leaf, MAX_TEXT, notes)] for leaf in texts]
    else:
        sources = _excerpts(texts, notes)
    shown: list[str] = []
    others: list[str] = []
    plain: list[str] = []
    markup: list[bytes] = []
    pages: list[Page] = []
    found: Found = {}
    for leaf, pieces in zip(texts, sources, strict=True):
        if leaf.part.content_type == "text/html":
            from spamfilter.message.html import read_html  # a tenth of a one-off scan's time

            # Each excerpt is parsed apart, so that one cut inside a comment does not hide the next.
            read = [read_html(piece, found, notes) for piece in pieces]
            text = "\n".join([page.text for page in read])
            if len(pieces) > 1 and _is_filler(pieces[0], read[0]):
                notes.limits.add("padding")
            markup += pieces
            pages += read
        else:
            text = _unflowed(b"\n".join(pieces).decode(), leaf)
            plain.append(text)
        find_in_text(text, found)
        (shown if leaf.shown else others).append(text)
    return Body(
        "\n".join(excerpts("\n".join(shown), MAX_TEXT, notes)),
        "\n".join(excerpts("\n".join(others), MAX_TEXT, notes)),
        "\n".join(plain),
        _html(markup, pages) if pages else None,
        resolve(found, notes) if found else (),
        _attachments(leaves, notes),
    )


def _excerpts(texts: list[Leaf], notes: Notes) -> list[list[bytes]]:
    """The pieces of each part that there is room to read."""
    rooms = shares([leaf.end - leaf.start for leaf in texts], MAX_SEARCHED)
    sources = [
        (_source(leaf, room, notes).decode(), leaf.part.content_type == "text/html")
        for leaf, room in zip(texts, rooms, strict=True)
    ]
    room_for = {
        markup: iter(shares([len(text) for text, kind in sources if kind == markup], room))
        for markup, room in ((False, MAX_TEXT), (True, MAX_HTML))
    }
    return [
        [piece.encode() for piece in excerpts(text, next(room_for[markup]), notes, markup)]
        for text, markup in sources
    ]


def _is_filler(markup: bytes, page: "Page") -> bool:
    """Whether a long stretch of HTML shows next to nothing."""
    blank = len(markup) > ABSURD_PADDING and len(page.text) * 1000 < len(markup) and not page.images
    return blank or len(page.hidden) + len(page.tiny) > ABSURD_PADDING


def _source(leaf: Leaf, room: int, notes: Notes) -> bytes:
    """The text of a part in UTF-8, decoded from about `room` of its bytes."""
    part, size = leaf.part, leaf.end - leaf.start
    if size <= room:
        data = decode_body(leaf.data[leaf.start : leaf.end], part.encoding, notes)
        text = as_utf8(data, part.charset, notes, part.content_type == "text/html")
    else:
        notes.limits.add("long_text")
        view = memoryview(leaf.data)[leaf.start : leaf.end]
        pieces = [bytes(view[window]) for window in windows(size, room)]
        if part.encoding == "base64":  # a line starts a group of four
            pieces[1:] = [piece[piece.find(b"\n") + 1 :] for piece in pieces[1:]]
        data = b"".join([decode_body(piece, part.encoding, Notes()) for piece in pieces])
        text = as_utf8(data, part.charset, Notes(), part.content_type == "text/html")
    # Relays and mail stores add line ends after the last line.
    return with_lf(text).removeprefix(BOM_UTF8).rstrip(b"\n")


def _unflowed(text: str, leaf: Leaf) -> str:
    """Join the lines that format=flowed (RFC 3676) broke."""
    if leaf.parameters.get(b"format", b"").lower() != b"flowed":
        return text
    return _SOFT_BREAK.sub(
        "" if leaf.parameters.get(b"delsp", b"").lower() == b"yes" else " ", text
    )


def _html(markup: list[bytes], pages: list["Page"]) -> Html:
    return Html(
        b"\n".join(markup),
        frozenset().union(*[page.tags for page in pages]),
        "\n".join([page.hidden for page in pages if page.hidden]),
        "\n".join([page.tiny for page in pages if page.tiny]),
        any(page.flashing for page in pages),
        sum(page.images for page in pages),
    )


def _attachments(leaves: list[Leaf], notes: Notes) -> tuple[Attachment, ...]:
    attachments = []
    zips = 0
    for leaf in leaves:
        disposition = leaf.fields.get(b"content-disposition", b"")
        if leaf.textual and not disposition and b"name" not in leaf.parameters:
            continue
        name = file_name(disposition, leaf.parameters, notes)
        if name or leaf.attached or not leaf.textual:
            attachments.append(describe(leaf, name, zips < MAX_ZIPS, notes))
            zips += attachments[-1].start.startswith(b"PK")
    return tuple(attachments)
