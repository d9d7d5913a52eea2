"""A store around a Writer, whose changes take effect in the order of the shared log.

An entry goes to Redis first, and is applied after all that precedes it there. If Redis cannot take
it, it is applied here alone, and the node is ahead of the log. The locks are taken in this order:
the model file's, the log's, the ledger's.

Marks in the ledger say how far things have come, for all of a node's processes: `urgent` is the
position that is to be published at once, `taught` that of the node's own last sample, and `agreed`
the last number that Redis has had.
"""

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import structs

from spamfilter.cluster import entries, journal, log
from spamfilter.cluster.connection import RedisConnection
from spamfilter.cluster.entries import MAX_CHANGES, LogEntry, LogPosition, Refit, SharedSettings
from spamfilter.cluster.errors import ClusterError, Invalid
from spamfilter.errors import SpamfilterError
from spamfilter.models.ensemble import Model
from spamfilter.store import lists_file, replay, state_files
from spamfilter.store.changes import Change, Vote, is_urgent
from spamfilter.store.ledger import Ledger
from spamfilter.store.settings import LedgerSettings
from spamfilter.store.voting import VoteOutcome
from spamfilter.store.writer import Writer

logger = logging.getLogger(__name__)

_LOCK = "log.lock"
_TIMEOUT_SHARE = 10  # a silent server may take up one part in so many of the time spent learning


