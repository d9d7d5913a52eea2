"""`spamfilter backup`."""

from pathlib import Path

import click

from spamfilter.cli._settings import load_config


@click.command()
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@click.option("--history", is_flag=True, help="Include the recent verdicts, with their subjects.")
@click.option("--correspondents", is_flag=True, help="Include who your users have written to.")
def command(file: Path, history: bool, correspondents: bool) -> None:
    """Copy all that is learned into FILE. The daemon can keep running."""
    from spamfilter.store.backup import back_up

    counts = back_up(load_config().state_dir, file, history=history, written_to=correspondents)
    click.echo(f"Backed up {counts['ham']:,} ham and {counts['spam']:,} spam to {file}.")
