"""Writes verdicts to the history, and keeps it within its limits. records.py has the format."""

import logging
import math
import sqlite3
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import msgspec
import zstandard
from msgspec import Struct

from spamfilter.facts import Facts
from spamfilter.message.types import Message
from spamfilter.scan import Evidence
from spamfilter.store import schema, state_files
from spamfilter.store.history import blocks, deliveries, samples
from spamfilter.store.history.deliveries import Delivery
from spamfilter.store.history.records import COPIES, Detail, open_to_write, without_text
from spamfilter.store.settings import HistorySettings
from spamfilter.verdict import Verdict

log = logging.getLogger(__name__)

_SAME_SCAN = COPIES.format("id, recipients") + " WHERE time = ?"
_COUNT = """
    INSERT INTO minutes VALUES (?, ?, ?, ?) ON CONFLICT (minute) DO UPDATE SET
    ham = ham + excluded.ham, spam = spam + excluded.spam,
    unscanned = unscanned + excluded.unscanned
"""
_COUNTED_MINUTES = 32 * 24 * 60
_RUN = 64  # messages compressed together; more gains little
_MAX_WAITING = 20_000  # some 40 MB, or ten seconds of a worker at full speed
_MAX_SAMPLES = 2000  # waiting, which is 8 MB
_TRIM_ROWS = 2000  # removed at a time, which takes a few milliseconds
_TRIM_EVERY = 60.0
_FIELD = 200  # characters kept of a header field
_RECIPIENTS = 10 * _FIELD

ScanKey: TypeAlias = tuple[bytes, float]  # a message's identity, and the time of its row

_encode = msgspec.msgpack.Encoder().encode


class _Several(Struct):
    """A message with several recipients that is waiting. Another worker may write its row first."""

    row: tuple[Any, ...]
    detail: msgspec.Raw
    recipients: list[str] = []
    verdicts: dict[str, msgspec.Raw] = {}


