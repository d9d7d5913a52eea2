"""The verdicts of the other nodes, copied here so that learning never waits for the network.

A row has what learning needs and no text of the mail. Identities are random, so the rows are kept
in sections: inserts then share a few pages, and the oldest go a section at a time.
"""

import logging
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, TypeAlias

import msgspec
from msgspec import Meta

from spamfilter.cluster import node_dir
from spamfilter.facts import Finding
from spamfilter.store import schema, state_files
from spamfilter.store.history.records import Detail, Record
from spamfilter.store.settings import HistorySettings
from spamfilter.verdict import Verdict

log = logging.getLogger(__name__)

Number = Annotated[float, Meta(ge=-1e18, le=1e18)]
MAX_FINDINGS = 100  # of a verdict, which has about ten
_Finding: TypeAlias = tuple[Annotated[str, Meta(max_length=300)], Number | None]
Findings: TypeAlias = Annotated[tuple[_Finding, ...], Meta(max_length=MAX_FINDINGS)]
# The identity, time, score and threshold, and the Findings as MessagePack.
Row: TypeAlias = tuple[bytes, float, float, float, bytes]

_NAME = "verdicts.db"
_STEPS = (
    """
    CREATE TABLE verdicts (
        section INTEGER, identity BLOB, time REAL, score REAL, threshold REAL, findings BLOB,
        PRIMARY KEY (section, identity, time)) WITHOUT ROWID;
    CREATE TABLE sections (number INTEGER PRIMARY KEY, count INTEGER, time REAL);
    CREATE TABLE streams (name TEXT PRIMARY KEY, last INTEGER, time REAL) WITHOUT ROWID
    """,
)
_SECTION = 8192  # rows, or a day's
_MAX_COPIES = 1000  # of one message, that are read


class VerdictStore:
    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir
        self._path = state_dir / node_dir.NAME / _NAME
        self._database = state_files.Reopening(self._path, self._connect)

    def scans(self, identity: bytes) -> list[Record]:
        """The verdicts on this message, oldest first; none if the store cannot be read."""
        if not self._path.exists():
            return []
        try:
            with self._opened() as database:
                rows = database.execute(
                    "SELECT verdicts.time, score, threshold, findings FROM sections CROSS JOIN"
                    " verdicts ON section = number AND identity = ? ORDER BY 1 DESC LIMIT ?",
                    (identity, _MAX_COPIES),
                ).fetchall()
        except state_files.StateError as error:
            log.debug("%s", error)  # the trainer, which writes it, reports that
            return []
        return [_record(identity, *row) for row in reversed(rows)]

    def marks(self) -> dict[str, int]:
        """How far each stream has been read."""
        with self._opened() as database:
            return dict(database.execute("SELECT name, last FROM streams"))

    def add(self, stream: str, last: int, rows: Sequence[Row], limits: HistorySettings) -> None:
        now = time.time()
        with self._opened() as database, state_files.transaction(database):
            newest = database.execute("SELECT * FROM sections ORDER BY number DESC LIMIT 1")
            section, count, began = newest.fetchone() or (0, _SECTION, now)
            if count >= _SECTION or now - began > 86400:
                _trim(database, limits)
                section, count, began = section + 1, 0, now
            insert = "INSERT OR REPLACE INTO"
            database.executemany(f"{insert} verdicts VALUES ({section:d}, ?, ?, ?, ?, ?)", rows)
            totals = (section, count + len(rows), began)
            database.execute(f"{insert} sections VALUES (?, ?, ?)", totals)
            database.execute(f"{insert} streams VALUES (?, ?, ?)", (stream, last, now))

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with state_files.explained(self._path):
                yield self._database.get()
        except state_files.StateError as error:
            self.close()
            if not state_files.is_damage(error):
                raise
            with state_files.explained(self._path):
                state_files.remove_database(self._path)
            raise state_files.StateError(
                f"{self._path}: was damaged, and is being made anew."
            ) from None

    def _connect(self) -> sqlite3.Connection:
        node_dir.make(self._state_dir)
        state_files.ensure_database(self._path)
        database = state_files.connect(self._state_dir, f"{node_dir.NAME}/{_NAME}", wait=5.0)
        database.execute("PRAGMA synchronous = OFF")
        database.execute(f"PRAGMA journal_size_limit = {8 << 20}")
        schema.migrate(database, self._path, _STEPS, page=4096)
        return database


def _record(identity: bytes, when: float, score: float, threshold: float, packed: bytes) -> Record:
    pairs = msgspec.msgpack.decode(packed, type=Findings)
    verdict = Verdict(score, threshold, ())
    detail = Detail(verdict, tuple(Finding(name, "", n) for name, n in pairs), None, None)
    return Record(0, when, score, verdict.spam, 0.0, identity, "", "", "", "", "", "", detail)


def _trim(database: sqlite3.Connection, limits: HistorySettings) -> None:
    cutoff = time.time() - (limits.days + 1) * 86400
    database.execute("DELETE FROM streams WHERE time < ?", (cutoff,))
    for number, began in database.execute("SELECT number, time FROM sections").fetchall():
        if began >= cutoff and schema.used_bytes(database) <= limits.max_megabytes << 20:
            break
        database.execute("DELETE FROM verdicts WHERE section = ?", (number,))
        database.execute("DELETE FROM sections WHERE number = ?", (number,))
