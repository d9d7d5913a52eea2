"""Whether a correction of one message covers another, as docs/internals/learning.md explains."""

import math
from operator import ne

from spamfilter.features.fingerprint import (
    AUTHENTICATED,
    CORRESPONDENT,
    FAILURES,
    REST_PLACES,
    UNPROVEN,
    Fingerprint,
    site_bit,
)

# In words. Below the first, a text says too little to tell mail apart. Below the second, it may
# be all footer. Both are estimates, checked with benchmarks/corrections.py.
_SHORT, _SUBSTANTIAL = 8, 40
# A changed word alters about four bits of the bitmap, so this is a name, a date and a code or two.
_PERSONAL = 16


def covers(corrected: Fingerprint, spam: bool, copy: Fingerprint) -> bool:
    """Whether `copy` is to get the label that `corrected` was given."""
    if spam:
        if corrected.identity == copy.identity:
            return True
        return not _is_original(corrected, copy) and _is_near(corrected, copy)
    if corrected.seal != copy.seal or _proves_less(corrected, copy):
        return False
    return corrected.identity == copy.identity or _is_near(corrected, copy)


def may_be_near(one: int, other: int) -> bool:
    """False if the messages with these two bitmaps are surely no near copies."""
    changes = (one ^ other).bit_count()
    return changes <= 4 or changes <= _most_changes(max(one.bit_count(), other.bit_count()))


def _most_changes(words: int) -> float:
    return min(0.6 * words, _PERSONAL + 0.2 * words)


def _proves_less(corrected: Fingerprint, copy: Fingerprint) -> bool:
    lost = corrected.proof & AUTHENTICATED and copy.proof & UNPROVEN
    return bool(lost or copy.proof & FAILURES & ~corrected.proof)


def _is_original(corrected: Fingerprint, copy: Fingerprint) -> bool:
    """Whether the junked message imitated this one, whose sender is proven."""
    if not copy.proof & AUTHENTICATED:
        return False
    if corrected.author == copy.author:
        return bool(corrected.proof & UNPROVEN) and corrected.seal != copy.seal
    linked = int.from_bytes(corrected.sites) & site_bit(copy.author)
    return bool(linked or copy.proof & CORRESPONDENT)


def _is_near(one: Fingerprint, other: Fingerprint) -> bool:
    if one.reply != other.reply:
        return False
    a, b = int.from_bytes(one.bitmap), int.from_bytes(other.bitmap)
    words, changes = max(a.bit_count(), b.bit_count()), (a ^ b).bit_count()
    same_subject = one.subject == other.subject or one.topic == other.topic
    same_list = one.mailing_list != 0 and one.mailing_list == other.mailing_list
    related = same_list or one.author == other.author

    if words < _SHORT:
        if one.attachments != other.attachments:
            return False
        if one.attachments:
            return changes <= 4 and (same_subject or not related or words == 0)
        return same_subject and changes <= 0.6 * words and bool(words or one.topic or related)
    if not related:
        if same_subject:
            return changes <= _most_changes(words)
        return words >= _SUBSTANTIAL and changes <= 0.12 * words
    # One list's or platform's mail shares footers and templates, so little may differ.
    if one.parent != other.parent or abs(one.size - other.size) > 300 + one.size // 4:
        return False
    if not _ends_alike(one, other):
        return False
    if same_subject and one.issue != other.issue:  # most likely the next of a series
        return changes <= min(0.6 * words, _PERSONAL / 2)
    if same_subject:
        return changes <= min(0.6 * words, _PERSONAL + 0.04 * words)
    return not same_list and words >= _SUBSTANTIAL and changes == 0


def _ends_alike(one: Fingerprint, other: Fingerprint) -> bool:
    """Whether the texts agree beyond their openings, which may be a newsletter's boilerplate."""
    if min(one.version, other.version) == 1:
        return True
    words = max(one.rest_words, other.rest_words, REST_PLACES)
    # So many places differ if the text differs as a personal copy's may, and some more by chance.
    expected = REST_PLACES * (_PERSONAL + 0.02 * words) / words
    return sum(map(ne, one.rest, other.rest)) <= expected + math.sqrt(expected)
