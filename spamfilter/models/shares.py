"""Each mailbox's bounded share of the site's models.

A sample is *lone* if only a mailbox or two stand behind its label, and either moved it or go
against the models. Each person's lone samples are learned a little, up to a limit.
"""

from collections import Counter
from enum import IntEnum
from typing import NamedTuple

import msgspec
import numpy as np

from spamfilter.models.arrays import NONE, Arrays
from spamfilter.models.sample import Sample

# A person's limit of ham and of spam: so many samples, and this share of all that the class has.
# Samples that go against the models have a small limit of their own. All were chosen with
# benchmarks.poisoning on the SpamAssassin corpus.
LIMITS = ((5, 0.005), (15, 0.03))
_AGAINST_LIMIT = (3, 0.001)
# For each of a person's other lone ham and spam, so many may go against the models. Spam is often
# missed by far, but good mail is seldom flagged by far.
_USUAL = (0.25, 1.0)
_RECENT = 64  # learned lone samples whose features are kept, so that they can be taken back
# A mailbox disagrees with everyone once so many of its labels go against the others or the models,
# and so many times the mean of the other mailboxes. Both are guesses.
_DISSENT, _OUTLIER = 20, 5


class Reach(IntEnum):
    """How far a sample gets into the site's models."""

    NONE = 0
    SVM = 1  # a small step. In naive Bayes, one sample carries its near copies along for everyone
    ALL = 2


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
        self._counts: Counter[_Lone] = Counter()
        self._recent: dict[int, tuple[bytes, bytes]] = {}  # identity and features, oldest first
        self._dissent: set[tuple[int, int]] = set()  # a mailbox and a sample's key

    def arrays(self) -> Arrays:
        return self._stored or {
            "withheld": np.array(self.withheld, np.int64),
            "lone": np.array([(k, *v) for k, v in self._lone.items()], np.uint64).reshape(-1, 5),
            "recent": np.frombuffer(msgspec.msgpack.encode(self._recent), np.uint8),
            "dissent": np.array(sorted(self._dissent), np.uint64).reshape(-1, 2),
        }

    def is_lone(self, sample: Sample) -> bool:
        self._unpack()
        return sample.key in self._lone

    def admit(
        self, sample: Sample, person: int, learned: int, against: bool, reach: Reach
    ) -> Reach:
        """Notes a lone sample, which gets `reach` or none. `learned` is the size of its class."""
        self._unpack()
        floor, share = _AGAINST_LIMIT if against else LIMITS[sample.spam]
        taken = sum(self._counts[_Lone(person, sample.spam, it, against)] for it in Reach if it)
        if taken >= floor + share * learned or self.is_contrary(person, sample.spam):
            reach = Reach.NONE
        self._note(sample, _Lone(person, sample.spam, reach, against))
        if reach:
            self._recent[sample.key] = sample.identity, sample.ids.tobytes()
            if len(self._recent) > _RECENT:
                del self._recent[next(iter(self._recent))]
        return reach

    def regretted(self, person: int, spam: bool) -> list[Sample]:
        """Enough of a contrary person's recently learned samples for them to be unlearned.

        Those that a new site learned in full stay, as it has little else.
        """
        if not self.is_contrary(person, spam):
            return []
        return [
            Sample(identity, spam, 0.0, np.frombuffer(ids, np.uint32), 0, {})
            for key, (identity, ids) in self._recent.items()
            if self._lone[key][:2] == (person, spam) and self._lone[key].reach < Reach.ALL
        ]

    def withhold(self, sample: Sample) -> Reach:
        """For a lone sample that was learned. Gives the reach that it had."""
        lone, reach = self._lone[sample.key], self.release(sample)
        self._note(sample, lone._replace(reach=Reach.NONE))
        return reach

    def junkers(self) -> set[int]:
        """The people who have lone spam."""
        self._unpack()
        return {lone.person for lone, count in self._counts.items() if lone.spam and count}

    def is_contrary(self, person: int, spam: bool) -> bool:
        """Whether too many of this person's lone samples of a class go against the models."""
        self._unpack()
        others, against = (
            sum(self._counts[_Lone(person, spam, reach, flag)] for reach in Reach)
            for flag in (False, True)
        )
        return against > _USUAL[spam] * others + _AGAINST_LIMIT[0]

    def release(self, sample: Sample) -> Reach:
        """Forgets any sample, and gives the reach that it had."""
        self._unpack()
        if (lone := self._lone.pop(sample.key, None)) is None:
            return Reach.ALL
        self._counts[lone] -= 1
        self._recent.pop(sample.key, None)
        self.withheld[sample.spam] -= lone.reach < Reach.ALL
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

    def _note(self, sample: Sample, lone: _Lone) -> None:
        self._lone[sample.key] = lone
        self._counts[lone] += 1
        self.withheld[sample.spam] += lone.reach < Reach.ALL

    def _unpack(self) -> None:
        if stored := self._stored:
            self._lone = {key: _Lone(*rest) for key, *rest in stored["lone"].tolist()}
            self._counts = Counter(self._lone.values())
            self._dissent = set(map(tuple, stored["dissent"].tolist()))
            kind = dict[int, tuple[bytes, bytes]]
            self._recent = msgspec.msgpack.decode(stored["recent"].tobytes(), type=kind)
            self._stored = NONE
