"""The trainer's memory of folders and files, so that a restart reads no message again.

It holds file names, digests and addresses, and no text. If it is lost, the mail is read anew.
"""

import os
import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from spamfilter.store import schema, state_files
from spamfilter.training.autolearn import DAY, MessageState
from spamfilter.training.folder_roles import category_of
from spamfilter.training.mailbox_names import IMAP
from spamfilter.training.mailbox_votes import NEVER
from spamfilter.training.maildirs.discovery import Folder, Root
from spamfilter.training.settings import LearningSettings

NAME = "folders.db"
STEPS = (
    """
    CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
    CREATE TABLE folders (
        id INTEGER PRIMARY KEY, root BLOB NOT NULL, name BLOB NOT NULL, kind TEXT NOT NULL,
        inode INTEGER NOT NULL, polled INTEGER NOT NULL DEFAULT 0, gone REAL,
        found REAL, -- what the files of its first listing get; NULL once that is done
        UNIQUE (root, name, kind));
    CREATE TABLE troubles (
        owner BLOB, path BLOB, text TEXT NOT NULL, PRIMARY KEY (owner, path)) WITHOUT ROWID;
    CREATE TABLE files (
        folder INTEGER NOT NULL, key INTEGER NOT NULL, name BLOB NOT NULL, time REAL NOT NULL,
        size INTEGER NOT NULL, inode INTEGER NOT NULL, found REAL NOT NULL, gone REAL,
        lane INTEGER NOT NULL, due REAL, identity BLOB, story INTEGER, taught INTEGER NOT NULL,
        skipped TEXT, UNIQUE (folder, key));
    CREATE INDEX by_size ON files (folder, size);
    CREATE INDEX by_turn ON files (lane, due) WHERE due IS NOT NULL;
    CREATE INDEX by_departure ON files (gone) WHERE gone IS NOT NULL;
    CREATE TABLE stories (id INTEGER PRIMARY KEY, data BLOB NOT NULL, orphaned REAL)
    """,
    # Each folder's latest files are read again, for the addresses that they show.
    """
    CREATE TABLE deliveries ( -- see owners.py
        address TEXT, mailbox BLOB, identity BLOB, time REAL NOT NULL, found REAL NOT NULL,
        how INTEGER NOT NULL, credible INTEGER NOT NULL,
        PRIMARY KEY (address, mailbox, identity)) WITHOUT ROWID;
    CREATE INDEX by_mailbox ON deliveries (mailbox, address);
    UPDATE files SET identity = NULL, due = min(time, ifnull(due, time)) WHERE rowid IN (
        SELECT latest.rowid FROM folders CROSS JOIN files AS latest ON latest.rowid IN (
            SELECT rowid FROM files WHERE folder = folders.id AND gone IS NULL AND identity NOTNULL
            ORDER BY time DESC LIMIT 100)
        WHERE kind IN ('junk', 'ordinary'))
    """,
    """
    -- How far an IMAP folder has been listed
    ALTER TABLE folders ADD COLUMN cursor BLOB;
    CREATE INDEX unfetched ON files (folder, lane DESC, due) WHERE lane >= 3 AND due IS NOT NULL
    """,
)
# Files are taken by lane: what may be a correction, other changes, and then the rest by arrival.
URGENT, NEWS, BACKLOG = 2, 1, 0
UNFETCHED = 3  # is added to the lane of a message that must first be fetched over IMAP
# Mail taken from Junk to Trash can still be rescued. Few sites keep Trash for longer.
_STATE_DAYS = 60


class IndexedFile(Struct):
    """A row of `files`, and a MessageCopy."""

    folder: int
    key: int  # of the part of its name that stays when flags change
    name: bytes  # within the folder, such as cur/1700000000.host:2,S
    time: float
    size: int
    inode: int
    found: float  # when it appeared; 0 if it was there before we looked
    gone: float | None = None  # a departure is kept for a while, as it may be half of a move
    lane: int = BACKLOG
    due: float | None = None  # when to consider it next
    identity: bytes | None = None  # None until it is read
    state_key: int | None = None  # the column `story`: a row of `stories`
    learned: bool = False  # the column `taught`
    skipped: str | None = None  # why it is of no use


