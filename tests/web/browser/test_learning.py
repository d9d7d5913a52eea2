from testkit.browser import expect, go, visit
from testkit.daemon import Daemon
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
        assert daemon.get("/healthz") == (200, "degraded: spamfilter_cluster\n")
