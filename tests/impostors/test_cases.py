"""Today's spam, and honest mail that resembles it: untrained and trained, without DNS and with."""

import re
from pathlib import Path

import pytest

from testkit import site
from testkit.dns import DnsServer
from testkit.signing import publish_keys, sign

CASES = sorted((Path(__file__).parents[1] / "cases").glob("*/*.eml"))
SIGNER = re.compile(rb"^DKIM-Signature:[^:]*?\bd=([^;]+);", re.M)
# Whose servers sent each domain's honest mail. example.net permits only its own.
NETWORKS = {"example.org": "93.184.216.34 ip4:40.107.0.0/16", "example.net": "81.2.69.1"}
NAMES = {"own_domains": ["example.net"], "protected_names": ["Carol Diaz"]}


def signed_anew(raw):
    signer = SIGNER.search(raw)
    raw = re.sub(rb"(?m)^DKIM-Signature:.*\n(?:[ \t].*\n)*", b"", raw)
    raw = re.sub(rb"\r?\n", b"\r\n", raw)
    if not signer:
        return raw
    signed = sign(raw, signer[1].decode(), include_headers=[b"from", b"to", b"subject", b"date"])
    at = raw.index(b"\r\nFrom:") + 2
    return raw[:at] + signed.removesuffix(raw) + raw[at:]


@pytest.fixture(scope="module")
def server():
    with DnsServer() as running:
        signers = {found[1] for case in CASES if (found := SIGNER.search(case.read_bytes()))}
        publish_keys(running, *map(bytes.decode, signers))
        for domain, networks in NETWORKS.items():
            running.add(domain, "TXT", f"v=spf1 ip4:{networks} -all")
        for domain in (*NETWORKS, "gmail.com"):
            running.add(f"_dmarc.{domain}", "TXT", "v=DMARC1; p=reject")
        yield running


@pytest.fixture(scope="module", params=["no DNS", "DNS", "no DNS, names", "DNS, names"])
def scan(request, folder, server):
    dns = server if request.param.startswith("DNS") else None
    with site.scanner(folder, dns, senders=NAMES if "names" in request.param else {}) as scan:
        scan.looks_up = bool(dns)
        yield scan


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_each_case_gets_its_folders_verdict(scan, case):
    raw = case.read_bytes()
    outcome = scan(signed_anew(raw))
    assert outcome.label == case.parent.name, site.points(outcome)
    assert ("DKIM_VALID" in site.points(outcome)) == bool(scan.looks_up and SIGNER.search(raw))
