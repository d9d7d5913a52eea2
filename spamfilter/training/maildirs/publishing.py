"""When the trainer writes the tables: at once for a correction, and sparingly for the rest."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from spamfilter.cluster.writers import open_writer
from spamfilter.store.ledger import Ledger
from spamfilter.training.learner import LearnerSettings

_GAP = 0.5  # seconds between two writes, however urgent
_LOOK_EVERY = 2.0  # for damage, and for what other writers have left
_IMPORT_GAP = 60.0
# Passive lessons wait for the writer's own delay, unless they are this share of the model.
_NOTABLE = 0.01


class Publisher:
    """`meanwhile` is called several times a second during a refit, which can take minutes."""

    def __init__(self, site: LearnerSettings, meanwhile: Callable[[], None]) -> None:
        self.urgent = False  # set when a person has taught something
        self.wanted = False  # set to publish as soon as no more files are waiting
        self.unpublished = 0  # lessons
        self._writer = open_writer(site, self._progress)
        self._meanwhile = meanwhile
        self._last = self._next_look = 0.0

    def close(self) -> None:
        self._writer.close()

    def is_pressing(self) -> bool:
        """Whether `tend` should come before any other work."""
        return self.urgent and time.monotonic() >= self._last + _GAP

    def tend(self, importing: bool, learned: int) -> None:
        """Publishes if it is time to. `learned` is the number of lessons in force."""
        now = time.monotonic()
        if now < self._last + _GAP:
            return
        if importing:
            due = self.urgent or now > self._last + _IMPORT_GAP or self._writer.is_cluttered()
        else:
            due = self.urgent or self.wanted or self.unpublished > _NOTABLE * learned
        if not due and now >= self._next_look:
            self._next_look = now + _LOOK_EVERY
            due = self._writer.due_in() == 0
        if due:
            self.urgent, self.unpublished, self.wanted = False, 0, importing
            self._writer.publish(interim=True)  # first, as a correction must not wait for a refit
            if not importing and self._writer.model().wants_refit:
                self._writer.publish(refit="order")
            self._last = time.monotonic()
        elif importing:
            self._writer.model()  # kept up, so that a correction has little to wait for

    def finish(self) -> None:
        """Publishes what is left, without starting on a refit."""
        if self.urgent or self.unpublished:
            self._writer.publish(interim=True)

    def interject(self, ledger: Ledger) -> None:
        """During a refit, has scans follow the lessons since its start."""
        self.urgent &= not self._writer.interject(ledger)

    @contextmanager
    def _progress(self, total: int) -> Iterator[Callable[[int], None]]:
        next_call = time.monotonic() + _GAP

        def step(done: int) -> None:
            nonlocal next_call
            if time.monotonic() >= next_call:
                self._meanwhile()
                next_call = time.monotonic() + _GAP / 2

        yield step
