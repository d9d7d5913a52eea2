"""The inside of a helper process. Its standard input is the socket to its parent."""

import os
import signal
import socket
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from spamfilter.sandbox import frames
from spamfilter.sandbox.confine import confine


def serve(module: str, memory: int, cpu_seconds: float, arguments: list[str]) -> None:
    """Answers until the parent has gone. The first frame is empty, or says why it cannot."""
    channel = socket.socket(fileno=0)
    with open(os.devnull, "wb") as nowhere:  # and not our log or a command's output
        os.dup2(nowhere.fileno(), 1)
        os.dup2(nowhere.fileno(), 2)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    with suppress(OSError):
        Path("/proc/self/comm").write_text("spamf-helper")
        Path("/proc/self/oom_score_adj").write_text("1000")  # sooner this than a worker
    try:
        answer = import_module(module).start(*arguments)
        os.chdir("/")
        confine(memory)
    except Exception as error:
        frames.send(channel, f"{type(error).__name__}: {error}".encode(errors="replace"))
        return
    frames.send(channel, b"")
    try:
        while True:
            request = frames.receive(channel, memory)
            signal.setitimer(signal.ITIMER_PROF, cpu_seconds)  # its signal ends the process
            reply = answer(request)
            signal.setitimer(signal.ITIMER_PROF, 0)
            del request
            frames.send(channel, reply)
    finally:
        os._exit(1)  # a library's own clearing up is of no use here
