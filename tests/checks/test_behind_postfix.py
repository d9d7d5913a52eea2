"""The fields that Postfix and OpenDKIM really write, in the order that they write them."""

from spamfilter.checks.offline import offline_facts
from spamfilter.demo.ports import free_port
from spamfilter.facts import Client
from spamfilter.message.parse import parse
from testkit.lookups import NO_ENVELOPE, mail, received, senders
from testkit.next_hop import NextHop
from testkit.postfix import STRANGER, Postfix
from testkit.private_server import PrivateServer
from testkit.signing import opendkim_command, sign


class OpenDkim(PrivateServer):
    def start(self):
        self.port = free_port()
        settings = (
            f"Mode v\nBackground no\nSocket inet:{self.port}@127.0.0.1\n"
            "AuthservID mx.example.net\nKeepAuthResults yes\n"
        )
        self.launch(opendkim_command(self.folder, settings), self.port)


def test_opendkims_result_is_believed_and_a_forged_one_is_not():
    forged = b"Authentication-Results: mx.example.net; dkim=pass header.d=example.org\r\n"
    with OpenDkim() as verifier, NextHop() as hop:
        milter = f"inet:127.0.0.1:{verifier.port}"
        with Postfix(
            hop.port, smtpd_milters=milter, smtpd_authorized_xclient_hosts=STRANGER
        ) as postfix:
            for count, raw in enumerate([sign(mail()), forged + received() + mail()], 1):
                with postfix.client() as client:
                    assert client.docmd("XCLIENT", "ADDR=192.0.2.1 NAME=out.example.org")[0] == 220
                    client.sendmail("ann@example.org", "bob@example.net", raw)
                hop.wait_for(count)
    settings = senders("trusted_verifiers: mx.example.net")
    honest, forgery = (
        offline_facts(parse(d.content), NO_ENVELOPE, settings) for d in hop.deliveries
    )
    assert honest.client == Client("192.0.2.1", "out.example.org", "client.example.org")
    assert "sender:authenticated" in {finding.name for finding in honest.findings}
    assert forged in hop.deliveries[1].content
    assert forgery.findings == ()


def test_the_longest_helo_does_not_make_a_forged_line_ours():
    with NextHop() as hop, Postfix(hop.port, smtpd_authorized_xclient_hosts=STRANGER) as postfix:
        with postfix.client() as client:
            client.docmd("XCLIENT", "ADDR=192.0.2.1")
            client.ehlo("a" * 2030)
            client.sendmail("ann@example.org", "bob@example.net", received("203.0.113.9") + mail())
        raw = hop.wait_for(1)[0].content
    assert b"a" * 900 in raw
    assert offline_facts(parse(raw), NO_ENVELOPE, senders()).client.address == "192.0.2.1"
