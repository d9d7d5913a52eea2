"""What nodes tell each other besides lessons: verdicts, correspondents and how they stand."""

import time
from contextlib import closing

import pytest
from msgspec.structs import replace

from spamfilter.cluster import correspondents, log, node_dir, nodes, status, verdict_store, verdicts
from spamfilter.cluster.verdict_store import VerdictStore
from spamfilter.facts import Client, Envelope, Facts, Finding
from spamfilter.features.sender_keys import sender_keys
from spamfilter.message.identity import identify
from spamfilter.message.parse import parse
from spamfilter.store import state_files
from spamfilter.store.correspondents import Correspondents
from spamfilter.store.history.recorder import Recorder
from spamfilter.store.settings import HistorySettings
from spamfilter.training import scans
from spamfilter.verdict import Clue, Hit, Verdict
from testkit.daemon import spamfilter
from testkit.lessons import mail, vote
from testkit.nodes import learner, settle


def speak(node, **changed):
    node_dir.enrol(node.state_dir, node.site.cluster)
    own, _ = status.read_own(node.site, node.ledger)
    own = status.heard(own, log.look(node.server, own.place), nodes.read(node.server), 0)
    nodes.announce(node.server, beat := replace(own, **changed))
    return beat


def score(node, numbers):
    findings = (Finding("spf:pass", "example.org"), Finding("OWN_LIST", "192.0.2.1", 2.0, "ours"))
    facts = Facts(Envelope("ann@example.org", ("bob@example.net",)), None, findings)
    with closing(Recorder(node.state_dir, HistorySettings())) as recorder:
        for number in numbers:
            verdict = Verdict(number, 5.0, (Hit("A", 1, "", "agenda"),), (Clue("agenda", 1),))
            recorder.record(parse(mail(number)), facts, verdict, 0.0)


def share(node):
    with closing(verdicts.VerdictExchange(node.site, node.server)) as exchange:
        while exchange.send():
            pass
        speak(node, verdicts=exchange.stream)


def recorded(node, number):
    with learner(node.site) as teacher:
        return teacher.recorded(identify(mail(number)))


def test_a_correction_is_recognised_although_another_node_scored(server, three, monkeypatch):
    monkeypatch.setattr(verdicts, "_ENTRY", 7)
    mx, mailboxes, _ = three
    score(mx, range(150))
    share(mx)
    assert [recorded(mailboxes, number).score for number in (0, 70, 149)] == [0, 70, 149]
    found = recorded(mailboxes, 1).detail.findings
    assert found == (Finding("spf:pass"), Finding("OWN_LIST", points=2.0))
    (key,) = server.client.keys("*:verdicts:*")
    sent = repr(server.client.xrange(key))
    assert not any(text in sent for text in ("example", "agenda", "192.0.2"))
    server.kill()
    with learner(mailboxes.site) as teacher:
        assert teacher.draft(mail(1), True, "x").vote.mistake
        assert not teacher.draft(mail(9), True, "x").vote.mistake


@pytest.mark.parametrize("client", ["192.0.2.1", "2001:db8::1"])
def test_another_node_knows_the_sender_and_each_recipients_verdict(server, three, client):
    mx, mailboxes, _ = three
    to, tag = ("bob+x@example.net", "cy@example.net"), "IPv6:" * (":" in client)
    raw = (
        "Return-Path: <b@out.lists.example>\nDelivered-To: bob@example.net\n"
        "Received: from relay ([198.51.100.9]) by mx\n"
        f"Received: from out ([{tag}{client}]) by relay\n"
        "List-Id: <talk.lists.example>\nCc: cy@example.net\n"
    ).encode() + mail(1)
    findings = (Finding("spf:pass", "out.lists.example"),)
    facts = Facts(Envelope("b@out.lists.example", to), Client(client), findings)
    with closing(Recorder(mx.state_dir, HistorySettings())) as recorder:
        own = dict(zip(to, (Verdict(8, 5, ()), usual := Verdict(0, 5, ())), strict=True))
        recorder.record_copies(parse(raw), facts, usual, 0, own=own, since=time.time(), first=True)
    share(mx)
    for node in (mx, mailboxes):
        with learner(node.site) as teacher:
            lesson = teacher.complete(teacher.draft(raw, True, "x")).lesson
            assert sender_keys(parse(raw), facts) in lesson
            found = scans.find(teacher, identify(raw), lambda: raw)
            assert scans.envelope(teacher, found) == {"bob@example.net", "cy@example.net"}
            assert scans.verdict(teacher, found, b"", ["bob@example.net"], False).spam
            assert not scans.verdict(teacher, found, b"", ["cy@example.net"], False).spam
    assert "example" not in repr(server.client.xrange(*server.client.keys("*:verdicts:*")))


