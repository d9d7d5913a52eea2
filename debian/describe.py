"""Writes the man pages and the shell completions under the given share folder."""

import sys
from pathlib import Path

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete
from click_man.core import generate_man_page

from spamfilter import __version__
from spamfilter.cli import group

COMPLETIONS = {
    "bash-completion/completions/spamfilter": BashComplete,
    "fish/vendor_completions.d/spamfilter.fish": FishComplete,
    "zsh/vendor-completions/_spamfilter": ZshComplete,
}


def write_man_pages(context, folder):
    command = context.command
    command.short_help = command.get_short_help_str(limit=200)
    if isinstance(command, click.Group):
        names = command.list_commands(context)
        command.commands = {name: command.get_command(context, name) for name in names}
        for name, child in command.commands.items():
            write_man_pages(click.Context(child, context, name), folder)
    name = context.command_path.replace(" ", "-")
    page = generate_man_page(context, __version__)
    (folder / f"{name}.1").write_text(page.replace(f"{context.command_path}-", f"{name}-"))


share = Path(sys.argv[1])
(share / "man/man1").mkdir(parents=True)
write_man_pages(click.Context(group, info_name="spamfilter"), share / "man/man1")
for name, shell in COMPLETIONS.items():
    (share / name).parent.mkdir(parents=True)
    (share / name).write_text(shell(group, {}, "spamfilter", "_SPAMFILTER_COMPLETE").source())
