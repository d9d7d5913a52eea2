"""The record of changes, under Manage."""

from testkit import changes
from testkit.browser import expect, go, visit
from testkit.changes import open_message, press


def test_changes_are_undone_newest_first_even_after_a_restart(browser, tmp_path):
    with changes.site(tmp_path) as site, visit(browser, site, refusals=True) as page:
        for threshold in (7, 10, 7):
            go(page, f"what-if?threshold={threshold}")
            press(page, f"Apply {threshold}", f"The threshold is now {threshold}.")
        go(page, "changes")
        site.stop()
        site.start()
        buttons = page.get_by_role("button", name="Undo")
        buttons.last.click()  # its value is in force again, but by a later change
        expect(page.locator("#alert")).to_contain_text("Undo the later change first")
        for left in (2, 1, 0):
            buttons.first.click()
            expect(buttons).to_have_count(left)
        assert site.send("Five", "Hello").detail.verdict.threshold == 5


def test_a_hidden_subject_is_not_called_missing(browser, tmp_path):
    with changes.site(tmp_path) as site, visit(browser, site) as page:
        open_message(page, site.send("Ines Kaur", "Private"))
        press(page, "Mark as spam", "Marked as spam")
        assert site.reload(history={"subjects": False})
        go(page, "changes")
        expect(page.locator(".changes")).to_contain_text("Marked (subject not kept) as spam")
