"""What the private instances of real mail programs have in common. They need root."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from testkit import needs
from testkit.daemon import PATIENCE, wait_until


def accepts(port):
    with socket.socket() as sock:
        return sock.connect_ex(("127.0.0.1", port)) == 0


class PrivateServer:
    """One program in a folder of its own, which is removed at the end. Subclasses give `start`."""

    def __init__(self):
        needs.root()
        # Not under tmp_path, which the program's own users cannot enter.
        self.folder = Path(tempfile.mkdtemp(prefix=f"{type(self).__name__.lower()}-"))
        self.folder.chmod(0o755)
        self.log_file = self.folder / "log"
        self.log_file.touch()
        self.process = None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        print(self.log[-20_000:])  # shown if the test failed
        shutil.rmtree(self.folder, ignore_errors=True)

    @property
    def log(self):
        return self.log_file.read_text(errors="replace")

    def wait_for_log(self, text, count=1):
        wait_until(lambda: self.log.count(text) >= count, f"{text!r} in the log")

    def launch(self, command, port):
        """Runs `command` in the foreground and waits until it listens on `port`."""
        with open(self.log_file, "ab") as log:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )
        wait_until(lambda: self.process.poll() is not None or accepts(port), "the start")
        assert self.process.poll() is None, self.log

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait(PATIENCE)
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process = None
