"""The messages whose verdict somebody corrected, so that their near copies can be found."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Sequence
from itertools import compress
from operator import eq
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamfilter.features.fingerprint import (
    ANCHORS,
    BITMAP,
    MAX_ANCHORS,
    SIZE,
    Fingerprint,
    Opening,
    identity_anchor,
    unpack,
)
from spamfilter.models.arrays import NONE, Arrays
from spamfilter.models.mailboxes import OPERATOR
from spamfilter.models.near_copy import covers, may_be_near
from spamfilter.models.sample import Label

# For the operator or one mailbox, some 6 MB. By the time that this many have followed a correction,
# its campaign is long over.
MAX_CORRECTIONS = 10_000
# Shared out equally among the mailboxes that have any, so that none can take another's place.
ROOM = 200_000
# These bound a lookup. An anchor finds so many of one mailbox's corrections, the newest first. For
# the site it finds fewer of each mailbox's, and so many in all.
_PER_ANCHOR, _EACH_FOR_SITE, MOST_FOR_SITE = 8, 2, 256
SITE = 1  # in place of a mailbox: all of them, but not the operator
_BITMAP_SIZE = BITMAP.stop - BITMAP.start
_COLUMNS = ("times", "labels", "prints")

_Entry = tuple[float, bool, bytes]  # time, whether it is ham, fingerprint


class Correction(NamedTuple):
    """Of several that cover a message, the greatest counts."""

    itself: bool  # it is of that very message
    sealed: bool  # it has the message's sender, links and attachments
    time: float
    ham: bool
    mailbox: int
    identity: bytes


class Corrections:
    """Within the limits, the state depends on the labels in force and not on their order."""

    def __init__(self, arrays: Arrays = NONE) -> None:
        """The arrays are neither copied nor ever written to."""
        # Format 1 did not say whose each correction was. They hold for all until `upgrade`.
        self._unowned = bool(arrays) and "mailboxes" not in arrays
        # Either is None while only the other is up to date.
        self._entries: dict[int, list[_Entry]] | None = None if arrays else {}
        self._arrays: Arrays | None = arrays or None
        if self._unowned:
            self._arrays = _build({OPERATOR: _entries(arrays, 0, None)})

    def __len__(self) -> int:
        return len(self._index()["times"])

    def upgrade(self) -> None:
        """Drops those of format 1. The ledger's migration gives them again, with their owners."""
        if self._unowned:
            self._entries, self._arrays, self._unowned = {}, None, False

    def learn(self, fingerprint: bytes, label: Label) -> None:
        entries, limit = self._changing(), self._limit()
        own = entries.setdefault(label.mailbox, [])
        insort(own, (label.time, not label.spam, fingerprint.ljust(SIZE, b"\0")))
        # At once, so that the state never depends on when a node happened to save it.
        for mailbox in entries if self._limit() < limit else [label.mailbox]:
            del entries[mailbox][: -(self._limit() if mailbox else MAX_CORRECTIONS)]

    def unlearn(self, fingerprint: bytes, label: Label) -> None:
        entries, entry = (
            self._changing(),
            (label.time, not label.spam, fingerprint.ljust(SIZE, b"\0")),
        )
        own = entries.get(label.mailbox, [])
        if own[(at := bisect_left(own, entry)) : at + 1] == [entry]:
            del own[at]
            if not own:
                del entries[label.mailbox]

    def known_anchors(self, opening: Opening) -> list[int]:
        """Where the index has the message's anchors. Without any, no correction can cover it."""
        if not len(known := self._index()["anchors"]):
            return []
        places = known.searchsorted(np.array(opening.anchors, np.uint32))
        found = known.take(places, mode="clip").tolist()
        return [*compress(places.tolist(), map(eq, found, opening.anchors))]

    def candidates(
        self, opening: Opening, places: Sequence[int], mailboxes: Sequence[int]
    ) -> list[int]:
        """The rows that may cover the message, of these mailboxes, the OPERATOR or the SITE."""
        index, spans = self._index(), []
        keys, starts, shorts = index["keys"].data, index["starts"].data, [*map(_short, mailboxes)]
        for place in places:
            first, end = starts[place], starts[place + 1]
            anchor = keys[first] >> 32
            for short in shorts:
                start = bisect_left(keys, key := anchor << 32 | short, first, end)
                if start < end and keys[start] == key:
                    span = slice(start, bisect_right(keys, key, start, end))
                    spans.append((span, anchor == identity_anchor(opening.identity)))
        if not spans:
            return []
        # Many corrections have one text between them, and each text is compared only once.
        rows, texts = index["rows"].data, index["texts"].data
        prints, own = (
            index["prints"].data.cast("B")[BITMAP.start :],
            int.from_bytes(opening.bitmap()),
        )
        near = {
            text
            for text in set[int]().union(*[texts[span] for span, _ in spans])
            if may_be_near(int.from_bytes(prints[text * SIZE : text * SIZE + _BITMAP_SIZE]), own)
        }
        found = {
            row
            for span, same in spans
            if near or same
            for row, text in zip(rows[span], texts[span], strict=True)
            if same or text in near
        }
        return [*found]

    def covering(self, copy: Fingerprint, rows: Sequence[int]) -> list[Correction]:
        """Those of the `candidates` that cover the message."""
        index, found = self._index(), []
        judged: dict[tuple[bytes, bool], Fingerprint | None] = {}  # many move the same message
        owners, times, labels = (
            index[name].take(rows).tolist() for name in ("mailboxes", *_COLUMNS[:2])
        )
        for row, owner, time, spam in zip(rows, owners, times, labels, strict=True):
            if (key := (index["prints"][row].tobytes(), spam)) not in judged:
                stored = unpack(key[0])
                judged[key] = stored if stored and covers(stored, spam, copy) else None
            if corrected := judged[key]:
                closeness = corrected.identity == copy.identity, corrected.seal == copy.seal
                found.append(Correction(*closeness, time, not spam, owner, corrected.identity))
        return found

    def arrays(self) -> Arrays:
        index = self._index()
        return {name: index[name] for name in _COLUMNS} if self._unowned else index

    def is_sound(self) -> bool:
        """Whether the index in restored arrays is the one that their corrections give."""
        index, made = self._index(), _build(self._changing())
        return all(np.array_equal(index[name], made[name]) for name in made)

    def _limit(self) -> int:
        return max(min(ROOM // (len(self._entries or ()) or 1), MAX_CORRECTIONS), 1)

    def _changing(self) -> dict[int, list[_Entry]]:
        if self._entries is None:
            index = self._index()
            owners, starts = (a.tolist() for a in np.unique(index["mailboxes"], return_index=True))
            parts = zip(owners, starts, [*starts[1:], None], strict=False)
            self._entries = {owner: _entries(index, start, end) for owner, start, end in parts}
        self._arrays = None
        return self._entries

    def _index(self) -> Arrays:
        if self._arrays is None:
            self._arrays = _build(self._entries or {})
        return self._arrays


def _short(mailbox: int) -> int:
    """31 bits of a mailbox's key. OPERATOR and SITE stay unique."""
    return mailbox & 0x7FFFFFFF | 2 if mailbox > SITE else mailbox


def _entries(arrays: Arrays, start: int, end: int | None) -> list[_Entry]:
    times, labels, prints = (arrays[name][start:end] for name in _COLUMNS)
    padded = (each.tobytes().ljust(SIZE, b"\0") for each in prints)
    return list(zip(times.tolist(), (~labels).tolist(), padded, strict=True))


def _build(by_mailbox: dict[int, list[_Entry]]) -> Arrays:
    owners = sorted(by_mailbox)
    entries = [entry for owner in owners for entry in by_mailbox[owner]]
    counts = [len(by_mailbox[owner]) for owner in owners]
    mailboxes = np.array(owners, np.uint64).repeat(counts)
    shorts = np.array([*map(_short, owners)], np.uint64).repeat(counts)
    times = np.array([entry[0] for entry in entries], np.float64)
    prints = np.frombuffer(b"".join([entry[2] for entry in entries]), np.uint8).reshape(-1, SIZE)
    by_age = times.argsort(kind="stable").astype(np.int32)
    anchors = prints[by_age, ANCHORS].copy().view("<u4").ravel()
    rows = by_age.repeat(MAX_ANCHORS)[anchors != 0]
    anchors = anchors[anchors != 0]
    # A key is an anchor and then whose corrections it finds.
    keys, rows, newer = _sorted(anchors.astype(np.uint64) << 32 | shorts[rows], rows)
    shared = (newer < _EACH_FOR_SITE) & (mailboxes[rows] != OPERATOR)
    by_age = times[rows[shared]].argsort(kind="stable")
    site_keys, site_rows, site_newer = _sorted(
        keys[shared][by_age] >> 32 << 32 | SITE, rows[shared][by_age]
    )
    own, site = newer < _PER_ANCHOR, site_newer < MOST_FOR_SITE
    keys, rows, _ = _sorted(
        np.append(keys[own], site_keys[site]), np.append(rows[own], site_rows[site])
    )
    anchors = (keys >> 32).astype(np.uint32)
    starts = np.diff(anchors, prepend=np.uint32(0)).nonzero()[0]
    firsts: dict[bytes, int] = {}
    texts = [firsts.setdefault(entry[2][BITMAP], row) for row, entry in enumerate(entries)]
    return {
        "mailboxes": mailboxes,
        "times": times,
        "labels": np.array([not entry[1] for entry in entries], np.bool_),
        "prints": prints,
        "anchors": anchors[starts],
        "starts": np.append(starts, len(keys)).astype(np.int32),  # of each anchor's keys
        "keys": keys,
        "rows": rows,
        "texts": np.array(texts, np.int32)[rows],  # the first row with the same bitmap
    }


def _sorted(keys: NDArray[Any], rows: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    """Both in the keys' order, and for each how many with the same key follow it."""
    order = keys.argsort(kind="stable")
    keys = keys[order]
    return keys, rows[order], keys.searchsorted(keys, "right") - np.arange(len(keys)) - 1
