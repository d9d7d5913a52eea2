"""What the filter has learned, from where, and what it still needs."""

from spamfilter.store.ledger import Ledger, learned_counts, peek
from spamfilter.store.status import read_status
from spamfilter.training.mailbox_report import read_mailboxes
from spamfilter.training.maildirs.report import TrainerReport, read_report
from spamfilter.web.views.source import Json, Source, cluster_report

LATEST = 15
MAX_FOLDERS, MAX_PROBLEMS = 2000, 20  # shown; `spamfilter status --json` has them all


def summary(source: Source) -> Json:
    """Counts only. Raises StateError."""
    state_dir = source.site.state_dir
    last = peek(state_dir, lambda ledger: ledger.latest(1))
    return {
        **learned_counts(state_dir),
        "needs": source.model.needs(),
        "last": last[0].time if last else None,
    }


def learning(source: Source) -> Json:
    status = read_status(source.site.state_dir, source.site.model)
    report = read_report(source.site.state_dir, source.site.learning)
    cluster = cluster_report(source.site)
    mailboxes = read_mailboxes(source.site.state_dir, source.site.learning, report.folders)
    problems = [*(cluster.problems if cluster else ()), *status.problems, *report.problems]
    problems += mailboxes.problems()
    return {
        **summary(source),
        **_folders(report),
        "in_use": status.in_use,
        "corrections": status.corrections,
        "problems": problems[:MAX_PROBLEMS],
        "advice": mailboxes.advice(),
        "size": status.size,
        "lessons": peek(source.site.state_dir, lambda ledger: _latest(source, ledger)) or [],
        "nodes": cluster.nodes if cluster else [],
    }


def _folders(report: TrainerReport) -> Json:
    largest = sorted(report.folders, key=lambda folder: -folder.files)[:MAX_FOLDERS]
    return {
        "trainer": report.trainer,
        "waiting": report.waiting,
        "skipped": {reason: skips.count for reason, skips in report.skipped.items()},
        "folder_count": len(report.folders),
        "folders": sorted(largest, key=lambda folder: folder.path),
    }


def _latest(source: Source, ledger: Ledger) -> list[Json]:
    lines = []
    for learned in ledger.latest(LATEST):
        record = source.history.find(learned.identity)
        subject = record.subject if record and source.site.history.subjects else ""
        lines.append(
            {
                "time": learned.time,
                "spam": learned.spam,
                "correction": learned.correction,
                "source": learned.source,
                "message": record
                and {"id": record.id, "sender": record.sender, "subject": subject},
            }
        )
    return lines
