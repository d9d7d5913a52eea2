"""`spamfilter trainer`."""

import click

from spamfilter.cli._settings import config_path


@click.command()
def command() -> None:
    """Learn from mail folders, as a service of its own.

    `serve` does this by itself unless learning.separate_trainer is set. Run it as the mail's owner.
    It stays in the foreground. SIGHUP reloads the settings and rules, and SIGTERM stops it.
    """
    from spamfilter.daemon.trainer_service import run
    from spamfilter.monitoring import logs

    logs.start()
    run(config_path())
