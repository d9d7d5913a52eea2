"""`spamfilter quarantine`."""

import json
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from spamfilter.cli._settings import load_config
from spamfilter.config import Config
from spamfilter.errors import SpamfilterError
from spamfilter.message.printable import printable
from spamfilter.quarantine.entry import Held, State
from spamfilter.quarantine.store import Quarantine

if TYPE_CHECKING:
    from spamfilter.quarantine.release import Released

_ids = click.argument("ids", nargs=-1, required=True, metavar="ID...")
_for = click.option(
    "--for", "addresses", multiple=True, metavar="ADDRESS", help="Only for this recipient."
)


@click.group()
def command() -> None:
    """List, show, release and delete the mail that this node holds.

    They work whether or not the daemon is running.
    """


@command.command("list")
@_for
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object for each message.")
def list_(addresses: tuple[str, ...], as_json: bool) -> None:
    """List what is held, oldest first."""
    config = load_config()
    quarantine = Quarantine(config.state_dir)
    found = sorted((it for it in quarantine.messages() if it.places(addresses)), key=_time)
    if not as_json:
        head = f"{'ID':<18}{'HELD':<18}{'SCORE':>6}  FROM -> TO: SUBJECT"
        click.echo(head if found else "Nothing is held.")
    for held in found:
        if as_json:
            click.echo(json.dumps(held.summary(config.quarantine.days)))
            continue
        first, *others = held.recipients
        to = f"{first} and {len(others):,} more" if others else first
        score = "virus" if held.virus else f"{held.score:.1f}"
        text = f"{(held.author or held.sender or '<>')[:80]} -> {to}: {held.subject[:80]}"
        click.echo(printable(f"{held.id:<18}{_date(held.time):<18}{score:>6}  {text}"))
    for error in quarantine.damaged:
        _warn(str(error))


@command.command()
@click.argument("id")
@click.option("--raw", is_flag=True, help="Print only the message, as it came.")
def show(id: str, raw: bool) -> None:
    """Show why a message is held, and its header and text."""
    from spamfilter.message.fields import empty_line
    from spamfilter.message.parse import parse

    config = load_config()
    held, message = Quarantine(config.state_dir).get(id)
    if raw and not sys.stdout.isatty():
        sys.stdout.buffer.write(message)
        return
    if raw:
        return _echo_text(message.decode(errors="backslashreplace"))
    parsed = parse(message)
    doubt = " (a release was cut off, and may have reached them)"
    addressees = [held.addressees[place] for place in held.places()]
    rows = [
        ("Id", held.id),
        ("Held", f"{_date(held.time)}, until {_date(held.expiry(config.quarantine.days))}"),
        ("Sender", held.sender or "<>"),
        *(("Recipient", to.address + doubt * (to.state is State.SENT)) for to in addressees),
        ("Subject", held.subject),
        ("Queue id", held.queue_id),
        ("Login", held.login),
        ("Virus", held.virus),
        ("Score", f"{held.score:.1f}"),
        *(("", f"{hit.points:6.1f} {hit.name}: {hit.description}") for hit in held.tests),
        *(("Attachment", f"{it.filename} ({it.content_type})") for it in parsed.attachments),
        *(("Link", link.url) for link in parsed.links[:20]),
    ]
    for title, text in rows:
        if text:
            click.echo(f"{title:<12}{printable(text)}")
    header = message[: empty_line(message)[0]].decode(errors="backslashreplace")
    _echo_text(f"\n{header.rstrip()}\n\n{parsed.text}")


@command.command()
@_ids
@_for
@click.option("--force", is_flag=True, help="Release it even if it was held as a virus.")
@click.option("--again", is_flag=True, help="Send it even if a release that was cut off may have.")
def release(ids: tuple[str, ...], addresses: tuple[str, ...], force: bool, again: bool) -> None:
    """Deliver a message to its recipients, and learn that they want it."""
    from spamfilter.daemon.quarantine import routes
    from spamfilter.quarantine.release import release

    config = load_config()
    quarantine = Quarantine(config.state_dir)

    def one(id: str) -> list[str]:
        done = release(quarantine, routes(config), id, addresses, force=force, again=again)
        if done.delivered:
            click.echo(printable(f"Released {id} to {', '.join(done.delivered)}."))
            try:
                _learn(config, done)
            except SpamfilterError as error:
                _warn(f"{id} was delivered, but not learned: {error}")
        return done.problems

    _each(ids, one)


@command.command()
@_ids
@_for
def delete(ids: tuple[str, ...], addresses: tuple[str, ...]) -> None:
    """Delete a message for good. This teaches nothing."""
    quarantine = Quarantine(load_config().state_dir)

    def one(id: str) -> list[str]:
        quarantine.delete(id, addresses)
        click.echo(f"Deleted {id}{' for ' * bool(addresses)}{printable(', '.join(addresses))}.")
        return []

    _each(ids, one)


@command.command()
def digest() -> None:
    """Send each user their digest now, of what no digest has listed yet."""
    from spamfilter.daemon.quarantine import routes
    from spamfilter.quarantine.digest import send_all

    config = load_config()
    if not config.quarantine.digest_to:
        raise SpamfilterError("nobody gets a digest. Name your domains in quarantine.digest_to.")
    quarantine = Quarantine(config.state_dir)
    results = dict(send_all(quarantine, routes(config), config.quarantine, time.time()))
    click.echo(f"Digests sent: {sum(result.delivered for result in results.values()):,}.")
    _end([f"no digest for {to}: {it.reply}" for to, it in results.items() if not it.delivered])


def _learn(config: Config, done: "Released") -> None:
    from spamfilter.daemon.stores import open_store
    from spamfilter.store import voting
    from spamfilter.training import tell
    from spamfilter.training.learner import Learner

    if not done.teachers({}):
        return
    with Learner(config, open_store(config)) as learner:
        for source in done.teachers(learner.writer.ledger.read(voting.addresses)):
            tell.learn(learner, done.raw, False, source)
        learner.writer.publish()


def _each(ids: tuple[str, ...], act: Callable[[str], list[str]]) -> None:
    """A message's problems keep none of the others from its turn."""
    problems = []
    for id in dict.fromkeys(ids):
        try:
            problems += act(id)
        except SpamfilterError as error:
            problems.append(str(error))
    _end(problems)


def _end(problems: list[str]) -> None:
    for problem in problems[:-1]:
        _warn(problem)
    if problems:
        raise SpamfilterError(printable(problems[-1]))


def _warn(text: str) -> None:
    click.echo(f"spamfilter: {printable(text)}", err=True)


def _echo_text(text: str) -> None:
    for line in text.replace("\r\n", "\n").split("\n"):
        click.echo("\t".join(map(printable, line.split("\t"))))


def _time(held: Held) -> float:
    return held.time


def _date(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))
