"""Bytes to text as a browser does it (WHATWG Encoding), and in the charsets that only mail has."""

import codecs
import re
from functools import cache, lru_cache
from itertools import islice

import webencodings
from webencodings import LABELS

from spamfilter.message import python_codecs
from spamfilter.message.limits import ParseState

_UNMARKED = webencodings.lookup("windows-1252")  # no byte order mark stands for it
# Browsers show no text under these, but mail programs read ISO-2022-KR and HZ.
_UNREAD = ("replacement", "x-user-defined")
_WEB_ENCODINGS = frozenset(LABELS.values()).difference(_UNREAD)
_ASCII_AS_IS = frozenset({"", "utf-8", "windows-1252"})
_WEB_NAMES = {
    "big5hkscs": "big5",
    "cp932": "shift_jis",
    "cp949": "euc-kr",
    "iso2022_jp_ext": "iso-2022-jp",
}
# Joined encoded words have two escapes in a row, which a browser takes for an error.
_IDLE_ESCAPE = re.compile(rb"\x1b[($][@BIJ](?=\x1b)")
_JIS_X_0212 = b"\x1b$(D"  # which browsers lack
_META = re.compile(rb"<(?:!--.*?(?:-->|\Z)|(meta[\s/][^<>]*+>))", re.I | re.S)
_MAX_METAS = 1000


@lru_cache(256)
def encoding_of(charset: str) -> str | None:
    """The WHATWG name for a label, or else Python's; "" if it says nothing about 8-bit bytes."""
    codec = python_codecs.codec_of(charset)
    if codec == "":  # us-ascii is written over anything
        return codec
    for label in (charset.strip().lower(), _WEB_NAMES.get(codec or "", codec or "")):
        name = LABELS.get(label) or LABELS.get(label.replace("_", "-"))
        if name in _WEB_ENCODINGS:
            return str(name)
    return codec


def as_utf8(data: bytes, charset: str, notes: ParseState, html: bool = False) -> bytes:
    """Valid UTF-8 without NUL. A byte order mark outranks `charset`, and that outranks <meta>.

    With none of them, `data` is UTF-8 or else Windows-1252.
    """
    encoding = encoding_of(charset[:40])
    if encoding in _ASCII_AS_IS and data.isascii() and not (0 in data or 0x1B in data):
        return data  # most mail
    if encoding is None:
        notes.defects.add("unknown_charset")
    marked = webencodings.decode(data[:3], _UNMARKED)[1]
    if marked is not _UNMARKED and not (encoding == "utf_32" and data[2:4] == b"\0\0"):
        encoding = marked.name
    elif encoding == "utf-8" and _is_utf8(data):
        return _without_nul(data, notes)
    elif encoding in ("utf-16le", "utf-16be") and b" " in data and 0 not in data:
        encoding = "utf-8" if _is_utf8(data) else encoding  # a space in UTF-16 has a NUL
    if not encoding:
        if not _is_utf8(data):
            encoding = (html and _declared(data)) or "windows-1252"
        elif html and 0x1B in data and _declared(data) == "iso-2022-jp":
            encoding = "iso-2022-jp"
    if encoding:
        data = _decoded(data, encoding, notes).removeprefix("\ufeff").encode()
    return _without_nul(data, notes)


def _without_nul(data: bytes, notes: ParseState) -> bytes:
    if 0 in data:
        notes.defects.add("nul")
        data = data.replace(b"\0", b"")
    return data


def decode_text(data: bytes, charset: str, notes: ParseState) -> str:
    return as_utf8(data, charset, notes).decode()


def load_codecs() -> None:
    """Python reads each codec from disk when it is first used."""
    for label in python_codecs.LABELS:
        codecs.lookup(python_codecs.codec_of(label) or "utf_8")
    for name in _WEB_ENCODINGS:
        _web_codec(name)
    codecs.lookup("punycode")


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeError:
        return False
    return True


def _decoded(data: bytes, encoding: str, notes: ParseState) -> str:
    if encoding == "iso-2022-jp":
        if _JIS_X_0212 in data:
            return python_codecs.decode(data, encoding, notes)
        data = _IDLE_ESCAPE.sub(b"", data)
    if encoding not in _WEB_ENCODINGS:
        return python_codecs.decode(data, encoding, notes)
    text = _web_codec(encoding).decode(data)[0]
    if "\ufffd" in text:
        notes.defects.add("bad_charset")
    return text


@cache
def _web_codec(encoding: str) -> codecs.CodecInfo:
    """Python's own codecs lack characters such as ①, and lose their step after one."""
    import turbohtml.detect  # noqa: F401  # late, as it takes a tenth of a one-off scan's time

    return codecs.lookup(f"whatwg-{encoding}")


def _declared(html: bytes) -> str:
    """The encoding that a <meta> names, or ""."""
    import turbohtml

    tags = [found[0] for found in islice(_META.finditer(html), _MAX_METAS) if found[1]]
    document = turbohtml.parse(b"".join([tag[:1000] for tag in tags]))
    return (document.encoding or "").lower() if document.encoding_confidence == "certain" else ""
