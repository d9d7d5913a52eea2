"""The senders whose mail a person has junked or rescued, so that their next mail follows."""

import struct
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from numpy.typing import NDArray

from spamfilter.features.sender_keys import LOCATED, PROVEN, SenderKeys, unpack
from spamfilter.models.records import Records
from spamfilter.models.sample import Sample, cite
from spamfilter.verdict import Hit

MAX_MOVES = 500  # for each mailbox, which is 21 KB
_PER_SENDER = 4  # two decide, and two more let a move be taken back
_JUNKED = 2  # one may be a slip, or about that one message
_MARGIN = 3.0  # points by which a message is taken past the threshold
# These two are guesses. The first is for a rescued sender without proof, whom anyone on the same
# network can imitate. The second is how much worse than the rescued mail the rules may find the
# next, before it is taken for the work of somebody who has broken into the account.
_UNPROVEN_POINTS, _WORSE = 5.0, 5.0

_MOVE = struct.Struct("<Qd16s?bd")


class _Move(NamedTuple):
    author: int
    time: float  # when the message arrived
    identity: bytes
    spam: bool
    rule_points: int
    moved: float


class PersonalSenders:
    """Within the limits, the state depends on the moves in force and not on their order."""

    def __init__(self) -> None:
        self._mailboxes = Records()  # each one's moves, sorted

    def learn(self, mailbox: int, sample: Sample, deliberate: bool, sender: bytes) -> None:
        if not (mailbox and deliberate and (keys := unpack(sender))):
            return
        new = _move(keys, sample)
        moves = sorted({new, *self._moves(mailbox)})
        same = [move for move in moves if move.author == new.author]
        if len(same) > _PER_SENDER:
            moves.remove(same[0])
        elif len(moves) > MAX_MOVES:
            moves.remove(_least_needed(moves, new))
        self._store(mailbox, moves)

    def unlearn(self, mailbox: int, sample: Sample, deliberate: bool, sender: bytes) -> None:
        if mailbox and deliberate and (keys := unpack(sender)):
            gone = _move(keys, sample)
            self._store(mailbox, [move for move in self._moves(mailbox) if move != gone])

    def hit(
        self, mailbox: int, keys: SenderKeys, score: float, rule_points: float, threshold: float
    ) -> Hit | None:
        """`score` is the message's so far, and `rule_points` the part from tunable rules."""
        record, author = bytes(self._mailboxes.get(mailbox)), keys.author.to_bytes(8, "little")
        at, moves = record.find(author), []
        while at >= 0 and at % _MOVE.size == 0 and record.startswith(author, at):
            moves.append(_Move._make(_MOVE.unpack_from(record, at)))
            at += _MOVE.size
        if not moves:
            return None
        basis = f"last {cite(moves[-1].moved, moves[-1].identity)}"
        if sum(move.spam for move in moves[-_JUNKED:]) == _JUNKED:
            points = max(threshold + _MARGIN - score, 0.0)
            return Hit("SENDER_JUNKED", points, "You marked this sender's mail as spam", basis)
        if moves[-1].spam or not keys.flags & (PROVEN | LOCATED):
            return None
        if rule_points > max(move.rule_points for move in moves if not move.spam) + _WORSE:
            return None
        points = min(threshold - _MARGIN - score, 0.0)
        if not keys.flags & PROVEN:
            points = max(points, -_UNPROVEN_POINTS)
        return Hit("SENDER_RESCUED", points, "You marked this sender's mail as not spam", basis)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return self._mailboxes.arrays()

    @classmethod
    def restore(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """The arrays are neither copied nor ever written to."""
        senders = cls()
        senders._mailboxes = Records(arrays)
        return senders

    def _moves(self, mailbox: int) -> list[_Move]:
        return [*map(_Move._make, _MOVE.iter_unpack(self._mailboxes.get(mailbox)))]

    def _store(self, mailbox: int, moves: list[_Move]) -> None:
        self._mailboxes.put(mailbox, b"".join([_MOVE.pack(*move) for move in moves]))


def _move(keys: SenderKeys, sample: Sample) -> _Move:
    points = round(min(max(sum(sample.rules.values()), 0), 127))
    identity, moved = sample.identity.ljust(16, b"\0"), sample.labels_in_force[0].time
    return _Move(keys.author, sample.time, identity, sample.spam, points, moved)


def _least_needed(moves: list[_Move], new: _Move) -> _Move:
    """The oldest, but first of senders junked only once: most spam never comes twice from one."""
    counts = Counter(move.author for move in moves)
    return min(moves, key=lambda x: (x == new or not x.spam or counts[x.author] > 1, x.time))
