"""Rocchio: a message belongs to the class whose tf-idf centroid is nearest by cosine."""

from collections.abc import Collection, Sequence
from math import log

import numpy as np

from spamfilter.features.hash_space import NAMED_SIZE, Ids
from spamfilter.models.blocks import Floats
from spamfilter.models.classifier import Document, membership
from spamfilter.models.tfidf import idf, term_weights, unit


class Rocchio:
    """A score is the cosine with the label's centroid less that with the other mail's.

    Every message changes every idf, and so each centroid's length. But with idf = a - b, where
    a = log(N + 1) and b = log(df + 1), the squared length is a²Σs² - 2aΣbs² + Σb²s² over the summed
    term weights s, and a message changes those three sums at its own terms only.
    """

    def __init__(self, labels: Sequence[str], size: int = NAMED_SIZE) -> None:
        self.labels = tuple(labels)
        self._sums = np.zeros((2 * len(labels), size))  # the labels, then the rest of each
        self._moments = np.zeros((2 * len(labels), 3))
        self._frequencies = np.zeros(size, np.int32)
        self._messages = 0

    def learn(self, document: Document, labels: Collection[str]) -> None:
        having = membership(self.labels, labels)
        rows = np.flatnonzero(np.concatenate([having, ~having]))
        before = self._moments_at(document.terms)
        self._sums[rows[:, None], document.terms] += term_weights(document)
        self._frequencies[document.terms] += 1
        self._messages += 1
        self._moments += self._moments_at(document.terms) - before

    def scores(self, document: Document) -> dict[str, float]:
        frequencies = self._frequencies[document.terms]
        rarity = idf(frequencies, self._messages) * (frequencies > 0)
        products = self._sums[:, document.terms] @ (rarity * unit(rarity * term_weights(document)))
        a = log(self._messages + 1)
        squared_lengths = self._moments @ np.array([a * a, -2 * a, 1.0])
        # The floor is for an empty centroid, whose length rounding may leave just under zero.
        inside, outside = (products / np.sqrt(np.maximum(squared_lengths, 1e-12))).reshape(2, -1)
        return dict(zip(self.labels, (inside - outside).tolist(), strict=True))

    def _moments_at(self, terms: Ids) -> Floats:
        b = np.log(self._frequencies[terms] + 1.0)
        moments: Floats = self._sums[:, terms] ** 2 @ np.vander(b, 3, increasing=True)
        return moments
