"""What other writers can do while one of them makes the model anew."""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial

import pytest

from spamfilter.config import Config
from spamfilter.daemon.stores import open_store
from spamfilter.models.settings import ModelSettings
from spamfilter.store import backup, model_reader
from spamfilter.store.changes import Forget, Withdraw
from spamfilter.store.settings import LedgerSettings
from spamfilter.store.state_files import REBUILD_LOCK, is_locked
from spamfilter.store.writer import Writer
from spamfilter.training import service
from spamfilter.training.learner import Learner
from spamfilter.training.trainer import Trainer
from testkit.daemon import PATIENCE, wait_until
from testkit.lessons import held_rebuild, identity, mail, open_writer, same_model, vote
from testkit.mailboxes import ruleset


@pytest.fixture
def state(tmp_path):
    with closing(open_writer(tmp_path / "state")) as writer:
        writer.apply(map(vote, range(20)))
        writer.publish()
    return tmp_path / "state"


def published(state):
    return model_reader.load(state / "tables")[1]


def refit(state, meanwhile, job=Writer.rebuild):
    """The first refit of `job` stands still until `meanwhile` has ended in another thread."""
    waiting = [meanwhile]

    @contextmanager
    def progress(total):
        yield lambda _: waiting and pool.submit(waiting.pop()).result(PATIENCE)

    writer = Writer(state, ModelSettings(), LedgerSettings(), progress)
    with ThreadPoolExecutor() as pool, closing(writer):
        job(writer)
    assert not waiting


def change(state, *changes):
    with closing(open_writer(state)) as writer:
        writer.apply(changes)
        assert writer.lag().changes
        writer.publish()
        assert not writer.lag().changes
    return published(state).ham, published(state).spam


def withdraw(writer):
    writer.apply([vote(41, source="other"), Withdraw("other", 1e9)])
    writer.publish()


@pytest.mark.parametrize("job", [Writer.rebuild, withdraw])
def test_a_correction_is_in_force_during_a_refit_and_after_it(state, job):
    def correct():
        for count in (1, 2):
            with Learner(Config(state_dir=state)) as teacher:
                teacher.teach(mail(count), True, "http")
            assert (published(state).spam, len(published(state).corrections)) == (10 + count, count)

    refit(state, correct, job)
    assert (published(state).spam, len(published(state).corrections)) == (12, 2)


def test_each_lesson_counts_once_and_the_result_is_that_of_the_log(state, tmp_path):
    def teach():
        assert change(state, vote(21)) == (10, 11)
        assert change(state, Forget(identity(2), 99), vote(23)) == (9, 12)
        backup.back_up(state, tmp_path / "copy")
        assert change(state, vote(21, False, time=99), Forget(identity(21), 100)) == (9, 11)

    refit(state, teach)
    backup.restore(tmp_path / "copy", tmp_path / "elsewhere")
    with closing(open_writer(tmp_path / "elsewhere")) as restored:
        restored.apply([vote(21, False, time=99), Forget(identity(21), 100)])
        restored.publish()
        assert same_model(restored.model(), published(state))


def test_a_rebuild_that_is_killed_loses_no_correction_and_is_taken_up(state):
    def teach_and_kill():
        change(state, vote(21))
        raise KeyboardInterrupt

    with closing(open_writer(state)) as idle:
        idle.publish()
        with pytest.raises(KeyboardInterrupt):
            refit(state, teach_and_kill)
        assert published(state).spam == 11
        assert idle.lag().rebuild_due and not idle.lag().rebuilding
        idle.publish()
        assert (published(state).spam, idle.lag().rebuild_due) == (11, False)


def test_a_restore_during_a_rebuild_stands(state, tmp_path):
    backup.back_up(state, tmp_path / "copy")
    change(state, vote(21))
    refit(state, lambda: backup.restore(tmp_path / "copy", state))
    assert published(state).spam == 10


@pytest.mark.parametrize("model_file", ["kept", "lost"])
def test_the_trainer_takes_corrections_during_its_own_rebuild(state, monkeypatch, model_file):
    """Without a model file they are still answered, and come into force with the rebuild."""
    config = Config(state_dir=state)
    with Learner(config) as learner, learner.writer.ledger.writing():
        learner.writer.ledger.append_rebuild(config.model, "test")
    if model_file == "lost":
        (state / "tables").unlink()
    trainer = Trainer(config, ruleset(), partial(open_store, config), watch_folders=False)
    ours, requests = socket.socketpair(type=socket.SOCK_DGRAM)

    def in_force():
        return (state / "tables").exists() and len(published(state).corrections) == 2

    with ours, requests, ThreadPoolExecutor() as pool:
        try:
            with held_rebuild(monkeypatch) as begun:
                running = pool.submit(trainer.run, requests)
                wait_until(begun.is_set)
                for count in (1, 2):
                    asyncio.run(service.teach(ours, mail(count), "spam", "http"))
                wait_until(lambda: model_file == "lost" or in_force())
            wait_until(lambda: in_force() and not is_locked(state / REBUILD_LOCK))
        finally:
            trainer.stop()
    running.result()
    assert published(state).spam == 12
