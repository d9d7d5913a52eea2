"""A field's value as text: its folds, its 8-bit bytes and its encoded words (RFC 2047) undone."""

import re
from binascii import a2b_qp
from collections.abc import Callable

from spamfilter.message.charsets import decode_text, encoding_of
from spamfilter.message.decoding import decode_base64
from spamfilter.message.limits import ParseState

# A list of 500 recipients, each with an encoded name, stays well under it.
MAX_ENCODED_WORDS = 2000

Decoder = Callable[[bytes, str, ParseState], str]  # given bytes and their charset

_WORD = re.compile(r"=\?([^?\s]{0,60}+)\?([bBqQ])\?([^?]*+)\?=")
_FOLD = re.compile(r"\n[ \t]+")


def decode_field(
    value: bytes, charset: str, notes: ParseState, decode: Decoder = decode_text
) -> str:
    """A raw value as the one line that a reader sees."""
    return decode_words(field_text(value, charset, notes, decode), notes, decode)


def field_text(value: bytes, charset: str, notes: ParseState, decode: Decoder = decode_text) -> str:
    """A raw value unfolded. Bytes that are not UTF-8 are taken to be in the body's charset."""
    try:
        text = value.decode()
    except UnicodeError:
        notes.defects.add("eight_bit_header")
        wide = (encoding_of(charset[:40]) or "").startswith(("utf", "iso2022", "iso-2022", "hz"))
        text = decode(value, "" if wide else charset, ParseState())
    if "\n" in text:
        text = _FOLD.sub(" ", text)
    if "\0" in text:
        notes.defects.add("nul")
        text = text.replace("\0", "")
    return text


def decode_words(text: str, notes: ParseState, decode: Decoder = decode_text) -> str:
    """Undo encoded words, wherever they stand. The result has no line break."""
    if "=?" not in text:
        return text.strip()
    room = MAX_ENCODED_WORDS - notes.encoded_words
    if room <= 0:
        notes.limits.add("encoded_words")
        return text.strip()
    first, *rest = _WORD.split(text, room)
    notes.encoded_words += len(rest) // 4
    if len(rest) // 4 == room:
        notes.limits.add("encoded_words")
    pieces, run = [first], []
    for at in range(0, len(rest), 4):
        charset, kind, word, gap = rest[at : at + 4]
        joined = at + 4 < len(rest) and not gap.strip(" \t")
        if not word.isascii():  # never encoded, so already read as the rest of the field was
            charset = "utf-8"
        run.append(_word_bytes(word.encode(), kind, notes))
        # Mailers split one character between two words, so neighbours are decoded together.
        if not joined or rest[at + 4].lower() != charset.lower():
            pieces.append(decode(b"".join(run), charset.partition("*")[0], notes))
            run = []
        if not joined:
            pieces.append(gap)
    return "".join(pieces).replace("\n", " ").replace("\r", " ").strip()


def _word_bytes(word: bytes, kind: str, notes: ParseState) -> bytes:
    if kind in "qQ":
        return a2b_qp(word, header=True)
    faults = ParseState()
    data = decode_base64(word, faults)
    if faults.defects:
        notes.defects.add("bad_encoded_word")
    return data
