import re

from testkit.browser import PHONE, expect
from testkit.daemon import GTUBE, letter, spamfilter

SMALLEST_LETTERS = """Math.min(...[...document.querySelectorAll("svg text")].map((text) =>
    parseFloat(getComputedStyle(text).fontSize) * text.ownerSVGElement.getScreenCTM().a))"""


def test_the_report_says_what_was_measured_and_can_be_read_on_a_phone(browser, tmp_path):
    for label, body in (("ham", b"Noon?"), ("spam", GTUBE)):
        (tmp_path / label).mkdir()
        for number in range(10):
            (tmp_path / label / str(number)).write_bytes(letter(body, f"{label}{number}"))
    report, ham, spam = (tmp_path / name for name in ("report.html", "ham", "spam"))
    spamfilter("evaluate", "--ham", ham, "--spam", spam, "--report", report, check=True)
    with browser.new_context(viewport=PHONE) as context:
        page = context.new_page()
        page.goto(report.as_uri())
        expect(page.locator("header")).to_contain_text(f"on the mail in {ham}, {spam}")
        expect(page.locator("header")).to_contain_text(re.compile(r"Measured on \d{4}-\d\d-\d\d"))
        expect(page.locator("body")).to_contain_text("1-ROCA is the chance that")
        assert page.evaluate(SMALLEST_LETTERS) >= 11
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
