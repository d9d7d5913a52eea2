import random
import string

import pytest

from spamfilter.features.signals.gibberish import ends_at_random, is_gibberish, is_made_up


@pytest.mark.parametrize(
    "name",
    [
        "strengths",
        "bydgoszcz",
        "wojciechkrzyzanowski",
        "zhangxiaoqing",
        "jyvaskyla",
        "rijkswaterstaat",
    ],
)
def test_names_in_many_languages_are_not_gibberish(name):
    assert not is_gibberish(name)


def test_most_random_names_are_gibberish():
    draw = random.Random(1)
    names = ["".join(draw.choices(string.ascii_lowercase, k=12)) for _ in range(500)]
    assert sum(map(is_gibberish, names)) > 350


@pytest.mark.parametrize("label", ["5bc95c", "4534", "vqxfo", "qzkvhwxtpj"])
def test_a_serial_number_or_random_word_is_a_made_up_host(label):
    assert is_made_up(label)


@pytest.mark.parametrize("label", ["www2", "cdn", "click", "us14", "e2", "face", "links"])
def test_the_usual_names_of_hosts_are_not_made_up(label):
    assert not is_made_up(label)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("See our site qzkvhwxtpj\n", True),
        ("Your booking code is QZKVHWXTPJ", False),
        ("See https://example.org/qzkvhwxtpj", False),
        ("", False),
    ],
)
def test_only_a_bare_last_word_is_a_random_ending(text, expected):
    assert ends_at_random(text) == expected
