"""`spamfilter cluster`."""

import time
from contextlib import closing
from typing import TYPE_CHECKING

import click

from spamfilter.cli._learning import echo_counts, progress_bar
from spamfilter.cli._settings import load_config
from spamfilter.errors import SpamfilterError
from spamfilter.message.printable import printable

if TYPE_CHECKING:
    from spamfilter.config import Config

_TIMEOUT = 600.0  # seconds; another node may be uploading the largest snapshot over a slow link


@click.group()
def command() -> None:
    """Learn together with other nodes, through cluster.redis. `status` shows them."""


@command.command()
def join() -> None:
    """Give the cluster all that is learned here, and take on all that it knows.

    `serve` does the same by itself. This waits until it is done, and can be repeated at any time.
    """
    config = _clustered()
    from spamfilter.cluster.sync import Member
    from spamfilter.store.ledger import learned_counts

    deadline = time.monotonic() + _TIMEOUT
    with closing(Member(config, progress_bar)) as member:
        while not member.sync():
            if time.monotonic() > deadline:
                raise SpamfilterError("this node is still not in sync. See `spamfilter status`.")
            time.sleep(0.2)
    click.echo(f"In sync with {config.cluster.redis}.")
    echo_counts(learned_counts(config.state_dir))


@command.command()
def reseed() -> None:
    """Replace what Redis holds by this node's state, as when it is damaged.

    The other nodes then add whatever only they know, so nothing learned is lost.
    """
    config = _clustered()
    from spamfilter.cluster.snapshot_store import ANYTHING
    from spamfilter.cluster.sync import Member

    with closing(Member(config, progress_bar)) as member:
        if not member.upload(ANYTHING):
            raise SpamfilterError("another node is uploading a snapshot. Try again in a minute.")
    click.echo(f"{config.cluster.redis} now holds this node's state.")


@command.command()
@click.argument("name")
def remove(name: str) -> None:
    """Take a node that is gone for good off the list. What it learned is kept."""
    config = _clustered()
    from spamfilter.cluster import nodes
    from spamfilter.cluster.connection import RedisConnection

    with closing(RedisConnection(config.cluster)) as server:
        node_list = nodes.read(server)
        named = [
            beat for beat in node_list.beats if name in (beat.name, f"{beat.name}/{beat.id[:6]}")
        ]
        if not named:
            raise SpamfilterError(f"{printable(name)}: no such node. `status` lists them.")
        if not (silent := [beat for beat in named if beat not in node_list.living()]):
            raise SpamfilterError(f"{printable(name)}: is running. Stop it, and wait 15 seconds.")
        for beat in silent:
            nodes.remove(server, beat)
    click.echo(f"Removed {printable(name)}.")


def _clustered() -> "Config":
    config = load_config()
    if not config.cluster.redis:
        raise SpamfilterError(
            "cluster.redis is not set. Add `cluster: {redis: redis://HOST:6379/0}` to the settings."
        )
    return config
