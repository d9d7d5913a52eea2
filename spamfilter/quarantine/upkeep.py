"""The daemon's process for the quarantine: expiry, the digest and the gauges."""

import asyncio
import json
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from spamfilter.errors import SpamfilterError
from spamfilter.monitoring import metrics
from spamfilter.quarantine import digest
from spamfilter.quarantine.entry import DAY
from spamfilter.quarantine.report import report
from spamfilter.quarantine.sending import Routes
from spamfilter.quarantine.settings import QuarantineSettings
from spamfilter.quarantine.store import Quarantine

log = logging.getLogger(__name__)

_TICK_SECONDS = 1.0
# Counting looks at every file, so it is repeated only after this many times as long as it took.
_REST = 200
_RETRY_SECONDS = 600.0  # for a digest that the mail server did not take


class Upkeep:
    def __init__(
        self, quarantine: Quarantine, routes: Routes, settings: QuarantineSettings
    ) -> None:
        self._quarantine, self._routes, self._settings = quarantine, routes, settings
        self._stopping = False
        self._sent_up_to = self._next_try = 0.0
        self._problems: list[str] = []
        self._digest_problems: list[str] = []

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        task = asyncio.create_task(self._run())
        yield
        self._stopping = True
        task.cancel()

    async def _run(self) -> None:
        while True:
            started = time.process_time()
            try:
                await asyncio.to_thread(self.tick, time.time())
            except Exception:  # or the task would end unseen, and nothing would expire
                log.exception("fault in the quarantine's housekeeping")
                await asyncio.sleep(_RETRY_SECONDS)
            await asyncio.sleep(_TICK_SECONDS + min(_REST * (time.process_time() - started), 60))

    def tick(self, now: float) -> None:
        try:
            self._expire(now)
            usage = self._quarantine.recount()
            metrics.QUARANTINE_MESSAGES.set(usage.messages)
            metrics.QUARANTINE_BYTES.set(usage.bytes)
            problems = report(self._quarantine, self._settings, usage).problems
        except SpamfilterError as error:
            problems = [str(error)]
        if problems and not self._problems:
            log.warning("%s", " ".join(problems))
        self._problems = problems
        if self._settings.digest_to and now >= self._next_try:
            self._send_digests(now)
        metrics.QUARANTINE_FAILING.set(bool(problems or self._digest_problems))

    def _expire(self, now: float) -> None:
        for id, held in self._quarantine.expire(now - self._settings.days * DAY):
            metrics.QUARANTINE.add("expired")
            names = (held.queue_id, held.message_id[:200]) if held else ("", "")
            log.info(
                "expired from the quarantine: id=%s queue_id=%s message_id=%s",
                *(id, *map(json.dumps, names)),
            )
            if self._stopping:
                return

    def _send_digests(self, now: float) -> None:
        if (due := digest.last_due(self._settings.digest_hours, now)) == self._sent_up_to:
            return
        problems = []
        try:
            digests = digest.send_all(self._quarantine, self._routes, self._settings, due)
            with closing(digests):
                for address, result in digests:
                    if result.delivered:
                        metrics.QUARANTINE_DIGESTS.add()
                    elif result.reply.startswith("5"):
                        log.warning("the digest for %r was refused: %s", address, result.reply)
                    else:
                        problems.append(f"{address!r}: {result.reply}")
                    if self._stopping:
                        return
        except SpamfilterError as error:
            problems.append(str(error))
        if problems:
            log.warning("digests will be tried again in ten minutes: %s", problems[-1])
            self._next_try = now + _RETRY_SECONDS
        else:
            self._sent_up_to = due
        self._digest_problems = problems
