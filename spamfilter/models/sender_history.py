"""How long and how often the site has kept or junked the mail of each proven domain and list.

Mailboxes are counted, not messages, so that no one of them makes or breaks a sender. The figures
here are guesses: no public corpus has both proven senders and many recipients.
"""

import struct
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from numpy.typing import NDArray
from xxhash import xxh32_intdigest

from spamfilter.features.sender_keys import RELAYED, SenderKeys, leads_elsewhere, unpack
from spamfilter.message.types import Message
from spamfilter.models.records import Records
from spamfilter.models.sample import Sample
from spamfilter.verdict import Hit

MAX_BYTES = 4_000_000  # some 160,000 senders with one mailbox each, or 5,000 with many
MAX_CREDIT, MAX_PENALTY = 2.0, 2.5
_QUORUM = 3  # mailboxes. The operator counts as so many
_SAMPLED = 64  # mailboxes for each sender: those with the lowest hashes, which stand for the rest
_JUNK_WEIGHT = 2  # kept messages that a junked one outweighs
_FULL_DAYS, _FULL_MESSAGES = 30, 5  # that each of _QUORUM mailboxes needs for full credit
_GOOD = 0.5  # points of credit that make a good history
_SUSPECT = 3.0  # points from rules
_STAY = 90  # days for which each mailbox, up to _QUORUM, puts off a sender's removal
_DAY, _MOST, _ALL = 86400, 0xFFFF, 0xFFFFFFFF

# A record is the points, the highest hash that is sampled and the day of removal, then the rows.
_HEAD, _ROW = struct.Struct("<fII"), struct.Struct("<I4H")
_OPERATOR = 0  # in place of a hash


class _Row(NamedTuple):
    mailbox: int  # hashed
    kept: int
    junked: int
    first: int  # the days on which the first and the last of its messages arrived
    last: int


class Standing(NamedTuple):
    good: bool  # it is proven, and has a good history
    mailboxes: int  # that have labelled its mail. Above _SAMPLED, an estimate


