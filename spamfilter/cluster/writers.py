"""The kind of Writer that the settings call for. Only a cluster's imports Redis's library."""

from spamfilter.cluster.site import NodeSettings
from spamfilter.store import replay
from spamfilter.store.writer import Writer


def open_writer(site: NodeSettings, progress: replay.Progress = replay.no_progress) -> Writer:
    if not site.cluster.redis:
        return Writer(site.state_dir, site.model, site.ledger, progress)
    from spamfilter.cluster.sync import Member

    return Member(site, progress)
