"""A message for several people who disagree about it, through the real daemon."""

import json
import re
import threading
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest
import yaml

from spamfilter.demo.ports import free_port
from spamfilter.message.identity import identify
from spamfilter.store.history.records import History
from testkit.clients import Http, spamd
from testkit.daemon import Daemon, free_address, letter, wait_until
from testkit.dialogue import MESSAGE, Dialogue
from testkit.dovecot import Dovecot
from testkit.lookups import received
from testkit.next_hop import HANG_UP, NextHop
from testkit.postfix import Postfix
from testkit.recipes import recipe

TRUSTING, BLOCKING, PLAIN, OTHER = (f"{name}@example.net" for name in ("al", "bo", "cy", "di"))
EVERYONE = [TRUSTING, BLOCKING, PLAIN, OTHER]
POLICY = {
    "recipients": {
        TRUSTING: {"allow": ["192.0.2.7"]},
        BLOCKING: {"block": ["ann@example.org"], "subject_tag": "[NO]"},
    }
}
PHISH = received("192.0.2.7") + letter(b"Confirm your password at the usual place.", "phish")
RULE = "PHISH: {body: confirm your password, points: 9, description: A test}"


@contextmanager
def filter_for(folder, **settings):
    (folder / "rules").mkdir()
    (folder / "rules/local.yaml").write_text(RULE)
    with Daemon(folder, policy=POLICY, **settings) as daemon:
        yield daemon


def is_spam(copy):
    assert not re.search(rb"(?im)^X-Spam.*(\n\t.*)*@example\.net", copy)
    return b"\nX-Spam-Flag: YES" in copy


def check_own_verdicts(daemon, deliver):
    """`deliver` sends a message to EVERYONE, and gives each one's copy."""
    assert [is_spam(copy) for copy in deliver(PHISH)] == [False, True, True, True]
    copies = deliver(letter())
    assert [is_spam(copy) for copy in copies] == [False, True, False, False]
    assert [b"Subject: [NO] Lunch" in copy for copy in copies] == [False, True, False, False]
    for verdict in ("ham", "spam"):
        assert daemon.metric("spamfilter_messages_total", verdict=verdict) == 1
    daemon.stop()
    with closing(History(daemon.folder / "state")) as history:
        assert history.count() == 2
        assert history.query("SELECT sum(ham), sum(spam) FROM minutes") == [(1, 1)]
        record = history.find(identify(PHISH))
    assert sorted(record.recipients.split()) == EVERYONE
    assert [record.verdict_for([to]).spam for to in EVERYONE] == [False, True, True, True]
    explained = daemon.run("explain", "--id", "phish@example.org").stdout.decode()
    assert f"For:     {TRUSTING}\nVerdict: ham" in explained and explained.count("Verdict:") == 3
    one = daemon.run("explain", "--id", "1@example.org", "--rcpt-to", BLOCKING).stdout.decode()
    assert re.findall(r"Verdict: (\w+)", one) == ["spam"] and "USER_IN_BLOCKLIST" in one


@contextmanager
def behind_postfix(folder, mode, **settings):
    with NextHop() as mailboxes, Postfix(mailboxes.port) as postfix:
        smtp = {"next_hop": f"127.0.0.1:{postfix.return_port}"}
        smtp["before_queue"] = mode == "before-queue"
        with filter_for(folder, smtp=smtp, workers=2, **settings) as daemon:
            postfix.follow_readme(mode, daemon.smtp[1])

            def deliver(raw, to=EVERYONE):
                postfix.send(raw, to=to)
                mailboxes.wait_for(1)
                wait_until(lambda: sum(len(d.recipients) for d in mailboxes.deliveries) == len(to))
                got, mailboxes.deliveries = mailboxes.deliveries, []
                copies = {
                    re.search(rb"<(.*?)>", line)[1].decode(): each.content
                    for each in got
                    for line in each.recipients
                }
                return [copies[address] for address in to]

            yield SimpleNamespace(daemon=daemon, postfix=postfix, deliver=deliver)


