"""Turn the leaves of a message into its text, links and attachments."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING

from msgspec import Struct, field
from msgspec.structs import replace
from stringzilla import contains

from spamfilter.message.attachments import attached_texts, describe_all
from spamfilter.message.charsets import as_utf8
from spamfilter.message.decoding import decode_body
from spamfilter.message.excerpts import (
    ABSURD_PADDING,
    CODE,
    COMMENT,
    INLINE_DATA,
    MAX_SEARCHED,
    SHORT_TEXT,
    excerpts,
    is_substantial,
    shares,
    windows,
    without_blanks,
)
from spamfilter.message.fields import with_lf
from spamfilter.message.limits import ORDINARY_LIMITS, ParseState
from spamfilter.message.links import Found, find_in_text, resolve
from spamfilter.message.mime import Leaf
from spamfilter.message.types import Attachment, Html, Link
from spamfilter.message.uuencoded import MAX_FILES, split_files

if TYPE_CHECKING:
    from spamfilter.message.html.text import HtmlPart

# Characters for all parts together. Gmail clips HTML at 102 KB, so senders stay near or below it.
MAX_HTML = 300_000
MAX_TEXT = 100_000
_IMAGE = 20  # the characters of text that a picture counts for
_INLINE_PICTURE = re.compile(rb";base64,([A-Za-z0-9+/=\s]{100,}+)")
_MAX_INLINE_PICTURES = 100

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


class _Text(Struct):
    """What was read of one leaf."""

    leaf: Leaf
    source: bytes  # in UTF-8
    is_html: bool
    text: str = ""
    html_parts: list["HtmlPart"] = field(default_factory=list)
    inline_data: tuple[bytes, ...] = ()


def read_body(leaves: list[Leaf], notes: ParseState) -> Body:
    found: Found = {}
    files: list[Leaf] = []
    texts = _read([it for it in leaves if it.textual and not it.attached], files, found, notes)
    if (
        (files or len(texts) < len(leaves))
        and not any(is_substantial(it.text) for it in texts if it.leaf.shown)
        and (attached := attached_texts(leaves + files))
    ):
        # No mail program wrote an attached file, so how it is built is not held against the note.
        of_files = ParseState() if texts else notes
        texts += _read(attached, files, found, of_files)
        notes.limits |= of_files.limits & ORDINARY_LIMITS
    if sum([len(it.text) for it in texts]) > SHORT_TEXT:
        _shorten(texts, notes)
    shown, others, plain, markup = [], [], [], []
    for it in texts:
        find_in_text(text := it.text, found)
        if not it.leaf.shown:
            others.append(text)
        elif text and not text.isspace():
            shown.append(text)
        if it.is_html:
            markup.append(it)
        else:
            plain.append(text)
    html = _html(markup, notes) if markup else None
    images = html.images if html else 0
    if not (shown or images):  # only a reader of the other alternative sees anything
        shown, others = [text for text in others if text.strip()], []
    text = "\n".join(shown)
    return Body(
        text,
        "\n".join(others),
        "\n".join(plain),
        html,
        resolve(found, images + text.count("\n"), notes) if found else (),
        describe_all(leaves + files, notes),
    )


def _read(leaves: list[Leaf], files: list[Leaf], found: Found, notes: ParseState) -> list[_Text]:
    """Read `leaves` whole. Add to `files` what is uuencoded in them, and to `found` their links."""
    rooms = shares([leaf.end - leaf.start for leaf in leaves], MAX_SEARCHED)
    texts, markup = [], []
    for leaf, room in zip(leaves, rooms, strict=True):
        it = _Text(leaf, _source(leaf, room, notes), leaf.part.content_type == "text/html")
        texts.append(it)
        if it.is_html:
            markup.append(it)
            if contains(it.source, b";base64,"):
                it.inline_data = tuple(_INLINE_PICTURE.findall(it.source)[:_MAX_INLINE_PICTURES])
            continue
        if contains(it.source, b"begin"):
            it.source, more = split_files(it.source, MAX_FILES - len(files))
            files += [replace(file, shown=leaf.shown) for file in more]
        it.text = _unflowed(it.source.decode(), leaf)
    if markup:
        _read_html(markup, found, notes)
    return texts


def _shorten(texts: list[_Text], notes: ParseState) -> None:
    """To MAX_TEXT for those that are shown, and as much for the others."""
    is_long = sum([len(it.text) for it in texts]) > MAX_TEXT
    for it in texts:
        room = MAX_TEXT // len(texts) if is_long and len(texts) > 2 else MAX_TEXT
        it.text = without_blanks(it.text, room, notes)
    for shown in (True, False) if is_long else ():
        group = [it for it in texts if it.leaf.shown is shown]
        cut = excerpts([it.text for it in group], MAX_TEXT, notes)
        for it, text in zip(group, cut, strict=True):
            it.text = text


def _read_html(texts: list[_Text], found: Found, notes: ParseState) -> None:
    if not (is_short := _is_short(texts)):
        for it in texts:
            it.source = INLINE_DATA.sub(b"", it.source)
        is_short = _is_short(texts)
    for it in texts if is_short else ():
        _set_html(it, [_html_reader()(it.source, found, notes)], notes)
    # In nearly all mail, that is all. Otherwise it matters which text comes first.
    if not is_short or sum([len(it.text) for it in texts]) > MAX_TEXT:
        from spamfilter.message.html.sections import read_long_html

        documents = read_long_html([it.source for it in texts], found, notes)
        for it, parts in zip(texts, documents, strict=True):
            it.source = CODE.sub(b"", it.source)
            _set_html(it, parts, notes)
        if _is_padded([it.source for it in texts], [*chain(*documents)]):
            notes.limits.add("padding")


@cache
def _html_reader() -> Callable[[bytes, Found, ParseState], "HtmlPart"]:
    from spamfilter.message.html.text import read_html  # a tenth of a one-off scan's time

    return read_html


def _set_html(it: _Text, parts: list["HtmlPart"], notes: ParseState) -> None:
    it.html_parts = parts
    it.text = "\n".join([part.text for part in parts if part.text])
    if elsewhere := "\n".join([part.elsewhere for part in parts if part.elsewhere]):
        if len(elsewhere) > MAX_TEXT and is_substantial(it.text):
            notes.limits.add("long_text")  # it would drown what is surely seen
        else:
            it.text = f"{it.text}\n{elsewhere}".lstrip("\n")


def _is_short(texts: list[_Text]) -> bool:
    return sum([len(it.source) for it in texts]) <= MAX_HTML


def _is_padded(sources: list[bytes], parts: list["HtmlPart"]) -> bool:
    """Whether long HTML shows next to nothing. Styles, scripts and pictures can be honest bulk."""
    size = sum(map(len, sources))
    seen = sum([len(part.text) + len(part.elsewhere) + _IMAGE * part.images for part in parts])
    hidden = sum([len(part.hidden) + len(part.tiny) for part in parts])
    if hidden > max(ABSURD_PADDING, 50 * seen) or size > max(ABSURD_PADDING, 1000 * seen):
        return True
    left = sum([len(COMMENT.sub(b"", it).translate(None, b" \t\n")) for it in sources])
    return size - left > max(ABSURD_PADDING, size * 0.95)


def _source(leaf: Leaf, room: int, notes: ParseState) -> bytes:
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
        data = b"".join([decode_body(piece, part.encoding, ParseState()) for piece in pieces])
        text = as_utf8(data, part.charset, ParseState(), part.content_type == "text/html")
    # Relays and mail stores add line ends after the last line.
    return with_lf(text).removeprefix(BOM_UTF8).rstrip(b"\n")


def _unflowed(text: str, leaf: Leaf) -> str:
    """Join the lines that format=flowed (RFC 3676) broke."""
    if leaf.parameters.get(b"format", b"").lower() != b"flowed":
        return text
    return _SOFT_BREAK.sub(
        "" if leaf.parameters.get(b"delsp", b"").lower() == b"yes" else " ", text
    )


def _html(texts: list[_Text], notes: ParseState) -> Html:
    markup = b"\n".join([it.source for it in texts])
    if len(markup) > MAX_HTML:
        sources = [COMMENT.sub(b"", it.source).decode() for it in texts]
        sources = [without_blanks(source, len(source), ParseState()) for source in sources]
        markup = "\n".join(excerpts(sources, MAX_HTML, notes)).encode()
    parts = [part for it in texts for part in it.html_parts]
    return Html(
        markup,
        frozenset().union(*[part.tags for part in parts]),
        "\n".join([part.hidden for part in parts if part.hidden])[:MAX_HTML],
        "\n".join([part.tiny for part in parts if part.tiny])[:MAX_HTML],
        any(part.flashing for part in parts),
        sum(part.images for part in parts),
        texts[0].inline_data if len(texts) == 1 else sum([it.inline_data for it in texts], ()),
    )
