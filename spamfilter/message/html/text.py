"""Read HTML as a mail program shows it: the text that is seen, the text that is not, the links."""

from html import escape

from msgspec import Struct
from turbohtml import Comment, Document, Element, Node, Text, Token

from spamfilter.message.html.css_cascade import BLOCKS, Cascade
from spamfilter.message.html.css_sheets import Sheet, read_sheets
from spamfilter.message.html.css_styles import TINY_PIXELS
from spamfilter.message.html.fallback import read_flat
from spamfilter.message.html.tree import HtmlTree, build_tree
from spamfilter.message.limits import ParseState
from spamfilter.message.links import Found
from spamfilter.message.spacing import single_spaced

MAX_LINK_TEXT = 200
MAX_TAG_NAMES = 500  # HTML has about 140
_TAGS_TO_A_CHARACTER = 4  # a guess; sloppy mail has fewer tags than characters
_FEW_TAGS = 100

# Put after a section, this comment lands inside the elements that are still open.
_END = "end of a section"
_INHERITED = (
    "href",
    "style",
    "class",
    "id",
    "color",
    "size",
    "hidden",
    "text",
    "bgcolor",
    "background",
)
_MAX_UNCLOSED = 100_000  # bytes

_TARGETS = {
    "a": ("href", "anchor"),
    "area": ("href", "anchor"),
    "base": ("href", "anchor"),  # where relative links lead
    "img": ("src", "image"),
    "form": ("action", "form"),
}


class HtmlPart(Struct):
    text: str = ""
    elsewhere: str = ""  # what a desktop's browser hides, but another screen may show
    hidden: str = ""
    tiny: str = ""
    tags: frozenset[str] = frozenset()
    flashing: bool = False
    images: int = 0
    unclosed: bytes = b""  # of a section, the start tags that the next one stands inside


def read_html(
    source: bytes, links: Found, notes: ParseState, sheet: Sheet | None = None
) -> HtmlPart:
    """Read one document in UTF-8, and add its links to `links`.

    For a section of a document, give the `sheet` of the whole.
    """
    tree = build_tree(source + f"<!--{_END}-->".encode() if sheet else source, notes)
    if tree:
        part = _read_tree(tree, sheet or read_sheets(tree.sheets), links)
        part.unclosed = _unclosed(tree.nodes) if sheet else b""
    else:
        part = _read_flat(source, sheet, links, notes)
    if len(part.tags) > MAX_TAG_NAMES:
        notes.limits.add("html_markup")
        part.tags = frozenset(sorted(part.tags)[:MAX_TAG_NAMES])
    return part


def _read_tree(tree: HtmlTree, sheet: Sheet, links: Found) -> HtmlPart:
    part = _read_text(tree, sheet)
    part.tags -= _never_written(tree.document)
    for element in tree.document.iter_elements(_TARGETS):
        tag = element.tag
        part.images += tag == "img"
        _add_link(element, tag, element.text if tag == "a" else "", links)
    return part


def _read_flat(source: bytes, sheet: Sheet | None, links: Found, notes: ParseState) -> HtmlPart:
    flat = read_flat(source.decode(), sheet)
    tags = [token.tag or "" for token, _ in flat.tags]
    for tag, (token, pieces) in zip(tags, flat.tags, strict=True):
        if tag in _TARGETS:
            _add_link(token, tag, "".join(pieces), links)
    text = _lines("".join(flat.seen))
    abused = flat.hides or len(tags) > max(_TAGS_TO_A_CHARACTER * len(text), _FEW_TAGS)
    notes.limits.add("html_depth" if abused else "sloppy_html")
    return HtmlPart(
        text, "", "\n".join(flat.hidden), tags=frozenset(tags), images=tags.count("img")
    )


def _unclosed(nodes: list[Node]) -> bytes:
    end = next((it for it in reversed(nodes) if type(it) is Comment and it.data == _END), None)
    tags = []
    for element in end.ancestors if end else ():
        if type(element) is Element:
            values = [(name, element.attr(name)) for name in _INHERITED]
            written = [f' {name}="{escape(value)}"' for name, value in values if value is not None]
            tags.append(f"<{element.tag}{''.join(written)}>")
    unclosed = "".join(["<!doctype html>", *reversed(tags)]).encode()
    return unclosed if len(unclosed) <= _MAX_UNCLOSED else b""


def _never_written(document: Document) -> set[str]:
    """The optional tags that only the parser supplied. Mailers differ in writing them."""
    head = next(document.iter_elements("head"))
    names = set() if head.source_line or len(head) else {"head"}
    if not any(tbody.source_line for tbody in document.iter_elements("tbody")):
        names.add("tbody")
    return names


def _read_text(tree: HtmlTree, sheet: Sheet) -> HtmlPart:
    """Sort the text into seen, hidden and tiny, and leave only the first in the tree."""
    cascade = Cascade(tree.document, sheet.desktop)
    other = None if sheet.everywhere is None else Cascade(tree.document, sheet.everywhere, cascade)
    seen: list[str] = []
    elsewhere: list[str] = []
    hidden: list[str] = []
    tiny: list[str] = []
    tags = set()
    block = aside = None  # those that hold the last line of `seen` and of `elsewhere`
    flashing = False
    for node in tree.nodes:
        if type(node) is Element:
            tags.add(tag := node.tag)
            if tag in BLOCKS:
                block = aside = None
        elif type(node) is not Text:
            continue
        elif (text := node.data).isspace():
            if block:
                seen.append(" ")
            if aside:
                elsewhere.append(" ")
        else:
            around, setting = cascade.around(node)
            flashing |= setting.flashing
            if setting.lost or setting.size < TINY_PIXELS:
                if (
                    other
                    and not (there := other.around(node)[1]).lost
                    and there.size >= TINY_PIXELS
                ):
                    elsewhere.append(text if around is aside else "\0" + text)
                    aside = around
                else:
                    (hidden if setting.lost else tiny).append(text.strip())
                    node.data = ""
                continue
            if around is not block:
                block = around
                seen.append("\0")
            seen.append(text)
    flashing |= "blink" in tags or "marquee" in tags
    texts = _lines("".join(seen)), _lines("".join(elsewhere)) if elsewhere else ""
    return HtmlPart(*texts, "\n".join(hidden), "\n".join(tiny), frozenset(tags), flashing)


def _lines(text: str) -> str:
    """One line for each block that has text, with its white space collapsed.

    NUL, which decoded text does not have, stands between the blocks of `text`.
    """
    text = "\0".join(filter(None, map(str.strip, text.split("\0"))))
    return single_spaced(text).replace(b"\0", b"\n").decode() if text else ""


def _add_link(element: Element | Token, tag: str, text: str, links: Found) -> None:
    attribute, source = _TARGETS[tag]
    url = element.attr(attribute)
    if url and url[0] != "#":
        if text:
            text = " ".join(text.split(None, MAX_LINK_TEXT))[:MAX_LINK_TEXT]
        links[url, text, source] = None
