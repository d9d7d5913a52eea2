"""Taking erased people out of the history.

Ids have no gaps, so a row is never deleted. One that was theirs alone keeps only its time and
score. One that others got too keeps those people's verdicts.
"""

import re
import sqlite3
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec
import zstandard
from msgspec import Struct, structs

from spamfilter.facts import Finding
from spamfilter.store import schema, state_files
from spamfilter.store.erased import PLACEHOLDER, Erased
from spamfilter.store.history import blocks, records
from spamfilter.store.history.records import Detail, without_text
from spamfilter.verdict import Verdict

_TEXTS = "sender, recipients, subject, message_id, queue_id, sender_name, envelope_sender"
_WAIT = 60.0  # seconds, for a worker that is writing
_ESCAPE = re.compile(r"\\(?:u....|.)")  # of JSON


class Found(Struct):
    """Where erased people appear."""

    spans: dict[tuple[int, int], set[int]] = {}  # the ids of the rows, by the runs that hold them
    sent: set[bytes] = set()  # the identities of the messages that they sent
    received: dict[int, bytes] = {}  # and by id, of the rows that are for them alone
    domains: set[str] = set()  # of the recipients who remain


def find(state_dir: Path, erased: Erased) -> Found:
    found, path = Found(), state_dir / state_files.HISTORY
    if not (erased and path.exists()):
        return found
    with state_files.explained(path), closing(records.open_to_write(state_dir, _WAIT)) as database:
        ends = f"SELECT min(last), max(last) FROM details GROUP BY last / {blocks.SIZE}"
        for span in database.execute(ends).fetchall():
            with state_files.transaction(database, write=False):
                rows = _Span(database, *span)
            if numbers := rows.search(erased, found):
                found.spans[span] = numbers
    return found


def erase(state_dir: Path, erased: Erased, found: Found) -> int:
    """Works a block at a time, so that workers go on recording. Gives the number of messages."""
    count, path = 0, state_dir / state_files.HISTORY
    if not (erased and path.exists()):
        return count
    with state_files.explained(path), closing(records.open_to_write(state_dir, _WAIT)) as database:
        for span, numbers in found.spans.items():
            began = time.monotonic()
            with state_files.transaction(database):
                count += _Span(database, *span).erase(numbers, erased)
            time.sleep((time.monotonic() - began) / 2)  # a worker never waits for the lock
        schema.scrub(database, path)
    return count


