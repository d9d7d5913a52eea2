"""Online linear SVMs on binary features, with no intercept.

Each margin error takes one exact step of dual coordinate descent on the hinge loss, then revisits
a few recent support vectors, so the cost of a sample does not grow with the model.
"""

import math
from collections.abc import Mapping, Sequence
from operator import mul, sub
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from spamfilter.features.hash_space import Ids
from spamfilter.models.blocks import block_sums

# C bounds the harm of a wrong label. Much below this, a young model learns too slowly.
C = 4.0
# A view's margin, as it learns, takes in this share of the others'. At 1, they would settle for
# whichever is easier; at 0, each would strain to fit mail that it alone cannot tell.
COUPLING = 0.4
WINDOW, REVISITS = 500, 8
_STRIDE = 7919  # a prime above WINDOW, so that the revisits wander over all of it
_NEGLIGIBLE = 0.02  # a change of alpha that is not worth writing to the weights


class Block(NamedTuple):
    """The ids from `start` up to the next block's."""

    start: int
    view: int = 0  # which SVM reads it
    emphasis: float = 1.0  # its length in that SVM's vector, beside the other blocks'


class Vector(Struct, frozen=True):
    """A message. All of its features in one block have the same value."""

    ids: Ids
    cuts: list[int]  # where the blocks meet in `ids`
    sizes: list[int]
    values: list[float]


class _Support(NamedTuple):
    key: int
    vector: Vector
    sign: float
    alphas: list[float]  # one for each view


