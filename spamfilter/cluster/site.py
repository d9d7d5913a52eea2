"""A machine's settings, as far as the cluster needs them."""

from pathlib import Path
from typing import Protocol

from spamfilter.cluster.entries import SharedSettings
from spamfilter.cluster.settings import ClusterSettings
from spamfilter.models.settings import ModelSettings
from spamfilter.store.settings import HistorySettings, LedgerSettings


class NodeSettings(Protocol):
    """A Config has all this."""

    @property
    def state_dir(self) -> Path: ...
    @property
    def model(self) -> ModelSettings: ...
    @property
    def ledger(self) -> LedgerSettings: ...
    @property
    def history(self) -> HistorySettings: ...
    @property
    def cluster(self) -> ClusterSettings: ...


def own_terms(site: NodeSettings) -> SharedSettings:
    return SharedSettings(site.model, site.ledger.max_lessons_per_class)