class _Span:
    """All that is stored about the messages of some runs of `details`."""

    def __init__(self, database: sqlite3.Connection, first_run: int, last: int) -> None:
        self._run = database.execute
        self._database = database
        before = self._run("SELECT max(last) FROM details WHERE last < ?", (first_run,)).fetchone()
        span, among = ((before[0] or 0) + 1, last), "BETWEEN ? AND ?"
        rows = f"SELECT id, time, identity, {_TEXTS} FROM messages WHERE id {among}"
        self._rows = {number: row for number, *row in self._run(rows, span)}
        self._runs: dict[int, range] = {}
        self._details: dict[int, bytes | msgspec.Raw] = {}
        for end, data in self._run(f"SELECT * FROM details WHERE last {among}", span):
            run = _unpacked(data, list[msgspec.Raw]) or []
            self._runs[end] = range(end - len(run) + 1, end + 1)
            self._details.update(zip(self._runs[end], run, strict=True))
        self._copies: dict[str, dict[int, list[Any]]] = {}
        for table in ("verdicts", "deliveries"):
            self._copies[table] = defaultdict(list)
            for copy in self._run(f"SELECT * FROM {table} WHERE id {among}", span):
                self._copies[table][copy[0]].append(copy)

    def search(self, erased: Erased, found: Found) -> set[int]:
        """The rows in which an erased address stands anywhere. Each word is hashed only once."""
        texts = {number: self._text(number) for number in self._rows.keys() | self._details.keys()}
        recipients = set(" ".join(row[3] for row in self._rows.values()).split())
        parties = recipients.union(" ".join(row[2] for row in self._rows.values()).split())
        named = {party for party in parties if erased.has(party)}
        found.domains.update(to.rpartition("@")[2].lower() for to in recipients - named)
        words = {word for text in texts.values() for word in text.split()}
        named.update(word for word in words - parties if erased.redacted(word) != word)
        if not named:
            return set()
        numbers = {number for number, text in texts.items() if not named.isdisjoint(text.split())}
        for number in numbers & self._rows.keys():
            when, identity, *fields = self._rows[number]
            if (row := _Row(erased, when, fields)).wrote:
                found.sent.add(identity)
            if row.alone:
                found.received[number] = identity
        return numbers

    def _text(self, number: int) -> str:
        packed = [
            msgspec.msgpack.decode(self._details.get(number, b"\xc0")),
            [(to, _unpacked(data, Any)) for _, to, data in self._copies["verdicts"][number]],
            self._copies["deliveries"][number],
        ]
        text = _ESCAPE.sub(" ", msgspec.json.encode(packed).decode()).replace('"', " ")
        return " ".join([text, *self._rows.get(number, ())[2:]])

    def erase(self, numbers: set[int], erased: Erased) -> int:
        count = sum(self._erase_row(number, erased) for number in numbers & self._rows.keys())
        for end, run in self._runs.items():
            if not numbers.isdisjoint(run):
                # The rows of a run's start may have expired before it.
                kept = [msgspec.Raw(self._details[it]) for it in run if it in self._rows]
                data = zstandard.compress(msgspec.msgpack.encode(kept), 1)
                self._run("UPDATE details SET data = ? WHERE last = ?", (data, end))
        for block in {number // blocks.SIZE for number in numbers}:
            if self._run("DELETE FROM blocks WHERE number = ?", (block,)).rowcount:
                blocks.seal(self._database, block * blocks.SIZE, (block + 1) * blocks.SIZE - 1)
        return count

    def _erase_row(self, number: int, erased: Erased) -> bool:
        when, _, *texts = self._rows[number]
        row = _Row(erased, when, texts)
        if number in self._details:
            detail = row.new_detail(msgspec.msgpack.decode(self._details[number], type=Detail))
            self._details[number] = msgspec.msgpack.encode(detail)
        if (new := row.new_texts()) != texts:
            change = f"UPDATE messages SET ({_TEXTS}) = (?, ?, ?, ?, ?, ?, ?) WHERE id = ?"
            self._run(change, (*new, number))
        if row.alone or row.wrote:
            self._run("DELETE FROM samples WHERE id = ?", (number,))
        if row.alone:
            blank = "(identity, tests, categories) = (randomblob(16), '', '')"
            self._run(f"UPDATE messages SET {blank} WHERE id = ?", (number,))
            self._run("DELETE FROM deferrals WHERE id = ? AND retry IS NULL", (number,))
            self._run("UPDATE deferrals SET identity = x'' WHERE id = ?", (number,))
        for table, changed in (("verdicts", row.new_verdict), ("deliveries", row.new_delivery)):
            before = self._copies[table][number]
            if (after := [left for copy in before if (left := changed(*copy))]) != before:
                self._run(f"DELETE FROM {table} WHERE id = ?", (number,))
                marks = ", ".join("?" * len(before[0]))
                self._database.executemany(f"REPLACE INTO {table} VALUES ({marks})", after)
        return bool(new != texts)


def _unpacked(data: bytes, kind: Any) -> Any:
    """None if it is damaged."""
    try:
        return msgspec.msgpack.decode(zstandard.decompress(data), type=kind)
    except (zstandard.ZstdError, msgspec.DecodeError):
        return None


class _Row:
    """What part the erased people had in one message, and what is left of it without them."""

    def __init__(self, erased: Erased, when: float, texts: list[str]) -> None:
        self._erased, self._when, self._texts = erased, when, texts
        self.others = self._without_them(texts[1])
        self.wrote = erased.has(texts[0], when)
        self._got = len(self.others) < len(texts[1].split())
        self.alone = self._got and not self.others

    def new_texts(self) -> list[str]:
        sender, recipients, subject, message_id, queue_id, *origin = self._texts
        if self.alone or self.wrote:
            sender, subject, message_id, origin = "", PLACEHOLDER, "", ["", ""]
        recipients = " ".join(self.others) if self._got else recipients
        texts = (sender, recipients, subject, message_id, "" if self.alone else queue_id, *origin)
        return [*map(self._redacted, texts)]

    def new_detail(self, old: Detail) -> Detail:
        if self.alone:
            return Detail(Verdict(old.verdict.score, old.verdict.threshold, ()), (), None, None)
        if self.wrote:
            findings = tuple(Finding(each.name, "", each.points) for each in old.findings)
            sender = old.envelope_sender and ""
            old = structs.replace(old, findings=findings, client=None, envelope_sender=sender)
        detail: Detail = self._redacted(structs.replace(old, verdict=self._verdict(old.verdict)))
        return detail

    def new_verdict(self, number: int, recipient: str, data: bytes) -> tuple[Any, ...] | None:
        old = _unpacked(data, Verdict)
        if self.alone or not old or self._erased.has(recipient, self._when):
            return None
        if (new := self._redacted(self._verdict(old))) != old:
            data = zstandard.compress(msgspec.msgpack.encode(new), 1)
        return number, recipient, data

    def new_delivery(self, number: int, recipients: str, *rest: str) -> tuple[Any, ...] | None:
        others = self._without_them(recipients)
        if self.alone or (recipients and not others):
            return None
        return number, " ".join(others), *map(self._redacted, rest)

    def _verdict(self, verdict: Verdict) -> Verdict:
        """Excerpts and words may hold their name, or parts of their address."""
        return without_text(verdict) if self.wrote or self._got else verdict

    def _without_them(self, recipients: str) -> list[str]:
        return [to for to in recipients.split() if not self._erased.has(to, self._when)]

    def _redacted(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._erased.redacted(value, self._when)
        if isinstance(value, Struct):
            return type(value)(*map(self._redacted, structs.astuple(value)))
        return tuple(map(self._redacted, value)) if type(value) is tuple else value
