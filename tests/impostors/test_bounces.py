"""A bounce is flagged for what it returns, and for nothing else."""

import re
from base64 import encodebytes
from pathlib import Path

import pytest

from testkit import site
from testkit.daemon import GTUBE
from testkit.dns import DnsServer
from testkit.sieve import filed_by
from testkit.site import DATE, delivered, points, written

DAEMON = "Mail Delivery System <MAILER-DAEMON@mail.example.org>"
NOTICE = "Your message could not be delivered.\n\n<nobody@example.org>: 550 5.1.1 User unknown"
OUR_SERVER = "mx.example.net (mx.example.net [81.2.69.1])"
BOT = "[177.92.14.201] (unknown [177.92.14.201])"
PILLS = "Cheap viagra and cialis without a prescription. Order now: http://pills.example.top/"
WIDOW = (
    "Dear beloved, I am a dying widow and my late husband left 9 million dollars with a bank.\n"
    "Kindly reply with your full name so that my lawyer can transfer the fund to you."
)
INVOICE = "Hello, our invoice is overdue. Please pay it this week."


def sent(body, client=OUR_SERVER, id_host="example.net", protocol="ESMTP"):
    return (
        f"Received: from {client}\n\tby mail.example.org with {protocol} id 1; {DATE}\n"
        f"From: Bob Hart <bob@example.net>\nTo: nobody@example.org\nSubject: Hello\nDate: {DATE}\n"
        f"Message-ID: <7bed70a6@{id_host}>\n\n{body}\n"
    )


def bounce(message, form="whole", notice=NOTICE):
    subject = "Undelivered Mail Returned to Sender"
    if form == "in the text":
        body = f"{notice}\n\n--- Below this line is a copy of the message.\n\n{message}"
        return delivered(written(DAEMON, body, subject), "mail.example.org", "")
    part = {
        "whole": f"Content-Type: message/rfc822\n\n{message}",
        "base64": "Content-Type: message/global\nContent-Transfer-Encoding: base64\n\n"
        + encodebytes(message.encode()).decode(),
        "headers": "Content-Description: Headers\nContent-Type: text/rfc822-headers\n\n"
        + message.partition("\n\n")[0],
    }[form]
    status = "Content-Type: message/delivery-status\n\nReporting-MTA: dns; mail.example.org\n"
    body = f"--b\nContent-Type: text/plain\n\n{notice}\n--b\n{status}\n--b\n{part}\n--b--"
    kind = "Content-Type: multipart/report; report-type=delivery-status; boundary=b"
    return delivered(written(DAEMON, body, subject, kind), "mail.example.org", "")


@pytest.fixture(scope="module")
def scan(folder):
    """The bouncing server fails its own domain's DMARC, as many do."""
    with DnsServer() as server, site.scanner(folder, server) as scan:
        server.add("_dmarc.example.org", "TXT", "v=DMARC1; p=reject")
        yield scan


@pytest.mark.parametrize("form", ["whole", "base64", "in the text"])
@pytest.mark.parametrize("spam", [PILLS, WIDOW], ids=["pills", "widow"])
def test_a_bounce_of_spam_is_flagged(scan, spam, form):
    outcome = scan(bounce(sent(spam, "vps.other.example (vps.other.example [11.22.33.44])"), form))
    assert outcome.verdict.spam, points(outcome)
    assert {"BOUNCE_MESSAGE", "BOUNCE_OF_SPAM"} <= points(outcome).keys()


@pytest.mark.parametrize("form", ["whole", "headers", "in the text"])
@pytest.mark.parametrize("client", [BOT, "qwkd (177-92-14-201.dsl.isp.example [177.92.14.201])"])
def test_a_bounce_of_a_forgery_is_flagged(scan, client, form):
    outcome = scan(bounce(sent("See you on Friday.", client, "qwkd"), form))
    assert outcome.verdict.spam and "BOUNCE_OF_FORGERY" in points(outcome)


@pytest.mark.parametrize("form", ["whole", "headers", "in the text"])
@pytest.mark.parametrize(
    "message",
    [
        sent(INVOICE),
        sent("Anbei die Rechnung. Bitte überweisen Sie den Betrag noch heute."),
        sent(INVOICE, "a8-1.smtp-out.amazonses.com (54.240.8.1)", "email.amazonses.com"),
        sent(INVOICE, "mx.example.net (unknown [81.2.69.1])", "laptop"),
        sent(INVOICE, BOT, "laptop", "ESMTPSA"),
    ],
    ids=["ours", "German", "a provider's", "no reverse name", "a login"],
)
def test_a_true_bounce_passes(scan, message, form):
    outcome = scan(bounce(message, form))
    assert not outcome.verdict.spam and "BOUNCE_MESSAGE" in points(outcome), points(outcome)


def test_a_bounce_that_returns_nothing_passes(scan):
    assert not scan(bounce("", "in the text")).verdict.spam


@pytest.mark.parametrize("lure", [PILLS, WIDOW, GTUBE.decode()], ids=["pills", "widow", "GTUBE"])
def test_the_form_of_a_bounce_is_no_cover(scan, lure):
    assert scan(bounce(sent(INVOICE), notice=f"{NOTICE}\n{lure}")).verdict.spam


def test_nor_does_it_excuse_a_forged_person(scan):
    raw = bounce(sent(INVOICE)).replace(b"MAILER-DAEMON@mail.", b"ann@")
    assert "DMARC_FORGED" in points(scan(raw))


def test_the_sieve_recipe_files_bounces(scan):
    page = (Path(__file__).parents[2] / "docs/senders.md").read_text()
    (recipe,) = re.findall(r"```sieve\n(.*?)```", page, re.DOTALL)
    mail = [bounce(sent(INVOICE)), bounce(sent(PILLS)), written("ann@other.example", INVOICE)]
    folders = [filed_by(recipe, scan(raw).stamped) for raw in mail]
    assert folders == [["Bounces"], ["Junk"], ["INBOX"]]
