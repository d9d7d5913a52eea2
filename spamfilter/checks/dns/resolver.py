"""DNS queries: cached, shared while in flight, and bounded for each message.

Trouble is a value here, never an exception: an answer of None means that we do not know.
"""

import asyncio
import re
import time
from collections import Counter, OrderedDict

from spamfilter.checks.dns.transport import NO_SUCH_NAME, Answer, Kind, Query, Transport
from spamfilter.checks.settings import DnsSettings

MAX_QUERIES = 200  # a message's; SPF may ask 112, every preset together 66, and DMARC 8 a domain
MAX_RECORDS = 250  # in one answer; BIND serves at most 100 by default
MAX_IN_FLIGHT = 10_000  # a worker's, reached only when the resolver is silent
CACHE_BYTES = 8_000_000
ENTRY_BYTES = 400  # what Python needs for an entry, besides its text
MAX_TTL = 3600
NEGATIVE_TTL = 60  # short, since a spam run's domains are listed within minutes

_NAME = re.compile(r"(?:[ -\-/-~]{1,63}\.)+[ -\-/-~]{1,63}")


class Unanswered(Exception):
    """For a check to raise when DNS trouble hides a record that matters."""


class Resolver:
    def __init__(self, settings: DnsSettings, counts: Counter[str]) -> None:
        self.deadline = settings.deadline
        self.counts = counts
        self._loop = asyncio.get_running_loop()
        self._transport = Transport(settings, self._receive)
        self._cache: OrderedDict[Query, tuple[float, tuple[str, ...], int]] = OrderedDict()
        self._size = 0
        self._waiting: dict[Query, list[asyncio.Future[Answer]]] = {}

    def ask(self, query: Query, fresh: bool = False) -> asyncio.Future[Answer]:
        """A future of the caller's own, which it may settle or cancel."""
        future: asyncio.Future[Answer] = self._loop.create_future()
        entry = None if fresh else self._cache.get(query)
        if entry and entry[0] > time.monotonic():
            self.counts["cached"] += 1
            future.set_result(entry[1])
        elif query in self._waiting:
            self.counts["cached"] += 1
            self._waiting[query].append(future)
        elif len(query[0]) > 253 or not _NAME.fullmatch(query[0]):
            future.set_result(NO_SUCH_NAME)
        elif len(self._waiting) >= MAX_IN_FLIGHT:
            self.counts["failed"] += 1
            future.set_result(None)
        else:
            self._waiting[query] = [future]
            self._transport.send(*query)
        return future

    def follow_system(self) -> None:
        """Takes up a changed resolv.conf. What the former resolvers said may be why it changed."""
        if self._transport.reconfigure():
            self._cache.clear()
            self._size = 0

    def close(self) -> None:
        self._transport.close()

    def _receive(self, name: str, kind: Kind, answer: Answer, ttl: int) -> None:
        if answer and len(answer) > MAX_RECORDS:
            answer = None
        self.counts["failed" if answer is None else "answered"] += 1
        if answer is not None:
            self._remember((name, kind), answer, min(ttl, MAX_TTL) if answer else NEGATIVE_TTL)
        for future in self._waiting.pop((name, kind), ()):
            if not future.done():
                future.set_result(answer)

    def _remember(self, query: Query, answer: tuple[str, ...], ttl: int) -> None:
        if old := self._cache.pop(query, None):
            self._size -= old[2]
        size = ENTRY_BYTES + len(query[0]) + sum(map(len, answer)) + 60 * len(answer)
        self._cache[query] = (time.monotonic() + ttl, answer, size)
        self._size += size
        while self._size > CACHE_BYTES:
            self._size -= self._cache.popitem(last=False)[1][2]


class MessageResolver:
    """One message's queries. At the deadline every open one gets None, so each check runs on to
    its end with the answers that did arrive.

    A query is sent when it is first asked, not when it is awaited. Asking all that can be known
    beforehand therefore runs the checks in parallel, without the cost of a task for each.
    """

    def __init__(self, resolver: Resolver, due: float | None = None, fresh: bool = False) -> None:
        """`due` is a time of the loop's clock; by default, `dns.deadline` from now."""
        self._resolver = resolver
        self._fresh = fresh
        self._asked: dict[Query, asyncio.Future[Answer]] = {}
        self._loop = asyncio.get_running_loop()
        self._due = due or self._loop.time() + resolver.deadline
        self.late = self._ended = False

    def __enter__(self) -> "MessageResolver":
        self._resolver.follow_system()
        self._timer = self._loop.call_at(self._due, self._expire)
        return self

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        self._ended = True

    def ask(self, name: str, kind: Kind) -> asyncio.Future[Answer]:
        query = (name.lower().removesuffix("."), kind)
        future = self._asked.get(query)
        if future is None:
            if self.late or self._ended or len(self._asked) >= MAX_QUERIES:
                future = self._loop.create_future()
                future.set_result(None)
            else:
                future = self._asked[query] = self._resolver.ask(query, self._fresh)
        return future

    def _expire(self) -> None:
        self.late = True
        for future in self._asked.values():
            if not future.done():
                future.set_result(None)
