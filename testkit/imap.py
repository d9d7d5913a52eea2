"""A private Dovecot with mdbox, TLS and a master login, and what its users do with their mail.

with ImapDovecot(["ann@example.net"]) as dovecot:
    ...  # set learning.imap to [dovecot.settings(["ann@example.net"])]
    dovecot.append("ann@example.net", "INBOX", raw)
    dovecot.move("ann@example.net", "INBOX", "Junk")
"""

import random
import re
import smtplib
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import count

from imapclient import IMAPClient

from spamfilter.demo.ports import free_port
from testkit.certificates import self_signed
from testkit.daemon import PATIENCE
from testkit.dovecot import PASSWORD, Dovecot, Dovecot24

MASTER, MASTER_PASSWORD = "trainer", 'ma5ter "pass" wörd'
# Without IDLE, CONDSTORE and NAMESPACE.
PLAIN = "imap_capability = IMAP4rev1 MOVE UIDPLUS\n"
# A wrong password then slows neither its own answer nor the next logins.
NO_PENALTY = """
auth_failure_delay = 0
service anvil {
  unix_listener anvil-auth-penalty {
    mode = 0
  }
}
"""

_readers = count()
_COMMON = """
ssl = yes
auth_master_user_separator = *
service imap-login {{
  inet_listener imaps {{
    port = {tls_port}
    ssl = yes
  }}
}}
namespace inbox {{
  mailbox Sent {{
    auto = create
    special_use = \\Sent
  }}
}}
"""


class ImapDovecot(Dovecot):
    OWN = """
ssl_cert = <{certificate}
ssl_key = <{certificate}
passdb {{
  driver = passwd-file
  master = yes
  args = {folder}/masters
  result_success = continue
}}
"""

    def __init__(self, users, config=""):
        super().__init__(dict.fromkeys(users), driver="mdbox")
        self.tls_port = free_port()
        self.certificate = self_signed(self.folder / "certificate.pem")
        (self.folder / "masters").write_text(f"{MASTER}:{{PLAIN}}{MASTER_PASSWORD}\n")
        self.password_file = self.folder / "master.password"
        self.password_file.write_text(f"{MASTER_PASSWORD}\n")
        self.password_file.chmod(0o600)
        own = (self.OWN + _COMMON).format(**vars(self))
        self.config.write_text(self.config.read_text() + own + config)

    def settings(self, users, **more):
        """An entry of learning.imap, as it stands in the file."""
        master = {"user": MASTER, "password_file": str(self.password_file)}
        entry = {"host": "127.0.0.1", "port": self.tls_port, "ca_file": str(self.certificate)}
        return entry | ({"master": master, "users": list(users)} if users else {}) | more

    @contextmanager
    def client(self, user):
        with IMAPClient("127.0.0.1", self.imap_port, ssl=False, timeout=PATIENCE) as client:
            client.login(user, PASSWORD)
            yield client

    def append(self, user, folder, *messages, seen=False, age=0):
        """`age` is in days."""
        arrived = datetime.fromtimestamp(time.time() - age * 86400, UTC)
        with self.client(user) as client:
            for raw in messages:
                client.append(folder, re.sub(rb"\r?\n", b"\r\n", raw), [r"\Seen"] * seen, arrived)

    def move(self, user, source, target):
        """Moves the folder's last message."""
        with self.client(user) as client:
            client.select_folder(source)
            client.move(client.search()[-1:], target)

    @property
    def bodies_sent(self):
        """In the sessions that have ended."""
        return sum(map(int, re.findall(r"body_count=(\d+)", self.log)))

    @property
    def logins(self):
        return len(re.findall("imap-login: Info: Log(?:in|ged in):", self.log))

    @property
    def sessions(self):
        """How many are open."""
        ended = self.log.count("body_count=")
        return self.logins - ended


class ImapDovecot24(ImapDovecot, Dovecot24):
    OWN = """
ssl_server_cert_file = {certificate}
ssl_server_key_file = {certificate}
passdb masters {{
  driver = passwd-file
  master = yes
  passwd_file_path = {folder}/masters
  result_success = continue
}}
"""


def offer(user, reader=None):
    """A text that is only this user's. Each `reader` gives a near copy."""
    pick = random.Random(user)
    words = " ".join("".join(pick.choices("bdklmnrst", k=2)) + "ower" for _ in range(60))
    return (
        f"From: office@{user.partition('@')[0]}.example.org\r\nTo: {user}\r\nSubject: Benches\r\n"
        f"Date: 4 Jan 2027 10:00:00 +0000\r\nMessage-ID: <{reader}.{user}>\r\n\r\n{words}\r\n"
    ).encode()


def is_flagged(daemon, hop, user, raw=None):
    """Sends the user a message through the daemon. By default it is a new copy of their offer."""
    raw = raw or offer(user, next(_readers))
    with smtplib.SMTP(*daemon.smtp, "client.example.org", timeout=PATIENCE) as client:
        client.sendmail("office@example.org", [user], raw)
    got = next(it.content for it in hop.deliveries[::-1] if it.content.endswith(raw))
    return b"X-Spam-Flag: YES" in got
