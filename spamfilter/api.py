"""Scan and learn from Python, in the calling process, with the daemon's settings and state.

The daemon need not be running. If it is, it follows what is learned here, and the other way round.
"""

import os
import threading
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from spamfilter import config as settings
from spamfilter.checks.envelope import described_envelope
from spamfilter.daemon.stores import open_store
from spamfilter.daemon.wiring import open_scanner
from spamfilter.errors import SpamfilterError
from spamfilter.mailfiles import one_message
from spamfilter.training.learner import Learner
from spamfilter.verdict import Hit

__all__ = ["Hit", "Result", "SpamFilter", "SpamfilterError"]


@dataclass(frozen=True)
class Result:
    score: float | None  # None if it was not scanned, and then `unscanned` says why
    threshold: float
    spam: bool
    reject: bool  # the policy would refuse it, were the sender still connected
    tests: tuple[Hit, ...]  # their points add up to the score
    unscanned: str
    message: bytes = field(repr=False)  # as the daemon would hand it on
    categories: tuple[str, ...] = ()


class SpamFilter:
    """Threads may share one, and then take turns. Methods raise SpamfilterError.

    `config` is found as the commands find it. With `dns`, scans make the daemon's lookups.
    """

    def __init__(self, config: str | os.PathLike[str] | None = None, *, dns: bool = False) -> None:
        loaded = settings.load(settings.find(Path(config) if config else None))
        self._turn = threading.Lock()
        self._stack = ExitStack()
        self._pipeline, self._scan = self._stack.enter_context(open_scanner(loaded, dns))
        self._learner = self._stack.enter_context(Learner(loaded, open_store(loaded)))
        self._learner.ruleset = self._pipeline.loaded_rules

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        with self._turn:
            self._stack.close()

    def scan(self, message: bytes, **envelope: Any) -> Result:
        """Nothing is recorded or counted.

        The keywords are client, client_name, helo, mail_from, rcpt_to and login.
        """
        try:
            described = described_envelope(**envelope)
        except ValueError as error:
            raise SpamfilterError(str(error)) from None
        with self._turn:
            outcome = self._scan(_checked(message), described, "python")
        if outcome.deferral:
            raise SpamfilterError(f"{outcome.deferral}: {outcome.failure}")
        verdict = outcome.verdict
        return Result(
            verdict.score if verdict else None,
            outcome.threshold,
            bool(verdict and verdict.spam),
            outcome.reject,
            verdict.hits if verdict else (),
            outcome.failure,
            outcome.stamped,
            outcome.categories,
        )

    def learn(self, message: bytes, *, spam: bool) -> str:
        """Gives `learned`, `relabelled`, `corrected` or `known`."""
        with self._turn:
            outcome = self._learner.teach(_checked(message), spam, "python")
            self._pipeline.tables.refresh()
        return outcome.value

    def forget(self, message: bytes) -> str:
        """Gives `forgotten` or `unknown`."""
        with self._turn:
            outcome = self._learner.forget(_checked(message))
            self._pipeline.tables.refresh()
        return outcome.value


def _checked(message: object) -> bytes:
    if not isinstance(message, bytes | bytearray | memoryview):
        raise TypeError(f"give the message as bytes, not as {type(message).__name__}")
    raw = bytes(message)
    if not raw or raw.isspace():
        raise SpamfilterError("the message is empty")
    return one_message(raw)
