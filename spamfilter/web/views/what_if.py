"""What another threshold would have made of the mail in the history.

The scores are those given when the mail came. Scoring it again would flatter the model, which has
since learned these very messages.
"""

import math

import numpy as np
from numpy.typing import NDArray

from spamfilter.rules.overrides import THRESHOLD
from spamfilter.store.history.totals import Labels, chunks
from spamfilter.web.views.changes import about
from spamfilter.web.views.messages import PAGE, listed
from spamfilter.web.views.source import Json, Source

MAX_LABELS = 50_000  # the latest; reading more would cost time and hardly change a rate
_MAX_STEPS = 1000  # of the slider


def what_if(source: Source) -> Json:
    """For each threshold, how many messages reach it: of all, of known ham and of known spam."""
    step, thresholds = _thresholds(source.threshold, source.site.threshold)
    reach = {name: np.zeros(len(thresholds), np.int64) for name in ("all", "ham", "spam")}
    total = dict.fromkeys(reach, 0)
    labels = _labels(source)
    for chunk in chunks(source.history):
        known, spam = labels.match(chunk)
        scores = known.rows["score"]
        for name, some in (
            ("all", chunk.rows["score"]),
            ("ham", scores[~spam]),
            ("spam", scores[spam]),
        ):
            reach[name] += len(some) - np.sort(some).searchsorted(thresholds)
            total[name] += len(some)
    return {
        "thresholds": thresholds.tolist(),
        "step": step,
        "present": int(thresholds.searchsorted(source.threshold)),
        "configured": source.site.threshold,
        "overridden": THRESHOLD in source.overrides.values,
        "total": total,
        "reach": {name: counts.tolist() for name, counts in reach.items()},
        "changes": about(source, THRESHOLD),
    }


def _thresholds(*needed: float) -> tuple[float, NDArray[np.float64]]:
    """A step, and its multiples with `needed` among them. Up to 25 that is every tenth."""
    top = max(4 * max(needed), 20)
    step = 10.0 ** max(math.ceil(math.log10(top / _MAX_STEPS)), -1)
    return step, np.union1d((np.arange(math.ceil(top / step) + 1) * step).round(6), needed)


def flips(source: Source, threshold: float, only: str, before: int | None) -> Json:
    """The latest messages between the present threshold and this one: all, or known ham or spam."""
    low, high = sorted((source.threshold, threshold))
    labels = Labels([]) if only == "all" else _labels(source)
    ids: list[int] = []
    for chunk in chunks(source.history):
        wanted = np.ones(len(chunk.ids), np.bool_)
        if only != "all":
            chunk, spam = labels.match(chunk)
            wanted = spam == (only == "spam")
        scores, older = chunk.rows["score"], chunk.ids < (before or math.inf)
        ids += chunk.ids[wanted & older & (scores >= low) & (scores < high)][: PAGE + 1].tolist()
        if len(ids) > PAGE:
            break
    return {
        "messages": listed(source, ids[:PAGE]),
        "more": ids[PAGE - 1] if len(ids) > PAGE else None,
        "subjects": source.site.history.subjects,
    }


def _labels(source: Source) -> Labels:
    latest = "SELECT identity, spam FROM lessons ORDER BY position DESC LIMIT ?"
    return Labels(source.ledger(latest, MAX_LABELS))
