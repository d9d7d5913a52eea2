"""What the learned models predict for one message, as named tests."""

import math
from bisect import bisect
from operator import mul, truediv

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from spamfilter.features.hash_space import Ids
from spamfilter.models.bernoulli import LogOdds
from spamfilter.models.svm import Vector
from spamfilter.verdict import Hit

# SpamAssassin's names, and the per cent at which each next one begins. There BAYES_99 gives 3.5
# points, so reading points as log-odds at this rate keeps the names' familiar sense.
_NAMES = ("00", "05", "20", "40", "50", "60", "80", "95", "99")
_PER_CENTS = (0, 1, 5, 20, 40, 60, 80, 95, 99, 100)
_LOG_ODDS_PER_POINT = 1.5
_STEPS = [math.log(p / (100 - p)) / _LOG_ODDS_PER_POINT for p in _PER_CENTS[1:-1]]
_BAYES = [
    (f"BAYES_{name}", f"Naive Bayes puts the chance of spam at {low} to {high}%")
    for name, low, high in zip(_NAMES, _PER_CENTS, _PER_CENTS[1:], strict=False)
]
_SVM = (
    ("SVM_HAM", "Its headers and content resemble learned ham"),
    ("SVM_SPAM", "Its headers and content resemble learned spam"),
)


class Prediction(Struct, frozen=True):
    bayes_points: float | None  # None while the model abstains
    svm_points: float | None
    content_points: float  # how much of the two came from the content
    trust: float  # how far the models count, from 0 to a little over 1
    # What `feature_points` needs:
    vector: Vector
    odds: LogOdds
    svm_weights: NDArray[np.float32]
    svm_scales: list[float]  # points for a margin of 1, by named group
    bayes_scales: list[float]  # points for a score of 1

    @property
    def header_ids(self) -> Ids:
        """The features of the header group that the models read."""
        return self.vector.ids[: self.vector.sizes[0]]

    def hits(self) -> list[Hit]:
        hits = []
        if (points := self.bayes_points) is not None:
            name, description = _BAYES[bisect(_STEPS, points)]
            hits.append(Hit(name, points, description))
        if (points := self.svm_points) is not None:
            name, description = _SVM[points > 0]
            hits.append(Hit(name, points, description))
        return hits

    def feature_points(self) -> tuple[Ids, NDArray[np.float64]]:
        """The message's named features, and the points that each brought."""
        present = self.odds.present
        ids, sizes = self.vector.ids[: len(present)], self.vector.sizes[: len(self.bayes_scales)]
        svm = np.array([*map(mul, self.svm_scales, self.vector.values)]).repeat(sizes)
        svm *= self.svm_weights.take(ids)
        points = np.array([*map(truediv, self.bayes_scales, self.odds.totals)]).repeat(sizes)
        points *= present
        points += svm
        return ids, points
