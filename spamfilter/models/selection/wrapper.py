"""The wrapper method of feature selection: groups are chosen by cross-validating the SVM."""

from collections.abc import Sequence

import numpy as np

from spamfilter.features.hash_space import GROUPS, SIZE, Ids
from spamfilter.models.auc import share_below
from spamfilter.models.classifier import Featured, interleaved
from spamfilter.models.svm import Svm

FOLDS = 3
MAX_PER_CLASS = 500  # evenly spread; up to ten sets of groups are tried, each trained FOLDS times
# A group goes only for a gain in 1-ROCA of this share and this size. A sample so small shows lesser
# gains by chance, and a group that adds nothing today may be all there is to go on tomorrow.
MIN_SHARE, MIN_GAIN = 0.25, 0.002


def best_groups(ham: Sequence[Featured], spam: Sequence[Featured]) -> list[str]:
    """Backward elimination: a group goes while held-out mail ranks clearly better without it."""
    groups = list(GROUPS)
    if min(len(ham), len(spam)) < FOLDS:
        return groups
    sample = [
        ((spam if is_spam else ham)[position].ids, is_spam)
        for is_spam, position in interleaved(len(ham), len(spam), MAX_PER_CLASS)
    ]
    error = _held_out_error(sample, groups)
    while len(groups) > 1 and error >= MIN_GAIN:
        smaller = [[name for name in groups if name != dropped] for dropped in groups]
        least, best = min((_held_out_error(sample, names), names) for names in smaller)
        if least > error - max(error * MIN_SHARE, MIN_GAIN):
            break
        error, groups = least, best
    return groups


def _held_out_error(sample: list[tuple[Ids, bool]], groups: list[str]) -> float:
    """The area above the ROC curve, averaged over the folds."""
    bounds = [(GROUPS[name].start, GROUPS[name].stop) for name in groups]
    messages = [
        np.concatenate([ids[start:stop] for start, stop in ids.searchsorted(bounds)])
        for ids, _ in sample
    ]
    spam = np.array([is_spam for _, is_spam in sample])
    folds = np.where(spam, spam.cumsum(), (~spam).cumsum()) % FOLDS
    error = 0.0
    for fold in range(FOLDS):
        svm = Svm(SIZE)
        for position in np.flatnonzero(folds != fold):
            svm.learn(messages[position], bool(spam[position]))
        held_out = np.flatnonzero(folds == fold)
        margins = np.array([svm.margin(messages[position]) for position in held_out])
        error += float(share_below(margins[~spam[held_out]], margins[spam[held_out]]).mean())
    return error / FOLDS
