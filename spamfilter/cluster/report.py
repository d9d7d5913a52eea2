"""The cluster as `status`, `doctor`, the metrics and the dashboard show it.

The daemon saves a report every few seconds, so that reading one needs no network.
"""

import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct, field, structs

from spamfilter.cluster import node_dir
from spamfilter.errors import SpamfilterError

_NAME = "report.json"
SAVE_SECONDS = 5.0
_STALE_SECONDS = 60.0
# What people are shown for the states that JSON and the saved report name otherwise.
STATE_WORDS = {"in step": "in sync", "apart": "diverged", "silent": "unreachable"}


class Node(Struct, frozen=True):
    """The texts came through Redis, so they are never trusted."""

    name: str  # unique within a report
    id: str
    this: bool
    # apart: the log does not hold its place. silent: its daemon is stopped, or cut off.
    state: Literal["in step", "behind", "apart", "silent"]
    behind: int  # changes in the log that it has not applied
    lag_seconds: float  # since it last had all of the log; 0 if it has
    unsent: int  # changes that it has and Redis has not had
    seen_seconds: float  # since it was last heard
    ham: int
    spam: int
    version: str
    problem: str = ""


class ClusterReport(Struct, frozen=True):
    server: str  # without the password
    time: float
    reachable: bool
    nodes: list[Node] = field(default_factory=list)  # while Redis is away, as last known
    problems: list[str] = field(default_factory=list)  # each with its cure


def save(state_dir: Path, report: ClusterReport) -> None:
    node_dir.write(state_dir / node_dir.NAME / _NAME, msgspec.json.encode(report))


def saved(state_dir: Path) -> ClusterReport | None:
    """The daemon's latest, if there is one. Call it only where `cluster.redis` is set."""
    with suppress(SpamfilterError, msgspec.DecodeError):
        report = msgspec.json.decode(
            node_dir.read(state_dir / node_dir.NAME / _NAME), type=ClusterReport
        )
        if abs(time.time() - report.time) < _STALE_SECONDS:
            return report
        stale = "This node's trainer has stalled, so this is old. See the log, and restart."
        return structs.replace(report, reachable=False, problems=[stale])
    return None


def describe(node: Node) -> str:
    parts = [f"{node.name}{' (this node)' * node.this}: {STATE_WORDS.get(node.state, node.state)}"]
    if node.state == "silent":
        parts[0] += f" for {node.seen_seconds:,.0f} s"
    if node.behind:
        parts.append(f"{node.behind:,} changes and {node.lag_seconds:,.0f} s behind")
    if node.unsent:
        parts.append(f"{node.unsent:,} changes to send")
    return ", ".join([*parts, f"{node.ham:,} ham, {node.spam:,} spam, version {node.version}"])
