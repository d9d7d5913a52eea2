"""The options that name labelled mail to measure on."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from spamfilter.cli._learning import progress_bar

if TYPE_CHECKING:
    from spamfilter.evaluation.corpus import Corpus

_PATH = click.Path(path_type=Path, readable=False)
_OPTIONS = (
    click.option("--index", type=_PATH, metavar="FILE", help="Lines of LABEL PATH, oldest first."),
    click.option("--ham", type=_PATH, multiple=True, help="A message, folder, Maildir or mbox."),
    click.option("--spam", type=_PATH, multiple=True, help="The same for spam. Both repeat."),
    click.option(
        "--limit", type=click.IntRange(1), metavar="N", help="Take N messages, evenly spread."
    ),
)


def corpus_options(function: Callable[..., None]) -> Callable[..., None]:
    """Adds the options that `read_corpus` takes."""
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


def read_corpus(
    index: Path | None, ham: tuple[Path, ...], spam: tuple[Path, ...], limit: int | None
) -> "Corpus":
    from spamfilter.evaluation.corpus import from_index, from_paths

    if bool(index) == bool(ham or spam):
        raise click.UsageError("name the mail with either --index FILE, or --ham and --spam.")
    return from_index(index, limit, _track) if index else from_paths(ham, spam, limit, _track)


def _track(items: Iterable[Any], name: str, count: int) -> Iterable[Any]:
    """With a progress bar."""
    with progress_bar(count, name.capitalize()) as step:
        for item in items:
            yield item
            step(1)
