"""Rule files, merged and checked: every error names its file and line."""

import graphlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple, NoReturn

from spamfilter.errors import SpamfilterError
from spamfilter.rules import meta_parser
from spamfilter.rules.hyperscan.translate import translate
from spamfilter.rules.rule import FIELD, NAME, Points, Rule, RuleSpec, is_part
from spamfilter.rules.signals import complaint, nearest
from spamfilter.rules.targets import MAILBOX_FIELDS
from spamfilter.settings.yamlfile import YamlFile, suggest

Keys = tuple[str | int, ...]


class Pattern(NamedTuple):
    view: str
    folded: bool  # it searches the view without its letter case
    expression: bytes
    rule: str
    keys: Keys  # where it stands in its file, from the rule's name on


class RuleFiles:
    """The rules of `shipped`, as `local` adds to them and changes them.

    `rules` lists each rule after those that its condition names. `orphans` complains of points
    that were set for no rule.
    """

    def __init__(self, shipped: Sequence[YamlFile], local: Sequence[Sequence[YamlFile]]) -> None:
        self.written: dict[str, RuleSpec] = {}
        self.documents: dict[str, YamlFile] = {}
        self.orphans: list[tuple[str, str]] = []  # file, complaint
        self.ignored: dict[str, str] = {}  # the same by name, as FILE:LINE
        self._points: dict[str, float] = {}
        self._add(shipped)
        self._shipped = frozenset(shipped)
        for documents in local:
            self._add(documents)
        rules = {name: self._rule(name, written) for name, written in self.written.items()}
        self.rules = [rules[name] for name in self._order(rules)]

    def is_shipped(self, name: str) -> bool:
        return self.documents[name] in self._shipped

    def fail(self, keys: Keys, cause: str) -> NoReturn:
        raise SpamfilterError(f"{self.documents[str(keys[0])].place(*keys)}: {keys[0]}: {cause}")

    def patterns(self) -> Iterator[Pattern]:
        for rule in self.rules:
            case = self.written[rule.name].case
            for view, field, texts, keys in self._searches(rule.name):
                raw = view == "raw"
                for i, text in enumerate(texts):
                    try:
                        expression = translate(text, case=case, field=field, raw=raw)
                    except ValueError as error:
                        self.fail((*keys, i), f"pattern {text[:60]!r}: {error}")
                    yield Pattern(view, not (case or raw), expression, rule.name, (*keys, i))

    def _searches(self, name: str) -> Iterator[tuple[str, str, tuple[str, ...], Keys]]:
        written = self.written[name]
        for view in ("body", "raw", "url", "attachment"):
            yield view, "", getattr(written, view), (name, view)
        for spelling, texts in written.header.items():
            field, keys = spelling.lower(), (name, "header", spelling)
            if field in MAILBOX_FIELDS:
                yield "mailbox", field, texts, keys
            else:
                self._check_field(field, keys)
                yield "header", "" if field == "any" else field, texts, keys

    def _check_field(self, field: str, keys: Keys) -> None:
        if not FIELD.fullmatch(field):
            self.fail(keys, f"{field!r} is no header field. {suggest(field, MAILBOX_FIELDS)}")

    def _add(self, documents: Sequence[YamlFile]) -> None:
        """Adds one folder's files. Their order does not matter, so nothing may be said twice."""
        defined: dict[str, YamlFile] = {}
        scored: dict[str, YamlFile] = {}
        points: dict[str, float] = {}
        for document in documents:
            for name, entry in document.convert(dict[str, Points | RuleSpec]).items():
                if not NAME.fullmatch(name):
                    cause = f"{name!r} is no rule name. Use up to 64 capitals, digits and _."
                    raise SpamfilterError(f"{document.place(name)}: {cause}")
                if isinstance(entry, RuleSpec) and entry == RuleSpec(entry.points):
                    entry = entry if entry.points is None else entry.points
                seen = defined if isinstance(entry, RuleSpec) else scored
                if name in seen:
                    cause = f"{name} is also set at {seen[name].place(name)}. Keep one."
                    raise SpamfilterError(f"{document.place(name)}: {cause}")
                seen[name] = document
                if isinstance(entry, RuleSpec):
                    self.written[name], self.documents[name] = entry, document
                    self._points.pop(name, None)
                else:
                    points[name] = entry
        self._points |= points
        for name, document in scored.items():
            if name not in self.written:
                cause = f"no rule has this name, so its points are ignored. {self._nearest(name)}"
                self.orphans.append((document.name, f"{document.place(name)}: {name}: {cause}"))
                self.ignored[name] = document.place(name)

    def _nearest(self, name: str) -> str:
        return nearest(name, list(self.written))

    def _rule(self, name: str, written: RuleSpec) -> Rule:
        if not written.kinds:
            kinds = "body, header, raw, url, attachment, feature, missing or when"
            self.fail((name,), f"it looks for nothing. Give it one of {kinds}.")
        if is_part(name) and written.points:
            self.fail((name, "points"), "a part scores nothing. Drop its points, or its __.")
        if not is_part(name) and (written.points is None or not written.description.strip()):
            self.fail((name,), "a rule needs both points and a description")
        for i, signal in enumerate(written.feature):
            if cause := complaint(signal):
                self.fail((name, "feature", i), cause)
        for i, field in enumerate(written.missing):
            self._check_field(field, (name, "missing", i))
        points = self._points.get(name, written.points)
        return Rule(
            name=name,
            points=0.0 if is_part(name) else points or 0.0,
            description=" ".join(written.description.split()),
            kinds=written.kinds,
            file=self.documents[name].name,
            enabled=points != 0,
            fixed=written.fixed or name in self._points or not self.is_shipped(name),
            signals=written.feature,
            missing=tuple(field.lower() for field in written.missing),
            condition=self._condition(name, written.when) if written.when else None,
            reads_quotes=written.fixed or not self.is_shipped(name),
            authored=written.points or 0.0,
        )

    def _condition(self, name: str, text: str) -> meta_parser.Condition:
        try:
            condition = meta_parser.parse(text)
        except ValueError as error:
            self.fail((name, "when"), f"when: {error}")
        for other in condition.mentions():
            if ":" in other:
                if cause := complaint(other):
                    self.fail((name, "when"), cause)
            elif other not in self.written:
                self.fail((name, "when"), f"no rule is named {other!r}. {self._nearest(other)}")
        return condition

    def _order(self, rules: dict[str, Rule]) -> list[str]:
        needs = {
            name: list(rule.condition.mentions()) if rule.condition else []
            for name, rule in rules.items()
        }
        try:
            order = graphlib.TopologicalSorter(needs).static_order()
            return [name for name in order if name in rules]
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            self.fail((cycle[0], "when"), f"it depends on itself: {' -> '.join(cycle)}")
