"""Read long HTML in sections, so that no bulk pushes out the text and no tree grows large.

Each section starts with the tags that the one before left open, and all share the style sheets.
"""

import re
from collections.abc import Iterator

from stringzilla import count
from turbohtml import tokenize

from spamfilter.message.excerpts import shares, windows
from spamfilter.message.html.css_sheets import Sheet, read_sheets, uncommented
from spamfilter.message.html.text import HtmlPart, read_html
from spamfilter.message.html.tree import STEP, UNSHOWN
from spamfilter.message.limits import ParseState
from spamfilter.message.links import Found

# For all HTML parts of a message together. Each of the three takes up to about a second.
MAX_TAGS = 400_000
MAX_CSS = 1_000_000  # characters in style sheets
_MAX_CSS_MARKS = 1_500_000  # semicolons and brackets, past which inline styles are not followed
_MAX_SHEETS = 5000
# A browser shows little or nothing of these at first, though some mail programs do.
_FOLDED = (
    "(min-width:1000px)",
    "audio,canvas,datalist,defs,desc,details,dialog,metadata,object,rp,select,symbol,template,"
    "textarea,video{display:none}",
)


def _pattern(source: str) -> re.Pattern[bytes]:
    return re.compile(source.replace(r"\s", r" \t\n\f").encode(), re.I | re.S)


# As the HTML standard's tokenizer has them (section 13.2.5), outside SVG.
_VALUE = r"""[\s]*+=[\s]*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+)"""
_TAG_END = rf"(?:>|(?>[\s/]*+[^\s/>][^\s/>=]*+(?>{_VALUE})?+)*+[\s/]*+>?)"
_RAW_TEXT = "|".join(
    rf"{tag}(?=[\s/>]){_TAG_END}.*?(?:</{tag}(?=[\s/>]){_TAG_END}|\Z)"
    for tag in sorted({*UNSHOWN, "textarea", "xmp"})
)
_MARKUP = (
    rf"<(?:(?=s[ct]|t[ie]|if|no|xm)(?:{_RAW_TEXT})|/?[a-z][^\s/>]*+{_TAG_END}"
    r"|!--(?:-?>|.*?(?:--!?>|\Z))|[!?/][^>]*+>?|)"
)
_TOKEN = _pattern(_MARKUP)
_SECTION = _pattern(rf"(?>[^<]*+(?:{_MARKUP}|\Z)){{1,{STEP // 2}}}+")
_STYLE = _pattern(
    rf"(?>[^<]++|(?!<style[\s/>]){_MARKUP})*+(<style{_TAG_END})(.*?)(?:</style(?=[\s/>])|\Z)"
)
_STYLE_START = _pattern(r"<style[\s/>]")
_NO_TEXT = _pattern(r"(?><[^<>]*+>|[\s]++|&nbsp;)++")
_STYLE_ATTRIBUTE = _pattern(r"(?:style|class)(?=[\s]*+=)")
_TAG_NAME = _pattern(r"<([a-z][^\s/>]*+)")


def read_long_html(sources: list[bytes], links: Found, notes: ParseState) -> list[list[HtmlPart]]:
    """For each document in UTF-8, the sections that there was room to read."""
    documents = [list(filter(None, _SECTION.findall(source))) or [b""] for source in sources]
    sheets = _sheets(documents)
    documents = [list(map(_with_few_brackets, sections)) for sections in documents]
    chosen = _chosen(documents, notes)
    marks = 0
    read: list[list[HtmlPart]] = [[] for _ in sources]
    for number, (sections, sheet) in enumerate(zip(documents, sheets, strict=True)):
        unclosed = b""
        for at, section in enumerate(sections):
            if (number, at) not in chosen:
                unclosed = b"" if _closes(section, unclosed) else unclosed
                continue
            section = unclosed + section
            marks += len(section) - len(section.translate(None, b";()[]{}"))
            if marks > _MAX_CSS_MARKS:
                section = _STYLE_ATTRIBUTE.sub(b"x", section)
            read[number].append(part := read_html(section, links, notes, sheet))
            unclosed = part.unclosed
    return read


def _with_few_brackets(section: bytes) -> bytes:
    """Without the `<` that open no tag, if there are many. `build_tree` counts each as one."""

    def blanked(token: re.Match[bytes]) -> bytes:
        if token[0] == b"<":
            return b"&lt;"
        return b"<" + token[0][1:].replace(b"<", b" ", max(token[0].count(b"<") - 2, 0))

    return _TOKEN.sub(blanked, section) if count(section, b"<") > STEP else section


def _sheets(documents: list[list[bytes]]) -> list[Sheet]:
    elements = list(_style_elements(documents))
    del elements[_MAX_SHEETS // 2 : -_MAX_SHEETS // 2]
    found = [(number, tag, uncommented(css.decode())) for number, tag, css in elements]
    sheets: list[list[tuple[str, str]]] = [[_FOLDED] for _ in documents]
    rooms = shares([len(css) for *_, css in found], MAX_CSS)
    for (number, tag, css), room in zip(found, rooms, strict=True):
        media = next(iter(tokenize(tag[:2000].decode(errors="ignore") + ">")), None)
        for window in windows(len(css), room):
            sheets[number].append(((media and media.attr("media")) or "", css[window]))
    return [read_sheets(of_one, guess=True) for of_one in sheets]


def _style_elements(documents: list[list[bytes]]) -> Iterator[tuple[int, bytes, bytes]]:
    for number, sections in enumerate(documents):
        for section in filter(_STYLE_START.search, sections):
            at = 0
            while style := _STYLE.match(section, at):
                at = style.end()
                if b"{" in style[2]:
                    yield number, style[1], style[2]


def _chosen(documents: list[list[bytes]], notes: ParseState) -> set[tuple[int, int]]:
    """Of too many sections, the two ends of each document and then those with the most text."""
    tags = {
        (number, at): count(section, b"<")
        for number, sections in enumerate(documents)
        for at, section in enumerate(sections)
    }
    if sum(tags.values()) <= MAX_TAGS:
        return set(tags)
    notes.limits.add("long_text")

    def rank(place: tuple[int, int]) -> tuple[bool, int]:
        sections, at = documents[place[0]], place[1]
        return at in (0, len(sections) - 1), len(_NO_TEXT.sub(b"", sections[at]))

    chosen, room = set(), MAX_TAGS
    for place in sorted(tags, key=rank, reverse=True):
        if tags[place] <= room:
            chosen.add(place)
            room -= tags[place]
    return chosen


def _closes(section: bytes, unclosed: bytes) -> bool:
    """Whether a section that is not read may close one of the `unclosed` tags."""
    section = section.lower()
    names = set(_TAG_NAME.findall(unclosed))
    return any(count(section, b"</" + name) > count(section, b"<" + name) for name in names)
