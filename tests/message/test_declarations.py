import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter.message.html.css_styles import parsed_styles
from testkit.pages import page

SHOWING = [
    "font-size:16px;font:0",
    "font-size:16px;font:0 x y z (",
    "font-size:16px;font:bold bold 0 a",
    "font-size:16px;font:0 inherit",
    "font-size:16px;font-size:0 x",
    "font-size:16px;font-size:0foo",
    "font-size:16px;font-size:1",
    "font-size:16px!important;font-size:0",
    "background:#036;background-color:;color:#fff",
    "background:#036;background-color:#fff x;color:#fff",
    "background:#036;background:#fff x;color:#fff",
    "color:#000;color:#fff #fff",
    "color:#000;color:ffffff",
    "color:#000;color:rgb(255 255,255)",
    "color:#000;color:rgb(255,255,255)x",
    "display:none !bogus",
    "display:\xa0none",
    "dis/**/play:none",
    "display:none;display:inline flex",
    "content:';display:none;'",
    "x:(();display:none;)",
    "x:\\;display:none",
    "font-size:0;x:((()));font-size:16px",
    "opacity:0;opacity:1",
    "opacity:0px",
    "height:0;height:auto;overflow:hidden",
    "height:0;overflow:hidden;overflow:visible",
    "position:static;left:-9999px",
    "text-indent:-9999px;text-indent:0",
    "text-indent:-9999",
    "transform:scale(0);transform:none",
    "transform:scale(0) x",
    "clip-path:scale(0)",
]
HIDING = [
    "display:none;display:bogus",
    "display:none;display:",
    "display:none!important;display:block",
    "display:block!important;display:none ! important",
    "visibility:hidden;visibility:bogus",
    "font-size:0;font-size:bogus",
    "font-size:0;font-size:-1px",
    "font-size:0;font:16px",
    "font:italic bold 1px/2 'A B', serif",
    "color:#fff;color:#12345",
    "color:rgb(255 255 255 / 1)",
    "background:#000 none repeat scroll 0% 0%",
    "transform:translateX(-9999px) scale(0)",
    "opacity:5%;opacity:x",
    "content:'/*';display:none",
    "x:url(a;b);display:none",
]


@pytest.mark.parametrize("style", SHOWING + HIDING)
def test_only_valid_declarations_count_and_the_last_or_important_wins(style):
    assert page(f'<!doctype html><p style="{style}">word').text == "word" * (style in SHOWING)


@pytest.mark.parametrize(
    ("sheet", "style", "text"),
    [
        ("p{font-size:16px!important}", "font-size:0", "word"),
        ("p{font-size:16px!important}.a{font-size:0}", "font-size:0", "word"),
        ("p{font-size:16px!important}", "font-size:0!important", ""),
        (".a{display:none!important}", "display:block", ""),
        ("body p{color:#000!important}", "color:#fff", "word"),
        (".a{opacity:0}", "opacity:1", "word"),
    ],
)
def test_an_important_rule_outranks_an_inline_style(sheet, style, text):
    assert page(f"<style>{sheet}</style><p class=a style='{style}'>word").text == text


@given(
    st.lists(st.sampled_from(HIDING), min_size=1), st.sampled_from(["color:", "font:0", "top:x"])
)
def test_an_invalid_declaration_changes_nothing(styles, invalid):
    style = ";".join(styles)
    assert parsed_styles[f"{style};{invalid}"] == parsed_styles[style]
