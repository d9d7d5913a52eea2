"""The little of CSS that decides whether text can be read: display, size and colour."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from spamfilter.message.html.css_colours import UNKNOWN
from spamfilter.message.html.css_hiding import meanings, split
from spamfilter.message.memo import Memo


class Style(Struct, frozen=True, gc=False):
    """What one element declares. None: nothing, so that it inherits."""

    size: float | None = None  # pixels; below zero, a factor of the parent's size
    colour: int | None = None
    background: int | None = None
    undisplayed: bool | None = None
    invisible: bool | None = None
    transparent: bool | None = None
    faded: bool = False  # clipped or moved off the page; no child undoes it
    flashing: bool = False
    important: "Style | None" = None  # the part that outranks what is laid over it


PLAIN = Style()
TINY_PIXELS = 4.0  # small print is 8 pixels or more; preview text and filler use 0 to 2

_SHRINKING = ("clip", "clip-path", "transform", "content-visibility")
_ALONE = (*_SHRINKING, "margin-left", "margin-top", "text-indent")
_FADING = frozenset({*_ALONE, "overflow", "position"})
_NARROWING = ("height", "width", "max-height", "max-width")


def over(under: Style, above: Style) -> Style:
    """Both styles on one element, where `above` wins but for what is important in `under`."""
    if under is PLAIN or above is PLAIN:
        return above if under is PLAIN else under
    if under.important:
        important = over(under.important, above.important or PLAIN)
        both = _laid(_laid(under, above), important)
        return replace(both, important=important)
    return _laid(under, above)


def _laid(under: Style, above: Style) -> Style:
    return Style(
        under.size if above.size is None else above.size,
        under.colour if above.colour is None else above.colour,
        under.background if above.background is None else above.background,
        under.undisplayed if above.undisplayed is None else above.undisplayed,
        under.invisible if above.invisible is None else above.invisible,
        under.transparent if above.transparent is None else above.transparent,
        under.faded or above.faded,
        under.flashing or above.flashing,
        above.important,
    )


def read_style(css: str) -> Style:
    declarations = split(css)
    if "!" not in css:
        return _declared(declarations)
    important = [declaration for declaration in declarations if "!" in declaration]
    style = _declared(declarations + important)
    return replace(style, important=_declared(important)) if important else style


def _declared(declarations: list[str]) -> Style:
    if not declarations:
        return PLAIN
    said = dict(map(meanings.__getitem__, declarations))
    get = said.get
    return Style(
        get("size"),
        get("colour"),
        UNKNOWN if "picture" in said else get("background"),
        get("display"),
        get("visibility"),
        get("opacity"),
        not _FADING.isdisjoint(said) and _is_faded(said),
        "flashing" in said,
    )


def _is_faded(said: dict[str, Any]) -> bool:
    hiding = {name for name, hides in said.items() if hides}
    clipped = "overflow" in hiding and not hiding.isdisjoint(_NARROWING)
    moved = "position" in hiding and not hiding.isdisjoint(("left", "top"))
    return clipped or moved or not hiding.isdisjoint(_ALONE)


def hides(style: Style) -> bool:
    """Whether text is unreadable whatever is around it."""
    tiny = style.size is not None and 0 <= style.size < TINY_PIXELS
    return bool(tiny or style.undisplayed or style.invisible or style.transparent or style.faded)


parsed_styles = Memo(read_style)
