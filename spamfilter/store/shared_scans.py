"""One scan for all copies of a message that the mail server hands over a recipient at a time.

The copies reach several workers at once. The first claims the message, and leaves what it found in
memory that only the daemon's processes share. The others wait for that, and then only weigh it.

There is no lock, so a worker may be killed at any moment. A checksum shows what has been
overwritten or is half written, and the worst that follows is a second scan.
"""

import mmap
import pickle
import struct
import time
from typing import Any

from msgspec import structs
from xxhash import xxh3_64_intdigest

from spamfilter.facts import EncoderReading, Envelope, Facts, Finding
from spamfilter.message.fields import without_mbox_line
from spamfilter.message.types import Message
from spamfilter.rules.ruleset import Ruleset
from spamfilter.scan import Evidence, examine

# Postfix sends the copies one after another, and retries a deferred one after 300 s at the soonest.
KEEP_SECONDS = 60.0
# For the first copy's lookups, which get 2 s by default. Longer, and its worker has likely died.
WAIT_SECONDS = 5.0
# A ring, in which the newest scan overwrites the oldest. One of HTML mail takes some 70 KB.
SIZE = 16 << 20
_SLOTS = 4096
# The key, when it was claimed, and the start, size and checksum of what was found.
_SLOT = struct.Struct("32sdIIQ")
_PENDING = 0  # as a size


class SharedScans:
    """Make it before the workers fork. A key is a SHA-256 digest."""

    def __init__(self) -> None:
        self._slots = mmap.mmap(-1, _SLOTS * _SLOT.size)
        self._ring = mmap.mmap(-1, SIZE)
        self._end = memoryview(mmap.mmap(-1, 4)).cast("I")  # of the newest scan in the ring

    def claim(self, key: bytes) -> tuple[float, bool]:
        """When the message's first copy came, and whether this is it. If so, `put` must follow."""
        now = time.time()
        known, since, *_ = _SLOT.unpack_from(self._slots, _place(key))
        if known == key and abs(now - since) < KEEP_SECONDS:
            return since, False
        self._write_slot(key, now, 0, _PENDING, 0)
        return now, True

    def put(self, key: bytes, since: float, found: object) -> None:
        data = pickle.dumps(found, pickle.HIGHEST_PROTOCOL)
        if len(data) > SIZE:
            data = pickle.dumps(None)
        start = self._end[0]
        if start + len(data) > SIZE:
            start = 0
        self._end[0] = end = start + len(data)
        self._ring[start:end] = data
        self._write_slot(key, since, start, len(data), _checksum(key, data))

    async def get(self, key: bytes) -> Any:
        """What was `put`, after waiting for it if need be. None if it is not to be had."""
        import asyncio  # slow to import, and only the daemon gets here

        pause = 0.001
        while True:
            known, since, start, size, checksum = _SLOT.unpack_from(self._slots, _place(key))
            if known != key or size != _PENDING or abs(time.time() - since) > WAIT_SECONDS:
                break
            await asyncio.sleep(pause)
            pause = min(2 * pause, 0.05)
        data = self._ring[start : start + size]
        return pickle.loads(data) if known == key and _checksum(key, data) == checksum else None

    def _write_slot(self, key: bytes, *values: float) -> None:
        # Not pack_into, which clears the slot first, so that a reader could find it free.
        place = _place(key)
        self._slots[place : place + _SLOT.size] = _SLOT.pack(key, *values)


class SharedWork:
    """One copy's part in the scan of its message. Making it claims the message, if it is new."""

    def __init__(self, scans: SharedScans, key: bytes) -> None:
        self.since, self.first = scans.claim(key)
        self.overdue = False  # whether the message takes too long to scan
        self._scans, self._key = scans, key
        # By the findings that it rests on, which differ with a recipient's allow and block lists.
        self._evidence: dict[tuple[tuple[Finding, ...], EncoderReading | None], Evidence] = {}
        self._has_news = self.first

    async def take_over(
        self, raw: bytes, envelope: Envelope, ruleset: Ruleset
    ) -> tuple[Message, Facts] | tuple[None, None]:
        """The parsed message and the results of its lookups, if another copy has left them."""
        left = None if self.first else await self._scans.get(self._key)
        if not left or left[0] != ruleset.key:
            return None, None
        _, self.overdue, message, facts, evidence = left
        if not evidence:
            return None, None
        message = structs.replace(message, raw=without_mbox_line(raw))
        self._evidence = _about(message, evidence)
        return message, structs.replace(facts, envelope=envelope)

    def examine(self, message: Message, facts: Facts, ruleset: Ruleset) -> Evidence:
        """As `scan.examine`, unless another copy has done that."""
        if (key := (facts.findings, facts.reading)) not in self._evidence:
            self._evidence[key] = examine(message, facts, ruleset)
            self._has_news = True
        return self._evidence[key]

    def hand_on(self, message: Message | None, facts: Facts | None, ruleset: Ruleset) -> None:
        """Leaves what is new for the other copies, which bring the message's bytes themselves."""
        if self._has_news:
            bare = message and structs.replace(message, raw=b"")
            left = ruleset.key, self.overdue, bare, facts, _about(bare, self._evidence)
            self._scans.put(self._key, self.since, left)


def _about(message: Message | None, evidence: dict[Any, Evidence]) -> dict[Any, Evidence]:
    return {key: structs.replace(each, message=message) for key, each in evidence.items()}


def _checksum(key: bytes, data: bytes) -> int:
    return xxh3_64_intdigest(data, int.from_bytes(key[-8:]))


def _place(key: bytes) -> int:
    return int.from_bytes(key[:4]) % _SLOTS * _SLOT.size
