"""The trainer's time, by which moves are put in order. It never goes back.

It is the machine's, unless that lies before a time that the state already holds: the clock was
stepped back, or another node's is ahead. Then it goes on from there, a little slow, until they
meet.
"""

import math
from collections.abc import Callable

_RATE = 0.9  # so an hour's lead is gone in ten, and no wait is much longer meanwhile


class Clock:
    def __init__(self, wall: Callable[[], float]) -> None:
        self._wall = wall
        self._reading = self._now = wall()

    def __call__(self) -> float:
        """Each time is later than the last."""
        before, self._reading = self._reading, self._wall()
        passed = _RATE * max(0.0, self._reading - before)
        self._now = max(self._reading, math.nextafter(self._now + passed, math.inf))
        return self._now

    def move_past(self, time: float) -> None:
        self._now = max(self(), time)

    @property
    def lead(self) -> float:
        """Seconds by which it is ahead of the machine's clock, and so of a new file's time."""
        return self._now - self._reading
