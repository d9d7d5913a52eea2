"""What can be asked of the ledger, and which label a message's votes come to.

Changes carry their own times, so the labels do not depend on the order in which they arrive.
"""

import os
from collections.abc import Iterable
from enum import IntEnum
from hashlib import blake2b
from typing import Literal, TypeAlias

import msgspec
from msgspec import Struct

from spamfilter.categories import is_valid
from spamfilter.rules.overrides import THRESHOLD
from spamfilter.rules.rule import MAX_POINTS, NAME

_ONE_SOURCE = b"one source"


class Rank(IntEnum):
    GUESS = 0  # the filter's own label for unlabelled mail
    PASSIVE = 1  # the message lies in a mailbox, and nobody has objected
    CORRECTION = 2  # a mailbox's user moved it into or out of Junk
    EXPLICIT = 3  # the operator's: `train`, a training folder, HTTP, or TELL in nobody's name


class Vote(Struct, frozen=True, array_like=True, tag="vote"):
    """A source's word on a message. It replaces that source's earlier vote of the same rank."""

    identity: bytes
    source: str  # such as `train`, or the absolute path of a mailbox
    spam: bool
    rank: Rank
    # When the source spoke. A vote that a rescan may cast again must carry the file's time, as
    # only a vote later than a Forget or a Withdraw counts.
    time: float
    correction: bool = False  # near copies are to follow it
    mistake: bool = False  # it contradicts a recorded verdict
    lesson: bytes = b""  # from sample_codec.pack; not needed while the message is learned


class Forget(Struct, frozen=True, array_like=True, tag="forget"):
    """Voids a message's votes up to `time`."""

    identity: bytes
    time: float

    @classmethod
    def of_source(cls, identity: bytes, source: str, time: float) -> "Forget":
        """Voids one source's votes on the message, and leaves the others'."""
        return cls(source_key(identity, source), time)

    @property
    def message(self) -> bytes:
        """The identity of its message, also if it is `of_source`."""
        scoped = self.identity.startswith(_ONE_SOURCE)
        return self.identity[len(_ONE_SOURCE) + 16 :] if scoped else self.identity


def source_key(identity: bytes, source: str) -> bytes:
    """Stands for a source's votes on a message, and is kept and shared like any identity."""
    return _ONE_SOURCE + blake2b(os.fsencode(source), digest_size=16).digest() + identity


class Withdraw(Struct, frozen=True, array_like=True, tag="withdraw"):
    """Voids a source's votes up to `time`."""

    source: str
    time: float


class Addresses(Struct, frozen=True, array_like=True, tag="addresses"):
    """Replaces the list of a mailbox's addresses, unless the ledger has a later one.

    They are in lower case and without +detail. The mailbox's own comes first, and mailboxes with
    the same first address are one person's.
    """

    source: str
    addresses: tuple[str, ...]
    time: float


class Listed(Struct, frozen=True, array_like=True, tag="listed"):
    """Allows or blocks a sender, unless the ledger has a later word on the same two."""

    sender: str
    recipient: str  # an address, a domain, or empty for everyone
    kind: Literal["allow", "block", ""]  # empty once the entry is removed
    time: float


class Override(Struct, frozen=True, array_like=True, tag="override"):
    """Sets a rule's points or the threshold, unless the ledger has a later word on it."""

    name: str  # as in rules/overrides.py
    value: float | None  # None once the files count again
    time: float

    @property
    def order(self) -> tuple[float, bool, float]:
        """Of two with one name, the greater counts."""
        return self.time, self.value is not None, self.value or 0.0

    @property
    def is_sound(self) -> bool:
        if self.name == THRESHOLD:
            return self.value is None or 0 < self.value <= MAX_POINTS
        return bool(NAME.fullmatch(self.name)) and abs(self.value or 0) <= MAX_POINTS


# By hand, by a move to its folder, by a move out of that, or no longer anything.
FilingKind: TypeAlias = Literal["taught", "moved", "rejected", ""]


class Filing(Struct, frozen=True, array_like=True, tag="filing"):
    """A source's word on whether a message is in one of the site's categories. The latest counts.

    Forget and Withdraw void it as they do a vote.
    """

    identity: bytes
    source: str
    category: str
    kind: FilingKind
    time: float
    lesson: bytes = b""  # from sample_codec.pack, with the ids of features/topic.py

    @property
    def is_example(self) -> bool:
        return self.kind in ("taught", "moved")

    @property
    def is_sound(self) -> bool:
        return is_valid(self.category) and bool(self.kind) == bool(self.lesson)


class Erase(Struct, frozen=True, array_like=True, tag="erase"):
    """Removes and voids all that names a person, up to `time`. See erased.py for the marks."""

    marks: tuple[bytes, ...]
    time: float


Change: TypeAlias = Vote | Forget | Withdraw | Addresses | Listed | Override | Filing | Erase

encode = msgspec.msgpack.Encoder().encode
decode = msgspec.msgpack.Decoder(Change).decode


def decide(votes: Iterable[Vote]) -> Vote | None:
    """The vote that gives the site's label.

    The operator's last word counts. Otherwise each mailbox has one say, its move if it made one,
    and the larger side wins, or ham if they are equal. Guesses count last.
    """
    votes = sorted(votes, key=lambda vote: vote.rank)
    if taught := [vote for vote in votes if vote.rank == Rank.EXPLICIT]:
        return max(taught, key=lambda vote: (vote.time, not vote.spam, vote.source))
    voters = list({vote.source: vote for vote in votes if vote.rank > Rank.GUESS}.values()) or votes
    spam = 2 * sum(vote.spam for vote in voters) > len(voters)
    return max(
        (vote for vote in voters if vote.spam == spam),
        key=lambda vote: (vote.rank, vote.correction, vote.time, vote.source),
        default=None,
    )


# So few messages were picked by hand, most likely because the filter got them wrong. A guess.
FEW = 10


def is_urgent(batch: list[Change]) -> bool:
    """Whether scans are to follow at once: a person has corrected, forgotten, or picked a few."""
    return any(
        not isinstance(change, Vote)
        or change.correction
        or (change.rank >= Rank.CORRECTION and len(batch) <= FEW)
        for change in batch
        if not isinstance(change, Listed | Override | Filing)  # which the model file does not hold
    )
