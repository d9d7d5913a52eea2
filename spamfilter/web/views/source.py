"""What a view may read."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from spamfilter.checks.settings import DnsSettings
from spamfilter.cluster.report import ClusterReport, saved
from spamfilter.models.ensemble import Model
from spamfilter.outgoing.settings import OutgoingSettings
from spamfilter.policy import Policy
from spamfilter.quarantine.settings import QuarantineSettings
from spamfilter.rules.overrides import Overrides
from spamfilter.rules.ruleset import Ruleset
from spamfilter.store import mistakes
from spamfilter.store.history.records import History
from spamfilter.store.history.totals import Chunk, Labels, chunks
from spamfilter.store.ledger import peek
from spamfilter.training.settings import SiteSettings
from spamfilter.web.settings import HttpSettings

Json: TypeAlias = dict[str, Any]


class WebSettings(SiteSettings, Protocol):
    """The settings that the HTTP side needs. A Config has them."""

    @property
    def http(self) -> HttpSettings: ...
    @property
    def dns(self) -> DnsSettings: ...
    @property
    def quarantine(self) -> QuarantineSettings: ...
    @property
    def outgoing(self) -> OutgoingSettings | None: ...


def cluster_report(site: WebSettings) -> ClusterReport | None:
    """None on a machine that learns alone, and until a node has first tried Redis."""
    return saved(site.state_dir) if site.cluster.redis else None


@dataclass(frozen=True)
class Source:
    site: WebSettings
    loaded: Ruleset  # as the files have it, without the overrides
    overrides: Overrides
    policy: Policy
    model: Model
    history: History

    @property
    def threshold(self) -> float:
        """The one in force."""
        return self.policy.default.threshold

    def ledger(self, statement: str, *values: object) -> list[Any]:
        """The rows of a SELECT on the ledger. Raises StateError."""
        rows = peek(
            self.site.state_dir, lambda it: it.database.execute(statement, values).fetchall()
        )
        return rows or []

    def mistakes(self) -> Labels:
        """They match the verdicts that were corrected, and give the right labels."""
        return Labels(peek(self.site.state_dir, mistakes.standing) or ())

    def corrected(self) -> Iterator[Chunk]:
        """The verdicts in the history that were corrected, newest first."""
        if labels := self.mistakes():
            for chunk in chunks(self.history):
                yield labels.match(chunk)[0]
