"""The metrics in Prometheus's terms."""

from collections.abc import Iterator
from itertools import accumulate

from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

from spamfilter import __version__
from spamfilter.errors import SpamfilterError
from spamfilter.message.printable import printable
from spamfilter.monitoring import metrics
from spamfilter.relay.health import next_hop_is_down
from spamfilter.store import mistakes, voting
from spamfilter.store.ledger import learned_counts, mistake_counts, peek
from spamfilter.web.views.source import WebSettings, cluster_report

_OF_NODES = {
    "behind_changes": ("behind", "Changes in the cluster's log that the node has not applied."),
    "lag_seconds": ("lag_seconds", "Time since the node last had all of the log."),
    "unsent_changes": ("unsent", "Changes that the node has and Redis has not had."),
    "seen_seconds": ("seen_seconds", "Time since the node was last heard."),
}


class PrometheusExporter(Collector):
    """What the processes have counted, and what the ledger holds at this moment."""

    def __init__(self, site: WebSettings) -> None:
        self._site = site

    def collect(self) -> Iterator[Metric]:
        yield from self._ledger()
        yield from map(_family, metrics.ALL)
        version = GaugeMetricFamily("spamfilter_build_info", "Always 1.", labels=["version"])
        version.add_metric([__version__], 1)
        yield version
        yield GaugeMetricFamily(
            "spamfilter_next_hop_down",
            "1 while the next hop cannot be reached, or defers or refuses mail.",
            next_hop_is_down(),
        )
        if self._site.cluster.redis:
            yield from self._cluster()

    def _cluster(self) -> Iterator[Metric]:
        report = cluster_report(self._site)
        reachable = bool(report and report.reachable)
        yield GaugeMetricFamily("spamfilter_cluster_reachable", "1 while Redis answers.", reachable)
        for name, (field, text) in _OF_NODES.items():
            family = GaugeMetricFamily(f"spamfilter_cluster_node_{name}", text, labels=["node"])
            for node in report.nodes if report else ():
                family.add_metric([node.name], getattr(node, field))
            yield family

    def _ledger(self) -> Iterator[Metric]:
        learned = GaugeMetricFamily(
            "spamfilter_learned_messages", "Messages that the model holds.", labels=["label"]
        )
        corrections = CounterMetricFamily(
            "spamfilter_corrections", "Verdicts corrected, by the right label.", labels=["label"]
        )
        standing = GaugeMetricFamily(
            "spamfilter_corrections_in_force",
            "Those of the corrections that nobody has taken back.",
            labels=["label"],
        )
        disagreeing: list[str] = []
        try:
            disagreeing = peek(self._site.state_dir, voting.disagreeing) or []
            for label, number in learned_counts(self._site.state_dir).items():
                learned.add_metric([label], number)
            in_force = peek(self._site.state_dir, mistakes.counts) or {}
            for label, number in mistake_counts(self._site.state_dir).items():
                corrections.add_metric([label], number)
                standing.add_metric([label], in_force.get(label, 0))
        except SpamfilterError:
            metrics.LEDGER_UNREADABLE.set(True)  # daemon/gauges.py logs it, and clears this
        yield learned
        yield corrections
        yield standing
        text = "Mailboxes whose corrections go against everyone else's."
        yield GaugeMetricFamily("spamfilter_disagreeing_mailboxes", text, len(disagreeing))
        named = GaugeMetricFamily("spamfilter_mailbox_disagrees", text, labels=["mailbox"])
        # The metrics need no password, so users are named to this machine alone.
        if self._site.http.listen.is_local and not self._site.http.hosts:
            for mailbox in disagreeing:
                named.add_metric([printable(mailbox)], 1)
        yield named


def _family(metric: metrics.Metric) -> Metric:
    if isinstance(metric, metrics.Histogram):
        counts = accumulate(map(metric.read, metric.buckets))
        buckets = list(zip(metric.buckets, counts, strict=True))
        return HistogramMetricFamily(metric.name, metric.text, buckets, metric.read("sum"))
    kind = GaugeMetricFamily if isinstance(metric, metrics.Gauge) else CounterMetricFamily
    family = kind(metric.name, metric.text, labels=[metric.label] if metric.label else [])
    for value in metric.slots:
        family.add_metric([value], metric.read(value))
    return family
