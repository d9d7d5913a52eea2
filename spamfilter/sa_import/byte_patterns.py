"""A pattern over the bytes of UTF-8 text, as SpamAssassin runs it, as a pattern over characters."""

import re
import warnings
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

from spamfilter.features.signals.disguise import plain
from spamfilter.rules.hyperscan.charclasses import any_byte_of, union

_TOKEN = re.compile(
    r"(\[\^?\]?(?>\\.|[^\]\\])*+\]|\\x[0-9a-fA-F]{2}|\\U\w{8}|\\[0-3][0-7]{2}|\\.|\(\?[a-z-]*[:)]|.)"
    r"((?:[*+?]|\{\d{1,5}(?:,\d{0,5})?\})[?+]?)?"
)
_BYTE = r"(?:\\x[89a-fA-F]\w|\[(?:\\x[89a-fA-F]\w-?)+\])"
_TAILS = rf"(?=\[?\\x[89abAB]){_BYTE}{{1,3}}"
# Such as \xC3(?:\xBC|\x9C), where the alternatives share the start of a character.
_SHARED_START = re.compile(
    rf"(\\x[c-fC-F]\w{_BYTE}{{0,2}})\((?:\?:)?({_TAILS}(?:\|{_TAILS})+)\)(?![*+?{{])"
)
_HIGH, _TAIL = frozenset(range(0x80, 0x100)), frozenset(range(0x80, 0xC0))
# By the length of a character in UTF-8: its first bytes, and its code points (RFC 3629).
_LENGTHS = {
    2: (frozenset(range(0xC2, 0xE0)), 0x80, 0x7FF),
    3: (frozenset(range(0xE0, 0xF0)), 0x800, 0xFFFF),
    4: (frozenset(range(0xF0, 0xF5)), 0x10000, 0x10FFFF),
}
# Negated, as a caseless class of all two-byte letters would take in s and i as well.
_TWO, _THREE = r"[^\x00-\x7f\u0800-\U0010ffff]", r"[^\x00-\u07ff\U00010000-\U0010ffff]"
_COUNTS_BYTES = 4  # from this bound on, a repeat counts bytes here too (docs/rules.md)
_ENDLESS = 1 << 30

_LATIN = (
    "a byte that is no whole UTF-8 character is read as a Latin-1 letter, and so also matches "
    "in UTF-8 mail, which it does not in SpamAssassin"
)
_UNDONE = "only a raw rule sees this character: for others, disguises such as it are undone first"
_WHOLE = "a letter beyond ASCII counts as one character here, where SpamAssassin saw its bytes"


class Token(NamedTuple):
    atom: str
    repeat: str = ""

    @property
    def bounds(self) -> tuple[int, int]:
        if found := re.match(r"\{(\d+)(,?)(\d*)", self.repeat):
            return int(found[1]), int(found[3] or (_ENDLESS if found[2] else found[1]))
        return {"": (1, 1), "?": (0, 1), "*": (0, _ENDLESS), "+": (1, _ENDLESS)}[self.repeat[:1]]


def tokens(pattern: str) -> list[Token]:
    return [Token(*found) for found in _TOKEN.findall(pattern)]


def as_characters(pattern: str, flags: str) -> tuple[str, list[str]]:
    """The pattern, and how it still differs. Raises ValueError."""
    pattern = _SHARED_START.sub(
        lambda found: f"(?:{'|'.join(found[1] + tail for tail in found[2].split('|'))})", pattern
    )
    left = [token for token in tokens(pattern) if not ("x" in flags and token == Token(" "))]
    writer = _Writer(left[::-1], re.DOTALL if "s" in flags else re.NOFLAG)
    return writer.write(), list(writer.differences)


