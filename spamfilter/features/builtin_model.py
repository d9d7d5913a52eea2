"""The built-in model: what a text reads like, before the site has trained anything.

Each word and word pair has a weight for each category, and the likely categories decide between
spam and ham. `python -m examples.build` makes the weights from the project's example messages.
"""

import math
import re
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from spamfilter.features import words
from spamfilter.features.hash_space import Ids
from spamfilter.features.tokens import Tokens, pairs, tokenise

FILE = Path(__file__).with_name("builtin_model.npz")
HONEST_KINDS = ("personal", "discussion", "transactional", "marketing", "automatic")
SPAM_KINDS = ("fraud", "phishing", "solicitation")
BITS = 21
# Characters of text. A message says what it wants at its start, and further on come footers.
_READ = 1000
SLACK = 20  # a text counts as so many known terms longer than it is, so a few words say little
_SHIFT = np.array(32 - BITS, np.uint32)
_MIX = np.array(0x85EBCA6B, np.uint32)
_ZEROS = bytes.maketrans(b"123456789", b"000000000")
_ADDRESS = re.compile(r"(?:https?://|www\.|@)\S*")
SUBJECT_TAGS = re.compile(r"(?>\s*(?:\[[^\]]*\]|re:|fwd?:))*+", re.I)

Odds: TypeAlias = NDArray[np.float64]  # one for each category, in no particular unit


class Terms(NamedTuple):
    tokens: Tokens
    ids: Ids  # of each token, and then of each pair of words


def terms(name: str, subject: str, text: str) -> Terms:
    """Numbers count by their shape, and addresses not at all."""
    subject = SUBJECT_TAGS.sub("", subject[:200], 1)
    line = words.prose(f"{name[:100]} {subject} {_ADDRESS.sub(' ', text[:_READ])}")
    tokens = tokenise(b"word " + line.translate(_ZEROS))
    hashes = tokens.hashes
    return Terms(tokens, np.concatenate((hashes, pairs(hashes[1:]))) * _MIX >> _SHIFT)


class Reading(NamedTuple):
    spam: float  # the log-odds of spam, roughly
    category: str  # the likeliest on the side that `spam` favours, such as phishing/bank
    honest_kind: str  # the top level of the likeliest honest category
    odds: Odds


class BuiltinModel:
    def __init__(self, path: Path = FILE) -> None:
        with np.load(path) as stored:
            self.categories: list[str] = stored["categories"].tolist()
            # Row 0 is for unknown terms. The columns are the categories, the honest ones first.
            self._weights, self._scale = stored["weights"], stored["scale"].item()
            self._intercepts, ids = stored["intercepts"], stored["ids"]
        self._honest = sum(name.startswith(HONEST_KINDS) for name in self.categories)
        self._sides = np.array([0, self._honest])
        self._rows = np.zeros(1 << BITS, np.uint16)
        self._rows[ids] = np.arange(1, len(ids) + 1)

    def read(self, found: Terms) -> Reading:
        rows = self._rows.take(found.ids)
        rows[0] = 0  # the first token is the field's name, and no word of the text
        rows.sort()
        rows = rows[1:].compress(rows[1:] != rows[:-1])  # each once, and none unknown
        sums = np.add.reduce(self._weights.take(rows, 0), 0, np.int32)
        odds = np.exp(sums * (self._scale / math.sqrt(len(rows) + SLACK)) + self._intercepts)
        honest, unwanted = np.add.reduceat(odds, self._sides).tolist()
        likeliest = odds[: self._honest].argmax()
        return Reading(
            math.log(unwanted) - math.log(honest),
            self.categories[
                likeliest if honest >= unwanted else self._honest + odds[self._honest :].argmax()
            ],
            self.categories[likeliest].partition("/")[0],
            odds,
        )

    def telling_words(self, found: Terms, category: str, count: int) -> list[str]:
        """The words of a text that speak most for a category."""
        rows = self._rows.take(found.ids[1 : len(found.tokens.hashes)])
        weights = self._weights[rows, self.categories.index(category)]
        words = found.tokens.text.split()
        order = weights.argsort(kind="stable")[: -3 * count : -1].tolist()
        best = [*dict.fromkeys([words[at + 1] for at in order])][:count]
        return [word[:60].decode("utf-8", "ignore") for word in best]
