"""The history. It, never a header, says what we decided about a message.

This file has its format and reads it, and recorder.py writes it.

`messages` has one narrow row each, so that a search reads little. The reasons are in `details`,
compressed a run of messages at a time. Ids rise with time. `blocks` repeats full runs of rows in a
form that is quick to search and sum: see blocks.py. `minutes` counts all mail, unscanned
included, and is kept for a month whatever the limits.

A message has one row however many recipients it has. `verdicts` holds the verdict of each one whose
copy bore another than the row's. A message that is deferred gets a row for each attempt, and counts
once in `minutes`: see deliveries.py. `samples` has the hashed features: see samples.py.
"""

import logging
import sqlite3
from collections.abc import Container, Iterable
from pathlib import Path
from typing import Any

import msgspec
import zstandard
from msgspec import Struct

from spamfilter.facts import Client, Finding
from spamfilter.store import sample_codec, schema, state_files
from spamfilter.store.history import deliveries, samples
from spamfilter.store.history.deliveries import Delivery
from spamfilter.verdict import CORRECTION_TESTS, Hit, Verdict

log = logging.getLogger(__name__)

# Identities are random, so in a plain index every insert would dirty a page of its own. This one
# is in sections of 16,384 messages: inserts share a few pages, and a lookup probes each section.
_STEPS = (
    """
    CREATE TABLE messages (
        id INTEGER PRIMARY KEY, time REAL NOT NULL, score REAL NOT NULL, spam INTEGER NOT NULL,
        seconds REAL NOT NULL, identity BLOB NOT NULL, sender TEXT NOT NULL,
        recipients TEXT NOT NULL, subject TEXT NOT NULL, message_id TEXT NOT NULL,
        queue_id TEXT NOT NULL, tests TEXT NOT NULL);
    CREATE INDEX by_identity ON messages (id >> 14, identity);
    CREATE TABLE details (last INTEGER PRIMARY KEY, data BLOB NOT NULL);
    CREATE TABLE blocks (
        number INTEGER, part TEXT, data BLOB NOT NULL, PRIMARY KEY (number, part));
    CREATE TABLE minutes (
        minute INTEGER PRIMARY KEY, ham INTEGER NOT NULL, spam INTEGER NOT NULL,
        unscanned INTEGER NOT NULL)
    """,
    f"""
    CREATE TABLE verdicts (
        id INTEGER, recipient TEXT, data BLOB NOT NULL, PRIMARY KEY (id, recipient)) WITHOUT ROWID;
    {deliveries.TABLES}
    """,
    # The paths of the row's verdict, joined by spaces.
    "ALTER TABLE messages ADD COLUMN categories TEXT NOT NULL DEFAULT ''",
    samples.TABLE,
    """
    ALTER TABLE messages ADD COLUMN sender_name TEXT NOT NULL DEFAULT '';
    ALTER TABLE messages ADD COLUMN envelope_sender TEXT NOT NULL DEFAULT ''
    """,
)
COPIES = """
    WITH RECURSIVE sections(number) AS (
        SELECT max(id) >> 14 FROM messages UNION ALL
        SELECT number - 1 FROM sections WHERE number > (SELECT min(id) >> 14 FROM messages))
    SELECT {} FROM sections CROSS JOIN messages ON id >> 14 = +number AND identity = ?
"""
_FIND = COPIES.format("max(id)")
SCANS = COPIES.format("id, time, score") + " ORDER BY id"  # every scan of one message
_CACHE_KB = 600  # a section of the index: rows are written once and not read again


class Detail(Struct, frozen=True, array_like=True):
    verdict: Verdict
    findings: tuple[Finding, ...]
    client: Client | None
    envelope_sender: str | None


