import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter.models import bernoulli
from spamfilter.models.bernoulli import Bernoulli

SIZE = 40
ids = st.sets(st.integers(0, SIZE - 1)).map(lambda found: np.array(sorted(found), np.uint32))
samples = st.lists(st.tuples(ids, st.booleans()), max_size=20)


def trained(examples, *arguments):
    model = Bernoulli(SIZE, *arguments)
    for example in examples:
        model.learn(*example)
    return model


def test_the_worked_example_of_collection_smoothing():
    assert round(bernoulli.collection(df=1, nc=3, nw=4, n=10, mu=0.5), 2) == 0.34


def test_the_model_weighs_the_worked_example_so():
    one, none = np.array([0], np.uint32), np.array([], np.uint32)
    spam = [(one, True)] + [(none, True)] * 2
    ham = [(one, False)] * 3 + [(none, False)] * 4
    p, q = 1.2 / 3.5, 3.2 / 7.5
    model = trained(spam + ham, "collection", 0.5)
    assert model.log_odds(one) == pytest.approx(math.log(p / q * 3 / 7))
    assert model.log_odds(none) == pytest.approx(math.log((1 - p) / (1 - q) * 3 / 7))


@pytest.mark.parametrize(("smoothing", "within"), [("laplace", 1e-6), ("collection", 1e-3)])
def test_log_odds_equal_the_sum_over_the_whole_vocabulary(smoothing, within):
    random = np.random.default_rng(0)
    labels = random.random(700) < 0.4
    rows = random.random((700, SIZE)) < random.random((2, SIZE))[labels.astype(int)] ** 3
    examples = [(r.nonzero()[0].astype(np.uint32), s) for r, s in zip(rows, labels, strict=True)]
    model = trained(examples, smoothing, 0.5, (0, 10, 25))

    def likelihood(mail, row):
        df, nc, nw = mail.sum(0), len(mail), rows.sum(0)
        p = (df + 0.5) / (nc + 1) if smoothing == "laplace" else (df + 0.5 * nw / 700) / (nc + 0.5)
        return np.log(np.where(row, p, 1 - p))[nw > 0].sum() + math.log(nc)

    for row, (found, _) in zip(rows[:20], examples, strict=False):
        expected = likelihood(rows[labels], row) - likelihood(rows[~labels], row)
        assert model.log_odds(found) == pytest.approx(expected, abs=within)


@given(samples, samples)
def test_unlearning_restores_the_counts_exactly(kept, undone):
    model, expected = trained(undone + kept), trained(kept)
    for example in undone:
        model.unlearn(*example)
    assert np.array_equal(model.counts, expected.counts)
    assert np.array_equal(model.absent(), expected.absent())


@given(samples, ids)
def test_log_odds_are_always_finite(examples, message):
    assert math.isfinite(trained(examples).log_odds(message))
