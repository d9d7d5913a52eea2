"""How the encoder is doing, for `status` and `doctor`."""

from contextlib import closing
from pathlib import Path

import msgspec
from msgspec import Struct

from spamfilter.encoder.client import DEADLINE_SECONDS, Encoder
from spamfilter.encoder.files import FETCH
from spamfilter.errors import SpamfilterError

_SLOW = "Mail is then scored without it. Give the machine more CPU, or choose a smaller encoder."


class EncoderReport(Struct, frozen=True):
    name: str
    state: str
    problem: str = ""


def read_encoder(state_dir: Path, name: str) -> EncoderReport:
    """Has it read a text: by the daemon if that runs it, and otherwise here."""
    with closing(Encoder(state_dir, name)) as encoder:
        if problem := encoder.files.problem():
            return EncoderReport(name, "missing", problem)
        if not encoder.files.version():
            return EncoderReport(name, "missing", f"the encoder {name} is not ready yet. {FETCH}")
        try:
            encoder.read_by_daemon("Hello", DEADLINE_SECONDS)
            state = "in use"
        except (TimeoutError, BlockingIOError):
            late = f"the encoder {name} does not answer within {DEADLINE_SECONDS:g} s."
            return EncoderReport(name, "slow", f"{late} {_SLOW}")
        except (OSError, msgspec.DecodeError):
            state = "ready"
            try:
                encoder.answer(b"Hello")
            except SpamfilterError as error:
                return EncoderReport(name, "failing", str(error))
        if encoder.files.was_late(within_seconds=900):
            late = f"the encoder {name} has answered too late in the last 15 minutes."
            return EncoderReport(name, "slow", f"{late} {_SLOW}")
        return EncoderReport(name, state)
