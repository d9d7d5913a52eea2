from spamfilter.store import voting
from spamfilter.store.changes import Addresses, Rank
from testkit.lessons import vote
from testkit.nodes import published, settle


def test_addresses_and_each_mailboxs_labels_reach_nodes_that_follow_and_that_merge(make):
    first, follower, late = make("first"), make("follower"), make("late")
    first.apply([Addresses("/ann", ("ann@example.net",), 1), vote(1)])
    settle(first, follower)
    follower.apply([vote(1, False, "/ann", Rank.CORRECTION, 5, correction=True)])
    late.local.apply([Addresses("/b\udcffb", ("bob@example.net",), 2), vote(2)])
    assert len(settle(first, follower, late)) == 2
    for node in (first, follower, late):
        assert set(node.ledger.read(voting.addresses)) == {"/ann", "/b\udcffb"}
        assert node.ledger.one("SELECT count(*) FROM labels WHERE until IS NULL") == 3
        assert published(node.state_dir).people.mailboxes.people() == 2


def test_addresses_are_shared_before_anything_is_learned(make):
    first, second = make("first"), make("second")
    first.apply([Addresses("/ann", ("ann@example.net",), 1)])
    settle(first, second)
    assert set(second.ledger.read(voting.addresses)) == {"/ann"}
