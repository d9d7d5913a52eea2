"""A real clamd behind every interface: found, clean, stopped and too large."""

import asyncio
import gzip
import json
import random
import re
import signal
import smtplib
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest
import yaml

from spamfilter import config as settings
from spamfilter.api import SpamFilter, SpamfilterError
from spamfilter.checks.antivirus.clamd import TEST_FILE
from spamfilter.daemon.wiring import load_ruleset, make_pipeline, make_virus_check
from spamfilter.facts import Client, Envelope
from spamfilter.message.identity import identify
from spamfilter.pipeline import _Overdue
from spamfilter.policy import Action
from spamfilter.store.history.records import History
from testkit import clients, needs
from testkit.clamd import MARK, MARK_NAME, Clamd, with_attachment
from testkit.daemon import PATIENCE, Daemon, free_address, wait_until
from testkit.next_hop import NextHop
from testkit.other_servers import Exim
from testkit.postfix import Postfix
from testkit.recipes import recipe

CLEAN, INFECTED = with_attachment(b"\0notes"), with_attachment(MARK)
LARGE = with_attachment(random.Random(0).randbytes(3 << 20) + MARK)
RELAYED = b"Received: from mx.example.org (mx.example.org [203.0.113.9]) by relay.example.net\r\n"
TWO = ["bob@example.net", "eve@example.net"]
PROGRAM = with_attachment(gzip.compress(b"MZ\x90\0" + bytes(99)), "notes.pdf")
LATER = "later"


@pytest.fixture(scope="module")
def clamd():
    with Clamd(StreamMaxLength="2M") as clamd:
        yield clamd


@contextmanager
def stopped(clamd):
    clamd.stop()
    try:
        yield
    finally:
        clamd.start()


def documented(name):
    return yaml.safe_load(recipe("docs/viruses.md", name))["antivirus"]


@pytest.fixture(scope="module")
def site(clamd, tmp_path_factory):
    with NextHop() as smtp, NextHop(lmtp=True) as lmtp:
        daemon = Daemon(
            tmp_path_factory.mktemp("site"),
            antivirus=documented("clamd") | documented("refuse") | {"clamd": clamd.socket},
            smtp={"next_hop": smtp.address},
            lmtp={"listen": free_address(), "next_hop": lmtp.address},
            milter={"listen": free_address()},
            spamd={"listen": free_address()},
        )
        with daemon:
            yield SimpleNamespace(daemon=daemon, smtp=smtp, lmtp=lmtp)


# Each gives the text that holds the verdict, or LATER if the client was told to try again.
def by_smtp(site, raw, name="smtp"):
    hop, kind = getattr(site, name), smtplib.LMTP if name == "lmtp" else smtplib.SMTP
    before = len(hop.deliveries)
    with kind(*site.daemon.address(name), local_hostname="mx", timeout=PATIENCE) as client:
        client.ehlo()
        client.mail("ann@example.org")
        for recipient in TWO:
            client.rcpt(recipient)
        codes = {client.data(raw)[0], *([client.getreply()[0]] if name == "lmtp" else [])}
    if codes == {451} and len(hop.deliveries) == before:
        return LATER
    assert codes == {250}
    return hop.deliveries[-1].content.partition(b"\r\n\r\n")[0].decode()


def by_lmtp(site, raw):
    return by_smtp(site, raw, "lmtp")


def by_milter(site, raw):
    mail = clients.Mail.split(raw)
    with closing(clients.Milter(site.daemon.address("milter"), "198.51.100.7")) as milter:
        replies = milter.send(mail.packets())
    if replies[-1][0] == b"y" and replies[-1][1].startswith(b"451 4."):
        return LATER
    assert replies[-1][0] == b"c"
    return mail.edited(replies).partition(b"\r\n\r\n")[0].decode()


def by_spamd(site, raw):
    head, body = clients.spamd(site.daemon.address("spamd"), "HEADERS", raw)
    return LATER if head.startswith(b"SPAMD/1.0 75 ") else body.decode()


def by_http(site, raw):
    with closing(clients.Http(site.daemon.http)) as http:
        status, answer = http.post("scan", raw)
    if status == 503:
        return LATER
    return "".join(f"{name}: {value}\r\n" for name, value in answer["headers"])


every_interface = pytest.mark.parametrize("send", [by_smtp, by_lmtp, by_milter, by_spamd, by_http])


