"""/healthz, the metrics, the dashboard and `doctor` tell the same story, in trouble and after."""

import json
import os
import resource
import smtplib
import socket
import sqlite3
import subprocess
from contextlib import ExitStack, closing

import pytest

from spamfilter.demo.next_hop import next_hop
from spamfilter.listeners.base import Budget
from spamfilter.store import model_reader
from testkit import needs
from testkit.daemon import PATIENCE, Daemon, free_address, letter, wait_until


def train(daemon, name):
    (daemon.folder / "ham.eml").write_bytes(letter(name.encode(), name))
    return daemon.run("train", "--ham", daemon.folder / "ham.eml").returncode


def in_force(daemon):
    return model_reader.load(daemon.folder / "state/tables")[1].ham


def titles(daemon):
    return [it["title"] for it in json.loads(daemon.get("/dashboard/overview")[1])["troubles"]]


def assert_degraded(daemon, gauge, title, remark):
    wait_until(lambda: daemon.get("/healthz") == (200, f"degraded: {gauge}\n"), gauge)
    assert daemon.metric(gauge) == 1
    assert titles(daemon) == [title]
    doctor = daemon.run("doctor", text=True)
    assert doctor.returncode == 1 and gauge in doctor.stdout and remark in doctor.stdout


def assert_recovers(daemon, gauge):
    wait_until(lambda: daemon.get("/healthz") == (200, "ok\n"), "health")
    assert daemon.metric(gauge) == 0
    assert titles(daemon) == []
    doctor = daemon.run("doctor", text=True)
    assert doctor.returncode == 0, doctor.stdout


def change_ledger(daemon, statement):
    with closing(sqlite3.connect(daemon.folder / "state/ledger.db", isolation_level=None)) as it:
        return it.execute(statement).fetchone()


def test_a_disk_with_room_for_a_lesson_but_not_for_the_model(unstarted):
    needs.root()
    state = unstarted.folder / "state"
    state.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-osize=80m,mode=700", "tmpfs", state]).returncode:
        pytest.skip("needs to mount a small disk")
    try:
        assert train(unstarted, "first") == 0
        daemon = unstarted.start()
        disk = os.statvfs(state)
        (state / "filler").write_bytes(bytes(disk.f_bavail * disk.f_frsize - (5 << 20)))
        assert train(daemon, "second") == 1 and in_force(daemon) == 1
        assert_degraded(daemon, "spamfilter_disk_full", "The disk is full", "MiB are free")
        (state / "filler").unlink()
        assert_recovers(daemon, "spamfilter_disk_full")
        wait_until(lambda: in_force(daemon) == 2, "the lesson that waited")
    finally:
        if unstarted.process:
            unstarted.kill()
        subprocess.run(["umount", "--lazy", state], check=True)


def test_a_ledger_of_a_newer_format(unstarted):
    assert train(unstarted, "first") == 0
    daemon = unstarted.start()
    (known,) = change_ledger(daemon, "PRAGMA user_version")
    change_ledger(daemon, "PRAGMA user_version = 999")
    gauge = "spamfilter_ledger_unreadable"
    assert_degraded(daemon, gauge, "What was learned cannot be read", "has format 999")
    change_ledger(daemon, f"PRAGMA user_version = {known}")
    assert_recovers(daemon, gauge)


def test_a_model_file_that_cannot_be_written_for_another_reason(unstarted):
    assert train(unstarted, "first") == 0
    (obstacle := unstarted.folder / "state/tables.new").mkdir()
    assert train(unstarted, "second") == 1
    change_ledger(unstarted, "UPDATE events SET time = time - 3600")
    daemon = unstarted.start()
    gauge = "spamfilter_model_outdated"
    assert_degraded(daemon, gauge, "The latest training is not in force", "lacks the latest")
    obstacle.rmdir()
    assert daemon.reload()  # or the next attempt comes within 30 s
    wait_until(lambda: in_force(daemon) == 2, "the lesson that waited")
    assert_recovers(daemon, gauge)


def send(daemon):
    with smtplib.SMTP(*daemon.smtp, "localhost", PATIENCE) as client:
        client.sendmail("ann@example.org", "bob@example.net", letter())


def test_a_next_hop_that_is_down(tmp_path):
    with Daemon(tmp_path) as daemon:
        with pytest.raises(smtplib.SMTPException):
            send(daemon)
        assert daemon.get("/healthz") == (200, "degraded: spamfilter_next_hop_down\n")
        port = int(daemon.settings["smtp"]["next_hop"].split(":")[1])
        with next_hop(port, tmp_path / "Maildir", lambda raw: None):
            assert daemon.run("doctor").returncode == 0
            send(daemon)
            assert daemon.get("/healthz") == (200, "ok\n")


def start_with(daemon, patch):
    Budget().fit_descriptors()  # for this process's own sockets
    (daemon.folder / "sitecustomize.py").write_text(patch)
    daemon.env = {"PYTHONPATH": f"{daemon.folder}:{os.getcwd()}"}
    return daemon.start()


def crowd(stack, address, words=b""):
    for _ in range(1100):
        stack.enter_context(socket.create_connection(address, PATIENCE)).sendall(words)


@pytest.mark.parametrize("hard_limit", [1024, 4096])
def test_idle_clients_do_not_block_http(unstarted, hard_limit):
    limit = f"resource.setrlimit({resource.RLIMIT_NOFILE}, (1024, {hard_limit}))"
    daemon = start_with(unstarted, f"import resource; {limit}")
    unfinished = b"POST /api/v1/scan HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n"
    with ExitStack() as stack:
        under_way = stack.enter_context(socket.create_connection(daemon.http, PATIENCE))
        under_way.sendall(unfinished)
        assert daemon.get("/healthz") == (200, "ok\n")
        crowd(stack, daemon.http)
        assert daemon.get("/healthz") == (200, "ok\n")
        under_way.sendall(b"Subject: ")
        assert under_way.recv(12) == b"HTTP/1.1 200"
        crowd(stack, daemon.http, unfinished)
        assert daemon.get("/healthz") == (200, "ok\n")


@pytest.mark.parametrize(
    ("port", "words"), [("smtp", b"NOOP\r\n"), ("spamd", b""), ("milter", b"")]
)
def test_idle_clients_give_way_to_mail(unstarted, delivered, port, words):
    unstarted.configure(workers=1, **{port: {"listen": free_address()}})
    patch = "from spamfilter.listeners import base; base.EVICT_IDLE_SECONDS = 0"
    daemon = start_with(unstarted, patch)
    with ExitStack() as stack:
        under_way = stack.enter_context(smtplib.SMTP(*daemon.smtp, "localhost", PATIENCE))
        under_way.helo()
        under_way.mail("ann@example.org")
        crowd(stack, daemon.address(port), words)
        wait_until(lambda: daemon.metric("spamfilter_connections") == 1024)
        send(daemon)
        under_way.rcpt("bob@example.net")
        assert under_way.data(letter())[0] == 250
    assert len(delivered) == 2
