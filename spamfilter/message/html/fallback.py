"""Read HTML that has no true tree tag by tag, and take nothing for hidden that might be seen."""

from itertools import pairwise

from msgspec import Struct, field
from turbohtml import Token, TokenType, tokenize

from spamfilter.message.html.css_cascade import BLOCKS, Styles
from spamfilter.message.html.css_colours import WHITE, alike
from spamfilter.message.html.css_sheets import Sheet, read_sheets
from spamfilter.message.html.css_styles import Style, hides
from spamfilter.message.html.tree import REOPENED, UNSHOWN

# The text right after one of these is inside it, wherever it stands.
_HOLDERS = REOPENED | {"span", "div", "p"}


class Flat(Struct):
    seen: list[str] = field(default_factory=list)  # with NUL between blocks
    hidden: list[str] = field(default_factory=list)
    tags: list[tuple[Token, list[str]]] = field(default_factory=list)  # with a link's text
    hides: bool = False  # whether a tag may hide text, or sets a part of a word apart


def read_flat(source: str, sheet: Sheet | None) -> Flat:
    tokens = list(tokenize(source))
    sheet = sheet or read_sheets(
        (start.attr("media") or "", css.data or "")
        for start, css in pairwise(tokens)
        if start.tag == "style" and start.type is TokenType.START_TAG
    )
    styles = Styles(sheet.desktop if sheet.everywhere is None else sheet.everywhere)
    flat = Flat()
    opened, style = "", Style()  # of the token before, if it is a start tag
    link: list[str] = []
    background = WHITE  # the last that was declared
    restyled = False  # since the last text
    for token in tokens:
        tag = token.tag or ""
        if token.type is TokenType.TEXT and opened not in UNSHOWN:
            text = (token.data or "").replace("\0", "")
            if opened in _HOLDERS and hides(style):
                flat.hidden += [text.strip()] if text.strip() else []
            elif text:
                if restyled and flat.seen:
                    edge = flat.seen[-1][-1] + text[0]
                    flat.hides |= edge.isascii() and edge.isalpha()
                restyled = False
                flat.seen.append(text)
                link.append(text)
        if tag in BLOCKS:
            flat.seen.append("\0")
        if tag == "a":
            link = []
        opened = tag if token.type is TokenType.START_TAG else ""
        if opened:
            flat.tags.append((token, link if tag == "a" else []))
            style = styles.of(token, tag, marked=True)
            background = background if style.background is None else style.background
            lost = hides(style) or (style.colour is not None and alike(style.colour, background))
            flat.hides |= lost and tag != "img"
            restyled |= tag != "a" and {style.size, style.colour, style.background} != {None}
    return flat
