"""Three real daemons, taught and sent mail while Redis is in trouble."""

import itertools
import json
import smtplib
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

from spamfilter import config
from spamfilter.cluster import report
from spamfilter.message.identity import identify
from spamfilter.store.ledger import learned_counts, mistake_counts
from testkit.daemon import Daemon, letter, wait_until
from testkit.lessons import mail, maildir
from testkit.nodes import agree, learner
from testkit.redis import Cable, Redis


@contextmanager
def daemons(folder, hop, clusters, **last):
    """A daemon for each `cluster` section. The last one also gets the settings `last`."""
    with ExitStack() as stack:
        made = [
            Daemon(
                folder / f"n{at}", smtp={"next_hop": hop.address}, cluster={"name": f"n{at}", **c}
            )
            for at, c in enumerate(clusters)
        ]
        made[-1].configure(**last)
        with ThreadPoolExecutor() as pool:
            list(pool.map(stack.enter_context, made))
        yield made
        for daemon in made:
            assert "Traceback" not in daemon.log, daemon.log[-4000:]


def state(daemon):
    return daemon.folder / "state"


def send(daemon, message):
    with smtplib.SMTP(*daemon.smtp) as client:
        client.sendmail("ann@example.org", "bob@example.net", message)


class Load:
    """Each node is sent mail and taught new lessons until the block ends."""

    def __init__(self, nodes, hop):
        self.nodes, self.hop = nodes, hop
        self.done = [0] * len(nodes)
        self._numbers, self._stop = itertools.count(), threading.Event()
        self._pool = ThreadPoolExecutor()

    def __enter__(self):
        self._work = [self._pool.submit(self._run, at) for at in range(len(self.nodes))]
        self.go_on()
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._pool.shutdown()
        for work in self._work:
            work.result()

    def go_on(self):
        """Returns when every node has had some more."""
        goals = [count + 3 for count in self.done]
        wait_until(
            lambda: all(map(int.__ge__, self.done, goals)) or any(w.done() for w in self._work)
        )

    def check(self):
        states, total = [*map(state, self.nodes)], sum(self.done)
        wait_until(lambda: agree(*states), "agreement")
        assert [sum(learned_counts(each).values()) for each in states] == [total] * len(states)
        assert len(self.hop.deliveries) == total
        assert all(b"X-Spam-Score: " in each.content for each in self.hop.deliveries)

    def _run(self, at):
        node = self.nodes[at]
        with learner(config.load(node.config)) as teacher:
            while not self._stop.wait(0.1):
                number = next(self._numbers)
                send(node, letter(name=number))
                spam = bool(number % 2)
                teacher.writer.apply(
                    [teacher.complete(teacher.draft(mail(number, spam), spam, "x"))]
                )
                self.done[at] += 1


def all_heard(nodes):
    found = [report.saved(state(node)) for node in nodes]
    return all(r and r.reachable and [n.state for n in r.nodes].count("silent") == 0 for r in found)


@pytest.mark.parametrize("server", ["redis-server", "valkey-server"], indirect=True)
def test_a_killed_an_emptied_and_a_cut_off_redis_lose_nothing(tmp_path, server, hop):
    with Cable(server) as cable:
        urls = [server.url, server.url, f"{cable.url}?socket_timeout=1.5"]
        with daemons(tmp_path, hop, [{"redis": url} for url in urls]) as nodes:
            with Load(nodes, hop) as load:
                server.client.save()
                load.go_on()
                server.kill()
                load.go_on()
                wait_until(lambda: not report.saved(state(nodes[0])).reachable)
                assert nodes[0].get("/healthz")[0] == 200
                server.start()
                wait_until(lambda: all_heard(nodes))
                load.go_on()
                server.client.flushall()
                load.go_on()
                cable.cut = True
                wait_until(lambda: not report.saved(state(nodes[2])).reachable)
                load.go_on()
                cable.cut = False
                load.go_on()
            load.check()


@pytest.mark.parametrize("program", ["redis-server", "valkey-server"])
def test_a_sentinel_failover_loses_nothing(tmp_path, hop, program):
    with ExitStack() as stack:

        def start(name, *lines, **how):
            return stack.enter_context(Redis(tmp_path / name, *lines, program=program, **how))

        master = start("master")
        replica = start("replica", f"replicaof 127.0.0.1 {master.port}")
        wait_until(lambda: replica.client.info("replication")["master_link_status"] == "up")
        sentinel = start(
            "sentinel",
            f"sentinel monitor mail 127.0.0.1 {master.port} 1",
            "sentinel down-after-milliseconds mail 2000",
            "sentinel failover-timeout mail 3000",
            sentinel=True,
        )
        wait_until(lambda: sentinel.client.sentinel_master("mail")["num-slaves"])
        cluster = {"redis": "redis://mail/0", "sentinels": [f"127.0.0.1:{sentinel.port}"]}
        nodes = stack.enter_context(daemons(tmp_path, hop, [cluster] * 3))
        with Load(nodes, hop) as load:
            master.kill()
            wait_until(lambda: sentinel.client.sentinel_master("mail")["port"] == replica.port)
            wait_until(lambda: all_heard(nodes))
            load.go_on()
        load.check()


def test_two_mx_hosts_and_a_mailbox_host(tmp_path, server, hop):
    """Mail that an MX called ham is put into Junk on the mailbox host, which scans nothing."""
    box = maildir(tmp_path / "Maildir", [])
    maildir(box / ".Junk", [])
    clusters = [{"redis": server.url}, {"redis": server.url, "keep_verdicts": False}]
    learning = {"smtp": {"enabled": False}, "learning": {"maildirs": [str(box)]}}
    with daemons(tmp_path, hop, [*clusters, clusters[0]], **learning) as nodes:
        missed = mail(1, spam=True).replace(b"\n", b"\r\n")
        send(nodes[0], missed)
        delivered = hop.deliveries[-1].content
        assert b"X-Spam-Flag" not in delivered
        with learner(config.load(nodes[2].config)) as teacher:
            wait_until(lambda: teacher.recorded(identify(missed)), "the verdict")
        (box / ".Junk/new" / f"{time.time():.0f}.host").write_bytes(delivered)

        def flagged(node):
            send(node, missed)
            return b"X-Spam-Flag: YES" in hop.deliveries[-1].content

        wait_until(lambda: flagged(nodes[1]) and flagged(nodes[0]), "the new verdict")
        assert mistake_counts(state(nodes[1])) == {"ham": 0, "spam": 1}

        def shown():
            found = json.loads(nodes[1].run("status", "--json").stdout)["cluster"]["nodes"]
            return [(node["name"], node["state"], node["spam"]) for node in found]

        wait_until(lambda: shown() == [(f"n{at}", "in step", 1) for at in range(3)])
        assert b"n1 (this node): in sync" in nodes[1].run("status").stdout
        behind = "spamfilter_cluster_node_behind_changes"
        wait_until(lambda: [nodes[0].metric(behind, node=f"n{at}") for at in range(3)] == [0] * 3)
        assert nodes[0].reload()
        assert nodes[1].run("forget", next((box / ".Junk/new").iterdir())).returncode == 0
        wait_until(lambda: not flagged(nodes[0]), "the old verdict")
