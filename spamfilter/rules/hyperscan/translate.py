"""A rule's pattern, rewritten as a Hyperscan expression over the bytes of a view.

Hyperscan's own Unicode mode has no \\b, and unrolls every gap such as .{0,40} into hundreds of
states. So it runs on plain bytes, and what a pattern says of letters and their case is spelled out
here. Only whether a pattern matches is kept, not where the match begins.
"""

import re
import unicodedata
import warnings
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from spamfilter.rules.hyperscan import charclasses
from spamfilter.rules.hyperscan.literals import with_rare_literals
from spamfilter.rules.hyperscan.syntax import (
    BOUNDARY,
    ENDS,
    STARTS,
    Item,
    byte_run,
    edge,
    has_anchor,
    has_space,
    may_be_empty,
    unrolled,
)
from spamfilter.rules.targets import caseless

_MAX_EXPRESSION = 16_000  # bytes. Hyperscan refuses more.
MAX_LENGTH = _MAX_EXPRESSION // 2
# Hyperscan copies a repeated group out. It took 14 seconds to refuse (ab|c){9999}.
MAX_UNROLLED = 8_000
# Letters with case all lie below this, but for a few historic scripts.
_CASED_BELOW = 0xAC00

_CATEGORIES = {"DIGIT": charclasses.DIGIT, "SPACE": charclasses.SPACE, "WORD": charclasses.WORD}
_LOOKAROUND = "look-ahead and look-behind need backtracking. Write two parts and join them with "
_REFUSED = {
    "ASSERT": _LOOKAROUND + "`when: __A and __B`.",
    "ASSERT_NOT": _LOOKAROUND + "`when: __A and not __B`.",
    "GROUPREF": "a back-reference needs backtracking. Spell out the alternatives.",
    "GROUPREF_EXISTS": "a conditional group needs backtracking. Spell out the alternatives.",
    "ATOMIC_GROUP": "an atomic group is not needed here. Write (?:...).",
    "POSSESSIVE_REPEAT": "a possessive repeat is not needed here. Drop its +.",
}


def translate(pattern: str, *, case: bool = False, field: str = "", raw: bool = False) -> bytes:
    """The expression for `pattern`. Raises ValueError with the cause and the cure.

    With `field` it looks only in that field's value. Unless `case` or `raw`, it is for text that
    `views.caseless` has folded. A `raw` one may cross line ends, and spells out both cases itself,
    as folding a page of HTML takes ten times as long as searching it.
    """
    if len(pattern) > MAX_LENGTH:
        raise ValueError(f"longer than {MAX_LENGTH:,} characters. Split it into a list.")
    if "\b" in pattern:
        raise ValueError(r"in double quotes YAML reads \b as a backspace. Use single quotes.")
    if re.search(r"\[:[a-z]+:\]", pattern):
        raise ValueError(r"POSIX classes are not known. Write \w, \d, \s or a range such as [a-z].")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = _parser.parse(unicodedata.normalize("NFC", pattern))
        writer = _Writer(case, field, raw)
        items = writer.read(tree, tree.state.flags)
        if may_be_empty(items):
            raise ValueError("it matches empty text, and so every message. Write + for *.")
        if unrolled(items) > MAX_UNROLLED:
            raise ValueError("it repeats a group too often. Write + or a gap such as .{0,400}.")
        flags = "(?i)" if raw and not case else ""
        expression = flags + writer.write(with_rare_literals(items), first=True, last=True)
        if len(expression) > _MAX_EXPRESSION:  # muted text is longer, and only saves time
            expression = flags + writer.write(items, first=True, last=True)
        return expression.encode("latin-1")
    except (re.error, OverflowError) as error:
        raise ValueError(f"not a regular expression: {error}") from None
    except RecursionError:
        raise ValueError("its groups are nested too deeply. Split it into a list.") from None


