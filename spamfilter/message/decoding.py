"""Undo transfer encodings, charsets and encoded words as leniently as mail programs do."""

import binascii
import codecs
import re
from encodings import normalize_encoding
from encodings.aliases import aliases
from functools import lru_cache

import pybase64
from stringzilla import contains

from spamfilter.message.limits import Notes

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
_BASE64 = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
_NOT_BASE64 = bytes(set(range(256)) - set(_BASE64))
_PADDED_SOFT_BREAK = re.compile(rb"=[ \t]{1,76}+\n")
# Some mailers encode each line by itself, padding included. This many such runs are read.
_MAX_BASE64_RUNS = 4000


@lru_cache(256)
def codec_of(charset: str) -> str | None:
    """Python's codec for a label; "" if the label says nothing about 8-bit bytes."""
    name = normalize_encoding(charset.lower())
    name = aliases.get(name) or aliases.get(name.removeprefix("x_"), name)
    if name in _READ_AS or not name:
        return _READ_AS.get(name, "")
    known = _CODECS.fullmatch(name) and (name in aliases.values() or name in ("koi8_u", "cp874"))
    return name if known else None


def load_codecs() -> None:
    """Python reads each codec from disk when it is first used."""
    for label in (*aliases.values(), *_READ_AS, "koi8_u"):
        codecs.lookup(codec_of(label) or "utf_8")
    codecs.lookup("punycode")


def as_utf8(data: bytes, charset: str, notes: Notes) -> bytes:
    """Valid UTF-8 without NUL. Without a usable charset, `data` is UTF-8 or else cp1252."""
    codec = codec_of(charset[:40])
    if codec is None:
        notes.defects.add("unknown_charset")
    elif codec == "cp1252" and data.isascii():  # it is UTF-8 too, which is far quicker to check
        codec = ""
    try:
        text = data.decode(codec or "utf-8")
        if codec and codec != "utf_8":
            data = text.encode(errors="replace")  # UTF-7 lets lone surrogates through
    except (UnicodeError, RuntimeError):  # the ISO 2022 codecs raise the latter on some escapes
        if codec:
            notes.defects.add("bad_charset")
        try:
            text = data.decode(codec or "cp1252", "replace")
        except (UnicodeError, RuntimeError):
            text = data.decode("cp1252", "replace")
        data = text.encode(errors="replace")
    if 0 in data:
        notes.defects.add("nul")
        data = data.replace(b"\0", b"")
    return data


def decode_text(data: bytes, charset: str, notes: Notes) -> str:
    return as_utf8(data, charset, notes).decode()


def decode_base64(data: bytes, notes: Notes) -> bytes:
    """All that can be read of `data`. Characters outside the alphabet are ignored (RFC 2045)."""
    try:
        return pybase64.b64decode(data.replace(b"\n", b""), validate=True)
    except binascii.Error:
        letters = data.translate(None, _NOT_BASE64)
    if len(letters) % 4 or len(letters) != len(data.translate(None, b" \t\n")):
        notes.defects.add("bad_base64")
    runs = letters.split(b"=", _MAX_BASE64_RUNS)
    runs[-1] = runs[-1].translate(None, b"=")
    whole = (run[:-1] if len(run) % 4 == 1 else run + b"=" * (-len(run) % 4) for run in runs)
    return b"".join(map(binascii.a2b_base64, whole))


def decode_body(data: bytes, encoding: str, notes: Notes) -> bytes:
    """A part's body without its transfer encoding."""
    if encoding == "base64":
        return decode_base64(data, notes)
    if encoding == "quoted-printable":
        if contains(data, b" \n") or contains(data, b"\t\n"):
            data = _PADDED_SOFT_BREAK.sub(b"=\n", data)
        return binascii.a2b_qp(data)
    return data
