import click

from spamfilter.cli._settings import config_path
from spamfilter.message.printable import printable

_COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}


@click.command()
def command() -> None:
    """Check the installation, and name the cure for each problem.

    It changes no setting and sends no mail. The exit status is 1 if there is a problem.
    """
    from spamfilter.doctor.run import examine

    problems = 0
    for topic, (level, text) in examine(config_path()):
        problems += level == "problem"
        label = click.style(f"{level.upper() if level == 'problem' else level:7}", _COLOURS[level])
        click.echo(f"{label}  {topic:8}  {printable(text)}")
    click.echo(f"\n{problems or 'No'} problem{'s' * (problems != 1)} found.")
    click.get_current_context().exit(1 if problems else 0)
