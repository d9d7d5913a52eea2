"""A private Postfix on free loopback ports, which makes no DNS lookup.

    with NextHop() as mailboxes, Postfix(mailboxes.port) as postfix:
        postfix.run(recipe("docs/postfix.md", "NAME", postfix.substitutes(daemon.smtp[1])))
        postfix.send(raw)

It is the MX of example.net on `port`, takes outgoing mail on `submission_port`, and in the end
relays all mail to `destination_port`. Keywords are main.cf settings.
"""

import os
import re
import shutil
import smtplib
import subprocess

from spamfilter.demo.ports import free_port
from testkit import needs
from testkit.daemon import PATIENCE, children, is_running, wait_until
from testkit.private_server import PrivateServer
from testkit.recipes import recipe

# On loopback, but not an address that Postfix takes for its own.
STRANGER = "127.0.0.9"
QUEUES = ("incoming", "active", "deferred", "hold", "maildrop")
_OTHER_FOLDERS = ("bounce", "corrupt", "defer", "flush", "private", "public", "saved", "trace")
_ABOUT_THE_CLOCK = ("file system clock is", "resetting file time stamps")

SERVICES = """
127.0.0.1:{port} inet n - n - - smtpd
127.0.0.1:{submission_port} inet n - n - - smtpd -o mynetworks=127.0.0.0/8
pickup unix n - n 60 1 pickup
cleanup unix n - n - 0 cleanup
qmgr unix n - n 300 1 qmgr
tlsmgr unix - - n 1000? 1 tlsmgr
rewrite unix - - n - - trivial-rewrite
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
trace unix - - n - 0 bounce
flush unix n - n 1000? 0 flush
proxymap unix - - n - - proxymap
smtp unix - - n - - smtp -o smtp_line_length_limit=0
relay unix - - n - - smtp -o smtp_line_length_limit=0
showq unix n - n - - showq
error unix - - n - - error
retry unix - - n - - error
lmtp unix - - n - - lmtp
anvil unix - - n - 1 anvil
scache unix - - n - 1 scache
postlog unix-dgram n - n - 1 postlogd
"""


class Postfix(PrivateServer):
    def __init__(self, destination_port, **settings):
        programs = needs.program("postconf").parent
        super().__init__()
        self.port, self.submission_port, self.return_port = free_port(), free_port(), free_port()
        self.service = f"127.0.0.1:{self.port}/inet"
        self.config, self.queue = self.folder / "etc", self.folder / "queue"
        self.env = {
            **os.environ,
            "MAIL_CONFIG": str(self.config),
            "PATH": f"{programs}:{os.environ['PATH']}",
        }
        for folder in (self.config, self.queue / "pid"):
            folder.mkdir(parents=True)
        for folder in (self.folder / "data", *(self.queue / n for n in QUEUES + _OTHER_FOLDERS)):
            folder.mkdir()
            shutil.chown(folder, "postfix")
        main = {
            "compatibility_level": "3.6",
            "queue_directory": self.queue,
            "data_directory": self.folder / "data",
            "maillog_file": self.log_file,
            "maillog_file_prefixes": self.folder,
            "myhostname": "mx.example.net",
            "mydestination": "",
            "relay_domains": "example.net",
            "relayhost": f"[127.0.0.1]:{destination_port}",
            "mynetworks": "127.0.0.1/32",
            "inet_interfaces": "127.0.0.1",
            "inet_protocols": "ipv4",
            "alias_maps": "",
            "alias_database": "",
            "smtp_dns_support_level": "disabled",
            "lmtp_dns_support_level": "disabled",
            "smtpd_peername_lookup": "no",
            "in_flow_delay": "0",
            "notify_classes": "",
            **settings,
        }
        (self.config / "main.cf").write_text("".join(f"{k} = {v}\n" for k, v in main.items()))
        (self.config / "master.cf").write_text(SERVICES.format(**vars(self)))
        self._backdate()

    def start(self):
        daemons = self.run("postconf -h daemon_directory").strip()
        self.launch([f"{daemons}/master", "-d", "-c", self.config], self.port)

    def substitutes(self, filter_port):
        """For `recipe`: this instance's ports in place of the manual's."""
        return {
            "smtp/inet": self.service,
            "10025": filter_port,
            "10026": self.return_port,
        }

    def follow_readme(self, mode, filter_port):
        """Sets up the manual's "after-queue" or "before-queue" recipe."""
        for marker in ("re-injection", mode):
            self.run(recipe("docs/postfix.md", marker, self.substitutes(filter_port)))

    def add_service(self, line):
        """A line for master.cf, before the start."""
        with open(self.config / "master.cf", "a") as file:
            file.write(f"{line}\n")
        self._backdate()

    def call_it_port_25(self):
        """Before the start: names `port` as smtp, so that `init` and `doctor` know it."""
        master = self.config / "master.cf"
        master.write_text(master.read_text().replace(f":{self.port} ", ":smtp "))
        with open(self.config / "main.cf", "a") as file:
            file.write(f"known_tcp_ports = smtp={self.port}, lmtp=24\n")
        self._backdate()
        self.service = "127.0.0.1:smtp/inet"

    def run(self, script):
        """Runs shell commands on this instance. Returns their output once any reload is done."""
        # The wait for a new main.cf to settle would cost each later command a second or two.
        script = (
            'postconf() { command postconf "$@" && touch -t 197001020000 "$MAIL_CONFIG"/*.cf; }\n'
            + script
        )
        reloads = self.log.count(" reload -- ") + script.count("postfix reload")
        old = children(self.process.pid, "smtpd") if "postfix reload" in script else []
        done = subprocess.run(
            ["sh", "-ec", script], env=self.env, capture_output=True, text=True, timeout=PATIENCE
        )
        assert done.returncode == 0 and "warning" not in done.stderr, done.stderr + self.log
        self.wait_for_log(" reload -- ", reloads)
        if "postfix reload" in script:
            # The master logs the reload as it begins, and starts a new queue manager as it ends.
            self.flush()
            # Until it has noticed the reload, an idle smtpd takes clients on the old settings.
            wait_until(lambda: not any(map(is_running, old)), "the old smtpd to end")
        return done.stdout

    def client(self, port=None):
        return smtplib.SMTP(
            "127.0.0.1", port or self.port, "client.example.org", PATIENCE, (STRANGER, 0)
        )

    def send(self, raw, to=("bob@example.net",), sender="ann@example.org", port=None, **options):
        """Sends as a stranger would. Raises as smtplib does."""
        with self.client(port) as client:
            return client.sendmail(sender, to, raw, **options)

    def flush(self):
        """Retries deferred mail now."""
        self.run("postqueue -f")

    def complaints(self):
        """The log's warnings and fatal errors, but for those about the clock: at the turn of a
        second, a new file's time can be ahead of what time() says."""
        found = re.findall(r"(?:warning|fatal): (.*)", self.log)
        return [text for text in found if not text.startswith(_ABOUT_THE_CLOCK)]

    def queued(self):
        """How many messages are in the queue."""
        return sum(len(files) for name in QUEUES for *_, files in os.walk(self.queue / name))

    def _backdate(self):
        # Postfix waits until a settings file is a second or two old before it reads it.
        for path in self.config.iterdir():
            os.utime(path, (0, 0))
