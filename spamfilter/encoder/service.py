"""The daemon's encoder process. It passes the texts of all workers, in turn, to one helper.

Its socket lies beside the encoder's files, where the trainer and the commands find it too.
"""

import logging
import os
import select
import signal
import socket
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from spamfilter.encoder import files
from spamfilter.encoder.client import DEADLINE_SECONDS, MAX_PACKET, Encoder
from spamfilter.errors import SpamfilterError
from spamfilter.monitoring import metrics
from spamfilter.store import state_files

log = logging.getLogger(__name__)

_QUEUE = 128  # about as many texts as can be read within the deadline
_LOOK_SECONDS = 2.0  # between looks at an encoder that is missing or idle


class _Stop(BaseException):
    pass


def run(state_dir: Path, name: str, ready: Callable[[], object]) -> None:
    """A `Role.run`. While the encoder cannot be used there is no socket, so no mail waits."""

    def stop(*_: object) -> None:
        raise _Stop

    with suppress(_Stop), closing(Encoder(state_dir, name)) as encoder:
        signal.signal(signal.SIGTERM, stop)
        ready()
        logged = ""
        while True:
            try:
                metrics.ENCODER_UNAVAILABLE.set(bool(logged) or not encoder.files.version())
                encoder.answer(b"Hello")
                with _listen(encoder.files) as listener:
                    logged = ""
                    metrics.ENCODER_UNAVAILABLE.set(False)
                    log.info("the encoder %s is in use", name)
                    _serve(listener, encoder)
            except (SpamfilterError, OSError) as error:
                if str(error) != logged:
                    logged = str(error)
                    log.warning("mail is scored without the encoder: %s", error)
                metrics.ENCODER_UNAVAILABLE.set(True)
                time.sleep(_LOOK_SECONDS)


def _listen(place: files.EncoderFiles) -> socket.socket:
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    with place.socket_path() as path:
        with suppress(FileNotFoundError):
            os.unlink(path)
        listener.bind(path)
        os.chmod(path, 0o660)  # the folder decides who gets this far
    listener.listen(_QUEUE)
    listener.settimeout(_LOOK_SECONDS)
    return listener


def _serve(listener: socket.socket, encoder: Encoder) -> None:
    """Until the files are replaced or removed."""
    version = encoder.files.version()
    while encoder.files.version() == version:
        with suppress(TimeoutError), listener.accept()[0] as caller:
            caller.settimeout(DEADLINE_SECONDS)
            if not _answer(caller, encoder):
                with suppress(OSError):
                    state_files.ensure(encoder.files.folder / files.LATE)
                    os.utime(encoder.files.folder / files.LATE, follow_symlinks=False)


def _answer(caller: socket.socket, encoder: Encoder) -> bool:
    """False if the caller has given up. The queue's others are not kept waiting for such a one."""
    poll = select.poll()
    poll.register(caller, select.POLLHUP)
    if poll.poll(0):
        return False
    try:
        caller.send(encoder.answer(caller.recv(MAX_PACKET)))
    except OSError:
        return False
    return True
