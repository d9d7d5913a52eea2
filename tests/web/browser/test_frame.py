import os
import signal

import pytest

from spamfilter.web.secret import ensure_token
from testkit.browser import (
    SENT,
    expect,
    figure,
    go,
    send,
    settled,
    status,
    visit,
)
from testkit.daemon import Daemon, letter, wait_until


def test_without_the_link_only_counts_show_until_the_token_is_given(browser, busy):
    with visit(browser, busy, signed_in=False) as page:
        expect(figure(page, "Messages")).to_have_text(str(SENT))
        go(page, "messages", "Sign in")
        page.get_by_label("Token").fill(ensure_token(busy.folder / "state"))
        page.keyboard.press("Enter")
        settled(page, "Messages")
        page.get_by_role("button", name="Sign out").click()
        settled(page, "Sign in")


@pytest.fixture
def daemon(tmp_path, hop):
    with Daemon(tmp_path, smtp={"next_hop": hop.address}) as daemon:
        send(daemon, letter())
        wait_until(lambda: status(daemon)["verdicts"])
        yield daemon


def test_an_outage_shows_until_it_ends_and_the_view_then_recovers(browser, daemon):
    with visit(browser, daemon, refusals=True) as page:
        alert = page.locator("#alert")
        daemon.stop()
        expect(alert).to_contain_text("does not answer")
        expect(page.locator(".health")).to_be_hidden()
        page.get_by_role("link", name="Rules").click()
        expect(page.locator("h1")).to_have_text("Rules")
        daemon.start()
        expect(page.get_by_role("searchbox")).to_be_visible()
        go(page, "messages")

        page.locator("tbody tr").hover()
        daemon.stop()
        expect(alert).to_be_visible()
        with page.expect_event("requestfailed", lambda request: "q=lunch" in request.url):
            page.get_by_role("searchbox").fill("lunch")
        for _ in range(3):  # longer than the list waits between its refreshes
            page.wait_for_event("requestfailed", lambda request: "access" in request.url)
            assert alert.is_visible()
        daemon.start()
        expect(page.locator(".foot")).to_contain_text("1 message")
        expect(page.get_by_role("searchbox")).to_have_value("lunch")
        settled(page, "Messages")


def test_a_freeze_shows_and_is_followed_by_no_long_pause(browser, daemon):
    with visit(browser, daemon) as page:
        page.clock.install()
        page.reload()
        expect(figure(page, "Messages")).to_have_text("1")
        os.killpg(daemon.process.pid, signal.SIGSTOP)
        try:
            expect(page.locator("#alert")).to_contain_text("does not answer")
            page.clock.fast_forward(50_000)
        finally:
            os.killpg(daemon.process.pid, signal.SIGCONT)
        send(daemon, letter(name="2"))
        expect(figure(page, "Messages")).to_have_text("2")
        settled(page, "Overview")


def test_mail_leaves_the_screen_with_the_sign_in(browser, daemon):
    with visit(browser, daemon, refusals=True) as page:
        page.goto("#/messages/1")
        expect(page.locator("main")).to_contain_text("Lunch")
        token = ensure_token(daemon.folder / "state", renew=True)
        settled(page, "Sign in")
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.locator("main")).to_contain_text("Lunch")
        daemon.stop()
        page.get_by_role("button", name="Sign out").click()
        expect(page.locator("h1")).to_have_text("Sign in")
        assert "Lunch" not in page.content()


def test_the_explanation_of_a_dead_link_stays(browser, empty):
    with visit(browser, empty, signed_in=False, refusals=True) as page:
        page.goto("#token=of-another-day")
        for _ in range(3):
            page.wait_for_event("requestfinished", lambda request: "overview" in request.url)
        assert "no longer works" in page.locator("#alert:visible").inner_text()
        go(page, "messages", "Sign in")


def test_back_returns_to_the_same_place(browser, busy):
    with visit(browser, busy) as page:
        go(page, "messages")
        link = page.locator("tbody a").nth(40)
        for back in (page.go_back, page.get_by_role("link", name="Back").click):
            link.scroll_into_view_if_needed()
            top = page.evaluate("scrollY")
            link.click()
            expect(page.locator(".summary")).to_be_visible()
            back()
            settled(page, "Messages")
            expect(link).to_be_focused()
            assert page.evaluate("scrollY") == top > 0
