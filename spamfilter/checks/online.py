"""The DNS check: SPF, DKIM, DMARC, ARC and the DNS lists, all asked at once."""

import asyncio
from collections import Counter
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from itertools import count

from spamfilter.checks.auth import dkim
from spamfilter.checks.auth.arc import Chain
from spamfilter.checks.auth.authres import ArcSet, arc_sets, sealed_results
from spamfilter.checks.auth.canonical import Signed
from spamfilter.checks.auth.dmarc import Dmarc
from spamfilter.checks.auth.results import AuthResult, AuthResults, author_domain, is_authenticated
from spamfilter.checks.auth.spf import check_spf, sender_domain
from spamfilter.checks.dns.link_names import NEVER_ASKED, link_sites
from spamfilter.checks.dns.lists import Zone
from spamfilter.checks.dns.resolver import MessageResolver, Resolver
from spamfilter.checks.origin import Origin, return_path
from spamfilter.checks.settings import DnsList, DnsSettings, SenderSettings
from spamfilter.facts import Envelope, Finding
from spamfilter.message.received import is_public
from spamfilter.message.types import Message
from spamfilter.rules.sender_lists import canonical

# Seconds. Five minutes cost a list 576 queries a day from each worker.
PROBE_INTERVAL = 300
RETRY_INTERVAL = 60  # for a suspended list

IP = IPv4Address | IPv6Address
_TRANSLATED = IPv6Network("64:ff9b::/96")  # IPv4 clients of a server with only IPv6 (RFC 6052)


class DnsCheck:
    def __init__(self, dns: DnsSettings, senders: SenderSettings, counts: Counter[str]) -> None:
        self._senders = senders
        self._resolver = Resolver(dns, counts)
        self._skipped = NEVER_ASKED | frozenset(dns.skip_domains)
        self.zones = [Zone(DnsList(item) if isinstance(item, str) else item) for item in dns.lists]
        self._probed = asyncio.Event()
        self._prober = asyncio.create_task(self._keep_probing()) if self.zones else None

    async def run(
        self, message: Message, envelope: Envelope, origin: Origin, auth: AuthResults, due: float
    ) -> list[Finding]:
        """Fills in what `auth` lacks, and returns the lists' findings."""
        ip = _mail_server(origin)
        with MessageResolver(self._resolver, due) as dns:
            authentication = _Authentication(dns, message, envelope, origin, ip, auth)
            listing = self._start_lists(dns, message, ip) if self.zones else []
            await authentication.finish(self._senders)
            if listing:
                await self._probed.wait()  # it began first, so it ends within our deadline
            found = [
                finding for zone, asked in listing for finding in await zone.finish(dns, asked)
            ]
        self._resolver.counts["late"] += dns.late
        return [Finding("sender:submitted"), *found] if origin.submitted else found

    async def probe(self, zones: list[Zone]) -> None:
        try:
            with MessageResolver(self._resolver, fresh=True) as dns:
                await asyncio.gather(*(zone.probe(dns) for zone in zones))
        finally:
            self._probed.set()

    def close(self) -> None:
        if self._prober:
            self._prober.cancel()
        self._resolver.close()

    def _start_lists(
        self, dns: MessageResolver, message: Message, ip: IP | None
    ) -> list[tuple[Zone, list[tuple[str, str]]]]:
        zones = [zone for zone in self.zones if zone.state.working is not False]
        by_domain = [zone for zone in zones if zone.kind == "domain"]
        sites = link_sites(message, self._skipped) if by_domain else []
        subjects = [(zone, [str(ip)]) for zone in zones if ip and zone.takes(ip)]
        subjects += [(zone, zone.names_in(sites)) for zone in by_domain if sites]
        return [(zone, zone.start(dns, names)) for zone, names in subjects if names]

    async def _keep_probing(self) -> None:
        for turn in count():
            everyone = turn % max(round(PROBE_INTERVAL / RETRY_INTERVAL), 1) == 0
            await self.probe([zone for zone in self.zones if everyone or not zone.state.working])
            await asyncio.sleep(RETRY_INTERVAL)


