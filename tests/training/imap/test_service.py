"""Learning over IMAP under a real `serve`, with the manual's settings."""

import json

import pytest
import yaml

from spamfilter.doctor.imap import try_accounts
from testkit import traces
from testkit.daemon import Daemon, wait_until
from testkit.dovecot import PASSWORD
from testkit.imap import (
    MASTER,
    MASTER_PASSWORD,
    NO_PENALTY,
    ImapDovecot,
    ImapDovecot24,
    is_flagged,
    offer,
)
from testkit.next_hop import NextHop
from testkit.recipes import recipe


def status(daemon):
    return json.loads(daemon.run("status", "--json", check=True).stdout)


def test_a_move_changes_that_users_verdict(tmp_path, dovecot):
    ann, bob, *others = (dovecot.new_user() for _ in range(5))
    places = {
        "mail.example.org": "127.0.0.1",
        "user: spamfilter": f"user: {MASTER}",
        "/etc/spamfilter/": "",
    }
    learning = yaml.safe_load(recipe("docs/how-to.md", "imap", places))["learning"]
    learning["imap"][0] |= {"port": dovecot.tls_port, "ca_file": str(dovecot.certificate)}
    (tmp_path / "imap.password").write_text("hunter2\n")
    (tmp_path / "imap.users").write_text("\n".join([ann, bob, *others]))
    with NextHop() as hop, Daemon(tmp_path, smtp={"next_hop": hop.address}) as daemon:
        assert daemon.reload(learning=learning)
        wait_until(lambda: "and 2 more" in str(status(daemon)["problems"]))
        doctor = daemon.run("doctor")
        assert doctor.returncode == 1 and b"refused the login" in doctor.stdout
        assert wait_until(lambda: daemon.metric("spamfilter_folders_unreadable") == 5)

        (tmp_path / "imap.password").write_text(MASTER_PASSWORD)
        wait_until(lambda: len(status(daemon)["learning"]["folders"]) == 15)
        for user in (ann, bob, *others):
            assert not is_flagged(daemon, hop, user, offer(user))
            dovecot.append(user, "INBOX", hop.deliveries[-1].content)
        wait_until(lambda: len(status(daemon)["mailboxes"]["addresses"]) == 5)
        dovecot.move(ann, "INBOX", "Junk")
        wait_until(lambda: is_flagged(daemon, hop, ann))
        assert not is_flagged(daemon, hop, bob, offer(ann, "bob"))

        assert daemon.reload()
        dovecot.move(ann, "Junk", "INBOX")
        wait_until(lambda: not is_flagged(daemon, hop, ann))
        assert daemon.reload(learning={"exclude": [ann]})
        wait_until(lambda: status(daemon)["learned"] == {"ham": 0, "spam": 0})
        assert daemon.reload(learning={"imap": []})
        wait_until(lambda: not dovecot.sessions)
        assert not any(it in daemon.log for it in ("hunter2", MASTER_PASSWORD, "Traceback"))


@pytest.mark.parametrize("kind", [ImapDovecot, ImapDovecot24])
def test_the_manuals_logins_work(make_site, kind):
    class WithoutMaster(kind):
        OWN = kind.OWN.partition("passdb")[0]

    with WithoutMaster(["ann@example.org", "bob"], NO_PENALTY + "!include_try 99-*\n") as dovecot:
        places = dict.fromkeys(
            ["/etc/spamfilter", "/etc/dovecot/conf.d", "/etc/dovecot"], dovecot.folder
        )
        (dovecot.folder / "imap.password").write_text(f"{MASTER_PASSWORD}\n")
        (dovecot.folder / "ann.password").write_text(PASSWORD)
        dovecot.run(recipe("docs/imap.md", "master", places))
        (entry,) = yaml.safe_load(recipe("docs/imap.md", "accounts", places))["learning"]["imap"]
        master = {"user": "spamfilter", "password_file": f"{dovecot.folder}/imap.password"}
        site = make_site(entry | dovecot.settings(["bob"], master=master))
        wait_until(lambda: try_accounts(site.config.learning) == (6, {}))


def test_an_erased_account_is_left_alone_until_mail_comes_for_it_again(tmp_path, dovecot):
    ann, bob = dovecot.new_user(), dovecot.new_user()
    settings = {"learning": {"imap": [dovecot.settings([ann, bob])]}}

    def junk(user, name):
        assert not is_flagged(daemon, hop, user, offer(name))
        dovecot.append(user, "INBOX", hop.deliveries[-1].content)
        wait_until(lambda: f"imap:{user}" in status(daemon)["mailboxes"]["addresses"])
        before = status(daemon)["learned"]["spam"]
        dovecot.move(user, "INBOX", "Junk")
        wait_until(lambda: status(daemon)["learned"]["spam"] == before + 1)

    with NextHop() as hop, Daemon(tmp_path, smtp={"next_hop": hop.address}, **settings) as daemon:
        junk(ann, "first")
        assert f"learned from imap:{ann}" in daemon.run("erase", ann, check=True).stdout.decode()
        junk(bob, "second")
        assert status(daemon)["learned"]["spam"] == 1
        assert traces.in_files(tmp_path / "state", ann) == {}
        junk(ann, "third")
        assert status(daemon)["learned"]["spam"] == 2
        assert "Traceback" not in daemon.log
