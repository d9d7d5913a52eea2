"""What the filter has learned, from where, and what it still needs."""

from msgspec import structs

from spamfilter.mailfiles.folders import decode_name
from spamfilter.store.history.folding import fold
from spamfilter.store.ledger import Ledger, learned_counts, peek
from spamfilter.store.status import read_status
from spamfilter.training.mailbox_report import read_mailboxes
from spamfilter.training.maildirs.report import TrainerReport, read_report
from spamfilter.web.views.source import Json, Source, cluster_report

LATEST = 15
MAX_PROBLEMS = 20  # shown; `spamfilter status --json` has them all


def summary(source: Source) -> Json:
    """Counts only. Raises StateError."""
    state_dir = source.site.state_dir
    last = peek(state_dir, lambda ledger: ledger.latest(1))
    return {
        **learned_counts(state_dir),
        "needs": source.model.needs(),
        "last": last[0].time if last else None,
    }


def learning(source: Source, words: str, limit: int) -> Json:
    """It lists up to `limit` of the folders that have all the `words` in their path."""
    status = read_status(source.site.state_dir, source.site.model)
    report = read_report(source.site.state_dir, source.site.learning)
    cluster = cluster_report(source.site)
    mailboxes = read_mailboxes(source.site.state_dir, source.site.learning, report.folders)
    problems = [*(cluster.problems if cluster else ()), *status.problems, *report.problems]
    problems += mailboxes.problems()
    return {
        **summary(source),
        **_folders(report, words, limit),
        "in_use": status.in_use,
        "corrections": status.corrections,
        "problems": problems[:MAX_PROBLEMS],
        "advice": mailboxes.advice(),
        "size": status.size,
        "lessons": peek(source.site.state_dir, lambda ledger: _latest(source, ledger)) or [],
        "nodes": cluster.nodes if cluster else [],
    }


def _folders(report: TrainerReport, words: str, limit: int) -> Json:
    """Their names are as a mail program shows them. `path` is the one on disk."""
    wanted = fold(words).split()
    named = sorted((decode_name(each.path), each.path, n) for n, each in enumerate(report.folders))
    found = [it for it in named if all(word in fold(f"{it[0]} {it[1]}") for word in wanted)]
    return {
        "trainer": report.trainer,
        "waiting": report.waiting,
        "skipped": report.skipped,
        "folder_count": len(named),
        "found": len(found),
        "folders": [
            structs.asdict(report.folders[n]) | {"name": name} for name, _, n in found[:limit]
        ],
    }


def _latest(source: Source, ledger: Ledger) -> list[Json]:
    lines = []
    for learned in ledger.latest(LATEST):
        record = source.history.find(learned.identity)
        lines.append(
            {
                "time": learned.time,
                "spam": learned.spam,
                "correction": learned.correction,
                "source": learned.source,
                "message": record
                and {"id": record.id, "sender": record.sender, "subject": record.subject},
            }
        )
    return lines
