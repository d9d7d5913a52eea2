"""The writer's side of the state: changes go into the ledger, and the model file follows from it.

Any number of writers may be open, in any threads and processes. The ledger is locked only for a
batch of changes, and the model file only while it is brought up to date. Its lock comes first.

A rebuild can take minutes, so its writer holds the rebuild's lock in place of the model file's.
Meanwhile the others add what they learn to the model that it will replace.
"""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple, Protocol

from spamfilter.models.ensemble import Model
from spamfilter.models.settings import ModelSettings
from spamfilter.store import (
    category_file,
    lists_file,
    model_file,
    model_reader,
    recipients,
    replay,
    schema,
    state_files,
    voting,
)
from spamfilter.store.changes import Change, Erase, Withdraw, is_urgent
from spamfilter.store.history.records import Record
from spamfilter.store.ledger import PASSING, Ledger
from spamfilter.store.settings import LedgerSettings
from spamfilter.store.voting import VoteOutcome

log = logging.getLogger(__name__)

# Unlearned samples stay in the ledger until the model file is next written: at most some 30 MB.
_MAX_ENDED = 3000
QUICK_REBUILD = 2000  # samples, which take about a second


class Store(Protocol):
    """Where learning goes: a Writer, which describes these methods, or a cluster around one."""

    @property
    def local(self) -> "Writer": ...
    @property
    def ledger(self) -> Ledger: ...
    def apply(self, changes: Iterable[Change]) -> list[VoteOutcome]: ...
    def publish(self, refit: str = "", *, interim: bool = False) -> None: ...
    def update(self) -> Model | None: ...
    def rebuild(self) -> None: ...
    def refresh(self) -> None: ...
    def verdicts_elsewhere(self, identity: bytes, head: Callable[[], bytes]) -> list[Record]: ...
    def sent_elsewhere(self, address: str, count: int) -> list[tuple[float, bytes]]: ...
    def close(self) -> None: ...


class Lag(NamedTuple):
    """How the model file stands to the ledger."""

    usable: bool  # false if it is missing, damaged, or another ledger's
    changes: int  # events that it lacks
    urgent: bool  # whether one of them is
    rebuild_due: bool  # whether one of them is a rebuild
    rebuilding: bool  # whether a writer is at that now
    learned: int  # messages in the ledger


class _Version(NamedTuple):
    """What a model holds: see model_file.ModelHeader."""

    ledger: str = ""  # its id; none for a model that is of no use
    position: int = 0
    through: int = 0  # beyond `position` if the model has passed over a rebuild

    def fits(self, ledger: Ledger) -> bool:
        """Whether the log can take the model from here to its end."""
        return self.ledger == ledger.get("id") and (
            ledger.get("compacted") <= self.position <= self.through <= ledger.position()
        )


