"""Each person's taste in bulk mail, as bounded points on top of the site's score.

A move speaks for the rest of its publisher's bulk mail. For other publishers, a mailbox that has
moved bulk mail gets a small linear model over the named features, folded into 2,080 buckets. It
learns by passive-aggressive steps (Crammer and others, 2006): a move takes the message's margin to
1 or -1, and mail that is read and kept takes it a little below 0. Nothing counts against an author
whose mail the person keeps. Personal mail, posts to discussion lists, and receipts and the like are
neither learned nor scored.
"""

import math
import struct
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from spamfilter.features import hash_space
from spamfilter.features.extract import signal_ids
from spamfilter.features.hash_space import Ids
from spamfilter.features.sender_keys import BULK, SenderKeys, unpack
from spamfilter.features.signals.content import KINDS
from spamfilter.models.arrays import joined, part_of
from spamfilter.models.records import Records
from spamfilter.models.sample import Sample, cite
from spamfilter.verdict import Hit

# Bulk mail that most people keep scores far below 0, so it takes many points to stop it for one.
# Few go the other way, as anyone can imitate a newsletter.
MAX_POINTS, MAX_CREDIT = 20.0, 5.0
# These four were chosen with benchmarks.tastes.
_POINTS = 40.0  # for a margin of 1
_NOISE = 0.6  # a margin that unrelated mail reaches by chance
_PUBLISHERS = 5  # whose mail of one kind a person must have junked, for it to count against others
_KEEP = 0.3  # the margin below 0 to which kept mail is taken
_PER_MOVE = 3.0  # points that one junked message can cost another, for each of the person's moves
_FURTHEST = 3.0  # points past the threshold, so that a taste files mail and does not refuse it
_SUSPECT = 10.0  # points from rules, at which no liking speaks for a message

_SHIFT = np.array(9, np.uint32)
_BUCKETS = hash_space.NAMED_SIZE >> int(_SHIFT)
_ENDS = np.array(hash_space.BOUNDS[2:4], np.uint32)  # of headers with formatting, and of the body
_KIND_IDS, _RECEIPT = signal_ids(KINDS), KINDS.index("body:like_transactional")
_MEMORY = 1000  # messages, over which the site's usual bulk mail is averaged
MAX_MOVES, MAX_KEPT = 200, 500  # of a mailbox's latest moves, and of the senders that it keeps

# A record is the scale of the weights, the bias and the number of moves in force; a byte for each
# weight; and the latest moves.
_HEAD = struct.Struct("<ffI")
_MOVES_AT = _HEAD.size + _BUCKETS
_MOVE = struct.Struct("<Q4sB?f16sd")

_Vector = NDArray[np.float64]


class _Move(NamedTuple):
    publisher: int
    author: bytes
    kind: int
    spam: bool
    step: float
    identity: bytes
    time: float


