"""The trainer's part in a cluster: following the log, keeping the snapshot fresh, and passing on
the node's news. Each job has a thread and connections of its own, so that none holds up another.
They end with the process, at any moment: every step is whole or has not happened.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack

from msgspec import structs

from spamfilter.cluster import correspondents, log, node_dir, nodes, report, status, verdicts
from spamfilter.cluster.entries import LogPosition
from spamfilter.cluster.errors import ClusterError
from spamfilter.cluster.sync import Member
from spamfilter.errors import SpamfilterError
from spamfilter.message.printable import printable
from spamfilter.training.publish import Publisher
from spamfilter.training.settings import SiteSettings

logger = logging.getLogger(__name__)

_TICK = 0.5  # seconds, as between two flushes of a worker's verdicts
_BEAT = 1.0
_QUIET = 3.0  # with no new entry for this long, an import is taken to be over
_SNAPSHOT_PAUSE = 30.0  # after a failed upload, which may have filled the server's memory
# A node that has come back to an emptied Redis gives the others this long to do so too.
_RETURN_SECONDS = 600.0


class _Jobs:
    """What keeps each job from its work. A trouble is logged when it begins and when it ends."""

    def __init__(self) -> None:
        self.problems: dict[str, str] = {}

    def start(self, job: str, step: Callable[[], float], pause: float) -> None:
        """Repeats `step`, which gives the seconds until the next. `pause` follows a failure."""
        threading.Thread(target=self._repeat, args=(job, step, pause), daemon=True).start()

    def _repeat(self, job: str, step: Callable[[], float], pause: float) -> None:
        while True:
            try:
                wait, trouble = step(), ""
            except SpamfilterError as error:
                wait, trouble = pause, printable(str(error))
            except Exception as error:
                wait, trouble = _SNAPSHOT_PAUSE, f"a fault ({type(error).__name__}). See the log."
                logger.exception("fault in the cluster's %s", job)
            if trouble and trouble not in self.problems.values():
                logger.warning("cluster: %s", trouble)
            elif not trouble and self.problems.get(job) and job == "log":
                logger.info("cluster: following the log again")
            self.problems = self.problems | {job: trouble}
            time.sleep(wait)


def start(site: SiteSettings, publisher: Publisher) -> None:
    """What comes from the other nodes goes into the ledger, and `publisher` does the rest."""
    member, jobs = Member(site), _Jobs()
    lead = ExitStack()  # holds the follower's lock for good
    leading = False

    def follow() -> float:
        nonlocal leading
        if not leading:
            news = _HeartbeatSender(site, jobs, publisher)
            leading = lead.enter_context(member.leading(wait=True))
            jobs.start("news", news.step, _BEAT)
            jobs.start("snapshot", _SnapshotKeeper(site).step, _SNAPSHOT_PAUSE)
        if not member.keep_up():
            return _TICK
        publisher.wake()
        member.local.drop_model()
        log.wait(member.server, member.place(), _BEAT)
        return 0.0

    jobs.start("log", follow, _TICK)


class _SnapshotKeeper:
    def __init__(self, site: SiteSettings) -> None:
        self._member = Member(site)
        self._place: LogPosition | None = None

    def step(self) -> float:
        old, self._place = self._place, self._member.place()
        self._member.renew_snapshot(quiet=old == self._place)
        self._member.local.drop_model()
        return _QUIET


class _HeartbeatSender:
    """Tells the others of this node, its verdicts and its correspondents, and takes in theirs."""

    def __init__(self, site: SiteSettings, jobs: _Jobs, publisher: Publisher) -> None:
        self._publisher = publisher
        self._site, self._jobs, self._member = site, jobs, Member(site)
        self._server = self._member.server
        self._verdicts = verdicts.VerdictExchange(site, self._server)
        node = node_dir.enrol(site.state_dir, site.cluster)
        self._correspondents = correspondents.CorrespondentExchange(
            site.state_dir, self._server, node
        )
        self._report = report.saved(site.state_dir)
        self._node_list: nodes.NodeList | None = None
        self._level_time = self._next_beat = self._next_save = self._listed_since = 0.0

    def step(self) -> float:
        if time.monotonic() >= self._next_beat:
            self._beat()
            self._next_beat = time.monotonic() + _BEAT * 0.9
        more = self._verdicts.send() | self._verdicts.receive(self._node_list)
        return 0.0 if more else _TICK

    def _beat(self) -> None:
        site, server, ledger = self._site, self._server, self._member.ledger
        with ledger.reading():
            own, terms = status.read_own(site, ledger)
        problems = [*self._jobs.problems.values(), printable(str(self._publisher.error or ""))]
        try:
            view, node_list = log.look(server, own.place), nodes.read(server)
            own = structs.replace(
                status.heard(own, view, node_list, self._level_time),
                problem=next(filter(None, problems), "")[:1000],
                verdicts=self._verdicts.stream,
                correspondents=self._correspondents.send(),
            )
            nodes.announce(server, own)
        except ClusterError as error:
            self._keep(status.unreachable(site, own, error, self._report))
            raise
        self._node_list, self._level_time = node_list, own.level_time
        self._keep(status.assemble(site, own, terms, view, node_list))
        self._correspondents.receive(node_list.beats)
        self._tidy(node_list, own.id)

    def _tidy(self, node_list: nodes.NodeList, node: str) -> None:
        listed = {beat.id for beat in node_list.beats}
        if node not in listed or not self._listed_since:
            self._listed_since = time.monotonic()
        if time.monotonic() - self._listed_since > _RETURN_SECONDS:
            self._correspondents.keep_only(listed)
        for beat in node_list.beats:
            if node_list.time - beat.time > nodes.FORGOTTEN_SECONDS and beat.id != node:
                nodes.remove(self._server, beat)

    def _keep(self, new: report.ClusterReport) -> None:
        old, self._report = self._report, new
        if not old or _summary(old) != _summary(new) or time.monotonic() >= self._next_save:
            report.save(self._site.state_dir, new)
            self._next_save = time.monotonic() + report.SAVE_SECONDS


def _summary(of: report.ClusterReport) -> object:
    rows = [(n.name, n.state, n.behind, n.unsent, n.ham, n.spam) for n in of.nodes]
    return of.reachable, len(of.problems), rows
