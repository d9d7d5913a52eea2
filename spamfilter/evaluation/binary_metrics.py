"""The figures of a run on ham and spam. Rates are in per cent, and None where they do not exist."""

from collections.abc import Sequence
from math import exp, log, sqrt
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from spamfilter.models.auc import share_below
from spamfilter.models.blocks import Floats

Figures: TypeAlias = dict[str, Any]  # as `evaluate --json` prints them

Z_95 = 1.959964  # the normal quantile of a two-sided 95% interval
HAM_FOR_A_THRESHOLD = 1000  # fewer cannot show one mistake in a thousand


class ScoredMessage(NamedTuple):
    """One scored message."""

    path: str
    labels: tuple[str, ...]
    verdict: tuple[str, ...]
    scores: dict[str, float]  # by label; of ham and spam, only spam has one

    @property
    def score(self) -> float:
        return max(self.scores.values())

    def row(self) -> Figures:
        label, verdict = ",".join(self.labels), ",".join(self.verdict)
        return {"path": self.path, "label": label, "verdict": verdict, "score": self.score}


def percent(part: float, whole: float) -> float | None:
    return round(100 * float(part) / whole, 4) if whole else None


def retrieval(right: int, given: int, due: int) -> Figures:
    """Of a label that was `given` to some messages and `due` to some, `right` being both."""
    return {
        "precision_pct": percent(right, given),
        "recall_pct": percent(right, due),
        "f1_pct": percent(2 * right, given + due),
    }


def sides(outcomes: Sequence[ScoredMessage], label: str = "spam") -> tuple[Floats, Floats]:
    """The label's scores, sorted, for the messages without it and for those with it."""
    scores = np.array([outcome.scores[label] for outcome in outcomes], np.float64)
    having = np.array([label in outcome.labels for outcome in outcomes], np.bool_)
    return np.sort(scores[~having]), np.sort(scores[having])


def one_minus_roca(ham: Floats, spam: Floats) -> float | None:
    return percent(share_below(ham, spam).sum(), len(ham)) if len(spam) else None


def roca_interval(ham: Floats, spam: Floats) -> list[float | None] | None:
    """A 95% interval for 1-ROCA: DeLong's variance, on the logit scale to stay above zero."""
    if min(len(ham), len(spam)) < 2:
        return None
    of_ham, of_spam = share_below(ham, spam), share_below(spam, ham)
    area = float(of_ham.mean())
    if area in (0.0, 1.0):
        # No variance to go on. But the smaller class makes that many independent pairs, all
        # ranked alike, which has the exact binomial bound.
        reach = 1 - 0.025 ** (1 / min(len(ham), len(spam)))
        return [percent(max(area - reach, 0), 1), percent(min(area + reach, 1), 1)]
    error = sqrt(of_ham.var(ddof=1) / len(ham) + of_spam.var(ddof=1) / len(spam))
    centre, reach = log(area / (1 - area)), Z_95 * error / (area * (1 - area))
    return [percent(1, 1 + exp(-logit)) for logit in (centre - reach, centre + reach)]


def spam_figures(outcomes: Sequence[ScoredMessage], threshold: float, worst: int = 10) -> Figures:
    """`notes` says why a figure is missing, or is to be doubted."""
    ham, spam = sides(outcomes)
    wrong = [o for o in outcomes if o.labels != o.verdict]
    flagged = sorted((o for o in wrong if o.labels == ("ham",)), key=lambda o: -o.score)
    missed = sorted((o for o in wrong if o.labels == ("spam",)), key=lambda o: o.score)
    caught = len(spam) - len(missed)
    return {
        "messages": len(outcomes),
        "ham": len(ham),
        "spam": len(spam),
        "threshold": threshold,
        "confusion": {
            "ham": {"ham": len(ham) - len(flagged), "spam": len(flagged)},
            "spam": {"ham": len(missed), "spam": caught},
        },
        "accuracy_pct": percent(len(outcomes) - len(wrong), len(outcomes)),
        **retrieval(caught, caught + len(flagged), len(spam)),
        "ham_flagged_pct": percent(len(flagged), len(ham)),
        "spam_missed_pct": percent(len(missed), len(spam)),
        "one_minus_roca_pct": one_minus_roca(ham, spam),
        "one_minus_roca_interval_pct": roca_interval(ham, spam),
        "spam_missed_pct_at_0.1": _missed_at(ham, spam, per_mille=1),
        "spam_missed_pct_at_1": _missed_at(ham, spam, per_mille=10),
        "suggested_threshold": _suggested_threshold(ham, spam, threshold),
        "worst_mistakes": [o.row() for o in flagged[:worst] + missed[:worst]],
        "notes": _notes(len(ham), len(spam), caught + len(flagged)),
    }


def _highest_unflagged(ham: Floats, per_mille: int) -> float:
    """The score that a threshold must pass to flag at most this share of the sorted `ham`."""
    return float(ham[-1 - len(ham) * per_mille // 1000])


def _missed_at(ham: Floats, spam: Floats, per_mille: int) -> float | None:
    if not len(ham):
        return None
    return percent(int(spam.searchsorted(_highest_unflagged(ham, per_mille), "right")), len(spam))


def _suggested_threshold(ham: Floats, spam: Floats, current: float) -> float | None:
    """A round number that flags at most 0.1% of this ham, and catches what spam it then can."""
    if not len(ham) or not len(spam):
        return None
    floor = _highest_unflagged(ham, per_mille=1)
    # With little ham nothing shows that a lower one is safe; and `threshold` must be positive.
    if floor < current and len(ham) < HAM_FOR_A_THRESHOLD:
        return current
    if current > 0:
        floor = max(floor, 0.0)
    limit = float(spam[spam > floor].min(initial=floor + 1))
    middle = (floor + limit) / 2
    rounded = (round(middle, digits) for digits in (1, 2))
    just_above = round(floor + 0.01, 2)
    return next((value for value in rounded if floor < value < limit), just_above)


def _notes(ham: int, spam: int, flagged: int) -> list[str]:
    if not ham or not spam:
        absent = "spam" if ham else "ham"
        return [
            f"No {absent} was scored, so there is no rate for {absent}, nor any figure that sets "
            "ham against spam: 1-ROCA, spam missed at a share of ham, a suggested threshold."
        ]
    notes = []
    if not flagged:
        notes.append("Nothing was flagged, so there is no precision.")
    if min(ham, spam) < 2:
        notes.append("An interval for 1-ROCA needs two ham and two spam among the scored messages.")
    if ham < HAM_FOR_A_THRESHOLD:
        shares = "0.1% and 1% of it are" if ham < 100 else "0.1% of it is"
        notes.append(
            f"Only {ham} ham were scored, so {shares} no message at all, and no lower threshold "
            f"is suggested. Measure on {HAM_FOR_A_THRESHOLD:,} ham or more before lowering it."
        )
    return notes