class _Writer:
    def __init__(self, stack: list[Token], flags: re.RegexFlag) -> None:
        self._stack, self._flags = stack, flags
        self.differences: dict[str, None] = {}

    def write(self) -> str:
        pieces, previous = [], None
        while self._stack:
            token = self._stack.pop()
            matched = self._bytes(token.atom)
            if matched >= _HIGH:
                pieces.append(self._any_bytes(token, matched, previous))
            elif matched & _HIGH:
                pieces.append(self._character(token, matched))
            elif matched and re.search(r"\\[wW]|\\x[89a-fA-F]", token.atom):
                pieces.append(_class(_single(matched)) + token.repeat)
            else:
                letter = not token.atom.isascii()
                if token.atom[:2] == r"\U" or (letter and (token.repeat or token.atom[0] == "[")):
                    self.differences[_WHOLE] = None
                pieces.append("".join(token))
            previous = token
        return "".join(pieces)

    def _bytes(self, atom: str) -> frozenset[int]:
        """The bytes that an atom matches. None for brackets, anchors and letters beyond ASCII."""
        try:
            with warnings.catch_warnings(action="ignore"):
                expression = re.compile(atom.encode("ascii"), self._flags)
        except (re.error, UnicodeError):
            return frozenset()
        return frozenset(b"".join(expression.findall(bytes(range(256)))))

    def _is_whole(self, token: Token | None) -> bool:
        """Whether the token always matches whole characters, at least one."""
        if not token or not token.bounds[0]:
            return False
        matched = self._bytes(token.atom)
        return not matched & _HIGH if matched else token.atom in "^$" or not token.atom.isascii()

    def _any_bytes(self, token: Token, matched: frozenset[int], previous: Token | None) -> str:
        """A run of an atom such as `.`, which takes a character byte by byte."""
        (low, high), repeat = token.bounds, token.repeat
        while self._stack and self._stack[-1].atom == token.atom:
            more = self._stack.pop().bounds
            low, high = low + more[0], high + more[1]
            repeat = f"{{{low},{high if high < _ENDLESS else ''}}}"
        atom = token.atom
        if re.search(r"\\(?:[wW]|x[89a-fA-F]|[23]\d\d)", atom):
            others = _single(set(range(0x80)) - matched)
            atom = _class(others, "^") if others else r"[\s\S]"
        enclosed = self._is_whole(previous) and self._is_whole(next(reversed(self._stack), None))
        if matched == _HIGH and high < _COUNTS_BYTES and (previous or self._stack) and not enclosed:
            self.differences[_WHOLE] = None
        if high >= _COUNTS_BYTES or (low < 2 and not (enclosed and low == high == 1)):
            return atom + repeat
        if not enclosed:
            self.differences[_WHOLE] = None
        narrow = _class(_single(matched - _HIGH)) if matched - _HIGH else ""
        one = narrow if enclosed else atom
        runs = {1: [[one]], 2: [[one] * 2, [_TWO]]}
        runs[3] = [[one] * 3, [one, _TWO], [_TWO, one], [_THREE]]
        choices = ["".join(run) for n in range(low, high + 1) for run in runs[n] if all(run)]
        if not choices:
            self.differences[_WHOLE] = None
            return atom + repeat
        return f"(?:{'|'.join(choices)})" if choices[1:] else choices[0]

    def _character(self, token: Token, matched: frozenset[int]) -> str:
        """The characters whose first byte is the token, and whose others follow it."""
        lengths = [n for n, (leads, _, _) in _LENGTHS.items() if matched & leads]
        alone = token.atom[:1] == "\\" or not matched - _HIGH
        if len(lengths) == 1 and alone and not token.repeat:
            tails, repeat = self._tails(lengths[0] - 1)
            # With no tail it may as well be a Latin-1 letter, as all from \xC4 on are in use.
            if tails or (matched <= {0xC2, 0xC3, 0xD0, 0xD1} and self._ends_here()):
                missing = lengths[0] - 1 - len(tails)
                spans = _spans(matched, tails + [_TAIL] * missing)
                if not spans or (missing and not self._ends_here()):
                    raise ValueError("its bytes are no UTF-8 character: write the letter as such")
                return self._one_of(spans, repeat)
        if matched >= _TAIL or (matched <= {0xC2, 0xC3, 0xD0, 0xD1}):
            raise ValueError("rules see characters, not bytes: write the letters as such")
        self.differences[_LATIN] = None
        return _class(_single(matched)) + token.repeat

    def _one_of(self, spans: list[tuple[int, int]], repeat: str) -> str:
        if repeat:
            self.differences[_WHOLE] = None
        ends = [f"a{chr(point)}a" for point in (min(spans)[0], max(spans)[1]) if point >= 0x2000]
        if ends and all(plain(word) != word for word in ends):
            self.differences[_UNDONE] = None
        # A repeat of such a class alone would count bytes, where the group counted characters.
        counted = self._stack and self._stack[-1].atom == ")" and "{" in self._stack[-1].repeat
        return _class(spans) + (repeat or "{1}" * bool(counted and any_byte_of(union(spans))))

    def _ends_here(self) -> bool:
        return all(token == Token(")") for token in self._stack) or self._stack[-1].atom == "|"

    def _tails(self, wanted: int) -> tuple[list[frozenset[int]], str]:
        """Takes up to `wanted` continuation bytes, and the repeat of the last."""
        tails: list[frozenset[int]] = []
        while self._stack and len(tails) < wanted:
            token = self._stack[-1]
            matched, (low, high) = self._bytes(token.atom) & _TAIL, token.bounds
            if not matched or (low != high and (matched == _TAIL or len(tails) + 1 < wanted)):
                break
            self._stack.pop()
            if low != high:
                return [*tails, matched], token.repeat
            taken = min(low, wanted - len(tails))
            tails += [matched] * taken
            if low > taken:
                self._stack.append(Token(token.atom, f"{{{low - taken}}}"))
        return tails, ""


def _spans(leads: frozenset[int], tails: list[frozenset[int]]) -> list[tuple[int, int]]:
    possible, first, last = _LENGTHS[len(tails) + 1]
    spans, ends = [], union(_single(tails[-1]))
    for lead, *middle in product(leads & possible, *tails[:-1]):
        start = lead & (0x3F >> len(tails))
        for byte in (*middle, 0):
            start = start << 6 | byte & 0x3F
        if first <= start <= last and not 0xD800 <= start <= 0xDFFF:
            spans += [(start | low & 0x3F, start | high & 0x3F) for low, high in ends]
    return spans


def _single(points: Iterable[int]) -> list[tuple[int, int]]:
    return [(point, point) for point in points]


def _class(spans: list[tuple[int, int]], negation: str = "") -> str:
    ranges = union(spans)
    inner = "".join("-".join(map(_spelled, dict.fromkeys(span))) for span in ranges)
    alone = len(ranges) == 1 and ranges[0][0] == ranges[0][1] and not negation
    return inner if alone else f"[{negation}{inner}]"


def _spelled(point: int) -> str:
    if point == ord("_") or (chr(point).isalnum() and point < 0x500):
        return chr(point)
    return rf"\x{point:02x}" if point < 0x100 else rf"\U{point:08x}"
