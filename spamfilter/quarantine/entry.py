"""The file of one held message.

Its first line has a letter for each recipient's State, its second is a Held in JSON, and the rest
is the message as it came. Only the letters ever change, in place, which needs no room on the disk.
"""

import os
import secrets
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import BinaryIO

import msgspec
import xxhash
from msgspec import Struct, structs

from spamfilter.errors import SpamfilterError
from spamfilter.models.mailboxes import plain
from spamfilter.verdict import Hit

ID = r"[0-9a-f]{16}"
DAY = 86400
_MAX_LINE = 1 << 28  # above what the most recipients that a listener takes can need


class Damaged(SpamfilterError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path}: is damaged. Save what you need of it, and run "
            f"`spamfilter quarantine delete {path.name}`."
        )


class State(StrEnum):
    NEW = "n"
    TOLD = "t"  # a digest has listed it
    SENT = "s"  # a release went out whole, and no answer to it is known
    DONE = "-"  # released or deleted


class Addressee(Struct, frozen=True):
    address: str
    command: bytes = b""  # RCPT as it came, if it came by SMTP or LMTP
    state: State = State.NEW


class Held(Struct, frozen=True, kw_only=True):
    """Every text in it but `id` and `via` is a stranger's."""

    id: str
    time: float
    via: str
    sender: str  # of the envelope
    addressees: tuple[Addressee, ...]
    author: str = ""  # the address in From
    subject: str = ""
    message_id: str = ""
    score: float = 0.0
    tests: tuple[Hit, ...] = ()
    virus: str = ""  # its name
    queue_id: str = ""
    login: str = ""
    command: bytes = b""  # MAIL as it came
    forwarded: tuple[tuple[bytes, bytes], ...] = ()  # the XFORWARD attributes
    size: int = 0
    checksum: str = ""

    def places(self, addresses: Iterable[str] = ()) -> list[int]:
        """Of the addressees for whom it is still held: all, or those with these addresses."""
        wanted = set(map(plain, addresses))
        return [
            place
            for place, to in enumerate(self.addressees)
            if to.state is not State.DONE and (not wanted or plain(to.address) in wanted)
        ]

    @property
    def recipients(self) -> list[str]:
        """For whom it is still held."""
        return [self.addressees[place].address for place in self.places()]

    def expiry(self, days: float) -> float:
        return self.time + days * DAY

    def summary(self, days: float) -> dict[str, object]:
        """Plain values, for JSON. `days` is how long mail is held."""
        return {
            "id": self.id,
            "time": self.time,
            "expires": self.expiry(days),
            "reason": "virus" if self.virus else "spam",
            "score": self.score,
            "virus": self.virus or None,
            "sender": self.sender,
            "recipients": self.recipients,
            "from": self.author,
            "subject": self.subject,
            "message_id": self.message_id,
            "queue_id": self.queue_id,
            "via": self.via,
            "size": self.size,
            "tests": [hit.name for hit in self.tests],
        }


def new_id(now: float) -> str:
    return f"{int(now):08x}{secrets.token_hex(4)}"


def time_of(id: str) -> int:
    """When it was held. So even a damaged file expires."""
    return int(id[:8], 16)


def encode_head(held: Held, raw: bytes) -> bytes:
    """What stands before `raw` in the file."""
    held = structs.replace(held, size=len(raw), checksum=xxhash.xxh3_64_hexdigest(raw))
    states = "".join(to.state for to in held.addressees)
    return b"%b\n%b\n" % (states.encode(), msgspec.json.encode(held))


class Entry:
    """An open file. Raises Damaged."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._path, self._file = path, file
        try:
            states = file.readline(_MAX_LINE).removesuffix(b"\n").decode()
            held = msgspec.json.decode(file.readline(_MAX_LINE), type=Held)
            self.held = _with_states(structs.replace(held, id=path.name), map(State, states))
        except (ValueError, RecursionError, msgspec.DecodeError):
            raise Damaged(path) from None
        self._start = file.tell()

    def message(self) -> bytes:
        self._file.seek(self._start)
        raw = self._file.read()
        if xxhash.xxh3_64_hexdigest(raw) != self.held.checksum:
            raise Damaged(self._path)
        return raw

    def mark(self, changes: dict[int, State]) -> None:
        """Gives the addressees at these places a new state, which is on disk when this returns."""
        states = [changes.get(place, to.state) for place, to in enumerate(self.held.addressees)]
        os.pwrite(self._file.fileno(), "".join(states).encode(), 0)
        os.fsync(self._file.fileno())
        self.held = _with_states(self.held, states)


def _with_states(held: Held, states: Iterable[State]) -> Held:
    pairs = zip(held.addressees, states, strict=True)
    return structs.replace(held, addressees=tuple(structs.replace(a, state=s) for a, s in pairs))
