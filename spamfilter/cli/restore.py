"""`spamfilter restore`."""

from contextlib import closing
from pathlib import Path

import click

from spamfilter.cli._learning import echo_counts, progress_bar
from spamfilter.cli._settings import load_config
from spamfilter.errors import SpamfilterError


@click.command()
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@click.option("--force", is_flag=True, help="Go ahead although that discards what is learned here.")
def command(file: Path, force: bool) -> None:
    """Replace all that is learned by the backup in FILE. A running daemon follows."""
    from spamfilter.daemon import erasure
    from spamfilter.daemon.stores import open_store
    from spamfilter.store.backup import restore, restore_extras, would_discard

    config = load_config()
    if not force and (learned := would_discard(config.state_dir)):
        raise SpamfilterError(
            f"{config.state_dir}: holds {learned:,} learned messages and allow or block entries, "
            "which a restore discards. Add --force to go ahead."
        )
    with erasure.locked(config):  # or the trainer might clean the history before it is replaced
        counts = restore(file, config.state_dir)
        extras = restore_extras(file, config.state_dir)
        with closing(open_store(config, progress_bar)) as writer:
            writer.publish()
            erasure.finish_files(config, writer)
    if extras:
        click.echo(f"Restored the {' and the '.join(extras)} too.")
    echo_counts(counts)
