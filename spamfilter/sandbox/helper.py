"""A helper process, as its parent sees it: bytes go in, and bytes come out.

The helper is a new interpreter, so it has none of the parent's memory, descriptors or environment.
It imports one module and calls its `start(*arguments)`, which loads all that will be needed and
returns a function from request to reply. Then it is confined, and can open no file or socket, so
it can import nothing more. A reply is as little to be trusted as the mail that it came from.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING
from weakref import WeakSet

from spamfilter.sandbox import frames

if TYPE_CHECKING:
    from concurrent.futures import Executor

START_SECONDS = 20.0
RETRY_SECONDS = 10.0  # after a start has failed, so that not every message pays for another
_PROGRAM = (
    "import json, sys; sys.path[:], job = json.loads(sys.argv[1]);"
    "from spamfilter.sandbox.serve import serve; serve(*job)"
)
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class HelperError(Exception):
    """No reply came. The `cause` is crash, timeout, or unavailable if no helper would start."""

    def __init__(self, cause: str, detail: str = "") -> None:
        super().__init__(detail or cause)
        self.cause = cause


class Helper:
    """Starts at the first request, and again after a failure. Safe with threads and forks.

    It may grow by `memory` bytes after its start, and use `cpu_seconds` on each request.
    """

    def __init__(
        self,
        module: str,
        arguments: Sequence[str] = (),
        *,
        memory: int,
        cpu_seconds: float,
        max_reply: int = 4 << 20,
    ) -> None:
        self._job = module, memory, cpu_seconds, list(arguments)
        self._max_reply = max_reply
        self._running: tuple[subprocess.Popen[bytes], socket.socket] | None = None
        self._lock = threading.Lock()
        self._problem, self._retry_at, self._asked_at = "", 0.0, 0.0
        _ALL.add(self)

    def call(self, request: bytes, timeout: float) -> bytes:
        """The reply, or HelperError. A helper's start is no part of the `timeout`."""
        return self._call(request, time.monotonic() + timeout)

    async def ask(self, request: bytes, timeout: float) -> bytes:
        """`call`, without holding up the event loop. Requests are answered in their order."""
        import asyncio  # slow to import

        loop, due = asyncio.get_running_loop(), time.monotonic() + timeout
        return await loop.run_in_executor(self._thread, self._call, request, due)

    def close(self) -> None:
        """Ends the process. It also ends by itself when its parent does."""
        with self._lock:
            self._stop()

    def close_if_idle(self, seconds: float) -> None:
        """Ends the process if no request has come for so long. It never waits for one."""
        if self._running and self._lock.acquire(blocking=False):
            try:
                if time.monotonic() - self._asked_at >= seconds:
                    self._stop()
            finally:
                self._lock.release()

    @cached_property
    def _thread(self) -> "Executor":
        from concurrent.futures import ThreadPoolExecutor

        return ThreadPoolExecutor(1)

    def _call(self, request: bytes, due: float) -> bytes:
        with self._lock:
            self._asked_at = time.monotonic()
            if (left := due - self._asked_at) <= 0:
                raise HelperError("timeout")
            if self._running and self._running[0].poll() is not None:
                self._stop()  # it was ended while idle, which is not this request's doing
            channel = self._running[1] if self._running else self._start()
            try:
                due = time.monotonic() + left
                channel.settimeout(left)
                frames.send(channel, request)
                return frames.receive(channel, self._max_reply, due)
            except OSError as error:
                late = self._stop() == -signal.SIGPROF or isinstance(error, TimeoutError)
                raise HelperError("timeout" if late else "crash") from None
            except BaseException:
                self._stop()  # or its reply would be taken for the next request's
                raise

    def _start(self) -> socket.socket:
        if time.monotonic() < self._retry_at:
            raise HelperError("unavailable", self._problem)
        try:
            channel = self._spawn()
            problem = frames.receive(channel, 10_000, time.monotonic() + START_SECONDS).decode()
        except ConnectionError:  # it was killed, so the next one may well start
            self._stop()
            raise HelperError("crash") from None
        except OSError as error:
            problem = str(error)
        except BaseException:
            self._stop()
            raise
        if not problem:
            return channel
        self._stop()
        self._problem, self._retry_at = problem, time.monotonic() + RETRY_SECONDS
        raise HelperError("unavailable", problem)

    def _spawn(self) -> socket.socket:
        path = [os.path.abspath(folder) for folder in sys.path]
        libraries = {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}
        ours, theirs = socket.socketpair()
        with ours, theirs:
            process = subprocess.Popen(
                [sys.executable, "-I", "-c", _PROGRAM, json.dumps([path, self._job])],
                stdin=theirs.fileno(),
                env=_ONE_THREAD | libraries,
                start_new_session=True,  # with no terminal
            )
            self._running = process, socket.socket(fileno=ours.detach())
        return self._running[1]

    def _stop(self) -> int:
        """Returns the process's exit status."""
        if not self._running:
            return 0
        (process, channel), self._running = self._running, None
        channel.close()
        process.kill()
        return process.wait()

    def _disown(self) -> None:
        """In the child of a fork, which starts a helper of its own if it needs one."""
        if self._running:
            self._running[0].returncode = 0
            self._running[1].close()
        self._running, self._lock = None, threading.Lock()
        self.__dict__.pop("_thread", None)


def _after_fork() -> None:
    for helper in _ALL:
        helper._disown()


_ALL: WeakSet[Helper] = WeakSet()
os.register_at_fork(after_in_child=_after_fork)
