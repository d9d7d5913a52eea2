"""The daemon's log, on standard error. A reader that stalls or leaves costs lines, never mail.

A line that would have to wait for the reader is left to a thread. Standard error itself stays
blocking, since that mode is shared with the terminal or whoever else holds it.
"""

import atexit
import logging
import os
import select
import threading
import time
from contextlib import suppress
from queue import Queue
from types import SimpleNamespace

from spamfilter.monitoring import metrics

# A pipe takes this much in one piece (PIPE_BUF), so the lines of two processes never mix.
MAX_LINE = 4096
MAX_WAITING = 10_000  # lines: some 3 MB, or five seconds of a worker at full speed
FINISH_SECONDS = 1.0

_waiting: Queue[bytes] | None = None


def start() -> None:
    """Sends all that is logged from now on through `write`."""
    stream = SimpleNamespace(write=lambda text: write(text.encode(errors="backslashreplace")))
    logging.basicConfig(format="%(levelname)s %(message)s", stream=stream)
    logging.getLogger("spamfilter").setLevel(logging.INFO)
    atexit.register(finish)


def write(line: bytes) -> None:
    """Never raises, and does not wait for the reader."""
    global _waiting
    try:
        if not _is_behind() and len(line) <= MAX_LINE and select.select((), (2,), (), 0)[1]:
            os.write(2, line)
            return
        if _waiting is None:
            queue: Queue[bytes] = Queue()
            threading.Thread(target=_write_waiting, args=(queue,), daemon=True).start()
            _waiting = queue
        if _waiting.qsize() < MAX_WAITING:
            _waiting.put(line)
            return
    except (OSError, RuntimeError):  # no reader, no room on the disk, or no thread to be had
        pass
    metrics.LOG_DROPPED.add()


def finish() -> None:
    """Gives waiting lines a moment before the process ends."""
    deadline = time.monotonic() + FINISH_SECONDS
    while _is_behind() and time.monotonic() < deadline:
        time.sleep(0.01)


def _is_behind() -> bool:
    return _waiting is not None and _waiting.unfinished_tasks > 0


def _write_waiting(queue: Queue[bytes]) -> None:
    while True:
        line = queue.get()
        with suppress(OSError):
            while line:
                select.select((), (2,), ())
                line = line[os.write(2, line) :]
        if line:
            metrics.LOG_DROPPED.add()
        queue.task_done()


def _reset_in_child() -> None:
    global _waiting
    _waiting = None  # the lines and the thread are the parent's


os.register_at_fork(after_in_child=_reset_in_child)
