"""Read style sheets: the styles that they give to `tag`, `.class` and `#id`."""

import re
from collections.abc import Iterable

from msgspec import Struct

from spamfilter.message.html.css_colours import UNKNOWN, WHITE, alike
from spamfilter.message.html.css_conditions import EVERYWHERE, NOWHERE, reach_of
from spamfilter.message.html.css_hiding import NORMAL_SIZE
from spamfilter.message.html.css_styles import PLAIN, Style, hides, over, read_style
from spamfilter.message.memo import Memo

Rules = dict[str, Style]

_MAX_SELECTORS = 50
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.S)
_NO_MARK = bytes(set(range(256)) - set(b"{}(*'\"\\"))
# What is kept, and then a comment, a string with a brace in it, or an escaped brace.
_INERT = re.compile(
    r"""((?> [^"'/\\(]++ | /(?!\*) | \((?:(?<=url\()[^"'(){}]*+\))? | \\[^{}]
        | "(?>[^"\\\n{}]++|\\[^{}])*+" | '(?>[^'\\\n{}]++|\\[^{}])*+' )*+)
    (?: /\*.*?(?:\*/|\Z) | "(?>[^"\\\n]|\\.)*+"? | '(?>[^'\\\n]|\\.)*+'? | \\.? | \Z)""",
    re.X | re.S,
)
_SELECTOR = re.compile(r"(?:[a-z0-9]*([.#][\w-]++)|([a-z]{1,10}|h[1-6]))")
_QUALIFIER = re.compile(r":[\w-]++(?:\([^()]*+\))?")
_NAME = re.compile(r"[.#[]?[\w-]++")
_ANY_OF = re.compile(r":(?:is|where)\(")
_ATTRIBUTE = re.compile(r"""\[\s*+([\w-]++)\s*+(?:~?=\s*+["']?([\w-]++))?[^][]*+\]""")


class Sheet(Struct, frozen=True):
    desktop: Rules  # for a browser on a wide screen
    everywhere: Rules | None = None  # for every screen, if that differs


def read_sheets(sheets: Iterable[tuple[str, str]], guess: bool = False) -> Sheet:
    """Each is a `media` attribute and its CSS.

    With `guess`, any rule that may hide an element is taken to hide it on a desktop.
    """
    desktop: Rules = {}
    everywhere = None
    for media, css in sheets:
        reach = reach_of["@media " + media] if media else EVERYWHERE
        outer: list[int] = []
        for rule in uncommented(css).split("}"):
            opened = rule.count("{")
            if not opened:
                reach = outer.pop() if outer else reach
                continue
            if opened > 1:
                *preludes, selectors, block = rule.split("{")
                if selectors.lstrip().startswith("@") and "@" not in preludes[-1]:
                    selectors, preludes[-1] = preludes[-1], selectors  # a condition inside a rule
                rule = f"{selectors}{{{block}"
                for prelude in preludes:
                    outer.append(reach)
                    reach = reach and min(reach, reach_of[_last_statement(prelude)])
            if reach == NOWHERE or not ((styles := _rules[rule]) or guess):
                continue
            guessed = _guesses[rule] if guess else ()
            if everywhere is None and (guessed or (styles and reach != EVERYWHERE)):
                everywhere = dict(desktop)
            _add(desktop, styles + guessed)
            if everywhere is not None and reach == EVERYWHERE:
                _add(everywhere, styles)
    return Sheet(desktop, everywhere)


def uncommented(css: str) -> str:
    """With a space for each comment, and with no brace but those that open or close a block."""
    marks = css.encode().translate(None, _NO_MARK).replace(b'""', b"").replace(b"''", b"")
    if marks.translate(None, b"{}(*") or b"(*" in marks:
        return " ".join(_INERT.findall(css))
    return _COMMENT.sub(" ", css)  # no string holds a mark, as in most sheets; this is quicker


def _add(rules: Rules, styles: tuple[tuple[str, Style], ...]) -> None:
    for key, style in styles:
        rules[key] = over(rules[key], style) if key in rules else style


def _last_statement(prelude: str) -> str:
    return prelude.rpartition(";")[2].replace("<!--", "")


def _selectors(prelude: str) -> list[str]:
    return _last_statement(prelude).lower().split(",", _MAX_SELECTORS)[:_MAX_SELECTORS]


def _rule(rule: str) -> tuple[tuple[str, Style], ...]:
    prelude, _, css = rule.partition("{")
    if (style := read_style(css)) == PLAIN:
        return ()
    found = []
    for path in map(str.split, _selectors(prelude)):
        subject = _SELECTOR.fullmatch(path[-1].removesuffix(":link")) if path else None
        if subject and (given := style if len(path) == 1 else _doubt(style)) != PLAIN:
            found.append((subject[1] or subject[2], given))
    return tuple(found)


def _doubt(style: Style) -> Style:
    """A rule that depends on ancestors hides nothing, and leaves in doubt what it would change."""
    return Style(
        NORMAL_SIZE if style.size else None,
        None if style.colour is None else UNKNOWN,
        None if style.background is None else UNKNOWN,
        important=_doubt(style.important) if style.important else None,
    )


def _guess(rule: str) -> tuple[tuple[str, Style], ...]:
    """A hiding rule's style for the last name in each selector that `_rule` does not follow."""
    prelude, _, css = rule.partition("{")
    style = read_style(css)
    selectors = _selectors(prelude)
    if not (hides(style) or (style.colour is not None and alike(style.colour, WHITE))):
        return ()
    unfollowed = [it for it in selectors if "::" not in it and not _SELECTOR.fullmatch(it.strip())]
    plain = [_QUALIFIER.sub("", _ANY_OF.sub(" ", selector)) for selector in unfollowed]
    names = [_NAME.findall(_ATTRIBUTE.sub(_attribute_key, selector)) for selector in plain]
    return tuple((found[-1], style) for found in names if found)


def _attribute_key(selector: re.Match[str]) -> str:
    """`.class` or `#id` if it names one, or else `[attribute`."""
    name, value = selector.groups()
    sign = {"class": ".", "id": "#"}.get(name)
    return sign + value if sign and value else "[" + name


_rules = Memo(_rule)
_guesses = Memo(_guess)