def test_after_the_queue_each_gets_their_own_verdict(tmp_path):
    with behind_postfix(tmp_path, "after-queue") as site:
        check_own_verdicts(site.daemon, site.deliver)
        assert site.daemon.log.count("copy=further") == 6


@pytest.mark.parametrize("mode", ["before-queue", "after-queue"])
def test_where_one_copy_serves_all_nobody_decides_for_another(tmp_path, mode):
    with behind_postfix(tmp_path, mode) as site:
        if mode == "after-queue":
            site.postfix.run("postconf scan_destination_recipient_limit=1000; postfix reload")
        for order in (1, -1):
            assert all(map(is_spam, site.deliver(PHISH, [TRUSTING, PLAIN][::order])))
            assert not any(map(is_spam, site.deliver(letter(), [BLOCKING, PLAIN][::order])))
        assert not is_spam(*site.deliver(PHISH, [TRUSTING]))


def test_a_correction_holds_for_its_maker_and_only_explain_says_whose_it_is(tmp_path):
    text = b"This week's offers are garden chairs, lamps and a set of six blue cups. " * 3
    first, second = letter(text, "first"), letter(text, "second")
    own = {"addresses": {"spamd:cy": [PLAIN]}}
    settings = {"spamd": {"listen": free_address(), "tell_from": ["127.0.0.1"]}, "learning": own}
    with behind_postfix(tmp_path, "after-queue", **settings) as site:
        daemon, address = site.daemon, site.daemon.address("spamd")

        def flagged(user):
            return b"Spam: True" in spamd(address, "CHECK", second, f"User: {user}\r\n")[0]

        def ask(*recipients):
            return Http(daemon.http).post("scan", second, rcpt_to=recipients)[1]

        assert not is_spam(*site.deliver(first, [PLAIN]))
        spamd(address, "TELL", first, "Message-class: spam\r\nSet: local\r\nUser: cy\r\n")
        wait_until(lambda: all(map(flagged, [PLAIN, "Cy"] * 5)) and ask(PLAIN)["spam"])
        assert not flagged(OTHER)
        assert not ask(PLAIN, OTHER)["spam"] and not ask(OTHER, PLAIN)["spam"]
        copies = site.deliver(letter(text, "third"), [OTHER, PLAIN])
        assert [*map(is_spam, copies)] == [False, True] and b"CORRECTED" not in copies[0]
        shown = [copies[1], json.dumps(ask(PLAIN)).encode()]
        shown += [spamd(address, v, second, "User: cy\r\n")[1] for v in ("REPORT", "PROCESS")]
        for answer in shown:
            assert b"CORRECTED_SPAM" in answer
            assert not re.search(rb"spamd:|first@|di@|%b" % identify(first).hex().encode(), answer)
        daemon.stop()
        for given in (["--id", "third@example.org"], ["--rcpt-to", OTHER, "--rcpt-to", PLAIN]):
            explained = daemon.run("explain", *given, input=second).stdout.decode()
            whose = r"marked by spamd:cy on \d{4}-.*\n +which is <first@example.org> from ann@"
            assert len(re.findall(whose, explained)) == 1
            assert f"For:     {OTHER}\nVerdict: ham" in explained
        assert b"--rcpt-to" in daemon.run("explain", input=letter(text, "third")).stdout


def test_over_lmtp_to_dovecot_each_gets_their_own_verdict(tmp_path):
    site = {"relay_domains": "", "virtual_mailbox_domains": "example.net"}
    users = dict.fromkeys(EVERYONE)
    with Dovecot(users) as dovecot, NextHop() as world, Postfix(world.port, **site) as postfix:
        ours = {"10024": free_port(), "/run/dovecot/lmtp": dovecot.lmtp_socket}
        settings = yaml.safe_load(recipe("docs/postfix.md", "lmtp-settings", ours))

        def deliver(raw):
            sent = postfix.log.count("status=sent")
            postfix.send(raw, to=EVERYONE)
            postfix.wait_for_log("status=sent", sent + len(EVERYONE))
            copies = []
            for user in EVERYONE:
                with dovecot.imap(user) as imap:
                    (count,) = imap.select()[1]
                    copies.append(imap.fetch(count.decode(), "(RFC822)")[1][0][1])
            return copies

        with filter_for(tmp_path, **settings) as daemon:
            postfix.run(recipe("docs/postfix.md", "lmtp", ours))
            check_own_verdicts(daemon, deliver)
        assert [len(dovecot.messages(user)) for user in EVERYONE] == [2] * 4
        assert not world.deliveries


