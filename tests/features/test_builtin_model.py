"""The built-in model, on texts that are not among its examples."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from examples.build import build, digest, likeness
from spamfilter import scan
from spamfilter.encoder.examples import read_examples
from spamfilter.facts import Facts
from spamfilter.features.builtin_model import FILE, HONEST_KINDS, SPAM_KINDS, BuiltinModel, terms
from spamfilter.features.signals.content import has_spam_window
from spamfilter.message.parse import parse
from spamfilter.models.ensemble import Model
from spamfilter.models.settings import ModelSettings
from spamfilter.rules.examples import compose
from spamfilter.rules.rule import Example
from testkit.mailboxes import ruleset

MODEL = BuiltinModel()
WIDOW = (
    "Mein lieber Freund, ich bin eine kranke Witwe. Mein verstorbener Mann hinterließ 8 Millionen "
    "Dollar, die ich Ihnen spenden möchte. Bitte antworten Sie mir für weitere Informationen."
)
RECEIPT = "Thanks for your order 5512. Subtotal $41.00, tax $3.20, total $44.20, paid by Visa."
PATCH = "This patch frees the buffer on the error path of the driver, which fixes the leak."
SPAM = {
    "fraud": WIDOW,
    "phishing": "お客様のカードのご利用を一時的に制限しました。24時間以内に下記より本人確認を行って"
    "ください。確認がない場合、アカウントは停止されます。",
    "solicitation": "Would you be interested in a verified list of dentists with emails and phone "
    "numbers? Let me know your target geography and I will send counts and pricing.",
}
HONEST = {"transactional": RECEIPT, "discussion": PATCH}


def evidence(**fields):
    return scan.examine(parse(compose(Example(**fields))), Facts(), ruleset())


def points(found):
    verdict = scan.weigh(found, Model(ModelSettings()), 5.0)
    assert sum(hit.points for hit in verdict.hits) == pytest.approx(verdict.score)
    return {hit.name: hit.points for hit in verdict.hits}


@pytest.mark.parametrize(("kind", "text"), (SPAM | HONEST).items(), ids=[*SPAM, *HONEST])
def test_it_names_the_kind_and_tells_spam_from_ham(kind, text):
    reading = MODEL.read(terms("", "", text))
    assert reading.category.startswith(kind)
    assert (reading.spam > 0.5) == (kind in SPAM)


def test_a_hit_is_explained_by_the_category_and_words():
    (hit,) = [hit for hit in evidence(body=WIDOW).hits if hit.name == "TEXT_SPAM_LIKELY"]
    category, words = hit.excerpt.split(": ")
    assert category == "fraud/advance-fee"
    assert all(word in WIDOW.lower() or word == "0" for word in words.split(", "))


def test_spam_that_a_reply_quotes_does_not_count():
    reply = {"subject": "Re: Spende", "headers": {"In-Reply-To": "<1@example.net>"}}
    body = f"Bob wrote:\n> {WIDOW}\n\nI changed the server's settings, so this list gets no more."
    assert not [name for name in points(evidence(**reply, body=body)) if name.startswith("TEXT_")]


def test_a_plain_lure_is_flagged_by_its_text_unless_a_firm_stands_behind_it():
    pitch = SPAM["solicitation"]
    assert sum(n for name, n in points(evidence(body=pitch)).items() if "TEXT_" in name) >= 5
    firm = {"sender": "Shop <news@shop.example>", "headers": {"DKIM-Signature": "d=shop.example"}}
    hits = points(evidence(**firm, body=f"{pitch} https://shop.example/lists"))
    assert not [name for name in hits if name.startswith("TEXT_")]


def test_a_lure_is_found_behind_a_pasted_receipt():
    pasted = f"{RECEIPT} " * 15
    assert has_spam_window(evidence(body=pasted + f"{WIDOW} " * 4).message)
    assert not has_spam_window(evidence(body=pasted).message)


@given(st.text(), st.text(), st.text(max_size=3000))
def test_any_text_can_be_read(name, subject, text):
    found = terms(name, subject, text)
    assert np.isfinite(MODEL.read(found).spam)
    assert len(MODEL.telling_words(found, "fraud/prize", 5)) <= 5


def test_the_examples_are_varied_and_each_language_has_both_sides():
    examples = read_examples()
    assert len({it.text for it in examples}) == len(examples) >= 3000
    assert all(it.category.startswith(HONEST_KINDS + SPAM_KINDS) for it in examples)
    sides = Counter((it.language, it.spam) for it in examples)
    assert all(sides[language, not spam] >= count / 2 for (language, spam), count in sides.items())
    assert len(sides) >= 2 * 12


def test_the_shipped_weights_are_those_of_the_examples():
    with np.load(FILE) as shipped:
        assert shipped["examples"] == digest(read_examples()), "run python -m examples.build"


def test_no_text_can_make_the_odds_overflow():
    longest = len(terms("中" * 999, "中" * 999, "中" * 9999).ids)
    with np.load(FILE) as shipped:
        most = np.sort(abs(shipped["weights"].astype(int)), 0)[-longest:].sum(0).max()
        assert most * shipped["scale"] / longest**0.5 < 650  # with room for the signs


def test_a_word_that_no_example_has_counts_like_its_neighbours(tmp_path):
    examples = [it for it in read_examples() if it.language == "en"][::5]
    words = ["million", "patch", "receipt", "miljoner", "korjaus"]
    vectors = dict(zip(words, np.eye(3)[[0, 1, 2, 0, 1]], strict=True))
    build(examples, likeness(vectors, examples), tmp_path / "model.npz")
    model = BuiltinModel(tmp_path / "model.npz")
    fortune, unknown, repair = (
        model.read(terms("", "", word)).spam for word in ("miljoner", "qqqq", "korjaus")
    )
    assert fortune > unknown > repair


@pytest.mark.parametrize(
    "text",
    [
        "老师您好，我把实验数据重新整理了一遍，图表放在共享文件夹里，明天上午去办公室向您汇报。",
        "お疲れさまです。明日の会議室は三階に変更になりました。資料は私が印刷しておきます。",
        "Dobrý deň, zajtra prídem o hodinu neskôr, lebo idem s dcérou k lekárovi. Kľúče má Peter.",
        "Tere, saadan homme koosoleku protokolli. Kas sulle sobib, kui kohtume reedel koolis?",
    ],
)
def test_a_language_is_no_sign_of_spam(text):
    assert MODEL.read(terms("", "", text)).spam < 0.5
