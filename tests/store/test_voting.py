import sqlite3
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from spamfilter.features import hash_space
from spamfilter.models.sample import Sample
from spamfilter.store import changes, sample_codec, schema, voting
from spamfilter.store.changes import Forget, Rank, Withdraw
from spamfilter.store.ledger import PAGE, STEPS, Ledger
from spamfilter.store.voting import VoteOutcome
from testkit.lessons import identity, vote

HAM, SPAM = False, True
GUESS, PASSIVE, MOVED, TAUGHT = Rank


def ledger_after(*applied):
    ledger = Ledger(Path("ledger"), sqlite3.connect(":memory:", isolation_level=None))
    schema.migrate(ledger.database, ledger.path, STEPS, PAGE)
    for change in applied:
        voting.apply(ledger, change)
    return ledger


def label(ledger, number=1):
    learned = ledger.learned(identity(number))
    return learned and learned.spam


# Votes in order of time, as (source, rank, label), and the label that they come to.
ELECTIONS = {
    "teaching relabels": ([("train", TAUGHT, HAM), ("tell", TAUGHT, SPAM)], SPAM),
    "a user changes their mind": ([("/a", MOVED, HAM), ("/a", MOVED, SPAM)], SPAM),
    "a move replaces its own passive vote": ([("/a", MOVED, SPAM), ("/a", PASSIVE, HAM)], SPAM),
    "who kept it has a say too": ([("/a", MOVED, SPAM), ("/b", PASSIVE, HAM)], HAM),
    "the larger side wins": ([("/a", MOVED, SPAM), ("/b", MOVED, SPAM), ("/c", MOVED, HAM)], SPAM),
    "a tie between moves is ham": ([("/a", MOVED, HAM), ("/b", MOVED, SPAM)], HAM),
    "a tie between passive mail is ham": ([("/a", PASSIVE, HAM), ("/b", PASSIVE, SPAM)], HAM),
    "a move leaves the operator's label": ([("train", TAUGHT, HAM), ("/a", MOVED, SPAM)], HAM),
    "teaching overrules a move": ([("/a", MOVED, HAM), ("train", TAUGHT, SPAM)], SPAM),
    "passive mail leaves teaching": ([("train", TAUGHT, SPAM), ("/a", PASSIVE, HAM)], SPAM),
    "a guess counts least": ([("/a", PASSIVE, SPAM), ("guess", GUESS, HAM)], SPAM),
}


@pytest.mark.parametrize(("cast", "spam"), ELECTIONS.values(), ids=ELECTIONS)
def test_the_label_in_force(cast, spam):
    votes = [vote(1, said, source, rank, at) for at, (source, rank, said) in enumerate(cast)]
    for order in (votes, votes[::-1]):
        ledger = ledger_after(*order)
        assert label(ledger) == spam
        assert ledger.counts() == {"ham": int(not spam), "spam": int(spam)}


numbers, times, sources = st.integers(0, 1), st.integers(1, 5), st.sampled_from(["/a", "/b"])
any_change = st.one_of(
    st.builds(
        vote,
        numbers,
        st.booleans(),
        sources,
        st.sampled_from(Rank),
        times,
        st.just(3),
        correction=st.booleans(),
    ),
    st.builds(Forget, numbers.map(identity), times),
    st.builds(Withdraw, sources, times),
)


@given(st.lists(any_change, max_size=12), st.randoms())
def test_neither_order_nor_repeats_change_the_labels(applied, random):
    again = [changes.decode(changes.encode(change)) for change in applied * 2]
    random.shuffle(again)
    labels = "SELECT identity, spam, correction, voted FROM lessons ORDER BY identity"
    one, other = ledger_after(*applied), ledger_after(*again)
    rows = one.database.execute(labels).fetchall()
    assert rows == other.database.execute(labels).fetchall()
    assert one.counts() == other.counts()
    own = (
        "SELECT identity, source, labels.spam, rank, time, labels.correction FROM labels"
        " LEFT JOIN lessons ON position = lesson WHERE until IS NULL"
    )
    wanted = sorted(one.database.execute("SELECT * FROM own_votes"))
    assert sorted(one.database.execute(own)) == sorted(other.database.execute(own)) == wanted
    assert sum(one.counts().values()) == len(rows)


@pytest.mark.parametrize("undo", [Forget(identity(1), 20), Withdraw("/a", 20)])
def test_what_was_undone_stays_so_through_rescans_until_it_is_moved(undo):
    seen = vote(1, HAM, "/a", PASSIVE, time=10)
    ledger = ledger_after(seen, undo)
    assert voting.apply(ledger, seen) == VoteOutcome.VOID
    assert label(ledger) is None
    assert voting.apply(ledger, vote(1, SPAM, "/a", MOVED, time=30)) == VoteOutcome.LEARNED


def test_withdrawing_a_mailbox_gives_the_others_their_say():
    ledger = ledger_after(
        vote(1, HAM, "/a", PASSIVE), vote(1, SPAM, "/b", MOVED), vote(2, source="/b")
    )
    voting.apply(ledger, Withdraw("/b", 99))
    assert (label(ledger, 1), label(ledger, 2)) == (HAM, None)


def test_a_message_in_many_mailboxes_keeps_few_votes_and_the_right_label():
    ledger = ledger_after(*(vote(1, n % 3 == 0, f"/{n}", PASSIVE, time=n) for n in range(200)))
    assert len(voting.votes(ledger, identity(1))) == voting.MAX_PASSIVE_VOTES
    assert label(ledger) == HAM


def test_the_oldest_lessons_expire_and_stay_expired():
    ledger = ledger_after(*(vote(n, HAM) for n in (4, 2, 3, 1)), vote(0, SPAM))
    assert voting.expire(ledger, 2) == 2
    assert [label(ledger, n) for n in range(5)] == [SPAM, None, None, HAM, HAM]
    assert voting.apply(ledger, vote(1, HAM)) == VoteOutcome.VOID


def test_tombstones_are_bounded_and_still_hold(monkeypatch):
    monkeypatch.setattr(voting, "MAX_TOMBSTONES", 20)
    ledger = ledger_after(*(Forget(identity(n), n + 2) for n in range(100)))
    assert ledger.one("SELECT count(*) FROM forgotten") <= 20
    assert {voting.apply(ledger, vote(n)) for n in range(100)} == {VoteOutcome.VOID}
    assert voting.apply(ledger, vote(200)) == VoteOutcome.LEARNED


def test_a_mistake_counts_once_however_many_report_it():
    reports = [vote(1, SPAM, box, MOVED, mistake=True) for box in ("/a", "/b", "/a")]
    assert ledger_after(*reports, vote(2)).mistakes() == {"ham": 0, "spam": 1}


@given(st.sets(st.integers(0, hash_space.SIZE - 1)))
def test_a_packed_lesson_keeps_every_field(ids):
    array = np.array(sorted(ids), np.uint32)
    lesson = Sample(b"i", True, 2.5, array, 3, {"RULE": 1.5}, 4.0, ("spf:pass",), True, b"print")
    again = sample_codec.unpack(sample_codec.pack(lesson), b"i", True, True)
    assert again.ids.dtype == np.uint32
    assert again.ids.tolist() == sorted(ids)
    assert structs.replace(again, ids=None) == structs.replace(lesson, ids=None)
    stored = {*sample_codec._Packed.__struct_fields__, "identity", "spam", "correction", "ids"}
    assert stored >= set(Sample.__struct_fields__) - {"labels"}
