"""The overview: counts only, since it needs no credential on loopback."""

import os
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spamfilter import __version__
from spamfilter.monitoring import metrics
from spamfilter.relay.health import NEXT_HOPS
from spamfilter.store.history.totals import Labels, chunks, traffic
from spamfilter.store.state_files import StateError
from spamfilter.web.views import health, learning
from spamfilter.web.views.source import Json, Source

PERIODS = {"hour": (60, 60), "day": (1800, 48), "month": (86400, 30)}  # seconds a step, and steps
LOWEST_SCORE, SCORE_BINS = -20, 60  # of one point, at the default threshold; the ends take the rest
# Scan times are counted in bins that are 4.4% wide, from 31 us to 32 s.
_FASTEST, _PER_DOUBLING, _TIME_BINS = -15, 16, 320


def overview(source: Source, period: str, offset: int) -> Json:
    """`offset` is the reader's time zone in minutes east, so that days begin at their midnight."""
    step, count = PERIODS[period]
    now = int(time.time())
    start = now - (now + offset * 60) % step - (count - 1) * step
    try:
        learned, mistakes = learning.summary(source), source.mistakes()
    except StateError:
        learned, mistakes = None, Labels(())
        metrics.LEDGER_UNREADABLE.set(True)  # daemon/gauges.py logs it, and clears this
    latest = source.history.query("SELECT time FROM messages ORDER BY id DESC LIMIT 1")
    ham, spam, unscanned = traffic(source.history, start, step, count)
    return {
        "now": now,
        "host": os.uname().nodename,
        "version": __version__,
        "started": metrics.STARTED.read(),
        "workers": metrics.PROCESSES.read("worker"),
        "threshold": source.threshold,
        "troubles": health.troubles(source),
        "refused": any(hop.refused for hop in NEXT_HOPS.values()),
        "learning": learned,
        "last_message": latest[0][0] if latest else None,
        "start": start,
        "step": step,
        "traffic": {"ham": ham, "spam": spam, "unscanned": unscanned},
        **_figures(source, mistakes, start, step, count),
    }


def _figures(source: Source, labels: Labels, start: int, step: int, count: int) -> Json:
    # The threshold is always an edge between two bins, in the same place.
    width = source.threshold / 5
    scores = np.zeros(2 * SCORE_BINS, np.int64)
    times = np.zeros(count * _TIME_BINS, np.int64)
    wrong, really_spam = np.zeros(2 * count, np.int64), 0
    for chunk in chunks(source.history, start):
        rows = chunk.rows
        bins = _bins(rows["score"] / width - LOWEST_SCORE, SCORE_BINS)
        scores += np.bincount(bins + SCORE_BINS * rows["spam"], minlength=len(scores))
        doublings = np.log2(rows["seconds"].clip(min=2.0**_FASTEST)) - _FASTEST
        steps = _bins((rows["time"] - start) / step, count)
        bins = steps * _TIME_BINS + _bins(doublings * _PER_DOUBLING, _TIME_BINS)
        times += np.bincount(bins, minlength=len(times))
        corrected, is_spam = labels.match(chunk)
        steps = _bins((corrected.rows["time"] - start) / step, count)
        wrong += np.bincount(steps + count * ~is_spam, minlength=len(wrong))
        # What the mail really was, as far as corrections tell.
        really_spam += int(rows["spam"].sum() - corrected.rows["spam"].sum() + is_spam.sum())
    ham, spam = scores.reshape(2, -1).tolist()
    missed, flagged = wrong.reshape(2, -1).tolist()
    by_step = times.reshape(count, -1)
    return {
        "scores": {"lowest": LOWEST_SCORE * width, "width": width, "ham": ham, "spam": spam},
        "errors": {
            "missed": missed,
            "flagged": flagged,
            "ham": sum(ham) + sum(spam) - really_spam,
            "spam": really_spam,
        },
        "scan": {
            name: {
                "all": _quantile(by_step.sum(0), at),
                "steps": [_quantile(b, at) for b in by_step],
            }
            for name, at in (("median", 0.5), ("p99", 0.99))
        },
    }


def _bins(values: NDArray[Any], count: int) -> NDArray[np.int64]:
    bins: NDArray[np.int64] = values.clip(0, count - 1).astype(np.int64)
    return bins


def _quantile(bins: NDArray[np.int64], share: float) -> float | None:
    """In seconds."""
    running = bins.cumsum()
    if not running[-1]:
        return None
    return float(
        2 ** (_FASTEST + (running.searchsorted(share * running[-1]) + 0.5) / _PER_DOUBLING)
    )
