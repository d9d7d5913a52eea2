import signal

import click

from spamfilter.cli._settings import config_path


@click.command()
def command() -> None:
    """Run the daemon, in the foreground.

    SIGHUP reloads the settings and rules. SIGTERM finishes the mail in hand and stops.
    """
    # Until the supervisor is listening for it, a reload would end the process.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])

    from spamfilter.daemon.supervisor import Supervisor
    from spamfilter.monitoring import logs

    logs.start()
    Supervisor(config_path()).run()
