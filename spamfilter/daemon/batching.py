"""Scanning the messages that are ready side by side: the first step of each, then the second.

The code and tables of a whole scan do not fit the processor's caches, but those of one step do. The
messages also leave together, so the same holds for relaying them.
"""

import asyncio
from itertools import zip_longest

from spamfilter.daemon import malloc
from spamfilter.net.stream import Stream
from spamfilter.scan import Steps

# Turns of the loop that a message waits for others, while input keeps coming: an SMTP client needs
# four exchanges to get its next message to this point.
MAX_TURNS = 4
# What the steps make is many times the size of the mail, and is kept until the last of them.
MAX_BYTES = 1 << 20


class Batcher:
    def __init__(self) -> None:
        self._members: dict[Steps[None], asyncio.Future[None]] = {}
        self._size = 0

    def run(self, steps: Steps[None], size: int) -> "asyncio.Future[None]":
        """Completes when `steps`, which must not raise, have been taken. It never sleeps."""
        loop = asyncio.get_running_loop()
        if not self._members:
            loop.call_soon(self._gather, loop, Stream.reads, MAX_TURNS)
        done = self._members[steps] = loop.create_future()
        self._size += size
        if self._size > MAX_BYTES:
            malloc.make_room(size)
            self._scan()
        return done

    def _gather(self, loop: asyncio.AbstractEventLoop, reads: int, turns: int) -> None:
        if turns and Stream.reads != reads:
            loop.call_soon(self._gather, loop, Stream.reads, turns - 1)
        else:
            self._scan()

    def _scan(self) -> None:
        members, self._members, self._size = self._members, {}, 0
        for _ in zip_longest(*members):
            pass
        for done in members.values():
            if not done.cancelled():
                done.set_result(None)
