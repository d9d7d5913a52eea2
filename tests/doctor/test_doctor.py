"""Each fault that `doctor` knows is set up, and must be named with its place and its cure."""

import mailbox
import os
import shutil
import socket
import tempfile
import time
from functools import partial
from pathlib import Path

import pytest

from spamfilter import config
from spamfilter.doctor import files, listeners
from spamfilter.doctor.run import examine
from spamfilter.training import heartbeat
from spamfilter.web.secret import ensure_token
from testkit import needs
from testkit.daemon import Daemon, free_address, letter, wait_until
from testkit.dns import REFUSED, SILENT, DnsServer
from testkit.next_hop import SILENCE
from testkit.postfix import Postfix
from testkit.redis import Redis

NOBODY = 65534


@pytest.fixture
def site(tmp_path, hop):
    """A sound installation, whose daemon is not running."""
    return Daemon(tmp_path, smtp={"next_hop": hop.address})


@pytest.fixture
def public():
    """A folder that every user can enter."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


def said(site, level="problem"):
    return [remark.text for _, remark in examine(site.config) if remark.level == level]


def names(site, *parts, level="problem"):
    lines = said(site, level)
    assert any(all(str(part) in line for part in parts) for line in lines), lines


def train(site):
    (site.folder / "mail").write_bytes(letter())
    site.run("train", "--ham", site.folder / "mail", check=True)
    return Path(site.settings["state_dir"])


def test_a_sound_installation_passes_running_or_not_and_gets_no_mail(site, hop):
    mailbox.Maildir(site.folder / "Maildir")
    site.configure(learning={"maildirs": ["Maildir"]})
    done = site.run("doctor", text=True)
    assert (done.returncode, done.stderr) == (0, "") and "No problems" in done.stdout
    assert not (site.folder / "state").exists()
    with site:
        wait_until(lambda: not said(site))
        names(site, "serving", level="ok")
    assert {command[:4] for command in hop.commands} <= {b"EHLO", b"QUIT", b"CONN"}


def test_the_health_check_asks_only_whether_the_daemon_answers(site):
    site.configure(smtp={"next_hop": free_address()})
    done = site.run("doctor", "--running", text=True)
    assert done.returncode == 1 and site.settings["smtp"]["listen"] in done.stdout
    with site:
        assert site.run("doctor", "--running").returncode == 0


@pytest.mark.parametrize("way", ["after-queue", "before-queue"])
def test_it_says_whether_postfix_still_needs_the_filter(site, hop, monkeypatch, way):
    needs.root()
    with Postfix(hop.port) as postfix:
        monkeypatch.setenv("MAIL_CONFIG", str(postfix.config))
        site.configure(smtp={"next_hop": f"127.0.0.1:{postfix.return_port}"})
        assert site.run("doctor", "--disconnected").returncode == 0
        postfix.follow_readme(way, site.smtp[1])
        done = site.run("doctor", "--disconnected", text=True)
        assert done.returncode == 1 and "still sends mail to this filter" in done.stdout


@pytest.mark.parametrize("line", ["virtual_transport = lmtp:inet:{}", "no setting"])
def test_delivery_through_the_filter_or_unreadable_settings_are_not_disconnected(site, line):
    needs.program("postconf")
    site.configure(lmtp={"listen": (listen := free_address()), "next_hop": free_address()})
    (main := site.folder / "postfix/main.cf").write_text(line.format(listen) + "\n")
    os.utime(main, (0, 0))
    assert site.run("doctor", "--disconnected").returncode == 1


def test_a_problem_gives_status_1_and_cannot_steer_the_terminal(site):
    site.configure(learning={"maildirs": ["/absent/\x1b[2J"]})
    done = site.run("doctor", text=True)
    assert done.returncode == 1 and "PROBLEM" in done.stdout and "/absent/\\x1b[2J" in done.stdout


def test_bad_settings(site):
    site.configure(treshold=4)
    names(site, "config.yaml:", "threshold")


def test_a_bad_rule(site):
    (site.folder / "rules").mkdir()
    (site.folder / "rules/own.yaml").write_text("OWN: {body: ['('], points: 1, description: x}")
    names(site, "own.yaml:1")


def test_secrets_that_are_absent_short_or_public(site, public):
    file = public / "password"
    site.configure(http={"password_file": str(file)})
    names(site, file, "No such file")
    file.write_text("short")
    names(site, file, "openssl rand")
    file.write_text("long enough to pass")
    file.chmod(0o644)
    names(site, file, "chmod o=")


def test_a_list_key_in_public_settings(public, hop):
    dns = {"lists": [{"name": "spamhaus-zen", "key": "abc"}]}
    site = Daemon(public, smtp={"next_hop": hop.address}, dns=dns)
    site.config.chmod(0o644)
    names(site, site.config, "chmod o=")


def test_a_certificate_that_cannot_be_read(site):
    site.configure(smtp={"tls": {"certificate": "absent.pem"}})
    names(site, "absent.pem", "PEM")


def test_a_file_in_place_of_the_state(site):
    (site.folder / "state").touch()
    names(site, site.folder / "state", "no folder", "state_dir")


def as_nobody(site, check):
    """One check's problems. All of them would compile the rules anew for this user."""
    needs.root()
    settings = config.load(site.config)
    os.setresuid(NOBODY, NOBODY, 0)
    try:
        return [remark.text for remark in check(settings) if remark.level == "problem"]
    finally:
        os.setresuid(0, 0, 0)


