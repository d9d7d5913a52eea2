"""Folders that teach the site's own categories."""

import smtplib

import pytest
import yaml

from spamfilter.store import filings
from spamfilter.store.ledger import peek
from spamfilter.training.learner import Learner
from testkit.daemon import Daemon, free_address, wait_until
from testkit.dovecot import Dovecot
from testkit.mailboxes import deliver, move
from testkit.recipes import recipe
from testkit.topics import about, given

FOLDERS = {"Billing": "topic/billing", "Work/Büro": "topic/office"}
BILL = about("billing", 1)
OURS = b"X-Spam-Category: transactional,\r\n topic/billing\r\n"
ANN, BOB = "ann@example.net", "bob@example.net"


@pytest.fixture
def site(make_site):
    return make_site(category_folders=FOLDERS).start()


def taught(site):
    found = peek(site.settle().state, filings.everything)
    return sorted(f"{each.kind} {each.category}" for each in found if each.kind)


def test_each_move_teaches_and_the_last_one_counts(site):
    file = deliver(site.box(), site.scanned(BILL, 0.0))
    assert taught(site) == []
    for folder, lessons in (
        ("Billing", ["moved topic/billing"]),
        ("Archive", ["moved topic/billing"]),
        ("", ["rejected topic/billing"]),
        ("INBOX.work.B&APw-ro", ["moved topic/office", "rejected topic/billing"]),
        ("Billing", ["moved topic/billing", "rejected topic/office"]),
        ("Junk", ["rejected topic/office"]),
    ):
        file = move(file, site.box(folder))
        assert taught(site) == lessons, folder


def test_no_other_folder_teaches_or_is_named_in_the_ledger(site):
    for name in ("Divorce", "Billing.Divorce", "Divorce.Billing", "Trash.Billing"):
        deliver(site.box(name), BILL)
    assert taught(site) == []
    assert not any(b"ivorce" in path.read_bytes() for path in site.state.glob("ledger*"))


@pytest.mark.parametrize("field", [OURS, b"Delivered-To: ann+billing@example.net\r\n"])
def test_what_delivery_filed_teaches_only_when_it_is_moved(site, field):
    file = deliver(site.box("Billing"), field + site.scanned(BILL, 0.0), "S")
    assert taught(site.settle(days=2)) == []
    file = move(file, site.box())
    assert taught(site) == ["rejected topic/billing"]
    move(file, site.box("Billing"))
    assert taught(site) == ["moved topic/billing"]


def test_mail_that_was_there_before_the_setting_teaches_until_it_is_forgotten(make_site):
    site = make_site()
    deliver(site.box("Billing"), BILL, "S", age=30)
    assert taught(site.start()) == []
    site.stop()
    site = make_site(category_folders=FOLDERS).start()
    assert taught(site) == ["moved topic/billing"]
    with Learner(site.config) as learner:
        learner.withdraw(str(site.box()))
    site.stop()
    (site.state / "folders.db").unlink()
    assert taught(site.start()) == []


@pytest.mark.parametrize("setting", ["category_mailboxes", "exclude"])
def test_only_the_chosen_mailboxes_teach(make_site, setting):
    chosen = {setting: ("ann" if setting == "category_mailboxes" else "bob",)}
    site = make_site(category_folders=FOLDERS, **chosen)
    for user in ("ann", "bob"):
        deliver(site.box(user=user), BILL)
        deliver(site.box("Billing", user), BILL)
    found = peek(site.start().state, filings.everything)
    assert [each.source for each in found] == [str(site.box())]


def test_on_dovecot_a_few_moves_make_the_next_such_message_arrive_there(tmp_path):
    with Dovecot({ANN: None, BOB: None}) as dovecot, dovecot.imap(ANN) as imap:
        settings = yaml.safe_load(
            recipe(
                "docs/categories.md", "category-folders", {"/var/vmail": dovecot.folder / "mail"}
            )
        )
        lmtp = {"listen": free_address(), "next_hop": f"127.0.0.1:{dovecot.lmtp_port}"}
        dovecot.set_sieve(ANN, recipe("docs/categories.md", "own-sieve"))
        with Daemon(tmp_path, lmtp=lmtp, **settings) as daemon:

            def send(raw, to=ANN):
                with smtplib.LMTP(*daemon.address("lmtp")) as client:
                    client.sendmail("writer@example.org", [to], raw)

            def counts():
                return [len(dovecot.messages(ANN, folder)) for folder in ("", "Billing")]

            for number in range(4):
                send(about("billing", number))
            assert counts() == [4, 0]
            imap.create("Billing")
            imap.select("INBOX")
            assert imap.uid("MOVE", "1:*", "Billing")[0] == "OK"
            wait_until(lambda: given(tmp_path / "state", about("billing", 9)), "the category")
            wait_until(
                lambda: (
                    send(about("billing", 8), BOB)
                    or b"topic/billing" in b"".join(dovecot.messages(BOB))
                )
            )
            send(about("billing", 9))
            send(OURS + about("garden", 9))
            assert counts() == [1, 5]
            assert daemon.metric("spamfilter_categories_total", category="topic/billing") >= 2
