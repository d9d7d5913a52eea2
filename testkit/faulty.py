"""The daemon as the faults need it: its log on a pipe, its state on a disk of its own."""

import os
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from testkit.daemon import Daemon

_SCORED = (b"verdict=ham", b"verdict=spam", b"verdict=deferred", b"verdict=none")


class PipedDaemon(Daemon):
    """Logs to a pipe, whose reader may stall or leave. `log` lacks the scored messages."""

    def __init__(self, folder: Path, **settings: Any) -> None:
        super().__init__(folder, **settings)
        self.pipe = self.folder / "serve.log"
        self.reading = threading.Lock()  # hold it to stall the reader
        self._lines: list[bytes] = []
        self._rest = b""
        os.mkfifo(self.pipe)
        self._reader = os.open(self.pipe, os.O_RDONLY | os.O_NONBLOCK)
        threading.Thread(target=self._read, daemon=True).start()

    @property
    def log(self) -> str:
        return b"\n".join(self._lines).decode(errors="replace")

    @contextmanager
    def reader_gone(self) -> Iterator[None]:
        with self.reading:
            os.close(self._reader)
            try:
                yield
            finally:
                self._reader = os.open(self.pipe, os.O_RDONLY | os.O_NONBLOCK)

    @contextmanager
    def reader_stalled(self) -> Iterator[None]:
        """The pipe is full from the start."""
        with self.reading:
            writer = os.open(self.pipe, os.O_WRONLY | os.O_NONBLOCK)
            with suppress(BlockingIOError):
                while True:
                    os.write(writer, b"verdict=none\n")
            os.close(writer)
            yield

    def _read(self) -> None:
        while self.pipe.exists():
            with self.reading, suppress(BlockingIOError):
                *lines, self._rest = (self._rest + os.read(self._reader, 1 << 16)).split(b"\n")
                self._lines += [line for line in lines if not line.startswith(_SCORED)]
            time.sleep(0.02)
        os.close(self._reader)


@contextmanager
def mounted(folder: Path, *arguments: object) -> Iterator[bool]:
    """Mounts over `folder`, and gives whether that is allowed here, as in a container it is not."""
    done = subprocess.run(["mount", *map(str, arguments), folder], capture_output=True)
    try:
        yield not done.returncode
    finally:
        if not done.returncode:
            subprocess.run(["umount", "--lazy", folder], check=True)
