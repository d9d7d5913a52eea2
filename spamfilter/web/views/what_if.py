"""What another threshold would have made of the mail in the history.

The scores are those given when the mail came. Scoring it again would flatter the model, which has
since learned these very messages.
"""

import numpy as np

from spamfilter.store.history.totals import Labels, chunks
from spamfilter.web.views.messages import PAGE, listed
from spamfilter.web.views.source import Json, Source

MAX_LABELS = 50_000  # the latest; reading more would cost time and hardly change a rate
STEPS = 200  # of the slider, from zero to four times the present threshold


def what_if(source: Source) -> Json:
    """For each threshold, how many messages reach it: of all, of known ham and of known spam."""
    present = source.site.threshold
    thresholds = (np.arange(STEPS + 1) * present / (STEPS / 4)).round(6)
    thresholds[STEPS // 4] = present
    bins = {name: np.zeros(STEPS + 2, np.int64) for name in ("all", "ham", "spam")}
    labels = _labels(source)
    for chunk in chunks(source.history):
        known, spam = labels.match(chunk)
        scores = known.rows["score"]
        for name, some in (
            ("all", chunk.rows["score"]),
            ("ham", scores[~spam]),
            ("spam", scores[spam]),
        ):
            bins[name] += np.diff(
                np.sort(some).searchsorted(thresholds), prepend=0, append=len(some)
            )
    return {
        "thresholds": thresholds.tolist(),
        "present": STEPS // 4,
        "total": {name: int(counts.sum()) for name, counts in bins.items()},
        "reach": {name: counts[::-1].cumsum()[::-1][1:].tolist() for name, counts in bins.items()},
    }


def flips(source: Source, threshold: float) -> Json:
    """The latest known messages that lie between the present threshold and this one."""
    low, high = sorted((source.site.threshold, threshold))
    labels = _labels(source)
    ids: list[int] = []
    for chunk in chunks(source.history):
        known, _ = labels.match(chunk)
        ids += known.ids[(known.rows["score"] >= low) & (known.rows["score"] < high)].tolist()
        if len(ids) >= PAGE:
            break
    return {"messages": listed(source, ids[:PAGE])}


def _labels(source: Source) -> Labels:
    latest = "SELECT identity, spam FROM lessons ORDER BY position DESC LIMIT ?"
    return Labels(source.ledger(latest, MAX_LABELS))
