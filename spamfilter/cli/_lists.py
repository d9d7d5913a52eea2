"""What `allow` and `block` share, which is all but their names."""

import json
import time
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Any

import click

from spamfilter.cli._settings import load_config
from spamfilter.config import Config
from spamfilter.message.printable import printable

if TYPE_CHECKING:
    from spamfilter.store.sender_entries import Kind


def list_command(kind: "Kind", summary: str) -> click.Command:
    @click.command(
        help=f"""{summary}

        SENDER is an address, a domain with its subdomains, a top-level domain such as .example,
        a pattern such as '*@example.org', an IP address or a network. A running daemon follows
        within 2 seconds, and so does every node of a cluster."""
    )
    @click.argument("senders", nargs=-1, metavar="SENDER")
    @click.option(
        "--for",
        "recipient",
        metavar="ADDRESS-OR-DOMAIN",
        help="Only for the mail of this person, with their aliases, or of this domain.",
    )
    @click.option("--remove", is_flag=True, help="Take the entry away.")
    @click.option("--list", "show", is_flag=True, help="Show the entries, the settings' too.")
    @click.option("--json", "as_json", is_flag=True, help="With --list: a JSON object a line.")
    def command(
        senders: tuple[str, ...], recipient: str | None, remove: bool, show: bool, as_json: bool
    ) -> None:
        from spamfilter.store import sender_entries

        if (show and remove) or (as_json and not show) or not (show or senders):
            raise click.UsageError("name a SENDER to add or --remove, or give --list.")
        if recipient == "":  # as from a script's unset variable
            raise click.UsageError("--for needs an address or a domain.")
        senders = tuple(map(sender_entries.checked_sender, senders))
        recipient = sender_entries.checked_recipient(recipient or "")
        if show:
            _show(load_config(), kind, senders, recipient, as_json)
        else:
            _change(load_config(), kind, senders, recipient, remove)

    return command


def _change(
    config: Config, kind: "Kind", senders: tuple[str, ...], recipient: str, remove: bool
) -> None:
    from spamfilter.checks.list_advice import notes
    from spamfilter.daemon.stores import open_store
    from spamfilter.store import sender_entries

    whom, said = recipient or "everyone", []
    with closing(open_store(config)) as store:
        for sender in senders:
            if remove:
                sender_entries.remove(store, kind, sender, recipient)
                click.echo(f"{sender} is no longer {kind}ed for {whom}.")
            else:
                entry = sender_entries.add(store, kind, sender, recipient)
                click.echo(f"{sender} is {kind}ed for {whom}.")
                said += notes(entry, config.senders, config.dns.enabled)
    for note in dict.fromkeys(said):
        click.echo(note)


def _show(
    config: Config, kind: "Kind", senders: tuple[str, ...], recipient: str, as_json: bool
) -> None:
    rows = [
        row
        for row in _rows(config, kind)
        if recipient in ("", row["for"]) and (not senders or row["sender"] in senders)
    ]
    width = max((len(row["sender"]) for row in rows), default=0)
    for row in rows:
        if as_json:
            click.echo(json.dumps(row))
            continue
        since = row["time"] and time.strftime("since %Y-%m-%d %H:%M", time.localtime(row["time"]))
        whom = row["for"] or "everyone"
        click.echo(printable(f"{row['sender']:{width}}  for {whom}, {since or 'in the settings'}"))
    if not rows and not as_json:
        click.echo("There are no such entries.", err=True)


def _rows(config: Config, kind: "Kind") -> Iterator[dict[str, Any]]:
    from spamfilter.store import sender_entries

    sections = [("", config.senders), *((k.text, v) for k, v in config.policy.recipients.items())]
    for recipient, section in sections:
        for sender in getattr(section, kind):
            yield {"kind": kind, "sender": sender.text, "for": recipient, "time": None}
    for entry in sender_entries.entries(config.state_dir):
        if entry.kind == kind:
            yield {"kind": kind, "sender": entry.sender, "for": entry.recipient, "time": entry.time}
