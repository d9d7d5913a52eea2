"""Allow and block entries reach every node."""

from spamfilter.store import sender_entries
from spamfilter.store.changes import Override
from spamfilter.store.lists_file import ListsReader, read_overrides
from testkit.nodes import settle


def blocked(node):
    lists = ListsReader(node.state_dir, {}).current()
    return sorted(entry.text for entry in lists.senders("", "block")) if lists else []


def test_entries_and_removals_reach_old_and_new_nodes(make):
    a, b = make("a"), make("b")
    sender_entries.add(a, "block", "one.example")
    settle(a, b)
    sender_entries.add(b, "block", "bücher.example")
    sender_entries.remove(b, "block", "one.example")
    settle(a, b, c := make("c"))
    assert blocked(a) == blocked(b) == blocked(c) == ["xn--bcher-kva.example"]


def test_what_a_node_did_while_redis_was_away_is_merged(make, server):
    a, b = make("a"), make("b")
    sender_entries.add(a, "block", "one.example")
    settle(a, b)
    server.kill()
    sender_entries.remove(a, "block", "one.example")
    sender_entries.add(b, "block", "two.example")
    assert blocked(b) == ["one.example", "two.example"]
    server.start()
    settle(a, b)
    assert blocked(a) == blocked(b) == ["two.example"]


def test_overrides_reach_every_node_also_after_an_outage(make, server):
    a, b = make("a"), make("b")
    a.apply([Override("threshold", 4.0, 1.0), Override("GTUBE", 0.0, 1.0)])
    settle(a, b)
    server.kill()
    a.apply([Override("threshold", 6.0, 2.0)])
    b.apply([Override("threshold", 7.0, 3.0), Override("GTUBE", None, 3.0)])
    server.start()
    settle(a, b)
    settle(a, b, c := make("c"))
    assert [read_overrides(node.state_dir).values for node in (a, b, c)] == [{"threshold": 7}] * 3
