"""A real clamd with a signature file of its own, on a free loopback port and a socket.

It knows the EICAR test file, and anything that holds MARK. Keywords are lines of clamd.conf.
"""

import hashlib
import subprocess
import tempfile
from email.message import EmailMessage
from email.policy import SMTP
from pathlib import Path

from spamfilter.checks.antivirus.clamd import TEST_FILE
from spamfilter.demo.ports import free_port
from testkit import needs
from testkit.daemon import PATIENCE, wait_until
from testkit.private_server import accepts

MARK = b"a harmless text that the tests' clamd takes for a virus"
MARK_NAME = "Test.Mark.UNOFFICIAL"


def with_attachment(data, name="file.bin", kind="application/octet-stream"):
    """An ordinary message with CRLF line ends."""
    mail = EmailMessage(SMTP)
    mail["From"], mail["To"], mail["Subject"] = "Ann <ann@example.org>", "bob@example.net", "Notes"
    mail["Date"] = "Mon, 4 Jan 2027 10:00:00 +0000"
    mail["Message-ID"] = f"<{hashlib.sha256(data).hexdigest()[:16]}@example.org>"
    mail.set_content("Here are my notes from Monday.")
    mail.add_attachment(data, *kind.split("/"), filename=name)
    return mail.as_bytes()


class Clamd:
    def __init__(self, **lines):
        self._program = needs.program("clamd")
        # Not under tmp_path, which can be too long for a socket's path.
        self._temporary = tempfile.TemporaryDirectory(prefix="clamd-")
        self.folder, self.port = Path(self._temporary.name), free_port()
        self.address, self.socket = f"127.0.0.1:{self.port}", str(self.folder / "socket")
        self.config = self.folder / "clamd.conf"
        (signatures := self.folder / "signatures").mkdir()
        (signatures / "test.ndb").write_text(f"Test.Mark:0:*:{MARK.hex()}\n")
        digest = hashlib.sha256(TEST_FILE).hexdigest()
        (signatures / "test.hsb").write_text(f"{digest}:{len(TEST_FILE)}:Test.Eicar\n")
        own = {
            "Foreground": "yes",
            "DatabaseDirectory": signatures,
            "TemporaryDirectory": self.folder,
            "LocalSocket": self.socket,
            "TCPAddr": "127.0.0.1",
            "TCPSocket": self.port,
        }
        self.config.write_text("".join(f"{key} {value}\n" for key, value in (own | lines).items()))
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        self._temporary.cleanup()

    def start(self):
        with open(self.folder / "log", "ab") as log:
            command = [self._program, "--config-file", self.config]
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        wait_until(lambda: self.process.poll() is not None or accepts(self.port), "clamd")
        assert self.process.poll() is None, (self.folder / "log").read_text()
        return self

    def stop(self):
        self.process.kill()
        self.process.wait(PATIENCE)