def test_a_state_that_this_user_cannot_write(site, public):
    site.configure(state_dir=str(public / "state"))
    (line,) = as_nobody(site, files.check_state)
    assert str(public / "state") in line and "nobody cannot write" in line


def test_a_file_that_is_closed_to_a_separate_trainer(site):
    state = train(site)
    state.chmod(0o2770)
    site.configure(learning={"separate_trainer": True})
    names(site, state / "ledger.db", "separate trainer", "chmod -R g+rwX")
    needs.root()
    os.chown(state, -1, NOBODY)
    names(site, state / "ledger.db", "separate trainer", "chown -R")


def test_wrong_modes_and_owners_in_the_state(site, public):
    needs.root()
    site.configure(state_dir=str(public / "state"))
    state = train(site)
    ensure_token(state)
    state.chmod(0o500)
    names(site, state, "chmod -R u+rwX")
    state.chmod(0o777)
    names(site, state, "every user can replace", "chmod o=")
    state.chmod(0o755)
    (state / "token").chmod(0o644)
    names(site, state / "token", "every user can read")
    os.chown(state, NOBODY, NOBODY)
    names(site, state / "ledger.db", "belongs to root", "chown")


@pytest.mark.parametrize(("file", "cure"), [("tables", "rebuild"), ("ledger.db", "restore")])
def test_a_damaged_state(site, file, cure):
    path = train(site) / file
    path.write_bytes(b"damaged" * 1000)
    names(site, path, cure)


def test_a_disk_that_is_nearly_full(site, monkeypatch):
    state, usage = train(site), shutil.disk_usage(site.folder)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=5 << 20))
    names(site, state, "only 5 MiB", "Make room")


def test_a_socket_group_that_is_not_there(site):
    site.configure(socket_group="absent")
    names(site, "socket_group", "'absent'", "Make it")


def test_listeners_that_cannot_start(site):
    with socket.create_server(("127.0.0.1", 0)) as other:
        address = f"127.0.0.1:{other.getsockname()[1]}"
        site.configure(smtp={"listen": address})
        names(site, address, "taken by another program")
    site.configure(smtp={"listen": "/absent/smtp"})
    names(site, "/absent/smtp", "Make /absent")


def test_an_address_of_another_machine(site, monkeypatch):
    monkeypatch.setattr(listeners, "_answers", lambda address: False)
    site.configure(smtp={"listen": "192.0.2.1:10025"})
    names(site, "192.0.2.1:10025", "no address of this machine")


def test_a_daemon_that_runs_on_other_settings_or_is_degraded(site):
    with site:
        site.configure(spamd={"listen": free_address()})
        names(site, "spamd.listen", "Reload")
        assert not site.reload(spamd={"listen": "/absent/spamd"})
        names(site, "reload failed")
        assert site.reload(spamd=None, learning={"maildirs": ["absent"], "separate_trainer": True})
        names(site, "no trainer", "spamfilter trainer")
        assert site.reload(learning={"separate_trainer": False})
        wait_until(lambda: any("folders_unreadable" in line for line in said(site)))


@pytest.mark.parametrize(
    ("section", "allow", "words"),
    [
        ("smtp", ["0.0.0.0/0"], "makes an open relay"),
        ("smtp", ["::/0"], "makes an open relay"),
        ("smtp", ["10.0.0.0/8", "11.0.0.0/8"], "admits 11.0.0.0/8"),
        ("smtp", ["127.0.0.1"], "Listen on 127.0.0.1"),
        ("spamd", ["0.0.0.0/0"], "List only your mail servers"),
        ("smtp", ["10.0.0.0/8", "192.0.2.7", "fd00::/8"], None),
    ],
)
def test_exposure(site, section, allow, words):
    address = free_address().replace("127.0.0.1", "0.0.0.0")
    site.configure(**{section: {"listen": address, "allow": allow}})
    if words:
        names(site, address, words)
    else:
        assert not said(site)


