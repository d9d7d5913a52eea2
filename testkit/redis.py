"""Real Redis, Valkey and Sentinel servers on free loopback ports, and a cable that can be cut."""

import socket
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from spamfilter.demo.ports import free_port
from testkit import needs
from testkit.daemon import wait_until
from testkit.private_server import accepts


class Redis:
    """It saves only when told to, so by default it comes back empty. `lines` are its settings."""

    def __init__(self, folder, *lines, program="redis-server", sentinel=False, port=None):
        self.folder, self.port = Path(folder), port or free_port()
        self.folder.mkdir(parents=True)
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis("127.0.0.1", self.port, protocol=2, retry=Retry(NoBackoff(), 0))
        own = [] if sentinel else ['save ""', "repl-diskless-sync-delay 0"]
        settings = self.folder / "redis.conf"
        first = ["bind 127.0.0.1", f"port {self.port}", f'dir "{self.folder}"']
        settings.write_text("\n".join([*first, *own, *lines, ""]))
        self._command = [needs.program(program), settings, *["--sentinel"] * sentinel]
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def start(self):
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(self._command, stdout=log, stderr=log)
        wait_until(lambda: self.process.poll() is not None or accepts(self.port), "Redis")
        assert self.process.poll() is None, (self.folder / "log").read_text()
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.client.close()


class Cable:
    """Leads to a server. While it is `cut`, whatever is sent vanishes, as in a partition."""

    def __init__(self, server):
        self.cut = False
        self._target = ("127.0.0.1", server.port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"redis://127.0.0.1:{self._listener.getsockname()[1]}/0"

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                threading.Thread(target=self._connect, args=(near,), daemon=True).start()

    def _connect(self, near):
        with near, suppress(OSError), socket.create_connection(self._target) as far:
            threading.Thread(target=self._carry, args=(far, near), daemon=True).start()
            self._carry(near, far)

    def _carry(self, source, sink):
        broken = False
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 16):
                broken = broken or self.cut
                if not broken:
                    sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
