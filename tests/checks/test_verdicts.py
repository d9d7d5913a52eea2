"""What the lookups do to verdicts, through a real daemon."""

import email
import re
import smtplib

import pytest

from testkit.daemon import Daemon, wait_until
from testkit.dns import DnsServer
from testkit.lookups import mail, received
from testkit.next_hop import NextHop
from testkit.signing import publish_keys, sign

HOME, ELSEWHERE, LISTED = "192.0.2.1", "203.0.113.9", "203.0.113.66"


@pytest.fixture(scope="module")
def relay(tmp_path_factory):
    """Sends a message as Postfix would, and returns its verdict, score and tests."""
    with DnsServer() as server, NextHop() as hop:
        publish_keys(server, "example.org", "example.net", "lists.example.com")
        for domain in ("example.org", "example.net", "out.example.org"):
            server.add(domain, "TXT", f"v=spf1 ip4:{HOME} -all")
            server.add(f"_dmarc.{domain}", "TXT", "v=DMARC1; p=reject")
        for entry in ("2.0.0.127", "66.113.0.203"):
            server.add(f"{entry}.s3cret.zen.dq.spamhaus.net", "A", "127.0.0.2")
        lists = [{"name": "spamhaus-zen", "key": "s3cret"}, "spamcop"]
        with Daemon(
            tmp_path_factory.mktemp("daemon"),
            smtp={"next_hop": hop.address},
            dns={"enabled": True, "resolvers": [server.address], "deadline": 10, "lists": lists},
            senders={"allow": ["boss@example.net"], "block": ["pest@example.org"]},
        ) as daemon:

            def send(raw, client, sender="ann@example.org"):
                with smtplib.SMTP(*daemon.smtp, local_hostname="mx.example.net") as smtp:
                    smtp.ehlo()
                    assert smtp.docmd("XFORWARD", f"ADDR={client} HELO=out.example.org")[0] == 250
                    smtp.sendmail(sender, "bob@example.net", received(client) + raw)
                content = hop.deliveries[-1].content
                assert b"s3cret" not in content
                status = "".join(email.message_from_bytes(content)["X-Spam-Status"].split())
                found = re.match(r"(\w+),score=(\S+?)required.*tests=([A-Z0-9_,]*)", status)
                return found[1] == "Yes", float(found[2]), set(found[3].split(","))

            send.daemon = daemon
            yield send


def test_passing_earns_next_to_nothing(relay):
    _, score, tests = relay(sign(mail()), HOME)
    assert tests >= {"SPF_PASS", "DKIM_VALID", "DKIM_VALID_AU", "DMARC_PASS"}
    assert score > -0.5


@pytest.mark.parametrize("domain", ["example.org", "example.net"], ids=["other", "our own domain"])
@pytest.mark.parametrize("footer", [b"", b"-- \r\nThe lunch list\r\n"], ids=["forward", "list"])
def test_forwarded_and_list_mail_stays_ham(relay, domain, footer):
    raw = sign(mail(f"ann@{domain}").replace(b"To: bob", b"To: lunch"), domain) + footer
    if footer:
        raw = sign(b"List-Id: <lunch.lists.example.com>\r\n" + raw, "lists.example.com")
    spam, _, tests = relay(raw, ELSEWHERE, f"ann@{domain}")
    assert tests >= {"SPF_FAIL", "SPF_HELO_FAIL"}
    assert tests >= ({"DMARC_REJECT", "DMARC_FORWARDED"} if footer else {"DMARC_PASS"})
    assert not spam


def test_the_lists_of_senders(relay):
    boss = mail("boss@example.net")
    assert relay(sign(boss, "example.net"), ELSEWHERE)[1] < -90
    assert relay(boss, ELSEWHERE, "boss@example.net")[1] > 0
    assert relay(mail("pest@example.org"), HOME)[0]


def test_a_listing_scores_and_a_suspended_list_shows(relay):
    assert "RCVD_IN_SBL" in relay(sign(mail()), LISTED)[2]
    daemon = relay.daemon
    wait_until(lambda: daemon.metric("spamfilter_dns_list_suspended", list="spamcop") == 1)
    assert daemon.metric("spamfilter_dns_list_suspended", list="spamhaus-zen") == 0
    assert "spamcop is suspended" in daemon.log
    assert "s3cret" not in daemon.log + daemon.get("/metrics")[1]
