from itertools import count

from spamfilter.store import voting
from spamfilter.store.ledger import peek
from testkit.browser import PHONE, expect, go, settled, visit
from testkit.changes import ANN, BOB, open_message, press, undo
from testkit.daemon import letter, wait_until

_numbers = count(1)


def hits(record, to=BOB):
    return {hit.name for hit in record.verdict_for([to]).hits}


def listed(record):
    """Only the sender lists' hits: the models' may change as they follow an earlier test."""
    return {name for name in hits(record) if name.startswith("USER_IN_")}


def votes(site, identity):
    found = peek(site.folder / "state", lambda ledger: voting.votes(ledger, identity))
    return {vote.source: vote.spam for vote in found}


def copies(site, *message):
    """Further copies of a message, for waiting until the model file has followed a change."""
    for copy in _numbers:
        yield site.send(*message, copy=copy)


def flagged_for(site, name, subject):
    """Each gets a copy of their own, as from Postfix."""
    return [to for to in (ANN, BOB) if site.send(name, subject, (to,), next(_numbers)).spam]


def test_flagged_good_mail_is_found_by_name_and_put_right_in_three_clicks(browser, site):
    message = "Odile Marchetti", "The walrus survey", (BOB,)
    flagged = site.send(*message)
    site.send("Someone Else", "Lunch")
    assert flagged.spam
    with visit(browser, site) as page:
        page.evaluate("window.clicks = 0; addEventListener('click', () => clicks++, true)")
        page.get_by_role("link", name="Messages").click()
        settled(page, "Messages")
        page.keyboard.type("marchetti")
        expect(page.locator("tbody tr")).to_have_count(1)
        page.get_by_role("link", name="The walrus survey").click()
        press(page, "Mark as ham", f"Marked as ham for {BOB}.")
        assert page.evaluate("clicks") == 3
        expect(page.locator(".outcome")).to_contain_text("Really ham")
        assert votes(site, flagged.identity) == {f"spamd:{BOB}": False}

        again = copies(site, *message)
        freed = wait_until(lambda: not (it := next(again)).spam and it)
        assert "CORRECTED_HAM" in hits(freed)
        undo(page)
        expect(page.locator(".outcome")).not_to_contain_text("Really ham")
        expect(page.locator(".changes")).to_contain_text("Undone")
        assert votes(site, flagged.identity) == {}
        wait_until(lambda: next(again).spam)


def test_a_mark_counts_for_one_recipient_or_for_everyone(browser, site):
    message = "Tom Vance", "Hello again"
    missed = site.send(*message, (ANN, BOB))
    with visit(browser, site, viewport=PHONE) as page:
        open_message(page, missed)
        page.get_by_role("combobox").select_option(ANN)
        press(page, "Mark as spam", f"Marked as spam for {ANN}.")
        wait_until(lambda: flagged_for(site, *message) == [ANN])
        page.get_by_role("combobox").select_option("everyone")
        press(page, "Mark as spam", "Marked as spam for everyone.")
        wait_until(lambda: flagged_for(site, *message) == [ANN, BOB])
        settled(page, "Why this was let through")
        press(page, "Unmark as spam", "The label is taken back for everyone.")
        assert votes(site, missed.identity) == {f"spamd:{ANN}": True}


def test_forgetting_in_try_leaves_a_users_correction(browser, site):
    rescued = site.send("Ruth Okafor", "A walrus again")
    with visit(browser, site) as page:
        open_message(page, rescued)
        press(page, "Mark as ham", "Marked as ham")
        go(page, "try")
        page.get_by_label("Message source").fill(site.hop.deliveries[-1].content.decode())
        page.get_by_role("button", name="Scan").click()
        page.get_by_role("button", name="Learn as spam").click()
        expect(page.locator(".summary")).to_contain_text("as spam, just now")
        page.get_by_role("button", name="Forget").click()
        expect(page.locator(".summary")).to_contain_text(f"as ham, just now, from spamd:{BOB}")
        assert votes(site, rescued.identity) == {f"spamd:{BOB}": False}
        go(page, "changes")
        latest = page.locator(".changes tbody tr").first
        expect(latest).to_contain_text("Took back the label on A walrus again for everyone")
        latest.get_by_role("button", name="Undo").click()
        expect(latest).to_contain_text("Undone")
        assert votes(site, rescued.identity) == {f"spamd:{BOB}": False, "dashboard": True}


def test_a_sender_is_blocked_then_allowed_and_each_is_undone(browser, site):
    message = "Weekly Digest", "News"
    first, again = site.send(*message, (ANN, BOB)), copies(site, *message)
    with visit(browser, site, refusals=True) as page:
        open_message(page, first)
        page.get_by_role("combobox").select_option(BOB)
        press(page, "Block sender", f"{first.sender} is blocked for {BOB}.")
        assert flagged_for(site, *message) == [BOB]
        assert listed(next(again)) == {"USER_IN_BLOCKLIST"}
        press(page, "Allow sender", "is allowed")
        assert not next(again).verdict_for([BOB]).spam
        assert first.sender in site.run("allow", "--list", text=True).stdout

        older = page.locator(".changes tr", has_text="Blocked ").last.get_by_role("button")
        older.click()
        expect(page.locator("#alert")).to_contain_text("Undo the later change first")
        undo(page)
        expect(page.get_by_role("button", name="Stop blocking sender")).to_be_visible()
        older.click()
        expect(page.get_by_role("button", name="Block sender", exact=True)).to_be_visible()
        assert not listed(next(again))


def test_held_mail_is_released_from_its_screen(browser, site):
    held = site.send("Tenzin Dorje", "Our yak")
    delivered = len(site.hop.deliveries)
    with visit(browser, site) as page:
        open_message(page, held)
        press(page, "Release", f"Released to {BOB}.")
        (released,) = site.hop.deliveries[delivered:]
        assert b"Subject: Our yak" in released.content
        expect(page.get_by_role("button", name="Release")).to_have_count(0)
        expect(page.locator(".outcome")).to_contain_text("Really ham")
        expect(page.locator(".changes tr", has_text="Released")).to_contain_text("Final")
        assert votes(site, held.identity) == {f"spamd:{BOB}": False}


def test_a_sender_that_would_list_everyone_is_not_offered(browser, site):
    raw = letter(name="wide").replace(b"<ann@example.org>", b"<*@example.org>")
    with visit(browser, site) as page:
        open_message(page, site.send_raw(raw))
        expect(page.get_by_role("button", name="Mark as spam")).to_be_visible()
        expect(page.get_by_role("button", name="sender")).to_have_count(0)
