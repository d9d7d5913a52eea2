"""All lookups for a message, behind one call."""

import asyncio
from collections import Counter
from typing import TYPE_CHECKING

from spamfilter.checks.auth.authres import read_reports
from spamfilter.checks.auth.results import AuthResults
from spamfilter.checks.dns.list_state import ListState
from spamfilter.checks.offline import WrittenTo, offline_facts, sender_findings
from spamfilter.checks.origin import find_origin
from spamfilter.checks.settings import DnsSettings, SenderSettings
from spamfilter.facts import Envelope, Facts, Finding
from spamfilter.message.types import Message

if TYPE_CHECKING:
    from spamfilter.checks.online import Online

__all__ = ["Checker", "ListState"]


class Checker:
    """Make it inside the running loop, and close it there.

    `counts` holds how many questions were `answered`, `failed` or `cached`, and how many messages
    were `late`: cut short by the deadline.
    """

    def __init__(
        self, dns: DnsSettings, senders: SenderSettings, written_to: WrittenTo | None = None
    ) -> None:
        self.counts: Counter[str] = Counter()
        self._senders = senders
        self._written_to = written_to
        self._busy = 0
        self._online: Online | None = None
        if dns.enabled:
            # Here, so that a filter without DNS never loads the DNS and signature libraries.
            from spamfilter.checks import online

            self._online = online.Online(dns, senders, self.counts)

    @property
    def lists(self) -> list[ListState]:
        return [zone.state for zone in self._online.zones] if self._online else []

    async def probe(self) -> list[ListState]:
        """Tests each DNS list now. This also happens by itself, at the start and then regularly."""
        if self._online:
            await self._online.probe(self._online.zones)
        return self.lists

    async def facts(self, message: Message, envelope: Envelope) -> Facts:
        """Waits `dns.deadline` at most, and never raises for DNS trouble."""
        senders = self._senders
        if not self._online:
            return offline_facts(message, envelope, senders, self._written_to)
        origin = find_origin(message, envelope, senders)
        proof = (
            read_reports(message, origin, senders) if senders.trusted_verifiers else AuthResults()
        )
        self._busy += 1
        try:
            listed = await self._online.check(message, envelope, origin, proof)
        finally:
            self._busy -= 1
        found = sender_findings(message, envelope, origin, proof, senders, self._written_to)
        if origin.submitted:
            found.append(Finding("sender:submitted"))
        return Facts(envelope, origin.client, (*found, *listed))

    async def close(self) -> None:
        """Lets the messages under way finish first. Any later one gets no DNS lookups."""
        online, self._online = self._online, None
        if online:
            try:
                while self._busy:
                    await asyncio.sleep(0.02)
            finally:
                online.close()
