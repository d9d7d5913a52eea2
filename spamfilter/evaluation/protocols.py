"""The protocols: which messages are learned and which are scored, in what order."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from spamfilter.evaluation.binary_metrics import ScoredMessage
from spamfilter.evaluation.learners import ExaminedMessage, TrialModel


def online(
    learner: TrialModel, examples: Iterable[ExaminedMessage[Any]], settling: bool
) -> Iterator[ScoredMessage]:
    """Scores each message, then learns it. `settling` happens each time the mail has doubled."""
    for count, example in enumerate(examples, 1):
        outcome = learner.predict(example)
        learner.learn(example, mistaken=set(outcome.verdict) != set(example.labels))
        if settling and count >= 64 and count.bit_count() == 1:
            learner.settle()
        yield outcome


def train(learner: TrialModel, examples: Iterable[ExaminedMessage[Any]]) -> TrialModel:
    """Learns a batch, as `train` does."""
    for example in examples:
        learner.learn(example)
    learner.settle()
    return learner


def split(
    learner: TrialModel, examples: Iterable[ExaminedMessage[Any]], first: int
) -> Iterator[ScoredMessage]:
    """Learns the `first` messages and scores the rest."""
    remaining = iter(examples)
    return map(train(learner, islice(remaining, first)).predict, remaining)


def partitions(
    examples: Sequence[ExaminedMessage[Any]], folds: int
) -> list[tuple[list[int], list[int]]]:
    """For each fold, the positions to learn and the positions to score.

    Each class is dealt out in turn. Copies of a message share a fold, or it would be scored by a
    model that had learned it.
    """
    dealt: Counter[tuple[str, ...]] = Counter()
    fold_of: dict[bytes, int] = {}
    assigned = []
    for example in examples:
        if example.identity not in fold_of:
            fold_of[example.identity] = dealt[example.labels] % folds
            dealt[example.labels] += 1
        assigned.append(fold_of[example.identity])
    return [
        (
            [position for position, other in enumerate(assigned) if other != fold],
            [position for position, other in enumerate(assigned) if other == fold],
        )
        for fold in sorted(set(assigned))
    ]
