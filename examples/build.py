"""Makes the built-in model from the example messages: python -m examples.build

docs/internals/models.md explains the method. The constants were chosen with benchmarks.first_day,
and by cross-validation over the examples.
"""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from spamfilter.encoder.examples import Example, read_examples
from spamfilter.features.builtin_model import BITS, FILE, SLACK, terms

MOST_TERMS = (1 << 16) - 1  # the model numbers them in 16 bits
NEIGHBOURS, LEAST_LIKENESS = 20, 0.3
SMOOTHING = 0.05
FOREIGN_GAIN = 1.8  # other languages have fewer examples, so smoothing flattens their terms more
PAIR_SHARE = 0.7  # a pair partly repeats what its two words have said
BAYES_SHARE, REGRESSION_SHARE = 1.5, 0.4
DISCUSSION_HEAD_START = 0.7  # people discuss any subject, those of spam too


def digest(examples: list[Example]) -> str:
    return hashlib.sha256("\0".join(part for it in examples for part in it).encode()).hexdigest()


def presence(examples: list[Example]) -> sparse.csr_matrix:
    """A row for each example and a column for each id, scaled as the model scales a text."""
    rows = [np.unique(terms(it.name, it.subject, it.text).ids[1:]) for it in examples]
    sizes = np.array([len(row) for row in rows])
    values = ((sizes + SLACK) ** -0.5).repeat(sizes).astype(np.float32)
    return sparse.csr_matrix(
        (values, np.concatenate(rows), [0, *sizes.cumsum()]), (len(rows), 1 << BITS)
    )


def likeness(vectors: Mapping[str, np.ndarray], examples: list[Example]) -> sparse.csr_matrix:
    """For the id of each word, how like it the nearest words of the examples are, from 0 to 1."""
    # Two Chinese or Japanese characters are read as two words and their pair.
    by_id = {found[-1]: word for word in vectors if len(found := terms("", "", word).ids) in (2, 4)}
    ids, table = np.array([*by_id]), np.array([vectors[it] for it in by_id.values()], np.float32)
    # A few directions hold most of the variance and little of the meaning, so they are shrunk.
    table -= table.mean(0)
    variances, axes = np.linalg.eigh(table.T @ table)
    table = table @ (axes[:, -256:] / np.maximum(variances[-256:], 1e-3) ** 0.25)
    table /= np.linalg.norm(table, axis=1, keepdims=True)
    seen = np.flatnonzero(presence(examples).getnnz(0)[ids])
    known, count = table[seen].T, min(NEIGHBOURS, len(seen))
    nearest, cosines = [], []
    for start in range(0, len(table), 500):
        some = table[start : start + 500] @ known
        nearest.append(some.argpartition(-count)[:, -count:].copy())
        cosines.append(np.take_along_axis(some, nearest[-1], 1))
    rows, columns = ids.repeat(count), ids[seen][np.concatenate(nearest).ravel()]
    values = (np.concatenate(cosines).ravel() - LEAST_LIKENESS) / (1 - LEAST_LIKENESS)
    kept = (values > 0) & (rows != columns)
    return sparse.csr_matrix((values[kept], (rows[kept], columns[kept])), (1 << BITS, 1 << BITS))


def bayes(
    present: sparse.csr_matrix, labels: np.ndarray, languages: np.ndarray, like: sparse.csr_matrix
) -> np.ndarray:
    """The log of how much commoner each term is in each category than in its language at large.

    Plain Naive Bayes would take a language for a sign of the categories that have most of it.
    """
    shares = languages.T @ (labels * present.sum(1).A)
    shares /= shares.sum(1, keepdims=True)
    found, expected = present.T @ labels, present.T @ languages @ shares
    # Each word also gets up to about ten examples' worth of the counts of words like it.
    borrowed = 1 / (like @ found.sum(1, keepdims=True) + 1)
    found, expected = (it + borrowed * (like @ it) + SMOOTHING for it in (found, expected))
    weights: np.ndarray = np.log(found / expected)
    return weights


def build(examples: list[Example], like: sparse.csr_matrix, path: Path) -> None:
    present = presence(examples)
    ids = np.flatnonzero(present.getnnz(0) + like.getnnz(1))
    present, like = present[:, ids], like[ids][:, ids]
    categories = [name for _, name in sorted({(it.spam, it.category) for it in examples})]
    labels = np.array([[it.category == name for name in categories] for it in examples], np.float32)
    codes = np.array([it.language for it in examples])
    languages = (codes[:, None] == np.unique(codes)).astype(np.float32)
    counts = present.getnnz(0)
    is_word = like.getnnz(1) > 0
    for it in examples:
        found = terms(it.name, it.subject, it.text)
        is_word[ids.searchsorted(found.ids[1 : len(found.tokens.hashes)])] = True
    emphasis = np.log((len(examples) + 5) / (counts + 5)) / 5 * np.where(is_word, 1, PAIR_SHARE)

    foreign = present[codes == "en"].getnnz(0) < counts / 2
    weights = bayes(present, labels, languages, like)
    weights *= BAYES_SHARE * np.where(foreign, FOREIGN_GAIN, 1)[:, None]
    repeated = counts > 1
    fit = LogisticRegression(C=30, tol=3e-4).fit(
        present[:, repeated] @ sparse.diags(emphasis[repeated].astype(np.float32)), labels.argmax(1)
    )
    weights[repeated] += REGRESSION_SHARE * fit.coef_.T
    weights = (weights - weights.mean(1, keepdims=True)) * emphasis[:, None]
    intercepts = REGRESSION_SHARE * fit.intercept_ + np.log(labels.mean(0)) / 2
    intercepts += [DISCUSSION_HEAD_START * name.startswith("discussion") for name in categories]

    worth = np.where(repeated, np.inf, weights.std(1) * is_word)
    kept = np.sort((-worth).argsort(kind="stable")[: min(MOST_TERMS, np.count_nonzero(worth))])
    scale = abs(weights[kept]).max() / 127
    np.savez_compressed(
        path,
        categories=categories,
        ids=ids[kept].astype(np.uint32),
        weights=np.pad(weights[kept] / scale, ((1, 0), (0, 0))).round().astype(np.int8),
        scale=scale,
        intercepts=intercepts,
        examples=digest(examples),
    )


def main() -> None:
    from examples.word_vectors import word_vectors  # needs the `encoder` extra

    examples = read_examples()
    lines = (terms(it.name, it.subject, it.text).tokens.text for it in examples)
    vectors = word_vectors(b" ".join(lines).decode().split())
    build(examples, likeness(vectors, examples), FILE)


if __name__ == "__main__":
    main()
