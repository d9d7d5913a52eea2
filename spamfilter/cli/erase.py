"""`spamfilter erase`."""

import re
import time
from contextlib import closing, suppress
from typing import TYPE_CHECKING, cast

import click

from spamfilter.cli._learning import echo_counts, progress_bar
from spamfilter.cli._settings import config_path, load_config
from spamfilter.errors import SpamfilterError
from spamfilter.message.printable import printable
from spamfilter.rules.sender_lists import canonical
from spamfilter.training.mailbox_names import plain_address

if TYPE_CHECKING:
    from spamfilter.cluster.sync import Member
    from spamfilter.config import Config
    from spamfilter.training.person import Person

_TIMEOUT = 600.0  # seconds; another node may be uploading the largest snapshot over a slow link
# A pattern, or what came along when the address was copied. It would match nobody.
_NOT_PLAIN = re.compile(r"[*:\"()\[\]‘’“”]|^'|'$")


@click.command()
@click.argument("address")
@click.option(
    "--login", multiple=True, metavar="NAME", help="A login of theirs that is unlike the address."
)
def command(address: str, login: tuple[str, ...]) -> None:
    """Remove all that is stored about a person, without asking.

    It covers their aliases and mailboxes, and the mail that they sent. The daemon can keep running.
    """
    if not (plain := canonical(plain_address(address))) or _NOT_PLAIN.search(plain):
        raise SpamfilterError(f"{address[:320]!r} is not one address, such as ann@example.org.")
    from spamfilter.daemon import erasure
    from spamfilter.daemon.stores import open_store
    from spamfilter.store import sender_entries
    from spamfilter.store.ledger import learned_counts
    from spamfilter.training.maildirs.erasure import roots
    from spamfilter.training.person import identify

    config, logins = load_config(), {name.strip().lower() for name in login} - {""}
    state_dir = config.state_dir
    with erasure.locked(config), closing(open_store(config, progress_bar)) as store:
        store.refresh()
        person = identify(config, store.ledger, plain, logins, roots(state_dir))
        entries = len(sender_entries.entries(state_dir))
        erasure.order(config, store, person)
        cleaned = erasure.clean_files(config, store)
        click.echo(printable(f"Erased {', '.join(person.addresses)}."))
        for name in person.logins:
            click.echo(printable(f"  the login {name}"))
        for source in person.sources:
            click.echo(printable(f"  all that was learned from {source}"))
        click.echo(f"  messages in the history: {cleaned.verdicts:,}")
        click.echo(f"  messages in the quarantine: {cleaned.held.removed:,}")
        entries -= len(sender_entries.entries(state_dir))
        click.echo(f"  allow and block entries: {entries:,}")
        echo_counts(learned_counts(state_dir))
        _say_what_stays(config, person, cleaned.held.kept)
        if config.cluster.redis:
            _finish_in_cluster(config, cast("Member", store))


def _say_what_stays(config: "Config", person: "Person", held: int) -> None:
    from spamfilter.training.imap.accounts import find_accounts

    if held:
        click.echo(
            f"Messages from or to them that are held for others, and stay: {held:,}. "
            "`spamfilter quarantine list` shows them."
        )
    if owner := printable(person.alias_of):
        click.echo(f"This was an alias of {owner}, who stays unless you erase that address too.")
    naming = {
        account.server.users_file
        for mailbox, account in find_accounts(config.learning.imap)[0].items()
        if mailbox in person.sources and account.user not in account.server.users
        if account.login == account.server.master
    }
    if path := config_path():
        with suppress(OSError):
            words = re.findall(r"[\w.+%@-]+(?:'[\w.+%@-]+)?", path.read_text(errors="replace"))
            if not set(person.addresses).isdisjoint(map(canonical, words)):
                naming.add(path)
    for path in sorted(filter(None, naming)):
        click.echo(f"{path} still names them. Edit it, reload, and run this again.")
    click.echo("Their mailbox, your backups and your logs are not changed.")


def _finish_in_cluster(config: "Config", member: "Member") -> None:
    from spamfilter.cluster.erasure import absent_nodes
    from spamfilter.cluster.errors import ClusterError
    from spamfilter.daemon.erasure import clean_redis, finish_files

    deadline = time.monotonic() + _TIMEOUT
    try:
        while not clean_redis(member):
            if time.monotonic() > deadline:
                raise ClusterError("This node is not in sync. See `spamfilter status`.")
            time.sleep(0.2)
            finish_files(config, member)  # it may have taken on the cluster's state meanwhile
        absent = absent_nodes(member)
    except ClusterError as error:
        raise SpamfilterError(
            f"erased on this node only. {error} The daemon does the rest as soon as it can."
        ) from None
    click.echo("Erased in Redis. Each other node follows by itself, or when it next starts.")
    if absent:
        click.echo(printable(f"Not running at present: {', '.join(absent)}."))
