"""The manual's recipes, as printed, on a real Postfix and Dovecot with the real daemon."""

import base64
import re
import smtplib
import threading
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import dkim
import pytest
import yaml
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from spamfilter.demo.ports import free_port
from spamfilter.message.identity import identify
from testkit.daemon import Daemon, wait_until
from testkit.dovecot import PASSWORD, Dovecot
from testkit.next_hop import NextHop
from testkit.postfix import STRANGER, Postfix
from testkit.proxy import InProcess
from testkit.recipes import recipe

SIZE_LIMIT = 1_000_000
HEAD = b"From: ann@example.org\r\nTo: bob@example.net\r\nSubject: %s\r\n\r\n"
LUNCH = HEAD % b"lunch" + b"At noon?\r\n"
STAMP = b"\r\nX-Spam-Score: "


@contextmanager
def filtered_site(mode, folder):
    settings = {
        "message_size_limit": SIZE_LIMIT,
        # The alias holds itself, so each expansion would add a copy for the archive.
        "virtual_alias_maps": "inline:{ {team@example.net = team@example.net, copy@example.net} }",
        # Common site-wide settings that must not touch the way back in.
        "smtpd_helo_restrictions": "reject_non_fqdn_helo_hostname",
        "smtpd_data_restrictions": "reject_unauth_pipelining",
    }
    with NextHop() as mailboxes, Postfix(mailboxes.port, **settings) as postfix:
        smtp = {"next_hop": f"127.0.0.1:{postfix.return_port}"}
        with Daemon(folder, smtp=smtp | {"before_queue": mode == "before-queue"}) as daemon:
            postfix.follow_readme(mode, daemon.smtp[1])
            yield SimpleNamespace(mode=mode, mailboxes=mailboxes, postfix=postfix, daemon=daemon)


@pytest.fixture(scope="module", params=["after-queue", "before-queue"])
def site(request, tmp_path_factory):
    with filtered_site(request.param, tmp_path_factory.mktemp("site")) as site:
        yield site


def settled(site):
    """What has arrived since the last call, once Postfix has nothing left."""
    site.mailboxes.wait_for(1)
    wait_until(lambda: not site.postfix.queued(), "an empty queue")
    deliveries, site.mailboxes.deliveries = site.mailboxes.deliveries, []
    return deliveries


def carry(site, raw, **options):
    site.postfix.send(raw, **options)
    (delivery,) = settled(site)
    return delivery


def test_mail_arrives_scored_and_otherwise_as_it_was_sent(site):
    raw = LUNCH + b".\r\n..dots\r\n" + b"long " * 4000 + b"\r\n"
    content = carry(site, b"X-Spam-Flag: YES\r\n" + raw).content
    assert content.endswith(raw)
    assert content.count(STAMP) == 1
    assert b"X-Spam-Flag" not in content


def test_the_true_client_reaches_postfix_again(site):
    seen = len(site.postfix.log)
    carry(site, LUNCH)
    # Once as it is taken from the sender, and once as it is taken from the filter.
    wait_until(lambda: site.postfix.log[seen:].count(f"client=unknown[{STRANGER}]") >= 2)


