"""From trials to points.

A logistic regression moves the models' weights and the rules' points away from their starting
values, as far as the trials give reason to. Where more than one ham in a thousand would then
reach 5.0, an offset lowers every score.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamfilter.models.blocks import Floats

MODELS = 5
MAX_RULES = 16  # tuned by one trial
TRIAL = np.dtype(
    [
        ("key", "<u8"),  # the sample's; 0 marks an empty place
        ("scores", "<f4", MODELS),
        ("points", "<f4"),  # all others, without the rules' shifts
        ("rules", "<u2", MAX_RULES),  # numbered from 1, then zeros
        ("correction", "?"),
    ]
)

THRESHOLD, HAM_FLAGGED = 5.0, 0.001
LOG_ODDS_PER_POINT = 0.7
WRONG_LABELS = 0.03  # the share of samples that people are expected to get wrong
# How far from its start each is expected to lie: a weight as a share of it, a rule in points.
WEIGHT_SPREAD, RULE_SPREAD, BIAS_SPREAD = 0.1, 0.5, 2.0
# The offset only ever lowers scores. However easy a site's mail has been, its trials cannot show
# what next month brings, and unfamiliar ham must stay clear of the threshold.
LEAST_OFFSET = -5.0
OFFSET_HAM = 1000  # with so many trials of ham, half of the measured offset applies
# A site that trains only on mistakes shows us nothing but the tails. So corrections together count
# for at most this share of the other trials of their class.
CORRECTIONS = 0.2
_ROUNDS = 4
_MOST_POINTS = 20  # beyond which a message, such as GTUBE, is simply certain


class Fit(NamedTuple):
    weights: Floats
    shifts: Floats  # for each rule
    offset: float


def fit(trials: NDArray[Any], spam: NDArray[np.bool_], start: Floats, rule_count: int) -> Fit:
    influence = _influence(trials["correction"], spam)
    hams, spams = float(influence[~spam].sum()), float(influence[spam].sum())
    shifts = np.zeros(rule_count + 1)
    if min(hams, spams) < 1:
        return Fit(start, shifts[1:], 0.0)

    # The last column is the bias, which takes up the site's share of spam and scores nothing.
    inputs = np.vstack([trials["scores"].T, np.ones(len(trials))])
    prior = np.array([*start, np.log(spams / hams) / LOG_ODDS_PER_POINT - 2])
    firmness = np.array([*(start * WEIGHT_SPREAD + 1e-6), BIAS_SPREAD]) ** -2
    authored = trials["points"].clip(-_MOST_POINTS, _MOST_POINTS)
    rows, places = trials["rules"].nonzero()
    rules = trials["rules"][rows, places].astype(np.intp)

    weights, points = prior.copy(), authored
    for _ in range(_ROUNDS):  # Newton's method: in full for the weights, rule by rule for the rest
        pull, grip = _slopes(weights @ inputs + points, spam, influence)
        curvature = (inputs * grip) @ inputs.T + np.diag(firmness)
        weights += np.linalg.solve(curvature, inputs @ pull - (weights - prior) * firmness)
        pull, grip = _slopes(weights @ inputs + points, spam, influence)
        slope = np.bincount(rules, pull[rows], len(shifts)) - shifts * RULE_SPREAD**-2
        # A part step, because rules that hit together would each take the whole of it.
        shifts += 0.6 * slope / (np.bincount(rules, grip[rows], len(shifts)) + RULE_SPREAD**-2)
        points = authored + np.bincount(rows, shifts[rules], len(trials))

    scores = weights[:-1] @ inputs[:-1] + points
    order = (-scores).argsort(kind="stable")
    flagged = _ham_above(spam[order], influence[order])
    cut = scores[order[min(flagged.searchsorted(HAM_FLAGGED * hams, "right"), len(order) - 1)]]
    offset = (THRESHOLD - cut) * hams / (hams + OFFSET_HAM)
    return Fit(weights[:-1], shifts[1:], float(np.clip(offset, LEAST_OFFSET, 0)))


def _ham_above(spam: NDArray[np.bool_], influence: Floats) -> Floats:
    """How much ham surely scores as high as each trial. The trials are sorted, highest first.

    Spam that was learned as ham does not count. Its rate shows among the higher half of the spam.
    """
    hams, spams = (influence * ~spam).cumsum(), (influence * spam).cumsum()
    middle = spams.searchsorted(spams[-1] / 2)
    mistaught = spams * (hams[middle] / spams[middle])
    count: Floats = hams - mistaught - 2 * np.sqrt(mistaught)
    return np.minimum.accumulate(count[::-1])[::-1]


def _influence(correction: NDArray[np.bool_], spam: NDArray[np.bool_]) -> Floats:
    influence = np.ones(len(spam))
    for side in (spam, ~spam):
        room = CORRECTIONS * (side & ~correction).sum() / max((side & correction).sum(), 1)
        influence[side & correction] = min(room, 1.0)
    return influence


def _chance(points: Floats) -> Floats:
    """Of spam."""
    return 0.5 + 0.5 * np.tanh(points * (LOG_ODDS_PER_POINT / 2))


def _slopes(points: Floats, spam: NDArray[np.bool_], influence: Floats) -> tuple[Floats, Floats]:
    """The first and second derivative of each trial's loss. A wild miss is taken for a slip."""
    chance = _chance(points)
    right = np.where(spam, chance, 1 - chance)
    genuine = influence * right / (right + WRONG_LABELS)
    return (
        genuine * (spam - chance) * LOG_ODDS_PER_POINT,
        influence * chance * (1 - chance) * LOG_ODDS_PER_POINT**2,
    )
