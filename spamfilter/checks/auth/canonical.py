"""A message as its signers saw it: DKIM's two canonical forms (RFC 6376 section 3.4).

Every step takes time linear in the message, and the body is read once for all signatures.
"""

import hashlib
import re
from functools import cached_property

import numpy
import stringzilla

from spamfilter.message.fields import empty_line, with_lf
from spamfilter.message.types import Message

BLOCK = 1 << 17  # small enough to stay in the processor's cache
_CR, _LF, _SPACE = b"\r\n "
_FIELD_END = re.compile(rb"\n(?![ \t])")
_SIGNATURE_TAG = re.compile(rb"(;\s*b\s*=)[^;]*")
# Fields that may appear once (RFC 5322 section 3.6, RFC 2045) and that change what a reader sees.
_SINGLE = frozenset(
    {b"from", b"sender", b"reply-to", b"to", b"cc", b"date", b"subject"}
    | {b"content-type", b"content-transfer-encoding"}
)


def canonical_body(raw: bytes, start: int, relaxed: bool) -> list[memoryview]:
    """The body at `start`, in blocks, of which only those that change are copies.

    Line ends may be LF, as in stored mail, or CRLF.
    """
    blocks, carried = [], b""
    while start < len(raw):
        stop = start + BLOCK
        stop += raw.startswith(b"\r\n", stop - 1)
        block = written = raw[start:stop]
        data = numpy.frombuffer(block, numpy.uint8)
        if block.startswith(b"\n") or ((data[1:] == _LF) & (data[:-1] != _CR)).any():
            block = block.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
        if relaxed:
            block = _relax(carried + block)
            carried = b" " * block.endswith(b" ")  # the next block decides whether it stays
            block = block.removesuffix(b" ")
        blocks.append(memoryview(raw)[start:stop] if block == written else memoryview(block))
        start = stop
    while blocks and not (length := _without_blank_lines(bytes(blocks[-1]))):
        blocks.pop()
    if blocks:
        blocks[-1] = blocks[-1][:length]
    return [*blocks, memoryview(b"\r\n")] if blocks or not relaxed else []


def _relax(block: bytes) -> bytes:
    """Each run of white space as one space, or as none at the end of a line."""
    # Not a regular expression, which would cost an object for each run of spaces.
    block = block.replace(b"\t", b" ")
    data = numpy.frombuffer(block + b"..", numpy.uint8)  # so that each byte has two after it
    solid = data != _SPACE
    kept = solid[:-2] | (solid[1:-1] & (data[2:] != _LF))  # before an LF there is a CR
    return block if kept.all() else data[:-2][kept].tobytes()


def _without_blank_lines(block: bytes) -> int:
    """The length of `block` less its final line ends. A bare CR is none."""
    text = len(block.rstrip(b"\r\n"))
    return len(block) if block.endswith(b"\r") else max(text, block.rfind(b"\r\r", text) + 1)


class Signed:
    """Fields are named by their place in Message.fields."""

    def __init__(self, message: Message) -> None:
        self.message = message
        self._head_end, self._body_start = empty_line(message.raw)
        self._bodies: dict[bool, list[memoryview]] = {}
        self._hashes: dict[tuple[bool, int | None], tuple[bytes, bool]] = {}

    @cached_property
    def is_sound(self) -> bool:
        """Whether the header is fields alone. Mail programs may show a stray line as the body, or
        take a bare CR for the start of a field, and no signature covers either."""
        if "headers" in self.message.limits:  # not all of it was read
            return False
        raw, end = self.message.raw, self._head_end
        lf, cr, crlf, by_space, by_tab = (
            stringzilla.count(raw, text, 0, end)
            for text in (b"\n", b"\r", b"\r\n", b"\n ", b"\n\t")
        )
        lines = lf + (not raw.endswith(b"\n", 0, end))
        return bool(cr == crlf and lines - by_space - by_tab == len(self.message.fields))

    @cached_property
    def _written(self) -> list[bytes]:
        return _FIELD_END.split(with_lf(self.message.raw[: self._head_end]))

    def body_hash(self, relaxed: bool, length: int | None) -> tuple[bytes, bool]:
        """SHA-256 of the body's first `length` bytes, and whether more than white space follows."""
        if relaxed not in self._bodies:
            self._bodies[relaxed] = canonical_body(self.message.raw, self._body_start, relaxed)
        if (relaxed, length) not in self._hashes:
            digest, left, appended = hashlib.sha256(), length, False
            for block in self._bodies[relaxed]:
                digest.update(block[:left])
                if left is not None:
                    if appended := bool(bytes(block[left:]).strip()):
                        break
                    left = max(left - len(block), 0)
            self._hashes[relaxed, length] = digest.digest(), appended
        return self._hashes[relaxed, length]

    def select(self, names: list[bytes], own: int) -> tuple[list[int], bool]:
        """The fields that a signature's `h=` names, each taken from the bottom, and whether an
        unsigned twin of one, such as a second From, stands above it."""
        left: dict[bytes, list[int]] = {name: [] for name in names}
        for place, (name, _) in enumerate(self.message.fields):
            if name in left and place != own:
                left[name].append(place)
        chosen = [left[name].pop() for name in names if left[name]]
        return chosen, any(map(left.get, _SINGLE))

    def header_hash(self, places: list[int], own: int, relaxed: bool) -> bytes:
        """SHA-256 of these fields, and then of the signature's own without its `b=` value.

        The header must be sound.
        """
        if relaxed:
            fields = map(self.message.fields.__getitem__, (*places, own))
            lines = [name + b":" + b" ".join(value.split()) for name, value in fields]
        else:
            lines = [self._written[place].replace(b"\n", b"\r\n") for place in (*places, own)]
        name, _, value = lines.pop().partition(b":")
        unsigned = b"".join(_SIGNATURE_TAG.split(b";" + value, 1))[1:]
        return hashlib.sha256(b"\r\n".join([*lines, name + b":" + unsigned])).digest()
