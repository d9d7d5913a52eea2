"""`evaluate` on labels that are paths, and its pick among the classifiers."""

import json
import random
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from spamfilter.categories import lineage, most_specific
from spamfilter.cli import group
from spamfilter.errors import SpamfilterError
from spamfilter.evaluation.binary_metrics import ScoredMessage
from spamfilter.evaluation.hierarchy import TopDown, credits, forks
from spamfilter.evaluation.learners import CLASSIFIERS

TREES = [f"topic/{t},mood/{m}" for t in ("pay/refund", "pay/bill", "post") for m in ("sad", "glad")]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_index(labels, written_as=None):
    """Each level of a message's labels has words of its own."""
    for number, label in enumerate(written_as or labels):
        choose = random.Random(number)
        levels = [path.replace("/", "") for one in label.split(",") for path in lineage(one)]
        words = [f"{letter}{level}" for level in levels for letter in choose.sample("abcdefg", 5)]
        Path(f"{number}.eml").write_text(f"Subject: note {number}\n\n{' '.join(words)}\n")
    Path("index").write_text("".join(f"{label} {n}.eml\n" for n, label in enumerate(labels)))


def evaluate(*words):
    words = ["evaluate", "--index", "index", *words]
    result = CliRunner().invoke(group, words, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def figures(*words):
    return json.loads(evaluate("--json", *words))


@pytest.mark.parametrize(
    ("due", "got", "credit"),
    [
        ("work/billing", "work/billing", 1),
        ("work/billing", "work/travel", 1 / 2),
        ("work/billing", "work", 2 / 3),
        ("work/billing", "home", 0),
        ("work/billing", "home/billing", 0),
        ("work/billing", "workshop/billing", 0),
        ("a/b/c", "a/b/d", 2 / 3),
        ("a/b/c", "a/d/c", 1 / 3),
        ("a/b,c/d", "a/b,c/e", 3 / 4),
    ],
)
def test_part_credit(due, got, credit):
    due, got = tuple(due.split(",")), tuple(got.split(","))
    tree = forks([due, got, ("other",)])
    assert credits([ScoredMessage("", due, got, {})], tree) == [pytest.approx(credit)]


def test_the_name_of_a_tree_earns_nothing():
    moods = ("mood/sad",), ("mood/glad",)
    outcomes = [ScoredMessage("", due, moods[1], {}) for due in moods]
    assert credits(outcomes, forks(moods)) == [0, 1]


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_each_tree_gives_one_answer(classifier):
    write_index(TREES * 12)
    found = figures("--protocol", "split", "--classifier", classifier)
    assert found["accuracy_pct"] == found["hierarchy"]["credit_pct"] == 100
    parents = found["hierarchy"]["parents"]
    assert {path: row["messages"] for path, row in parents.items()} == {
        "mood": 36,
        "topic": 36,
        "topic/pay": 24,
    }


def test_a_near_miss_earns_more_than_a_far_one():
    kinds = ["work/pay", "work/trip", "home/food", "home"]
    write_index(
        kinds * 10 + ["work/pay"] * 40,
        kinds * 10 + ["work/pay", "work/trip"] * 15 + ["home/food"] * 10,
    )
    found = figures("--protocol", "split")
    assert (found["accuracy_pct"], found["hierarchy"]["credit_pct"]) == (37.5, 56.25)
    work = found["hierarchy"]["parents"]["work"]
    assert (work["recall_pct"], work["precision_pct"], work["accuracy_pct"]) == (75, 100, 37.5)
    assert "With part credit 56.25%" in evaluate("--protocol", "split", "--report", "report.html")
    assert "<dt>With part credit</dt><dd>56.25%</dd>" in Path("report.html").read_text()


def test_a_parent_beside_its_child_adds_nothing():
    write_index(["Work,work/pay", "home"] * 4)
    assert list(figures()["classes"]) == ["home", "work/pay"]


def test_too_deep_a_label_is_refused():
    write_index(["a", "a/" * 2000 + "a"], ["a", "a"])
    with pytest.raises(SpamfilterError, match="index:2: a label has more than 6 levels"):
        evaluate()


@pytest.mark.parametrize("protocol", ["online", "split", "untrained", "kfold"])
@pytest.mark.parametrize("labels", [["a/b"], ["a/b", "a/b"], ["a/", "/a", "a//b", "/", "a"]])
def test_little_mail_and_odd_paths(protocol, labels):
    write_index(labels)
    assert figures("--protocol", protocol, "--classifier", "best")["hierarchy"]["parents"]


class Contrary:
    """A classifier that is always wrong."""

    def __init__(self, labels):
        self.inner = CLASSIFIERS["rocchio"](labels)
        self.learn = self.inner.learn

    def scores(self, document):
        return {label: -score for label, score in self.inner.scores(document).items()}


@pytest.mark.parametrize(("protocol", "picks"), [("split", 1), ("online", 1), ("kfold", 2)])
def test_the_pick_follows_the_evidence(monkeypatch, protocol, picks):
    monkeypatch.setitem(CLASSIFIERS, "svm", Contrary)
    write_index(["work", "home"] * 40)
    found = figures("--protocol", protocol, "--scores", "scores", *["--folds=2"] * (picks - 1))
    assert (found["classifier"], len(found["picks"])) == ("best", picks)
    for pick in found["picks"]:
        assert (pick["credit_pct"]["svm"], pick["credit_pct"][pick["classifier"]]) == (0, 100)
    last = [line.split() for line in Path("scores").read_text().splitlines()[-16:]]
    assert all(label == verdict for _, label, _, verdict in last)


def test_the_pick_sees_no_scored_message():
    picks = []
    for scored in (["work", "home"], ["home", "work"]):
        write_index(["work", "home"] * 10 + scored * 10, ["work", "home"] * 20)
        picks.append(figures("--protocol", "split")["picks"])
    assert picks[0] == picks[1]


PATHS = st.lists(st.sampled_from("ab"), min_size=1, max_size=3).map("/".join)


@given(
    st.sets(st.lists(PATHS, min_size=1, max_size=3).map(most_specific), min_size=1), st.randoms()
)
def test_any_scores_lead_to_labels_of_the_index(label_sets, chance):
    class Dice:
        def __init__(self, labels):
            self.scores = lambda _: {label: chance.uniform(-1, 1) for label in labels}

    tree = forks(label_sets)
    verdict, scores = TopDown(Dice, tree).classify(None)
    earned = credits([ScoredMessage("", due, verdict, {}) for due in label_sets], tree)
    assert all(0 <= credit <= 1 for credit in earned)
    assert earned.count(1) == (verdict in label_sets)
    assert set() < set(verdict) <= set(scores) == set().union(*label_sets)
    assert len(verdict) == 1 or max(map(len, label_sets)) > 1
