"""`spamfilter status`."""

import json
import time
from typing import TYPE_CHECKING

import click
import msgspec

from spamfilter.cli._settings import load_config
from spamfilter.message.printable import printable

if TYPE_CHECKING:
    from spamfilter.cluster.report import ClusterReport
    from spamfilter.store.status import Status
    from spamfilter.training.mailbox_report import MailboxReport
    from spamfilter.training.maildirs.report import TrainerReport

_FOLDERS_SHOWN = 20


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--sources", is_flag=True, help="Also list how much was learned from each source.")
@click.option("--folders", is_flag=True, help="List every folder and mailbox, however many.")
def command(as_json: bool, sources: bool, folders: bool) -> None:
    """Show what has been learned, and whether learning works."""
    from spamfilter.daemon.quarantine import read_quarantine
    from spamfilter.store.lists_file import read_overrides
    from spamfilter.store.status import read_status
    from spamfilter.training.mailbox_report import read_mailboxes
    from spamfilter.training.maildirs.report import read_report

    config = load_config()
    status = read_status(config.state_dir, config.model, sources=sources)
    report = read_report(config.state_dir, config.learning)
    mailboxes = read_mailboxes(config.state_dir, config.learning, report.folders)
    status.problems += report.problems + mailboxes.problems()
    quarantine = read_quarantine(config)
    status.problems += quarantine.problems if quarantine else []
    outgoing = None
    if config.outgoing:
        from spamfilter.daemon.outgoing import read_outgoing

        outgoing = read_outgoing(config)
        status.problems += outgoing.problems if outgoing else []
    overrides = read_overrides(config.state_dir)
    encoder = None
    if config.model.encoder:
        from spamfilter.encoder.report import read_encoder

        encoder = read_encoder(config.state_dir, config.model.encoder)
        status.problems += filter(None, [encoder.problem])
    cluster = None
    if config.cluster.redis:
        from spamfilter.cluster.status import survey

        cluster = survey(config)
    if as_json:
        status.problems += cluster.problems if cluster else []
        both = msgspec.structs.asdict(status) | {"learning": report, "mailboxes": mailboxes}
        both |= {"cluster": cluster} if cluster else {}
        both |= {"quarantine": quarantine} if quarantine else {}
        both |= {"outgoing": outgoing} if outgoing else {}
        both |= {"encoder": encoder} if encoder else {}
        both |= {"overrides": overrides.values} if overrides.values else {}
        click.echo(json.dumps(msgspec.to_builtins(both)))
        return
    rows = _rows(status, report, folders) + _mailbox_rows(mailboxes, folders)
    rows += [("Quarantine", str(quarantine))] if quarantine else []
    rows += [("Outgoing", str(outgoing))] if outgoing else []
    rows += [("Encoder", f"{encoder.name}: {encoder.state}")] if encoder else []
    rows += [("Override", text) for text in overrides.describe(config.threshold)]
    rows += [("PROBLEM", problem) for problem in status.problems]
    for title, text in rows + (_cluster_rows(cluster) if cluster else []):
        click.echo(f"{title:<13}{printable(text)}")


def _rows(status: "Status", report: "TrainerReport", every_folder: bool) -> list[tuple[str, str]]:
    rows = [("Learned", _pair(status.learned))]
    if status.in_use != status.learned:
        rest = "The rest follows when training ends, within minutes, or with `spamfilter rebuild`."
        rows.append(("In use", f"{_pair(status.in_use)}. {rest}"))
    if status.needed:
        rows.append(("Needed", status.needed))
    if last := status.last_lesson:
        when = time.strftime("%Y-%m-%d %H:%M:%S %Z", time.localtime(last.time))
        kind = f"{last.label}, a correction," if last.correction else last.label
        rows.append(("Last learned", f"{when}: {kind} from {last.source}"))
    elif report.trainer != "off":
        rows.append(("Last learned", "none. Mail is learned once moved, or read and a day old."))
    else:
        rows.append(("Last learned", "none. Run `spamfilter train`, or set learning.maildirs."))
    for name, count in status.categories.items():
        lack = ", too few for it to be given out" * (name in status.too_few_examples)
        rows.append(("Category", f"{name}: {count:,}{lack}"))
    wrong = status.corrections
    parts = {"model file" if part == "tables" else part: size for part, size in status.size.items()}
    sizes = ", ".join(f"{part} {size / 1e6:,.1f} MB" for part, size in parts.items())
    rows += [
        ("Corrections", f"{wrong['spam']:,} missed spam, {wrong['ham']:,} ham wrongly flagged"),
        ("Verdicts", f"{status.verdicts:,} in the history"),
        ("State", f"{status.state_dir} ({sizes})"),
    ]
    if report.trainer != "off":
        rows += _trainer_rows(report, every_folder)
    rows += [("Source", f"{name}: {count:,}") for name, count in (status.sources or {}).items()]
    return rows


def _mailbox_rows(mailboxes: "MailboxReport", every: bool) -> list[tuple[str, str]]:
    known = {name: ", ".join(own) for name, own in mailboxes.addresses.items()}
    known |= dict.fromkeys(mailboxes.without_address, "no known address")
    listed = sorted(known) if every or len(known) <= _FOLDERS_SHOWN else ()
    rows = [("Mailbox", f"{name}: {known[name]}") for name in listed]
    return rows + [("Note", advice) for advice in [mailboxes.advice()] if advice]


def _cluster_rows(cluster: "ClusterReport") -> list[tuple[str, str]]:
    from spamfilter.cluster.report import describe

    return [
        ("Cluster", f"{cluster.server}{'' if cluster.reachable else ', which cannot be used'}"),
        *(("Node", describe(node)) for node in cluster.nodes),
        *(("PROBLEM", problem) for problem in cluster.problems),
    ]


def _trainer_rows(report: "TrainerReport", every_folder: bool) -> list[tuple[str, str]]:
    from spamfilter.mailfiles.folders import decode_name

    waiting = f", with {report.waiting:,} files to read" if report.waiting else ""
    polled = sum(folder.state == "polled" for folder in report.folders)
    listed = every_folder or len(report.folders) <= _FOLDERS_SHOWN
    hint = "" if listed else ". `status --folders` lists them."
    rows = [
        ("Trainer", f"{report.trainer}{waiting}"),
        ("Folders", f"{len(report.folders) - polled:,} watched, {polled:,} polled{hint}"),
    ]
    for folder in report.folders if listed else ():
        counts = {
            "learned": folder.taught,
            "to read": folder.waiting,
            "too new to learn": folder.ripening,
            "skipped": folder.skipped,
        }
        counts["not yet read or moved by their owner"] = folder.files - sum(counts.values())
        text = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count > 0)
        name = decode_name(folder.path)
        rows.append(("", f"{name} ({folder.kind}, {folder.state}): {text or 'empty'}"))
    for reason, skips in report.skipped.items():
        example = f", such as {skips.examples[0]}" if skips.examples else ""
        rows.append(("Skipped", f"{skips.count:,} {reason}{example}"))
    return rows


def _pair(counts: dict[str, int]) -> str:
    return f"{counts['ham']:,} ham, {counts['spam']:,} spam"
