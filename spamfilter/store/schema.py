"""Making a database, and bringing an older one up to date."""

import sqlite3
import time
from collections.abc import Sequence
from pathlib import Path

from spamfilter.store.state_files import StateError, explained, is_busy, transaction

_SCRUB_SECONDS = 600.0  # a backup or a rebuild reads for minutes


class NewerFormat(StateError):
    def __init__(self, path: Path, found: int, known: int) -> None:
        super().__init__(
            f"{path}: has format {found}, and this version of spamfilter knows up to {known}. "
            "Upgrade spamfilter."
        )


def format_of(database: sqlite3.Connection, path: Path, steps: Sequence[str]) -> int:
    """The database's format; 0 if it is still empty. Refuses one that `steps` do not reach."""
    found: int = database.execute("PRAGMA user_version").fetchone()[0]
    if found > len(steps):
        raise NewerFormat(path, found, len(steps))
    return found


def migrate(database: sqlite3.Connection, path: Path, steps: Sequence[str], page: int) -> None:
    """Step N is the SQL that turns format N into N + 1. All that are due apply, or none."""
    if format_of(database, path, steps) == len(steps):
        return
    database.execute(f"PRAGMA page_size = {page}")
    database.execute("PRAGMA auto_vacuum = INCREMENTAL")
    _use_wal(database)
    with transaction(database):
        for step in steps[format_of(database, path, steps) :]:
            for statement in step.split(";\n"):
                database.execute(statement)
        database.execute(f"PRAGMA user_version = {len(steps)}")


def _use_wal(database: sqlite3.Connection) -> None:
    # SQLite does not wait for this lock by itself, so of two first users one would fail.
    deadline = time.monotonic() + database.execute("PRAGMA busy_timeout").fetchone()[0] / 1000
    while True:
        try:
            database.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if not is_busy(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def used_bytes(database: sqlite3.Connection) -> int:
    size: int = database.execute(
        "SELECT (page_count - freelist_count) * page_size"
        " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    ).fetchone()[0]
    return size


def scrub(database: sqlite3.Connection, path: Path) -> None:
    """Leaves nothing that was deleted in the file's free space or in its write-ahead log."""
    with explained(path):
        database.execute("PRAGMA secure_delete = ON")
        database.execute("VACUUM")
        deadline = time.monotonic() + _SCRUB_SECONDS
        while database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            if time.monotonic() > deadline:
                raise StateError(f"{path}: another process keeps reading it. Try again.")
            time.sleep(0.05)


def shrink(database: sqlite3.Connection) -> None:
    """Gives unused pages back to the disk, once they are 8 MiB."""
    unused = "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size"
    if database.execute(unused).fetchone()[0] > 8 << 20:
        database.executescript("PRAGMA incremental_vacuum")
