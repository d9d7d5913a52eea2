import pytest

from testkit.browser import (
    DESKTOP,
    FILE_NAME,
    MARKUP,
    PHONE,
    SENT,
    VIEWS,
    expect,
    go,
    marked_up,
    settled,
    visit,
)


@pytest.mark.parametrize(("viewport", "scheme"), [(DESKTOP, "light"), (PHONE, "dark")])
@pytest.mark.parametrize("state", ["empty", "busy"])
def test_every_view_shows(browser, request, state, viewport, scheme):
    daemon = request.getfixturevalue(state)
    with visit(browser, daemon, viewport=viewport, color_scheme=scheme) as page:
        assert "token" not in page.url
        for path in [*VIEWS, "?period=month", "?period=hour"]:
            go(page, path)
        assert page.locator("#tabs").evaluate("tabs => tabs.scrollWidth <= tabs.clientWidth")
        expect(page.locator("canvas")).to_have_count(4)
        health = "Waiting for mail" if state == "empty" else "Mail is flowing"
        expect(page.locator(".health")).to_contain_text(health)
        if state == "busy":
            go(page, f"messages/{SENT}", "Why this was flagged")


def test_markup_from_mail_stays_text(browser, busy):
    with visit(browser, busy) as page:
        go(page, "messages")
        row = page.locator("tbody tr").first
        for text in (MARKUP, "\\u202egnp.exe", "<s id=injected>", "Really ham"):
            expect(row).to_contain_text(text)
        row.get_by_role("link").click()
        settled(page, "Why this was flagged")
        expect(page.locator(".summary")).to_contain_text("<u id=injected>")
        expect(page.locator(".points")).to_contain_text("GTUBE")
        go(page, "learning")
        expect(page.locator(".folders")).to_contain_text(FILE_NAME)
        expect(page.locator(".latest")).to_contain_text(MARKUP)
        go(page, "try")
        file = {"name": FILE_NAME, "mimeType": "message/rfc822", "buffer": marked_up()}
        page.get_by_label("Choose a file").set_input_files(file)
        expect(page.locator(".summary")).to_contain_text(
            "onerror=alert(1)><script>alert(2)<script>"
        )
        expect(page.locator(".trial")).to_contain_text(FILE_NAME)
        settled(page, "Try a message")


def test_a_message_is_found_and_explained_by_keyboard_alone(browser, busy):
    def tab_to(selector):
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab does not reach {selector}")

    with visit(browser, busy) as page:
        tab_to('[href="#/messages"]')
        page.keyboard.press("Enter")
        settled(page, "Messages")
        expect(page.get_by_role("searchbox")).to_be_focused()
        page.keyboard.type("id:<1@example.org>\n")
        expect(page.locator("tbody tr")).to_have_count(1)
        tab_to("tbody a")
        page.keyboard.press("Enter")
        settled(page, "Why this was let through")
        *points, score = (
            float(text.replace("−", "-")) for text in page.locator("td.amount").all_inner_texts()
        )
        assert sum(points) == pytest.approx(score)
        page.go_back()
        expect(page.get_by_role("searchbox")).to_have_value("id:<1@example.org>")
        go(page, "?period=day")
        tab_to(".plot")
        page.keyboard.press("End")
        expect(page.locator(".legend").first).to_contain_text(" to ")
