import click

from spamfilter.cli._settings import config_path
from spamfilter.message.printable import printable

_COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}


@click.command()
@click.option("--running", "only", flag_value="running", help="Only check that the daemon answers.")
@click.option(
    "--disconnected",
    "only",
    flag_value="disconnected",
    help="Only check that Postfix no longer needs the filter.",
)
def command(only: str | None) -> None:
    """Check the installation, and name the cure for each problem.

    It changes no setting and sends no mail. The exit status is 1 if there is a problem.
    """
    from spamfilter.doctor.run import examine, examine_one

    levels, path = [], config_path()
    for topic, (level, text) in examine_one(path, only) if only else examine(path):
        levels.append(level)
        label = click.style(f"{level.upper() if level == 'problem' else level:7}", _COLOURS[level])
        click.echo(f"{label}  {topic:8}  {printable(text)}")
    problems = levels.count("problem")
    if "note" in levels:
        click.echo("\nRead the notes too: they are not counted as problems.", nl=False)
    click.echo(f"\n{problems or 'No'} problem{'s' * (problems != 1)} found.")
    click.get_current_context().exit(1 if problems else 0)
