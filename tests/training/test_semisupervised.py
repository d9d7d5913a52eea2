import numpy as np
import pytest

from spamfilter import scan
from spamfilter.config import Config
from spamfilter.evaluation.corpus import from_index
from spamfilter.evaluation.measure import examiner, examples
from spamfilter.models.ensemble import Model
from spamfilter.training.semisupervised import self_label
from testkit import needs


@pytest.fixture(scope="module")
def site():
    """A filter that knows a third of some mail, and the rest with its hidden labels."""
    corpus = from_index(needs.corpus("spamassassin") / "index", limit=360)
    mail = [(e.content, e.labels == ("spam",)) for e in examples(corpus, examiner(Config()))]
    model = Model(Config().model)
    for evidence, spam in mail[::3]:
        model.learn(scan.sample(evidence, spam, time=0.0))
    return model, *zip(*mail[1::3], *mail[2::3], strict=True)


def test_guesses_are_of_both_classes_and_mostly_right(site):
    model, unlabelled, truth = site
    guesses = self_label(model, unlabelled, 5.0)
    assert len(unlabelled) / 3 < len(guesses) < len(unlabelled)
    assert set(guesses.values()) == {False, True}
    assert np.mean([spam == truth[position] for position, spam in guesses.items()]) > 0.9


def test_no_guess_for_a_copy_or_for_known_mail(site):
    model, unlabelled, _ = site
    twice, known = unlabelled[:40] * 2, {e.message.identity for e in unlabelled[:20]}
    guessed = [twice[at].message.identity for at in self_label(model, twice, 5.0, known)]
    assert len(guessed) == len(set(guessed) - known) > 0
    assert self_label(model, [], 5.0) == {}
