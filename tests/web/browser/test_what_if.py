import json

from testkit.browser import expect, figure, go, send, visit
from testkit.changes import press, undo
from testkit.daemon import Daemon, letter
from testkit.next_hop import NextHop


def test_the_slider_shows_which_known_mail_would_flip(browser, tmp_path):
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules/own.yaml").write_text("SAYS_NOON: {body: [noon], points: 3, description: x}")
    (tmp_path / "mail").write_bytes(letter())
    with (
        NextHop() as hop,
        Daemon(tmp_path, smtp={"next_hop": hop.address}) as daemon,
        visit(browser, daemon) as page,
    ):
        send(daemon, letter())
        expect(figure(page, "Messages")).to_have_text("1")  # with no reload
        daemon.run("train", "--spam", tmp_path / "mail", check=True)
        expect(figure(page, "Spam missed")).to_have_text("100%")
        go(page, "what-if")
        expect(figure(page, "Spam missed")).to_have_text("1")
        page.get_by_role("slider").press("Home")
        expect(figure(page, "Spam missed")).to_contain_text("1 fewer")
        expect(page.locator("tbody tr")).to_contain_text("Lunch")


def test_a_threshold_is_applied_and_undone(browser, site):
    with visit(browser, site) as page:
        go(page, "what-if")
        page.get_by_role("spinbutton", name="Threshold").fill("7")
        press(page, "Apply 7", "The threshold is now 7.")
        assert site.send("Seven", "Hello").detail.verdict.threshold == 7
        for _ in range(30):
            page.get_by_role("slider").press("ArrowLeft")
        press(page, "Apply 4", "The threshold is now 4.")
        expect(page.locator(".reading")).to_contain_text("over the 5 of the settings file")
        assert "threshold is 4, set in the dashboard" in site.run("status", text=True).stdout
        assert json.loads(site.get("/dashboard/overview")[1])["threshold"] == 4
        undo(page)
        page.locator(".changes").get_by_role("button", name="Undo").click()
        expect(page.locator(".reading")).to_contain_text("This is the threshold in force.")
        assert site.send("Five", "Hello").detail.verdict.threshold == 5


def test_every_flip_is_listed_and_lost_ham_is_marked_as_harm(browser, tmp_path, hop):
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules/own.yaml").write_text(
        "LUNCH: {header: {subject: [lunch]}, points: 3, description: x}"
    )
    (tmp_path / "mail").write_bytes(letter(name="0"))
    with Daemon(tmp_path, smtp={"next_hop": hop.address}) as daemon, visit(browser, daemon) as page:
        send(daemon, *(letter(name=str(number)) for number in range(60)))
        expect(figure(page, "Messages")).to_have_text("60")
        daemon.run("train", "--ham", tmp_path / "mail", check=True)
        go(page, "what-if?threshold=0.5")
        expect(figure(page, "Ham wrongly flagged").locator(".fault")).to_have_text("1 more")
        expect(page.locator("main")).to_contain_text("60 messages would become spam")
        page.get_by_role("button", name="Show older").click()
        expect(page.locator("tbody tr")).to_have_count(60)
        expect(page.locator("tbody .fault")).to_have_text(["Good mail lost"])
        page.locator("tbody a").last.click()
        expect(page.locator(".summary")).to_be_visible()
        page.go_back()
        expect(page.get_by_role("spinbutton", name="Threshold")).to_have_value("0.5")
        expect(page.locator("tbody a").nth(59)).to_be_focused()
        page.get_by_role("radiogroup").get_by_text("Known ham").click()
        expect(page.locator("tbody tr")).to_have_count(1)
