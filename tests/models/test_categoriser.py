import numpy as np
import pytest

from spamfilter.features.extract import extract
from spamfilter.features.topic import topic_ids
from spamfilter.message.parse import parse
from spamfilter.models import category_fit
from spamfilter.models.categoriser import Categoriser
from spamfilter.models.category_fit import Example, fit
from testkit.topics import WORDS, about


def ids(raw):
    return topic_ids(extract(parse(raw)))


def examples(lessons, count=8, filed=False):
    """`lessons` gives, for some subjects, their categories."""
    return [
        Example(ids(about(subjects, n)), (its := frozenset(names.split())), its if filed else set())
        for n in range(count)
        for subjects, names in lessons.items()
    ]


def judge(taught):
    model = Categoriser(fit(taught))
    return lambda subjects: {model.categorise(ids(about(subjects, n))) for n in range(100, 105)}


def test_each_tree_gives_one_answer_and_plain_names_are_one_tree():
    says = judge(
        examples({"billing": "topic/billing", "travel": "topic/travel"})
        + examples({"angry": "angry", "glad": "glad"})
    )
    assert says("billing glad") == {("glad", "topic/billing")}
    assert says("travel angry") == {("angry", "topic/travel")}
    assert {len(answer) for answer in says("travel billing angry glad")} == {2}


def test_a_tree_whose_examples_had_several_labels_gives_several():
    lessons = {"billing": "t/billing", "travel": "t/travel", "garden": "t/garden"}
    says = judge(examples(lessons | {"billing travel": "t/billing t/travel"}))
    assert says("travel billing") == {("t/billing", "t/travel")}
    assert says("travel") == {("t/travel",)}


def test_doubt_between_children_gives_their_parent():
    lessons = {f"billing {each}": f"t/work/{each}" for each in ("angry", "glad")}
    model = Categoriser(fit(examples(lessons | {"garden": "t/home"}, 30)))
    assert model.categorise(ids(b"\n" + WORDS["billing"].encode())) == ("t/work",)
    assert model.categorise(ids(about("billing glad", 99))) == ("t/work/glad",)


def test_doubt_between_plain_names_still_gives_one():
    says = judge(examples({f"billing {each}": each for each in ("angry", "glad", "travel")}, 30))
    assert {len(answer) for answer in says("billing")} == {1}


def test_too_few_examples_count_for_the_parent_alone():
    assert fit(examples({"billing": "work/billing"}, 2)) == {}
    says = judge(examples({"billing": "work/billing", "billing angry": "work/debts"}, 2))
    assert says("billing") == {("work",)}


@pytest.mark.parametrize(
    "taught",
    [{"billing": "billing"}, {"billing": "billing", "travel": "travel"}],
    ids=["a lone category", "folders"],
)
def test_mail_that_is_like_no_example_gets_none(taught):
    says = judge(examples(taught, 4, filed=len(taught) > 1))
    assert (says("billing"), says("garden")) == ({("billing",)}, {()})


def test_mail_like_that_which_was_taken_out_gets_none():
    taught = examples({"billing": "billing"})
    assert judge(taught)("billing angry") == {("billing",)}
    out = [
        Example(ids(about("billing angry", n)), frozenset(), rejected={"billing"}) for n in range(4)
    ]
    says = judge(taught + out)
    assert (says("billing angry"), says("billing")) == ({()}, {("billing",)})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("raw", [b"", b"\n", b"Subject: the\n\nthe", b"\n" + b"a b " * 500_000])
def test_mail_without_words_of_its_own_does_no_harm(raw):
    odd = [Example(ids(raw), frozenset([name])) for name in ("t/odd", "u/odd") for _ in range(3)]
    arrays = fit(odd + examples({"billing": "t/billing"}))
    assert np.isfinite(arrays["columns"]).all()
    assert Categoriser(arrays).categorise(ids(about("billing", 50))) == ("t/billing",)
    assert "t/billing" not in Categoriser(fit(odd)).categorise(ids(raw))


def test_a_small_category_keeps_its_words_when_the_model_is_full(monkeypatch):
    monkeypatch.setattr(category_fit, "MAX_WEIGHTS", 2 * 60)
    taught = examples({"billing travel": "work"}, 200) + examples({"garden": "home"}, 4)
    assert len(fit(taught)["weights"]) == 61
    assert judge(taught)("garden") == {("home",)}