class _Writer:
    def __init__(self, case: bool, field: str, raw: bool) -> None:
        self._case, self._raw = case, raw
        self._after_word, self._before_word = charclasses.word_edges(charclasses.ANY)
        self._start, self._anywhere = r"\n", ""
        if field:
            name = rf"\n{charclasses.literal(field)}:"
            in_line = charclasses.without(charclasses.ANY, charclasses.NEWLINE)
            self._start, self._anywhere = f"{name} ", rf"{name} [^\n]*"
            self._before_word = rf"{name}[^\n]*{charclasses.word_edges(in_line)[1]}"

    def read(self, tree: Any, flags: int) -> list[Item]:
        """The parser's tree as only TEXT, SET, AT, BRANCH and REPEAT items."""
        if self._case and flags & re.IGNORECASE:
            raise ValueError("(?i) contradicts `case: true`. Drop one, or write [Aa].")
        items: list[Item] = []
        for operation, value in tree:
            name = str(operation)
            if name in _REFUSED or name == "FAILURE":
                raise ValueError(_REFUSED.get(name, _REFUSED["ASSERT_NOT"]))
            if name == "SUBPATTERN":
                if value[2] & re.IGNORECASE and not self._case:
                    raise ValueError("(?-i:...) is not known. Give the rule `case: true`.")
                items += self.read(value[3], (flags | value[1]) & ~value[2])
            elif name == "BRANCH":
                items.append((name, [self.read(choice, flags) for choice in value[1]]))
            elif name.endswith("REPEAT"):
                items.append(("REPEAT", (int(value[0]), int(value[1]), self.read(value[2], flags))))
            elif name == "AT":
                items.append((name, str(value)))
            elif name == "LITERAL" and value != 10 and (value < 0x80 or not self._raw):
                items.append(("TEXT", chr(value) if self._case else _fold(chr(value))))
            else:
                items.append(self._set(name, value, flags))
        return items

    def _set(self, name: str, value: Any, flags: int) -> Item:
        members: list[Item]
        if name == "ANY":
            members = [("NEGATE", None)] + ([] if flags & re.DOTALL else [("LITERAL", 10)])
        elif name == "IN":
            members = [(str(kind), argument) for kind, argument in value]
        else:
            members = [("NEGATE", None)] * (name == "NOT_LITERAL") + [("LITERAL", value)]
        spans: list[tuple[int, int]] = []
        longer: set[str] = set()  # ß is ss without its case
        for kind, argument in members:
            if kind == "CATEGORY":
                known = _CATEGORIES[str(argument).rpartition("_")[2]]
                spans += charclasses.complement(known) if "_NOT_" in str(argument) else known
            elif kind != "NEGATE":
                low, high = argument if kind == "RANGE" else (argument, argument)
                spans.append((low, high))
                if not self._case and high < _CASED_BELOW:
                    folded = self._spellings([chr(point) for point in range(low, high + 1)])
                    spans += [(ord(text), ord(text)) for text in folded if len(text) == 1]
                    longer |= {text for text in folded if len(text) > 1 and low == high}
        ranges = charclasses.union(spans)
        if members[0][0] == "NEGATE":
            ranges, longer = charclasses.complement(ranges), set()
        if not self._raw:
            ranges = charclasses.without(ranges, charclasses.NEWLINE)
        if not ranges:
            raise ValueError("it can never match: only `raw` sees line ends. Write a space.")
        if longer:
            return "BRANCH", [[("SET", ranges)], *([("TEXT", text)] for text in sorted(longer))]
        return "SET", ranges

    def _spellings(self, characters: list[str]) -> set[str]:
        folded = set(map(_fold, characters))
        if self._raw:
            folded |= {*map(str.lower, characters), *map(str.upper, characters)}
        return folded

    def write(self, items: list[Item], first: bool = False, last: bool = False) -> str:
        """`first` and `last` say that nothing of the pattern comes before, or after, `items`."""
        items = list(items)
        while first and items and may_be_empty(items[:1]):
            del items[0]
        while last and items and may_be_empty(items[-1:]):
            del items[-1]
        start = end = ""
        if first and not (items and items[0][0] == "BRANCH" and has_anchor(items[:1], 0)):
            start, first = self._open(items), False
        if last and items and items[-1] in ENDS:
            end, last = r"\r?\n" if self._raw else r"\n", False
            items = items[: -2 if items[-2:-1] == [BOUNDARY] else -1]
        elif last and items[-1:] == [BOUNDARY] and edge(items[:-1], -1) != {"other"}:
            end, last, items = self._after_word, False, items[:-1]
        items = _close_gaps(items)
        pieces = [
            self._item(items, i, first and i == 0, last and i == len(items) - 1)
            for i in range(len(items))
        ]
        return start + "".join(pieces) + end

    def _open(self, items: list[Item]) -> str:
        """Takes the anchor, if any, off the front of `items`."""
        if items and items[0] in STARTS:
            del items[0]
            return self._start
        if items[:1] == [BOUNDARY] and edge(items[1:], 0) != {"other"}:
            del items[0]
            return self._before_word
        return self._anywhere

    def _item(self, items: list[Item], at: int, first: bool, last: bool) -> str:
        name, value = items[at]
        if name == "TEXT":
            return charclasses.literal(value)
        if name == "MUTED":
            return charclasses.no_literal(value)
        if name == "GAP":
            return str(value)
        if name == "SET":
            return _group(charclasses.one_of(value))
        if name == "BRANCH":
            return _group([self.write(choice, first, last) for choice in value])
        if name == "REPEAT":
            low, high, inner = value
            run = byte_run(items[at])
            if run and low and (start := charclasses.first_byte_of(inner[0][1])) != run:
                # Or it could begin inside a character, and \w+\W+ would match é.
                return start + run + _times(low - 1, high - (high != _parser.MAXREPEAT))
            return (run or _group([self.write(inner)])) + _times(low, high)
        if items[at] in STARTS + ENDS:
            raise ValueError(r"^ and $ work only at the ends. Write \^ or \$ for the character.")
        # Hyperscan's \b knows only ASCII, so beside another letter it could miss. It cannot if the
        # other side is an ASCII letter.
        sides = edge(items[:at], -1), edge(items[at + 1 :], 0)
        if items[at] == BOUNDARY and {"ascii"} in sides:
            return r"\b"
        if any("wide" in side for side in sides):
            return ""
        return r"\b" if items[at] == BOUNDARY else r"\B"