def test_verdicts_outlast_an_emptied_redis_and_a_new_history(server, three):
    mx, mailboxes, _ = three
    score(mx, [1, 2])
    share(mx)
    server.client.flushall()
    share(mx)
    assert recorded(mailboxes, 1)
    state_files.remove_database(mx.state_dir / state_files.HISTORY)
    score(mx, [3, 4, 5])
    share(mx)
    assert recorded(mailboxes, 3)


def test_verdicts_are_bounded_in_redis_and_on_disk(server, three, monkeypatch):
    monkeypatch.setattr(verdicts, "KEPT", 10)
    monkeypatch.setattr(verdict_store, "_SECTION", 1000)
    server.client.config_set("stream-node-max-entries", 1)
    for number in range(30):
        score(three[0], [number])
        share(three[0])
    assert server.client.xlen(*server.client.keys("*:verdicts:*")) <= 11
    with closing(VerdictStore(three[1].state_dir)) as store:
        for start in range(0, 50_000, 1000):
            rows = [
                (b"%16d" % n, 0.0, 1.0, 5.0, b"\x90", b"", b"") for n in range(start, start + 1000)
            ]
            store.add("s", start, rows, HistorySettings(max_megabytes=1))
        assert store.scans(b"%16d" % 49_000) and not store.scans(b"%16d" % 0)
    assert (three[1].state_dir / "cluster/verdicts.db").stat().st_size < 1.2 * 2**20


def test_an_mx_knows_the_mailbox_hosts_correspondents(server, three):
    mx, mailboxes, _ = three
    own = speak(mailboxes).id
    Correspondents(mailboxes.state_dir).add(["friend@example.org"])
    stamp = correspondents.CorrespondentExchange(mailboxes.state_dir, mailboxes.server, own).send()
    copies = correspondents.CorrespondentExchange(mx.state_dir, mx.server, speak(mx).id)
    copies.receive([speak(mailboxes, correspondents=stamp)])
    knows = correspondents.written_to(mx.site)
    assert knows("Friend@example.org") and not knows("stranger@example.org")
    assert b"friend" not in server.client.hget("spamfilter:correspondents", own)
    copies.keep_only(set())
    assert not correspondents.written_to(mx.site)("friend@example.org")


def test_the_report_says_how_far_behind_each_node_is(server, three, make, tmp_path):
    a, b, c = three
    a.apply([vote(0)])
    settle(*three)
    a.apply(map(vote, range(1, 4)))
    now = speak(a).time
    speak(b, level_time=now - 30, skew=-60.0)
    speak(c, time=now - 100, level_time=now - 100)
    server.client.hset("spamfilter:nodes", "junk", b"\xc1")
    found = status.survey(a.site)
    assert [(n.name, n.state, n.behind, n.lag_seconds) for n in found.nodes] == [
        ("a", "in step", 0, 0),
        ("b", "behind", 3, pytest.approx(40, abs=10)),
        ("c", "silent", 3, pytest.approx(110, abs=10)),
    ]
    assert "Node b: its clock is -60 s" in found.problems[0]
    assert "Node c: has not been heard" in found.problems[1]
    (tmp_path / "a.yaml").write_text(f"state_dir: a\ncluster: {{redis: '{server.url}'}}")
    assert spamfilter("cluster", "remove", "c", config=tmp_path / "a.yaml").returncode == 0
    speak(make("twin", cluster={"name": "a"}))
    names = [node.name for node in status.survey(a.site).nodes]
    assert len(set(names)) == 3 and "c" not in names
