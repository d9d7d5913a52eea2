"""From what was found in a message to all the rules that hit, those with a `when` included.

Each rule and signal has a bit, and a set of them is an integer.
"""

from collections.abc import Container, Mapping, Sequence
from sys import intern

from msgspec import Struct

from spamfilter.rules.meta_parser import AtLeast
from spamfilter.rules.rule import Rule

# What a rule matched: text, or a view and an offset in it, which is cut only if it is shown.
MatchedText = str | tuple[bytes, int]


class _Node(Struct):
    """A rule or a signal."""

    name: str
    bit: int
    wakes: int = 0  # the combining rules that are worth deciding once this has hit
    gate: AtLeast | None = None  # what must hold besides
    lenders: tuple[str, ...] = ()  # it shows what the first of these matched, if nothing itself


class Logic:
    """`rules` lists each rule after those that its condition names."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        named = [name for rule in rules if rule.condition for name in rule.condition.mentions()]
        # Backwards, so that the highest bit of a set is the rule to decide first.
        names = dict.fromkeys([*(rule.name for rule in reversed(rules)), *named])
        bits = {intern(name): 1 << place for place, name in enumerate(names)}
        self._nodes = {name: _Node(name, bit) for name, bit in bits.items()}
        self._by_place = list(self._nodes.values())
        self._always = 0
        self._by_signal: dict[str, list[str]] = {}
        self._by_missing: list[tuple[str, str]] = []
        for rule in rules:
            node = self._nodes[rule.name]
            for signal in rule.signals:
                self._by_signal.setdefault(signal, []).append(node.name)
            self._by_missing += [(field, node.name) for field in rule.missing]
            if not rule.enabled:
                node.gate = AtLeast(need=1)  # of nothing, so it never holds
            elif rule.condition:
                node.gate = rule.condition.gate(bits)
                node.lenders = tuple(map(intern, rule.condition.mentions(negated_too=False)))
                if rule.kinds == ("when",):
                    self._wake(node, rule.condition.triggers())

    def _wake(self, node: _Node, triggers: tuple[str, ...] | None) -> None:
        self._always |= node.bit if triggers is None else 0
        for name in triggers or ():
            self._nodes[name].wakes |= node.bit

    def decide(
        self, found: dict[str, MatchedText], signals: Mapping[str, str], fields: Container[str]
    ) -> dict[str, MatchedText]:
        """What matched, for each rule and part that hits and each signal that a condition names.

        `found` has the rules whose patterns matched, and is used up. `fields` are the header's.
        """
        nodes, by_place, by_signal = self._nodes, self._by_place, self._by_signal
        for signal, excerpt in signals.items():
            if signal in nodes:
                found[signal] = excerpt
            if signal in by_signal:
                for name in by_signal[signal]:
                    found.setdefault(name, excerpt)
        for field, name in self._by_missing:
            if field not in fields:
                found.setdefault(name, "")
        matches: dict[str, MatchedText] = {}
        hit, pending = 0, self._always
        for name, matched in found.items():
            node = nodes[name]
            if node.gate:
                pending |= node.bit
            else:
                matches[name] = matched
                hit |= node.bit
                pending |= node.wakes
        while pending:
            node = by_place[pending.bit_length() - 1]
            pending ^= node.bit
            if node.gate and node.gate.holds(hit):
                matched = found.get(node.name, "")
                for name in node.lenders:
                    if matched:
                        break
                    matched = matches.get(name, "")
                matches[node.name] = matched
                hit |= node.bit
                pending |= node.wakes
        return matches
