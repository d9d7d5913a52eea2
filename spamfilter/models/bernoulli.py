"""Multiple-Bernoulli Naïve Bayes for two classes.

A message is the set of its features, and each feature that was ever seen counts: as P(w|c) where
it is present and as 1 - P(w|c) where it is absent. Learning only adds to counts, so it has an exact
inverse, and neither it nor scoring passes over the vocabulary.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from spamfilter.features.hash_space import Ids
from spamfilter.models.blocks import Floats, block_sums

Smoothing = Literal["laplace", "collection"]

# Absent features come in correlated heaps, such as every header of a mailing list, so the textbook
# overrates them: at full weight they ranked the two large corpora a fifth worse than at this one.
ABSENT_WEIGHT = 0.25
DOUBT = 5.0  # log-odds: with less evidence than this, a group's score stays weak

_STATE = ("messages", "counts", "tally", "lengths")
_STEP = 256  # class frequencies by which the tally grows
_TINY = 1e-30


class LogOdds(Struct, frozen=True):
    groups: list[float]
    present: Floats  # each feature's log-odds
    totals: list[float]  # what each group's were divided by


def laplace(df: Any, nc: Any, alpha: float = 1.0) -> Any:
    """P(w|c) for a feature in `df` of a class's `nc` messages."""
    return (df + alpha) / (nc + 2 * alpha)


def collection(df: Any, nc: Any, nw: Any, n: Any, mu: float) -> Any:
    """P(w|c), drawn towards the feature's share of all mail: `nw` messages out of `n`."""
    return (df + nw * (mu / n)) / (nc + mu)