@every_interface
def test_clean_mail_passes_and_loses_a_forged_verdict(site, send):
    head = send(site, b"X-Spam-Virus: Yes (Forged)\r\n" + CLEAN)
    assert "X-Spam-Status: No" in head and "virus" not in head.lower()


@every_interface
def test_a_find_is_flagged_by_name(site, send):
    before = site.daemon.metric("spamfilter_virus_scans_total", result="found")
    head = send(site, INFECTED)
    assert "X-Spam-Flag: YES" in head and re.search(r"\bVIRUS\b", head)
    assert f"X-Spam-Virus: Yes ({MARK_NAME})" in head
    assert site.daemon.metric("spamfilter_virus_scans_total", result="found") == before + 1


@every_interface
def test_mail_over_the_limit_is_marked(site, send):
    head = send(site, LARGE)
    assert "VIRUS_UNCHECKED" in head and "X-Spam-Virus: Unchecked (too large)" in head
    assert "X-Spam-Status: No" in head


@every_interface
def test_mail_waits_while_clamd_is_stopped(site, clamd, send):
    with stopped(clamd):
        assert send(site, CLEAN) == LATER
    assert "X-Spam-Status: No" in send(site, CLEAN)


def test_a_stopped_clamd_shows_without_any_mail_and_deferred_mail_is_not_counted(site, clamd):
    daemon = site.daemon
    before = daemon.metric("spamfilter_messages_total")
    with stopped(clamd):
        wait_until(lambda: daemon.get("/healthz") == (200, "degraded: spamfilter_clamd_down\n"))
        by_smtp(site, CLEAN)
    wait_until(lambda: daemon.get("/healthz") == (200, "ok\n"))
    assert daemon.metric("spamfilter_messages_total") == before
    assert re.search(f'verdict=deferred .* result="451 .*clamd at {clamd.socket}', daemon.log)


@pytest.mark.parametrize("send", [by_smtp, by_lmtp, by_spamd, by_http])
def test_a_refused_attachment_is_flagged_where_a_refusal_would_bounce(site, send):
    head = send(site, PROGRAM)
    assert "X-Spam-Flag: YES" in head and "REFUSED_ATTACHMENT" in head
    assert site.daemon.metric("spamfilter_attachment_checks_total", result="refused")


def test_mail_that_the_milter_cuts_short_is_marked(site):
    raw = with_attachment(bytes(1 << 20) + MARK)
    assert "X-Spam-Virus: Yes" in by_milter(site, raw)
    try:
        assert site.daemon.reload(milter={"max_size_mb": 1})
        wait_until(lambda: "X-Spam-Virus: Unchecked (too large)" in by_milter(site, raw))
    finally:
        site.daemon.reload(milter={"max_size_mb": 100})


def test_explain_names_the_refused_file(site):
    assert b"matched: notes.pdf/notes" in site.daemon.run("explain", input=PROGRAM).stdout


def test_doctor_tries_both_checks(site, clamd):
    text = site.daemon.run("doctor", text=True).stdout
    assert re.search("ok +Viruses +clamd at .* EICAR", text) and "refusing program, script" in text
    with stopped(clamd):
        done = site.daemon.run("doctor", text=True)
    assert done.returncode == 1 and re.search(
        f"PROBLEM +Viruses +clamd at {clamd.socket}", done.stdout
    )


def test_postfix_passes_the_milters_answers_on(site, clamd, hop):
    with Postfix(hop.port) as postfix:
        ports = postfix.substitutes(0) | {"11332": site.daemon.address("milter")[1]}
        postfix.run(recipe("docs/milter.md", "postfix", ports))
        with pytest.raises(smtplib.SMTPDataError, match=r"550.*refused here: program"):
            postfix.send(PROGRAM)
        with stopped(clamd), pytest.raises(smtplib.SMTPDataError, match=r"451.*for viruses"):
            postfix.send(CLEAN)
        postfix.send(INFECTED)
        assert b"X-Spam-Virus: Yes" in hop.wait_for(1)[0].content


def test_exim_waits_for_clamd_with_the_manuals_line(site, clamd, hop):
    main = recipe("docs/spamd.md", "exim-main", {"783": site.daemon.address("spamd")[1]})
    data = recipe("docs/viruses.md", "exim") + recipe("docs/spamd.md", "exim-data")
    with Exim(hop.port, main=main, data=data) as exim:
        with stopped(clamd), pytest.raises(smtplib.SMTPDataError, match="451"):
            exim.send(CLEAN)
        exim.send(CLEAN)
        assert b"X-Spam-Status: No" in hop.wait_for(1)[0].content
        exim.send(INFECTED)
        assert MARK_NAME.encode() in hop.wait_for(2)[1].content