class Record(Struct, frozen=True):
    """A row of `messages` and its detail. Every text came from the mail."""

    id: int
    time: float
    score: float
    spam: bool
    seconds: float  # that the scan took
    identity: bytes
    sender: str  # the From address
    recipients: str  # the envelope's, or else To and Cc, joined by spaces
    subject: str
    message_id: str
    queue_id: str
    tests: str  # their names, joined by spaces
    detail: Detail
    verdicts: dict[str, Verdict] = {}  # by recipient in lower case, where it is not the detail's
    deliveries: tuple[Delivery, ...] = ()  # none if a client only asked for the verdict
    retry: int = 0  # if it was deferred, the id of the next attempt

    def verdict_for(self, addresses: Iterable[str]) -> Verdict:
        """What the owner of `addresses` got. An address also covers name+detail@."""
        wanted = {address.lower() for address in addresses}
        for to in sorted(self.verdicts, key=lambda to: to not in wanted):
            if to in wanted or without_detail(to) in wanted:
                return self.verdicts[to]
        return self.detail.verdict


def without_detail(address: str) -> str:
    local, at, domain = address.rpartition("@")
    return f"{local.partition('+')[0]}{at}{domain}"


_decode_run = msgspec.msgpack.Decoder(list[msgspec.Raw]).decode


def without_text(verdict: Verdict, keep: Container[str] = CORRECTION_TESTS) -> Verdict:
    """The verdict without the excerpts and words that could give a subject away."""
    hits = tuple(
        h if h.name in keep else Hit(h.name, h.points, h.description) for h in verdict.hits
    )
    return msgspec.structs.replace(verdict, hits=hits, clues=())


def _without_subject(record: Record) -> Record:
    detail = msgspec.structs.replace(record.detail, verdict=without_text(record.detail.verdict))
    verdicts = {to: without_text(verdict) for to, verdict in record.verdicts.items()}
    return msgspec.structs.replace(record, subject="", detail=detail, verdicts=verdicts)


def open_to_write(state_dir: Path, wait: float) -> sqlite3.Connection:
    """Makes the history if there is none, and brings its format up to date."""
    path = state_dir / state_files.HISTORY
    state_files.make_folder(state_dir, path.parent.name)
    state_files.ensure_database(path)
    database = state_files.connect(state_dir, state_files.HISTORY, wait)
    # No waiting for the disk between two messages. A power cut may cost the history.
    database.execute("PRAGMA synchronous = OFF")
    database.execute(f"PRAGMA journal_size_limit = {8 << 20}")
    database.execute(f"PRAGMA cache_size = -{_CACHE_KB}")
    schema.migrate(database, path, _STEPS, page=4096)
    return database


