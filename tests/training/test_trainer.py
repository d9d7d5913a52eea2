"""The trainer's main loop."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from spamfilter.config import Config
from spamfilter.daemon.stores import open_store
from spamfilter.training.trainer import Trainer
from testkit.daemon import wait_until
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
