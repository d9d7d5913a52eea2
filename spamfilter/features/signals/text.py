"""How the words are written: capitals, disguises, and whose name stands above and below them."""

import re

from spamfilter.features.signals import brands
from spamfilter.features.signals.disguise import INVISIBLE, MIXED_WORD, STYLED, TWINS
from spamfilter.features.signals.footer import before_footer
from spamfilter.features.signals.gibberish import ends_at_random
from spamfilter.features.signals.sender import author, speaks_for
from spamfilter.message.spacing import beyond_ascii
from spamfilter.message.types import Message

_DISGUISES = ("styled_letters", "invisible_characters", "look_alike_letters", "stacked_marks")
NAMES = " ".join(
    f"{place}{disguise}"
    for place in ("header:name_", "header:subject_", "body:")
    for disguise in _DISGUISES
) + (
    " header:subject_capitals header:name_capitals body:capitals body:empty body:short"
    " body:long body:signed_as_brand body:opens_as_brand body:opens_with_recipient"
    " body:random_ending header:subject_random_ending body:list_footer"
)

_SAMPLE = 3000  # characters: a disguise that starts later hides little
_SHORT = 500
_UPPER = bytes(range(ord("A"), ord("Z") + 1))
_NOT_UPPER = bytes(set(range(256)) - set(_UPPER))
_NOT_LOWER = bytes(set(range(256)) - set(_UPPER.lower()))
# Marks that decorate a letter, where an accent would be composed with it.
_MARKS = "\u0305\u030d-\u031a\u031c-\u0322\u0324-\u0325\u0329-\u034e\u0350-\u036f\u073f-\u074a"
_ANY = re.compile(f"[{INVISIBLE}{STYLED}{TWINS}{_MARKS}]")
_INVISIBLE = re.compile(f"[{INVISIBLE}]")
_MARK = re.compile(f"[{_MARKS}]")
_TWIN = re.compile(f"[{TWINS}]")
# Full-width letters are everyday Japanese and Chinese, and soft hyphens everyday typesetting.
_STYLED_RUN = re.compile(f"(?:[{STYLED}](?<![\uff10-\uff5a])){{3}}")
_SPLIT_WORD = re.compile(f"[{INVISIBLE}](?<=[A-Za-z].)[{INVISIBLE}]*+(?=[A-Za-z])")
_DENSE_HYPHENS = re.compile("(?:\u00ad[A-Za-z]){3}")
_MARKED = re.compile(f"[{_MARKS}](?<=[A-Za-z].)")
_LEAVING = re.compile(r"unsubscri|remov|opt.?out")
_QUOTED = re.compile(r"\n>.*")
_LAST_WORDS = 1000  # characters
_COPYRIGHT = ("©", "Copyright ")
_CODE_COMMENT = re.compile(r"\n[ >+-]*(?:/?\*|//|#)[^\n]*\Z")  # a patch names whose code it is


def find(message: Message, signals: dict[str, str]) -> None:
    name, subject, text = message.sender.name[:300], message.subject[:300], message.text
    sample = text[:_SAMPLE]
    for place, value, enough in (
        ("header:name_", name, 1),
        ("header:subject_", subject, 1),
        ("body:", sample, 4),
    ):
        if not value.isascii():
            _disguises(place, value, enough, signals)
    if subject.isupper() and _capitals(subject, 12):
        signals["header:subject_capitals"] = ""
    if name.isupper() and _capitals(name, 8):
        signals["header:name_capitals"] = ""
    if _capitals(sample[:1000], 150):
        signals["body:capitals"] = ""
    if len(text) >= _SAMPLE:
        signals["body:long"] = ""
    elif (size := len(text.strip())) < _SHORT:
        signals["body:short" if size else "body:empty"] = ""
    post = before_footer(text)
    if len(post) < len(text) and not _offers_a_way_out(post[-_LAST_WORDS:]):
        signals["body:list_footer"] = ""
    if message.to and "." in message.to[0].host and message.to[0].address in post[:300]:
        signals["body:opens_with_recipient"] = ""
    _brand(message, signals)
    if ends_at_random(subject):
        signals["header:subject_random_ending"] = ""
    if ends_at_random(text):
        signals["body:random_ending"] = ""


def _offers_a_way_out(text: str) -> bool:
    return bool(_LEAVING.search(_QUOTED.sub("", "\n" + text).lower()))


def _disguises(place: str, text: str, enough: int, signals: dict[str, str]) -> None:
    rare = beyond_ascii(text)
    if not _ANY.search(rare):
        return
    if styled := _STYLED_RUN.search(rare):
        signals[place + "styled_letters"] = styled[0]
    if _is_split(text, rare, enough * enough):
        signals[place + "invisible_characters"] = ""
    if _MARK.search(rare) and len(_MARKED.findall(text)) > enough:
        signals[place + "stacked_marks"] = ""
    if _TWIN.search(rare):
        # Shorter words are units and symbols, such as kΩ or σx.
        mixed = [word for word in MIXED_WORD.findall(text) if len(word) > 3]
        if len(mixed) >= enough:
            signals[place + "look_alike_letters"] = mixed[0][:40]


def _is_split(text: str, rare: str, least: int) -> bool:
    if "\u00ad" in rare and _DENSE_HYPHENS.search(text):
        return True
    # Shops split a few dates and street names, so that phones do not turn them into links.
    if len(_INVISIBLE.split(rare, least)) <= least:
        return False
    splits = _SPLIT_WORD.findall(text)
    return len(splits) - splits.count("\u00ad") >= least


def _capitals(text: str, least: int) -> bool:
    """Whether `text` has `least` letters, and over 7 in 10 of them are capitals."""
    data = text.encode(errors="ignore")
    upper = len(data.translate(None, _NOT_UPPER))
    if upper < 0.7 * least:
        return False
    lower = len(data.translate(None, _NOT_LOWER))
    return upper + lower >= least and lower < 0.3 * (upper + lower)


def _brand(message: Message, signals: dict[str, str]) -> None:
    text = message.text
    opening = text[:200].strip().partition("\n")[0]
    if len(opening) <= 40:
        brand = brands.posed_as(brands.name_words(opening))
        if brand and not speaks_for(author(message), brand):
            signals["body:opens_as_brand"] = brand.name
    for mark in _COPYRIGHT:
        if (at := text.find(mark)) >= 0:
            notice = text[at : at + 40].partition("\n")[0]
            brand = brands.mentioned(notice)
            in_code = not message.html and _CODE_COMMENT.search(text, max(at - 30, 0), at)
            if brand and not in_code and not speaks_for(author(message), brand):
                signals["body:signed_as_brand"] = notice
            return
