"""The log line and `explain --id` say who a message was for, and what became of it."""

from contextlib import closing

import pytest

from spamfilter.facts import Envelope, Facts
from spamfilter.log_line import log_line
from spamfilter.message.parse import parse
from spamfilter.outcome import ScanOutcome
from spamfilter.store.history.deliveries import Delivery
from spamfilter.store.history.recorder import Recorder
from spamfilter.store.history.records import History
from spamfilter.store.settings import HistorySettings
from spamfilter.verdict import Verdict
from testkit.daemon import letter


@pytest.mark.parametrize(
    ("reply", "outcome", "next_id"),
    [
        ("250 2.0.0 Ok: queued as 7B3E91C4", "delivered", "7B3E91C4"),
        ("250 OK id=1rXyzA-000AbC-0d", "delivered", "1rXyzA-000AbC-0d"),
        ("250 2.0.0 4039Ab12 Message accepted for delivery", "delivered", "4039Ab12"),
        ("250 2.0.0 <bob@example.net> aB+c/d:2 Saved", "delivered", "aB+c/d:2"),
        ("250 passed on", "delivered", ""),
        ("250 2.0.0 Quarantined as 1f2e", "held", "1f2e"),
        ("550 5.7.1 No", "refused", ""),
        ("451 4.3.0 Later", "deferred", ""),
        ("not relayed: cut off", "deferred", ""),
    ],
)
def test_a_reply_says_what_became_of_the_message(reply, outcome, next_id):
    delivery = Delivery.from_reply(reply, "")
    assert (delivery.outcome, delivery.next_id) == (outcome, next_id)


@pytest.mark.parametrize("flushing", [False, True])
def test_a_retried_message_counts_once(tmp_path, flushing):
    with closing(Recorder(tmp_path, HistorySettings())) as recorder:
        for reply in ("451 Later", "451 Later", "250 Ok: queued as B1", "250 Ok: queued as B2"):
            key = recorder.record(parse(letter()), Facts(), Verdict(0, 5, ()), 0)
            if flushing:
                recorder.flush()
            recorder.record_delivery(key, reply)
    with closing(History(tmp_path)) as history:
        assert history.repeated(1, 9) == [1, 2]
        assert history.query("SELECT sum(ham), sum(spam) FROM minutes") == [(2, 0)]
        assert history.named("B1", 9) == [3]
        assert history.get(1).deliveries == (Delivery("", "deferred", "", "451 Later"),)
        assert (history.get(1).retry, history.get(3).retry) == (2, 0)


def test_the_log_line_names_people_unless_told_not_to():
    recipients = tuple(f"{number}@example.net" for number in range(500))
    outcome = ScanOutcome(b"", Envelope("ann@example.org", recipients, login="ann"), "milter", 5)
    line = log_line(outcome, "250 Ok")
    assert ' from="ann@example.org" to="0@example.net,1@example.net,' in line
    assert ',19@example.net" more_to=480 login="ann" ' in line
    assert not any(word in log_line(outcome, "250 Ok", False) for word in ("login", "example"))
