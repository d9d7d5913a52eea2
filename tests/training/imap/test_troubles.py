"""Logins, connections and servers that fail. Each trouble is named with its cure."""

import logging
import re
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress

import pytest
import yaml

from spamfilter import config
from spamfilter.demo.ports import free_port
from spamfilter.doctor.files import check_learning, check_secrets
from spamfilter.errors import SpamfilterError
from spamfilter.training.imap import mailboxes, roles
from spamfilter.training.imap.accounts import find_accounts
from spamfilter.training.imap.session import Session
from spamfilter.training.settings import LearningSettings
from testkit.certificates import self_signed
from testkit.daemon import wait_until
from testkit.dovecot import PASSWORD
from testkit.imap import MASTER, MASTER_PASSWORD, ImapDovecot
from testkit.lessons import mail


def own_login(folder, user, password=PASSWORD):
    (path := folder / f"{user}.password").write_text(password)
    return {"user": user, "password_file": str(path)}


def diagnosed(site):
    return [it.text for it in check_learning(False, site.config) if it.level == "problem"]


@contextmanager
def stand_in(answer):
    """A server that greets, and then says what `answer` makes of each line. Gives its port."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            with suppress(OSError):
                self.wfile.write(b"* OK ready\r\n")
                for line in self.rfile:
                    tag, command = line.split()[:2]
                    listed = b"* CAPABILITY IMAP4rev1\r\n%b OK done\r\n" % tag
                    self.wfile.write(listed if command == b"CAPABILITY" else answer(tag, line))

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


@pytest.mark.parametrize("way", ["own", "separator", "starttls", "none"])
def test_each_way_to_log_in(make_site, dovecot, tmp_path, way):
    ann = dovecot.new_user()
    entry = {
        "own": dovecot.settings([], accounts=[own_login(tmp_path, ann)]),
        "separator": dovecot.settings([ann], master_separator="*"),
        "starttls": dovecot.settings([ann], tls="starttls", port=dovecot.imap_port),
        "none": dovecot.settings([ann], tls="none", port=dovecot.imap_port),
    }[way]
    dovecot.append(ann, "Junk", mail(1), age=2)
    site = make_site(entry)
    assert not diagnosed(site) and site.start().learned == (0, 1)


def test_a_wrong_password_holds_up_nobody_and_is_in_no_log(make_site, dovecot, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    ann, bob = dovecot.new_user(), dovecot.new_user()
    login = own_login(tmp_path, ann, "hunter2")
    for number, user in enumerate((ann, bob)):
        dovecot.append(user, "Junk", mail(number), age=2)
    site = make_site(dovecot.settings([bob], accounts=[login])).start()
    (trouble,) = site.troubles
    assert trouble.startswith(f"imap:{ann}: ") and "refused the login" in trouble
    assert login["password_file"] in trouble and diagnosed(site) == [trouble]
    assert site.learned == (0, 1)
    own_login(tmp_path, ann)
    site.until(lambda: site.learned == (0, 2) and not site.troubles)
    assert caplog.text.count("refused the login") == 1 and "is read again" in caplog.text
    assert not any(it in caplog.text for it in ("hunter2", PASSWORD, MASTER_PASSWORD, "agenda"))


def test_a_server_that_repeats_the_password_does_not_get_it_shown(make_site, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    login = own_login(tmp_path, "ann", "hunter2")
    for answer in (lambda tag, line: tag + b" BAD " + line, lambda tag, line: b"what? " + line):
        with stand_in(answer) as port:
            entry = {"host": "127.0.0.1", "port": port, "tls": "none", "accounts": [login]}
            site = make_site(entry).start()
            assert site.troubles and "hunter2" not in caplog.text + str(site.troubles)


@pytest.mark.parametrize(
    "fault, words",
    [
        ("no authority", "is not trusted .*`ca_file`"),
        ("no authority, starttls", "is not trusted .*`ca_file`"),
        ("other authority", "is not trusted"),
        ("other name", "is not trusted .*localhost.*`host`"),
        ("no ca_file", "absent.pem cannot be used.*PEM"),
        ("plain port", "TLS with .* failed.*starttls"),
        ("down", "Connection refused. Check that the server is running"),
        ("no password", "absent cannot be read.*trainer's user"),
    ],
)
def test_no_login_is_tried_unless_all_is_well(make_site, dovecot, tmp_path, fault, words):
    users = [f"{number}@example.com" for number in range(5)]
    changes = {
        "no authority": {"ca_file": None},
        "no authority, starttls": {"ca_file": None, "tls": "starttls", "port": dovecot.imap_port},
        "other authority": {"ca_file": str(self_signed(tmp_path / "other.pem"))},
        "other name": {"host": "localhost"},
        "no ca_file": {"ca_file": str(tmp_path / "absent.pem")},
        "plain port": {"port": dovecot.imap_port},
        "down": {"port": free_port()},
        "no password": {"master": {"user": MASTER, "password_file": str(tmp_path / "absent")}},
    }
    site = make_site(dovecot.settings(users, **changes[fault])).start()
    (trouble,) = site.troubles
    assert re.search(f"^imap:0@example.com, .* and 2 more: .*{words}", trouble)
    assert diagnosed(site) == [trouble] and "@example.com" not in dovecot.log


def test_no_password_goes_to_a_server_without_starttls(make_site, tmp_path):
    heard = []
    with stand_in(lambda tag, line: heard.append(line) or tag + b" OK\r\n") as port:
        entry = {"host": "127.0.0.1", "port": port, "tls": "starttls"}
        site = make_site(entry | {"accounts": [own_login(tmp_path, "ann")]}).start()
    assert "does not offer STARTTLS" in site.troubles[0] and not heard


def test_the_pause_grows(make_site, dovecot):
    site = make_site(dovecot.settings(["ann"], port=free_port())).start()
    (turn,) = site.shift.imap._turns.values()
    pauses = [turn.pause, *(site.settle() and turn.pause for _ in range(9))]
    assert pauses == sorted(pauses) and pauses[0] <= 4 and pauses[-1] == 300


def test_a_server_that_hangs_is_named(make_site, dovecot, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as mute, stand_in(lambda *_: b"") as port:
        site = make_site(
            dovecot.settings(["ann"], port=mute.getsockname()[1], timeout_seconds=0.3),
            dovecot.settings(["bob"], port=port, tls="none", timeout_seconds=0.3),
        ).start()
        assert len(site.troubles) == 2 and diagnosed(site) == site.troubles
        assert all("did not answer within 0.3 s. Check" in it for it in site.troubles)


def test_a_server_that_hangs_holds_up_no_other(make_site, dovecot, monkeypatch):
    ann = dovecot.new_user()
    dovecot.append(ann, "Junk", mail(1), age=2)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        hung = dovecot.settings(
            map(str, range(50)), port=mute.getsockname()[1], timeout_seconds=900
        )
        site = make_site(hung, dovecot.settings([ann]))
        monkeypatch.setattr(site, "settle", lambda: site)
        site.start().until(lambda: site.learned == (0, 1))
        site.stop()


def test_accounts_that_hang_hold_up_no_other_on_their_server(make_site, dovecot, monkeypatch):
    users, over = [dovecot.new_user() for _ in range(6)], threading.Event()
    site = make_site(dovecot.settings(users, connections=4, poll_seconds=1)).start()
    turns = site.shift.imap._turns.values()
    *_, first, second, ann = (t.account.user for t in sorted(turns, key=lambda it: not it.session))
    stamp, hung = Session.stamp, set()

    def hang(session, name):
        if session.user in (first, second):
            hung.add(session.user)
            over.wait()
        return stamp(session, name)

    def log_in(session, account, password, real=Session._log_in):
        session.user = account.user
        real(session, account, password)

    monkeypatch.setattr(Session, "user", "", raising=False)
    monkeypatch.setattr(Session, "_log_in", log_in)
    monkeypatch.setattr(Session, "stamp", hang)
    monkeypatch.setattr(mailboxes, "_SLOW", 0.5)
    for turn in turns:
        turn.account.user in (first, second) and turn.hang_up()
    try:
        site.until(lambda: len(hung) == 2)
        dovecot.append(ann, "Junk", raw := site.scanned(mail(1), 0.0))
        site.until(lambda: site.label(raw) == "spam!")
    finally:
        over.set()


def test_connections_are_bounded(make_site, dovecot, monkeypatch):
    users, now_open, most = [dovecot.new_user() for _ in range(12)], set(), []

    def connect(session, account, real=Session.__init__):
        now_open.add(session)
        most.append(len(now_open))
        real(session, account)

    def drop(session, real=Session.drop):
        real(session)
        now_open.discard(session)

    monkeypatch.setattr(Session, "__init__", connect)
    monkeypatch.setattr(Session, "drop", drop)
    site = make_site(dovecot.settings(users, connections=3, poll_seconds=1)).start()
    for number, user in enumerate(users):
        dovecot.append(user, "Junk", site.scanned(mail(number), 0.0))
    site.until(lambda: site.learned == (0, 12))
    site.stop()
    assert max(most) == 3 and wait_until(lambda: not now_open)


def test_it_goes_on_when_the_server_is_back(make_site):
    with ImapDovecot(["ann", "bob"]) as dovecot:
        site = make_site(dovecot.settings(["ann", "bob"])).start()
        dovecot.stop()
        site.until(lambda: any("imap:ann, imap:bob: " in it for it in site.troubles))
        dovecot.start()
        dovecot.append("bob", "Junk", raw := site.scanned(mail(1), 0.0))
        site.until(lambda: site.label(raw) == "spam!" and not site.troubles)
        site.stop()


def test_a_damaged_message_does_not_stop_the_rest(make_site, dovecot, monkeypatch):
    ann = dovecot.new_user()
    dovecot.append(ann, "Junk", mail(1), mail(2), b"no mail at all", mail(4), age=2)

    def bodies(session, name, validity, uids, real=Session.bodies):
        if 2 in uids:
            raise ConnectionResetError(0, "as Dovecot hangs up when it cannot read a message")
        return real(session, name, validity, uids)

    monkeypatch.setattr(Session, "bodies", bodies)
    monkeypatch.setattr(mailboxes, "_LONGEST_PAUSE", 0.01)
    site = make_site(dovecot.settings([ann])).start()
    site.until(lambda: site.learned == (0, 2) and len(site.report.skipped) == 2)
    assert not site.troubles


def test_the_list_of_users_is_followed_without_a_reload(make_site, dovecot, tmp_path):
    ann, bob, path = dovecot.new_user(), dovecot.new_user(), tmp_path / "users"
    path.write_text(ann)
    site = make_site(dovecot.settings([ann], users_file=str(path)) | {"users": []}).start()

    def read():
        return {folder.source for folder in site.settle().report.folders}

    path.write_text(f"{bob}:{{PLAIN}}hunter2\n")
    assert read() == {f"imap:{ann}"}
    assert "line 1 of" in site.troubles[0] and "hunter2" not in site.troubles[0]
    path.write_text(bob)
    assert read() == {f"imap:{bob}"} and not site.troubles


def load(folder, **entry):
    master = {"user": "m", "password_file": "password"}
    entry = {"host": "mail.example.org", "master": master, "users_file": "users", **entry}
    (folder / "config.yaml").write_text(yaml.safe_dump({"learning": {"imap": [entry]}}))
    return config.load(folder / "config.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_files_as_people_save_them(tmp_path, encoding, end):
    lines = ["# ours", "", "\tAnn@Example.org ", "bob", "bob", ""]
    (tmp_path / "users").write_bytes(end.join(lines).encode(encoding))
    (tmp_path / "password").write_bytes(f"pä ss{end}{end}".encode(encoding))
    accounts, troubles = find_accounts(load(tmp_path).learning.imap)
    assert [*accounts] == ["imap:ann@example.org", "imap:bob"] and not troubles
    assert accounts["imap:bob"].password() == "pä ss"


@pytest.mark.parametrize(
    "entry, words",
    [
        ({"tls": "none"}, "in the clear"),
        ({"host": "mail.example.org:993"}, "The port goes in port"),
        ({"users_file": None}, "master needs users"),
        ({"users_file": None, "master": None}, "no mailbox is named"),
        ({"accounts": [{"user": "ann", "password": "hunter2"}]}, "Did you mean 'password_file'"),
    ],
)
def test_wrong_settings_are_refused(tmp_path, entry, words):
    with pytest.raises(SpamfilterError, match=words) as caught:
        load(tmp_path, **entry)
    assert "hunter2" not in str(caught.value)


def test_doctor_names_a_password_that_all_can_read(dovecot, tmp_path):
    login = own_login(dovecot.folder, "open")
    (found,) = check_secrets(None, load(tmp_path, accounts=[login]))
    assert found.text.startswith(f"{login['password_file']}: holds a secret")


def test_only_a_persons_own_real_folders_are_chosen():
    names = {
        "INBOX": [],
        "INBOX.Work": [],
        "INBOX.Bin": [r"\trash"],
        "INBOX.Parent": [r"\noselect"],
        "INBOX.a\r\nb": [],
        "INBOX.Starred": [r"\flagged"],
        "user.bob.Junk": [r"\junk"],
        "Public": [],
    }
    listed = [roles.Listed(name, ".", flags) for name, flags in names.items()]
    chosen = roles.choose(listed, ["INBOX."], ["user.", ""], LearningSettings())
    assert chosen == {"INBOX": "ordinary", "INBOX.Work": "ordinary"}
