"""Each rule's hits and points, and its part in the verdicts that people corrected."""

from collections import Counter

from spamfilter.store.history.search import HistoryQuery, find
from spamfilter.store.history.totals import hit_counts
from spamfilter.web.views.messages import blamed_tests
from spamfilter.web.views.source import Json, Source


def rules(source: Source) -> Json:
    ham, spam = hit_counts(source.history)
    blamed = blamed_tests(source)
    flagged = Counter({name: sum(wrong.values()) for name, wrong in blamed.items()})
    missed = Counter({name: len(wrong) - flagged[name] for name, wrong in blamed.items()})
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
    return {"rules": lines, "messages": source.history.count(), "mistakes": bool(blamed)}


def _described(source: Source, name: str) -> str:
    """What the latest verdict with this test said of it."""
    found = find(source.history, HistoryQuery(tests=(name,)), 1)
    records = filter(None, map(source.history.get, found.ids))
    hits = (hit for record in records for hit in record.detail.verdict.hits if hit.name == name)
    return next((hit.description for hit in hits), "")
