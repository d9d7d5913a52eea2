"""A daemon whose verdicts a word decides, for tests that change things in the dashboard.

Tests share it, so each sends mail of its own and takes back what would touch other mail.
"""

import hashlib
import smtplib
from contextlib import contextmanager

from spamfilter.store.history.records import History
from testkit.browser import expect
from testkit.daemon import PATIENCE, Daemon, free_address, wait_until
from testkit.next_hop import NextHop

ANN, BOB = "ann@example.net", "bob@example.net"
RULES = """\
WALRUS:
  description: Names a walrus
  points: 8
  header: {subject: [walrus]}

# About the next rule.
NARWHAL: {description: Names a narwhal, points: 8, header: {subject: [narwhal]}}
YAK: {description: Names a yak, points: 40, header: {subject: [yak]}}
QUARTER: {description: Names a quarter, points: 0.25, header: {subject: [quarter]}}
SILENCED: {description: Names a silence, points: 2, header: {subject: [silence]}}
"""


class Site(Daemon):
    def send(self, name, subject, to=(BOB,), copy=0):
        """Gives the history's record. Mail of one `name` has the same sender and text."""
        digits = hashlib.sha512(name.encode()).hexdigest()
        text = " ".join(f"word{digits[at : at + 4]}" for at in range(0, len(digits), 4))
        author = f"{digits[:6]}@{digits[6:12]}.example"
        raw = (
            f"From: {name} <{author}>\r\nTo: {', '.join(to)}\r\nSubject: {subject}\r\n"
            f"Date: Mon, 4 Jan 2027 10:00:00 +0000\r\nMessage-ID: <{copy}.{author}>\r\n"
            f"\r\n{text}\r\n"
        )
        return self.send_raw(raw.encode(), to)

    def send_raw(self, raw, to=(BOB,)):
        before = self.history.count()
        with smtplib.SMTP(*self.smtp, "localhost", PATIENCE) as client:
            client.sendmail("bounces@example.org", to, raw)
        return wait_until(lambda: (it := self.history.get(before + 1)) and it.deliveries and it)


@contextmanager
def site(folder):
    (folder / "rules").mkdir()
    (folder / "rules/own.yaml").write_text(RULES)
    (folder / "rules/points.yaml").write_text("SILENCED: 0\nBAYES_99: 3\n")
    with (
        NextHop() as hop,
        Site(
            folder,
            smtp={"next_hop": hop.address},
            policy={"quarantine_above": 30, "recipients": {"cy@example.net": {"threshold": 20}}},
            outgoing={"listen": free_address(), "recipients_per_hour": 10},
        ) as daemon,
    ):
        daemon.hop, daemon.history = hop, History(folder / "state")
        yield daemon
        daemon.history.close()
        assert "Traceback" not in daemon.log, daemon.log


def open_message(page, record):
    page.goto(f"#/messages/{record.id}")
    expect(page.locator("main:not([aria-busy]) .summary")).to_contain_text(record.message_id)


def press(page, label, said, within=None):
    """Clicks a button, and waits until the page has said what that did."""
    (within or page).get_by_role("button", name=label, exact=True).click()
    expect(page.locator(".view:not(.working) .done")).to_contain_text(said)


def undo(page):
    press(page, "Undo", "Undone.", page.locator(".done"))