class Recorder:
    """Keeps verdicts in memory until `flush`. Trouble with the disk costs records, never mail.

    `problem` says why the last flush failed, and `dropped` counts the records lost.
    """

    def __init__(self, state_dir: Path, settings: HistorySettings) -> None:
        self.problem = ""
        self.dropped = 0
        self._state_dir = state_dir
        self._path = state_dir / state_files.HISTORY
        self._settings = settings
        self._database = state_files.Reopening(self._path, self._open)
        self._wait = 0.0  # for locks, in seconds
        self._rows: list[tuple[Any, ...]] = []
        self._details: list[msgspec.Raw] = []
        self._several: dict[ScanKey, _Several] = {}
        self._deliveries: list[tuple[ScanKey, Delivery]] = []
        self._samples: list[tuple[ScanKey, bytes]] = []
        self._packer = samples.Packer()
        self._copies = 0  # the recipients in `_several`
        self._minutes: dict[int, list[int]] = {}
        self._compress = zstandard.ZstdCompressor(level=1).compress
        self._next_trim = 0.0

    @property
    def waiting(self) -> int:
        return len(self._rows) + self._copies

    def record(self, message: Message, facts: Facts, verdict: Verdict, seconds: float) -> ScanKey:
        """A message whose recipients all got `verdict`."""
        now = time.time()
        self._count(now, verdict.spam)
        if self._has_room():
            row, detail = self._entry(message, facts, verdict, seconds, now)
            self._rows.append(row)
            self._details.append(detail)
        return message.identity, now

    def record_copies(
        self,
        message: Message,
        facts: Facts,
        verdict: Verdict,
        seconds: float,
        *,
        own: Mapping[str, Verdict],
        since: float,
        first: bool,
    ) -> ScanKey:
        """A message whose recipients got their `own` verdicts, all at once or in several calls.

        The calls, in whichever process, are joined by `since`, the time of the `first`.
        """
        if first:
            self._count(since, verdict.spam)
        key = message.identity, since
        if not self._has_room():
            return key
        if key not in self._several:
            self._several[key] = _Several(*self._entry(message, facts, verdict, seconds, since))
        waiting = self._several[key]
        self._copies += len(own)
        for recipient, its in own.items():
            waiting.recipients.append(to := _encodable(recipient[:_FIELD]))
            if its != verdict:
                kept = its if self._settings.subjects else without_text(its)
                waiting.verdicts[to.lower()] = _packed(kept)
        return key

    def record_sample(self, key: ScanKey, evidence: Evidence) -> None:
        """Its hashes could confirm a guess at the subject, so it is kept only if subjects are."""
        if self._settings.subjects and len(self._samples) < _MAX_SAMPLES:
            self._samples.append((key, self._packer.pack(evidence, key[1])))

    def record_delivery(self, key: ScanKey, reply: str, recipients: Sequence[str] = ()) -> None:
        """The reply that the client got for these recipients of a recorded message, or for all."""
        if len(self._deliveries) < _MAX_WAITING:
            named = " ".join(recipients)[:_RECIPIENTS]
            delivery = Delivery.from_reply(_encodable(reply), named and _encodable(named))
            self._deliveries.append((key, delivery))

    def _has_room(self) -> bool:
        full = self.waiting >= _MAX_WAITING
        self.dropped += full
        return not full

    def _entry(
        self, message: Message, facts: Facts, verdict: Verdict, seconds: float, now: float
    ) -> tuple[tuple[Any, ...], msgspec.Raw]:
        envelope = facts.envelope
        subject = message.subject[:_FIELD]
        if not self._settings.subjects:
            subject, verdict = "", without_text(verdict)
        recipients = envelope.recipients or [mailbox.address for mailbox in message.to]
        bounces_to = envelope.sender or ""
        row = (
            now,
            verdict.score,
            int(verdict.spam),
            seconds,
            message.identity,
            message.sender.address[:_FIELD],
            " ".join(recipients)[:_RECIPIENTS],
            subject,
            message.headers.get("message-id", "")[:_FIELD],
            envelope.queue_id[:_FIELD],
            " ".join([hit.name for hit in verdict.hits]),
            " ".join(verdict.categories),
            message.sender.name[:_FIELD],
            bounces_to[:_FIELD] if bounces_to != message.sender.address else "",  # for the search
        )
        # Packed now, while it is in the processor's cache, and so that its objects are freed.
        return row, _packed(Detail(verdict, facts.findings, facts.client, envelope.sender))

    def record_unscanned(self) -> None:
        self._count(time.time(), 2)

    def _count(self, now: float, column: int) -> None:
        self._minutes.setdefault(int(now // 60), [0, 0, 0])[column] += 1

    def flush(self, wait: float = 0.0) -> None:
        """Writes what is waiting. If another process is writing, that is left for the next call.

        The first call makes the database, so that no message has to wait for that.
        """
        waiting = self._minutes or self._several or self._deliveries
        if not waiting and time.monotonic() < self._next_trim:
            return
        try:
            with state_files.explained(self._path):
                self._flush(wait)
            self.problem = ""
        except state_files.StateError as error:
            if state_files.is_busy(error):
                return
            if not self.problem:
                log.warning("verdicts are not being recorded: %s", error)
            self.problem = str(error)
            self._database.close()
            if state_files.is_damage(error):
                self._start_afresh()

    def close(self) -> None:
        """The last flush, which waits for its turn."""
        self.flush(wait=5.0)
        self._database.close()

    def _flush(self, wait: float) -> None:
        database = self._connect(wait)
        with state_files.transaction(database):
            self._trim(database)
            try:
                self._insert(database)
            except UnicodeEncodeError:
                self._rows = _encodable(self._rows)
                database.execute("ROLLBACK")
                database.execute("BEGIN IMMEDIATE")
                self._insert(database)
        self._rows, self._details, self._minutes = [], [], {}
        self._several, self._copies, self._deliveries, self._samples = {}, 0, [], []

    def _connect(self, wait: float) -> sqlite3.Connection:
        self._wait = wait
        if self._database.is_open and self._database.is_current() and not self._path.stat().st_size:
            self._start_afresh()  # emptied under us, which SQLite would not notice
        database = self._database.get()
        database.execute(f"PRAGMA busy_timeout = {int(wait * 1000)}")
        return database

    def _open(self) -> sqlite3.Connection:
        return open_to_write(self._state_dir, self._wait)

    def _start_afresh(self) -> None:
        with suppress(OSError, state_files.StateError):
            if self._database.is_current():  # or another worker already has
                state_files.remove_database(self._path)
                log.warning("%s was damaged, so a new history begins", self._path)

    def _insert(self, database: sqlite3.Connection) -> None:
        database.executemany(_COUNT, [(minute, *row) for minute, row in self._minutes.items()])
        new = [
            each
            for key, each in self._several.items()
            if not database.execute(_SAME_SCAN, key).fetchone()
        ]
        rows = [*(_encodable(each.row) for each in new), *self._rows]
        details = [*(each.detail for each in new), *self._details]
        before = last = database.execute("SELECT ifnull(max(id), 0) FROM messages").fetchone()[0]
        database.executemany(f"INSERT INTO messages VALUES (NULL{',?' * 14})", rows)
        blocks.seal(database, last + 1, last + len(rows))
        for start in range(0, len(details), _RUN):
            run = details[start : start + _RUN]
            last += len(run)
            data = self._compress(_encode(run))
            database.execute("INSERT OR REPLACE INTO details VALUES (?, ?)", (last, data))
        for key, each in self._several.items():
            number, recipients = database.execute(_SAME_SCAN, key).fetchone()
            _add_recipients(database, number, recipients, each.recipients)
            database.executemany(
                "INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?)",
                [(number, to, self._compress(data)) for to, data in each.verdicts.items()],
            )
        numbers = {(row[4], row[0]): number for number, row in enumerate(rows, before + 1)}
        self._insert_deliveries(database, numbers)
        kept = ((_number(database, numbers, key), data) for key, data in self._samples)
        samples.insert(database, [(number, data) for number, data in kept if number])
        for when, spam in deliveries.link_retries(database, before):
            database.execute(_COUNT, (when // 60, spam - 1, -spam, 0))

    def _insert_deliveries(self, database: sqlite3.Connection, new: Mapping[ScanKey, int]) -> None:
        rows = []
        for key, delivery in self._deliveries:
            if number := _number(database, new, key):
                rows.append((number, *msgspec.structs.astuple(delivery)))
            if number and delivery.outcome == "deferred":
                statement = "INSERT OR IGNORE INTO deferrals VALUES (?, ?, NULL)"
                database.execute(statement, (number, key[0]))
        database.executemany("INSERT OR REPLACE INTO deliveries VALUES (?, ?, ?, ?, ?)", rows)

    def _trim(self, database: sqlite3.Connection) -> None:
        """Removes the oldest rows past a limit: more than are about to come, but few at a time."""
        limit = self._settings.max_megabytes << 20
        full = schema.used_bytes(database) > limit
        full = full and not samples.make_room(database, limit, 2 * self.waiting + _RUN)
        if not full and time.monotonic() < self._next_trim:
            return
        most = 2 * self.waiting + (_RUN if full else _TRIM_ROWS)
        before = math.inf if full else time.time() - self._settings.days * 86400
        last, count = database.execute(
            "SELECT max(id), count(*) FROM (SELECT id, time FROM messages ORDER BY id LIMIT ?)"
            " WHERE time < ?",
            (most, before),
        ).fetchone()
        database.execute("DELETE FROM messages WHERE id <= ?", (last,))
        database.execute("DELETE FROM details WHERE last <= ?", (last,))
        for table in ("verdicts", "deliveries", "deferrals", "samples"):
            database.execute(f"DELETE FROM {table} WHERE id <= ?", (last,))
        blocks.drop_through(database, last)
        database.execute(
            "DELETE FROM minutes WHERE minute < ?", (time.time() // 60 - _COUNTED_MINUTES,)
        )
        unfinished = count == most or (not full and blocks.upgrade_one(database))
        self._next_trim = time.monotonic() + (0 if unfinished else _TRIM_EVERY)


def _number(database: sqlite3.Connection, new: Mapping[ScanKey, int], key: ScanKey) -> int:
    """The id of a scan's row, or 0. `new` has those that this flush has written."""
    return new.get(key) or (database.execute(_SAME_SCAN, key).fetchone() or [0])[0]


def _add_recipients(
    database: sqlite3.Connection, number: int, had: str, more: Sequence[str]
) -> None:
    joined = " ".join(dict.fromkeys(" ".join([had, *more]).split()))[:_RECIPIENTS]
    if joined != had:
        database.execute("UPDATE messages SET recipients = ? WHERE id = ?", (joined, number))
        blocks.reseal_text(database, number)


def _packed(detail: Detail | Verdict) -> msgspec.Raw:
    try:
        return msgspec.Raw(_encode(detail))
    except UnicodeEncodeError:
        return _packed(_encodable(detail))


def _encodable(value: Any) -> Any:
    """A copy without lone surrogates, which stand for an envelope's undecodable bytes."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, Struct):
        return type(value)(*map(_encodable, msgspec.structs.astuple(value)))
    return type(value)(map(_encodable, value)) if isinstance(value, list | tuple) else value
