"""Characters that make a word look the same to a reader and different to a filter."""

import re
import unicodedata
from typing import Literal

from spamfilter.message.spacing import beyond_ascii

# Unicode's default-ignorable code points, less those that never occur in mail.
INVISIBLE = (
    "\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180e\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e01ef"
)
# Latin letters and digits in another dress: small capitals aside, NFKC takes it off.
STYLED = (
    "\u24b6-\u24e9\uff10-\uff19\uff21-\uff3a\uff41-\uff5a\U0001d400-\U0001d7ff"
    "\U0001f130-\U0001f149\U0001f150-\U0001f169\U0001f170-\U0001f189"
    "ℂℊℋℌℍℎℐℑℒℕℙℚℛℜℝℤℨℬℭℯℰℱℳℴᴀʙᴄᴅᴇꜰɢʜᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ"
)
# Each Latin letter, then the Cyrillic, Greek, Armenian, Cherokee and Lisu letters that pass for it.
_TWINS = (
    "aаαɑ bЬᏏ cсϲ dԁ eеҽ gɡց hһհ iіιɩӏ jјϳ kκк nոηп oоοօσ pрρ qԛ rг sѕ tτт uυս vνѵ wԝѡω xхχ yуγү "
    "AАΑᎪꓮ BВΒᏴꓐ CСϹᏟꓚ DᎠꓓ EЕΕᎬꓰ FϜꓝ GԌᏀꓖ HНΗᎻꓧ IІΙӀꓲ JЈᎫꓙ KКΚᏦꓗ LᏞꓡ MМΜᎷꓟ NΝꓠ OОΟՕꓳ PРΡᏢꓑ "
    "RᏒꓣ SЅՏᏚꓢ TТΤᎢꓔ UՍꓴ VѴᏙꓦ WԜᎳꓪ XХΧꓫ YҮΥУꓬ ZΖᏃꓜ"
)
LATIN_OF = {ord(twin): row[0] for row in _TWINS.split() for twin in row[1:]}
TWINS = "".join(map(chr, LATIN_OF))

_PIECE = 1000  # characters, which take a millisecond at worst
# Unlike [x]+, [x][x]* lets re skip ahead to the first character.
_INVISIBLE = re.compile(f"[{INVISIBLE}][{INVISIBLE}]*")
_STYLED = re.compile(f"[{STYLED}][{STYLED}]*")
_TWIN = re.compile(f"[{TWINS}]")
_ANY = re.compile(f"[{INVISIBLE}{STYLED}{TWINS}]")
# A word of Latin letters and their twins, with at least one of each. A Russian or Greek word has
# no Latin letter, so it is left as it is.
MIXED_WORD = re.compile(
    rf"(?<![^\W\d_])(?:[A-Za-z]++[{TWINS}]|[{TWINS}]++[A-Za-z])[A-Za-zÀ-ÿ{TWINS}]*+(?![^\W\d_])"
)
_UNSTYLED = {
    **dict(zip(map(ord, "ᴀʙᴄᴅᴇꜰɢʜᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ"), "abcdefghjklmnoprstuvwyz", strict=True)),
    **{first + i: chr(ord("A") + i) for first in (0x1F150, 0x1F170) for i in range(26)},
}


def plain(text: str) -> str:
    """`text` as it reads: without invisible characters, styled letters and look-alike letters."""
    if text.isascii():
        return text
    rare = beyond_ascii(text)
    if not _ANY.search(rare):
        return text
    if _INVISIBLE.search(rare):
        text = _INVISIBLE.sub("", text)
    if _STYLED.search(rare):
        text = _STYLED.sub(_unstyle, text)
    if _TWIN.search(rare):
        text = MIXED_WORD.sub(lambda word: word[0].translate(LATIN_OF), text)
    return text


def normalized(form: Literal["NFC", "NFKD"], text: str) -> str:
    """`unicodedata.normalize` in pieces, since it is quadratic in a run of combining marks."""
    pieces, start = [], 0
    while start < len(text):
        stop = text.rfind(" ", start + _PIECE // 2, start + _PIECE)
        stop = stop if stop > 0 else start + _PIECE
        pieces.append(unicodedata.normalize(form, text[start:stop]))
        start = stop
    return "".join(pieces)


def _unstyle(run: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", run[0]).translate(_UNSTYLED)
