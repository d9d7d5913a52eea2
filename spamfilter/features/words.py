"""What counts as a word, in any script."""

import re
import string

from spamfilter.features.signals.disguise import plain
from spamfilter.message.spacing import beyond_ascii

# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana and Han. Each character is a word,
# so that word pairs are the usual bigrams. So is each emoji and currency sign.
_ALONE = re.compile(
    "([\xa2-\xa5\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u20a0-\u20cf\u2600-\u27bf"
    "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U0001f300-\U0001faff\U00020000-\U0003134f])"
)
_PUNCTUATION = re.compile("[\x80-\xa1\xa6-\xbf\u060c\u2000-\u206f\u2190-\u25ff\u3000-\u303f]")


def _keeping(marks: str) -> bytes:
    kept = (string.ascii_letters + string.digits + marks).encode()
    return bytes(b if b in kept or b > 127 else 32 for b in range(256)).lower()


_PROSE = _keeping("$%'!")
# Dates, queue ids and version numbers count by their shape.
_ZEROS = bytes.maketrans(b"123456789", b"000000000")
_FIELDS = _keeping("\n$!-_").translate(_ZEROS)


def prose(text: str) -> bytes:
    """`text` on one line, as lower-case words between spaces, with disguises undone."""
    if not text.isascii():
        text = plain(text)
        # Most such text has few characters beyond ASCII, so each pass is first tried on them.
        rare = beyond_ascii(text)
        if rare != rare.lower():
            text = text.lower()
        for mark in set(_PUNCTUATION.findall(rare)):
            text = text.replace(mark, " ")
        if _ALONE.search(rare):
            text = " ".join(_ALONE.split(text))
    return text.encode(errors="ignore").translate(_PROSE)


def fields(head: bytes) -> bytes:
    """Header lines as lower-case words between spaces, with every digit as 0."""
    return head.translate(_FIELDS)
