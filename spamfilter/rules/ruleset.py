"""Compiled rules, matched against a message.

Each view of the message is searched once, for all its patterns together. Beyond that, the work
grows with the number of hits and not with the number of rules. Mail that quotes and earns points is
searched once more, without the quotations.
"""

import threading
from collections.abc import Mapping, Sequence

import hyperscan
from msgspec import Struct, structs

from spamfilter.features.signals.find import NAMES, find_signals
from spamfilter.message.quotes import OwnPart, own_part
from spamfilter.message.types import Message
from spamfilter.rules.meta import Logic, MatchedText
from spamfilter.rules.rule import Rule, is_part
from spamfilter.rules.targets import VIEWS, caseless
from spamfilter.verdict import Hit

# Hyperscan tells only where a match ends. An excerpt is this many bytes around that place.
_BEFORE, _AFTER = 64, 16

# The parts in rules/context.yaml that say whether quoted text is left out.
_MAY_QUOTE, _QUOTING = "__MAY_QUOTE", "__QUOTING"
# Rules in rules/experience.yaml that are no hits by themselves: the models give a share of them.
_GRADED = ("TEXT_LEANS_SPAM", "TEXT_LEANS_HAM")
_WORTH_EXCUSING = 0.5  # points; most good mail has no such hit, and is spared the second look
_REMARK = 20  # bytes of letters: a short sentence, and more than a greeting


class PatternSearch(Struct, frozen=True):
    """The patterns for one view."""

    view: str
    folded: bool
    owners: list[str]  # for each id in the database, its rule's name
    database: hyperscan.Database


class Ruleset:
    """`rules` lists each rule after those that its condition names. Safe to share among threads."""

    def __init__(
        self,
        rules: Sequence[Rule],
        searches: Sequence[PatternSearch],
        ignored: Mapping[str, str] | None = None,
    ) -> None:
        """`ignored` has the place of each line that sets points for a name that is no rule's."""
        self.all, self.ignored = tuple(rules), ignored or {}
        # The same in all workers that have these rules, which are loaded before they fork.
        self.key: tuple[object, ...] = (id(self),)
        self.rules: Mapping[str, Rule] = {
            rule.name: rule for rule in rules if rule.enabled and not is_part(rule.name)
        }
        self.graded = {name: self.rules[name] for name in _GRADED if name in self.rules}
        self._scoring = self.rules.keys() - self.graded.keys()
        self.fixed = frozenset(name for name, rule in self.rules.items() if rule.fixed)
        self._reading_quotes = frozenset(rule.name for rule in rules if rule.reads_quotes)
        self._excusable = frozenset(
            name
            for name, rule in self.rules.items()
            if rule.points >= _WORTH_EXCUSING and not rule.reads_quotes
        )
        self._searches = searches
        self._by_view: dict[str, list[PatternSearch]] = {}
        for search in searches:
            self._by_view.setdefault(search.view, []).append(search)
        self._scratch_lock = threading.Lock()
        self._logic = Logic(rules)

    def with_points(self, points: Mapping[str, float]) -> "Ruleset":
        """These rules, with `points` set as an operator would set them."""
        rules = {rule.name: rule for rule in self.all}
        for name, value in points.items():
            rules[name] = structs.replace(rules[name], points=value, enabled=value != 0, fixed=True)
        changed = Ruleset(list(rules.values()), self._searches, self.ignored)
        changed.key = (*self.key, *sorted(points.items()))
        changed._scratch_lock = self._scratch_lock
        return changed

    def match(self, message: Message, signals: Mapping[str, str]) -> list[Hit]:
        """The rules that hit, by name. `signals` maps each signal of the message to its excerpt."""
        return self.hits(self.matches(message, signals))

    def hits(self, matches: Mapping[str, MatchedText]) -> list[Hit]:
        hits = []
        for name in sorted(filter(self._scoring.__contains__, matches)):
            rule = self.rules[name]
            hits.append(Hit(name, rule.points, rule.description, _excerpt(matches[name])))
        return hits

    def graded_hits(self, matches: Mapping[str, MatchedText]) -> list[Hit]:
        """The graded rules that match, with their full points."""
        found = [rule for name, rule in self.graded.items() if name in matches]
        return [Hit(rule.name, rule.points, rule.description) for rule in found]

    def matches(self, message: Message, signals: Mapping[str, str]) -> dict[str, MatchedText]:
        """What each rule and part that hits has matched, by its name.

        In mail that honestly quotes, a shipped rule must hit the sender's own part too.
        """
        matches = self.decide(message, signals)
        if _MAY_QUOTE not in matches or self._excusable.isdisjoint(matches):
            return matches
        if not (own := own_part(message)):
            return matches
        results = {name: excerpt for name, excerpt in signals.items() if name not in NAMES}
        kept = self.decide(own.message, find_signals(own.message) | results | quote_signals(own))
        if _QUOTING not in kept:
            return matches
        # Not the own part's hits as they are, since cutting makes any text short and bare.
        return {
            name: kept.get(name, matched)
            for name, matched in matches.items()
            if name in kept or name in self._reading_quotes
        }

    def decide(self, message: Message, signals: Mapping[str, str]) -> dict[str, MatchedText]:
        """`matches`, with no regard for quotations."""
        return self._logic.decide(self._search(message), signals, message.headers)

    def _search(self, message: Message) -> dict[str, MatchedText]:
        found: dict[str, MatchedText] = {}

        def on_match(number: int, _start: int, end: int, _flags: int, _context: object) -> None:
            found.setdefault(search.owners[number], (shown, end))

        with self._scratch_lock:
            for name, searches in self._by_view.items():
                if view := VIEWS[name](message):
                    for search in searches:
                        searched = caseless(view) if search.folded else view
                        # Folding can change the length, and then offsets fit only the folded text.
                        shown = view if len(view) == len(searched) else searched
                        search.database.scan(searched, on_match)
        return found


def quote_signals(own: OwnPart) -> dict[str, str]:
    signals = {
        "quote:lines": own.set_apart,
        "quote:report": own.report,
        "quote:attached": own.attached,
        "quote:delivered": own.delivered,
        "quote:received": own.received,
        "quote:word": own.remark > 0,
        "quote:remark": own.remark >= _REMARK,
    }
    return {name: "" for name, found in signals.items() if found}


def _excerpt(matched: MatchedText) -> str:
    """Whole words about the end of the match, from its line alone."""
    if isinstance(matched, str):
        return matched
    view, end = matched
    last = end - 1  # may be the line end, which `$` and `\b` take in
    _, line_end, before = view[last - _BEFORE if last > _BEFORE else 0 : last].rpartition(b"\n")
    if not line_end:
        before = before[before.find(b" ", 0, _AFTER) + 1 :]
    after, line_end, _ = view[last : last + _AFTER].partition(b"\n")
    if not line_end:
        after = after.rpartition(b" ")[0] or after
    return (before + after).decode("utf-8", "ignore").strip()
