"""The trainer as a process: under `serve`, behind real mail servers, and as another user."""

import imaplib
import json
import os
import pwd
import shutil
import signal
import smtplib
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest

from spamfilter.demo.next_hop import next_hop
from spamfilter.demo.ports import free_port
from spamfilter.message.identity import identify
from spamfilter.store.history.records import History
from spamfilter.store.ledger import learned_counts
from spamfilter.training import heartbeat
from testkit import needs
from testkit.daemon import PATIENCE, Daemon, wait_until
from testkit.dovecot import Dovecot
from testkit.lessons import mail
from testkit.mailboxes import deliver, make_maildir, move
from testkit.postfix import Postfix
from testkit.recipes import recipe

USER, PROBE = "bob@example.net", "bob+probe@example.net"
OFFER = (
    "Our garden furniture is made from oak and lasts for decades. This month each bench comes with "
    "two cushions, and we deliver within a week. Have a look at the whole range"
)
MINUTES = "The minutes of the last meeting are ready, and the next one is in the zebra room"
RULE = "ZEBRA: {points: 30, description: Mentions a zebra, body: zebra}\n"


def letter(text, n):
    """Each `n` gives a near copy of the others."""
    return (
        f"From: office{n}@example.org\r\nTo: reader{n}@example.net\r\nSubject: {text[:20]}\r\n"
        f"Date: 4 Jan 2027 10:{n:02}:00 +0000\r\nMessage-ID: <{n}.{len(text)}@example.org>"
        f"\r\n\r\nDear reader {n},\r\n\r\n{text}: https://www.example.org/?id={n}\r\n"
    ).encode()


def status(daemon):
    return json.loads(daemon.run("status", "--json", check=True).stdout)


def verdicts_of_every_worker(daemon, raw):
    """Each worker scans `raw` in turn, while the others are paused."""
    workers, seen = daemon.children("worker"), len(daemon.log)
    for worker in workers:
        with ExitStack() as stack:
            for other in set(workers) - {worker}:
                os.kill(other, signal.SIGSTOP)
                stack.callback(os.kill, other, signal.SIGCONT)
            with smtplib.SMTP(*daemon.smtp, timeout=PATIENCE) as client:
                client.sendmail("a@example.org", [PROBE], raw)

    def lines():
        found = [line.split()[0] for line in daemon.log[seen:].splitlines() if "verdict=" in line]
        return len(found) == len(workers) and found

    return {verdict.removeprefix("verdict=") for verdict in wait_until(lines)}


def wait_for_record(daemon, raw):
    """A mistake counts only against a recorded verdict, which a paused worker writes late."""
    with closing(History(daemon.folder / "state")) as history:
        wait_until(lambda: history.find(identify(raw)), "the verdict to be recorded")


def wait_for_correction(daemon, raw, verdict):
    """Near copies go to an address of the same user, whose mail Postfix discards."""

    def corrected():
        time.sleep(0.2)
        return verdicts_of_every_worker(daemon, raw) == {verdict}

    wait_until(corrected, "the correction")


def imap_move(client, source, target):
    client.select(source)
    assert client.xatom("MOVE", "1:*", target)[0] == "OK"


def test_an_imap_client_teaches_by_moving_mail(tmp_path):
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules/local.yaml").write_text(RULE)
    imaplib.Commands.setdefault("MOVE", ("SELECTED",))
    with ExitStack() as stack:
        dovecot = stack.enter_context(Dovecot({USER: None, "other@example.net": None}))
        dovecot.set_sieve(USER, recipe("docs/learning.md", "sieve"))
        lmtp = f"lmtp:inet:127.0.0.1:{dovecot.lmtp_port}"
        probes = f"inline:{{{PROBE}=discard:}}"
        postfix = stack.enter_context(
            Postfix(free_port(), relay_transport=lmtp, transport_maps=probes)
        )
        daemon = Daemon(
            tmp_path,
            workers=2,
            smtp={"next_hop": f"127.0.0.1:{postfix.return_port}"},
            learning={"maildirs": [f"{dovecot.folder}/mail/*/*/Maildir"]},
        )
        stack.enter_context(daemon)
        postfix.follow_readme("after-queue", daemon.smtp[1])
        postfix.send(letter(OFFER, 1))
        wait_until(lambda: dovecot.messages(USER))
        client = stack.enter_context(dovecot.imap(USER))
        assert verdicts_of_every_worker(daemon, letter(OFFER, 2)) == {"ham"}

        wait_for_record(daemon, letter(OFFER, 1))
        imap_move(client, "INBOX", "Junk")
        wait_for_correction(daemon, letter(OFFER, 3), "spam")
        postfix.send(letter(OFFER, 4))
        wait_until(lambda: len(dovecot.messages(USER, "Junk")) == 2)

        imap_move(client, "Junk", "Trash")
        postfix.send(letter(MINUTES, 1))
        wait_until(lambda: dovecot.messages(USER, "Junk"))
        client.create("Archive")
        wait_for_record(daemon, letter(MINUTES, 1))
        imap_move(client, "Junk", "Archive")
        wait_for_correction(daemon, letter(MINUTES, 2), "ham")

        postfix.send(letter(OFFER, 5))
        wait_until(lambda: dovecot.messages(USER, "Junk"))
        for folder in ("Junk", "Trash"):
            client.select(folder)
            client.store("1:*", "+FLAGS", r"(\Seen \Deleted)")
            client.expunge()
        wait_until(lambda: not any(f["waiting"] for f in status(daemon)["learning"]["folders"]))
        assert verdicts_of_every_worker(daemon, letter(OFFER, 6)) == {"spam"}
        assert status(daemon)["learned"] == {"ham": 1, "spam": 1}
        for label in ("ham", "spam"):
            assert daemon.metric("spamfilter_corrections_total", label=label) == 1
        assert "Traceback" not in daemon.log


