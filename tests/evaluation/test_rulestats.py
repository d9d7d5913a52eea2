import json

import pytest

from spamfilter.errors import SpamfilterError
from spamfilter.rules.examples import compose
from spamfilter.rules.rule import Example
from testkit.rules import run


@pytest.fixture
def stats(tmp_path):
    """Runs `rules stats` on two ham and two spam, at a threshold that only local rules reach."""
    (tmp_path / "config.yaml").write_text("state_dir: state\nthreshold: 50\n")
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules/a.yaml").write_text(
        "SPF: {points: 60, description: d, when: 'not spf:pass and __MAILER'}\n"
        "__MAILER: {attachment: 'quince'}\n"
    )
    mails = {"h1": "pear", "h2": "quince", "s1": "quince", "s2": "medlar"}
    for name, fruit in mails.items():
        (tmp_path / name).write_bytes(compose(Example(subject="\x1b[2J", attachment=(fruit,))))
    (tmp_path / "index").write_text("ham h1\nham h2\nspam s1\nspam s2\n")
    start = ("--config", tmp_path / "config.yaml", "rules", "stats", "--index", tmp_path / "index")
    return lambda *options: run(*start, *options).stdout


def flips(output):
    return [(flip["path"], flip["verdict"]) for flip in json.loads(output)["flips"]]


def test_counts_each_rules_hits_and_creates_no_state(stats, tmp_path):
    result = json.loads(stats("--json"))
    assert {"name": "SPF", "points": 60, "ham": 1, "spam": 1, "flagged_ham": 1} in result["rules"]
    assert result["live"] == {"threshold": 50, "flagged_ham": 1, "missed_spam": 1}
    assert not (tmp_path / "state").exists()


@pytest.mark.parametrize(
    "change", [("--points", "SPF=1"), ("--points", "__MAILER=0"), ("--threshold", 99)]
)
def test_lists_what_other_points_or_another_threshold_would_flip(stats, change):
    assert flips(stats("--json", *change)) == [("h2", "ham"), ("s1", "ham")]


def test_lists_what_a_new_rule_would_flip(stats, tmp_path):
    (tmp_path / "new.yaml").write_text("NEW: {points: 70, description: d, attachment: medlar}")
    assert flips(stats("--json", "--try", tmp_path / "new.yaml")) == [("s2", "spam")]
    text = stats("--try", tmp_path / "new.yaml")
    assert "NEW +70" in text
    assert "\x1b" not in text


@pytest.mark.parametrize(("change", "cause"), [("GTUBF=1", "'GTUBE'"), ("GTUBE=nan", "GTUBE=2.5")])
def test_a_mistyped_trial_is_an_error(stats, change, cause):
    with pytest.raises(SpamfilterError, match=cause):
        stats("--points", change)
