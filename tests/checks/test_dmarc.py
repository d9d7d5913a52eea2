import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter.checks.auth.dmarc import parse_policy
from spamfilter.facts import Client, Envelope
from testkit.dns import SERVFAIL, SILENT
from testkit.lookups import arrived, found, mail, received
from testkit.signing import key_record, publish_keys, seal, sign

PASS = {"dmarc:pass", "sender:authenticated"}
FAIL = {"dmarc:fail"}
REJECT = {"dmarc:fail", "dmarc:reject:fail"}
QUARANTINE = {"dmarc:fail", "dmarc:quarantine:fail"}
FAMILIES = ("dmarc", "sender")


@pytest.fixture(autouse=True)
def _zone(server):
    for domain in ("example.org", "news.example.org", "example.com", "b.co.uk"):
        server.add(domain, "TXT", "v=spf1 ip4:192.0.2.1 -all")
    server.add("host.example.org", "A", "192.0.2.7")
    publish_keys(server, "example.org", "news.example.org")


@pytest.mark.parametrize(
    ("policy", "author", "sender", "result"),
    [
        ("p=reject", "example.org", "example.org", PASS),
        ("p=reject", "example.org", "news.example.org", PASS),
        ("p=reject", "news.example.org", "example.org", PASS),
        ("p=reject; aspf=s", "example.org", "news.example.org", REJECT),
        ("p=reject", "example.org", "example.com", REJECT),
        ("P = Quarantine ; junk", "example.org", "example.com", QUARANTINE),
        ("p=none", "example.org", "example.com", FAIL),
        ("p=reject; sp=none", "news.example.org", "example.com", FAIL),
        ("p=none; sp=reject", "example.org", "example.com", FAIL),
        ("p=reject; pct=0", "example.org", "example.com", QUARANTINE),
        ("p=reject; t=y", "example.org", "example.com", QUARANTINE),
        ("p=quarantine; t=y", "example.org", "example.com", FAIL),
        ("p=none; np=reject", "ghost.example.org", "example.com", REJECT),
        ("p=none; np=reject", "news.example.org", "example.com", FAIL),
        ("p=none; np=reject", "host.example.org", "example.com", FAIL),
        ("p=none; np=reject", "example.org", "example.com", FAIL),
        ("p=none; np=reject; t=y", "ghost.example.org", "example.com", QUARANTINE),
        ("p=reject; sp=reject; np=none", "ghost.example.org", "example.com", FAIL),
        ("p=none; sp=reject", "ghost.example.org", "example.com", REJECT),
        ("p=rejekt", "example.org", "example.com", {"dmarc:none"}),
        ("p=reject; np=x; rua=mailto:a@example.org", "example.org", "example.com", FAIL),
        ("p=reject", "a.co.uk", "b.co.uk", {"dmarc:none"}),
        ("p=reject", "example.com", "example.com", {"dmarc:none", "sender:authenticated"}),
    ],
)
def test_policies(server, policy, author, sender, result):
    server.add("_dmarc.example.org", "TXT", f"v=DMARC1; {policy}", "unrelated")
    assert found(server, arrived(mail(f"ann@{author}"), sender=f"x@{sender}"), FAMILIES) == result


@pytest.mark.parametrize(("mode", "result"), [("r", PASS), ("s", REJECT)])
def test_a_signature_survives_forwarding(server, mode, result):
    server.add("_dmarc.example.org", "TXT", f"v=DMARC1; p=reject; adkim={mode}")
    raw = arrived(sign(mail(), "news.example.org"), "203.0.113.9")
    assert found(server, raw, FAMILIES) == result


@pytest.mark.parametrize("name", ["example.org", "rsa._domainkey.example.org"])
def test_a_dns_error_that_might_hide_a_pass_gives_no_result(server, name):
    server.add("_dmarc.example.org", "TXT", "v=DMARC1; p=reject")
    del server.records[name]
    server.trouble[name] = SERVFAIL
    assert found(server, arrived(sign(mail()) + b"Footer", "203.0.113.9"), FAMILIES) == set()


def test_local_and_submitted_mail_fails_nothing(server):
    server.add("_dmarc.example.org", "TXT", "v=DMARC1; p=reject")
    assert found(server, arrived(mail(), "10.0.0.5")) == {"dkim:none"}
    envelope = Envelope("ann@example.org", client=Client("203.0.113.9"), login="ann")
    assert found(server, mail(), envelope=envelope) == {"dkim:none", "sender:submitted"}
    assert server.questions == []


