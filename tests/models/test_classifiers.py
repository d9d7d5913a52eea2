"""Each classifier against scikit-learn's equivalent, on three overlapping topics."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from spamfilter.models import knn
from spamfilter.models.classifier import Document
from spamfilter.models.knn import Knn
from spamfilter.models.multinomial import Multinomial
from spamfilter.models.one_vs_rest import BernoulliClassifier, SvmClassifier
from spamfilter.models.rocchio import Rocchio

LABELS = ("home", "travel", "work")
TERMS = 300
ALL = [BernoulliClassifier, Multinomial, Rocchio, Knn, SvmClassifier]


def _mail(count):
    """Term counts, and a column for each label. Every fifth message has two labels."""
    random = np.random.default_rng(1)
    topics = 0.6 / TERMS + 0.4 * random.dirichlet(np.full(TERMS, 0.1), len(LABELS))
    having = np.eye(len(LABELS), dtype=bool)[random.integers(len(LABELS), size=count)]
    having[::5] |= np.roll(having[::5], 1, axis=1)
    counts = [random.multinomial(random.integers(40, 120), topics[row].mean(0)) for row in having]
    return np.array(counts), having


COUNTS, HAVING = _mail(400)
OLD, NEW, TAUGHT = COUNTS[:300], COUNTS[300:], HAVING[:300]


def document(counts):
    terms = np.arange(len(counts), dtype=np.uint32).repeat(counts)
    return Document.of(np.unique(terms), terms)


def trained(classifier):
    for counts, row in zip(OLD, TAUGHT, strict=True):
        classifier.learn(document(counts), np.array(LABELS)[row].tolist())
    return classifier


def scores(classifier):
    return np.array([list(classifier.scores(document(counts)).values()) for counts in NEW])


def log_odds(reference):
    joint = [reference.fit(OLD, column).predict_joint_log_proba(NEW) for column in TAUGHT.T]
    return np.array([both[:, 1] - both[:, 0] for both in joint]).T


def weighted():
    """The learned messages as log tf at unit length, the new ones as tf-idf, and the idf."""
    tf = TfidfTransformer(use_idf=False, sublinear_tf=True)
    idf = TfidfTransformer().fit(OLD).idf_ - 1  # scikit-learn adds one
    return tf.fit_transform(OLD).toarray(), tf.transform(NEW).toarray() * idf, idf


def test_four_occurrences_among_twenty_terms_are_four_twentieths():
    model = Multinomial(["spam"], "collection", mu=0, size=3)
    model.learn(document([3, 7, 0]), ["spam"])
    model.learn(document([1, 2, 7]), ["spam"])
    model.learn(document([5, 0, 5]), [])
    inside, outside = model.probabilities(np.array([0], np.uint32))
    assert (inside.item(), outside.item()) == (4 / 20, 5 / 10)


def test_multinomial_with_laplace_smoothing():
    ours = scores(trained(Multinomial(LABELS, "laplace"))) * NEW.sum(1)[:, None]
    assert ours == pytest.approx(log_odds(MultinomialNB()))


def test_multinomial_with_collection_smoothing():
    ours = scores(trained(Multinomial(LABELS, mu=500))) * NEW.sum(1)[:, None]
    assert ours == pytest.approx(log_odds(MultinomialNB(alpha=500 * OLD.sum(0) / OLD.sum())))


def test_bernoulli_with_laplace_smoothing():
    model = trained(BernoulliClassifier(LABELS, "laplace"))
    ours = np.array([[m.log_odds(document(c).ids) for m in model._models.values()] for c in NEW])
    assert ours == pytest.approx(log_odds(BernoulliNB()), abs=1e-4)


def test_rocchio():
    old, new, idf = weighted()
    centroids = [NearestCentroid().fit(old * idf, column).centroids_ for column in TAUGHT.T]
    expected = np.array([cosine_similarity(new, pair) @ [-1, 1] for pair in centroids]).T
    assert scores(trained(Rocchio(LABELS))) == pytest.approx(expected)


def test_nearest_neighbours():
    old, new, _ = weighted()
    reference = KNeighborsClassifier(5, metric="cosine", weights=lambda far: 1 - far)
    distances, neighbours = reference.fit(old, TAUGHT).kneighbors(new)
    votes = ((1 - distances)[..., None] * np.where(TAUGHT[neighbours], 1, -1)).mean(1)
    ours = scores(trained(Knn(LABELS, k=5)))
    assert ours == pytest.approx(votes, abs=1e-6)
    assert ((ours > 0) == reference.predict(new)).all()


def test_the_online_svm_comes_near_the_batch_solution():
    old, new = (normalize((counts > 0).astype(float)) for counts in (OLD, NEW))
    reference = LinearSVC(C=10, loss="hinge", fit_intercept=False, max_iter=100_000, random_state=0)
    margins = np.array([reference.fit(old, y).decision_function(new) for y in TAUGHT.T]).T
    ours = scores(trained(SvmClassifier(LABELS)))
    assert np.corrcoef(ours.ravel(), margins.ravel())[0, 1] > 0.9
    assert ((ours > 0) == (margins > 0)).mean() > 0.9


def test_nearest_neighbours_forget_the_oldest_mail_at_their_limit(monkeypatch):
    monkeypatch.setattr(knn, "SEGMENT_MESSAGES", 4)
    model = Knn(["spam"], k=1)
    for term in range(40):
        model.learn(document([0] * term + [1]), ["spam"])
    found = [model.scores(document([0] * term + [1]))["spam"] for term in range(40)]
    assert found == [0] * 24 + [1] * 16


def test_nearest_neighbours_leave_out_the_commonest_terms_first(monkeypatch):
    monkeypatch.setattr(knn, "MAX_POSTINGS", 5)
    model = Knn(["spam"])
    for counts, labels in [([1, 0], [])] * 9 + [([0, 1], ["spam"])] * 4:
        model.learn(document(counts), labels)
    assert model.scores(document([5, 0])) == {"spam": 0}
    assert model.scores(document([5, 1]))["spam"] > 0


@pytest.mark.parametrize("kind", ALL)
def test_several_labels_are_found(kind):
    assert ((scores(trained(kind(LABELS))) > 0) == HAVING[300:]).mean() > 0.85


@pytest.mark.parametrize("kind", ALL)
@pytest.mark.filterwarnings("error")
def test_no_mail_and_empty_mail_give_finite_scores(kind):
    model = kind(["spam"])
    assert model.scores(document([1, 2])) == {"spam": 0}
    for counts, labels in ([0], ["spam"]), ([0], []), ([1, 1], ["spam"]), ([1, 0], []):
        model.learn(document(counts), labels)
        for other in [0], [1], [0, 0, 4]:
            assert np.isfinite(model.scores(document(other))["spam"])


@pytest.mark.parametrize("kind", ALL)
def test_a_bare_string_is_not_taken_for_its_letters(kind):
    with pytest.raises(TypeError, match="collection"):
        kind(["spam"]).learn(document([1]), "not spam")


def test_the_manuals_example_runs():
    page = (Path(__file__).parents[2] / "docs" / "classifiers.md").read_text()
    names = {}
    exec(page.split("```python\n")[1].split("```")[0], names)
    assert max(names["scores"], key=names["scores"].get) == "travel"