def test_a_next_hop_that_is_away(site):
    for address in (free_address(), str(site.folder / "absent")):
        site.configure(smtp={"next_hop": address})
        names(site, address, "cannot be reached", "Start")


@pytest.mark.parametrize(
    ("greeting", "words"),
    [("554 5.7.1 Go away", "Go away"), ("SSH-2.0", "no SMTP reply"), (SILENCE, "does not answer")],
)
def test_a_next_hop_that_is_no_use(site, hop, greeting, words):
    hop.on("CONNECT", greeting)
    site.configure(smtp={"timeout": 0.2 if greeting is SILENCE else 60})
    names(site, hop.address, words)


def test_a_next_hop_without_its_extensions(site, hop):
    hop.extensions = ("SIZE 1000",)
    assert not said(site)
    for words in ("8BITMIME", "SMTPUTF8", "XFORWARD", "1,000 bytes"):
        names(site, hop.address, words, level="note")
    site.configure(smtp={"next_hop_tls": True})
    names(site, hop.address, "no STARTTLS")


def test_a_loop_to_ourselves_or_another_filter(site, hop):
    with Daemon(site.folder / "other", smtp={"next_hop": hop.address}) as other:
        for filtering in (site, other):
            address = filtering.settings["smtp"]["listen"]
            site.configure(smtp={"next_hop": address})
            names(site, address, "loop", "re-injection")


def test_postfix_as_the_manual_sets_it_up_and_with_a_loop(site, hop, monkeypatch):
    needs.root()
    with Postfix(hop.port) as postfix:
        monkeypatch.setenv("MAIL_CONFIG", str(postfix.config))
        back = f"127.0.0.1:{postfix.return_port}"
        site.configure(smtp={"next_hop": back})
        names(site, "hands no mail", level="note")
        postfix.follow_readme("after-queue", site.smtp[1])
        assert not said(site) and not any("next_hop" in line for line in said(site, "note"))
        site.configure(smtp={"before_queue": True})
        names(site, "after the queue", "before_queue")
        site.configure(smtp={"before_queue": False})
        postfix.run(f"postconf 'content_filter=scan:[127.0.0.1]:{site.smtp[1]}'")
        assert not said(site)
        postfix.run(f"postconf -PX {back}/inet/content_filter")
        names(site, back, "loop", "-o content_filter=")


def test_a_redis_that_is_away(site):
    with Redis(site.folder / "redis") as redis:
        site.configure(cluster={"redis": redis.url})
        assert not said(site)
    names(site, f"127.0.0.1:{redis.port}")


def test_folders_that_are_absent_or_no_maildirs(site):
    (site.folder / "plain").mkdir()
    site.configure(learning={"maildirs": ["absent/*", "plain"]})
    names(site, site.folder / "absent", "learning.maildirs")
    names(site, site.folder / "plain", "not a Maildir")


@pytest.mark.parametrize(
    ("age", "cause", "words"),
    [
        (2 * heartbeat.STALLED_SECONDS, "", ("silent for", "restart")),
        (
            -3600,
            "ledger.db: is locked. Try again.",
            ("learning has stopped", "ledger.db: is locked"),
        ),
    ],
    ids=["stalled", "failing"],
)
def test_a_trainer_that_runs_but_does_not_learn(site, age, cause, words):
    mailbox.Maildir(site.folder / "Maildir")
    site.configure(learning={"maildirs": ["Maildir"]})
    heart = heartbeat.HeartbeatFile(site.folder / "state")
    assert heart.take()
    try:
        heart.beat(heartbeat.Heartbeat(time.time() + 3600))  # however long the checks take
        assert not said(site)
        heart.beat(heartbeat.Heartbeat(time.time() - age, problem=cause))
        names(site, site.folder / "state", *words)
    finally:
        heart.release()


def test_a_maildir_that_cannot_be_read(site, public):
    site.configure(state_dir=str(public / "state"), learning={"maildirs": [f"{public}/Maildir"]})
    mailbox.Maildir(public / "Maildir")
    (line,) = as_nobody(site, partial(files.check_learning, False))
    assert f"{public}/Maildir" in line and "mail's owner" in line


@pytest.mark.parametrize("fault", [SILENT, REFUSED, "invents", "list"])
def test_resolvers_and_lists(site, fault):
    with DnsServer() as server:
        site.configure(dns={"enabled": True, "resolvers": [server.address], "deadline": 20})
        assert not said(site)
        if fault == "invents":
            server.invented = "192.0.2.1"
            names(site, server.address, "invents", "dns.resolvers")
        elif fault == "list":
            site.configure(dns={"lists": ["spamcop"]})
            names(site, "spamcop", "suspended")
        else:
            server.trouble["*"] = fault
            site.configure(dns={"deadline": 0.3})
            names(site, server.address, "does not answer", "dns.resolvers")
