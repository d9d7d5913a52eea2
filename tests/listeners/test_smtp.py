"""Dialogues with the SMTP listener, in front of a next hop that behaves."""

from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from spamfilter.facts import Client, Envelope
from spamfilter.listeners import base
from spamfilter.settings.address import Network
from testkit.daemon import wait_until
from testkit.dialogue import ENVELOPE, MESSAGE, Dialogue
from testkit.next_hop import EXTENSIONS, NextHop
from testkit.proxy import STAMP

MAIL = ENVELOPE + MESSAGE + "S: 250"
either_hop = pytest.mark.parametrize("offers", [EXTENSIONS, ()], ids=["pipelining", "plain"])


@either_hop
def test_each_reply_is_the_next_hops_own(start, offers):
    site = start(NextHop(offers))
    site.hop.on("RCPT TO:<nobody", "550-5.1.1 No such\r\n550 5.1.1 üser")
    site.hop.on("RCPT TO:<full", "452 4.2.2 Full")
    client = site.connect()
    reply = client.expect("""
        C: MAIL FROM:<ann@example.org>
        C: RCPT TO:<bob@example.net>
        C: RCPT TO:<full@example.net>
        C: RCPT TO:<nobody@example.net>
        S: 250 2.1.0 Sender fine
        S: 250 2.1.5 Recipient fine
        S: 452 4.2.2 Full
        S: 550
    """)
    assert reply == "550-5.1.1 No such\r\n550 5.1.1 üser\r\n"
    client.expect(
        "C: DATA\nS: 354 Go on" + MESSAGE + "C: QUIT\nS: 250 2.0.0 Queued\nS: 221\nS: EOF"
    )
    assert site.hop.deliveries[0].content == STAMP + b"Subject: lunch\r\n"
    assert site.proxy.scanned[0].envelope == Envelope("ann@example.org", ("bob@example.net",))
    assert site.proxy.results == ["250 2.0.0 Queued"]


@either_hop
@pytest.mark.parametrize("stage", ["MAIL", "RCPT", "DATA", "."])
@pytest.mark.parametrize("refusal", ["554 5.7.1 Not here", "450 4.7.1 Not now"])
def test_a_refusal_comes_back_and_leaves_nothing_behind(start, offers, stage, refusal):
    site = start(NextHop(offers))
    site.hop.on(stage, refusal, times=1)
    client = site.connect()
    steps = ["MAIL FROM:<old@example.org>", "RCPT TO:<old@example.net>", "DATA", "."]
    for step in steps:
        if step.startswith(stage):
            client.expect(f"C: {step}\nS: {refusal}")
            break
        client.expect(f"C: {step}\nS: {354 if step == 'DATA' else 250}")
    client.expect("C: RSET\nS: 250" + MAIL)
    (delivery,) = site.hop.deliveries
    assert delivery.mail == b"MAIL FROM:<ann@example.org>"
    assert delivery.recipients == [b"RCPT TO:<bob@example.net>"]


@pytest.mark.parametrize(
    ("argument", "address"),
    [
        ("<>", ""),
        ('<"ab"@example.org>', '"ab"@example.org'),
        ('<"a> b"@example.org> X=1', '"a> b"@example.org'),
        ("<=?utf-8?q?x?=@example.org>", "=?utf-8?q?x?=@example.org"),
        ("<a@example.org.>", "a@example.org."),
        ("<@relay.example.org:a@example.org>", "a@example.org"),
        (" a@example.org", "a@example.org"),
        ("<änn@example.org> SMTPUTF8 BODY=8bitmime", "änn@example.org"),
        ("<a@example.org> RET=hdrs ENVID=Mixed+2Bcase AUTH=<> SIZE=10", "a@example.org"),
        ("<a@example.org> NOTIFY=SUCCESS ORCPT=rfc822;" + "x" * 3000, "a@example.org"),
    ],
    ids=lambda value: value[:30],
)
def test_envelope_arguments_are_relayed_raw(start, argument, address):
    site = start()
    site.connect().expect(
        f"C: mail from:{argument}\nC: Rcpt To:{argument}\nC: data\nS: 250\nS: 250\nS: 354"
        f"{MESSAGE}S: 250"
    )
    (delivery,) = site.hop.deliveries
    assert delivery.mail == f"MAIL from:{argument}".encode()
    assert [line[5:] for line in delivery.recipients] == [f"To:{argument}".encode()]
    assert site.proxy.scanned[0].envelope == Envelope(address, (address,))


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ((), []),
        (("8bitmime", "CHUNKING", "AUTH PLAIN", "SIZE 5000"), ["SIZE 5000", "8BITMIME"]),
        (("SIZE", "DSN", "SMTPUTF8"), ["SIZE 104857600", "SMTPUTF8", "DSN"]),
        (("SIZE 999999999999",), ["SIZE 104857600"]),
    ],
)
def test_only_what_the_next_hop_has_is_offered(start, theirs, ours):
    *passed, xforward, pipelining = start(NextHop(theirs)).connect().offer
    assert (passed, xforward.split()[0], pipelining) == (ours, "XFORWARD", "PIPELINING")


