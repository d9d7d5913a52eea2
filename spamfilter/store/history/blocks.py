"""The history's rows again, 1,024 to a block, in forms that are searched and summed in bulk.

SQLite takes seconds to look through a million rows, and an index of every word would cost more
than the scan's whole share for recording. A block is written when its last row is, and goes when
its first row does. Rows outside any block are put into the same forms as they are read.
"""

import sqlite3
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import msgspec
import numpy as np
import zstandard

from spamfilter.store.history.folding import fold

SIZE = 1024
# `key` is the start of the message's identity.
FIGURES = np.dtype(
    [("time", "<f8"), ("score", "<f8"), ("seconds", "<f4"), ("spam", "?"), ("key", "<u8")]
)
FIELDS = (
    *("sender", "sender_name", "envelope_sender", "recipients"),
    *("subject", "message_id", "queue_id", "categories"),
)
ROW_END, FIELD_END = "\x1e", "\x1f"

Query: TypeAlias = Callable[..., list[Any]]
_RANGE = "FROM messages WHERE id BETWEEN ? AND ? ORDER BY id"


def figures(query: Query, first: int, last: int) -> bytes:
    """A FIGURES record for each row."""
    rows = query(f"SELECT time, score, seconds, spam, substr(identity, 1, 8) {_RANGE}", first, last)
    return np.array(rows, [*FIGURES.descr[:-1], ("key", "S8")]).tobytes()


def words(query: Query, first: int, last: int) -> bytes:
    """Each of the FIELDS in turn, folded, with a line for each row.

    The category a/b is written " a/b/", so that " a/" finds it with its parent.
    """
    rows = query(f"SELECT {columns(query, FIELDS)} {_RANGE}", first, last)
    *texts, categories = [*zip(*rows, strict=True)] or [()] * len(FIELDS)
    marked = [paths and f" {paths.replace(' ', '/ ')}/" for paths in categories]
    return FIELD_END.join(map(_lines, [*texts, marked])).encode()


def _lines(texts: Sequence[str]) -> str:
    joined = ROW_END.join([text.lower() if text.isascii() else fold(text) for text in texts])
    if FIELD_END in joined or joined.count(ROW_END) >= len(texts) > 0:  # mail holds our separators
        return _lines([text.replace(ROW_END, " ").replace(FIELD_END, " ") for text in texts])
    return joined


def columns(query: Query, names: Sequence[str]) -> str:
    """For a SELECT. Only a worker brings the format up to date, so some may not be there yet."""
    present = {row[1] for row in query("PRAGMA table_info(messages)")}
    return ", ".join(name if name in present else "''" for name in names)


def hits(query: Query, first: int, last: int) -> bytes:
    """How often each test hit: a mapping for ham verdicts, and one for spam."""
    statement = "SELECT spam, group_concat(tests, ' ') FROM messages WHERE id BETWEEN ? AND ?"
    names = dict(query(f"{statement} GROUP BY spam", first, last))
    return msgspec.msgpack.encode([dict(Counter(names.get(spam, "").split())) for spam in (0, 1)])


Part: TypeAlias = Callable[[Query, int, int], bytes]
_PARTS: tuple[Part, ...] = (figures, words, hits)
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
    if query("SELECT 1 FROM blocks WHERE number = ?", number):
        data = zstandard.compress(words(query, number * SIZE, number * SIZE + SIZE - 1), _FAST)
        query("DELETE FROM blocks WHERE number = ? AND part = 'text'", number)
        query("INSERT OR REPLACE INTO blocks VALUES (?, 'words', ?)", number, data)


def upgrade_one(database: sqlite3.Connection) -> bool:
    """Rewrites a block of format 1, whose `text` no search reads. False if none was left."""
    (number,) = database.execute("SELECT max(number) FROM blocks WHERE part = 'text'").fetchone()
    if number is not None:
        reseal_text(database, number * SIZE)
    return number is not None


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