def test_a_signature_over_8_bit_mail_still_verifies(site):
    key = rsa.generate_private_key(65537, 1024)
    private = key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )
    public = key.public_key().public_bytes(
        serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    raw = (
        b"MIME-Version: 1.0\r\nContent-Type: text/plain;\r\n  charset=utf-8\r\n"
        b"Content-Transfer-Encoding: 8bit\r\n" + LUNCH + "Grüße  \r\n.\r\n".encode() * 3
    )
    strict = (b"simple", b"simple")
    signed = dkim.sign(raw, b"s", b"example.org", private, canonicalize=strict) + raw
    delivery = carry(site, signed, mail_options=["BODY=8BITMIME"])
    assert STAMP in delivery.content
    assert b"BODY=8BITMIME" in delivery.mail
    record = b"v=DKIM1; p=" + base64.b64encode(public)
    assert dkim.verify(delivery.content, dnsfunc=lambda name, timeout: record)


def test_dsn_parameters_and_utf8_addresses_arrive(site):
    with site.postfix.client() as client:
        client.sendmail(
            "änn@example.org",
            ["böb@example.net"],
            LUNCH,
            ["SMTPUTF8", "RET=HDRS", "ENVID=Mixed+2Bcase"],
            ["NOTIFY=DELAY", "ORCPT=rfc822;Old@example.net"],
        )
    (delivery,) = settled(site)
    for word in ("<änn@example.org>", "SMTPUTF8", "RET=HDRS", "ENVID=Mixed+2Bcase"):
        assert word.encode() in delivery.mail
    for word in ("<böb@example.net>", "NOTIFY=DELAY", "ORCPT=rfc822;Old@example.net"):
        assert word.encode() in delivery.recipients[0]


def test_the_largest_message_that_postfix_takes_arrives(site):
    # Postfix counts its own records too, so close in on its limit from above.
    for size in range(SIZE_LIMIT, SIZE_LIMIT - 5000, -100):
        raw = (LUNCH + (b"word " * 199 + b"end\r\n") * 1000)[: size - 3] + b"!\r\n"
        with suppress(smtplib.SMTPResponseException):
            site.postfix.send(raw)
            break
    (delivery,) = settled(site)
    assert delivery.content.endswith(raw)
    assert STAMP in delivery.content


def test_outgoing_mail_is_not_stamped(site):
    delivery = carry(site, LUNCH, to=["eve@example.com"], port=site.postfix.submission_port)
    assert b"X-Spam" not in delivery.content


def test_the_filter_opens_no_relay(site):
    with pytest.raises(smtplib.SMTPRecipientsRefused):
        site.postfix.send(LUNCH, to=["eve@example.com"])


def test_an_alias_is_expanded_once(site):
    site.postfix.send(LUNCH, to=["team@example.net"])
    commands = [command for delivery in settled(site) for command in delivery.recipients]
    recipients = sorted(re.search(rb"<(.*?)>", command)[1] for command in commands)
    assert recipients == [b"copy@example.net", b"team@example.net"]


@pytest.mark.parametrize(
    "raw",
    [
        pytest.param(b"Subject: no date, id or sender\r\n\r\nHello\r\n", id="missing fields"),
        pytest.param(
            b"From: ann\r\nTo: Bob <bob>, eve@host\r\n\r\nHello\r\n", id="short addresses"
        ),
        pytest.param(b"Return-Path: <a@example.org>\r\nBcc: b@example.net\r\n" + LUNCH, id="bcc"),
    ],
)
def test_the_way_back_in_keeps_the_identity_that_was_scanned(site, raw):
    with InProcess(next_hop=f"127.0.0.1:{site.postfix.return_port}") as proxy:
        with smtplib.SMTP(*proxy.address, "mx.example.net") as client:
            client.ehlo()
            client.docmd("XFORWARD", f"NAME=unknown ADDR={STRANGER} SOURCE=REMOTE")
            client.sendmail("ann@example.org", ["bob@example.net"], raw)
        (delivery,) = settled(site)
    assert identify(delivery.content) == identify(raw)
    assert identify(carry(site, raw).content) == identify(raw)


@pytest.mark.parametrize("how", ["stop", "kill"])
def test_ending_the_daemon_in_mid_stream_loses_nothing(site, how):
    taken, refusals, enough = [], [], threading.Event()

    def send(name):
        for number in range(10_000):
            subject = b"%s-%d" % (name, number)
            try:
                site.postfix.send(HEAD % subject + b"Some text.\r\n" * 2000)
                taken.append(subject)
            except smtplib.SMTPResponseException as error:
                refusals.append(error.smtp_code)
            except smtplib.SMTPRecipientsRefused as error:
                refusals.extend(code for code, _ in error.recipients.values())
            if enough.wait(0.02):
                return

    senders = [threading.Thread(target=send, args=(name,)) for name in (b"a", b"b", b"c")]
    for sender in senders:
        sender.start()
    try:
        site.mailboxes.wait_for(10)
        getattr(site.daemon, how)()
        tried = len(taken + refusals)
        wait_until(lambda: len(taken + refusals) > tried + 5)
    finally:
        enough.set()
        for sender in senders:
            sender.join()
        site.daemon.start()
    wait_until(lambda: site.postfix.flush() or not site.postfix.queued(), "an empty queue")
    deliveries = settled(site)
    arrived = [re.search(rb"Subject: (\S+)", each.content)[1] for each in deliveries]
    assert set(taken) <= set(arrived)
    assert how == "kill" or sorted(taken) == sorted(arrived)
    assert all(
        STAMP in each.content and each.content.count(b"text.") == 2000 for each in deliveries
    )
    assert all(400 <= code < 500 for code in refusals)
    assert bool(refusals) == (site.mode == "before-queue")


def test_the_way_out_frees_the_mail_that_waits_for_a_stopped_filter(site):
    postfix = site.postfix
    site.daemon.stop()
    try:
        if site.mode == "after-queue":
            deferrals = postfix.log.count("status=deferred")
            postfix.send(LUNCH, to=["team@example.net"])
            postfix.wait_for_log("status=deferred", deferrals + 1)
            wait_until(lambda: any((postfix.queue / "deferred").glob("*/*")))
        postfix.run(recipe("docs/postfix.md", "way-out", postfix.substitutes(0)))
        if site.mode == "before-queue":
            postfix.send(LUNCH, to=["team@example.net"])
        (delivery,) = settled(site)
        assert len(delivery.recipients) == 2
        assert b"X-Spam" not in delivery.content
    finally:
        site.daemon.start()
        postfix.follow_readme(site.mode, site.daemon.smtp[1])


def test_lmtp_to_dovecot_with_one_of_three_recipients_over_quota(tmp_path):
    users = {"ann@example.net": None, "bob@example.net": "1K", "eve@example.net": None}
    raw = LUNCH + b"Some text.\r\n" * 200
    site = {"relay_domains": "", "virtual_mailbox_domains": "example.net"}
    with Dovecot(users) as dovecot, NextHop() as world, Postfix(world.port, **site) as postfix:
        ours = {"10024": free_port(), "/run/dovecot/lmtp": dovecot.lmtp_socket}
        settings = yaml.safe_load(recipe("docs/postfix.md", "lmtp-settings", ours))
        with Daemon(tmp_path, **settings) as daemon:
            postfix.run(recipe("docs/postfix.md", "lmtp", ours))
            postfix.send(raw, to=list(users))
            (bounce,) = world.wait_for(1)
            assert daemon.metric("spamfilter_messages_total") == 1
            assert re.search(r'queue_id="\w+"', daemon.log)
            with pytest.raises(ConnectionRefusedError):
                smtplib.SMTP(*daemon.smtp, "mx.example.net")
        assert re.findall(rb"Final-Recipient: rfc822; (\S+)", bounce.content) == [
            b"bob@example.net"
        ]
        assert b"552 5.2.2" in bounce.content
        assert [len(dovecot.messages(user)) for user in users] == [1, 0, 1]
        with dovecot.imap("eve@example.net") as imap:
            imap.select()
            stored = imap.fetch("1", "(RFC822)")[1][0][1]
        assert STAMP in stored
        assert stored.endswith(raw)


def test_smtp_straight_to_dovecot_takes_one_recipient_at_a_time():
    users = dict.fromkeys(["ann@example.net", "bob@example.net"])
    with Dovecot(users) as dovecot, InProcess(next_hop=str(dovecot.lmtp_socket)) as proxy:
        with smtplib.SMTP(*proxy.address, "mx.example.net") as client:
            put_off = client.sendmail("eve@example.org", list(users), LUNCH)
            assert {user: reply[0] for user, reply in put_off.items()} == {"bob@example.net": 452}
            client.sendmail("eve@example.org", list(put_off), LUNCH)
        assert [len(dovecot.messages(user)) for user in users] == [1, 1]


def test_the_login_is_known_after_the_queue_and_cannot_be_claimed():
    user = "ann@example.net"
    with Dovecot({user: None}) as dovecot, NextHop() as mailboxes:
        sasl = {
            "smtpd_sasl_auth_enable": "yes",
            "smtpd_sasl_type": "dovecot",
            "smtpd_sasl_path": dovecot.sasl_socket,
            "smtpd_sasl_authenticated_header": "yes",
        }
        with (
            Postfix(mailboxes.port, **sasl) as postfix,
            InProcess(next_hop=f"127.0.0.1:{postfix.return_port}") as proxy,
        ):
            postfix.follow_readme("after-queue", proxy.address[1])
            with postfix.client() as client:
                client.login(user, PASSWORD)
                client.sendmail(user, ["bob@example.net"], LUNCH)
            mailboxes.wait_for(1)
            postfix.send(proxy.scanned[0].raw, sender=user, mail_options=[f"AUTH={user}"])
            mailboxes.wait_for(2)
    assert [each.envelope.login for each in proxy.scanned] == [user, ""]
    assert proxy.scanned[0].envelope.client.address == STRANGER
    assert proxy.scanned[0].envelope.queue_id.encode() in proxy.scanned[0].raw
