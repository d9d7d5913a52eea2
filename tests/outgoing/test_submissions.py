"""The manual's recipe on a real Postfix, whose users log in through a real Dovecot."""

import json
import re
import smtplib
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import yaml

from spamfilter.demo.ports import free_port
from testkit.clamd import MARK, Clamd, with_attachment
from testkit.daemon import Daemon, free_address, letter, wait_until
from testkit.dovecot import PASSWORD, Dovecot
from testkit.next_hop import NextHop
from testkit.postfix import Postfix
from testkit.recipes import recipe
from testkit.redis import Redis

PAGE = "docs/outgoing.md"
USERS = [f"{name}@example.net" for name in ("ann", "bob", "carol", "dan", "eve")]
LURE = (
    b"Your mailbox is full and your password expires today. Click here to verify your account\r\n"
    b"within 24 hours or it will be suspended: http://mail-verify.example.top/login?id=%d"
)


def lure(n):
    return letter(LURE % n, f"lure{n}").replace(b"Lunch", b"Action required: verify your account")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    port, ours = free_port(), {"10035": free_port()}
    settings = yaml.safe_load(recipe(PAGE, "outgoing-settings", ours))
    with (
        Dovecot(dict.fromkeys(USERS)) as dovecot,
        NextHop() as world,
        Clamd() as clamd,
    ):
        postfix = Postfix(
            world.port,
            known_tcp_ports=f"submission={port}, lmtp=24, smtp=25",
            smtpd_sasl_auth_enable="yes",
            smtpd_sasl_type="dovecot",
            smtpd_sasl_path=dovecot.sasl_socket,
            default_destination_recipient_limit=1000,
        )
        postfix.add_service("submission inet n - n - - smtpd")
        daemon = Daemon(
            tmp_path_factory.mktemp("outgoing"),
            workers=2,
            smtp={"next_hop": f"127.0.0.1:{postfix.return_port}"},
            antivirus={"clamd": clamd.address},
            senders={"own_domains": ["example.net"]},
            **settings,
        )

        def send(user, raw, to=("x@example.org",), port=port):
            """The last reply's code."""
            with postfix.client(port) as client:
                client.login(user, PASSWORD)
                try:
                    client.sendmail(user, to, raw)
                except smtplib.SMTPDataError as error:
                    return error.smtp_code
            return 250

        def doctor():
            said = daemon.run("doctor", env=postfix.env).stdout.decode()
            return " ".join(said.split())

        def arrived(mark):
            return wait_until(lambda: [it for it in world.deliveries if mark in it.content])

        with postfix, daemon:
            postfix.follow_readme("after-queue", daemon.smtp[1])
            before = doctor()
            for _ in ("first", "again"):
                postfix.run(recipe(PAGE, "outgoing", ours))
            yield SimpleNamespace(**locals())


def test_a_hijacked_login_is_stopped_while_an_announcement_goes_out(site):
    daemon, send = site.daemon, site.send
    codes = [
        send("Ann@example.net" if n % 2 else USERS[0], lure(n), [f"{n}@example.org"])
        for n in range(20)
    ]
    assert codes == [250] * 4 + [451] * 16
    everyone = [f"member{n}@example.org" for n in range(500)]
    assert send(USERS[1], letter(b"The annual meeting is on Friday.", "news"), everyone) == 250
    assert len(site.arrived(b"<news@")[0].recipients) == 500

    assert daemon.log.count("WARNING the login 'ann@example.net' is suspended") == 1
    assert re.search(r'via=outgoing result="451 .* login="ann@example.net" .*tests=', daemon.log)
    wait_until(lambda: daemon.metric("spamfilter_outgoing_stopped_logins") == 1)
    assert daemon.metric("spamfilter_messages_total") == 0
    status = json.loads(daemon.run("status", "--json").stdout)
    assert "ann@example.net is suspended" in status["problems"][0]
    assert (status["verdicts"], status["learned"]) == (0, {"ham": 0, "spam": 0})
    listed = daemon.run("outgoing", "list").stdout.decode()
    assert re.search(r"suspended +4 of 1000 +5 of 5 +ann@(?s:.*)active +500 of 1000", listed)

    daemon.kill()
    daemon.start()
    assert send(USERS[0], letter()) == 451
    assert daemon.run("outgoing", "lift", "anne@example.net").returncode == 1
    assert daemon.run("outgoing", "lift", "ANN@example.net").returncode == 0
    assert send(USERS[0], letter()) == 250
    wait_until(lambda: daemon.metric("spamfilter_outgoing_stopped_logins") == 0)


