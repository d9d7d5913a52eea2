"""Whose mail a correction changes, for five users in two domains on real servers."""

import imaplib
import json
import subprocess
import time
from contextlib import ExitStack
from itertools import count, cycle

import pytest

from spamfilter.demo.ports import free_port
from spamfilter.message.identity import identify
from spamfilter.store import voting
from spamfilter.store.ledger import peek
from testkit import needs
from testkit.daemon import Daemon, free_address, wait_until
from testkit.dovecot import Dovecot
from testkit.lessons import mail, maildir
from testkit.postfix import Postfix
from testkit.recipes import recipe
from testkit.redis import Redis

USERS = ANN, BOB, CAROL, DAVE, ERIN = (
    *("ann@example.net", "bob@example.net", "carol@example.net"),
    *("dave@example.com", "erin@example.com"),
)
ALIAS = "billing@example.net"  # Ann's
TEXTS = {
    "welcome": "We are glad to have you with us, and the handbook is on its way by post this week",
    "invoice": "Your invoice for this month is ready. We will take the usual amount from your "
    "account within a week, and you need do nothing. Earlier invoices are in your customer area",
    "phish": "The zebra team has noticed a sign-in from a new place. Your mailbox closes tonight "
    "unless you confirm that it is yours, which takes a minute. Use the form on this page",
    "offer": "Our garden furniture is made from oak and lasts for decades. This month each bench "
    "comes with two cushions, and we deliver within a week. Have a look at the whole range",
}
LEARNING = "/dashboard/learning"
RULE = "ZEBRA: {points: 39, description: Mentions a zebra, body: zebra}\n"
_numbers = count(1)


def letter(kind):
    """Each is a near copy of the others of its kind."""
    n = next(_numbers)
    return (
        f"From: office@{kind}.example.org\r\nTo: reader{n}@example.net\r\nSubject: The {kind}\r\n"
        f"Date: 4 Jan 2027 10:00:00 +0000\r\nMessage-ID: <{n}@example.org>\r\n\r\n"
        f"Dear reader {n},\r\n\r\n{TEXTS[kind]}: https://www.example.org/?id={n}\r\n"
    ).encode()


class MailSite:
    """Each node has a Postfix, and they take turns. The first node watches the mailboxes."""

    def __init__(self, stack, folder, nodes):
        imaplib.Commands.setdefault("MOVE", ("SELECTED",))
        self.dovecot = stack.enter_context(Dovecot(dict.fromkeys(USERS)))
        for user in USERS:
            self.dovecot.set_sieve(user, recipe("docs/learning.md", "sieve"))
        redis = nodes > 1 and stack.enter_context(Redis(folder / "redis"))
        self.daemons, self.servers = [], []
        for name in "ab"[:nodes]:
            postfix = Postfix(
                free_port(),
                relay_transport=f"lmtp:inet:127.0.0.1:{self.dovecot.lmtp_port}",
                relay_domains="example.net example.com",
                recipient_delimiter="+",
                virtual_alias_maps=f"inline:{{{ALIAS}={ANN}}}",
            )
            daemon = Daemon(folder / name, smtp={"next_hop": f"127.0.0.1:{postfix.return_port}"})
            (daemon.folder / "rules").mkdir()
            (daemon.folder / "rules/local.yaml").write_text(RULE)
            if redis:
                daemon.configure(cluster={"redis": redis.url, "name": name})
            if not self.daemons:
                daemon.configure(learning={"maildirs": [f"{self.dovecot.folder}/mail/*/*/Maildir"]})
            self.servers.append(stack.enter_context(postfix))
            self.daemons.append(stack.enter_context(daemon))
            postfix.follow_readme("after-queue", daemon.smtp[1])
        self._turns = cycle(self.servers)
        for address in (*USERS, ALIAS):
            welcome = letter("welcome").replace(b"To: ", f"To: {address}, ".encode())
            self.servers[-1].send(welcome, [address])
        wait_until(lambda: sum(map(len, self.addresses().values())) == 6, "the addresses")

    def addresses(self):
        return peek(self.daemons[0].folder / "state", voting.addresses) or {}

    def send(self, raw, *to):
        """Gives the users who got it in Junk."""
        to, name = to or USERS, raw.split(b"Message-ID: ")[1].split()[0]
        next(self._turns).send(raw, to)

        def folder_of(user):
            for folder in ("Junk", "INBOX"):
                files = self.dovecot.maildir(user, folder.replace("INBOX", "")).glob("[nc]??/*")
                if any(name in file.read_bytes() for file in files):
                    return folder

        users = [ANN if address == ALIAS else address for address in to]
        return {user for user in users if wait_until(lambda u=user: folder_of(u)) == "Junk"}

    def move(self, user, raw, source, target):
        with self.dovecot.imap(user) as client:
            client.select(source)
            name = raw.split(b"Message-ID: ")[1].split()[0].decode()
            (number,) = client.search(None, "HEADER", "Message-ID", name)[1][0].split()
            assert client.xatom("MOVE", number.decode(), target)[0] == "OK"

    def expect(self, kind, *users):
        """Sends near copies to all, until each node files them in Junk for these users alone."""

        def is_so():
            time.sleep(0.3)
            return [self.send(letter(kind)) for _ in self.servers] == [{*users}] * len(self.servers)

        wait_until(is_so, "the correction")

    def labels(self, raw):
        """How many the last node has for this message."""
        state = self.daemons[-1].folder / "state"
        return len(peek(state, lambda ledger: voting.votes(ledger, identify(raw))))


