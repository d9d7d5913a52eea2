"""Examples to the arrays of a Categoriser. The same examples give the same arrays.

The SVM is that of Wang and Manning (2012), in which each feature is scaled by its Naïve Bayes
log-count ratio. It is solved by dual coordinate descent on the squared hinge loss.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from spamfilter.categories import MIN_EXAMPLES, lineage, most_specific
from spamfilter.features import topic
from spamfilter.features.hash_space import Ids
from spamfilter.models.categoriser import SLACK, Tree, emphasis

Table: TypeAlias = NDArray[np.float32]

MAX_WEIGHTS = 1 << 23  # features times classes. Fitting takes some 20 bytes for each
# These were chosen with `benchmarks.categories --development`.
_C, _PASSES = 1.0, 3
_POWER = 1.5  # above 1, a centroid favours the words that most of its examples share
# The likeness that a class demands, where mail may belong to none: this share of what its own
# examples have to each other, within these bounds.
_DEMAND, _LEAST, _MOST = 0.8, 0.15, 0.25


class Example(Struct, frozen=True):
    ids: Ids
    labels: frozenset[str]
    filed: frozenset[str] = frozenset()  # those of `labels` that came from a move to a folder
    rejected: frozenset[str] = frozenset()  # the categories that it was taken out of


def sizes(examples: Iterable[Iterable[str]]) -> Counter[str]:
    """From each message's labels, the examples of each category and of its descendants."""
    return Counter(
        path for labels in examples for path in {p for label in labels for p in lineage(label)}
    )


def fit(examples: Sequence[Example]) -> dict[str, NDArray[Any]]:
    """Empty if no category has enough examples. Give them in a mixed order."""
    trees, members, open_ended = _trees(examples)
    if not trees:
        return {}
    vocabulary = _vocabulary(examples, sum(len(tree.classes) for tree in trees))
    rows = np.zeros(topic.SIZE, np.uint32)
    rows[vocabulary] = np.arange(1, len(vocabulary) + 1)
    vectors = [(known := rows.take(each.ids)).compress(known) for each in examples]
    words = vocabulary[vocabulary < topic.PAIRS]
    weights, centroids, cuts = [], [], []
    for tree, classes in zip(trees, members, strict=True):
        having = np.array([[name in its for name in tree.classes] for its in classes.values()])
        weights.append(_svm([vectors[at] for at in classes], having, len(vocabulary) + 1))
        for name in tree.classes:
            centroid, usual = _centroid([examples[at].ids for at in classes if name in classes[at]])
            centroids.append(np.append(np.float32(0), centroid[words]))
            cuts.append(min(max(_DEMAND * usual, _LEAST), _MOST) if name in open_ended else -1)
    weight_bytes, weight_scales = _as_bytes(np.hstack(weights))
    centroid_bytes, centroid_scales = _as_bytes(np.column_stack(centroids))
    return {
        "trees": np.frombuffer(msgspec.json.encode(trees), np.uint8),
        "rows": rows,
        "weights": weight_bytes,
        "centroids": centroid_bytes,
        "columns": np.array([weight_scales, centroid_scales, cuts], np.float32),
    }


def _trees(
    examples: Sequence[Example],
) -> tuple[list[Tree], list[dict[int, tuple[str, ...]]], set[str]]:
    """The trees, the classes of each one's examples, and the classes that demand a likeness."""
    counts = sizes(each.labels for each in examples)
    # A category with too few examples counts as its parent.
    usable = {
        name: next((path for path in reversed(lineage(name)) if counts[path] >= MIN_EXAMPLES), "")
        for name in counts
    }
    branching = {name.partition("/")[0] for name in counts if "/" in name}
    root = {name: top if (top := name.partition("/")[0]) in branching else "" for name in counts}
    members: dict[str, dict[int, tuple[str, ...]]] = {}
    for at, each in enumerate(examples):
        for name in most_specific(filter(None, map(usable.get, each.labels))):
            classes = members.setdefault(root[name], {})
            classes[at] = (*classes.get(at, ()), name)
    for at, each in enumerate(examples):
        for name in each.rejected:
            if root.get(name) in members:
                members[root[name]].setdefault(at, ("",))
    open_ended = {usable[name] for each in examples for name in each.filed}
    trees = []
    for classes in members.values():
        names = {name for its in classes.values() for name in its}
        trees.append(Tree(tuple(sorted(names)), any(len(its) > 1 for its in classes.values())))
        if len(most_specific(names - {""})) == 1:
            open_ended |= names
    return trees, list(members.values()), open_ended - {""}


