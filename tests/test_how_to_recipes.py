"""The recipes of docs/how-to.md, as printed, give what that page says."""

import json
import os
import smtplib
import subprocess
import sys
from pathlib import Path

import pytest

from spamfilter.api import SpamFilter
from testkit.dovecot import Dovecot, Dovecot24
from testkit.recipes import recipe

PAGE = "docs/how-to.md"
USER = "bob@example.net"


def message(sender="sales@example.com", header=""):
    return (
        f"{header}From: {sender}\r\nTo: {USER}\r\nSubject: Supplies\r\n\r\n"
        "Order cheap toner today, and we will bring it to your office before the week is out.\r\n"
    ).encode()


def settings(folder, *names):
    path = folder / "config.yaml"
    state = f"state_dir: {json.dumps(str(folder / 'state'))}\n"
    path.write_text(state + "".join(recipe(PAGE, name) for name in names))
    return path


def points(result):
    return {test.name: test.points for test in result.tests}


def test_a_correction_turns_the_verdict_each_way(tmp_path):
    (tmp_path / "message.eml").write_bytes(message())
    environment = os.environ | {
        "SPAMFILTER_CONFIG": str(settings(tmp_path)),
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
    }
    for name, verdict in (("missed", "spam"), ("flagged", "ham")):
        command = ["sh", "-ec", recipe(PAGE, name)]
        output = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
        assert f"Verdict: {verdict}," in output


def test_senders_are_blocked_and_allowed(tmp_path):
    with SpamFilter(settings(tmp_path, "senders")) as spamfilter:
        assert "USER_IN_BLOCKLIST" in points(spamfilter.scan(message("a@mail.spam.example")))
        assert "USER_IN_WELCOMELIST" in points(spamfilter.scan(message(), client="192.0.2.7"))
        assert "USER_IN_WELCOMELIST" not in points(spamfilter.scan(message("ann@example.org")))


def test_a_person_and_a_domain_get_their_own_thresholds(tmp_path):
    with SpamFilter(settings(tmp_path, "threshold")) as spamfilter:
        assert spamfilter.scan(message(), rcpt_to=["ann@example.org"]).threshold == 4
        assert spamfilter.scan(message(), rcpt_to=[USER]).threshold == 8


def test_a_rule_is_added_and_another_turned_off(tmp_path):
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules/local.yaml").write_text(recipe(PAGE, "rule") + recipe(PAGE, "points"))
    with SpamFilter(settings(tmp_path)) as spamfilter:
        found = points(spamfilter.scan(message()))
    assert found["LOCAL_TONER"] == 3
    assert "MISSING_DATE" not in found


def test_blocked_mail_is_tagged_and_refused(tmp_path):
    with SpamFilter(settings(tmp_path, "senders", "refuse")) as spamfilter:
        result = spamfilter.scan(message("offers@example.com"))
    assert result.reject
    assert b"Subject: [SPAM] Supplies" in result.message


@pytest.mark.parametrize("name", ["dns", "moves", "relays"])
def test_the_other_settings_load(tmp_path, name):
    with SpamFilter(settings(tmp_path, name)) as spamfilter:
        assert not spamfilter.scan(message()).unscanned


@pytest.mark.parametrize(
    ("version", "sieve"),
    [(Dovecot, ""), (Dovecot24, "protocol lmtp {\n  mail_plugins {\n    sieve = yes\n  }\n}\n")],
    ids=["2.3", "2.4"],
)
def test_dovecot_files_spam_into_junk(version, sieve):
    dovecot = version({USER: None}, f"{sieve}!include_try etc/conf.d/*.conf\n")
    (dovecot.folder / "etc/conf.d").mkdir(parents=True)
    # Before the start, since a delivery just after a reload can meet a process from before it.
    places = {"/etc/dovecot": dovecot.folder / "etc", "doveadm reload": ""}
    dovecot.run(recipe(PAGE, "junk", places))
    with dovecot:
        with smtplib.LMTP("127.0.0.1", dovecot.lmtp_port, "mx.example.net") as client:
            for header in ("X-Spam-Flag: YES\r\n", ""):
                client.sendmail("sales@example.com", [USER], message(header=header))
        (junk,), (inbox,) = dovecot.messages(USER, "Junk"), dovecot.messages(USER)
    assert b"X-Spam-Flag" in junk
    assert b"X-Spam-Flag" not in inbox
