"""The writer's side of the state: changes go into the ledger, and the tables follow from it.

Any number of writers may be open, in any processes. The ledger is locked only for a batch of
changes, and the tables only while a model is brought up to date. The tables' lock comes first.

A refit can take minutes, so its writer holds the refit's lock in place of the tables'. Meanwhile
the others add their lessons to the model that it will replace.
"""

import logging
import math
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from spamfilter.models.ensemble import Model
from spamfilter.models.settings import ModelSettings
from spamfilter.store import model_file, model_reader, replay, schema, state_files, voting
from spamfilter.store.changes import Change, Rank, Vote, Withdraw
from spamfilter.store.ledger import PASSING, Ledger
from spamfilter.store.settings import LedgerSettings
from spamfilter.store.voting import VoteOutcome

log = logging.getLogger(__name__)

# The tables are some 20 MB and are written whole. What a person taught waits a second at most, to
# share a write with what follows. The rest waits minutes, or an SSD would take terabytes a day.
_URGENT_GAP = 1.0
PASSIVE_DELAY = 300.0
# Ended lessons stay in the log until the next checkpoint: at most some 30 MB of them.
_MAX_ENDED = 3000
_QUICK_REFIT = 2000  # lessons, which take about a second
# A refit's `progress` may teach through another writer, which must not wait for that refit.
_within_refit = ContextVar("within_refit", default=False)


class _Version(NamedTuple):
    """What a model holds: see checkpoint.Header."""

    ledger: str = ""  # its id; none for a model that is of no use
    position: int = 0
    through: int = 0  # beyond `position` if the model has passed over a refit

    def fits(self, ledger: Ledger) -> bool:
        """Whether the log can take the model from here to its end."""
        return self.ledger == ledger.get("id") and (
            ledger.get("compacted") <= self.position <= self.through <= ledger.position()
        )


