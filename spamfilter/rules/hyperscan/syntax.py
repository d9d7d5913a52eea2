"""A parsed pattern as a list of items, and what can be told from it."""

from re import _parser  # type: ignore[attr-defined]
from typing import Any

from spamfilter.rules.hyperscan import charclasses
from spamfilter.rules.hyperscan.charclasses import Ranges

Item = tuple[str, Any]  # an operation of Python's parser, by name, and its argument
BOUNDARY: Item = ("AT", "AT_BOUNDARY")
STARTS = (("AT", "AT_BEGINNING"), ("AT", "AT_BEGINNING_STRING"))
ENDS = (("AT", "AT_END"), ("AT", "AT_END_STRING"))

# Longer repeats of a wildcard count bytes, which compiles many times faster. A guess.
_COUNTED_EXACTLY = 3


def has_space(ranges: Ranges) -> bool:
    return any(low <= 0x20 <= high for low, high in ranges)


def byte_run(item: Item) -> str | None:
    """The class of bytes for a long repeat of a set."""
    if item[0] != "REPEAT":
        return None
    _, high, inner = item[1]
    if high > _COUNTED_EXACTLY and len(inner) == 1 and inner[0][0] == "SET":
        return charclasses.any_byte_of(inner[0][1])
    return None


def edge(items: list[Item], side: int) -> set[str]:
    """What the first (0) or last (-1) character can be: an ascii or wide letter, or other."""
    kinds: set[str] = set()
    for name, value in reversed(items) if side else items:
        if name in ("TEXT", "MUTED", "SET"):
            ranges = value if name == "SET" else ((ord(value[side]),) * 2,)
            others = charclasses.without(ranges, charclasses.WORD)
            letters = charclasses.without(ranges, others)
            kinds |= {"other"} if others else set()
            kinds |= {"ascii"} if letters and letters[0][0] < 0x80 else set()
            # A wildcard says nothing of the script, and is best served by the ASCII rule.
            if letters and letters[-1][1] >= 0x80 and not (has_space(others) and "ascii" in kinds):
                kinds.add("wide")
        elif name == "GAP":
            kinds.add("other")
        elif name in ("BRANCH", "REPEAT"):
            for choice in value if name == "BRANCH" else [value[2]]:
                kinds |= edge(choice, side) - {"unknown"}
        if name != "AT" and not may_be_empty([(name, value)]):
            return kinds
    return kinds | {"unknown"}


def may_be_empty(items: list[Item]) -> bool:
    """Whether `items` match empty text wherever they stand."""
    return all(
        (name == "REPEAT" and (value[0] == 0 or may_be_empty(value[2])))
        or (name == "BRANCH" and any(map(may_be_empty, value)))
        for name, value in items
    )


def unrolled(items: list[Item]) -> int:
    """How many characters `items` are long, with each repeated group copied out."""
    size = 0
    for name, value in items:
        if name == "BRANCH":
            size += sum(map(unrolled, value))
        elif name == "REPEAT" and not byte_run((name, value)):
            low, high, inner = value
            size += (low + 1 if high == _parser.MAXREPEAT else high) * unrolled(inner)
        else:
            size += 1
    return size


def has_anchor(items: list[Item], side: int) -> bool:
    name, value = items[side] if items else ("", ())
    return name == "AT" or (name == "BRANCH" and any(has_anchor(one, side) for one in value))
