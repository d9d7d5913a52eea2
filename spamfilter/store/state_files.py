"""Files in the state folder. Whoever makes one, it takes the folder's owner, group and privacy.

Others get no access, and the group gets what it has on the folder. No symbolic link is followed,
since root may be working in a folder that another user can write to.
"""

import errno
import fcntl
import os
import sqlite3
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from spamfilter.errors import SpamfilterError

LEDGER = "ledger.db"
MODEL_FILE = "tables"
LOCK = "tables.lock"
REBUILD_LOCK = "refit.lock"
HISTORY = "history/history.db"
OLDEST_SQLITE = (3, 24, 0)  # the first with ON CONFLICT DO UPDATE


class StateError(SpamfilterError):
    """The state cannot be read or written at present."""


def make_folder(state_dir: Path, name: str = "") -> Path:
    """Makes the state folder and, within it, the folder `name`, where its group may write."""
    # Closed to our own group too, which on some systems is that of every user.
    state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    _make_once(state_dir / name, _new_folder)
    return state_dir / name


def create(draft: Path) -> int:
    """Opens a new file for writing, in place of any that a writer before us has left."""
    draft.unlink(missing_ok=True)
    descriptor = os.open(draft, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
    parent = draft.parent.stat()
    _hand_over(descriptor, parent, 0o600 | parent.st_mode & 0o060)
    return descriptor


def ensure(path: Path) -> None:
    _make_once(path, _new_file)


def replace(path: Path, content: bytes) -> None:
    """Writes the file whole and durably, or not at all. For one writer at a time."""
    draft = path.with_suffix(".new")
    with open(create(draft), "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def ensure_database(path: Path) -> None:
    """`ensure`, but a new file must not inherit the -wal and -shm of one that was removed."""

    def new_database(draft: Path) -> None:
        remove_database(path)
        _new_file(draft)

    _make_once(path, new_database)


def _make_once(path: Path, make: Callable[[Path], None]) -> None:
    """Gives it its name only when it has its owner and mode, since what others then make in it or
    beside it copies them. A draft's name begins with a dot."""
    if os.path.lexists(path):
        return
    draft = path.with_name(f".{path.name}.new")
    descriptor = os.open(path.parent, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        if not os.path.lexists(path):
            make(draft)
            draft.rename(path)
    except OSError as error:
        error.filename = os.fspath(draft if os.path.lexists(draft) else path)
        raise
    finally:
        os.close(descriptor)


def _new_file(draft: Path) -> None:
    os.close(create(draft))


def _new_folder(draft: Path) -> None:
    with suppress(FileNotFoundError):
        draft.rmdir()
    draft.mkdir(mode=0o700)
    descriptor = os.open(draft, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        parent = draft.parent.stat()
        _hand_over(descriptor, parent, 0o2770 if parent.st_mode & stat.S_IXGRP else 0o700)
    finally:
        os.close(descriptor)


def _hand_over(descriptor: int, parent: os.stat_result, mode: int) -> None:
    try:
        os.fchown(descriptor, parent.st_uid if os.geteuid() == 0 else -1, parent.st_gid)
    except OSError:
        mode &= 0o700  # the file is in our own group, which the folder's mode does not speak of
    with suppress(PermissionError):  # some file systems have no modes
        os.fchmod(descriptor, mode)


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[bool]:
    """Takes the lock file `path`, and gives whether it could. A process that dies lets go of it."""
    ensure(path)
    descriptor = os.open(path, os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            taken = True
        except BlockingIOError:
            taken = False
        yield taken
    finally:
        os.close(descriptor)


def is_locked(path: Path, *, wait: bool = False) -> bool:
    """Whether anyone holds the lock file `path`. With `wait`, it returns once nobody does."""
    with suppress(FileNotFoundError):
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            return True
        finally:
            os.close(descriptor)
    return False


def require_sqlite() -> None:
    """Raises StateError if the SQLite library that Python uses is too old."""
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        needed = ".".join(map(str, OLDEST_SQLITE))
        raise StateError(
            f"this Python uses SQLite {sqlite3.sqlite_version}, and spamfilter needs {needed} or "
            "later. Upgrade the system's SQLite library, or use a Python that has a newer one."
        )


def connect(state_dir: Path, name: str, wait: float) -> sqlite3.Connection:
    """Opens a database that exists, in autocommit mode, waiting up to `wait` seconds for locks.

    SQLite gives its -wal and -shm files the database's mode and, under root, its owner.
    """
    require_sqlite()
    path = state_dir.resolve() / name
    database = sqlite3.connect(
        f"{path.as_uri()}?mode=rw",
        timeout=wait,
        isolation_level=None,
        check_same_thread=False,
        uri=True,
    )
    # SQLite resolves links and then opens with O_NOFOLLOW, so its own answer cannot be raced.
    database.text_factory = os.fsdecode
    if database.execute("PRAGMA database_list").fetchone()[2] != str(path):
        database.close()
        raise StateError(f"{path}: is behind a symbolic link. Put the file itself there.")
    database.text_factory = str
    database.execute("PRAGMA trusted_schema = OFF")
    return database


def inode(path: Path) -> int:
    """0 if there is no such file."""
    with explained(path), suppress(FileNotFoundError):
        return path.stat().st_ino
    return 0


class _Closable(Protocol):
    def close(self) -> None: ...


T = TypeVar("T", bound="_Closable | None")


class Reopening(Generic[T]):
    """A database that is opened when first used, and again if its file is replaced or removed."""

    def __init__(self, path: Path, connect: Callable[[], T]) -> None:
        self._path, self._connect = path, connect
        self._open: T | None = None
        self._inode = 0

    @property
    def is_open(self) -> bool:
        return self._open is not None

    def is_current(self) -> bool:
        """Whether the file that was last opened is still at the path."""
        return 0 != self._inode == inode(self._path)

    def get(self) -> T:
        if self._open is None or not self.is_current():
            self.close()
            self._inode = inode(self._path)
            self._open = self._connect()
            self._inode = self._inode or inode(self._path)
        return self._open

    def close(self) -> None:
        if self._open is not None:
            self._open.close()
        self._open = None


def remove_database(path: Path) -> None:
    for suffix in ("-wal", "-shm", "-journal", ""):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


@contextmanager
def transaction(database: sqlite3.Connection, *, write: bool = True) -> Iterator[None]:
    database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    try:
        yield
        database.execute("COMMIT")
    finally:
        database.rollback()


def is_damage(error: BaseException) -> bool:
    return _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def is_busy(error: BaseException) -> bool:
    return _code(error) == sqlite3.SQLITE_BUSY


def is_full(error: BaseException) -> bool:
    number = getattr(error.__cause__, "errno", None)
    return _code(error) == sqlite3.SQLITE_FULL or number in (errno.ENOSPC, errno.EDQUOT)


def _code(error: BaseException) -> int:
    error = (isinstance(error, StateError) and error.__cause__) or error
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turns what the disk or SQLite raises about `path` into a StateError with a cure."""
    try:
        yield
    except OSError as error:
        raise StateError(
            f"{error.filename or path}: {error.strerror}. {_cure(error, path)}"
        ) from error
    except sqlite3.DatabaseError as error:
        raise StateError(f"{path}: {error}. {_cure(error, path)}") from error


def _cure(error: Exception, path: Path) -> str:
    number, code = getattr(error, "errno", None), _code(error)
    if number in (errno.EMFILE, errno.ENFILE):
        return "Raise the limit on open files."
    if is_damage(error) and path.match(HISTORY):
        return "The daemon begins a new history by itself."
    if is_damage(error):
        return "Put back a backup with `spamfilter restore`, or move the file away and train anew."
    if is_busy(error):
        return "Another process has held it for too long. Try again."
    if number in (errno.EACCES, errno.EPERM, errno.EROFS) or code in (
        sqlite3.SQLITE_READONLY,
        sqlite3.SQLITE_CANTOPEN,
    ):
        return "Run this as root or as the state folder's owner, or set state_dir."
    if number in (errno.EEXIST, errno.ENOTDIR, errno.ELOOP, errno.EISDIR):
        return "Move it away, or set state_dir to a folder."
    if number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO) or code in (
        sqlite3.SQLITE_FULL,
        sqlite3.SQLITE_IOERR,  # which is also how SQLite reports a quota, or no room for its -shm
    ):
        return "Check that the disk has room and is sound. What was learned before is kept."
    if code == sqlite3.SQLITE_ERROR:
        return f"Please report this, and that SQLite's version is {sqlite3.sqlite_version}."
    return "What was learned before is kept."
