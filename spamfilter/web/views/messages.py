"""Past verdicts, found and explained."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice

from msgspec import structs

from spamfilter import headers
from spamfilter.store import mistakes
from spamfilter.store.history import blocks
from spamfilter.store.history.records import Record
from spamfilter.store.history.search import HistoryQuery, find
from spamfilter.store.ledger import Ledger, peek
from spamfilter.store.state_files import StateError
from spamfilter.verdict import Verdict
from spamfilter.web.views.source import Json, Source

PAGE = 50
MISTAKES = 500  # the latest, for which tests are blamed; each costs the unpacking of its details
MAX_OWN_VERDICTS = 20
_COLUMNS = ("id", "time", "score", "spam", "sender", "recipients", "subject")


def messages(source: Source, words: str, only: str, before: int | None) -> Json:
    search = HistoryQuery.parse(words)
    blamed = blamed_tests(source) if search.blamed else {}
    among = [frozenset(blamed.get(name, ())) for name in search.blamed]
    if only == "corrected":
        among.append(frozenset(n for chunk in source.corrected() for n in chunk.ids.tolist()))
    search = structs.replace(
        search,
        spam={"ham": False, "spam": True}.get(only),
        among=frozenset.intersection(*among) if among else None,
    )
    found = find(source.history, search, PAGE, before)
    return {
        "messages": listed(source, found.ids),
        "more": found.more,
        "total": source.history.count(),
        "days": source.site.history.days,
        "subjects": source.history.subjects,
        "problem": source.history.problem,
    }


def blamed_tests(source: Source) -> dict[str, dict[int, bool]]:
    """For each test, the corrected verdicts that it pushed the wrong way: id, and whether spam."""
    blamed: dict[str, dict[int, bool]] = defaultdict(dict)
    ids = islice((n for chunk in source.corrected() for n in chunk.ids.tolist()), MISTAKES)
    for record in filter(None, map(source.history.get, ids)):
        for hit in record.detail.verdict.hits:
            if hit.points > 0 if record.spam else hit.points < 0:
                blamed[hit.name][record.id] = record.spam
    return dict(blamed)


def listed(source: Source, ids: Sequence[int]) -> list[Json]:
    """A line of a table for each message, newest first. `label` is what it really is, if known."""
    records = list(filter(None, map(source.history.get, sorted(ids, reverse=True))))
    labels = learned(source, [record.identity for record in records])
    return [_line(source, *pair) for pair in zip(records, labels, strict=True)]


def message(source: Source, number: int) -> Json | None:
    record = source.history.get(number)
    if record is None:
        return None
    detail, (lesson,) = record.detail, learned(source, [record.identity])
    return {
        **_line(source, record, lesson),
        **{name: getattr(record, name) for name in ("message_id", "queue_id", "seconds", "retry")},
        **reasons(detail.verdict, record.verdicts),
        "subjects": source.history.subjects,
        "findings": detail.findings,
        "client": detail.client,
        "envelope_sender": detail.envelope_sender,
        "lesson": lesson,
    }


def _line(source: Source, record: Record, lesson: Json | None) -> Json:
    query = source.history.query
    column = blocks.columns(query, ["sender_name"])
    name = query(f"SELECT {column} FROM messages WHERE id = ?", record.id)
    return {
        **{name: getattr(record, name) for name in _COLUMNS},
        "printed": float(headers.printed_score(record.detail.verdict)),
        "sender_name": name[0][0] if name else "",
        "deliveries": record.deliveries,
        "label": lesson and (lesson["corrected"] or lesson["label"]),
    }


def reasons(verdict: Verdict, own: Mapping[str, Verdict]) -> Json:
    """The verdict, and any other that some of the recipients got."""
    groups = defaultdict(list)
    for recipient, its in own.items():
        if structs.replace(its, clues=verdict.clues) != verdict:
            groups[its].append(recipient)
    others = [_printed(its) | {"recipients": to} for its, to in groups.items()]
    return {"verdict": _printed(verdict), "others": others[:MAX_OWN_VERDICTS]}


def _printed(verdict: Verdict) -> Json:
    """With the score and the points that its headers have."""
    return structs.asdict(verdict) | {
        "spam": verdict.spam,
        "score": float(headers.printed_score(verdict)),
        "hits": headers.printed_hits(verdict),
    }


def learned(source: Source, identities: Sequence[bytes]) -> Sequence[Json | None]:
    """What each message is learned as. `corrected` is its label for whoever corrected it."""

    def ask(ledger: Ledger, identity: bytes) -> Json | None:
        if not (it := ledger.learned(identity)):
            return None
        mistake = mistakes.of_message(ledger, identity)
        return {
            "label": "spam" if it.spam else "ham",
            "time": it.time,
            "source": it.source,
            "corrected": mistake and ("spam" if mistake.spam else "ham"),
        }

    try:
        found = peek(source.site.state_dir, lambda it: [ask(it, each) for each in identities])
    except StateError:  # the overview says so, and the verdicts are worth showing without it
        found = None
    return found or [None] * len(identities)