@pytest.fixture(scope="module", params=[1, 2], ids=["one server", "two nodes"])
def site(request, tmp_path_factory):
    with ExitStack() as stack:
        site = MailSite(stack, tmp_path_factory.mktemp("site"), request.param)
        yield site
        assert not any("Traceback" in daemon.log for daemon in site.daemons)


def test_one_user_junks_an_invoice_and_the_others_still_get_theirs(site):
    assert site.addresses()[str(site.dovecot.maildir(ANN))] == (ANN, ALIAS)
    raw = letter("invoice")
    assert not site.send(raw)
    site.move(ANN, raw, "INBOX", "Junk")
    site.expect("invoice", ANN)
    assert site.send(letter("invoice"), ALIAS, DAVE) == {ANN}


def test_one_user_rescues_a_phish_and_it_reaches_nobody_else(site):
    path = site.daemons[0].folder / "phish.eml"
    path.write_bytes(raw := letter("phish"))
    assert site.send(raw) == {*USERS}
    site.daemons[0].run("train", "--spam", path, check=True)
    site.move(DAVE, raw, "Junk", "INBOX")
    site.expect("phish", ANN, BOB, CAROL, ERIN)


def test_one_rescue_does_not_outweigh_three_who_junk(site):
    raw = letter("offer")
    assert not site.send(raw)
    for user in (ANN, BOB, CAROL, DAVE):
        site.move(user, raw, "INBOX", "Junk")
    site.expect("offer", *USERS)
    site.move(CAROL, raw, "Junk", "INBOX")
    site.expect("offer", ANN, BOB, DAVE, ERIN)


