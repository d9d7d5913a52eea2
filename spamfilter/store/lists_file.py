"""The allow and block entries and the overrides as scans read them: a copy from the ledger.

Its first line says which state of the ledger it shows, and the rest is JSON.
"""

import logging
import os
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from spamfilter.rules.overrides import NO_OVERRIDES, Overrides
from spamfilter.rules.stored_lists import StoredLists
from spamfilter.store import state_files, voting
from spamfilter.store.ledger import Ledger

log = logging.getLogger(__name__)

FILE_NAME = "sender-lists"
CHECK_INTERVAL = 0.25  # seconds between a reader's looks at the file


class _Content(Struct, frozen=True):
    entries: Sequence[tuple[str, str, str]] = ()  # recipient, kind, sender
    people: list[tuple[str, ...]] = []  # each mailbox's addresses, its own first
    overrides: dict[str, float] = {}


def write(ledger: Ledger) -> None:
    """Brings the file up to date, which is cheap if it is. Call it outside any transaction."""
    path = ledger.path.with_name(FILE_NAME)
    with state_files.explained(ledger.path):
        found = _first_line(path)
        if found == _version(ledger) or not (found or has_content(ledger)):
            return
        with ledger.writing():  # so that an older content cannot replace a newer
            entries = [
                (it.recipient, it.kind, it.sender) for it in voting.listed(ledger) if it.kind
            ]
            personal = any("@" in recipient for recipient, _, _ in entries)
            people = list(voting.addresses(ledger).values()) if personal else []
            overrides = voting.overrides(ledger).values()
            values = {it.name: it.value for it in overrides if it.value is not None}
            content = _version(ledger) + msgspec.json.encode(_Content(entries, people, values))
            state_files.replace(path, content)


def has_content(ledger: Ledger) -> bool:
    """Whether there has ever been an entry or an override."""
    return bool(ledger.one("SELECT 1 FROM listed UNION ALL SELECT 1 FROM overrides LIMIT 1"))


def read_overrides(state_dir: Path) -> Overrides:
    return ListsReader(state_dir, {}).overrides()


def _version(ledger: Ledger) -> bytes:
    return f"{ledger.get('id')} {ledger.get('lists')}\n".encode()


def _first_line(path: Path) -> bytes:
    with suppress(FileNotFoundError), open(path, "rb", opener=_no_link) as file:
        return file.readline(100) or b"empty"
    return b""


def _no_link(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)


class ListsReader:
    """Never raises, and creates nothing. While the file cannot be read, the last entries hold."""

    def __init__(self, state_dir: Path, aliases: Mapping[str, Sequence[str]]) -> None:
        """`aliases` is the setting `learning.addresses`."""
        self._path = state_dir / FILE_NAME
        self._people = [
            (name.lower(), *more) for name, more in aliases.items() if _is_address(name)
        ]
        self._lists: StoredLists | None = None
        self._overrides = NO_OVERRIDES
        self._seen: tuple[int, int] | None = None
        self._next_check = 0.0
        self._problem = ""

    def current(self) -> StoredLists | None:
        """The same object for as long as nothing changes. None if there are no entries."""
        if (now := time.monotonic()) >= self._next_check:
            self._next_check = now + CHECK_INTERVAL
            try:
                self._follow()
            except FileNotFoundError:
                pass
            except (OSError, ValueError) as error:
                if str(error) != self._problem:
                    log.warning("the allow and block entries cannot be read: %s", error)
                self._problem = str(error)
        return self._lists

    def overrides(self) -> Overrides:
        """The same object for as long as they do not change."""
        self.current()
        return self._overrides

    def _follow(self) -> None:
        status = self._path.stat()
        if (seen := (status.st_ino, status.st_ctime_ns)) != self._seen:
            with open(self._path, "rb", opener=_no_link) as file:
                content = msgspec.json.decode(file.read().partition(b"\n")[2], type=_Content)
            people = owners([*content.people, *self._people])
            self._lists = StoredLists(content.entries, people) if content.entries else None
            if content.overrides != self._overrides.values:
                self._overrides = Overrides(content.overrides)
            self._seen, self._problem = seen, ""


def _is_address(name: str) -> bool:
    return "@" in name and "/" not in name and ":" not in name


def owners(people: Iterable[Sequence[str]]) -> dict[str, str]:
    """By alias, its owner's own address. An alias that several people share is nobody's."""
    claims: dict[str, set[str]] = defaultdict(set)
    for addresses in people:
        for address in addresses:
            claims[str(address)].add(str(addresses[0]))
    return {alias: min(own) for alias, own in claims.items() if len(own) == 1 and alias not in own}
