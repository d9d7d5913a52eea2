"""Feature selection: which features the models may use. Deterministic, in bounded memory."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from spamfilter.features.hash_space import GROUPS, NAMED_SIZE, SIZE
from spamfilter.models.classifier import Featured, Mask
from spamfilter.models.selection import filters
from spamfilter.models.selection.filters import Merits
from spamfilter.models.selection.l1 import l1_weights
from spamfilter.models.selection.wrapper import best_groups
from spamfilter.models.settings import Method

# The methods that rate single features. A merit is positive for spam and negative for ham.
MERITS: dict[str, Callable[[Sequence[Featured], Sequence[Featured]], Merits]] = {
    "information-gain": filters.information_gain,
    "chi-square": filters.chi_square,
    "tf-idf": filters.tf_idf,
    "bm25": filters.bm25,
    "l1": l1_weights,
}


def select(method: Method, keep: int, ham: Sequence[Featured], spam: Sequence[Featured]) -> Mask:
    """True for each feature of the space that stays: all of them until both classes have mail.

    `groups` keeps whole groups and ignores `keep`. The other methods keep at most `keep` features.
    """
    if method == "none" or not ham or not spam:
        return np.ones(SIZE, np.bool_)
    kept = np.zeros(SIZE, np.bool_)
    if method == "groups":
        for name in best_groups(ham, spam):
            kept[GROUPS[name].start : GROUPS[name].stop] = True
        return kept
    merits = np.abs(MERITS[method](ham, spam))
    named, sequences = strongest(merits[:NAMED_SIZE], keep), strongest(merits[NAMED_SIZE:], keep)
    # Each useful word brings several useful pairs and 4-grams, which only the SVM reads. They
    # get no more than half the places, or Naïve Bayes would be left with little.
    sequences = sequences[: max(keep // 2, keep - len(named))]
    kept[named[: keep - len(sequences)]] = kept[NAMED_SIZE + sequences] = True
    return kept if kept.any() else ~kept


def strongest(merits: Merits, count: int) -> NDArray[np.intp]:
    """The places of the highest `count` positive merits, best first, and in order where tied."""
    places = np.flatnonzero(merits > 0)
    if len(places) > count:
        places = places[merits[places] >= np.partition(merits[places], -count)[-count]]
    return places[np.argsort(-merits[places], kind="stable")[:count]]
