"""Who counts as logged in: with the LMTP recipe on a real Postfix and Dovecot, and behind Exim."""

import re
import smtplib
from contextlib import ExitStack
from itertools import product

import pytest
import yaml

from spamfilter.checks.origin import find_origin
from spamfilter.demo.ports import free_port
from spamfilter.message.parse import parse
from testkit.daemon import PATIENCE, Daemon, letter, wait_until
from testkit.dns import DnsServer
from testkit.dovecot import PASSWORD, Dovecot
from testkit.lookups import NO_ENVELOPE, received, senders
from testkit.other_servers import Exim
from testkit.postfix import STRANGER, Postfix
from testkit.recipes import recipe

USER, PUBLIC, RELAY = "ann@example.org", "192.0.2.1", "198.51.100.7"
FAILURES = {"SPF_FAIL", "DMARC_REJECT"}
MARK_LOGINS = "permit_inet_interfaces,permit_sasl_authenticated"
# What sites do to hide their users' addresses. A client picks one by its HELO.
REWRITES = {
    "kept": "",
    "loopback": r"REPLACE Received: from localhost (localhost [127.0.0.1]) by $1",
    "our-address": r"REPLACE Received: from user (mx.example.net [198.51.100.25]) by $1",
    "no-client": "REPLACE Received: by $1",
}
REMOVALS = {"removed": "IGNORE", "blank": "REPLACE Received: by mx.example.net (Postfix)"}


class Site:
    def __init__(self, postfix, dovecot):
        self.postfix, self.dovecot, self.clients = postfix, dovecot, None

    def send(self, helo, login, above=b"", options=(), to=USER, address=PUBLIC):
        with self.postfix.client() as client:
            assert client.docmd("XCLIENT", f"ADDR={address}")[0] == 220
            client.ehlo(helo)
            if login:
                client.login(USER, PASSWORD)
            client.sendmail(USER, to, above + letter(), options)

    def verdict(self):
        """The failures of the one message that is delivered."""
        (path,) = wait_until(lambda: list(self.dovecot.maildir(USER).glob("new/*")))
        raw = path.read_text()
        path.unlink()
        print(raw)
        return FAILURES & set(re.findall(r"\w+", re.search(r"X-Spam-Status:.*(\n\s.*)*", raw)[0]))

    def failures(self, *arguments, **options):
        self.send(*arguments, **options)
        return self.verdict()

    def local_clients(self, clients):
        if clients != self.clients:
            self.postfix.run(f"postconf local_header_rewrite_clients={clients}; postfix reload")
        self.clients = clients


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with ExitStack() as stack:
        dns = stack.enter_context(DnsServer())
        dns.add("example.org", "TXT", "v=spf1 ip4:198.51.100.25 -all")
        dns.add("_dmarc.example.org", "TXT", "v=DMARC1; p=reject")
        dovecot = stack.enter_context(Dovecot({USER: None}))
        places = {"10024": free_port(), "/run/dovecot/lmtp": dovecot.lmtp_socket}
        settings = yaml.safe_load(recipe("docs/postfix.md", "lmtp-settings", places))
        settings["senders"] = {"trusted_relays": [RELAY]}
        lookups = {"enabled": True, "resolvers": [dns.address], "deadline": 20}
        stack.enter_context(Daemon(tmp_path_factory.mktemp("lmtp"), dns=lookups, **settings))
        (checks := dovecot.folder / "header_checks").write_text(
            "".join(
                f"/^Received: from {name}[[:space:]].*[[:space:]]by (.*)/ {action}\n"
                for name, action in (REWRITES | REMOVALS).items()
                if action
            )
        )
        postfix = Postfix(
            free_port(),
            virtual_mailbox_domains="example.org",
            mydestination="lists.example.org",
            alias_maps=f"inline:{{all={USER}}}",
            local_recipient_maps="",
            header_checks=f"regexp:{checks}",
            smtpd_authorized_xclient_hosts=STRANGER,
            smtpd_sasl_auth_enable="yes",
            message_strip_characters=r"\0",
            smtpd_sasl_type="dovecot",
            smtpd_sasl_path=dovecot.sasl_socket,
        )
        stack.enter_context(postfix).run('postconf -M "local/unix=local unix - n n - - local"')
        postfix.run(recipe("docs/postfix.md", "lmtp", places))
        yield Site(postfix, dovecot)


