"""Where an encoder is kept in the state folder, and what keeps it from being used."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest

from spamfilter.encoder import head

SUGGESTED = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
FETCH = "Run `spamfilter fetch-encoder`."
LATE = "late"  # a file whose time says when mail last went on without an answer
_FORMAT = 1  # goes up with any change that makes a fetched encoder's files unfit
_LIBRARIES = "huggingface_hub onnx onnxruntime safetensors sentencepiece tokenizers"


class EncoderFiles(NamedTuple):
    state_dir: Path
    name: str  # on the hub, or an absolute path

    @property
    def folder(self) -> Path:
        return self.state_dir / "encoder" / xxh3_64_hexdigest(os.fsencode(self.name), _FORMAT)

    @property
    def is_local(self) -> bool:
        return os.path.isabs(self.name)

    def version(self) -> int:
        """Changes with each fetch, and is 0 until one has finished."""
        with suppress(OSError):
            return (self.folder / head.FILE).stat().st_mtime_ns
        return 0

    def problem(self) -> str:
        """Why it can neither be used nor be made ready without the network. Empty if it can."""
        if lacking := missing_libraries():
            return lacking
        try:
            (self.folder / head.FILE).stat()
        except FileNotFoundError:
            if not self.is_local:
                return f"the encoder {self.name} has not been fetched. {FETCH}"
            if not os.path.isdir(self.name):
                return f"model.encoder: {self.name} is not a folder that this user can read."
        except OSError as error:
            return f"{self.folder}: {error.strerror}. Run this as root or as the daemon's user."
        return ""

    def was_late(self, within_seconds: float) -> bool:
        with suppress(OSError):
            return time.time() - (self.folder / LATE).stat().st_mtime < within_seconds
        return False

    @contextmanager
    def socket_path(self) -> Iterator[str]:
        """The daemon's socket, by a name that fits a socket's 107 bytes however deep it lies."""
        descriptor = os.open(self.folder, os.O_PATH | os.O_DIRECTORY)
        try:
            yield f"/proc/self/fd/{descriptor}/socket"
        finally:
            os.close(descriptor)


def missing_libraries() -> str:
    if name := next((name for name in _LIBRARIES.split() if not find_spec(name)), ""):
        return (
            f"the encoder needs {name}, which is not installed. Install spamfilter again with its "
            "`encoder` extra, as docs/encoder.md shows."
        )
    return ""
