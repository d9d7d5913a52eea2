"""The recipes, `init` and `doctor` on real Postfix sites that have settings of their own."""

import re
import smtplib
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from spamfilter import config
from spamfilter.demo.ports import free_port
from spamfilter.doctor.postfix import checks
from spamfilter.doctor.postfix.lines import PostfixPlan
from spamfilter.doctor.postfix.postconf import Postconf
from testkit.daemon import PATIENCE, Daemon, wait_until
from testkit.dovecot import PASSWORD, Dovecot
from testkit.next_hop import NextHop
from testkit.postfix import STRANGER, Postfix
from testkit.private_server import PrivateServer
from testkit.proxy import InProcess
from testkit.recipes import recipe
from testkit.signing import opendkim_command, pem

MAIL = (
    b"From: ann@example.net\r\nSubject: lunch\r\nX-Mailer: pen\r\nMIME-Version: 1.0\r\n"
    b"Content-Type: message/rfc822\r\n\r\nSubject: inner\r\n\r\nAt noon?\r\n"
)
# The earlier recipes, less what these tests do not touch.
OLD_RETURN = """postconf -M "scanned/unix=scanned unix n - n - 0 cleanup"
postconf -M "127.0.0.1:10026/inet=127.0.0.1:10026 inet n - n - - smtpd -o content_filter= \\
  -o cleanup_service_name=scanned -o receive_override_options=no_unknown_recipient_checks"
"""
OLD = {
    "after-queue": OLD_RETURN
    + """postconf -M "scan/unix=scan unix - - n - 10 smtp -o smtp_send_xforward_command=yes \\
  -o disable_mime_output_conversion=yes -o smtp_generic_maps= -o smtp_line_length_limit=0"
postconf -P "smtp/inet/content_filter=scan:[127.0.0.1]:10025" \\
  smtp/inet/receive_override_options=no_address_mappings \\
  127.0.0.1:10026/inet/receive_override_options=no_milters
""",
    "before-queue": OLD_RETURN
    + """postconf -P smtp/inet/smtpd_proxy_filter=127.0.0.1:10025 \\
  smtp/inet/smtpd_proxy_options=speed_adjust
""",
}


def fitted(text, words):
    return re.sub("|".join(map(re.escape, words)), lambda match: str(words[match[0]]), text)


@pytest.fixture
def problems(tmp_path, monkeypatch):
    def problems(postfix, settings):
        monkeypatch.setenv("MAIL_CONFIG", str(postfix.config))
        (tmp_path / "config.yaml").write_text(settings)
        diagnoses = checks.check(config.load(tmp_path / "config.yaml"))
        return "\n".join(diagnosis.text for diagnosis in diagnoses if diagnosis.level == "problem")

    return problems


@contextmanager
def site(postfix, monkeypatch):
    """Starts `postfix` and the proxy."""
    postfix.call_it_port_25()
    monkeypatch.setenv("MAIL_CONFIG", str(postfix.config))
    back = f"127.0.0.1:{postfix.return_port}"
    with postfix, InProcess(next_hop=back) as proxy:
        ports = postfix.substitutes(proxy.address[1])

        def init(way):
            plan = PostfixPlan(Postconf(), way)
            # The ports that it would first choose may not be free here.
            plan.port, plan.back = proxy.address[1], postfix.return_port
            return plan.lines()

        yield SimpleNamespace(
            proxy=proxy,
            ports=ports,
            init=init,
            settings=f"smtp: {{listen: '127.0.0.1:{ports['10025']}', "
            f"next_hop: '127.0.0.1:{postfix.return_port}'}}",
        )


def arrived(postfix, mailboxes):
    mailboxes.wait_for(1)
    wait_until(lambda: not postfix.queued(), "an empty queue")
    deliveries, mailboxes.deliveries = mailboxes.deliveries, []
    return deliveries


