"""Erasing a person from all that is stored.

The erasure is a change in the ledger, which holds only marks (see store/erased.py). Each node then
cleans its own files by those marks: the command at once, and a trainer whenever it finds marks that
are new. So an erasure that was cut short is finished, and a node that was away catches up.
"""

import logging
import math
import os
import threading
import time
from collections.abc import Collection
from contextlib import AbstractContextManager, closing, suppress
from typing import TYPE_CHECKING, cast

import msgspec
from msgspec import Struct

from spamfilter.config import Config
from spamfilter.daemon.outgoing import open_logins
from spamfilter.daemon.stores import open_store
from spamfilter.errors import SpamfilterError
from spamfilter.features import sender_keys
from spamfilter.quarantine.store import Quarantine, Removal
from spamfilter.store import (
    change_log,
    correspondents,
    erased,
    sample_codec,
    schema,
    state_files,
    voting,
)
from spamfilter.store.changes import Erase, Forget, Rank
from spamfilter.store.erased import FILES_DONE, MARKS_DONE, REDIS_DONE, Erased
from spamfilter.store.history import erasure as history
from spamfilter.store.history.records import SCANS, History
from spamfilter.store.ledger import Ledger
from spamfilter.store.own_domains import FOLDER, domain_of
from spamfilter.store.writer import Store
from spamfilter.training.maildirs import erasure as folders
from spamfilter.training.person import Person

if TYPE_CHECKING:
    from spamfilter.cluster.sync import Member

log = logging.getLogger(__name__)

_LOCK = "erase.lock"
_FLUSH = 1.5  # seconds within which workers have recorded what they had scanned
_LOOK_EVERY, _PAUSE = 1.0, 10.0  # seconds, and after a failure


class Cleaned(Struct, frozen=True):
    verdicts: int  # rows of the history
    held: Removal


def locked(config: Config) -> AbstractContextManager[bool]:
    """To be held around `order`, `clean_files` and `clean_redis`."""
    with state_files.explained(config.state_dir):
        path = state_files.make_folder(config.state_dir) / _LOCK
        state_files.ensure(path)
    return state_files.locked(path)


def order(config: Config, store: Store, person: Person) -> None:
    """Puts the erasure into the ledger, and so into a cluster's log."""
    names = person.addresses + person.logins
    marks = {*map(erased.mark_of, names), *map(erased.mark_of_source, person.sources)}
    # Each list of correspondents has a key of its own, and no other node is told the address.
    lists = [correspondents.Correspondents(config.state_dir).content()]
    if config.cluster.redis:
        from spamfilter.cluster import erasure as cluster

        lists += cluster.copied_lists(member := cast("Member", store))
        with suppress(SpamfilterError):
            lists += cluster.known_lists(member)
    for content in lists:
        marks.update(correspondents.marks(content, person.addresses))
    ledger = store.ledger
    with ledger.reading():
        sent = _learned_from(ledger, person.addresses)
        now = max(time.time(), math.nextafter(voting.latest(ledger), math.inf))
    store.apply([*(Forget(each, now) for each in sent), Erase(tuple(sorted(marks)), now)])
    with closing(open_logins(config)) as logins:
        logins.remove_person(names)


def _learned_from(ledger: Ledger, addresses: Collection[str]) -> list[bytes]:
    """The learned messages that they are proven to have sent."""
    authors = set(map(sender_keys.proven_author, addresses))
    rows = ledger.database.execute(
        "SELECT lessons.identity, data FROM lessons CROSS JOIN events USING (position)"
    )
    return [
        identity
        for identity, data in rows
        if (keys := sender_keys.unpack(sample_codec.sender(data))) and keys.author in authors
    ]


def clean_files(config: Config, store: Store) -> Cleaned:
    """Removes what the marks that are new to this node stand for."""
    state_dir, ledger = config.state_dir, store.ledger
    with ledger.reading():
        everyone, version = Erased.read(ledger).times, erased.version(ledger)
        done = msgspec.msgpack.decode(ledger.get(MARKS_DONE) or b"\x80")
    marks = Erased({mark: when for mark, when in everyone.items() if done.get(mark) != when})
    latest = max(marks.times.values(), default=0.0)
    folders.erase(state_dir, marks)
    time.sleep(min(max(latest + _FLUSH - time.time(), 0), _FLUSH))
    held = Quarantine(state_dir).remove_erased(marks)
    found = history.find(state_dir, marks)
    theirs = found.sent | _trained_by_hand(ledger, found.received)
    store.apply(Forget(identity, latest) for identity in sorted(theirs))
    change_log.remove(state_dir, lambda entry: _is_theirs(entry, marks, theirs))
    verdicts = history.erase(state_dir, marks, found)
    with folders.trainer_paused(state_dir):
        correspondents.Correspondents(state_dir).erase(marks)
    _clean_domains(config, ledger, marks.spellings, found.domains)
    # Logins have a stream of their own, but it forgets what a node that was long away must hear.
    with closing(open_logins(config)) as logins:
        stopped = [it.login for it in logins.list(True) if marks.has(it.login, it.since or 0.0)]
        if stopped:
            logins.remove_person(stopped)
    if config.cluster.redis:
        from spamfilter.cluster import erasure as cluster

        cluster.erase_copies(cast("Member", store), marks)
    _clean_ledger(store)
    with (ledger := store.ledger).writing():
        ledger.set(MARKS_DONE, msgspec.msgpack.encode(everyone))
        ledger.set(FILES_DONE, version)
    return Cleaned(verdicts, held)


