import itertools
from base64 import b64encode
from unittest.mock import patch

import pytest
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPublicNumbers
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from dkim.canonicalization import Relaxed, Simple
from hypothesis import given, settings
from hypothesis import strategies as st

from spamfilter.checks.auth.canonical import canonical_body
from spamfilter.checks.auth.dkim import MAX_VERIFIED
from spamfilter.checks.auth.keys import parse_key
from spamfilter.checks.auth.taglist import parse_tags
from testkit.dns import REFUSED
from testkit.lookups import found, mail
from testkit.signing import (
    key_record,
    opendkim_accepts,
    opendkim_sign,
    private_key,
    publish_keys,
    sign,
)

VALID = {"dkim:pass", "dkim:author"}
FORMS = ["/".join(pair) for pair in itertools.product(("simple", "relaxed"), repeat=2)]
UNTIDY = mail(body=" One  \t line \r\n\r\n.\r\nCafé\t\r\n \r\n\r\n").replace(
    b"Subject: Lunch on", b"SUBJECT: Lunch \r\n\t on"
)


@pytest.fixture(autouse=True)
def _keys(server):
    publish_keys(server, "example.org", "example.com")


@pytest.mark.parametrize("kind", ["rsa", "ed25519"])
@pytest.mark.parametrize("forms", FORMS)
def test_agrees_with_opendkim(server, tmp_path, kind, forms):
    def valid(raw):
        result = found(server, raw, "dkim")
        assert result in (VALID, {"dkim:fail"})
        if b"\r" in raw:  # OpenDKIM reads no mbox
            assert (result == VALID) == opendkim_accepts(tmp_path, raw)
        return result == VALID

    raw = opendkim_sign(tmp_path, UNTIDY, kind, forms)
    assert valid(raw)
    assert valid(b"From ann Fri Jan  1 12:00:00 2027\n" + raw.replace(b"\r\n", b"\n"))
    assert valid(raw + b"\r\n")
    assert valid(opendkim_sign(tmp_path, mail(body=""), kind, forms))
    assert not valid(raw + b"A footer\r\n")
    assert not valid(raw.replace(b"Lunch", b"[list] Lunch"))
    assert not valid(b"From: boss@example.org\r\n" + raw)
    assert valid(raw.replace(b"SUBJECT: ", b"Subject:  ")) == forms.startswith("relaxed")
    assert valid(raw.replace(b"One  ", b"One ")) == forms.endswith("relaxed")


@given(
    st.lists(st.sampled_from([b" ", b"\t", b"\r\n", b"a", b"\xe9"])).map(b"".join),
    st.integers(1, 9),
)
def test_canonical_bodies_agree_with_dkimpy_wherever_the_blocks_end(body, block):
    body += b"\r\n"
    for stored in (body, body.replace(b"\r\n", b"\n")):
        for form in (Relaxed, Simple):
            with patch("spamfilter.checks.auth.canonical.BLOCK", block):
                blocks = canonical_body(b"head" + stored, 4, relaxed=form is Relaxed)
            assert b"".join(blocks) == form.canonicalize_body(body)


@pytest.mark.parametrize("filler", [b" ", b"\r\n", b" \t\r\n"])
def test_megabytes_of_white_space_are_verified(server, filler):
    """A quadratic verifier would not end."""
    raw = sign(mail(), canonicalize=(b"relaxed", b"relaxed")) + filler * 3_000_000
    assert found(server, raw, "dkim") == VALID
    assert found(server, raw + b"x", "dkim") == {"dkim:fail"}


def test_text_beyond_the_signed_length_is_not_authenticated(server):
    raw = sign(mail(), length=True)
    assert "sender:authenticated" in found(server, raw)
    assert found(server, raw + b"Pay here\r\n") == {"dkim:partial:fail", "dmarc:none"}


@pytest.mark.parametrize("field", [b"From: boss@example.org", b"Subject: Pay", b"from : x@y.z"])
def test_an_unsigned_twin_of_a_field_is_not_authenticated(server, field):
    raw = field + b"\r\n" + sign(mail(), include_headers=[b"from", b"subject"])
    assert found(server, raw, ("dkim", "sender")) == {"dkim:partial:fail"}


@pytest.mark.parametrize("line", [b"Pay here", b"X-Note: a\rFrom: boss@example.org"])
def test_a_stray_line_in_the_header_is_not_authenticated(server, line):
    raw = sign(mail()).replace(b"\r\n\r\n", b"\r\n" + line + b"\r\n\r\n")
    assert found(server, raw, ("dkim", "sender")) == {"dkim:fail"}


def test_another_domains_signature_does_not_speak_for_the_author(server):
    assert found(server, sign(mail(), "example.com"), ("dkim", "sender")) == {"dkim:pass"}


def test_signatures_are_capped_and_the_authors_is_not_crowded_out(server):
    field = b"DKIM-Signature: v=1; a=rsa-sha256; d=example.com; s=s%d; h=from; bh=AA; b=AA\r\n"
    raw = b"".join(field % number for number in range(15)) + sign(mail())
    assert found(server, raw, "dkim") == VALID
    assert sum("_domainkey" in name for name, _ in server.questions) == MAX_VERIFIED


def test_a_key_that_cannot_be_fetched_is_no_failure(server):
    server.records.clear()
    assert found(server, sign(mail()), "dkim") == {"dkim:unusable"}
    server.trouble["*"] = REFUSED
    assert found(server, sign(mail())) == set()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"rsa-sha256", b"rsa-sha1"),
        (b"rsa-sha256", b"ed25519-sha256"),
        (b"v=1;", b"v=2;"),
        (b"v=1;", b"v=1; x=1000;"),
        (b"v=1;", b"v=1; v=1;"),
        (b"v=1;", b"v=1; l=-1;"),
        (b"i=@example.org", b"i=@notexample.org"),
        (b"h=from", b"h=to"),
    ],
)
def test_signatures_that_the_standard_rules_out(server, old, new):
    raw = sign(mail(), include_headers=[b"from"])
    assert old in raw
    assert found(server, raw.replace(old, new), "dkim") == {"dkim:unusable"}


def test_which_keys_are_used():
    def record(bits, exponent=65537):
        return key_record(public=RSAPublicNumbers(exponent, 2 ** (bits - 1) + 1).public_key())

    bare = private_key("rsa").public_key().public_bytes(Encoding.DER, PublicFormat.PKCS1)
    good = [record(1024), record(4096), f"p={b64encode(bare).decode()}", key_record() + "; t=y;"]
    bad = [record(1023), record(4097), record(2048, 2**60 + 1), "v=DKIM1; p=", "k=ed25519; p=AA"]
    bad += [key_record() + "; h=sha1", key_record() + "; s=other"]
    assert all(map(parse_key, good))
    assert not any(map(parse_key, bad))


@given(st.dictionaries(st.text("abh", min_size=1), st.text("ab=:/+")), st.binary())
def test_tags_are_read_back_and_any_bytes_are_safe(tags, noise):
    text = ";\r\n\t".join(f"{name} = {value}" for name, value in tags.items())
    assert parse_tags(text.encode()) == tags
    assert all(parse_tags(noise))
    assert parse_key("p=" + b64encode(noise).decode()) is None


def test_no_damage_to_a_signed_message_raises(server):
    raw = sign(mail(), length=True)

    @settings(max_examples=80)
    @given(st.integers(0, len(raw)), st.integers(0, 5), st.binary(max_size=4))
    def check(at, cut, noise):
        assert len(found(server, raw[:at] + noise + raw[at + cut :], "dkim")) in (1, 2)

    check()
