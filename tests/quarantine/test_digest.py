import email.policy
import time
from datetime import datetime

import pytest

from spamfilter.policy import Recipient
from spamfilter.quarantine import digest
from spamfilter.quarantine.entry import DAY
from spamfilter.quarantine.sending import Route
from spamfilter.quarantine.settings import QuarantineSettings
from spamfilter.quarantine.upkeep import Upkeep
from spamfilter.relay.settings import RelaySettings
from spamfilter.settings.address import Address
from testkit.next_hop import NextHop

SETTINGS = QuarantineSettings(digest_to=(Recipient("example.net"),))


@pytest.fixture
def hop():
    with NextHop() as hop:
        yield hop


@pytest.fixture
def start(quarantine, hop):
    route = Route("next_hop", RelaySettings(next_hop=Address(hop.address)))
    return lambda: Upkeep(quarantine, lambda _: route, SETTINGS)


def text_of(raw):
    return email.message_from_bytes(raw, policy=email.policy.default).get_content()


@pytest.mark.parametrize(("hour", "due"), [(6, (3, 16)), (7, (4, 7)), (15, (4, 7)), (23, (4, 16))])
def test_when_a_digest_is_due(hour, due):
    now = datetime(2027, 1, 4, hour, 30).timestamp()
    assert digest.last_due((16, 7), now) == datetime(2027, 1, *due).timestamp()


def test_each_user_hears_once_of_their_own_mail_even_across_restarts(hold, hop, start):
    both = hold("bob@example.net", "carol@example.net", "stranger@example.com", age=2 * DAY)
    own, fresh = hold("Bob+shop@example.net", age=2 * DAY), hold("bob@example.net")
    for _ in range(2):
        start().tick(time.time())
    texts = {it.recipients[0]: text_of(it.content) for it in hop.deliveries}
    bob, carol = texts[b"RCPT TO:<bob@example.net>"], texts[b"RCPT TO:<carol@example.net>"]
    assert [it.mail for it in hop.deliveries] == [b"MAIL FROM:<>"] * 2
    assert both in bob and own in bob and fresh not in bob
    assert both in carol and own not in carol and "bob" not in carol
    start().tick(time.time() + DAY + 3600)
    (later,) = hop.deliveries[2:]
    assert fresh in text_of(later.content) and own not in text_of(later.content)


def test_a_digest_that_is_put_off_is_tried_again(hold, hop, start):
    hold(age=2 * DAY)
    hop.on("RCPT", "450 Later", times=1)
    upkeep, now = start(), time.time()
    for seconds, sent in (0, 0), (5, 0), (601, 1), (1300, 1):
        upkeep.tick(now + seconds)
        assert len(hop.deliveries) == sent


def test_a_strangers_text_makes_no_link_and_no_line(quarantine, hold):
    subject = "Pay at https://evil.example/x or www.evil.example\r\nId: 1\x1b[2J\u202e café"
    hold(subject=subject, author="http://evil.example/@x")
    text = text_of(digest.compose("bob@example.net", list(quarantine.messages()), SETTINGS))
    assert "://" not in text and "evil.example" not in text and "café" in text
    assert text.count("\nId:") == 1 and all(map(str.isprintable, text.splitlines()))


def test_a_flood_makes_no_endless_digest(quarantine, hold):
    news = [quarantine.get(hold())[0]] * 1000
    text = text_of(digest.compose("bob@example.net", news, SETTINGS))
    assert text.count("\nId:") == digest.MAX_LISTED and "800 more" in text
