"""Size, time, connections and memory: past each limit the answer is quick and clear."""

import resource
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from spamfilter.listeners import backpressure, base
from spamfilter.listeners.backpressure import BufferQuota
from testkit.daemon import Daemon, peak_memory, wait_until
from testkit.dialogue import ENVELOPE, MESSAGE, Dialogue
from testkit.next_hop import NextHop

HELLO = "S: 220\nC: EHLO mx.example.org\nS: 250"
MAIL = ENVELOPE + MESSAGE + "S: 250"
MIB = 1 << 20


def content(size):
    return f"\nC: {'x' * (size - 2)}\nC: .\n"


def test_the_size_limit_is_the_next_hops(start):
    site = start(NextHop(["SIZE 5000"]))
    client = site.connect()
    client.expect(ENVELOPE + content(5001) + "S: 552 5.3.4" + ENVELOPE + content(4900) + "S: 250")
    assert len(site.hop.deliveries) == 1


def test_mail_that_only_our_headers_make_too_large_is_not_bounced(start):
    site = start(NextHop(["SIZE 5000"]))
    site.hop.on(".", "552 5.3.4 Too large")
    site.connect().expect(ENVELOPE + content(5000) + "S: 452 4.3.4")


def test_our_own_size_limit_is_exact(start):
    client = start(max_size_mb=1).connect()
    client.expect(f"C: MAIL FROM:<> SIZE={MIB + 1}\nS: 552")
    client.expect(ENVELOPE + content(MIB + 1) + "S: 552" + ENVELOPE + content(MIB) + "S: 250")


@pytest.mark.parametrize("script", ["C: NOOP\nS: 250", ENVELOPE], ids=["idle", "in DATA"])
def test_a_stalled_client_is_sent_away(start, script):
    site = start(client_timeout=1)
    site.connect().expect(script + "\nS: 421 4.4.2\nS: EOF")
    wait_until(lambda: not site.hop.open)
    assert not site.hop.deliveries


def test_a_client_that_never_reads_is_dropped(start):
    site = start(client_timeout=0.5)
    client = site.connect()
    with pytest.raises(ConnectionError):
        for _ in range(10_000):
            client.send(b"EHLO a\r\n" * 10_000)
    wait_until(lambda: not site.proxy.listener.tasks)


@pytest.fixture
def crowded(start, monkeypatch):
    """A proxy with a budget of 1 MiB, and a client that has stalled in a larger message."""
    monkeypatch.setattr(backpressure, "MAX_HELD", MIB)
    site = start()
    site.stalled = site.connect()
    site.stalled.expect(f"{ENVELOPE}\nC: {'x' * 2 * MIB}")
    wait_until(lambda: BufferQuota.over_budget)
    yield site
    wait_until(
        lambda: (BufferQuota.held, BufferQuota.over_budget, BufferQuota.waiting) == (0, None, {})
    )


def test_large_mail_waits_for_memory_while_small_mail_passes(crowded, monkeypatch):
    monkeypatch.setattr(backpressure, "WAIT_SECONDS", 600)
    monkeypatch.setattr(backpressure, "MAX_WAITING", 1)
    with ThreadPoolExecutor() as threads:
        large = threads.submit(crowded.connect().expect, ENVELOPE + content(3 * MIB) + "S: 250")
        wait_until(lambda: BufferQuota.waiting)
        client = crowded.connect()
        client.expect(f"C: MAIL FROM:<> SIZE={MIB}\nS: 452 4.3.1")
        client.expect(ENVELOPE + content(MIB) + "S: 452 4.3.1" + MAIL)
        assert not large.done()
        crowded.stalled.expect("C: .\nS: 250")
        large.result(60)


def test_large_mail_is_put_off_if_no_memory_comes(crowded, monkeypatch):
    monkeypatch.setattr(backpressure, "WAIT_SECONDS", 0.1)
    client = crowded.connect()
    client.expect(ENVELOPE + content(3 * MIB) + "S: 452 4.3.1")
    client.expect(ENVELOPE + content(MIB) + "S: 250")
    crowded.stalled.close()


def test_a_worker_holds_a_thousand_clients_and_turns_away_the_excess(tmp_path):
    base.Budget().fit_descriptors()  # for this process's own sockets
    patch = "from spamfilter.listeners import base; base.EVICT_IDLE_SECONDS = 1e6"
    (tmp_path / "sitecustomize.py").write_text(patch)
    env = {"PYTHONPATH": f"{tmp_path}:{Path.cwd()}"}
    with NextHop() as hop, Daemon(tmp_path, env, smtp={"next_hop": hop.address}) as daemon:
        (worker,) = daemon.children("worker")
        before = peak_memory(worker)
        with ExitStack() as stack:
            clients = [stack.enter_context(Dialogue(daemon.smtp)) for _ in range(1100)]
            codes = [client.reply()[:3] for client in clients]
            assert codes == ["220"] * base.MAX_CONNECTIONS + ["421"] * 76
            assert peak_memory(worker) - before < 20 * MIB
            clients[0].expect("C: EHLO mx.example.org\nS: 250" + MAIL)
        wait_until(lambda: Dialogue(daemon.smtp).reply().startswith("220"))


def test_many_large_messages_at_once_stay_under_the_memory_limit(tmp_path):
    message = b"Subject: large\r\n\r\n" + (b"x" * 99_998 + b"\r\n") * 250 + b".\r\n"

    def send(client):
        client.send(message)
        return client.reply()[:3]

    with NextHop() as hop, Daemon(tmp_path, smtp={"next_hop": hop.address}) as daemon:
        (worker,) = daemon.children("worker")
        before = peak_memory(worker)
        with ExitStack() as stack, ThreadPoolExecutor(24) as threads:
            clients = [stack.enter_context(Dialogue(daemon.smtp)) for _ in range(24)]
            for client in clients:
                client.expect(HELLO + ENVELOPE)
            codes = list(threads.map(send, clients))
        assert daemon.metric("spamfilter_turned_away_total", cause="memory") == codes.count("452")
        assert peak_memory(worker) - before < 450 * MIB
    assert {"250"} <= set(codes) <= {"250", "452"}
    assert len(hop.deliveries) == codes.count("250")


def test_running_out_of_descriptors_defers_mail_and_then_passes(tmp_path):
    with NextHop() as hop, Daemon(tmp_path, smtp={"next_hop": hop.address}) as daemon:
        (worker,) = daemon.children("worker")
        with Dialogue(daemon.smtp) as early:
            early.expect("S: 220\nC: HELO mx.example.org\nS: 250")
            used = {int(path.name) for path in Path(f"/proc/{worker}/fd").iterdir()}
            limits = resource.prlimit(worker, resource.RLIMIT_NOFILE)
            first_free = min(set(range(len(used) + 1)) - used)
            resource.prlimit(worker, resource.RLIMIT_NOFILE, (first_free, limits[1]))
            early.expect("C: MAIL FROM:<ann@example.org>\nS: 451")
            with suppress(ConnectionError), Dialogue(daemon.smtp) as late:
                late.expect("S: EOF")
            resource.prlimit(worker, resource.RLIMIT_NOFILE, limits)
            early.expect(MAIL)
            assert daemon.metric("spamfilter_turned_away_total", cause="next_hop") == 1
        with Dialogue(daemon.smtp) as client:
            client.expect(HELLO + MAIL)
        assert daemon.children("worker") == [worker]
