"""Whether enough people have given like mail one label for it to be the site's.

Fingerprints of all the mail that people keep would fill the model file. So this counts mailboxes by
a short key that near copies mostly share: kept mail by its sender, links and subject, and moved
mail by its subject and a sample of its text.
"""

import struct
from bisect import bisect_left
from collections.abc import Collection

from xxhash import xxh3_64_intdigest

from spamfilter.features.fingerprint import Fingerprint
from spamfilter.models.arrays import NONE, Arrays
from spamfilter.models.mailboxes import Mailboxes
from spamfilter.models.records import Records
from spamfilter.models.sample import Label

ODDS = 3  # who agree, for each one who does not
MOST_COUNTED = 400  # mailboxes on one side, which bounds the work of a scan
_ROW = struct.Struct(">QI")  # a mailbox and its number of messages; as bytes, they sort by mailbox


def agreed(voters: Collection[int], opponents: set[int], needed: int) -> bool:
    return len(voters) >= max(needed, 1, ODDS * len(opponents.difference(voters)))


class Tally:
    def __init__(self, mailboxes: Mailboxes, arrays: Arrays = NONE) -> None:
        self._mailboxes = mailboxes
        self._rows = Records(arrays) if arrays else Records()

    def arrays(self) -> Arrays:
        return self._rows.arrays()

    def count(self, copy: Fingerprint, label: Label, step: int) -> None:
        """`step` is 1 for a mailbox's new label, and -1 for one that has ended."""
        if label.spam and not label.deliberate:  # mail left in Junk repeats our own verdict
            return
        key = _moved(copy, label.spam) if label.deliberate else _kept(copy)
        rows, mailbox = bytes(self._rows.get(key)), label.mailbox
        starts = range(0, len(rows), _ROW.size)
        end = at = _ROW.size * bisect_left(
            starts, mailbox, key=lambda start: _ROW.unpack_from(rows, start)[0]
        )
        if rows.startswith(mailbox.to_bytes(8), at):
            step, end = step + _ROW.unpack_from(rows, at)[1], at + _ROW.size
        row = _ROW.pack(mailbox, step) if step > 0 else b""
        self._rows.put(key, rows[:at] + row + rows[end:])

    def keepers(self, copy: Fingerprint) -> set[int]:
        """The people who read such mail and kept it."""
        return self._people(_kept(copy))

    def is_agreed(self, copy: Fingerprint, spam: bool, needed: int) -> bool:
        voters = self._people(_moved(copy, spam))
        if len(voters) < needed:
            return False
        opponents = self._people(_moved(copy, not spam))
        return agreed(voters, opponents | self.keepers(copy) if spam else opponents, needed)

    def _people(self, key: int) -> set[int]:
        rows = _ROW.iter_unpack(self._rows.get(key)[: MOST_COUNTED * _ROW.size])
        return {self._mailboxes.person(mailbox) for mailbox, _ in rows}


def _kept(copy: Fingerprint) -> int:
    return xxh3_64_intdigest(copy.seal, seed=copy.topic)


def _moved(copy: Fingerprint, spam: bool) -> int:
    return xxh3_64_intdigest(copy.anchors[:4] + bytes([spam]), seed=copy.topic)
