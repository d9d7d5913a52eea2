"""`--classifier best`: the classifier that does best on the mail that has been learned so far."""

from math import sqrt
from statistics import fmean

from msgspec import structs

from spamfilter.evaluation.binary_metrics import ScoredMessage
from spamfilter.evaluation.corpus import Classes
from spamfilter.evaluation.hierarchy import credits
from spamfilter.evaluation.learners import CLASSIFIERS, ClassifierTrial, ExaminedMessage
from spamfilter.evaluation.spool import Spool
from spamfilter.models.classifier import Document
from spamfilter.models.settings import ModelSettings

FIRST = "svm"  # until there is evidence, and in a tie
MOST_TRIED = 2000  # messages, which tell a classifier's accuracy to about one per cent


class BestTrial:
    """`settle` picks, and never sees a message that is yet to be scored."""

    def __init__(self, classes: Classes, settings: ModelSettings) -> None:
        self._classes, self._settings = classes, settings
        self._examples: Spool[ExaminedMessage[Document]] = Spool()
        self._places: dict[bytes, int] = {}
        self._trial: ClassifierTrial | None = None
        self._unit = 1.0  # a usual score, so that those of different classifiers can be ranked
        self.name = FIRST
        self.evidence: dict[str, float] = {}  # the credit of each, in per cent

    @property
    def learned(self) -> int:
        return len(self._places)

    def predict(self, example: ExaminedMessage[Document]) -> ScoredMessage:
        assert self._trial, "settle comes first"
        outcome = self._trial.predict(example)
        return outcome._replace(scores={k: v / self._unit for k, v in outcome.scores.items()})

    def learn(self, example: ExaminedMessage[Document], mistaken: bool = False) -> None:
        if example.identity not in self._places:
            self._places[example.identity] = len(self._examples)
            self._examples.append(example)
            if self._trial:
                self._trial.learn(example)

    def settle(self) -> None:
        self._trial = None  # frees its memory
        if self.learned > 1:
            tried = {name: self._tried(name) for name in dict.fromkeys((FIRST, *CLASSIFIERS))}
            self.evidence = {name: credit for name, (credit, _) in tried.items()}
            self.name = max(self.evidence, key=self.evidence.__getitem__)
            self._unit = tried[self.name][1] or 1.0
        self._trial = ClassifierTrial(self.name, self._classes, self._settings)
        for example in self._examples:
            self._trial.learn(example)
        self._trial.settle()

    def _tried(self, name: str) -> tuple[float, float]:
        """Its credit and its usual score, on the second half of a sample, each before learning it.

        Identities are hashes, so their order mixes an index that lists one class after another.
        """
        trial = ClassifierTrial(
            name, self._classes, structs.replace(self._settings, selection="none")
        )
        sample, outcomes = sorted(self._places.items())[:MOST_TRIED], []
        for count, (_, place) in enumerate(sample):
            example = self._examples[place]
            if count >= len(sample) // 2:
                outcomes.append(trial.predict(example))
            trial.learn(example)
        earned = credits(outcomes, self._classes.forks)
        usual = sqrt(fmean(score**2 for o in outcomes for score in o.scores.values()))
        return round(100 * fmean(earned), 4), usual
