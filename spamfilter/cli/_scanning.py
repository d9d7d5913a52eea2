"""What `scan` and `explain` share: their options, and mail put through the daemon's pipeline."""

import gc
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from spamfilter.checks.envelope import described_envelope
from spamfilter.config import Config
from spamfilter.errors import SpamfilterError
from spamfilter.facts import Envelope
from spamfilter.message.printable import printable

if TYPE_CHECKING:
    from spamfilter.outcome import ScanOutcome


def scan_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options that give `command` its `dns` and `envelope` arguments."""

    @click.option("--dns", is_flag=True, help="Look up SPF, DKIM, DMARC and lists, as serve does.")
    @click.option("--client", metavar="IP", help="The sending host. Default: from Received.")
    @click.option("--helo", metavar="NAME", default="", help="What that host said in HELO.")
    @click.option("--mail-from", metavar="ADDRESS", help="The envelope's sender.")
    @click.option("--rcpt-to", metavar="ADDRESS", multiple=True, help="A recipient. Repeats.")
    @wraps(command)
    def with_envelope(
        client: str | None, helo: str, mail_from: str | None, rcpt_to: tuple[str, ...], **rest: Any
    ) -> None:
        if helo and not client:
            raise click.UsageError("--helo needs --client")
        try:
            envelope = described_envelope(
                client=client, helo=helo, mail_from=mail_from, rcpt_to=rcpt_to
            )
        except ValueError as error:
            raise click.UsageError(f"--{error}") from None
        command(envelope=envelope, **rest)

    return with_envelope


@contextmanager
def scanner(
    config: Config, envelope: Envelope, dns: bool, clues: int = 0
) -> Iterator[Callable[[bytes], "ScanOutcome"]]:
    """A function that scans one message. Nothing is recorded or counted."""
    # What is loaded lasts to the end, so collecting it, then or at exit, only adds a fifth in time.
    gc.disable()
    from spamfilter.daemon.wiring import open_scanner

    with open_scanner(config, dns, clues) as (_, process):
        gc.freeze()
        gc.enable()
        yield lambda raw: process(raw, envelope, "scan")


def read_mail(paths: Sequence[str]) -> Iterable[tuple[str, bytes]]:
    """(path, bytes) of each message; `-` or no path is standard input.

    What cannot be read inside a folder is only reported. A path that was named and gave nothing
    raises SpamfilterError, after the others have been read.
    """
    from spamfilter.mailfiles import Skipped, read_paths
    from spamfilter.mailfiles.formats import other_format

    failures = []
    for path in paths or ["-"]:
        if path == "-":
            if sys.stdin.isatty():
                click.echo("Reading a message from the terminal. End it with Ctrl-D.", err=True)
            raw = sys.stdin.buffer.read()
            # Only what no mail server hands over, since this may be a step in delivery.
            if reason := other_format(raw):
                raise SpamfilterError(f"standard input: {reason}")
            yield path, raw
            continue
        for mail in read_paths([path]):
            if not isinstance(mail, Skipped):
                yield mail.path, mail.raw
            elif mail.path == path:
                failures.append(f"{printable(path)}: {mail.reason}")
            else:
                click.echo(f"skipped {printable(mail.path)}: {mail.reason}", err=True)
    if failures:
        raise SpamfilterError("; ".join(failures))
