"""What the dashboard and /healthz say while mail does not get through."""

import smtplib
from contextlib import suppress

import pytest

from spamfilter.demo.ports import free_port
from testkit.browser import expect, figure, go, send, visit
from testkit.daemon import GTUBE, Daemon, letter, wait_until
from testkit.next_hop import NextHop

TROUBLE = "The next hop is not taking mail"


def offer(daemon, raw):
    with suppress(smtplib.SMTPDataError):
        send(daemon, raw)


@pytest.mark.parametrize(
    ("reply", "title"),
    [("451 4.3.0 Later", "This was deferred"), ("554 5.7.1 No", "This was refused")],
)
def test_a_hop_that_takes_nothing_is_a_fault_until_it_does(browser, tmp_path, hop, reply, title):
    with Daemon(tmp_path, smtp={"next_hop": hop.address}) as daemon, visit(browser, daemon) as page:
        hop.on(".", reply)
        for name in "123":
            offer(daemon, letter(name=name))
        expect(page.locator(".health .fault")).to_contain_text(TROUBLE)
        expect(page.locator(".health")).not_to_contain_text("Mail is flowing")
        assert daemon.get("/healthz") == (200, "degraded: spamfilter_next_hop_down\n")
        expect(figure(page, "Messages")).to_have_text("3")
        go(page, "messages/3", title)
        expect(page.locator(".summary")).to_contain_text(reply)

        hop.behave()
        send(daemon, letter(name="4"))
        go(page, "")
        expect(page.locator(".health")).to_contain_text("Mail is flowing")
        expect(page.locator(".health .fault")).to_have_count(0)
        assert daemon.get("/healthz") == (200, "ok\n")


def test_a_retry_is_no_new_mail(browser, tmp_path, hop):
    with Daemon(tmp_path, smtp={"next_hop": hop.address}) as daemon, visit(browser, daemon) as page:
        hop.on(".", "451 4.3.0 Later", times=3)
        for _ in range(4):
            offer(daemon, letter())
        send(daemon, letter(GTUBE, "last"))
        expect(figure(page, "Flagged as spam")).to_have_text("50%")
        expect(figure(page, "Messages")).to_have_text("2")
        go(page, "messages")
        expect(page.locator("tbody tr")).to_have_count(2)
        expect(page.locator("tbody")).not_to_contain_text("Deferred")


def test_a_hop_that_is_down_at_the_start_shows_until_it_is_back(browser, tmp_path):
    port = free_port()
    with (
        Daemon(tmp_path, smtp={"next_hop": f"127.0.0.1:{port}"}) as daemon,
        visit(browser, daemon) as page,
    ):
        expect(page.locator(".health .fault")).to_contain_text("cannot be reached")
        assert "next_hop_down" in daemon.get("/healthz")[1]
        with NextHop(port=port):
            expect(page.locator(".health .fault")).to_have_count(0)
            wait_until(lambda: daemon.get("/healthz") == (200, "ok\n"))


def test_spam_that_we_refused_is_headed_so(browser, tmp_path, hop):
    settings = {
        "smtp": {"next_hop": hop.address, "before_queue": True},
        "policy": {"reject_above": 15},
    }
    with Daemon(tmp_path, **settings) as daemon, visit(browser, daemon) as page:
        offer(daemon, letter(GTUBE))
        go(page, "messages")
        expect(page.locator("tbody .tag")).to_have_text("Refused")
        go(page, "messages/1", "This was refused")
