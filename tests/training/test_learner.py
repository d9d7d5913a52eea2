import os
import time

import pytest

from spamfilter.config import Config
from spamfilter.facts import Facts, Finding
from spamfilter.message.identity import identify
from spamfilter.message.parse import parse
from spamfilter.store import model_reader, replay
from spamfilter.store.changes import Rank
from spamfilter.store.history.recorder import Recorder
from spamfilter.store.settings import HistorySettings
from spamfilter.store.voting import VoteOutcome
from spamfilter.training import bulk, inputs, parallel
from spamfilter.training.learner import Learner
from spamfilter.verdict import Verdict
from testkit.lessons import mail, maildir, same_model


@pytest.fixture
def teacher(tmp_path):
    with Learner(Config(state_dir=tmp_path / "state")) as teacher:
        yield teacher


def record(teacher, raw, score):
    recorder = Recorder(teacher.site.state_dir, HistorySettings())
    recorder.record(parse(raw), Facts(findings=(Finding("spf:fail"),)), Verdict(score, 5, ()), 0)
    recorder.close()


def cast(teacher, raw, spam, *source, **options):
    draft = teacher.draft(raw, spam, *source or ["train"], **options)
    return teacher.writer.apply([teacher.complete(draft)])[0]


def train(teacher, ham=(), spam=(), index=()):
    return bulk.train(teacher, inputs.gather(ham, spam, index))


def test_teaching_against_the_record_is_a_mistake_learned_with_the_scans_findings(teacher):
    record(teacher, mail(1), score=0)
    record(teacher, mail(2), score=9)
    for number in (1, 2):
        cast(teacher, b"Delivered-To: reader@example.net\n" + mail(number), True)
    learned = teacher.learned(identify(mail(1)))
    assert learned.correction
    assert not teacher.learned(identify(mail(2))).correction
    assert teacher.writer.ledger.mistakes() == {"ham": 0, "spam": 1}
    assert replay.sample_at(teacher.writer.ledger, learned.position).findings == ("spf:fail",)


def test_a_forged_verdict_header_makes_no_correction(teacher):
    cast(teacher, b"X-Spam-Flag: YES\n" + mail(1), False)
    assert not teacher.learned(identify(mail(1))).correction


def test_teaching_by_hand_what_the_model_gets_wrong_upgrades_the_lesson_for_good(teacher):
    assert cast(teacher, mail(1), True) == VoteOutcome.LEARNED
    assert teacher.teach(mail(1), True, "http") == VoteOutcome.CORRECTED
    assert cast(teacher, mail(1), True) == VoteOutcome.KNOWN
    assert teacher.learned(identify(mail(1))).correction
    assert teacher.writer.ledger.mistakes() == {"ham": 0, "spam": 0}


def test_an_import_makes_no_corrections_but_a_few_messages_do(teacher, tmp_path):
    assert train(teacher, spam=[maildir(tmp_path / "many", range(20), True)]).corrections == 0
    assert train(teacher, spam=[maildir(tmp_path / "few", [30])]).corrections == 1


def test_forgetting_and_teaching_outlast_a_file_from_the_future(teacher):
    future = time.time() + 1e6
    cast(teacher, mail(1), False, "/box", Rank.PASSIVE, cast=future)
    assert teacher.forget(mail(1)) == VoteOutcome.FORGOTTEN
    assert cast(teacher, mail(1), False, "/box", Rank.PASSIVE, cast=future) == VoteOutcome.VOID
    assert cast(teacher, mail(1), True) == VoteOutcome.LEARNED


def test_a_withdrawn_mailbox_leaves_no_trace(teacher, tmp_path):
    train(teacher, [maildir(tmp_path / "h", range(9))], [maildir(tmp_path / "s", range(9), True)])
    teacher.writer.publish(refit="test")
    before = model_reader.load(teacher.site.state_dir / "tables")[1]
    cast(teacher, mail(50, True), False, "/mail/one/Maildir", Rank.CORRECTION)
    teacher.writer.publish()
    assert teacher.withdraw("/mail/on") == {}
    assert teacher.withdraw("/mail/one/") == {"/mail/one/Maildir": 1}
    assert same_model(teacher.writer.model(), before)


def test_ham_and_spam_are_mixed_evenly(tmp_path):
    ham, spam = maildir(tmp_path / "h", range(6)), maildir(tmp_path / "s", range(2), True)
    labels = [spam for _, spam in inputs.gather([ham], [spam], []).items]
    assert labels == [False, False, True, False, False, False, True, False]


def test_a_message_given_as_both_is_ham(teacher, tmp_path):
    both = maildir(tmp_path / "both", range(12))
    assert train(teacher, [both], [both]).skipped == {"given as ham too": 12}
    assert teacher.counts() == {"ham": 12, "spam": 0}


def test_a_fault_with_one_message_skips_only_it(teacher, tmp_path, monkeypatch):
    examine = teacher.examine
    monkeypatch.setattr(teacher, "examine", lambda raw, _: examine(None if raw == mail(3) else raw))
    assert train(teacher, [maildir(tmp_path / "h", range(12))]).skipped.total() == 1
    assert teacher.counts()["ham"] == 11


def test_the_parallel_map_keeps_order_and_reads_only_a_little_ahead():
    items = iter(range(100_000))
    results = parallel.ordered_map(lambda item: (item * 2, os.getpid()), items)
    assert [next(results)[0] for _ in range(1000)] == list(range(0, 2000, 2))
    assert next(items) < 3000
    results.close()
