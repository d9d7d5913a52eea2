"""The default model: the Bernoulli groups, the SVM and the rules as additive points.

Its state follows from its settings and the order of its samples alone: no clock and no chance.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from spamfilter.features import hash_space
from spamfilter.features.hash_space import Ids
from spamfilter.features.windows import Windows
from spamfilter.models.arrays import joined, part_of
from spamfilter.models.bernoulli import Bernoulli, LogOdds
from spamfilter.models.calibration import THRESHOLD
from spamfilter.models.categoriser import Categoriser
from spamfilter.models.class_runs import ClassRuns
from spamfilter.models.classifier import Mask, interleaved
from spamfilter.models.combiner import Combiner, standing
from spamfilter.models.corrections import Corrections
from spamfilter.models.experience import BUILTIN_RULES, builtin_share
from spamfilter.models.neighbours import Neighbours
from spamfilter.models.people import People
from spamfilter.models.prediction import Prediction
from spamfilter.models.sample import Label, Sample
from spamfilter.models.selection.select import select
from spamfilter.models.settings import ModelSettings
from spamfilter.models.shares import Reach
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
_CLASSIFIERS = ("bayes", "svm", "combiner")
_SLACK = 20
_MU = 0.1  # in messages; more ranked a little worse

# Points for a full score from the SVM's two views, then the header, formatting and body groups.
# Formatting gets few, as the rules already score most of what it knows.
_START = (3.0, 2.6, 2.3, 0.1, 3.0)
_START_WITHOUT_SVM = (0.0, 0.0, 4.0, 0.5, 4.0)

# A correction is a surprise, and may be one person's taste or slip. Its near copies are covered
# whatever the models say, so a settled SVM need not follow it so far as to misjudge other mail.
_SETTLED, _CORRECTION_ALPHA = 200, 1.0
# Spam that was left in the inbox is the commonest wrong label, and an SVM strains hardest to fit
# what it most disagrees with. Real ham makes up for small steps by its numbers. The figure was
# tried with benchmarks.lazy_user.
_DOUBTFUL_ALPHA = 0.3
_LONE_ALPHA = 0.1  # for a lone sample: see shares.py. It was chosen with benchmarks.poisoning
# A mailbox goes against the models if it calls mail spam that scores below the first figure, or ham
# that reaches the second. Between them lies good mail of kinds that the site has not seen.
_SURELY_HAM, _SURELY_SPAM = 0.0, 10.0
_YOUNG = 100  # spam. A site with less has little else to learn from than lone moves
# A rebuild begins with so many of each class from the site itself and from each mailbox, so that
# the models are nobody's own by the time that they judge the rest.
_SITE_FIRST, _MAILBOX_FIRST = 200, 10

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
        self.people = People()
        self.neighbours = Neighbours({})
        self._order = ClassRuns()
        self._kept: Mask | None = None  # the features that a selection chose
        # The site's own categories have a file of their own. Its reader puts them here for scans.
        self.categoriser: Categoriser | None = None

    @property
    def ham(self) -> int:
        """Those that are withheld from the classifiers count too."""
        return int(self.bayes.messages[0]) + self.people.shares.withheld[0]

    @property
    def spam(self) -> int:
        return int(self.bayes.messages[1]) + self.people.shares.withheld[1]

    @property
    def corrections(self) -> Corrections:
        return self.people.corrections

    @property
    def wants_rebuild(self) -> bool:
        """Whether `refit` would now give a better model, for work in proportion to what is new."""
        ham, spam = self.bayes.messages.tolist()
        return self._order.wants_rebuild(ham, spam, self.settings.selection != "none")

    def needs(self) -> str:
        """What training is still wanted, in a sentence; empty if none."""
        return needs(self.ham, self.spam)

    def rule_points(self, name: str, authored: float) -> float:
        """A tunable rule's present points."""
        (ham, spam), combiner = self.bayes.messages.tolist(), self.combiner
        points = authored * combiner.rule_share(ham, spam) + combiner.state.shifts.get(name, 0.0)
        return points * builtin_share(ham, spam) if name in BUILTIN_RULES else points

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
            trust,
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
        trust = standing(*self.bayes.messages.tolist())[0]
        _, svm, _, _, bayes = self.combiner.state.weights
        return [
            trust * (svm * (parts[at] + parts[count + at]) + bayes * odds[at])
            for at in range(count)
        ]

    def learn(self, sample: Sample) -> None:
        self._hear(sample)
        self._train(sample)

    def unlearn(self, sample: Sample) -> None:
        """Restores the counts exactly. How other samples adapted to it stays until a rebuild."""
        self.people.relabel(sample, sample.labels_in_force, ())
        self._untrain(sample, self.people.shares.release(sample))
        self._order.unlearned = True

    def relabel(self, sample: Sample, before: Sequence[Label]) -> None:
        """A learned sample's own label stays, but the labels behind it are no longer `before`."""
        people, old, new = self.people, set(before), set(sample.labels_in_force)
        ended = [label for label in before if label not in new]
        people.relabel(sample, ended, [each for each in sample.labels_in_force if each not in old])
        people.note_outvoted(sample)
        if people.shares.is_lone(sample) and not people.lone_backer(sample):
            self._untrain(sample, self.people.shares.release(sample))
            self._train(sample)

    @classmethod
    def rebuild(
        cls,
        settings: ModelSettings,
        ham: Sequence[Sample],
        spam: Sequence[Sample],
        progress: Callable[[int], object] | None = None,
        addresses: Iterable[tuple[str, Sequence[str]]] = (),
    ) -> Self:
        """A new model from these samples alone, each class oldest first, interleaved evenly.

        `progress` is called with 1 after each sample. `addresses` are each source's.
        """
        model, step = cls(settings), progress or (lambda done: None)
        for source, listed in addresses:
            model.people.mailboxes.set_addresses(source, listed)
        for sample in heapq.merge(ham, spam, key=lambda sample: sample.time):
            model._hear(sample)
            step(0)
        if settings.selection != "none" and ham and spam:
            model._kept = select(settings.selection, settings.keep_features, ham, spam)
        for is_spam, position in model._training_order(ham, spam):
            model._train((spam if is_spam else ham)[position])
            step(1)
        model._order = ClassRuns(rebuilt=len(ham) + len(spam))
        return model

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The whole state."""
        return {
            "state": np.frombuffer(msgspec.json.encode((self.settings, self._order)), np.uint8),
            "kept": np.empty(0, np.bool_) if self._kept is None else self._kept,
            **joined({part: getattr(self, part).arrays() for part in _CLASSIFIERS}),
            **self.people.arrays(),
            **joined({"neighbours": self.neighbours.arrays()}),
        }

    @classmethod
    def restore(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """Uses the arrays as they are, so read-only ones give a model that can only predict."""
        state = arrays["state"].tobytes()
        settings, order = msgspec.json.decode(state, type=tuple[ModelSettings, ClassRuns])
        model = cls(settings)
        for part in _CLASSIFIERS:
            getattr(model, part).restore(part_of(arrays, part))
        model.people = People(arrays)
        model.neighbours = Neighbours(part_of(arrays, "neighbours"))
        model._order, model._kept = order, arrays["kept"] if len(arrays["kept"]) else None
        return model

    def _hear(self, sample: Sample) -> None:
        self.people.relabel(sample, (), sample.labels_in_force)
        self.people.note_outvoted(sample)

    def _train(self, sample: Sample) -> None:
        """Gives the sample to the classifiers, unless that would exceed a mailbox's share."""
        ids, (ham, spam) = self._selected(sample.ids), self.bayes.messages.tolist()
        _, margins, odds = self._scores(ids)
        scores, reach = [*margins, *odds.groups], Reach.ALL
        if backer := self.people.lone_backer(sample):
            reach = self._admit(sample, backer, self.combiner.score(sample, scores, ham, spam))
        if reach == Reach.ALL:
            self.combiner.record(sample, scores, ham, spam)
            self.bayes.learn(ids, sample.spam)
            self.neighbours.learn(sample.key, sample.spam, sample.signature)
            self._order.note(sample.spam, ham + spam)
        if not (self.settings.svm and reach):
            return
        if reach < Reach.ALL or sample.is_doubtful:
            step = _DOUBTFUL_ALPHA if reach == Reach.ALL else _LONE_ALPHA
            self.svm.nudge(ids, sample.spam, sample.key, step)
        else:
            gentle = sample.correction and min(ham, spam) >= _SETTLED
            self.svm.learn(ids, sample.spam, sample.key, _CORRECTION_ALPHA if gentle else C)

    def _admit(self, sample: Sample, backer: Label, score: float) -> Reach:
        """How far to learn a sample that rests on one mailbox's label, and has this score now."""
        people, counts = self.people, self.bayes.messages.tolist()
        shares, person = people.shares, people.mailboxes.person(backer.mailbox)
        against = score < _SURELY_HAM if sample.spam else score >= _SURELY_SPAM
        against &= min(counts) >= ENOUGH_SAMPLES
        shares.set_dissent(sample, backer.mailbox, against)
        # A person's own moves steer later mail, which must not then count as merely kept or left.
        steered = (score >= THRESHOLD) != sample.spam and (
            shares.is_contrary(person, sample.spam)
            or (sample.spam and people.is_repeat(sample, backer))
        )
        if not (backer.deliberate or against or steered):
            return Reach.ALL
        young = sample.spam and not against and counts[True] < _YOUNG
        most = Reach.ALL if young and people.may_count_in_full(sample, person) else Reach.SVM
        most = Reach.NONE if steered else most
        reach = shares.admit(sample, person, counts[sample.spam], against, most)
        for earlier in shares.regretted(person, sample.spam):
            self._untrain(earlier, shares.withhold(earlier))
            reach = Reach.NONE  # this very sample may have tipped the balance
        return reach

    def _untrain(self, sample: Sample, reach: Reach) -> None:
        ids = self._selected(sample.ids)
        if reach == Reach.ALL:
            self.combiner.forget(sample)
            self.bayes.unlearn(ids, sample.spam)
            self.neighbours.unlearn(sample.key)
        if reach:
            self.svm.unlearn(ids, sample.spam, sample.key)

    def _training_order(
        self, ham: Sequence[Sample], spam: Sequence[Sample]
    ) -> Iterable[tuple[bool, int]]:
        """Spreads each mailbox's samples of each class evenly, with its moves last of all.

        Otherwise thousands that are then withheld would push the rest of their class into a lump.
        """
        if self.people.mailboxes.people() < 2:
            return interleaved(len(ham), len(spam))
        groups: dict[tuple[int, bool, bool], list[int]] = defaultdict(list)
        for is_spam, samples in ((False, ham), (True, spam)):
            for position, backer in enumerate(map(self.people.lone_backer, samples)):
                whose = (backer.mailbox, backer.deliberate) if backer else (0, False)
                groups[*whose, is_spam].append(position)
        order = []
        for (mailbox, moved, is_spam), positions in groups.items():
            first = _MAILBOX_FIRST if mailbox else _SITE_FIRST
            for at, position in enumerate(positions[::-1] if moved else positions):
                # Without a head start, a mailbox's one message of a class comes half way.
                early = at < first and not moved and (not mailbox or len(positions) > first)
                share = (at + 0.5) / (first if early else len(positions))
                order.append((moved, not early, share, is_spam, position))
        return [place[-2:] for place in sorted(order)]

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
