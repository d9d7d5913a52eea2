"""Debian 11 and RHEL 9 have SQLite 3.34, and RHEL 8 has 3.26."""

import errno
import json
import os
import re
import smtplib
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from spamfilter.store import state_files
from spamfilter.store.history.recorder import Recorder
from spamfilter.store.settings import HistorySettings
from testkit import needs
from testkit.daemon import Daemon, letter, wait_until
from testkit.lessons import maildir, open_writer, vote
from testkit.next_hop import NextHop


@pytest.fixture
def old_library(monkeypatch):
    """Has new processes use it. The usual one comes second, for the symbols that Python wants."""
    old = os.environ.get("SPAMFILTER_TEST_OLD_SQLITE") or needs.missing("an old libsqlite3")
    usual = re.search(r"/\S+/libsqlite3\.so\S*", Path("/proc/self/maps").read_text())
    if not usual:
        needs.missing("a Python that loads SQLite as a shared library")
    monkeypatch.setenv("LD_PRELOAD", f"{old} {usual[0]}")
    ask = "import sqlite3; print(sqlite3.sqlite_version)"
    assert subprocess.check_output([sys.executable, "-c", ask], text=True).startswith("3.24.")


def test_the_oldest_library_learns_scans_records_and_restores(tmp_path, old_library):
    ham, spam = maildir(tmp_path / "ham", range(3)), maildir(tmp_path / "spam", range(3, 6), True)
    message, copy = spam / "cur/000003.host:2,S", tmp_path / "copy"
    box = maildir(tmp_path / "box", [7])
    os.utime(box / "cur/000007.host:2,S", (1e9, 1e9))
    with NextHop() as hop:
        daemon = Daemon(tmp_path, smtp={"next_hop": hop.address})

        def command(*arguments):
            done = daemon.run(*arguments)
            assert done.returncode == 0, done.stderr
            return done.stdout

        def status():
            found = json.loads(command("status", "--json", "--sources"))
            assert not found["problems"]
            return found

        command("train", "--ham", ham, "--spam", spam)
        daemon.configure(learning={"maildirs": [str(box)]})
        with daemon, smtplib.SMTP(*daemon.smtp) as client:
            for name in "12":
                client.sendmail("ann@example.org", ["bob@example.net"], letter(name=name))
            wait_until(lambda: daemon.metric("spamfilter_learned_messages", label="ham") == 4)
            assert daemon.get("/healthz") == (200, "ok\n")
        assert not re.search("WARNING|ERROR", daemon.log)
    daemon.configure(learning={"maildirs": []})
    command("backup", copy)
    command("forget", message)
    command("forget", "--mailbox", box)
    assert status()["in_use"] == {"ham": 3, "spam": 2}
    command("restore", "--force", copy)
    found = status()
    assert (found["in_use"], found["verdicts"]) == ({"ham": 4, "spam": 3}, 2)
    assert b"X-Spam-Status: " in command("scan", message)


def test_a_library_that_is_too_old_is_named_before_anything_is_learned(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.22.0")
    with pytest.raises(state_files.StateError, match=r"SQLite 3\.22\.0.* needs 3\.24\.0 or later"):
        open_writer(tmp_path).apply([vote(1)])
    recorder = Recorder(tmp_path, HistorySettings())
    recorder.flush()  # as a worker does when it starts
    assert "needs 3.24.0" in recorder.problem


def run(*statements):
    database = sqlite3.connect(":memory:")
    try:
        for statement in statements:
            database.execute(statement)
    finally:
        database.close()


def fail(number):
    raise OSError(number, "failed")


@pytest.mark.parametrize(
    ("fault", "of_the_disk"),
    [
        (lambda: run("nonsense"), False),
        (lambda: run("CREATE TABLE t (a NOT NULL)", "INSERT INTO t VALUES (NULL)"), False),
        (lambda: fail(errno.ENOMEM), False),
        (lambda: run("PRAGMA max_page_count = 1", "CREATE TABLE t (a)"), True),
        (lambda: fail(errno.ENOSPC), True),
        (lambda: fail(errno.EDQUOT), True),
    ],
)
def test_only_a_fault_of_the_disk_gets_advice_on_the_disk(fault, of_the_disk):
    with pytest.raises(state_files.StateError) as caught, state_files.explained(Path("ledger.db")):
        fault()
    assert ("disk has room" in str(caught.value)) == of_the_disk
