"""The mailboxes of erased people. Their files may still be there, but are left alone."""

import math
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from spamfilter.store import erased, schema, state_files, voting
from spamfilter.store.erased import Erased
from spamfilter.store.history.blocks import Blocks
from spamfilter.training.learner import Learner
from spamfilter.training.mailbox_names import user_of
from spamfilter.training.maildirs import index
from spamfilter.training.maildirs.discovery import PARTS

_LOOK_EVERY = 1.0  # seconds
_WAIT = 600.0  # seconds; the trainer may itself be waiting for the ledger
_FOLDERS = "SELECT id FROM folders WHERE is_theirs(root)"
_ROWS = {
    "stories": f"id IN (SELECT story FROM files WHERE folder IN ({_FOLDERS}))",
    "files": f"folder IN ({_FOLDERS})",
    "folders": "is_theirs(root)",
    "troubles": "is_theirs(owner) OR is_theirs(path) OR names_them(text)",
    "deliveries": "is_theirs(mailbox) OR names_them(address)",
}


class NewErasure(Exception):
    """What the trainer has in memory may name an erased person, so it must begin again."""


class ErasedMailboxes:
    """Tells whose mailbox has had no mail since they were erased. New mail shows it is in use."""

    def __init__(self, learner: Learner, folders: index.FolderIndex) -> None:
        self._store, self._history, self._index = learner.writer, learner.history, folders
        self._cleaned = folders.noted("cleaned")
        with (ledger := self._store.ledger).reading():
            self._version, self.marks = erased.version(ledger), Erased.read(ledger)
            lists = voting.addresses(ledger)
        # The times of the erasures that mail has followed. A list outlasts the history.
        self._returned = {-math.inf, *map(self.marks.source_until, lists)}
        self._row: int | None = None  # of the history, from which on it has yet to be read
        self._next_look = 0.0
        self._listed: dict[str, float] = {}  # the directories that had no new mail, and their times

    def check(self) -> None:
        """Call it within each transaction on the index, so that none can undo an erasure."""
        now = self._store.ledger.read(erased.version), self._index.noted("cleaned")
        if now != (self._version, self._cleaned):
            raise NewErasure

    def is_left_alone(self, mailbox: str) -> bool:
        if (since := self.marks.source_until(mailbox)) in self._returned:
            return False
        if time.monotonic() >= self._next_look:
            self._read_history()
        elsewhere = self._store.sent_elsewhere(user_of(mailbox), 1)
        if any(when > since for when, _ in elsewhere) or self._has_new_file(mailbox, since):
            self._returned.add(since)
        return since not in self._returned

    def _read_history(self) -> None:
        self._next_look = time.monotonic() + _LOOK_EVERY
        rows = Blocks(self._history.query)
        if self._row is None or self._row > rows.last + 1:
            self._row = rows.first_since(min(self.marks.times.values()))
        query = "SELECT recipients, max(time) FROM messages WHERE id BETWEEN ? AND ? GROUP BY 1"
        for recipients, when in self._history.query(query, self._row, rows.last):
            times = map(self.marks.until, recipients.split())
            self._returned.update(since for since in times if since < when)
        self._row = rows.last + 1

    def _has_new_file(self, mailbox: str, since: float) -> bool:
        """In the inbox of a Maildir, where mail may come without passing the filter."""
        for path in (f"{mailbox}/{part}" for part in PARTS if os.path.isabs(mailbox)):
            with suppress(OSError):
                if since < (changed := os.lstat(path).st_mtime) != self._listed.get(path):
                    with os.scandir(path) as files:
                        if any(it.stat(follow_symlinks=False).st_mtime > since for it in files):
                            return True
                    self._listed[path] = changed
        return False


def roots(state_dir: Path) -> list[str]:
    """The mailboxes and training folders in the trainer's index."""
    with _opened(state_dir) as database:
        query = "SELECT root FROM folders UNION SELECT owner FROM troubles WHERE owner != x''"
        return [os.fsdecode(root) for (root,) in database.execute(query)] if database else []


def erase(state_dir: Path, marks: Erased) -> None:
    """Removes their folders, files and addresses from the trainer's index."""
    with _opened(state_dir) as database:
        if not (database and marks):
            return

        def names_them(value: str | bytes) -> bool:
            return marks.has(text := os.fsdecode(value)) or marks.redacted(text) != text

        database.create_function("is_theirs", 1, lambda it: marks.has_source(os.fsdecode(it)))
        database.create_function("names_them", 1, names_them)
        with state_files.transaction(database):
            for table, condition in _ROWS.items():
                database.execute(f"DELETE FROM {table} WHERE {condition}")
            for (data,) in database.execute("SELECT value FROM meta WHERE key = 'set addresses'"):
                change = "UPDATE meta SET value = ? WHERE key = 'set addresses'"
                database.execute(change, (marks.redacted(os.fsdecode(data)),))
            database.execute("REPLACE INTO meta VALUES ('cleaned', ?)", (time.time(),))
        schema.scrub(database, state_dir / index.NAME)


@contextmanager
def trainer_paused(state_dir: Path) -> Iterator[None]:
    """The trainer writes the correspondents only while it holds the index's lock."""
    with _opened(state_dir) as database:
        if database:
            database.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def _opened(state_dir: Path) -> Iterator[sqlite3.Connection | None]:
    if not (path := state_dir / index.NAME).exists():
        yield None
        return
    with state_files.explained(path), closing(index.FolderIndex(state_dir).database) as database:
        database.execute(f"PRAGMA busy_timeout = {int(_WAIT * 1000)}")
        yield database
