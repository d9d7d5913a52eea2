"""The messages whose verdict a person corrected, so that their near copies get the right one."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from spamfilter.features.fingerprint import ANCHORS, MAX_ANCHORS, SIZE, unpack
from spamfilter.models.near_copy import covers
from spamfilter.models.sample import Sample

# Some 5 MB. By the time that this many have followed a correction, its campaign is long over and
# the models have learned it.
MAX_CORRECTIONS = 10_000
_PER_ANCHOR = 8  # the newest that share an anchor are found through it, which bounds a lookup
_SLOTS = 1 << 22  # of the bitmap that turns most mail away: at most 2% of it is set
_NAMES = ("times", "labels", "prints", "anchors", "rows", "bitmap")

_Entry = tuple[float, bool, bytes]  # time, whether it is ham, fingerprint


class Corrections:
    """Up to MAX_CORRECTIONS, the state depends on the samples in force and not on their order."""

    def __init__(self) -> None:
        # Either is None while only the other is up to date.
        self._entries: set[_Entry] | None = set()
        self._arrays: Mapping[str, NDArray[Any]] | None = None

    def __len__(self) -> int:
        if self._entries is None:
            return len(self._index()["times"])
        return len(self._entries)

    def learn(self, sample: Sample) -> None:
        if sample.correction and unpack(sample.fingerprint):
            entries = self._changing()
            entries.add((sample.time, not sample.spam, sample.fingerprint))
            # At once, so that the state never depends on when a node happened to save it.
            if len(entries) > MAX_CORRECTIONS:
                entries.remove(min(entries))

    def unlearn(self, sample: Sample) -> None:
        if sample.correction:
            self._changing().discard((sample.time, not sample.spam, sample.fingerprint))

    def may_cover(self, anchors: Sequence[int]) -> bool:
        """False if `verdict` would be None for the message with these anchors."""
        bitmap = self._index()["bitmap"].data
        return len(bitmap) > 0 and any(bitmap[a % _SLOTS >> 3] >> (a & 7) & 1 for a in anchors)

    def verdict(self, fingerprint: bytes) -> bool | None:
        """True for spam, False for ham, and None if no correction covers the message.

        Of several, its own comes first, then those with its sender, links and attachments, then
        the one that arrived last, then ham.
        """
        copy, index = unpack(fingerprint), self._index()
        if copy is None:
            return None
        wanted = np.frombuffer(copy.anchors, "<u4")
        starts = index["anchors"].searchsorted(wanted).tolist()
        ends = index["anchors"].searchsorted(wanted, "right").tolist()
        rows = {row for a, b in zip(starts, ends, strict=True) for row in index["rows"][a:b].data}
        found = []
        for row in rows:
            corrected = unpack(index["prints"][row].tobytes())
            spam = bool(index["labels"][row])
            if corrected and covers(corrected, spam, copy):
                own = corrected.identity == copy.identity
                found.append((own, corrected.seal == copy.seal, row, spam))
        return max(found)[-1] if found else None

    def arrays(self) -> dict[str, NDArray[Any]]:
        return dict(self._index())

    @classmethod
    def restore(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """The arrays are neither copied nor ever written to."""
        corrections = cls()
        corrections._entries = None
        corrections._arrays = {name: arrays[name] for name in _NAMES}
        return corrections

    def _changing(self) -> set[_Entry]:
        if self._entries is None:
            index = self._index()
            columns = (index["times"].tolist(), (~index["labels"]).tolist(), index["prints"])
            self._entries = {(t, ham, p.tobytes()) for t, ham, p in zip(*columns, strict=True)}
        self._arrays = None
        return self._entries

    def _index(self) -> Mapping[str, NDArray[Any]]:
        if self._arrays is None:
            self._arrays = _build(sorted(self._entries or ()))
        return self._arrays


def _build(entries: Sequence[_Entry]) -> dict[str, NDArray[Any]]:
    """The arrays for `entries`, which are sorted."""
    stored = np.frombuffer(b"".join([entry[2] for entry in entries]), np.uint8)
    stored = stored.reshape(len(entries), SIZE)
    anchors = stored[:, ANCHORS].copy().view("<u4").ravel()
    order = anchors.argsort(kind="stable")
    order = order[anchors[order] != 0]
    anchors = anchors[order]
    newest = anchors.searchsorted(anchors, "right") - np.arange(len(anchors)) <= _PER_ANCHOR
    bitmap = np.zeros(_SLOTS // 8 if entries else 0, np.uint8)
    np.bitwise_or.at(bitmap, anchors % _SLOTS >> 3, (1 << (anchors & 7)).astype(np.uint8))
    return {
        "times": np.array([entry[0] for entry in entries], np.float64),
        "labels": np.array([not entry[1] for entry in entries], np.bool_),
        "prints": stored,
        "anchors": anchors[newest],
        "rows": (order[newest] // MAX_ANCHORS).astype(np.int32),
        "bitmap": bitmap,
    }
