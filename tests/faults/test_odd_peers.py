"""Clients and next hops that are unusual but within the standards, against the real daemon."""

import smtplib

import pytest

from spamfilter.demo.ports import free_port
from testkit.daemon import GTUBE, PATIENCE, Daemon, letter
from testkit.dialogue import Dialogue
from testkit.next_hop import NextHop

THREE = ["a@example.net", "nobody@example.net", "c@example.net"]


@pytest.fixture(scope="module")
def port():
    return free_port()


@pytest.fixture(scope="module")
def daemon(tmp_path_factory, port):
    """It starts before any next hop, and meets another one in each test."""
    with Daemon(tmp_path_factory.mktemp("odd"), smtp={"next_hop": f"127.0.0.1:{port}"}) as daemon:
        yield daemon
    assert "Traceback" not in daemon.log


def connect(daemon):
    return smtplib.SMTP(*daemon.smtp, "localhost", PATIENCE)


@pytest.mark.parametrize("kind", ["usual", "no extensions", "HELO only", "wordy", "terse"])
def test_one_connection_of_smtplib_through_refusals_resets_and_hang_ups(daemon, port, kind):
    hop = NextHop(port=port) if kind == "usual" else NextHop((), port=port)
    hop.on("RCPT TO:<nobody", "550-5.1.1 Not\r\n550 5.1.1 here")
    if kind == "HELO only":
        hop.on("EHLO", "502 What?")
    for stage, code in {"CONNECT": 220, "MAIL": 250, "RCPT": 251, "DATA": 354, ".": 250}.items():
        if kind in ("wordy", "terse"):
            hop.on(
                stage, f"{code}-One\r\n{code}-\r\n{code} three" if kind == "wordy" else str(code)
            )
    with hop, connect(daemon) as client:
        refused = client.sendmail("", THREE, letter(GTUBE))
        assert refused == {THREE[1]: (550, b"5.1.1 Not\n5.1.1 here")}
        with pytest.raises(smtplib.SMTPRecipientsRefused):
            client.sendmail("ann@example.org", THREE[1], letter())
        client.mail("abandoned@example.org")
        client.rcpt("abandoned@example.net")
        client.rset()
        hop.drop_connections()
        client.sendmail("ann@example.org", "bob@example.net", b"x-spam-flag : YES\r\n" + letter())
        client.sendmail("ann@example.org", "bob@example.net", b"")
    spam, ham, empty = hop.deliveries
    assert (len(spam.recipients), ham.recipients) == (2, [b"RCPT TO:<bob@example.net>"])
    assert spam.content.endswith(letter(GTUBE)) and b"X-Spam-Flag: YES" in spam.content
    assert ham.content.endswith(letter()) and b"x-spam-flag" not in ham.content.lower()
    assert b"X-Spam-Status: " in empty.content


def test_a_client_that_came_before_the_next_hop_is_served_once_that_is_up(daemon, port):
    with connect(daemon) as client:
        with pytest.raises(smtplib.SMTPSenderRefused, match="451"):
            client.sendmail("ann@example.org", "bob@example.net", letter())
        with NextHop(port=port) as hop:
            client.sendmail("ann@example.org", "bob@example.net", letter())
    assert len(hop.deliveries) == 1


def test_a_client_that_says_everything_at_once_or_a_byte_at_a_time(daemon, port):
    envelope = b"MAIL FROM:<>\r\nRCPT TO:<Postmaster>\r\nDATA\r\n"
    script = b"HELO a\r\n" + (envelope + letter(b"..") + b".\r\n") * 2 + b"QUIT\r\n"
    for size in (len(script), 1):
        with NextHop(port=port) as hop, Dialogue(daemon.smtp) as client:
            for at in range(0, len(script), size):
                client.send(script[at : at + size])
            codes = " ".join(reply[:3] for reply in iter(client.reply, "EOF"))
        assert codes == "220 250 250 250 354 250 250 250 354 250 221"
        assert [mail.content.endswith(letter(b".")) for mail in hop.deliveries] == [True, True]
