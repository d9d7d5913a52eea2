"""Asks the encoder: the daemon's one, or, where none is running, a helper process of our own."""

import logging
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from spamfilter.encoder.files import FETCH, EncoderFiles
from spamfilter.encoder.text import text_of
from spamfilter.errors import SpamfilterError
from spamfilter.facts import EncoderReading
from spamfilter.message.types import Message
from spamfilter.monitoring import metrics
from spamfilter.sandbox.helper import Helper, HelperError

log = logging.getLogger(__name__)

DEADLINE_SECONDS = 2.0  # for mail, as for its lookups. A reading takes about a hundredth of that
PATIENCE_SECONDS = 30.0  # for a lesson or a command, which no sender waits for
MAX_PACKET = 4096  # a text or a reading
_RETRY_SECONDS = 300.0  # after a folder could not be made ready

_decode = msgspec.msgpack.Decoder(EncoderReading).decode


class Encoder:
    """Safe with threads and forks. It starts nothing until it is asked."""

    def __init__(self, state_dir: Path, name: str) -> None:
        self.files = EncoderFiles(state_dir.absolute(), name)
        folder = [str(self.files.folder)]
        self._helper = Helper("spamfilter.encoder.reader", folder, memory=256 << 20, cpu_seconds=5)
        self._version = 0  # of the files that the helper has
        self._failure, self._retry_at = "", 0.0
        self._logged = ""

    def close(self) -> None:
        self._helper.close()

    async def ask_daemon(self, message: Message) -> EncoderReading | None:
        """For a worker: None if the daemon's encoder has not answered by the deadline."""
        import asyncio  # slow to import

        try:
            with self._sent(text_of(message).encode(), 0) as channel:
                async with asyncio.timeout(DEADLINE_SECONDS):
                    reply = await asyncio.get_running_loop().sock_recv(channel, MAX_PACKET)
            reading = _decode(reply)
        except (OSError, msgspec.DecodeError) as error:
            late = isinstance(error, TimeoutError | BlockingIOError)  # the second: a full queue
            metrics.ENCODER_READINGS.add("late" if late else "unavailable")
            return None
        metrics.ENCODER_READINGS.add("answered")
        return reading

    async def ask(self, message: Message) -> EncoderReading | None:
        """`try_read`, for the pipeline of a command. It never yields to an event loop."""
        return self.try_read(message)

    def try_read(self, message: Message) -> EncoderReading | None:
        """None if there is no answer. The cause is logged, once."""
        try:
            return self.read(text_of(message))
        except SpamfilterError as error:
            if str(error) != self._logged:
                self._logged = str(error)
                log.warning("going on without the encoder: %s", error)
            return None

    def read(self, text: str) -> EncoderReading:
        """Raises SpamfilterError."""
        with suppress(OSError, msgspec.DecodeError):
            reading = self.read_by_daemon(text, PATIENCE_SECONDS)
            self.close()  # ours is needless from now on
            return reading
        return _decode(self.answer(text.encode()))

    def read_by_daemon(self, text: str, timeout: float) -> EncoderReading:
        """Raises OSError or msgspec.DecodeError."""
        with self._sent(text.encode(), timeout) as channel:
            return _decode(channel.recv(MAX_PACKET))

    def answer(self, request: bytes) -> bytes:
        """By our own helper. Raises SpamfilterError."""
        if (version := self.files.version() or self._prepare()) != self._version:
            self._version = version
            self.close()
        try:
            return self._helper.call(request, PATIENCE_SECONDS)
        except HelperError as error:
            failure = f"the encoder in {self.files.folder} fails: {error}. {FETCH}"
            raise SpamfilterError(self.files.problem() or failure) from None

    def _prepare(self) -> int:
        """Converts a folder's model, in another process, as that takes much memory."""
        files = self.files
        if problem := files.problem():
            raise SpamfilterError(problem)
        if time.monotonic() >= self._retry_at:
            log.warning("making the encoder in %s ready, which takes about a minute", files.name)
            done = subprocess.run(
                [sys.executable, "-P", "-m", "spamfilter.encoder.fetch", *map(str, files)],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            )
            said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            self._failure = said or f"making {files.name} ready was cut short. {FETCH}"
            self._retry_at = time.monotonic() + _RETRY_SECONDS
        if not (version := files.version()):
            raise SpamfilterError(self._failure)
        return version

    def _sent(self, request: bytes, timeout: float) -> socket.socket:
        channel = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        try:
            channel.settimeout(timeout)
            with self.files.socket_path() as path:
                channel.connect(path)
            channel.send(request)
        except OSError:
            channel.close()
            raise
        return channel
