"""Choose what to read of text that is too long to read whole, so that padding hides little."""

import re

from spamfilter.message.limits import ParseState

# Bytes. Postfix takes no larger message unless it is told to.
MAX_SEARCHED = 10_240_000
_MIDDLE_WINDOWS = 4
_SMALLEST_SPREAD = 2000  # less room than this is not worth dividing
# A guess. With 19 parts in 20 blank as well, no template comes near it.
ABSURD_PADDING = 90_000

# White space, controls, and characters that have no glyph or an empty one.
_BLANK = (
    r"[\s\x00-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f"
    r"\u202a-\u202e\u2060-\u206f\u2800\u3164\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e0fff]"
)
_BLANKS = re.compile(f"{_BLANK}{_BLANK}{{7,}}+")
# The letters and digits of two or three sentences. The Hangul fillers are letters with no glyph.
_SUBSTANCE = re.compile(r"(?:[\W_\u115f\u1160\u3164\uffa0]*+.){200}")
SHORT_TEXT = 6000  # characters; the models read all of it
_STRIDE = 127  # so that a run of about 1,000 blanks shows in a sample

# The bulk of HTML: pictures and fonts written into it, style sheets and scripts, and comments.
INLINE_DATA = re.compile(rb";base64,(?>[A-Za-z0-9+/=]{40,}+\s*+)++")
CODE = re.compile(rb"<(style|script)\b(?>[^<]++|<(?!/\1))*+(?:</\1)?", re.I)
COMMENT = re.compile(rb"<!--(?!-?>)(?>[^-]++|-(?!-!?>))*+(?:--!?>)?")


def windows(size: int, room: int) -> list[slice]:
    """Slices that cover `room` of `size`: half at the start, a quarter at the end, some between."""
    if size <= room or room < _SMALLEST_SPREAD:
        return [slice(0, room)]
    first, last, width = room // 2, room // 4, room // 4 // _MIDDLE_WINDOWS
    gap = (size - room) // (_MIDDLE_WINDOWS + 1)
    starts = (first + gap + n * (gap + width) for n in range(_MIDDLE_WINDOWS))
    return [slice(0, first), *(slice(at, at + width) for at in starts), slice(size - last, size)]


def shares(sizes: list[int], room: int) -> list[int]:
    """Divide `room` so that small parts are read whole, wherever they stand among large ones."""
    if sum(sizes) <= room:
        return sizes
    left = len(sizes)
    for size in sorted(sizes):
        if size * left > room:
            break
        room -= size
        left -= 1
    return [min(size, room // left) for size in sizes]


def without_blanks(text: str, room: int, notes: ParseState) -> str:
    """With its runs of blanks cut short, if there are long ones or it is longer than `room`."""
    size = len(text)
    if size > room or (size > SHORT_TEXT and _BLANKS.search(text[::_STRIDE])):
        text = _BLANKS.sub(_one_blank, text)
        if size > room and size - len(text) > max(ABSURD_PADDING, size * 0.95):
            notes.limits.add("padding")
    return text


def is_substantial(text: str) -> bool:
    """Whether `text` is more than a cover note, which only points to what is attached."""
    return bool(_SUBSTANCE.match(text))


def _one_blank(run: re.Match[str]) -> str:
    return "\n" if "\n" in run[0] else " " if " " in run[0] else run[0][0]


def excerpts(texts: list[str], room: int, notes: ParseState) -> list[str]:
    """Each of `texts`, or so much of it that together they have about `room` characters."""
    sizes = list(map(len, texts))
    if sum(sizes) <= room:
        return texts
    notes.limits.add("long_text")
    return [
        "\n".join([text[window] for window in windows(len(text), share)])
        for text, share in zip(texts, shares(sizes, room), strict=True)
    ]
