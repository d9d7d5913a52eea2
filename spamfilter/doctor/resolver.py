"""Asks each resolver two questions, and each DNS list its test entries."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import closing

from msgspec import structs

from spamfilter.checks.dns.resolver import MessageResolver, Resolver
from spamfilter.checks.settings import DnsSettings
from spamfilter.config import Config
from spamfilter.daemon.wiring import make_checker
from spamfilter.doctor.results import Diagnosis, ok, problem
from spamfilter.settings.address import Address

# A resolver must ask others about the first, and can find nothing for the second (RFC 2606).
_REAL, _UNREAL = "example.com", "no-such-name.example.com"


def check(config: Config) -> Iterator[Diagnosis]:
    if config.dns.enabled:
        yield from asyncio.run(_check(config))
    else:
        yield ok("lookups are switched off")


async def _check(config: Config) -> list[Diagnosis]:
    resolvers = config.dns.resolvers or (None,)
    diagnoses = list(await asyncio.gather(*(_ask(config.dns, each) for each in resolvers)))
    if config.dns.lists and any(diagnosis.level == "ok" for diagnosis in diagnoses):
        checker = make_checker(config)
        try:
            for state in await checker.probe():
                cause = state.problem or f"dns.lists: {state.name} does not answer. Check its zone."
                works = ok(f"the list {state.name} works")
                diagnoses.append(works if state.working else problem(cause))
        finally:
            await checker.close()
    return diagnoses


async def _ask(dns: DnsSettings, address: Address | None) -> Diagnosis:
    place = f"the resolver {address or 'in /etc/resolv.conf'}"
    alone = structs.replace(dns, resolvers=(address,) if address else ())
    with closing(Resolver(alone, Counter())) as resolver, MessageResolver(resolver) as inquiry:
        real, unreal = await asyncio.gather(inquiry.ask(_REAL, "A"), inquiry.ask(_UNREAL, "A"))
    cure = (
        "Name a working one in dns.resolvers, such as a local Unbound, or set dns.enabled: false."
    )
    if real is None:
        return problem(
            f"{place} refuses, fails or does not answer for {dns.deadline:g} s, so senders go "
            f"unverified. {cure}"
        )
    if unreal:
        return problem(f"{place} invents an address for names that do not exist. {cure}")
    return ok(f"{place} answers")
