"""The settings that the running command was given."""

import sys
from functools import partial
from pathlib import Path

import click

from spamfilter import config
from spamfilter.message.printable import printable

# The commands whose work is in vain if the daemon has another state.
_FOR_THE_DAEMON = (
    "train",
    "forget",
    "rebuild",
    "restore",
    "backup",
    "dashboard",
    "cluster",
    "quarantine",
    "allow",
    "block",
    "erase",
)


def config_path() -> Path | None:
    return config.find(click.get_current_context().find_root().obj)


def load_config() -> config.Config:
    path, root = config_path(), click.get_current_context().find_root()
    loaded = config.load(path)
    if root.invoked_subcommand in _FOR_THE_DAEMON:
        root.call_on_close(partial(_name_state, loaded.state_dir, path))
    return loaded


def _name_state(state: Path, settings: Path | None) -> None:
    """Says which state a command has used, unless the settings chose it."""
    if sys.exception() and not isinstance(sys.exception(), click.exceptions.Exit):
        return  # an error is one line
    if state != config.Config().state_dir or (settings and state == config.SYSTEM_STATE):
        return
    cause = f"The settings in {settings} name no other" if settings else "There is no settings file"
    if state == config.SYSTEM_STATE:
        whose = "A daemon whose settings name another state_dir does not use it."
    else:
        whose = (
            "It is this user's private state. A daemon that runs as another user, as the service "
            "does, or with another state_dir, does not use it."
        )
    note = (
        f"Note: {cause}, so the state is {state}. {whose} To reach such a daemon, repeat this "
        "with its settings: `spamfilter --config FILE ...`."
    )
    click.echo(printable(note), err=True)
