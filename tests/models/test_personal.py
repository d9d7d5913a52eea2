"""Personal senders, tastes and sender history, from messages as they arrive."""

import random
from functools import cache
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamfilter.facts import Client, Facts, Finding
from spamfilter.features.extract import extract
from spamfilter.features.sender_keys import BULK, sender_keys, unpack
from spamfilter.message.parse import parse
from spamfilter.models import personal_senders, sender_history, tastes
from spamfilter.models.personal_senders import PersonalSenders
from spamfilter.models.records import Records
from spamfilter.models.sample import Sample
from spamfilter.models.sender_history import SenderHistory
from spamfilter.models.tastes import Tastes

ANN, BOB, OPERATOR = 2**64 - 1, 2, 0
JUNK, RESCUE, KEEP, LEAVE_IN_JUNK = (True, True), (False, True), (False, False), (True, False)
NEWSLETTER = "List-Unsubscribe: <https://shop.example/leave>\n"
LIST = "List-Id: Talk <talk.lists.example>\nList-Post: <mailto:talk@lists.example>\n"
UNPROVEN = {"proven": False}
LAYERS = (PersonalSenders, SenderHistory, Tastes)
OFFER = "Save 30% in our sale and shop the new collection."
RECEIPT = "Thank you for your order. Order number 1234. Subtotal, tax, total paid. Your receipt."


class Mail(NamedTuple):
    message: object
    ids: object
    sender: bytes
    day: int

    @property
    def keys(self):
        return unpack(self.sender)

    def label(self, how):
        spam, deliberate = how
        sample = Sample(self.message.identity, spam, self.day * 86400.0, self.ids, 1, {})
        return sample, deliberate, self.sender


@cache
def mail(
    day=0,
    sender="Shop <news@shop.example>",
    proven=True,
    client="192.0.2.1",
    more=NEWSLETTER,
    topic="shoes",
    text="",
):
    pick = random.Random(f"{day}{sender}")
    words = [topic + a + b for a in "abcdefgh" for b in "abcdefghij"]
    body = text if text == RECEIPT else " ".join([OFFER, *pick.sample(words, 50)])
    message = parse(f"From: {sender}\nSubject: Issue {day}\n{more}\n{body} {text}\n".encode())
    findings = (Finding("sender:authenticated"),) if proven else ()
    facts = Facts(client=Client(client), findings=findings)
    return Mail(message, extract(message).ids, sender_keys(message, facts), day)


def learned(layer, how, days, mailboxes=(ANN,), **kind):
    for day in days:
        for mailbox in mailboxes:
            layer.learn(mailbox, *mail(day, **kind).label(how))
    return layer


def restored(layer):
    arrays = {name: array.copy() for name, array in layer.arrays().items()}
    for array in arrays.values():
        array.flags.writeable = False
    return type(layer).restore(arrays)


def state(layer):
    return {name: array.tobytes() for name, array in layer.arrays().items()}


def flagged(senders, score, mailbox=ANN, rules=0, **kind):
    hit = restored(senders).hit(mailbox, mail(99, **kind).keys, score, rules, 5)
    return score + (hit.points if hit else 0) >= 5


@pytest.mark.parametrize(
    ("junked", "later", "follows"),
    [
        ({}, {"client": "198.51.100.1"}, True),
        (UNPROVEN, UNPROVEN | {"client": "192.0.2.99"}, True),
        (UNPROVEN | {"client": "2001:db8::1"}, UNPROVEN | {"client": "2001:DB8:0:5::2"}, True),
        ({"sender": "Shop <n1001@shop.example>"}, {"sender": "Shop <n1002@shop.example>"}, True),
        ({}, {"sender": "Shop <receipts@shop.example>"}, False),
        (UNPROVEN, {}, False),
        (UNPROVEN, UNPROVEN | {"client": "198.51.100.1"}, False),
        (UNPROVEN, UNPROVEN | {"more": "List-Id: <other.shop.example>\n"}, False),
        ({"sender": "Al <al1990@gmail.com>"}, {"sender": "Al <al1991@gmail.com>"}, False),
        ({"more": LIST}, {"more": LIST, "sender": "di@other.example"}, False),
        (
            {"more": LIST, "sender": "Cy <talk@lists.example>"},
            {"more": LIST, "sender": "Di <talk@lists.example>"},
            False,
        ),
        ({"sender": "Cy via Fwd <f@fwd.example>"}, {"sender": "Di via Fwd <f@fwd.example>"}, False),
        (UNPROVEN, UNPROVEN | {"sender": "di@other.example"}, False),
    ],
)
def test_junking_two_issues_stops_that_sender_and_no_other(junked, later, follows):
    senders = learned(PersonalSenders(), JUNK, [1], **junked)
    assert not flagged(senders, -9, **later)
    assert flagged(learned(senders, JUNK, [2], **junked), -9, **later) == follows
    assert not flagged(senders, -9, BOB, **later)


def test_a_rescue_holds_for_the_proven_sender_and_its_maker_alone():
    senders = learned(PersonalSenders(), RESCUE, [1])
    learned(senders, JUNK, [2, 3], proven=False)
    assert not flagged(senders, 20)
    assert flagged(senders, 6, BOB)
    assert flagged(senders, 6, proven=False)
    assert flagged(senders, 20, rules=9)  # the account has been broken into


