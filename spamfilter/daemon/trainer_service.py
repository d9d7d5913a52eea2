"""The trainer as a service of its own, with its own signals and reloads."""

import logging
import os
import signal
from pathlib import Path

from spamfilter import config as settings
from spamfilter.daemon import sd_notify, state_dir
from spamfilter.daemon.wiring import load_ruleset
from spamfilter.errors import SpamfilterError
from spamfilter.rules import merge  # noqa: F401  # now, or a reload might mix two versions
from spamfilter.training.maildirs.trainer import BUSY, NICENESS, Trainer

log = logging.getLogger(__name__)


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
            "learning.ham or learning.spam."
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
        trainer = Trainer(config, ruleset)
        if not trainer.claim():
            raise SpamfilterError(f"{config.state_dir}: {BUSY}")
        log.info("the trainer is ready")
        sd_notify.ready("Watching the folders")
        if heard:
            trainer.stop()
        trainer.run()
