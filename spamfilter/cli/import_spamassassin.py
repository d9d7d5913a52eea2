"""`import-spamassassin`: a local.cf as our settings and rules."""

from pathlib import Path

import click

from spamfilter.message.printable import printable


@click.command("import-spamassassin")
@click.argument(
    "paths",
    metavar="PATH...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, path_type=Path),
)
@click.option(
    "--output",
    "-o",
    type=click.Path(file_okay=False, path_type=Path),
    default="imported",
    show_default=True,
    metavar="FOLDER",
    help="Where to write config.yaml and rules/spamassassin.yaml.",
)
@click.option("--force", is_flag=True, help="Overwrite those two files.")
def command(paths: tuple[Path, ...], output: Path, force: bool) -> None:
    """Turn SpamAssassin's local.cf into settings and rules.

    A PATH is a file, or a folder of *.cf files. Each line that could not be carried over, or that
    works differently here, is listed.
    """
    from spamfilter.sa_import.run import RULES_FILE, SETTINGS_FILE, convert, write

    result = convert(paths)
    write(result, output, force)
    for line, cause, carried in result.notes:
        verb = "changed" if carried else "not carried over"
        click.echo(printable(f"{line.file}:{line.number}: {verb}: {cause}"))
        click.echo(f"    {printable(' '.join(line.text.split()))}")
    if "allow" in result.settings.get("senders", {}):
        click.echo("An allowed address counts only on mail that passes SPF or DKIM for its domain.")
    if "block" in result.settings.get("senders", {}):
        click.echo("A blocked address is sought in From and the envelope, not in Resent-From.")
    if any(isinstance(rule, dict) and "url" in rule for rule in result.rules.values()):
        click.echo("Rules on links do not undo %-escapes, or look for a redirector's target.")
    if "trusted_relays" in result.settings.get("senders", {}):
        click.echo("Private addresses are your relays too, unless senders.trust_private is false.")
    if result.rules:
        click.echo(
            "Patterns see characters here, with disguised letters undone: \\b and /i know every "
            "script, and a short gap such as .{0,2} counts ü once. A body rule sees, as one "
            "paragraph, only the text that a mail program shows."
        )
    lost = {note.line for note in result.notes if not note.carried}
    click.echo(
        f"Wrote {output / SETTINGS_FILE} and {output / RULES_FILE}. "
        f"Rules and scores: {len(result.rules)}. Lines not carried over: {len(lost)}."
    )
