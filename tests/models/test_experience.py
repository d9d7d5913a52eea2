"""How far the rules, the built-in model and the site's models count as a site learns."""

import pytest
from msgspec import structs

from spamfilter import scan
from spamfilter.attachments.opener import read_message
from spamfilter.facts import Facts, Finding
from spamfilter.message.parse import parse
from spamfilter.models import experience
from spamfilter.models.combiner import Combiner, standing
from spamfilter.models.ensemble import Model
from spamfilter.models.settings import ModelSettings
from spamfilter.rules.examples import compose
from spamfilter.rules.rule import Example
from testkit import containers
from testkit.mailboxes import ruleset

WIDOW = (
    "Dear beloved, I am a dying widow and my late husband left 9 million dollars with a bank. "
    "Kindly reply with your full name so that my lawyer can transfer the fund to you."
)
RECEIPT = "Thanks for your order 5512. Subtotal $41.00, tax $3.20, total $44.20, paid by Visa."
THANKS = "Thanks for your order 5512. Subtotal $41.00, tax $3.20, total $44.20. It ships on Monday."
PATCH = "This patch frees the buffer on the error path of the driver, which fixes the leak."
PAGE = "<html><body><table><tr><td><b>{}</b></td></tr></table></body></html>"
SHOP = "Shop <orders@shop.example>"
OFFER = {"sender": SHOP, "html": PAGE.format(f"{RECEIPT} Claim your prize today.")}
PROVEN = (Finding("sender:authenticated"),)
DAY = 86400


def evidence(findings=(), **fields):
    return scan.examine(parse(compose(Example(**fields))), Facts(findings=findings), ruleset())


def receipt(text=RECEIPT, findings=(), **fields):
    link = ' <a href="https://shop.example/orders">Your orders</a>'
    return evidence(findings, sender=SHOP, html=PAGE.format(text + link), **fields)


def points(found, model):
    verdict = scan.weigh(found, model, 5.0)
    assert sum(hit.points for hit in verdict.hits) == pytest.approx(verdict.score)
    return {hit.name: hit.points for hit in verdict.hits}


def teach(model, spam, count=60, findings=(), **fields):
    for number in range(count):
        found = evidence(findings, subject=f"n{number}x", **fields)
        model.learn(scan.sample(found, spam, number * DAY))
    return model


def narrow_site():
    """Its ham is all technical talk, and its spam looks much like a receipt."""
    model = Model(ModelSettings())
    for number in range(60):
        for spam, fields in ((False, {"body": PATCH}), (True, OFFER)):
            model.learn(scan.sample(evidence(subject=f"n{number}x", **fields), spam, number))
    return model


@pytest.fixture(scope="module")
def narrow():
    return narrow_site()


def test_the_first_receipt_passes_and_the_learned_spam_does_not(narrow):
    hits = points(receipt(), narrow)
    assert hits["UNFAMILIAR_HAM"] < 0 and sum(hits.values()) < 5
    assert sum(points(evidence(**OFFER), narrow).values()) >= 5


def test_a_brief_note_needs_no_tie_to_its_sender_but_a_long_or_forged_one_does(narrow):
    def note(text, **fields):
        return points(evidence(sender=SHOP, html=PAGE.format(text), **fields), narrow)

    assert note(THANKS)["UNFAMILIAR_HAM"] < 0 and sum(note(THANKS).values()) < 5
    assert "UNFAMILIAR_HAM" not in note(f"{THANKS} " * 8)
    assert "UNFAMILIAR_HAM" not in note(THANKS, headers={"Date": "soon"})


def test_a_brief_note_is_no_cover_for_a_picture_that_leads_elsewhere(narrow):
    picture = '<a href="https://other.example/"><img src="https://other.example/a.png"></a>'
    hits = points(evidence(sender=SHOP, html=PAGE.format(picture + THANKS)), narrow)
    assert "UNFAMILIAR_HAM" not in hits and sum(hits.values()) >= 5
    with_logo = evidence(sender=SHOP, html=PAGE.format(f'<img src="cid:logo">{THANKS}'))
    assert points(with_logo, narrow)["UNFAMILIAR_HAM"] < 0


def test_the_text_of_a_file_counts_towards_the_length_of_a_note():
    def may_be_honest(text):
        raw = containers.mail(containers.contained("details.docx", text), body=THANKS)
        return scan.examine(read_message(raw), Facts(), ruleset()).appearance.may_be_honest

    assert may_be_honest(PATCH) and not may_be_honest(f"{PATCH} " * 8)


