import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from spamfilter.features.signals.disguise import plain
from spamfilter.message.parse import parse
from spamfilter.message.spacing import single_spaced
from spamfilter.rules import targets

TEXTS = st.text(
    "aIiz' \t\n\x1c\x85\xa0\u2003\u3000\u200béÉßıİ’\u0301\u0307\u1100\u1161Σ語", max_size=12
)


@given(TEXTS, TEXTS, st.sampled_from([1, 2000]))
def test_short_and_long_text_is_spaced_as_split_would(start, repeated, times):
    text = start + repeated * times
    assert single_spaced(text) == " ".join(text.split()).encode()


@given(TEXTS, TEXTS, st.sampled_from([1, 40]))
def test_a_view_is_folded_as_python_would(start, repeated, times):
    text = start + repeated * times
    folded = text.casefold().replace("i\u0307", "i").replace("ı", "i").replace("’", "'")
    assert targets.caseless(text.encode()) == folded.encode()


@given(TEXTS)
def test_the_body_view_is_composed(text):
    message = parse(f"Content-Type: text/plain; charset=utf-8\n\n{text}".encode())
    expected = " ".join(unicodedata.normalize("NFC", plain(message.text)).split())
    assert targets.VIEWS["body"](message) == f"\n\n{expected}\n".encode()
