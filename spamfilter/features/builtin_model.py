"""The built-in model: what a text reads like, before the site has trained anything.

It is a set of logistic regressions on words and word pairs: one for spam against ham, and one for
each category. `python -m examples.build` makes the weights from the project's example messages.
"""

import math
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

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
_SUBJECT_TAGS = re.compile(r"(?:\s*(?:\[[^\]]*\]|re:|fwd?:))*+", re.I)


class Terms(NamedTuple):
    tokens: Tokens
    ids: Ids  # of each token, and then of each pair of words


def terms(name: str, subject: str, text: str) -> Terms:
    """Numbers count by their shape, and addresses not at all."""
    subject = _SUBJECT_TAGS.sub("", subject[:200], 1)
    line = words.prose(f"{name[:100]} {subject} {_ADDRESS.sub(' ', text[:_READ])}")
    tokens = tokenise(b"word " + line.translate(_ZEROS))
    hashes = tokens.hashes
    return Terms(tokens, np.concatenate((hashes, pairs(hashes[1:]))) * _MIX >> _SHIFT)


class Reading(NamedTuple):
    spam: float  # roughly, the log-odds of spam
    category: str  # the likeliest, such as phishing/bank
    honest_kind: str  # the top level of the likeliest honest category


class BuiltinModel:
    def __init__(self, path: Path = FILE) -> None:
        with np.load(path) as stored:
            self.categories: list[str] = stored["categories"].tolist()
            # Row 0 is for unknown terms. Column 0 is for spam, and the others are for the
            # categories, the honest ones first.
            self._weights, self._scales = stored["weights"], stored["scales"]
            self._intercepts, ids = stored["intercepts"], stored["ids"]
        self._honest = sum(name.startswith(HONEST_KINDS) for name in self.categories)
        self._rows = np.zeros(1 << BITS, np.uint16)
        self._rows[ids] = np.arange(1, len(ids) + 1)

    def read(self, found: Terms) -> Reading:
        rows = self._rows.take(found.ids)
        rows[0] = 0  # the first token is the field's name, and no word of the text
        rows.sort()
        rows = rows[1:].compress(rows[1:] != rows[:-1])  # each once, and none unknown
        sums = self._weights.take(rows, 0).sum(0, np.int32)
        scaled = sums * (self._scales / math.sqrt(len(rows) + SLACK)) + self._intercepts
        spam, *odds = scaled.tolist()
        honest, unwanted = max(odds[: self._honest]), max(odds[self._honest :])
        return Reading(
            # The categories make other mistakes than the one regression, so both have a say.
            min(spam / 2 + (unwanted - honest) / 4, spam + 1),
            self.categories[odds.index(max(honest, unwanted))],
            self.categories[odds.index(honest)].partition("/")[0],
        )

    def spam_words(self, found: Terms, count: int) -> list[str]:
        """The words of a text that speak most for spam."""
        ids = found.ids[1 : len(found.tokens.hashes)]
        order = (-self._weights[self._rows.take(ids), 0]).argsort(kind="stable")[: 3 * count]
        names = [found.tokens.name(at + 1).partition(":")[2] for at in order.tolist()]
        return list(dict.fromkeys(names))[:count]
