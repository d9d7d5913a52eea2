"""`spamfilter train`."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import click

from spamfilter.cli._learning import echo_counts, echo_skipped, progress_bar, require_mail
from spamfilter.cli._settings import load_config
from spamfilter.message.printable import printable

F = TypeVar("F", bound=Callable[..., None])


def _paths(name: str, help: str, metavar: str = "PATH") -> Callable[[F], F]:
    kind = click.Path(path_type=Path, readable=False)
    return click.option(name, multiple=True, type=kind, metavar=metavar, help=help)


@click.command()
@_paths("--ham", "Good mail. Junk, Trash and Drafts folders beneath it are left out.")
@_paths("--spam", "Spam. Trash and Drafts folders beneath it are left out.")
@_paths("--index", "Lines of `ham PATH` or `spam PATH`, oldest first.", "FILE")
@_paths("--unlabelled", "Mixed mail, of which the filter learns what it is surest about.")
@click.option(
    "--category",
    "categories",
    multiple=True,
    metavar="NAME",
    help="Learn each PATH as this category of the site's own, such as topic/billing.",
)
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path, readable=False))
@click.option(
    "--attached", is_flag=True, help="The mail is users' reports: learn the attached messages."
)
@click.option("--quiet", "-q", is_flag=True, help="Show no progress.")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
def command(
    ham: tuple[Path, ...],
    spam: tuple[Path, ...],
    index: tuple[Path, ...],
    unlabelled: tuple[Path, ...],
    categories: tuple[str, ...],
    paths: tuple[Path, ...],
    attached: bool,
    quiet: bool,
    as_json: bool,
) -> None:
    """Learn from mail that is sorted into ham and spam, or into categories.

    PATH is a message file, a folder of them, a Maildir or an mbox, and options repeat. A message
    counts once, and giving the opposite label relabels it. A running daemon follows by itself. If a
    run is cut short, run it again: what it learned is kept.
    """
    if categories and (ham or spam or index or unlabelled or attached or not paths):
        raise click.UsageError("write `--category NAME PATH...`, with no other mail to learn.")
    if categories:
        _train_categories(categories, paths, quiet, as_json)
        return
    if paths or not (ham or spam or index or unlabelled):
        raise click.UsageError(
            "name the mail to learn, with --ham, --spam or --index before each path, or --category."
        )
    from spamfilter.daemon.stores import open_store
    from spamfilter.store.replay import no_progress
    from spamfilter.store.voting import VoteOutcome
    from spamfilter.training import bulk, inputs
    from spamfilter.training.learner import Learner

    config = load_config()
    labelled = inputs.with_reports(inputs.gather(ham, spam, index, config.learning), attached)
    with Learner(config, open_store(config, no_progress if quiet else progress_bar)) as learner:
        progress = no_progress if quiet else partial(progress_bar, title="Learning")
        totals = bulk.train(learner, labelled, progress)
        if unlabelled:
            bulk.guess(learner, unlabelled, totals)
        require_mail(totals)
        counts, expired = learner.counts(), learner.writer.local.expired
    done = totals.outcomes
    known = done[VoteOutcome.KNOWN] + done[VoteOutcome.CORRECTED] + done[VoteOutcome.OUTVOTED]
    if as_json:
        summary = {
            "learned": {label: totals.learned[label] for label in counts},
            "relabelled": done[VoteOutcome.RELABELLED],
            "known": known,
            "corrections": totals.corrections,
            "expired": expired,
            "skipped": dict(totals.skipped),
            "total": counts,
            "state_dir": str(config.state_dir),
        }
        click.echo(json.dumps(summary))
        return
    click.echo(
        f"Learned {done[VoteOutcome.LEARNED]:,} ({totals.learned['ham']:,} ham, "
        f"{totals.learned['spam']:,} spam), relabelled {done[VoteOutcome.RELABELLED]:,}, "
        f"already known {known:,}, skipped {totals.skipped.total():,}."
    )
    echo_skipped(totals)
    if totals.corrections:
        click.echo(f"Corrections, which near copies will follow: {totals.corrections:,}.")
    if expired:
        click.echo(f"Old messages that expired at ledger.max_lessons_per_class: {expired:,}.")
    click.echo(f"The state is in {printable(str(config.state_dir))}.")
    echo_counts(counts)


def _train_categories(
    given: tuple[str, ...], paths: tuple[Path, ...], quiet: bool, as_json: bool
) -> None:
    from spamfilter.categories import MIN_EXAMPLES, valid_name
    from spamfilter.daemon.stores import open_store
    from spamfilter.models.category_fit import sizes
    from spamfilter.store import filings
    from spamfilter.store.replay import no_progress
    from spamfilter.store.voting import VoteOutcome
    from spamfilter.training import categories
    from spamfilter.training.learner import Learner

    names, config = sorted(set(map(valid_name, given))), load_config()
    with Learner(config, open_store(config, no_progress)) as learner:
        progress = no_progress if quiet else partial(progress_bar, title="Learning")
        totals = categories.train(learner, names, paths, progress)
        require_mail(totals)
        counts = sizes(learner.writer.ledger.read(filings.labels))
    learned, known = totals.outcomes[VoteOutcome.LEARNED], totals.outcomes[VoteOutcome.KNOWN]
    if as_json:
        summary = {"learned": learned, "known": known, "skipped": dict(totals.skipped)}
        click.echo(json.dumps(summary | {"total": {name: counts[name] for name in names}}))
        return
    click.echo(f"Learned {learned:,}, already known {known:,}, skipped {totals.skipped.total():,}.")
    echo_skipped(totals)
    for name in names:
        lack = f". It is not given out with fewer than {MIN_EXAMPLES}"
        click.echo(f"Examples of {name}: {counts[name]:,}{lack * (counts[name] < MIN_EXAMPLES)}.")
