"""The quarantine's folder, with a file for each held message. Any process may use it at any time.

Whoever changes a file holds its lock. The room that all files take is kept in `quarantine.size`,
under that file's lock, so holding a message costs the same however many are held.
"""

import fcntl
import os
import re
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from msgspec import structs

from spamfilter.errors import SpamfilterError
from spamfilter.message.printable import printable
from spamfilter.quarantine.entry import ID, Damaged, Entry, Held, State, encode_head, time_of
from spamfilter.store import state_files
from spamfilter.store.erased import Erased

FOLDER = "quarantine"
_SIZE = "quarantine.size"
_DRAFT = ".new"
_FILE = re.compile(rf"{ID}(\.new)?")
_BLOCK = 4096  # a file counts as whole blocks, so the limit also bounds how many there are
_ABANDONED_SECONDS = 600  # a draft this old was left by a process that died
_NO_LINK = os.O_NOFOLLOW | os.O_NONBLOCK


class Full(SpamfilterError):
    """The message does not fit under the limit."""


class NotHeld(SpamfilterError):
    """There is no such message, or none for this recipient."""


class Usage(NamedTuple):
    messages: int
    bytes: int


class Removal(NamedTuple):
    removed: int  # messages that were held for the person
    kept: int  # messages from or to the person that are still held for others