def test_spamc_fails_with_the_manuals_option(site, clamd):
    host, port = site.daemon.address("spamd")
    command = [needs.program("spamc"), "-F", "/dev/null", "-x", "-d", host, "-p", str(port)]
    with stopped(clamd):
        assert subprocess.run(command, input=CLEAN, capture_output=True).returncode != 0
    assert b"X-Spam-Virus: Yes" in subprocess.check_output(command, input=INFECTED)


def test_scan_and_explain_ask_clamd(site, clamd):
    run = site.daemon.run
    assert f"X-Spam-Virus: Yes ({MARK_NAME})".encode() in run("scan", input=INFECTED).stdout
    answer = json.loads(run("scan", "--json", input=INFECTED).stdout)
    assert answer["spam"] and "VIRUS" in [test["name"] for test in answer["tests"]]
    assert f"ClamAV found {MARK_NAME}".encode() in run("explain", input=INFECTED).stdout
    with stopped(clamd):
        scanned, explained = run("scan", input=CLEAN), run("explain", input=CLEAN)
    assert (scanned.returncode, scanned.stdout) == (75, b"")
    assert clamd.socket.encode() in scanned.stderr and scanned.stderr.count(b"\n") == 1
    assert b"VIRUS_UNCHECKED" in explained.stdout and clamd.socket.encode() in explained.stdout


def test_python_asks_clamd_even_from_inside_an_event_loop(site, clamd):
    async def scan(raw):
        return spam_filter.scan(raw)

    with SpamFilter(site.daemon.config) as spam_filter:
        assert asyncio.run(scan(INFECTED)).spam and not spam_filter.scan(CLEAN).spam
        with stopped(clamd), pytest.raises(SpamfilterError, match="try again later: clamd at"):
            spam_filter.scan(CLEAN)


def test_a_crowd_is_checked_in_turns(site):
    with ThreadPoolExecutor(40) as pool:
        heads = list(pool.map(lambda raw: by_spamd(site, raw), [CLEAN, INFECTED] * 40))
    assert [re.search("X-Spam-Status: (...)", head)[1] for head in heads] == ["No,", "Yes"] * 40


@pytest.fixture(scope="module")
def ruleset(tmp_path_factory):
    return load_ruleset(settings.Config(state_dir=tmp_path_factory.mktemp("rules")))


@pytest.fixture
def process(clamd, ruleset, tmp_path):
    def process(raw, more="", options="", address=clamd.address, login="", **how):
        path = tmp_path / "config.yaml"
        path.write_text(f"state_dir: state\nantivirus: {{clamd: '{address}', {options}}}\n{more}")
        config = settings.load(path)
        pipeline = make_pipeline(config, ruleset, virus_check=make_virus_check(config))
        envelope = Envelope("ann@example.org", tuple(TWO), Client("198.51.100.7"), login=login)
        return asyncio.run(pipeline.process(raw, envelope, "test", True, **how))

    return process


@pytest.mark.parametrize(
    "more",
    [
        "senders: {allow: [198.51.100.7]}",
        "policy: {recipients: {eve@example.net: {allow: [198.51.100.7]}}}",
        "threshold: 1000000",
        "policy: {recipients: {eve@example.net: {threshold: 5000}}}",
        "policy: {skip_authenticated: true}",
    ],
)
def test_no_setting_outranks_a_find(process, more):
    outcome = process(INFECTED, more, login="ann")
    assert outcome.label == "spam" and b"X-Spam-Flag: YES" in outcome.stamped
    for decision in map(outcome.decisions.get, TWO):
        verdict = decision.verdict
        assert verdict.spam and decision.virus == MARK_NAME
        assert sum(hit.points for hit in verdict.hits) == pytest.approx(verdict.score)


