"""From a text's vector to a reading, by the examples that lie nearest to it.

The directions in which examples of one category differ, such as their language, are played down
first. Nearest neighbours are rarely sure of a text that is unlike every example, and so flag less
good mail than a regression does.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from spamfilter.facts import EncoderReading
from spamfilter.features.builtin_model import SPAM_KINDS
from spamfilter.models.neighbours import signature

Vectors: TypeAlias = NDArray[np.floating[Any]]

FILE = "head.npz"
_SHARPNESS = 22  # how much a nearer example outweighs a farther one. From 20 to 30 did alike
_AT_ONCE = 256


def fit(vectors: Vectors, categories: Sequence[str], encoder_id: bytes, path: Path) -> None:
    """`categories` has that of each example's vector."""
    names, places = np.unique(categories, return_inverse=True)
    centres = np.array([vectors[places == at].mean(0) for at in range(len(names))])
    spreads, directions = np.linalg.eigh(np.cov(vectors - centres[places], rowvar=False))
    # Turned back to the encoder's own axes, so that signatures outlast a change of examples.
    whitening = (directions / np.sqrt(spreads + spreads.mean()) @ directions.T).astype(np.float32)
    centre = vectors.mean(0)
    examples = _unit((vectors - centre) @ whitening)
    spam = np.array([name.startswith(SPAM_KINDS) for name in categories])
    odds = []
    for start in range(0, len(examples), _AT_ONCE):
        likeness = examples[start : start + _AT_ONCE] @ examples.T
        np.fill_diagonal(likeness[:, start:], -1)  # each is judged by the others
        odds += _log_odds(likeness, spam).tolist()
    np.savez(
        path,
        centre=centre,
        whitening=whitening,
        examples=examples.astype(np.float16),
        categories=categories,
        spam=spam,
        unit=np.std(odds),  # by which the readings of all encoders have one scale
        encoder_id=np.frombuffer(encoder_id, np.uint8),
    )


class Head:
    def __init__(self, path: Path) -> None:
        with np.load(path) as stored:
            self._centre, self._whitening = stored["centre"], stored["whitening"]
            self._examples = stored["examples"].astype(np.float32)
            self._categories, self._spam = stored["categories"].tolist(), stored["spam"]
            self._unit, self._id = float(stored["unit"]), stored["encoder_id"].tobytes()

    def read(self, vector: Vectors) -> EncoderReading:
        vector = _unit((vector - self._centre) @ self._whitening)
        likeness = self._examples @ vector
        spam = float(_log_odds(likeness, self._spam)) / self._unit
        nearest = np.where(self._spam == (spam > 0), likeness, -1).argmax()
        return EncoderReading(spam, self._categories[nearest], signature(self._id, vector))


def _unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled


def _log_odds(likeness: Vectors, spam: NDArray[np.bool_]) -> Vectors:
    weights = np.exp(_SHARPNESS * likeness)
    odds: Vectors = np.log(weights[..., spam].mean(-1) / weights[..., ~spam].mean(-1))
    return odds
