"""A real daemon with the quarantine on, through each listener and the commands."""

import json
import re
import shutil
import smtplib
from contextlib import closing
from types import SimpleNamespace

import pytest

from spamfilter.quarantine.store import Quarantine
from testkit import clients
from testkit.clamd import MARK, MARK_NAME, Clamd, with_attachment
from testkit.daemon import GTUBE, PATIENCE, Daemon, free_address, letter, wait_until
from testkit.next_hop import HANG_UP, NextHop
from testkit.postfix import Postfix
from testkit.recipes import recipe

SPAM = letter(GTUBE)
BOB, CAROL, ABUSE = "bob@example.net", "carol@example.net", "abuse@example.net"
POLICY = {"quarantine_above": 20, "recipients": {ABUSE: {"quarantine_above": "never"}}}
ROOMY = {"max_megabytes": 100, "days": 30, "next_hop": None, "digest_to": ["example.net"]}


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with NextHop() as smtp, NextHop(lmtp=True) as lmtp:
        daemon = Daemon(
            tmp_path_factory.mktemp("site"),
            smtp={"next_hop": smtp.address},
            lmtp={"listen": free_address(), "next_hop": lmtp.address},
            milter={"listen": free_address(), "max_size_mb": 1},
            spamd={"listen": free_address()},
            policy=POLICY,
            quarantine=ROOMY,
        )
        with daemon:
            store = Quarantine(daemon.folder / "state")
            yield SimpleNamespace(daemon=daemon, smtp=smtp, lmtp=lmtp, store=store)
        assert "Traceback" not in daemon.log


@pytest.fixture
def site(running):
    settings = dict(running.daemon.settings)
    yield running
    if running.daemon.settings != settings:
        running.daemon.settings = settings
        running.daemon.configure()
        assert running.daemon.reload()
    for hop in (running.smtp, running.lmtp):
        hop.behave()
        hop.deliveries.clear()
    for message in running.store.messages():
        running.store.delete(message.id)


def send(site, raw, *to, via="smtp"):
    """The final replies' codes."""
    kind = smtplib.LMTP if via == "lmtp" else smtplib.SMTP
    with closing(kind(*site.daemon.address(via), "client.example.org", timeout=PATIENCE)) as client:
        client.ehlo()
        client.mail("ann@example.org")
        accepted = sum(client.rcpt(address)[0] == 250 for address in to or [BOB])
        first = client.data(raw)[0]
        return [first, *(client.getreply()[0] for _ in range(accepted - 1) if via == "lmtp")]


def held(site):
    return sorted(message.recipients for message in site.store.messages())


def reached(hop):
    return sorted(
        re.search(b"<(.*)>", to)[1].decode() for d in hop.deliveries for to in d.recipients
    )


