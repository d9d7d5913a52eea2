"""Walk the MIME tree (RFC 2046) within fixed limits, by offsets: no body is copied or decoded."""

import re
from collections.abc import Mapping
from functools import lru_cache
from heapq import nlargest

import stringzilla
from msgspec import Struct

from spamfilter.message.decoding import decode_body
from spamfilter.message.fields import MAX_HEADER_BYTES, Fields, parameters, split_header, with_lf
from spamfilter.message.limits import ParseState
from spamfilter.message.types import Part

# A thread forwarded as an attachment ten times over is 30 deep, and a digest of 300 messages with
# HTML has 1,200 parts.
MAX_DEPTH = 50
MAX_PARTS = 2000
# So many are looked at, to choose those that hold the most text.
_MAX_SPANS = 100_000
_PARTS_TO_A_MESSAGE = 10  # in a digest, at most
_SHORTEST_MESSAGE = 150  # bytes
# Each level searches its content anew, so depth multiplies size. This allows 64 MB five deep.
_MAX_SEARCHED = 320_000_000
# For the headers of all parts together: bytes, and a line costs as much as 40 of them. A digest of
# 400 messages that have been through Exchange takes half of it.
_MAX_HEADER_COST = 12_000_000
_LINE_COST = 40
# Lines that only begin like a boundary.
_MAX_NEAR_MISSES = 20_000
_MAX_ENCODED_MESSAGES = 8_000_000

_TYPE = re.compile(rb'[\s"]*+(?:\([^)]*+\)\s*+)?([\w.+-]{1,60}+)\s*+/\s*+([\w.+$&!#^-]{1,100}+)')
_TOKEN = re.compile(rb'[\s"]*+(?:\([^)]*+\)\s*+)?([\w-]{0,40})')
_LINE_END = re.compile(rb"(--)|[ \t]{0,998}+(?:\n|\Z)")
_NOT_TEXT = re.compile(rb"^content-type:\s*+(?!text|multipart|message)", re.I | re.M)
_ENCODINGS = frozenset({"", "7bit", "8bit", "binary", "base64", "quoted-printable"})
_MESSAGES = ("message/rfc822", "message/global", "message/news")
_TEXTS = frozenset(
    {"text/plain", "text/html", "message/delivery-status", "message/feedback-report"}
)
# Any other text/* is to be shown as plain text (RFC 2046 section 4.1.4).
_NOT_SHOWN = frozenset(
    f"text/{name}"
    for name in (
        "calendar",
        "css",
        "csv",
        "directory",
        "rtf",
        "vcard",
        "watch-html",
        "x-amp-html",
        "x-vcard",
        "xml",
    )
)


class Leaf(Struct):
    """A part with content of its own, at data[start:end]."""

    part: Part
    data: bytes
    start: int
    end: int
    fields: dict[bytes, bytes]
    parameters: Mapping[bytes, bytes]
    attached: bool  # by its Content-Disposition
    textual: bool  # a mail program could show it as the message's text
    shown: bool = True  # false in an alternative that is passed over


