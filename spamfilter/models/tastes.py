"""Each person's taste in bulk mail, as bounded points on top of the site's score.

A mailbox that has moved bulk mail gets a small linear model over the named features, folded into
2,080 buckets. It learns by passive-aggressive steps (Crammer and others, 2006): a move takes the
message's margin to 1 or -1, and mail that is read and kept takes back any margin above 0. Personal
mail and posts to discussion lists are neither learned nor scored.
"""

import math
import struct
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from spamfilter.features import hash_space
from spamfilter.features.hash_space import Ids
from spamfilter.features.sender_keys import BULK, SenderKeys, unpack
from spamfilter.models.records import Records
from spamfilter.models.sample import Sample
from spamfilter.verdict import Hit

# Bulk mail that most people keep scores far below 0, so it takes many points to stop it for one.
# Few go the other way, as anyone can imitate a newsletter.
MAX_POINTS, MAX_CREDIT = 15.0, 5.0
# These two were chosen with benchmarks.tastes.
_POINTS = 40.0  # for a margin of 1
_NOISE = 0.3  # a margin that unrelated mail reaches by chance
# A few moves cannot tell a taste from what all bulk mail shares, least of all on a new site.
_PER_MOVE = 1.5  # points against a message, at most
_FURTHEST = 3.0  # points past the threshold, so that a taste files mail and does not refuse it
_SUSPECT = 10.0  # points from rules, at which no liking speaks for a message

_SHIFT = np.array(9, np.uint32)
_BUCKETS = hash_space.NAMED_SIZE >> int(_SHIFT)
_ENDS = np.array(hash_space.BOUNDS[2:4], np.uint32)  # of headers with formatting, and of the body
_MEMORY = 1000  # messages, over which the site's usual bulk mail is averaged
_UNDOABLE = 32  # moves

# A record is the scale of the weights, the bias and the number of moves in force; a byte for each
# weight; and the latest moves, each as its message and its step.
_HEAD, _STEP = struct.Struct("<ffI"), struct.Struct("<If")
_STEPS_AT = _HEAD.size + _BUCKETS

_Vector = NDArray[np.float64]


