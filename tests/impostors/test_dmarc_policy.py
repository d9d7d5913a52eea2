"""What a failure under p=reject or p=quarantine does to the verdict."""

import os
import time

import pytest

from spamfilter.facts import Client, Facts, Finding
from spamfilter.features.sender_keys import sender_keys, unpack
from spamfilter.message.parse import parse
from testkit import site
from testkit.daemon import spamfilter
from testkit.dns import SERVFAIL, DnsServer
from testkit.signing import publish_keys, seal, sign
from testkit.site import CLIENT, delivered, points, written

POLICIES = {
    "reject": "p=reject",
    "quarantine": "p=quarantine; pct=100",
    "none": "p=none",
    "trial": "p=reject; t=y",
    "half": "p=reject; pct=50",
    "most": "p=quarantine; pct=99",
}
CHAT = "Thanks for the notes from Tuesday. Shall we go through the patch next week?"
LURES = [
    "Your account will be suspended. Verify your account at https://other.example/login",
    "Our bank details have changed. Please send the payment to the new bank account today.",
    "Ihr Konto wurde gesperrt. Bitte bestätigen Sie Ihre Daten: https://other.example/konto",
]
LIST = ("List-Id: <talk.lists.example>", "List-Post: <mailto:talk@lists.example>")
CALENDAR = "Content-Type: text/calendar; method=REQUEST"
EARLIER = b"Received: from out.reject.example (out.reject.example [81.2.69.9])\r\n\tby %b; %b\r\n"


def direct(policy="reject", body=CHAT, *fields):
    raw = written(f"Ann Lee <ann@{policy}.example>", body, "Notes", *fields)
    return delivered(raw, "vps.spammer.example", "a@spammer.example")


def post(body=CHAT, subject="Notes"):
    return written("Ann Lee <ann@reject.example>", body, subject, *LIST)


def relayed(body):
    raw, host = written("Ann Lee <ann@reject.example>", body, "Notes"), "mail.lists.example"
    earlier = EARLIER % (b"mx.lists.example with ESMTPS id 1", site.DATE.encode())
    author = "ann@reject.example"
    return {
        "a list with SPF": delivered(post(body), host, "talk-bounces@lists.example"),
        "a list with DKIM": delivered(sign(post(body), "lists.example"), "a.b.example", author),
        "SRS": delivered(raw, host, "SRS0=a1=b2=reject.example=ann@lists.example"),
        "a forwarder with SPF for HELO": delivered(earlier + raw, host, author),
        "ARC": delivered(seal(raw, "lists.example", "dmarc=pass header.from=reject.example")),
    }


@pytest.fixture(scope="module")
def server():
    with DnsServer() as running:
        publish_keys(running, "lists.example", "google.com", "spammer.example")
        for name, policy in POLICIES.items():
            running.add(f"{name}.example", "TXT", "v=spf1 ip4:81.2.69.9 -all")
            running.add(f"_dmarc.{name}.example", "TXT", f"v=DMARC1; {policy}")
        for name in ("lists.example", "mail.lists.example", "spammer.example"):
            running.add(name, "TXT", f"v=spf1 ip4:{CLIENT} -all")
        running.trouble["_dmarc.down.example"] = running.trouble["down.example"] = SERVFAIL
        yield running


@pytest.fixture(scope="module")
def scan(folder, server):
    with site.scanner(folder, server, policy={"reject_above": 1}) as scan:
        yield scan


@pytest.mark.parametrize(
    "raw",
    [
        direct(),
        direct("quarantine"),
        direct("reject", CHAT, *LIST),
        direct("reject", CHAT, "Sender: calendar-notification@google.com"),
        delivered(sign(written("a@reject.example", CHAT), "spammer.example")),
        delivered(sign(written("a@reject.example", CHAT), "google.com")),
        direct("reject", "BEGIN:VCALENDAR", CALENDAR),
    ],
    ids=["reject", "quarantine", "a list's fields", "Sender", "signed", "no calendar", "unsigned"],
)
def test_direct_mail_is_flagged_but_not_refused(scan, raw):
    outcome = scan(raw, "smtp", client=Client(CLIENT, "vps.spammer.example", "vps.spammer.example"))
    assert outcome.verdict.spam and "DMARC_FORGED" in points(outcome)
    assert not outcome.reject


@pytest.mark.parametrize("policy", ["none", "trial", "half", "most", "down"])
def test_a_policy_that_is_not_in_full_force_flags_nothing(scan, policy):
    outcome = scan(direct(policy))
    assert not outcome.verdict.spam and "DMARC_FORGED" not in points(outcome)


def test_nor_does_a_list_whose_name_dns_failed_to_prove(scan):
    raw = written("ann@reject.example", CHAT, "Notes", "List-Id: <talk.down.example>")
    assert "DMARC_FORGED" not in points(scan(delivered(raw, "a.b.example", "t@down.example")))


def test_nor_does_googles_invitation(scan):
    raw = written("Ann <ann@reject.example>", "BEGIN:VCALENDAR\nEND:VCALENDAR", "Lunch", CALENDAR)
    outcome = scan(delivered(sign(raw, "google.com"), "mail-ed1-f54.google.com"))
    assert "DMARC_REJECT" in points(outcome) and not outcome.verdict.spam


@pytest.mark.parametrize("way", relayed(CHAT))
def test_after_a_relay_it_takes_a_lure(scan, way):
    honest = scan(relayed(CHAT)[way])
    assert "DMARC_FORWARDED" in points(honest) and not honest.verdict.spam, points(honest)
    for lure in LURES:
        outcome = scan(relayed(lure)[way])
        assert outcome.verdict.spam, points(outcome)


@pytest.mark.parametrize(
    ("senders", "raw"),
    [
        ({"honour_dmarc": False}, direct()),
        ({"allow": [CLIENT]}, direct()),
        ({"trusted_sealers": ["lists.example"]}, relayed(CHAT)["ARC"]),
    ],
    ids=["turned off", "allowed", "a trusted seal"],
)
def test_the_operator_has_the_last_word(tmp_path, server, senders, raw):
    with site.scanner(tmp_path, server, senders=senders) as scan:
        assert scan(raw).verdict.score < 2.6


def test_a_list_with_a_good_history_pays_nothing_more(tmp_path, server):
    (tmp_path / "ham").mkdir()
    for week in range(8):
        raw = post(f"Minutes of week {week}.", f"Week {week}").replace(b"<7a", b"<%d" % week)
        when = time.time() - (8 - week) * 7 * 86400
        date = time.strftime("%a, %d %b %Y %H:%M:%S +0000", time.gmtime(when)).encode()
        path = tmp_path / "ham" / str(week)
        path.write_bytes(delivered(raw, "mail.lists.example").replace(site.DATE.encode(), date))
        os.utime(path, (when, when))
    (config := tmp_path / "config.yaml").write_text(f"state_dir: {tmp_path}/state")
    assert spamfilter("train", "--ham", tmp_path / "ham", config=config).returncode == 0
    with site.scanner(tmp_path, server) as scan:
        tests = points(scan(relayed(CHAT)["a list with SPF"]))
    assert "DMARC_REJECT" in tests and "DMARC_FORWARDED" not in tests


def test_a_forwarder_earns_one_history_for_all_that_it_passes_on():
    facts = Facts(findings=(Finding("route:forwarded", "lists.example"),))
    one, other = (
        unpack(sender_keys(parse(written(author, CHAT)), facts))
        for author in ("ann@reject.example", "dan@quarantine.example")
    )
    assert one.mailing_list == other.mailing_list != 0
