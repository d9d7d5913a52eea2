"""Undo transfer encodings as leniently as mail programs do."""

import binascii
import re
from itertools import islice

import pybase64
from stringzilla import contains

from spamfilter.message.limits import ParseState

UUENCODINGS = frozenset({"uue", "uuencode", "x-uue", "x-uuencode"})

_BASE64 = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
_NOT_BASE64 = bytes(set(range(256)) - set(_BASE64))
_PADDED_SOFT_BREAK = re.compile(rb"=[ \t]{1,76}+\n")
# Some mailers encode each line by itself, padding included. This many such runs are read.
_MAX_BASE64_RUNS = 4000
_UU_LINE = re.compile(rb"^[!-_][ -`]*+(?![^\n])", re.M)  # `begin` and `end` are in lower case
_MAX_UU_LINES = 300_000  # 13 MB


def decode_base64(data: bytes | memoryview, notes: ParseState) -> bytes:
    """All that can be read of `data`. Characters outside the alphabet are ignored (RFC 2045)."""
    try:
        return pybase64.b64decode(data, ignorechars=b" \t\f\r\n")
    except binascii.Error:
        data = bytes(data)
        letters = data.translate(None, _NOT_BASE64)
    if len(letters) % 4 or len(letters) != len(data.translate(None, b" \t\n")):
        notes.defects.add("bad_base64")
    runs = letters.split(b"=", _MAX_BASE64_RUNS)
    runs[-1] = runs[-1].translate(None, b"=")
    whole = (run[:-1] if len(run) % 4 == 1 else run + b"=" * (-len(run) % 4) for run in runs)
    return b"".join(map(binascii.a2b_base64, whole))


def decode_body(data: bytes | memoryview, encoding: str, notes: ParseState) -> bytes:
    """A part's body without its transfer encoding."""
    if encoding == "base64":
        return decode_base64(data, notes)
    data = bytes(data)
    if encoding == "quoted-printable":
        if contains(data, b" \n") or contains(data, b"\t\n"):
            data = _PADDED_SOFT_BREAK.sub(b"=\n", data)
        return binascii.a2b_qp(data)
    if encoding in UUENCODINGS:
        return _uudecoded(data) or data
    return data


def _uudecoded(data: bytes) -> bytes:
    lines = (line[0] for line in islice(_UU_LINE.finditer(data), _MAX_UU_LINES))
    # The first character gives the number of bytes. Some encoders add a check digit after them.
    return b"".join([binascii.a2b_uu(line[: ((line[0] - 32) * 4 + 5) // 3]) for line in lines])
