"""The two-class Bernoulli model and SVM as classifiers: one for each label, against the rest."""

from collections.abc import Collection, Sequence

from spamfilter.features.hash_space import NAMED_SIZE, SIZE, Ids
from spamfilter.models.bernoulli import Bernoulli, Smoothing
from spamfilter.models.classifier import Document, membership
from spamfilter.models.svm import Svm

MU = 0.1  # in messages; it ranked both large corpora better than 1, 10 or 100


class BernoulliClassifier:
    """Reads the named features. A score is the log-odds per feature that a message like this
    would have at the usual length: the textbook's log-odds mostly tell how long it is."""

    def __init__(
        self, labels: Sequence[str], smoothing: Smoothing = "collection", size: int = NAMED_SIZE
    ) -> None:
        self.labels = tuple(labels)
        self._size = size
        strength = MU if smoothing == "collection" else 1.0
        self._models = {label: Bernoulli(size, smoothing, strength) for label in labels}
        self._messages = self._features = 0

    def learn(self, document: Document, labels: Collection[str]) -> None:
        having = membership(self.labels, labels).tolist()
        ids = self._named(document)
        for model, has in zip(self._models.values(), having, strict=True):
            model.learn(ids, has)
        self._messages += 1
        self._features += len(ids)

    def scores(self, document: Document) -> dict[str, float]:
        ids = self._named(document)
        usual = self._features / self._messages if self._features else 1.0
        scores = {}
        for label, model in self._models.items():
            blank = model.log_odds(ids[:0])
            scores[label] = blank / usual + (model.log_odds(ids) - blank) / (len(ids) or 1)
        return scores

    def _named(self, document: Document) -> Ids:
        return document.ids[document.ids < self._size]


class SvmClassifier:
    """Reads every feature. A score is the margin."""

    def __init__(self, labels: Sequence[str], size: int = SIZE) -> None:
        self.labels = tuple(labels)
        self._models = {label: Svm(size) for label in labels}

    def learn(self, document: Document, labels: Collection[str]) -> None:
        having = membership(self.labels, labels).tolist()
        for model, has in zip(self._models.values(), having, strict=True):
            model.learn(document.ids, has)

    def scores(self, document: Document) -> dict[str, float]:
        return {label: model.margin(document.ids) for label, model in self._models.items()}
