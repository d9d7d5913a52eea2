"""Scans what a logged-in user sends, and says whether it may go. Nothing is stamped or learned."""

import asyncio
import logging
import re
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from msgspec import structs

from spamfilter.checks.origin import is_user
from spamfilter.checks.settings import SenderSettings
from spamfilter.facts import Envelope, Facts
from spamfilter.log_line import log_line
from spamfilter.monitoring import logs, metrics
from spamfilter.outcome import ScanOutcome
from spamfilter.outgoing import counting
from spamfilter.outgoing.logins import Logins
from spamfilter.outgoing.settings import OutgoingSettings
from spamfilter.pipeline import Pipeline
from spamfilter.policy import SITE, Policy, PolicySettings
from spamfilter.rules.ruleset import Ruleset
from spamfilter.store.model_reader import ModelReader
from spamfilter.store.state_files import StateError

log = logging.getLogger(__name__)

VIA = "outgoing"
REPLIES = {
    "active": b"",
    "limited": b"451 4.7.1 This account may not send to so many recipients in an hour, try later",
    "suspended": b"451 4.7.1 This account has sent spam and is suspended. Ask your postmaster",
}
_CAUSES = {"limited": "has reached its limit of recipients", "suspended": "is suspended for spam"}
_DANGERS = {
    "VIRUS": b"554 5.7.1 This message contains a virus",
    "REFUSED_ATTACHMENT": b"554 5.7.1 This message has a kind of attachment that is not allowed",
}
_ROUTE = re.compile(rb"^(?:received|to|cc)[ \t]*+:[^\n]*+\n(?>[ \t][^\n]*+\n)*+", re.I | re.M)
_TESTS_KEPT = 5
_QUIET_SECONDS = 60.0  # between warnings


def make_pipeline(
    ruleset: Ruleset, tables: ModelReader, settings: OutgoingSettings, **options: Any
) -> Pipeline:
    """It judges content alone: with no lookups, sender lists, own names or recipients' settings."""
    policy = Policy(PolicySettings(), settings.threshold)
    return Pipeline(
        ruleset, tables, policy, lambda _, sent: Facts(sent), SenderSettings(), clues=0, **options
    )


def without_route(header: bytes) -> bytes:
    """The header as if it came from nowhere, for a stranger.

    A user's home address would look like a spammer's, and an announcement's hidden recipients too.
    Mail between colleagues would be trusted, which is just what a hijacker counts on.
    """
    return b"To: Recipient <recipient@example.com>\r\n" + _ROUTE.sub(b"", header)


class Submissions:
    def __init__(
        self, pipeline: Pipeline, logins: Logins, senders: SenderSettings, log_addresses: bool
    ) -> None:
        self.pipeline, self._logins, self._senders = pipeline, logins, senders
        self._log_addresses = log_addresses
        self._thread = ThreadPoolExecutor(1)  # waits for the disk and Redis
        self._quiet_until = 0.0

    async def check(self, header: bytes, body: bytes, envelope: Envelope, whole: bool) -> bytes:
        """The SMTP reply that stops the message, or none. Mail without a login passes unseen."""
        if not is_user(envelope, self._senders):
            return b""
        bare = Envelope(envelope.sender, (SITE,), login=envelope.login)
        raw = without_route(header) + body
        outcome = await self.pipeline.process(raw, bare, VIA, whole=whole)
        outcome = structs.replace(outcome, envelope=envelope)
        reply = outcome.reply if outcome.deferral else await self._decide(outcome)
        passed = "flagged" if outcome.label == "spam" else "passed"
        metrics.OUTGOING.add({b"4": "deferred", b"5": "refused"}.get(reply[:1], passed))
        line = log_line(outcome, reply.decode() or "250 passed on", self._log_addresses)
        logs.write(f"{line[: logs.MAX_LINE - 1]}\n".encode("ascii", "replace"))
        return reply

    async def _decide(self, outcome: ScanOutcome) -> bytes:
        envelope, report = outcome.envelope, outcome.virus_report
        refusal = next(
            (_DANGERS[h.name] for h in report.hits if h.name in _DANGERS), report.refusal
        )
        recipients = 0 if refusal else len(envelope.recipients)
        try:
            state, is_news = await asyncio.get_running_loop().run_in_executor(
                self._thread, self._logins.admit, envelope.login, recipients, _flagged(outcome)
            )
        except StateError as error:
            metrics.OUTGOING_UNCOUNTED.add()
            if time.monotonic() > self._quiet_until:
                self._quiet_until = time.monotonic() + _QUIET_SECONDS
                log.warning("outgoing mail passes without limits: %s", error)
            return refusal
        if is_news:
            name = f"the login {envelope.login[:200]!a}" if self._log_addresses else "a login"
            log.warning("%s %s. Run `spamfilter outgoing list`.", name, _CAUSES[state])
        return refusal or REPLIES[state]

    def close(self) -> None:
        self._thread.shutdown()
        self._logins.close()


def _flagged(outcome: ScanOutcome) -> counting.Flagged | None:
    """A virus counts as spam. A file that is only of a refused kind, or too large, does not."""
    verdict, envelope = outcome.verdict, outcome.envelope
    if not (verdict and verdict.spam and outcome.message):
        return None
    harmless = {hit.name for hit in outcome.virus_report.hits} - {"VIRUS"}
    hits = sorted((h for h in verdict.hits if h.name not in harmless), key=lambda h: -h.points)
    score = sum(hit.points for hit in hits)
    if harmless and score < verdict.threshold:
        return None
    tests = [hit.name for hit in hits[:_TESTS_KEPT]]
    return counting.describe(outcome.message, envelope.recipients, score, envelope.queue_id, tests)