def forged(protocol="ESMTPSA"):
    return (
        f"Received: from pc (unknown [{PUBLIC}])\r\n\t(Authenticated sender: {USER})\r\n"
        f"\tby mx.example.net (Postfix) with {protocol} id 4A1; 4 Jan 2027 10:00 +0000\r\n"
    ).encode()


@pytest.mark.parametrize("helo", REWRITES)
def test_a_login_is_read_from_the_line_with_the_queue_id(site, helo):
    site.local_clients("permit_inet_interfaces")
    assert site.failures(helo, login=True) == set()


def test_a_login_that_a_proxy_passes_on_before_helo(site):
    site.postfix.run("postconf smtpd_sasl_authenticated_header=yes; postfix reload")
    with site.postfix.client() as client:
        client.docmd("XCLIENT", f"ADDR={PUBLIC} LOGIN={USER}")
        client.helo("kept")
        client.sendmail(USER, USER, letter())
    assert site.verdict() == set()


def test_a_login_with_smtputf8(site):
    site.local_clients("permit_inet_interfaces")
    assert site.failures("loopback", login=True, options=["SMTPUTF8"]) == set()


@pytest.mark.parametrize("helo", REMOVALS)
def test_xforward_tells_of_a_login_whose_line_is_gone(site, helo):
    site.local_clients(MARK_LOGINS)
    assert site.failures(helo, login=True) == set()


@pytest.mark.parametrize("helo", [*REWRITES, *REMOVALS, f"[{PUBLIC}] by mx with ESMTPSA id 1;"])
def test_a_stranger_cannot_pose_as_logged_in(site, helo):
    site.local_clients(MARK_LOGINS)
    assert site.failures(helo, login=False, above=forged()) == FAILURES


@pytest.mark.parametrize("start", [b"", b"\0", b"\r", b"\x0b", b"From x\r\n"])
def test_a_stranger_cannot_continue_postfixs_own_line(site, start):
    note = start + b"\t(Authenticated sender: ann)\r\n\tby mx.example.net (Postfix)\r\n"
    site.send("kept", login=False, above=note)
    assert "SPF_FAIL" in site.verdict()


def test_a_stranger_behind_a_relay_that_logs_in_stays_one(site):
    site.local_clients(MARK_LOGINS)
    assert site.failures("kept", login=True, above=received(PUBLIC), address=RELAY) == FAILURES


def test_a_stranger_stays_one_where_postfix_calls_every_client_local(site):
    site.local_clients("static:all")
    assert site.failures("kept", login=False, above=forged()) == FAILURES
    assert site.failures("loopback", login=False, above=forged()) == FAILURES


@pytest.mark.parametrize(("helo", "login"), [("kept", 1), ("removed", 1), ("removed", 0)])
def test_requeued_mail_is_judged_the_same(site, helo, login):
    site.local_clients(MARK_LOGINS)
    site.postfix.run("postconf defer_transports=scan-lmtp; postfix reload")
    deferred = site.postfix.log.count("status=deferred")
    site.send(helo, login)
    site.postfix.wait_for_log("status=deferred", deferred + 1)
    site.postfix.run("postsuper -h ALL; postconf defer_transports=; postfix reload")
    site.postfix.run("postsuper -r ALL; postkick public pickup W")
    assert site.verdict() == (set() if login else FAILURES)


@pytest.mark.parametrize(("helo", "login"), [("kept", 1), ("removed", 1), ("removed", 0)])
def test_mail_that_an_alias_forwards_is_judged_the_same(site, helo, login):
    site.local_clients(MARK_LOGINS)
    assert site.failures(helo, login, to="all@lists.example.org") == (set() if login else FAILURES)


EXIM_LOGINS = """
begin authenticators
plain:
  driver = plaintext
  public_name = PLAIN
  server_condition = yes
"""


def test_the_words_that_exim_writes(hop):
    exim = Exim(hop.port, main="smtputf8_advertise_hosts = *", data="")
    exim.config.write_text(exim.config.read_text() + EXIM_LOGINS)
    found = {}
    with exim:
        for count, (login, options) in enumerate(product((0, 1), ([], ["SMTPUTF8"])), 1):
            with smtplib.SMTP("127.0.0.1", exim.port, "pc.example.org", PATIENCE) as client:
                if login:
                    client.login(USER, PASSWORD)
                client.sendmail(USER, "bob@example.net", letter(), options)
            message = parse(hop.wait_for(count)[-1].content)
            found[message.hops[0].protocol] = find_origin(message, NO_ENVELOPE, senders()).submitted
    assert found == {"esmtp": False, "utf8esmtp": False, "esmtpa": True, "utf8esmtpa": True}
