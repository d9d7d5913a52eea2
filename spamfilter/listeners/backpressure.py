"""The limit on the mail that one process holds, over all its listeners.

When the shared budget is full, one connection may go on outside it, so that some message always
finishes. The others are not read for a while, which costs their clients nothing, and are refused
only if no room comes.
"""

import asyncio
import os
from abc import abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

# Scanning and stamping copy a message, so the process grows by about three times what it holds.
# Chosen so that two workers fit a 1 GB host. `fit` lowers it where there are more.
USUAL_HELD = MAX_HELD = 64 << 20
# What each connection may hold beyond that, so that large mail never shuts out ordinary mail.
ALLOWANCE = 64 << 10
# Each has been read up to two blocks (of 256 KB) beyond the budget.
MAX_WAITING = 64
# Time for a dozen of the largest messages to pass, yet prompt for a mail server. A guess.
WAIT_SECONDS = 5.0


def set_limit(workers: int, memory: int) -> None:
    """Has all workers together hold at most an eighth of `memory`. Call it before they fork."""
    global MAX_HELD
    MAX_HELD = min(USUAL_HELD, memory // 8 // workers)


def total_memory() -> int:
    """The bytes of memory that the machine has, or the container."""
    size = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, ValueError):  # without a limit it says "max"
        size = min(size, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return size


class BufferQuota:
    """The bytes of mail that one connection holds. It is a base of `Client`."""

    held: ClassVar[int] = 0  # by all, less their allowances and less `over_budget`'s
    over_budget: ClassVar["BufferQuota | None"] = None  # the one that may exceed the budget
    waiting: ClassVar[dict["BufferQuota", asyncio.TimerHandle]] = {}  # the longest first

    def __init__(self) -> None:
        self._size = 0
        self._counted = 0
        self._gave_up = False

    @abstractmethod
    def throttle(self, throttled: bool) -> None:
        """Stops reading from the client, or goes on."""

    @classmethod
    def would_refuse(cls, size: int) -> bool:
        """Whether a message of `size` bytes, if it came now, would be refused without waiting."""
        return size > ALLOWANCE and len(cls.waiting) >= MAX_WAITING

    def grow(self, size: int) -> bool:
        """Counts `size` more bytes, unless they are to be refused. May pause reading."""
        more = self._size + size - ALLOWANCE - self._counted
        if more > 0 and BufferQuota.over_budget is not self:
            full = BufferQuota.held + more > MAX_HELD
            if full and not BufferQuota.over_budget:
                self._exceed_budget()
                BufferQuota._wake_waiting()
            elif full and not self._queue():
                return False
            else:
                BufferQuota.held += more
                self._counted += more
        self._size += size
        return True

    def release(self) -> None:
        if self._size > ALLOWANCE:
            BufferQuota.held -= self._counted
            self._counted, self._gave_up = 0, False
            if BufferQuota.over_budget is self:
                BufferQuota.over_budget = None
            self._resume()
            BufferQuota._wake_waiting()
        self._size = 0

    def _queue(self) -> bool:
        if self not in BufferQuota.waiting:
            if self._gave_up or len(BufferQuota.waiting) >= MAX_WAITING:
                return False
            BufferQuota.waiting[self] = asyncio.get_running_loop().call_later(
                WAIT_SECONDS, self._give_up
            )
            self.throttle(True)
        return True

    def _exceed_budget(self) -> None:
        BufferQuota.over_budget = self
        BufferQuota.held -= self._counted
        self._counted = 0
        self._resume()

    def _give_up(self) -> None:
        self._gave_up = True
        self._resume()

    def _resume(self) -> None:
        if timer := BufferQuota.waiting.pop(self, None):
            timer.cancel()
            self.throttle(False)

    @classmethod
    def _wake_waiting(cls) -> None:
        if cls.waiting and not cls.over_budget:
            next(iter(cls.waiting))._exceed_budget()
        if cls.held < MAX_HELD:
            for quota in list(cls.waiting):
                quota._resume()
