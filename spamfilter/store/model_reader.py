"""The reader's side of the model file: snapshots for scanning. It needs only read access."""

import logging
import os
import time
from contextlib import suppress
from pathlib import Path

from spamfilter.models.ensemble import Model
from spamfilter.models.settings import ModelSettings
from spamfilter.store import model_file, shared_copy, state_files
from spamfilter.store.category_file import CategoryReader
from spamfilter.store.ledger import Ledger, peek

log = logging.getLogger(__name__)

# Too short for anyone to notice, and it spares a busy worker a system call per message.
_LOOK_EVERY = 0.02
# A file that was refused can become usable without changing, as when its ledger is put beside it.
_RETRY_EVERY = 5.0


class ModelReader:
    """Follows the writer, and creates nothing.

    A snapshot is a checked copy, which nothing that happens to the file can reach. While the file
    cannot be used, `problem` says why, and the snapshot is the last good one or else an empty
    model, with which the rules alone score.
    """

    def __init__(self, state_dir: Path, settings: ModelSettings) -> None:
        self.problem = ""
        self.position = 0  # the last event of the ledger that the snapshot holds
        self._path = state_dir / state_files.MODEL_FILE
        self._settings = settings
        self._model: Model | None = None
        self._categories = CategoryReader(state_dir)
        self._seen: tuple[int, ...] | None = None
        self._next_look = self._next_retry = 0.0

    def current(self) -> Model:
        """A read-only model that stays as it is for as long as the caller keeps it."""
        if (now := time.monotonic()) >= self._next_look:
            self._next_look = now + _LOOK_EVERY
            self.refresh()
        if self._model is None:
            self._model = Model(self._settings)
        self._model.categoriser = self._categories.categoriser
        return self._model

    def refresh(self) -> None:
        """Looks for a newer model file at once."""
        self._categories.refresh()
        try:
            with state_files.explained(self._path):
                self._load()
        except state_files.StateError as error:
            if str(error) != self.problem:
                log.warning("the learned model cannot be loaded: %s", error)
            self.problem = str(error)

    def _load(self) -> None:
        try:
            status = os.stat(self._path)
        except FileNotFoundError:
            first_look, self._seen = self._seen is None, ()
            if self.position or (first_look and peek(self._path.parent, Ledger.was_published)):
                raise model_file.DamagedModel(self._path, "is missing") from None
            return
        seen = (status.st_dev, status.st_ino, status.st_ctime_ns, status.st_size)
        if seen == self._seen and not (self.problem and time.monotonic() >= self._next_retry):
            return
        self._seen, self._next_retry = seen, time.monotonic() + _RETRY_EVERY
        key = repr(seen).encode()
        try:
            content = shared_copy.find(key) or shared_copy.share(key, self._checked())
        except OSError:  # a lack of descriptors or memory passes without the file changing
            self._seen = ()
            raise
        header, self._model = restore(content, self._path)
        self.position, self.problem = header.position, ""

    def _checked(self) -> bytes:
        """The file's content, if it is whole and not another ledger's or an outdated one."""
        # The ledger comes first, since a writer compacts it after writing the file.
        ledger = None
        with suppress(state_files.StateError):  # scanning must do without a ledger that can be read
            ledger = peek(self._path.parent, lambda it: (it.get("id"), it.get("compacted") or 0))
        content = model_file.read(self._path)
        header, _ = restore(content, self._path)
        if ledger and (header.ledger != ledger[0] or header.position < ledger[1]):
            raise model_file.DamagedModel(self._path, "does not belong to this ledger")
        return content


def load(path: Path, *, writable: bool = False) -> tuple[model_file.ModelHeader, Model]:
    return restore(model_file.read(path), path, writable=writable)


def restore(
    content: bytes | memoryview, path: Path, *, writable: bool = False
) -> tuple[model_file.ModelHeader, Model]:
    header, arrays = model_file.parse(content, path)
    if writable:
        arrays = {name: array.copy() for name, array in arrays.items()}
    try:
        return header, Model.restore(arrays)
    except (KeyError, ValueError, RecursionError) as error:
        raise model_file.DamagedModel(path, "was written for another kind of model") from error
