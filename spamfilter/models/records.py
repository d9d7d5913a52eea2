"""A map from 64-bit keys to bytes that is read straight from arrays, however large it is."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

_EMPTY: Mapping[str, NDArray[Any]] = {
    "keys": np.empty(0, np.uint64),
    "offsets": np.zeros(1, np.int64),
    "data": np.empty(0, np.uint8),
}


class Records:
    """An absent record is an empty one. Changes are kept aside until `arrays` merges them."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]] = _EMPTY) -> None:
        """The arrays are neither copied nor ever written to."""
        self._use(arrays)
        self.size = len(self._data)  # of all records, in bytes

    def get(self, key: int) -> bytes | memoryview:
        if key in self._changed:
            return self._changed[key]
        at = bisect_left(self._keys, key)
        if at == len(self._keys) or self._keys[at] != key:
            return b""
        return self._data[self._offsets[at] : self._offsets[at + 1]]

    def put(self, key: int, record: bytes) -> None:
        self.size += len(record) - len(self.get(key))
        self._changed[key] = record

    def items(self) -> Iterator[tuple[int, memoryview]]:
        self.arrays()
        for at, key in enumerate(self._keys):
            yield key, self._data[self._offsets[at] : self._offsets[at + 1]]

    def arrays(self) -> dict[str, NDArray[Any]]:
        if self._changed:
            self._use(self._merged())
        return dict(self._arrays)

    def _use(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self._arrays = {name: arrays[name] for name in _EMPTY}
        self._keys, self._offsets, self._data = (each.data for each in self._arrays.values())
        self._changed: dict[int, bytes] = {}

    def _merged(self) -> dict[str, NDArray[Any]]:
        """Takes a step in Python for each changed record, and none for the others."""
        changed = sorted(self._changed.items())
        pieces: list[bytes | memoryview] = []
        stays, done = np.ones(len(self._keys), np.bool_), 0
        for key, record in changed:
            at = bisect_left(self._keys, key)
            pieces += (self._data[self._offsets[done] : self._offsets[at]], record)
            done = at
            if at < len(self._keys) and self._keys[at] == key:
                stays[at], done = False, at + 1
        pieces.append(self._data[self._offsets[done] :])
        new = np.array([(key, len(x)) for key, x in changed if x], np.uint64).reshape(-1, 2)
        keys = self._arrays["keys"][stays]
        places = keys.searchsorted(new[:, 0])
        sizes = np.insert(np.diff(self._arrays["offsets"])[stays], places, new[:, 1])
        return {
            "keys": np.insert(keys, places, new[:, 0]),
            "offsets": np.append(0, sizes.cumsum()),
            "data": np.frombuffer(b"".join(pieces), np.uint8),
        }
