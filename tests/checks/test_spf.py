import asyncio
import contextlib
from collections import Counter
from ipaddress import ip_address

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from spamfilter.checks.auth.spf import check_spf
from spamfilter.checks.auth.spf_record import BadRecord, expand, parse_record
from spamfilter.checks.dns.resolver import MessageResolver, Resolver
from spamfilter.checks.settings import DnsSettings
from spamfilter.settings.address import Address
from testkit import needs
from testkit.dns import SILENT


def publish(server, zone):
    """By the suite's own convention, an SPF record is also a TXT record where there is no other."""
    for name, entries in zone.items():
        pairs = [next(iter(entry.items())) for entry in entries if entry != "TIMEOUT"]
        if "TIMEOUT" in entries:
            server.trouble[name] = SILENT
        has_text = any(kind == "TXT" for kind, _ in pairs)
        for kind, value in pairs:
            if value == "NONE" or (kind == "SPF" and has_text):
                server.add(name, "TXT")
            elif kind in ("SPF", "TXT"):
                server.add(name, "TXT", "".join(value))
            else:
                server.add(name, kind, value)


async def run(server, cases):
    resolver = Resolver(DnsSettings(resolvers=(Address(server.address),), deadline=1.5), Counter())

    async def one(case):
        ip = ip_address(case["host"])
        with MessageResolver(resolver) as dns:
            ip = getattr(ip, "ipv4_mapped", None) or ip
            return await check_spf(dns, ip, case["mailfrom"], case["helo"])

    try:
        return dict(zip(cases, await asyncio.gather(*map(one, cases.values())), strict=True))
    finally:
        resolver.close()


def test_the_rfc_7208_suite_passes(server):
    text = (needs.corpus("spf") / "rfc7208-tests.yml").read_text()
    wrong, total = {}, 0
    for scenario in yaml.load_all(text, yaml.CSafeLoader):
        server.clear()
        publish(server, scenario["zonedata"])
        for name, result in asyncio.run(run(server, scenario["tests"])).items():
            wanted = scenario["tests"][name]["result"]
            total += 1
            if result not in ([wanted] if isinstance(wanted, str) else wanted):
                wrong[name] = (result, wanted)
    assert (wrong, total) == ({}, 203)


def test_a_macro_may_ask_for_an_address_with_a_plus_or_equals_sign(server):
    server.add("example.org", "TXT", "v=spf1 exists:%{l}.users.example.org -all")
    server.add("list+ann=x.users.example.org", "A", "127.0.0.2")
    cases = {
        local: {"host": "192.0.2.1", "mailfrom": f"{local}@example.org", "helo": "mx.example.org"}
        for local in ("list+ann=x", "list+bob=x")
    }
    assert asyncio.run(run(server, cases)) == {"list+ann=x": "pass", "list+bob=x": "fail"}


VALUES = dict.fromkeys("sodiphv", "mail.example.com") | {"l": "strong-bad+a=b"}


@pytest.mark.parametrize(
    ("spec", "name"),
    [
        ("%{d2}", "example.com"),
        ("%{d9}", "mail.example.com"),
        ("%{d2r}", "example.mail"),
        ("%{l1r-}.x", "strong.x"),
        ("%{lr-+}.x", "a=b.bad.strong.x"),
        ("%{L}.x", "strong-bad%2Ba%3Db.x"),
        ("%%%_%-.x.", "% %20.x"),
        ("%{d}." * 20 + "x", "example.com." + "mail.example.com." * 14 + "x"),
    ],
)
def test_macros(spec, name):
    assert expand(spec, VALUES) == name


PIECES = "a mx ptr all ip4: ip6: include: exists: redirect= exp= : / // - ~ 0 24 129 % %{ } l D r"
PIECES = [*PIECES.split(), "%{i}", ".com", ".", "192.0.2.1", "::1", " ", " ", "\n", "é", "9" * 30]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), st.text())
def test_any_record_is_refused_or_leads_to_names_that_fit_dns(terms, local):
    with contextlib.suppress(BadRecord):
        record = parse_record(f"v=spf1 {terms}")
        for spec in (record.redirect, *(mechanism.domain for mechanism in record.mechanisms)):
            assert len(expand(spec, VALUES | {"l": local})) <= 253
