"""HTML and SVG files, which a browser opens, scripts and all. No script is ever run here."""

import html
import re
from contextlib import suppress
from urllib.parse import unquote

from spamfilter.attachments.contents import Contents
from spamfilter.message.charsets import as_utf8
from spamfilter.message.decoding import decode_base64
from spamfilter.message.file_types import sniff
from spamfilter.message.limits import ParseState
from spamfilter.message.links import Found, find_in_text
from spamfilter.message.parse import parse

_SCRIPT = re.compile(r"<(?:\w+:)?script\b([^<>]*+)>(.*?)(?:</(?:\w+:)?script|\Z)", re.I | re.S)
_DATA_BLOCK = re.compile(r"""type\s*=\s*["']?(?:application/(?:ld\+)?json|text/template)""", re.I)
_HANDLER = re.compile(
    r"""(?:[\s/]on(?:load|error|click|begin|focus|mouse\w+|toggle|pageshow|animation\w+)\s*="""
    r"""|href\s*=(?=\s*["']?\s*javascript:))\s*+("[^"]*+"|'[^']*+'|[^\s>]++)""",
    re.I,
)
_REFRESH = re.compile(r"""<meta\b(?=[^<>]*refresh)[^<>]*?url\s*=\s*["']?([^\s"'>]++)""", re.I)
_FRAME = re.compile(r"""<(?:\w+:)?(?:i?frame|embed)\b[^<>]*?\bsrc\s*=\s*["']?([^\s"'>]++)""", re.I)
_FORM = re.compile(r"<(?:\w+:)?form\b", re.I)
_PASSWORD = re.compile(r"""<(?:\w+:)?input\b[^<>]*?\btype\s*=\s*["']?password""", re.I)
_LEAVES = re.compile(
    r"""\blocation(?:\.href|\[[^\]]{1,40}\])?\s*=(?!=)|\blocation\.(?:replace|assign)\b"""
    r"""|\bwindow\.open\s*\(|\[["']location["']\]"""
)
_DECODES = re.compile(
    r"\b(?:atob|unescape|eval|fromCharCode|Function|CryptoJS|_0x[0-9a-f]{4,})\b"
    r"|\bwrite\s*\(\s*decodeURI|(?:\\x[0-9a-f]{2}){8}"
)
_SAVES = re.compile(r"\b(?:createObjectURL|msSaveOrOpenBlob|msSaveBlob)\b")
_BASE64 = re.compile(r"""["'`,]([A-Za-z0-9+/]{20,}+={0,2})(?=["'`])""")
_ESCAPED = re.compile(r"""["'`]([^"'`%\s]*+(?>%[0-9A-Fa-f]{2}[^"'`%\s]*+){5,}+)["'`]""")
_HEX_ESCAPE = re.compile(r"\\(?:x|u00)([0-9a-fA-F]{2})")
_LITERAL = re.compile(r"""(["'`])[^"'`\s]{100,}+\1""")
_QUOTES = str.maketrans("'`", '""')
_DATA = re.compile(r"data:[\w/+.-]*+(?:;[\w=-]++)*?;base64,([A-Za-z0-9+/=\s]{40,}+)")
_SVG_LINK = re.compile(r"""<(?:\w+:)?a\s[^<>]*?href\s*=\s*["']([^"']*+)""", re.I)
_SVG_UNSEEN = re.compile(r"<(script|style|metadata|title|desc)\b[^<>]*(?<!/)>.*?(?:</\1>|\Z)", re.S)
_SVG_LINE = re.compile(
    r"</(?:\w+:)?(?:text|p|div)>|<(?:\w+:)?tspan\b(?=[^<>]*\s(?:x|y|dy)=)[^<>]*>"
)
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.S)
_TAG = re.compile(r"<!--.*?(?:-->|\Z)|<[^<>]*+>", re.S)
# Characters of code, without its data. A chart's or a report's library is longer, and has every
# word that is looked for here.
_SHORT_SCRIPT = 30_000
_CAPTION = 300  # characters; a page with less is there for its script
_MAX_STRINGS = 20


def read_page(data: bytes, found: Contents) -> None:
    source = as_utf8(data, "", ParseState(), html=True)
    page = parse(b"Content-Type: text/html; charset=utf-8\n\n" + source)
    found.add_text(page.text)
    found.links.update(dict.fromkeys([(x.url, x.text, x.source) for x in page.links if x.host]))
    _behaviour(source.decode(), len(page.text), found, "script")


def read_svg(data: bytes, found: Contents) -> None:
    source = as_utf8(data, "", ParseState()).decode()
    shown = _CDATA.sub(lambda it: html.escape(it[1]), _SVG_UNSEEN.sub("", source))
    text = html.unescape(_TAG.sub("", _SVG_LINE.sub("\n", shown)))
    found.add_text(text)
    for url in _SVG_LINK.findall(source):
        found.add_link(html.unescape(url))
    _behaviour(source, len("".join(text.split())), found, "svg_script")


def _behaviour(source: str, shown: int, found: Contents, sign: str) -> None:
    """What the page does besides showing `shown` characters."""
    if _FORM.search(source):
        found.add_sign("form")
    if _PASSWORD.search(source):
        found.add_sign("password_form")
    for url in _REFRESH.findall(source) + (_FRAME.findall(source) if shown < _CAPTION else []):
        if (url := html.unescape(url)).lower().startswith(("http", "//")):
            found.add_sign("redirect", url)
            found.add_link(url)
    scripts = [code for tag, code in _SCRIPT.findall(source) if not _DATA_BLOCK.search(tag)]
    if scripts := scripts + _HANDLER.findall(source):
        found.add_sign(sign)
        _script(html.unescape("\n".join(scripts)), source, shown, found)
    for encoded in _DATA.findall(source)[:_MAX_STRINGS]:
        found.open(decode_base64(encoded.encode(), ParseState()))


def _script(code: str, source: str, shown: int, found: Contents) -> None:
    logic = _LITERAL.sub('""', code)
    is_library = len(logic) > _SHORT_SCRIPT and logic.count("_0x") < _MAX_STRINGS
    if is_library:
        return
    leaves, decodes = _LEAVES.search(logic), _DECODES.search(logic)
    if leaves and shown < _CAPTION:
        found.add_sign("redirect", leaves[0])
    if decodes and (shown < _CAPTION or leaves):
        found.add_sign("hidden_code", decodes[0])
    if decodes and (saves := _SAVES.search(logic)) and len(code) > 2 * len(logic):
        found.add_sign("hidden_code", saves[0])
    if not (leaves or decodes):
        return
    plain = _HEX_ESCAPE.sub(lambda it: chr(int(it[1], 16)), code)
    _targets(plain, found)
    strings = [unquote(it).encode() for it in _ESCAPED.findall(plain)[:_MAX_STRINGS]]
    for encoded in _BASE64.findall(source)[:_MAX_STRINGS]:
        strings.append(decode_base64(encoded.encode(), ParseState()))
    for string in strings:
        if sniff(string) != "text":
            found.open(string)
            continue
        with suppress(UnicodeError):
            _targets(string.decode(), found)


def _targets(code: str, found: Contents) -> None:
    links = Found()
    find_in_text(code.translate(_QUOTES), links)
    for url, _, _ in links:
        if "//www.w3.org/" not in url:
            found.add_link(url)