class Writer:
    """For one thread at a time. Its methods raise StateError, after which it can be used again.

    A rebuild is an event in the ledger. `order_rebuild`, if given, is to put it there in our place.
    """

    def __init__(
        self,
        state_dir: Path,
        settings: ModelSettings,
        limits: LedgerSettings,
        progress: replay.Progress = replay.no_progress,
        order_rebuild: Callable[[str], None] | None = None,
    ) -> None:
        self.settings = settings
        self.limits = limits
        self.expired = 0  # samples that this writer let go at the limit
        self.state_dir = state_dir
        self._path = state_dir / state_files.MODEL_FILE
        self._rebuild_lock = state_dir / state_files.REBUILD_LOCK
        self._lock = ExitStack()  # the model file's, while we hold it
        self._progress = progress
        self._order_rebuild = order_rebuild or self._append_rebuild
        self._ledger = state_files.Reopening(
            state_dir / state_files.LEDGER, lambda: Ledger.open(state_dir)
        )
        self._model: Model | None = None
        self._at = _Version()  # of that model
        self._file: tuple[int, int] | None = None  # the model file that we last looked into
        self._published = _Version()  # what that file holds
        self._recorded = False  # whether we have changed the ledger since the last `publish`

    @property
    def local(self) -> "Writer":
        """This machine's own state."""
        return self

    @property
    def ledger(self) -> Ledger:
        return self._ledger.get()

    def close(self) -> None:
        self._ledger.close()

    def apply(self, changes: Iterable[Change]) -> list[VoteOutcome]:
        """Records all of the changes, durably, or none. Scans see them after `publish`."""
        changes, ledger = list(changes), self.ledger
        census = recipients.news(ledger, coming=changes) if recipients.is_due(changes) else []
        with ledger.writing():
            ledger.unshare()
            before, limit = ledger.position(), self.limits.max_lessons_per_class
            outcomes = self.record(ledger, census + changes, self.settings, limit)[len(census) :]
            if ledger.position() > before and is_urgent(changes):
                ledger.set("urgent", ledger.position())
        lists_file.write(ledger)
        return outcomes

    def record(
        self, ledger: Ledger, changes: list[Change], settings: ModelSettings, limit: int
    ) -> list[VoteOutcome]:
        """The heart of `apply`, for a caller that is within `ledger.writing`."""
        before = ledger.position()
        outcomes = [voting.apply(ledger, change) for change in changes]
        voting.note_times(ledger, (change.time for change in changes))
        self.expired += voting.expire(ledger, limit)
        if ledger.position() > before:
            self._recorded = True
            if any(isinstance(change, Withdraw | Erase) for change in changes):
                ledger.append_rebuild(settings, "withdrawal")  # so that no trace is left
        return outcomes

    def refresh(self) -> None:
        """Takes in what other machines have learned, of which a lone writer has none."""

    def verdicts_elsewhere(self, identity: bytes, head: Callable[[], bytes]) -> list[Record]:
        """The other machines' verdicts on it, oldest first, with the names that `head` shows."""
        return []

    def sent_elsewhere(self, address: str, count: int) -> list[tuple[float, bytes]]:
        """The time and identity of the other machines' latest mail for this address alone."""
        return []

    def rebuild(self) -> None:
        """Makes the model anew from the samples, under the present settings."""
        self.apply([])  # expires what a lowered limit leaves over
        self.await_rebuild()
        self.publish(refit="rebuild")

    def await_rebuild(self) -> None:
        """Returns when no other writer is in a rebuild, or publishing the result of one."""
        with self.locked(), self._unlocked():
            state_files.is_locked(self._rebuild_lock, wait=True)

    def model(self) -> Model:
        """The model at the end of the log. It is the writer's own, so only read it."""
        with self.locked():
            return self._catch_up()

    def interim_model(self) -> Model:
        """As `model`, but it waits for no rebuild, and begins none while the file can be used.

        If the file is of no use and another writer is making a new one, the model is empty.
        """
        if model := self.advance():
            return model
        return Model(self.settings) if state_files.is_locked(self._rebuild_lock) else self.model()

    def advance(self) -> Model | None:
        """The model at the end of the log, passing over any rebuild. None if we have no start."""
        with self.locked():
            return self._follow(self.ledger)

    def update(self) -> Model | None:
        """As `advance`, and writes that model to the file."""
        with self.locked():
            model = self._follow(self.ledger)
            self._write()
        return model

    def drop_model(self) -> None:
        """Frees its memory until it is next needed."""
        self._model, self._at = None, _Version()

    def publish(self, refit: str = "", *, interim: bool = False) -> None:
        """Brings the model file up to date, or heals it. `refit` is a reason to force a rebuild.

        With `interim`, many more samples are coming, so a rebuild that the model wants can wait.
        A rebuild that another writer has begun is not waited for, and serves in place of ours.
        """
        with self.locked():
            lists_file.write(self.ledger)
            if refit and not state_files.is_locked(self._rebuild_lock):
                self._order_rebuild(refit)
            model = self._catch_up()
            if not state_files.is_locked(self._rebuild_lock):
                if model.settings != self.settings:
                    self._order_rebuild("settings")
                elif model.wants_rebuild and not interim and self._has_news():
                    self._order_rebuild("order")
            self._catch_up()
            self._write()
        self._recorded = False
        category_file.write(self.ledger)

    def lag(self) -> Lag:
        """It is cheap, and notices damage and what other writers have left unwritten."""
        ledger = self.ledger
        with state_files.explained(self._path):
            file, rebuilding = self._look(), state_files.is_locked(self._rebuild_lock)
        with ledger.reading():
            return Lag(
                file.fits(ledger),
                ledger.position() - file.through,
                (ledger.get("urgent") or 0) > file.through,
                replay.last_rebuild(ledger) > file.position,
                rebuilding,
                sum(ledger.counts().values()),
            )

    def is_damaged(self) -> bool:
        """Whether there is a model file that cannot be read. It needs no ledger."""
        with state_files.explained(self._path):
            return not self._look().ledger and self._file is not None

    def needs_compaction(self) -> bool:
        """Whether so many samples have ended that it is time to publish, which compacts the log."""
        ledger = self.ledger
        with state_files.explained(ledger.path):
            ended: int = ledger.one(f"SELECT count(*) FROM {PASSING}")
        return ended > _MAX_ENDED

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Holds the model file's lock. It is not re-entrant, and `model` and `publish` take it."""
        with state_files.explained(self._path), self._lock:
            state_files.make_folder(self.state_dir)
            self._lock.enter_context(state_files.locked(self.state_dir / state_files.LOCK))
            yield

    @contextmanager
    def _unlocked(self) -> Iterator[None]:
        """Within `locked`, lets the other writers at the model file."""
        self._lock.close()
        yield
        self._lock.enter_context(state_files.locked(self.state_dir / state_files.LOCK))

    def _stamp(self) -> tuple[int, int] | None:
        if not os.path.lexists(self._path):
            return None
        status = self._path.lstat()
        return status.st_ino, status.st_ctime_ns

    def _look(self) -> _Version:
        """What the model file holds."""
        if (stamp := self._stamp()) != self._file:
            self._load(stamp)
        return self._published

    def _load(self, stamp: tuple[int, int] | None, *, writable: bool = False) -> Model | None:
        """The model in the model file, if it is of use. `_published` is then its version."""
        model = None
        try:
            header, model = model_reader.load(self._path, writable=writable)
            self._published = _Version(header.ledger, header.position, header.last_event)
        except (model_file.DamagedModel, OSError):
            self._published = _Version()
        self._file = stamp
        return model

    def _write(self) -> None:
        """Publishes our model, and drops from the log what no writer needs any more."""
        if self._save() and self._model:
            ledger = self.ledger
            with ledger.writing():
                ledger.compact(self._at.position)
                voting.note_disagreeing(ledger, self._model)
            with state_files.explained(ledger.path):
                schema.shrink(ledger.database)

    def _save(self) -> bool:
        """False if the model file holds our model already."""
        if self._model is None or self._look() == (at := self._at):
            return False
        model_file.write(self._path, at.ledger, at.position, self._model.arrays(), at.through)
        self._file, self._published = self._stamp(), at
        return True

    def _has_news(self) -> bool:
        rebuilt = self.ledger.read(lambda ledger: ledger.get("refitted")) == self._at.position
        return not rebuilt and (self._recorded or self._look() != self._at)

    def _append_rebuild(self, why: str) -> None:
        ledger = self.ledger
        with ledger.writing():
            ledger.unshare()
            ledger.append_rebuild(self.settings, why)

    def _catch_up(self) -> Model:
        """The model at the end of the log, which passes over a rebuild only if another is at it."""
        while True:
            ledger, rebuilding = self.ledger, state_files.is_locked(self._rebuild_lock)
            with ledger.reading():
                start = self._start(ledger)
                refit = replay.last_rebuild(ledger) > self._at.position
                if start is not None and (rebuilding or not refit):
                    return self._advance(ledger, start)
            if rebuilding:
                with self._unlocked():
                    state_files.is_locked(self._rebuild_lock, wait=True)
            elif refit:
                self._rebuild(ledger)
            else:
                log.warning("%s is missing or damaged, so it is being rebuilt", self._path)
                self._order_rebuild("no tables")

    def _start(self, ledger: Ledger) -> Model | None:
        """Makes our model the later of itself and the file's. None if neither is of use."""
        if not self._at.fits(ledger):
            self.drop_model()
        if self._look().fits(ledger) and self._published > self._at:
            model = self._load(self._stamp(), writable=True)
            if self._published.fits(ledger):  # or it was overwritten since we looked
                self._model, self._at = model, self._published
        if self._model is None and not ledger.was_published():
            if self._published.ledger not in ("", ledger.get("id")):
                log.warning(
                    "%s is new, so learning begins again. If the old one was lost, put back a "
                    "backup with `spamfilter restore --force`.",
                    ledger.path,
                )
            self._model, self._at = Model(self.settings), _Version(ledger.get("id"))
        return self._model

    def _advance(self, ledger: Ledger, model: Model) -> Model:
        """Takes our model to the end of the log. Its position stays before a rebuild on the way."""
        at, end = self._at, ledger.position()
        self.drop_model()  # should the replay fail halfway, it must not pass for a whole one
        replay.advance(ledger, model, at.through)
        position = at.position if replay.last_rebuild(ledger) > at.position else end
        self._model, self._at = model, _Version(at.ledger, position, end)
        return model

    def _follow(self, ledger: Ledger) -> Model | None:
        with ledger.reading():
            start = self._start(ledger)
            return None if start is None else self._advance(ledger, start)

    def _rebuild(self, ledger: Ledger) -> None:
        """Makes our model that of the last rebuild event."""
        with ledger.reading():
            slow = sum(ledger.counts().values()) > QUICK_REBUILD
            behind = ledger.position() - self._at.through
        if slow and behind <= QUICK_REBUILD:  # an import's backlog is left to the rebuild
            self._follow(ledger)  # a correction must not wait for it
            self._save()
        self.drop_model()  # to spare the memory
        with state_files.locked(self._rebuild_lock), self._unlocked(), ledger.reading():
            if position := replay.last_rebuild(ledger):
                self._model = replay.refit(ledger, position, self._progress)
                self._at = _Version(ledger.get("id"), position, position)