class Replica:
    def __init__(
        self,
        state_dir: Path,
        own: SharedSettings,
        server: RedisConnection,
        progress: replay.Progress = replay.no_progress,
    ) -> None:
        self.local = Writer(state_dir, own.model, LedgerSettings(own.ceiling), progress, self.refit)
        self.state_dir = state_dir
        self.own = own  # this node's settings, which hold until it meets a cluster
        self.server = server
        self._next_try = 0.0

    @property
    def ledger(self) -> Ledger:
        return self.local.ledger

    def close(self) -> None:
        self.local.close()
        self.server.close()

    def place(self) -> LogPosition:
        ledger = self.ledger
        if found := ledger.read(journal.place):
            return found
        with ledger.writing():
            if not journal.place(ledger):
                journal.begin(ledger, self.own)
        return self.place()

    def terms(self) -> SharedSettings:
        self.place()
        return self.ledger.read(journal.terms)

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """No other process changes the ledger or the model file within."""
        with self.local.locked(), self._in_turn():
            yield

    def apply(self, changes: Iterable[Change]) -> list[VoteOutcome]:
        """As for any Writer, but all-or-none holds for each MAX_CHANGES of them."""
        changes, outcomes = list(changes), []
        for start in range(0, len(changes), MAX_CHANGES):
            outcomes += self._apply_part(changes[start : start + MAX_CHANGES])
        return outcomes

    def rebuild(self) -> None:
        """Has every node rebuild, under this node's settings."""
        self.refit("rebuild", self.own)
        self.publish()
        self.local.await_rebuild()  # the trainer may have been quicker to begin it

    def refit(self, why: str, terms: SharedSettings | None = None) -> None:
        self.submit(LogEntry([], True, Refit(why, self.ledger.read(Ledger.position), terms)))

    def publish(self, refit: str = "", *, interim: bool = False) -> None:
        self._announce()
        self.local.publish(refit, interim=interim)

    def update(self) -> Model | None:
        self._announce()
        return self.local.update()

    def _announce(self) -> None:
        """Has every node write what this one has learned, as we are about to."""
        if self.mark("taught") > self.mark("urgent"):
            self.submit(LogEntry([], urgent=True))
        self.local.settings = self.terms().model

    def submit(self, entry: LogEntry) -> list[VoteOutcome]:
        data = entries.encode(entry)
        try:
            entry = entries.decode(data)
        except Invalid as error:
            raise SpamfilterError(f"{error} cannot be learned. Please report this.") from None
        with self._in_turn():
            if (started := time.monotonic()) >= self._next_try:
                try:
                    if (outcomes := self._share(entry, data)) is not None:
                        return outcomes
                except ClusterError as error:
                    logger.debug("a change is kept for later: %s", error)
                    self._next_try = started + _TIMEOUT_SHARE * (time.monotonic() - started)
            new = entries.after(self.place(), entry.count, data)
            return self._commit([(new, data, entry)], new, agreed=False)[new]

    def pull(self) -> bool:
        """Applies some of the log beyond our place. False if there was nothing."""
        with self._in_turn():
            return bool(self._pull())

    def push(self) -> bool:
        """Gives the log our entries beyond its end. False if it needs more than that."""
        with self._in_turn():
            return self._push()

    def agree(self, place: LogPosition) -> None:
        """Notes that Redis has had our history up to `place`."""
        if self.mark("agreed") != place.number:
            ledger = self.ledger
            with ledger.writing():
                ledger.set("agreed", place.number)

    @contextmanager
    def _in_turn(self) -> Iterator[None]:
        path = self.state_dir / _LOCK
        with state_files.explained(path):
            state_files.make_folder(self.state_dir)
            with state_files.locked(path):
                yield

    def _apply_part(self, part: list[Change]) -> list[VoteOutcome]:
        # A vote on a learned message travels without its sample. If the log had a Forget of that
        # message that we had not seen, the vote is void there, and goes again with the sample.
        spares = self._with_samples(part)
        outcomes = self.submit(LogEntry(part, is_urgent(part)))
        if void := [at for at in spares if outcomes[at] == VoteOutcome.VOID]:
            again = self.submit(LogEntry([spares[at] for at in void], is_urgent(part)))
            for at, outcome in zip(void, again, strict=True):
                outcomes[at] = outcome
        return outcomes

    def _with_samples(self, part: list[Change]) -> dict[int, Vote]:
        """By their index, the votes that lack a sample, each with the one that is learned here."""
        ledger, found = self.ledger, {}
        with ledger.reading():
            for at, change in enumerate(part):
                if not isinstance(change, Vote) or change.lesson:
                    continue
                if old := ledger.learned(change.identity):
                    data = ledger.one("SELECT data FROM events WHERE position = ?", old.position)
                    found[at] = structs.replace(change, lesson=data)
        return found

    def _share(self, entry: LogEntry, data: bytes) -> list[VoteOutcome] | None:
        old = self.place()
        new = log.append(self.server, old, entry.count, data)
        if not new and self._push():
            new = log.append(self.server, old, entry.count, data)
        if new == entries.after(old, entry.count, data):
            return self._commit([(new, data, entry)], new)[new]
        while new and (applied := self._pull(new)):
            if new in applied:
                return applied[new]
        return None

    def _pull(self, own: LogPosition | None = None) -> dict[LogPosition, list[VoteOutcome]]:
        with self.server.talking():
            return self._commit(log.read(self.server, self.place()), own)

    def _push(self) -> bool:
        ledger, own = self.ledger, self.place()
        view = log.look(self.server, own)
        last = view.last
        while last and not view.holds and last != own:
            with ledger.reading():
                entry = journal.following(ledger, last) if journal.holds(ledger, last) else None
            last = entry and log.append(self.server, last, *entry, directly=True)
        if last:
            self.agree(own)
        return bool(last)

    def _commit(
        self,
        page: list[tuple[LogPosition, bytes, LogEntry]],
        own: LogPosition | None,
        agreed: bool = True,
    ) -> dict[LogPosition, list[VoteOutcome]]:
        if not page:
            return {}
        ledger, applied = self.ledger, {}
        with ledger.writing():
            for place, data, entry in page:
                before = ledger.position()
                applied[place] = self._apply_entry(ledger, entry)
                if place == own and entry.changes and ledger.position() > before:
                    ledger.set("taught", ledger.position())
                journal.add(ledger, place, data)
            if agreed:
                ledger.set("agreed", place.number)
        lists_file.write(ledger)
        return applied

    def _apply_entry(self, ledger: Ledger, entry: LogEntry) -> list[VoteOutcome]:
        """The same on every node: it depends on the ledger and the entry alone."""
        refit = entry.refit
        if refit and refit.terms:
            journal.set_settings(ledger, refit.terms)
        terms = journal.terms(ledger)
        outcomes = self.local.record(ledger, entry.changes, terms.model, terms.ceiling)
        if refit and (refit.terms or ledger.get("refitted") <= refit.seen):
            ledger.append_rebuild(terms.model, refit.why)
        if entry.urgent:
            ledger.set("urgent", ledger.position())
        return outcomes

    def mark(self, name: str) -> int:
        return self.ledger.read(lambda ledger: ledger.get(name) or 0)
