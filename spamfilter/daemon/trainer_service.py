"""The trainer as a child of the daemon, and as a service of its own for the mail's owner.

With `learning.separate_trainer` the service reads the folders, and the daemon's does all the rest.
"""

import logging
import os
import signal
import socket
from functools import partial
from pathlib import Path

from spamfilter import config as settings
from spamfilter.daemon import erasure, sd_notify, state_dir
from spamfilter.daemon.child import Ready
from spamfilter.daemon.stores import open_store
from spamfilter.daemon.wiring import load_ruleset
from spamfilter.errors import SpamfilterError
from spamfilter.rules import merge  # noqa: F401  # now, or a reload might mix two versions
from spamfilter.rules.ruleset import Ruleset
from spamfilter.training.maildirs.watch_loop import BUSY
from spamfilter.training.trainer import NICENESS, Trainer

log = logging.getLogger(__name__)


def run_in_daemon(
    config: settings.Config, ruleset: Ruleset, requests: socket.socket, ready: Ready
) -> None:
    """A `Role.run`."""
    os.nice(NICENESS)
    watch = config.learning.is_set and not config.learning.separate_trainer
    trainer = Trainer(config, ruleset, partial(open_store, config), watch_folders=watch)
    signal.signal(signal.SIGTERM, lambda *_: trainer.stop())
    if config.cluster.redis:
        from spamfilter.cluster import follower

        follower.start(config, trainer.publisher)
    erasure.follow(config)
    ready()
    trainer.run(requests)


def run(path: Path | None) -> None:
    """Until SIGTERM or SIGINT. Raises SpamfilterError if it cannot start."""
    heard: set[int] = set()
    trainer: Trainer | None = None

    def hear(number: int, frame: object) -> None:
        heard.add(number)
        if trainer:
            trainer.stop()

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, hear)
    config = settings.load(path)
    if not config.learning.is_set:
        raise SpamfilterError(
            f"{path or 'the settings'}: there is nothing to watch. Set learning.maildirs, "
            "learning.imap, learning.ham or learning.spam."
        )
    ruleset = load_ruleset(config)
    os.nice(NICENESS)
    while heard <= {signal.SIGHUP}:
        if heard:
            heard.discard(signal.SIGHUP)
            try:
                edited = settings.load(path)
                state_dir.check_change(config.state_dir, edited.state_dir)
                config, ruleset = edited, load_ruleset(edited)
            except SpamfilterError as error:
                log.error("reload failed, so the old settings and rules stay in force: %s", error)
        trainer = Trainer(config, ruleset, partial(open_store, config), watch_folders=True)
        if trainer.folders and not trainer.folders.claim():
            raise SpamfilterError(f"{config.state_dir}: {BUSY}")
        log.info("the trainer is ready")
        sd_notify.ready("Watching the folders")
        if heard:
            trainer.stop()
        trainer.run()