def test_a_campaign_that_has_been_learned_gains_nothing_by_looking_like_a_receipt():
    route = {"headers": {"X-Mailer": " ".join(f"{a}{b}word" for a in "abcdefgh" for b in "ijklmn")}}
    route["headers"] |= {f"X-Part-{n}": route["headers"]["X-Mailer"] for n in "abc"}
    model = narrow_site()
    assert "UNFAMILIAR_HAM" in points(receipt(**route), model)
    model.learn(scan.sample(receipt(subject="first", **route), True, 0))
    hits = points(receipt(**route), model)
    assert "UNFAMILIAR_HAM" not in hits and sum(hits.values()) >= 5


def test_the_discount_shrinks_as_commercial_ham_is_learned():
    model, found = narrow_site(), receipt()

    def discount():
        return experience.discount(found.appearance, model.bayes, found.features.ids[:0], 8, 0)

    before, lesson = discount().points, receipt().features.ids
    for _ in range(1000):
        model.bayes.learn(lesson, False)
    assert before < discount().points < 0
    for _ in range(1000):
        model.bayes.learn(lesson, False)
    assert discount() is None


@pytest.mark.parametrize(
    "disguise",
    [{"text": f"{RECEIPT} " * 15 + f"{WIDOW} " * 4}, {"headers": {"Date": "soon"}}],
    ids=["padding", "forged header"],
)
def test_a_cheap_disguise_earns_no_discount(narrow, disguise):
    hits = points(structs.replace(receipt(**disguise), hits=[]), narrow)  # had no rule hit
    assert "UNFAMILIAR_HAM" not in hits and sum(hits.values()) >= 5


def test_a_sender_whose_mail_is_junked_earns_no_discount():
    model = teach(narrow_site(), True, 5, PROVEN, sender=SHOP, body="Hello again")
    assert "UNFAMILIAR_HAM" in points(receipt(), model)
    assert "UNFAMILIAR_HAM" not in points(receipt(findings=PROVEN), model)


def test_the_built_in_model_gives_way_but_keeps_a_say(narrow):
    widow = evidence(body=WIDOW)
    untrained, trained = points(widow, Model(ModelSettings())), points(widow, narrow)
    assert "TEXT_LEANS_SPAM" not in untrained
    assert 0 < trained["TEXT_SPAM_LIKELY"] < 0.8 * untrained["TEXT_SPAM_LIKELY"]
    assert 0 < trained["TEXT_LEANS_SPAM"] < 4
    assert -1 < points(evidence(body=PATCH), narrow)["TEXT_LEANS_HAM"] < 0


def test_quoted_spam_does_not_lean(narrow):
    reply = {"subject": "Re: My last wish", "headers": {"In-Reply-To": "<1@example.net>"}}
    found = evidence(**reply, body=f"Bob wrote:\n> {WIDOW}\n\nIs this real?")
    assert "TEXT_LEANS_SPAM" not in points(found, narrow)


def test_the_text_counts_for_half_from_a_proven_sender_with_a_good_history():
    friend = {"sender": "Ann <ann@friends.example>"}
    model = teach(narrow_site(), False, 40, PROVEN, **friend, body=PATCH)
    hits = points(evidence(PROVEN, **friend, body=WIDOW), model)
    excused = hits.pop("TEXT_FROM_KNOWN_SENDER")
    text = sum(value for name, value in hits.items() if name.startswith("TEXT_"))
    assert excused == pytest.approx(-text / 2) and excused < -1
    assert "TEXT_FROM_KNOWN_SENDER" not in points(evidence(**friend, body=WIDOW), model)


def test_the_rules_fade_and_the_models_gain_with_long_training():
    tuned, fixed = Combiner([1.0] * 5, True), Combiner([1.0] * 5, False)
    assert tuned.rule_share(0, 0) == tuned.rule_share(0, 50_000) == 1
    assert 0.98 < tuned.rule_share(100, 100) < 1 and 0.5 < tuned.rule_share(25_000, 50_000) < 0.6
    assert fixed.rule_share(25_000, 50_000) == 1
    assert standing(500, 500)[0] < 1 < standing(25_000, 50_000)[0] < 1.2


def test_points_that_the_operator_set_never_fade(narrow):
    widow = evidence(body=WIDOW)
    fixed = structs.replace(widow, fixed=frozenset(hit.name for hit in widow.hits))
    assert points(fixed, narrow).items() >= {hit.name: hit.points for hit in widow.hits}.items()


@pytest.mark.parametrize(("name", "text"), [("TEXT_LEANS_SPAM", WIDOW), ("TEXT_LEANS_HAM", PATCH)])
def test_the_operator_can_change_a_leaning_or_turn_it_off(narrow, name, text):
    def leaning(value):
        rules = ruleset().with_points({name: value})
        found = scan.examine(parse(compose(Example(body=text))), Facts(), rules)
        assert name not in points(found, Model(ModelSettings()))
        return points(found, narrow).get(name)

    shipped = ruleset().rules[name].points
    assert leaning(2 * shipped) == pytest.approx(2 * points(evidence(body=text), narrow)[name])
    assert leaning(0) is None
