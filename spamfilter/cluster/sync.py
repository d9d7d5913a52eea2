"""A node's standing with the log, and what it does about each: follow, restore, or merge."""

import logging
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack, closing
from pathlib import Path

from msgspec import structs

from spamfilter.cluster import (
    journal,
    log,
    merging,
    node_dir,
    nodes,
    snapshot_store,
    snapshots,
    verdicts,
)
from spamfilter.cluster.connection import RedisConnection
from spamfilter.cluster.entries import LogPosition, own_settings
from spamfilter.cluster.errors import ClusterError
from spamfilter.cluster.replica import Replica
from spamfilter.cluster.verdict_store import VerdictStore
from spamfilter.store import (
    filings,
    lists_file,
    model_file,
    model_reader,
    recipients,
    replay,
    state_files,
    voting,
)
from spamfilter.store.changes import Change
from spamfilter.store.erased import FILES_DONE
from spamfilter.store.history.records import Record
from spamfilter.store.ledger import Ledger
from spamfilter.store.voting import VoteOutcome
from spamfilter.store.writer import QUICK_REBUILD
from spamfilter.training.settings import SiteSettings

logger = logging.getLogger(__name__)

# A new node learns the log's tail one by one, which costs half of what training does. So a
# quiet cluster keeps it to a thirty-second of the snapshot, and a busy one, to spare uploads, to
# half, or for an hour.
_QUIET_SHARE, _BUSY_SHARE, _BUSY_SECONDS = 32, 2, 3600
_CENSUS_EVERY = 10.0  # seconds
MIN_TAIL = 2 << 20  # bytes; some 500 samples


