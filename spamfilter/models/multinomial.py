"""Multinomial Naïve Bayes: a class is a distribution over terms, and every occurrence counts."""

from collections.abc import Collection, Sequence
from typing import Literal

import numpy as np

from spamfilter.features.hash_space import NAMED_SIZE, Ids
from spamfilter.models.blocks import Floats
from spamfilter.models.classifier import Document, membership

# In terms, the weight of the whole collection in each class. 2,000 is the customary Dirichlet prior
# of text retrieval.
MU = 2000.0


class Multinomial:
    """P(w|c) is (tf + 1) / (|c| + |V|) with `laplace` smoothing, and (tf + mu * cf / |C|) /
    (|c| + mu) with `collection` smoothing. A term that was never learned says nothing."""

    def __init__(
        self,
        labels: Sequence[str],
        smoothing: Literal["laplace", "collection"] = "collection",
        mu: float = MU,
        size: int = NAMED_SIZE,
    ) -> None:
        self.labels = tuple(labels)
        self._smoothing = smoothing
        self._mu = mu
        # A row for each label, and a last one for all mail.
        self._occurrences = np.zeros((len(labels) + 1, size), np.int64)
        self._lengths = np.zeros(len(labels) + 1)
        self._messages = np.zeros(len(labels) + 1)
        self._vocabulary = 0

    def learn(self, document: Document, labels: Collection[str]) -> None:
        rows = np.flatnonzero(np.append(membership(self.labels, labels), True))
        self._vocabulary += int(np.count_nonzero(self._occurrences[-1, document.terms] == 0))
        self._occurrences[rows[:, None], document.terms] += document.counts
        self._lengths[rows] += document.counts.sum()
        self._messages[rows] += 1

    def probabilities(self, terms: Ids) -> tuple[Floats, Floats]:
        """P(term | label) and P(term | the other mail), each with a row for each label."""
        occurrences = self._occurrences[:, terms]
        inside, everywhere = occurrences[:-1], occurrences[-1]
        length, total = self._lengths[:-1, None], self._lengths[-1]
        if self._smoothing == "laplace":
            added, mass = np.ones(len(terms)), float(self._vocabulary)
        else:
            added, mass = self._mu * everywhere / total, self._mu
        return (
            (inside + added) / (length + mass),
            (everywhere - inside + added) / (total - length + mass),
        )

    def log_odds(self, document: Document) -> Floats:
        """For each label. They are zero until there is mail with the label and mail without."""
        known = self._occurrences[-1, document.terms] > 0
        inside, outside = self.probabilities(document.terms[known])
        having, lacking = self._messages[:-1], self._messages[-1] - self._messages[:-1]
        prior = np.log(np.maximum(having, 1) / np.maximum(lacking, 1))
        odds = prior + np.log(inside / outside) @ document.counts[known]
        return np.where((having > 0) & (lacking > 0), odds, 0.0)

    def scores(self, document: Document) -> dict[str, float]:
        # Per term, or long mail would rank as the most certain. The decision is the same.
        odds = self.log_odds(document) / max(int(document.counts.sum()), 1)
        return dict(zip(self.labels, odds.tolist(), strict=True))