@pytest.fixture
def daemon(tmp_path):
    port = free_port()
    make_maildir(tmp_path / "mail/ann")
    with next_hop(port, tmp_path / "sink", lambda raw: None):
        daemon = Daemon(
            tmp_path,
            smtp={"next_hop": f"127.0.0.1:{port}"},
            learning={"maildirs": [f"{tmp_path}/mail/*"]},
        )
        yield daemon
        if daemon.process:
            daemon.kill()
            assert "Traceback" not in daemon.log


def test_status_and_metrics_say_whether_it_is_learning(daemon):
    box = daemon.folder / "mail/ann"
    deliver(box, mail(1), "S", age=2)
    deliver(box / ".Junk", mail(2, spam=True), age=2)
    deliver(box / ".\x1b[31m", b"CRYPTED\x03\x07")
    make_maildir(box / ".Vertr&AOQ-ge")
    (daemon.folder / "mail/bob").mkdir()
    assert "no trainer is watching" in status(daemon)["problems"][0]
    daemon.start()
    wait_until(lambda: status(daemon)["in_use"] == {"ham": 1, "spam": 1})
    text = daemon.run("status").stdout.decode()
    assert f"{box}/.Junk (junk, watched): 1 learned" in text and "\x1b" not in text
    assert f"{box}/.Verträge (" in text
    assert "1 encrypted, such as" in text and "bob: is not a Maildir" in text
    wait_until(lambda: "spamfilter_folders_unreadable" in daemon.get("/healthz")[1])
    assert abs(daemon.metric("spamfilter_trainer_heartbeat_seconds") - time.time()) < PATIENCE

    second = daemon.run("trainer")
    assert second.returncode and b"learning.separate_trainer" in second.stderr
    (daemon.folder / "state/tables").unlink()
    wait_until((daemon.folder / "state/tables").exists, "the tables to heal")
    assert daemon.reload(learning={"maildirs": []})
    wait_until(lambda: not heartbeat.is_running(daemon.folder / "state"))


def test_kills_and_a_damaged_index_cost_no_lesson(daemon):
    for n in range(1200):
        deliver(daemon.folder / "mail/ann" / (".Junk" * (n % 2)), mail(n, n % 2), "S", age=2)
    state = daemon.folder / "state"
    daemon.start()
    for done in (1, 400):
        wait_until(lambda done=done: sum(learned_counts(state).values()) >= done)
        os.kill(wait_until(lambda: daemon.children("trainer"))[0], signal.SIGKILL)
    daemon.kill()
    for file in state.glob("folders.db*"):
        file.write_bytes(b"rubbish" * 1000)
    daemon.start()
    wait_until(lambda: status(daemon)["in_use"] == {"ham": 600, "spam": 600})