def test_a_bounce_is_judged_by_its_helo(server):
    envelope = Envelope("", client=Client("192.0.2.1", helo="news.example.org"))
    assert {"spf:pass", "sender:authenticated"} <= found(server, mail(), envelope=envelope)


@pytest.mark.parametrize("padding", [0, 2000])
def test_a_second_from_is_not_authenticated_by_spf(server, padding):
    second = b"X-Pad: x\r\n" * padding + b"From: boss@example.net\r\nTo:"
    assert found(server, arrived(mail().replace(b"To:", second)), "sender") == set()


UNI, CLUB, BURSAR = "uni.example", "club.uni.example", "bursar.uni.example"
NONE = {"dmarc:none"}


def publish(server, records):
    for domain, tags in records.items():
        server.add(f"_dmarc.{domain}", "TXT", *(f"v=DMARC1; {each}" for each in tags.split("|")))


def sent(server, author, sender):
    server.add(sender, "TXT", "v=spf1 ip4:192.0.2.1 -all")
    return arrived(mail(f"ann@{author}"), sender=f"x@{sender}")


def walked(server):
    return {name.removeprefix("_dmarc.") for name, _ in server.questions if "_dmarc." in name}


@pytest.mark.parametrize("by", ["spf", "dkim"])
@pytest.mark.parametrize(
    ("records", "author", "sender", "result"),
    [
        ({UNI: "p=reject"}, BURSAR, CLUB, PASS),
        ({UNI: "p=reject", CLUB: "p=none"}, BURSAR, CLUB, PASS),
        ({UNI: "p=reject; psd=n"}, BURSAR, CLUB, PASS),
        ({UNI: "p=reject", CLUB: "p=none; psd=n"}, BURSAR, CLUB, REJECT),
        ({UNI: "p=reject", CLUB: "p=none; psd=n"}, UNI, f"mail.{CLUB}", REJECT),
        ({UNI: "p=none", BURSAR: "p=reject; psd=n"}, BURSAR, CLUB, REJECT),
        ({UNI: "p=none", BURSAR: "p=reject; psd=n"}, BURSAR, UNI, REJECT),
        ({UNI: "p=none", BURSAR: "p=reject; psd=n"}, f"a.{BURSAR}", CLUB, REJECT),
        ({UNI: "p=none", BURSAR: "p=reject; psd=n"}, f"a.{BURSAR}", f"b.{BURSAR}", PASS),
        ({UNI: "p=none", BURSAR: "p=reject"}, f"a.{BURSAR}", "other.example", FAIL),
        ({BURSAR: "p=reject"}, f"a.{BURSAR}", CLUB, REJECT),
        ({UNI: "p=reject; psd=y"}, BURSAR, CLUB, REJECT),
        ({UNI: "p=reject; psd=y"}, UNI, CLUB, REJECT),
        ({UNI: "p=reject; psd=y"}, BURSAR, f"mail.{BURSAR}", PASS),
        ({UNI: "p=reject; psd=y", BURSAR: "p=none"}, f"a.{BURSAR}", CLUB, FAIL),
        ({"example": "p=none; np=reject; psd=y"}, UNI, "other.example", REJECT),
        ({"example": "p=reject"}, UNI, "other.example", REJECT),
        ({UNI: "p=reject", BURSAR: "p=none|p=quarantine"}, BURSAR, "other.example", REJECT),
        ({CLUB: "p=none; psd=n"}, BURSAR, CLUB, NONE),
        ({}, BURSAR, CLUB, NONE | {"sender:authenticated"}),
        # The standard lets these two pass for each other, but they are known to be strangers.
        ({"github.io": "p=reject"}, "ann.github.io", "eve.github.io", {"dmarc:pass"}),
    ],
)
def test_the_tree_walk_finds_the_policy_and_the_organisation(
    server, by, records, author, sender, result
):
    publish(server, records)
    publish_keys(server, sender)
    signed = arrived(sign(mail(f"ann@{author}"), sender), "203.0.113.9", "x@example.com")
    raw = signed if by == "dkim" else sent(server, author, sender)
    if "sender:authenticated" in result:
        result = result | {"sender:allowed"} | ({"dkim:author"} if by == "dkim" else set())
    else:
        result = result | {"sender:unproven"}
    families = (*FAMILIES, "dkim:author")
    assert found(server, raw, families, sender_settings=f"allow: ann@{author}") == result