@pytest.mark.parametrize(
    ("place", "way", "source"),
    [
        ("main.cf", "after-queue", "init"),
        ("main.cf", "after-queue", "manual"),
        ("main.cf", "after-queue", "upgrade"),
        ("master.cf", "after-queue", "init"),
        ("master.cf", "before-queue", "manual"),
        ("proxy", "after-queue", "init"),
        ("scan", "after-queue", "init"),
    ],
)
def test_mail_passes_both_filters_once(place, way, source, monkeypatch, problems):
    their_return, transport = free_port(), "scan" if place == "scan" else "amavis"
    aliases = "inline:{ {team@example.net = team@example.net, copy@example.net} }"
    with NextHop() as mailboxes, InProcess(next_hop=f"127.0.0.1:{their_return}") as other:
        theirs = f"{transport}:[127.0.0.1]:{other.address[1]}"
        main = {"virtual_alias_maps": aliases, "always_bcc": "archive@example.net"}
        if place in ("main.cf", "scan"):
            main |= {"content_filter": theirs, "receive_override_options": "no_address_mappings"}
        postfix = Postfix(mailboxes.port, **main)
        postfix.add_service(f"{transport} unix - - n - 2 smtp -o smtp_send_xforward_command=yes")
        postfix.add_service(
            f"127.0.0.1:{their_return} inet n - n - - smtpd -o content_filter= "
            "-o receive_override_options=no_milters -o smtpd_authorized_xforward_hosts=127.0.0.1"
        )
        with site(postfix, monkeypatch) as ours:
            own = f"postconf -P {postfix.service}/"
            if place == "master.cf":
                postfix.run(f"{own}content_filter={theirs}")
                postfix.run(f"{own}receive_override_options=no_address_mappings")
            elif place == "proxy":
                postfix.run(f"{own}smtpd_proxy_filter=127.0.0.1:{other.address[1]}")
            before = postfix.run(f"postconf -P | grep ^{postfix.service}/ || true")
            if source == "upgrade":
                postfix.run(fitted(OLD[way], ours.ports))
                assert f"{theirs} is bypassed" in problems(postfix, ours.settings)
            states = []
            for _ in range(2):
                if source == "manual":
                    postfix.follow_readme(way, ours.ports["10025"])
                else:
                    postfix.run(ours.init(way))
                states.append(postfix.run("postconf -n; postconf -M"))
            assert states[0] == states[1]
            assert not problems(postfix, ours.settings)

            def once_each():
                postfix.send(MAIL, to=["team@example.net"])
                commands = b"".join(b"".join(d.recipients) for d in arrived(postfix, mailboxes))
                assert sorted(re.findall(rb"TO:<(\w+)", commands)) == [b"archive", b"copy", b"team"]

            once_each()
            for scanner in (ours.proxy, other):
                assert [each.envelope.client.address for each in scanner.scanned] == [STRANGER]
            for _ in range(2):
                postfix.run(recipe("docs/postfix.md", "way-out", ours.ports))
                assert postfix.run(f"postconf -P | grep ^{postfix.service}/ || true") == before
            once_each()
            assert (len(ours.proxy.scanned), len(other.scanned)) == (1, 2)


HOSTILE_CLIENT = {
    "tls_wrappermode": "yes",
    "tls_security_level": "encrypt",
    "tls_policy_maps": "static:encrypt",
    "bind_address": "127.0.0.7",
    "header_checks": "regexp:{{/^X-Mailer/ IGNORE}}",
    "mime_header_checks": "regexp:{{/^MIME-Version/ IGNORE}}",
    "nested_header_checks": "regexp:{{/^Subject/ IGNORE}}",
    "body_checks": "regexp:{{/noon/ IGNORE}}",
    "generic_maps": "static:other@example.com",
    "reply_filter": "regexp:{{/^250 / 550 no}}",
    "delivery_status_filter": "regexp:{{/^4(.*)/ 5$$1}}",
    "sasl_auth_enable": "yes",
    "sasl_password_maps": "static:user:secret",
    "dns_support_level": "disabled",
}
HOSTILE_SERVER = {
    "smtpd_upstream_proxy_protocol": "haproxy",
    "smtpd_command_filter": "regexp:{{/^RCPT/ NOOP}}",
    "smtpd_discard_ehlo_keywords": "xforward",
    "smtpd_reject_unlisted_sender": "yes",
    "smtpd_client_event_limit_exceptions": "",
    "smtpd_client_message_rate_limit": "1",
    "smtpd_recipient_limit": "1",
}