def test_no_correction_outranks_a_find(site, tmp_path):
    raw = with_attachment(MARK + b"!")
    assert "X-Spam-Flag: YES" in by_smtp(site, raw)
    with closing(History(site.daemon.folder / "state")) as history:
        wait_until(lambda: history.find(identify(raw)), "the verdict that is to be corrected")
    (tmp_path / "ham.eml").write_bytes(raw)
    assert site.daemon.run("train", "--ham", tmp_path / "ham.eml").returncode == 0
    wait_until(lambda: "CORRECTED_HAM" in by_smtp(site, raw))
    assert "X-Spam-Flag: YES" in by_smtp(site, raw)


def test_a_submission_that_is_not_scored_is_still_checked(process):
    skip = {"more": "policy: {skip_authenticated: true}", "login": "ann"}
    assert process(CLEAN, **skip).stamped == CLEAN
    assert process(LARGE, **skip).fields == (("X-Spam-Virus", "Unchecked (too large)"),)
    assert process(CLEAN, address=free_address(), **skip).action is Action.DEFER


@pytest.mark.parametrize("step", ["parse", "weigh_each"])
@pytest.mark.parametrize("error", [ValueError, _Overdue])
def test_our_own_failure_lets_nothing_by_unchecked(process, monkeypatch, step, error):
    def fail(*_):
        raise error

    monkeypatch.setattr(f"spamfilter.pipeline.{step}", fail)
    assert process(CLEAN).label == "unscanned"
    assert process(CLEAN, address=free_address()).action is Action.DEFER
    assert b"X-Spam-Virus: Unchecked" in process(LARGE).stamped
    found = process(INFECTED)
    assert b"X-Spam-Flag: YES" in found.stamped and b"tests=VIRUS " in found.stamped


@pytest.mark.parametrize(
    ("raw", "options", "more", "label", "reply"),
    [
        (INFECTED, "", "", "spam", ""),
        (INFECTED, "on_virus: reject", "", "spam", f"550 5.7.1 .*virus: {MARK_NAME}"),
        (INFECTED, "", "policy: {reject_above: 15}", "spam", "550 .*"),
        (
            RELAYED + INFECTED,
            "on_virus: reject",
            "senders: {trusted_relays: [198.51.100.7]}",
            "spam",
            "",
        ),
        (LARGE, "on_too_large: flag", "", "spam", ""),
        (LARGE, "on_too_large: reject", "", "spam", "552 5.3.4 .*"),
        (CLEAN, "on_virus: reject, on_too_large: reject", "", "ham", ""),
    ],
    ids=range(7),
)
def test_the_operator_chooses_what_is_refused(process, raw, options, more, label, reply):
    outcome = process(raw, more, options)
    assert (outcome.label, outcome.reject) == (label, bool(reply))
    assert re.fullmatch(reply, outcome.reply.decode())


def test_the_operator_may_let_unchecked_mail_pass_marked(process):
    outcome = process(INFECTED, options="on_failure: mark", address=free_address())
    assert outcome.action is Action.DELIVER and b"VIRUS_UNCHECKED" in outcome.stamped
    assert b"X-Spam-Virus: Unchecked (clamd failed)" in outcome.stamped


def test_a_clamd_that_hangs_defers_the_mail(process, clamd):
    clamd.process.send_signal(signal.SIGSTOP)
    try:
        outcomes = [process(raw, options="timeout: 0.2") for raw in (CLEAN, LARGE * 3)]
    finally:
        clamd.process.send_signal(signal.SIGCONT)
    assert all(it.deferral and "no answer within 0.2 s" in it.failure for it in outcomes)


@pytest.mark.parametrize(
    ("lines", "options"),
    [({"AlertExceedsMax": "yes"}, ""), ({}, "max_size_mb: 1")],
)
def test_clamds_other_size_limit_is_neither_a_virus_nor_silent(process, lines, options):
    with Clamd(MaxFileSize="1M", **lines) as other:
        outcome = process(LARGE, options=options, address=other.address)
    assert outcome.label == "ham" and b"X-Spam-Virus: Unchecked (too large)" in outcome.stamped


def test_the_part_of_a_message_does_not_clear_the_whole(process):
    assert b"VIRUS_UNCHECKED" in process(CLEAN, whole=False).stamped
    assert process(INFECTED, whole=False).label == "spam"


@pytest.mark.parametrize("start", [b"", b"GIF89a: x\r\n", b"MZ: x\r\n", b"From ann Mon Jan 4\n"])
def test_attachments_are_checked_however_the_message_begins(process, start):
    assert b"X-Spam-Virus: Yes" in process(start + with_attachment(TEST_FILE)).stamped
