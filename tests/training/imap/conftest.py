import time
from itertools import count

import pytest
import yaml

from spamfilter.message.identity import identify
from spamfilter.settings.yamlfile import YamlFile
from spamfilter.store import voting
from spamfilter.store.ledger import peek
from spamfilter.training.imap.settings import ImapServer
from testkit.daemon import PATIENCE
from testkit.imap import NO_PENALTY, PLAIN, ImapDovecot, ImapDovecot24
from testkit.mailboxes import DAY, Site

USERS = [f"user{number}@example.net" for number in range(120)]
# Names that say nothing, so that only SPECIAL-USE can.
ODD = "".join(
    f"namespace inbox {{\n  mailbox {name} {{\n    special_use = \\{use}\n  }}\n}}\n"
    for name, use in {"Yuck": "Junk", "Gone": "Trash", "Outgoing": "Sent", "Every": "All"}.items()
)


def serve(kind, config=""):
    with kind([*USERS, "login"], ODD + NO_PENALTY + config) as dovecot:
        numbers = count()
        dovecot.new_user = lambda: USERS[next(numbers)]
        yield dovecot


@pytest.fixture(scope="package")
def dovecot():
    yield from serve(ImapDovecot)


@pytest.fixture(scope="package")
def plain_dovecot():
    yield from serve(ImapDovecot, PLAIN)


@pytest.fixture(scope="package")
def dovecot_24():
    yield from serve(ImapDovecot24)


class ImapSite(Site):
    def __init__(self, folder, *entries, **learning):
        servers = [YamlFile(yaml.safe_dump(it), "test").convert(ImapServer) for it in entries]
        super().__init__(folder, **{"maildirs": (), "imap": tuple(servers), **learning})

    def settle(self, days=0):
        """Every account is visited, and then half a minute goes by."""
        self.ahead += days * DAY
        imap, end, deadline = self.shift.imap, self.ahead + 30, time.monotonic() + PATIENCE
        imap._next_search = imap._next_tick = 0.0
        self.until(lambda: all(turn.began is None for turn in imap._turns.values()))
        for turn in imap._turns.values():
            turn.due = turn.all_due = imap._next_tick = 0.0
        while self.ahead < end:
            assert time.monotonic() < deadline
            idle = self.shift.step()
            self.publisher.tend()
            turns = imap._turns.values()
            if imap.bodies.changed or any(it.began or not it.due for it in turns):
                self.shift.wait(0.005)
                imap._next_tick = 0.0
            else:
                self.ahead += idle
        return self

    def until(self, condition):
        """The trainer works by its own schedule."""
        deadline = time.monotonic() + PATIENCE
        while True:
            idle = self.shift.step()
            self.publisher.tend()
            if value := condition():
                return value
            assert time.monotonic() < deadline, self.report
            self.shift.wait(min(idle, 0.02))
            self.shift.imap._next_tick = 0.0

    def addresses(self, user):
        return peek(self.state, voting.addresses).get(f"imap:{user}", ())

    def votes(self, raw):
        votes = peek(self.state, lambda ledger: voting.votes(ledger, identify(raw)))
        return {(vote.source, vote.spam, vote.rank.name) for vote in votes}

    @property
    def troubles(self):
        return self.report.problems[1:]  # the first says that no trainer holds the lock


@pytest.fixture
def make_site(tmp_path, caplog):
    sites = []

    def make(*entries, **learning):
        for site in sites:
            site.stop()
        sites.append(ImapSite(tmp_path, *entries, **learning))
        return sites[-1]

    yield make
    for site in sites:
        site.stop()
    assert not [record for record in caplog.get_records("call") if record.exc_info]