class Writer:
    """For one thread at a time. Its methods raise StateError, after which it can be used again."""

    def __init__(
        self,
        state_dir: Path,
        settings: ModelSettings,
        limits: LedgerSettings,
        progress: replay.Progress = replay.no_progress,
    ) -> None:
        self.settings = settings
        self.limits = limits
        self.expired = 0  # lessons that this writer let go at the ceiling
        self.state_dir = state_dir
        self._tables = state_dir / state_files.TABLES
        self._refit_lock = state_dir / state_files.REFIT_LOCK
        self._lock = ExitStack()  # the tables', while we hold it
        self._progress = progress
        self._ledger: Ledger | None = None
        self._inode = 0
        self._model: Model | None = None
        self._at = _Version()  # of that model
        self._file: tuple[int, int] | None = None  # the tables file that we last looked into
        self._published = _Version()  # what that file holds
        self._settings_checked = False
        self._published_time = -math.inf
        self._behind_since = math.inf
        self._urgent = False

    @property
    def ledger(self) -> Ledger:
        """Opened when first used, and again if the file has been replaced."""
        path = self.state_dir / state_files.LEDGER
        with state_files.explained(path):
            if self._ledger is None or not path.exists() or path.stat().st_ino != self._inode:
                self.close()
                self._ledger = Ledger.open(self.state_dir)
                self._inode = path.stat().st_ino
        return self._ledger

    def close(self) -> None:
        if self._ledger:
            self._ledger.close()
        self._ledger = None

    def apply(self, changes: Iterable[Change]) -> list[VoteOutcome]:
        """Records all of the changes, durably, or none. Scans see them after `publish`."""
        changes, ledger = list(changes), self.ledger
        with ledger.writing():
            ledger.unshare()
            before, ceiling = ledger.position(), self.limits.max_lessons_per_class
            outcomes = self._record(ledger, changes, self.settings, ceiling)
            changed = ledger.position() > before
        self._urgent |= changed and any(
            not isinstance(change, Vote) or change.rank >= Rank.CORRECTION for change in changes
        )
        return outcomes

    def refresh(self) -> None:
        """Takes in what was taught on other machines, of which a lone writer has none."""

    def rebuild(self) -> None:
        """Makes the model anew from the lessons, under the present settings."""
        self.apply([])  # expires what a lowered ceiling leaves over
        self.await_refit()
        self.publish(refit="rebuild")

    def await_refit(self) -> None:
        """Returns when no other writer is in a refit, or publishing the result of one."""
        with self.locked(), self._unlocked():
            state_files.is_locked(self._refit_lock, wait=True)

    def model(self) -> Model:
        """The model at the end of the log. It is the writer's own, so only read it."""
        with self.locked():
            return self._catch_up()

    def interim_model(self) -> Model:
        """As `model`, but it begins no refit while the tables can be used.

        If they cannot, a refit's own `progress` gets an empty model.
        """
        with self.locked():
            if model := self._follow(self.ledger):
                return model
            return Model(self.settings) if _within_refit.get() else self._catch_up()

    def drop_model(self) -> None:
        """Frees its memory until it is next needed."""
        self._model, self._at = None, _Version()

    def publish(self, refit: str = "", *, interim: bool = False) -> None:
        """Brings the tables up to date, healing them if need be. `refit` says why to force one.

        With `interim`, many more lessons are coming, so a refit that the model wants can wait.
        A refit that another writer has begun is not waited for, and serves in place of ours.
        """
        with self.locked():
            if refit and not state_files.is_locked(self._refit_lock):
                self._append_refit(refit)
            model = self._catch_up()
            if not state_files.is_locked(self._refit_lock):
                if model.settings != self.settings:
                    self._append_refit("settings")
                elif model.wants_refit and not interim and self._has_news():
                    self._append_refit("order")
                self._settings_checked = True
            self._catch_up()
            self._write()
        self._urgent, self._behind_since = False, math.inf

    def interject(self, ledger: Ledger) -> bool:
        """From within a refit's `progress`, adds the latest lessons to the tables that it replaces.

        `ledger` is another connection. False if the tables cannot be used.
        """
        with self.locked():
            return self._interject(ledger)

    def due_in(self) -> float:
        """Seconds until `publish` should be called; infinite while the tables are up to date.

        It is cheap, notices damaged tables and what other writers left unpublished, and is 0 at
        first, when the tables may be those of other settings.
        """
        ledger, now = self.ledger, time.monotonic()
        with state_files.explained(self._tables):
            published, refitting = self._look(), state_files.is_locked(self._refit_lock)
        with ledger.reading():
            if not published.fits(ledger):
                return 0.0
            if not refitting and (not self._settings_checked or self.is_cluttered()):
                return 0.0
            if (published.through if refitting else published.position) == ledger.position():
                self._urgent, self._behind_since = False, math.inf
                return math.inf
            # A refit whose writer was killed is taken up at once, while nobody is waiting for it.
            abandoned = not refitting and replay.last_refit(ledger) > published.position
            urgent = abandoned or self._is_urgent(ledger)
        self._behind_since = min(now, self._behind_since)
        if urgent:
            return max(0.0, self._published_time + _URGENT_GAP - now)
        return max(0.0, self._behind_since + PASSIVE_DELAY - now)

    def is_cluttered(self) -> bool:
        """Whether so many lessons have ended that it is time to publish, which compacts the log."""
        ledger = self.ledger
        with state_files.explained(ledger.path):
            ended: int = ledger.one(f"SELECT count(*) FROM {PASSING}")
        return ended > _MAX_ENDED

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Holds the tables' lock. It is not re-entrant, and `model` and `publish` take it."""
        with state_files.explained(self._tables), self._lock:
            state_files.make_folder(self.state_dir)
            self._lock.enter_context(state_files.locked(self.state_dir / state_files.LOCK))
            yield

    @contextmanager
    def _unlocked(self) -> Iterator[None]:
        """Within `locked`, lets the other writers at the tables."""
        self._lock.close()
        yield
        self._lock.enter_context(state_files.locked(self.state_dir / state_files.LOCK))

    def _record(
        self, ledger: Ledger, changes: list[Change], settings: ModelSettings, ceiling: int
    ) -> list[VoteOutcome]:
        before = ledger.position()
        outcomes = [voting.apply(ledger, change) for change in changes]
        voting.note_times(ledger, (change.time for change in changes))
        self.expired += voting.expire(ledger, ceiling)
        if ledger.position() > before and any(isinstance(change, Withdraw) for change in changes):
            ledger.append_refit(settings, "withdrawal")  # so that no trace is left
        return outcomes

    def _is_urgent(self, ledger: Ledger) -> bool:
        return self._urgent

    def _stamp(self) -> tuple[int, int] | None:
        if not os.path.lexists(self._tables):
            return None
        status = self._tables.lstat()
        return status.st_ino, status.st_ctime_ns

    def _look(self) -> _Version:
        """What the tables file holds."""
        if (stamp := self._stamp()) != self._file:
            self._load(stamp)
        return self._published

    def _load(self, stamp: tuple[int, int] | None, *, writable: bool = False) -> Model | None:
        """The model in the tables file, if it is of use. `_published` is then its version."""
        model = None
        try:
            header, model = model_reader.load(self._tables, writable=writable)
            self._published = _Version(header.ledger, header.position, header.last_event)
        except (model_file.DamagedModel, OSError):
            self._published = _Version()
        self._file = stamp
        return model

    def _write(self) -> None:
        """Publishes our model, and drops from the log what no writer needs any more."""
        if self._save():
            ledger = self.ledger
            with ledger.writing():
                ledger.compact(self._at.position)
            with state_files.explained(ledger.path):
                schema.shrink(ledger.database)

    def _save(self) -> bool:
        """False if the tables file holds our model already."""
        if self._model is None or self._look() == (at := self._at):
            return False
        model_file.write(self._tables, at.ledger, at.position, self._model.arrays(), at.through)
        self._file, self._published = self._stamp(), at
        self._published_time = time.monotonic()
        return True

    def _has_news(self) -> bool:
        ledger = self.ledger
        with ledger.reading():
            return self._look() != self._at and replay.last_refit(ledger) != self._at.position

    def _append_refit(self, why: str) -> None:
        ledger = self.ledger
        with ledger.writing():
            ledger.unshare()
            ledger.append_refit(self.settings, why)

    def _catch_up(self) -> Model:
        """The model at the end of the log, which passes over a refit only if another is at it."""
        while True:
            ledger, refitting = self.ledger, state_files.is_locked(self._refit_lock)
            with ledger.reading():
                start = self._start(ledger)
                refit = replay.last_refit(ledger) > self._at.position
                if start is not None and (refitting or not refit):
                    return self._advance(ledger, start)
            if refitting:
                with self._unlocked():
                    state_files.is_locked(self._refit_lock, wait=True)
            elif refit:
                self._refit(ledger)
            else:
                log.warning("%s is missing or damaged, so it is being rebuilt", self._tables)
                self._append_refit("no tables")

    def _start(self, ledger: Ledger) -> Model | None:
        """Makes our model the later of itself and the tables' one. None if neither is of use."""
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
        """Takes our model to the end of the log. Its position stays before a refit on the way."""
        at, end = self._at, ledger.position()
        self.drop_model()  # should the replay fail halfway, it must not pass for a whole one
        replay.advance(ledger, model, at.through)
        position = at.position if replay.last_refit(ledger) > at.position else end
        self._model, self._at = model, _Version(at.ledger, position, end)
        return model

    def _follow(self, ledger: Ledger) -> Model | None:
        """The model at the end of the log, passing over any refit. None if we have no start."""
        with ledger.reading():
            start = self._start(ledger)
            return None if start is None else self._advance(ledger, start)

    def _interject(self, ledger: Ledger) -> bool:
        if self._follow(ledger) is None:
            return False
        self._save()
        return True

    def _refit(self, ledger: Ledger) -> None:
        """Makes our model that of the last refit event."""
        with ledger.reading():
            slow = sum(ledger.counts().values()) > _QUICK_REFIT
            behind = ledger.position() - self._at.through
        if slow and behind <= _QUICK_REFIT:  # an import's backlog is left to the refit
            self._interject(ledger)  # a correction must not wait for it
        self.drop_model()  # to spare the memory
        with state_files.locked(self._refit_lock), self._unlocked(), ledger.reading():
            if position := replay.last_refit(ledger):
                outside = _within_refit.set(True)
                try:
                    self._model = replay.refit(ledger, position, self._progress)
                finally:
                    _within_refit.reset(outside)
                self._at = _Version(ledger.get("id"), position, position)