def test_a_next_hop_that_knows_only_helo_is_served(start):
    site = start()
    site.hop.on("EHLO", "502 What?")
    site.connect().expect(MAIL)


@pytest.mark.parametrize(
    ("sent", "relayed"),
    [
        pytest.param(b"", b"", id="empty"),
        pytest.param(b"\0\xff" * 1_000_000 + b"\r\n", None, id="long line"),
        pytest.param(b"..\r\n" * 100_000, b".\r\n" * 100_000, id="dots"),
        pytest.param(
            b"a\n.\nMAIL FROM:<x@example.org>\r.\r\n",
            b"a\r\n.\r\nMAIL FROM:<x@example.org>\r\n.\r\n",
            id="bare line ends",
        ),
    ],
)
def test_content_arrives_whole(start, sent, relayed):
    site = start()
    client = site.connect()
    client.expect(ENVELOPE)
    client.send(sent + b".\r\n")
    client.expect("S: 250")
    assert [each.content for each in site.hop.deliveries] == [STAMP + (relayed or sent)]


def test_commands_out_of_order_or_malformed_get_their_errors(start):
    site = start()
    with Dialogue(site.proxy.address) as client:
        client.expect("""
            S: 220
            C: MAIL FROM:<ann@example.org>
            S: 503
            C: LHLO mx.example.org
            S: 500
            C: EHLO
            S: 501
            C: HELO mx.example.org
            S: 250
            C: RCPT TO:<bob@example.net>
            S: 503
            C: MAIL FROM:<ann@example.org>\rRSET
            S: 500
            C: MAIL FROM:<ann@example.org>
            S: 250
            C: MAIL FROM:<ann@example.org>
            S: 503
            C: DATA
            S: 503
            C: XFORWARD ADDR=192.0.2.1
            S: 503
            C: NOOP
            S: 250
            C: VRFY bob@example.net
            S: 252
            C: STARTTLS
            S: 454
            C: RSET
            S: 250
        """)
        client.expect(MAIL)
        client.expect(f"C: NOOP {'x' * 20_000}\nS: 421\nS: EOF")


def test_xforward_is_believed_passed_on_and_forgotten(start):
    site = start(NextHop(["PIPELINING", "XFORWARD ADDR HELO IDENT NAME"]))
    long_name = "n" * 250
    forward = f"""
        C: XFORWARD NAME={long_name} ADDR=IPV6:2001:db8::1 PORT=4000
        C: XFORWARD helo=a+2Bb{long_name} IDENT=4F2A SOURCE=[UNAVAILABLE]
        S: 250
        S: 250"""
    client = site.connect()
    client.expect(forward + MAIL + MAIL + forward + "\nC: RSET\nS: 250" + MAIL + forward)
    site.connect().expect(MAIL)
    first, *others = [each.envelope for each in site.proxy.scanned]
    assert first.client == Client("2001:db8::1", long_name, "a+b" + long_name)
    assert first.queue_id == "4F2A"
    assert [(each.client, each.queue_id) for each in others] == [(None, "")] * 3
    assert site.hop.connections == 1
    assert site.hop.deliveries[0].xforward == [
        f"XFORWARD NAME={long_name} ADDR=IPV6:2001:db8::1".encode(),
        f"XFORWARD HELO=a+2Bb{long_name} IDENT=4F2A".encode(),
    ]
    assert not any(each.xforward for each in site.hop.deliveries[1:])


def test_xforward_from_an_untrusted_client_is_refused(start):
    site = start(xforward_from=(Network("127.0.0.1"),))
    client = site.connect(source="127.0.0.9")
    assert "XFORWARD" not in str(client.offer)
    client.expect("C: XFORWARD ADDR=192.0.2.1\nS: 550" + MAIL)
    assert site.proxy.scanned[0].envelope.client is None
    assert not site.hop.deliveries[0].xforward


def test_only_the_allowed_networks_are_served(start, caplog):
    site = start(allow=(Network("127.0.0.1"),))
    with Dialogue(site.proxy.address, source="127.0.0.9") as client:
        client.expect("S: 421 4.7.1\nS: EOF")
    assert "127.0.0.9" in caplog.text and "smtp.allow" in caplog.text
    site.connect().expect(MAIL)


@pytest.mark.parametrize("moment", ["mid-message", "mid-scan"])
def test_nothing_is_relayed_for_a_client_that_hung_up(start, moment):
    site = start()
    client = site.connect()
    client.expect(ENVELOPE)
    if moment == "mid-scan":
        site.proxy.during_scan = client.close
        client.expect(MESSAGE)
    else:
        client.expect("C: Subject: lunch")
        client.close()
    wait_until(lambda: not site.hop.open)
    assert not site.hop.deliveries
    assert site.proxy.results == ["not relayed: cut off"] * (moment == "mid-scan")


