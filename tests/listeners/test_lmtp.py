import pytest

from testkit.dialogue import ENVELOPE, MESSAGE, Dialogue
from testkit.next_hop import HANG_UP, SILENCE, NextHop

THREE_OF_FOUR = """
    C: MAIL FROM:<ann@example.org>
    C: RCPT TO:<a@example.net>
    C: RCPT TO:<nobody@example.net>
    C: RCPT TO:<b@example.net>
    C: RCPT TO:<a@example.net>
    C: DATA
    S: 250
    S: 250
    S: 550
    S: 250
    S: 250
    S: 354"""
NO_MORE = "\nC: NOOP\nS: 250 OK"


def lmtp_site(start, hop=None, **settings):
    site = start(hop, speaks="lmtp", **settings)
    site.hop.on("RCPT TO:<nobody", "550 5.1.1 Unknown")
    return site


def test_each_accepted_recipient_gets_its_own_reply_over_unix_sockets(start, tmp_path):
    site = lmtp_site(start, NextHop(lmtp=True, path=tmp_path / "out"), path=tmp_path / "in")
    for reply in ("250 First", "552 5.2.2 Full", "451 4.2.0 Third"):
        site.hop.on(".", reply, times=1)
    site.connect().expect(THREE_OF_FOUR + MESSAGE + "S: 250 First\nS: 552\nS: 451 4.2.0" + NO_MORE)
    assert site.proxy.scanned[0].via == "lmtp"
    site.proxy.drain(0).result(60)
    assert (tmp_path / "in").exists()  # other workers serve it too


@pytest.mark.parametrize("trouble", [HANG_UP, SILENCE, "nonsense"], ids=["dies", "hangs", "raves"])
def test_the_rest_are_deferred_when_the_next_hop_fails_midway(start, trouble):
    site = lmtp_site(start, delivery_timeout=1.5)
    site.hop.on(".", "250 First", times=1)
    site.hop.on(".", trouble)
    site.connect().expect(THREE_OF_FOUR + MESSAGE + "S: 250 First\nS: 451\nS: 451" + NO_MORE)


def test_a_421_midway_still_gives_a_reply_for_each(start):
    site = lmtp_site(start)
    site.hop.on(".", "250 First", times=1)
    site.hop.on(".", "421 Going down")
    site.connect().expect(THREE_OF_FOUR + MESSAGE + "S: 250 First\nS: 421\nS: 421\nS: EOF")


def test_our_own_errors_are_repeated_for_each(start):
    site = lmtp_site(start, max_size_mb=1)
    client = site.connect()
    client.expect(f"{THREE_OF_FOUR}\nC: {'x' * 2**20}{MESSAGE}S: 552\nS: 552\nS: 552{NO_MORE}")
    site.hop.on("DATA", HANG_UP)
    client.expect(THREE_OF_FOUR + MESSAGE + "S: 451\nS: 451\nS: 451" + NO_MORE)


def test_an_smtp_next_hops_one_reply_stands_for_each(start):
    site = lmtp_site(start, NextHop())
    site.connect().expect(THREE_OF_FOUR + MESSAGE + "S: 250 2\nS: 250 2\nS: 250 2" + NO_MORE)


def test_smtp_in_with_lmtp_out_takes_one_recipient_at_a_time(start):
    site = start(NextHop(lmtp=True))
    site.hop.on("RCPT TO:<nobody", "550 5.1.1 Unknown")
    site.hop.on(".", "552 5.2.2 Full", times=1)
    script = THREE_OF_FOUR.partition("S: 550")[0] + "S: 452 4.5.3\nS: 452\nS: 452\nS: 354"
    site.connect().expect(script + MESSAGE + "S: 552 5.2.2" + ENVELOPE + MESSAGE + "S: 250")


def test_smtp_greetings_are_refused(start):
    with Dialogue(lmtp_site(start).proxy.address) as client:
        client.expect("S: 220\nC: EHLO a\nS: 500\nC: HELO a\nS: 500\nC: MAIL FROM:<>\nS: 503")
