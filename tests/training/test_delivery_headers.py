import re

from hypothesis import given
from hypothesis import strategies as st

from spamfilter.training.delivery_headers import address_details


@given(st.text("a+-@ ", max_size=12))
def test_the_detail_runs_from_the_first_separator_to_the_last_at_sign(address):
    _, *rest = re.split("[+-]", address, maxsplit=1)
    expected = [each.rpartition("@")[0] for each in rest if "@" in each]
    assert address_details(f"Delivered-To: {address}\nTo: a+b@c".encode()) == expected
