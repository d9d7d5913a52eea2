"""From what was found in a message to all the rules that hit, those with a `when` included.

Each rule and sign has a bit, and a set of them is an integer.
"""

from collections.abc import Container, Mapping, Sequence
from sys import intern

from msgspec import Struct

from spamfilter.rules.meta_parser import AtLeast
from spamfilter.rules.rule import Rule

# What a rule matched: text, or a view and an offset in it, which is cut only if it is shown.
Proof = str | tuple[bytes, int]


class _Node(Struct):
    """A rule or a sign."""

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
        self._by_sign: dict[str, list[str]] = {}
        self._by_missing: list[tuple[str, str]] = []
        for rule in rules:
            node = self._nodes[rule.name]
            for sign in rule.signs:
                self._by_sign.setdefault(sign, []).append(node.name)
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
        self, found: dict[str, Proof], signs: Mapping[str, str], fields: Container[str]
    ) -> dict[str, Proof]:
        """Every rule and part that hits, and the signs that conditions name, with their proofs.

        `found` has the rules whose patterns matched, and is used up. `fields` are the header's.
        """
        nodes, by_place, by_sign = self._nodes, self._by_place, self._by_sign
        for sign, excerpt in signs.items():
            if sign in nodes:
                found[sign] = excerpt
            if sign in by_sign:
                for name in by_sign[sign]:
                    found.setdefault(name, excerpt)
        for field, name in self._by_missing:
            if field not in fields:
                found.setdefault(name, "")
        proofs: dict[str, Proof] = {}
        hit, pending = 0, self._always
        for name, proof in found.items():
            node = nodes[name]
            if node.gate:
                pending |= node.bit
            else:
                proofs[name] = proof
                hit |= node.bit
                pending |= node.wakes
        while pending:
            node = by_place[pending.bit_length() - 1]
            pending ^= node.bit
            if node.gate and node.gate.holds(hit):
                proof = found.get(node.name, "")
                for name in node.lenders:
                    if proof:
                        break
                    proof = proofs.get(name, "")
                proofs[node.name] = proof
                hit |= node.bit
                pending |= node.wakes
        return proofs
