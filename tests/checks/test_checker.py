import asyncio
import subprocess
import sys
from ipaddress import ip_address

import pytest

from spamfilter.checks.dns import resolver, transport
from spamfilter.checks.runner import Checker
from spamfilter.checks.settings import DnsSettings, SenderSettings
from spamfilter.facts import Client, Envelope, Finding
from testkit.dns import REFUSED, SERVFAIL, SILENT
from testkit.lookups import arrived, checking, found, mail, names, received
from testkit.signing import publish_keys, sign

SPF = "v=spf1 ip4:192.0.2.1 -all"
LISTS = "lists: [spamhaus-zen, dnswl, surbl]"


@pytest.mark.parametrize("trouble", [SILENT, REFUSED, SERVFAIL])
def test_a_broken_resolver_gives_no_finding_and_costs_one_deadline(server, trouble):
    server.trouble["*"] = trouble

    async def run():
        async with checking(server, f"{LISTS}\ndeadline: 0.3") as checker:
            raw = arrived(sign(mail(body="https://example.com/")))
            return await names(checker, raw), checker.counts["late"]

    findings, late = asyncio.run(run())
    assert findings == set()
    assert late == 1 or trouble != SILENT


def test_results_that_arrived_before_the_deadline_are_kept(server):
    publish_keys(server, "example.org")
    server.add("example.org", "TXT", "v=spf1 include:slow.example.org -all")
    server.add("_dmarc.example.org", "TXT", "v=DMARC1; p=reject")
    server.trouble["slow.example.org"] = SILENT
    wanted = {"dkim:pass", "dkim:author", "dmarc:pass", "sender:authenticated"}
    assert found(server, arrived(sign(mail())), dns="deadline: 1") == wanted


def test_every_first_question_is_sent_before_any_answer(server):
    server.trouble["*"] = SILENT
    found(server, arrived(sign(mail())), dns="deadline: 0.5")
    wanted = {"example.org", "out.example.org", "_dmarc.example.org", "rsa._domainkey.example.org"}
    assert {name for name, _ in server.questions} == wanted


def test_questions_are_shared_and_cached_until_their_ttl_ends(server):
    server.add("example.org", "TXT", SPF)
    server.ttl = 2

    async def run():
        async with checking(server) as checker:
            results = await asyncio.gather(*(names(checker, arrived(mail())) for _ in range(50)))
            assert all("spf:pass" in result for result in results)
            assert server.questions.count(("example.org", "TXT")) == 1
            server.records.clear()
            while "spf:pass" in await names(checker, arrived(mail())):
                await asyncio.sleep(0.1)
            assert server.questions.count(("example.org", "TXT")) == 2

    asyncio.run(run())


@pytest.mark.parametrize("exists", [False, True])
def test_an_empty_answer_is_kept_no_longer_than_the_negative_ttl(server, monkeypatch, exists):
    monkeypatch.setattr(resolver, "NEGATIVE_TTL", 0)
    if exists:
        server.add("example.org", "A", "192.0.2.1")

    async def run():
        async with checking(server) as checker:
            assert "spf:none" in await names(checker, arrived(mail()))
            server.add("example.org", "TXT", SPF)
            assert "spf:pass" in await names(checker, arrived(mail()))

    asyncio.run(run())


def test_a_probe_is_answered_from_no_cache(server):
    async def run():
        async with checking(server, "lists: spamcop") as checker:
            for works in (False, True, False):
                server.records.clear()
                if works:
                    server.add("2.0.0.127.bl.spamcop.net", "A", "127.0.0.2")
                assert (await checker.probe())[0].working == works

    asyncio.run(run())


@pytest.mark.parametrize("term", ["ptr", "a", "mx", "exists:%{p}", "exists:%{ir}.%{v}.example.org"])
@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("2001:db8::1%eth0", "2001:db8::1"),
        ("2001:DB8:0::1%2", "2001:db8::1"),
        ("2001:db8::1%", "2001:db8::1"),
        ("::ffff:192.0.2.1%eth0", "192.0.2.1"),
        ("64:ff9b::192.0.2.1", "192.0.2.1"),
        ("fe80::1%eth0", None),
        ("::", None),
        ("unknown", None),
        ("192.0.2.256", None),
    ],
)
def test_odd_client_addresses(server, term, written, meant):
    server.add("example.org", "TXT", f"v=spf1 {term} -all")
    server.add("example.org", "A", "192.0.2.1")
    server.add("example.org", "AAAA", "2001:db8::1")
    server.add("example.org", "MX", "example.org")
    server.add("2.0.0.127.zen.spamhaus.org", "A", "127.0.0.2")
    if meant:
        pointer = ip_address(meant).reverse_pointer
        server.add(pointer, "PTR", "example.org")
        server.add(pointer.replace("arpa", "example.org"), "A", "127.0.0.2")
        server.add(pointer.rsplit(".", 2)[0] + ".zen.spamhaus.org", "A", "127.0.0.2")
    envelope = Envelope("ann@example.org", client=Client(written))
    settings = {"dns": "lists: spamhaus-zen", "sender_settings": "trust_private: false"}
    wanted = {"spf:pass", "dnslist:spamhaus-zen:sbl"} if meant else set()
    assert found(server, mail(), ("spf", "dnslist"), envelope, **settings) == wanted