class Member(Replica):
    """The Store of a node. With no daemon to do so, it keeps the node in sync by itself."""

    def __init__(self, site: SiteSettings, progress: replay.Progress = replay.no_progress) -> None:
        super().__init__(
            site.state_dir, own_settings(site), RedisConnection(site.cluster), progress
        )
        self.site = site
        self._verdicts = VerdictStore(site.state_dir)
        self._warned = False
        self._next_census = 0.0

    def apply(self, changes: Iterable[Change]) -> list[VoteOutcome]:
        changes = list(changes)
        if recipients.is_due(changes):
            self._take_census(changes)
        return super().apply(changes)

    def _take_census(self, coming: list[Change]) -> None:
        self._next_census = time.monotonic() + _CENSUS_EVERY
        super().apply(recipients.news(self.ledger, node_dir.node_name(self.site.cluster), coming))

    def close(self) -> None:
        super().close()
        self._verdicts.close()

    def verdicts_elsewhere(self, identity: bytes, head: Callable[[], bytes]) -> list[Record]:
        return self._verdicts.scans(identity, head)

    def sent_elsewhere(self, address: str, count: int) -> list[tuple[float, bytes]]:
        return self._verdicts.sent_to(address, count)

    def leading(self, *, wait: bool) -> AbstractContextManager[bool]:
        """One process at a time may call `keep_up`. A running daemon's trainer is that one."""
        with state_files.explained(self.state_dir):
            return state_files.locked(node_dir.make(self.state_dir) / "follower.lock", wait=wait)

    def refresh(self) -> None:
        try:
            with self.leading(wait=False) as leads:
                if leads:
                    self._sync_once()
        except ClusterError as error:
            if not self._warned:
                logger.warning("%s What is learned here is kept, and shared later.", error)
            self._warned = True

    def publish(self, refit: str = "", *, interim: bool = False) -> None:
        super().publish(refit, interim=interim)
        if not interim:
            self.refresh()

    def sync(self) -> bool:
        """One round of the follower's work, unless it is running. True if the node is then in sync.

        Raises ClusterError.
        """
        with self.leading(wait=False) as leads:
            return self._sync_once() if leads else self._is_in_sync()

    def keep_up(self) -> bool:
        """Does what it takes for the log and the node to be in sync. False if that has to wait."""
        view = log.look(self.server, place := self.place())
        if view.holds:
            while view.last != place and self.pull():
                if self.local.needs_compaction():
                    self.local.update()
                place = self.place()
            if time.monotonic() >= self._next_census and any(
                self.ledger.read(Ledger.counts).values()
            ):
                self._take_census([])  # another node may watch the mailboxes of our recipients
            return True
        if self.push():
            return self.keep_up()
        last, ledger = log.look(self.server, self.place()).last, self.ledger
        with ledger.reading():
            ahead, blank = last is None or journal.holds(ledger, last), _is_blank(ledger)
        if blank and last is None:
            return True  # an empty node that went first would make a full one send all it has
        if ahead:
            return self.upload(last.digest if last else b"")
        # Nodes of format 1 apply the log in another way, so from now on they must not write.
        self.server.run("claim()")
        manifest = snapshot_store.current(self.server)
        if manifest is None:
            return self._go_on_without_snapshot(last, blank)
        started = time.monotonic()
        sent = merging.merge(self, manifest)
        if sent is not None:
            took = time.monotonic() - started
            logger.info("took on the cluster's state in %.1f s, adding %d changes", took, sent)
        if sent and (model := self.update()) and model.wants_rebuild:
            self.refit("order")  # those changes came in a run
        return sent is not None

    def renew_snapshot(self, *, quiet: bool) -> None:
        """Replaces the snapshot and trims the log, if either is due and this node is in sync."""
        try:
            if not log.look(self.server, self.place()).holds:
                return
            old, ledger = snapshot_store.current(self.server), self.ledger
        except ClusterError:
            return  # whoever follows the log meets the same, and says so
        with ledger.reading():
            tail = journal.traffic(ledger) - old.traffic if old else 0
            slow = sum(ledger.counts().values()) > QUICK_REBUILD  # else a new node rebuilds itself
            refitted = ledger.get("refitted") if slow else 0
        if old:
            patient = not quiet and abs(time.time() - old.time) < _BUSY_SECONDS
            due = tail > max(MIN_TAIL, old.size // (_BUSY_SHARE if patient else _QUIET_SHARE))
            if not due and (patient or refitted <= old.position):
                return
        self.upload(b"nothing", old)

    def upload(self, replaces: bytes, old: snapshot_store.Manifest | None = None) -> bool:
        """Makes this node's state the snapshot: see snapshot_store.upload."""
        with ExitStack() as stack:
            name = stack.enter_context(snapshot_store.lease(self.server))
            if not name or (old and snapshot_store.current(self.server) != old):
                return False
            self.local.await_rebuild()
            self.local.settings = self.terms().model
            self.local.publish(interim=True)
            # Nodes that are only a little behind should not have to start again from it.
            needed = [node.place.number for node in nodes.read(self.server).living()]
            ledger = self.ledger
            with self.local.locked():
                stack.enter_context(ledger.reading())
                manifest, data = _describe(ledger, self.state_dir / state_files.MODEL_FILE, name)
            number = manifest.place.number
            keep = min(number, max(min(needed, default=number), old.place.number if old else 0))
            done = snapshot_store.upload(
                self.server, manifest, snapshots.dump(ledger, data), replaces, keep
            )
        if done:
            self.agree(manifest.place)
            logger.info("gave %s a snapshot at change %d", self.server, number)
        return done

    def _sync_once(self) -> bool:
        in_sync = self.keep_up()
        lag = self.local.lag()
        if lag.changes or lag.rebuild_due or not lag.usable:
            super().publish()
        self.renew_snapshot(quiet=True)
        with closing(verdicts.VerdictExchange(self.site, self.server)) as exchange:
            while exchange.receive():
                pass
        return in_sync and self._is_in_sync()

    def _is_in_sync(self) -> bool:
        view, ledger = log.look(self.server, self.place()), self.ledger
        with ledger.reading():
            return view.holds or (view.last is None and _is_blank(ledger))

    def _go_on_without_snapshot(self, last: LogPosition | None, blank: bool) -> bool:
        """A log without a snapshot serves only the nodes on it, and one of them makes a new one."""
        alive = [node for node in nodes.read(self.server).living() if node.place == last]
        with self.server.talking() as client:
            uploading = client.exists(self.server.key("lease"))
        if alive or uploading:
            return False
        cure = "on a node that has learned" if blank else "here"
        raise ClusterError(
            f"{self.server}: has lost its snapshot. Start a node that was in sync, or run "
            f"`spamfilter cluster reseed` {cure}."
        )


def _describe(ledger: Ledger, path: Path, name: str) -> tuple[snapshot_store.Manifest, bytes]:
    place = journal.place(ledger)
    content = model_file.read(path)
    header, _ = model_reader.restore(content, path)
    if place is None or header.ledger != ledger.get("id"):
        raise ClusterError(f"{ledger.path}: was replaced during a snapshot. Try again.")
    terms = journal.terms(ledger)
    manifest = snapshot_store.Manifest(
        place, terms, journal.traffic(ledger), header.position, time.time(), name
    )
    return structs.replace(manifest, erased=ledger.get(FILES_DONE) or ""), content


def _is_blank(ledger: Ledger) -> bool:
    tombstones = ledger.get("tombstones") or ledger.one("SELECT 1 FROM withdrawn LIMIT 1")
    listed = lists_file.has_content(ledger) or filings.names(ledger)
    tombstones = tombstones or ledger.one("SELECT 1 FROM erased LIMIT 1")
    return not (tombstones or listed or voting.addresses(ledger) or any(ledger.counts().values()))