class Bernoulli:
    """Ids below `size`. Each of `starts` begins a group of ids that is a model of its own.

    `strength` is alpha for Laplace smoothing and mu for collection smoothing.
    """

    def __init__(
        self,
        size: int,
        smoothing: Smoothing = "collection",
        strength: float = 1.0,
        starts: Sequence[int] = (0,),
    ) -> None:
        self.smoothing, self.strength = smoothing, strength
        self.bounds = np.array([*starts, size], np.uint32)
        self.messages = np.zeros(2, np.int64)  # ham, spam
        self.counts = np.zeros((size, 2), np.uint32)  # the messages of each class with a feature
        # For each class frequency, class and group: how many features have it, and their summed Nw.
        self.tally = np.zeros((2, _STEP, 2, len(starts)), np.int64)
        self.lengths = np.zeros(len(starts), np.int64)  # each group's features in all messages

    def learn(self, ids: Ids, spam: bool) -> None:
        """`ids` are sorted and distinct. Those from `size` on are ignored."""
        self._count(ids, int(spam), 1)

    def unlearn(self, ids: Ids, spam: bool) -> None:
        self._count(ids, int(spam), -1)

    def log_odds(self, ids: Ids) -> float:
        """The textbook's log P(spam|message) / P(ham|message). 0 until both classes are known."""
        ham, spam = self.messages.tolist()
        if not (ham and spam):
            return 0.0
        present, lacking, _ = self.evidence(ids)
        return float(present.sum() + self.absent().sum() - lacking.sum() + np.log(spam / ham))

    def scores(self, ids: Ids) -> LogOdds:
        """Each group's log-odds as a share of all its evidence, from -1 (ham) to 1 (spam).

        Plain log-odds grow with a message's length, and a short one lacks so many features that
        it looks like the class with the shorter mail. So what it lacks is scaled to its length.
        """
        cuts = ids.searchsorted(self.bounds).tolist()
        return self.scores_on(ids, cuts, range(len(cuts) - 1))

    def scores_on(self, ids: Ids, cuts: list[int], groups: Sequence[int]) -> LogOdds:
        """`scores` on the runs of `ids` between `cuts`. Each run lies in its one of `groups`."""
        if not all(self.messages.tolist()):
            return LogOdds([0.0] * len(groups), np.zeros(cuts[-1]), [DOUBT] * len(groups))
        evidence = self.evidence(ids[: cuts[-1]])
        shares, totals, usual = [], [], self._absent_per_feature
        for at, (present, lacking, weight) in enumerate(block_sums(evidence, cuts)):
            absent = ABSENT_WEIGHT * (usual[groups[at]] * (cuts[at + 1] - cuts[at]) - lacking)
            totals.append(weight + abs(absent) + DOUBT)
            shares.append((present + absent) / totals[-1])
        return LogOdds(shares, evidence[0], totals)

    def evidence(self, ids: Ids) -> Floats:
        """Three rows: each feature's log-odds if present, those if absent, and the first's size."""
        slopes, starts, floors = self._lines
        counts = self.counts.take(ids, 0).T
        rows: Floats = slopes.dot(counts)
        rows += starts
        np.maximum(rows, floors, out=rows)
        odds = rows[:2]
        odds /= rows[2:]
        # A feature that was never seen is outside the vocabulary. Collection smoothing gives it 0.
        if self.smoothing == "laplace":
            odds[:, ~counts.any(0)] = 1.0
        np.log(odds, odds)
        np.abs(rows[0], rows[2])
        return rows[:3]

    def absent(self) -> Floats:
        """Each group's log-odds for a message with no feature at all.

        Features of one class frequency are taken together, at their mean Nw. With Laplace
        smoothing that is exact, and with collection smoothing exact to first order in mu/Nc.
        """
        cells = (self.tally[0].ravel() != 0).nonzero()[0]  # far faster on booleans
        number, total = self.tally.reshape(2, -1).take(cells, axis=1)
        groups = len(self.bounds) - 1
        df = cells // (2 * groups)
        cell = cells - df * (2 * groups)
        nc = self.messages.repeat(groups).astype(np.float64).take(cell)
        rest = np.maximum(1 - self._chance(df, nc, total / number), self._least_absent(nc))
        sums = np.bincount(cell, number * np.log(rest), 2 * groups).astype(np.float64)
        return sums[groups:] - sums[:groups]

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: getattr(self, name) for name in _STATE}

    def restore(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        for name in _STATE:
            setattr(self, name, arrays[name])

    @cached_property
    def _absent_per_feature(self) -> list[float]:
        usual_length: Floats = np.maximum(self.lengths, 1) / self.messages.sum()
        return list(map(float, self.absent() / usual_length))

    @cached_property
    def _lines(self) -> tuple[Floats, Floats, Floats]:
        """P(w|spam), 1 - P(w|spam) and the same for ham, as linear functions of a feature's counts.

        Each has a row of slopes, a value at zero and a floor.
        """
        lines = []
        for label, nc in reversed(list(enumerate(self.messages.tolist()))):
            zero = self._chance(0, nc, 0)
            ham, spam = (self._chance(side == label, nc, 1) - zero for side in (0, 1))
            lines += [(ham, spam, zero, _TINY), (-ham, -spam, 1 - zero, self._least_absent(nc))]
        table = np.array(lines)
        return table[:, :2].copy(), table[:, 2:3], table[:, 3:]

    def _chance(self, df: Any, nc: Any, nw: Any) -> Any:
        if self.smoothing == "laplace":
            return laplace(df, nc, self.strength)
        return collection(df, nc, nw, max(sum(self.messages.tolist()), 1), self.strength)

    def _least_absent(self, nc: Any) -> Any:
        """A feature that every message so far has had may still be missing from the next."""
        return laplace(0, nc, self.strength / 2)

    def _count(self, ids: Ids, label: int, step: int) -> None:
        self.messages[label] += step
        for cached in ("_absent_per_feature", "_lines"):
            vars(self).pop(cached, None)
        if self.messages[label] >= self.tally.shape[1]:
            self.tally = np.pad(self.tally, ((0, 0), (0, _STEP), (0, 0), (0, 0)))
        groups = len(self.bounds) - 1
        cuts = ids.searchsorted(self.bounds)
        ids, sizes = ids[: cuts[-1]], cuts[1:] - cuts[:-1]
        self.lengths += sizes * step
        group = np.arange(2 * groups).reshape(2, -1).repeat(sizes, axis=1)
        counts = self.counts.take(ids, axis=0).T.astype(np.int64)
        for sign in (-1, 1):  # take each feature out of the tally, then put it back as changed
            nw = counts[0] + counts[1]
            cells = (counts * (2 * groups) + group).ravel()
            for table, value in zip(self.tally, (np.sign(nw), nw), strict=True):
                np.add.at(table.ravel(), cells, np.concatenate((value, value)) * sign)
            if sign < 0:
                counts[label] += step
        self.counts[:, label][ids] = counts[label]
