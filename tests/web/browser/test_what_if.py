from testkit.browser import expect, figure, go, send, visit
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