def run(site, *arguments):
    done = site.daemon.run("quarantine", *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("via", ["smtp", "lmtp"])
def test_spam_is_held_for_those_who_want_that_and_released_to_them_alone(site, via):
    hop = getattr(site, via)
    hop.on("RCPT TO:<nobody", "550 5.1.1 Unknown")
    assert set(send(site, SPAM, BOB, "nobody@example.net", ABUSE, CAROL, via=via)) == {250}
    assert reached(hop) == [ABUSE] and b"X-Spam-Flag: YES" in hop.deliveries[0].content
    (listed,) = map(json.loads, run(site, "list", "--json").splitlines())
    assert listed["recipients"] == [BOB, CAROL] and "GTUBE" in listed["tests"]
    assert run(site, "show", "--raw", listed["id"]) == SPAM
    run(site, "release", listed["id"])
    assert reached(hop) == [ABUSE, BOB, CAROL] and not held(site)
    assert hop.deliveries[1].content.endswith(SPAM) and b"Flag" not in hop.deliveries[1].content
    again = site.daemon.run("quarantine", "release", listed["id"])
    assert again.returncode == 1 and again.stderr.count(b"\n") == 1


def test_good_mail_is_not_held(site):
    assert send(site, letter()) == [250] and reached(site.smtp) == [BOB] and not held(site)


@pytest.mark.parametrize(("action", "code"), [("451 Later", 451), ("554 No", 554), (HANG_UP, 451)])
def test_if_smtp_does_not_say_250_nothing_stays_held(site, action, code):
    site.smtp.on(".", action, times=1)
    assert send(site, SPAM, BOB, ABUSE) == [code] and not held(site)
    assert send(site, SPAM, BOB, ABUSE) == [250] and held(site) == [[BOB]]


@pytest.mark.parametrize(("action", "code"), [("452 Over quota", 452), ("421 Closing", 451)])
def test_lmtp_answers_for_the_held_whatever_becomes_of_the_others(site, action, code):
    site.lmtp.on(".", action)
    assert send(site, SPAM, ABUSE, BOB, via="lmtp") == [code, 250] and held(site) == [[BOB]]


def test_the_others_get_their_own_verdict(site):
    lenient = {CAROL: {"threshold": 5000}, ABUSE: {"quarantine_above": "never", "reject_above": 9}}
    assert site.daemon.reload(policy={"recipients": lenient}, smtp={"before_queue": True})
    assert send(site, SPAM, BOB, CAROL) == [250]
    assert b"X-Spam-Status: No" in site.smtp.deliveries[0].content
    assert send(site, SPAM, BOB, ABUSE) == [250] and send(site, SPAM, ABUSE) == [550]
    assert held(site) == [[BOB], [BOB]] and reached(site.smtp) == [ABUSE, CAROL]


def test_what_cannot_hold_flags(site):
    assert b"X-Spam-Flag: YES" in clients.spamd(site.daemon.address("spamd"), "PROCESS", SPAM)[1]
    assert b"X-Spam-Flag: YES" in site.daemon.run("scan", input=SPAM).stdout
    with closing(clients.Milter(site.daemon.address("milter"))) as milter:
        assert b"X-Spam-Flag: YES" in milter.filter(SPAM + b"more than is read\r\n" * 60_000)
    assert not held(site)


def test_a_release_teaches_for_its_recipient_only(site):
    words = b" ".join(b"offer%d bargain%d" % (n, n * 7) for n in range(40))
    rule = "ODD_OFFER: {points: 30, description: An odd offer, body: offer7 bargain49}\n"
    (rules := site.daemon.folder / "odd").mkdir()
    (rules / "odd.yaml").write_text(rule)
    assert site.daemon.reload(rules={"local": str(rules)})
    send(site, letter(words, "first"))
    run(site, "release", next(site.store.messages()).id)
    scan = lambda to: site.daemon.run("scan", "--rcpt-to", to, input=letter(words, "next")).stdout  # noqa: E731
    assert b"X-Spam-Status: No" in scan(BOB) and b"X-Spam-Status: Yes" in scan(CAROL)


def test_text_from_mail_cannot_steer_the_terminal(site):
    subject = b"=?utf-8?q?a=1B[2J=0Ab=C2=9B=E2=80=AE?= \x1b]0;x\x07\xff"
    send(site, SPAM.replace(b"Lunch", subject) + b"\x1b[31m\x08\xc2\x9b\r\n")
    id = next(site.store.messages()).id
    listing, shown = run(site, "list").decode(), run(site, "show", id).decode()
    assert listing.count("\n") == 2 and GTUBE.decode() in shown
    assert (listing + shown).replace("\n", "").isprintable()
    run(site, "delete", id)
    assert not held(site) and not site.smtp.deliveries


def test_expiry_is_logged_and_counted(site):
    send(site, letter(GTUBE, "old"))
    assert site.daemon.reload(quarantine={"days": 1e-5})
    wait_until(lambda: 'message_id="<old@' in site.daemon.log.partition("expired from the q")[2])
    assert site.daemon.metric("spamfilter_quarantine_total", event="expired") == 1
    assert not held(site)


def test_viruses_are_held_and_wait_when_there_is_no_room(site):
    virus = with_attachment(MARK)
    with Clamd() as clamd:
        antivirus = {"clamd": clamd.address, "on_virus": "quarantine"}
        assert site.daemon.reload(antivirus=antivirus, quarantine={"max_megabytes": 4096 / 2**20})
        assert send(site, virus, ABUSE) == [250] and not site.smtp.deliveries
        assert send(site, virus) == [452] and send(site, virus, BOB, CAROL, via="lmtp") == [452] * 2
        with closing(clients.Milter(site.daemon.address("milter"))) as milter:
            assert milter.send(clients.Mail.split(virus).packets())[-1][1].startswith(b"452")
        assert send(site, SPAM) == [250] and b"Flag: YES" in site.smtp.deliveries[0].content
        wait_until(lambda: "quarantine_failing" in site.daemon.get("/healthz")[1])
        assert b"100% full" in site.daemon.run("status").stdout
        assert b"100% full" in site.daemon.run("doctor").stdout
        (message,) = site.store.messages()
        refused = site.daemon.run("quarantine", "release", message.id)
        assert refused.returncode and MARK_NAME.encode() in refused.stderr
        learned = json.loads(site.daemon.run("status", "--json").stdout)["learned"]
        run(site, "release", "--force", message.id)
        assert site.smtp.deliveries[1].content.endswith(virus)
        assert json.loads(site.daemon.run("status", "--json").stdout)["learned"] == learned


def test_a_folder_that_cannot_be_written_loses_no_mail(site):
    site.daemon.stop()  # or its upkeep might write there meanwhile
    shutil.rmtree(site.store.folder, ignore_errors=True)
    site.store.folder.touch()
    site.daemon.start()
    try:
        assert send(site, SPAM) == [250] and b"Flag: YES" in site.smtp.deliveries[0].content
    finally:
        site.store.folder.unlink()


def test_a_postfix_with_only_the_milter_holds_releases_and_passes_the_digest(site):
    with NextHop() as mailboxes, Postfix(mailboxes.port) as postfix:
        names = {"smtp/inet": postfix.service, "11332": site.daemon.address("milter")[1]}
        postfix.run(recipe("docs/milter.md", "postfix", names))
        assert site.daemon.reload(quarantine={"next_hop": f"127.0.0.1:{postfix.port}"})
        spam = SPAM.replace(b"Lunch", GTUBE).replace(b"Date:", b"X-Date:")
        postfix.send(spam, [BOB])
        postfix.send(spam, ["Carol+x@Example.net", ABUSE])
        mailboxes.wait_for(1)
        assert reached(mailboxes) == [ABUSE] and held(site) == [["Carol+x@Example.net"], [BOB]]
        assert run(site, "digest") == b"Digests sent: 2.\n"
        run(site, "release", *(message.id for message in site.store.messages()))
        for delivery in mailboxes.wait_for(5)[1:]:
            assert re.findall(rb"X-Spam-(?:Flag|Status): (\w+)", delivery.content) == [b"No"]
        assert not held(site) and reached(mailboxes).count(BOB) == 2


def test_the_recipes_port_takes_releases_while_the_filter_is_stopped(site):
    with NextHop() as mailboxes, Postfix(mailboxes.port) as postfix:
        postfix.run(f"postconf smtpd_milters=inet:{free_address()}")
        postfix.run(recipe("docs/quarantine.md", "release-port", {"10026": postfix.return_port}))
        send(site, SPAM)
        site.daemon.configure(quarantine={"next_hop": f"127.0.0.1:{postfix.return_port}"})
        assert site.daemon.stop() == 0
        try:
            run(site, "release", next(site.store.messages()).id)
        finally:
            site.daemon.start()
        assert mailboxes.wait_for(1)[0].content.endswith(SPAM)
