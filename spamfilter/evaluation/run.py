"""One evaluation: a plan carried out on examined mail."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, Literal, NamedTuple, TypeAlias

from msgspec import Struct, structs

from spamfilter.evaluation.best_classifier import BestTrial
from spamfilter.evaluation.binary_metrics import Figures, ScoredMessage, spam_figures
from spamfilter.evaluation.corpus import Classes, Track, untracked
from spamfilter.evaluation.hierarchy import hierarchy_figures
from spamfilter.evaluation.learners import ClassifierTrial, ExaminedMessage, FilterTrial
from spamfilter.evaluation.multilabel_metrics import class_figures
from spamfilter.evaluation.spool import Spool, SpoolView
from spamfilter.models.classifier import spread
from spamfilter.models.settings import Method, ModelSettings

Example = ExaminedMessage[Any]
TrialModel: TypeAlias = FilterTrial | ClassifierTrial | BestTrial

CURVE_STRETCHES = 12
CURVE_SAMPLES = (32, 16, 8, 4, 2, 1)  # one in so many of the training mail
CURVE_SCORED = 2000  # for each sample; enough to draw with


class RunPlan(Struct, frozen=True):
    protocol: Literal["online", "split", "untrained", "kfold"] = "online"
    classifier: str = "filter"
    folds: int = 10
    selections: tuple[Method, ...] = ()  # instead of the settings'; several are compared
    labelled: int | None = None  # so many training messages keep their labels; the filter only
    curve: bool = False  # also measure the learning curve
    worst: int = 10


class RunResult(NamedTuple):
    figures: Figures
    outcomes: list[ScoredMessage]  # in the order of the mail


class Run(Struct, frozen=True):
    plan: RunPlan
    classes: Classes
    settings: ModelSettings
    threshold: float
    track: Track = untracked

    def on(self, examples: Iterable[Example], count: int) -> RunResult:
        """With a comparison, the figures and outcomes are those of its first run."""
        plan = self.plan
        if not self._rereads():
            examples = self.track(examples, plan.protocol, count)
        elif not isinstance(examples, Sequence):
            examples = Spool(self.track(examples, "reading", count))
        runs = {
            name: structs.replace(self, settings=structs.replace(self.settings, selection=name))
            for name in plan.selections or (self.settings.selection,)
        }
        first, *others = runs.values()
        figures, outcomes = first._once(examples, count)
        comparison = {}
        if others:
            compared = (run._once(examples, count).figures for run in others)
            comparison = dict(zip(runs, (dict(figures), *compared), strict=True))
        elif plan.labelled:
            comparison["self-trained"] = dict(figures)
            for name, labelled in (("labelled only", plan.labelled), ("all labelled", None)):
                run = structs.replace(first, plan=structs.replace(plan, labelled=labelled))
                comparison[name] = run._once(examples, count, guessing=False).figures
        if comparison:
            figures["comparison"] = comparison
        if plan.curve:
            figures["learning_curve"] = first._curve(examples, outcomes)
        return RunResult(figures, outcomes)

    def _rereads(self) -> bool:
        plan = self.plan
        batch_curve = plan.curve and plan.protocol == "split"
        return plan.protocol == "kfold" or bool(plan.selections[1:] or plan.labelled or batch_curve)

    def _trained(self, batch: Iterable[Example]) -> TrialModel:
        """A new model that has learned a batch, as `train` does."""
        learner: TrialModel
        if self.plan.classifier == "filter":
            learner = FilterTrial(self.settings, self.threshold)
        elif self.plan.classifier == "best":
            learner = BestTrial(self.classes, self.settings)
        else:
            learner = ClassifierTrial(self.plan.classifier, self.classes, self.settings)
        for example in batch:
            learner.learn(example)
        learner.settle()
        return learner

    def _online(self, learner: TrialModel, examples: Iterable[Example]) -> Iterator[ScoredMessage]:
        """Scores each message, then learns it. Choices are made anew when the mail has doubled."""
        chooses = self.settings.selection != "none" or isinstance(learner, BestTrial)
        for count, example in enumerate(examples, 1):
            outcome = learner.predict(example)
            learner.learn(example, mistaken=set(outcome.verdict) != set(example.labels))
            if chooses and count >= 64 and count.bit_count() == 1:
                learner.settle()
            yield outcome

    def _once(self, examples: Iterable[Example], count: int, guessing: bool = True) -> RunResult:
        protocol, selection = self.plan.protocol, self.settings.selection
        about: Figures = {"classifier": self.plan.classifier, "protocol": protocol}
        about["selection"] = selection
        if protocol == "kfold" or self.plan.labelled:
            assert isinstance(examples, Sequence)
            outcomes, details = self._held_out(examples, guessing)
            about |= details
        else:
            if self._rereads():
                examples = self.track(examples, f"{protocol}, selection {selection}", count)
            rest = iter(examples)
            learner = self._trained(islice(rest, count // 2 if protocol == "split" else 0))
            online = protocol == "online"
            outcomes = list(self._online(learner, rest) if online else map(learner.predict, rest))
            about |= {"learned": learner.learned} | _picks([_pick(learner)])
        return RunResult(about | self._figures(outcomes), outcomes)

    def _partitions(self, examples: Sequence[Example]) -> list[tuple[list[int], list[int]]]:
        """For each fold, the positions to learn and the positions to score.

        Each class is dealt out in turn. Copies of a message share a fold, or it would be scored by
        a model that had learned it.
        """
        if self.plan.protocol != "kfold":
            positions = list(range(len(examples)))
            return [(positions[: len(examples) // 2], positions[len(examples) // 2 :])]
        dealt: Counter[tuple[str, ...]] = Counter()
        fold_of: dict[bytes, int] = {}
        assigned = []
        for example in examples:
            if example.identity not in fold_of:
                fold_of[example.identity] = dealt[example.labels] % self.plan.folds
                dealt[example.labels] += 1
            assigned.append(fold_of[example.identity])
        return [
            (
                [position for position, other in enumerate(assigned) if other != fold],
                [position for position, other in enumerate(assigned) if other == fold],
            )
            for fold in sorted(set(assigned))
        ]

    def _held_out(
        self, examples: Sequence[Example], guessing: bool
    ) -> tuple[list[ScoredMessage], Figures]:
        outcomes: dict[int, ScoredMessage] = {}
        guessed = wrong = 0
        picks = []
        partitions = self._partitions(examples)
        for number, (training, scored) in enumerate(partitions, 1):
            labelled = [training[at] for at in spread(len(training), self.plan.labelled)]
            fold = f", fold {number} of {len(partitions)}" if partitions[1:] else ""
            batch = self.track(SpoolView(examples, labelled), f"learning{fold}", len(labelled))
            learner = self._trained(batch)
            picks.append(_pick(learner))
            if guessing and self.plan.labelled and isinstance(learner, FilterTrial):
                unlabelled = SpoolView(examples, sorted(set(training) - set(labelled)))
                made, mistaken = learner.learn_unlabelled(unlabelled)
                guessed, wrong = guessed + made, wrong + mistaken
            for position in self.track(scored, f"scoring{fold}", len(scored)):
                outcomes[position] = learner.predict(examples[position])
        details: Figures = {"folds": len(partitions)} if self.plan.protocol == "kfold" else {}
        if guessing and self.plan.labelled:
            details |= {"labelled": self.plan.labelled, "guessed": guessed, "wrong_guesses": wrong}
        return [outcomes[position] for position in sorted(outcomes)], details | _picks(picks)

    def _figures(self, outcomes: Sequence[ScoredMessage]) -> Figures:
        if not self.classes.ham_and_spam:
            figures = class_figures(outcomes, self.classes.labels, self.plan.worst)
            if any(self.classes.forks):
                figures["hierarchy"] = hierarchy_figures(outcomes, self.classes.forks)
            return figures
        threshold = self.threshold if self.plan.classifier == "filter" else 0.0
        return spam_figures(outcomes, threshold, self.plan.worst)

    def _curve(self, examples: Iterable[Example], outcomes: list[ScoredMessage]) -> list[Figures]:
        """Error rates against the number of messages gone by, or learned in a batch."""
        if self.plan.protocol in ("online", "untrained"):
            starts = spread(len(outcomes), CURVE_STRETCHES)
            ends = [*starts[1:], len(outcomes)]
            return [self._point(b, outcomes[a:b]) for a, b in zip(starts, ends, strict=True)]
        assert isinstance(examples, Sequence)
        training, scored = self._partitions(examples)[0]
        sample = SpoolView(SpoolView(examples, scored), spread(len(scored), CURVE_SCORED))
        points = []
        for size in sorted({len(training) // share for share in CURVE_SAMPLES} - {0}):
            batch = SpoolView(SpoolView(examples, training), spread(len(training), size))
            learner = self._trained(self.track(batch, "learning curve", size))
            points.append(self._point(size, [learner.predict(example) for example in sample]))
        return points

    def _point(self, messages: int, outcomes: Sequence[ScoredMessage]) -> Figures:
        figures = self._figures(outcomes)
        shown = ("ham_flagged_pct", "spam_missed_pct", "one_minus_roca_pct")
        point = {"messages": messages, "error_pct": round(100 - figures["accuracy_pct"], 4)}
        return point | {key: figures[key] for key in shown if key in figures}


def _pick(learner: TrialModel) -> Figures:
    if isinstance(learner, BestTrial):
        return {"classifier": learner.name, "credit_pct": learner.evidence}
    return {}


def _picks(picks: list[Figures]) -> Figures:
    return {"picks": picks} if any(picks) else {}