class MimeTree:
    """The parts and leaves of one message, in the order written."""

    def __init__(self, notes: ParseState) -> None:
        self.parts: list[Part] = []
        self.leaves: list[Leaf] = []
        self._notes = notes
        self._searched = self._header_cost = self._near_misses = self._decoded = 0
        self._spans_found = 0
        self._cut_short = False

    def add(
        self,
        fields: Fields,
        first: dict[bytes, bytes],
        data: bytes,
        start: int,
        end: int,
        depth: int,
        kind: str = "text/plain",
    ) -> None:
        """Add the entity whose body is data[start:end].

        `first` has the first value of each of its `fields`. `kind` is its type if it names none.
        """
        defects = self._notes.defects
        declared = first.get(b"content-type", b"")
        written_encoding = first.get(b"content-transfer-encoding", b"")
        if len(first) < len(fields):
            last = dict(fields).get
            encodings_differ = last(b"content-transfer-encoding", b"") != written_encoding
            if encodings_differ or last(b"content-type", b"") != declared:
                defects.add("conflicting_mime_fields")
        # A long value holds a boundary or a file name, and will not be met again.
        named, charset, options = (_type if len(declared) > 60 else _cached_type)(declared)
        if declared and not named:
            defects.add("bad_content_type")
        kind = named or kind
        encoding = _token(written_encoding[:100])
        if encoding not in _ENCODINGS:
            defects.add("unknown_encoding")
        size = (end - start) * 57 // 77 if encoding == "base64" else end - start
        part = Part(kind, charset, encoding, depth, size)
        self.parts.append(part)
        textual = kind in _TEXTS or (kind.startswith("text/") and kind not in _NOT_SHOWN)
        if kind.startswith("multipart/") or kind in _MESSAGES:
            if self._descend(part, options.get(b"boundary", b"").rstrip(), data, start, end):
                return
            textual = True  # what cannot be taken apart is read as it stands
        attached = _token(first.get(b"content-disposition", b"")[:100]) == "attachment"
        self.leaves.append(Leaf(part, data, start, end, first, options, attached, textual))

    def _descend(self, part: Part, boundary: bytes, data: bytes, start: int, end: int) -> bool:
        encoded = part.encoding in ("base64", "quoted-printable")
        is_message = part.content_type in _MESSAGES
        if is_message and encoded:
            self._decoded += end - start
            if self._decoded > _MAX_ENCODED_MESSAGES:
                self._notes.limits.add("long_text")
                return False
        if not is_message:
            self._searched += end - start
        if part.depth >= MAX_DEPTH or (part.depth and self._searched > _MAX_SEARCHED):
            self._notes.limits.add("depth" if part.depth > 8 else "long_text")
            return False
        if is_message:
            if encoded:
                data = with_lf(decode_body(data[start:end], part.encoding, self._notes))
                start, end = 0, len(data)
            self._child(data, start, end, part.depth + 1, "text/plain")
            return True
        if encoded:
            self._notes.defects.add("encoded_multipart")
        # One with an escaped line end is on no line, and the search for it would not be linear.
        usable = boundary and b"\n" not in boundary
        spans = self._spans(data, start, end, b"\n--" + boundary) if usable else []
        if not spans:
            self._notes.defects.add("missing_boundary")
            return False
        default = "message/rfc822" if part.content_type == "multipart/digest" else "text/plain"
        if len(self.parts) + len(spans) > MAX_PARTS:
            self._cut_short = True
            spans = _fullest(data, spans, MAX_PARTS - len(self.parts) - 1)
        branches = []
        for number, (left, right) in enumerate(spans, 1):
            # The last is read in any case, so that empty parts in front do not hide it.
            if len(self.parts) >= MAX_PARTS and number < len(spans):
                self._cut_short = True
                continue
            before = len(self.leaves)
            self._child(data, left, right, part.depth + 1, default)
            branches.append(self.leaves[before:])
        if part.content_type == "multipart/alternative":
            _pass_over(branches)
        if self._cut_short:
            self._cut_short = False
            self._notes.limits.add("long_text" if self._is_digest() else "parts")
        return True

    def _is_digest(self) -> bool:
        messages = sum(
            [it.content_type in _MESSAGES and it.size >= _SHORTEST_MESSAGE for it in self.parts]
        )
        return messages * _PARTS_TO_A_MESSAGE >= len(self.parts)

    def _child(self, data: bytes, start: int, end: int, depth: int, default: str) -> None:
        if self._header_cost > _MAX_HEADER_COST:
            self._notes.limits.add("headers")
            fields, body = split_header(data, start, min(end, start + 300), self._notes)
        else:
            fields, body = split_header(data, start, end, self._notes)
            # A header without its blank line was read as far as it might have gone.
            read = body if data.endswith(b"\n\n", 0, body) else min(end, start + MAX_HEADER_BYTES)
            self._header_cost += (
                read - start + _LINE_COST * stringzilla.count(data, b"\n", start, read)
            )
        self.add(fields, dict(reversed(fields)), data, body, end, depth, default)

    def _spans(self, data: bytes, start: int, end: int, delimiter: bytes) -> list[tuple[int, int]]:
        """Where the parts of a multipart lie."""
        spans: list[tuple[int, int]] = []
        opened = None
        at = max(start - 1, 0)  # the line end before the first boundary may be the header's
        while (found := stringzilla.find(data, delimiter, at, end)) >= 0:
            at = found + len(delimiter)
            line = _LINE_END.match(data, at, end)
            if not line or (line[1] and data[at + 2 : at + 3].strip() and at + 2 < end):
                self._near_misses += 1
                if self._near_misses <= _MAX_NEAR_MISSES:
                    continue
                self._notes.limits.add("parts")
                break
            if opened is not None:
                spans.append((min(opened, found), found))
            if line[1]:
                return spans
            opened = line.end()
            self._spans_found += 1
            if self._spans_found > _MAX_SPANS:
                self._notes.limits.add("parts")
                closing = data.rfind(delimiter + b"--", at, end)
                last = data.rfind(delimiter, found, end if closing < 0 else closing)
                opened = data.find(b"\n", last + 1, end) + 1 or end
                return [*spans, (opened, max(opened, end if closing < 0 else closing))]
        if opened is not None:
            self._notes.defects.add("unclosed_multipart")
            spans.append((opened, end))
        return spans


def _fullest(data: bytes, spans: list[tuple[int, int]], room: int) -> list[tuple[int, int]]:
    """The last span, and `room` others whose bodies start with the most different characters."""

    def variety(span: tuple[int, int]) -> int:
        head, _, body = data[span[0] - 1 : min(span[1], span[0] + 1000)].partition(b"\n\n")
        return 0 if _NOT_TEXT.search(head) else len(set(body))

    return [*sorted(nlargest(room, spans[:-1], variety)), spans[-1]]


def _type(declared: bytes) -> tuple[str, str, Mapping[bytes, bytes]]:
    """The type, the charset and the parameters in a Content-Type."""
    options = parameters(declared)
    match = _TYPE.match(declared)
    charset = options.get(b"charset", b"")[:40].lower().decode("latin-1").strip("' ")
    return b"/".join(match.groups()).lower().decode() if match else "", charset, options


_cached_type = lru_cache(256)(_type)


@lru_cache(256)
def _token(value: bytes) -> str:
    match = _TOKEN.match(value)
    return match[1].lower().decode() if match else ""


def _pass_over(branches: list[list[Leaf]]) -> None:
    """Mail programs show the last alternative that has HTML, or else the last that has text."""
    ranks = [
        max((leaf.textual + (leaf.part.content_type == "text/html") for leaf in branch), default=0)
        for branch in branches
    ]
    best = max(zip(ranks, range(len(ranks)), strict=True))[1]
    for branch in branches[:best] + branches[best + 1 :]:
        for leaf in branch:
            leaf.shown = False