def _vocabulary(examples: Sequence[Example], classes: int) -> NDArray[np.intp]:
    """The features to keep. Where there are too many, a small category has an equal say."""
    peers = Counter(each.labels for each in examples)
    counts, merit = np.zeros(topic.SIZE, np.int32), np.zeros(topic.SIZE, np.float32)
    for each in examples:
        counts[each.ids] += 1
        merit[each.ids] += 1 / peers[each.labels]
    merit[topic.PAIRS :] *= counts[topic.PAIRS :] > 1
    met = merit.nonzero()[0]
    best = np.lexsort((-merit[met], counts[met] == 1))[: MAX_WEIGHTS // classes]
    return np.sort(met[best])


def _svm(vectors: Sequence[Ids], having: NDArray[np.bool_], size: int) -> Table:
    """A column of weights for each class, against the tree's other examples."""
    weights = np.zeros((size, having.shape[1]), np.float32)
    if having.shape[1] == 1:
        return weights
    scales = _squared_ratios(vectors, having, size)
    signs = np.where(having, np.float32(1), np.float32(-1))
    alphas, lengths = np.zeros_like(signs), np.zeros_like(signs)
    for turn in range(_PASSES):
        for rows, sign, alpha, length in zip(vectors, signs, alphas, lengths, strict=True):
            value, own = 1 / math.sqrt(len(rows) + SLACK), scales.take(rows, 0)
            if not turn:
                length += own.sum(0) * value**2 + 0.5 / _C
            present = weights.take(rows, 0)
            shortfall = 1 - sign * present.sum(0) * value - alpha * (0.5 / _C)
            change = np.maximum(shortfall / length, -alpha)
            alpha += change
            own *= change * sign * value
            weights[rows] = np.add(present, own, out=own)
    return weights


def _squared_ratios(vectors: Sequence[Ids], having: NDArray[np.bool_], size: int) -> Table:
    """For each feature and class, scaled so that the examples have about unit length."""
    inside, everywhere = np.ones((size, having.shape[1]), np.float32), np.zeros(size, np.float32)
    for rows, its in zip(vectors, having, strict=True):
        inside[rows[:, None], its.nonzero()[0]] += 1
        everywhere[rows] += 1
    outside = everywhere[:, None] + 2 - inside
    met = (everywhere > 0).astype(np.float32)
    inside *= (met @ outside + 1) / (met @ inside + 1)
    inside /= outside
    ratios: Table = np.square(np.log(inside, out=inside), out=inside)
    ratios *= (everywhere.sum() + 1) / (everywhere @ ratios + 1)
    return ratios


def _centroid(examples: Sequence[Ids]) -> tuple[Table, float]:
    """Weights whose sum over a message, divided by its length, is its cosine with the centroid.

    With them comes the mean cosine of each example with the centroid of the others.
    """
    weights, sums, units = emphasis(), np.zeros(topic.PAIRS, np.float32), []
    for ids in examples:
        words = ids[ids < topic.PAIRS]
        unit = weights[words] / math.sqrt(np.square(weights[words]).sum() + SLACK)
        sums[words] += unit
        units.append((words, unit))
    met = sums.nonzero()[0]
    centroid = sums[met] ** _POWER
    square, cosines = float(centroid @ centroid), []
    for words, unit in units:
        whole, rest = sums[words] ** _POWER, np.abs(sums[words] - unit) ** _POWER
        others = square - float(whole @ whole - rest @ rest)
        cosines.append(unit @ rest / math.sqrt(max(others, 1e-3)))
    sums[met] = centroid * weights[met] / math.sqrt(square or 1)
    return sums, float(np.mean(cosines))


def _as_bytes(table: Table) -> tuple[NDArray[np.int8], Table]:
    """A byte for each value, and the factor that restores each column."""
    scales = np.maximum(np.maximum(table.max(0), -table.min(0)), 1e-9) / 127
    table /= scales
    return np.rint(table, out=table).astype(np.int8), scales
