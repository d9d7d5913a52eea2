"""Build the tree that a browser would, where the parser can do so truly and in good time."""

from itertools import islice

import turbohtml
from msgspec import Struct
from stringzilla import count
from turbohtml import Document, Element, Node

from spamfilter.message.limits import ParseState

# At 512 levels the parser leaves each new element empty and sets its content beside it, in
# quadratic time. The deepest HTML in the corpora has 211.
MAX_DEPTH = 500
# This many tags take 0.3 s at that depth. A long newsletter has 3,000.
STEP = 10_000
_STRIDE = 64  # elements, each of which adds two levels at most

# These are opened again in every block until they are closed, each copy with all its attributes.
REOPENED = frozenset("a b big code em font i nobr s small strike strong tt u".split())  # noqa: SIM905
_COPIED = REOPENED | {"selectedcontent"}  # which takes a copy of a whole <option>
_MAX_REOPENED = 16  # of more tags at once, or more attributes to a copy, the parser drops some
_READ = ("href", "style", "class", "id", "color", "size", "hidden")
_ELEMENT_COST = 20  # in characters
_COPIES_TO_A_TAG = 20  # take as long as one tag at full depth
MAX_GROWTH = 10  # times the source
_SMALL_HTML = 400  # bytes; a smaller part has as much room to grow
ABSURD_GROWTH = 1_000_000  # characters

UNSHOWN = frozenset({"script", "style", "title", "iframe", "noembed", "noframes"})  # raw text


class HtmlTree(Struct):
    document: Document
    nodes: list[Node]  # in order
    sheets: list[tuple[str, str]]  # each with its `media`


def build_tree(source: bytes, notes: ParseState) -> HtmlTree | None:
    """The tree of a document in UTF-8, without scripts and the like. None if it would be untrue."""
    if notes.wasted_tags >= STEP:
        return None
    # Ever longer starts are tried first, so that no more than one step is spent at full depth.
    tags = count(source, b"<")
    starts = (source[: -1 - len(source.split(b"<", at)[-1])] for at in range(STEP, tags, STEP))
    if not (all(_checked(it, notes) for it in starts) and (document := _checked(source, notes))):
        notes.wasted_tags += tags
        return None
    sheets = []
    # Last first, as they can nest in SVG and each would repeat the text of those inside it.
    for element in reversed(list(document.iter_elements(UNSHOWN))):
        if element.tag == "style":
            sheets.append((element.attr("media") or "", element.text))
        element.clear()
    return HtmlTree(document, list(document.descendants), sheets[::-1])


def _checked(source: bytes, notes: ParseState) -> Document | None:
    document = _parse(source)
    root = next(document.iter_elements())
    if frames := [it for it in root.children if type(it) is Element and it.tag == "frameset"]:
        # A browser drops the text after this tag, where webmail drops the tag.
        document = _parse(b"<body>" + source)
        next(document.iter_elements()).extend(frames)
    copies = _copies(document, MAX_GROWTH * max(len(source), _SMALL_HTML), notes)
    if copies is None or _was_too_deep(document, copies):
        return None
    notes.wasted_tags += len(copies) // _COPIES_TO_A_TAG
    return document


def _parse(source: bytes) -> Document:
    # A shadow root would hide its text from us, and one at full depth crashes turbohtml 1.16.5.
    return turbohtml.parse(source, encoding="utf-8", allow_declarative_shadow_roots=False)


def _copies(document: Document, room: int, notes: ParseState) -> set[Node] | None:
    """The elements that the parser opened again. None if they outgrow `room` or lack something."""
    written = set()
    copies: dict[Node | None, int] = {}  # each with the number that were opened with it, so far
    growth = most = 0
    for element in document.iter_elements(_COPIED):
        if element.tag not in REOPENED:
            return None
        if (position := element.position) not in written:
            written.add(position)
            continue
        copies[element] = run = copies.get(element.parent, 0) + 1
        most = max(most, run, len(element.attrs))
        growth += _ELEMENT_COST + sum([len(element.attr(name) or "") for name in _READ])
        if growth > ABSURD_GROWTH:
            notes.limits.add("html_markup")
            return None
    return set(filter(None, copies)) if growth <= room and most < _MAX_REOPENED else None


def _was_too_deep(document: Document, copies: set[Node]) -> bool:
    """Whether any node stood deeper than MAX_DEPTH while the HTML was being parsed.

    A late `</b>` lifts a block out of the element before it, to stand next to the `<b>`, and leaves
    a copy of the `<b>` inside it. Such a block is counted where it came from.
    """
    lifted = set()
    for copy in copies:
        for moved in (copy, copy.parent or copy):
            before = moved.previous_sibling
            if type(before) is Element and (before.tag in REOPENED or before.tag == "form"):
                lifted.add(moved)
    # The walk over all nodes is spared where there are few, or a sample shows none to be near.
    samples = list(islice(document.iter_elements(), _STRIDE, None, _STRIDE))
    near = MAX_DEPTH - 2 * _STRIDE
    if 2 * _STRIDE * (len(samples) + 1) < MAX_DEPTH:
        return False
    if not lifted and all(len(list(sample.ancestors)) < near for sample in samples):
        return False
    depths: dict[Node | None, int] = {}
    depth = 0
    for node in document.descendants:
        if node not in lifted:
            depth = depths.get(node.parent, 0)
        depth = depths[node] = depth + 1
        if depth > MAX_DEPTH:
            return True
    return False
