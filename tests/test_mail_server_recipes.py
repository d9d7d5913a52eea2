"""The recipes of docs/milter.md, spamd.md and opensmtpd.md, as printed, on the real programs."""

import email.policy
import email.utils
import re
import smtplib
import subprocess

import pytest
import yaml

from spamfilter.demo.ports import free_port
from spamfilter.facts import Client, Envelope
from spamfilter.listeners.milter.mail import received
from spamfilter.message.identity import identify
from spamfilter.store.history.records import History
from spamfilter.store.ledger import learned_counts
from testkit import needs
from testkit.daemon import GTUBE, PATIENCE, Daemon, free_address, letter, wait_until
from testkit.dns import DnsServer
from testkit.dovecot import PASSWORD, Dovecot
from testkit.next_hop import NextHop
from testkit.other_servers import Exim, OpenSmtpd, Sendmail
from testkit.postfix import STRANGER, Postfix
from testkit.recipes import recipe
from testkit.signing import publish_keys, sign

FORGED = (
    b"X-Spam-Flag: YES\r\nx-spam-status: Yes,\r\n\tforged\r\nX-Spam: forged\r\n"
    b"X-SPAM-FLAG: YES\r\nX-Spam-Level: ****** forged\r\n"
)
POLICY = {
    "subject_tag": "[Спам]",
    "recipients": {
        "strict@example.net": {"reject_above": 15},
        "lax@example.net": {"threshold": 5000},
    },
}


def documented(page, port, marker="settings"):
    return yaml.safe_load(re.sub("783|11332", str(port), recipe(f"docs/{page}.md", marker)))


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    settings = documented("milter", free_port()) | documented("spamd", free_port())
    settings["policy"] |= POLICY
    with Daemon(tmp_path_factory.mktemp("daemon"), **settings) as daemon:
        yield daemon


@pytest.fixture
def mailboxes():
    with NextHop() as hop:
        yield hop


def deliver(server, mailboxes, raw, **envelope):
    """Waits for every recipient's copy, and returns the last recipient's."""
    count, to = len(mailboxes.deliveries), envelope.get("to", [""])
    server.send(raw, **envelope)
    wait_until(lambda: sum(len(it.recipients) for it in mailboxes.deliveries[count:]) >= len(to))
    last, copies = to[-1].encode(), mailboxes.deliveries[count:]
    return next(it.content for it in copies if last in b"".join(it.recipients))


def check_verdicts(server, mailboxes):
    """Returns the spam as it was delivered."""
    ham = deliver(server, mailboxes, FORGED + letter())
    fields = email.message_from_bytes(ham)
    assert b"forged" not in ham and "X-Spam-Flag" not in fields
    assert fields["X-Spam-Status"].startswith("No, score=") and fields["Subject"] == "Lunch"
    assert ham.endswith(b"\r\n\r\nShall we say noon?\r\n")
    spam = deliver(server, mailboxes, FORGED + letter(GTUBE))
    fields = email.message_from_bytes(spam)
    assert b"forged" not in spam and fields.get_all("X-Spam-Flag") == ["YES"]
    assert fields["X-Spam-Status"].startswith("Yes, score=") and "GTUBE" in fields["X-Spam-Report"]
    assert float(fields["X-Spam-Score"]) > 900 and fields["X-Spam-Level"].startswith("*" * 50)
    assert identify(spam) == identify(letter(GTUBE))
    lax = deliver(server, mailboxes, letter(GTUBE), to=["lax@example.net"])
    assert b"X-Spam-Status: No" in lax and b"Subject: Lunch" in lax
    shared = deliver(server, mailboxes, letter(GTUBE), to=["lax@example.net", "bob@example.net"])
    assert b"X-Spam-Status: Yes" in shared
    return spam


def check_tag_and_rejection(server, mailboxes, spam):
    assert email.message_from_bytes(spam, policy=email.policy.default)["Subject"] == "[Спам] Lunch"
    with pytest.raises(smtplib.SMTPDataError, match=r"550.*5\.7\.1 This message was refused"):
        server.send(letter(GTUBE, "refused"), to=["strict@example.net"])
    deliver(server, mailboxes, letter(GTUBE), to=["strict@example.net", "bob@example.net"])
    assert not any(b"<refused@" in mail.content for mail in mailboxes.deliveries)