@pytest.mark.parametrize(
    "results", [f"spf=pass smtp.mailfrom={CLUB}", f"dkim=pass header.d={CLUB}"]
)
@pytest.mark.parametrize(("psd", "authenticated"), [("n", False), ("u", True)])
def test_what_trusted_servers_report_is_aligned_by_the_walk(server, results, psd, authenticated):
    publish(server, {CLUB: f"p=none; psd={psd}", UNI: "p=reject"})
    publish_keys(server, "list.example.com")
    trust = "trusted_verifiers: mx.example.net\ntrusted_sealers: list.example.com"
    report, plain = b"Authentication-Results: mx.example.net; %s\r\n", mail(f"ann@{BURSAR}")
    sealed = received() + seal(plain, "list.example.com", results)
    for raw in (
        report % results.encode() + received() + plain,
        sealed,
        report % b"arc=pass" + sealed,
    ):
        assert bool(found(server, raw, "sender", sender_settings=trust)) == authenticated


def test_a_walk_asks_eight_questions_at_most(server):
    author = "a.b.c.d.e.f.g.h.i.j.mail.uni.example"
    assert found(server, sent(server, author, "other.example"), "dmarc") == NONE
    assert walked(server) == {author} | {author.split(".", n)[n] for n in range(6, 13)}


@pytest.mark.parametrize(
    ("author", "sender", "signer", "asked"),
    [
        (UNI, UNI, "", {UNI}),
        (CLUB, CLUB, "", {CLUB}),
        (UNI, f"bounce.{UNI}", UNI, {UNI}),
        (UNI, "other.example", "other.example", {UNI}),
        (UNI, f"bounce.{UNI}", "", {UNI, f"bounce.{UNI}"}),
        (BURSAR, BURSAR, BURSAR, {BURSAR, UNI}),
    ],
)
def test_usual_mail_asks_only_what_matters(server, author, sender, signer, asked):
    publish(server, {UNI: "p=reject", CLUB: "p=reject"})
    publish_keys(server, UNI, BURSAR, "other.example")
    server.add(sender, "TXT", "v=spf1 +all")
    raw = sign(mail(f"ann@{author}"), signer) if signer else mail(f"ann@{author}")
    assert found(server, arrived(raw, sender=f"x@{sender}"), "dmarc")
    assert walked(server) == asked


@pytest.mark.parametrize("name", [UNI, CLUB, BURSAR])
def test_a_dns_error_on_the_walk_neither_fails_nor_authenticates(server, name):
    publish(server, {UNI: "p=reject"} if name != UNI else {})
    server.trouble[f"_dmarc.{name}"] = SERVFAIL
    assert found(server, sent(server, BURSAR, CLUB), FAMILIES) == set()


@pytest.mark.parametrize("tags", ["p=none; np=reject", "p=reject; np=none"])
def test_an_author_that_may_or_may_not_exist_gets_the_milder_policy(server, tags):
    publish(server, {UNI: tags})
    server.trouble[BURSAR] = SERVFAIL
    assert found(server, sent(server, BURSAR, "other.example"), FAMILIES) == FAIL


@pytest.mark.parametrize("author", ["bank.co.uk", "news.bank.co.uk"])
def test_a_stranger_does_not_escape_the_policy_by_being_slow(server, author):
    publish(server, {"bank.co.uk": "p=reject"})
    server.trouble["*"] = SILENT
    server.trouble |= {f"_dmarc.{name}": None for name in ("news.bank.co.uk", "co.uk", "uk")}
    raw = arrived(mail(f"ann@{author}"), sender="x@eve.co.uk")
    assert found(server, raw, FAMILIES, dns="deadline: 1") == REJECT


@pytest.mark.parametrize("footer", [b"", b"A footer"])
@pytest.mark.parametrize("client", ["203.0.113.9", "10.0.0.5"])
@pytest.mark.parametrize("flags", ["y", "s : Y"])
def test_a_key_in_testing_leaves_mail_unsigned(server, footer, client, flags):
    publish(server, {UNI: "p=reject"})
    server.add(f"rsa._domainkey.{UNI}", "TXT", f"{key_record()}; t={flags}")
    raw = mail(f"ann@{UNI}")
    signed = arrived(sign(raw, UNI) + footer, client)
    assert found(server, signed) == found(server, arrived(raw, client))


@given(st.text())
def test_noise_before_the_policy_does_not_hide_it(noise):
    assert parse_policy(f"v=DMARC1; {noise}; p=Reject")["p"] == "reject"
