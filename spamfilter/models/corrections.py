"""The messages whose verdict somebody corrected, so that their near copies can be found."""

from bisect import bisect_left, insort
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamfilter.features.fingerprint import (
    ANCHORS,
    BITMAP,
    IDENTITY,
    MAX_ANCHORS,
    SIZE,
    Fingerprint,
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

    def may_cover(self, anchors: Sequence[int]) -> bool:
        """False if `covering` would find nothing for the message with these anchors."""
        known = self._index()["anchors"]
        wanted = np.array(anchors, np.uint32)
        return bool(len(known)) and bool(
            (known.take(known.searchsorted(wanted), mode="clip") == wanted).any()
        )

    def covering(self, copy: Fingerprint, mailbox: int) -> list[Correction]:
        """Those that cover the message, of one mailbox, the OPERATOR or the SITE."""
        index = self._index()
        wanted = np.frombuffer(copy.anchors, "<u4").astype(np.uint64) << 32 | _short(mailbox)
        starts = index["keys"].searchsorted(wanted).tolist()
        ends = index["keys"].searchsorted(wanted, "right").tolist()
        if starts == ends:
            return []
        rows = np.unique(
            np.concatenate([*map(index["rows"].__getitem__, map(slice, starts, ends))])
        )
        prints = index["prints"][rows]
        itself = (prints[:, IDENTITY] == np.frombuffer(copy.identity, np.uint8)).all(1)
        found = []
        for row in rows[itself | may_be_near(prints[:, BITMAP], copy)].tolist():
            corrected, owner = unpack(index["prints"][row].tobytes()), int(index["mailboxes"][row])
            spam, time = bool(index["labels"][row]), float(index["times"][row])
            if corrected and mailbox in (owner, SITE) and covers(corrected, spam, copy):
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


def _short(mailbox: Any) -> Any:
    """32 bits of a mailbox's key, or of an array of them. OPERATOR and SITE stay unique."""
    return mailbox & 0xFFFFFFFF | (mailbox > SITE) * np.uint64(2)


def _entries(arrays: Arrays, start: int, end: int | None) -> list[_Entry]:
    times, labels, prints = (arrays[name][start:end] for name in _COLUMNS)
    padded = (each.tobytes().ljust(SIZE, b"\0") for each in prints)
    return list(zip(times.tolist(), (~labels).tolist(), padded, strict=True))


def _build(by_mailbox: dict[int, list[_Entry]]) -> Arrays:
    owners = sorted(by_mailbox)
    entries = [entry for owner in owners for entry in by_mailbox[owner]]
    mailboxes = np.array(owners, np.uint64).repeat([len(by_mailbox[owner]) for owner in owners])
    times = np.array([entry[0] for entry in entries], np.float64)
    prints = np.frombuffer(b"".join([entry[2] for entry in entries]), np.uint8).reshape(-1, SIZE)
    by_age = times.argsort(kind="stable").astype(np.int32)
    anchors = prints[by_age, ANCHORS].copy().view("<u4").ravel()
    rows = by_age.repeat(MAX_ANCHORS)[anchors != 0]
    anchors = anchors[anchors != 0]
    # A key is an anchor and then whose corrections it finds.
    keys, rows, newer = _sorted(anchors.astype(np.uint64) << 32 | _short(mailboxes)[rows], rows)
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
    return {
        "mailboxes": mailboxes,
        "times": times,
        "labels": np.array([not entry[1] for entry in entries], np.bool_),
        "prints": prints,
        "anchors": anchors[np.diff(anchors, prepend=np.uint32(0)) != 0],
        "keys": keys,
        "rows": rows,
    }


def _sorted(keys: NDArray[Any], rows: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    """Both in the keys' order, and for each how many with the same key follow it."""
    order = keys.argsort(kind="stable")
    keys = keys[order]
    return keys, rows[order], keys.searchsorted(keys, "right") - np.arange(len(keys)) - 1
