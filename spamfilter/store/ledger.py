"""The ledger: an ordered log of learn, unlearn and rebuild events, from which the model follows.

voting.py decides which events to append, and replay.py turns them into a model.
"""

import os
import secrets
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from spamfilter.models.settings import ModelSettings
from spamfilter.store import schema, state_files

T = TypeVar("T")

# Gives the messages that format 1 learned their labels, all at one new position.
FIRST_LABELS = """
    UPDATE sqlite_sequence SET seq = seq + 1 WHERE name = 'events';
    INSERT INTO labels SELECT NULL, position, (SELECT seq FROM sqlite_sequence), NULL, source,
        own_votes.spam, rank, time, own_votes.correction
    FROM lessons CROSS JOIN own_votes USING (identity) ORDER BY position, source, rank"""
STEPS = (
    """
    CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
    INSERT INTO meta VALUES
        ('id', lower(hex(randomblob(16)))), ('ham', 0), ('spam', 0), ('compacted', 0),
        ('ham mistakes', 0), ('spam mistakes', 0), ('tombstones', 0), ('horizon', 0),
        ('refitted', 0);
    CREATE TABLE events (
        position INTEGER PRIMARY KEY AUTOINCREMENT,
        kind TEXT NOT NULL CHECK (kind IN ('learn', 'unlearn', 'refit')),
        time REAL NOT NULL, source BLOB NOT NULL, identity BLOB, spam INTEGER, correction INTEGER,
        arrived REAL, -- learn: when the message came
        undoes INTEGER, -- unlearn: the position of the learn event
        data BLOB -- learn: the packed lesson. refit: the model's settings
    );
    CREATE INDEX passing ON events (position, undoes) WHERE kind != 'learn';
    CREATE TABLE lessons ( -- those in force
        position INTEGER PRIMARY KEY, identity BLOB NOT NULL UNIQUE, spam INTEGER NOT NULL,
        correction INTEGER NOT NULL, voted REAL NOT NULL);
    CREATE INDEX by_age ON lessons (spam, voted);
    CREATE TABLE votes (
        identity BLOB, source BLOB, spam INTEGER NOT NULL, rank INTEGER, time REAL NOT NULL,
        correction INTEGER NOT NULL, mistake INTEGER NOT NULL,
        PRIMARY KEY (identity, source, rank)) WITHOUT ROWID;
    CREATE TABLE forgotten (identity BLOB PRIMARY KEY, time REAL NOT NULL) WITHOUT ROWID;
    CREATE TABLE withdrawn (source BLOB PRIMARY KEY, time REAL NOT NULL) WITHOUT ROWID;
    CREATE TABLE mistakes ( -- the latest corrections of recorded verdicts
        id INTEGER PRIMARY KEY, time REAL NOT NULL, identity BLOB NOT NULL UNIQUE,
        spam INTEGER NOT NULL, source BLOB NOT NULL);
    CREATE TABLE journal ( -- in a cluster: the latest entries of the shared log
        number INTEGER PRIMARY KEY, digest BLOB NOT NULL, traffic INTEGER NOT NULL, data BLOB);
    CREATE INDEX kept ON journal (traffic) WHERE data NOT NULL
    """,
    """
    CREATE TABLE addresses ( -- each source's last row is in force
        position INTEGER PRIMARY KEY, source BLOB NOT NULL, time REAL NOT NULL,
        addresses BLOB NOT NULL);
    CREATE INDEX by_source ON addresses (source)
    """,
    """
    CREATE TABLE labels ( -- see labels.py
        id INTEGER PRIMARY KEY, lesson INTEGER NOT NULL, since INTEGER NOT NULL, until INTEGER,
        source BLOB NOT NULL, spam INTEGER NOT NULL, rank INTEGER NOT NULL, time REAL NOT NULL,
        correction INTEGER NOT NULL);
    CREATE INDEX by_lesson ON labels (lesson);
    CREATE INDEX begun ON labels (since) WHERE since > lesson;
    CREATE INDEX ended ON labels (until) WHERE until NOT NULL;
    -- Each mailbox's move, or else its passive vote, and the operator's last word. That is a
    -- correction if anybody has moved the message, since it must hold for everyone else.
    CREATE VIEW own_votes AS SELECT identity, source, spam, rank, time, correction OR (
        rank = 3 AND EXISTS (SELECT 1 FROM votes WHERE identity = v.identity AND rank = 2)
    ) AS correction FROM votes AS v WHERE rank = 2 OR rank = 1 AND NOT EXISTS (
        SELECT 1 FROM votes WHERE identity = v.identity AND source = v.source AND rank = 2
    ) OR rank = 3 AND NOT EXISTS (
        SELECT 1 FROM votes WHERE identity = v.identity AND rank = 3
        AND (time, NOT spam, source) > (v.time, NOT v.spam, v.source));
    """
    + FIRST_LABELS
    + """;
    -- Nodes may migrate at different places in a cluster's log, so each joins its cluster afresh.
    DELETE FROM meta WHERE key = 'terms'
    """,
    """
    CREATE TABLE listed ( -- allow and block entries. A removed one stays, with an empty kind
        sender TEXT, recipient TEXT, kind TEXT NOT NULL, time REAL NOT NULL,
        PRIMARY KEY (recipient, sender)) WITHOUT ROWID;
    INSERT INTO meta VALUES ('lists', 0) -- counts the changes that lists_file.py must follow
    """,
    """
    CREATE TABLE overrides ( -- points and the threshold. A removed one stays, without a value
        name TEXT PRIMARY KEY, value REAL, time REAL NOT NULL) WITHOUT ROWID
    """,
    """
    CREATE TABLE filings ( -- see filings.py. A removed one stays, with an empty kind
        identity BLOB NOT NULL, source BLOB NOT NULL, category TEXT NOT NULL, kind TEXT NOT NULL,
        time REAL NOT NULL, lesson BLOB NOT NULL, UNIQUE (identity, source, category));
    CREATE INDEX by_category ON filings (category, source, time, kind, identity);
    INSERT INTO meta VALUES ('filings', 0)
    """,
    "CREATE TABLE erased (mark BLOB PRIMARY KEY, time REAL NOT NULL) WITHOUT ROWID",
)
# With larger pages, the unused end of the last one takes a full sample past 10 KB.
PAGE = 1024
_WAIT = 120.0  # a batch holds the lock for a fraction of a second, a restore for longer
# The unlearn and rebuild events, found without reading through the samples.
PASSING = "events INDEXED BY passing WHERE kind != 'learn'"


