"""Searches and sums give what a plain look at every row gives, in blocks and outside them."""

import random
import sqlite3
import time
from collections import Counter
from contextlib import closing
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from spamfilter.facts import Envelope, Facts
from spamfilter.message.parse import parse
from spamfilter.store import state_files
from spamfilter.store.history import search as history_search
from spamfilter.store.history.recorder import Recorder
from spamfilter.store.history.records import History
from spamfilter.store.history.search import HistoryQuery, find
from spamfilter.store.history.totals import Labels, chunks, hit_counts, traffic
from spamfilter.store.settings import HistorySettings
from spamfilter.verdict import Hit, Verdict

COUNT = 2500  # rows before the first block, in one, and after it
WORDS = ["Lunch", "STRASSE", "Straße", "счёт", "100%", "a_b", "x\x1ey\x1fz", "'; --", "nul\0led"]
TEMPLATE = parse(b"From: ann@example.org\n\nHello\n")
START = int(time.time()) // 60 * 60 - 7200


def fill(state, count=COUNT, **settings):
    rng, recorder, rows = random.Random(1), Recorder(state, HistorySettings(**settings)), []
    for number in range(1, count + 1):
        subject, to = " ".join(rng.sample(WORDS, 2)), f"user{rng.randrange(400)}@example.net"
        hits = tuple(Hit(name, 3, "") for name in ("A", "AB", "B") if rng.random() < 0.4)
        verdict = Verdict(3.0 * len(hits), 5, hits)
        message = structs.replace(TEMPLATE, subject=subject, identity=identity(number))
        with mock.patch("time.time", float(START + number).__float__):
            recorder.record(
                message, Facts(Envelope("", (to,), None, f"Q{number}.")), verdict, 0.001
            )
        rows.append((number, subject, to, verdict))
        if rng.random() < 0.02:
            recorder.flush()
    recorder.close()
    return rows[::-1]


def identity(number):
    return random.Random(number).randbytes(16)


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    state = tmp_path_factory.mktemp("state")
    return fill(state), History(state)


def everything(history, search, limit=700):
    found = find(history, search, limit)
    ids = found.ids
    while found.more:
        found = find(history, search, limit, found.more)
        ids += found.ids
    return ids


def names(verdict):
    return [hit.name for hit in verdict.hits]


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        ("", lambda subject, to, verdict: True),
        ("lunch", lambda subject, to, verdict: "Lunch" in subject),
        ("strasse", lambda subject, to, verdict: "STRASSE" in subject or "Straße" in subject),
        ("СЧЁТ 100%", lambda subject, to, verdict: "счёт" in subject and "100%" in subject),
        ('"lunch a_b"', lambda subject, to, verdict: subject == "Lunch a_b"),
        ("led", lambda subject, to, verdict: "led" in subject),
        ("<user7@example.net>", lambda subject, to, verdict: to == "user7@example.net"),
        ("To: user12", lambda subject, to, verdict: to.startswith("user12")),
        ("from:example.net", lambda subject, to, verdict: False),
        ("test:a", lambda subject, to, verdict: "A" in names(verdict)),
        ("test:AB '; --", lambda subject, to, verdict: "AB" in names(verdict) and "--" in subject),
    ],
)
@pytest.mark.parametrize("spam", [None, True, False])
def test_a_search_finds_exactly_the_matching_rows(filled, words, wanted, spam):
    rows, history = filled
    expected = [row[0] for row in rows if wanted(*row[1:]) and spam in (None, row[3].spam)]
    assert everything(history, structs.replace(HistoryQuery.parse(words), spam=spam)) == expected


@pytest.mark.parametrize("number", [1, 1023, 1024, 2047, 2048, COUNT])
def test_rows_at_the_edges_of_blocks_are_found(filled, number):
    assert everything(filled[1], HistoryQuery.parse(f"queue:q{number}.")) == [number]


@given(st.text(st.characters() | st.sampled_from('":<> \x1e\x1f\ud800'), max_size=12))
def test_any_words_can_be_searched_for(filled, words):
    for prefix in ("", "test:"):
        ids = find(filled[1], HistoryQuery.parse(prefix + words), 5).ids
        assert ids == sorted(set(ids), reverse=True)


def test_a_slow_search_comes_in_pieces_and_misses_nothing(filled, monkeypatch):
    monkeypatch.setattr(history_search, "PATIENCE_SECONDS", -1)
    assert find(filled[1], HistoryQuery.parse("q1."), 50) == history_search.Found([], 2048)
    assert everything(filled[1], HistoryQuery.parse("q1.")) == [1]


