"""Sets of characters, written as expressions over UTF-8 bytes.

Expressions are strings with one character to a byte (Latin-1).
"""

from collections.abc import Iterable, Iterator

Ranges = tuple[tuple[int, int], ...]  # inclusive, sorted, apart

_LAST = 0x10FFFF
DIGIT: Ranges = ((0x30, 0x39),)
SPACE: Ranges = ((0x09, 0x0D), (0x20, 0x20))
# Beyond ASCII a letter is told by its first byte alone. What that leaves out is Latin-1's signs,
# U+2000-2FFF (punctuation and symbols), private use, presentation forms and emoji.
WORD: Ranges = (*DIGIT, (0x41, 0x5A), (0x5F, 0x5F), (0x61, 0x7A), (0xC0, 0x1FFF), (0x3000, 0xDFFF))
NEWLINE: Ranges = ((0x0A, 0x0A),)
ANY: Ranges = ((0, _LAST),)

_TAIL = "[\x80-\xbf]"
# Each first byte of UTF-8 with the code points that it begins (RFC 3629 section 3).
_LEADS = (
    *((0xC0 + n, n << 6, (n << 6) + 0x3F) for n in range(2, 32)),
    *((0xE0 + n, max(n << 12, 0x800), (n << 12) + 0xFFF) for n in range(16)),
    *((0xF0 + n, max(n << 18, 0x10000), min((n << 18) + 0x3FFFF, _LAST)) for n in range(5)),
)


def union(ranges: Iterable[tuple[int, int]]) -> Ranges:
    merged: list[tuple[int, int]] = []
    for low, high in sorted(ranges):
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(high, merged[-1][1]))
        else:
            merged.append((low, high))
    return tuple(merged)


def complement(ranges: Ranges) -> Ranges:
    starts = [0, *(high + 1 for _, high in ranges)]
    ends = [*(low - 1 for low, _ in ranges), _LAST]
    return tuple((low, high) for low, high in zip(starts, ends, strict=True) if low <= high)


def without(ranges: Ranges, other: Ranges) -> Ranges:
    return complement(union((*complement(ranges), *other)))


def literal(text: str) -> str:
    return "".join(map(_byte, text.encode(errors="surrogatepass")))


def no_literal(text: str) -> str:
    """Matches just as `literal` does, as UTF-8 never has these bytes, but is made of classes."""
    return "".join(f"[{_byte(byte)}\xf5-\xff]" for byte in text.encode(errors="surrogatepass"))


def one_of(ranges: Ranges) -> list[str]:
    """Alternatives that together match exactly one character of `ranges`."""
    narrow, leads, rest = _split(ranges)
    choices = [_bytes(narrow)] if narrow else []
    for first, last, tails in ((0xC2, 0xDF, 1), (0xE0, 0xEF, 2), (0xF0, 0xF4, 3)):
        if alike := [(lead, lead) for lead in leads if first <= lead <= last]:
            choices.append(_bytes(alike) + _TAIL * tails)
    endings: dict[str, list[tuple[int, int]]] = {}
    for low, high in rest:
        for *start, end in _sequences(low, high):
            endings.setdefault("".join(_bytes([pair]) for pair in start), []).append(end)
    return choices + [start + _bytes(ends) for start, ends in endings.items()]


def any_byte_of(ranges: Ranges) -> str | None:
    """One class whose runs are the runs of `ranges`, if a character's first byte decides.

    Hyperscan repeats a single class with a counter, but must unroll a repeated group.
    """
    narrow, leads, rest = _split(ranges)
    wide = [(0x80, 0xBF), *((lead, lead) for lead in leads)] if leads else []
    return None if rest else _bytes([*narrow, *wide])


def first_byte_of(ranges: Ranges) -> str:
    """The bytes of `any_byte_of` that begin a character."""
    narrow, leads, _ = _split(ranges)
    return _bytes([*narrow, *((lead, lead) for lead in leads)])


def word_edges(ranges: Ranges) -> tuple[str, str]:
    """What may follow a word, and what may precede one, among `ranges`.

    Every character of three or more bytes counts, as in the scripts that put no space between
    words. That lets one byte decide after a word, and two before.
    """
    narrow, leads, _ = _split(without(ranges, WORD))
    if not leads:
        return _bytes(narrow), _bytes(narrow)
    after = _bytes([*narrow, (0xC2, 0xC2), (0xE0, 0xF4)])
    return after, f"(?:{_bytes(narrow)}|[\x80-\xc2]{_TAIL})"


def _split(ranges: Ranges) -> tuple[Ranges, list[int], Ranges]:
    """The ASCII part, the first bytes whose every character is in `ranges`, and the rest."""
    narrow = tuple((low, min(high, 0x7F)) for low, high in ranges if low < 0x80)
    wide = tuple((max(low, 0x80), high) for low, high in ranges if high >= 0x80)
    whole = [lead for low, high in wide for lead in _LEADS if low <= lead[1] and lead[2] <= high]
    return narrow, [lead[0] for lead in whole], without(wide, tuple(lead[1:] for lead in whole))


def _sequences(low: int, high: int) -> Iterator[list[tuple[int, int]]]:
    """Cuts a range of code points until each piece is a range of bytes at every position."""
    cuts = [0x7FF, 0xFFFF]
    for mask in (0x3F, 0xFFF, 0x3FFFF):
        cuts += [low | mask] if low & mask else []
        cuts += [(high & ~mask) - 1] if high & mask != mask else []
    for cut in cuts:
        if low <= cut < high:
            yield from _sequences(low, cut)
            yield from _sequences(cut + 1, high)
            return
    first, last = (chr(point).encode(errors="surrogatepass") for point in (low, high))
    yield list(zip(first, last, strict=True))


def _bytes(ranges: Iterable[tuple[int, int]]) -> str:
    pieces = (_byte(a) if a == b else f"{_byte(a)}-{_byte(b)}" for a, b in union(ranges))
    return f"[{''.join(pieces)}]"


def _byte(value: int) -> str:
    return chr(value) if value > 0x7F or chr(value).isalnum() else f"\\x{value:02x}"
