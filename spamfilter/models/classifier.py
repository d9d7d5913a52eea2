"""What the five classifiers have in common.

A classifier is made for a list of labels, and scores each of them against all other mail. A
message may have several of the labels, or none: for spam filtering, the one label `spam` is enough.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from spamfilter.features.hash_space import Ids

Mask: TypeAlias = NDArray[np.bool_]


class Featured(Protocol):
    """A document or a sample."""

    @property
    def ids(self) -> Ids: ...


class Document(NamedTuple):
    """A message as the classifiers see it."""

    ids: Ids  # every feature, sorted
    terms: Ids  # the named tokens, sorted, each once
    counts: NDArray[np.int32]  # how often each of `terms` occurs

    @classmethod
    def of(cls, ids: Ids, terms: Ids) -> "Document":
        """From the `ids` and `terms` of extracted features."""
        distinct, counts = np.unique(terms, return_counts=True)
        return cls(ids, distinct, counts.astype(np.int32))

    def only(self, kept: Mask) -> "Document":
        """Without the features that a selection dropped."""
        named = kept[self.terms]
        return Document(self.ids[kept[self.ids]], self.terms[named], self.counts[named])


class Classifier(Protocol):
    def learn(self, document: Document, labels: Collection[str]) -> None:
        """Learns one message, in time that does not depend on the size of the vocabulary."""

    def scores(self, document: Document) -> dict[str, float]:
        """A score for each label. Above zero, the label applies."""


def membership(known: Sequence[str], labels: Collection[str]) -> Mask:
    """Which of the `known` labels are among `labels`."""
    if isinstance(labels, str):
        raise TypeError(f"labels is a collection: write [{labels!r}]")
    return np.array([label in labels for label in known], dtype=np.bool_)


def spread(count: int, limit: int | None) -> list[int]:
    """At most `limit` of the positions below `count`, evenly spaced."""
    taken = min(limit or count, count)
    return [i * count // taken for i in range(taken)]


def interleaved(ham: int, spam: int, limit: int | None = None) -> list[tuple[bool, int]]:
    """(is spam, position) for at most `limit` of each class, with both spread through the list."""
    sides = spread(ham, limit), spread(spam, limit)
    turns = sorted(
        ((turn + 0.5) / len(side), bool(is_spam), position)
        for is_spam, side in enumerate(sides)
        for turn, position in enumerate(side)
    )
    return [(is_spam, position) for _, is_spam, position in turns]
