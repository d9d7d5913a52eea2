from testkit.browser import expect, go, visit
from testkit.daemon import Daemon, letter


def test_a_pasted_message_is_explained_learned_and_forgotten(browser, tmp_path):
    with Daemon(tmp_path) as daemon, visit(browser, daemon) as page:
        go(page, "try")
        page.get_by_label("Message source").fill(letter().decode())
        page.get_by_role("button", name="Scan").click()
        expect(page.locator(".outcome")).to_contain_text("Ham")
        page.get_by_role("button", name="Learn as spam").click()
        expect(page.locator(".summary")).to_contain_text("as spam, just now")
        assert daemon.metric("spamfilter_learned_messages", label="spam") == 1
        page.get_by_role("button", name="Forget").click()
        expect(page.locator(".notice")).to_contain_text("Forgotten")
        assert daemon.metric("spamfilter_learned_messages") == 0
