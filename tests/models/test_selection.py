from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import chi2_contingency
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mutual_info_score
from sklearn.preprocessing import normalize

from spamfilter.features.hash_space import GROUPS, NAMED_SIZE, SIZE
from spamfilter.models.selection.select import MERITS, select

BODY = GROUPS["body"].start
SPAM = np.arange(300) % 3 == 0
# Features 0 to 2 speak for spam and 3 to 5 for ham. The others are noise.
CHANCES = np.full((300, 60), 0.2)
CHANCES[SPAM, :3] = CHANCES[~SPAM, 3:6] = 0.8
PRESENT = np.random.default_rng(2).random(CHANCES.shape) < CHANCES


def message(ids):
    return SimpleNamespace(ids=np.unique(ids).astype(np.uint32))


def classes(ids=lambda row: BODY + np.flatnonzero(row)):
    return [[message(ids(row)) for row in PRESENT[side]] for side in (~SPAM, SPAM)]


def merits(method):
    return MERITS[method](*classes())[BODY : BODY + 60]


def test_information_gain_is_mutual_information():
    expected = [mutual_info_score(column, SPAM) for column in PRESENT.T]
    assert abs(merits("information-gain")) == pytest.approx(expected, abs=1e-6)


def test_chi_square_is_pearsons():
    tables = (np.bincount(2 * column + SPAM).reshape(2, 2) for column in PRESENT.T)
    expected = [chi2_contingency(table, correction=False).statistic for table in tables]
    assert abs(merits("chi-square")) == pytest.approx(expected, rel=1e-5)


def test_tf_idf_is_the_gap_between_the_classes_mean_weights():
    weights = normalize(PRESENT.astype(float)) * -np.log(PRESENT.mean(0))
    expected = weights[SPAM].mean(0) - weights[~SPAM].mean(0)
    assert merits("tf-idf") == pytest.approx(expected, abs=1e-5)


def test_bm25_by_hand():
    # Feature 7 is in one of two messages, of length 3 where the mean is 2.
    merit = MERITS["bm25"]([message([1])], [message([1, 2, 7])])[7]
    assert merit == pytest.approx(np.log(2) * 2.2 / (1 + 1.2 * (0.25 + 0.75 * 3 / 2)))


def test_l1_agrees_with_a_batch_fit_and_gives_no_weight_to_one_messages_features():
    reference = LogisticRegression(l1_ratio=1, solver="liblinear", C=0.3, fit_intercept=False)
    assert np.corrcoef(merits("l1"), reference.fit(PRESENT, SPAM).coef_[0])[0, 1] > 0.9
    ham, spam = classes()
    spam[50] = message([*spam[50].ids, 9])
    assert MERITS["l1"](ham, spam)[9] == 0


@pytest.mark.parametrize("method", MERITS)
def test_the_telling_features_are_kept_and_their_side_is_known(method):
    assert (np.flatnonzero(select(method, 6, *classes())) - BODY).tolist() == [0, 1, 2, 3, 4, 5]
    assert np.sign(merits(method)[:6]).tolist() == [1, 1, 1, -1, -1, -1]


def test_sequences_do_not_crowd_out_named_features():
    ham, spam = [message([1, 2, 3])], [message(NAMED_SIZE + np.arange(50))]
    kept = np.flatnonzero(select("chi-square", 4, ham, spam))
    assert kept.tolist() == [1, 2, NAMED_SIZE, NAMED_SIZE + 1]


def test_the_wrapper_drops_a_group_that_only_misleads():
    random = np.random.default_rng(3)
    mail = classes(lambda row: [*random.integers(400, size=150), *BODY + np.flatnonzero(row[:6])])
    kept = select("groups", 1, *mail)
    assert kept[BODY] and not kept[: GROUPS["header"].stop].any()


@pytest.mark.parametrize("method", [*MERITS, "groups", "none"])
def test_everything_stays_while_nothing_can_be_told(method):
    assert select(method, 5, classes()[0], []).sum() == SIZE
    assert select(method, 5, [message([])], [message([])]).sum() == SIZE
