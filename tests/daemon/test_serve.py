import json
import os
import re
import signal
import smtplib
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from threading import Event

import pytest

from spamfilter.store.model_reader import load
from spamfilter.store.state_files import LOCK, locked
from testkit import needs
from testkit.clients import spamd
from testkit.daemon import GTUBE, PATIENCE, free_address, is_running, letter, wait_until
from testkit.dns import DnsServer

LOCAL_RULE = "LOCAL_NOON:\n  points: 0.5\n  description: Speaks of noon\n  body: noon\n"


def connect(daemon):
    return smtplib.SMTP(*daemon.smtp, "localhost", PATIENCE)


def send(daemon, *arguments, **options):
    with connect(daemon) as client:
        client.sendmail("ann@example.org", "bob@example.net", letter(*arguments, **options))


def refuses(address):
    with socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET) as probe:
        return probe.connect_ex(address) != 0


def test_mail_is_stamped_logged_counted_and_recorded(daemon, delivered):
    send(daemon, b"private words", "good")
    send(daemon, GTUBE, "bad")
    assert [b"X-Spam-Flag: YES" in raw for raw in delivered] == [False, True]
    (line,) = [line for line in daemon.log.splitlines() if "<bad@example.org>" in line]
    assert re.match(r'verdict=spam score=\S+ .* via=smtp result="250 .*" .*tests=.*GTUBE', line)
    assert "private" not in daemon.log
    for verdict, count in {"ham": 1, "spam": 1, "unscanned": 0}.items():
        assert daemon.metric("spamfilter_messages_total", verdict=verdict) == count
    assert daemon.metric("spamfilter_scan_seconds_bucket", le="+Inf") == 2
    assert daemon.metric("spamfilter_deliveries_total", result="accepted") == 2
    assert daemon.stop() == 0
    assert b"Verdict: spam" in daemon.run("explain", "--id", "bad@example.org").stdout
    assert b"Earlier: spam" in daemon.run("explain", input=delivered[1]).stdout