class Svm:
    """One SVM for each view of a message, over sorted and distinct ids below `size`.

    Each block is scaled by its own length, so a long text cannot drown the links. It counts as
    `slack` features longer than it is, so a nearly empty one does not shout.
    """

    def __init__(
        self, size: int, blocks: Sequence[Block] = (Block(0),), slack: float = 1e-9
    ) -> None:
        self.weights = np.zeros(size, np.float32)
        self.views = [block.view for block in blocks]
        self._count = max(self.views) + 1
        self._bounds = np.array([*(block.start for block in blocks), size], np.uint32)
        squares = self._by_view([block.emphasis**2 for block in blocks])
        self._emphasis = [block.emphasis / math.sqrt(squares[block.view]) for block in blocks]
        self._slack = slack
        self._alphas: dict[int, list[float]] = {}  # of keyed support vectors that left the window
        self._window: list[_Support] = []
        self._turn = 0
        self._stored: Mapping[str, NDArray[Any]] | None = None

    def vector(self, ids: Ids) -> Vector:
        cuts = ids.searchsorted(self._bounds).tolist()
        return self.runs(ids, cuts, range(len(cuts) - 1))

    def runs(self, ids: Ids, cuts: list[int], blocks: Sequence[int]) -> Vector:
        """The runs of `ids` between `cuts`, each valued as the whole of its one of `blocks`."""
        sizes = list(map(sub, cuts[1:], cuts))
        emphasis, slack = self._emphasis, self._slack
        values = [emphasis[b] / math.sqrt(n + slack) for b, n in zip(blocks, sizes, strict=True)]
        return Vector(ids, cuts, sizes, values)

    def margin(self, ids: Ids) -> float:
        """The sum over the views."""
        return sum(self.margins(self.vector(ids)))

    def margins(self, vector: Vector) -> list[float]:
        return self._by_view(self.parts(vector))

    def parts(self, vector: Vector) -> list[float]:
        """What each run of `vector` adds to its view's margin."""
        return list(map(mul, block_sums(self.weights.take(vector.ids), vector.cuts), vector.values))

    def learn(self, ids: Ids, positive: bool, key: int = 0, most: float = C) -> None:
        """A sample with a `key` can be unlearned. `most` caps its alphas until it is revisited."""
        if not (new := self._admit(ids, positive, key, most)):
            return
        window = self._window
        for _ in range(min(REVISITS, len(window))):
            self._turn += 1
            self._step(window[self._turn * _STRIDE % len(window)])
        self._step(new, most)
        window.append(new)
        if len(window) > WINDOW:
            spent = (at for at, support in enumerate(window) if not any(support.alphas))
            old = window.pop(next(spent, 0))
            if old.key and any(old.alphas):
                self._alphas[old.key] = old.alphas

    def nudge(self, ids: Ids, positive: bool, key: int, most: float) -> None:
        """As `learn`, but it is never revisited, so `most` is all that the sample can do."""
        if new := self._admit(ids, positive, key, most):
            self._alphas[key] = new.alphas

    def unlearn(self, ids: Ids, positive: bool, key: int) -> None:
        """Takes out the sample's own part of the weights."""
        self._unpack()
        alphas = self._alphas.pop(key, None)
        for at, support in enumerate(self._window):
            if support.key == key:
                alphas = self._window.pop(at).alphas
                break
        if alphas:
            self._add(self.vector(ids), [-alpha if positive else alpha for alpha in alphas])

    def arrays(self) -> dict[str, NDArray[Any]]:
        self._unpack()
        window = self._window
        return {
            "weights": self.weights,
            "turn": np.array([self._turn], np.int64),
            "keys": np.array([*self._alphas, *(s.key for s in window)], np.uint64),
            "alphas": np.array([*self._alphas.values(), *(s.alphas for s in window)], np.float64),
            "signs": np.array([s.sign for s in window], np.float64),
            "ends": np.cumsum([len(s.vector.ids) for s in window], dtype=np.int64),
            "ids": np.concatenate([np.empty(0, np.uint32), *(s.vector.ids for s in window)]),
        }

    def restore(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        """Scoring reads only the weights, so the rest waits until something is learned."""
        self.weights, self._stored = arrays["weights"], arrays

    def _unpack(self) -> None:
        if (stored := self._stored) is None:
            return
        keys, alphas, signs = (stored[name].tolist() for name in ("keys", "alphas", "signs"))
        old = len(keys) - len(signs)
        self._alphas = dict(zip(keys[:old], alphas[:old], strict=True))
        vectors = map(self.vector, np.split(stored["ids"], stored["ends"])[:-1])
        self._window = list(map(_Support, keys[old:], vectors, signs, alphas[old:]))
        self._turn, self._stored = int(stored["turn"][0]), None

    def _admit(self, ids: Ids, positive: bool, key: int, most: float) -> _Support | None:
        """A sample's first step. None if it is outside the margin."""
        self._unpack()
        new = _Support(key, self.vector(ids), 1.0 if positive else -1.0, [0.0] * self._count)
        return new if self._step(new, most) else None

    def _step(self, support: _Support, most: float = C) -> bool:
        _, vector, sign, alphas = support
        lengths = self._by_view(
            [n * v * v for n, v in zip(vector.sizes, vector.values, strict=True)]
        )
        margins = self.margins(vector)
        whole, scale = COUPLING * sum(margins), sign / (1 + COUPLING * (len(margins) - 1))
        shortfalls = [1 - scale * ((1 - COUPLING) * margin + whole) for margin in margins]
        changes = [
            min(max(shortfall / length, -alpha), most - alpha) if length else 0.0
            for shortfall, length, alpha in zip(shortfalls, lengths, alphas, strict=True)
        ]
        if max(map(abs, changes)) < _NEGLIGIBLE:
            return False
        alphas[:] = map(float.__add__, alphas, changes)
        self._add(vector, [change * sign for change in changes])
        return True

    def _add(self, vector: Vector, amounts: list[float]) -> None:
        steps = [amounts[view] * v for view, v in zip(self.views, vector.values, strict=True)]
        np.add.at(self.weights, vector.ids, np.array(steps, np.float32).repeat(vector.sizes))

    def _by_view(self, by_block: list[float]) -> list[float]:
        sums = [0.0] * self._count
        for view, amount in zip(self.views, by_block, strict=True):
            sums[view] += amount
        return sums