class History:
    """Reads the history. Where there is none, or it cannot be read, nothing is found.

    Without `subjects`, it hides the subjects, excerpts and words that older rows may still have.
    """

    def __init__(self, state_dir: Path, subjects: bool = True) -> None:
        self.problem, self.subjects = "", subjects
        self._state_dir = state_dir
        self._path = state_dir / state_files.HISTORY
        self._database = state_files.Reopening(self._path, self._open)

    def find(self, identity: bytes) -> Record | None:
        """The latest verdict on this message."""
        rows = self.query(_FIND, identity)
        return self.get(rows[0][0]) if rows and rows[0][0] else None

    def get(self, number: int) -> Record | None:
        rows = self.query(
            "SELECT id, time, score, spam, seconds, identity, sender, recipients, subject,"
            " message_id, queue_id, tests, last, data FROM messages, details"
            " WHERE id = ?1 AND last >= ?1 ORDER BY last LIMIT 1",
            number,
        )
        if not rows:
            return None
        number, when, score, spam, *row, last, data = rows[0]
        try:
            packed = _decode_run(zstandard.decompress(data))[number - last - 1]
            detail = msgspec.msgpack.decode(packed, type=Detail)
            verdicts = {
                to: msgspec.msgpack.decode(zstandard.decompress(own), type=Verdict)
                for to, own in self._query_new(
                    "SELECT recipient, data FROM verdicts WHERE id = ?", number
                )
            }
        except (zstandard.ZstdError, msgspec.DecodeError, IndexError):
            return None
        values: list[Any] = [number, when, score, bool(spam), *row, detail, verdicts]
        retry = self._query_new("SELECT ifnull(retry, 0) FROM deferrals WHERE id = ?", number)
        values += [self.deliveries(number), retry[0][0] if retry else 0]
        record = Record(*values)
        return record if self.subjects else _without_subject(record)

    def deliveries(self, number: int) -> tuple[Delivery, ...]:
        """What became of each copy of a row's message."""
        rows = self._query_new("SELECT * FROM deliveries WHERE id = ?", number)
        return tuple(Delivery(*row[1:]) for row in rows)

    def sample(self, number: int) -> bytes:
        """What there is to learn from a row's message, packed. Empty if it is not kept."""
        rows = self._query_new("SELECT data FROM samples WHERE id = ?", number, table="samples")
        return rows[0][0] if rows and sample_codec.is_sound(rows[0][0]) else b""

    def has_deliveries(self) -> bool:
        return bool(self._query_new("SELECT 1 FROM deliveries LIMIT 1"))

    def repeated(self, first: int, last: int) -> list[int]:
        """The rows from `first` to `last` that were deferred, and have come again."""
        statement = "SELECT id FROM deferrals WHERE id BETWEEN ? AND ? AND retry IS NOT NULL"
        return [number for (number,) in self._query_new(statement, first, last)]

    def tests_of_repeated(self) -> list[tuple[int, str, int]]:
        """For all such rows: each verdict and list of tests, and how many rows have them."""
        return self._query_new(
            "SELECT spam, tests, count(*) FROM deferrals CROSS JOIN messages USING (id)"
            " WHERE retry IS NOT NULL GROUP BY spam, tests"
        )

    def named(self, name: str, limit: int) -> list[int]:
        """The latest rows with this Message-ID, queue id, or id at the next hop. Oldest first."""
        if not (bare := name.strip().strip("<>")):
            return []
        ending = "ORDER BY id DESC LIMIT ?2"
        ours = "message_id IN (?1, '<' || ?1 || '>') OR queue_id = ?1"
        rows = self.query(f"SELECT id FROM messages WHERE {ours} {ending}", bare, limit)
        rows += self._query_new(
            f"SELECT id FROM deliveries WHERE next_id = ?1 {ending}", bare, limit
        )
        return sorted({number for (number,) in rows})[-limit:]

    def _query_new(self, statement: str, *values: object, table: str = "deliveries") -> list[Any]:
        # Only a worker brings the format up to date, so the later tables may not be there yet.
        current = self.query("SELECT 1 FROM sqlite_master WHERE name = ?", table)
        return self.query(statement, *values) if current else []

    def count(self) -> int:
        """How many messages it holds. Retries count once."""
        repeated = self._query_new("SELECT count(retry) FROM deferrals")
        # Rows go only from the start, so the ids have no gaps.
        rows = self.query("SELECT (SELECT max(id) FROM messages) - min(id) + 1 FROM messages")
        return int(rows[0][0] or 0) - sum(number for (number,) in repeated) if rows else 0

    def query(self, statement: str, *values: object) -> list[Any]:
        """The rows of a SELECT."""
        try:
            with state_files.explained(self._path):
                database = self._database.get()
                rows = database.execute(statement, values).fetchall() if database else []
        except state_files.StateError as error:
            if not self.problem:
                log.warning("the history cannot be read: %s", error)
            self.problem = str(error)
            return []
        self.problem = ""
        return rows

    def close(self) -> None:
        self._database.close()

    def _open(self) -> sqlite3.Connection | None:
        if not self._path.exists():
            return None
        database = state_files.connect(self._state_dir, state_files.HISTORY, wait=5.0)
        return database if schema.format_of(database, self._path, _STEPS) else None
