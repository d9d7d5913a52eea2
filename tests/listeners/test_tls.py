import ssl

import pytest

from spamfilter.errors import SpamfilterError
from spamfilter.listeners.proxy import server_context
from spamfilter.listeners.settings import TlsSettings
from spamfilter.relay.pool import client_context
from spamfilter.relay.settings import RelaySettings
from spamfilter.settings.address import Address
from testkit.certificates import self_signed
from testkit.daemon import wait_until
from testkit.dialogue import ENVELOPE, MESSAGE
from testkit.next_hop import NextHop
from testkit.postfix import Postfix

MAIL = ENVELOPE + MESSAGE + "S: 250"
DEFERRED = "C: MAIL FROM:<ann@example.org>\nS: 451"


@pytest.fixture
def pem(tmp_path):
    return self_signed(tmp_path / "ours.pem")


def shake_hands(client, pem):
    client.start_tls(ssl.create_default_context(cafile=pem), "127.0.0.1")


def test_large_mail_passes_encrypted_on_both_sides(start, pem):
    hop = NextHop(tls=server_context(TlsSettings(pem)))
    site = start(hop, tls=TlsSettings(pem, required=True), next_hop_tls=True, next_hop_ca=pem)
    client = site.connect()
    assert "STARTTLS" in client.offer
    client.expect(DEFERRED + "\nC: STARTTLS\nS: 220")
    shake_hands(client, pem)
    assert "STARTTLS" not in client.expect("C: EHLO mx.example.org\nS: 250")
    line = "x" * 10_000_000
    client.expect(f"{MAIL}{ENVELOPE}\nC: {line}\nC: .\nS: 250\nC: QUIT\nS: 221\nS: EOF")
    assert [each.encrypted for each in hop.deliveries] == [True, True]
    assert hop.deliveries[1].content.endswith(line.encode() + b"\r\n")


def test_nothing_said_in_the_clear_counts_after_the_handshake(start, pem):
    site = start(tls=TlsSettings(pem))
    client = site.connect()
    client.expect("C: XFORWARD ADDR=192.0.2.1\nS: 250\nC: STARTTLS\nC: HELO slipped.in\nS: 220")
    shake_hands(client, pem)
    client.expect("C: MAIL FROM:<>\nS: 503\nC: EHLO mx.example.org\nS: 250" + MAIL)
    assert site.proxy.scanned[0].envelope.client is None


def test_a_reply_slipped_in_before_the_next_hops_handshake_is_ignored(start, pem):
    hop = NextHop(tls=server_context(TlsSettings(pem)))
    hop.on("STARTTLS", "220 Go on\r\n250-slipped.in\r\n250 SIZE 1")
    client = start(hop, next_hop_tls=True, next_hop_ca=pem).connect()
    assert "DSN" in client.offer
    client.expect(MAIL)


def test_nothing_is_relayed_for_an_encrypted_client_that_hung_up(start, pem):
    site = start(tls=TlsSettings(pem))
    client = site.connect()
    client.expect("C: STARTTLS\nS: 220")
    shake_hands(client, pem)
    site.proxy.during_scan = client.close
    client.expect("C: EHLO mx.example.org\nS: 250" + ENVELOPE + MESSAGE)
    wait_until(lambda: site.proxy.results)
    assert not site.hop.deliveries


@pytest.mark.parametrize("sent", ["\nC: This is not TLS", ""], ids=["nonsense", "silence"])
def test_a_failed_handshake_frees_the_connection(start, pem, sent):
    site = start(tls=TlsSettings(pem), timeout=1)
    client = site.connect()
    client.expect("C: STARTTLS\nS: 220" + sent)
    list(iter(client.reply, "EOF"))
    wait_until(lambda: not site.proxy.listener.tasks)
    site.connect().expect(MAIL)


@pytest.mark.parametrize("fault", ["no STARTTLS", "unknown authority", "other name"])
def test_no_mail_goes_to_a_next_hop_that_is_not_verified(start, pem, tmp_path, caplog, fault):
    theirs = self_signed(tmp_path / "x.pem", "192.0.2.1" if fault == "other name" else "127.0.0.1")
    hop = NextHop(tls=None if fault == "no STARTTLS" else server_context(TlsSettings(theirs)))
    trusted = theirs if fault == "other name" else pem
    start(hop, next_hop_tls=True, next_hop_ca=trusted).connect().expect(DEFERRED)
    assert ("next_hop_tls" if fault == "no STARTTLS" else "next_hop_ca") in caplog.text
    assert not any(command.startswith(b"MAIL") for command in hop.commands)


@pytest.mark.parametrize(
    ("next_hop", "encrypted"),
    [("mx.example.net:25", True), ("192.0.2.1:25", True), ("[::1]:25", False), ("/lmtp", False)],
)
def test_tls_is_the_default_towards_another_host(next_hop, encrypted):
    assert bool(client_context(RelaySettings(next_hop=Address(next_hop)))) == encrypted


@pytest.mark.parametrize("content", [None, "not PEM"])
def test_a_bad_file_is_named(tmp_path, content):
    path = tmp_path / "bad.pem"
    if content:
        path.write_text(content)
    with pytest.raises(SpamfilterError, match=r"bad\.pem: .* PEM"):
        server_context(TlsSettings(path))
    with pytest.raises(SpamfilterError, match=r"bad\.pem: .* PEM"):
        client_context(RelaySettings(next_hop=Address("192.0.2.1:25"), next_hop_ca=path))


def test_postfix_speaks_tls_with_us_in_both_directions(start, pem):
    tls = {"smtpd_tls_security_level": "encrypt", "smtpd_tls_chain_files": pem}
    with NextHop() as mailboxes, Postfix(mailboxes.port, **tls) as postfix:
        back = f"127.0.0.1:{postfix.submission_port}"
        ours = TlsSettings(pem, required=True)
        site = start(next_hop=back, next_hop_tls=True, next_hop_ca=pem, tls=ours)
        front = f"127.0.0.1:{postfix.port}/inet"
        postfix.run(f"""
            postconf -M "scan/unix=scan unix - - n - - smtp -o smtp_tls_security_level=encrypt"
            postconf -P {front}/smtpd_tls_security_level=none \
                "{front}/content_filter=scan:[127.0.0.1]:{site.proxy.address[1]}"
            postfix reload
        """)
        postfix.send(b"Subject: lunch\r\n")
        content = mailboxes.wait_for(1)[0].content
    assert b"with ESMTPS id" in content
    assert b"X-Spam-Score" in content