def test_one_user_who_junks_good_mail_spoils_nobody_elses_and_is_named(site):
    first, box = site.daemons[0], site.dovecot.maildir(ERIN)
    ham = maildir(first.folder / "ham", range(300))
    spam = maildir(first.folder / "spam", range(300), spam=True)
    first.run("train", "--ham", ham, "--spam", spam, check=True)
    with site.dovecot.imap(ERIN) as client:
        client.create("Work")
        for number in range(1000, 2000):
            client.append("Work", None, None, mail(number))
        wait_until(lambda: not any(it["waiting"] for it in status(first)["learning"]["folders"]))
        client.select("Work")
        assert client.xatom("MOVE", "1:*", "Junk")[0] == "OK"
    wait_until(lambda: all(site.labels(mail(number)) for number in (1000, 1500, 1999)))
    for daemon in site.daemons:
        wait_until(lambda d=daemon: status(d)["mailboxes"]["disagreeing"] == [str(box)])
        wait_until(lambda d=daemon: status(d)["in_use"] == status(d)["learned"])
    for number in range(2000, 2010):
        assert not site.send(mail(number).replace(b"\n", b"\r\n"), ANN, BOB, CAROL, DAVE)
    assert f"{box}: this mailbox's moves" in first.run("doctor", text=True).stdout
    assert f"{box}: this mailbox's moves" in first.run("status", text=True).stdout
    assert first.metric("spamfilter_mailbox_disagrees", mailbox=str(box)) == 1
    token = first.run("dashboard", "--token", text=True).stdout.strip()
    assert (
        str(box)
        in json.loads(first.get(LEARNING, Authorization=f"Bearer {token}")[1])["problems"][0]
    )

    assert first.reload(learning={"exclude": [ERIN]})
    wait_until(
        lambda: not site.labels(mail(1500)) and not status(first)["mailboxes"]["disagreeing"]
    )
    assert not any(it["source"] == str(box) for it in status(first)["learning"]["folders"])


def status(daemon):
    return json.loads(daemon.run("status", "--json", check=True).stdout)


def test_tell_in_a_users_name_is_that_users_and_as_root_everyones(tmp_path):
    daemon = Daemon(tmp_path, spamd={"listen": free_address(), "tell_from": ["127.0.0.1"]})
    port = str(daemon.address("spamd")[1])

    def spamc(raw, user, *options):
        command = [needs.program("spamc"), "-d", "127.0.0.1", "-p", port, "-u", user, *options]
        return subprocess.run(command, input=raw, capture_output=True, timeout=60)

    def flagged(kind):
        return {user for user in USERS if spamc(letter(kind), user, "-c").returncode == 1}

    def labels(raw):
        votes = peek(tmp_path / "state", lambda ledger: voting.votes(ledger, identify(raw)))
        return {(vote.source, vote.spam) for vote in votes}

    with daemon:
        for user in USERS:
            spamc(letter("welcome"), user, "-L", "ham")
        spamc(invoice := letter("invoice"), "Ann@example.net", "-L", "spam")
        wait_until(lambda: flagged("invoice") == {ANN})
        spamc(offer := letter("offer"), "root", "-L", "spam")
        wait_until(lambda: flagged("offer") == {*USERS})
        spamc(offer, BOB, "-L", "forget")
        assert labels(offer) == {("spamd:root", True)}
        assert b"already" not in spamc(offer, BOB, "-L", "ham").stdout
        wait_until(lambda: flagged("offer") == {*USERS} - {BOB})
        spamc(offer, BOB, "-L", "forget")
        wait_until(lambda: flagged("offer") == {*USERS})

        spamc(b"Delivered-To: frank@example.com\r\n" + invoice, "frank", "-L", "ham")
        spamc(f"Delivered-To: {DAVE}\r\n".encode() + invoice, "dave", "-L", "ham")
        found = status(daemon)["mailboxes"]
        assert found["addresses"]["spamd:frank"] == ["frank@example.com"]
        assert found["without_address"] == ["spamd:dave"]
        assert "No address is known yet for spamd:dave" in daemon.run("status", text=True).stdout

        assert daemon.reload(learning={"exclude": [ANN], "addresses": {"spamd:dave": [DAVE]}})
        wait_until(lambda: not status(daemon)["mailboxes"]["without_address"])
        wait_until(lambda: not flagged("invoice"))
        spamc(invoice, ANN, "-L", "spam")
        assert not any(spam for _, spam in labels(invoice))
