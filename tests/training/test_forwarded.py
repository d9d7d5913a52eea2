"""Reports by forwarding."""

import base64
import json
import quopri
import random
from pathlib import Path

import pytest

from spamfilter.message.identity import identify
from spamfilter.training.forwarded import attached_messages, is_report
from testkit.daemon import spamfilter
from testkit.lessons import mail
from testkit.mailboxes import Site, deliver

CASE = Path(__file__).with_name("cases") / "forwarded-report.eml"
INNER = mail(1, spam=True)
USER = "Received: from pc (pc [192.168.1.20]) by mx.example.net (Postfix) with ESMTPSA id 1\n"
STRANGER = "Received: from a.example.org (a.example.org [93.184.216.34]) by mx.example.net\n"
BASE64 = b"Content-Transfer-Encoding: base64\n\n"
FORMS = {
    "message/rfc822": b"Content-Type: message/rfc822\n\n" + INNER,
    "capitals": b"CONTENT-TYPE: Message/RFC822\n\n" + INNER,
    "message/global": b"Content-Type: message/global\n\n" + INNER,
    "base64": b"Content-Type: message/rfc822\n" + BASE64 + base64.encodebytes(INNER),
    "quoted-printable": b"Content-Type: message/rfc822\n"
    b"Content-Transfer-Encoding: quoted-printable\n\n" + quopri.encodestring(INNER),
    "file": b'Content-Type: application/octet-stream; name="Offer.EML"\n'
    + BASE64
    + base64.encodebytes(INNER.replace(b"\n", b"\r\n")),
    "file with an encoded name": b"Content-Type: text/plain\n"
    b'Content-Disposition: attachment; filename="=?utf-8?b?w6QuZW1s?="\n\n' + INNER,
}


def wrapper(*parts, top=USER, author="carol@example.net", to="it@example.net", **more):
    subject, note = more.get("subject", "Fwd: offer"), more.get("note", "")
    head = (
        f"{top}From: {author}\nTo: {to}\nSubject: {subject}\n"
        f"Content-Type: multipart/{more.get('kind', 'mixed')}; boundary=b{len(parts)}\n\n"
    )
    line = b"\n--b%d" % len(parts)
    bodies = [f"\n{note}".encode(), *(parts or [FORMS["message/rfc822"]])]
    return head.encode() + b"".join(line + b"\n" + body for body in bodies) + line + b"--\n"


@pytest.mark.parametrize("ends", [b"\n", b"\r\n"])
@pytest.mark.parametrize("form", FORMS)
def test_the_attached_message_is_the_one_that_was_delivered(form, ends):
    raw = wrapper(FORMS[form]).replace(b"\n", ends)
    assert [*map(identify, attached_messages(raw))] == [identify(INNER)]
    assert is_report(raw, spam=True)


def test_each_attached_message_is_taken_whole_and_other_files_are_not():
    bounce = wrapper(author="mailer-daemon@example.org")
    junk = b"Content-Type: application/octet-stream; name=a.eml\n\nno mail at all"
    raw = wrapper(FORMS["file"], junk, b"Content-Type: message/rfc822\n\n" + bounce)
    assert [*map(identify, attached_messages(raw))] == [identify(INNER), identify(bounce)]


OUTSIDE = {"top": STRANGER, "author": "dave@example.org"}
KINDS = {  # whether it is a report as ham, and as spam
    "no note": ({}, True, True),
    "only a signature": ({"note": "-- \nCarol Diaz"}, True, True),
    "a note about spam": ({"note": "This is not spam."}, True, True),
    "a colleague passes mail on": ({"note": "Can you answer this?"}, False, True),
    "from outside to spam@": (OUTSIDE | {"to": "report-spam@example.net"}, True, True),
    "from its reader's other account": (
        {"top": STRANGER, "author": "reader@example.net", "note": "Look"},
        False,
        True,
    ),
    "a lure in an attachment": (OUTSIDE | {"note": "Open the invoice."}, False, False),
    "a bare attachment": (OUTSIDE | {"subject": "Voice mail"}, False, False),
    "a bounce": ({"author": "MAILER-DAEMON@example.net"}, False, False),
    "a delivery report": ({"kind": "report"}, False, False),
    "a digest": ({"top": f"{USER}List-Id: <a.example.net>\n"}, False, False),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_report_is_told_from_mail_that_merely_has_a_message_attached(kind):
    options, *expected = KINDS[kind]
    assert [is_report(wrapper(**options), spam) for spam in (False, True)] == expected


def test_a_damaged_report_raises_nothing():
    pick, whole = random.Random(1), wrapper(*FORMS.values())
    for _ in range(300):
        start, end = sorted(pick.choices(range(len(whole)), k=2))
        raw = whole[:start] + pick.randbytes(pick.randrange(4)) + whole[end:]
        assert attached_messages(raw) or not is_report(raw, spam=True)


def test_train_learns_the_attached_message_and_never_the_report(tmp_path):
    config, inner, plain = (tmp_path / name for name in ("config.yaml", "inner.eml", "plain.eml"))
    config.write_text("state_dir: state\n")
    inner.write_bytes(b"Return-Path:" + CASE.read_bytes().split(b"Return-Path:")[1][:-8])
    plain.write_bytes(mail(2))

    def run(*arguments):
        return spamfilter(*arguments, config=config, text=True)

    refused = run("train", "--spam", CASE)
    assert refused.returncode and "--attached" in refused.stderr
    done = run("train", "--json", "--attached", "--spam", CASE, "--spam", plain)
    summary = json.loads(done.stdout)
    assert (summary["total"]["spam"], summary["skipped"]) == (1, {"has no attached message": 1})
    assert done.stderr == "Learning: 100% (2/2 messages)\n"
    assert json.loads(run("scan", "--json", inner).stdout)["spam"]
    assert "Forgot 0," in run("forget", CASE).stdout
    assert "Forgot 1," in run("forget", "--attached", CASE).stdout


def test_a_training_folder_skips_reports_until_it_is_said_to_hold_them(tmp_path):
    folder, other = tmp_path / "reports", mail(2, spam=True)
    raw = wrapper(FORMS["file"], b"Content-Type: message/rfc822\n\n" + other)
    deliver(folder, raw)
    site = Site(tmp_path, spam=(str(folder),)).start()
    site.stop()
    assert site.learned == (0, 0)
    assert "learning.attached" in next(iter(site.report.skipped))
    site = Site(tmp_path, spam=(str(folder),), attached=(str(folder),)).start()
    site.stop()
    assert (site.label(raw), site.learned) == (None, (0, 2))
    assert site.label(INNER) == site.label(other) == "spam!"
