import pytest

from spamfilter.monitoring.crashes import key_of
from testkit.daemon import letter

TRACE = b"Received: by mx.example.net; attempt %d\r\n"


@pytest.mark.parametrize("end", [b"\r\n", b"\n"])
@pytest.mark.parametrize("raw", [letter(), letter().lower()])
def test_each_attempt_has_the_same_key(raw, end):
    assert len({key_of((TRACE % n + raw).replace(b"\r\n", end)) for n in (1, 2)}) == 1


def test_another_message_with_the_same_body_has_another_key():
    assert key_of(TRACE % 1 + letter(name=1)) != key_of(TRACE % 1 + letter(name=2))
