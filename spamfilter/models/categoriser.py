"""Gives a message the site's own categories. category_fit.py makes what it reads.

Each class has a column of SVM weights, which says which class of a tree fits best, and a centroid,
which says whether the message is like its examples at all.
"""

import math
from collections.abc import Mapping
from functools import cache
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from spamfilter import categories
from spamfilter.features import topic
from spamfilter.features.hash_space import Ids

# These were chosen with `benchmarks.categories --development`.
SLACK = 10  # features that a message counts as longer, so that a short one is no surer
_CENTROID = 4.0  # its weight beside the margin: with few examples it is the better judge
_SHARPNESS = 8.0  # turns scores into shares
_SENDER = 2  # the weight of the sender's address beside a word
_SURE = 0.7  # the share that a category needs, or else its parent is given
_NEGLIGIBLE = 0.02


class Tree(Struct, frozen=True):
    """Classes that compete. The class "" is the mail that people took out of the others."""

    classes: tuple[str, ...]
    several: bool  # whether a message may have more than one


@cache
def emphasis() -> NDArray[np.uint8]:
    """The weight of each word and sender in a centroid."""
    weights = np.ones(topic.PAIRS, np.uint8)
    weights[topic.SENDERS :] = _SENDER
    weights[topic.common_words()] = 0
    return weights


class Categoriser:
    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.trees = msgspec.json.decode(arrays["trees"].tobytes(), type=list[Tree])
        self._rows = arrays["rows"]  # by feature; 0 for one that the model lacks
        self._weights, self._centroids = arrays["weights"], arrays["centroids"]
        self._weight_scales, self._centroid_scales, self._cuts = arrays["columns"]
        self._squares = emphasis() ** 2
        sizes = [len(tree.classes) for tree in self.trees]
        self._starts = np.cumsum([0, *sizes[:-1]])
        self._tree_of = np.arange(len(sizes)).repeat(sizes)
        self._classes = [(name, tree) for tree in self.trees for name in tree.classes]
        self._undemanding = {self._classes[column][0] for column in np.flatnonzero(self._cuts < 0)}

    def categorise(self, ids: Ids) -> tuple[str, ...]:
        """`ids` are from `topic_ids`."""
        rows, words = self._rows.take(ids), ids.searchsorted(np.uint32(topic.PAIRS))
        rows = rows.compress(rows)
        if not len(rows):
            return ()
        margins = _sum(self._weights, rows) * self._weight_scales
        margins /= math.sqrt(len(rows) + SLACK)
        likeness = _sum(self._centroids, rows[: rows.searchsorted(len(self._centroids))])
        likeness *= self._centroid_scales
        likeness /= math.sqrt(self._squares.take(ids[:words]).sum() + SLACK)
        shares = np.exp((_SHARPNESS * (margins + _CENTROID * likeness)), dtype=np.float64)
        shares /= np.add.reduceat(shares, self._starts).take(self._tree_of)
        likely = ((shares > _NEGLIGIBLE) | (margins > 0)) & (likeness >= self._cuts)
        found: list[str] = []
        rivals: dict[int, dict[str, float]] = {}
        for column in likely.nonzero()[0].tolist():
            name, tree = self._classes[column]
            rivals.setdefault(id(tree), {})[name] = shares.item(column)
            if tree.several and margins.item(column) > 0:
                found.append(name)
        found += map(self._answer, rivals.values())
        return categories.most_specific(filter(None, found))

    def _answer(self, shares: dict[str, float]) -> str:
        """A tree's name alone would say nothing, so at the top the likeliest class serves."""
        best = max(shares, key=shares.__getitem__)
        if shares[best] < _SURE and "/" in (sure := categories.choose(shares, _SURE)):
            return sure
        return best if shares[best] > 0.5 or best in self._undemanding else ""


def _sum(table: NDArray[np.int8], rows: Ids) -> NDArray[np.float32]:
    sums: NDArray[np.float32] = np.einsum("ij->j", table.take(rows, 0).astype(np.float32))
    return sums