class Learned(Struct, frozen=True):
    """A sample in force."""

    position: int
    identity: bytes
    spam: bool
    correction: bool
    time: float  # when it was learned
    source: str


class Ledger:
    """One connection, for one thread at a time. Use it inside `reading` or `writing`."""

    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        self.path = path
        self.database = database

    @classmethod
    def open(cls, state_dir: Path) -> "Ledger":
        """For writing. Makes the state if there is none."""
        path = state_dir / state_files.LEDGER
        with state_files.explained(path):
            # Workers that run as another user may have no right to make their own folder.
            state_files.make_folder(state_dir, os.path.dirname(state_files.HISTORY))
            state_files.ensure_database(path)
            database = state_files.connect(state_dir, state_files.LEDGER, _WAIT)
            schema.migrate(database, path, STEPS, PAGE)
            database.execute(f"PRAGMA journal_size_limit = {8 << 20}")
            database.execute("PRAGMA wal_autocheckpoint = 8000")
            database.execute("PRAGMA cache_size = -16000")
        return cls(path, database)

    @classmethod
    def existing(cls, state_dir: Path) -> "Ledger | None":
        """For reading. None if there is no state yet."""
        path = state_dir / state_files.LEDGER
        with state_files.explained(path):
            if not path.exists():
                return None
            database = state_files.connect(state_dir, state_files.LEDGER, wait=5.0)
            return cls(path, database) if schema.format_of(database, path, STEPS) else None

    def close(self) -> None:
        self.database.close()

    @contextmanager
    def reading(self) -> Iterator[None]:
        """A fixed view, which holds up no writer."""
        with state_files.explained(self.path), state_files.transaction(self.database, write=False):
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Holds the write lock. All that is written within takes effect, or nothing."""
        with state_files.explained(self.path), state_files.transaction(self.database):
            yield

    def read(self, what: Callable[["Ledger"], T]) -> T:
        with self.reading():
            return what(self)

    def one(self, statement: str, *values: object) -> Any:
        """The first value that the statement gives, or None."""
        rows = self.database.execute(statement, values).fetchall()
        return rows[0][0] if rows else None

    def get(self, key: str) -> Any:
        return self.one("SELECT value FROM meta WHERE key = ?", key)

    def set(self, key: str, value: object) -> None:
        self.one("INSERT OR REPLACE INTO meta VALUES (?, ?)", key, value)

    def add(self, key: str, amount: int) -> None:
        self.one("UPDATE meta SET value = value + ? WHERE key = ?", amount, key)

    def position(self) -> int:
        """That of the last event."""
        return self.one("SELECT seq FROM sqlite_sequence WHERE name = 'events'") or 0

    def next_position(self) -> int:
        """Takes a place in the log, for something that is kept outside `events`."""
        position = self.position() + 1
        self.one("DELETE FROM sqlite_sequence WHERE name = 'events'")
        self.one("INSERT INTO sqlite_sequence VALUES ('events', ?)", position)
        return position

    def counts(self) -> dict[str, int]:
        return {"ham": self.get("ham"), "spam": self.get("spam")}

    def mistakes(self) -> dict[str, int]:
        """How many recorded verdicts were corrected, by the right label. These never fall."""
        return {"ham": self.get("ham mistakes"), "spam": self.get("spam mistakes")}

    def was_published(self) -> bool:
        """Whether a trained model file has been written, so that its absence is a fault."""
        return bool(self.get("compacted"))

    def learned(self, identity: bytes) -> Learned | None:
        return next(self._lessons("WHERE lessons.identity = ?", identity), None)

    def sample(self, identity: bytes) -> bytes:
        """The packed sample in force, or nothing."""
        found = "SELECT data FROM lessons CROSS JOIN events USING (position) WHERE lessons.identity"
        return self.one(f"{found} = ?", identity) or b""

    def latest(self, count: int) -> list[Learned]:
        return list(self._lessons("ORDER BY position DESC LIMIT ?", count))

    def _lessons(self, which: str, value: object) -> Iterator[Learned]:
        rows = self.database.execute(
            "SELECT position, lessons.identity, lessons.spam, lessons.correction, time, source"
            f" FROM lessons CROSS JOIN events USING (position) {which}",
            (value,),
        ).fetchall()
        for position, identity, spam, correction, when, source in rows:
            yield Learned(
                position, identity, bool(spam), bool(correction), when, os.fsdecode(source)
            )

    def append_rebuild(self, settings: ModelSettings, why: str) -> None:
        """From here on, the model is what the samples now in force give under `settings`."""
        self.one(
            "INSERT INTO events (kind, time, source, data) VALUES ('refit', ?, ?, ?)",
            time.time(),
            why.encode(),
            msgspec.msgpack.encode(settings),
        )
        self.set("refitted", self.position())

    def renew_id(self) -> None:
        """Disowns all model files and all models in memory that were made from this ledger."""
        self.set("id", secrets.token_hex(16))
        self.set("lineage", self.get("id"))

    def lineage(self) -> str:
        """Changes whenever votes may have been lost, which a cluster's merge never does."""
        name: str = self.get("lineage") or self.get("id")
        return name

    def is_shared(self) -> bool:
        """Whether its last change came through a cluster's log."""
        return self.get("terms") is not None

    def unshare(self) -> None:
        self.one("DELETE FROM meta WHERE key = 'terms'")

    def compact(self, checkpoint: int) -> None:
        """Drops all up to `checkpoint` but the learn events that were in force there."""
        passing = f"FROM {PASSING} AND position <= ?"
        self.one(f"DELETE FROM events WHERE position IN (SELECT undoes {passing})", checkpoint)
        self.one(f"DELETE FROM events WHERE position IN (SELECT position {passing})", checkpoint)
        self.one("DELETE FROM labels WHERE until <= ?", checkpoint)
        self.one(
            "DELETE FROM addresses WHERE position <= ?1 AND position NOT IN"
            " (SELECT max(position) FROM addresses WHERE position <= ?1 GROUP BY source)",
            checkpoint,
        )
        self.set("compacted", max(checkpoint, self.get("compacted")))


def learned_counts(state_dir: Path) -> dict[str, int]:
    """How many ham and spam are learned."""
    return peek(state_dir, Ledger.counts) or {"ham": 0, "spam": 0}


def mistake_counts(state_dir: Path) -> dict[str, int]:
    """See `Ledger.mistakes`."""
    return peek(state_dir, Ledger.mistakes) or {"ham": 0, "spam": 0}


def peek(state_dir: Path, question: Callable[[Ledger], T]) -> T | None:
    """The answer, or None if there is no ledger. Creates no state; raises StateError."""
    ledger = Ledger.existing(state_dir)
    if ledger is None:
        return None
    with closing(ledger), ledger.reading():
        return question(ledger)
