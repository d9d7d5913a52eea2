"""Filter methods of feature selection: each feature is rated alone, from counts.

Each gives a merit for every feature of the space, positive when it speaks for spam and negative for
ham. Both classes must have mail. Samples record presence only, so a term frequency is 0 or 1.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from spamfilter.features.hash_space import SIZE
from spamfilter.models.blocks import Floats
from spamfilter.models.classifier import Featured

Merits: TypeAlias = NDArray[np.float32]

BM25_K1, BM25_B = 1.2, 0.75  # the customary values
_BLOCK = 1 << 16  # features rated at a time, which keeps the temporary arrays small


def information_gain(ham: Sequence[Featured], spam: Sequence[Featured]) -> Merits:
    """The mutual information of the feature and the class, in nats."""
    hams, spams = len(ham), len(spam)

    def entropy(a: Floats, b: Floats) -> Floats:
        """Of a split into a and b messages, times a + b."""
        whole, first, second = (n * np.log(np.maximum(n, 1)) for n in (a + b, a, b))
        nats: Floats = whole - first - second
        return nats

    def gain(in_ham: Floats, in_spam: Floats) -> Floats:
        before = entropy(np.array(hams), np.array(spams))
        after = entropy(in_ham, in_spam) + entropy(hams - in_ham, spams - in_spam)
        return np.sign(in_spam * hams - in_ham * spams) * (before - after) / (hams + spams)

    return _merits(gain, _frequencies(ham), _frequencies(spam))


def chi_square(ham: Sequence[Featured], spam: Sequence[Featured]) -> Merits:
    """Pearson's statistic for the two-by-two table of presence and class."""
    hams, spams = len(ham), len(spam)

    def statistic(in_ham: Floats, in_spam: Floats) -> Floats:
        gap, present = in_spam * hams - in_ham * spams, in_ham + in_spam
        margins = present * (hams + spams - present) * hams * spams
        signed: Floats = (hams + spams) * gap * np.abs(gap) / np.maximum(margins, 1)
        return signed

    return _merits(statistic, _frequencies(ham), _frequencies(spam))


def tf_idf(ham: Sequence[Featured], spam: Sequence[Featured]) -> Merits:
    """The feature's mean tf-idf weight in spam less that in ham, with tf at unit length."""
    count = len(ham) + len(spam)
    return _weight_gap(ham, spam, lambda length: length**-0.5, lambda df: np.log(count / df))


def bm25(ham: Sequence[Featured], spam: Sequence[Featured]) -> Merits:
    """The feature's mean BM25 weight in spam less that in ham."""
    count = len(ham) + len(spam)
    usual = sum(len(message.ids) for side in (ham, spam) for message in side) / count
    return _weight_gap(
        ham,
        spam,
        lambda length: (BM25_K1 + 1) / (1 + BM25_K1 * (1 - BM25_B + BM25_B * length / usual)),
        lambda df: np.log1p((count - df + 0.5) / (df + 0.5)),
    )


def _weight_gap(
    ham: Sequence[Featured],
    spam: Sequence[Featured],
    tf: Callable[[int], float],
    idf: Callable[[Floats], Floats],
) -> Merits:
    frequencies, gaps = np.zeros(SIZE, np.float32), np.zeros(SIZE, np.float32)
    for side, sign in ((ham, -1), (spam, 1)):
        for message in side:
            if len(message.ids):
                frequencies[message.ids] += 1
                gaps[message.ids] += sign * tf(len(message.ids)) / len(side)
    return _merits(lambda df, gap: idf(df) * gap, frequencies, gaps)


def _frequencies(messages: Sequence[Featured]) -> Merits:
    frequencies = np.zeros(SIZE, np.float32)  # exact up to 16 million messages
    for message in messages:
        frequencies[message.ids] += 1
    return frequencies


def _merits(merit: Callable[[Floats, Floats], Floats], first: Merits, second: Merits) -> Merits:
    """`merit` of two statistics, for the features that were seen."""
    merits = np.zeros(SIZE, np.float32)
    for start in range(0, SIZE, _BLOCK):
        block = slice(start, start + _BLOCK)
        seen = start + np.flatnonzero((first[block] != 0) | (second[block] != 0))
        merits[seen] = merit(first[seen].astype(np.float64), second[seen].astype(np.float64))
    return merits
