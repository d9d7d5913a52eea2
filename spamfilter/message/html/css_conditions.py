"""Where the rules inside @media, @supports and the like apply (CSS Conditional Rules 3)."""

import re
from collections.abc import Callable
from functools import partial

from spamfilter.message.html.css_hiding import pixels
from spamfilter.message.memo import Memo

NOWHERE, ON_DESKTOP, EVERYWHERE = range(3)

# Ordered so that `and` is min and `or` is max. No CSS that is read has these characters.
_FALSE, _MAYBE, _TRUE = _VALUES = "\1", "\2", "\3"
_NOT = dict(zip(_VALUES, reversed(_VALUES), strict=True))
_MAX_LENGTH = 1000
_MAX_NESTING = 8

# The least and the most pixels.
Screens = dict[str, tuple[int, int]]
_ANY_SCREEN: Screens = {"width": (320, 3840), "height": (320, 2160)}
_DESKTOP: Screens = {"width": (1280, 1280), "height": (720, 720)}

_AT_RULE = re.compile(r"@(media|supports|layer|container)(?![\w-])([^\1-\3]*+)")
_INNERMOST = re.compile(r"\(([^()]*+)\)")
_SIDE = re.compile(r"(min-|max-)?(?:device-)?(width|height)")
_COMPARISON = re.compile(r"\s*+([<>]=?|[=:])\s*+")
_SELDOM = re.compile(r"(?:prefers|forced|inverted|-ms)-.*:(?!\s*+(?:light|no-preference|none))")
_SUPPORTED = re.compile(
    r"""display\s*+:\s*+(?:none|block|inline|inline-block|flex|grid|table)
    | position\s*+:\s*+(?:static|relative|absolute|fixed|sticky)
    | color\s*+:\s*+(?:red|green|blue|black|white|\#(?:[0-9a-f]{3}){1,2})""",
    re.X,
)


def _reach(prelude: str) -> int:
    """For what stands before a `{`. What is in doubt is taken to hold on a desktop alone."""
    rule = _AT_RULE.fullmatch(prelude.strip().lower()) if len(prelude) < _MAX_LENGTH else None
    if not rule:
        return NOWHERE
    if rule[1] == "media":
        everywhere, desktop = _media(rule[2], _ANY_SCREEN), _media(rule[2], _DESKTOP)
    elif rule[1] == "supports":
        everywhere = desktop = _joined(_reduced(rule[2], _supported).split()) or _FALSE
    else:  # a layer ranks below other rules, and a container's size is not known
        everywhere = desktop = _MAYBE
    return EVERYWHERE if everywhere == _TRUE else NOWHERE if desktop == _FALSE else ON_DESKTOP


def _media(queries: str, screens: Screens) -> str:
    if not queries.strip():
        return _TRUE
    reduced = _reduced(queries, partial(_feature, screens))
    return max(_query(query.split()) for query in reduced.split(","))


def _query(words: list[str]) -> str:
    """One that is not valid is false, even after `not`."""
    negated = words[:1] == ["not"]
    medium, *rest = words[negated or words[:1] == ["only"] :] or [_FALSE]
    if medium in _VALUES:
        return _joined(words) or _FALSE
    if rest[:1] not in ([], ["and"]) or not (value := _joined(rest[1:]) if rest else _TRUE):
        return _FALSE
    value = value if medium in ("all", "screen") else _FALSE
    return _NOT[value] if negated else value


def _reduced(condition: str, test: Callable[[str], str]) -> str:
    """With its truth value in place of each pair of brackets."""

    def value(inside: re.Match[str]) -> str:
        # Directly after a word, the bracket opens a function's arguments.
        if inside.string[max(inside.start() - 1, 0) : inside.start()].isalpha():
            return f" {_MAYBE} "
        return f" {_joined(inside[1].split()) or test(inside[1].strip())} "

    for _ in range(_MAX_NESTING):
        condition = _INNERMOST.sub(value, condition) if "(" in condition else condition
    return condition


def _joined(words: list[str]) -> str:
    """The truth of `not a`, `a and b` or `a or b`; "" for anything else."""
    if len(words) == 2 and words[0] == "not":
        return _NOT.get(words[1], "")
    values, joints = words[::2], set(words[1::2])
    if len(words) % 2 and set(values) <= set(_VALUES) and joints in (set(), {"and"}, {"or"}):
        return max(values) if "or" in joints else min(values)
    return ""


def _supported(declaration: str) -> str:
    return _TRUE if _SUPPORTED.fullmatch(declaration) else _MAYBE


def _feature(screens: Screens, feature: str) -> str:
    """Such as `min-width: 600px` or `400px < width <= 600px`."""
    if feature in ("color", *screens):
        return _TRUE
    if _SELDOM.match(feature):
        return _FALSE
    terms = _COMPARISON.split(feature)
    triples = zip(terms[::2], terms[1::2], terms[2::2], strict=False)
    return min((_compared(screens, *triple) for triple in triples), default=_MAYBE)


def _compared(screens: Screens, left: str, sign: str, right: str) -> str:
    if _SIDE.fullmatch(right):
        left, sign, right = right, sign.translate(str.maketrans("<>", "><")), left
    side, bound = _SIDE.fullmatch(left), pixels(right)
    if not side or bound is None or "%" in right or (side[1] and sign != ":"):
        return _MAYBE
    sign = {"min-": ">=", "max-": "<="}.get(side[1], sign.replace(":", "="))
    least, most = screens[side[2]]
    possible = {"<": least < bound, "=": least <= bound <= most, ">": most > bound}
    if not any(possible[relation] for relation in sign):
        return _FALSE
    return _MAYBE if any(possible[other] for other in possible if other not in sign) else _TRUE


reach_of = Memo(_reach)
