import json
import os
import sys
from itertools import islice

import click

from spamfilter.cli._scanning import read_mail, scan_options, scanner
from spamfilter.cli._settings import load_config
from spamfilter.errors import SpamfilterError
from spamfilter.facts import Envelope
from spamfilter.message.printable import printable


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object per message.")
@scan_options
def command(paths: tuple[str, ...], as_json: bool, dns: bool, envelope: Envelope) -> None:
    """Score a message, and print it with the headers added.

    It is read from PATH or standard input. With --json, each PATH may also be a folder, a Maildir
    or an mbox. The exit status is 0 whatever the verdict, and 75 if a message could not be checked
    for viruses, so that a mail server tries again later.
    """
    config = load_config()
    mail = read_mail(paths)
    if not as_json:
        mail = list(islice(mail, 2))
        if len(mail) != 1:
            cause = "more than one message. Use --json." if mail else "no message found"
            raise SpamfilterError(f"{printable(', '.join(paths))}: {cause}")
    with scanner(config, envelope, dns) as scan:
        for path, raw in mail:
            outcome = scan(raw)
            if outcome.deferral:
                sys.stdout.flush()
                click.echo(f"{printable(path)}: not checked: {outcome.failure}", err=True)
                click.get_current_context().exit(os.EX_TEMPFAIL)
            if outcome.failure:
                click.echo(f"{printable(path)}: unscanned: {outcome.failure}", err=True)
            if as_json:
                print(json.dumps({"path": path, **outcome.summary()}))
            else:
                sys.stdout.buffer.write(outcome.stamped)
    sys.stdout.flush()  # here, so that a full disk is an error and not a silent loss
