"""What there is to learn from each recorded message, so that it can be marked without its file.

A sample is hashes, and holds no text. It takes six times the room of the rest of the record, so
when the history is full the samples go first, down to SHARE of the limit.
"""

import sqlite3
import time
from collections.abc import Iterable

from spamfilter import scan
from spamfilter.store import sample_codec

# `total` is the bytes of all samples up to this one, so that their room is a subtraction.
TABLE = "CREATE TABLE samples (id INTEGER PRIMARY KEY, total INTEGER NOT NULL, data BLOB NOT NULL)"
SHARE = 0.25
# A fingerprint costs a sixth of a scan, so a worker gives them this much of its time, which is
# enough for 50 messages a second. It can save up for a burst of some 500.
_TIME_SHARE, _SAVED_SECONDS = 0.01, 0.1


class Packer:
    """In a flood of mail it leaves out fingerprints, by which near copies follow a correction."""

    def __init__(self) -> None:
        self._paid_until = -_SAVED_SECONDS / _TIME_SHARE

    def pack(self, evidence: scan.Evidence, arrived: float) -> bytes:
        now = time.monotonic()
        if now < self._paid_until:
            return sample_codec.pack(scan.sample(evidence, False, arrived, fingerprinted=False))
        began = time.thread_time()
        sample = scan.sample(evidence, False, arrived)
        since = max(self._paid_until, now - _SAVED_SECONDS / _TIME_SHARE)
        self._paid_until = since + (time.thread_time() - began) / _TIME_SHARE
        return sample_codec.pack(sample)


def insert(database: sqlite3.Connection, samples: Iterable[tuple[int, bytes]]) -> None:
    total = _total(database, "DESC")
    rows = [(number, total := total + len(data), data) for number, data in samples]
    database.executemany("INSERT OR REPLACE INTO samples VALUES (?, ?, ?)", rows)


def make_room(database: sqlite3.Connection, limit: int, count: int) -> bool:
    """Removes the oldest `count`, unless the samples are within their share of `limit` bytes."""
    if _total(database, "DESC") - _total(database, "ASC") <= SHARE * limit:
        return False
    oldest = "SELECT id FROM samples ORDER BY id LIMIT ?"
    database.execute(f"DELETE FROM samples WHERE id IN ({oldest})", (count,))
    return True


def _total(database: sqlite3.Connection, order: str) -> int:
    row = database.execute(f"SELECT total FROM samples ORDER BY id {order} LIMIT 1").fetchone()
    return row[0] if row else 0
