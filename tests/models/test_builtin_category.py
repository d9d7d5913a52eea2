"""The built-in categories, on an untrained filter."""

from email.message import EmailMessage

import numpy as np
import pytest

from spamfilter import headers, scan
from spamfilter.facts import Facts
from spamfilter.features.signals.content import CATEGORIES
from spamfilter.message.parse import parse
from spamfilter.models.builtin_category import MATCHES, Traits, category
from spamfilter.models.ensemble import Model
from spamfilter.models.settings import ModelSettings
from testkit.mailboxes import ruleset
from testkit.recipes import recipe
from testkit.sieve import filed_by

MODEL = Model(ModelSettings())


def mail(author, subject, text, **fields):
    message = EmailMessage()
    own = {"From": author, "To": "bob@example.net", "Subject": subject}
    own |= {"Date": "Mon, 4 Jan 2027 10:00:00 +0000", "Message-ID": "<1@example.org>"}
    for name, value in (own | fields).items():
        message[name.replace("_", "-")] = value
    message.set_content(text)
    return message.as_bytes()


SHIPPING = mail(
    "Fernleaf Books <orders@example.org>",
    "Your order 4471 has shipped",
    "Your parcel left our warehouse today and should be delivered on Thursday. "
    "The carrier's tracking number is 00340434. Items in this shipment: 2.",
)
RECEIPT = mail(
    "Fernleaf Books <orders@example.org>",
    "Your receipt for order 4471",
    "Thank you for your purchase. Subtotal 18.00, VAT 1.26, total paid 19.26 by card ending 4242.",
)
NEWSLETTER = mail(
    "The Allotment Letter <news@example.org>",
    "This week: pruning, seeds and a reader's shed",
    "Welcome to this week's newsletter. In this issue: how to prune pears, five seeds to sow "
    "now, and our readers' letters. Read more on our blog. You can unsubscribe at any time.",
    List_Unsubscribe="<https://example.org/leave>",
)
POST = mail(
    "Ann Weller <ann@example.org>",
    "Re: [PATCH] fix the leak in the parser",
    "> The buffer is freed twice.\n\nThanks, I have applied this patch to the next branch.",
    List_Id="<dev.example.org>",
    List_Post="<mailto:dev@example.org>",
    In_Reply_To="<0@example.org>",
)
NOTE = mail(
    "Ann Weller <ann@example.org>",
    "Sunday",
    "Hi Bob, are you and the kids still coming for dinner on Sunday? Mum says hello. Love, Ann",
)
AWAY = mail(
    "Ann Weller <ann@example.org>",
    "Out of office",
    "I am away until Monday, and will answer when I return.",
    Auto_Submitted="auto-replied",
)
INHERITANCE = mail(
    "Barrister John <john@example.org>",
    "Your inheritance",
    "Dear friend, my late client left 10.5 million dollars with no next of kin. I need your "
    "help to transfer the fund to your account, in strict confidence. You will get 40 percent.",
)
LURE = mail(
    "Mail Administrator <admin@example.org>",
    "Your mailbox password expires today",
    "Your mailbox will be deactivated in 24 hours. Click here to verify your account and keep "
    "your password: https://example.com/login",
)


def verdict(raw):
    return scan.scan(parse(raw), Facts(), ruleset(), MODEL, {"": 5.0})[""]


@pytest.mark.parametrize(
    ("raw", "path"),
    [
        (SHIPPING, "transactional/shipping"),
        (RECEIPT, "transactional/receipt"),
        (NEWSLETTER, "marketing/newsletter"),
        (POST, "discussion/technical"),
        (NOTE, "personal/friends"),
        (AWAY, "automatic/reply"),
        (INHERITANCE, "fraud/advance-fee"),
        (LURE, "phishing/credentials"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_plain_cases(raw, path):
    assert verdict(raw).categories == (path,)


@pytest.mark.parametrize(
    ("raw", "folder"),
    [(RECEIPT, "Receipts"), (NEWSLETTER, "Newsletters"), (SHIPPING, "INBOX"), (NOTE, "INBOX")],
    ids=["receipt", "newsletter", "shipping", "note"],
)
def test_the_manuals_sieve_files_newsletters_and_receipts(raw, folder):
    forged = b"X-Spam-Category: marketing/newsletter\n" + raw
    stamped = headers.stamp(forged, headers.category_fields(verdict(raw).categories))
    assert filed_by(recipe("docs/categories.md", "built-in-sieve"), stamped) == [folder]


def odds(*paths):
    return Traits(np.array([1.0 if path in paths else 1e-6 for path in CATEGORIES]))


def test_doubt_between_children_gives_the_parent_and_between_top_levels_nothing():
    assert category(odds("fraud/loan"), 9, True) == "fraud/loan"
    assert category(odds("fraud/loan", "fraud/prize"), 9, True) == "fraud"
    assert category(odds("fraud/loan", "phishing/bank", "solicitation/goods"), 9, True) == ""


def test_flagged_mail_is_never_of_an_honest_kind():
    assert not category(odds("transactional/receipt"), 9, True).startswith("transactional")


def test_the_rules_that_it_heeds_exist():
    names = {rule.name for rule in ruleset().all} | {"USER_IN_BLOCKLIST"}
    assert {name for name in MATCHES if ":" not in name} <= names
