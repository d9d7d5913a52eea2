from testkit.browser import expect, go, visit
from testkit.daemon import Daemon
from testkit.mailboxes import make_maildir
from testkit.redis import Redis


def test_a_cluster_shows_its_nodes_and_the_loss_of_redis(browser, tmp_path):
    with (
        Redis(tmp_path / "redis") as redis,
        Daemon(tmp_path, cluster={"redis": redis.url, "name": "<b id=injected>"}) as daemon,
        visit(browser, daemon) as page,
    ):
        go(page, "learning")
        expect(page.locator(".card", has_text="Cluster")).to_contain_text("<b id=injected> in sync")
        assert daemon.metric("spamfilter_cluster_reachable") == 1
        assert daemon.metric("spamfilter_cluster_node_behind_changes", node="<b id=injected>") == 0
        redis.kill()
        go(page, "")
        expect(page.locator(".health")).to_contain_text("The cluster cannot be reached")
        assert daemon.metric("spamfilter_cluster_reachable") == 0
        assert "spamfilter_cluster" in daemon.get("/healthz")[1].split()


def test_every_folder_can_be_reached_by_its_name_and_a_bad_file_is_named(browser, tmp_path):
    box = make_maildir(tmp_path / "ann/Maildir")
    for name in ("Entw&APw-rfe alt", *(f"Project {number}" for number in range(30))):
        make_maildir(box / f".{name}")
    (tmp_path / "spam").mkdir()
    (tmp_path / "spam/holiday.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(100))
    learning = {"maildirs": [str(box)], "spam": [str(tmp_path / "spam")]}
    with Daemon(tmp_path, learning=learning) as daemon, visit(browser, daemon) as page:
        go(page, "learning")
        rows = page.locator(".folders tbody tr")
        expect(page.locator(".foot")).to_contain_text("12 of 33 folders")
        page.get_by_role("button", name="Show more").click()
        expect(rows).to_have_count(33)
        page.get_by_role("searchbox").fill("entwurfe")
        expect(rows).to_have_count(1)
        expect(rows).to_contain_text("Entwürfe alt")
        expect(page.locator(".card", has_text="Skipped files")).to_contain_text("holiday.png")
