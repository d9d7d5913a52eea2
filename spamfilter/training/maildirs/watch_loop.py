"""The trainer's work on the folders: hear what changed, read what is due, and keep a heartbeat."""

import logging
import select
import threading
import time
from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

from spamfilter.errors import SpamfilterError
from spamfilter.message.printable import printable
from spamfilter.rules.ruleset import Ruleset
from spamfilter.store import correspondents, replay, state_files, voting
from spamfilter.store.changes import FEW, Rank
from spamfilter.store.ledger import Ledger
from spamfilter.store.voting import VoteOutcome
from spamfilter.store.writer import Store
from spamfilter.training import heartbeat
from spamfilter.training.imap.mailboxes import ImapMailboxes
from spamfilter.training.learner import Learner
from spamfilter.training.mailbox_votes import Batch
from spamfilter.training.maildirs import index
from spamfilter.training.maildirs.clock import Clock
from spamfilter.training.maildirs.erasure import NewErasure
from spamfilter.training.maildirs.folders import Folders
from spamfilter.training.maildirs.index import BACKLOG, NEWS, URGENT, FolderIndex
from spamfilter.training.maildirs.ingest import Ingester
from spamfilter.training.maildirs.owners import Owners
from spamfilter.training.publish import Publisher
from spamfilter.training.settings import SiteSettings

log = logging.getLogger(__name__)

BUSY = (
    "another trainer is at work on this state. If it is to be `spamfilter trainer`, set "
    "learning.separate_trainer to true and reload `serve`."
)
_SLICE = 0.2  # seconds of long work between two looks for a correction
_BATCH = 256
_IDLE = 1.0
_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 30.0  # after a failure; each try lists every folder anew
_RECOVERED = 10.0  # seconds of work without another failure
# If the clock was stepped back while no trainer ran, the pause is taken to be this long: too long
# for what came before and after it to be one delivery.
_UNKNOWN_PAUSE = 10.0
_CHANGES = (VoteOutcome.LEARNED, VoteOutcome.RELABELLED, VoteOutcome.CORRECTED)