def test_a_rescue_without_proof_earns_bounded_points():
    senders = learned(PersonalSenders(), RESCUE, [1], proven=False)
    assert not flagged(senders, 9, proven=False)
    assert flagged(senders, 11, proven=False)


def test_a_person_can_change_their_mind():
    senders = learned(learned(PersonalSenders(), JUNK, range(9)), RESCUE, [9])
    assert not flagged(senders, 9)
    assert flagged(learned(senders, JUNK, [10, 11]), -9)


def test_a_flood_of_spam_does_not_push_out_a_persons_senders(monkeypatch):
    monkeypatch.setattr(personal_senders, "MAX_MOVES", 10)
    senders = learned(PersonalSenders(), JUNK, [1, 2])
    for at in range(30):
        learned(senders, JUNK, [3], sender=f"x@spam{at}.example")
    assert flagged(senders, -9)
    assert len(senders.arrays()["data"]) == 10 * 42


def taste_points(layer, mailbox=ANN, score=-9, rules=0, **kind):
    new = mail(99, **{"sender": "hello@new.example"} | kind)
    hit = restored(layer).hit(mailbox, new.keys, new.ids, score, rules, 5)
    return hit.points if hit else 0


def junks_shops(count):
    layer = Tastes()
    for topic in ("news", "travel", "music", "books"):
        learned(layer, KEEP, range(3), [BOB], sender=f"a@{topic}.example", topic=topic)
    for shop in range(count):
        learned(layer, JUNK, [shop], sender=f"a@shop{shop}.example")
    return layer


def test_taste_carries_over_to_new_senders_of_bulk_mail_only():
    layer = junks_shops(12)
    liked = learned(junks_shops(0), RESCUE, range(3), sender="a@garden.example", topic="garden")
    assert 2 < taste_points(layer) <= tastes.MAX_POINTS
    assert -1 > taste_points(liked, topic="garden") >= -tastes.MAX_CREDIT
    assert taste_points(liked, topic="garden", rules=12) == 0
    assert taste_points(layer, topic="travel") < 1
    assert taste_points(layer, score=7) == 1
    assert taste_points(layer, BOB) == 0
    assert taste_points(layer, more="") == taste_points(layer, more=LIST) == 0
    assert taste_points(layer, sender="cy@gmail.com") == 0


def test_ending_a_few_newsletters_does_not_flag_others():
    assert taste_points(learned(junks_shops(3), JUNK, range(20)), score=4) == 0


OFFERS = {"sender": "Shop <offers@shop.example>"}


@pytest.mark.parametrize(
    ("junked", "later", "follows"),
    [
        ({}, OFFERS, True),
        (UNPROVEN, UNPROVEN | OFFERS, True),
        (UNPROVEN, OFFERS, False),
        (UNPROVEN, UNPROVEN | OFFERS | {"client": "198.51.100.1"}, False),
        (
            {"more": "List-Id: <a.shop.example>\n"},
            {"more": "List-Id: <b.shop.example>\n"} | OFFERS,
            False,
        ),
        ({}, OFFERS | {"text": RECEIPT}, False),
    ],
)
def test_junking_speaks_for_a_publishers_other_bulk_mail_but_not_its_receipts(
    junked, later, follows
):
    layer = learned(Tastes(), JUNK, [1], **junked)
    assert taste_points(layer, **later) == 3 * follows
    assert taste_points(learned(layer, JUNK, [2], **junked), **later) == 17 * follows


def test_no_taste_counts_against_a_sender_whose_mail_the_person_keeps():
    layer = learned(learned(Tastes(), KEEP, [0], **OFFERS), JUNK, [1, 2])
    assert taste_points(layer, **OFFERS) == 0
    assert taste_points(learned(layer, JUNK, [3], **OFFERS), **OFFERS) > 0


def test_a_taste_names_the_last_move_behind_it():
    layer = learned(learned(Tastes(), JUNK, [1, 2]), JUNK, [3], sender="a@other.example")
    new, last = mail(99, **OFFERS), mail(2).message.identity.hex()
    hit = layer.hit(ANN, new.keys, new.ids, 0, 0, 5)
    assert hit.excerpt == f"last on 1970-01-03 00:00 UTC, message {last}"


def test_a_taste_stays_small_and_goes_with_its_moves():
    layer = learned(Tastes(), JUNK, range(250))
    assert len(layer.arrays()["data"]) < 11_000
    for day in range(250):
        layer.unlearn(ANN, *mail(day).label(JUNK))
    assert state(layer) == state(Tastes())


def history_points(history, score=0, rules=0, **kind):
    new = mail(99, **kind)
    hit = restored(history).hit(new.keys, new.message, score, rules, 5)
    return hit.points if hit else 0


def kept(mailboxes=(1, 2, 3), **kind):
    return learned(SenderHistory(), KEEP, range(0, 50, 10), mailboxes, **kind)


