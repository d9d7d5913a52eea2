"""A Writer whose changes take effect in the order of the shared log.

An entry goes to Redis first, and is applied after all that precedes it there. If Redis cannot take
it, it is applied here alone, and the node is ahead of the log. The locks are taken in this order:
the tables', the log's, the ledger's.

Marks in the ledger say how far things have come, for all of a node's processes: `urgent` is the
position that is to be published at once, `taught` that of the node's own last lesson, and `agreed`
the last number that Redis has had.
"""

import logging
import math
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
from spamfilter.store import replay, state_files
from spamfilter.store.changes import Change, Rank, Vote
from spamfilter.store.ledger import Ledger
from spamfilter.store.settings import LedgerSettings
from spamfilter.store.voting import VoteOutcome
from spamfilter.store.writer import Writer

logger = logging.getLogger(__name__)

_LOCK = "log.lock"
_FEW = 10  # more lessons at once are an import, whose teacher says when it is time to publish
_PATIENCE = 10  # a silent server may take up one part in so many of a teacher's time


class Replica(Writer):
    def __init__(
        self,
        state_dir: Path,
        own: SharedSettings,
        server: RedisConnection,
        progress: replay.Progress = replay.no_progress,
    ) -> None:
        super().__init__(state_dir, own.model, LedgerSettings(own.ceiling), progress)
        self.own = own  # this node's settings, which hold until it meets a cluster
        self.server = server
        self._next_try = 0.0
        self._announced = 0  # the mark `taught` at the last `publish`

    def close(self) -> None:
        super().close()
        self.server.close()

    def place(self) -> LogPosition:
        ledger = self.ledger
        with ledger.reading():
            if found := journal.place(ledger):
                return found
        with ledger.writing():
            if not journal.place(ledger):
                journal.begin(ledger, self.own)
        return self.place()

    def terms(self) -> SharedSettings:
        self.place()
        ledger = self.ledger
        with ledger.reading():
            return journal.terms(ledger)

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """No other process changes the ledger or the tables within."""
        with self.locked(), self._in_turn():
            yield

    def apply(self, changes: Iterable[Change]) -> list[VoteOutcome]:
        """As for any Writer, but all-or-none holds for each MAX_CHANGES of them."""
        changes, outcomes = list(changes), []
        for start in range(0, len(changes), MAX_CHANGES):
            outcomes += self._apply_part(changes[start : start + MAX_CHANGES])
        return outcomes

    def rebuild(self) -> None:
        """Has every node refit, under this node's settings."""
        self.refit("rebuild", self.own)
        self.publish()
        self.await_refit()  # another of the node's processes may have been quicker to begin it

    def refit(self, why: str, terms: SharedSettings | None = None) -> None:
        self.submit(LogEntry([], True, Refit(why, self.mark("position"), terms)))

    def publish(self, refit: str = "", *, interim: bool = False) -> None:
        """What this node taught is then published on all of them."""
        taught = self.mark("taught")
        if taught > self.mark("urgent"):
            self.submit(LogEntry([], urgent=True))
        self.settings = self.terms().model
        super().publish(refit, interim=interim)
        self._announced = taught

    def follow(self) -> None:
        """Brings this node's tables up to date, and no other's."""
        self.settings = self.terms().model
        super().publish(interim=True)

    def due_in(self) -> float:
        due = self.follow_in()
        # The follower has written the tables, but only a teacher asks for a refit.
        return 0.0 if due == math.inf and self.mark("taught") > self._announced else due

    def follow_in(self) -> float:
        """Seconds until `follow` should be called."""
        return super().due_in()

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
                    logger.debug("a lesson is kept for later: %s", error)
                    self._next_try = started + _PATIENCE * (time.monotonic() - started)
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
        # A vote on a learned message travels without its lesson. If the log had a Forget of that
        # message that we had not seen, the vote is void there, and goes again with the lesson.
        spares = self._with_lessons(part)
        outcomes = self.submit(LogEntry(part, _is_urgent(part)))
        if void := [at for at in spares if outcomes[at] == VoteOutcome.VOID]:
            again = self.submit(LogEntry([spares[at] for at in void], _is_urgent(part)))
            for at, outcome in zip(void, again, strict=True):
                outcomes[at] = outcome
        return outcomes

    def _with_lessons(self, part: list[Change]) -> dict[int, Vote]:
        """By their index, the votes that lack a lesson, each with the one that is learned here."""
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
                applied[place] = self._obey(ledger, entry)
                if place == own and entry.changes and ledger.position() > before:
                    ledger.set("taught", ledger.position())
                journal.add(ledger, place, data)
            if agreed:
                ledger.set("agreed", place.number)
        return applied

    def _obey(self, ledger: Ledger, entry: LogEntry) -> list[VoteOutcome]:
        """The same on every node: it depends on the ledger and the entry alone."""
        refit = entry.refit
        if refit and refit.terms:
            journal.set_terms(ledger, refit.terms)
        terms = journal.terms(ledger)
        outcomes = self._record(ledger, entry.changes, terms.model, terms.ceiling)
        if refit and (refit.terms or ledger.get("refitted") <= refit.seen):
            ledger.append_refit(terms.model, refit.why)
        if entry.urgent:
            ledger.set("urgent", ledger.position())
        return outcomes

    def mark(self, name: str) -> int:
        """One of the marks, or the ledger's `position`."""
        ledger = self.ledger
        with ledger.reading():
            return ledger.position() if name == "position" else ledger.get(name) or 0

    def _append_refit(self, why: str) -> None:
        self.refit(why)

    def _has_news(self) -> bool:
        return self.mark("refitted") != self.mark("position")

    def _is_urgent(self, ledger: Ledger) -> bool:
        return (ledger.get("urgent") or 0) > self._published.through


def _is_urgent(changes: list[Change]) -> bool:
    return any(
        not isinstance(change, Vote)
        or change.correction
        or (change.rank >= Rank.CORRECTION and len(changes) <= _FEW)
        for change in changes
    )
