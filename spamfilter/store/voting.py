"""Applying a change: keep its vote or tombstone, and log whatever that does to the labels.

Everything here runs inside `Ledger.writing`.
"""

import math
import os
import time
from collections.abc import Iterable
from enum import StrEnum

import msgspec

from spamfilter.models.ensemble import Model
from spamfilter.models.mailboxes import RECIPIENTS
from spamfilter.store import filings, labels, sample_codec
from spamfilter.store.changes import (
    Addresses,
    Change,
    Erase,
    Filing,
    Forget,
    Listed,
    Override,
    Rank,
    Vote,
    Withdraw,
    decide,
    source_key,
)
from spamfilter.store.erased import (
    PLACEHOLDER,
    Erased,
    mark_of,
    mark_of_source,
    note_version,
    source_marks,
)
from spamfilter.store.ledger import Ledger

# About 17 MB and 5 MB, of the 128 MiB that the state may take besides its samples.
MAX_TOMBSTONES = 500_000
MAX_MISTAKES = 30_000
# A newsletter may lie in a thousand mailboxes. So many who kept it outweigh all the reports that a
# scan counts, and take about twice the room of the sample.
MAX_PASSIVE_VOTES = 100
# The year 5138. A later time comes from no clock, and has too few digits left to count seconds.
_LAST_TIME = 1e11


class VoteOutcome(StrEnum):
    LEARNED = "learned"
    RELABELLED = "relabelled"
    CORRECTED = "corrected"  # the label stays, and near copies now follow it
    KNOWN = "known"
    OUTVOTED = "outvoted"  # the vote is kept, but the other label stays in force
    VOID = "void"  # the message was forgotten, withdrawn or expired since the vote's time
    FORGOTTEN = "forgotten"
    UNKNOWN = "unknown"  # there was nothing to undo


def apply(ledger: Ledger, change: Change) -> VoteOutcome:
    """Applying a change again does nothing more."""
    if isinstance(change, Vote):
        return _vote(ledger, change)
    if isinstance(change, Forget):
        was_filed = filings.forget(ledger, change.identity, change.time)
        outcome = _forget(ledger, change, "forget")
        return VoteOutcome.FORGOTTEN if was_filed else outcome
    if isinstance(change, Filing):
        return _file(ledger, change)
    if isinstance(change, Erase):
        return _erase(ledger, change)
    if isinstance(change, Addresses):
        return _set_addresses(ledger, change)
    if isinstance(change, Listed):
        return _set_listed(ledger, change)
    if isinstance(change, Override):
        return _set_override(ledger, change)
    if change.time <= _erased_until(ledger, change.source):
        return VoteOutcome.VOID
    return _withdraw(ledger, change)


def votes(ledger: Ledger, identity: bytes) -> list[Vote]:
    """Those that count, without their samples."""
    rows = ledger.database.execute("SELECT * FROM votes WHERE identity = ?", (identity,))
    return [
        Vote(identity, os.fsdecode(source), bool(spam), Rank(rank), when, bool(fix), bool(mistake))
        for _, source, spam, rank, when, fix, mistake in rows
    ]


def void_until(ledger: Ledger, identity: bytes, source: str, *, filing: bool = False) -> float:
    """The time up to which this source's votes on this message, or its filings, do not count."""
    until: float | None = ledger.one(
        "SELECT max(time) FROM (SELECT time FROM forgotten WHERE identity IN (?1, ?3)"
        " UNION ALL SELECT time FROM withdrawn WHERE source = ?2"
        " UNION ALL SELECT value FROM meta WHERE key = 'horizon' AND value > 0"
        " AND NOT EXISTS (SELECT 1 FROM lessons WHERE identity = ?1))",
        identity,
        os.fsencode(source),
        identity if filing else source_key(identity, source),
    )
    return max(-math.inf if until is None else until, _erased_until(ledger, source))


def _erased_until(ledger: Ledger, source: str) -> float:
    return Erased.read(ledger, source_marks(source)).source_until(source)


