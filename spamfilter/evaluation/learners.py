"""The throwaway models of a run: the filter as the daemon has it, or one classifier alone.

Each counts a message that it has learned already only once. `settle` does what follows a batch of
learning, and may take as long as the learning so far.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Generic, TypeVar

import numpy as np
from msgspec import Struct

from spamfilter import scan
from spamfilter.evaluation.binary_metrics import ScoredMessage
from spamfilter.evaluation.corpus import Classes
from spamfilter.evaluation.hierarchy import Fork, TopDown
from spamfilter.evaluation.spool import Spool, SpoolView
from spamfilter.models.classifier import Classifier, Document, Mask
from spamfilter.models.ensemble import Model
from spamfilter.models.knn import Knn
from spamfilter.models.multinomial import Multinomial
from spamfilter.models.one_vs_rest import BernoulliClassifier, SvmClassifier
from spamfilter.models.rocchio import Rocchio
from spamfilter.models.sample import Sample
from spamfilter.models.selection.select import select
from spamfilter.models.settings import ModelSettings
from spamfilter.training.semisupervised import self_label

CLASSIFIERS: dict[str, Callable[[Sequence[str]], Classifier]] = {
    "bernoulli": BernoulliClassifier,
    "multinomial": Multinomial,
    "rocchio": Rocchio,
    "knn": Knn,
    "svm": SvmClassifier,
}

T = TypeVar("T")


class ExaminedMessage(Struct, Generic[T], frozen=True):
    """A labelled message, examined once for the learner that will get it."""

    path: str
    labels: tuple[str, ...]
    time: float
    identity: bytes
    content: T  # Evidence for the filter, a Document for a classifier


class FilterTrial:
    def __init__(self, settings: ModelSettings, threshold: float) -> None:
        self.model = Model(settings)
        self._threshold = threshold
        self._samples: Spool[Sample] = Spool()
        self._live: dict[bytes, tuple[bool, int]] = {}  # identity -> is spam, place in _samples

    @property
    def learned(self) -> int:
        return self.model.ham + self.model.spam

    def predict(self, example: ExaminedMessage[scan.Evidence]) -> ScoredMessage:
        verdict = scan.weigh(example.content, self.model, self._threshold, clues=0)
        label = "spam" if verdict.spam else "ham"
        return ScoredMessage(example.path, example.labels, (label,), {"spam": float(verdict.score)})

    def learn(self, example: ExaminedMessage[scan.Evidence], mistaken: bool = False) -> None:
        spam = example.labels == ("spam",)
        if known := self._live.get(example.identity):
            old = self._samples[known[1]]
            if old.spam == spam and (old.correction or not mistaken):
                return
            # It is relabelled, or becomes a correction.
            self.model.unlearn(old)
            del self._live[example.identity]
        self._learn_sample(scan.sample(example.content, spam, example.time, correction=mistaken))

    def learn_unlabelled(
        self, examples: Sequence[ExaminedMessage[scan.Evidence]]
    ) -> tuple[int, int]:
        """Self-trains. Returns how many labels were guessed, and how many of those wrongly."""
        evidence = SpoolView(examples, range(len(examples)), lambda example: example.content)
        guesses = self_label(self.model, evidence, self._threshold, known=self._live)
        wrong = 0
        for position, spam in guesses.items():
            example = examples[position]
            self._learn_sample(scan.sample(example.content, spam, example.time))
            wrong += spam != (example.labels == ("spam",))
        return len(guesses), wrong

    def settle(self) -> None:
        if self.model.wants_rebuild:
            ham, spam = (
                SpoolView(self._samples, [at for label, at in self._live.values() if label == side])
                for side in (False, True)
            )
            self.model = Model.rebuild(self.model.settings, ham, spam)

    def _learn_sample(self, sample: Sample) -> None:
        self.model.learn(sample)
        self._live[sample.identity] = sample.spam, len(self._samples)
        self._samples.append(sample)


class ClassifierTrial:
    """Classifiers cannot unlearn, so a message keeps the labels that it first came with."""

    def __init__(self, name: str, classes: Classes, settings: ModelSettings) -> None:
        self._make, self._classes, self._settings = CLASSIFIERS[name], classes, settings
        self._forks = {"": Fork(("spam",), (), False)} if classes.ham_and_spam else classes.forks
        self._classifier = TopDown(self._make, self._forks)
        self._learned: dict[bytes, tuple[str, ...]] = {}
        self._documents: Spool[Document] = Spool()  # only for a selection to choose from
        self._kept: Mask | None = None

    @property
    def learned(self) -> int:
        return len(self._learned)

    def predict(self, example: ExaminedMessage[Document]) -> ScoredMessage:
        verdict, scores = self._classifier.classify(self._selected(example.content))
        if self._classes.ham_and_spam and scores["spam"] <= 0:
            verdict = ("ham",)
        return ScoredMessage(example.path, example.labels, verdict, scores)

    def learn(self, example: ExaminedMessage[Document], mistaken: bool = False) -> None:
        if example.identity not in self._learned:
            self._learned[example.identity] = example.labels
            self._classifier.learn(self._selected(example.content), example.labels)
            if self._settings.selection != "none":
                self._documents.append(example.content)

    def settle(self) -> None:
        """Selects features from the mail so far, each label its share, and learns it afresh."""
        scored, labels = self._classes.scored, list(self._learned.values())
        met = [name for name in scored if any(name in given for given in labels)]
        if not (self._documents and met):
            return
        share = max(self._settings.keep_features // len(scored), 1)
        masks = (
            select(self._settings.selection, share, *split_by(name, self._documents, labels))
            for name in met
        )
        self._kept = reduce(np.logical_or, masks)
        self._classifier = TopDown(self._make, self._forks)
        for document, given in zip(self._documents, labels, strict=True):
            self._classifier.learn(self._selected(document), given)

    def _selected(self, document: Document) -> Document:
        return document if self._kept is None else document.only(self._kept)


def split_by(
    label: str, items: Sequence[T], labels: Sequence[tuple[str, ...]]
) -> tuple[Sequence[T], Sequence[T]]:
    """The items without the label, and those with it."""
    return (
        SpoolView(items, [at for at, given in enumerate(labels) if label not in given]),
        SpoolView(items, [at for at, given in enumerate(labels) if label in given]),
    )
