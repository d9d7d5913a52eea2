"""What clamd's answer about a message means under the settings, and a watch on its health."""

import asyncio
import logging
import time
from concurrent.futures import ThreadPoolExecutor

from spamfilter.checks.antivirus.clamd import Answer, Clamd, ClamdError
from spamfilter.checks.antivirus.report import CLEAR, POINTS, Report
from spamfilter.checks.antivirus.settings import AntivirusSettings
from spamfilter.monitoring import metrics
from spamfilter.verdict import Hit

log = logging.getLogger(__name__)

PROBE_SECONDS = 2.0  # between two looks at clamd
_TOO_LARGE = b"552 5.3.4 This message is too large to be checked for viruses"


class ClamdCheck:
    def __init__(self, settings: AntivirusSettings, blocking: bool) -> None:
        assert settings.clamd
        self._settings, self._blocking = settings, blocking
        self._clamd = Clamd(settings.clamd, settings.timeout)

    async def run(self, raw: bytes, whole: bool, count: bool) -> Report:
        started = time.monotonic()
        try:
            answer = await self._scan(raw)
        except ClamdError as error:
            result, report = "failed", self._failed(f"clamd at {self._clamd.address}: {error}")
        else:
            if answer.result == "clean" and len(raw) > self._settings.max_size_mb * (1 << 20):
                answer = Answer("too_large", "antivirus.max_size_mb")
            elif answer.result == "clean" and not whole:
                answer = Answer("too_large", "milter.max_size_mb")
            result, report = answer.result, self._answered(answer)
        if count:
            metrics.VIRUS_SCANS.add(result)
            metrics.VIRUS_SCAN_SECONDS.add(amount=time.monotonic() - started)
        return report

    async def _scan(self, raw: bytes) -> Answer:
        if not self._blocking:
            return await self._clamd.scan(raw)
        with ThreadPoolExecutor(1) as thread:  # the caller's own thread may have a loop running
            return thread.submit(asyncio.run, self._clamd.scan(raw)).result()

    def _answered(self, answer: Answer) -> Report:
        if answer.result == "clean":
            return CLEAR
        name = answer.name
        if answer.result == "found":
            refuse = self._settings.on_virus == "reject"
            return Report(
                (Hit("VIRUS", POINTS, f"ClamAV found {name}"),),
                f"Yes ({name})",
                name,
                f"550 5.7.1 This message holds a virus: {name}".encode() if refuse else b"",
                hold=self._settings.on_virus == "quarantine",
            )
        choice = self._settings.on_too_large
        points = 0.0 if choice == "mark" else POINTS
        return Report(
            (Hit("VIRUS_UNCHECKED", points, f"Too large to check for viruses: over {name}"),),
            "Unchecked (too large)",
            "too large to check" if points else "",
            _TOO_LARGE if choice == "reject" else b"",
        )

    def _failed(self, cause: str) -> Report:
        hit = Hit("VIRUS_UNCHECKED", 0.0, "Not checked for viruses, because clamd failed", cause)
        failure = cause if self._settings.on_failure == "defer" else ""
        return Report((hit,), "Unchecked (clamd failed)", failure=failure)


async def watch_clamd(settings: AntivirusSettings) -> None:
    """Keeps the gauge of clamd's health until cancelled, also while no mail comes."""
    if not settings.clamd:
        return
    clamd, down = Clamd(settings.clamd, settings.timeout), False
    while True:
        try:
            await clamd.scan(b"From: <>\r\n\r\nAre you there?\r\n")
            if down:
                log.info("clamd at %s answers again", clamd.address)
            down = False
        except ClamdError as error:
            if not down:
                result = "is deferred" if settings.on_failure == "defer" else "passes unchecked"
                log.warning("clamd at %s: %s. Mail %s.", clamd.address, error, result)
            down = True
        metrics.CLAMD_DOWN.set(down)
        await asyncio.sleep(PROBE_SECONDS)
