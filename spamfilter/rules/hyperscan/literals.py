"""Keeps Hyperscan from watching for a pattern's commonest words.

It searches for some literal text of each pattern, and runs an automaton wherever that literal turns
up. Left alone it takes "you" as the literal of `you.{1,3}re a winner`, and so works at every "you".
Text that is MUTED matches the same but cannot be chosen, which leaves "re a winner".
"""

from itertools import groupby

from spamfilter.rules.hyperscan.syntax import STARTS, Item, unrolled

# Bytes. Of 3, 4, 5, 7 and any number, this gave the shipped rules the quickest search.
_COMMON = 5
# Characters. A larger pattern needs all its literals, where Hyperscan cuts it to fit its automata.
_SMALL = 300
_SMALL_SET = 4  # characters. Hyperscan spells out such a set, as in authori[sz]e.


def with_rare_literals(items: list[Item]) -> list[Item]:
    """`items`, with each common stretch between wildcards muted if another stretch is longer."""
    stretches = [list(stretch) for _, stretch in groupby(items, _is_spelled_out)]
    longest = max(map(_letters, stretches), default=0)
    small = unrolled(items) <= _SMALL
    result: list[Item] = []
    for stretch in stretches:
        letters = _letters(stretch)
        # What begins a line tends to begin every line, as ^https:// does.
        common = letters <= _COMMON or stretch[0] in STARTS
        if common and letters < longest and small:
            result += _muted(stretch)
        else:
            result += [
                (name, list(map(with_rare_literals, value)) if name == "BRANCH" else value)
                for name, value in stretch
            ]
    return result


def _is_spelled_out(item: Item) -> bool:
    name, value = item
    if name == "SET":
        return bool(sum(high - low + 1 for low, high in value) <= _SMALL_SET)
    if name == "BRANCH":
        return all(_is_spelled_out(inner) for choice in value for inner in choice)
    return name != "REPEAT" or (value[1] == 1 and all(map(_is_spelled_out, value[2])))


def _letters(items: list[Item]) -> int:
    """The fewest bytes of literal text in a match."""
    count = 0
    for name, value in items:
        if name == "TEXT":
            count += len(value.encode(errors="surrogatepass"))
        elif name == "SET":
            count += _is_spelled_out((name, value))
        elif name == "BRANCH":
            count += min(map(_letters, value))
        elif name == "REPEAT" and value[0]:
            count += _letters(value[2])
    return count


def _muted(items: list[Item]) -> list[Item]:
    result: list[Item] = []
    for name, value in items:
        if name == "BRANCH":
            result.append((name, list(map(_muted, value))))
        elif name == "REPEAT":
            result.append((name, (*value[:2], _muted(value[2]))))
        else:
            result.append(("MUTED" if name == "TEXT" else name, value))
    return result