def test_postfix_through_milter(daemon, mailboxes):
    user = "bob@example.net"
    with Dovecot({user: None}) as dovecot:
        sasl = {"auth_enable": "yes", "type": "dovecot", "path": dovecot.sasl_socket}
        settings = {f"smtpd_sasl_{key}": value for key, value in sasl.items()}
        with Postfix(mailboxes.port, **settings) as postfix:
            ports = postfix.substitutes(0) | {"11332": daemon.address("milter")[1]}
            postfix.run(recipe("docs/milter.md", "postfix", ports))
            spam = check_verdicts(postfix, mailboxes)
            assert spam.startswith(b"X-Spam-Checker-Version: ")
            check_tag_and_rejection(postfix, mailboxes, spam)
            queue_id = re.search(rb"with ESMTP id (\w+)", spam)[1].decode()
            assert f'queue_id="{queue_id}"' in daemon.log

            odd = b"Subject:no space\r\nX-Long:  " + b"\r\n\t".join([b"\xe9" * 900] * 60)
            large = odd + b"\r\n\r\n" + b"A line of the body.\r\n" * 100_000
            assert b"X-Spam-Status: " in (delivered := deliver(postfix, mailboxes, large))
            assert odd in delivered and delivered.endswith(large[len(odd) :])

            count = len(mailboxes.deliveries)
            with postfix.client() as client:  # several messages, one given up, and then a login
                client.sendmail("", [user], letter(GTUBE))
                client.mail("ann@example.org"), client.rcpt("lax@example.net"), client.rset()
                client.sendmail("ann@example.org", [user], letter(GTUBE))
                client.login(user, PASSWORD)
                client.sendmail(user, ["strict@example.net"], FORGED + letter(GTUBE))
            contents = [mail.content for mail in mailboxes.wait_for(count + 3)[count:]]
            assert sum(b"X-Spam-Flag: YES" in content for content in contents) == 2
            assert sum(b"x-spam" not in content.lower() for content in contents) == 1
            assert daemon.metric("spamfilter_skipped_total") == 1

            postfix.run(recipe("docs/milter.md", "way-out", ports))
            assert b"X-Spam" not in deliver(postfix, mailboxes, letter(GTUBE))
            assert not postfix.complaints()


def test_a_milter_sees_the_message_that_postfix_delivers(tmp_path, mailboxes):
    raw = sign(
        letter().replace(b"Subject: ", b"Subject:Late\r\n\t "), canonicalize=(b"simple",) * 2
    )
    with DnsServer() as server:
        publish_keys(server, "example.org")
        server.add("example.org", "TXT", "v=spf1 ip4:192.0.2.1 -all")
        dns = {"enabled": True, "resolvers": [server.address]}
        daemon = Daemon(tmp_path, dns=dns, milter={"listen": free_address()})
        milter = f"inet:{daemon.settings['milter']['listen']}"
        settings = {"smtpd_milters": milter, "smtpd_authorized_xclient_hosts": STRANGER}
        with daemon, Postfix(mailboxes.port, **settings) as postfix, postfix.client() as client:
            client.docmd("XCLIENT", "ADDR=192.0.2.1 NAME=out.example.org")
            client.sendmail("ann@example.org", "bob@example.net", raw)
            delivered = mailboxes.wait_for(1)[0].content
    assert b"DKIM_VALID" in delivered and b"SPF_PASS" in delivered and delivered.endswith(raw)
    record = History(tmp_path / "state").find(identify(raw))
    assert record.detail.client == Client("192.0.2.1", "out.example.org", "client.example.org")
    real = delivered[delivered.index(b"Received: ") : -len(raw)]
    when = email.utils.parsedate_to_datetime(real.rpartition(b";")[2].decode()).timestamp()
    envelope = Envelope("", (record.recipients,), record.detail.client, record.queue_id)
    assert received(envelope, {"j": "mx.example.net", "v": "Postfix"}, when) == real


def test_sendmail_through_milter(daemon, mailboxes):
    line = recipe("docs/milter.md", "sendmail", {"11332": daemon.address("milter")[1]})
    with Sendmail(mailboxes.port, line) as sendmail:
        check_tag_and_rejection(sendmail, mailboxes, check_verdicts(sendmail, mailboxes))


def test_exim_through_its_spam_condition(daemon, mailboxes):
    main = recipe("docs/spamd.md", "exim-main", {"783": daemon.address("spamd")[1]})
    with Exim(mailboxes.port, main=main, data=recipe("docs/spamd.md", "exim-data")) as exim:
        before = daemon.log.count("via=spamd")
        spam = check_verdicts(exim, mailboxes)
        assert daemon.log.count("via=spamd") == before + 4
    history = History(daemon.folder / "state")
    wait_until(lambda: (last := history.find(identify(spam))) and "lax@" in last.recipients)
    assert history.find(identify(spam)).detail.envelope_sender == "ann@example.org"


