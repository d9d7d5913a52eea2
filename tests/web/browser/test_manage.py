"""The views of the quarantine, of one mailbox and of outgoing mail."""

from contextlib import closing

from spamfilter.config import load
from spamfilter.web.views.outgoing import open_logins
from testkit.browser import MARKUP, PHONE, expect, figure, go, settled, visit
from testkit.changes import ANN, BOB, press, undo


def test_held_mail_is_found_released_to_one_recipient_and_deleted(browser, site):
    site.send("Herd One", f"yak wool {MARKUP}", (ANN, BOB))
    site.send("Herd Two", "yak milk")
    delivered = len(site.hop.deliveries)
    with visit(browser, site, viewport=PHONE, refusals=True) as page:
        page.get_by_role("link", name="Manage").click()
        settled(page, "Quarantine")
        page.get_by_role("searchbox").fill("WOOL")
        held = page.locator(".held > li")
        expect(held).to_have_count(1)
        held.locator("summary").click()
        expect(held).to_contain_text(MARKUP)
        expect(held.locator(".tests")).to_contain_text("Names a yak")
        settled(page, "Quarantine")

        go(page, f"quarantine?q=wool&to={ANN}")
        site.hop.on("RCPT", "451 4.3.0 Not now", times=1)
        page.get_by_role("button", name="Release").click()
        expect(page.locator("#alert")).to_contain_text(f"still held for {ANN}: 451")
        press(page, "Release", f"Released to {ANN}.")
        assert [it.recipients for it in site.hop.deliveries[delivered:]] == [
            [f"RCPT TO:<{ANN}>".encode()]
        ]
        go(page, "quarantine?q=wool")
        expect(held.locator("summary")).not_to_contain_text(ANN)
        page.get_by_role("button", name="Delete").click()
        press(page, "Delete for good", "Deleted.")
        listed = site.run("quarantine", "list", text=True).stdout
        assert "milk" in listed and "wool" not in listed


def test_a_mailbox_shows_its_own_settings_mail_and_lists(browser, site):
    cy = "cy@example.net"
    site.send("Club", "The walrus club", ("cy+club@example.net",))
    site.send("Other", "For somebody else", ("lucy@example.net",))
    with visit(browser, site) as page:
        go(page, "mailboxes")
        page.get_by_role("searchbox").fill(cy)
        page.get_by_role("link", name=cy, exact=True).click()
        settled(page, cy)
        expect(figure(page, "Threshold")).to_have_text("20")
        expect(figure(page, "Held above")).to_have_text("30")
        expect(page.locator(".messages .subject a")).to_have_text(["The walrus club"])
        expect(page.locator(".messages .badge")).to_have_text("Ham")
        page.get_by_label("Sender", exact=True).fill("pest.example")
        press(page, "Block", "pest.example is blocked.")
        assert cy in site.run("block", "--list", text=True).stdout
        press(page, "Remove", "Removed.")
        undo(page)
        expect(page.locator(".records tbody tr")).to_contain_text("pest.example")
        go(page, "mailboxes/100%", "Mailbox")


def test_a_stopped_login_shows_and_is_let_send_again(browser, site):
    with closing(open_logins(load(site.config))) as logins, visit(browser, site) as page:
        logins.admit("quiet", 1, None)
        assert [logins.admit(MARKUP, 8, None).state for _ in "12"] == ["active", "limited"]
        go(page, "outgoing")
        rows = page.locator("tbody tr")
        expect(rows).to_contain_text([f"{MARKUP}", "quiet"])
        expect(rows.first).to_contain_text("Limited8 of 10")
        page.get_by_role("button", name="Let it send").click()
        press(page, "Set its counts to zero", "can send again.")
        assert logins.admit(MARKUP, 8, None).state == "active"
        go(page, "changes")
        expect(page.locator(".changes tbody tr").first).to_contain_text(f"Let {MARKUP} send again")