def test_a_cancelled_message_does_not_disturb_one_that_shares_its_questions(server):
    server.add("example.org", "TXT", SPF)
    server.delay = 0.05

    async def run():
        async with checking(server) as checker:
            first, second = (asyncio.create_task(names(checker, arrived(mail()))) for _ in "ab")
            await asyncio.sleep(0)
            first.cancel()
        return await second  # closing waited for it

    assert "spf:pass" in asyncio.run(run())


def test_the_caches_are_bounded(server, monkeypatch):
    monkeypatch.setattr(resolver, "CACHE_BYTES", 5_000)
    monkeypatch.setattr(transport, "CHANNEL_QUERIES", 7)
    server.add("example.org", "TXT", SPF)

    async def run():
        async with checking(server) as checker:
            others = (arrived(mail(), sender=f"a@d{number}.example") for number in range(30))
            assert "spf:pass" in await names(checker, arrived(mail()))
            results = await asyncio.gather(*(names(checker, raw) for raw in others))
            assert all("spf:none" in result for result in results)
            assert "spf:pass" in await names(checker, arrived(mail()))

    asyncio.run(run())
    assert server.questions.count(("example.org", "TXT")) == 2


def test_questions_are_capped_per_message(server, monkeypatch):
    monkeypatch.setattr(resolver, "MAX_QUERIES", 6)
    server.add("example.org", "TXT", "v=spf1 mx -all")
    server.add("example.org", "MX", *(f"mx{number}.example.org" for number in range(10)))
    assert found(server, arrived(mail()), "spf") == set()
    assert len(server.questions) == 6


def test_a_long_answer_comes_over_tcp(server):
    server.add("example.org", "TXT", SPF, *(f"site-{n}=" + "x" * 200 for n in range(20)))
    assert found(server, arrived(mail()), "spf") == {"spf:pass"}


@pytest.mark.parametrize("sender", ["a@", "@", "a@é.example", "a@[192.0.2.1]", "a@" + "b" * 999])
def test_odd_senders_have_no_spf_record(server, sender):
    assert found(server, arrived(mail(sender), sender=sender), "spf") == {"spf:none"}


def test_an_allow_entry_and_a_correspondent_need_authentication(server):
    server.add("example.org", "TXT", SPF)
    settings = {"sender_settings": "allow: '*@Example.ORG'", "written_to": "ann@example.org".__eq__}
    honest = {"sender:authenticated", "sender:allowed", "sender:correspondent"}
    assert found(server, arrived(mail()), "sender", **settings) == honest
    assert found(server, arrived(mail(), "203.0.113.9"), "sender", **settings) == {
        "sender:unproven"
    }


@pytest.mark.parametrize("name", [b"Return-Path", b"X-Envelope-From"])
def test_an_envelope_that_the_sender_wrote_proves_nothing(server, name):
    server.add("example.org", "TXT", SPF)
    field = name + b": <ann@example.org>\r\n"
    assert found(server, field + received() + mail(), "sender") == {"sender:authenticated"}
    assert found(server, received() + field + mail(), "sender") == set()


def test_checks_run_together_under_one_deadline_without_dns():
    class Waiting:
        def __init__(self, name, together):
            self.name, self.together = name, together

        async def run(self, message, envelope, origin, auth, due):
            deadlines.append(due)
            await self.together.wait()
            return [Finding(self.name)]

        def close(self):
            closed.append(self.name)

    async def run():
        checker = Checker(DnsSettings(enabled=False), SenderSettings())
        together = asyncio.Barrier(2)
        checker.checks += [Waiting("one", together), Waiting("two", together)]
        assert await names(checker, mail()) == {"one", "two"}
        await checker.close()
        assert await names(checker, mail()) == set()

    deadlines, closed = [], []
    asyncio.run(run())
    assert len(set(deadlines)) == 1 and closed == ["one", "two"]


def test_without_dns_its_libraries_are_not_loaded():
    program = """if True:
        import sys
        from spamfilter.checks.runner import Checker, DnsSettings, SenderSettings
        Checker(DnsSettings(enabled=False), SenderSettings())
        sys.exit(" ".join({"pycares", "dns", "cryptography"} & set(sys.modules)) or None)
    """
    subprocess.run([sys.executable, "-c", program], check=True)
