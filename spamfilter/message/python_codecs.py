"""Charsets as Python names and reads them.

This serves for the labels that only mail has, such as UTF-7, and for the subject in a message's
identity. Identities are stored, so what `decode` makes of any label and bytes must never change.
"""

import re
from encodings import normalize_encoding
from encodings.aliases import aliases
from functools import lru_cache

from spamfilter.message.limits import ParseState

# Only these are looked up: Python's registry also holds codecs that are no charsets (zlib, rot13,
# punycode), and it remembers every name that it is asked for.
_CODECS = re.compile(
    r"utf_(7|8|16|32)(_[bl]e)?|cp(125\d|437|85[0258]|86\d|874|932|949|950)|koi8_[ru]|gb18030"
    r"|iso8859_([2-8]|1[03-6])|iso2022_(kr|jp(_[123]|_2004|_ext)?)|euc_jp|big5hkscs|hz|johab"
    r"|mac_(roman|cyrillic|greek|latin2|turkish|iceland)"
)
# Mail programs read these labels as a superset (WHATWG Encoding, section 4.2).
_READ_AS = {
    label: codec
    for codec, labels in {
        "": "ascii unknown_8bit",
        "cp1252": "latin_1 iso8859_1 ansi",
        "cp1254": "iso8859_9",
        "cp874": "tis_620 iso8859_11 windows_874",
        "cp932": "shift_jis sjis windows_31j",
        "cp949": "euc_kr ks_c_5601_1989 windows_949",
        "gb18030": "gb2312 gbk gb_2312 gb2312_charset",
        "big5hkscs": "big5 chinesebig5",
        "iso2022_jp_ext": "iso2022_jp",
        "iso8859_8": "iso_8859_8_i",
        "mac_cyrillic": "x_mac_cyrillic",
    }.items()
    for label in labels.split()
}
LABELS = (*aliases.values(), *_READ_AS, "koi8_u")  # at least one for each codec


@lru_cache(256)
def codec_of(charset: str) -> str | None:
    """Python's codec for a label; "" if the label says nothing about 8-bit bytes."""
    name = normalize_encoding(charset.lower())
    name = aliases.get(name) or aliases.get(name.removeprefix("x_"), name)
    if name in _READ_AS or not name:
        return _READ_AS.get(name, "")
    known = _CODECS.fullmatch(name) and (name in aliases.values() or name in ("koi8_u", "cp874"))
    return name if known else None


def decode(data: bytes, charset: str, notes: ParseState) -> str:
    """Valid Unicode without NUL. Without a usable charset, `data` is UTF-8 or else cp1252."""
    codec = codec_of(charset[:40])
    try:
        text = data.decode(codec or "utf-8")
    except (UnicodeError, RuntimeError):  # the ISO 2022 codecs raise the latter on some escapes
        notes.defects.add("bad_charset")
        try:
            text = data.decode(codec or "cp1252", "replace")
        except (UnicodeError, RuntimeError):
            text = data.decode("cp1252", "replace")
    # UTF-7 lets lone surrogates through.
    return text.encode(errors="replace").decode().replace("\0", "")
