"""A real Prometheus, set up as the manual says, scrapes a real daemon."""

import json
import os
import re
import signal
import smtplib
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest

from testkit import needs
from testkit.daemon import GTUBE, PATIENCE, Daemon, free_address, letter, wait_until
from testkit.next_hop import NextHop
from testkit.recipes import ROOT, recipe

FILES = ROOT / "docs/monitoring"
names = count()


def send(daemon, body=b"Noon?"):
    with smtplib.SMTP(*daemon.smtp, "localhost", PATIENCE) as client:
        client.sendmail("ann@example.org", "bob@example.net", letter(body, next(names)))


@pytest.fixture(scope="module")
def hop():
    with NextHop() as hop:
        yield hop


@pytest.fixture(scope="module")
def daemon(hop, tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("daemon"), workers=2, smtp={"next_hop": hop.address}) as it:
        yield it


@pytest.fixture(scope="module")
def query(daemon, tmp_path_factory):
    folder, address = tmp_path_factory.mktemp("prometheus"), free_address()
    ours = {
        "127.0.0.1:10030": daemon.settings["http"]["listen"],
        "/etc/prometheus/spamfilter-alerts.yaml": FILES / "alerts.yaml",
    }
    settings = "global: {scrape_interval: 1s}\n" + recipe("docs/monitoring.md", "prometheus", ours)
    (folder / "prometheus.yaml").write_text(settings)
    command = [needs.program("prometheus"), "--config.file=prometheus.yaml"]
    command += [f"--web.listen-address={address}", "--storage.tsdb.path=data"]

    def ask(expression):
        url = f"http://{address}/api/v1/query?{urlencode({'query': expression})}"
        with suppress(OSError), build_opener(ProxyHandler({})).open(url) as answer:
            return [float(series["value"][1]) for series in json.load(answer)["data"]["result"]]
        return []

    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: ask('up{job="spamfilter"}') == [1], "the first scrape")
            yield ask
        finally:
            server.kill()


def test_counts_equal_the_mail_sent_across_workers_and_their_restarts(daemon, query):
    def round_of_mail():
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(lambda n: send(daemon, GTUBE if n % 3 == 0 else b"Noon?"), range(30)))

    def on_dashboard():
        traffic = json.loads(daemon.get("/dashboard/overview")[1])["traffic"]
        return {verdict: sum(counts) for verdict, counts in traffic.items()}

    round_of_mail()
    wait_until(lambda: on_dashboard()["ham"] == 20 and on_dashboard()["spam"] == 10)
    workers = daemon.children("worker")
    for pid in workers:
        os.kill(pid, signal.SIGKILL)
    wait_until(lambda: len(set(daemon.children("worker")) - set(workers)) == 2)
    round_of_mail()
    assert daemon.reload()
    round_of_mail()
    for verdict, sent in {"ham": 60, "spam": 30, "unscanned": 0}.items():
        series = f'spamfilter_messages_total{{verdict="{verdict}"}}'
        wait_until(lambda series=series, sent=sent: query(series) == [sent], series)
    assert query("spamfilter_scan_seconds_count") == [90]
    wait_until(lambda: on_dashboard() == {"ham": 60, "spam": 30, "unscanned": 0})


def test_promtool_accepts_the_metrics_and_they_name_no_address(daemon):
    send(daemon)
    text = daemon.get("/metrics")[1]
    done = subprocess.run(
        [needs.program("promtool"), "check", "metrics"], input=text, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
    assert "@" not in text and "127.0.0.1" not in text


def test_the_files_name_only_real_metrics_and_the_manual_names_them_all(daemon):
    served = set(re.findall(r"^# TYPE spamfilter_(\w+)", daemon.get("/metrics")[1], re.MULTILINE))
    for file in FILES.iterdir():
        named = set(re.findall(r"spamfilter_(\w+?)(?:_bucket)?\b", file.read_text()))
        assert named - served <= {"cluster_reachable"}  # which only a cluster's node has
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    assert not [name for name in served if not re.search(rf"`(spamfilter_)?{name}[`{{]", manual)]


def test_every_grafana_query_returns_data(daemon, query):
    send(daemon)
    panels = json.loads((FILES / "grafana.json").read_text())["panels"]
    expressions = [target["expr"] for panel in panels for target in panel["targets"]]
    assert len(expressions) > 20
    for expression in expressions:
        filled = re.sub(r"\$__\w+", "10m", expression).replace("$instance", ".*")
        wait_until(lambda filled=filled: any(value >= 0 for value in query(filled)), filled)


def test_a_dead_next_hop_shows_until_it_takes_mail_again(daemon, hop):
    def troubles():
        return [t["title"] for t in json.loads(daemon.get("/dashboard/overview")[1])["troubles"]]

    hop.on(".", "421 4.3.2 Going down")
    with pytest.raises(smtplib.SMTPException):
        send(daemon)
    assert daemon.metric("spamfilter_next_hop_down") == 1
    assert troubles() == ["The next hop is not taking mail"]
    hop.behave()
    send(daemon)
    wait_until(lambda: daemon.metric("spamfilter_next_hop_down") == 0)
    assert not troubles()
