"""A site at which Zelda Quillfeather has left every kind of trace."""

import json
import smtplib
from contextlib import closing
from hashlib import sha512

import pytest

from spamfilter import config
from spamfilter.daemon.outgoing import open_logins
from spamfilter.message.identity import identify
from spamfilter.store import voting
from spamfilter.store.correspondents import Correspondents
from spamfilter.store.history.records import History
from spamfilter.store.ledger import peek
from testkit.daemon import GTUBE, Daemon, wait_until
from testkit.mailboxes import deliver, make_maildir, move


class Office:
    ZELDA, ALIAS, BOB = "zelda@example.net", "zq.sales@example.net", "bob@example.net"
    # Her name, her addresses, and what only her mail says.
    WORDS = (ZELDA, ALIAS, "zelda", "quillfeather", "zq.sales", "biopsy", "resignation")

    def __init__(self, folder, hop, mail=None, **settings):
        self.mail, self.hop = mail or folder / "mail", hop
        settings.setdefault("learning", {"maildirs": [f"{self.mail}/*/*/Maildir"]})
        self.daemon = Daemon(
            folder, smtp={"next_hop": hop.address}, policy={"quarantine_above": 50}, **settings
        )
        self.state = folder / "state"
        for user in ("zelda", "bob"):
            for name in ("", "Junk", "Sent"):
                make_maildir(self.box(user, name))

    def box(self, user, name=""):
        return self.mail / "example.net" / user / "Maildir" / (name and f".{name}")

    def run(self, *arguments):
        done = self.daemon.run(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    @staticmethod
    def letter(name, subject, author="", to="bob@example.net", body=b""):
        """No two are alike, so that a correction of one does not flag the next."""
        key = sha512(name.encode()).digest()
        author = author or f"ann@{key[:4].hex()}.example"
        head = f"From: {author}\r\nTo: {to}\r\nSubject: {subject}\r\n"
        head += f"Date: Mon, 4 Jan 2027 10:00:00 +0000\r\nMessage-ID: <{name}@example.org>\r\n\r\n"
        return head.encode() + body + f" {subject} {key.hex(' ', 3)}\r\n".encode()

    def send(self, raw, *recipients, sender="ann@example.org"):
        with smtplib.SMTP(*self.daemon.smtp) as client:
            client.sendmail(sender, recipients, raw)
        wait_until(lambda: self.recorded(raw), "the verdict")
        return raw

    def junk(self, raw, user, recipient):
        """It passes the filter, and then the user moves it to Junk."""
        assert not self.recorded(self.send(raw, recipient)).spam
        head = f"Delivered-To: {user}@example.net\r\nX-Original-To: {recipient}\r\n".encode()
        move(deliver(self.box(user), head + raw), self.box(user, "Junk"))
        wait_until(lambda: self.voters(raw), "the correction")
        return raw

    def recorded(self, raw):
        with closing(History(self.state)) as history:
            return history.find(identify(raw))

    def voters(self, raw):
        votes = peek(self.state, lambda ledger: voting.votes(ledger, identify(raw))) or ()
        return {vote.source for vote in votes}

    def knows(self, address):
        return Correspondents(self.state).knows(address)

    def held(self):
        lines = self.run("quarantine", "list", "--json").splitlines()
        return sorted((it["subject"], it["recipients"]) for it in map(json.loads, lines))

    def fill_history(self):
        letter, her = self.letter, "Zelda Quillfeather <Zelda@Example.NET>"
        self.send(letter("z1", "Your biopsy", to=her), "ZELDA+clinic@Example.NET")
        self.shared = self.send(
            letter("s1", "Outing", to=f"{her}, {self.BOB}"), self.ZELDA, self.BOB
        )
        self.sent = self.send(letter("zelda-2", "My resignation", her), self.BOB, sender=self.ZELDA)
        self.mention = self.send(letter("m1", "Ask <ZELDA@example.net>, not me"), self.BOB)
        self.send(letter("z3", "Held biopsy", to=her, body=GTUBE), self.ZELDA)
        self.send(letter("s2", "Held for two", body=GTUBE), self.ZELDA, self.BOB)

    def fill(self):
        letter = self.letter
        self.fill_history()
        self.hers = self.junk(letter("z4", "For Quillfeather", to=self.ZELDA), "zelda", self.ZELDA)
        self.junk(letter("z5", "A biopsy offer", to=self.ALIAS), "zelda", self.ALIAS)
        self.bobs = self.junk(letter("b1", "Cheap toner"), "bob", self.BOB)
        deliver(
            self.box("bob", "Sent"), letter("b2", "Hi", self.BOB, f"{self.ZELDA}, e@x.org"), "S"
        )
        wait_until(lambda: self.knows(self.ZELDA), "the correspondent")
        lists = lambda: peek(self.state, voting.addresses).get(str(self.box("zelda")), ())  # noqa: E731
        wait_until(lambda: self.ALIAS in lists(), "the alias")
        self.run("allow", self.ZELDA, "--for", self.BOB)
        self.run("block", "biopsy.example", "--for", self.ZELDA)
        self.run("block", "toner.example", "--for", self.BOB)
        with closing(open_logins(config.load(self.daemon.config))) as logins:
            for login in ("zelda", self.ZELDA, "bob"):
                logins.admit(login, 1, None)

    def check_the_others(self, filled):
        """What `filled`, this office or another node, stored about other people."""
        assert self.voters(filled.bobs) == {str(filled.box("bob"))}
        assert not self.voters(filled.hers)
        assert "toner.example" in self.run("block", "--list")
        with closing(open_logins(config.load(self.daemon.config))) as logins:
            assert [it.login for it in logins.list()] == ["bob"]

    def check_the_history(self):
        shared, mention = self.recorded(self.shared), self.recorded(self.mention)
        assert (shared.recipients, shared.subject) == (self.BOB, "Outing")
        assert mention.subject == "Ask <(erased)>, not me"
        assert self.recorded(self.sent).recipients == self.BOB
        assert "Verdict: ham" in self.run("explain", "--id", "s1@example.org")
        assert self.daemon.run("explain", "--id", "z1@example.org").returncode
        assert self.held() == [("Held for two", [self.BOB])]


@pytest.fixture
def office_of(tmp_path, hop):
    return lambda name, **settings: Office(tmp_path / name, hop, **settings)