def latest(ledger: Ledger) -> float:
    """The time of the latest change. What is done now must be dated later, whatever the clock."""
    found: float | None = ledger.get("latest")
    if found is None:  # as in a cluster's snapshot
        found = ledger.one(
            "SELECT max(time) FROM (SELECT max(voted) AS time FROM lessons WHERE voted < ?1"
            " UNION ALL SELECT max(time) FROM forgotten WHERE time < ?1"
            " UNION ALL SELECT max(time) FROM erased WHERE time < ?1"
            " UNION ALL SELECT max(time) FROM listed WHERE time < ?1"
            " UNION ALL SELECT max(time) FROM filings WHERE time < ?1"
            " UNION ALL SELECT max(time) FROM overrides WHERE time < ?1"
            " UNION ALL SELECT max(time) FROM withdrawn WHERE time < ?1)",
            _LAST_TIME,
        )
    return found or 0.0


def note_times(ledger: Ledger, times: Iterable[float]) -> None:
    """Keeps `latest` up to date."""
    ledger.set("latest", max([latest(ledger), *(when for when in times if when < _LAST_TIME)]))


def sources(ledger: Ledger) -> dict[str, tuple[int, float]]:
    """Each source's number of messages, and the time of its latest. This reads every vote."""
    filed = " UNION ALL SELECT source, identity, time FROM filings WHERE kind != ''"
    rows = ledger.database.execute(
        "SELECT source, count(DISTINCT identity), max(time) FROM (SELECT source, identity, time"
        f" FROM votes{filed * filings.exists(ledger)}) GROUP BY source"
    )
    return {os.fsdecode(source): (count, latest) for source, count, latest in rows}


def source_names(ledger: Ledger) -> set[str]:
    """Every source that the ledger names anywhere."""
    tables = ("votes", "events", "addresses", "withdrawn", "mistakes", "filings")
    rows = ledger.database.execute(" UNION ".join(f"SELECT source FROM {it}" for it in tables))
    return {os.fsdecode(source) for (source,) in rows}


def erasures(ledger: Ledger) -> list[Erase]:
    by_time: dict[float, list[bytes]] = {}
    for mark, when in Erased.read(ledger).times.items():
        by_time.setdefault(when, []).append(mark)
    return [Erase(tuple(marks), when) for when, marks in sorted(by_time.items())]


def address_lists(ledger: Ledger) -> list[Addresses]:
    """Those in force."""
    if ledger.one("PRAGMA user_version") < 2:  # only a writer migrates
        return []
    rows = ledger.database.execute(
        "SELECT source, addresses, time, max(position) FROM addresses GROUP BY source"
    )
    return [
        Addresses(os.fsdecode(source), tuple(msgspec.msgpack.decode(listed)), when)
        for source, listed, when, _ in rows
    ]


def addresses(ledger: Ledger) -> dict[str, tuple[str, ...]]:
    """Each mailbox's addresses, its own first."""
    lists = (each for each in address_lists(ledger) if not each.source.startswith(RECIPIENTS))
    return {each.source: each.addresses for each in lists if each.addresses}


def listed(ledger: Ledger, recipient: str | None = None) -> list[Listed]:
    """The allow and block entries, with the removed ones: all, or those made for `recipient`."""
    if ledger.one("PRAGMA user_version") < 4:
        return []
    which, values = ("", ()) if recipient is None else ("WHERE recipient = ?", (recipient,))
    rows = ledger.database.execute(f"SELECT * FROM listed {which}", values)
    return [Listed(*row) for row in rows]


def overrides(ledger: Ledger) -> dict[str, Override]:
    """By name, with the removed ones."""
    if not ledger.one("SELECT 1 FROM sqlite_master WHERE name = 'overrides'"):
        return {}
    return {row[0]: Override(*row) for row in ledger.database.execute("SELECT * FROM overrides")}


def disagreeing(ledger: Ledger) -> list[str]:
    """The mailboxes whose corrections go against everyone else's, as of the last model file."""
    return [os.fsdecode(name) for name in (ledger.get("disagreeing") or b"").split(b"\0") if name]