def _close_gaps(items: list[Item]) -> list[Item]:
    """Rewrites `word\\b.{0,9}\\bword` as a gap whose ends are not letters, in any script."""
    items = list(items)
    for at in range(len(items)):
        run = byte_run(items[at])
        if not run or items[at][1][0] > 1 or not has_space(items[at][1][2][0][1]):
            continue
        if not edge(items[:at], -1) | edge(items[at + 1 :], 0) <= {"ascii", "wide"}:
            continue
        opens, closes = items[at - 1] == BOUNDARY, items[at + 1] == BOUNDARY
        if opens or closes:
            _, high, [(_, ranges)] = items[at][1]
            after, before = charclasses.word_edges(ranges)
            gap = run + _times(0, high if high == _parser.MAXREPEAT else high - opens - closes)
            if opens and closes:
                gap = f"{after}(?:{gap}{before})?"
            else:
                gap = after + gap if opens else gap + before
            items[at - opens : at + closes + 1] = [("GAP", gap)] + [("GAP", "")] * (opens + closes)
    return items


def _fold(character: str) -> str:
    return caseless(character.encode(errors="ignore")).decode() or character


def _group(choices: list[str]) -> str:
    return f"(?:{'|'.join(choices)})"


def _times(low: int, high: int) -> str:
    return f"{{{low},{'' if high == _parser.MAXREPEAT else high}}}"
