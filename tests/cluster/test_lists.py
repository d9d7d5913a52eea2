"""Allow and block entries reach every node."""

from spamfilter.store import sender_entries
from spamfilter.store.lists_file import ListsReader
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
