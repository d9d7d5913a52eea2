"""Authentication-Results and ARC."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter.checks.auth.authres import parse_authres
from spamfilter.checks.offline import offline_facts
from spamfilter.facts import Client, Envelope
from spamfilter.message.parse import parse
from testkit.dns import REFUSED
from testkit.lookups import NO_ENVELOPE, arrived, found, mail, received, senders
from testkit.signing import publish_keys, seal, sign

TRUST = "trusted_verifiers: MX.example.net\n"
PASSED = "dkim=pass header.d=example.org; dmarc=pass (p=reject) header.from=example.org"
AUTHENTIC = {"dkim:pass", "dkim:author", "dmarc:pass", "sender:authenticated"}


def report(results=PASSED, server="mx.example.net"):
    return f"Authentication-Results: {server};\r\n\t{results}\r\n".encode()


def offline(raw, settings=TRUST, envelope=NO_ENVELOPE):
    return {f.name for f in offline_facts(parse(raw), envelope, senders(settings)).findings}


def test_only_a_named_server_is_believed():
    assert offline(report() + received() + mail()) == AUTHENTIC
    assert offline(report() + received() + mail(), "") == set()
    assert offline(report(server="mx.example.net.example.com") + received() + mail()) == set()


def test_a_senders_copy_of_a_trusted_name_gains_nothing():
    forged = report() + received("127.0.0.1") + report() + received() + mail()
    assert offline(received() + forged) == set()
    assert offline(received("10.0.0.1") + received() + forged) == set()
    assert offline(report() + mail()) == set()
    assert offline(forged, envelope=Envelope(client=Client("203.0.113.9"))) == set()


def test_results_below_the_border_count_when_the_server_removes_forgeries():
    raw = received() + report() + mail()
    assert offline(raw, TRUST + "verifiers_remove_forgeries: true") == AUTHENTIC


@pytest.mark.parametrize(
    ("results", "names"),
    [
        ("spf=softfail smtp.mailfrom=a@example.org", {"spf:softfail"}),
        ("SPF/1 = Pass smtp.mailfrom = example.org", {"spf:pass", "sender:authenticated"}),
        ('spf=pass smtp.mailfrom="a@example.org x"@example.com', {"spf:pass"}),
        ("spf=pass smtp.mailfrom=srs0=a=b=c@example.com", {"spf:pass"}),
        ("spf=pass smtp.helo=example.org", {"spf:helo:pass"}),
        ("spf=temperror smtp.mailfrom=example.org; dkim=temperror", set()),
        ("dkim=fail (a (b); dkim=pass header.d=example.org)", {"dkim:fail"}),
        ('dkim=fail reason="; dkim=pass header.d=example.org"', {"dkim:fail"}),
        ("dmarc=pass header.from=example.com", set()),
        (
            "dmarc=fail (p=REJECT) header.from=example.org",
            {"dmarc:fail", "dmarc:reject:fail", "route:direct"},
        ),
        (
            "dmarc=fail (p=reject pct=5) header.from=example.org",
            {"dmarc:fail", "dmarc:reject:fail"},
        ),
        ("dkim=pass header.d=example.org (unclosed", set()),
        ("dkim=pass (test mode) header.i=@example.org", {"dkim:none"}),
        ("none", set()),
    ],
)
def test_reading_results(results, names):
    assert offline(report(results) + received() + mail()) == names


def test_a_reported_pass_for_a_signature_with_a_length_is_not_enough():
    raw = report() + received() + sign(mail(), length=True) + b"Pay here\r\n"
    assert "sender:authenticated" not in offline(raw)


def test_reported_methods_are_not_looked_up_again(server):
    raw = report() + arrived(sign(mail()))
    assert found(server, raw, sender_settings=TRUST) == AUTHENTIC | {"spf:none"}
    assert {name for name, _ in server.questions} == {"example.org", "out.example.org"}


@given(st.text(st.sampled_from('ab;=()"\\ @.')), st.binary())
def test_nothing_quoted_is_read_as_a_result(text, noise):
    escaped = "".join("\\" + c if c in '()"\\' else c for c in text)
    name, results = parse_authres(f'mx; spf=fail ({escaped}) reason="{escaped}"'.encode())
    assert (name, [result[:2] for result in results]) == ("mx", [("spf", "fail")])
    assert len(parse_authres(noise)[1]) <= noise.count(b";") + 1


SEALERS = "trusted_sealers: [list.example.com]\n"
VOUCHED = {"arc:pass", "arc:vouched", "sender:authenticated"}
REJECTED = {"dmarc:fail", "dmarc:reject:fail"}


def through_list(results=PASSED):
    return seal(sign(mail()) + b"A footer\r\n", "list.example.com", results)


class TestArc:
    @pytest.fixture(autouse=True)
    def _zone(self, server):
        self.server = server
        publish_keys(server, "example.org", "list.example.com", "other.example.com")
        server.add("_dmarc.example.org", "TXT", "v=DMARC1; p=reject")

    def found(self, raw, settings=SEALERS):
        return found(
            self.server, arrived(raw), ("arc", "dmarc", "sender"), sender_settings=settings
        )

    def test_only_a_named_sealer_vouches(self):
        assert self.found(through_list()) == VOUCHED
        assert self.found(through_list(), "") == {"arc:pass"} | REJECTED

    def test_a_sealer_vouches_only_for_what_it_saw_pass(self):
        raw = through_list("dmarc=fail header.from=example.org")
        assert self.found(raw) == {"arc:pass"} | REJECTED

    @pytest.mark.parametrize(
        ("old", "new"),
        [
            (b"A footer", b"Pay here"),
            (b"dkim=pass", b"dkim=fail"),
            (b"cv=none", b"cv=pass"),
            (b"ARC-Seal: i=1", b"ARC-Seal: i=2"),
            (b"ARC-Seal:", b"ARC-Authentication-Results: i=1; x\r\nARC-Seal:"),
        ],
    )
    def test_a_change_breaks_the_chain(self, old, new):
        raw = through_list()
        assert old in raw
        assert self.found(raw.replace(old, new)) == {"arc:fail"} | REJECTED

    def test_every_later_sealer_must_be_trusted_too(self):
        raw = seal(through_list() + b"Pay here\r\n", "other.example.com", "arc=pass")
        assert self.found(raw) == {"arc:pass"} | REJECTED
        assert self.found(raw, "trusted_sealers: [list.example.com, other.example.com]") == VOUCHED

    def test_a_dns_error_breaks_no_chain_and_fails_no_author(self):
        del self.server.records["rsa._domainkey.list.example.com"]
        self.server.trouble["rsa._domainkey.list.example.com"] = REFUSED
        assert self.found(through_list()) == set()

    def test_without_dns_a_trusted_verifier_must_have_validated_the_chain(self):
        raw = received() + through_list()
        assert offline(report("arc=pass") + raw, TRUST + SEALERS) == VOUCHED
        assert offline(raw, TRUST + SEALERS) == set()