def hostile(protocol, fallback):
    hello = "lhlo" if protocol == "lmtp" else "ehlo"
    client = HOSTILE_CLIENT | {
        "fallback_relay": f"[127.0.0.1]:{fallback.port}",
        f"discard_{hello}_keywords": "xforward",
    }
    return {f"{protocol}_{name}": value for name, value in client.items()} | {
        "default_destination_rate_delay": "1h",
        "default_transport_rate_delay": "1h",
        "default_destination_recipient_limit": "1",
    }


@pytest.mark.parametrize("protocol", ["smtp", "lmtp"])
def test_the_hop_to_the_filter_inherits_no_outbound_setting(protocol, problems):
    lmtp, users = protocol == "lmtp", ["bob@example.net", "eve@example.net"]
    with NextHop() as fallback, NextHop(lmtp=lmtp) as hop:
        main = hostile(protocol, fallback)
        main |= {"relay_domains": "", "virtual_mailbox_domains": "example.net"}
        with Postfix(fallback.port, **main) as postfix:
            ports = postfix.substitutes(hop.port) | {"10024": hop.port}
            settings = f"{protocol}: {{listen: '{hop.address}', next_hop: '127.0.0.1:1'}}"
            old = OLD["after-queue"]
            if lmtp:
                old = (
                    'postconf -M "scan-lmtp/unix=scan-lmtp unix - - n - 10 lmtp '
                    '-o lmtp_send_xforward_command=yes"\n'
                    'postconf "virtual_transport=scan-lmtp:inet:[127.0.0.1]:10024"'
                )
            postfix.run(fitted(old, ports))
            named = set(re.findall(r"inherits \S+?_(\S+)", problems(postfix, settings)))
            assert named >= {"tls_wrappermode", "tls_policy_maps", "header_checks", "body_checks"}
            assert named >= {"fallback_relay", "destination_rate_delay", "reply_filter"}
            if lmtp:
                postfix.run(recipe("docs/postfix.md", "lmtp", ports))
            else:
                postfix.follow_readme("after-queue", hop.port)
            assert not problems(postfix, settings)
            for _ in range(2):
                postfix.send(MAIL, to=users)
                deliveries = arrived(postfix, hop)
                assert [len(it.recipients) for it in deliveries] == ([2] if lmtp else [1, 1])
                for delivery in deliveries:
                    assert delivery.content.endswith(MAIL)
                    assert STRANGER.encode() in b"".join(delivery.xforward)
                    assert b"<ann@example.org>" in delivery.mail
            hop.on("CONNECT", "421 4.3.2 Stopping")
            hop.drop_connections()
            postfix.send(MAIL)
            postfix.wait_for_log("status=deferred")
            assert not fallback.connections


@pytest.mark.parametrize("way", ["after-queue", "before-queue"])
def test_the_way_back_in_inherits_nothing_meant_for_strangers(way, monkeypatch, problems):
    users = ["bob@example.net", "eve@example.net"]
    with NextHop() as mailboxes:
        postfix = Postfix(mailboxes.port, hopcount_limit=3, **HOSTILE_SERVER)
        with site(postfix, monkeypatch) as ours:
            for name in HOSTILE_SERVER:  # here, port 25 is the exception
                usual = postfix.run(f"postconf -dh {name}").strip()
                postfix.run(f"postconf -P '{postfix.service}/{name}={usual}'")
            postfix.run(fitted(OLD[way], ours.ports))
            assert "inherits smtpd_upstream_proxy_protocol" in problems(postfix, ours.settings)
            postfix.run(ours.init(way))
            assert not problems(postfix, ours.settings)
            for _ in range(2):
                postfix.send(b"Received: by relay.example.org\r\n" + MAIL, to=users)
                copies = [len(it.recipients) for it in arrived(postfix, mailboxes)]
                assert copies == ([1, 1] if way == "after-queue" else [2])


