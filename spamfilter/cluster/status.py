"""Making a report: how this node stands, and how the others say that they do."""

import time
from collections import Counter
from contextlib import closing

from msgspec import structs

from spamfilter import __version__
from spamfilter.cluster import journal, log, node_dir, nodes, report
from spamfilter.cluster.connection import RedisConnection
from spamfilter.cluster.entries import LogPosition, SharedSettings, own_settings
from spamfilter.cluster.errors import ClusterError
from spamfilter.cluster.nodes import NodeHeartbeat, NodeList
from spamfilter.cluster.report import ClusterReport, Node
from spamfilter.store.ledger import Ledger, peek
from spamfilter.training.settings import SiteSettings

# Which of two conflicting labels is the later is decided by the nodes' clocks. NTP keeps them
# within milliseconds, so this much means that it is not running.
MAX_SKEW_SECONDS = 5.0
_LATE_SECONDS = 120.0  # longer than a node takes to load the largest snapshot


def survey(site: SiteSettings) -> ClusterReport:
    """Asks Redis now, and creates nothing. Raises StateError if the ledger cannot be read."""
    own, terms = peek(site.state_dir, lambda ledger: read_own(site, ledger)) or read_own(site, None)
    known = report.saved(site.state_dir)
    with closing(RedisConnection(site.cluster)) as server:
        try:
            view, node_list = log.look(server, own.place), nodes.read(server)
        except ClusterError as error:
            return unreachable(site, own, error, known)
    said = next((beat for beat in node_list.living() if beat.id == own.id), None)
    own = heard(own, view, node_list, said.level_time if said else node_list.time)
    return assemble(
        site, structs.replace(own, problem=said.problem if said else ""), terms, view, node_list
    )


def read_own(site: SiteSettings, ledger: Ledger | None) -> tuple[NodeHeartbeat, SharedSettings]:
    """This node as far as its ledger tells, and the terms that it follows."""
    counts = ledger.counts() if ledger else {"ham": 0, "spam": 0}
    place, agreed, terms = LogPosition(sum(counts.values()), b"none"), 0, own_settings(site)
    if ledger and (found := journal.place(ledger)):
        place, agreed, terms = found, ledger.get("agreed"), journal.terms(ledger)
    node, name = node_dir.node_id(site.state_dir, site.cluster), node_dir.node_name(site.cluster)
    ham, spam = counts.values()
    return NodeHeartbeat(node, name, __version__, place, False, agreed, ham, spam, 0, 0, 0), terms


def heard(
    own: NodeHeartbeat, view: log.LogView, node_list: NodeList, level_time: float
) -> NodeHeartbeat:
    """`own`, with what Redis has just said."""
    in_sync = view.last == own.place or (view.last is None and not own.ham + own.spam)
    return structs.replace(
        own,
        on_log=view.holds or in_sync,
        time=node_list.time,
        level_time=node_list.time if in_sync or not level_time else level_time,
        skew=node_list.skew,
    )


def assemble(
    site: SiteSettings,
    own: NodeHeartbeat,
    terms: SharedSettings,
    view: log.LogView,
    node_list: NodeList,
) -> ClusterReport:
    beats = sorted(
        [own, *(b for b in node_list.beats if b.id != own.id)], key=lambda b: (b.name, b.id)
    )
    names = Counter(beat.name for beat in beats)
    rows, problems = [], []
    for beat in beats:
        name = beat.name if names[beat.name] == 1 else f"{beat.name}/{beat.id[:6] or 'new'}"
        rows.append(_row(beat, name, beat is own, view.last, node_list.time))
        problems += [f"Node {name}: {problem}" for problem in _problems(beat, rows[-1])]
    if terms != own_settings(site):
        problems.append(
            f"The `model` or `ledger` settings here are not the cluster's, which hold: "
            f"{_differences(terms, own_settings(site))}. Change them here, or run "
            "`spamfilter rebuild` here to make them those of all nodes."
        )
    return ClusterReport(str(site.cluster.redis), time.time(), True, rows, problems)


def unreachable(
    site: SiteSettings, own: NodeHeartbeat, error: ClusterError, known: ClusterReport | None
) -> ClusterReport:
    """The other nodes as they were last known."""
    now = time.time()
    passed = max(0.0, now - known.time) if known else 0.0
    rows = [
        structs.replace(node, state="silent", seen_seconds=node.seen_seconds + passed)
        for node in (known.nodes if known else [])
        if not node.this
    ]
    before = next((node for node in known.nodes if node.this), None) if known else None
    row = _row(own, before.name if before else own.name, True, None, 0.0)
    rows.append(structs.replace(row, lag_seconds=before.lag_seconds + passed if before else 0.0))
    problem = f"{error} Mail is scanned meanwhile, and what is learned is shared later."
    return ClusterReport(
        str(site.cluster.redis), now, False, sorted(rows, key=lambda n: n.name), [problem]
    )


def _row(beat: NodeHeartbeat, name: str, this: bool, last: LogPosition | None, now: float) -> Node:
    reached = beat.place.number if beat.on_log else beat.agreed
    behind = max(0, last.number - reached) if last else 0
    seen = max(0.0, now - beat.time)
    return Node(
        name,
        beat.id,
        this,
        "silent" if seen >= nodes.SILENT_SECONDS
        else "apart" if not beat.on_log
        else "behind" if behind
        else "in step",
        behind,
        max(0.0, now - beat.level_time) if behind or not beat.on_log else 0.0,
        max(0, beat.place.number - reached),
        seen,
        beat.ham,
        beat.spam,
        beat.version,
        beat.problem,
    )  # fmt: skip


def _problems(beat: NodeHeartbeat, node: Node) -> list[str]:
    if node.state == "silent":
        return [
            f"has not been heard for {node.seen_seconds:,.0f} s. Start it, or let it reach Redis. "
            "If it is gone for good, use `spamfilter cluster remove`."
        ]
    found = [beat.problem] if beat.problem else []
    if node.lag_seconds > _LATE_SECONDS:
        found.append(f"has been behind for {node.lag_seconds:,.0f} s. See its log.")
    if abs(beat.skew) > MAX_SKEW_SECONDS:
        found.append(f"its clock is {beat.skew:+,.0f} s from Redis's. Run NTP on both machines.")
    if beat.version != __version__:
        found.append(
            f"runs version {beat.version}, so it may score differently. Upgrade all nodes."
        )
    return found


def _differences(theirs: SharedSettings, ours: SharedSettings) -> str:
    def flat(terms: SharedSettings) -> dict[str, object]:
        model = {f"model.{key}": value for key, value in structs.asdict(terms.model).items()}
        return model | {"ledger.max_lessons_per_class": terms.ceiling}

    own = flat(ours)
    return ", ".join(f"{key}: {value}" for key, value in flat(theirs).items() if value != own[key])
