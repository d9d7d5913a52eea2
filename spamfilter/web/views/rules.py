"""Each rule's hits and points, and its part in the verdicts that people corrected."""

from collections import Counter
from itertools import islice

from spamfilter.store.history.search import HistoryQuery, find
from spamfilter.store.history.totals import hit_counts
from spamfilter.web.views.source import Json, Source

MISTAKES = 500  # the latest; each costs the unpacking of its details


def rules(source: Source) -> Json:
    ham, spam = hit_counts(source.history)
    flagged: Counter[str] = Counter()
    missed: Counter[str] = Counter()
    ids = list(islice((n for chunk in source.corrected() for n in chunk.ids.tolist()), MISTAKES))
    for record in filter(None, map(source.history.get, ids)):
        for hit in record.detail.verdict.hits:
            if hit.points > 0 if record.spam else hit.points < 0:  # it pushed the wrong way
                (flagged if record.spam else missed)[hit.name] += 1
    lines = []
    for name in sorted({*source.ruleset.rules, *ham, *spam}):
        line: Json = {"name": name, "ham": ham[name], "spam": spam[name]}
        line |= {"flagged": flagged[name], "missed": missed[name]}
        if rule := source.ruleset.rules.get(name):
            points = rule.points if rule.fixed else source.model.rule_points(name, rule.points)
            line |= {"description": rule.description, "authored": rule.points, "points": points}
            line["fixed"] = rule.fixed
        else:  # a model's test, a list's, or a rule that has gone: its points differ by message
            line |= {"description": _described(source, name), "authored": None, "points": None}
        lines.append(line)
    return {"rules": lines, "messages": source.history.count(), "mistakes": len(ids)}


def _described(source: Source, name: str) -> str:
    """What the latest verdict with this test said of it."""
    found = find(source.history, HistoryQuery(tests=(name,)), 1)
    records = filter(None, map(source.history.get, found.ids))
    hits = (hit for record in records for hit in record.detail.verdict.hits if hit.name == name)
    return next((hit.description for hit in hits), "")
