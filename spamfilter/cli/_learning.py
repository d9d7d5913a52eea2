"""What the commands that change the state share: the progress bar and the summary."""

import sys
import time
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
    if not sys.stderr.isatty():
        yield from _progress_lines(total, title)
        return
    from tqdm import tqdm

    bar = None

    def step(count: int) -> None:
        nonlocal bar
        if bar is None:
            bar = tqdm(total=total, desc=title, unit=" messages")
        bar.total = max(total, bar.n + count)
        bar.update(count)

    try:
        yield step
    finally:
        if bar is not None:
            bar.close()


def _progress_lines(total: int, title: str) -> Iterator[Callable[[int], object]]:
    """For a log file or a pipe: a plain line every ten seconds, and one at the end."""
    done, due = 0, time.monotonic() + 10

    def say() -> None:
        whole = max(total, done)
        click.echo(f"{title}: {100 * done // whole}% ({done}/{whole} messages)", err=True)

    def step(count: int) -> None:
        nonlocal done, due
        done += count
        if done and time.monotonic() > due:
            due = time.monotonic() + 10
            say()

    yield step
    if done:
        say()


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
