"""Tell systemd how the daemon is doing, as sd_notify(3) describes. Without systemd, do nothing."""

import os
import socket
import time
from contextlib import suppress


def ready(status: str) -> None:
    _send(f"READY=1\nSTATUS={' '.join(status.split())}")


def reloading() -> None:
    _send(f"RELOADING=1\nMONOTONIC_USEC={time.monotonic_ns() // 1000}")


def stopping() -> None:
    _send("STOPPING=1\nSTATUS=Finishing the mail in hand")


def _send(state: str) -> None:
    if path := os.environ.get("NOTIFY_SOCKET"):
        target = "\0" + path[1:] if path.startswith("@") else path
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.settimeout(5)
            sender.sendto(state.encode(errors="replace"), target)
