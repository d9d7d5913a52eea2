"""The people to whom users have written, as keyed hashes of their addresses.

One process writes: the trainer, as it reads Sent folders. Workers only read. The file is a version
mark, a random key, and 8-byte hashes, from the least to the most recently written to.
"""

import hashlib
import logging
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy
from numpy.typing import NDArray

from spamfilter.errors import SpamfilterError
from spamfilter.rules.sender_lists import canonical
from spamfilter.store import state_files
from spamfilter.store.erased import Erased, mark_of_hash

log = logging.getLogger(__name__)

FILE_NAME = "correspondents"
MAX_ADDRESSES = 500_000  # 4 MB; a guess at 1,000 users with 500 correspondents each
CHECK_INTERVAL = 1.0  # seconds between a reader's looks at the file

_MARK = b"sfcorr\x00\x01"  # the last byte is the format's version
_HEADER = len(_MARK) + 16
_HASH = numpy.dtype("<u8")
MAX_BYTES = _HEADER + MAX_ADDRESSES * _HASH.itemsize


class Damaged(SpamfilterError):
    """The file cannot be understood."""


class Correspondents:
    """Creates nothing until `add` is called."""

    def __init__(self, state_dir: Path) -> None:
        self._path = state_dir / FILE_NAME
        self._key = b""
        self._sorted: NDArray[numpy.uint64] = numpy.empty(0, _HASH)
        self._version: tuple[int, int, int] | None = None
        self._next_check = 0.0
        self._problem = ""

    def knows(self, address: str) -> bool:
        """Whether a user has written to `address`. Never raises: a damaged file knows no one."""
        if (now := time.monotonic()) >= self._next_check:
            self._next_check = now + CHECK_INTERVAL
            self._follow()
        if not address or not len(self._sorted):
            return False
        wanted = _hashes([address], self._key)
        return bool(self._sorted.take(self._sorted.searchsorted(wanted), mode="clip") == wanted)

    def add(self, addresses: Iterable[str]) -> None:
        """Rewrites the file, so pass a batch. Leave out the writer's own addresses. Past
        MAX_ADDRESSES, those written to longest ago are dropped."""
        key, known = self._read()
        new = numpy.unique(_hashes(addresses, key))
        self._write(key, known, numpy.concatenate([known[~numpy.isin(known, new)], new]))

    def remove(self, addresses: Iterable[str]) -> None:
        """For an address whose mail a user has since junked."""
        key, known = self._read()
        self._write(key, known, known[~numpy.isin(known, _hashes(addresses, key))])

    def erase(self, erased: Erased) -> None:
        with suppress(Damaged):
            self.remove(erased.spellings)
            if (left := without(content := self.content(), erased)) != content:
                with state_files.explained(self._path):
                    state_files.replace(self._path, left)

    def content(self) -> bytes:
        """The file's bytes, or none."""
        with state_files.explained(self._path), suppress(FileNotFoundError):
            return self._path.read_bytes()
        return b""

    def _read(self) -> tuple[bytes, NDArray[numpy.uint64]]:
        try:
            data = self._path.read_bytes()
        except FileNotFoundError:
            data = _MARK + os.urandom(_HEADER - len(_MARK))
        except OSError as error:
            raise SpamfilterError(f"{self._path}: {error.strerror}") from None
        if not data.startswith(_MARK) or len(data) < _HEADER or len(data) % _HASH.itemsize:
            raise Damaged(
                f"{self._path}: damaged, or written by a newer version. Delete it to start anew."
            )
        return data[len(_MARK) : _HEADER], numpy.frombuffer(data, _HASH, offset=_HEADER)

    def _write(self, key: bytes, old: NDArray[numpy.uint64], new: NDArray[numpy.uint64]) -> None:
        if numpy.array_equal(old, new):
            return
        with state_files.explained(self._path):
            hashes = new[-MAX_ADDRESSES:].astype(_HASH).tobytes()
            state_files.replace(self._path, _MARK + key + hashes)
        self._next_check = 0.0

    def _follow(self) -> None:
        try:
            status = self._path.stat()
            version = (status.st_ino, status.st_mtime_ns, status.st_size)
        except OSError:
            version = None
        if version != self._version:
            try:
                self._key, known = self._read()
                self._version, self._sorted, self._problem = version, numpy.sort(known), ""
            except SpamfilterError as error:
                # Any other fault, such as a lack of descriptors, may pass with the file unchanged.
                if isinstance(error, Damaged):
                    self._version, self._sorted = version, numpy.empty(0, _HASH)
                if str(error) != self._problem:
                    log.warning("%s", error)
                self._problem = str(error)


def marks(content: bytes, addresses: Iterable[str]) -> list[bytes]:
    """What erases `addresses` from a list with the key of this one."""
    if not content.startswith(_MARK):
        return []
    hashes = _hashes(addresses, content[len(_MARK) : _HEADER])
    return [mark_of_hash(each.tobytes()) for each in hashes]


def without(content: bytes, erased: Erased) -> bytes:
    hashes = (content[at : at + 8] for at in range(_HEADER, len(content), 8))
    return content[:_HEADER] + b"".join(each for each in hashes if not erased.has_hash(each))


def _hashes(addresses: Iterable[str], key: bytes) -> NDArray[numpy.uint64]:
    encoded = (canonical(address).encode(errors="replace") for address in addresses if address)
    digests = (hashlib.blake2b(text, key=key, digest_size=8).digest() for text in encoded)
    return numpy.frombuffer(b"".join(digests), _HASH)