class Signer(PrivateServer):
    """OpenDKIM as it comes: it signs for clients that are on loopback or have logged in."""

    def start(self):
        self.port = free_port()
        (self.folder / "key").write_bytes(pem("rsa"))
        settings = (
            f"Background no\nSocket inet:{self.port}@127.0.0.1\nRequireSafeKeys no\n"
            f"Domain example.net\nSelector rsa\nKeyFile {self.folder}/key\nAlwaysAddARHeader yes\n"
        )
        self.launch(opendkim_command(self.folder, settings), self.port)


@pytest.mark.parametrize("way", ["after-queue", "before-queue"])
def test_opendkim_signs_own_mail_and_no_strangers(way, monkeypatch, problems):
    user = "ann@example.net"
    with Signer() as signer, Dovecot({user: None}) as dovecot, NextHop() as mailboxes:
        sasl = {"auth_enable": "yes", "type": "dovecot", "path": dovecot.sasl_socket}
        main = {f"smtpd_sasl_{key}": value for key, value in sasl.items()}
        postfix = Postfix(mailboxes.port, smtpd_milters=f"inet:127.0.0.1:{signer.port}", **main)
        with site(postfix, monkeypatch) as ours:

            def send(source=STRANGER, helo="client.example.org", port=postfix.port, login=False):
                with smtplib.SMTP("127.0.0.1", port, helo, PATIENCE, (source, 0)) as client:
                    if login:
                        client.login(user, PASSWORD)
                    client.sendmail(user, ["bob@example.net"], MAIL, [f"AUTH={user}"])
                return arrived(postfix, mailboxes)[0].content

            if way == "before-queue":
                postfix.run(fitted(OLD[way], ours.ports) + "postfix reload")
                assert b"DKIM-Signature" in send()
                assert "sign strangers' mail" in problems(postfix, ours.settings)
            postfix.follow_readme(way, ours.ports["10025"])
            assert not problems(postfix, ours.settings)
            helos = ["localhost", "a" * 255, "a" * 256, "=" * 200, "a" * 900, "a SOURCE=LOCAL"]
            for number, helo in enumerate([*helos, "[UNAVAILABLE]", "a+b", "<a>"]):
                # Own mail goes first, since the filter uses one connection for both.
                own = send(login=True) if number % 2 else send("127.0.0.1")
                assert own.count(b"DKIM-Signature") == 1
                assert number % 2 or b"Message-Id: " in own
                content = send(helo=helo)
                assert b"DKIM-Signature" not in content and content.endswith(MAIL), helo
                assert content.count(b"Authentication-Results") == 1
            assert send(port=postfix.submission_port, login=True).count(b"DKIM-Signature") == 1


@pytest.mark.parametrize("place", ["main.cf", "master.cf"])
@pytest.mark.parametrize("listed", [False, True])
def test_each_milter_runs_once_and_the_way_out_restores_them(place, listed, tmp_path, problems):
    address = f"127.0.0.1:{free_port()}"
    with Signer() as signer, NextHop() as mailboxes, Postfix(mailboxes.port) as postfix:
        ports = postfix.substitutes(0) | {"11332": address.partition(":")[2]}
        milters = f"inet:127.0.0.1:{signer.port}" + f",inet:{address}" * listed
        setting = "smtpd_milters" if place == "main.cf" else f"-P {postfix.service}/smtpd_milters"
        postfix.run(f"postconf {setting}={milters}")
        before = postfix.run("postconf -n; postconf -M")
        with Daemon(tmp_path, milter={"listen": address}) as daemon:
            for _ in range(2):
                postfix.run(recipe("docs/milter.md", "postfix", ports))
            assert not problems(postfix, f"milter: {{listen: '{address}'}}")
            postfix.send(MAIL)
            assert arrived(postfix, mailboxes)[0].content.count(b"Authentication-Results") == 1
            assert daemon.metric("spamfilter_messages_total") == 1
        postfix.run(recipe("docs/milter.md", "way-out", ports))
        assert postfix.run("postconf -n; postconf -M") == before
