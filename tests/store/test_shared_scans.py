"""Copies of one message that come a recipient at a time, to pipelines that stand for workers."""

import asyncio
import sqlite3
import time
from collections import Counter
from contextlib import closing
from hashlib import sha256
from types import SimpleNamespace

import pytest
from msgspec import structs

from spamfilter import pipeline as module
from spamfilter.config import Config
from spamfilter.daemon.wiring import load_ruleset, make_pipeline
from spamfilter.facts import Client, Envelope, Facts, Finding
from spamfilter.listeners.envelope import scan_key
from spamfilter.settings.yamlfile import YamlFile
from spamfilter.store import shared_scans, state_files
from spamfilter.store.history import blocks
from spamfilter.store.history.recorder import Recorder
from spamfilter.store.history.records import History
from spamfilter.store.history.search import HistoryQuery, find
from spamfilter.store.shared_scans import SharedScans
from testkit.daemon import letter

SETTINGS = "policy: {recipients: {u1@example.net: {block: [ann@example.org]}}}"
ENVELOPE = Envelope("ann@example.org", ("u0@example.net",), Client("192.0.2.7"), "4ABC")
RAW = b"Received: from a\r\n\tby mx (Postfix) with ESMTP id 4ABC;\r\n\tnow\r\n" + letter()
KEY, OTHER_KEY = sha256(b"a").digest(), sha256(b"b").digest()


@pytest.fixture(scope="module")
def ruleset(tmp_path_factory):
    return load_ruleset(Config(state_dir=tmp_path_factory.mktemp("rules")))


@pytest.fixture
def site(ruleset, tmp_path, monkeypatch):
    config = structs.replace(YamlFile(SETTINGS, "test").convert(Config), state_dir=tmp_path)
    calls, shared = Counter(), SharedScans()
    recorders = [Recorder(tmp_path, config.history) for _ in range(2)]

    def count(owner, name):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: calls.update([name]) or real(*given))

    async def lookup(message, envelope):
        calls["lookup"] += 1
        await asyncio.sleep(0.02)
        return Facts(envelope, envelope.client, (Finding("spf:fail"),))

    count(module, "parse")
    count(shared_scans, "examine")
    workers = [
        make_pipeline(config, ruleset, lookup=lookup, recorder=recorder, shared=shared)
        for recorder in recorders
    ]

    def send(numbers, key=KEY):
        async def together():
            envelopes = {
                n: structs.replace(ENVELOPE, recipients=(f"u{n}@example.net",)) for n in numbers
            }
            return await asyncio.gather(
                *(workers[n % 2].process(RAW, e, "smtp", False, key) for n, e in envelopes.items())
            )

        return asyncio.run(together())

    with closing(History(tmp_path)) as history:
        yield SimpleNamespace(
            send=send, calls=calls, recorders=recorders, workers=workers, history=history
        )
    for recorder in recorders:
        recorder.close()


def test_the_work_is_done_once_and_each_verdict_is_as_if_alone(site):
    copies = site.send(range(6))
    assert site.calls == {"parse": 1, "lookup": 1, "examine": 2}  # one has a block list
    assert [copy.further for copy in copies] == [False] + [True] * 5
    assert [copy.verdict.spam for copy in copies] == [False, True, False, False, False, False]
    alone = site.send(range(6), key=b"")
    assert [(c.verdict, c.stamped) for c in copies] == [(c.verdict, c.stamped) for c in alone]


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("order", [1, -1])
def test_the_history_has_one_row_whichever_worker_writes_first(site, monkeypatch, first, order):
    monkeypatch.setattr(blocks, "SIZE", 1)  # so that the row's block is written at once
    site.send([first, 1 - first, 2])
    for recorder in site.recorders[::order]:
        recorder.flush()
    record = site.history.get(1)
    assert (site.history.count(), record.spam, [*record.verdicts]) == (1, False, ["u1@example.net"])
    assert site.history.query("SELECT sum(ham), sum(spam) FROM minutes") == [(1, 0)]
    for number in range(3):
        assert find(site.history, HistoryQuery.parse(f"to:u{number}@"), 5).ids == [1]


def test_a_message_that_takes_too_long_does_so_once(site, monkeypatch):
    def too_slow(*_):
        site.calls["examine"] += 1
        raise module._Overdue("late")

    monkeypatch.setattr(shared_scans, "examine", too_slow)
    assert all(b"unscanned=timeout" in copy.stamped for copy in site.send(range(4)))
    assert site.calls["examine"] == 1


def test_what_was_found_under_other_rules_is_not_used(site, tmp_path):
    site.workers[1].ruleset = load_ruleset(Config(state_dir=tmp_path))
    assert site.send([0, 3])[1].further and site.calls["parse"] == 2


def test_a_copy_does_not_wait_for_ever_for_a_worker_that_has_died(site, monkeypatch):
    monkeypatch.setattr(shared_scans, "WAIT_SECONDS", 0.05)
    site.workers[0]._shared.claim(KEY)
    assert site.send([1])[0].verdict.spam


def test_it_is_forgotten_soon_and_when_overwritten(monkeypatch):
    scans = SharedScans()
    since, _ = scans.claim(KEY)
    scans.put(KEY, since, b"a" * 100)
    same_slot = KEY[:4] + OTHER_KEY[4:]
    assert [asyncio.run(scans.get(key)) for key in (KEY, same_slot)] == [b"a" * 100, None]
    scans.put(OTHER_KEY, since, bytes(shared_scans.SIZE - 50))
    assert asyncio.run(scans.get(KEY)) is None and scans.claim(KEY) == (since, False)
    scans.put(KEY, since, bytes(shared_scans.SIZE + 1))
    assert asyncio.run(scans.get(KEY)) is None
    monkeypatch.setattr(time, "time", lambda: since + shared_scans.KEEP_SECONDS + 1)
    assert scans.claim(KEY)[1]


def test_only_another_copy_of_the_same_message_has_the_key():
    def key(peer="127.0.0.1", raw=RAW, **changes):
        return scan_key(peer, structs.replace(ENVELOPE, **changes), raw)

    assert key() == key(recipients=("other@example.net",))
    others = [key("127.0.0.2"), key(raw=RAW + b" "), key(sender=""), key(queue_id="4ABD")]
    others += [key(client=Client("192.0.2.7", helo="a")), key(login="ann")]
    assert len({key(), b"", *others}) == len(others) + 2
    assert not key(queue_id="") and not key(recipients=("a@example.net", "b@example.net"))
    assert not key(raw=RAW.replace(b"4ABC;", b"4ABC\r\n\tfor <u0@example.net>;"))


def test_a_history_of_the_first_format_is_read_and_then_brought_up_to_date(site, tmp_path):
    site.send([0], key=b"")
    site.recorders[0].close()
    with closing(sqlite3.connect(tmp_path / state_files.HISTORY)) as database:
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        for table in {name for (name,) in tables} - {"messages", "details", "blocks", "minutes"}:
            database.execute(f"DROP TABLE {table}")
        for column in database.execute("PRAGMA table_info(messages)").fetchall()[12:]:
            database.execute(f"ALTER TABLE messages DROP COLUMN {column[1]}")
        database.execute("PRAGMA user_version = 1")
    before = site.history.get(1)
    assert not (before.verdict_for(["u1@example.net"]).spam or site.history.problem)
    site.send([1])
    site.recorders[1].flush()
    assert site.history.get(1) == before
    assert site.history.get(2).verdict_for(["U1@example.net"]).spam
