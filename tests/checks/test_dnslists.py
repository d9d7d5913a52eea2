import asyncio
import logging

import pytest

from spamfilter.checks import online
from spamfilter.checks.dns.link_names import MAX_NAMES
from spamfilter.checks.dns.popular import is_popular
from spamfilter.checks.dns.presets import PRESETS
from spamfilter.checks.settings import DnsSettings
from spamfilter.errors import SpamfilterError
from spamfilter.facts import Finding
from spamfilter.features.signals.host_kinds import FREE_HOSTING, SHORTENERS
from spamfilter.message.domains import registered_domain
from spamfilter.message.parse import parse
from spamfilter.settings.yamlfile import YamlFile
from testkit.dns import REFUSED
from testkit.lookups import NO_ENVELOPE, arrived, checking, found, mail, names

MAIL = arrived(mail(body="See https://www.shop.example.com/offer\r\n"))
ZEN, DBL = "lists: spamhaus-zen", "lists: spamhaus-dbl"


def publish(server, name, *codes):
    """The list works, and gives `codes` for MAIL."""
    preset = PRESETS[name]
    test, subject = ("2.0.0.127", "1.2.0.192")
    if preset.kind == "domain":
        test, subject = preset.listed, "example.com" if name == "uribl" else "www.shop.example.com"
    server.add(f"{test}.{preset.zone}", "A", "127.0.0.2")
    server.add(f"{subject}.{preset.zone}", "A", *codes)


@pytest.mark.parametrize(
    ("name", "codes", "meanings"),
    [
        ("spamhaus-zen", "127.0.0.2 127.0.0.11", "sbl pbl"),
        ("spamhaus-zen", "127.0.0.8 127.0.1.2", ""),
        ("spamhaus-zen", "127.0.0.2 127.255.255.254", ""),
        ("spamhaus-zen", "192.0.2.2", ""),
        ("spamhaus-dbl", "127.0.1.4", "phish"),
        ("spamhaus-dbl", "127.0.1.255", ""),
        ("spamcop", "127.0.0.2", "listed"),
        ("dnswl", "127.0.5.2", "medium"),
        ("dnswl", "127.0.0.255", ""),
        ("dnswl", "127.0.10.3", ""),
        ("dnswl", "127.0.9.3", "high"),
        ("surbl", "127.0.0.80", "malware abuse"),
        ("surbl", "127.0.0.1", ""),
        ("uribl", "127.0.0.2", "black"),
        ("uribl", "127.0.0.255", ""),
    ],
)
def test_only_documented_codes_score(server, name, codes, meanings):
    publish(server, name, *codes.split())
    wanted = {f"dnslist:{name}:{meaning}" for meaning in meanings.split()}
    assert found(server, MAIL, "dnslist", dns=f"lists: {name}") == wanted


def test_no_list_is_asked_until_it_is_named(server):
    found(server, MAIL)
    assert {kind for _, kind in server.questions} == {"TXT"}


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda server: setattr(server, "invented", "127.0.0.2"), "must never be listed"),
        (lambda server: setattr(server, "invented", "203.0.113.80"), "must never be listed"),
        (lambda server: setattr(server, "invented", "127.255.255.254"), "refuses"),
        (lambda server: server.trouble.update({"*": REFUSED}), "no answer"),
        (lambda server: server.records.pop("2.0.0.127.zen.spamhaus.org"), "test entry"),
    ],
)
def test_a_failing_list_is_suspended_and_comes_back_by_itself(server, monkeypatch, fault, cause):
    monkeypatch.setattr(online, "RETRY_INTERVAL", 0.05)
    monkeypatch.setattr(online, "PROBE_INTERVAL", 0.1)
    server.ttl = 0
    publish(server, "spamhaus-zen", "127.0.0.2")
    fault(server)

    async def run():
        async with checking(server, ZEN) as checker, asyncio.timeout(60):
            assert "dnslist:spamhaus-zen:sbl" not in await names(checker, MAIL)
            (state,) = checker.lists
            assert state.working is False
            assert cause in state.problem
            server.clear()
            publish(server, "spamhaus-zen", "127.0.0.2")
            while not checker.lists[0].working:
                await asyncio.sleep(0.02)
            assert "dnslist:spamhaus-zen:sbl" in await names(checker, MAIL)

    asyncio.run(run())


