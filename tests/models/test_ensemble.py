import numpy as np
import pytest
from msgspec import structs

from spamfilter.features import hash_space
from spamfilter.models import calibration
from spamfilter.models.ensemble import Model
from spamfilter.models.sample import Sample
from spamfilter.models.settings import ModelSettings

SETTINGS = ModelSettings()


def message(number, spam, rules=None):
    """In each block, 40 features of its class and 40 that all mail draws from."""
    random = np.random.default_rng([number, spam])
    ids = [
        start + pool * 1000 + random.integers(300, size=40)
        for start in hash_space.BOUNDS[:-1]
        for pool in (spam, 2)
    ]
    identity = b"%d %d" % (number, spam)
    ids = np.unique(np.concatenate(ids)).astype(np.uint32)
    return Sample(identity, spam, number, ids, hash_space.VERSION, rules or {})


def mixed(count):
    return [message(number, spam) for number in range(count) for spam in (False, True)]


def trained(samples, settings=SETTINGS):
    model = Model(settings)
    for lesson in samples:
        model.learn(lesson)
    return model


def points(model, lesson):
    prediction = model.predict(lesson.ids)
    return sum(hit.points for hit in prediction.hits()) if prediction else 0


def same(one, other):
    ours, theirs = one.arrays(), other.arrays()
    return all(np.array_equal(ours[name], theirs[name]) for name in ours)


NEW_HAM, NEW_SPAM = message(9999, False), message(9999, True)


def test_an_empty_model_abstains():
    assert Model(SETTINGS).predict(NEW_SPAM.ids) is None
    assert "50 more ham and 50 more spam" in Model(SETTINGS).needs()


def test_the_models_weight_grows_with_the_evidence():
    scores = [points(trained(mixed(count)), NEW_SPAM) for count in (1, 5, 30, 150)]
    assert scores == sorted(scores)
    assert scores[0] < 1 and scores[-1] > 5


def test_a_trained_model_names_its_scores_as_spamassassin_would():
    model = trained(mixed(100))
    assert [hit.name for hit in model.predict(NEW_SPAM.ids).hits()] == ["BAYES_99", "SVM_SPAM"]
    assert [hit.name for hit in model.predict(NEW_HAM.ids).hits()] == ["BAYES_00", "SVM_HAM"]


def test_a_setting_leaves_bayes_alone_with_the_rules():
    model = trained(mixed(100), ModelSettings(svm=False))
    assert [hit.name for hit in model.predict(NEW_SPAM.ids).hits()] == ["BAYES_99"]
    assert points(model, NEW_SPAM) > 5 > 0 > points(model, NEW_HAM)


@pytest.mark.parametrize("spam", [False, True])
def test_one_class_alone_never_flags(spam):
    model = trained([message(number, spam) for number in range(300)])
    assert points(model, NEW_HAM) < 1 and points(model, NEW_SPAM) < 2


def test_a_restored_filter_goes_on_exactly_as_the_original():
    samples = mixed(60)
    first = trained(samples[:70])
    second = Model.restore({name: array.copy() for name, array in first.arrays().items()})
    for model in (first, second):
        for lesson in samples[70:]:
            model.learn(lesson)
        model.unlearn(samples[3])
    assert same(first, second)


def test_unlearning_everything_leaves_nothing():
    model = trained(samples := mixed(20))
    for lesson in samples:
        model.unlearn(lesson)
    assert not model.bayes.counts.any()
    assert abs(model.svm.weights).max() < 1e-6
    assert model.predict(NEW_SPAM.ids) is None


def test_all_ham_and_then_all_spam_asks_for_a_rebuild_that_interleaves_them():
    samples = mixed(40)
    ham, spam = samples[::2], samples[1::2]
    assert not trained(ham).wants_rebuild and not trained(samples).wants_rebuild
    assert trained(ham + spam).wants_rebuild
    rebuilt = Model.rebuild(SETTINGS, ham, spam)
    assert not rebuilt.wants_rebuild
    assert points(rebuilt, NEW_SPAM) == points(trained(samples), NEW_SPAM)


def undecided(count, rules_of):
    """Mail that the models cannot tell apart, so that only the rules can."""
    return [
        structs.replace(message(number, False), spam=spam, rules=rules_of(number, spam))
        for number in range(count)
        for spam in [number % 2 == 1]
    ]


def test_rule_points_move_with_the_sites_own_mail():
    samples = undecided(
        400, lambda n, spam: {"GOOD" if spam else "NOISY": 2.0} if n % 4 < 2 else {}
    )
    model = trained(samples)
    assert model.rule_points("GOOD", 0) > 0.5 and model.rule_points("NOISY", 0) < -0.5
    assert model.rule_points("NEVER_SEEN", 0) == 0
    assert trained(samples, ModelSettings(tune_rules=False)).rule_points("NOISY", 2) == 2


def offset(ham_points, spam_points, corrections=False):
    trials = np.zeros(len(ham_points) + len(spam_points), calibration.TRIAL)
    trials["points"], trials["correction"] = [*ham_points, *spam_points], corrections
    spam = np.arange(len(trials)) >= len(ham_points)
    return calibration.fit(trials, spam, np.ones(calibration.MODELS), 0).offset


def test_scores_are_lowered_where_ham_runs_high():
    random = np.random.default_rng(0)
    spam = random.normal(16, 3, 3000)
    assert offset(random.normal(-8, 2, 3000), spam) == 0
    assert -4 < offset(random.normal(2, 2, 3000), spam) < -1.5


def test_wrong_labels_hardly_move_the_offset():
    random = np.random.default_rng(0)
    ham, spam = random.normal(-8, 2, 3000), random.normal(16, 3, 3000)
    assert offset([*ham[90:], *spam[:90]], [*spam[90:], *ham[:90]]) > -1


def test_mistakes_alone_calibrate_nothing():
    assert offset([6.0] * 500, [4.0] * 500, corrections=True) == 0


def test_spam_that_was_left_in_the_inbox_does_less_harm_than_spam_learned_as_ham():
    taught, left = trained(mixed(60)), trained(mixed(60))
    missed, trials = structs.replace(NEW_SPAM, spam=False), [*left.combiner.state.seen]
    before = left.svm.weights.copy()
    taught.learn(missed)
    left.learn(missed := structs.replace(missed, unchallenged=True))
    assert left.ham == 61 and left.combiner.state.seen == trials != taught.combiner.state.seen
    assert points(taught, NEW_SPAM) < 0 < points(left, NEW_SPAM)
    assert not np.allclose(left.svm.weights, before, atol=1e-6)
    left = Model.restore({name: array.copy() for name, array in left.arrays().items()})
    left.unlearn(missed)
    assert np.allclose(left.svm.weights, before, atol=1e-6)


@pytest.mark.parametrize("said", [{"spam": True}, {"correction": True}])
def test_a_sample_is_in_no_doubt_once_someone_has_spoken(said):
    lesson = structs.replace(NEW_HAM, **said)
    assert same(trained([lesson]), trained([structs.replace(lesson, unchallenged=True)]))
