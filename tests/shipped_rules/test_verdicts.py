"""The shipped rules taken together, before any training."""

from pathlib import Path

import pytest

from spamfilter.ruleload.loader import SHIPPED, read_rule_files, rule_files
from spamfilter.rules.examples import compose
from spamfilter.rules.rule import Example
from spamfilter.settings.yamlfile import YamlFile
from testkit import needs

THRESHOLD = 5.0


def written(name):
    examples = YamlFile.read(Path(__file__).with_name(name)).convert(dict[str, Example])
    return pytest.mark.parametrize("example", examples.values(), ids=examples.keys())


@written("ham.yaml")
def test_good_mail_that_resembles_spam_stays_ham(points, example):
    hits = points(compose(example), example.signs)
    assert sum(hits.values()) < THRESHOLD - 0.5, hits


@written("spam.yaml")
def test_each_kind_of_spam_is_caught(points, example):
    hits = points(compose(example), example.signs)
    assert sum(hits.values()) >= THRESHOLD, hits


def test_only_a_fixed_rule_can_flag_alone():
    rules = read_rule_files(rule_files(SHIPPED)).rules
    assert [rule.name for rule in rules if rule.points >= THRESHOLD and not rule.fixed] == []


@pytest.mark.parametrize(
    ("corpus", "label", "least", "most"),
    [
        ("modern-spam", "spam", 0.75, 1),
        ("modern-mixed", "spam", 0.5, 1),
        ("modern-mixed", "ham", 0, 0.02),
        ("modern-ham", "ham", 0, 0.002),
        ("spamassassin", "ham", 0, 0.002),
    ],
)
def test_share_flagged_of_the_half_that_rules_are_not_written_against(
    points, corpus, label, least, most
):
    folder = needs.corpus(corpus)
    rows = map(str.split, (folder / "index").read_text().splitlines())
    names = [name for kind, name in rows if kind == label and int(Path(name).stem) % 2]
    flagged = sum(sum(points((folder / n).read_bytes()).values()) >= THRESHOLD for n in names)
    assert least <= flagged / len(names) <= most
