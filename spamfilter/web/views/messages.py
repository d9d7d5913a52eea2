"""Past verdicts, found and explained."""

import json
from collections.abc import Sequence

from msgspec import structs

from spamfilter.facts import Facts
from spamfilter.outcome import ScanOutcome
from spamfilter.store.history.records import without_text
from spamfilter.store.history.search import HistoryQuery, find
from spamfilter.store.ledger import Ledger, peek
from spamfilter.store.state_files import StateError
from spamfilter.web.views.source import Json, Source

PAGE = 50
_COLUMNS = ("id", "time", "score", "spam", "sender", "recipients", "subject")
_SHOWN = 200  # characters of a field of a message on trial, as in the history


def messages(source: Source, words: str, only: str, before: int | None) -> Json:
    among = None
    if only == "corrected":
        among = frozenset(each for chunk in source.corrected() for each in chunk.ids.tolist())
    spam = {"ham": False, "spam": True}.get(only)
    search = structs.replace(HistoryQuery.parse(words), spam=spam, among=among)
    found = find(source.history, search, PAGE, before)
    return {
        "messages": listed(source, found.ids),
        "more": found.more,
        "total": source.history.count(),
        "days": source.site.history.days,
        "subjects": source.site.history.subjects,
        "problem": source.history.problem,
    }


def listed(source: Source, ids: Sequence[int]) -> list[Json]:
    """A line of a table for each message, newest first. `label` is what it was learned as."""
    rows = source.history.query(
        f"SELECT identity, {', '.join(_COLUMNS)} FROM messages"
        " WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id DESC",
        json.dumps(list(ids)),
    )
    labels = _learned(source, [row[0] for row in rows])
    lines = [dict(zip(_COLUMNS, row[1:], strict=True)) for row in rows]
    for line, learned in zip(lines, labels, strict=True):
        line["label"] = learned and learned["label"]
        if not source.site.history.subjects:  # older rows may still have them
            line["subject"] = ""
    return lines


def message(source: Source, number: int) -> Json | None:
    record = source.history.get(number)
    if record is None:
        return None
    detail, verdict = record.detail, record.detail.verdict
    shown = source.site.history.subjects
    if not shown:
        verdict = without_text(verdict)
    return {
        **{
            name: getattr(record, name) for name in (*_COLUMNS, "message_id", "queue_id", "seconds")
        },
        "subject": record.subject if shown else "",
        "subjects": shown,
        "verdict": verdict,
        "findings": detail.findings,
        "client": detail.client,
        "envelope_sender": detail.envelope_sender,
        "lesson": _learned(source, [record.identity])[0],
    }


def trial(source: Source, outcome: ScanOutcome) -> Json:
    """A message that was scanned just now, in the shape of `message`."""
    mail, verdict, facts = outcome.message, outcome.verdict, outcome.facts or Facts()
    if not (mail and verdict):
        return {"unscanned": outcome.failure}
    earlier = source.history.find(mail.identity)
    return {
        "score": verdict.score,
        "spam": verdict.spam,
        "seconds": outcome.seconds,
        "sender": mail.sender.address[:_SHOWN],
        "recipients": " ".join(mailbox.address[:_SHOWN] for mailbox in mail.to),
        "subject": mail.subject[:_SHOWN],
        "subjects": True,
        "message_id": mail.headers.get("message-id", "")[:_SHOWN],
        "attachments": [each.filename[:_SHOWN] for each in mail.attachments[:20]],
        "verdict": verdict,
        "findings": facts.findings,
        "client": facts.client,
        "lesson": _learned(source, [mail.identity])[0],
        "earlier": earlier and {"id": earlier.id, "time": earlier.time, "score": earlier.score},
    }


def _learned(source: Source, identities: Sequence[bytes]) -> Sequence[Json | None]:
    def ask(ledger: Ledger) -> list[Json | None]:
        return [
            {"label": "spam" if it.spam else "ham", "time": it.time, "source": it.source}
            if it
            else None
            for it in map(ledger.learned, identities)
        ]

    try:
        return peek(source.site.state_dir, ask) or [None] * len(identities)
    except StateError:  # the overview says so, and the verdicts are worth showing without it
        return [None] * len(identities)
