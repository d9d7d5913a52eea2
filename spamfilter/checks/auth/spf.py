"""SPF (RFC 7208): whether a domain lets an address send its mail.

A record's `exp=` text is checked for syntax but never fetched, as we have no one to show it to.
"""

from ipaddress import IPv4Address, IPv6Address
from socket import AF_INET, AF_INET6, inet_pton

from spamfilter.checks.auth.spf_record import BadRecord, Mechanism, expand, is_spf, parse_record
from spamfilter.checks.dns.resolver import MessageResolver, Unanswered
from spamfilter.checks.dns.transport import Kind
from spamfilter.rules.sender_lists import canonical

# Section 4.6.4.
MAX_TERMS = 10
MAX_HOSTS = 10
MAX_VOID = 2


def sender_domain(sender: str, helo: str) -> str:
    """The domain that answers for the envelope: HELO's, if the sender is null."""
    return canonical(sender.rpartition("@")[2] if sender else helo)


async def check_spf(
    dns: MessageResolver, ip: IPv4Address | IPv6Address, sender: str, helo: str
) -> str:
    """One of pass, fail, softfail, neutral, none, permerror and temperror."""
    try:
        return await _Evaluation(dns, ip, sender, helo).check_host(sender_domain(sender, helo))
    except BadRecord:
        return "permerror"
    except Unanswered:
        return "temperror"


class _Evaluation:
    def __init__(
        self, dns: MessageResolver, ip: IPv4Address | IPv6Address, sender: str, helo: str
    ) -> None:
        self._dns, self._ip, self._sender, self._helo = dns, ip, sender, helo
        self._kind: Kind = "A" if ip.version == 4 else "AAAA"
        self._number = int(ip)
        self._terms = self._voids = 0

    async def check_host(self, domain: str) -> str:
        if domain.startswith("["):
            return "none"
        texts = [text for text in await self._ask(domain, "TXT") if is_spf(text)]
        if not texts:
            return "none"
        if len(texts) > 1:
            raise BadRecord
        record = parse_record(texts[0])
        for mechanism in record.mechanisms:
            if mechanism.name in ("ip4", "ip6"):
                same_family = (mechanism.name == "ip4") == (self._kind == "A")
                if same_family and self._holds(mechanism.network, mechanism):
                    return mechanism.result
            elif mechanism.name == "all" or await self._matches(mechanism, domain):
                return mechanism.result
        if not record.redirect:
            return "neutral"
        return await self._follow(await self._target(record.redirect, domain))

    async def _follow(self, domain: str) -> str:
        result = await self.check_host(domain)
        if result == "none":
            raise BadRecord
        return result

    async def _matches(self, mechanism: Mechanism, domain: str) -> bool:
        target = await self._target(mechanism.domain, domain)
        if mechanism.name == "include":
            return await self._follow(target) == "pass"
        if mechanism.name == "exists":
            return bool(await self._ask_counting(target, "A"))
        if mechanism.name == "ptr":
            return any(f".{name}".endswith(f".{target}") for name in await self._own_names())
        if mechanism.name == "a":
            return self._among(await self._ask_counting(target, self._kind), mechanism)
        hosts = await self._ask_counting(target, "MX")
        if len(hosts) > MAX_HOSTS:
            raise BadRecord
        for host in hosts:
            self._dns.ask(host, self._kind)
        for host in hosts:
            if self._among(await self._ask(host, self._kind), mechanism):
                return True
        return False

    def _holds(self, network: int, mechanism: Mechanism) -> bool:
        shift = 32 - mechanism.prefix4 if self._kind == "A" else 128 - mechanism.prefix6
        return not (network ^ self._number) >> shift

    def _among(self, addresses: tuple[str, ...], mechanism: Mechanism) -> bool:
        family = AF_INET if self._kind == "A" else AF_INET6
        return any(self._holds(int.from_bytes(inet_pton(family, a)), mechanism) for a in addresses)

    async def _target(self, spec: str, domain: str) -> str:
        """The name that a term asks about. Counts the term."""
        self._terms += 1
        if self._terms > MAX_TERMS:
            raise BadRecord
        if "%" not in spec:
            return spec.lower().removesuffix(".") or domain
        local = self._sender.rpartition("@")[0] or "postmaster"
        origin = sender_domain(self._sender, self._helo)
        four = self._kind == "A"
        values = {
            "s": f"{local}@{origin}",
            "l": local,
            "o": origin,
            "d": domain,
            "i": str(self._ip) if four else ".".join(self._ip.packed.hex()),
            "v": "in-addr" if four else "ip6",
            "h": self._helo,
        }
        if "%{p" in spec.lower():
            names = await self._own_names()
            names.sort(key=lambda name: (name != domain, not name.endswith(f".{domain}")))
            values["p"] = names[0] if names else "unknown"
        return expand(spec, values).lower()

    async def _own_names(self) -> list[str]:
        """The client's reverse names that lead back to it (section 5.5)."""
        names = await self._dns.ask(self._ip.reverse_pointer, "PTR") or ()
        asked = {name.lower(): self._dns.ask(name, self._kind) for name in names[:MAX_HOSTS]}
        answers = {name: await answer for name, answer in asked.items()}
        # The standard passes over errors here, but our own deadline must not become a failure.
        if self._dns.late:
            raise Unanswered
        exact = Mechanism("", "")
        return [name for name, answer in answers.items() if self._among(answer or (), exact)]

    async def _ask(self, name: str, kind: Kind) -> tuple[str, ...]:
        answer = await self._dns.ask(name, kind)
        if answer is None:
            raise Unanswered
        return answer

    async def _ask_counting(self, name: str, kind: Kind) -> tuple[str, ...]:
        answer = await self._ask(name, kind)
        self._voids += not answer
        if self._voids > MAX_VOID:
            raise BadRecord
        return answer
