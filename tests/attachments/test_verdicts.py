import re
import signal
import smtplib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from os import kill
from pathlib import Path

import pytest

from spamfilter import scan
from spamfilter.api import SpamFilter
from spamfilter.attachments.opener import read_message
from spamfilter.checks.dns.link_names import link_sites
from spamfilter.facts import Facts
from spamfilter.message.parse import parse
from spamfilter.models.ensemble import Model
from spamfilter.models.settings import ModelSettings
from spamfilter.ruleload.loader import load_rules
from spamfilter.rules.settings import RuleSettings
from testkit import containers as make
from testkit import lessons
from testkit.containers import CONTAINERS, NOTE, UNTYPED, contained, mail
from testkit.daemon import PATIENCE, Daemon, children, wait_until
from testkit.next_hop import NextHop
from testkit.paperwork import paperwork

FILES = Path(__file__).with_name("files")
LURE = (
    "Dear customer, your account has been suspended.\n"
    "Verify your account within 24 hours at http://11.22.33.44/login"
)
PERSON = "Ann Lee <ann.lee@gmail.com>"
SENT = b"Received: from a.example by b.example\nMessage-ID: <1@a.example>\n" + make.eml(LURE)


@pytest.fixture(scope="module")
def examine():
    ruleset = load_rules(RuleSettings(), None)
    return lambda raw, read=read_message: scan.examine(read(raw), Facts(), ruleset)


@pytest.fixture(scope="module")
def score(examine):
    return lambda raw: sum(hit.points for hit in examine(raw).hits)


@pytest.mark.parametrize("path", sorted(FILES.glob("*.eml")), ids=lambda path: path.stem)
def test_todays_phishing_is_caught(score, path):
    assert score(path.read_bytes()) >= 5


@pytest.mark.parametrize("name", CONTAINERS)
def test_a_lure_is_caught_in_each_container(score, name):
    assert score(mail(body=LURE)) >= 5
    assert score(mail(contained(name, LURE))) >= 5


def test_a_hit_says_where_it_was(examine):
    hits = examine(mail(contained("details.docx", "Minutes"), contained("details.pdf", LURE))).hits
    assert hits and all(hit.excerpt.startswith("in details.pdf") for hit in hits)


def test_honest_files_hide_nothing(score):
    honest = contained("details.docx", "We moved the release. See https://keller.example/\n" * 200)
    assert score(mail(honest, body=LURE)) >= score(mail(body=LURE))
    assert score(mail(honest, contained("details.pdf", LURE), body=NOTE * 50)) >= 5


@pytest.mark.parametrize("kind", ["message/rfc822", UNTYPED])
@pytest.mark.parametrize(
    ("subject", "note", "is_spam"),
    [
        ("Question", "Is this phishing? It came this morning.", False),
        ("Fwd: Your account", "FYI", True),
        ("Fwd: Your account", "", True),
        ("Your account", "This is not spam. Please read it.", True),
        ("Your account", "Please read the attached message carefully.", True),
        ("Your account", "", True),
    ],
)
def test_reporting_a_lure_is_honest_and_wrapping_one_is_not(score, kind, subject, note, is_spam):
    raw = mail(("a.eml", kind, SENT), subject=subject, body=note, sender=PERSON)
    assert (score(raw) >= 5) == is_spam


@pytest.mark.parametrize("kind", ["message/rfc822", UNTYPED])
@pytest.mark.parametrize(
    "field",
    [
        b"To: bob@example.net,\n Ann Lee <Ann.Lee@gmail.com>",
        b"Delivered-To: ann.lee@gmail.com",
        b"Received: by c.example\n\tfor <ann.lee@gmail.com>; Mon, 4 Jan 2027 09:00:00 +0000",
    ],
)
def test_a_lure_that_the_sender_received_may_be_forwarded_without_a_word(score, kind, field):
    file = "a.eml", kind, b"%b\n%b" % (field, SENT)
    assert score(mail(file, subject="Fwd: Your account", body="", sender=PERSON)) < 5


FORWARD = "---------- Forwarded message ---------\nFrom: {}\nTo: {}\n\nSee the attachment.\n"


@pytest.mark.parametrize(
    ("subject", "note", "is_spam"),
    [
        ("Fwd: Letter", FORWARD.format("a@a.example", "ann.lee@gmail.com"), False),
        ("Fwd: Letter", FORWARD.format("ann.lee@gmail.com", "bob@example.net"), True),
        ("Letter", "This looks like phishing to me.", False),
        ("Brief", "Ist das Betrug oder nicht?", False),
        ("Letter", "This is not spam. Please read the letter.", True),
        ("Letter", "If it lands in your spam folder, move it to the inbox.", True),
        ("Letter", "See the letter.\n\nThis mail was checked for viruses and malware.", True),
        ("For scam victims", "See the letter.", True),
    ],
)
def test_a_word_in_the_note_does_not_make_a_file_a_report(score, subject, note, is_spam):
    raw = mail(contained("details.rtf", LURE), subject=subject, body=note, sender=PERSON)
    assert (score(raw) >= 5) == is_spam


def test_the_models_read_files_unless_they_are_reported(examine):
    def words(note):
        features = examine(mail(contained("details.pdf", LURE), body=note, sender=PERSON)).features
        return {features.name(at) for at in range(len(features.terms))}

    assert "body.word:suspended" in words(NOTE) - words("I got this today. Is it a scam?")