def test_a_list_that_turns_to_listing_the_world_is_caught_between_probes(server, monkeypatch):
    monkeypatch.setattr("spamfilter.checks.dns.resolver.NEGATIVE_TTL", 0)
    server.add("2.0.0.127.zen.spamhaus.org", "A", "127.0.0.2")

    async def run():
        async with checking(server, ZEN) as checker:
            assert (await checker.probe())[0].working
            server.invented = "127.0.0.2"
            assert "dnslist:spamhaus-zen:sbl" not in await names(checker, MAIL)
            assert checker.lists[0].working is False

    asyncio.run(run())


def test_an_own_list_with_ipv6(server):
    own = "lists: {name: my-list, zone: bl.example.net, codes: {answer: 127.0.0.4/30, points: -2}}"
    server.add("2.0.0.127.bl.example.net", "A", "127.0.0.2")
    server.add("1." + "0." * 23 + "8.b.d.0.1.0.0.2.bl.example.net", "A", "127.0.0.5")

    async def run():
        async with checking(server, own) as checker:
            return await checker.facts(parse(arrived(mail(), "IPv6:2001:db8::1")), NO_ENVELOPE)

    listing = Finding("MY_LIST", "2001:db8::1", -2, "Listed in the DNS list my-list")
    assert listing in asyncio.run(run()).findings


def test_a_key_goes_to_the_list_and_nowhere_else(server, caplog):
    caplog.set_level(logging.DEBUG)
    text = "lists: [{name: spamhaus-zen, key: s3cret}, {name: spamhaus-dbl, key: s3cret}]"
    for entry in ("2.0.0.127", "1.2.0.192"):
        server.add(f"{entry}.s3cret.zen.dq.spamhaus.net", "A", "127.0.0.2")

    async def run():
        async with checking(server, text) as checker:
            return await checker.facts(parse(MAIL), NO_ENVELOPE), checker.lists

    with pytest.raises(SpamfilterError) as error:
        YamlFile(text.replace("s3cret", "s3cret!"), "dns").convert(DnsSettings)
    shown = repr((asyncio.run(run()), YamlFile(text, "dns").convert(DnsSettings), error.value))
    assert "spamhaus-zen:sbl" in shown
    assert "spamhaus-dbl is suspended" in caplog.text
    assert "s3cret" not in shown + caplog.text


def listed_subjects(server, zone):
    subjects = {name.removesuffix(zone) for name, _ in server.questions if name.endswith(zone)}
    return subjects - {"2.0.0.127", "1.0.0.127", "dbltest.com", "invalid"}


def test_private_addresses_and_common_hosts_are_never_asked_about(server):
    publish(server, "spamhaus-zen")
    publish(server, "spamhaus-dbl")
    hosts = "www.w3.org fonts.googleapis.com 10.0.0.1 wiki.corp a.example.net WWW.Example.COM"
    raw = arrived(mail(body=" ".join(f"https://{host}/" for host in hosts.split())), "10.0.0.5")
    settings = "lists: [spamhaus-zen, spamhaus-dbl]\nskip_domains: example.net"
    found(server, raw, dns=settings, sender_settings="trust_private: false")
    assert listed_subjects(server, ".zen.spamhaus.org") == set()
    assert listed_subjects(server, ".dbl.spamhaus.org") == {"www.example.com"}