class Tastes:
    def __init__(self) -> None:
        self._mailboxes = Records()
        # What all bulk mail has in common says nothing of a taste, so steps leave it out.
        self._usual: _Vector = np.zeros(_BUCKETS)
        self._seen = 0

    def learn(self, mailbox: int, sample: Sample, deliberate: bool, sender: bytes) -> None:
        if not _is_bulk(sender):
            return
        vector = _vector(sample.ids)
        if mailbox and deliberate:
            taste = _Taste(self._mailboxes.get(mailbox))
            sign = 1 if sample.spam else -1
            change = sign * max(1 - sign * taste.margin(vector), 0)
            taste.moves += 1
            taste.steps = [*taste.steps, (sample.key & 0xFFFFFFFF, change)][-_UNDOABLE:]
            taste.shift(vector, self._usual, change)
            self._mailboxes.put(mailbox, taste.record())
        elif not sample.spam:
            if record := self._mailboxes.get(mailbox):
                taste = _Taste(record)
                if (margin := taste.margin(vector)) > 0:
                    taste.shift(vector, self._usual, -margin)
                    self._mailboxes.put(mailbox, taste.record())
            self._seen = min(self._seen + 1, _MEMORY)
            self._usual = self._usual + (vector - self._usual) / self._seen

    def unlearn(self, mailbox: int, sample: Sample, deliberate: bool, sender: bytes) -> None:
        """Takes back a recent move's step. How other samples adapted stays until a rebuild."""
        if not (deliberate and _is_bulk(sender) and (record := self._mailboxes.get(mailbox))):
            return
        taste = _Taste(record)
        if step := next((x for x in taste.steps if x[0] == sample.key & 0xFFFFFFFF), None):
            taste.steps.remove(step)
            taste.shift(_vector(sample.ids), self._usual, -step[1])
        elif taste.moves == len(taste.steps):
            return  # it was never learned
        taste.moves -= 1
        self._mailboxes.put(mailbox, taste.record() if taste.moves else b"")

    def hit(
        self,
        mailbox: int,
        keys: SenderKeys,
        ids: Ids,
        score: float,
        rule_points: float,
        threshold: float,
    ) -> Hit | None:
        """`score` is the message's so far, and `rule_points` the part from tunable rules."""
        if not (keys.flags & BULK and (record := self._mailboxes.get(mailbox))):
            return None
        cut, end = ids.searchsorted(_ENDS).tolist()
        if not 0 < cut < end:
            return None
        scale, bias, moves = _HEAD.unpack_from(record)
        weights = np.frombuffer(record, np.int8, _BUCKETS, _HEAD.size).take(ids[:end] >> _SHIFT)
        head, body = np.add.reduceat(weights, (0, cut), dtype=np.int32).tolist()
        margin = scale * (head / math.sqrt(cut) + body / math.sqrt(end - cut)) + bias
        most = min(MAX_POINTS, _PER_MOVE * moves, threshold + _FURTHEST - score)
        points = min((abs(margin) - _NOISE) * _POINTS, most if margin > 0 else MAX_CREDIT)
        if points <= 0:
            return None
        basis = f"in {moves} of their bulk messages"
        if margin > 0:
            return Hit("TASTE_SPAM", points, "Resembles bulk mail that you marked as spam", basis)
        if rule_points >= _SUSPECT:
            return None
        return Hit("TASTE_HAM", -points, "Resembles bulk mail that you wanted", basis)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return self._mailboxes.arrays() | {"usual": self._usual, "seen": np.array([self._seen])}

    @classmethod
    def restore(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """The arrays are neither copied nor ever written to."""
        tastes = cls()
        tastes._mailboxes = Records(arrays)
        tastes._usual, tastes._seen = arrays["usual"], int(arrays["seen"][0])
        return tastes


class _Taste:
    """One mailbox's record, opened for a change."""

    def __init__(self, record: bytes | memoryview) -> None:
        record = record or bytes(_STEPS_AT)
        scale, self.bias, self.moves = _HEAD.unpack_from(record)
        self.weights: _Vector = np.frombuffer(record, np.int8, _BUCKETS, _HEAD.size) * scale
        self.steps: list[tuple[int, float]] = [*_STEP.iter_unpack(record[_STEPS_AT:])]

    def margin(self, vector: _Vector) -> float:
        return _dot(self.weights, vector) + float(self.bias)

    def shift(self, vector: _Vector, usual: _Vector, change: float) -> None:
        """Changes the margin of `vector` by so much, and leaves that of `usual` as it is."""
        step = vector - usual
        # Without this, messages would resemble each other for being long.
        for part in np.split(step, [int(_ENDS[0] >> _SHIFT)]):
            part -= part.mean()
        # A message that is hardly unusual gets a short step, and not a huge one.
        step *= change / max(_dot(step, step), 1.0)
        self.weights = self.weights + step
        self.bias -= _dot(step, usual)

    def record(self) -> bytes:
        scale = max(float(np.abs(self.weights).max()), 1e-6) / 127
        weights = np.rint(self.weights / scale).astype(np.int8).tobytes()
        steps = b"".join([_STEP.pack(*step) for step in self.steps])
        return _HEAD.pack(scale, self.bias, self.moves) + weights + steps


def _is_bulk(sender: bytes) -> bool:
    keys = unpack(sender)
    return bool(keys and keys.flags & BULK)


def _vector(ids: Ids) -> _Vector:
    """Counts by bucket, scaled so that a long body does not drown the headers."""
    vector = np.zeros(_BUCKETS)
    for part in np.split(ids, ids.searchsorted(_ENDS))[:2]:
        vector += np.bincount(part >> _SHIFT, minlength=_BUCKETS) / math.sqrt(len(part) or 1)
    return vector


def _dot(a: _Vector, b: _Vector) -> float:
    """Not by BLAS, whose rounding depends on the processor: nodes must agree."""
    return float((a * b).sum())
