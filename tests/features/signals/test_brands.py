import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter.features.signals import brands

names = st.sampled_from(["microsoft", "netflix", "docusign", "bankofamerica", "coinbase"])


@given(names, st.integers(0, 12), st.integers(0, 12), st.sampled_from(" .-_’★"))
def test_a_name_is_found_wherever_it_is_split_in_three(name, start, length, mark):
    split = mark.join((name[:start], name[start : start + length], name[start + length :]))
    assert brands.mentioned(f"Re: {split}{mark}news").name == name
    assert brands.posed_as(brands.name_words(f"{split} Support")).name == name


def test_a_name_in_one_word_goes_before_a_split_one():
    assert brands.mentioned("Pay Pal or Netflix or Spotify").name == "netflix"


@pytest.mark.parametrize("name", ["docusign", "microsoft"])
def test_a_slip_anywhere_past_the_first_letter_is_an_imitation(name):
    for i in range(1, len(name)):
        for slip in ("", "z", f"z{name[i]}"):
            assert brands.is_imitation(f"{name[:i]}{slip}{name[i + 1 :]}.com")


@pytest.mark.parametrize("domain", ["example.com", "focusign.com", "microscope.com"])
def test_another_word_is_no_imitation(domain):
    assert not brands.is_imitation(domain)