def test_opensmtpd_through_the_proxy(tmp_path, mailboxes):
    smtpd, back = OpenSmtpd(mailboxes.port), free_port()
    daemon = Daemon(tmp_path, smtp={"next_hop": f"127.0.0.1:{back}"}, policy=POLICY)
    substitutes = {
        "0.0.0.0 port 25": f"127.0.0.1 port {smtpd.port}",
        "10025": daemon.smtp[1],
        "10026": back,
        "maildir": f"relay host smtp://{mailboxes.address}",
    }
    smtpd.config.write_text(recipe("docs/opensmtpd.md", "opensmtpd", substitutes))
    with daemon, smtpd:
        check_verdicts(smtpd, mailboxes)
        # It has accepted the message by then, so a refusal would be a bounce.
        assert b"Flag: YES" in deliver(smtpd, mailboxes, letter(GTUBE), to=["strict@example.net"])
        with pytest.raises(smtplib.SMTPRecipientsRefused):
            smtpd.send(letter(), to=["someone@example.com"])


@pytest.mark.parametrize(("mode", "refuses"), [("before-queue", True), ("after-queue", False)])
def test_the_proxy_refuses_only_before_the_queue(tmp_path, mailboxes, mode, refuses):
    with Postfix(mailboxes.port) as postfix:
        smtp = {"next_hop": f"127.0.0.1:{postfix.return_port}", "before_queue": refuses}
        with Daemon(tmp_path, smtp=smtp, policy=POLICY) as daemon:
            postfix.follow_readme(mode, daemon.smtp[1])
            spam = check_verdicts(postfix, mailboxes)
            if refuses:
                check_tag_and_rejection(postfix, mailboxes, spam)
            else:
                delivered = deliver(postfix, mailboxes, letter(GTUBE), to=["strict@example.net"])
                assert b"X-Spam-Flag: YES" in delivered


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
@pytest.mark.parametrize("spam", [False, True])
def test_spamc(daemon, tmp_path, spam, line_end):
    body = (GTUBE if spam else b"Noon?") + b"\r\n\r\nAnn"
    (tmp_path / "message.eml").write_bytes((FORGED + letter(body)).replace(b"\r\n", line_end))
    spamc = f"{needs.program('spamc')} -d 127.0.0.1 -p {daemon.address('spamd')[1]}"
    whole, header, flagged, check, names, report = (
        subprocess.run(line, shell=True, cwd=tmp_path, capture_output=True, timeout=PATIENCE)
        for line in recipe("docs/spamd.md", "spamc", {"spamc": spamc}).splitlines()
    )
    expected = daemon.run("scan", tmp_path / "message.eml").stdout
    assert whole.stdout == header.stdout == flagged.stdout == expected
    assert b"forged" not in expected and (b"X-Spam-Flag: YES" in expected) == spam
    assert (whole.returncode, flagged.returncode, check.returncode) == (0, spam, spam)
    score = re.search(rb"X-Spam-Score: (\S+)", expected)[1]
    assert check.stdout == score + b"/5.0\n" and report.stdout.startswith(check.stdout)
    assert (b"GTUBE" in names.stdout.split(b",")) == (b" GTUBE " in report.stdout) == spam


def test_spamc_teaches_only_where_it_may(daemon, tmp_path):
    def learn(label, *where):
        command = [needs.program("spamc"), "-x", *map(str, where), "-L", label]
        done = subprocess.run(command, input=letter(), capture_output=True, timeout=PATIENCE)
        return done.returncode, done.stdout.decode().strip()

    assert learn("spam", "-d", "127.0.0.1", "-p", daemon.address("spamd")[1])[0] != 0
    assert learned_counts(daemon.folder / "state") == {"ham": 0, "spam": 0}
    spamd = {"listen": free_address(), "tell_from": ["127.0.0.1"]}
    with Daemon(tmp_path, spamd=spamd) as trusting:
        where = ("-d", "127.0.0.1", "-p", trusting.address("spamd")[1])
        done, known = (0, "Message successfully un/learned"), (0, "Message was already un/learned")
        assert [learn(label, *where) for label in ("spam", "spam", "ham")] == [done, known, done]
        assert learned_counts(tmp_path / "state") == {"ham": 1, "spam": 0}
        assert [learn("forget", *where) for _ in range(2)] == [done, known]
