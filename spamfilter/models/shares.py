"""Each mailbox's bounded share of the site's models.

A sample is *lone* if only a mailbox or two stand behind its label, and either moved it or go
against the models. Each person's lone samples are learned up to a limit, and the rest are withheld.
"""

from collections import Counter
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from spamfilter.models.arrays import NONE, Arrays
from spamfilter.models.sample import Sample

# A person's limit in each class: so many samples, and this share of all that the class has. Both
# were chosen with benchmarks.poisoning on the SpamAssassin corpus.
FLOOR, SHARE = 5, 0.01
_AGAINST_COST = 3  # in samples, for one that goes against the models
# A mailbox disagrees with everyone once so many of its labels go against the others or the models,
# and so many times the mean of the other mailboxes. Both are guesses.
_DISSENT, _OUTLIER = 20, 5


class Reach(IntEnum):
    """How far a sample gets into the site's models."""

    NONE = 0
    SVM = 1  # a small step. Naive Bayes has no such thing: one sample undoes its surest features
    GENTLE = 2  # that step, naive Bayes and the calibration
    ALL = 3


class _Lone(NamedTuple):
    person: int
    spam: bool
    reach: int
    against: bool  # the models were sure of the other label


class Shares:
    def __init__(self, arrays: Arrays = NONE) -> None:
        """Scoring needs none of it, so the arrays wait until something is learned."""
        self._stored = arrays
        self.withheld: list[int] = arrays["withheld"].tolist() if arrays else [0, 0]  # from Bayes
        self._lone: dict[int, _Lone] = {}  # by the sample's key
        self._spent: Counter[tuple[int, bool]] = Counter()  # by person and class
        self._dissent: set[tuple[int, int]] = set()  # a mailbox and a sample's key

    def arrays(self) -> Arrays:
        return self._stored or {
            "withheld": np.array(self.withheld, np.int64),
            "lone": np.array([(k, *v) for k, v in self._lone.items()], np.uint64).reshape(-1, 5),
            "dissent": np.array(sorted(self._dissent), np.uint64).reshape(-1, 2),
        }

    def is_lone(self, sample: Sample) -> bool:
        self._unpack()
        return sample.key in self._lone

    def admit(self, sample: Sample, person: int, learned: int, against: bool) -> Reach:
        """Notes a lone sample. `learned` is the size of its class."""
        self._unpack()
        reach = Reach.SVM if against else Reach.GENTLE
        if self._spent[person, sample.spam] >= FLOOR + SHARE * learned:
            reach = Reach.NONE
        lone = self._lone[sample.key] = _Lone(person, sample.spam, reach, against)
        self._spent[lone[:2]] += _cost(lone)
        self.withheld[sample.spam] += reach < Reach.GENTLE
        return reach

    def release(self, sample: Sample) -> Reach:
        """Forgets any sample, and gives the reach that it had."""
        self._unpack()
        if (lone := self._lone.pop(sample.key, None)) is None:
            return Reach.ALL
        self._spent[lone[:2]] -= _cost(lone)
        self.withheld[sample.spam] -= lone.reach < Reach.GENTLE
        return Reach(lone.reach)

    def set_dissent(self, sample: Sample, mailbox: int, dissents: bool) -> None:
        self._unpack()
        (self._dissent.add if dissents else self._dissent.discard)((mailbox, sample.key))

    def disagreeing(self, mailboxes: int) -> list[int]:
        """The outliers among so many mailboxes."""
        self._unpack()
        counts, total = Counter(mailbox for mailbox, _ in self._dissent), len(self._dissent)
        return [
            mailbox
            for mailbox, count in counts.items()
            if count >= max(_DISSENT, _OUTLIER * (total - count) / max(mailboxes - 1, 1))
        ]

    def _unpack(self) -> None:
        if stored := self._stored:
            self._lone = {key: _Lone(*rest) for key, *rest in stored["lone"].tolist()}
            for lone in self._lone.values():
                self._spent[lone[:2]] += _cost(lone)
            self._dissent = set(map(tuple, stored["dissent"].tolist()))
            self._stored = {}


def _cost(lone: _Lone) -> int:
    return 0 if not lone.reach else _AGAINST_COST if lone.against else 1