def _signed(inode: int) -> int:
    return inode & (1 << 63) - 1


class FolderIndex:
    """Methods raise what SQLite raises. The caller makes the transactions."""

    def __init__(self, state_dir: Path) -> None:
        self.path = state_dir / NAME
        state_files.ensure_database(self.path)
        self.inode = self.path.stat().st_ino
        self.database = state_files.connect(state_dir, NAME, wait=30.0)
        try:
            schema.migrate(self.database, self.path, STEPS, page=4096)
            # A power cut may undo the last steps, which are then taken again.
            self.database.execute("PRAGMA synchronous = NORMAL")
            self.database.execute(f"PRAGMA journal_size_limit = {8 << 20}")
        except BaseException:
            self.database.close()
            raise

    def run(self, statement: str, *values: object) -> list[Any]:
        return self.database.execute(statement, values).fetchall()

    def _files(self, which: str, *values: object) -> list[IndexedFile]:
        return [IndexedFile(*row) for row in self.run(f"SELECT files.* FROM {which}", *values)]

    def serve_ledger(self, ledger: str, now: float) -> bool:
        """Another ledger than the last, such as a restored one, has all mail learned again."""
        if other := self.noted("ledger") != ledger:
            self.run("INSERT OR REPLACE INTO meta VALUES ('ledger', ?)", ledger)
            self.run(
                "UPDATE files SET taught = 0, lane = 0, due = min(time, ?)"
                " WHERE taught AND gone IS NULL",
                now,
            )
        return bool(other)

    def note(self, key: str, value: object) -> None:
        self.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", key, value)

    def noted(self, key: str) -> Any:
        return next(iter(self.run("SELECT value FROM meta WHERE key = ?", key)), [None])[0]

    def latest(self) -> float:
        """When a file was last seen to come or go. This reads every row."""
        rows = self.run(
            "SELECT max(found) FROM files UNION ALL SELECT max(gone) FROM files"
            " UNION ALL SELECT max(orphaned) FROM stories"
        )
        return max(float(time or 0) for (time,) in rows)

    def count_vanished(self) -> None:
        self.note("vanished", (self.noted("vanished") or 0) + 1)

    def serve_reports(self, attached: str) -> None:
        """When `learning.attached` changes, the training folders are read again."""
        if (self.noted("attached") or b"") != os.fsencode(attached):
            self.note("attached", os.fsencode(attached))
            self.run(
                "UPDATE files SET skipped = NULL, taught = 0, lane = 0, due = 0 WHERE gone IS NULL"
                " AND folder IN (SELECT id FROM folders WHERE kind IN ('ham', 'spam'))"
            )

    def serve_categories(self, settings: LearningSettings, ledger: str) -> None:
        """When their settings or the ledger change, the category folders are considered again."""
        terms = ascii((settings.category_folders, settings.category_mailboxes, ledger))
        if settings.category_folders and self.noted("categories") != terms:
            self.note("categories", terms)
            for row, name in self.run("SELECT id, name FROM folders WHERE kind = 'ordinary'"):
                if category_of(os.fsdecode(name), settings):
                    again = "UPDATE files SET due = 0 WHERE folder = ? AND gone IS NULL"
                    self.run(f"{again} AND skipped IS NULL", row)

    def reread_sent(self) -> None:
        self.run(
            "UPDATE files SET identity = NULL, lane = 0, due = 0 WHERE gone IS NULL"
            " AND folder IN (SELECT id FROM folders WHERE kind = 'sent')"
        )

    def register(self, root: Root, folders: list[Folder], now: float) -> dict[int, Folder]:
        """Records that these are all of the root's folders, and numbers them."""
        path, kinds = os.fsencode(root.path), _kinds(root)
        rows = self.run(f"SELECT id, name, kind, inode, found FROM folders WHERE {kinds}", path)
        known = {(name, kind): row for row, name, kind, _, _ in rows}
        inodes = {inode: (name, kind) for _, name, kind, inode, _ in rows}
        listed = any(found is None for *_, found in rows)
        numbered = {}
        for folder in folders:
            name, inode = os.fsencode(folder.name), _signed(folder.inode)
            if (row := known.pop((name, folder.kind), None)) is None:
                found = _first_found(folder, inodes.get(inode)) if listed else 0.0
                insert = "INSERT INTO folders VALUES (NULL, ?, ?, ?, ?, 0, NULL, ?, NULL)"
                self.run(insert, path, name, folder.kind, inode, found)
                row = self.run("SELECT last_insert_rowid()")[0][0]
            change = "UPDATE folders SET inode = ?2, gone = NULL WHERE id = ?1"
            self.run(f"{change} AND (inode != ?2 OR gone)", row, inode)
            numbered[row] = folder
        for row in known.values():
            self.run("UPDATE folders SET gone = ? WHERE id = ? AND gone IS NULL", now, row)
        return numbered

    def keep_roots(self, roots: Iterable[Root], now: float, imap: bool = False) -> None:
        """Marks the folders of all other roots as gone: those on disk, or those on IMAP servers."""
        kept = {(os.fsencode(root.path), root.setting) for root in roots}
        for row, path, kind in self.run("SELECT id, root, kind FROM folders WHERE gone IS NULL"):
            setting = kind if kind in ("ham", "spam") else "maildirs"
            if path.startswith(IMAP.encode()) == imap and (path, setting) not in kept:
                self.run("UPDATE folders SET gone = ? WHERE id = ?", now, row)
        owners = {b"", IMAP.encode(), *(path for path, _ in kept)}
        for (owner,) in self.run("SELECT DISTINCT owner FROM troubles"):
            if owner.startswith(IMAP.encode()) == imap and owner not in owners:
                self.run("DELETE FROM troubles WHERE owner = ?", owner)

    def set_polled(self, folder: int, polled: bool) -> None:
        self.run("UPDATE folders SET polled = ?2 WHERE id = ?1 AND polled != ?2", folder, polled)

    def start_listing(self, folder: int) -> float | None:
        """The `found` of the files in this listing, if it is the first."""
        found: float | None = self.run("SELECT found FROM folders WHERE id = ?", folder)[0][0]
        if found is not None:
            self.run("UPDATE folders SET found = NULL WHERE id = ?", folder)
        return found

    def set_troubles(self, owner: str, troubles: dict[str, str]) -> None:
        """Replaces those of a root or, for "", of the patterns."""
        key = os.fsencode(owner)
        rows = self.run("SELECT path, text FROM troubles WHERE owner = ?", key)
        old = {os.fsdecode(path): text for path, text in rows}
        if old != troubles:
            self.run("DELETE FROM troubles WHERE owner = ?", key)
            for path, text in troubles.items():
                self.run("INSERT INTO troubles VALUES (?, ?, ?)", key, os.fsencode(path), text)

    def count_troubles(self) -> int:
        return int(self.run("SELECT count(*) FROM troubles")[0][0])

    def file(self, folder: int, key: int) -> IndexedFile | None:
        return next(iter(self._files("files WHERE folder = ? AND key = ?", folder, key)), None)

    def files(self, folder: int) -> dict[int, IndexedFile]:
        return {file.key: file for file in self._files("files WHERE folder = ?", folder)}

    def departed(self, folder: int) -> list[IndexedFile]:
        return self._files(
            "files INDEXED BY by_departure WHERE gone IS NOT NULL AND folder = ?", folder
        )

    def unfetched(self, folder: int, lowest: int, count: int) -> list[IndexedFile]:
        """The first in the lanes from `lowest` up."""
        return self._files(
            f"files INDEXED BY unfetched WHERE folder = ? AND lane >= ? AND lane >= {UNFETCHED}"
            " AND due IS NOT NULL ORDER BY lane DESC, due LIMIT ?",
            *(folder, UNFETCHED + lowest, count),
        )

    def holds_at_most(self, root: Root, count: int) -> bool:
        files = f"folders CROSS JOIN files ON folder = id WHERE {_kinds(root)}"
        one_more = f"SELECT 1 FROM {files} AND files.gone IS NULL LIMIT 1 OFFSET ?"
        return not self.run(one_more, os.fsencode(root.path), count)

    def save(self, file: IndexedFile) -> None:
        file.inode = _signed(file.inode)
        values = msgspec.structs.astuple(file)
        self.run(f"INSERT OR REPLACE INTO files VALUES (?{', ?' * (len(values) - 1)})", *values)

    def due(self, lane: int, now: float, count: int) -> list[IndexedFile]:
        return self._files(
            "files INDEXED BY by_turn WHERE lane = ? AND due <= ? ORDER BY due LIMIT ?",
            *(lane, now, count),
        )

    def count_due(self, now: float, lane: int | None = None) -> int:
        lanes = "0, 1, 2, 3, 4, 5" if lane is None else lane
        count = f"SELECT count(*) FROM files WHERE lane IN ({lanes}) AND due <= ?"
        return int(self.run(count, now)[0][0])

    def next_due(self) -> float | None:
        """The first time at which a file that has just appeared is due again."""
        first = "SELECT min(due) FROM files INDEXED BY by_turn WHERE lane IN (1, 2) AND due NOTNULL"
        due: float | None = self.run(first)[0][0]
        return due

    def other_copies(self, file: IndexedFile, root: Root, junk: bool) -> list[IndexedFile]:
        """The other files, present or lately gone, of the same delivery on one side of `root`."""
        side = "junk" if junk else "ordinary', 'sent"
        among = (
            "folders CROSS JOIN files ON folder = id WHERE root = ?1 AND folders.gone IS NULL"
            f" AND kind IN ('{side}') AND (folder, key) != (?2, ?3)"
        )
        return self._files(
            f"{among} AND key = ?3 UNION SELECT files.* FROM {among}"
            " AND size = ?4 AND (files.inode = ?5 AND time = ?6 OR story = ?7)",
            *(os.fsencode(root.path), file.folder, file.key),
            *(file.size, _signed(file.inode), file.time, file.state_key),
        )

    def state(self, key: int) -> MessageState | None:
        rows = self.run("SELECT data FROM stories WHERE id = ?", key)
        return msgspec.msgpack.decode(rows[0][0], type=MessageState) if rows else None

    def save_state(self, key: int, state: MessageState) -> None:
        data = msgspec.msgpack.encode(state)
        self.run("INSERT OR REPLACE INTO stories VALUES (?, ?, NULL)", key, data)

    def tidy(self, now: float) -> None:
        """Drops what has been gone for long enough."""
        old = "SELECT id FROM folders WHERE gone < ?"
        self.run(f"DELETE FROM files WHERE folder IN ({old})", now - DAY)
        self.run(f"DELETE FROM folders WHERE id IN ({old})", now - DAY)
        self.run("DELETE FROM files WHERE gone < ?", now - 3600)
        self.run(
            "UPDATE stories SET orphaned = CASE WHEN orphaned IS NULL THEN ? END"
            " WHERE (orphaned IS NULL) != (id IN (SELECT story FROM files WHERE story NOTNULL))",
            now,
        )
        self.run("DELETE FROM stories WHERE orphaned < ?", now - _STATE_DAYS * DAY)


def existing(state_dir: Path) -> sqlite3.Connection | None:
    """For reading. None if no trainer has run."""
    if not (state_dir / NAME).exists():
        return None
    database = state_files.connect(state_dir, NAME, wait=5.0)
    return database if schema.format_of(database, state_dir / NAME, STEPS) else None


def _kinds(root: Root) -> str:
    kinds = "junk', 'sent', 'ordinary" if root.setting == "maildirs" else root.setting
    return f"root = ? AND kind IN ('{kinds}')"


def _first_found(folder: Folder, before: tuple[bytes, str] | None) -> float | None:
    """For a new folder in a known mailbox. Its mail was just put there, unless it was renamed."""
    if before is None or (folder.kind == "junk") > (before[1] == "junk"):
        return None
    if folder.kind != "junk" == before[1]:
        # Renaming Junk does not make its mail good. Changing what the settings call Junk does.
        return NEVER if before[0] != os.fsencode(folder.name) else None
    return 0.0
