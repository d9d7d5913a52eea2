"""The changes that the dashboard asks for, and their undoing."""

from contextlib import ExitStack
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamfilter.config import Config
from spamfilter.errors import SpamfilterError
from spamfilter.message.identity import identify
from spamfilter.store import change_log, voting
from spamfilter.store.lists_file import read_overrides
from spamfilter.store.voting import VoteOutcome
from spamfilter.training import tell
from spamfilter.training.actions import ListSender, Mark, SetOverride, Undo, carry_out
from spamfilter.training.learner import Learner
from spamfilter.training.settings import LearningSettings
from testkit import nodes
from testkit.lessons import mail
from testkit.redis import Redis

BOB, EXCLUDED = "bob@example.net", "eve@example.net"
RAW = mail(1)
ids = map(str, count())


def act(learner, action):
    """The id under which it is recorded, if it is."""
    carry_out(learner, id := next(ids), action)
    return id if id in [entry.id for entry in change_log.read(learner.site.state_dir)] else None


def state(learner):
    ledger, learned = learner.writer.ledger, learner.learned(identify(RAW))
    votes = ledger.read(lambda it: voting.votes(it, identify(RAW)))
    return (
        learned and learned.spam,
        {(vote.source, vote.spam, vote.rank, vote.correction, vote.mistake) for vote in votes},
        {(it.sender, it.recipient, it.kind) for it in ledger.read(voting.listed) if it.kind},
        read_overrides(learner.site.state_dir).values,
    )


@pytest.fixture(scope="module")
def learner(tmp_path_factory):
    learning = LearningSettings(exclude=(EXCLUDED,))
    with Learner(Config(state_dir=tmp_path_factory.mktemp("state"), learning=learning)) as learner:
        yield learner


recipients = st.sampled_from(["", BOB])
actions = st.one_of(
    st.builds(Mark, st.sampled_from(["ham", "spam", None]), recipients, raw=st.just(RAW)),
    st.builds(ListSender, st.sampled_from(["allow", "block", None]), st.just("a@b.example")),
    st.builds(ListSender, st.sampled_from(["allow", None]), st.just("b.example"), recipients),
    st.builds(SetOverride, st.sampled_from(["threshold", "GTUBE"]), st.sampled_from([2, 7, None])),
)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(actions, max_size=6))
def test_undoing_in_reverse_passes_through_the_same_states(learner, actions):
    steps = [(state(learner), act(learner, action)) for action in actions]
    for before, id in reversed(steps):
        if id:
            act(learner, Undo(id))
        assert state(learner) == before


def test_a_change_that_was_changed_again_is_not_undone(learner):
    first, second = (act(learner, SetOverride("MINE", points)) for points in (1, 2))
    assert act(learner, SetOverride("MINE", 2)) is None
    with pytest.raises(SpamfilterError, match="later change first"):
        act(learner, Undo(first))
    for id in (second, second, first):
        act(learner, Undo(id))
    assert "MINE" not in read_overrides(learner.site.state_dir).values


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (Mark("ham", message=7), "no longer in the history"),
        (Mark("ham", EXCLUDED, raw=RAW), "learning.exclude"),
        (Mark("ham", "nobody", raw=RAW), "not a mail address"),
        (ListSender("block", "*@*"), "all mail"),
        (SetOverride("threshold", 0), "cannot be 0"),
        (Undo("absent"), "no longer recorded"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(learner, action, cause):
    before = state(learner), change_log.read(learner.site.state_dir)
    with pytest.raises(SpamfilterError, match=cause):
        act(learner, action)
    assert (state(learner), change_log.read(learner.site.state_dir)) == before


def test_the_operators_label_is_taken_back_on_every_node_and_a_users_stays(tmp_path):
    with Redis(tmp_path / "redis") as redis, ExitStack() as stack:

        def node(name):
            return stack.enter_context(nodes.learner(nodes.site(tmp_path / name, redis.url)))

        a, b = node("a"), node("b")
        tell.learn(a, RAW, False, f"spamd:{BOB}")
        rescued = state(a)
        act(a, Mark("spam", raw=RAW))
        assert nodes.settle(a.writer, b.writer) == {identify(RAW): True}
        redis.kill()
        assert carry_out(b, "x", Mark(None, raw=RAW)) == VoteOutcome.FORGOTTEN
        act(a, SetOverride("GTUBE", 1))  # so that the two must be merged
        act(a, SetOverride("GTUBE", None))
        redis.start()
        nodes.settle(a.writer, b.writer)
        nodes.settle(a.writer, b.writer, (c := node("c")).writer)
        assert state(a) == state(b) == state(c) == rescued


def test_a_damaged_record_begins_anew(tmp_path):
    (tmp_path / change_log.FILE_NAME).write_bytes(b"\xc1 not a record")
    change_log.add(tmp_path, entry := change_log.Entry(id="1", time=1.0, kind="lift"))
    assert change_log.read(tmp_path) == [entry]
