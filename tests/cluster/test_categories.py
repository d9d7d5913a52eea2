"""Examples of the site's own categories reach every node."""

import pytest

from spamfilter.cluster import entries
from spamfilter.cluster.errors import Invalid
from spamfilter.store import category_file
from spamfilter.store.changes import Filing
from spamfilter.training import categories
from spamfilter.training.learner import Learner
from testkit.nodes import settle, site
from testkit.topics import about, given, saved


def answers(*nodes):
    settle(*nodes)
    for node in nodes:
        category_file.write(node.ledger)  # as its trainer does
    found = {tuple(given(it.state_dir, about(x, 9)) for x in ("billing", "travel")) for it in nodes}
    assert len(found) == 1
    return found.pop()


def test_examples_reach_old_and_new_nodes_also_after_an_outage(make, server, tmp_path):
    a, b = make("a"), make("b")
    at_a, at_b = (Learner(site(node.state_dir, server.url), node) for node in (a, b))
    categories.train(at_a, ["t/billing"], [saved(tmp_path, "billing", range(4))])
    assert answers(a, b, c := make("c")) == (("t/billing",), ())
    server.kill()
    categories.forget(at_a, "t/billing", [])
    categories.train(at_b, ["t/büro"], [saved(tmp_path, "travel", range(4))])
    server.start()
    assert answers(a, b, c) == answers(c, make("d")) == ((), ("t/büro",))


@pytest.mark.parametrize("category", ["a\r\nBcc: x", "fraud", "Upper", ""])
def test_a_name_from_another_node_is_checked(category):
    filing = Filing(b"x", "train", category, "taught", 1.0, categories.lesson_of(b"\na"))
    with pytest.raises(Invalid):
        entries.decode(entries.encode(entries.LogEntry([filing])))
