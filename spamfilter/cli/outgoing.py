"""`spamfilter outgoing`."""

import json
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import click
import msgspec

from spamfilter.cli._settings import load_config
from spamfilter.errors import SpamfilterError
from spamfilter.message.printable import printable

if TYPE_CHECKING:
    from spamfilter.outgoing.logins import Logins
    from spamfilter.outgoing.store import Login


@click.group()
def command() -> None:
    """Show what each login has sent, and let a stopped one send again.

    They work whether or not the daemon is running, and on any node of a cluster.
    """


@command.command("list")
@click.option("--stopped", is_flag=True, help="Only the logins that are suspended or limited.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object for each login.")
def list_(stopped: bool, as_json: bool) -> None:
    """List the logins that are stopped, and then the others that have sent mail in the last day."""
    with _opened() as logins:
        found = logins.list(stopped)
    if as_json:
        lines = [json.dumps(msgspec.to_builtins(login)) for login in found]
    elif found:
        title = f"{'State':<11}{'Recipients':<16}{'Spam':<11}Login"
        lines = [title, *(printable(line) for login in found for line in _lines(login))]
    else:
        lines = ["No login is stopped." if stopped else "No login has sent mail in the last day."]
    for line in lines:
        click.echo(line)


@command.command()
@click.argument("names", nargs=-1, required=True, metavar="LOGIN...")
def lift(names: tuple[str, ...]) -> None:
    """Let a login send again, with its counts at zero. Change its password first."""
    with _opened() as logins:
        known = {login.login for login in logins.list()}
        for name in map(logins.account, names):
            if name not in known:
                cure = "`spamfilter outgoing list` shows the logins."
                raise SpamfilterError(
                    f"{printable(name)}: is not stopped and has no counts. {cure}"
                )
        for name in map(logins.account, names):
            logins.lift(name)
            click.echo(f"{printable(name)} can send again.")


@contextmanager
def _opened() -> Iterator["Logins"]:
    from spamfilter.outgoing.logins import Logins

    config = load_config()
    if not config.outgoing:
        raise SpamfilterError("outgoing mail is not checked. Set outgoing.listen to turn that on.")
    with closing(Logins(config.state_dir, config.outgoing, config.cluster)) as logins:
        yield logins
        if logins.alone:
            click.echo(f"Other nodes follow once Redis is back. {logins.alone}", err=True)


def _lines(login: "Login") -> Iterator[str]:
    recipients = _of(login.recipients, login.recipients_per_hour)
    since = f", since {_date(login.since)}" if login.since else ""
    spam = _of(login.spam, login.spam_per_day)
    yield f"{login.state:<11}{recipients:<15} {spam:<10} {login.login}{since}"
    for it in login.evidence if login.since else ():
        yield f"  {_date(it.time)}  {it.queue_id}  {it.score:.1f} points  {','.join(it.tests)}"


def _of(count: float, limit: int) -> str:
    return f"{count:.10g} of {limit}" if limit else f"{count:.10g}"


def _date(when: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(when))
