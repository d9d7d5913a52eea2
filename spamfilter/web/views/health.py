"""How the filter is doing, in plain words. Anyone on loopback may read it, so it names no mail."""

import time
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from spamfilter.monitoring import metrics
from spamfilter.relay.health import NEXT_HOPS, HopHealth
from spamfilter.store.history.totals import traffic
from spamfilter.web.views.source import Source, cluster_report

# For each of metrics.TROUBLES, by its name.
_TROUBLES = {
    "trainer_stalled": (
        "The trainer has no heartbeat",
        "Nothing is being learned from the folders. Run `spamfilter doctor`.",
    ),
    "trainer_failing": (
        "The trainer cannot write what it learns",
        "Mail is scored by what was learned before. The Learning view has the cause.",
    ),
    "folders_unreadable": (
        "Some folders cannot be learned from",
        "The Learning view and `spamfilter doctor` name each one, with its cure.",
    ),
    "disk_full": ("The disk is full", "Learning has stopped. Make room for `state_dir`."),
    "ledger_unreadable": (
        "What was learned cannot be read",
        "Mail is scored by the last model, but learning has stopped. Run `spamfilter doctor`.",
    ),
    "model_outdated": (
        "The latest training is not in force",
        "The model file cannot be written. The log has the cause.",
    ),
    "model_unreadable": (
        "The learned model cannot be loaded",
        "Mail is scored by the last good model, or by the rules alone. Run `spamfilter rebuild`.",
    ),
    "history_failing": (
        "Verdicts are not being recorded",
        "Mail flows, but it will not show here. The log has the cause.",
    ),
    "dns_list_suspended": (
        "A DNS list is suspended",
        "It fails its test and scores nothing. `spamfilter doctor` names the cure.",
    ),
    "clamd_down": (
        "The virus scanner is not answering",
        "Mail waits, or passes marked as unchecked if you chose that. Run `spamfilter doctor`.",
    ),
    "quarantine_failing": (
        "The quarantine needs attention",
        "It is nearly full, cannot be written, or cannot send digests. Run `spamfilter doctor`.",
    ),
    "encoder_unavailable": (
        "The encoder cannot be used",
        "Mail is scored without it. `spamfilter doctor` names the cure.",
    ),
    "last_reload_failed": (
        "The last reload failed",
        "The old settings and rules are still in force. `spamfilter doctor` names the line.",
    ),
}


class Trouble(Struct, frozen=True):
    level: Literal["warning", "fault"]  # a fault holds up mail, or lets it by unscanned
    title: str
    advice: str


def troubles(source: Source) -> list[Trouble]:
    """Faults first."""
    return sorted(
        [*_of_mail(source), *_of_gauges(), *_of_cluster(source)], key=lambda trouble: trouble.level
    )


def _of_next_hop(hop: HopHealth) -> Iterator[Trouble]:
    title, doctor = "The next hop is not taking mail", "Run `spamfilter doctor`."
    until = "This shows until it takes a message."
    if hop.unreachable:
        yield Trouble(
            "fault", title, f"It cannot be reached, so your mail server keeps the mail. {doctor}"
        )
    elif hop.failed:
        yield Trouble(
            "fault", title, f"Your mail server keeps it and will try again. {until} {doctor}"
        )
    elif hop.refused:
        latest = "message" if hop.refused == 1 else f"{hop.refused:,} messages"
        said = f"It refused the latest {latest}, and its log says why. {until}"
        if hop.is_down:
            yield Trouble("fault", title, said)
        else:
            yield Trouble("warning", "The next hop has refused mail", said)


def _of_mail(source: Source) -> Iterator[Trouble]:
    if not metrics.READY.read():
        yield Trouble("fault", "No worker is serving", "Mail waits. The log says why.")
    for hop in NEXT_HOPS.values():
        yield from _of_next_hop(hop)
    start = (int(time.time()) // 60 - 59) * 60
    if unscanned := traffic(source.history, start, 3600, 1)[2][0]:
        yield Trouble(
            "fault",
            f"{unscanned:,} message{'s' * (unscanned > 1)} went through unscanned in the last hour",
            "Search the log for `verdict=unscanned`.",
        )
    if source.history.problem:
        yield Trouble("warning", "The history cannot be read", source.history.problem)


def _of_cluster(source: Source) -> Iterator[Trouble]:
    if (report := cluster_report(source.site)) and report.problems:
        title = "A node needs attention" if report.reachable else "The cluster cannot be reached"
        yield Trouble("warning", title, "Mail is still scanned. The Learning view has the cause.")


def _of_gauges() -> Iterator[Trouble]:
    for gauge in metrics.TROUBLES:
        if raised := [value for value in gauge.slots if gauge.read(value)]:
            title, advice = _TROUBLES[gauge.name.removeprefix("spamfilter_")]
            title = ": ".join(filter(None, [title, ", ".join(raised)]))
            yield Trouble("fault" if gauge is metrics.CLAMD_DOWN else "warning", title, advice)
