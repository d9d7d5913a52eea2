"""The verdicts of the other nodes, copied here so that learning never waits for the network.

A row has what learning needs and no text of the mail. Identities are random, so the rows are kept
in sections: inserts then share a few pages, and the oldest go a section at a time.
"""

import logging
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import msgspec
from msgspec import Meta

from spamfilter.cluster import node_dir
from spamfilter.cluster.parties import PROOFS, Number, Parties, hashed, names_in
from spamfilter.facts import Client, Finding
from spamfilter.store import schema, state_files
from spamfilter.store.erased import Erased
from spamfilter.store.history.records import Detail, Record
from spamfilter.store.settings import HistorySettings
from spamfilter.verdict import Verdict

log = logging.getLogger(__name__)

MAX_FINDINGS = 100  # of a verdict, which has about ten
_Finding: TypeAlias = tuple[Annotated[str, Meta(max_length=300)], Number | None]
Findings: TypeAlias = Annotated[tuple[_Finding, ...], Meta(max_length=MAX_FINDINGS)]
# The identity, time, score and threshold, the Findings and the Parties as MessagePack, and the
# hashes of the first two recipients, which equal an address's only if it was alone.
Row: TypeAlias = tuple[bytes, float, float, float, bytes, bytes, bytes]

_NAME = "verdicts.db"
_STEPS = (
    """
    CREATE TABLE verdicts (
        section INTEGER, identity BLOB, time REAL, score REAL, threshold REAL, findings BLOB,
        PRIMARY KEY (section, identity, time)) WITHOUT ROWID;
    CREATE TABLE sections (number INTEGER PRIMARY KEY, count INTEGER, time REAL);
    CREATE TABLE streams (name TEXT PRIMARY KEY, last INTEGER, time REAL) WITHOUT ROWID
    """,
    """
    ALTER TABLE verdicts ADD COLUMN parties BLOB;
    ALTER TABLE verdicts ADD COLUMN recipient BLOB
    """,
)
_SECTION = 8192  # rows, or a day's
_MAX_COPIES = 1000  # of one message, that are read


class VerdictStore:
    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir
        self._path = state_dir / node_dir.NAME / _NAME
        self._database = state_files.Reopening(self._path, self._connect)

    def scans(self, identity: bytes, head: Callable[[], bytes] = bytes) -> list[Record]:
        """The verdicts on this message, oldest first, with the names that its `head` shows."""
        rows = self._read(
            "SELECT verdicts.time, score, threshold, findings, parties FROM sections CROSS JOIN"
            " verdicts ON section = number AND identity = ? ORDER BY 1 DESC LIMIT ?",
            *(identity, _MAX_COPIES),
        )
        names = names_in(head()) if rows else {}
        return [_record(names, identity, *row) for row in reversed(rows)]

    def sent_to(self, address: str, count: int) -> list[tuple[float, bytes]]:
        """The time and identity of the latest messages that were for this address alone."""
        return self._read(
            "SELECT time, identity FROM verdicts WHERE section > (SELECT max(number) FROM sections)"
            " - 3 AND recipient = ? ORDER BY time DESC LIMIT ?",
            *(hashed(address), count),
        )

    def _read(self, query: str, *values: object) -> list[Any]:
        """Nothing, if the store cannot be read."""
        if not self._path.exists():
            return []
        try:
            with self._opened() as database:
                return database.execute(query, values).fetchall()
        except state_files.StateError as error:
            log.debug("%s", error)  # the trainer, which writes it, reports that
            return []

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
            database.executemany(f"{insert} verdicts VALUES ({section:d}{', ?' * 7})", rows)
            totals = (section, count + len(rows), began)
            database.execute(f"{insert} sections VALUES (?, ?, ?)", totals)
            database.execute(f"{insert} streams VALUES (?, ?, ?)", (stream, last, now))

    def erase(self, erased: Erased) -> None:
        if not self._path.exists():
            return
        change = "UPDATE verdicts SET (parties, recipient) = (?, ?)"
        where = "WHERE (section, identity, time) = (?, ?, ?)"
        with self._opened() as database:
            for (section,) in database.execute("SELECT number FROM sections").fetchall():
                with state_files.transaction(database):
                    rows = database.execute("SELECT * FROM verdicts WHERE section = ?", (section,))
                    for old in rows.fetchall():
                        if (new := without(old[1:], erased)) is None:
                            database.execute(f"DELETE FROM verdicts {where}", old[:3])
                        elif new != old[1:]:
                            database.execute(f"{change} {where}", (*new[5:], *old[:3]))
            schema.scrub(database, self._path)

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


def without(row: Row, erased: Erased) -> Row | None:
    """The row without the erased people. None if the message was for them alone."""
    if not (erased and row[5]):
        return row
    who = msgspec.msgpack.decode(row[5], type=Parties)
    named = {who.author, *who.recipients, *who.verdicts}
    if not (gone := {each for each in named if erased.has_hash(each, row[1])}):
        return row
    others = tuple(each for each in who.recipients if each not in gone)
    if who.recipients and not others:
        return None
    verdicts = {each: its for each, its in who.verdicts.items() if each not in gone}
    who = Parties() if who.author in gone else who
    who = msgspec.structs.replace(who, recipients=others, verdicts=verdicts)
    return *row[:5], msgspec.msgpack.encode(who), b"".join(others[:2])


def _record(
    names: dict[bytes, str],
    identity: bytes,
    when: float,
    score: float,
    threshold: float,
    packed: bytes,
    packed_parties: bytes | None,
) -> Record:
    who = msgspec.msgpack.decode(packed_parties, type=Parties) if packed_parties else Parties()
    details = {name: names.get(each, "") for name, each in zip(PROOFS, who.proofs, strict=True)}
    pairs = msgspec.msgpack.decode(packed, type=Findings)
    findings = tuple(Finding(name, details.get(name, ""), points) for name, points in pairs)
    client = Client(names[who.client]) if who.client in names else None
    to = [names[each] for each in who.recipients if each in names]
    # Only a whole envelope shows which address brought a message to a mailbox.
    sender = "" if to and len(to) == len(who.recipients) else None
    own = {names[each]: Verdict(*its, ()) for each, its in who.verdicts.items() if each in names}
    detail = Detail(verdict := Verdict(score, threshold, ()), findings, client, sender)
    texts = names.get(who.author, ""), " ".join(to), "", "", "", ""
    return Record(0, when, score, verdict.spam, 0.0, identity, *texts, detail, own)


def _trim(database: sqlite3.Connection, limits: HistorySettings) -> None:
    cutoff = time.time() - (limits.days + 1) * 86400
    database.execute("DELETE FROM streams WHERE time < ?", (cutoff,))
    for number, began in database.execute("SELECT number, time FROM sections").fetchall():
        if began >= cutoff and schema.used_bytes(database) <= limits.max_megabytes << 20:
            break
        database.execute("DELETE FROM verdicts WHERE section = ?", (number,))
        database.execute("DELETE FROM sections WHERE number = ?", (number,))
