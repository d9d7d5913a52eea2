"""Makes the built-in model from the example messages: python -m examples.build"""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from spamfilter.features.builtin_model import BITS, FILE, SLACK, SPAM_KINDS, terms

_MESSAGE = re.compile(r"^== (\S+) (\S+) \|([^|\n]*)\|(.*)\n((?:(?!== ).*\n)*)", re.M)
LEAST_EXAMPLES = 2  # with a term, or it is left out
STRENGTH = 10  # scikit-learn's C


class Example(NamedTuple):
    category: str
    language: str
    name: str
    subject: str
    text: str

    @property
    def spam(self) -> bool:
        return self.category.startswith(SPAM_KINDS)


def read_examples() -> list[Example]:
    texts = [path.read_text("utf-8") for path in sorted(Path(__file__).parent.glob("*/*.txt"))]
    return [Example(*map(str.strip, found)) for text in texts for found in _MESSAGE.findall(text)]


def regression(present: sparse.csr_matrix, labels: np.ndarray) -> tuple[np.ndarray, float]:
    """Terms are first scaled by how unevenly they fall on the two sides, as in Naive Bayes.

    The regression then leans on the telling ones, which carries over better to other mail.
    """
    inside, outside = ((present[side] > 0).sum(0).A1 + 1 for side in (labels, ~labels))
    emphasis = abs(np.log(inside / inside.sum() / (outside / outside.sum()))) + 0.3
    fit = LogisticRegression(
        C=STRENGTH, solver="liblinear", dual=True, class_weight="balanced", random_state=0
    ).fit(present @ sparse.diags(emphasis), labels)
    return fit.coef_[0] * emphasis, fit.intercept_[0]


def build(examples: list[Example], path: Path) -> None:
    rows = [np.unique(terms(it.name, it.subject, it.text).ids[1:]) for it in examples]
    places, ends = np.concatenate(rows), np.cumsum([0, *map(len, rows)])
    ids = np.flatnonzero(np.bincount(places) >= LEAST_EXAMPLES)
    assert len(ids) < 1 << 16, "the model numbers its terms in 16 bits"
    present = sparse.csr_matrix((np.ones(len(places)), places, ends), (len(rows), 1 << BITS))
    present = present[:, ids]
    present = sparse.diags((present.getnnz(1) + SLACK) ** -0.5) @ present

    categories = [name for _, name in sorted({(it.spam, it.category) for it in examples})]
    labels = [[it.spam for it in examples]]
    labels += [[it.category == category for it in examples] for category in categories]
    weights, intercepts = zip(*(regression(present, np.array(it)) for it in labels), strict=True)
    table = np.pad(np.array(weights).T, ((1, 0), (0, 0)))
    scales = abs(table).max(0) / 127
    np.savez_compressed(
        path,
        categories=categories,
        ids=ids.astype(np.uint32),
        weights=np.ascontiguousarray((table / scales).round().astype(np.int8)),
        scales=scales.astype(np.float32),
        intercepts=np.array(intercepts, np.float32),
    )


if __name__ == "__main__":
    build(read_examples(), FILE)