def test_a_history_takes_time_proof_and_three_mailboxes_or_the_operator():
    assert history_points(kept()) == history_points(kept([OPERATOR])) == -2
    assert kept().standing(mail().keys) == (True, 3)
    assert kept([OPERATOR]).standing(mail().keys) == (True, 0)
    assert history_points(kept([1, 2])) == 0
    assert history_points(learned(kept([1]), KEEP, [50] * 9, [2, 3])) == 0
    assert history_points(kept(), proven=False) == 0
    assert kept(proven=False).standing(mail(proven=False).keys) == (False, 0)
    assert history_points(kept(sender="cy@gmail.com"), sender="di@gmail.com") == 0


def test_one_mailbox_cannot_break_a_sender():
    assert history_points(learned(kept(), JUNK, range(60))) == -2
    assert history_points(learned(SenderHistory(), JUNK, range(60))) == 0
    assert history_points(learned(SenderHistory(), LEAVE_IN_JUNK, range(9), [1, 2, 3])) == 0
    junked = learned(kept([ANN]), JUNK, range(9), [1, 2, 3])
    assert 1 < history_points(junked) <= sender_history.MAX_PENALTY
    assert history_points(junked, more=LIST) == history_points(junked)


@pytest.mark.parametrize(
    "lure",
    [{"text": "https://login.example/"}, {"more": "Reply-To: x@else.example\n"}, {"rules": 4}],
)
def test_a_good_history_does_not_shield_phishing(lure):
    assert history_points(kept(), 6, text="https://www.shop.example/") == -2
    assert history_points(kept(), 6, **lure) == 0


def test_a_discussion_list_earns_credit_and_no_blame():
    post = {"more": LIST, "proven": False}
    assert history_points(kept(**post), sender="di@other.example", **post) == -2
    assert history_points(kept(**post), client="198.51.100.1", **post) == 0
    assert history_points(learned(SenderHistory(), JUNK, range(9), [1, 2, 3], **post), **post) == 0


def test_history_is_bounded_and_a_flood_does_not_push_out_known_senders(monkeypatch):
    monkeypatch.setattr(sender_history, "MAX_BYTES", 2000)
    history = kept(range(1, 1001))
    for at in range(100):
        learned(history, JUNK, [60], sender=f"x@spam{at}.example")
    good, mailboxes = history.standing(mail().keys)
    assert good
    assert 700 < mailboxes < 1400
    assert len(history.arrays()["data"]) <= 2000


@pytest.mark.parametrize("kind", LAYERS)
def test_saving_and_restoring_changes_nothing(kind):
    pick, steady, saved = random.Random(1), kind(), kind()
    for day in range(60):
        label = mail(day, f"a@s{day % 5}.example").label(pick.choice([JUNK, RESCUE, KEEP]))
        mailbox, undone = pick.choice([ANN, BOB, OPERATOR]), pick.random() < 0.2
        for layer in (steady, saved := restored(saved)):
            layer.learn(mailbox, *label)
            if undone:
                layer.unlearn(mailbox, *label)
    assert state(steady) == state(saved) != state(kind())


@pytest.mark.parametrize("kind", LAYERS)
def test_an_unlearned_move_and_a_sample_without_keys_leave_no_trace(kind):
    layer = learned(kind(), JUNK, [1])
    layer.unlearn(ANN, *mail(1).label(JUNK))
    layer.learn(ANN, *mail(2).label(JUNK)[:2], b"")
    layer.unlearn(ANN, *mail(3).label(JUNK))
    assert state(layer) == state(kind())


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(st.sampled_from([1, 2, 3, 2**63, ANN]), st.binary(), st.booleans())))
def test_records_behave_as_a_dictionary(changes):
    records, expected = Records(), {}
    for key, value, save in changes:
        records.put(key, value)
        expected[key] = value
        records = Records(records.arrays()) if save else records
        assert {key: bytes(records.get(key)) for key in expected} == expected
    assert [(k, bytes(v)) for k, v in records.items()] == sorted(
        x for x in expected.items() if x[1]
    )
    assert records.size == len(records.arrays()["data"])
    assert records.arrays()["offsets"].dtype == np.int64


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.binary(), st.binary(), st.text())
def test_any_headers_and_client_give_keys_or_none(name, value, client):
    message = parse(
        b"From: %b <a@b.example>\nList-Id: %b\nList-Post: %b\n\n" % (name, value, value)
    )
    keys = unpack(sender_keys(message, Facts(client=Client(client))))
    assert (keys is not None) == bool(message.sender.host)


HTML, LINKS = (
    "Content-Type: text/html\n",
    "".join(f"<a href=//a.example/{x}>a</a>" for x in "abcde"),
)


@pytest.mark.parametrize(
    ("more", "text", "bulk"),
    [
        ("", "Click to Unsubscribe", True),
        (HTML, LINKS.replace("//", "https://"), True),
        (HTML, "Your code is 123456", False),
        ("In-Reply-To: <1@a.example>\n", "> Click to unsubscribe", False),
    ],
)
def test_bulk_mail_is_known_without_list_headers(more, text, bulk):
    assert bool(mail(more=more, text=text).keys.flags & BULK) == bulk
