"""`spamfilter forget`."""

from pathlib import Path

import click

from spamfilter.cli._learning import echo_counts, echo_skipped, progress_bar, require_mail
from spamfilter.cli._settings import load_config
from spamfilter.errors import SpamfilterError
from spamfilter.message.printable import printable


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path, readable=False), metavar="PATH")
@click.option(
    "--mailbox",
    "--source",
    "sources",
    multiple=True,
    metavar="PATH",
    help="Forget all that was learned from the watched mailboxes or folders at or under PATH, "
    "or from a source that `status --sources` lists, such as guess.",
)
@click.option("--attached", is_flag=True, help="Forget the messages attached to the mail.")
@click.option(
    "--category",
    metavar="NAME",
    help="Only take the messages out of this category. Without PATH, forget the whole category.",
)
def command(
    paths: tuple[Path, ...], sources: tuple[str, ...], attached: bool, category: str | None
) -> None:
    """Undo the learning of messages.

    PATH is a message file, a folder of them, a Maildir or an mbox. A message stays forgotten,
    even in a watched mailbox, until it is moved or trained.
    """
    if category is not None and (sources or attached):
        raise click.UsageError("--category goes with neither --mailbox nor --attached.")
    if category is not None:
        _forget_category(category, paths)
        return
    if not paths and not sources:
        raise click.UsageError("name the mail to forget, a --mailbox or a --category.")
    from spamfilter.daemon.stores import open_store
    from spamfilter.mailfiles import read_paths
    from spamfilter.store.voting import VoteOutcome
    from spamfilter.training import bulk, inputs
    from spamfilter.training.learner import Learner
    from spamfilter.training.mailbox_names import IMAP

    config = load_config()
    with Learner(config, open_store(config, progress_bar)) as learner:
        for name in sources:
            withdrawn = learner.withdraw(name.lower() if name.startswith(IMAP) else name)
            if not withdrawn:
                raise SpamfilterError(
                    f"{printable(name)}: nothing that is learned came from there. "
                    "`spamfilter status --sources` lists the sources."
                )
            for source, count in withdrawn.items():
                click.echo(
                    f"Forgot the labels that {printable(source)} gave to {count:,} messages."
                )
        if paths:
            mail = read_paths(paths)
            if attached:
                mail = (each for report in mail for each in inputs.attached_to(report))
            totals = bulk.forget(learner, mail)
            require_mail(totals)
            click.echo(
                f"Forgot {totals.outcomes[VoteOutcome.FORGOTTEN]:,}, "
                f"not known {totals.outcomes[VoteOutcome.UNKNOWN]:,}, "
                f"skipped {totals.skipped.total():,}."
            )
            echo_skipped(totals)
        echo_counts(learner.counts())


def _forget_category(given: str, paths: tuple[Path, ...]) -> None:
    from spamfilter.categories import valid_name
    from spamfilter.daemon.stores import open_store
    from spamfilter.training import categories
    from spamfilter.training.learner import Learner

    name, config = valid_name(given), load_config()
    if missing := next((path for path in paths if not path.exists()), None):
        raise SpamfilterError(f"{printable(str(missing))}: no such file or folder.")
    with Learner(config, open_store(config, progress_bar)) as learner:
        count = categories.forget(learner, name, paths)
    if not count:
        raise SpamfilterError(
            f"{name}: has no {'such ' * bool(paths)}examples. `spamfilter status` lists the "
            "categories."
        )
    click.echo(f"Examples of {name} forgotten: {count:,}.")
