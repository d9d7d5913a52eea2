import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from itertools import chain
from typing import TYPE_CHECKING

import click
from msgspec import structs

from spamfilter import headers
from spamfilter.cli._scanning import read_mail, scan_options, scanner
from spamfilter.cli._settings import load_config
from spamfilter.errors import SpamfilterError
from spamfilter.facts import Client, Envelope
from spamfilter.message.printable import printable
from spamfilter.message.types import Opened
from spamfilter.verdict import CORRECTION_TESTS, Hit, Verdict

if TYPE_CHECKING:
    from spamfilter.store.history.records import History, Record

MAX_RECORDS = 20  # a sender can give any number of messages one Message-ID
_SHARED = "all of them, where they share one copy"


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option(
    "--id",
    "wanted",
    metavar="ID",
    help="Show the daemon's past verdict on this Message-ID or queue id, and where the mail went.",
)
@click.option(
    "--features",
    type=click.IntRange(0, 1000),
    default=16,
    metavar="N",
    show_default=True,
    help="How many of the strongest features to show.",
)
@scan_options
def command(
    paths: tuple[str, ...], wanted: str | None, features: int, dns: bool, envelope: Envelope
) -> None:
    """Show why a message scores as it does: tests, matched text and the strongest features."""
    from spamfilter.store.history.records import History

    if wanted is not None and paths:
        raise click.UsageError("give PATH or --id, not both")
    config = load_config()
    with closing(History(config.state_dir, config.history.subjects)) as history:
        if wanted is not None:
            for record in _records(history, wanted):
                title = f"{record.message_id} as scored on {_date(record)}"
                reasons = _by_recipient(_recorded(record, envelope.recipients), history)
                reasons = chain(_outcomes(record), reasons)
                _show(title, record.sender, record.subject, record.detail.client, reasons)
            return
        # Nothing is delivered, so a check that fails is only one more thing to show.
        antivirus = structs.replace(config.antivirus, on_failure="mark")
        config = structs.replace(config, antivirus=antivirus)
        with scanner(config, envelope, dns, clues=features) as scan:
            for path, raw in read_mail(paths):
                outcome = scan(raw)
                message, facts = outcome.message, outcome.facts
                if not (outcome.verdict and message and facts):
                    lines = [hit.description for hit in outcome.virus_report.hits]
                    _show(path, "", "", None, iter([f"Unscanned: {outcome.failure}", *lines]))
                    continue
                verdicts = {to: outcome.decisions[to].verdict for to in envelope.recipients}
                if outcome.verdict not in verdicts.values():
                    verdicts[_SHARED if verdicts else ""] = outcome.verdict
                reasons = _by_recipient(verdicts, history, history.find(message.identity))
                reasons = chain(map(_file, message.opened), reasons)
                _show(path, message.sender.address, message.subject, facts.client, reasons)


def _recorded(record: "Record", wanted: Iterable[str]) -> dict[str, Verdict]:
    """The verdict of each of the `wanted` that got the message. If none did, of all who did."""
    from spamfilter.store.history.records import without_detail

    everyone = dict.fromkeys([*record.recipients.lower().split(), *record.verdicts])
    wanted = {address.lower() for address in wanted}
    named = [to for to in everyone if wanted & {to, without_detail(to)}]
    if not (named or record.verdicts):
        return {"": record.detail.verdict}
    return {to: record.verdicts.get(to, record.detail.verdict) for to in named or everyone}


def _records(history: "History", wanted: str) -> list["Record"]:
    numbers = history.named(printable(wanted.strip()), MAX_RECORDS)
    records = [record for number in numbers if (record := history.get(number))]
    if not records:
        cause = "no verdict in the history has this Message-ID or queue id. Give its file."
        raise SpamfilterError(history.problem or f"{printable(wanted)}: {cause}")
    return records