def _is_theirs(entry: change_log.Entry, marks: Erased, messages: Collection[bytes]) -> bool:
    """Undoing such a change could bring them back."""
    return (
        entry.identity in messages
        or any(marks.has(name, entry.time) for name in (entry.name, *entry.recipients))
        or any(marks.has_source(os.fsdecode(vote.source), entry.time) for vote in entry.votes)
    )


def _trained_by_hand(ledger: Ledger, rows: dict[int, bytes]) -> set[bytes]:
    """The messages that have no other rows in the history, and that only the operator labelled."""
    with ledger.reading(), closing(History(ledger.path.parent)) as scans:
        return {
            identity
            for identity in rows.values()
            if {vote.rank for vote in voting.votes(ledger, identity)} == {Rank.EXPLICIT}
            and all(number in rows for number, *_ in scans.query(SCANS, identity))
        }


def _clean_domains(
    config: Config, ledger: Ledger, addresses: Collection[str], in_use: set[str]
) -> None:
    """A domain at which nobody else gets mail may well be the person's name."""
    others = {address for listed in ledger.read(voting.addresses).values() for address in listed}
    others.update(f"@{domain}" for domain in in_use)
    with state_files.explained(config.state_dir):
        for domain in set(map(domain_of, addresses)) - set(map(domain_of, others)) - {""}:
            (config.state_dir / FOLDER / domain).unlink(missing_ok=True)


def _clean_ledger(store: Store) -> None:
    """Publishing the rebuilt model drops the events and labels that have ended."""
    for _ in range(2):  # the trainer may be quicker to begin the rebuild
        store.local.await_rebuild()
        store.publish(interim=True)
    store.local.drop_model()
    ledger = store.ledger
    with ledger.writing():
        ledger.one("UPDATE journal SET data = NULL WHERE data NOT NULL")
    schema.scrub(ledger.database, ledger.path)


def clean_redis(member: "Member") -> bool:
    """False if it has to wait. Raises ClusterError."""
    from spamfilter.cluster import erasure as cluster

    if not member.sync() or _is_due(ledger := member.ledger, FILES_DONE):
        return False
    with ledger.reading():
        marks, version = Erased.read(ledger), erased.version(ledger)
    if done := cluster.erase_in_redis(member, marks, version):
        with ledger.writing():
            ledger.set(REDIS_DONE, version)
    return done


def finish_files(config: Config, store: Store) -> None:
    """Cleans this node's files, if it has yet to for an erasure in its ledger. Call it `locked`."""
    if _is_due(store.ledger, FILES_DONE):
        clean_files(config, store)


def follow(config: Config) -> None:
    """Starts a thread that finishes erasures, and ends with the process."""
    threading.Thread(target=_follow, args=(config,), daemon=True).start()


def _follow(config: Config) -> None:
    problem, store = "", open_store(config)
    last_step = REDIS_DONE if config.cluster.redis else FILES_DONE
    while True:
        time.sleep(_PAUSE if problem else _LOOK_EVERY)
        due = False
        with suppress(SpamfilterError):  # the trainer reports trouble with the ledger
            exists = state_files.inode(config.state_dir / state_files.LEDGER)
            due = bool(exists) and _is_due(store.ledger, last_step)
        if not due:
            continue
        try:
            with locked(config):
                finish_files(config, store)
                if config.cluster.redis and _is_due(store.ledger, REDIS_DONE):
                    clean_redis(cast("Member", store))
            problem = ""
        except Exception as error:
            if str(error) != problem:
                fault = not isinstance(error, SpamfilterError)
                log.warning("an erasure is unfinished, and will go on: %s", error, exc_info=fault)
            problem = str(error) or "fault"


def _is_due(ledger: Ledger, step: str) -> bool:
    with ledger.reading():
        return erased.version(ledger) != (ledger.get(step) or "")