def note_disagreeing(ledger: Ledger, model: Model) -> None:
    ledger.set("disagreeing", b"\0".join(map(os.fsencode, model.people.disagreeing())))


def expire(ledger: Ledger, limit: int) -> int:
    """Forgets the samples beyond `ceiling` in each class that were voted on longest ago."""
    expired = 0
    for spam, count in enumerate(ledger.counts().values()):
        oldest = ledger.database.execute(
            "SELECT identity, voted FROM lessons WHERE spam = ? ORDER BY voted, position LIMIT ?",
            (spam, max(0, count - limit)),
        ).fetchall()
        for identity, voted in oldest:
            filings.outlast(ledger, identity, voted)
            _forget(ledger, Forget(identity, voted), "expiry")
        expired += len(oldest)
    return expired


def _vote(ledger: Ledger, vote: Vote) -> VoteOutcome:
    if vote.time <= void_until(ledger, vote.identity, vote.source):
        return VoteOutcome.VOID
    if not vote.lesson and not ledger.learned(vote.identity):
        return VoteOutcome.VOID
    source = os.fsencode(vote.source)
    ledger.one(
        "INSERT INTO votes VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (identity, source, rank)"
        " DO UPDATE SET (spam, time, correction, mistake) = (?3, ?5, ?6, ?7)"
        " WHERE (?5, NOT ?3, ?6, ?7) > (time, NOT spam, correction, mistake)",
        *(vote.identity, source, vote.spam, int(vote.rank), vote.time),
        *(vote.correction, vote.mistake),
    )
    if vote.rank == Rank.PASSIVE:
        ledger.one(
            "DELETE FROM votes WHERE identity = ?1 AND rank = ?2 AND source IN (SELECT source"
            " FROM votes WHERE identity = ?1 AND rank = ?2 ORDER BY spam, time DESC, source"
            " LIMIT -1 OFFSET ?3)",
            *(vote.identity, int(vote.rank), MAX_PASSIVE_VOTES),
        )
    if vote.mistake:
        _count_mistake(ledger, vote, source)
    return _settle(ledger, vote.identity, vote.source, vote)


def _file(ledger: Ledger, filing: Filing) -> VoteOutcome:
    void = filing.time <= void_until(ledger, filing.identity, filing.source, filing=True)
    if void or (filing.is_example and not filings.has_room(ledger, filing.category)):
        return VoteOutcome.VOID
    others = filings.of_message(ledger, filing.identity)
    known = any(each.is_example and each.category == filing.category for each in others)
    filings.put(ledger, filing)
    return VoteOutcome.KNOWN if known else VoteOutcome.LEARNED


def _set_addresses(ledger: Ledger, change: Addresses) -> VoteOutcome:
    erased = Erased.read(ledger)
    if erased.has_source(change.source, change.time):
        return VoteOutcome.VOID
    kept = [address for address in change.addresses if not erased.has(address, change.time)]
    source, listed = os.fsencode(change.source), msgspec.msgpack.encode(kept)
    old = ledger.database.execute(
        "SELECT time, addresses, position FROM addresses WHERE source = ? ORDER BY 3 DESC LIMIT 1",
        (source,),
    ).fetchone()
    if old and (change.time, listed) <= old[:2]:
        return VoteOutcome.KNOWN
    position = old[2] if old and listed == old[1] else ledger.next_position()
    row = (position, source, change.time, listed)
    ledger.one("INSERT OR REPLACE INTO addresses VALUES (?, ?, ?, ?)", *row)
    ledger.add("lists", 1)
    return VoteOutcome.KNOWN


def _set_listed(ledger: Ledger, change: Listed) -> VoteOutcome:
    named = [mark_of(change.sender), mark_of(change.recipient)]
    if _names_erased(change, Erased.read(ledger, named)):
        return VoteOutcome.VOID
    ledger.one(
        "INSERT INTO listed VALUES (?, ?, ?, ?) ON CONFLICT (recipient, sender)"
        " DO UPDATE SET (kind, time) = (?3, ?4) WHERE (?4, ?3) > (time, kind)",
        *msgspec.structs.astuple(change),
    )
    ledger.add("lists", 1)
    return VoteOutcome.KNOWN


