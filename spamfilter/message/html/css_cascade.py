"""Work out how a piece of text is set, and so whether a reader can read it.

Only the elements around text are looked at, each once. Much of a template holds none.
"""

from functools import partial

from msgspec import Struct
from turbohtml import Document, Element, Node, Token

from spamfilter.message.html.css_colours import BLACK, LINK_BLUE, UNKNOWN, WHITE, alike, read_colour
from spamfilter.message.html.css_hiding import NORMAL_SIZE
from spamfilter.message.html.css_sheets import Rules
from spamfilter.message.html.css_styles import PLAIN, Style, over, parsed_styles
from spamfilter.message.memo import Memo

# Any other tag, an invented one included, is inline and does not split a word.
BLOCKS = frozenset(
    "address article aside blockquote body br button caption center dd details dir div dl dt"  # noqa: SIM905
    " fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr html legend li main"
    " marquee menu nav ol option p pre section select summary table td textarea th tr ul".split()
)
_GROUNDED = frozenset({"body", "table", "tr", "td", "th", "tbody", "marquee"})
_LINK = Style(colour=LINK_BLUE)
_MANY_RULES = 1000  # are not gone through again for each section of an HTML part
_MAX_ATTRIBUTES = 8  # that rules select by; each is looked for in every element


class ComputedStyle(Struct, gc=False):
    """What an element hands down to its text."""

    size: float = NORMAL_SIZE
    colour: int = BLACK
    background: int = WHITE
    gone: bool = False
    invisible: bool = False
    flashing: bool = False
    lost: bool = False  # gone, invisible, or coloured like its background


class Styles:
    """What the elements of one document declare."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        kinds = {key[0] for key in rules} if len(rules) < _MANY_RULES else ".#["
        attributes = [key for key in rules if key[0] == "["] if "[" in kinds else []
        self._attributes = attributes[:_MAX_ATTRIBUTES]
        self._by_class, self._by_id = "." in kinds, "#" in kinds
        self._link = over(_LINK, rules.get("a", PLAIN))
        self._of_classes = Memo(partial(_of_classes, rules))

    def of(self, element: Element | Token, tag: str, marked: bool) -> Style:
        """By attribute (if `marked` with any), style sheet and inline style, in rising rank."""
        style = self._link if tag == "a" else self._rules.get(tag, PLAIN)
        if marked:
            style = over(_of_attributes(element, tag), style)
        if self._attributes:  # seldom, and quicker than an empty loop
            for key in self._attributes:
                if element.attr(key[1:]) is not None:
                    style = over(style, self._rules[key])
        if self._by_class and (names := element.attr("class")):
            style = over(style, self._of_classes[names])
        if self._by_id and (label := element.attr("id")):
            style = over(style, self._rules.get("#" + label.lower(), PLAIN))
        if css := element.attr("style"):
            return parsed_styles[css] if style is PLAIN else over(style, parsed_styles[css])
        return style


class Cascade:
    """The settings in one document, worked out as they are asked for."""

    def __init__(self, document: Document, rules: Rules, like: "Cascade | None" = None) -> None:
        """`like` is another for the same document, whose search is not repeated."""
        self._style_of = Styles(rules).of
        self._marked: set[Element] = (
            like._marked
            if like
            else set(document.select("[hidden],[bgcolor],[background],[text],font"))
        )
        self._known: dict[Node, tuple[Node, ComputedStyle]] = {
            document: (document, ComputedStyle())
        }

    def around(self, node: Node) -> tuple[Node, ComputedStyle]:
        """The block that holds `node`, and what it inherits. Recurses as deep as the tree goes."""
        element = node.parent or node
        if known := self._known.get(element):
            return known
        block, computed = self.around(element)
        if type(element) is Element:  # and not the content of a template
            tag = element.tag
            if tag in BLOCKS:
                block = element
            if (style := self._style_of(element, tag, element in self._marked)) is not PLAIN:
                computed = _inherit(computed, style)
        known = self._known[element] = block, computed
        return known


def _inherit(computed: ComputedStyle, style: Style) -> ComputedStyle:
    size = style.size
    colour = computed.colour if style.colour is None else style.colour
    background = computed.background if style.background is None else style.background
    gone = computed.gone or style.undisplayed or style.transparent or style.faded
    invisible = computed.invisible if style.invisible is None else style.invisible
    return ComputedStyle(
        computed.size if size is None else size if size >= 0 else computed.size * -size,
        colour,
        background,
        gone,
        invisible,
        computed.flashing or style.flashing,
        gone or invisible or alike(colour, background),
    )


def _of_classes(rules: Rules, names: str) -> Style:
    style = PLAIN
    for name in names.lower().split():
        style = over(style, rules.get("." + name, PLAIN))
    return style


def _of_attributes(element: Element | Token, tag: str) -> Style:
    size = colour = background = None
    if tag == "font" and element.attr("size") is not None:
        size = NORMAL_SIZE
    if tag in ("font", "body") and (ink := element.attr("color" if tag == "font" else "text")):
        colour = read_colour(ink)
    if tag in _GROUNDED:
        if element.attr("background"):
            background = UNKNOWN
        elif (paper := element.attr("bgcolor")) is not None:
            background = read_colour(paper, background=True)
    return Style(size, colour, background, element.attr("hidden") is not None or None)