@pytest.mark.parametrize(
    ("kept", "typed"),
    [
        ("Café Zoë", "cafe zoe"),
        ("cafe", "CAFÉ"),
        ("Cafe\u0301", "café"),
        ("Don’t “panic”", "don't panic"),
        ("Don't panic now", "“don’t panic”"),
        ("Łódź – Søren", '"lodz - soren"'),
        ("مُحَمَّد", "محمد"),
        ("한국어", "한국"),
    ],
)
def test_accents_and_quotes_do_not_matter(tmp_path, kept, typed):
    recorder = Recorder(tmp_path, HistorySettings())
    for subject in (kept, "Other"):
        recorder.record(structs.replace(TEMPLATE, subject=subject), Facts(), Verdict(0, 5, ()), 0)
    recorder.close()
    assert everything(History(tmp_path), HistoryQuery.parse(typed)) == [1]


def test_a_category_finds_its_children_and_is_no_word(tmp_path):
    recorder = Recorder(tmp_path, HistorySettings())
    for paths in (("work",), ("personal", "work/billing"), ("workshop",), ("home/work",), ()):
        recorder.record(TEMPLATE, Facts(), Verdict(0, 5, (), categories=paths), 0)
    recorder.close()
    found = {"category:Work": [2, 1], "category:work/billing ann": [2], "work": []}
    assert {it: everything(History(tmp_path), HistoryQuery.parse(it)) for it in found} == found


def test_hidden_subjects_are_not_searched(tmp_path):
    fill(tmp_path)
    history = History(tmp_path, subjects=False)
    for words in ("lunch", "subject:lunch", "example lunch"):
        assert not everything(history, HistoryQuery.parse(words))
    assert everything(history, HistoryQuery.parse("q1500.")) == [1500]
    assert not history.get(1500).subject


def test_a_block_of_the_first_format_is_searched_and_then_rewritten(tmp_path):
    fill(tmp_path)
    history, parts = History(tmp_path), "SELECT part FROM blocks ORDER BY part"
    with closing(sqlite3.connect(tmp_path / state_files.HISTORY)) as database, database:
        database.execute("UPDATE blocks SET part = 'text', data = x'' WHERE part = 'words'")
    for expected in ("text", "words"):
        assert history.query(parts) == [("figures",), ("hits",), (expected,)]
        assert everything(history, HistoryQuery.parse("q1500.")) == [1500]
        Recorder(tmp_path, HistorySettings()).close()


def test_sums_match_the_rows(filled):
    rows, history = filled
    assert history.query("SELECT DISTINCT number FROM blocks") == [(1,)]
    (chunk,) = chunks(history, since=START + 1000)
    assert chunk.ids.tolist() == list(range(COUNT, 999, -1))
    assert chunk.rows["score"].tolist() == [row[3].score for row in rows if row[0] >= 1000]
    assert hit_counts(history) == tuple(
        Counter(name for *_, verdict in rows if verdict.spam == spam for name in names(verdict))
        for spam in (False, True)
    )
    ham, spam, _ = traffic(history, START, 600, 6)
    assert [a + b for a, b in zip(ham, spam, strict=True)] == [599, 600, 600, 600, 101, 0]


def test_labels_find_their_verdicts(filled):
    _, history = filled
    (chunk,) = chunks(history)
    labels = [(identity(number), True) for number in (5, 1500, 2400, 9999)]
    known, spam = Labels(labels).match(chunk)
    assert (known.ids.tolist(), spam.all()) == ([2400, 1500, 5], True)
    until = [(identity(5), True, START + 4.0), (identity(6), True, START + 6.0)]
    assert Labels(until).match(chunk)[0].ids.tolist() == [6]


def test_a_block_expires_with_its_first_row_and_the_counts_stay(tmp_path):
    fill(tmp_path)
    with mock.patch("time.time", float(START + 86400 + 1100.5).__float__):
        Recorder(tmp_path, HistorySettings(days=1)).close()
    history = History(tmp_path)
    assert not history.query("SELECT 1 FROM blocks")
    assert everything(history, HistoryQuery.parse("example")) == list(range(COUNT, 1100, -1))
    assert sum(map(sum, traffic(history, START, 3600, 1))) == COUNT


def test_unscanned_mail_is_counted(tmp_path):
    recorder = Recorder(tmp_path, HistorySettings())
    recorder.record_unscanned()
    recorder.close()
    assert traffic(History(tmp_path), START, 86400, 1) == [[0], [0], [1]]
