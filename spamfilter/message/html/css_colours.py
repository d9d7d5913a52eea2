"""Colours as 0xRRGGBB, and whether a reader can tell two apart."""

import re
from functools import lru_cache

WHITE, BLACK, LINK_BLUE = 0xFFFFFF, 0x000000, 0x0000EE
UNKNOWN = -1  # a picture, or a notation that is not read: taken to contrast with everything
TRANSPARENT = -2
# The sum of the three channels' differences. #eeeeee on white, at 51, can just be read.
_ALIKE = 48

# From CSS Color 4, section 6.1: the basic names, and those that are nearly white.
_NAMES = {
    "black": 0x000000, "silver": 0xC0C0C0, "gray": 0x808080, "grey": 0x808080, "white": 0xFFFFFF,
    "maroon": 0x800000, "red": 0xFF0000, "purple": 0x800080, "fuchsia": 0xFF00FF,
    "green": 0x008000, "lime": 0x00FF00, "olive": 0x808000, "yellow": 0xFFFF00, "navy": 0x000080,
    "blue": 0x0000FF, "teal": 0x008080, "aqua": 0x00FFFF, "orange": 0xFFA500, "snow": 0xFFFAFA,
    "ivory": 0xFFFFF0, "ghostwhite": 0xF8F8FF, "whitesmoke": 0xF5F5F5, "floralwhite": 0xFFFAF0,
    "mintcream": 0xF5FFFA, "azure": 0xF0FFFF, "aliceblue": 0xF0F8FF, "seashell": 0xFFF5EE,
    "honeydew": 0xF0FFF0, "transparent": TRANSPARENT,
}  # fmt: skip
_HEX = re.compile(r"#?([0-9a-f]{6})([0-9a-f]{2})?|#([0-9a-f]{3})([0-9a-f])?")
_CHANNEL, _ALPHA = r"\s*+(\d{1,3})(?:\.\d++)?\s*+", r"\s*+(\d(?:\.\d++)?|\.\d++)\s*+"
_RGB_COMMAS = re.compile(rf"rgba?\({_CHANNEL},{_CHANNEL},{_CHANNEL}(?:,{_ALPHA})?\)", re.A)
_RGB_SPACES = re.compile(rf"rgba?\({_CHANNEL}\b{_CHANNEL}\b{_CHANNEL}(?:/{_ALPHA})?\)", re.A)


def read_colour(value: str, background: bool = False) -> int | None:
    """A CSS or HTML colour. A transparent `background` is None, as what lies under it shows."""
    colour = _colour(value) if len(value) <= 60 and value.isascii() else UNKNOWN
    return None if background and colour == TRANSPARENT else colour


@lru_cache(1024)
def _colour(value: str) -> int:
    value = value.strip().lower()
    if match := _RGB_COMMAS.fullmatch(value) or _RGB_SPACES.fullmatch(value):
        alpha = float(match[4] or 1)
        colour = int.from_bytes(bytes(min(int(part), 255) for part in match.groups()[:3]))
    elif match := _HEX.fullmatch(word := value.partition(" ")[0]):
        alpha = int(match[2] or (match[4] or "f") * 2, 16) / 255
        colour = int(match[1] or "".join(digit * 2 for digit in match[3]), 16)
    else:
        return _NAMES.get(word, UNKNOWN)
    return TRANSPARENT if alpha < 0.05 else colour if alpha > 0.5 else UNKNOWN


@lru_cache(4096)
def alike(colour: int, background: int) -> bool:
    """Whether text in `colour` is lost on `background`."""
    if colour < 0 or background < 0:
        return colour == TRANSPARENT
    (red, green, blue), under = colour.to_bytes(3), background.to_bytes(3)
    return abs(red - under[0]) + abs(green - under[1]) + abs(blue - under[2]) <= _ALIKE
