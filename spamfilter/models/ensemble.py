"""The default model: the Bernoulli groups, the SVM and the rules as additive points.

Its state follows from its settings and the order of its samples alone: no clock and no chance.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from spamfilter.features import hash_space
from spamfilter.features.hash_space import Ids
from spamfilter.features.windows import Windows
from spamfilter.models.bernoulli import Bernoulli, LogOdds
from spamfilter.models.class_runs import ClassRuns
from spamfilter.models.classifier import Mask, interleaved
from spamfilter.models.combiner import Combiner, standing
from spamfilter.models.corrections import Corrections
from spamfilter.models.prediction import Prediction
from spamfilter.models.sample import Sample
from spamfilter.models.selection.select import select
from spamfilter.models.settings import ModelSettings
from spamfilter.models.svm import Block, C, Svm, Vector

# The SVM has two views. Text added to a spam then cannot water down what its headers say.
_HEADERS, _CONTENT = 0, 1
_BODY, _SEQUENCES = 2, 4  # the blocks that a window has
_BLOCKS = tuple(
    map(
        Block,
        hash_space.BOUNDS,
        (_HEADERS, _HEADERS, _CONTENT, _HEADERS, _CONTENT),
        (0.7, 0.3, 0.8, 1.0, 1.0),
    )
)
_SLACK = 20
_MU = 0.1  # in messages; more ranked a little worse

# Points for a full score from the SVM's two views, then the header, formatting and body groups.
# Formatting gets few, as the rules already score most of what it knows.
_START = (2.4, 3.0, 2.7, 0.3, 2.5)
_START_WITHOUT_SVM = (0.0, 0.0, 4.0, 0.5, 4.0)

# A correction is a surprise, and may be one person's taste or slip. Its near copies are covered
# whatever the models say, so a settled SVM need not follow it so far as to misjudge other mail.
_SETTLED, _CORRECTION_ALPHA = 200, 1.0
# Spam that was left in the inbox is the commonest wrong label, and an SVM strains hardest to fit
# what it most disagrees with. Real ham makes up for small steps by its numbers. The figure was
# tried with benchmarks.lazy_user.
_DOUBTFUL_ALPHA = 0.3

# With so many of each class, the models have most of their weight.
ENOUGH_SAMPLES = 50


class Model:
    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings
        self.bayes = Bernoulli(hash_space.NAMED_SIZE, "collection", _MU, hash_space.BOUNDS[:3])
        self.svm = Svm(hash_space.SIZE, _BLOCKS, _SLACK)
        self.combiner = Combiner(
            _START if settings.svm else _START_WITHOUT_SVM, settings.tune_rules
        )
        self.corrections = Corrections()
        self._order = ClassRuns()
        self._kept: Mask | None = None  # the features that a selection chose

    @property
    def ham(self) -> int:
        return int(self.bayes.messages[0])

    @property
    def spam(self) -> int:
        return int(self.bayes.messages[1])

    @property
    def wants_rebuild(self) -> bool:
        """Whether `refit` would now give a better model, for work in proportion to what is new."""
        return self._order.wants_rebuild(self.ham, self.spam, self.settings.selection != "none")

    def needs(self) -> str:
        """What training is still wanted, in a sentence; empty if none."""
        return needs(self.ham, self.spam)

    def rule_shift(self, name: str) -> float:
        """A tunable rule's present points, less its authored ones."""
        return self.combiner.state.shifts.get(name, 0.0)

    def predict(self, ids: Ids) -> Prediction | None:
        """None while the models abstain."""
        ham, spam = self.bayes.messages.tolist()
        trust, lean = standing(ham, spam)
        if not trust or not (ham or self.settings.svm):
            return None
        vector, margins, odds = self._scores(self._selected(ids))
        state = self.combiner.state
        a, b, *scales = (trust * weight for weight in state.weights)
        svm = a * margins[_HEADERS] + b * margins[_CONTENT]
        header, formatting, body = map(float.__mul__, scales, odds.groups)
        bayes = header + formatting + body
        # Whichever models speak share the offset.
        offset = (trust * lean + state.offset) / (bool(ham) + self.settings.svm)
        return Prediction(
            bayes + offset if ham else None,
            svm + offset if self.settings.svm else None,
            b * margins[_CONTENT] + body,
            vector,
            odds,
            self.svm.weights,
            [a, a, b],
            scales,
        )

    def content_points(self, windows: Windows) -> list[float]:
        """For each window, the `content_points` that `judge` would give it as a message."""
        ids, runs, count = windows
        if self._kept is not None:
            kept = self._kept.take(ids)
            ids, runs = ids[kept], runs[kept]
        cuts = runs.searchsorted(np.arange(2 * count + 1, dtype=np.uint32)).tolist()
        parts = self.svm.parts(self.svm.runs(ids, cuts, [_BODY] * count + [_SEQUENCES] * count))
        odds = self.bayes.scores_on(ids, cuts[: count + 1], [_BODY] * count).groups
        trust, (_, svm, _, _, bayes) = standing(self.ham, self.spam)[0], self.combiner.state.weights
        return [
            trust * (svm * (parts[at] + parts[count + at]) + bayes * odds[at])
            for at in range(count)
        ]

    def learn(self, sample: Sample) -> None:
        ids, ham, spam = self._selected(sample.ids), self.ham, self.spam
        _, margins, odds = self._scores(ids)
        self.combiner.record(sample, [*margins, *odds.groups], ham, spam)
        self.bayes.learn(ids, sample.spam)
        if self.settings.svm and sample.is_doubtful:
            self.svm.nudge(ids, sample.spam, sample.key, _DOUBTFUL_ALPHA)
        elif self.settings.svm:
            gentle = sample.correction and min(ham, spam) >= _SETTLED
            self.svm.learn(ids, sample.spam, sample.key, _CORRECTION_ALPHA if gentle else C)
        self.corrections.learn(sample)
        self._order.note(sample.spam, ham + spam)

    def unlearn(self, sample: Sample) -> None:
        """Restores the counts exactly. How other samples adapted to it stays until a rebuild."""
        ids = self._selected(sample.ids)
        self.combiner.forget(sample)
        self.bayes.unlearn(ids, sample.spam)
        self.svm.unlearn(ids, sample.spam, sample.key)
        self.corrections.unlearn(sample)
        self._order.unlearned = True

    @classmethod
    def rebuild(
        cls,
        settings: ModelSettings,
        ham: Sequence[Sample],
        spam: Sequence[Sample],
        progress: Callable[[int], object] | None = None,
    ) -> Self:
        """A new model from these samples alone, each class oldest first, interleaved evenly.

        `progress` is called with 1 after each sample.
        """
        model = cls(settings)
        if settings.selection != "none" and ham and spam:
            model._kept = select(settings.selection, settings.keep_features, ham, spam)
        for is_spam, position in interleaved(len(ham), len(spam)):
            model.learn((spam if is_spam else ham)[position])
            if progress:
                progress(1)
        model._order = ClassRuns(rebuilt=len(ham) + len(spam))
        return model

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The whole state."""
        parts = ("bayes", "svm", "combiner", "corrections")
        return {
            "state": np.frombuffer(msgspec.json.encode((self.settings, self._order)), np.uint8),
            "kept": np.empty(0, np.bool_) if self._kept is None else self._kept,
        } | {f"{part}.{k}": v for part in parts for k, v in getattr(self, part).arrays().items()}

    @classmethod
    def restore(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """Uses the arrays as they are, so read-only ones give a model that can only predict."""

        def of(part: str) -> dict[str, NDArray[Any]]:
            return {k.removeprefix(part): v for k, v in arrays.items() if k.startswith(part)}

        state = arrays["state"].tobytes()
        settings, order = msgspec.json.decode(state, type=tuple[ModelSettings, ClassRuns])
        model = cls(settings)
        model.bayes.restore(of("bayes."))
        model.svm.restore(of("svm."))
        model.combiner.restore(of("combiner."))
        model.corrections = Corrections.restore(of("corrections."))
        model._order, model._kept = order, arrays["kept"] if len(arrays["kept"]) else None
        return model

    def _selected(self, ids: Ids) -> Ids:
        return ids if self._kept is None else ids[self._kept.take(ids)]

    def _scores(self, ids: Ids) -> tuple[Vector, list[float], LogOdds]:
        vector = self.svm.vector(ids)
        return vector, self.svm.margins(vector), self.bayes.scores(ids)


def needs(ham: int, spam: int) -> str:
    """What training is still wanted after so many samples, in a sentence; empty if none."""
    wanted = [
        f"{ENOUGH_SAMPLES - count} more {label}"
        for label, count in (("ham", ham), ("spam", spam))
        if count < ENOUGH_SAMPLES
    ]
    if not wanted:
        return ""
    return f"Train it on {' and '.join(wanted)} for the models to have real weight."
