"""k nearest neighbours by cosine, found through an inverted index."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamfilter.features.hash_space import NAMED_SIZE, Ids
from spamfilter.models.blocks import Floats
from spamfilter.models.classifier import Document, Mask, membership
from spamfilter.models.tfidf import idf, term_weights, unit

NEIGHBOURS = 9  # a guess; odd, and few enough for one campaign's copies to carry the vote
# A search reads the rarest terms' postings up to this many, which bounds its time. The common terms
# that are left out have the longest lists and the least weight.
MAX_POSTINGS = 30_000
# The index is a few sorted segments, merged in pairs up to this many messages. Past MAX_SEGMENTS
# full ones the oldest goes, which bounds memory at about 100 MB for mail of 300 terms.
SEGMENT_MESSAGES = 8192
MAX_SEGMENTS = 4


class _Segment(NamedTuple):
    """The postings of some consecutive messages, sorted by term."""

    terms: Ids
    messages: NDArray[np.uint16]  # rows of `labels`
    weights: NDArray[np.float32]
    labels: Mask

    def followed_by(self, later: "_Segment") -> "_Segment":
        terms = np.concatenate([self.terms, later.terms])
        order = np.argsort(terms, kind="stable")
        return _Segment(
            terms[order],
            np.concatenate([self.messages, later.messages + np.uint16(len(self.labels))])[order],
            np.concatenate([self.weights, later.weights])[order],
            np.concatenate([self.labels, later.labels]),
        )

    def similarities(self, terms: Ids, weights: Floats) -> Floats:
        starts = self.terms.searchsorted(terms)
        lengths = self.terms.searchsorted(terms, "right") - starts
        postings = (starts - lengths.cumsum() + lengths).repeat(lengths)
        postings += np.arange(len(postings))
        products = self.weights[postings] * weights.repeat(lengths)
        sums = np.bincount(self.messages[postings], products, len(self.labels))
        return sums.astype(np.float64, copy=False)


class Knn:
    """A score is the mean similarity of the neighbours, negative for those without the label.

    Learned messages are weighted by tf, and the scored one by tf-idf (SMART's lnc.ltc), so the
    index never needs reweighting.
    """

    def __init__(self, labels: Sequence[str], k: int = NEIGHBOURS, size: int = NAMED_SIZE) -> None:
        self.labels = tuple(labels)
        self._k = k
        self._segments: list[_Segment] = []
        self._frequencies = np.zeros(size, np.int32)
        self._messages = 0

    def learn(self, document: Document, labels: Collection[str]) -> None:
        segment = _Segment(
            document.terms,
            np.zeros(len(document.terms), np.uint16),
            term_weights(document).astype(np.float32),
            membership(self.labels, labels)[None],
        )
        segments = self._segments
        while segments and len(segments[-1].labels) == len(segment.labels) < SEGMENT_MESSAGES:
            segment = segments.pop().followed_by(segment)
        segments.append(segment)
        self._frequencies[document.terms] += 1
        self._messages += 1
        if self._messages == (MAX_SEGMENTS + 1) * SEGMENT_MESSAGES:
            oldest = segments.pop(0)
            np.subtract.at(self._frequencies, oldest.terms, 1)
            self._messages -= len(oldest.labels)

    def scores(self, document: Document) -> dict[str, float]:
        if not self._segments:
            return dict.fromkeys(self.labels, 0.0)
        frequencies = self._frequencies[document.terms]
        weights = unit(
            term_weights(document) * idf(frequencies, self._messages) * (frequencies > 0)
        )
        rarest = np.argsort(frequencies, kind="stable")
        read = np.sort(rarest[frequencies[rarest].cumsum() <= MAX_POSTINGS])
        terms, weights = document.terms[read], weights[read]
        similarities = np.concatenate([s.similarities(terms, weights) for s in self._segments])
        found = np.flatnonzero(similarities)
        if len(found) > self._k:
            found = found[np.argpartition(similarities[found], -self._k)[-self._k :]]
        having = np.concatenate([segment.labels for segment in self._segments])[found]
        votes = similarities[found] @ np.where(having, 1.0, -1.0) / self._k
        return dict(zip(self.labels, votes.tolist(), strict=True))
