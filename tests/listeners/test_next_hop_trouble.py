"""Whatever goes wrong with the next hop, the client keeps the mail."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from spamfilter.demo.ports import free_port
from spamfilter.relay import pool
from testkit.daemon import wait_until
from testkit.dialogue import ENVELOPE, MESSAGE
from testkit.next_hop import EXTENSIONS, HANG_UP, SILENCE, NextHop

MAIL = ENVELOPE + MESSAGE + "S: 250"
TROUBLES = {
    "hang-up": HANG_UP,
    "silence": SILENCE,
    "nonsense": "HTTP/1.1 400 Bad Request",
    "mixed codes": "550-No\r\n250 Yes",
    "wrong code": "334 Go on",
    "endless": "550-More\r\n" * 10_000,
    "closing": "421 4.3.2 Going down",
}


def attempt(client):
    """Sends a message step by step, and returns the reply that ends the attempt."""
    for step in ("MAIL FROM:<ann@example.org>", "RCPT TO:<bob@example.net>", "DATA", "."):
        if (reply := client.expect(f"C: {step}\nS:"))[0] not in "23":
            break
    return reply


@pytest.mark.parametrize("stage", ["CONNECT", "EHLO", "MAIL", "RCPT", "DATA", "."])
@pytest.mark.parametrize("trouble", TROUBLES)
def test_trouble_at_any_stage_is_a_4xx_and_the_next_message_passes(start, caplog, stage, trouble):
    seconds = 0.4 if trouble == "silence" else 60
    site = start(timeout=seconds, delivery_timeout=seconds)
    site.hop.on(stage, TROUBLES[trouble])
    assert attempt(site.connect()).startswith("4")
    assert f"next hop {site.hop.address}: " in caplog.text
    assert not site.hop.deliveries
    site.hop.behave()
    wait_until(lambda: attempt(site.connect()).startswith("250"))


@pytest.mark.parametrize(
    ("stage", "reply"), [("CONNECT", "554 No"), ("DATA", "250 Fine"), (".", "221 Bye")]
)
def test_a_reply_that_is_not_about_the_message_is_not_passed_on(start, stage, reply):
    site = start()
    site.hop.on(stage, reply)
    assert attempt(site.connect()).startswith("451")


def test_a_reply_that_comes_too_early_does_not_pass_for_acceptance(start):
    site = start()
    site.hop.on("DATA", "354 Go on\r\n250 Queued")
    assert attempt(site.connect()).startswith("451")
    assert not site.hop.deliveries


def test_a_next_hop_that_is_down_defers_all_and_is_used_when_it_returns(start):
    port = free_port()
    site = start(next_hop=f"127.0.0.1:{port}")
    client = site.connect()
    assert "SMTPUTF8" in client.offer  # or Postfix would bounce the mail that needs it
    client.expect(ENVELOPE.replace("250", "451 4.4.1").replace("354", "451 4.4.1"))
    with NextHop(port=port):
        client.expect(MAIL)


def test_a_parameter_that_we_offered_in_error_is_not_bounced(start):
    port = free_port()
    client = start(next_hop=f"127.0.0.1:{port}").connect()
    with NextHop((), port=port) as hop:
        hop.on("MAIL", "555 5.5.4 Unknown parameter")
        client.expect("C: MAIL FROM:<änn@example.org> SMTPUTF8\nS: 421\nS: EOF")


@pytest.mark.parametrize("offers", [EXTENSIONS, ()], ids=["pipelining", "plain"])
@pytest.mark.parametrize("trouble", ["hang-up", "closing"])
def test_a_stale_connection_fails_no_message(start, offers, trouble):
    site = start(NextHop(offers))
    client = site.connect()
    client.expect(MAIL)
    site.hop.on("MAIL", TROUBLES[trouble], times=1)
    client.expect(MAIL)
    assert (len(site.hop.deliveries), site.hop.connections) == (2, 2)


def test_the_envelope_is_said_again_if_the_next_hop_tires_of_a_slow_client(start):
    site = start()
    client = site.connect()
    client.expect("C: XFORWARD ADDR=192.0.2.1\nS: 250" + ENVELOPE)
    site.hop.drop_connections()
    wait_until(lambda: site.proxy.listener.pool.latest.closed)
    client.expect(MESSAGE + "S: 250")
    (delivery,) = site.hop.deliveries
    assert delivery.xforward == [b"XFORWARD ADDR=192.0.2.1"]
    assert delivery.recipients == [b"RCPT TO:<bob@example.net>"]


def test_a_recipient_refused_the_second_time_is_not_dropped_in_silence(start):
    site = start()
    client = site.connect()
    client.expect("C: MAIL FROM:<>\nC: RCPT TO:<eve@example.net>\nS: 250\nS: 250")
    site.hop.on("RCPT TO:<eve", "550 No")
    site.hop.drop_connections()
    client.expect("C: RCPT TO:<bob@example.net>\nS: 451\nC: DATA\nS: 354" + MESSAGE + "S: 451")
    assert not site.hop.deliveries


def test_a_message_is_never_sent_twice(start):
    site = start()
    client = site.connect()
    client.expect(MAIL)
    site.hop.on(".", HANG_UP, times=1)
    client.expect(ENVELOPE + MESSAGE + "S: 451 4.4.2")
    assert site.hop.commands.count(b"DATA") == 2


def test_data_without_recipients_is_refused_even_if_the_next_hop_would_take_it(start):
    site = start()
    site.hop.on("RCPT", "450 Later", times=1)
    site.hop.on("DATA", "354 Go on", times=1)
    client = site.connect()
    client.expect("C: MAIL FROM:<>\nC: RCPT TO:<b@example.net>\nC: DATA\nS: 250\nS: 450\nS: 554")
    client.expect("C: RSET\nS: 250" + MAIL)
    assert len(site.hop.deliveries) == 1


def test_clients_share_a_connection_which_is_given_up_when_idle(start, monkeypatch):
    monkeypatch.setattr(pool, "MAX_IDLE_SECONDS", 1.0)
    site = start()
    for client in [site.connect() for _ in range(3)]:
        client.expect(MAIL)
    assert site.hop.connections == 1
    wait_until(lambda: not site.hop.open)
    assert site.hop.commands[-1] == b"QUIT"


def test_a_crowd_that_only_says_hello_takes_one_connection(start):
    site = start()
    site.hop.on("CONNECT", lambda: time.sleep(0.3))
    with ThreadPoolExecutor(10) as threads:
        clients = list(threads.map(lambda _: site.connect(), range(10)))
    assert all("DSN" in client.offer for client in clients)
    assert site.hop.connections == 1
