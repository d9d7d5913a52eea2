"""Bringing in a node whose place the log does not hold: a new one, or one that learned on its own.

The cluster's state is built beside the node's. All that only the node knows goes to the log, and so
into that state as well. Only then does it replace the node's, which thus never loses a learned
message.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing
from itertools import islice

from spamfilter.cluster import journal, node_dir, snapshot_store, snapshots
from spamfilter.cluster.connection import RedisConnection
from spamfilter.cluster.entries import MAX_CHANGES, SharedSettings
from spamfilter.cluster.errors import ClusterError, Invalid
from spamfilter.cluster.replica import Replica
from spamfilter.store import filings, lists_file, model_file, state_files, voting
from spamfilter.store.changes import Change, Erase, Forget, Rank, Vote, Withdraw
from spamfilter.store.erased import MARKS_DONE, Erased
from spamfilter.store.ledger import Ledger

_STAGE = "joining"


def merge(node: Replica, manifest: snapshot_store.Manifest) -> int | None:
    """Gives the number of changes that only this node had, or None if it must be tried again."""
    stage = node.state_dir / node_dir.NAME / _STAGE
    shutil.rmtree(stage, ignore_errors=True)
    try:
        with state_files.explained(stage):
            node_dir.make(node.state_dir, _STAGE)
        with closing(Replica(stage, node.own, RedisConnection(node.server.settings))) as staged:
            _fetch(staged, manifest)
            _catch_up(staged)
            with node.exclusive():
                sent = _hand_over(node, staged)
                _catch_up(staged)
                _replace(node, staged)
        return sent
    except snapshot_store.Gone:
        return None
    except Invalid as error:
        snapshot_store.discard(node.server, manifest)
        raise ClusterError(
            f"{node.server}: holds damaged data ({error}). Another node will replace it."
        ) from None
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def _fetch(staged: Replica, manifest: snapshot_store.Manifest) -> None:
    ledger = staged.ledger
    with state_files.explained(ledger.path):  # after a crash, all of this is thrown away
        ledger.one("PRAGMA journal_mode = MEMORY")
        ledger.one("PRAGMA synchronous = OFF")
    with ledger.writing():
        snapshots.load(snapshot_store.download(staged.server, manifest), ledger)
        journal.begin(ledger, manifest.terms, manifest.place, manifest.traffic)


def _catch_up(staged: Replica) -> None:
    while staged.pull():
        pass
    staged.local.model()


def _hand_over(node: Replica, staged: Replica) -> int:
    ours, theirs, terms, sent = node.ledger, staged.ledger, staged.terms(), 0
    ceiling = node.terms().ceiling
    # What was erased while this node was away must not reach the log again.
    if missed := _missing_erasures(theirs.read(voting.erasures), ours.read(Erased.read)):
        with ours.writing():
            node.local.record(ours, missed, terms.model, ceiling)
            journal.begin(ours, journal.terms(ours))
    with ours.reading():
        if ceiling > terms.ceiling and max(ours.counts().values()) > terms.ceiling:
            # Or joining would expire what was learned here.
            staged.refit("join", SharedSettings(terms.model, ceiling))
        changes = _missing_changes(ours, theirs)
        while batch := list(islice(changes, MAX_CHANGES)):
            staged.apply(batch)
            sent += len(batch)
    return sent


def _missing_erasures(erasures: list[Erase], known: Erased) -> list[Change]:
    times = known.times
    return [it for it in erasures if any(times.get(mark, 0.0) < it.time for mark in it.marks)]


def _missing_changes(ours: Ledger, theirs: Ledger) -> Iterator[Change]:
    """The tombstones and votes that `theirs` lacks, the votes in the order of their learning."""
    yield from _missing_erasures(voting.erasures(ours), Erased.read(theirs))
    for source, time in ours.database.execute("SELECT * FROM withdrawn"):
        if not theirs.one("SELECT time >= ? FROM withdrawn WHERE source = ?", time, source):
            yield Withdraw(os.fsdecode(source), time)
    for identity, time in ours.database.execute("SELECT * FROM forgotten"):
        if not theirs.one("SELECT time >= ? FROM forgotten WHERE identity = ?", time, identity):
            yield Forget(identity, time)
    known = set(voting.address_lists(theirs))
    yield from (each for each in voting.address_lists(ours) if each not in known)
    times = {
        (each.sender, each.recipient): (each.time, each.kind) for each in voting.listed(theirs)
    }
    for each in voting.listed(ours):
        if (each.time, each.kind) > times.get((each.sender, each.recipient), (0.0, "")):
            yield each
    overrides = voting.overrides(theirs)
    for name, override in voting.overrides(ours).items():
        if name not in overrides or override.order > overrides[name].order:
            yield override
    filed = set(filings.everything(theirs))
    yield from (
        filings.whole(ours, it, it.time) for it in filings.everything(ours) if it not in filed
    )
    for position, *row in ours.database.execute(
        "SELECT position, votes.* FROM lessons CROSS JOIN votes USING (identity) ORDER BY position"
    ):
        identity, source, spam, rank, time, correction, mistake = row
        if theirs.one(
            "SELECT (time, NOT spam, correction, mistake) >= (?5, NOT ?3, ?6, ?7) FROM votes"
            " WHERE identity = ?1 AND source = ?2 AND rank = ?4",
            *row,
        ):
            continue
        source = os.fsdecode(source)
        if time > voting.void_until(theirs, identity, source):
            lesson = ours.one("SELECT data FROM events WHERE position = ?", position)
            flags = bool(correction), bool(mistake)
            yield Vote(identity, source, bool(spam), Rank(rank), time, *flags, lesson)


def _replace(node: Replica, staged: Replica) -> None:
    model, new, old = staged.local.model(), staged.ledger, node.ledger
    with state_files.explained(old.path):
        new.set("lineage", old.lineage())
        new.set(MARKS_DONE, old.get(MARKS_DONE))
        voting.note_disagreeing(new, model)
        new.database.backup(old.database)
        tables = node.state_dir / state_files.MODEL_FILE
        model_file.write(tables, new.get("id"), new.position(), model.arrays())
        old.one("PRAGMA wal_checkpoint(TRUNCATE)")  # or the copy would take its room twice
    lists_file.write(old)
