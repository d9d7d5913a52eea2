"""Find the CSS declarations that bear on whether text can be read, and say what each means.

One that no browser accepts means nothing, so that an earlier one stands. One that hides must be
valid to the letter. Any other is taken to show the text.
"""

import re
from typing import Any

from spamfilter.message.html.css_colours import UNKNOWN, read_colour
from spamfilter.message.memo import Memo

NORMAL_SIZE = 16.0

_SPACE = " \t\n\r\f"
# A style in which every semicolon ends a declaration.
_SIMPLE = re.compile(
    r"""(?>[^"'(\[{\\/]++ | "[^";\\]*+" | '[^';\\]*+' | \([^;()\[{\\*]*+\) | /(?!\*))*+""", re.X
)
_PIECE = re.compile(
    r"""/\*.*?(?:\*/|\Z) | \\. | url\([^"'()]*+\)
    | "(?>[^"\\\n]|\\.)*+"? | '(?>[^'\\\n]|\\.)*+'? | [][(){};]""",
    re.X | re.S,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
# The declarations that `_meaning` knows, but for measures. They are about one in three.
_DECLARATION = re.compile(
    r""";\s*+((?:
        color | font(?:-size)? | background(?:-color|-image)? | display | visibility
        | opacity | clip(?:-path)? | transform | position | overflow(?:-y)? | content-visibility
        | (?>-[a-z]++-)?+ (?:animation[a-z-]*+ | text-decoration[a-z-]*+ (?=[^;]*?blink))
    )\s*+:[^;!]*+(?>!\s*+important\s*+)?+)(?![^;])""",
    re.X | re.A,
)
# A box is measured only where it may be clipped or far away.
_FAR = re.compile(r"-\d\d")
_MEASURE = re.compile(
    r""";\s*+((?:(?:max-)?(?:height|width) | (?:margin-)?(?:left|top) | text-indent)
    \s*+:[^;!]*+(?>!\s*+important\s*+)?+)(?![^;])""",
    re.X | re.A,
)

_NUMBER = r"[-+]?(?:\d*+\.\d++|\d++)"
_LENGTH = re.compile(rf"({_NUMBER})([a-z]*+|%)", re.A)
_PIXELS = {"px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78, "rem": 16}
_PIXELS |= {"vw": 8, "vh": 6}  # in a pane of 800 by 600
_FACTORS = {"em": 1, "%": 0.01, "ex": 0.5, "ch": 0.5}
_KEPT = ("inherit", "unset")
_GLOBAL = (*_KEPT, "initial", "revert", "revert-layer")
_SIZE_WORD = re.compile(r"(?:x{1,3}-)?(?:small|large)|medium|math|-webkit-xxx-large")
_FAMILY = r"""(?>"[^"]*+" | '[^']*+' | (?:serif|sans-serif|monospace|cursive|fantasy|system-ui)\b
    | (?!inherit|initial|unset|revert|default) -?[a-z_][\w-]*+ (?>\s++[a-z_][\w-]*+)*+)"""
_FONT = re.compile(
    rf"""(?:(?:normal|italic)\s++)? (?:(?:normal|bold|[1-9]00)\s++)? ({_NUMBER}(?:[a-z]*+|%))
    (?:\s*+/\s*+(?:normal|\d*+\.?\d*+(?<=\d)(?:px|pt|em|%)?))?
    \s++{_FAMILY} (?>\s*+,\s*+{_FAMILY})*+""",
    re.X | re.A,
)
# What mail writes after the colour in `background`.
_PLACEMENT = re.compile(r"(?: none)?(?: (?:no-)?repeat)?(?: scroll)?(?: 0%? 0%?)?$")
# Any notation of a colour in CSS Color 4: a name, a function, or hex digits.
_COLOUR = re.compile(r"[a-z-]++|[a-z-]++\(.*|#(?:[0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})", re.S)
_HASHLESS = re.compile(r"[0-9a-f]{3}|[0-9a-f]{6}")
_DISPLAY = re.compile(
    r"(?>(?:inline|block|flex|grid|flow|table|ruby|list-item|contents|math|-webkit)[a-z-]*+\s*+)++"
)
_MOVE = rf"""(?:translate[xy]?\({_NUMBER}(?:px|em|%)\) | rotate\({_NUMBER}deg\)
    | scale[xy]?\({_NUMBER}\))\s*+"""
_SHRUNK = {
    "transform": rf"(?=.*scale[xy]?\(0(?:\.0\d*+)?\))(?>{_MOVE})++|scale\(0,\s*[01]\)",
    "clip-path": r"inset\(\s*(?:100|[5-9]\d)%\s*\) | circle\(\s*0(?:px|%)?(?:\ at\ center)?\s*\)",
    "clip": r"rect\(\s*[01](?:px)?(?:(?:\s*,\s*[01](?:px)?){3}|(?:\s+[01](?:px)?){3})\s*\)",
}
_DROPPED = ("", None)


def split(style: str) -> list[str]:
    """The declarations in `style` that `meanings` knows, in lower case. Later ones win."""
    style = ";" + style.lower()
    if not _SIMPLE.fullmatch(style):
        style = _simplified(style)
    found = _DECLARATION.findall(style)
    return found + _MEASURE.findall(style) if "overflow" in style or _FAR.search(style) else found


def _simplified(style: str) -> str:
    """Without comments, and without the semicolons in strings and brackets."""
    awaited: list[str] = []

    def simplify(match: re.Match[str]) -> str:
        piece = match[0]
        if piece in _CLOSERS:
            awaited.append(_CLOSERS[piece])
        elif awaited and piece == awaited[-1]:
            awaited.pop()
        elif piece.startswith("/*"):
            return " "
        return piece if piece == ";" and not awaited else piece.replace(";", ",")

    return _PIECE.sub(simplify, style)


def _meaning(declaration: str) -> tuple[str, Any]:
    """What a declaration bears on, if anything, and its size, colour or whether it hides."""
    name, _, value = declaration.partition("!")[0].partition(":")
    name, value = name.strip(), value.strip(_SPACE)
    if not value:
        return _DROPPED
    # A function or an escape can stand for any value.
    open_ended = value in _GLOBAL or "(" in value or "\\" in value
    match name:
        case "font-size":
            return _size(value, open_ended)
        case "font":
            if font := _FONT.fullmatch(value):
                return _size(font[1], open_ended)
            if _LENGTH.fullmatch(value):  # a family is required
                return _DROPPED
            return "size", None if value in _KEPT else NORMAL_SIZE
        case "background" | "background-image" if "url(" in value or "gradient(" in value:
            return "picture", True
        case "background-image":
            return ("picture", True) if open_ended and value not in _GLOBAL else _DROPPED
        case "background":
            effect, colour = _colour("background", _PLACEMENT.sub("", value[:99]), open_ended)
            return (effect, colour) if effect else ("background", UNKNOWN)
        case "color" | "background-color":
            return _colour("colour" if name == "color" else "background", value, open_ended)
        case "display":
            valid, hides = bool(_DISPLAY.fullmatch(value)), value == "none"
        case "visibility":
            valid, hides = value == "visible", value in ("hidden", "collapse")
        case "content-visibility":
            valid, hides = value in ("visible", "auto"), value == "hidden"
        case "opacity":
            number, unit = _length(value)
            valid = unit in ("", "%")
            hides = valid and number < (10 if unit else 0.1)
            valid |= unit is None and value[-1].isdigit()  # with an exponent
        case "clip" | "clip-path" | "transform":
            valid, hides = True, bool(re.fullmatch(_SHRUNK[name], value, re.X | re.A))
        case "position":
            valid, hides = value in ("static", "sticky"), value in ("absolute", "fixed", "relative")
        case "overflow" | "overflow-y":
            name, valid, hides = "overflow", True, value == "hidden"
        case "height" | "width" | "max-height" | "max-width":
            valid, hides = True, pixels(value) == 0 or value == "1px"
        case "left" | "top" | "margin-left" | "margin-top" | "text-indent":
            valid, hides = True, (pixels(value) or 0) <= -999
        case _:
            flashes = ("infinite" if "animation" in name else "blink") in value
            return ("flashing", True) if flashes else _DROPPED
    return (name, hides) if valid or hides or open_ended else _DROPPED


def _colour(effect: str, value: str, open_ended: bool) -> tuple[str, int | None]:
    background = effect == "background"
    if value in (*_KEPT, "currentcolor") or (background and value in ("none", "initial")):
        return effect, None
    if _HASHLESS.fullmatch(value):  # valid only in HTML without a doctype
        return effect, UNKNOWN
    if _COLOUR.fullmatch(value):
        return effect, read_colour(value, background)
    return (effect, UNKNOWN) if open_ended else _DROPPED


def _size(value: str, open_ended: bool) -> tuple[str, float | None]:
    """In pixels, or below zero as a factor of the parent's size."""
    if value in (*_KEPT, "smaller", "larger"):
        return "size", None
    number, unit = _length(value)
    if number < 0:
        return _DROPPED
    if unit in _FACTORS:
        return "size", -number * _FACTORS[unit]
    if (size := pixels(value)) is not None:
        return "size", size
    # A bare number is valid only in HTML without a doctype, and there are units that we lack.
    doubtful = open_ended or _SIZE_WORD.fullmatch(value) or re.fullmatch(r"[+.\d]\S*", value)
    return ("size", NORMAL_SIZE) if doubtful else _DROPPED


def _length(value: str) -> tuple[float, str | None]:
    """The number and its unit, which is None if `value` is no length."""
    match = _LENGTH.fullmatch(value)
    return (float(match[1]), match[2]) if match else (1, None)


def pixels(value: str) -> float | None:
    """None unless every browser takes `value` for a length. Fonts count as of normal size."""
    number, unit = _length(value)
    if unit in _FACTORS:
        return number * (1 if unit == "%" else _FACTORS[unit] * NORMAL_SIZE)
    if unit in _PIXELS:
        return number * _PIXELS[unit]
    return 0 if (number, unit) == (0, "") else None


meanings = Memo(_meaning)