# The first and the last get the same copy, and the one between them another.
THREE = f"""
    S: 220
    C: LHLO mx.example.net
    S: 250
    C: MAIL FROM:<ann@example.org>
    C: RCPT TO:<{PLAIN}>
    C: RCPT TO:<nobody@example.net>
    C: RCPT TO:<{BLOCKING}> NOTIFY=NEVER
    C: RCPT TO:<{OTHER}>
    C: DATA
    S: 250
    S: 250
    S: 550
    S: 250
    S: 250
    S: 354{MESSAGE}"""
BOTH = [f"RCPT TO:<{PLAIN}>".encode(), f"RCPT TO:<{OTHER}>".encode()]
ONE = [f"RCPT TO:<{BLOCKING}> NOTIFY=NEVER".encode()]


@pytest.fixture(scope="module")
def lmtp_site(tmp_path_factory):
    with NextHop(lmtp=True) as hop:
        lmtp = {"listen": free_address(), "next_hop": hop.address}
        with filter_for(tmp_path_factory.mktemp("lmtp"), lmtp=lmtp) as daemon:
            yield hop, daemon.address("lmtp")


@pytest.fixture
def lmtp(lmtp_site):
    hop, address = lmtp_site
    hop.behave()
    hop.deliveries.clear()
    hop.on("RCPT TO:<nobody", "550 5.1.1 Unknown")
    with Dialogue(address) as client:
        yield hop, client


TROUBLES = {
    "none": (".", ["250 A", "250 C", "250 B"], "250 A,250 B,250 C", [BOTH, ONE]),
    "a full mailbox": (".", ["552 A", "250 C", "250 B"], "552 A,250 B,250 C", [BOTH, ONE]),
    "dies in the first copy": (".", ["250 A", HANG_UP], "250 A,451,451", [BOTH]),
    "dies in the second": (".", ["250 A", "250 C", HANG_UP], "250 A,451,250 C", [BOTH]),
    "closes in the second": (".", ["250 A", "250 C", "421 Bye"], "250 A,451,250 C", [BOTH]),
    "refuses the sender later": ("MAIL", [None, None, "550 No"], "250,451,250", [BOTH]),
    "refuses a recipient later": ("RCPT TO:<bo", [None, "550 No"], "250,451,250", [BOTH]),
    "refuses DATA later": ("DATA", [None, "452 Full", None], "452,250,452", [ONE]),
}


@pytest.mark.parametrize(("verb", "actions", "replies", "arrived"), TROUBLES.values(), ids=TROUBLES)
def test_each_reply_is_in_its_place_and_true(lmtp, verb, actions, replies, arrived):
    hop, client = lmtp
    for action in actions:
        hop.on(verb, action, times=1)
    answers = "".join(f"S: {reply}\n" for reply in replies.split(","))
    client.expect(f"{THREE}{answers}C: NOOP\nS: 250 OK")
    assert [each.recipients for each in hop.deliveries] == arrived
    assert [is_spam(each.content) for each in hop.deliveries] == [to == ONE for to in arrived]


def test_a_reply_does_not_wait_for_later_copies(lmtp):
    hop, client = lmtp
    heard = threading.Event()
    hop.on(".", None, times=2)
    hop.on(".", lambda: "250 B" if heard.wait(30) else "451 Too late")
    client.expect(THREE + "S: 250")
    heard.set()
    client.expect("S: 250 B\nS: 250")
