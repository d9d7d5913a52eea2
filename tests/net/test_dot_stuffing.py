import re
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamfilter.net import dot_stuffing

awkward = st.lists(
    st.sampled_from([b"\r\n", b"\r", b"\n", b".", b"\r\n.", b"x", b"\0", b"\xff"]), max_size=30
).map(b"".join)
cuts = st.lists(st.integers(0, 60))


def crlf(data):
    return re.sub(rb"\r\n|\r|\n", b"\r\n", data)


def decode(wire, places=()):
    """(message, what follows it), the second being None if the message has no end."""
    written, bounds = [], sorted({0, len(wire), *(min(place, len(wire)) for place in places)})
    decoder = dot_stuffing.Decoder(written.append)
    for start, stop in zip(bounds, bounds[1:], strict=False):  # noqa: RUF007
        if (rest := decoder.feed(wire[start:stop])) is not None:
            return b"".join(written), rest + wire[stop:]
    return b"".join(written), None


@pytest.mark.parametrize(
    ("wire", "message"),
    [
        pytest.param(b".\r\n", b"", id="empty"),
        pytest.param(b"..\r\n..a\r\n.\r\n", b".\r\n.a\r\n", id="stuffed"),
        pytest.param(b"a\n.\nb\r\n.\r\n", b"a\r\n.\r\nb\r\n", id="LF dot LF"),
        pytest.param(b"a\n.\r\nb\r\n.\r\n", b"a\r\n.\r\nb\r\n", id="LF dot CRLF"),
        pytest.param(b"a\r.\r\nb\r\n.\r\n", b"a\r\n.\r\nb\r\n", id="CR dot CRLF"),
        pytest.param(b"a\r\n.\nb\r\n.\r\n", b"a\r\n\r\nb\r\n", id="CRLF dot LF"),
        pytest.param(b"a\r\r\n.\r\n", b"a\r\n\r\n", id="CR CRLF"),
    ],
)
def test_only_crlf_dot_crlf_ends_a_message(wire, message):
    assert decode(wire + b"QUIT\r\n") == (message, b"QUIT\r\n")
    assert decode(wire, range(len(wire))) == (message, b"")


@settings(max_examples=1000)
@given(awkward, awkward, cuts)
def test_any_bytes_in_any_pieces_decode_as_they_would_line_by_line(before, after, places):
    wire = before + dot_stuffing.END + after
    lines = wire.split(b"\r\n")
    end = lines.index(b".")
    message = crlf(b"".join(line.removeprefix(b".") + b"\r\n" for line in lines[:end]))
    assert decode(wire, places) == (message, b"\r\n".join(lines[end + 1 :]))


@settings(max_examples=1000)
@given(awkward, st.integers(1, 40), st.integers(0, 60))
def test_any_message_is_sent_as_crlf_lines_with_one_final_dot(message, block, cut):
    cut += message[cut - 1 : cut + 1] == b"\r\n"
    with patch.object(dot_stuffing, "BLOCK", block):
        wire = b"".join(dot_stuffing.encode(message[:cut], memoryview(message)[cut:]))
    lines = crlf(message).splitlines()
    stuffed = [b"." + line if line.startswith(b".") else line for line in lines]
    assert wire == b"".join(line + b"\r\n" for line in [*stuffed, b"."])
