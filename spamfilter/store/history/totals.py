"""The history, summed up. Memory stays at a few megabytes however long it is."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from spamfilter.store.history import blocks as parts
from spamfilter.store.history.blocks import FIGURES, Blocks
from spamfilter.store.history.records import History

_CHUNK = 32  # blocks at a time: enough to hide numpy's cost per call
_SIEVE = 1 << 20


class Chunk(NamedTuple):
    ids: NDArray[np.int64]
    rows: NDArray[Any]  # of FIGURES


def chunks(history: History, since: float = 0.0) -> Iterator[Chunk]:
    """The figures of every message from `since` on, newest first. Retries count once."""
    blocks = Blocks(history.query)
    # Two workers' rows are out of order by up to a flush, so begin a little early.
    numbers = blocks.numbers(blocks.first_since(since - 10) if since else 0)
    for start in range(0, len(numbers), _CHUNK):
        some = numbers[start : start + _CHUNK]
        data = b"".join([blocks.read(number, parts.figures) for number in reversed(some)])
        rows = np.frombuffer(data, FIGURES)[::-1]
        ids = blocks.end(some[0]) - np.arange(len(rows))
        recent = rows["time"] >= since
        if len(ids):
            recent[ids[0] - np.array(history.repeated(int(ids[-1]), int(ids[0])), np.int64)] = False
        yield Chunk(ids, rows) if recent.all() else Chunk(ids[recent], rows[recent])


class Labels:
    """Labels by identity, to be matched with the figures, newest first.

    Each is an identity, whether it is spam, and perhaps a time after which no verdict matches.
    """

    def __init__(self, labelled: Sequence[tuple[bytes, int] | tuple[bytes, int, float]]) -> None:
        keys = np.array([each[0][:8] for each in labelled], "S8").view("<u8")
        order = keys.argsort()
        self._keys = keys[order]
        self._spam = np.array([each[1] for each in labelled], np.bool_)[order]
        self._until = np.array([each[2] if len(each) > 2 else np.inf for each in labelled])[order]
        self._used = np.zeros(len(keys), np.bool_)
        self._sieve = np.zeros(_SIEVE, np.bool_)  # spares nearly all rows the binary search
        self._sieve[keys % _SIEVE] = True

    def __len__(self) -> int:
        return len(self._keys)

    def match(self, chunk: Chunk) -> tuple[Chunk, NDArray[np.bool_]]:
        """The latest verdict on each labelled message, and whether its label is spam."""
        keys = chunk.rows["key"]
        rows = self._sieve[(keys & (_SIEVE - 1)).view(np.int64)].nonzero()[0]
        places = self._keys.searchsorted(keys[rows]).clip(max=len(self._keys) - 1)
        fresh = (self._keys[places] == keys[rows]) & ~self._used[places]
        fresh &= chunk.rows["time"][rows] <= self._until[places]
        rows, places = rows[fresh], places[fresh]
        firsts = np.sort(np.unique(places, return_index=True)[1])
        rows, places = rows[firsts], places[firsts]
        self._used[places] = True
        return Chunk(chunk.ids[rows], chunk.rows[rows]), self._spam[places]


def traffic(history: History, start: int, step: int, count: int) -> list[list[int]]:
    """Ham, spam and unscanned mail per step. `start` and `step` are multiples of 60 seconds."""
    series = [[0] * count for _ in range(3)]
    for index, *sums in history.query(
        "SELECT (minute * 60 - ?1) / ?2 AS step, sum(ham), sum(spam), sum(unscanned) FROM minutes"
        " WHERE minute >= ?1 / 60 AND minute < ?3 / 60 GROUP BY step",
        *(start, step, start + step * count),
    ):
        for line, total in zip(series, sums, strict=True):
            line[index] = total
    return series


def hit_counts(history: History) -> tuple[Counter[str], Counter[str]]:
    """How often each test hit mail that we called ham, and mail that we called spam."""
    blocks = Blocks(history.query)
    totals: tuple[Counter[str], Counter[str]] = (Counter(), Counter())
    for number in blocks.numbers():
        counts = msgspec.msgpack.decode(blocks.read(number, parts.hits))
        for total, more in zip(totals, counts, strict=True):
            total.update(more)
    for spam, tests, attempts in history.tests_of_repeated():
        totals[spam].subtract(dict.fromkeys(tests.split(), attempts))
    return totals
