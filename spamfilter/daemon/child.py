"""One supervised process: what it is to run, and the inside of the fork."""

import asyncio
import logging
import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn, TypeAlias

import uvloop

from spamfilter.errors import SpamfilterError
from spamfilter.monitoring import logs

log = logging.getLogger(__name__)

# How long a process has to finish its mail once told to stop. It is below the 90 s that systemd
# waits by default. A client that is cut off has had no 250, so it keeps the message.
GRACE_SECONDS = 60.0
SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGCHLD)

Ready: TypeAlias = Callable[[], object]


@dataclass(frozen=True)
class Role:
    """A kind of process.

    `run` calls its argument once it is serving, and returns soon after SIGTERM. A start or reload
    waits for every role but those in the `background`, and fails with them. A background role,
    such as a writer of state, starts afterwards, and only when its predecessor has ended.
    """

    name: str
    run: Callable[[Ready], None]
    count: int = 1
    sockets: Sequence[socket.socket] = ()
    background: bool = False


def serving(service: Callable[[], AbstractAsyncContextManager[object]]) -> Callable[[Ready], None]:
    """A `Role.run` that enters `service()` on an event loop, and leaves it at SIGTERM."""

    async def serve(ready: Ready) -> None:
        stop = asyncio.Event()
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
        async with service():
            ready()
            await stop.wait()

    return lambda ready: uvloop.run(serve(ready))


def run(role: Role, ready_pipe: int, lifeline: int) -> NoReturn:
    """Runs `role` in a process just forked with SIGNALS blocked, and ends the process."""
    status = 1
    try:
        signal.set_wakeup_fd(-1)
        # A terminal signals the whole group, but it is the supervisor that decides.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        with suppress(OSError):  # the name that top and ps show, on Linux
            Path("/proc/self/comm").write_text(f"spamf-{role.name}")
        threading.Thread(target=_follow_supervisor, args=(lifeline,), daemon=True).start()
        signal.pthread_sigmask(signal.SIG_UNBLOCK, SIGNALS)
        role.run(lambda: os.write(ready_pipe, b"%d\n" % os.getpid()))
        status = 0
    except (SpamfilterError, OSError) as error:
        log.error("%s: %s", role.name, error)
    except Exception:
        log.exception("%s failed", role.name)
    finally:
        logs.finish()
        os._exit(status)  # never back into the supervisor's stack


def _follow_supervisor(lifeline: int) -> None:
    os.read(lifeline, 1)  # returns when the supervisor, the pipe's one writer, is gone
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os._exit(1)
