from testkit.browser import SENT, expect, go, settled, visit


def test_lists_page_and_filter(browser, busy):
    with visit(browser, busy) as page:
        go(page, "messages")
        expect(page.locator("tbody tr")).to_have_count(50)
        page.get_by_role("button", name="Show older").click()
        expect(page.locator("tbody tr")).to_have_count(SENT)
        page.get_by_text("Corrected").click()
        expect(page.locator("tbody tr")).to_have_count(2)
        go(page, "rules")
        page.locator(".card", has_text="wrongly flagged").get_by_role("link", name="GTUBE").click()
        settled(page, "Messages")
        expect(page.locator("tbody tr")).to_have_count(1)
