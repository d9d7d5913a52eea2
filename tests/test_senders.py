import contextlib
import fnmatch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter.rules.sender_lists import ListEntry, ListIndex, SenderLists


@pytest.mark.parametrize(
    ("entry", "hits", "misses"),
    [
        ("Ann@Example.org", "ANN@example.ORG ann@example.org.", "joann@example.org"),
        ("*@example.org", "a@example.org", "a@x.example.org a@example.org.example.com"),
        ("@example.org", "a@example.org", "a@notexample.org"),
        ("example.org", "a@example.org a@x.y.example.org", "a@notexample.org example.org@x.com"),
        ("*.example.org", "a@x.example.org", "a@example.org"),
        ("news-?@*.example", "news-1@a.example", "news-12@a.example"),
        ("*casino*", "casino@example.org a@casino.example", "a@example.org"),
        ("a[1]*@example.org", "a[1]b@example.org", "a1b@example.org"),
        ("bücher.example", "a@xn--bcher-kva.example a@BÜCHER.example", "a@bucher.example"),
    ],
)
def test_forms_of_entry(entry, hits, misses):
    index = ListIndex([ListEntry(entry)])
    assert all(map(index.address, hits.split()))
    assert not any(map(index.address, misses.split()))


def test_networks():
    index = ListIndex(map(ListEntry, ["192.0.2.0/24", "192.0.2.7", "2001:DB8::/32"]))
    clients = ["192.0.2.7", "::ffff:192.0.2.8", "2001:db8::1", "192.0.3.1", "::c000:207", ""]
    wanted = ["192.0.2.7", "192.0.2.0/24", "2001:db8::/32", "None", "None", "None"]
    assert [str(index.client(client)) for client in clients] == wanted


@pytest.mark.parametrize("text", ["", "a@", "a@b.org c@d.org", "<a@b.org>", "192.0.2.*", "1.2.3/8"])
def test_bad_entries_are_refused(text):
    with pytest.raises(ValueError, match="network"):
        ListEntry(text)


@pytest.mark.parametrize(
    ("allow", "block", "authenticated", "sign"),
    [
        ("ann@example.org", "example.org", True, "sender:allowed"),
        ("ann@example.org", "example.org", False, "sender:blocked"),
        ("example.org", "ann@example.org", True, "sender:blocked"),
        ("example.org", "example.org", True, "sender:allowed"),
        ("example.org", "192.0.2.0/24", True, "sender:allowed"),
        ("192.0.2.1", "192.0.2.0/24", False, "sender:allowed"),
        ("example.org", "other.example", False, "sender:unproven"),
        ("other.example", "bounces.example", True, "sender:blocked"),
        ("bounces.example", "other.example", True, None),
    ],
)
def test_the_more_specific_entry_wins(allow, block, authenticated, sign):
    lists = SenderLists([ListEntry(allow)], [ListEntry(block)])
    listing = lists.lookup("ann@example.org", authenticated, "x@bounces.example", "192.0.2.1")
    assert (listing and listing.signal) == sign


@given(
    st.lists(st.text("ab.*?@", max_size=6), max_size=20),
    st.from_regex(r"[ab.]{1,3}@[ab]{1,2}(\.[ab]){0,2}", fullmatch=True),
)
def test_the_index_finds_what_trying_every_entry_would(texts, address):
    entries = []
    for text in texts:
        with contextlib.suppress(ValueError):
            entries.append(ListEntry(text))
    ranks = [e.rank for e in entries if any(fnmatch.fnmatchcase(address, p) for p in e.patterns)]
    best = ListIndex(entries).address(address)
    assert (best and best.rank) == max(ranks, default=None)
