"""Votes from a source that holds its mail in memory."""

import time
from dataclasses import dataclass

import pytest

from spamfilter.config import Config
from spamfilter.store.changes import Rank
from spamfilter.training.autolearn import DAY
from spamfilter.training.learner import Learner
from spamfilter.training.mailbox_votes import HISTORY_TIMEOUT, Batch, MailboxVoter, Sighting
from spamfilter.training.settings import LearningSettings

RAW = b"From: carol@example.com\nTo: dave@example.net\nSubject: Lunch\n\nAt noon, by the gate?\n"
START = time.time() - 3 * DAY


@dataclass
class Copy:
    folder: int
    found: float
    time: float = START
    size: int = len(RAW)
    gone: float | None = None
    due: float | None = None
    identity: bytes | None = None
    state_key: int | None = None
    learned: bool = False


class States(dict):
    state, save_state = dict.get, dict.__setitem__


class NoAddresses:
    def addresses(self, mailbox):
        return ()

    def note(self, delivery):
        pass


@pytest.fixture
def voter(tmp_path):
    with Learner(Config(state_dir=tmp_path)) as learner:
        learner.counts()
        yield MailboxVoter(learner, States(), NoAddresses(), LearningSettings(), lambda: 0.0)


def consider(voter, mailbox, kind, copy, now, seen=False):
    batch, copy.due = Batch(), None
    voter.in_mailbox(Sighting(mailbox, kind, copy, seen, lambda: RAW, lambda junk: []), batch, now)
    return [(vote.source, vote.spam, vote.rank) for vote in batch.votes]


def test_a_move_to_junk_is_a_correction_by_that_mailbox_alone(voter):
    moved = START + 100
    now = moved + HISTORY_TIMEOUT
    assert not consider(voter, "ann@example.org", "ordinary", Copy(1, START), moved)
    assert not consider(voter, "bob@example.org", "junk", Copy(4, moved), now)
    assert consider(voter, "ann@example.org", "junk", Copy(2, moved), now) == [
        ("ann@example.org", True, Rank.CORRECTION)
    ]


def test_mail_that_was_read_and_kept_is_learned_once_after_a_day(voter):
    copy = Copy(1, START)
    assert not consider(voter, "ann", "ordinary", copy, START + 100, seen=True)
    assert copy.due == START + DAY
    assert consider(voter, "ann", "ordinary", copy, copy.due, seen=True) == [
        ("ann", False, Rank.PASSIVE)
    ]
    assert not consider(voter, "ann", "ordinary", copy, START + 2 * DAY, seen=True)
