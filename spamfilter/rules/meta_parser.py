"""The `when` of a combining rule: parsed, never evaluated as code."""

import re
from collections.abc import Iterator, Mapping

from msgspec import Struct

# Far deeper than anyone can read, and far from Python's recursion limit.
MAX_DEPTH = 30

_TOKEN = re.compile(r"[(),]|[^\s(),]+")
_WORDS = frozenset(("and", "or", "not", "at", "least", "of", "(", ")", ",", ""))
_SYMBOLS = re.compile(r"[&|!<>=]")


class AtLeast(Struct, frozen=True):
    """A condition on a set of bits: at least `need` of the bits of `mask` and of `inner` hold.

    A bit holds if it is in the set, or, if it is one of `absent`, if it is not.
    """

    need: int
    mask: int = 0
    absent: int = 0
    inner: tuple["AtLeast", ...] = ()

    def holds(self, hit: int) -> bool:
        need = self.need - ((hit ^ self.absent) & self.mask).bit_count()
        if 0 < need <= len(self.inner):
            for gate in self.inner:
                need -= gate.holds(hit)
        return need <= 0


class Condition(Struct, frozen=True, array_like=True):
    """At least `need` of `terms` hold, or if `negated`, fewer do."""

    need: int
    terms: tuple["str | Condition", ...]
    negated: bool = False

    def gate(self, bits: Mapping[str, int], negated: bool = False) -> AtLeast:
        """This condition, or its opposite, where each name stands for its bit in `bits`."""
        negated ^= self.negated
        mask = absent = 0
        inner = []
        for term in self.terms:
            if isinstance(term, str):
                gate = AtLeast(1, bits[term], bits[term] if negated else 0)
            else:
                gate = term.gate(bits, negated)
            if gate.inner or gate.mask.bit_count() > 1 or gate.mask & mask:
                inner.append(gate)
            else:
                mask, absent = mask | gate.mask, absent | gate.absent
        # If fewer than `need` terms hold, then more than all the others fail.
        need = len(self.terms) - self.need + 1 if negated else self.need
        return AtLeast(need, mask, absent, tuple(inner))

    def mentions(self, *, negated_too: bool = True) -> Iterator[str]:
        """The names in it, the outer ones first."""
        if negated_too or not self.negated:
            yield from (term for term in self.terms if isinstance(term, str))
            for term in self.terms:
                if not isinstance(term, str):
                    yield from term.mentions(negated_too=negated_too)

    def triggers(self) -> tuple[str, ...] | None:
        """A few names of which one must hit for this to hold. None if it can hold without any.

        They are those written first, where an author puts what is rarest.
        """
        each = [(term,) if isinstance(term, str) else term.triggers() for term in self.terms]
        if self.negated or self.need <= each.count(None):
            return None
        # If `need` of the terms hold, one does among any `len - need + 1` of them.
        choices = [names for names in each if names][: len(each) - self.need + 1]
        return tuple(name for names in choices for name in names)


def parse(text: str) -> Condition:
    """Raises ValueError with the cause."""
    if symbol := _SYMBOLS.search(text):
        raise ValueError(f"{symbol[0]!r} is no operator. Write and, or, not, at least 2 of (A, B).")
    parser = _Parser(text)
    result = parser.either(0)
    parser.expect("", "'and' or 'or'")
    return Condition(1, (result,)) if isinstance(result, str) else result


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens = ["", *reversed(_TOKEN.findall(text))]

    def expect(self, word: str, wanted: str = "") -> None:
        if self._tokens[-1].lower() != word:
            raise self._unexpected(wanted or repr(word))
        self._tokens.pop()

    def either(self, depth: int) -> str | Condition:
        terms = [self._both(depth)]
        while self._take("or"):
            terms.append(self._both(depth))
        return Condition(1, tuple(terms)) if terms[1:] else terms[0]

    def _both(self, depth: int) -> str | Condition:
        terms = [self._term(depth)]
        while self._take("and"):
            terms.append(self._term(depth))
        return Condition(len(terms), tuple(terms)) if terms[1:] else terms[0]

    def _term(self, depth: int) -> str | Condition:
        if depth > MAX_DEPTH:
            raise ValueError(f"nested more than {MAX_DEPTH} deep. Move a piece into a part.")
        if self._take("not"):
            return Condition(1, (self._term(depth + 1),), negated=True)
        if self._take("("):
            term = self.either(depth + 1)
            self.expect(")")
            return term
        if self._take("at"):
            return self._count(depth + 1)
        if self._tokens[-1].lower() in _WORDS:
            raise self._unexpected("a name")
        return self._tokens.pop()

    def _count(self, depth: int) -> Condition:
        self.expect("least")
        if not re.fullmatch(r"[1-9][0-9]{0,5}", self._tokens[-1]):
            raise self._unexpected("a number from 1 up")
        need = int(self._tokens.pop())
        self.expect("of")
        self.expect("(")
        terms = [self.either(depth)]
        while self._take(","):
            terms.append(self.either(depth))
        self.expect(")", "',' or ')'")
        if need > len(terms):
            raise ValueError(f"at least {need} of {len(terms)} can never hold")
        return Condition(need, tuple(terms))

    def _take(self, word: str) -> bool:
        return self._tokens[-1].lower() == word and bool(self._tokens.pop())

    def _unexpected(self, wanted: str) -> ValueError:
        found = repr(self._tokens[-1]) if self._tokens[-1] else "the end"
        return ValueError(f"expected {wanted}, found {found}")
