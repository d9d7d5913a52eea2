"""Text as a search compares it: without letter case, accents or the printer's punctuation."""

import re
import unicodedata

# The accents of Latin, Greek and Cyrillic, Hebrew and Arabic vowels, and unseen marks.
_DROPPED = (
    "\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0640"
    "\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff"
)
_PLAIN = {
    **dict.fromkeys("‘’‚‛ʼ‹›", "'"),
    **dict.fromkeys("“”„‟«»", '"'),
    **dict.fromkeys("‐‒–—―−", "-"),
    # Letters that Unicode does not take apart.
    **{"ø": "o", "ł": "l", "đ": "d", "ı": "i", "ħ": "h", "æ": "ae", "œ": "oe"},
}
_ODD = re.compile(f"[{_DROPPED}{''.join(_PLAIN)}]")


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    parts = unicodedata.normalize("NFKD", text).casefold()
    return unicodedata.normalize("NFC", _ODD.sub(lambda odd: _PLAIN.get(odd[0], ""), parts))
