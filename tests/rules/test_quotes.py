"""Finding the sender's own part of a message."""

from hypothesis import given, settings
from hypothesis import strategies as st

from spamfilter.message.parse import parse
from spamfilter.message.quotes import own_part

PIECES = [
    *'\n\n> "«»:：é語\r',
    "word",
    "Ann wrote:",
    "--- Original Message ---",
    "From: a\nTo: b",
    "   3  ",
    "<blockquote>",
    "</blockquote>",
    "https://other.example/",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=20), st.sampled_from(["plain", "html"]))
def test_the_first_line_is_always_the_senders(pieces, subtype):
    head = f"Content-Type: text/{subtype}; charset=utf-8\n\n"
    own = own_part(parse(f"{head}Opening.<br>\n{''.join(pieces)}".encode()))
    assert own is None or own.message.text.strip().startswith("Opening.")


def test_links_go_with_the_text_that_they_stand_in():
    raw = b"Subject: a\n\nSee https://own.example/\n> or https://quoted.example/\n"
    for data in (raw, raw.replace(b"\n", b"\r\n")):
        assert [link.host for link in own_part(parse(data)).message.links] == ["own.example"]


def test_a_message_that_quotes_nothing_has_no_other_part():
    assert own_part(parse(b"Subject: a\n\nThe agenda:\n1. Lunch\nFrom noon on.\n")) is None