def test_links_are_capped_but_decoys_do_not_hide_the_last(server):
    publish(server, "spamhaus-dbl", "127.0.1.2")
    decoys = "".join(f"https://decoy{number}.example/\r\n" for number in range(100))
    raw = mail(body=decoys + "https://www.shop.example.com/\r\n")
    assert found(server, raw, "dnslist", dns=DBL) == {"dnslist:spamhaus-dbl:spam"}
    assert len(listed_subjects(server, ".dbl.spamhaus.org")) == MAX_NAMES


def asked_about(server, hosts, name="spamhaus-dbl", own=""):
    """What a preset, or a list with the settings `own`, is asked about links to `hosts`."""
    zone, listed = ("bl.example.net", "test") if own else (PRESETS[name].zone, PRESETS[name].listed)
    server.add(f"{listed}.{zone}", "A", "127.0.0.2")
    codes = "codes: {answer: 127.0.0.2, points: 1}"
    entry = f"{{name: own, zone: {zone}, kind: domain, {codes}, {own}}}" if own else name
    links = "".join(f'<a href="https://{host}/">here</a>\r\n' for host in hosts)
    found(server, b"Content-Type: text/html\r\n" + mail(body=links), dns=f"lists: [{entry}]")
    return listed_subjects(server, f".{zone}") - {listed}


@pytest.mark.parametrize(
    ("name", "own", "subject"),
    [
        ("spamhaus-dbl", "", "pay.shop.example.com"),
        ("surbl", "", "pay.shop.example.com"),
        ("uribl", "", "example.com"),
        ("", "whole_host: true", "pay.shop.example.com"),
        ("", "whole_host: false", "example.com"),
    ],
)
def test_each_list_is_asked_in_the_form_that_it_holds(server, name, own, subject):
    assert asked_about(server, ["Pay.Shop.example.com."], name, own) == {subject}


@pytest.mark.parametrize(
    ("front", "kept"),
    [("a" * 64 + ".b.", "b."), ("a!b.", ""), (("c" * 59 + ".") * 4, ("c" * 59 + ".") * 3)],
)
def test_a_host_that_dns_cannot_carry_is_cut_until_it_can(server, front, kept):
    assert asked_about(server, [f"{front}example.com"]) == {f"{kept}example.com"}


def test_popular_sites_are_skipped_but_not_where_strangers_publish(server):
    popular = ["www.google.com", "en.wikipedia.org", "m.facebook.com", "amazon.co.uk"]
    others = {"sites.google.com", "docs.google.com", "bit.ly", "a.github.io", "apple.com.example"}
    assert asked_about(server, [*popular, *others]) == others
    assert asked_about(server, [*popular, "sites.google.com", "bit.ly"], "uribl") == {"bit.ly"}
    assert asked_about(server, popular, own="whole_host: true") == set(popular)
    for host in SHORTENERS | FREE_HOSTING:
        assert not is_popular(host, registered_domain(host))


def test_many_hosts_of_one_domain_crowd_out_no_other(server):
    crowd = [f"h{number}.decoy.example" for number in range(100)]
    others = [f"www.shop{number}.example" for number in range(MAX_NAMES - 2)]
    asked = asked_about(server, crowd[:50] + others + crowd[50:])
    assert asked == {crowd[0], crowd[-1], *others}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("lists: [spamhaus-zem]", "Did you mean 'spamhaus-zen'"),
        ("lists: [spamcop, SpamCop]", "named twice"),
        ("lists: {name: mine, zone: bl.example.net}", "needs a zone and codes"),
        ("lists: {name: uribl, key: k}", "needs the zone"),
        ("lists: {name: a, zone: a.example, codes: {answer: 10.0.0.1, points: 1}}", "127.0.0.0/8"),
        ("lists: {name: uribl, whole_host: true}", "a list of your own"),
        ("resolvers: ['localhost:53']", "as IP:PORT"),
    ],
)
def test_bad_settings_name_their_cure(text, complaint):
    with pytest.raises(SpamfilterError, match=f"^dns:1: .*{complaint}"):
        YamlFile(text, "dns").convert(DnsSettings)
