import os
import shlex
import shutil
import sys
from pathlib import Path

import click

from spamfilter import config
from spamfilter.cli._settings import config_path
from spamfilter.errors import SpamfilterError


@click.command()
@click.option("--before-queue", is_flag=True, help="Filter while the sender is still connected.")
@click.option("--milter", is_flag=True, help="Connect as a milter, not as an SMTP proxy.")
@click.option("--encoder", is_flag=True, help="Also use the encoder, which catches more spam.")
@click.option("--dry-run", is_flag=True, help="Print the settings too, and write nothing.")
@click.option("--force", is_flag=True, help="Replace the file, keeping the old one as FILE.old.")
def command(before_queue: bool, milter: bool, encoder: bool, dry_run: bool, force: bool) -> None:
    """Write first settings for this machine, and print the Postfix and sieve lines.

    The file is the one that --config or $SPAMFILTER_CONFIG names, or else
    /etc/spamfilter/config.yaml. Postfix, Dovecot and clamd are only read, never changed. If
    clamd.conf is in an unusual place, name it in $SPAMFILTER_CLAMD_CONF.
    """
    from spamfilter.doctor import clamd, init
    from spamfilter.doctor.postfix.lines import PostfixPlan, recipe
    from spamfilter.doctor.postfix.postconf import Postconf

    path, maildirs = config_path() or config.SYSTEM_FILE, init.find_maildirs()
    way = "milter" if milter else "before-queue" if before_queue else "after-queue"
    plan = PostfixPlan(Postconf(), way)
    if plan.way != way:
        click.echo(f"{plan.reason}, so this is the {plan.way} recipe.\n")
    if dry_run and plan.way != "milter" and path.exists():
        chosen, usual = config.load(path).smtp, config.Config().smtp
        if chosen.listen != usual.listen and chosen.listen.port and chosen.next_hop.port:
            plan.port, plan.back = chosen.listen.port, chosen.next_hop.port
    as_service = path == config.SYSTEM_FILE and Path("/run/systemd/system").is_dir()
    antivirus = clamd.find()
    text = init.settings(plan, maildirs, antivirus, separate_trainer=as_service, encoder=encoder)
    if dry_run:
        click.echo(f"These settings would go into {path}:\n\n{text}")
    else:
        _write(path, text, force)
        found = maildirs[0] if maildirs else "none, so set learning.maildirs"
        scanner = f"clamd at {antivirus.clamd}" if antivirus else "no clamd is running"
        click.echo(f"Wrote {path}. Mailboxes found: {found}. Virus scanner: {scanner}.\n")

    program = "spamfilter"
    if path != config.SYSTEM_FILE:
        program += f" --config {shlex.quote(str(path))}"
    units = "spamfilter" + " spamfilter-trainer" * bool(maildirs)
    start = f"systemctl enable --now {units}" if as_service else f"{program} serve"
    if as_service and maildirs:
        owner = "# If vmail does not own the mail, first see Permissions in docs/learning.md."
        start = f"{owner}\n{start}"
    click.echo(
        f"1. Start the filter:\n\n{start}\n\n"
        f"2. Connect Postfix, as root:\n\n{plan.lines()}\n"
        f"3. File spam in Junk, with this in a sieve script:\n\n{recipe('junk.sieve')}\n"
        f"4. Check it all, and get the dashboard's link:\n\n{program} doctor\n{program} dashboard"
    )
    click.echo(f"\n{_encoder_step(program, path, encoder)}")


def _encoder_step(program: str, path: Path, chosen: bool) -> str:
    from spamfilter.encoder.files import missing_libraries

    if chosen:
        step = "5. Fetch the encoder, a download of 480 MB:"
    else:
        step = (
            "5. Optional: the encoder catches more spam, for a download of 480 MB and 120 MiB of\n"
            f"   memory. Take the # off its two lines in {path}, run this, and reload:"
        )
    install = f"{shlex.quote(sys.executable)} -m pip install '.[encoder]'  # in the source folder\n"
    return f"{step}\n\n{install if missing_libraries() else ''}{program} fetch-encoder"


def _write(path: Path, text: str, force: bool) -> None:
    replace = os.path.lexists(path)
    if replace and not force:
        if not sys.stdin.isatty():
            raise SpamfilterError(
                f"{path}: is already there. --dry-run shows the lines, and --force replaces it."
            )
        click.confirm(f"Replace {path}?", abort=True, err=True)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists():
            shutil.copy2(path, f"{path}.old")
        with path.open("w" if replace else "x") as file:
            file.write(text)
    except OSError as error:
        raise SpamfilterError(
            f"{error.filename or path}: {error.strerror}. Run this as root, or name another file "
            "with `spamfilter --config FILE init`."
        ) from None
