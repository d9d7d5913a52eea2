import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter.checks.offline import offline_facts
from spamfilter.checks.origin import find_origin
from spamfilter.facts import Client, Envelope
from spamfilter.message.parse import parse
from testkit.lookups import mail, received, senders

RELAYS = "trusted_relays: [198.51.100.0/24, '2001:db8:1::/48']"
CLIENT, FORGED = received("192.0.2.1"), received("203.0.113.9")
OURS = {
    "re-injection": received("127.0.0.1"),
    "gateway": received("10.1.2.3"),
    "backup MX": received("198.51.100.7"),
    "IPv6 relay": received("IPv6:2001:db8:1::25"),
    "relay that logs in": received("198.51.100.7", protocol="ESMTPSA"),
    "pickup": b"Received: by mx.example.net (Postfix, from userid 0) id 1; 1 Jan 2027\r\n",
    "delivery": b"Received: from mx.example.net by mx.example.net with LMTP id 1; 1 Jan 2027\r\n",
    "fetchmail": b"Received: from pop.example.com [203.0.113.110]\r\n"
    b"\tby localhost with POP3 (fetchmail-6.4.37); 1 Jan 2027\r\n",
}


def client(lines, given=None, settings=RELAYS):
    envelope = Envelope(client=given and Client(given))
    found = offline_facts(parse(lines + mail()), envelope, senders(settings)).client
    return found and found.address


@given(
    st.lists(st.sampled_from(list(OURS.values())), max_size=30),
    st.lists(st.sampled_from([FORGED, *OURS.values()])),
    st.sampled_from([None, "127.0.0.1", "198.51.100.7", "192.0.2.1"]),
)
def test_the_client_is_found_behind_any_relays_whatever_lies_below(above, below, xforward):
    assert client(b"".join([*above, CLIENT, *below]), xforward) == "192.0.2.1"


def test_xforward_outranks_every_line():
    assert client(FORGED, "192.0.2.1") == client(b"", "192.0.2.1") == "192.0.2.1"
    assert client(FORGED, "::FFFF:192.0.2.1") == "192.0.2.1"


def test_a_relay_that_is_not_named_is_the_client():
    assert client(OURS["backup MX"] + CLIENT, settings="") == "198.51.100.7"


def test_private_addresses_can_be_strangers():
    lines = OURS["re-injection"] + OURS["gateway"] + FORGED
    assert client(lines, settings="trust_private: false") == "10.1.2.3"


@pytest.mark.parametrize(
    "lines",
    [
        pytest.param(OURS["re-injection"] + OURS["pickup"], id="local mail"),
        pytest.param(
            b"Received: from x by mx with ESMTP; 1 Jan 2027\r\n" + FORGED, id="no address"
        ),
        pytest.param(received("10.0.0.9", protocol="ESMTPSA") + FORGED, id="a user's own lines"),
    ],
)
def test_no_client(lines):
    assert client(lines) is None


def test_our_own_hops_earn_no_place_on_the_allow_list():
    settings = senders("allow: [127.0.0.1, 10.0.0.0/8]")
    message = parse(OURS["re-injection"] + OURS["gateway"] + CLIENT + mail())
    assert offline_facts(message, Envelope(client=Client("127.0.0.1")), settings).findings == ()


@given(st.sampled_from(["a", "[10.0.0.1]", "id?", "by."]), st.integers(1, 20_000))
def test_no_helo_is_long_enough_to_hide_the_client(piece, length):
    helo = (piece * length)[:length]
    for line in (
        f"from {helo} (out.example.org [192.0.2.1])\r\n\tby mx (Postfix) with ESMTP id 1",
        f"from out.example.org ([192.0.2.1] helo={helo})\r\n\tby mx with esmtp (Exim 4.96) id 1",
    ):
        assert client(f"Received: {line}; 1 Jan 2027\r\n".encode() + FORGED) == "192.0.2.1"


def test_a_line_too_long_to_read_is_not_ours():
    line = b"Received: from " + b"a " * 2000 + b"(x [192.0.2.1]) by mx with ESMTP; 1 Jan 2027\r\n"
    assert client(line + FORGED) is None


def test_a_certificates_name_cannot_pass_for_a_fetch():
    name = b'\r\n\t(Client CN "(a) by x with IMAP ", Issuer "b" (not verified))\r\n\tby'
    assert client(CLIENT.replace(b"\r\n\tby", name) + FORGED) == "192.0.2.1"


def submitted(lines, **envelope):
    return find_origin(parse(lines + mail()), Envelope(**envelope), senders()).submitted


LOGINS = "ESMTPA ESMTPSA UTF8SMTPA UTF8SMTPSA SMTPA SMTPSA essmtpa utf8esmtpa utf8esmtpsa"
NO_LOGINS = "SMTP SMTPS ESMTP ESMTPS UTF8SMTP UTF8SMTPS ssmtp essmtp utf8essmtp utf8esmtps"
SERVERS = {
    "Postfix": "from pc (unknown [192.0.2.1])\r\n\t(using TLSv1.3 with cipher X (256/256 bits)\r\n"
    "\t key-exchange X25519 server-signature RSA-PSS (2048 bits) server-digest SHA256)\r\n"
    "\t(No client certificate requested)\r\n\tby mx (Postfix) with {} id 4A1",
    "Exim": "from [192.0.2.1] (helo=pc)\r\n\tby mx with {}  (TLS1.3) tls TLS_AES_256_GCM_SHA384\r\n"
    "\t(Exim 4.96)\r\n\t(envelope-from <ann@example.org>)\r\n\tid 4A1",
    "OpenSMTPD": "from pc (<unknown> [192.0.2.1])\r\n\tby mx (OpenSMTPD) with {} id 4A1 (TLSv1.3)",
    "Sendmail": "from pc ([192.0.2.1])\r\n\t(authenticated bits=0)\r\n\tby mx (8/8) with {} id 4A1",
}


@pytest.mark.parametrize("server", SERVERS)
@pytest.mark.parametrize("envelope", [{}, {"client": Client("192.0.2.1"), "queue_id": "4A1"}])
def test_every_protocol_word_that_means_a_login(server, envelope):
    logins = [*LOGINS.split(), "utf8essmtpa", "local-esmtpsa"]
    line = f"Received: {SERVERS[server]}; 1 Jan 2027\r\n"
    words = logins + NO_LOGINS.split()
    assert [word for word in words if submitted(line.format(word).encode(), **envelope)] == logins


def test_a_login_in_a_line_with_another_queue_id_is_the_senders_word():
    line = received(protocol="ESMTPSA")
    assert not submitted(line, client=Client("192.0.2.1"), queue_id="4A")
    assert submitted(OURS["re-injection"] + line, client=Client("192.0.2.1"), queue_id="4A1")


def test_a_relays_login_is_not_that_of_the_stranger_behind_it():
    relay = Envelope(client=Client("198.51.100.7"), queue_id="4A1", login="backup")
    for line, expected in (CLIENT, False), (received(protocol="ESMTPSA"), True):
        message = parse(OURS["relay that logs in"] + line + mail())
        assert find_origin(message, relay, senders(RELAYS)).submitted == expected


@pytest.mark.parametrize("given", ["2001:db8::1%eth0", "2001:DB8:0::1%2", "2001:db8::1%"])
def test_a_client_with_a_scope_matches_its_line(given):
    line = received("IPv6:2001:db8::1", protocol="ESMTPSA")
    assert client(line, given) == "2001:db8::1"
    assert submitted(line, client=Client(given))
