"""One rule as it is written, and what other points for it would have done to past mail."""

from pathlib import Path

from msgspec import structs

from spamfilter.errors import SpamfilterError
from spamfilter.headers import printed_score
from spamfilter.ruleload.loader import SHIPPED
from spamfilter.rules.rule import Rule, is_part
from spamfilter.settings.yamlfile import YamlFile
from spamfilter.store.history.search import HistoryQuery, find
from spamfilter.web.views.changes import about
from spamfilter.web.views.messages import listed
from spamfilter.web.views.rules import rule_line
from spamfilter.web.views.source import Json, Source

MAX_PARTS = 30
EXAMINED = 250  # messages for one answer, each of which costs the unpacking of its details
# These take a message to one side of the threshold, whatever the rules give it.
_DECISIVE = frozenset(("CORRECTED_HAM", "CORRECTED_SPAM", "SENDER_JUNKED"))


def rule(source: Source, name: str) -> Json:
    rules = {rule.name: rule for rule in source.loaded.all}
    if name not in rules or is_part(name):
        return {"name": None}
    names = [name]
    for each in names:  # grows by the parts that each one names
        names += (it for it in _mentions(rules[each]) if is_part(it) and it not in names)
    files: dict[str, YamlFile] = {}
    return rule_line(source, rules[name]) | {
        "written": [_written(rules[each], files) for each in names[:MAX_PARTS]],
        "uses": [it for it in _mentions(rules[name]) if it in rules and not is_part(it)],
        "used_by": sorted(other for other, it in rules.items() if name in _mentions(it)),
        "changes": about(source, name),
    }


def _mentions(rule: Rule) -> list[str]:
    return list(dict.fromkeys(rule.condition.mentions())) if rule.condition else []


def _written(rule: Rule, files: dict[str, YamlFile]) -> Json:
    """From the file as it is now, which may have been edited since the rules were loaded."""
    path = Path(rule.file)
    place = f"shipped, in {path.name}" if path.parent == SHIPPED else rule.file
    try:
        if rule.file not in files:
            files[rule.file] = YamlFile.read(path)
        text = files[rule.file].source(rule.name) or "# It has been removed from this file."
    except SpamfilterError as error:
        text = f"# {error}"
    return {"name": rule.name, "place": place, "text": text}


def flips(source: Source, name: str, points: float, before: int | None) -> Json:
    """Of the latest messages that the rule hit, those that a change to `points` would flip.

    Both sides have the threshold in force, since it and the points may have changed since the scan.
    """
    found = find(source.history, HistoryQuery(tests=(name,)), EXAMINED, before)
    present = next((rule_line(source, r)["points"] for r in source.loaded.all if r.name == name), 0)
    # A graded rule gives a share of its points, and any other all of them.
    graded = source.loaded.graded.get(name)
    full = graded and (source.overrides.values.get(name) or graded.points)
    flipped = {}
    for record in filter(None, map(source.history.get, found.ids)):
        verdict = record.detail.verdict
        given = {hit.name: hit.points for hit in verdict.hits}
        if name not in given or not _DECISIVE.isdisjoint(given):
            continue
        share, rest = given[name] / full if full else 1, verdict.score - given[name]
        threshold = source.policy.common_to(record.recipients.split()).threshold
        old, new = (
            structs.replace(verdict, score=rest + share * each, threshold=threshold)
            for each in (present, points)
        )
        if old.spam != new.spam:
            flipped[record.id] = {
                "spam": old.spam,
                "printed": float(printed_score(old)),
                "new_score": float(printed_score(new)),
            }
    return {
        "messages": [it | flipped[it["id"]] for it in listed(source, [*flipped])],
        "examined": len(found.ids),
        "more": found.more,
        "subjects": source.site.history.subjects,
    }
