"""The embedded method of feature selection: logistic regression with an L1 penalty."""

from collections.abc import Sequence
from math import tanh

import numpy as np

from spamfilter.features.hash_space import SIZE
from spamfilter.models.classifier import Featured, interleaved
from spamfilter.models.selection.filters import Merits

PASSES = 2
# A feature has no weight until the errors that it could explain add up to this, so one message,
# however odd, cannot put its features in the model.
PENALTY = float(PASSES)
RATE = 0.05  # a guess: small, since thousands of a message's features move together
MAX_PER_CLASS = 5000  # evenly spread; bounds the time at a few seconds


def l1_weights(ham: Sequence[Featured], spam: Sequence[Featured]) -> Merits:
    """The model's weights, most of which are zero. It is fitted by FTRL-Proximal, which reads
    one message at a time and gives exact zeros."""
    pull, squares = np.zeros(SIZE, np.float32), np.zeros(SIZE, np.float32)
    for is_spam, position in interleaved(len(ham), len(spam), MAX_PER_CLASS) * PASSES:
        ids = (spam if is_spam else ham)[position].ids.astype(np.intp)
        old_pull, old_squares = pull[ids], squares[ids]
        weights = _weights(old_pull, old_squares)
        gradient = (1 + tanh(float(weights.sum()) / 2)) / 2 - is_spam
        squares[ids] = new_squares = old_squares + gradient**2
        step = (np.sqrt(new_squares) - np.sqrt(old_squares)) / RATE
        pull[ids] = old_pull + gradient - step * weights
    return _weights(pull, squares)


def _weights(pull: Merits, squares: Merits) -> Merits:
    weights: Merits = (pull.clip(-PENALTY, PENALTY) - pull) * RATE / (1 + np.sqrt(squares))
    return weights