def test_a_full_disk_stops_learning_and_not_mail(daemon):
    needs.root()
    state = daemon.folder / "state"
    state.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=150m", "tmpfs", state]).returncode:
        pytest.skip("needs to mount a small disk")
    try:
        daemon.start()
        wait_until(lambda: (state / "tables").exists() and heartbeat.read(state))
        with pytest.raises(OSError), open(state / "filler", "wb", buffering=0) as filler:
            while filler.write(bytes(1 << 20)):
                pass
        deliver(daemon.folder / "mail/ann", mail(1), "S", age=2)
        wait_until(lambda: daemon.metric("spamfilter_trainer_failing"))
        assert daemon.metric("spamfilter_disk_full") == 1
        assert verdicts_of_every_worker(daemon, letter(OFFER, 1)) == {"ham"}
        (state / "filler").unlink()
        wait_until(lambda: daemon.get("/healthz")[1] == "ok\n")
        wait_until(lambda: status(daemon)["in_use"] == {"ham": 1, "spam": 0})
    finally:
        daemon.kill()
        subprocess.run(["umount", "--lazy", state], check=True)


@contextmanager
def running_as(user, group, config, command):
    """With the program loaded first, since other users may be unable to read Python's files."""
    script = (
        "import ctypes, os, pkgutil, concurrent.futures.thread, spamfilter, spamfilter.cli as cli\n"
        "for module in pkgutil.walk_packages(spamfilter.__path__, 'spamfilter.'):\n"
        "    if module.name.split('.')[1] in ('daemon', 'rules', 'store', 'web'):\n"
        "        __import__(module.name)\n"
        "from encodings import idna, utf_7, utf_8_sig, unicode_escape\n"
        f"os.setgroups([{group}]); os.setgid({user.pw_gid}); os.setuid({user.pw_uid})\n"
        "ctypes.CDLL(None).prctl(4, 1)\n"  # PR_SET_DUMPABLE, as it would be after an exec
        "os.umask(0o077); cli.main()"
    )
    arguments = [sys.executable, "-c", script, "--config", config, command]
    log = config.with_name(f"{command}.log")
    env = {**os.environ, "HOME": "/nonexistent", "XDG_CACHE_HOME": ""}
    with open(log, "wb") as file, subprocess.Popen(arguments, stderr=file, env=env) as process:
        try:
            wait_until(lambda: process.poll() is not None or " is ready" in log.read_text())
            assert process.poll() is None, log.read_text()
            yield process
        finally:
            process.terminate()
            print(log.read_text())
    assert process.returncode == 0 and "ERROR" not in log.read_text()


def test_the_mails_owner_trains_for_a_daemon_that_cannot_read_mail():
    needs.root()
    filtering, owner = pwd.getpwnam("daemon"), pwd.getpwnam("nobody")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)
        port, box, state = free_port(), make_maildir(folder / "mail/ann"), folder / "state"
        stack.enter_context(next_hop(port, folder / "sink", lambda raw: None))
        daemon = Daemon(
            folder,
            smtp={"next_hop": f"127.0.0.1:{port}"},
            learning={"maildirs": [f"{folder}/mail/*"], "separate_trainer": True},
        )
        file = deliver(box, letter(OFFER, 1))
        deliver(make_maildir(box / ".Junk").parent / ".Sent", mail(1), "S")
        locked = deliver(box, mail(2), "S", age=2)
        for path in (folder / "mail", *(folder / "mail").rglob("*")):
            os.chown(path, owner.pw_uid, owner.pw_gid)
            path.chmod(0o500 if path.is_dir() else 0o400 * (path != locked))
        state.mkdir()
        shutil.chown(state, filtering.pw_uid, filtering.pw_gid)
        state.chmod(0o2770)  # as the daemon's unit has it
        group = filtering.pw_gid

        daemon.process = stack.enter_context(running_as(filtering, group, daemon.config, "serve"))
        assert verdicts_of_every_worker(daemon, letter(OFFER, 1)) == {"ham"}
        assert not heartbeat.is_running(state)
        trainer = stack.enter_context(running_as(owner, group, daemon.config, "trainer"))
        move(file, box / ".Junk")
        wait_for_correction(daemon, letter(OFFER, 2), "spam")
        assert daemon.metric("spamfilter_corrections_total", label="spam") == 1
        wait_until(lambda: daemon.metric("spamfilter_trainer_heartbeat_seconds"))
        wait_until(
            lambda: "unreadable (Permission denied)" in status(daemon)["learning"]["skipped"]
        )

        (folder / "by-hand").write_bytes(mail(3))
        daemon.run("train", "--ham", folder / "by-hand", check=True)
        trainer.send_signal(signal.SIGHUP)
        locked.chmod(0o400)
        wait_until(lambda: status(daemon)["in_use"] == {"ham": 2, "spam": 1})
        shared = [state / name for name in ("tables", "ledger.db", "correspondents", "trainer")]
        assert {(p.stat().st_gid, p.stat().st_mode & 0o777) for p in shared} == {(group, 0o660)}
