"""A real `spamfilter serve` on free loopback ports, with no DNS.

    with Daemon(tmp_path, smtp={"next_hop": "127.0.0.1:2526"}, workers=2) as daemon:
        smtplib.SMTP(*daemon.smtp) ...
        daemon.metric("spamfilter_messages_total", verdict="ham")

Keywords are settings, merged into the defaults below one section deep.
"""

import http.client
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import yaml
from prometheus_client.parser import text_string_to_metric_families

from spamfilter.demo.ports import free_port

PATIENCE = 20  # seconds; only a failing test waits so long
GTUBE = b"XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"


def letter(body=b"Shall we say noon?", name="1"):
    """An ordinary message with CRLF line ends, whose Message-ID is <NAME@example.org>."""
    head = (
        "From: Ann <ann@example.org>\r\nTo: bob@example.net\r\nSubject: Lunch\r\n"
        f"Date: Mon, 4 Jan 2027 10:00:00 +0000\r\nMessage-ID: <{name}@example.org>\r\n\r\n"
    )
    return head.encode() + body + b"\r\n"


def wait_until(condition, what="the condition", seconds=PATIENCE):
    """Polls `condition` and returns its first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.03)
    return value


def free_address():
    return f"127.0.0.1:{free_port()}"


def spamfilter(*arguments, config=None, **options):
    """Runs one command to its end. The output is in bytes."""
    options.setdefault("timeout", 4 * PATIENCE)
    return subprocess.run(_command(config, *arguments), capture_output=True, **options)


def is_running(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


def is_listening(pid):
    """Whether it has a TCP port open for clients."""
    rows = map(str.split, Path("/proc/net/tcp").read_text().splitlines())
    listening = {f"socket:[{row[9]}]" for row in rows if row[3] == "0A"}
    with suppress(OSError):  # it is closing its files, or has ended
        return not listening.isdisjoint(map(os.readlink, Path(f"/proc/{pid}/fd").iterdir()))
    return is_running(pid)


def children(pid, name=None):
    """The ids of a process's living children: all, or those of this name."""
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(FileNotFoundError, ProcessLookupError):
            its, _, rest = path.read_text().partition(" (")[2].rpartition(") ")
            state, parent = rest.split()[:2]
            if int(parent) == pid and state != "Z" and name in (None, its):
                found.append(int(path.parent.name))
    return sorted(found)


def memory(pid, field):
    """One figure of the process's status, in bytes."""
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"{field}:")[2].split()[0]) << 10


def peak_memory(pid):
    """The most bytes that the process has had in memory."""
    return memory(pid, "VmHWM")


def _command(config, *arguments):
    option = ["--config", config] if config else []
    return [sys.executable, "-m", "spamfilter", *map(str, [*option, *arguments])]


class Daemon:
    def __init__(self, folder, env=None, **settings):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.config = self.folder / "config.yaml"
        self.env = env or {}
        self.process = None
        self.settings = {
            "state_dir": str(self.folder / "state"),
            "workers": 1,
            "smtp": {"listen": free_address(), "next_hop": free_address()},
            "http": {"listen": free_address()},
            "dns": {"enabled": False},
        }
        self.configure(**settings)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def configure(self, **settings):
        """Changes the settings file, but does not reload."""
        for key, value in settings.items():
            merge = isinstance(value, dict) and self.settings.get(key)
            self.settings[key] = {**self.settings[key], **value} if merge else value
        self.config.write_text(yaml.safe_dump(self.settings))

    def address(self, section):
        """(host, port) of a listener, or the path of its socket."""
        listen = self.settings[section]["listen"]
        host, _, port = listen.rpartition(":")
        return listen if listen.startswith("/") else (host.strip("[]"), int(port))

    @property
    def smtp(self):
        return self.address("smtp")

    @property
    def http(self):
        return self.address("http")

    @property
    def log(self):
        return (self.folder / "serve.log").read_text(errors="replace")

    def start(self):
        with open(self.folder / "serve.log", "ab") as log:
            starts = self.log.count(" is ready: ")
            self.process = subprocess.Popen(
                _command(self.config, "serve"),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={**os.environ, **self.env},
                start_new_session=True,
            )
        try:
            self._wait_for(lambda: self.log.count(" is ready: ") > starts, "the start")
        except BaseException:
            self.kill()
            raise
        return self

    def stop(self):
        """Sends SIGTERM and returns the exit status."""
        self.process.terminate()
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.kill()

    def kill(self):
        """Ends every process of the daemon at once."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def reload(self, **settings):
        """Applies `settings`, if any, and sends SIGHUP. Returns whether the reload was taken."""
        if settings:
            self.configure(**settings)
        seen, old = len(self.log), self.children("worker")
        self.process.send_signal(signal.SIGHUP)
        ends = ("INFO reloaded: ", "ERROR reload failed")
        self._wait_for(lambda: any(end in self.log[seen:] for end in ends), "the reload")
        taken = ends[0] in self.log[seen:]
        # An old worker takes clients until it notices its signal, unless a test has frozen it.
        with suppress(AssertionError):
            wait_until(lambda: not taken or not any(map(is_listening, old)), seconds=2)
        return taken

    def run(self, *arguments, **options):
        """Runs another command with this daemon's settings."""
        return spamfilter(*arguments, config=self.config, **options)

    def get(self, path, **headers):
        """(status, text) of an HTTP request."""
        connection = http.client.HTTPConnection(*self.http, timeout=PATIENCE)
        try:
            connection.request("GET", path, headers=headers)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def metric(self, name, **labels):
        """The sum of the series of `name` that have these labels. There must be one."""
        values = [
            sample.value
            for family in text_string_to_metric_families(self.get("/metrics")[1])
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        ]
        assert values, f"no series {name} {labels}"
        return sum(values)

    def children(self, role=None):
        """The ids of the living child processes: all, or those of a role such as `worker`."""
        return children(self.process.pid, role and f"spamf-{role}")

    def _wait_for(self, condition, what):
        def check():
            assert self.process.poll() is None, f"serve has ended:\n{self.log}"
            return condition()

        wait_until(check, what)
