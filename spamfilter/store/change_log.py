"""What was changed in this node's dashboard, and what each change replaced, so it can be undone.

It is one small file, written whole. Of a message it holds only hashes.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TypeAlias

import msgspec
from msgspec import Struct

from spamfilter.store import state_files

log = logging.getLogger(__name__)

FILE_NAME = "dashboard-changes"
MAX_ENTRIES = 1000
# A label or a list's kind, or else points or a threshold. None where there is or was nothing.
Value: TypeAlias = str | float | None


class ReplacedVote(Struct, frozen=True, array_like=True):
    source: bytes  # as in the ledger, since a path need not be UTF-8
    spam: bool
    correction: bool
    mistake: bool


class Entry(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    time: float
    kind: Literal["label", "sender", "override", "release", "delete", "lift"]
    name: str = ""  # the sender, the override, the id in the quarantine, or the login
    recipients: tuple[str, ...] = ()  # none for everyone
    identity: bytes = b""
    before: Value = None
    after: Value = None
    votes: tuple[ReplacedVote, ...] = ()  # those behind a label's `before`, oldest first
    sample: bytes = b""  # of a message whose label was taken back
    undone: float = 0.0  # when

    @property
    def is_reversible(self) -> bool:
        return self.kind in ("label", "sender", "override")


def read(state_dir: Path) -> list[Entry]:
    """Oldest first. Raises StateError."""
    path = state_dir / FILE_NAME
    with state_files.explained(path):
        try:
            return msgspec.msgpack.decode(path.read_bytes(), type=list[Entry])
        except FileNotFoundError:
            return []
        except msgspec.DecodeError:
            log.warning("%s is damaged, so a new record of changes begins", path)
            return []


@contextmanager
def editing(state_dir: Path) -> Iterator[list[Entry]]:
    """The entries, under a lock. They are saved if the block changes them and does not raise."""
    path = state_dir / FILE_NAME
    with state_files.explained(path):
        state_files.make_folder(state_dir)
        with state_files.locked(path.with_suffix(".lock")):
            entries = list(before := read(state_dir))
            yield entries
            if entries != before:
                state_files.replace(path, msgspec.msgpack.encode(entries[-MAX_ENTRIES:]))


def add(state_dir: Path, entry: Entry) -> None:
    with editing(state_dir) as entries:
        entries.append(entry)


def remove(state_dir: Path, unwanted: Callable[[Entry], bool]) -> None:
    if (state_dir / FILE_NAME).exists():
        with editing(state_dir) as entries:
            entries[:] = [entry for entry in entries if not unwanted(entry)]
