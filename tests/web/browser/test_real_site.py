"""The dashboard of a filter that has Postfix before it, Dovecot behind it, and a resolver."""

import imaplib

import pytest

from spamfilter.demo.ports import free_port
from testkit.browser import expect, figure, go, send, settled, status, visit
from testkit.changes import BOB, RULES
from testkit.daemon import Daemon, letter, wait_until
from testkit.dns import DnsServer
from testkit.dovecot import Dovecot
from testkit.postfix import Postfix
from testkit.recipes import recipe

PASSWORD = "a password of some length"


@pytest.fixture
def real(tmp_path):
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules/own.yaml").write_text(RULES)
    (tmp_path / "password").write_text(PASSWORD)
    imaplib.Commands.setdefault("MOVE", ("SELECTED",))
    with DnsServer() as resolver, Dovecot({BOB: None}) as dovecot:
        resolver.add("example.org", "TXT", "v=spf1 ip4:192.0.2.7 -all")
        dovecot.set_sieve(BOB, recipe("docs/learning.md", "sieve"))
        transport = f"lmtp:inet:127.0.0.1:{dovecot.lmtp_port}"
        with (
            Postfix(free_port(), relay_transport=transport) as postfix,
            Daemon(
                tmp_path,
                smtp={"next_hop": f"127.0.0.1:{postfix.return_port}"},
                dns={"enabled": True, "resolvers": [resolver.address]},
                http={"listen": f"127.0.0.2:{free_port()}", "password_file": "password"},
                learning={"maildirs": [f"{dovecot.folder}/mail/*/*/Maildir"]},
            ) as daemon,
        ):
            postfix.follow_readme("after-queue", daemon.smtp[1])
            daemon.postfix, daemon.dovecot = postfix, dovecot
            yield daemon


def deliver(site, raw, folder=""):
    """By way of a relay on loopback, which had it from 192.0.2.7."""
    before = len(site.dovecot.messages(BOB, folder))
    received = b"Received: from mail.example.org (mail.example.org [192.0.2.7]) by relay\r\n"
    site.postfix.send(received + raw)
    wait_until(lambda: len(site.dovecot.messages(BOB, folder)) > before, "the delivery")


def move(site, source, target):
    with site.dovecot.imap(BOB) as client:
        client.create(target)
        client.select(source)
        assert client.xatom("MOVE", "1", target)[0] == "OK"


def test_a_password_signs_in_and_a_message_shows_its_lookups_and_its_way(browser, real):
    deliver(real, letter())
    with visit(browser, real, signed_in=False, refusals=True) as page:
        go(page, "messages", "Sign in")
        page.get_by_label("Password").fill("not this one")
        page.keyboard.press("Enter")
        expect(page.locator(".refusal")).not_to_be_empty()
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        settled(page, "Messages")
        page.get_by_role("link", name="Lunch").click()
        settled(page, "Why this was let through")
        expect(page.locator(".card", has_text="Lookups")).to_contain_text("spf:pass")
        outcome = page.locator(".summary p", has_text="Delivered").inner_text()
        assert f"{outcome.split()[-1]}: to=<{BOB}>" in real.postfix.log


def test_every_count_of_mistakes_follows_the_users_moves(browser, real):
    def all_say(missed):
        wait_until(lambda: status(real)["corrections"] == {"ham": 0, "spam": missed})
        wait_until(lambda: real.metric("spamfilter_corrections_in_force") == missed)
        go(page, "")
        expect(page.locator(".figure", has_text="Spam missed")).to_contain_text(
            "1 of" if missed else "no spam yet"
        )
        go(page, "learning")
        expect(figure(page, "Corrections")).to_have_text(str(missed))
        go(page, "messages?only=corrected")
        expect(page.locator("tbody tr")).to_have_count(missed)

    raw = letter(b"Cheap toner for every printer in your office, sent out today or tomorrow.")
    deliver(real, raw)
    with visit(browser, real) as page:
        all_say(0)
        move(real, "INBOX", "Junk")
        all_say(1)
        move(real, "Junk", "INBOX")
        wait_until(lambda: status(real)["learned"] == {"ham": 1, "spam": 0})
        all_say(0)


def test_a_mistake_stays_counted_when_the_message_comes_again_until_it_is_forgotten(
    browser, tmp_path, hop
):
    (tmp_path / "mail").write_bytes(letter())
    with Daemon(tmp_path, smtp={"next_hop": hop.address}) as daemon, visit(browser, daemon) as page:
        missed = page.locator(".figure", has_text="Spam missed")
        send(daemon, letter())
        expect(figure(page, "Messages")).to_have_text("1")
        daemon.run("train", "--spam", tmp_path / "mail", check=True)
        expect(missed).to_contain_text("1 of 1 spam")
        send(daemon, letter())
        expect(figure(page, "Messages")).to_have_text("2")
        expect(missed).to_contain_text("1 of ")
        assert daemon.metric("spamfilter_corrections_in_force") == 1
        daemon.run("forget", tmp_path / "mail", check=True)
        expect(missed).not_to_contain_text("1 of ")
        assert status(daemon)["corrections"] == {"ham": 0, "spam": 0}
        wait_until(lambda: daemon.metric("spamfilter_corrections_in_force") == 0)
