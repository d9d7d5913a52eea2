"""The trainer's main loop."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

from spamfilter.config import Config
from spamfilter.daemon.stores import open_store
from spamfilter.store import backup, voting
from spamfilter.store.changes import Rank
from spamfilter.training.settings import LearningSettings
from spamfilter.training.trainer import Trainer
from testkit.daemon import wait_until
from testkit.lessons import open_writer, vote
from testkit.mailboxes import ruleset


def test_it_outlasts_a_state_folder_that_cannot_be_entered(tmp_path):
    (obstacle := tmp_path / "state").touch()
    config = Config(state_dir=obstacle)
    trainer = Trainer(config, ruleset(), partial(open_store, config), watch_folders=False)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(trainer.run)
        try:
            wait_until(lambda: running.done() or trainer.publisher.error)
            obstacle.unlink()
            wait_until(lambda: not trainer.publisher.error)
        finally:
            trainer.stop()
        running.result()


def test_an_excluded_mailbox_is_forgotten_again_after_a_restore(tmp_path):
    state, mailbox = tmp_path / "state", "/mail/ann"
    config = Config(state_dir=state, learning=LearningSettings(exclude=(mailbox,)))
    trainer = Trainer(config, ruleset(), partial(open_store, config), watch_folders=False)
    with closing(open_writer(state)) as writer, ThreadPoolExecutor(1) as pool:

        def is_forgotten():
            return mailbox not in writer.ledger.read(voting.sources)

        writer.apply([vote(1, source=mailbox, rank=Rank.PASSIVE)])
        writer.publish()
        backup.back_up(state, tmp_path / "backup")
        assert not is_forgotten()
        pool.submit(trainer.run)
        try:
            wait_until(is_forgotten)
            backup.restore(tmp_path / "backup", state)
            wait_until(is_forgotten)
        finally:
            trainer.stop()
