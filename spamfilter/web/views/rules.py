"""Each test's hits and points, and its part in the verdicts that people corrected."""

from collections import Counter

from spamfilter.rules.rule import Rule, is_part
from spamfilter.store.history.search import HistoryQuery, find
from spamfilter.store.history.totals import hit_counts
from spamfilter.web.views.messages import blamed_tests
from spamfilter.web.views.source import Json, Source

# How a test that is no rule is changed, by the beginning of its name.
_ADVICE = {
    ("BAYES_", "SPAM_PASSAGE", "UNFAMILIAR_HAM", "SPAM_ATTACHMENT", "HONEST_ATTACHMENT"): (
        "It follows what is learned: mark the messages that it gets wrong."
    ),
    ("SVM_",): "It follows what is learned. `model.svm: false` turns it off.",
    ("ENCODER_",): "It follows what is learned. Leaving out `model.encoder` turns it off.",
    ("CORRECTED_", "REPORTED_SPAM", "SENDER_JUNKED", "SENDER_RESCUED", "TASTE_"): (
        "It follows people's corrections. Take one back, or use `learning.exclude`."
    ),
    ("SENDER_HISTORY_", "LIST_HISTORY_", "TEXT_FROM_KNOWN_SENDER"): (
        "It follows what people keep and junk. Allow or block the sender to overrule it."
    ),
    ("DMARC_FORGED", "DMARC_FORWARDED", "BOUNCE_OF_", "BOUNCE_IN_DOUBT"): (
        "Its points follow from the score and the threshold. Allow the sender to overrule it."
    ),
    ("VIRUS", "REFUSED_ATTACHMENT", "ATTACHMENT_UNCHECKED"): "It is set under `antivirus`.",
}
_OTHER = "It is a list under `dns`, which sets its points, or a rule that has been removed."


def rules(source: Source) -> Json:
    """`tests` are those that are no rules, so that no points can be set for them."""
    ham, spam = hit_counts(source.history)
    blamed = blamed_tests(source)
    flagged = Counter({name: sum(wrong.values()) for name, wrong in blamed.items()})

    def counts(name: str) -> Json:
        missed = len(blamed.get(name, ())) - flagged[name]
        return {"ham": ham[name], "spam": spam[name], "flagged": flagged[name], "missed": missed}

    written = {rule.name: rule for rule in source.loaded.all}
    others = sorted({*ham, *spam, *source.loaded.ignored}.difference(written))
    return {
        "rules": [
            rule_line(source, written[name]) | counts(name)
            for name in sorted(written)
            if not is_part(name)
        ],
        "tests": [_test_line(source, name) | counts(name) for name in others],
        "messages": source.history.count(),
        "mistakes": bool(blamed),
    }


def rule_line(source: Source, rule: Rule) -> Json:
    """`rule` is as the files have it. `points` are those in force, and `origin` says why."""
    points, origin = rule.points, "file" if rule.points != rule.authored else "fixed"
    if rule.enabled and not rule.fixed and rule.name not in source.loaded.graded:
        points, origin = round(source.model.rule_points(rule.name, rule.points), 2), "tuned"
    return {
        "name": rule.name,
        "description": rule.description,
        "authored": rule.authored,
        "points": source.overrides.values.get(rule.name, points),
        "origin": "dashboard" if rule.name in source.overrides.values else origin,
        "without_override": points,
    }


def _test_line(source: Source, name: str) -> Json:
    """With what the latest verdict that has this test said of it."""
    found = find(source.history, HistoryQuery(tests=(name,)), 1)
    records = filter(None, map(source.history.get, found.ids))
    hits = (hit for record in records for hit in record.detail.verdict.hits if hit.name == name)
    return {
        "name": name,
        "description": next((hit.description for hit in hits), ""),
        "advice": next((_ADVICE[it] for it in _ADVICE if name.startswith(it)), _OTHER),
        "ignored": source.loaded.ignored.get(name),  # where points are set for it, in vain
    }