def test_no_header_changes_and_none_names_the_login(site):
    claim = b"Received: from a (a [192.0.2.1]) (Authenticated sender: dan@example.net)\r\n"
    raw = claim + b"\tby mx.example.net with ESMTPSA id 1\r\nX-Spam-Flag: YES\r\n" + lure(99)
    assert site.send(USERS[2], raw) == 250
    added, found, _ = site.arrived(b"<lure99@")[0].content.partition(raw)
    assert found and re.findall(rb"(?m)^[\w-]+:", added) == [b"Received:"]
    assert re.search(r'verdict=spam .*lure99.* login="carol@example.net"', site.daemon.log)


def test_mail_without_a_login_passes_uncounted(site):
    site.postfix.send(lure(77), port=site.port, mail_options=[f"AUTH={USERS[3]}"])
    assert site.arrived(b"<lure77@") and "lure77" not in site.daemon.log


def test_a_lure_is_flagged_alike_for_a_colleague_and_a_stranger(site):
    for name, to in (("in", b"bob@example.net"), ("out", b"bob@example.com")):
        raw = lure(5).replace(b"<lure5@", f"<{name}side@".encode())
        raw = raw.replace(b"bob@example.net", to).replace(b"ann@example.org", b"dan@example.net")
        assert site.send(USERS[3], raw, [to.decode()]) == 250
    pattern = r"verdict=spam score=(\S+) .*side@"
    wait_until(lambda: site.daemon.log.count("side@") == 2)
    inside, outside = re.findall(pattern, site.daemon.log)
    assert inside == outside


def test_a_virus_is_refused(site):
    assert site.send(USERS[4], with_attachment(MARK)) == 554
    assert site.send(USERS[4], letter()) == 250


def test_explain_finds_incoming_mail_by_its_new_queue_id(site):
    site.postfix.send(letter(name="incoming"))
    pattern = r'incoming@.* queued as (\w+)" from="ann@example.org" to="bob@example.net"'
    new = wait_until(lambda: re.search(pattern, site.daemon.log))[1]
    assert re.search(rb"SMTP id (\w+)", site.arrived(b"<incoming@")[0].content)[1].decode() == new
    outcome = f"Outcome: delivered for bob@example.net, passed on as {new}"
    wait_until(lambda: outcome in site.daemon.run("explain", "--id", new).stdout.decode())


def test_two_nodes_count_together_and_alone_while_redis_is_away(site, tmp_path):
    with Redis(tmp_path / "redis") as redis, ExitStack() as stack:
        nodes = {}
        for name in "ab":
            port, listen = free_port(), free_address()
            settings = {"outgoing": {"listen": listen}, "cluster": {"redis": redis.url}}
            nodes[port] = stack.enter_context(Daemon(tmp_path / name, **settings))
            service = f"127.0.0.1:{port} inet n - n - - smtpd -o smtpd_milters=inet:{listen}"
            site.postfix.run(f"postconf -M '127.0.0.1:{port}/inet={service}'")
        site.postfix.run("postfix reload")
        ports, (a, b) = list(nodes), nodes.values()

        def codes(user, count):
            return [site.send(user, lure(n), [f"{n}@x.org"], ports[n % 2]) for n in range(count)]

        assert codes(USERS[0], 6) == [250] * 4 + [451] * 2
        assert b.run("outgoing", "lift", USERS[0]).returncode == 0
        assert codes(USERS[0], 2) == [250] * 2

        redis.kill()
        assert codes(USERS[1], 9) == [250] * 8 + [451]
        assert site.send(USERS[2], letter(), port=ports[0]) == 250
        assert b"once Redis is back" in a.run("outgoing", "list").stderr
        redis.start()
        a.run("outgoing", "list")  # which tries Redis at once
        assert USERS[1] in b.run("outgoing", "list", "--stopped").stdout.decode()
        assert site.send(USERS[1], letter(), port=ports[1]) == 451
        assert "Traceback" not in a.log + b.log


def test_doctor_and_the_way_out(site):
    assert "submission/inet takes logins, but does not show" in site.before
    said = site.doctor()
    assert "submission/inet shows its users' mail" in said and "outgoing.listen" not in said
    assert f"{site.postfix.service} takes logins" in said
    assert f"{site.postfix.return_port}/inet takes logins" not in said
    site.postfix.run(recipe(PAGE, "outgoing-way-out", site.ours))
    assert site.send(USERS[3], with_attachment(MARK)) == 250
