"""The model file: the filter's arrays as they stood at one position of one ledger.

magic, format, length of the header, XXH3 of all that follows   (24 bytes, little-endian)
the header, as JSON
the arrays, each starting on a multiple of 64 bytes

Every format must keep those 24 bytes. The checksum's seed is the format less one, so that a newer
format can be told from a damaged number.
"""

import math
import os
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import xxhash
from numpy.lib.format import descr_to_dtype, dtype_to_descr
from numpy.typing import NDArray

from spamfilter.store import state_files
from spamfilter.store.schema import NewerFormat

FORMAT = 2  # format 1 lacks the mailboxes' arrays
_MAGIC = b"SFTABLES"
_PREFIX = struct.Struct("<8sIIQ")
_ALIGNMENT = 64
MAX_BYTES = 1 << 29  # the model file takes some 20 MB, and up to 35 KB more for each mailbox


class ModelHeader(msgspec.Struct, frozen=True):
    ledger: str  # its id
    position: int  # the last event that the arrays hold
    arrays: dict[str, tuple[Any, tuple[int, ...]]]  # numpy's description of the type; the shape
    # While a rebuild is under way, `position` stays before it, and the arrays also hold the samples
    # after it up to this event.
    through: int = 0

    @property
    def last_event(self) -> int:
        return max(self.position, self.through)


class DamagedModel(state_files.StateError):
    def __init__(self, path: Path, cause: str = "is damaged") -> None:
        super().__init__(f"{path}: {cause}. Run `spamfilter rebuild`.")


def write(
    path: Path, ledger: str, position: int, arrays: Mapping[str, NDArray[Any]], through: int = 0
) -> None:
    """Replaces the file in one step. The caller holds the lock on the model file."""
    shapes = {name: (dtype_to_descr(array.dtype), array.shape) for name, array in arrays.items()}
    header = msgspec.json.encode(ModelHeader(ledger, position, shapes, through))
    draft = path.with_suffix(".new")
    try:
        with open(state_files.create(draft), "wb") as file:
            checksum = xxhash.xxh3_64(header, seed=FORMAT - 1)
            file.write(bytes(_PREFIX.size) + header)
            for array in arrays.values():
                padding = bytes(-file.tell() % _ALIGNMENT)
                for piece in (padding, np.ravel(array).view(np.uint8).data):
                    checksum.update(piece)
                    file.write(piece)
            file.seek(0)
            file.write(_PREFIX.pack(_MAGIC, FORMAT, len(header), checksum.intdigest()))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read(path: Path) -> bytes:
    """A copy of the file, so that what `parse` has checked cannot change afterwards."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        size = os.fstat(descriptor).st_size
        if not 0 < size <= MAX_BYTES:
            raise DamagedModel(path)
        return os.read(descriptor, size)
    finally:
        os.close(descriptor)


def parse(data: bytes | memoryview, path: Path) -> tuple[ModelHeader, dict[str, NDArray[Any]]]:
    """Checks the file's content and gives views of it. Raises DamagedTables or NewerFormat."""
    content = memoryview(data)
    try:
        magic, version, length, checksum = _PREFIX.unpack_from(content)
        found = xxhash.xxh3_64_intdigest(content[_PREFIX.size :], seed=version - 1)
        if not version or (magic, checksum) != (_MAGIC, found):
            raise DamagedModel(path)
        if version > FORMAT:
            raise NewerFormat(path, version, FORMAT)
        offset = _PREFIX.size + length
        header = msgspec.json.decode(content[_PREFIX.size : offset], type=ModelHeader)
        arrays = {}
        for name, (description, shape) in header.arrays.items():
            offset += -offset % _ALIGNMENT
            array = np.frombuffer(content, descr_to_dtype(description), math.prod(shape), offset)
            arrays[name] = array.reshape(shape)
            offset += array.nbytes
        return header, arrays
    # numpy reads a type's description as Python, hence SyntaxError.
    except (
        ValueError,
        TypeError,
        struct.error,
        OverflowError,
        SyntaxError,
        RecursionError,
    ) as error:
        raise DamagedModel(path) from error