def _set_override(ledger: Ledger, change: Override) -> VoteOutcome:
    old = overrides(ledger).get(change.name)
    if not old or change.order > old.order:
        ledger.one("REPLACE INTO overrides VALUES (?, ?, ?)", *msgspec.structs.astuple(change))
        ledger.add("lists", 1)
    return VoteOutcome.KNOWN


def _count_mistake(ledger: Ledger, vote: Vote, source: bytes) -> None:
    added = ledger.database.execute(
        "INSERT OR IGNORE INTO mistakes VALUES (NULL, ?, ?, ?, ?)",
        (time.time(), vote.identity, vote.spam, source),
    )
    if added.rowcount:
        ledger.add(f"{_label(vote.spam)} mistakes", 1)
        ledger.one("DELETE FROM mistakes WHERE id <= ? - ?", added.lastrowid, MAX_MISTAKES)


def _forget(ledger: Ledger, forget: Forget, why: str) -> VoteOutcome:
    values = (forget.identity, forget.time)
    if ledger.database.execute("INSERT OR IGNORE INTO forgotten VALUES (?, ?)", values).rowcount:
        ledger.add("tombstones", 1)
        _bound_tombstones(ledger)
    else:
        ledger.one("UPDATE forgotten SET time = max(time, ?2) WHERE identity = ?1", *values)
    ledger.one("DELETE FROM votes WHERE identity = ? AND time <= ?", *values)
    for vote in votes(ledger, forget.message) if forget.message != forget.identity else ():
        if source_key(vote.identity, vote.source) == forget.identity:
            which = vote.identity, os.fsencode(vote.source), forget.time
            ledger.one("DELETE FROM votes WHERE identity = ? AND source = ? AND time <= ?", *which)
    return _settle(ledger, forget.message, why)


