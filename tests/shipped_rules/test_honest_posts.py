"""What a list, a help desk or a mail system adds to honest mail does not make it spam."""

import pytest

from spamfilter.rules.examples import compose
from spamfilter.rules.rule import Example

THRESHOLD = 5.0
LIST = {
    "List-Id": "<talk.lists.test>",
    "List-Post": "<mailto:talk@lists.test>",
    "Precedence": "list",
    # Posted through the list's web page, so the provider's servers never saw it.
    "Received": "from lists.test (lists.test [11.22.33.44]) by mx.example.net",
}
THREAD = {"In-Reply-To": "<1@example.net>"}
FOOTERS = {
    "Mailman 3": "____\nTalk mailing list -- talk@lists.test\nUnsubscribe: talk-leave@lists.test",
    "Mailman 2": "-- \nTo be removed from this list, see https://lists.test/listinfo/talk",
    "Google Groups": "-- \nYou are in the Google Groups Talk group. You can unsubscribe by mail.",
    "groups.io": "-=-=-=-\nGroups.io Links\nUnsubscribe: https://groups.io/g/talk/unsub\n-=-=-=-",
    "SmartList": "-- \nTo leave, write to talk-request@lists.test with the subject unsubscribe",
}
ADVICE = "Bob wrote:\n> I cannot get in.\n\nYou need to verify your account: https://a.pages.dev/"
POSTS = {
    "a short link": ({}, "The slides are at https://bit.ly/example"),
    "a free host": ({}, "My demo is at https://demo.netlify.app/"),
    "an address": ({}, "The test box is http://11.22.33.99/"),
    "advice": (THREAD, ADVICE),
}
LURE = "Dear customer, your account has been suspended. Verify it at http://11.22.33.44/login"


def score(points, **fields):
    return sum(points(compose(Example(**fields))).values())


@pytest.mark.parametrize("footer", FOOTERS.values(), ids=FOOTERS.keys())
@pytest.mark.parametrize(("fields", "text"), POSTS.values(), ids=POSTS.keys())
def test_a_post_from_a_free_mailbox_with_a_throwaway_link(points, fields, text, footer):
    post = {"sender": "Ann Lee <tinker@gmail.com>", "to": "talk@lists.test"}
    assert score(points, **post, headers=LIST | fields, body=f"{text}\n{footer}") < THRESHOLD


def test_a_footer_does_not_hide_the_senders_own_excuse(points):
    body = f"Reply with REMOVE in the subject\n{FOOTERS['Mailman 3']}"
    assert "OPT_OUT_EXCUSE" in points(compose(Example(headers=LIST, body=body)))


@pytest.mark.parametrize(
    "sender", ["Ann via Talk <talk@googlegroups.com>", "Ann Lee <notifications@github.com>"]
)
def test_a_brand_that_runs_a_list_is_not_forged_by_its_posts(points, sender):
    body = f"{ADVICE}\n-- \nView it at https://github.com/o/r/issues/4"
    assert score(points, sender=sender, headers=LIST | THREAD, body=body) < THRESHOLD


@pytest.mark.parametrize(
    ("subject", "fields", "text"),
    [
        ("Re: Account", THREAD, f"Phishing.\n\nBob wrote:\n> {LURE}"),
        ("I: Conto", {}, f"Che ne pensi?\n\nDa: a@other.example\nInviato: ieri\n\n{LURE}"),
        ("转发: 账户", {}, f"真的吗\n\n发件人: a@other.example\n主题: 账户\n\n{LURE}"),
        ("Account", {}, f"Αυτό είναι απάτη, σβήσε το.\n\nΑπό: Bob\nΘέμα: Account\n\n{LURE}"),
        ("OPS-8", {}, f"Dana Hill created an issue in your queue.\n{{quote}}{LURE}{{quote}}"),
        ("#8", {}, f"Your request has been updated.\n{'-' * 40}\nBob, Jan 6, 2025, 09:10\n{LURE}"),
    ],
)
def test_a_help_desk_may_quote_a_lure(points, subject, fields, text):
    desk = "IT Support <support@example.org>"
    assert score(points, sender=desk, subject=subject, headers=fields, body=text) < 1


def test_a_bounce_of_the_readers_own_reminder(points):
    text = (
        "550 5.1.1 user unknown\n\nDear customer, please see the attached invoice, and update your"
        " payment details at https://shop.pages.dev/pay or https://bit.ly/example"
    )
    assert score(points, sender="MAILER-DAEMON@example.org", body=text) < THRESHOLD


def test_a_question_about_a_login_may_link_to_a_screenshot(points):
    text = "My users see Your account has been locked, verify your account: https://bit.ly/example"
    post = {"sender": "Ann Lee <ann.lee@example.org>", "to": "talk@lists.test", "headers": LIST}
    assert score(points, **post, body=f"{text}\n{FOOTERS['Mailman 3']}") < THRESHOLD


@pytest.mark.parametrize(("fields", "hits"), [(LIST | THREAD, False), (LIST, True), (THREAD, True)])
def test_a_reply_on_a_list_may_bear_an_accounts_name(points, fields, hits):
    post = Example(sender="ann_lee <tinker@example.org>", headers=fields)
    assert ("FROM_NAME_DECORATED" in points(compose(post))) == hits