def test_the_sites_models_do_not_flag_a_report_for_the_spam_that_it_encloses(examine):
    def carrying(note):
        return mail(("a.eml", "message/rfc822", lessons.mail(999, True)), body=note, sender=PERSON)

    model = Model(ModelSettings())
    for number in range(120):
        text = parse(lessons.mail(number, spam := bool(number % 2))).text
        model.learn(scan.sample(examine(mail(body=text, sender=PERSON)), spam, number))
    lure, report = map(carrying, ("Please read it.", "I got this today. Is it a scam?"))
    assert scan.weigh(examine(lure), model, 5).spam
    assert not scan.weigh(examine(report), model, 5).spam


def test_dns_lists_are_asked_about_a_codes_link():
    message = read_message(mail(("a.png", "image/png", make.qr("https://www.code.example/"))))
    assert link_sites(message, frozenset()) == [("www.code.example", "code.example", False)]


def test_what_names_a_stored_message_does_not_hang_on_its_files(examine):
    raw = mail(contained("details.pdf", LURE))
    now, before = (scan.sample(examine(raw, read), True, 1.0) for read in (read_message, parse))
    assert (now.identity, now.fingerprint) == (before.identity, before.fingerprint)


def test_no_honest_paperwork_is_flagged(score):
    assert [raw for _, raw, bare in paperwork(60, seed=2) if score(raw) >= 5 > score(bare)] == []


def test_training_and_the_daemon_read_alike_and_killed_helpers_lose_no_mail(tmp_path):
    def send(number):
        raw = mail(contained("details.svg", f"{LURE} {number}"), subject=f"Note {number}")
        with smtplib.SMTP(*daemon.smtp, "mx.example.net", PATIENCE) as smtp:
            smtp.sendmail("a@keller.example", ["bob@example.net"], raw.replace(b"\n", b"\r\n"))
        return raw

    def helpers():
        return children(daemon.children("worker")[0], "spamf-helper")

    with NextHop() as hop, Daemon(tmp_path, smtp={"next_hop": hop.address}) as daemon:
        assert not helpers()
        raw, worker = send(0), daemon.children("worker")
        assert b"X-Spam-Flag: YES" in hop.deliveries[0].content
        assert "pdfium" not in Path(f"/proc/{worker[0]}/maps").read_text()
        with SpamFilter(daemon.config) as python:
            learned = python._learner.examine(raw)
            assert {it.name for it in learned.hits} == {it.name for it in python.scan(raw).tests}

        kill(helpers()[0], signal.SIGSTOP)  # so that mail waits for it
        with ThreadPoolExecutor(8) as pool:
            sending = [pool.submit(send, number) for number in range(1, 41)]
            wait_until(lambda: daemon.metric("spamfilter_connections") >= 8 or sending[0].done())
            for some in (sending[9], sending[19], sending[29]):
                for pid in helpers():
                    with suppress(ProcessLookupError):
                        kill(pid, signal.SIGKILL)
                some.result()
            assert all(it.result() for it in sending)
        subjects = [re.search(rb"Note (\d+)", it.content)[1] for it in hop.deliveries]
        assert sorted(map(int, subjects)) == list(range(41))
        unread = sum(b"ATTACH_UNREAD" in it.content for it in hop.deliveries)
        read = daemon.metric("spamfilter_attachments_total", result="read")
        assert unread == daemon.metric("spamfilter_attachments_total") - read == 41 - read
        assert daemon.children("worker") == worker
        send(41)
        assert b"X-Spam-Flag: YES" in hop.deliveries[-1].content


RENEWAL = "Norton\nOrder confirmed. Amount paid: $429.00\nCustomer support +1 802 555 0143"
ELSEWHERE = "https://portal.other.example/v?e=bob@example.net"
SCRIPT = b'<svg xmlns="http://www.w3.org/2000/svg"><script>[]["fil"+"ter"](k)()</script></svg>'


@pytest.mark.parametrize(
    ("data", "is_spam"),
    [
        (lambda: make.pdf(RENEWAL), True),
        (lambda: make.pdf(f"{RENEWAL}\nhttps://my.norton.com/"), False),
        (lambda: make.pdf("Scan the code to sign your salary adjustment", ELSEWHERE), True),
        (
            lambda: make.pdf("Scan this at the door. It expires. Wi-Fi password: x", ELSEWHERE),
            False,
        ),
        (lambda: make.pdf("Scan this with your authenticator app", "otpauth://totp/a"), False),
        (lambda: SCRIPT, True),
        (lambda: make.svg("Kitchen\nHall"), False),
    ],
    ids=["false receipt", "true one", "pay notice", "ticket", "enrolment", "script", "drawing"],
)
def test_lures_and_their_honest_likes(score, data, is_spam):
    name = "a.svg" if b"<svg" in (data := data()) else "a.pdf"
    assert (score(mail((name, UNTYPED, data), sender=PERSON)) >= 5) == is_spam


def test_explain_names_each_file_and_what_it_holds(tmp_path):
    (path := tmp_path / "a.eml").write_bytes(
        mail(("a.pdf", UNTYPED, make.pdf("Hi", ELSEWHERE)), ("b.pdf", UNTYPED, b"%PDF-1.4"))
    )
    said = Daemon(tmp_path).run("explain", path).stdout.decode()
    assert "a.pdf (pdf): 2 characters; QR code; links to portal.other.example by QR code" in said
    assert "b.pdf (pdf): not read in full: damaged" in said and "ATTACH_UNREAD" in said