def _bound_tombstones(ledger: Ledger) -> None:
    """Replaces the oldest tenth by a cut-off, before which no vote brings in a new message."""
    if ledger.get("tombstones") > MAX_TOMBSTONES:
        oldest = "SELECT time FROM forgotten ORDER BY time LIMIT 1 OFFSET ?"
        cutoff = ledger.one(oldest, MAX_TOMBSTONES // 10)
        ledger.one("DELETE FROM forgotten WHERE time <= ?", cutoff)
        ledger.set("horizon", max(cutoff, ledger.get("horizon")))
        ledger.set("tombstones", ledger.one("SELECT count(*) FROM forgotten"))


def _erase(ledger: Ledger, erase: Erase) -> VoteOutcome:
    """A rebuild must follow. The compaction after it drops the labels that have ended."""
    execute = ledger.database.execute
    lists = addresses(ledger)
    new = Erased(dict.fromkeys(erase.marks, erase.time))
    # The node that ordered it may not have known all their mailboxes.
    found = [mark_of_source(source) for source, own in lists.items() if new.has(own[0])]
    if not ledger.database.executemany(
        "INSERT INTO erased VALUES (?, ?)"
        " ON CONFLICT (mark) DO UPDATE SET time = ?2 WHERE ?2 > time",
        [(mark, erase.time) for mark in (*erase.marks, *found)],
    ).rowcount:
        return VoteOutcome.KNOWN
    erased = Erased(dict.fromkeys((*erase.marks, *found), erase.time))
    for source in sorted(filter(erased.has_source, source_names(ledger))):
        _withdraw(ledger, Withdraw(source, erase.time))
        name = os.fsencode(source)
        for table in ("withdrawn", "addresses"):
            execute(f"DELETE FROM {table} WHERE source = ? AND time <= ?", (name, erase.time))
        for table in ("events", "mistakes"):
            execute(f"UPDATE {table} SET source = ? WHERE source = ?", (PLACEHOLDER.encode(), name))
    for position, _, when, old in execute("SELECT * FROM addresses").fetchall():
        kept = [it for it in msgspec.msgpack.decode(old) if not erased.has(it, when)]
        change = "UPDATE addresses SET addresses = ? WHERE position = ?"
        execute(change, (msgspec.msgpack.encode(kept), position))
    for entry in listed(ledger):
        if _names_erased(entry, erased):
            key = (entry.sender, entry.recipient)
            execute("DELETE FROM listed WHERE sender = ? AND recipient = ?", key)
    ledger.add("lists", 1)
    note_version(ledger)
    ledger.next_position()
    return VoteOutcome.FORGOTTEN


def _names_erased(entry: Listed, erased: Erased) -> bool:
    return any("@" in it and erased.has(it, entry.time) for it in (entry.sender, entry.recipient))


def _withdraw(ledger: Ledger, withdraw: Withdraw) -> VoteOutcome:
    values = (os.fsencode(withdraw.source), withdraw.time)
    ledger.one(
        "INSERT INTO withdrawn VALUES (?, ?)"
        " ON CONFLICT (source) DO UPDATE SET time = max(time, ?2)",
        *values,
    )
    filings.withdraw(ledger, *values)
    void = "FROM votes WHERE source = ? AND time <= ?"
    voided = ledger.database.execute(f"SELECT identity {void}", values).fetchall()
    ledger.one(f"DELETE {void}", *values)
    for (identity,) in sorted(set(voided)):
        _settle(ledger, identity, withdraw.source)
    return VoteOutcome.FORGOTTEN if voided else VoteOutcome.UNKNOWN


def _settle(ledger: Ledger, identity: bytes, source: str, cast: Vote | None = None) -> VoteOutcome:
    """Brings the message's sample into line with its votes, of which `cast` is new."""
    standing = votes(ledger, identity)
    winner, old = decide(standing), ledger.learned(identity)
    if winner is None:
        if old:
            _unlearn(ledger, old.position, identity, old.spam, source)
        return VoteOutcome.FORGOTTEN if old else VoteOutcome.UNKNOWN
    voted = max(vote.time for vote in standing)
    outvoted = cast is not None and cast.spam != winner.spam
    if old and (old.spam, old.correction) == (winner.spam, winner.correction):
        ledger.one("UPDATE lessons SET voted = ? WHERE position = ?", voted, old.position)
        labels.settle(ledger, identity, old.position, new=False)
        return VoteOutcome.OUTVOTED if outvoted else VoteOutcome.KNOWN
    lesson = cast.lesson if cast else b""
    if old:
        lesson = lesson or ledger.one("SELECT data FROM events WHERE position = ?", old.position)
        _unlearn(ledger, old.position, identity, old.spam, source)
    _learn(ledger, winner, lesson, voted)
    if not old:
        return VoteOutcome.LEARNED
    if old.spam != winner.spam:
        return VoteOutcome.RELABELLED
    return VoteOutcome.CORRECTED if winner.correction else VoteOutcome.KNOWN


def _learn(ledger: Ledger, vote: Vote, lesson: bytes, voted: float) -> None:
    values = (vote.identity, vote.spam, vote.correction)
    position = ledger.database.execute(
        "INSERT INTO events VALUES (NULL, 'learn', ?, ?, ?, ?, ?, ?, NULL, ?)",
        (time.time(), os.fsencode(vote.source), *values, sample_codec.arrival(lesson), lesson),
    ).lastrowid
    ledger.one("INSERT INTO lessons VALUES (?, ?, ?, ?, ?)", position, *values, voted)
    labels.settle(ledger, vote.identity, position or 0, new=True)
    ledger.add(_label(vote.spam), 1)


def _unlearn(ledger: Ledger, position: int, identity: bytes, spam: bool, source: str) -> None:
    ledger.one(
        "INSERT INTO events (kind, time, source, identity, spam, undoes)"
        " VALUES ('unlearn', ?, ?, ?, ?, ?)",
        *(time.time(), os.fsencode(source), identity, spam, position),
    )
    ledger.one("DELETE FROM lessons WHERE position = ?", position)
    labels.end(ledger, position)
    ledger.add(_label(spam), -1)


def _label(spam: bool) -> str:
    return "spam" if spam else "ham"
