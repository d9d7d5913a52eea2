"""What other writers can do while one of them makes the model anew."""

import asyncio
import math
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from spamfilter.config import Config
from spamfilter.models.ensemble import Model
from spamfilter.models.settings import ModelSettings
from spamfilter.store import backup, model_reader
from spamfilter.store.changes import Forget, Withdraw
from spamfilter.store.settings import LedgerSettings
from spamfilter.store.writer import Writer
from spamfilter.training import service
from spamfilter.training.learner import Learner
from testkit.daemon import PATIENCE, wait_until
from testkit.lessons import identity, mail, open_writer, same_model, vote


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
        assert writer.due_in() == 0
        writer.publish()
        assert writer.due_in() == math.inf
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
        assert idle.due_in() <= 1
        idle.publish()
        assert (published(state).spam, idle.due_in()) == (11, math.inf)


def test_a_restore_during_a_rebuild_stands(state, tmp_path):
    backup.back_up(state, tmp_path / "copy")
    change(state, vote(21))
    refit(state, lambda: backup.restore(tmp_path / "copy", state))
    assert published(state).spam == 10


def test_the_desk_takes_corrections_during_its_own_refit(state, monkeypatch):
    """The first correction finds the refit due, and neither it nor the second waits for that."""
    config, real_refit = Config(state_dir=state), Model.refit
    begun, over = threading.Event(), threading.Event()

    def slow_refit(settings, ham, spam, step):
        begun.set()
        while not over.wait(0.01):
            step and step(0)
        return real_refit(settings, ham, spam, step)

    async def correct():
        try:
            for count in (1, 2):
                await asyncio.wait_for(service.teach(door, mail(count), "spam", "http"), 20)
            wait_until(lambda: len(published(state).corrections) == 2, seconds=20)
            assert begun.is_set()
        finally:
            over.set()

    async def attend():
        async with service.attend(config, ruleset, inside, lambda: None):
            await asyncio.to_thread(asyncio.run, correct())

    with Learner(config) as teacher, teacher.writer.ledger.writing():
        ruleset = teacher.ruleset
        teacher.writer.ledger.append_refit(config.model, "test")
    monkeypatch.setattr(Model, "refit", slow_refit)
    door, inside = socket.socketpair(type=socket.SOCK_DGRAM)
    with door, inside:
        asyncio.run(attend())
    assert (published(state).spam, len(published(state).corrections)) == (12, 2)


def test_a_refit_that_teaches_on_the_way_does_not_wait_for_itself(state):
    """As the trainer's does. Without tables, there is no model to judge the lesson by."""
    waiting = [mail(1)]

    @contextmanager
    def progress(total):
        with Learner(Config(state_dir=state)) as aside:
            yield lambda _: waiting and aside.teach(waiting.pop(), True, "http", publish=False)

    def heal():
        with closing(Writer(state, ModelSettings(), LedgerSettings(), progress)) as writer:
            writer.publish()

    (state / "tables").unlink()
    healer = threading.Thread(target=heal, daemon=True)
    healer.start()
    healer.join(PATIENCE)
    assert not healer.is_alive()
    assert (published(state).spam, len(published(state).corrections)) == (11, 1)
