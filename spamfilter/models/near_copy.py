"""Whether a correction of one message covers another, as docs/internals/learning.md explains."""

from spamfilter.features.fingerprint import (
    AUTHENTICATED,
    CORRESPONDENT,
    FAILURES,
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
            return changes <= min(0.6 * words, _PERSONAL + 0.2 * words)
        return words >= _SUBSTANTIAL and changes <= 0.12 * words
    # One list's or platform's mail shares footers and templates, so little may differ.
    if one.parent != other.parent or abs(one.size - other.size) > 300 + one.size // 4:
        return False
    if same_subject and one.issue != other.issue:  # most likely the next of a series
        return changes <= min(0.6 * words, _PERSONAL / 2)
    if same_subject:
        return changes <= min(0.6 * words, _PERSONAL + 0.04 * words)
    return not same_list and words >= _SUBSTANTIAL and changes == 0