def test_a_delivery_is_logged_though_the_client_hung_up_before_the_reply(start):
    site = start()
    client = site.connect()
    (session,) = site.proxy.listener.tasks

    def hang_up():
        client.close()
        wait_until(lambda: session.closing)

    site.hop.on(".", hang_up)
    client.expect(ENVELOPE + MESSAGE)
    assert wait_until(lambda: site.proxy.results) == ["250 2.0.0 Queued"]


@pytest.mark.parametrize("line", ["", "AUTH PLAIN", "HELP", "ÄÖ", "XFORWARD HELO=a\0b"])
def test_too_many_unknown_commands_end_the_connection_with_a_4xx(start, line):
    start().connect().expect(f"C: {line}\nS: 500 5.5.2\n" * 20 + f"C: {line}\nS: 421\nS: EOF")


@pytest.mark.parametrize("before_queue", [True, False])
def test_spam_is_refused_only_while_the_sender_is_connected(start, before_queue):
    site = start(before_queue=before_queue)
    site.proxy.reject = True
    client = site.connect()
    client.expect(ENVELOPE + MESSAGE + ("S: 5" if before_queue else "S: 250"))
    site.proxy.reject = False
    client.expect(MAIL)
    assert len(site.hop.deliveries) == (1 if before_queue else 2)


def test_a_fault_of_ours_is_temporary(start):
    site = start()
    site.proxy.during_scan = lambda: 1 / 0
    site.connect().expect(ENVELOPE + MESSAGE + "S: 421 4.3.0\nS: EOF")
    assert not site.hop.deliveries


def test_draining_finishes_mail_in_flight_and_sends_idle_clients_away(start):
    site = start()
    idle, busy, new = site.connect(), site.connect(), site.connect()
    idle.expect(MAIL)
    busy.expect(ENVELOPE)
    new.expect("C: MAIL FROM:<ann@example.org>\nS: 250")
    drained = site.proxy.drain()
    idle.expect("S: 421 4.3.2\nS: EOF")
    with pytest.raises(ConnectionRefusedError):
        site.connect()
    busy.expect(MESSAGE + "S: 250\nC: RSET\nS: 421\nS: EOF")
    assert not drained.done()
    new.expect("C: RCPT TO:<b@example.net>\nC: DATA\nS: 250\nS: 354" + MESSAGE + "S: 250\nS: 421")
    drained.result(60)
    assert len(site.hop.deliveries) == 3
    wait_until(lambda: not site.hop.open)


def test_a_connection_just_found_good_may_send_one_more_message_while_draining(start, monkeypatch):
    monkeypatch.setattr(base, "DRAIN_GRACE_SECONDS", 60)
    site = start()
    client = site.connect()
    client.expect(MAIL + "\nC: RSET\nS: 250")
    site.proxy.drain()
    wait_until(lambda: site.proxy.listener.draining)
    client.expect(MAIL + "\nC: MAIL FROM:<>\nS: 421\nS: EOF")


def test_draining_gives_up_on_a_stalled_client(start):
    site = start()
    client = site.connect()
    client.expect(ENVELOPE)
    site.proxy.drain(0.05).result(60)
    client.expect("S: 421 4.3.2\nS: EOF")
    assert not site.hop.deliveries


WORDS = [
    *b"EHLO a|LHLO a|HELO a|MAIL FROM:<a@b>|RCPT TO:<c@d>|DATA|.|RSET|VRFY|EXPN|NOOP".split(b"|"),
    *b"XFORWARD ADDR=+FF IDENT=+|MAIL FROM:<a@b>\r\nRCPT TO:<c@d>\r\nDATA|STARTTLS".split(b"|"),
]
noise = st.binary(max_size=8) | st.text('<>@"\\(:=?', max_size=8).map(str.encode)
lines = st.tuples(
    st.sampled_from(WORDS) | noise,
    st.just(b"") | noise.map(b" ".__add__),
    st.sampled_from([b"\r\n", b"\r\n", b"\r\n", b"\n", b"\r", b""]),
).map(b"".join)


@pytest.mark.parametrize("speaks", ["smtp", "lmtp"])
def test_arbitrary_bytes_in_arbitrary_pieces_get_only_well_formed_replies(start, caplog, speaks):
    site = start(speaks=speaks)

    @settings(max_examples=150, suppress_health_check=list(HealthCheck))
    @given(st.lists(lines, max_size=15).map(b"".join), st.integers(1, 80))
    def check(wire, step):
        with site.connect() as client:
            wire += b"\r\n.\r\nQUIT\r\n"
            with suppress(ConnectionError):
                for place in range(0, len(wire), step):
                    client.send(wire[place : place + step])
            replies = list(iter(client.reply, "EOF"))
        assert all(reply[:3].isdigit() and reply.endswith("\r\n") for reply in replies)
        assert not any(reply.startswith("421 4.3.0") for reply in replies)

    check()
    assert "internal error" not in caplog.text
    site.connect().expect(MAIL)


def test_a_command_without_end_is_refused_at_once(start):
    client = start(NextHop()).connect()
    client.expect(MAIL)
    client.send(b"NOOP " + b"x" * 20_000)
    client.expect("S: 421 4.5.2\nS: EOF")
