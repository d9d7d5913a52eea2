"""What the commands that change the state share: the progress bar and the summary."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from spamfilter.errors import SpamfilterError
from spamfilter.message.printable import printable

if TYPE_CHECKING:
    from spamfilter.training.bulk import TrainCounts


@contextmanager
def progress_bar(total: int, title: str = "Rebuilding") -> Iterator[Callable[[int], object]]:
    """It appears with the first step, so an error before that stands alone."""
    from tqdm import tqdm

    bar = None

    def step(count: int) -> None:
        nonlocal bar
        if bar is None:
            # A log file gets a few updates, a terminal many.
            interval = 0.1 if sys.stderr.isatty() else 10.0
            bar = tqdm(total=total, desc=title, unit=" messages", mininterval=interval)
        bar.total = max(total, bar.n + count)
        bar.update(count)

    try:
        yield step
    finally:
        if bar is not None:
            bar.close()


def require_mail(totals: "TrainCounts") -> None:
    if not totals.outcomes.total():
        first = [f"{printable(paths[0])}: {reason}" for reason, paths in totals.examples.items()]
        raise SpamfilterError(
            f"found no message to read ({'; '.join(first[:3]) or 'there are no files'}). "
            "Name a message file, a folder of them, a Maildir or an mbox."
        )


def echo_skipped(totals: "TrainCounts") -> None:
    for reason, count in totals.skipped.most_common():
        click.echo(f"  skipped {count:,}: {reason}")
        for path in totals.examples[reason]:
            click.echo(f"    {printable(path)}")
        if more := count - len(totals.examples[reason]):
            click.echo(f"    and {more:,} more")


def echo_counts(counts: dict[str, int]) -> None:
    click.echo(f"The filter knows {counts['ham']:,} ham and {counts['spam']:,} spam.")
