from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from spamfilter.evaluation.binary_metrics import ScoredMessage, roca_interval, spam_figures
from spamfilter.evaluation.multilabel_metrics import class_figures
from spamfilter.evaluation.report import as_html
from spamfilter.evaluation.tables import as_text

SCORES = st.lists(st.integers(-40, 80).map(lambda n: n / 4), max_size=30)


def outcomes(ham, spam):
    return [
        ScoredMessage(f"{label}{i}", (label,), ("spam" if score >= 5 else "ham",), {"spam": score})
        for label, scores in (("ham", ham), ("spam", spam))
        for i, score in enumerate(scores)
    ]


@given(SCORES.filter(len), SCORES.filter(len))
def test_figures_agree_with_scikit_learn(ham, spam):
    figures = spam_figures(outcomes(ham, spam), 5.0)
    truth, scores = [False] * len(ham) + [True] * len(spam), np.array(ham + spam)
    wrong, caught, _ = metrics.roc_curve(truth, scores, drop_intermediate=False)
    expected = {
        "one_minus_roca_pct": 1 - metrics.auc(wrong, caught),
        "f1_pct": metrics.f1_score(truth, scores >= 5),
        "spam_missed_pct_at_1": 1 - caught[wrong <= 0.01].max(),
    }
    for key, value in expected.items():
        assert figures[key] == pytest.approx(100 * value, abs=1e-4)
    matrix = [list(row.values()) for row in figures["confusion"].values()]
    assert matrix == metrics.confusion_matrix(truth, scores >= 5).tolist()
    assert figures["suggested_threshold"] > max(ham)


@given(SCORES, SCORES)
def test_any_mail_at_all_can_be_shown_and_a_missing_figure_is_explained(ham, spam):
    if scored := outcomes(ham, spam):
        figures = spam_figures(scored, 5.0) | {"classifier": "svm", "protocol": "online"}
        assert ("n/a" in as_text(figures)) == (None in figures.values())
        assert None not in figures.values() or figures["notes"]
        assert "nan" not in as_html(figures | {"learning_curve": []}, scored, [Path("/")])


def test_the_suggested_threshold_flags_one_ham_in_a_thousand_and_catches_what_that_allows():
    figures = spam_figures(outcomes([0.0] * 1997 + [3.0, 6.0, 9.0], [2.0, 3.5, 7.0, 8.0]), 5.0)
    assert 3.0 < figures["suggested_threshold"] <= 3.5
    assert figures["spam_missed_pct_at_0.1"] == 25
    assert [m["path"] for m in figures["worst_mistakes"]] == [
        "ham1999",
        "ham1998",
        "spam0",
        "spam1",
    ]


def test_little_ham_never_suggests_a_lower_threshold():
    assert spam_figures(outcomes([0.0] * 20, [1.0] * 20), 5.0)["suggested_threshold"] == 5.0


def test_the_interval_holds_the_true_area_about_95_times_in_100():
    random = np.random.default_rng(4)
    truth = 1.6947  # per cent: P(N(0, 1) > N(3, 1))
    samples = ((random.normal(0, 1, 600), random.normal(3, 1, 300)) for _ in range(400))
    held = [low < truth < high for low, high in (roca_interval(*pair) for pair in samples)]
    assert 0.92 < np.mean(held) < 0.98


def test_a_perfect_ranking_of_little_mail_has_a_wide_interval():
    assert roca_interval(np.zeros(10), np.ones(10)) == [0, pytest.approx(30.85, abs=0.01)]


def test_class_figures_agree_with_scikit_learn():
    random, labels = np.random.default_rng(5), np.array(["a", "b", "c"])
    due = random.random((80, 3)) < [0.6, 0.4, 0.1]
    scores = due + random.normal(-0.5, 0.6, due.shape)
    scored = [
        ScoredMessage(
            "", (*labels[row],), (*labels[values > 0],), dict(zip(labels, values, strict=True))
        )
        for row, values in zip(due, scores, strict=True)
    ]
    figures = class_figures(scored, labels.tolist())
    assert figures["accuracy_pct"] == pytest.approx(100 * metrics.accuracy_score(due, scores > 0))
    for mean in "micro", "macro":
        expected = metrics.precision_recall_fscore_support(due, scores > 0, average=mean)[:3]
        assert list(figures[mean].values()) == pytest.approx(100 * np.array(expected), abs=1e-3)
    areas = [100 - row["one_minus_roca_pct"] for row in figures["classes"].values()]
    assert areas == pytest.approx(100 * metrics.roc_auc_score(due, scores, average=None), abs=1e-3)
