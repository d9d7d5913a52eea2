"""Labels that are paths, such as `topic/billing`: choosing among them, and part credit."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from math import inf
from typing import NamedTuple

from spamfilter.categories import is_within, lineage, most_specific, parent
from spamfilter.evaluation.binary_metrics import Figures, ScoredMessage, percent, retrieval
from spamfilter.models.classifier import Classifier, Document

Labels = tuple[str, ...]


class Fork(NamedTuple):
    """The choice below one parent. The parent is an option too if it is a label by itself."""

    options: Labels
    implied: Labels  # further ones that all its messages have, such as the name of a tree
    several: bool  # some message has more than one of `options`


def forks(label_sets: Collection[Labels]) -> dict[str, Fork]:
    """By parent, from the top down. The parent of the top levels is empty."""
    labels = {label for each in label_sets for label in each}
    parents = {"", *(path for label in labels for path in lineage(parent(label)))}
    found = {}
    for above in sorted(parents):
        taken = [steps for each in label_sets if (steps := _steps(above, each))]
        common = set.intersection(*taken)
        implied = common if above else common & parents
        options = tuple(sorted(set.union(*taken) - implied))
        several = any(len(steps - implied) != 1 for steps in taken)
        found[above] = Fork(options, tuple(sorted(implied)), several)
    return found


def _steps(above: str, labels: Labels) -> set[str]:
    """The options below `above` that lead to these labels."""
    return {
        path
        for label in labels
        for path in lineage(label)
        if parent(path) == above or path == label == above
    }


class TopDown:
    """A classifier for each parent, which learns the mail below it. Plain labels need only one."""

    def __init__(self, make: Callable[[Labels], Classifier], tree: dict[str, Fork]) -> None:
        self._forks = tree
        self._classifiers = {at: make(fork.options) for at, fork in tree.items() if fork.options}

    def learn(self, document: Document, labels: Labels) -> None:
        for above, classifier in self._classifiers.items():
            if steps := _steps(above, labels):
                classifier.learn(document, steps)

    def classify(self, document: Document) -> tuple[Labels, dict[str, float]]:
        """The labels, and a score for each that there is: the lowest on the way down to it."""
        reached, lowest = [""], {"": inf}
        labels: list[str] = []
        scores: dict[str, float] = {}
        for above, fork in self._forks.items():
            local = self._classifiers[above].scores(document) if fork.options else {}
            chosen = [path for path, score in local.items() if fork.several and score > 0]
            if not (chosen or (fork.implied and fork.several)):
                chosen = [max(local, key=local.__getitem__)]
            for path, score in (local | dict.fromkeys(fork.implied, inf)).items():
                is_label = path == above or path not in self._forks
                (scores if is_label else lowest)[path] = min(score, lowest[above])
                if above in reached and (path in chosen or path in fork.implied):
                    (labels if is_label else reached).append(path)
        return most_specific(labels), {k: 1.0 if it == inf else it for k, it in scores.items()}


def credits(outcomes: Sequence[ScoredMessage], tree: dict[str, Fork]) -> list[float]:
    """For each message, from 0 to 1: twice the levels that both share, over the levels of both.

    For one label each, the shared levels end at their nearest common ancestor. A parent that all
    messages have, such as the name of a tree, earns nothing.
    """
    free = {""}
    for path, fork in tree.items():
        above = parent(path)
        if above in free and path in tree[above].implied and path not in fork.options:
            free.add(path)
    pairs = ((_levels(o.labels) - free, _levels(o.verdict) - free) for o in outcomes)
    return [2 * len(a & b) / (len(a) + len(b)) for a, b in pairs]


def _levels(labels: Labels) -> set[str]:
    return {path for label in labels for path in lineage(label)}


def hierarchy_figures(outcomes: Sequence[ScoredMessage], tree: dict[str, Fork]) -> Figures:
    earned = credits(outcomes, tree)
    pairs = Counter((o.labels, o.verdict) for o in outcomes)
    return {
        "credit_pct": percent(sum(earned), len(earned)),
        "parents": {path: _parent_figures(path, pairs) for path in tree if path},
    }


def _parent_figures(path: str, pairs: Counter[tuple[Labels, Labels]]) -> Figures:
    due = given = right = exact = 0
    for pair, count in pairs.items():
        labels, verdict = ({label for label in each if is_within(label, path)} for each in pair)
        due += count * bool(labels)
        given += count * bool(verdict)
        right += count * bool(labels and verdict)
        exact += count * bool(labels and labels == verdict)
    return {"messages": due, **retrieval(right, given, due), "accuracy_pct": percent(exact, due)}
