"""Runs all the checks that have to wait for an answer, together and under one deadline."""

import asyncio
from collections import Counter
from itertools import chain
from typing import TYPE_CHECKING, Protocol

from spamfilter.checks.auth.authres import trusted_results
from spamfilter.checks.auth.results import AuthResults
from spamfilter.checks.offline import WrittenTo, sender_findings
from spamfilter.checks.origin import Origin, find_origin
from spamfilter.checks.settings import DnsSettings, SenderSettings
from spamfilter.facts import Envelope, Facts, Finding
from spamfilter.message.types import Message

if TYPE_CHECKING:
    from spamfilter.checks.dns.lists import ListState
    from spamfilter.checks.online import DnsCheck


class Check(Protocol):
    async def run(
        self, message: Message, envelope: Envelope, origin: Origin, auth: AuthResults, due: float
    ) -> list[Finding]:
        """Returns what it has found by `due`, a time of the loop's clock. It may add to `auth`."""

    def close(self) -> None: ...


class Checker:
    """Make it inside the running loop, and close it there.

    `counts` holds how many DNS queries were `answered`, `failed` or `cached`, and how many messages
    were `late`: cut short by the deadline.
    """

    def __init__(
        self, dns: DnsSettings, senders: SenderSettings, written_to: WrittenTo | None = None
    ) -> None:
        self.counts: Counter[str] = Counter()
        self.checks: list[Check] = []
        self._timeout, self._senders, self._written_to = dns.deadline, senders, written_to
        self._busy = 0
        self._dns: DnsCheck | None = None
        if dns.enabled:
            # Here, so that a filter without DNS never loads the DNS and signature libraries.
            from spamfilter.checks import online

            self._dns = online.DnsCheck(dns, senders, self.counts)
            self.checks.append(self._dns)

    @property
    def lists(self) -> list["ListState"]:
        return [zone.state for zone in self._dns.zones] if self._dns else []

    async def probe(self) -> list["ListState"]:
        """Tests each DNS list now. This also happens by itself, at the start and then regularly."""
        if self._dns:
            await self._dns.probe(self._dns.zones)
        return self.lists

    async def facts(self, message: Message, envelope: Envelope) -> Facts:
        """Waits `dns.deadline` at most, and never raises for DNS trouble."""
        senders = self._senders
        origin = find_origin(message, envelope, senders)
        auth = trusted_results(message, origin, senders)
        due = asyncio.get_running_loop().time() + self._timeout
        runs = [check.run(message, envelope, origin, auth, due) for check in self.checks]
        self._busy += 1
        try:
            # A task would begin only at the loop's next turn, so a lone check gets none.
            results = [await runs[0]] if len(runs) == 1 else await asyncio.gather(*runs)
        finally:
            self._busy -= 1
        found = sender_findings(message, envelope, origin, auth, senders, self._written_to)
        return Facts(envelope, origin.client, tuple(chain(found, *results)))

    async def close(self) -> None:
        """Lets the messages under way finish first. Any later one gets no checks."""
        checks, self.checks, self._dns = self.checks, [], None
        try:
            while self._busy:
                await asyncio.sleep(0.02)
        finally:
            for check in checks:
                check.close()
