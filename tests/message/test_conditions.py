import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter.message.html.css_conditions import EVERYWHERE, NOWHERE, ON_DESKTOP, reach_of
from testkit import needs
from testkit.pages import page

ALWAYS = [
    "@media screen",
    "@MEDIA All",
    "@media",
    "@media only screen",
    "@media not print",
    "@media print, screen",
    "@media (min-width:0)",
    "@media(min-width: 1px)",
    "@media screen and (min-width:10em) and (max-width:9999px)",
    "@media (width >= 100px)",
    "@media (1px < height <= 9999px)",
    "@media not all and (max-width:1px)",
    "@media not (max-width:1px)",
    "@media ((max-width:1px) or (color))",
    "@supports (display:block)",
    "@supports (display: grid) and (not (not (color:red)))",
]
ON_A_DESKTOP = [
    "@media (min-width:600px)",
    "@media (width:1280px)",
    "@media (prefers-color-scheme:light)",
    "@media (hover:hover)",
    "@media screen and (-webkit-min-device-pixel-ratio:0)",
    "@supports not (made:up)",
    "@layer base",
]
NEVER = [
    "@media print",
    "@media not screen",
    "@media yahoo",
    "@media screen and",
    "@media screen (color)",
    "@media only screen and (max-width:600px)",
    "@media (min-width:9999px)",
    "@media (prefers-color-scheme:dark)",
    "@media print and (min-width:0)",
    "@supports not (display:block)",
    "@supports display:block",
    "@keyframes a",
]
BODY = "<p class=f>filler <b>words</b></p><p>seen"


def read(sheets):
    message = page(sheets + BODY)
    return message.text, message.html.hidden_text


def expected(prelude):
    if prelude in ALWAYS:
        return "seen", "filler\nwords"
    # What another screen may show is read last, and is not held against the sender.
    return "seen\nfiller words" if prelude in ON_A_DESKTOP else "filler words\nseen", ""


@pytest.mark.parametrize("prelude", ALWAYS + ON_A_DESKTOP + NEVER)
def test_a_rule_holds_where_its_condition_does(prelude):
    assert read(f"<style>{prelude}{{a{{color:red}}.f{{display:none}}}}</style>") == expected(
        prelude
    )
    if prelude.lower().startswith("@media"):
        assert read(f"<style media='{prelude[6:]}'>.f{{display:none}}</style>") == expected(prelude)


@pytest.mark.parametrize(
    ("sheet", "hidden"),
    [
        ("@media all{@supports (display:flex){.f{display:none}}}", True),
        ("@media print{@media all{.f{display:none}}}", False),
        ("@media all{@media print{a{b:c}}.f{display:none}}", True),
        ("@import 'a';@media print{}@font-face{a:b}@media all{.f{display:none}}", True),
        ("@media print{a{b:c}</style><style>.f{display:none}", True),
        (".f{display:none}@media screen{.f{display:block}}", False),
        (".f{display:none}@media (min-width:600px){.f{display:block}}", False),
        ("@media screen{.f{display:none}}.f{display:block}", False),
    ],
)
def test_conditions_nest_and_later_rules_win(sheet, hidden):
    assert read(f"<style>{sheet}</style>") == expected(ALWAYS[0] if hidden else NEVER[0])


def test_a_browser_agrees():
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        needs.missing("playwright")
    preludes = ALWAYS + ON_A_DESKTOP + NEVER
    markup = "".join(
        f"<style>{prelude}{{#p{at}{{display:none}}}}</style><p id=p{at}>{at}</p>"
        for at, prelude in enumerate(preludes)
    )
    with sync_playwright() as playwright:
        apart = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = playwright.chromium.launch(executable_path=needs.program("chromium"), args=apart)
        for width, hiding in ((320, ALWAYS), (3840, ALWAYS), (1280, ALWAYS + ON_A_DESKTOP)):
            tab = browser.new_page(viewport={"width": width, "height": 720})
            tab.set_content(markup)
            shown = [preludes[int(at)] for at in tab.inner_text("body").split()]
            assert not set(shown) & set(hiding)
        assert shown == NEVER


WORDS = "( ) , not and or only screen print width min-width: < >= = 1px 5 color \1 ".split(" ")  # noqa: SIM905


@given(st.sampled_from(["@media ", "@supports "]), st.lists(st.sampled_from([*WORDS, " "])))
def test_any_condition_is_read(rule, words):
    assert reach_of[rule + "".join(words)] in (NOWHERE, ON_DESKTOP, EVERYWHERE)
