import sqlite3
import time
from contextlib import closing

import pytest

from spamfilter.facts import Client, Envelope, Facts, Finding
from spamfilter.message.parse import parse
from spamfilter.store.history.recorder import Recorder
from spamfilter.store.history.records import History
from spamfilter.store.settings import HistorySettings
from spamfilter.verdict import Clue, Hit, Verdict
from testkit.lessons import mail

FIRST, SECOND = parse(mail(1)), parse(mail(2))
ENVELOPE = Envelope("bounce@example.org", ("a@example.net", "b@example.net"), queue_id="4Xq")
FACTS = Facts(ENVELOPE, Client("192.0.2.1"), (Finding("spf:pass"),))
VERDICT = Verdict(6.0, 5.0, (Hit("RULE", 6.0, "A rule", "agenda"),), (Clue("agenda", 0.5),))


@pytest.fixture
def history(tmp_path):
    with closing(History(tmp_path)) as history:
        yield history


def recorder_with(state, *messages, **settings):
    recorder = Recorder(state, HistorySettings(**settings))
    for message in messages:
        recorder.record(message, FACTS, VERDICT, 0.001)
    recorder.flush()
    return recorder


def test_a_verdict_is_found_as_it_was_given(tmp_path, history):
    assert history.find(FIRST.identity) is None
    recorder_with(tmp_path, SECOND, FIRST, SECOND).close()
    record = history.find(FIRST.identity)
    assert (record.spam, record.subject, record.queue_id) == (True, "agenda 1", "4Xq")
    assert record.message_id == "<agenda1@example.org>"
    assert record.recipients == "a@example.net b@example.net"
    assert (record.detail.verdict, record.detail.findings) == (VERDICT, FACTS.findings)


def test_each_row_keeps_its_own_detail_across_runs_and_sections(tmp_path, history):
    recorder = recorder_with(tmp_path, FIRST)
    for number in range(17_000):
        recorder.record(SECOND, FACTS, Verdict(number, 5.0, ()), 0.0)
    recorder.close()
    assert history.find(FIRST.identity).id == 1
    assert history.find(SECOND.identity).score == 16_999
    assert all(history.get(n).detail.verdict.score == n - 2 for n in (2, 65, 66, 67, 17_001))


def test_without_subjects_no_text_of_the_mail_is_kept(tmp_path, history):
    recorder_with(tmp_path, FIRST, subjects=False).close()
    record = history.find(FIRST.identity)
    assert record.subject == ""
    assert record.detail.verdict == Verdict(6.0, 5.0, (Hit("RULE", 6.0, "A rule"),))


def test_without_subjects_it_is_still_known_whose_correction_applied(tmp_path, history):
    corrected = Verdict(8.0, 5.0, (Hit("CORRECTED_SPAM", 8.0, "A near copy", "by ann"),))
    with closing(recorder_with(tmp_path, subjects=False)) as recorder:
        recorder.record(FIRST, FACTS, corrected, 0.0)
    assert history.find(FIRST.identity).detail.verdict == corrected


def test_undecodable_envelope_bytes_lose_no_record(tmp_path, history):
    recorder = recorder_with(tmp_path)
    recorder.record(FIRST, FACTS, VERDICT, 0.0)
    recorder.record(SECOND, Facts(Envelope("\udcff@x", ("\udce9@example.net",))), VERDICT, 0.0)
    recorder.close()
    assert history.count() == 2
    assert history.find(SECOND.identity).recipients == "?@example.net"


def test_a_locked_record_is_written_at_the_next_flush(tmp_path, history):
    recorder = recorder_with(tmp_path, FIRST)
    with closing(sqlite3.connect(tmp_path / "history/history.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        recorder.record(SECOND, FACTS, VERDICT, 0.0)
        recorder.flush()
        assert (history.count(), recorder.problem) == (1, "")
    recorder.flush()
    assert history.count() == 2


def test_old_verdicts_go(tmp_path, history, monkeypatch):
    with monkeypatch.context() as patch:
        then = time.time() - 3 * 86400
        patch.setattr(time, "time", lambda: then)
        recorder_with(tmp_path, FIRST).close()
    recorder_with(tmp_path, SECOND, days=2).close()
    assert history.find(FIRST.identity) is None
    assert history.find(SECOND.identity).detail.verdict == VERDICT


def test_the_record_stays_near_its_size_limit(tmp_path, history):
    for _ in range(60):
        recorder_with(tmp_path, *[FIRST] * 300, max_megabytes=1).close()
    assert history.count() > 2000
    assert (tmp_path / "history/history.db").stat().st_size < 1.2 * 2**20


def test_a_damaged_record_is_begun_anew(tmp_path, history):
    (tmp_path / "history").mkdir()
    (tmp_path / "history/history.db").write_bytes(b"not a database" * 100)
    assert history.find(FIRST.identity) is None
    recorder_with(tmp_path, FIRST).close()
    assert history.find(FIRST.identity).spam


def test_trouble_with_the_disk_is_reported_and_never_raised(tmp_path, history):
    (tmp_path / "history").touch()
    recorder = recorder_with(tmp_path, FIRST)
    assert "history" in recorder.problem
    (tmp_path / "history").unlink()
    recorder.close()
    assert (history.count(), recorder.problem) == (1, "")