class Quarantine:
    """Methods raise SpamfilterError, and only `add` makes the folder."""

    def __init__(self, state_dir: Path) -> None:
        self.folder = state_dir / FOLDER
        self.damaged: list[Damaged] = []  # the files that the last `messages` had to leave out

    def add(self, held: Held, raw: bytes, limit: int) -> None:
        """When this returns, the message is synced to disk. If it raises, nothing is held."""
        with self._explained():
            if not self.folder.exists():
                state_files.make_folder(self.folder.parent, FOLDER)
                _sync(self.folder.parent)
            path = self._write(held, raw, limit)
            try:
                _sync(self.folder)
            except OSError:
                self._unlink(path)
                raise

    def messages(self) -> Iterator[Held]:
        """All that is held, oldest first."""
        self.damaged = []
        for id in self.ids():
            try:
                if (held := self.describe(id)).places():
                    yield held
            except NotHeld:
                continue
            except Damaged as error:
                self.damaged.append(error)

    def describe(self, id: str) -> Held:
        with self._explained(), self._file(id, os.O_RDONLY) as file:
            return Entry(self.folder / id, file).held

    def get(self, id: str) -> tuple[Held, bytes]:
        with self._explained(), self._file(id, os.O_RDONLY) as file:
            entry = Entry(self.folder / id, file)
            return entry.held, entry.message()

    @contextmanager
    def changing(self, id: str) -> Iterator[Entry]:
        """Waits for others who change this message. It is removed once it is held for nobody."""
        with self._explained(), self._locked(id) as file:
            entry = Entry(self.folder / id, file)
            yield entry
            if not entry.held.places():
                self._unlink(self.folder / id)

    def delete(self, id: str, addresses: Collection[str] = ()) -> None:
        """For everyone, or for these recipients only."""
        if addresses:
            with self.changing(id) as entry:
                entry.mark(dict.fromkeys(places_for(entry.held, addresses), State.DONE))
            return
        with self._explained(), self._locked(id):
            self._unlink(self.folder / id)

    def remove_erased(self, erased: Erased) -> Removal:
        """Deletes what was held for these people, and takes them off what is held for others."""
        removed, kept = 0, 0
        for id in self.ids():
            with suppress(NotHeld, Damaged), self.changing(id) as entry:
                held = entry.held
                is_theirs = partial(erased.has, when=held.time)
                own = [at for at, to in enumerate(held.addressees) if is_theirs(to.address)]
                removed += not set(own).isdisjoint(held.places())
                if own:
                    entry.mark(dict.fromkeys(own, State.DONE))
                if left := tuple(held.addressees[place] for place in entry.held.places()):
                    kept += bool(own) or any(map(is_theirs, (held.sender, held.author, held.login)))
                    if own:
                        self._write(structs.replace(held, addressees=left), entry.message(), None)
        self._remove_drafts(time.time())
        self.recount()
        return Removal(removed, kept)

    def expire(self, before: float) -> Iterator[tuple[str, Held | None]]:
        """Deletes and gives what was held before this time. A damaged file has only its id."""
        for id in self.ids():
            if time_of(id) + 1 > before:
                break
            held = None
            with self._explained():
                try:
                    with self._locked(id, wait=False) as file:
                        with suppress(Damaged):
                            held = Entry(self.folder / id, file).held
                        self._unlink(self.folder / id)
                except (NotHeld, BlockingIOError):  # it is being released
                    continue
            yield id, held
        self._remove_drafts(time.time() - _ABANDONED_SECONDS)

    def usage(self) -> Usage:
        names, room = self._names(), 0
        with self._explained():
            for name in names:
                with suppress(FileNotFoundError):
                    room += _room(os.lstat(f"{self.folder}/{name}").st_size)
        return Usage(sum(not name.endswith(_DRAFT) for name in names), room)

    def recount(self) -> Usage:
        """`usage`, which also corrects the total after a kill, or a removal by hand."""
        with self._explained():
            if not self.folder.exists():
                return Usage(0, 0)
            with self._total() as total:
                usage = self.usage()
                _write_total(total, usage.bytes)
                return usage

    def _write(self, held: Held, raw: bytes, limit: int | None) -> Path:
        head, path = encode_head(held, raw), self.folder / held.id
        draft, size = path.with_suffix(_DRAFT), len(head) + len(raw)
        try:
            with self._total() as total:
                room = self._read_total(total) + _room(size)
                if limit is not None and room > limit:
                    raise Full(
                        f"{self.folder}: is full. Raise quarantine.max_megabytes, lower "
                        "quarantine.days, or delete messages."
                    )
                _write_total(total, room)
                file = open(state_files.create(draft), "wb")  # noqa: SIM115
                file.truncate(size)  # so that a recount sees all of it
            with file:
                fcntl.flock(file, fcntl.LOCK_EX)
                file.writelines((head, raw))
                file.flush()
                os.fsync(file.fileno())
                with self._total():  # or a recount could miss it under both names
                    draft.rename(path)
        except OSError:
            with suppress(OSError):
                self._unlink(draft)
            raise
        return path

    def _unlink(self, path: Path) -> None:
        with self._total() as total:
            room = self._read_total(total) - _room(path.lstat().st_size)
            path.unlink()
            with suppress(OSError):  # a full disk must not keep anyone from making room
                _write_total(total, max(room, 0))

    def _remove_drafts(self, before: float) -> None:
        for name in self._names():
            if name.endswith(_DRAFT):
                with self._explained(), suppress(FileNotFoundError, BlockingIOError):
                    path = self.folder / name
                    with open(os.open(path, os.O_RDONLY | _NO_LINK), "rb") as file:
                        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)  # its writer has it
                        if os.fstat(file.fileno()).st_mtime <= before:
                            self._unlink(path)

    def _names(self) -> list[str]:
        with self._explained(), suppress(FileNotFoundError):
            return sorted(filter(_FILE.fullmatch, os.listdir(self.folder)))
        return []

    def ids(self) -> list[str]:
        """Oldest first."""
        return [name for name in self._names() if not name.endswith(_DRAFT)]

    def _file(self, id: str, mode: int) -> BinaryIO:
        if re.fullmatch(ID, id):
            with suppress(FileNotFoundError):
                return open(os.open(self.folder / id, mode | _NO_LINK), "rb")
        raise NotHeld(
            f"{self.folder}: holds no message {printable(id[:40])}. It may have been released or "
            "deleted, have expired, or be on another node. See `spamfilter quarantine list`."
        )

    @contextmanager
    def _locked(self, id: str, wait: bool = True) -> Iterator[BinaryIO]:
        while True:
            with self._file(id, os.O_RDWR) as file:
                fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
                if os.fstat(file.fileno()).st_nlink:  # else it was removed or replaced meanwhile
                    yield file
                    return

    @contextmanager
    def _total(self) -> Iterator[int]:
        path = self.folder / _SIZE
        state_files.ensure(path)
        descriptor = os.open(path, os.O_RDWR | _NO_LINK)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield descriptor
        finally:
            os.close(descriptor)

    def _read_total(self, total: int) -> int:
        text = os.pread(total, 20, 0)
        return int(text) if text.isdigit() else self.usage().bytes

    @contextmanager
    def _explained(self) -> Iterator[None]:
        with state_files.explained(self.folder):
            if self.folder.is_symlink():
                raise state_files.StateError(
                    f"{self.folder}: is a symbolic link. Put the folder itself there, or mount it."
                )
            yield


def places_for(held: Held, addresses: Collection[str]) -> list[int]:
    """`held.places`, but it is an error if the message is not held for one of `addresses`."""
    for address in addresses:
        if not held.places([address]):
            raise NotHeld(f"{held.id} is not held for {printable(address)}.")
    return held.places(addresses)


def _room(size: int) -> int:
    return -(-size // _BLOCK) * _BLOCK


def _write_total(total: int, room: int) -> None:
    os.pwrite(total, b"%020d" % room, 0)


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
