"""`spamfilter allow` and `block`, from the command to the verdict."""

import json
import smtplib
from contextlib import closing

import pytest

from spamfilter import config as configuration
from spamfilter.checks.list_advice import notes
from spamfilter.checks.settings import SenderSettings
from spamfilter.daemon.stores import open_store
from spamfilter.daemon.wiring import open_scanner
from spamfilter.errors import SpamfilterError
from spamfilter.facts import Envelope
from spamfilter.store import backup, lists_file, sender_entries
from spamfilter.store.changes import Addresses, Listed
from testkit.daemon import Daemon, letter, wait_until
from testkit.next_hop import NextHop

BOB, CAROL = "bob@example.net", "carol@example.net"
PROOF = b"Authentication-Results: mx.example.net; dkim=pass header.d=example.org\r\n"
SETTINGS = """
senders:
  trusted_verifiers: [mx.example.net]
  verifiers_remove_forgeries: true
  allow: [vip.example.org]
learning: {addresses: {carol@example.net: [boss@example.net]}}
policy: {recipients: {"abuse@*": {threshold: 500}, dan@example.net: {block: [ann@example.org]}}}
"""


class Site:
    def __init__(self, folder):
        (folder / "config.yaml").write_text(f"state_dir: {folder / 'state'}{SETTINGS}")
        self.config = configuration.load(folder / "config.yaml")
        self.store = open_store(self.config)

    def add(self, *entry):
        return sender_entries.add(self.store, *entry)

    def result(self, *recipients, sender="ann@example.org", proof=PROOF):
        raw = proof + letter().replace(b"ann@example.org", sender.encode())
        with open_scanner(self.config, dns=False) as (_, process):
            verdict = process(raw, Envelope(recipients=recipients), "scan").verdict
        names = {hit.name for hit in verdict.hits}
        if "USER_IN_BLOCKLIST" in names and verdict.spam:
            return "blocked"
        return "allowed" if "USER_IN_WELCOMELIST" in names else ""


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    with closing(site.store):
        yield site


@pytest.mark.parametrize("entry", [".org", "*.org", "ORG", "example.org", "<Ann@Example.org>"])
def test_a_block_for_everyone_holds_until_it_is_removed(site, entry):
    site.add("block", entry)
    assert [site.result(), site.result(BOB), site.result(BOB, CAROL)] == ["blocked"] * 3
    assert site.result(BOB, sender="ann@org.example.com") == ""
    sender_entries.remove(site.store, "block", entry)
    assert site.result(BOB) == ""


def test_an_entry_is_found_in_another_spelling(site):
    site.add("block", "*.xyz")
    site.add("allow", "xyz")
    assert [entry.kind for entry in sender_entries.entries(site.config.state_dir)] == ["allow"]
    sender_entries.remove(site.store, "allow", ".XYZ")
    assert sender_entries.entries(site.config.state_dir) == []


def test_a_persons_entry_covers_their_aliases_and_nobody_else(site):
    site.add("block", "example.org", "Robert@example.net")
    site.add("block", "example.org", CAROL)
    site.store.apply(
        [
            Addresses("/mail/bob", (BOB, "robert@example.net", "sales@example.net"), 1.0),
            Addresses("/mail/eve", ("eve@example.net", "sales@example.net"), 1.0),
        ]
    )
    for theirs in (BOB, "BOB+shop@example.net", "robert@example.net", "boss@example.net"):
        assert site.result(theirs) == "blocked", theirs
    for others in (["eve@example.net"], ["sales@example.net"], [BOB, "eve@example.net"], []):
        assert site.result(*others) == "", others


def test_the_narrowest_list_decides_wherever_it_is_kept(site):
    site.add("block", ".org")
    site.add("allow", "example.org", "example.net")
    site.add("block", "ann@example.org", BOB)
    assert site.result("x@example.com") == "blocked"
    assert site.result("x@example.com", sender="ann@vip.example.org") == "allowed"
    assert site.result("eve@mail.example.net") == "allowed"
    assert site.result("eve@example.net", proof=b"") == "blocked"
    assert site.result(BOB) == site.result("dan@example.net") == "blocked"


def test_an_entry_for_a_domain_hides_no_other_setting(site):
    site.add("block", "example.org", "example.net")
    assert site.result(BOB) == "blocked"
    assert site.result("abuse@example.net") == ""  # its threshold is out of reach


@pytest.mark.parametrize(
    "entry",
    [("two words",), ("",), ("*",), ("a\x1b@b.example",), ("10.0.0.0/99",), ("x" * 400,)]
    + [("a@b.example", whom) for whom in ("bob", "192.0.2.1", "b*@example.net", "a b@c.example")],
)
def test_a_bad_entry_is_refused(site, entry):
    with pytest.raises(SpamfilterError):
        site.add("block", *entry)
    assert sender_entries.entries(site.config.state_dir) == []


def test_the_lists_have_a_limit(site, monkeypatch):
    monkeypatch.setattr(sender_entries, "MAX_ENTRIES", 1)
    site.add("block", "a.example")
    site.add("allow", "a.example")
    with pytest.raises(SpamfilterError, match="full"):
        site.add("block", "b.example")


def test_a_restore_brings_back_the_entries_of_the_backup(site, tmp_path):
    site.add("block", "example.org", BOB)
    backup.back_up(site.config.state_dir, tmp_path / "backup")
    site.add("allow", "example.org", BOB)
    backup.restore(tmp_path / "backup", site.config.state_dir)
    site.store.publish()
    assert site.result(BOB) == "blocked"


@pytest.mark.parametrize(
    ("kind", "sender", "dns", "said"),
    [
        ("allow", "ann@example.org", True, "only for authenticated mail"),
        ("allow", "ann@example.org", False, "no effect yet"),
        ("allow", "192.0.2.7", False, ""),
        ("block", "casino", True, "top-level domain .casino"),
        ("block", "*casino", True, ""),
    ],
)
def test_the_operator_is_told_what_an_entry_needs(kind, sender, dns, said):
    told = " ".join(notes(Listed(sender, "", kind, 0.0), SenderSettings(), dns))
    assert said in told
    assert bool(said) == bool(told)


def test_a_running_daemon_follows_the_commands(tmp_path):
    with NextHop() as hop, Daemon(tmp_path, smtp={"next_hop": hop.address}) as daemon:

        def flagged():
            with smtplib.SMTP(*daemon.smtp) as client:
                client.sendmail("ann@example.org", [BOB], letter())
            return b"X-Spam-Flag: YES" in hop.deliveries[-1].content

        assert not flagged()
        done = daemon.run("block", "example.org", "--for", BOB)
        assert done.stdout == b"example.org is blocked for bob@example.net.\n"
        wait_until(flagged)
        row = json.loads(daemon.run("block", "--list", "--json").stdout)
        assert (row["sender"], row["for"], row["time"] > 0) == ("example.org", BOB, True)
        (lost := tmp_path / "state" / lists_file.FILE_NAME).unlink()
        wait_until(lost.exists)
        assert daemon.run("block", "--remove", "example.org").returncode == 1
        assert daemon.run("block", "--remove", "example.org", "--for", BOB).returncode == 0
        wait_until(lambda: not flagged())


def test_a_fault_of_the_ledger_is_not_laid_to_the_lists_file(site):
    site.store.local.ledger.database.execute("DROP TABLE listed")
    with pytest.raises(SpamfilterError, match=r"ledger\.db: no such table"):
        lists_file.write(site.store.local.ledger)
