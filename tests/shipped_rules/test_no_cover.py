"""What a sender can write for free is no cover, and what honest mail quotes is not its own."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from spamfilter.features.signals.find import find_signals
from spamfilter.message.parse import parse
from spamfilter.ruleload.loader import load_rules
from spamfilter.rules.examples import compose
from spamfilter.rules.rule import Example
from spamfilter.rules.settings import RuleSettings
from spamfilter.settings.yamlfile import YamlFile

THRESHOLD = 5.0
HERE = Path(__file__).parent
SPAM = [
    example
    for example in YamlFile.read(HERE / "spam.yaml").convert(dict[str, Example]).values()
    if example.body and not example.html
]
LIST = {
    "List-Id": "<talk.lists.test>",
    "List-Post": "<mailto:talk@lists.test>",
    "List-Unsubscribe": "<mailto:talk-leave@lists.test>",
    "Precedence": "list",
}
THREAD = {"In-Reply-To": "<1@example.net>"}
FOOTER = "\n-- \nTalk mailing list. To unsubscribe see https://lists.test/listinfo/talk"
LURE = (
    "Dear customer, your account has been suspended.\n"
    "Verify your account within 24 hours at http://11.22.33.44/login or https://paypa1.example/"
)


def quoted(text):
    return "".join(f"> {line}\n" for line in text.splitlines())


def with_fields(example, fields):
    return replace(example, headers=example.headers | fields)


def as_answer(example, layout):
    text = "\n".join([example.body, *example.url])
    answer = replace(example, subject=f"Re: {example.subject}", body=layout(text), url=())
    return with_fields(answer, THREAD)


COVERS = {
    "list fields": lambda e: with_fields(e, LIST),
    "list fields and a footer": lambda e: with_fields(replace(e, body=e.body + FOOTER), LIST),
    "a bounce's field": lambda e: with_fields(e, {"X-Failed-Recipients": "a@example.org"}),
    "a program's field": lambda e: with_fields(e, {"Auto-Submitted": "auto-generated"}),
    "a token quotation": lambda e: as_answer(e, lambda t: f"{t}\n\nBob wrote:\n> Hello\n"),
    "a quotation above": lambda e: as_answer(e, lambda t: f"Bob wrote:\n> Hello\n\n{t}"),
    "a token message": lambda e: as_answer(e, lambda t: f"{t}\n--- Original Message ---\nHello"),
    "all quoted": lambda e: as_answer(e, quoted),
    "all quoted, with a greeting": lambda e: as_answer(e, lambda t: f"Hello,\n{quoted(t)}"),
    "all quoted, above a footer": lambda e: as_answer(e, lambda t: quoted(t) + FOOTER),
    "under a false banner": lambda e: as_answer(e, lambda t: f"--- Original Message ---\n{t}"),
    "in quotation marks": lambda e: as_answer(e, lambda t: f'"{t}"'),
    "as lines of a log": lambda e: as_answer(
        e, lambda t: "".join(f"2025-01-06 10:17:42 {line}\n" for line in t.splitlines())
    ),
}


@pytest.mark.parametrize("cover", COVERS.values(), ids=COVERS.keys())
def test_spam_is_still_caught_under(points, cover):
    scores = {e.body: sum(points(compose(cover(e)), e.signs).values()) for e in SPAM}
    missed = {text: score for text, score in scores.items() if score < THRESHOLD}
    assert len(missed) <= len(SPAM) // 20, missed


def test_a_mail_systems_name_does_not_excuse_a_lure(points):
    example = Example(
        sender="MAILER-DAEMON@mx.example.org",
        headers={"X-Failed-Recipients": "a@example.org"},
        body="Cheap viagra, no prescription needed. Order now.",
    )
    assert sum(points(compose(example)).values()) >= THRESHOLD


def test_a_list_does_not_excuse_a_providers_address_that_never_passed_its_servers(points):
    arrival = {"Received": "from lists.test (lists.test [11.22.33.44]) by mx.example.net"}
    example = Example(sender="example@gmail.com", headers=LIST | arrival)
    assert "FORGED_PROVIDER" in points(compose(example))


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [
        ("through-a-group", 15, 100),
        ("backscatter", THRESHOLD, 100),
        ("log-report", 0, 1),
        ("helpdesk-ticket", 0, 1),
        ("true-bounce", 0, 1),
    ],
)
def test_whole_messages(points, name, least, most):
    (path,) = HERE.parent.glob(f"cases/*/{name}.eml")
    assert least <= sum(points(path.read_bytes()).values()) < most


@pytest.mark.parametrize(
    ("name", "author", "url"),
    [
        ("PayPal", "service@paypal.com", "https://www.paypal.com/confirm"),
        ("Notewell", "hello@notewell.example", "https://notewell.example/?u=team@lists.test"),
    ],
)
def test_a_true_notice_through_a_group_is_judged_by_its_author(points, name, author, url):
    notice = Example(
        sender=f"\"'{name}' via Team\" <team@lists.test>",
        to="team@lists.test",
        reply_to=author,
        headers=LIST,
        body=f"Please verify your account. © {name}",
        url=(url,),
    )
    assert list(points(compose(notice))) == ["LURE_VERIFY_ACCOUNT"]


ASKS = "Bob, I got this today and wonder if it is real.\n\n"
PAGE = LURE.replace("http://11.22.33.44/login", '<a href="http://11.22.33.44/login">here</a>')
LOCAL = {"Received": "by mx.example.net (Postfix, from userid 0) id 1"}
REPORTS = {
    "answer above": Example(subject="Re: Verify your account", body=ASKS + quoted(LURE)),
    "answer below": Example(body=f"On Monday, Bob wrote:\n{quoted(LURE)}\n{ASKS}"),
    "one word": Example(subject="Re: Look", headers=THREAD, body=quoted(LURE) + "Phishing."),
    "list post": Example(headers=LIST, body=ASKS + quoted(LURE) + FOOTER),
    "forward without a word": Example(
        sender="Ann Lee <ann@example.org>",
        subject="Fwd: Verify your account",
        body=f"---------- Forwarded message ---------\nFrom: a@other.example\n\n{LURE}",
    ),
    "Apple Mail": Example(body=f"{ASKS}Begin forwarded message:\n\n{LURE}"),
    "German Outlook": Example(
        subject="WG: Konto",
        body=f"Ist das echt? Bitte mal prüfen.\n\nVon: a@other.example\nGesendet: Montag\n\n{LURE}",
    ),
    "French": Example(body=f"Est-ce une arnaque, à ton avis ?\nLe 6 janv., X a écrit :\n{LURE}"),
    "Spanish": Example(body=f"¿Sabes si esto es un fraude?\n--- Mensaje reenviado ---\n{LURE}"),
    "Russian": Example(body=f"Это мошенники?\n\nОт: a@other.example\nКому: Анна\n\n{LURE}"),
    "Japanese": Example(
        body=f"これは本物ですか。\n\n差出人：a@other.example\n件名：確認\n\n{LURE}"
    ),
    "Chinese": Example(body=f"请问这是真的吗？\n\n------ 原始邮件 ------\n{LURE}"),
    "blockquote": Example(html=f"<p>X wrote:</p><blockquote>{PAGE}</blockquote><p>{ASKS}</p>"),
    "Outlook's HTML": Example(
        html=f"<p>{ASKS}</p><hr><b>From:</b> a@other.example<br><b>Sent:</b> Monday<p>{PAGE}</p>"
    ),
    "inline attachment": Example(
        message="From: ann@example.org\nDate: Mon, 6 Jan 2025 10:17:42 +0100\nMessage-ID: <1@a.b>\n"
        f"Content-Type: multipart/mixed; boundary=b\n\n--b\n\n{ASKS}\n--b\n"
        f"Content-Type: message/rfc822\n\nFrom: a@other.example\n\n{LURE}\n--b--\n"
    ),
    "abuse complaint": Example(
        body=f"One of your customers sent us this.\n\nReturn-Path: <a@other.example>\n\n{LURE}"
    ),
    "ticket with a pasted mail": Example(
        subject="[#812] New ticket",
        body=f"A ticket was opened in your queue.\n\nDana wrote:\n{LURE}",
    ),
    "ticket with an error message": Example(
        body="Beim Anmelden steht da „Ihr Konto wurde gesperrt“, und das seit gestern Abend."
    ),
    "syslog": Example(
        body="The address was banned after these attempts.\n"
        + "Jan  6 10:17:42 mx postfix/cleanup[7]: reject: Subject: Cheap viagra, 50 free spins\n"
        + "Jan  6 10:17:44 mx proxy[9]: denied http://11.22.33.44/login\n"
    ),
    "web server's log": Example(
        body="These requests came from your network.\n"
        + '11.22.33.44 - - [06/Jan/2025:10:17:42] "GET /" 404 "http://online-casino.example.top/"\n'
        + '11.22.33.44 - - [06/Jan/2025:10:17:43] "GET http://11.22.33.45/free spins" 400\n'
    ),
    "tallies": Example(
        body="The subjects rejected most often yesterday\n"
        "    14   Verify your account\n     9   Cheap viagra at https://bit.ly/example\n"
    ),
    "cron job": Example(
        sender="root@example.net", headers=LOCAL | {"X-Cron-Env": "<HOME=/root>"}, body=LURE
    ),
}


@pytest.mark.parametrize("example", REPORTS.values(), ids=REPORTS.keys())
def test_a_lure_that_is_quoted_or_reported_earns_nothing(points, example):
    hits = points(compose(example))
    assert sum(hits.values()) < 0.5, hits


def test_a_programs_report_from_the_internet_is_read_as_usual(points):
    arrival = "from vps.example.net (vps.example.net [11.22.33.44]) by mx.example.net"
    example = with_fields(REPORTS["cron job"], {"Received": arrival})
    assert sum(points(compose(example)).values()) >= THRESHOLD


def test_a_remark_does_not_excuse_a_deceitful_sender(points):
    example = replace(REPORTS["answer above"], sender="PayPal <a@example.org>")
    assert sum(points(compose(example)).values()) >= THRESHOLD


@pytest.mark.parametrize(
    ("local", "name", "counts"),
    [
        ("MINE: {points: 1, description: Mine, body: suspended}", "MINE", True),
        ("LURE_ACCOUNT_THREAT: 2", "LURE_ACCOUNT_THREAT", False),
        ("__QUOTING: 0", "LURE_ACCOUNT_THREAT", True),
    ],
)
def test_what_local_changes_make_of_quoted_text(tmp_path, local, name, counts):
    (tmp_path / "local.yaml").write_text(local)
    message = parse(compose(REPORTS["answer above"]))
    hits = load_rules(RuleSettings(local=tmp_path), None).match(message, find_signals(message))
    assert (name in [hit.name for hit in hits]) == counts


def test_fixed_rules_read_quoted_text_too(points):
    gtube = "XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"
    assert list(points(compose(Example(body=ASKS + quoted(f"{LURE}\n{gtube}"))))) == ["GTUBE"]


@pytest.mark.parametrize(
    ("sender", "footer", "borrowed"),
    [
        ("Chase Travel <trips@chasetravel.com>", "© JPMorgan Chase & Co.", False),
        ("Payslips <news@quickbookspayroll.com>", "© Intuit Inc.", False),
        ("Trips <trips@amex-holidays.co.uk>", "© American Express", False),
        ("Hillside PayPal Training <ann@hillside.example>", "", False),
        ("Walmart Retirees of Dayton <club@daytonretirees.example>", "", False),
        ("Ann Lee <ann@example.org>", "\n+// Copyright 2024 Google LLC", False),
        ("Chase Travel <trips@chasetravel.top>", "© JPMorgan Chase & Co.", True),
        ("Desk <desk@chase-alerts.com>", "© JPMorgan Chase & Co.", True),
        ("Desk <desk@purchasetravel.com>", "© JPMorgan Chase & Co.", True),
        ("Walmart Mystery Pallets <a@pallets.top>", "", True),
        ("PayPal Billing <a@billing.example>", "", True),
    ],
)
def test_whose_name_a_brand_may_stand_in(points, sender, footer, borrowed):
    hits = points(compose(Example(sender=sender, body=f"Thank you. {footer}")))
    assert any("BRAND" in name for name in hits if name != "FROM_BRAND_IN_HOST") == borrowed


def test_a_long_comment_before_a_style_sheet_is_no_filler(points):
    comment = f"/* {'the colour of a border ' * 40} */"
    assert "FILLER_IN_MARKUP" not in points(
        compose(Example(html=f"<style>\n{comment} p {{ color: red }}</style><p>Hello</p>"))
    )
    assert "FILLER_IN_MARKUP" in points(compose(Example(html=f"<style>{comment}</style>Hello")))
