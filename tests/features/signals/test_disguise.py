import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter.features.signals.disguise import plain


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("Pa\u200by\u00adPal", "PayPal"),
        ("𝐁𝐨𝐥𝐝 ｗｉｄｅ ⓡⓞⓤⓝⓓ sᴍᴀʟʟ 🅱🅾🆇", "Bold wide round small BOX"),
        ("P\u0430yP\u0430l \u0391pple", "PayPal Apple"),
        ("v\u200b\u0435rify", "verify"),
    ],
)
def test_disguises_are_undone(written, read):
    assert plain(written) == read


@pytest.mark.parametrize("text", ["сор и роса", "και το", "USBкабель", "Größe ½ m²", "日本語"])
def test_honest_text_is_left_alone(text):
    assert plain(text) == text


@given(st.text(st.characters(codec="ascii")))
def test_invisible_characters_between_all_letters_change_nothing(text):
    assert plain("\u200d".join(text)) == text


@given(st.text(st.sampled_from("ab \u0430\u0431\u200b𝐚é1") | st.characters()))
def test_undoing_twice_is_undoing_once(text):
    assert plain(plain(text)) == plain(text)
