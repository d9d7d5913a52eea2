import click


@click.command()
@click.option("--once", is_flag=True, help="Exit when the sample mail has been delivered.")
def command(once: bool) -> None:
    """Try the whole filter in a temporary folder.

    It learns from sample mail, starts the daemon on free loopback ports and sends mail through it.
    Then it prints a link to the dashboard, and keeps mail flowing. It uses no DNS, and neither
    reads nor changes an installation's settings and state.
    """
    from spamfilter.demo.run import run

    run(once)