def _outcomes(record: "Record") -> Iterator[str]:
    for copy in record.deliveries:
        said = {
            "delivered": f", passed on as {copy.next_id}" if copy.next_id else "",
            "held": f", see `spamfilter quarantine show {copy.next_id}`",
            "deferred": f"{', and tried again later' if record.retry else ''}: {copy.reply}",
            "refused": f": {copy.reply}",
        }
        recipients = ", ".join((copy.recipients or record.recipients).split())
        yield f"Outcome: {copy.outcome} for {recipients}{said[copy.outcome]}"


def _show(
    title: str, sender: str, subject: str, client: Client | None, reasons: Iterator[str]
) -> None:
    about = {"From": sender, "Subject": subject, "Client": client.address if client else ""}
    lines = [title, *(f"{name + ':':9}{text[:200]}" for name, text in about.items() if text)]
    click.echo("\n".join(map(printable, [*lines, *reasons, ""])))


def _file(file: Opened) -> str:
    hosts = dict.fromkeys(x.host + " by QR code" * (x.source == "qr") for x in file.links if x.host)
    found = [
        f"{len(file.text):,} characters" if file.text else "",
        *(sign.replace("_", " ").replace("qr", "QR") for sign, _ in file.signs),
        f"links to {', '.join([*hosts][:8])}" if hosts else "",
        f"not read in full: {file.unread}" if file.unread else "",
    ]
    return f"File:    {file.name} ({file.kind}): {'; '.join(filter(None, found)) or 'nothing'}"


def _by_recipient(
    verdicts: Mapping[str, Verdict], history: "History", earlier: "Record | None" = None
) -> Iterator[str]:
    """Each different verdict with its reasons, after the recipients who get it."""
    groups: dict[Verdict, list[str]] = {}
    for recipient, verdict in verdicts.items():
        groups.setdefault(verdict, []).append(recipient)
    for number, (verdict, recipients) in enumerate(groups.items()):
        if number:
            yield ""
        if any(recipients):
            yield f"For:     {', '.join(recipients)}"
        yield f"Verdict: {_summary(verdict)}"
        if verdict.categories:
            yield f"Category: {', '.join(verdict.categories)}"
        if earlier:
            then = _summary(earlier.verdict_for(recipients))
            yield f"Earlier: {then}, by the daemon on {_date(earlier)}"
            if earlier.verdicts and not any(recipients):
                yield "Some recipients got a verdict of their own. Name one with --rcpt-to."
        yield ""
        yield from _reasons(verdict, history)


def _reasons(verdict: Verdict, history: "History") -> Iterator[str]:
    hits = headers.printed_hits(verdict)
    width = max((len(hit.name) for hit in hits), default=0)
    yield f"Points  {'Test':{width}}  Description" if hits else "No test applies."
    for hit in hits:
        yield f"{hit.points:6.1f}  {hit.name:{width}}  {hit.description}"
        yield from (" " * (width + 10) + line for line in _evidence(hit, history))
    for side, sign in (("spam", 1), ("ham", -1)):
        if clues := [clue for clue in verdict.clues if clue.weight * sign > 0]:
            yield from ("", f"Weight  Features that speak for {side}")
            yield from (f"{clue.weight:+6.2f}  {clue.name}" for clue in clues)


def _evidence(hit: Hit, history: "History") -> Iterator[str]:
    """What a test matched, or else who corrected which message, and when."""
    if hit.name not in CORRECTION_TESTS:
        if hit.excerpt:
            yield f"matched: {hit.excerpt}"
        return
    if hit.excerpt:
        yield f"marked {hit.excerpt}"
    identity = re.search(r"\b[0-9a-f]{32}$", hit.excerpt)
    if identity and (record := history.find(bytes.fromhex(identity[0]))):
        subject = f', "{record.subject}"' if record.subject else ""
        yield f"which is {record.message_id or 'one'} from {record.sender}{subject}"


def _summary(verdict: Verdict) -> str:
    label, score = "spam" if verdict.spam else "ham", headers.printed_score(verdict)
    return f"{label}, {score} points against a threshold of {verdict.threshold:.1f}"


def _date(record: "Record") -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S %Z", time.localtime(record.time))
