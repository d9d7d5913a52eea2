import click

from spamfilter.cli._settings import load_config


@click.command()
@click.option("--token", "bare", is_flag=True, help="Print only the token, for the HTTP API.")
@click.option("--renew", is_flag=True, help="Make a new token. Older links stop working at once.")
def command(bare: bool, renew: bool) -> None:
    """Print a link that opens the dashboard, signed in.

    Whoever has the link can see senders and subjects, and can train the filter.
    """
    from spamfilter.settings.address import Address
    from spamfilter.web.secret import ensure_token
    from spamfilter.web.url import link

    config = load_config()
    token, listen = ensure_token(config.state_dir, renew=renew), config.http.listen
    if bare:
        click.echo(token)
        return
    port = listen.port or 10030
    click.echo(link(Address(f"127.0.0.1:{port}") if listen.path else listen, token))
    if listen.is_local:
        click.echo(
            f"From another machine, first run there: ssh -L {port}:{listen} THIS-HOST", err=True
        )