def test_http(daemon):
    assert daemon.get("/healthz") == (200, "ok\n")
    assert daemon.get("/metrics", Host="example.com")[0] == 403
    with socket.create_connection(daemon.http) as client:
        client.sendall(b"EHLO there\r\n\r\n")
        assert b" 400 " in client.recv(100)
    check = [needs.program("promtool"), "check", "metrics"]
    done = subprocess.run(check, input=daemon.get("/metrics")[1], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_learning_and_a_damaged_model_show_in_the_metrics(daemon, delivered):
    (daemon.folder / "spam").write_bytes(letter(GTUBE))
    daemon.run("train", "--spam", daemon.folder / "spam", check=True)
    assert daemon.metric("spamfilter_learned_messages", label="spam") == 1
    assert daemon.metric("spamfilter_model_unreadable") == 0
    (daemon.folder / "rubbish").write_text("rubbish")
    with locked(daemon.folder / "state/tables.lock"):  # which holds off the healing
        (daemon.folder / "rubbish").replace(daemon.folder / "state/tables")
        wait_until(lambda: daemon.metric("spamfilter_model_unreadable"))
        assert daemon.get("/healthz") == (200, "degraded: spamfilter_model_unreadable\n")
        send(daemon, GTUBE)
        assert b"X-Spam-Flag: YES" in delivered[0]
    wait_until(lambda: daemon.get("/healthz") == (200, "ok\n"), "the tables to heal")
    path = daemon.folder / "state/tables"
    path.write_text("rubbish")  # a second time, which is healed as soon
    wait_until(lambda: path.stat().st_size > 100, "the tables to heal again")


def patched(unstarted, code):
    """Starts the daemon with `code` run first in it."""
    (unstarted.folder / "sitecustomize.py").write_text(code)
    unstarted.env = {"PYTHONPATH": f"{unstarted.folder}:{Path.cwd()}"}
    unstarted.configure(workers=1)
    return unstarted.start()


def test_a_worker_cuts_off_an_endless_scan_and_goes_on(unstarted, delivered):
    daemon = patched(
        unstarted,
        "from spamfilter import pipeline\n"
        "def parse(raw, tags, real=pipeline.parse):\n"
        "    while b'endless' in raw:\n"
        "        pipeline.DEADLINE_SECONDS = 60\n"
        "    pipeline.DEADLINE_SECONDS = 0.1 if b'hurry' in raw else 60\n"
        "    return real(raw, tags)\n"
        "pipeline.parse = parse\n",
    )
    for body in (b"hurry", b"endless", b"ordinary"):
        send(daemon, body)
    assert [b"score=" in raw for raw in delivered] == [True, False, True]
    assert b"unscanned=timeout" in delivered[1]
    assert daemon.metric("spamfilter_scan_failures_total", cause="timeout") == 1


CRASH = (
    "import os, signal\n"
    "from spamfilter.message import parse\n"
    "def with_lf(raw, real=parse.with_lf):\n"
    "    if b'poison' in raw:\n"
    "        os.kill(os.getpid(), signal.SIGKILL)\n"
    "    return real(raw)\n"
    "parse.with_lf = with_lf\n"
)


def test_a_message_that_has_ended_two_workers_is_relayed_unscanned(unstarted, delivered):
    daemon = patched(unstarted, CRASH)

    def attempt(number):
        with connect(daemon) as client:
            trace = b"Received: by mx.example.net; try %d\r\n" % number
            client.sendmail("ann@example.org", ["bob@example.net"], trace + letter(b"poison"))

    for number in (1, 2):
        with pytest.raises(smtplib.SMTPServerDisconnected):
            attempt(number)
    attempt(3)
    send(daemon, b"ordinary")
    assert [b"unscanned=error" in raw for raw in delivered] == [True, False]


def test_the_trainer_gets_past_a_file_that_has_ended_it_twice(unstarted):
    (spam := unstarted.folder / "spam").mkdir()
    for body in ("before", "poison", "then"):
        (spam / body).write_bytes(letter(body.encode(), body))
    unstarted.configure(learning={"spam": [str(spam)]})
    daemon = patched(unstarted, CRASH)
    wait_until(lambda: json.loads(daemon.run("status", "--json").stdout)["learned"]["spam"] == 2)
    assert daemon.log.count(" died: ") == 2


def test_a_failing_dns_list_shows_and_mail_flows(unstarted, delivered):
    with DnsServer() as resolver:
        dns = {"enabled": True, "resolvers": [resolver.address], "lists": ["spamcop"]}
        unstarted.configure(dns=dns)
        daemon = unstarted.start()
        wait_until(lambda: daemon.metric("spamfilter_dns_list_suspended", list="spamcop"))
        send(daemon)
        assert daemon.stop() == 0
    assert b"X-Spam-Status: No, score=" in delivered[0]


def test_a_burst_of_connections_is_spread_over_the_workers(daemon):
    with ExitStack() as stack:
        for _ in range(150):
            stack.enter_context(socket.create_connection(daemon.smtp))
        wait_until(lambda: daemon.metric("spamfilter_connections") == 150)
        held = [len(os.listdir(f"/proc/{pid}/fd")) for pid in daemon.children("worker")]
    assert min(held) > max(held) / 5


def test_dead_processes_are_replaced_and_the_counts_stay_exact(daemon):
    for sent in (5, 10):
        for number in range(5):
            send(daemon, name=number)
        victims = daemon.children("worker") + daemon.children("http")
        for pid in victims:
            os.kill(pid, signal.SIGKILL)
        wait_until(lambda victims=victims: not any(map(is_running, victims)))
        assert daemon.metric("spamfilter_messages_total") == sent
        wait_until(lambda sent=sent: daemon.log.count(" died: Killed") == sent // 5 * 3)
        wait_until(lambda: daemon.metric("spamfilter_processes", role="worker") == 2)
    assert daemon.metric("spamfilter_process_restarts_total", role="worker") == 4
    assert daemon.get("/healthz")[0] == 200


def test_a_reload_with_other_model_settings_has_the_tables_made_anew(daemon, tmp_path):
    (tmp_path / "ham.eml").write_bytes(letter())
    assert daemon.run("train", "--ham", tmp_path / "ham.eml").returncode == 0
    tables = Path(daemon.settings["state_dir"], "tables")
    before = tables.stat().st_size
    assert daemon.reload(model={"svm": False})
    wait_until(lambda: tables.stat().st_size != before)
    assert " died: " not in daemon.log


def test_a_trainer_that_is_killed_before_it_has_healed_is_replaced(daemon, tmp_path):
    (tmp_path / "ham.eml").write_bytes(letter())
    assert daemon.run("train", "--ham", tmp_path / "ham.eml").returncode == 0
    state = Path(daemon.settings["state_dir"])
    wait_until(lambda: daemon.metric("spamfilter_processes", role="trainer"))
    with locked(state / LOCK):
        old = set(wait_until(lambda: daemon.children("trainer")))
        assert daemon.reload(model={"svm": False})
        (trainer,) = wait_until(lambda: set(daemon.children("trainer")) - old)
        os.kill(trainer, signal.SIGKILL)
        wait_until(lambda: not is_running(trainer))
    wait_until(lambda: not load(state / "tables")[1].settings.svm)


def test_lessons_that_a_killed_trainer_took_come_into_force(unstarted):
    unstarted.configure(spamd={"listen": free_address(), "tell_from": ["127.0.0.1"]})
    daemon = unstarted.start()
    for number in range(3):
        fields = "Message-class: spam\r\nSet: local\r\n"
        head, _ = spamd(daemon.address("spamd"), "TELL", letter(name=number), fields)
        assert b"EX_OK" in head
    os.kill(daemon.children("trainer")[0], signal.SIGKILL)
    wait_until(lambda: load(Path(daemon.settings["state_dir"], "tables"))[1].spam == 3)


def test_no_child_outlives_a_killed_supervisor(daemon):
    children = daemon.children()
    daemon.process.kill()
    wait_until(lambda: not any(map(is_running, children)))
    assert children and refuses(daemon.smtp)


def test_sigterm_finishes_the_message_in_hand(daemon, delivered):
    with connect(daemon) as client:
        client.ehlo()
        client.mail("ann@example.org")
        client.rcpt("bob@example.net")
        daemon.process.terminate()
        wait_until(lambda: refuses(daemon.smtp))
        assert client.data(letter())[0] == 250
        client.close()
    assert daemon.process.wait(PATIENCE) == 0 and len(delivered) == 1


def test_a_reload_changes_settings_rules_addresses_and_workers(daemon, delivered):
    send(daemon)
    old = daemon.smtp, daemon.http
    (daemon.folder / "rules").mkdir()
    (daemon.folder / "rules/local.yaml").write_text(LOCAL_RULE)
    moved = {"smtp": {"listen": free_address()}, "http": {"listen": free_address()}}
    assert daemon.reload(workers=3, threshold=50, **moved)
    wait_until(lambda: all(map(refuses, old)) and len(daemon.children("worker")) == 3)
    send(daemon)
    assert b"required=50.0" in delivered[1] and b"LOCAL_NOON" in delivered[1]
    assert daemon.metric("spamfilter_messages_total") == 2


def test_reloads_under_load_lose_and_defer_nothing(daemon, delivered):
    done = Event()

    def flood(sender):
        for number in range(20_000):
            send(daemon, name=f"{sender}.{number}")
            if done.wait(0.005):
                break
        return number + 1

    with ThreadPoolExecutor(3) as pool:
        floods = [pool.submit(flood, sender) for sender in range(3)]
        try:
            assert all(daemon.reload(workers=workers) for workers in (3, 1, 2))
        finally:
            done.set()
        sent = sum(flood.result() for flood in floods)
    assert len(set(delivered)) == len(delivered) == sent
    assert daemon.metric("spamfilter_messages_total") == sent


def test_a_bad_edit_names_its_place_and_changes_nothing(daemon, delivered):
    workers, good = daemon.children("worker"), daemon.config.read_text()
    line = good.count("\n") + 1
    spare = free_address()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = f"127.0.0.1:{taken.getsockname()[1]}"
        lmtp = "lmtp: {listen: '%s', next_hop: '%s'%s}"
        for edit, cause in {
            "treshold: 9": f"config.yaml:{line}: unknown key 'treshold'",
            lmtp % (busy, free_address(), ""): f"config.yaml:{line}: lmtp.listen: cannot listen",
            lmtp % (spare, busy, ", tls: {certificate: /absent.pem}"): "/absent.pem: ",
        }.items():
            daemon.config.write_text(good + edit)
            assert not daemon.reload() and cause in daemon.log
    daemon.config.write_text(good)
    (daemon.folder / "rules").mkdir()
    (daemon.folder / "rules/local.yaml").write_text(LOCAL_RULE.replace("0.5", "half"))
    assert not daemon.reload() and re.search(r"local\.yaml:\d+: ", daemon.log)
    wait_until(lambda: daemon.children("worker") == workers)
    assert refuses(("127.0.0.1", int(spare.partition(":")[2])))
    send(daemon)
    assert len(delivered) == daemon.metric("spamfilter_last_reload_failed") == 1
    (daemon.folder / "rules/local.yaml").unlink()
    assert daemon.reload() and daemon.metric("spamfilter_last_reload_failed") == 0
    assert daemon.metric("spamfilter_reloads_total", result="failed") == 4


@pytest.mark.parametrize("fault", ["address", "certificate"])
def test_a_failed_start_says_why_and_exits(unstarted, fault):
    if fault == "certificate":
        unstarted.configure(smtp={"tls": {"certificate": "/absent.pem"}})
    with socket.create_server(unstarted.http if fault == "address" else ("127.0.0.1", 0)):
        done = unstarted.run("serve", text=True)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert ("http.listen: cannot listen" if fault == "address" else "/absent.pem") in done.stderr


def test_socket_files_last_through_a_reload_and_go_at_the_end(unstarted, tmp_path_factory):
    folder = tmp_path_factory.mktemp("s")
    unstarted.configure(smtp={"listen": str(folder / "smtp")}, http={"listen": str(folder / "h")})
    daemon = unstarted.start()
    old = daemon.children()
    assert daemon.reload()
    wait_until(lambda: not any(map(is_running, old)))
    assert not refuses(daemon.smtp) and not refuses(daemon.http)
    assert daemon.stop() == 0 and not list(Path(folder).iterdir())


def test_systemd_hears_of_each_state(unstarted, tmp_path_factory):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path_factory.mktemp("n") / "notify"))
        systemd.settimeout(PATIENCE)
        unstarted.env = {"NOTIFY_SOCKET": systemd.getsockname()}
        daemon = unstarted.start()
        daemon.reload()
        daemon.reload(threshold="high")
        daemon.stop()
        states = [systemd.recv(4096).partition(b"=")[0].decode() for _ in range(6)]
    assert states == ["READY", "RELOADING", "READY", "RELOADING", "READY", "STOPPING"]
