import random
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter import scan
from spamfilter.facts import Facts, Finding
from spamfilter.features.windows import text_windows
from spamfilter.message.parse import parse
from spamfilter.models.ensemble import Model
from spamfilter.models.settings import ModelSettings
from spamfilter.ruleload.loader import load_rules
from spamfilter.rules.settings import RuleSettings

GTUBE = "XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"
WORDS = {
    False: "agenda budget draft meeting minutes notes patch review schedule server thanks tuesday",
    True: "bargain bonus cheap deal jackpot luxury miracle offer profit savings slim voucher",
}
rules = cache(lambda: load_rules(RuleSettings(), None))


def text(number, spam, words=60):
    return " ".join(random.Random(number).choices(WORDS[spam].split(), k=words))


def mail(body, sender="someone@example.org", subject="Hello"):
    head = f"From: {sender}\nTo: you@example.net\nSubject: {subject}\n"
    return f"{head}Date: Mon, 4 Jan 2027 10:00:00 +0000\nMessage-ID: <1@example.org>\n\n{body}\n"


def examine(raw, facts=None):
    return scan.examine(parse(raw.encode()), facts or Facts(), rules())


def trained():
    model = Model(ModelSettings())
    for number in range(200):
        spam = number % 2 == 1
        model.learn(scan.sample(examine(mail(text(number, spam))), spam, number))
    return model


@pytest.fixture(scope="module")
def model():
    return trained()


def verdict(raw, model, facts=None):
    return scan.weigh(examine(raw, facts), model, 5.0)


def names(result):
    return {hit.name for hit in result.hits}


@given(st.text(max_size=2000))
def test_the_points_add_up(model, body):
    result = verdict(mail(body), model)
    assert result.score == pytest.approx(sum(hit.points for hit in result.hits))


def test_the_clues_are_the_words_that_weighed(model):
    clues = verdict(mail(text(999, True)), model).clues
    assert len(clues) == 6
    assert all(clue.name.removeprefix("body.word:") in WORDS[True] for clue in clues)
    assert all(clue.weight > 0 for clue in clues)


@pytest.mark.parametrize("before", [False, True])
def test_padding_does_not_hide_the_passage_that_sells(model, before):
    pieces = [text(999, True), text(999, False, words=600)]
    result = verdict(mail("\n".join(reversed(pieces) if before else pieces)), model)
    assert "SPAM_PASSAGE" in names(result)
    bare = verdict(mail(text(999, True)), model).hits
    assert result.score > sum(hit.points for hit in bare if not hit.name.startswith("TEXT_")) - 3


@pytest.mark.parametrize("selection", ["none", "chi-square"])
def test_passages_judged_together_get_the_points_that_each_would_alone(selection):
    ham, spam = (
        [scan.sample(examine(mail(text(n, kind))), kind, n) for n in range(kind, 120, 2)]
        for kind in (False, True)
    )
    model = Model.rebuild(ModelSettings(selection=selection, keep_features=100), ham, spam)
    found = text_windows(parse(mail(f"{text(1, True)} {text(2, False, words=300)}").encode()))
    alone = [found.ids[found.runs % found.number == number] for number in range(found.number)]
    points = model.content_points(found)
    assert points == pytest.approx([model.predict(ids).content_points for ids in alone])
    assert len(points) == 5 and points[0] > 0 > points[-1]


def test_a_long_ham_has_no_such_passage(model):
    assert "SPAM_PASSAGE" not in names(verdict(mail(text(999, False, words=600)), model))


def test_a_finding_with_points_is_a_test_that_tuning_leaves_alone(model):
    facts = Facts(findings=(Finding("OWN_LIST", points=2.5), Finding("spf:pass")))
    evidence = examine(mail("Hello"), facts)
    lesson = scan.sample(evidence, False, 0)
    assert {"OWN_LIST", "SPF_PASS"} <= names(scan.weigh(evidence, model, 5.0))
    assert "OWN_LIST" not in lesson.rules and lesson.findings == ("spf:pass",)


def test_a_correction_outranks_the_models_but_not_gtube():
    model, body = trained(), "Please find the minutes of our meeting below. " + text(999, False)
    for raw, spam in ((mail(body), True), (mail(GTUBE), False)):
        model.learn(scan.sample(examine(raw), spam, 0, correction=True))
    copy = verdict(mail(body, sender="another@example.com"), model)
    assert copy.spam and "CORRECTED_SPAM" in names(copy)
    assert verdict(mail(GTUBE), model).spam


def test_a_correction_passes_each_recipients_own_threshold():
    model, raw = trained(), mail(text(999, False))
    model.learn(scan.sample(examine(raw), True, 0, correction=True))
    recipients = {"ann@example.net": 5.0, "bob@example.net": 12.0}
    verdicts = scan.scan(parse(raw.encode()), Facts(), rules(), model, recipients)
    assert {to: each.threshold for to, each in verdicts.items() if each.spam} == recipients
