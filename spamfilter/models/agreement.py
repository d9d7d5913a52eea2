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
        at, count = _find(rows, mailbox)
        row = _ROW.pack(mailbox, count + step) if count + step > 0 else b""
        self._rows.put(key, rows[:at] + row + rows[at + _ROW.size * bool(count) :])

    def junked(self, copy: Fingerprint, mailbox: int) -> int:
        """How many such messages this mailbox has moved to Junk."""
        rows = bytes(self._rows.get(_moved(copy, True)))
        return _find(rows, mailbox)[1]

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


def _find(rows: bytes, mailbox: int) -> tuple[int, int]:
    """Where the mailbox's row is or would be, and its number of messages."""
    starts = range(0, len(rows), _ROW.size)
    at = _ROW.size * bisect_left(starts, mailbox, key=lambda it: _ROW.unpack_from(rows, it)[0])
    return at, _ROW.unpack_from(rows, at)[1] if rows.startswith(mailbox.to_bytes(8), at) else 0


def _kept(copy: Fingerprint) -> int:
    return xxh3_64_intdigest(copy.seal, seed=copy.topic)


def _moved(copy: Fingerprint, spam: bool) -> int:
    return xxh3_64_intdigest(copy.anchors[:4] + bytes([spam]), seed=copy.topic)