class TrainerRun:
    """The trainer's work, up to the first failure. Methods raise SpamfilterError."""

    def __init__(
        self,
        site: SiteSettings,
        ruleset: Ruleset,
        store: Store,
        publisher: Publisher,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._site = site
        self._clock = Clock(clock)
        self.publisher = publisher
        self._backlog_from = 0.0
        self._correspondents = correspondents.Correspondents(site.state_dir)
        with ExitStack() as stack, state_files.explained(site.state_dir / index.NAME):
            self._learner = stack.enter_context(closing(Learner(site, store)))
            store.refresh()
            self._learner.ruleset = ruleset
            self._learner.counts()  # which makes the state
            self.index = FolderIndex(site.state_dir)
            stack.callback(self.index.database.close)
            with state_files.transaction(self.index.database):
                self.index.serve_reports("\0".join(site.learning.attached))
            if (latest := self.index.latest()) > self._clock():
                self._clock.move_past(latest + _UNKNOWN_PAUSE)
            self._owners = Owners(self._learner, self.index)
            self.folders = Folders(site.learning, self.index, self._owners, self._clock)
            stack.callback(self.folders.watcher.close)
            self.imap = ImapMailboxes(
                site.learning, self.index, self._owners, self._clock, self.folders.is_excluded
            )
            stack.callback(self.imap.close)
            self._by_row = ChainMap(self.folders.by_row, self.imap.by_row)
            self.judge = Ingester(
                *(self._learner, self.index, self._owners, site.learning, self._clock),
                fetched=self.imap.bodies,
            )
            self.close = stack.pop_all().close

    def step(self) -> float:
        """Does a little work, and gives the seconds for which there will be no more."""
        with state_files.explained(self.index.path):
            self._check_state()
            heard = self._hear()
            worked = self._take(URGENT)
            with self._changing():
                self.folders.tend(time.monotonic() + _SLICE)
                self._send_addresses()
            worked = self._take(NEWS) or self._take(BACKLOG) or worked
            now = self._clock()
            if worked and self._clock.lead > _IDLE:
                # Mail that has yet to vote must lie before a `forget --mailbox` that comes next.
                ledger = self._learner.writer.ledger
                with ledger.writing():
                    voting.note_times(ledger, [now])
            waiting = self.folders.busy or self.imap.bodies.held > 0
            waiting = waiting or any(self.index.due(n, now, 1) for n in (NEWS, BACKLOG))
            ended, self.publisher.importing = self.publisher.importing and not waiting, waiting
            if ended:
                self.publisher.wake()
            if heard or worked or self.folders.busy:
                return 0.0
            if waiting:
                return 0.1
            return min(_IDLE, max(0.0, (self.index.next_due() or now + _IDLE) - now))

    def wait(self, seconds: float) -> None:
        """Ends early if there is news."""
        poll = select.poll()
        for descriptor in (*self.folders.watcher.descriptors(), *self.imap.descriptors()):
            poll.register(descriptor, select.POLLIN)
        poll.poll(1000 * seconds)

    def heartbeat_now(self, problem: str) -> heartbeat.Heartbeat:
        with state_files.explained(self.index.path):
            waiting, troubles = self.index.count_due(self._clock()), self.index.count_troubles()
        error = self.publisher.error
        problem, full = problem or str(error or ""), bool(error and state_files.is_full(error))
        reads = self.judge.reads + self.imap.bodies.fetched
        return heartbeat.Heartbeat(time.time(), waiting, reads, troubles, problem, full)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """A transaction on the index. Raises NewErasure."""
        with state_files.transaction(self.index.database):
            self._owners.erased.check()
            yield

    def _check_state(self) -> None:
        if self.index.path.stat().st_ino != self.index.inode:
            raise SpamfilterError(f"{self.index.path} was replaced, so the folders are read anew")
        name = self._learner.writer.ledger.read(Ledger.lineage)
        with self._changing():
            if self.index.serve_ledger(name, self._clock()):
                self._owners.read_ledger()
                self._learner.withdraw_excluded()
            self.index.serve_categories(self._site.learning, name)
            path = self._site.state_dir / correspondents.FILE_NAME
            if self.index.noted("correspondents") and not path.exists():
                self.index.note("correspondents", False)
                self.index.reread_sent()

    def _hear(self) -> bool:
        """Takes in the folders' news, dated after all that the ledger has from anywhere."""
        self._clock.move_past(self._learner.writer.ledger.read(voting.latest))
        with self._changing():
            self.imap.tend()
            return self.folders.hear()

    def _take(self, lane: int) -> bool:
        """Learns from some of the files that are due in `lane`. False if there were none."""
        if lane == BACKLOG:
            if not self.folders.ever_listed:
                return False
            # By then the verdict on any file that was listed is in the history.
            self._backlog_from = self._backlog_from or self._clock() + self.judge.history_lag
            if self._clock() < self._backlog_from:
                return False
        if not self.folders.ever_surveyed or not self.index.due(lane, self._clock(), 1):
            return False
        batch, until = Batch(), time.monotonic() + _SLICE
        with self._changing():
            few = lane != BACKLOG and self.index.count_due(self._clock(), lane) <= FEW
            while time.monotonic() < until and len(batch.votes) < _BATCH:
                now = self._clock()
                if not (due := self.index.due(lane, now, 1)):
                    break
                self.judge.consider(due[0], self._by_row, batch, now, few)
            self._apply(batch)
        return True

    def _send_addresses(self) -> None:
        if changed := self._owners.send():
            if any(map(self.folders.is_excluded, changed)):
                self._learner.withdraw_excluded()
            self.publisher.wake()

    def _apply(self, batch: Batch) -> None:
        self._send_addresses()
        # A mailbox that is left out by its address is known for one only once that has been found.
        mailboxes = {vote.source for vote in batch.votes if vote.rank != Rank.EXPLICIT}
        excluded = set(filter(self.folders.is_excluded, mailboxes))
        votes = [vote for vote in batch.votes if vote.source not in excluded]
        outcomes = self._learner.writer.apply(votes) if votes else []
        if filed := [it for it in batch.filings if not self.folders.is_excluded(it.source)]:
            self._learner.writer.apply(filed)
            self.publisher.wake()
        # A move counts for its mailbox, even where the site's label stays.
        new = [
            vote
            for vote, outcome in zip(votes, outcomes, strict=True)
            if outcome in _CHANGES or (vote.rank == Rank.CORRECTION and outcome != VoteOutcome.VOID)
        ]
        if new:
            self.publisher.importing = True  # until this step has seen whether more are waiting
            self.publisher.learned(len(new), by_hand=any(v.rank >= Rank.CORRECTION for v in new))
        for vote in new:
            if vote.correction:
                label = "spam" if vote.spam else "ham"
                log.info("learned a correction to %s from %s", label, printable(vote.source))
        try:
            if batch.written_to:
                self._correspondents.add(batch.written_to)
                self.index.note("correspondents", True)
            if batch.junked:
                self._correspondents.remove(batch.junked)
        except correspondents.Damaged as error:
            log.warning("%s", error)
            (self._site.state_dir / correspondents.FILE_NAME).unlink()
            self.index.note("correspondents", True)  # so that it is filled again


class FolderWatch:
    """Works until `stopping` is set, through every failure. One state has one at a time."""

    def __init__(
        self,
        site: SiteSettings,
        ruleset: Ruleset,
        open_store: Callable[[replay.Progress], Store],
        publisher: Publisher,
    ) -> None:
        self._site, self._ruleset = site, ruleset
        self._open_store, self._publisher = open_store, publisher
        publisher.importing = True  # until the folders have been looked at
        self._heartbeat = heartbeat.HeartbeatFile(site.state_dir)
        self.stopping = threading.Event()
        self._problem = ""
        self._next_beat = 0.0
        self._settled = False

    def claim(self) -> bool:
        """False if another trainer is at work."""
        for _ in range(10):  # `status` holds the lock for an instant
            if self._heartbeat.take():
                return True
            time.sleep(0.05)
        return False

    def run(self) -> None:
        pause = _FIRST_PAUSE
        while not self.stopping.is_set():
            began = time.monotonic()
            try:
                with suppress(NewErasure):
                    self._work()
            except SpamfilterError as error:
                self._fail(error)
                pause = _FIRST_PAUSE if time.monotonic() - began > _LONGEST_PAUSE else pause
                self.stopping.wait(pause)
                pause = min(2 * pause, _LONGEST_PAUSE)
        self._heartbeat.release()

    def _work(self) -> None:
        if not self.claim():
            raise SpamfilterError(BUSY)
        store = self._open_store(replay.no_progress)
        with closing(TrainerRun(self._site, self._ruleset, store, self._publisher)) as run:
            began = time.monotonic()
            while not self.stopping.is_set():
                idle = run.step()
                if self._problem and (idle == _IDLE or time.monotonic() - began > _RECOVERED):
                    log.info("learning goes on")
                    self._problem, self._next_beat = "", 0.0
                self._beat(run, settled=idle == _IDLE)
                run.wait(idle)

    def _beat(self, run: TrainerRun, settled: bool = False) -> None:
        if time.monotonic() >= self._next_beat or (settled and not self._settled):
            self._next_beat = time.monotonic() + heartbeat.BEAT_SECONDS
            if not self._heartbeat.take():
                raise SpamfilterError(BUSY)
            self._heartbeat.beat(run.heartbeat_now(self._problem))
        self._settled = settled

    def _fail(self, error: SpamfilterError) -> None:
        if str(error) != self._problem:
            log.error("learning has stopped, and will be tried again: %s", printable(str(error)))
        self._problem, self._publisher.importing = str(error), False
        path = self._site.state_dir / index.NAME
        if state_files.is_damage(error) and self._problem.startswith(str(path)):
            with suppress(OSError):
                state_files.remove_database(path)
        now, full = time.time(), state_files.is_full(error)
        self._heartbeat.beat(heartbeat.Heartbeat(now, problem=self._problem, disk_full=full))
        self._next_beat = time.monotonic() + heartbeat.BEAT_SECONDS
