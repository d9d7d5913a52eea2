"""`spamfilter rebuild`."""

from contextlib import closing

import click

from spamfilter.cli._learning import echo_counts, progress_bar
from spamfilter.cli._settings import load_config


@click.command()
def command() -> None:
    """Make the model anew from the learned messages in the ledger. No mail is needed.

    Scanning goes on meanwhile, with the model as it was. In a cluster every node does it, and
    this node's `model` and `ledger` settings become those of all.
    """
    from spamfilter.daemon.stores import open_store
    from spamfilter.store.ledger import learned_counts

    config = load_config()
    with closing(open_store(config, progress_bar)) as writer:
        writer.refresh()
        writer.rebuild()
    echo_counts(learned_counts(config.state_dir))