def _mail_server(origin: Origin) -> IP | None:
    """The client's address, if SPF and the lists have anything to say about it."""
    if not origin.client or origin.submitted:
        return None
    try:
        ip = ip_address(origin.client.address)
    except ValueError:
        return None
    if ip in _TRANSLATED:
        ip = IPv4Address(ip.packed[-4:])
    return ip if is_public(str(ip)) else None


class _Authentication:
    """SPF, DKIM, DMARC and ARC for one message. Making it sends every first query."""

    def __init__(
        self,
        dns: MessageResolver,
        message: Message,
        envelope: Envelope,
        origin: Origin,
        ip: IP | None,
        auth: AuthResults,
    ) -> None:
        self._dns, self._message, self._ip, self._proof = dns, message, ip, auth
        self._author = author_domain(message)
        self._helo = canonical(origin.client.helo) if origin.client else ""
        self._sender = return_path(message, envelope, origin)
        self._signatures = dkim.signatures(message) if auth.dkim is None else []
        self._sets = arc_sets(message, origin) if auth.vouched or not auth.arc else []
        self._chain = Chain(message, self._sets) if self._sets and not auth.arc else None
        names = [signature.key_name for signature in self._signatures]
        names += self._chain.key_names if self._chain else ()
        self._dmarc = Dmarc(dns, self._author)
        signatures = auth.dkim or self._signatures
        if self._needs_dmarc(bool(signatures)):
            sender = auth.spf.domain or sender_domain(self._sender or "", self._helo)
            self._dmarc.start([signature.domain for signature in signatures], sender)
        if ip and not auth.spf.result:
            names += {sender_domain(self._sender or "", self._helo), self._helo}
        for name in names:
            if name and not name.startswith("["):
                dns.ask(name, "TXT")

    async def finish(self, senders: SenderSettings) -> None:
        dns, message, auth = self._dns, self._message, self._proof
        ip = None if auth.spf.result else self._ip
        if ip and self._sender is not None:
            auth.spf = await self._spf(ip, self._sender)
        signed = Signed(message)
        if auth.dkim is None:
            auth.dkim = [
                AuthResult(result, signature.domain)
                for signature in self._signatures
                if (result := await dkim.verify(dns, signed, signature)) != "testing"
            ]
        if self._needs_dmarc(bool(auth.dkim)):
            auth.dmarc, auth.policy = await self._dmarc.check(auth)
        if auth.dmarc.result == "fail":  # a verifier's report seldom says this
            auth.tentative = auth.tentative or await self._dmarc.is_tentative()
        await self._dmarc.align(auth)
        if self._sets is None:
            auth.arc = "fail"
        elif self._chain:
            auth.arc = await self._chain.verify(dns, signed)
        if self._sets and auth.arc in ("pass", ""):
            await self._find_trusted_sealer(self._sets, senders)
        if ip and self._sender != "" and self._helo:  # last, as nothing depends on it
            auth.helo = await self._spf(ip, "")

    def _needs_dmarc(self, is_signed: bool) -> bool:
        # Mail that has neither a client nor a signature can neither pass nor fail.
        judged = self._ip or is_signed or self._proof.spf.result
        return bool(judged and self._author and not self._proof.dmarc.result)

    async def _find_trusted_sealer(self, sets: list[ArcSet], senders: SenderSettings) -> None:
        auth = self._proof
        auth.vouched = ""
        for sealer, saw in sealed_results(self._message, sets, senders):
            certain = await self._dmarc.align(saw)
            authenticated = is_authenticated(saw, self._message)
            if authenticated and auth.arc:
                auth.vouched = sealer
                return
            if (authenticated or not certain) and auth.dmarc.result == "fail":
                auth.dmarc = AuthResult()  # the missing answer might have cleared the author

    async def _spf(self, ip: IP, sender: str) -> AuthResult:
        result = await check_spf(self._dns, ip, sender, self._helo)
        return AuthResult(
            "" if result == "temperror" else result, sender_domain(sender, self._helo)
        )
