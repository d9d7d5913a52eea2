"""The trainer's heartbeat, in a file that is also its lock.

The file has a fixed size and is overwritten in place, so that it can tell of a full disk.
"""

import fcntl
import os
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from spamfilter.store import state_files

NAME = "trainer"
BEAT_SECONDS = 5.0
STALLED_SECONDS = 60.0  # far above a beat, and above the longest single step
_SIZE = 4096


class Heartbeat(Struct, frozen=True):
    time: float
    waiting: int = 0  # files that are due to be read
    reads: int = 0  # files opened since this trainer started
    troubles: int = 0  # folders and patterns that cannot be used
    problem: str = ""  # why learning has stopped
    disk_full: bool = False
    format: int = 1


class HeartbeatFile:
    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir
        self._descriptor = -1

    def take(self) -> bool:
        """Becomes the one trainer, unless there is another. Raises StateError."""
        path = self._state_dir / NAME
        with state_files.explained(path):
            with suppress(FileNotFoundError):
                if self._descriptor >= 0 and os.path.samestat(
                    os.fstat(self._descriptor), path.lstat()
                ):
                    return True
            self.release()
            state_files.make_folder(self._state_dir)
            state_files.ensure(path)
            self._descriptor = os.open(path, os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK)
            try:
                fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self.release()
                return False
        return True

    def beat(self, heartbeat: Heartbeat) -> None:
        """Never raises: a beat that cannot be written shows as a stall."""
        heartbeat = msgspec.structs.replace(heartbeat, problem=ascii(heartbeat.problem[:300])[1:-1])
        with suppress(OSError):
            os.pwrite(self._descriptor, msgspec.json.encode(heartbeat).ljust(_SIZE), 0)

    def release(self) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)
        self._descriptor = -1


def read(state_dir: Path) -> Heartbeat | None:
    for _ in range(3):  # a read may meet a write
        with suppress(OSError, msgspec.DecodeError), open(state_dir / NAME, "rb") as file:
            return msgspec.json.decode(file.read(_SIZE), type=Heartbeat)
    return None


def is_running(state_dir: Path) -> bool:
    with suppress(OSError):
        return state_files.is_locked(state_dir / NAME)
    return False
