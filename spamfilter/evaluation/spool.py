"""A list kept in a temporary file, so that memory does not grow with the mail."""

import os
import pickle
import tempfile
import weakref
from array import array
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

T = TypeVar("T")


class Spool(Sequence[T]):
    """Items can be appended and indexed. The file has no name, and goes with the spool."""

    def __init__(self, items: Iterable[T] = ()) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._ends = array("q", [0])
        for item in items:
            self.append(item)

    def append(self, item: T) -> None:
        self._ends.append(self._ends[-1] + self._file.write(pickle.dumps(item, protocol=5)))

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __getitem__(self, index: Any) -> Any:
        position = range(len(self))[index]
        start, end = self._ends[position], self._ends[position + 1]
        self._file.flush()
        return pickle.loads(os.pread(self._file.fileno(), end - start, start))


class SpoolView(Sequence[Any]):
    """The items at some positions of a sequence, or a `part` of each, read only when asked for."""

    def __init__(
        self,
        items: Sequence[Any],
        positions: Sequence[int],
        part: Callable[[Any], Any] = lambda item: item,
    ) -> None:
        self._items, self._positions, self._part = items, positions, part

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: Any) -> Any:
        return self._part(self._items[self._positions[index]])
