from collections.abc import Iterator, Sequence
from typing import TypeVar

import click

from spamfilter.cli._learning import progress_bar
from spamfilter.cli._settings import config_path, load_config
from spamfilter.errors import SpamfilterError

T = TypeVar("T")


@click.command()
def command() -> None:
    """Download the encoder that model.encoder names, and make it ready.

    A folder is read instead. A running daemon starts to use it within seconds. Run this again
    after an upgrade, for the new version's examples.
    """
    from spamfilter.encoder.files import SUGGESTED, EncoderFiles, missing_libraries

    config = load_config()
    if not config.model.encoder:
        raise SpamfilterError(
            f"{config_path() or 'the settings'}: no encoder is set. Add the line "
            f"`model: {{encoder: {SUGGESTED}}}`."
        )
    if problem := missing_libraries():
        raise SpamfilterError(problem)

    from spamfilter.encoder.fetch import fetch

    files = EncoderFiles(config.state_dir, config.model.encoder)
    click.echo(f"Fetching {files.name}", err=True)
    fetch(files, _with_progress)
    click.echo(f"The encoder is ready, in {files.folder}.")


def _with_progress(examples: Sequence[T]) -> Iterator[T]:
    with progress_bar(len(examples), "Reading the examples") as step:
        for example in examples:
            yield example
            step(1)
