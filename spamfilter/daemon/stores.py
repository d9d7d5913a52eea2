"""The store that the settings call for. Only a cluster's imports Redis's library."""

from spamfilter.config import Config
from spamfilter.store import replay
from spamfilter.store.writer import Store, Writer


def open_store(config: Config, progress: replay.Progress = replay.no_progress) -> Store:
    if not config.cluster.redis:
        return Writer(config.state_dir, config.model, config.ledger, progress)
    from spamfilter.cluster.sync import Member

    return Member(config, progress)
