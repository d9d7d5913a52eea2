import email

import pytest

from spamfilter import categories, headers
from spamfilter.errors import SpamfilterError


@pytest.mark.parametrize(
    ("given", "name"),
    [("Work/Billing", "work/billing"), ("Bu\u0308ro", "büro"), ("हिन्दी/r&d", "हिन्दी/r&d")],
)
def test_a_name_has_one_spelling(given, name):
    assert categories.valid_name(given) == name


@pytest.mark.parametrize(
    "name",
    [
        *("", "/", "a//b", "a/", "/a", "..", "a b", "a,b", "a\r\nBcc: x", "a\0", "a\udcff", "=?x"),
        *("a\u202eb", "x" * 121, "é" * 61, "a/" * 6 + "a", "Marketing/shoes"),
    ],
)
def test_a_name_that_could_not_stand_in_a_header_is_refused(name):
    with pytest.raises(SpamfilterError, match="cannot be the name") as refusal:
        categories.valid_name(name)
    assert str(refusal.value).isprintable()


@pytest.mark.parametrize(
    ("shares", "chosen"),
    [
        ({"a/x": 0.8, "a/y": 0.1, "b": 0.1}, "a/x"),
        ({"a/x": 0.45, "a/y": 0.45, "b": 0.1}, "a"),
        ({"a/x": 0.3, "a/y": 0.2, "b": 0.5}, ""),
    ],
)
def test_doubt_between_children_gives_their_parent(shares, chosen):
    assert categories.choose(shares, 0.7) == chosen


def test_an_ancestor_is_implied():
    assert categories.most_specific(["a", "a/b/c", "ab", "a/b"]) == ("a/b/c", "ab")


def test_the_header_is_ascii_and_no_fold_splits_a_name():
    names = ("büro/x", "y" * 120, *(f"topic/number-{n}" for n in range(20)))
    stamped = headers.stamp(b"Subject: a\n\nb\n", headers.category_fields(names))
    value = email.message_from_bytes(stamped)["X-Spam-Category"]
    assert value.replace("\n", "").split(", ") == ["b%C3%BCro/x", *names[1:]]
    assert max(map(len, stamped.splitlines())) == 122
    assert headers.category_fields(()) == ()