class Tastes:
    def __init__(self) -> None:
        self._mailboxes = Records()
        self._kept = Records()  # for each mailbox, the authors whose bulk mail it read and kept
        # What all bulk mail has in common says nothing of a taste, so steps leave it out.
        self._usual: _Vector = np.zeros(_BUCKETS)
        self._seen = 0

    def learn(self, mailbox: int, sample: Sample, deliberate: bool, sender: bytes) -> None:
        if not (keys := _bulk(sender)) or (kind := _kind(sample.ids)) == _RECEIPT:
            return
        vector = _vector(sample.ids)
        if mailbox and deliberate:
            taste = _Taste(self._mailboxes.get(mailbox))
            sign = 1 if sample.spam else -1
            step = sign * max(1 - sign * taste.margin(vector), 0)
            whose, when = (keys.publisher, _short(keys.author)), sample.labels_in_force[0].time
            move = _Move(*whose, kind, sample.spam, step, sample.identity, when)
            taste.count, taste.moves = taste.count + 1, [*taste.moves, move][-MAX_MOVES:]
            taste.shift(vector, self._usual, step)
            self._mailboxes.put(mailbox, taste.record())
        elif not sample.spam:
            if mailbox:
                kept, author = bytes(self._kept.get(mailbox)), _short(keys.author)
                self._kept.put(mailbox, (kept.replace(author, b"") + author)[-4 * MAX_KEPT :])
            if record := self._mailboxes.get(mailbox):
                taste = _Taste(record)
                if (margin := taste.margin(vector) + _KEEP) > 0:
                    taste.shift(vector, self._usual, -margin)
                    self._mailboxes.put(mailbox, taste.record())
            self._seen = min(self._seen + 1, _MEMORY)
            self._usual = self._usual + (vector - self._usual) / self._seen

    def unlearn(self, mailbox: int, sample: Sample, deliberate: bool, sender: bytes) -> None:
        """Takes back a recent move's step. How other samples adapted stays until a rebuild."""
        if not (deliberate and _bulk(sender) and (record := self._mailboxes.get(mailbox))):
            return
        taste, identity = _Taste(record), sample.identity.ljust(16, b"\0")
        if move := next((each for each in taste.moves if each.identity == identity), None):
            taste.moves.remove(move)
            taste.shift(_vector(sample.ids), self._usual, -move.step)
        elif taste.count == len(taste.moves) or _kind(sample.ids) == _RECEIPT:
            return  # it was never learned
        taste.count -= 1
        self._mailboxes.put(mailbox, taste.record() if taste.count else b"")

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
        margin = _margin(record, ids)
        own = keys.publisher.to_bytes(8, "little") in bytes(record[_MOVES_AT:])
        if not (own or abs(margin) > _NOISE) or (kind := _kind(ids)) == _RECEIPT:
            return None
        like, points = _like(_moves(record), keys, kind, margin)
        if not like:
            return None
        last = max(like, key=lambda move: move.time)
        basis = f"last {cite(last.time, last.identity)}"
        if not last.spam:
            if rule_points >= _SUSPECT:
                return None
            points = min(points, MAX_CREDIT)
            return Hit("TASTE_HAM", -points, "Resembles bulk mail that you wanted", basis)
        junked = [move.author for move in like if move.spam]
        if (author := _short(keys.author)) not in junked and author in bytes(
            self._kept.get(mailbox)
        ):
            return None
        if len(junked) < 2:  # it may be a slip, unless this person often moves bulk mail
            points = min(points, _PER_MOVE * _HEAD.unpack_from(record)[2])
        if (points := min(points, MAX_POINTS, threshold + _FURTHEST - score)) <= 0:
            return None
        return Hit("TASTE_SPAM", points, "Resembles bulk mail that you marked as spam", basis)

    def arrays(self) -> dict[str, NDArray[Any]]:
        site = {"usual": self._usual, "seen": np.array([self._seen])}
        return {**self._mailboxes.arrays(), **joined({"kept": self._kept.arrays()}), **site}

    @classmethod
    def restore(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """The arrays are neither copied nor ever written to."""
        tastes = cls()
        tastes._mailboxes, tastes._kept = Records(arrays), Records(part_of(arrays, "kept"))
        tastes._usual, tastes._seen = arrays["usual"], int(arrays["seen"][0])
        return tastes


class _Taste:
    """One mailbox's record, opened for a change."""

    def __init__(self, record: bytes | memoryview) -> None:
        record = record or bytes(_MOVES_AT)
        scale, self.bias, self.count = _HEAD.unpack_from(record)
        self.weights: _Vector = np.frombuffer(record, np.int8, _BUCKETS, _HEAD.size) * scale
        self.moves = _moves(record)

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
        moves = b"".join([_MOVE.pack(*move) for move in self.moves])
        return _HEAD.pack(scale, self.bias, self.count) + weights + moves


def _moves(record: bytes | memoryview) -> list[_Move]:
    return [*map(_Move._make, _MOVE.iter_unpack(record[_MOVES_AT:]))]


def _like(
    moves: list[_Move], keys: SenderKeys, kind: int, margin: float
) -> tuple[list[_Move], float]:
    """The moves that speak for or against a message, and for how many points."""
    if own := [move for move in moves if move.publisher == keys.publisher]:
        return own, MAX_POINTS
    like = [move for move in moves if (move.kind, move.spam) == (kind, margin > 0)]
    if margin > 0 and len({move.publisher for move in like}) < _PUBLISHERS:
        return [], 0.0
    return like, (abs(margin) - _NOISE) * _POINTS


def _margin(record: bytes | memoryview, ids: Ids) -> float:
    """As `_Taste.margin`, without opening the record."""
    cut, end = ids.searchsorted(_ENDS).tolist()
    if not 0 < cut < end:
        return 0.0
    scale, bias, _ = _HEAD.unpack_from(record)
    weights = np.frombuffer(record, np.int8, _BUCKETS, _HEAD.size).take(ids[:end] >> _SHIFT)
    head, body = np.add.reduceat(weights, (0, cut), dtype=np.int32).tolist()
    return float(scale * (head / math.sqrt(cut) + body / math.sqrt(end - cut)) + bias)


def _bulk(sender: bytes) -> SenderKeys | None:
    keys = unpack(sender)
    return keys if keys and keys.flags & BULK else None


def _short(author: int) -> bytes:
    return author.to_bytes(8)[:4]


def _kind(ids: Ids) -> int:
    """The place in KINDS of what the built-in model took the text for."""
    if not len(ids):
        return 0
    return int((ids.take(ids.searchsorted(_KIND_IDS), mode="clip") == _KIND_IDS).argmax())


def _vector(ids: Ids) -> _Vector:
    """Counts by bucket, scaled so that a long body does not drown the headers."""
    vector = np.zeros(_BUCKETS)
    for part in np.split(ids, ids.searchsorted(_ENDS))[:2]:
        vector += np.bincount(part >> _SHIFT, minlength=_BUCKETS) / math.sqrt(len(part) or 1)
    return vector


def _dot(a: _Vector, b: _Vector) -> float:
    """Not by BLAS, whose rounding depends on the processor: nodes must agree."""
    return float((a * b).sum())
