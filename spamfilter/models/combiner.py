"""How many points each model's score and each rule is worth on this site.

It keeps a trial of each recent sample: what the models and the rules said before it was learned.
From time to time `calibration.fit` turns the trials into weights, rule shifts and an offset.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from operator import mul
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from spamfilter.models import calibration
from spamfilter.models.sample import Sample

WINDOW = 3000  # trials kept of each class
MAX_RULE_NAMES = 5000
# With fewer samples of a class, a trial says little about the model that the site will have.
LEAST_SAMPLES = 10
# With so many samples of each class, the rules are half way to half their points, and the models
# half way to a fifth more. On streams of 38,000 and 75,000 messages, halved rules ranked better.
_MATURE = 5000


class _State(Struct):
    weights: list[float]
    offset: float = 0.0
    shifts: dict[str, float] = {}  # for every rule that a trial has named, in that order
    seen: list[int] = msgspec.field(default_factory=lambda: [0, 0])  # trials of ham and of spam
    due: int = 0  # samples until the next fit


@lru_cache(4)
def standing(ham: int, spam: int) -> tuple[float, float]:
    """How far the models count after so many samples, and the points that offset their bias.

    Ham that is unlike the few examples seen looks like spam, the more so the more spam outnumbers
    them. The figures were fitted to keep flagged ham rare over mixes of 0 to 1,000 samples drawn
    from the public corpora, and rounded. docs/internals/models.md has a table of the results.
    """
    fewer = min(ham, spam)
    # Spam alone earns a little trust: the SVM can tell how much like it a message is.
    trust = (fewer + 6.5 * _share(spam, 30)) / (fewer + 10) * (0.7 + 0.3 * _share(fewer, 100))
    trust *= 1 + 0.2 * _share(fewer, _MATURE)
    outnumbering = (spam - ham) / (spam + ham + 1)
    little_ham = _share(spam, 100) * (1 - _share(ham, 60))
    return trust, 0.8 - 0.7 * _share(fewer, 200) - 2 * outnumbering - 2.7 * little_ham


def _share(count: int, half: int) -> float:
    """From 0 towards 1, and half way at `half`."""
    return count / (count + half)


class Combiner:
    def __init__(self, start: Sequence[float], tune_rules: bool) -> None:
        """`start` are the points for a full score from each model, before any evidence."""
        self._start, self._tune_rules = np.array(start), tune_rules
        self.state = _State(list(start))
        self._trials: NDArray[Any] = np.zeros((2, WINDOW), calibration.TRIAL)
        self._places: dict[str, int] = {}

    def score(self, sample: Sample, scores: Sequence[float], ham: int, spam: int) -> float:
        """With no rule shifts, and no offset."""
        trust, lean = standing(ham, spam)
        models = lean + sum(map(mul, self.state.weights, scores))
        return self._other_points(sample, ham, spam) + trust * models

    def rule_share(self, ham: int, spam: int) -> float:
        """How much of their authored points the tunable rules keep after so many samples."""
        return 1 - 0.5 * _share(min(ham, spam), _MATURE) if self._tune_rules else 1.0

    def record(self, sample: Sample, scores: Sequence[float], ham: int, spam: int) -> None:
        """`scores` are those of models that had learned so much ham and spam."""
        if min(ham, spam) < LEAST_SAMPLES:
            return
        state, side = self.state, int(sample.spam)
        trust, lean = standing(ham, spam)
        points = self._other_points(sample, ham, spam) + trust * lean
        # It was not flagged, so it is no reason to lower all scores. Flagged ham is corrected.
        if sample.is_doubtful and self.score(sample, scores, ham, spam) >= calibration.THRESHOLD:
            return
        rules = [self._place(name) for name in sample.rules] if self._tune_rules else []
        self._trials[side, state.seen[side] % WINDOW] = (
            sample.key,
            [trust * each for each in scores],
            points,
            (rules + [0] * calibration.MAX_RULES)[: calibration.MAX_RULES],
            sample.correction,
        )
        state.seen[side] += 1
        state.due -= 1
        if state.due < 0:
            self._fit()

    def forget(self, sample: Sample) -> None:
        """Its effect on the points goes at the next fit."""
        keys = self._trials["key"][int(sample.spam)]
        keys[keys == sample.key] = 0

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {
            "state": np.frombuffer(msgspec.json.encode(self.state), np.uint8),
            "trials": self._trials.view(np.uint8),
        }

    def restore(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.state = msgspec.json.decode(arrays["state"].tobytes(), type=_State)
        self._trials = arrays["trials"].view(calibration.TRIAL)
        self._places = {name: at for at, name in enumerate(self.state.shifts, 1)}

    def _other_points(self, sample: Sample, ham: int, spam: int) -> float:
        return sum(sample.rules.values()) * self.rule_share(ham, spam) + sample.fixed_points

    def _place(self, name: str) -> int:
        if name not in self._places and len(self._places) < MAX_RULE_NAMES:
            self._places[name] = len(self._places) + 1
            self.state.shifts[name] = 0.0
        return self._places.get(name, 0)

    def _fit(self) -> None:
        state, live = self.state, self._trials["key"] != 0
        spam = live.nonzero()[0] == 1
        fit = calibration.fit(self._trials[live], spam, self._start, len(state.shifts))
        state.weights, state.offset = fit.weights.tolist(), fit.offset
        state.shifts = dict(zip(state.shifts, fit.shifts.tolist(), strict=True))
        state.due = min(max(len(spam) // 10, 20), 200)
