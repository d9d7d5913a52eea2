"""The history's rows again, 1,024 to a block, in forms that are searched and summed in bulk.

SQLite takes seconds to look through a million rows, and an index of every word would cost more
than the scan's whole share for recording. A block is written when its last row is, and goes when
its first row does. Rows outside any block are put into the same forms as they are read.
"""

import sqlite3
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import msgspec
import numpy as np
import zstandard

SIZE = 1024
# `key` is the start of the message's identity.
FIGURES = np.dtype(
    [("time", "<f8"), ("score", "<f8"), ("seconds", "<f4"), ("spam", "?"), ("key", "<u8")]
)
FIELDS = ("sender", "recipients", "subject", "message_id", "queue_id")
ROW_END, FIELD_END = "\x1e", "\x1f"

Query: TypeAlias = Callable[..., list[Any]]
_RANGE = "FROM messages WHERE id BETWEEN ? AND ? ORDER BY id"


def figures(query: Query, first: int, last: int) -> bytes:
    """A FIGURES record for each row."""
    rows = query(f"SELECT time, score, seconds, spam, substr(identity, 1, 8) {_RANGE}", first, last)
    return np.array(rows, [*FIGURES.descr[:-1], ("key", "S8")]).tobytes()


def text(query: Query, first: int, last: int) -> bytes:
    """The FIELDS of each row, case-folded."""
    rows = query(f"SELECT {', '.join(FIELDS)} {_RANGE}", first, last)
    joined = ROW_END.join(map(FIELD_END.join, rows))
    marks = joined.count(ROW_END) + joined.count(FIELD_END)
    if marks >= len(rows) * len(FIELDS):  # some mail holds our separators
        blank = str.maketrans(ROW_END + FIELD_END, "  ")
        joined = ROW_END.join(FIELD_END.join(f.translate(blank) for f in row) for row in rows)
    return joined.casefold().encode()


def hits(query: Query, first: int, last: int) -> bytes:
    """How often each test hit: a mapping for ham verdicts, and one for spam."""
    statement = "SELECT spam, group_concat(tests, ' ') FROM messages WHERE id BETWEEN ? AND ?"
    names = dict(query(f"{statement} GROUP BY spam", first, last))
    return msgspec.msgpack.encode([dict(Counter(names.get(spam, "").split())) for spam in (0, 1)])


Part: TypeAlias = Callable[[Query, int, int], bytes]
_PARTS: tuple[Part, ...] = (figures, text, hits)
# At this level literals are stored as they are, which a search unpacks twice as fast.
_FAST = -1


def seal(database: sqlite3.Connection, first: int, last: int) -> None:
    """Writes the blocks that the new rows `first` to `last` have filled."""
    query = partial(_fetch, database)
    for number in range(first // SIZE, (last + 1) // SIZE):
        start = number * SIZE
        if query("SELECT 1 FROM messages WHERE id = ?", start):
            for part in _PARTS:
                data = zstandard.compress(part(query, start, start + SIZE - 1), _FAST)
                query("INSERT OR REPLACE INTO blocks VALUES (?, ?, ?)", number, part.__name__, data)


def reseal_text(database: sqlite3.Connection, row: int) -> None:
    """Follows a change to the FIELDS of `row`, if its block has been written."""
    query, number = partial(_fetch, database), row // SIZE
    where = "WHERE number = ? AND part = 'text'"
    if query(f"SELECT 1 FROM blocks {where}", number):
        data = zstandard.compress(text(query, number * SIZE, number * SIZE + SIZE - 1), _FAST)
        query(f"UPDATE blocks SET data = ? {where}", data, number)


def drop_through(database: sqlite3.Connection, last: int | None) -> None:
    """Removes every block that holds a row up to `last`."""
    database.execute("DELETE FROM blocks WHERE number <= ? / ?", (last, SIZE))


class Blocks:
    """The rows that the history has at this moment, read a block at a time."""

    def __init__(self, query: Query) -> None:
        self._query = query
        self._unpack = zstandard.ZstdDecompressor().decompress
        ends = query("SELECT (SELECT min(id) FROM messages), (SELECT max(id) FROM messages)")
        span: tuple[int, int] = ends[0] if ends and ends[0][0] else (1, 0)
        self.first, self.last = span

    def numbers(self, first: int = 0, last: int | None = None) -> range:
        """The blocks with the rows from `first` to `last`, newest first."""
        first, last = max(first, self.first), self.last if last is None else min(last, self.last)
        return range(last // SIZE, first // SIZE - 1, -1) if first <= last else range(0)

    def end(self, number: int) -> int:
        """The id of a block's last row. Count from here, as its first rows may go meanwhile."""
        return int(min(number * SIZE + SIZE - 1, self.last))

    def read(self, number: int, part: Part) -> bytes:
        start, end = number * SIZE, self.end(number)
        if end == start + SIZE - 1:
            statement = "SELECT data FROM blocks WHERE number = ? AND part = ?"
            for (data,) in self._query(statement, number, part.__name__):
                try:
                    return self._unpack(data)
                except zstandard.ZstdError:
                    break  # the rows say the same
        return part(self._query, start, end)

    def first_since(self, when: float) -> int:
        """The id from which rows are no older than `when`, give or take a flush."""
        low, high = self.first, self.last + 1
        while low < high:
            middle = (low + high) // 2
            if self._query("SELECT 1 FROM messages WHERE id = ? AND time >= ?", middle, when):
                high = middle
            else:
                low = middle + 1
        return int(low)


def _fetch(database: sqlite3.Connection, statement: str, *values: object) -> list[Any]:
    return database.execute(statement, values).fetchall()