class SenderHistory:
    def __init__(self) -> None:
        self._senders = Records()

    def __bool__(self) -> bool:
        return self._senders.size > 0

    def learn(self, mailbox: int, sample: Sample, deliberate: bool, sender: bytes) -> None:
        self._count(mailbox, sample, deliberate, sender, 1)
        if self._senders.size > MAX_BYTES:
            self._shrink()

    def unlearn(self, mailbox: int, sample: Sample, deliberate: bool, sender: bytes) -> None:
        """Restores the counts. A mailbox's first and last day stay while it has other labels."""
        self._count(mailbox, sample, deliberate, sender, -1)

    def standing(self, keys: SenderKeys) -> Standing:
        if not (record := self._senders.get(keys.domain)):
            return Standing(False, 0)
        points, highest, _ = _HEAD.unpack_from(record)
        sampled = (len(record) - _HEAD.size) // _ROW.size
        sampled -= _ROW.unpack_from(record, _HEAD.size)[0] == _OPERATOR
        return Standing(points <= -_GOOD, round(sampled * _ALL / highest))

    def regard(self, keys: SenderKeys) -> float:
        """From -1 for the worst history of a proven sender to 1 for the best. 0 for no history."""
        points = self._points(keys.domain)
        return -points / (MAX_PENALTY if points > 0 else MAX_CREDIT)

    def hit(
        self, keys: SenderKeys, message: Message, score: float, rule_points: float, threshold: float
    ) -> Hit | None:
        """`score` is the message's so far, and `rule_points` the part from tunable rules."""
        domain, mailing_list = self._points(keys.domain), self._points(keys.mailing_list)
        if domain > 0:
            return Hit("SENDER_HISTORY_BAD", domain, "People here junk this sender's mail")
        # A discussion list does not answer for what strangers post to it.
        if mailing_list > 0 and not keys.flags & RELAYED:
            return Hit("LIST_HISTORY_BAD", mailing_list, "People here junk this list's mail")
        if min(domain, mailing_list) >= 0 or rule_points >= _SUSPECT:
            return None
        # Whoever has broken into an account has to lead the reader somewhere else.
        if score >= threshold and leads_elsewhere(message):
            return None
        if domain <= mailing_list:
            return Hit("SENDER_HISTORY_GOOD", domain, "People here keep this sender's mail")
        return Hit("LIST_HISTORY_GOOD", mailing_list, "People here keep this list's mail")

    def arrays(self) -> dict[str, NDArray[Any]]:
        return self._senders.arrays()

    @classmethod
    def restore(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """The arrays are neither copied nor ever written to."""
        history = cls()
        history._senders = Records(arrays)
        return history

    def _points(self, key: int) -> float:
        record = key and self._senders.get(key)
        return float(_HEAD.unpack_from(record)[0]) if record else 0.0

    def _count(
        self, mailbox: int, sample: Sample, deliberate: bool, sender: bytes, step: int
    ) -> None:
        keys = unpack(sender)
        # Mail that was merely left in Junk would only repeat our own verdict.
        if keys is None or (mailbox and sample.spam and not deliberate):
            return
        day = min(max(int(sample.time // _DAY), 0), _MOST)
        for key in filter(None, (keys.domain, keys.mailing_list)):
            who = (xxh32_intdigest(struct.pack("<2Q", key, mailbox)) or 1) if mailbox else _OPERATOR
            record = self._senders.get(key)
            highest = _HEAD.unpack_from(record)[1] if record else _ALL
            if who > highest:
                continue
            rows = {row[0]: _Row._make(row) for row in _ROW.iter_unpack(record[_HEAD.size :])}
            old = rows.pop(who, _Row(who, 0, 0, day, day))
            counts = [old.kept, old.junked]
            counts[sample.spam] = min(max(counts[sample.spam] + step, 0), _MOST)
            if any(counts):
                rows[who] = _Row(who, counts[0], counts[1], min(old.first, day), max(old.last, day))
            ordered = sorted(rows.values())
            if len(ordered) > _SAMPLED:
                highest = ordered.pop().mailbox - 1
            self._senders.put(key, _record(ordered, highest) if ordered else b"")

    def _shrink(self) -> None:
        """Frees a tenth of the space, so that this is seldom needed."""
        for _, key in sorted((_HEAD.unpack_from(x)[2], key) for key, x in self._senders.items()):
            if self._senders.size <= MAX_BYTES * 0.9:
                break
            self._senders.put(key, b"")


def _record(rows: list[_Row], highest: int) -> bytes:
    voters = rows + rows[:1] * (_QUORUM - 1) if rows[0].mailbox == _OPERATOR else rows
    removal = max(row.last for row in rows) + _STAY * min(len(voters), _QUORUM)
    return _HEAD.pack(_earned(voters), highest, removal) + b"".join([_ROW.pack(*x) for x in rows])


def _earned(voters: list[_Row]) -> float:
    """Points for a sender. Either way, the first mailbox that disagrees is not counted."""
    keepers = [row for row in voters if row.kept > _JUNK_WEIGHT * row.junked]
    junkers = len(voters) - len(keepers)
    if junkers >= _QUORUM and junkers > len(keepers):
        agreement = max(1 - 3 * max(len(keepers) - 1, 0) / junkers, 0)
        junked = sum(min(row.junked, _FULL_MESSAGES) for row in voters)
        return MAX_PENALTY * agreement * junked / (junked + _FULL_MESSAGES)
    if len(keepers) < _QUORUM:
        return 0.0
    shares = [min((x.last - x.first) / _FULL_DAYS, x.kept / _FULL_MESSAGES, 1) for x in keepers]
    agreement = max(1 - 2 * max(junkers - 1, 0) / len(keepers), 0)
    return -MAX_CREDIT * agreement * sorted(shares)[-_QUORUM]
