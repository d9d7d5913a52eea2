"""The supervisor's children: forking, stopping, and replacing those that die."""

import logging
import math
import os
import signal
import time
from dataclasses import dataclass
from itertools import count

from spamfilter.daemon import child
from spamfilter.daemon.roles import Plan
from spamfilter.daemon.sockets import Sockets
from spamfilter.monitoring import crashes, metrics

log = logging.getLogger(__name__)

# A death is made good at once. Each further one that follows within STEADY_SECONDS of a start
# doubles the pause. The limit is low because connections wait for a worker meanwhile.
FIRST_PAUSE, LONGEST_PAUSE, STEADY_SECONDS = 0.1, 5.0, 5.0


@dataclass(eq=False)
class Slot:
    """The place of one process, which another takes when it dies."""

    plan: Plan
    role: child.Role
    pid: int = 0  # 0 while vacant
    row: int = 0  # in the metrics
    ready: bool = False
    started: float = 0.0
    pause: float = 0.0
    stopping: bool = False
    due: float = 0.0  # when to fill it if vacant, or to kill its process if dismissed


class ProcessTable:
    def __init__(self, sockets: Sockets) -> None:
        self.slots: list[Slot] = []
        self._sockets = sockets
        self.ready_pipe, self._ready_writer = os.pipe()
        os.set_blocking(self.ready_pipe, False)
        self._lifeline, self._lifeline_writer = os.pipe()

    def add_slots(self, plan: Plan, *, background: bool) -> None:
        for role in plan.roles:
            if role.background == background:
                self.slots += [Slot(plan, role) for _ in range(role.count)]

    def stop(self, plan: Plan | None, grace: float = child.GRACE_SECONDS) -> None:
        """Tells the processes of `plan`, or all of them, to finish and end."""
        for slot in [slot for slot in self.slots if plan in (None, slot.plan)]:
            if not slot.pid:
                self.slots.remove(slot)
            elif not slot.stopping or not grace:
                slot.stopping, slot.ready, slot.due = True, False, time.monotonic() + grace
                os.kill(slot.pid, signal.SIGTERM)

    def read_ready(self) -> None:
        """Notes who has reported ready. Call it when `ready_pipe` is readable."""
        pids = {int(pid) for pid in os.read(self.ready_pipe, 1 << 16).split()}
        for slot in self.slots:
            slot.ready |= slot.pid in pids and not slot.stopping

    def reap(self) -> list[Slot]:
        """Collects the processes that have ended, and returns the slots of those that died."""
        died = []
        for slot in [slot for slot in self.slots if slot.pid]:
            pid, status = os.waitpid(slot.pid, os.WNOHANG)
            if not pid:
                continue
            metrics.close_row(slot.row)
            crashes.blame(slot.row)
            if slot.stopping:
                self.slots.remove(slot)
                continue
            code = os.waitstatus_to_exitcode(status)
            cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
            log.error("%s %d died: %s", slot.role.name, pid, cause)
            metrics.RESTARTS.add(slot.role.name)
            self._clear(slot)
            died.append(slot)
        return died

    def tick(self) -> float | None:
        """Does what is due, and returns the seconds until something next is."""
        for slot in self._waiting():
            if slot.due > time.monotonic():
                continue
            if slot.stopping:
                log.warning("%s %d has not finished, and is killed", slot.role.name, slot.pid)
                os.kill(slot.pid, signal.SIGKILL)
                slot.due = math.inf
                continue
            try:
                self._fork(slot)
            except OSError as error:
                log.error("cannot start a %s process: %s", slot.role.name, error.strerror)
                self._clear(slot)
        due = min((slot.due for slot in self._waiting()), default=math.inf)
        return None if due == math.inf else max(0, due - time.monotonic())

    def _waiting(self) -> list[Slot]:
        leaving = {slot.role.name for slot in self.slots if slot.stopping}
        return [
            slot
            for slot in self.slots
            if slot.stopping
            or not (slot.pid or (slot.role.background and slot.role.name in leaving))
        ]

    def _clear(self, slot: Slot) -> None:
        now = time.monotonic()
        if now - slot.started > STEADY_SECONDS:
            slot.pause = 0
        slot.pid, slot.row, slot.ready, slot.due = 0, 0, False, now + slot.pause
        slot.pause = min(max(2 * slot.pause, FIRST_PAUSE), LONGEST_PAUSE)

    def _fork(self, slot: Slot) -> None:
        slot.started = time.monotonic()
        taken = {other.row for other in self.slots}
        slot.row = next(row for row in count(1) if row not in taken)
        if slot.row >= metrics.ROWS:
            raise BlockingIOError(0, "too many earlier ones are still finishing")
        metrics.open_row(slot.row)
        # Else a signal for the child could run the supervisor's handlers in it.
        signal.pthread_sigmask(signal.SIG_BLOCK, child.SIGNALS)
        try:
            slot.pid = os.fork()
            if not slot.pid:
                os.close(self._lifeline_writer)
                self._sockets.keep(slot.role.sockets, unlink=False)
                metrics.use_row(slot.row)
                crashes.use_row(slot.row)
                child.run(slot.role, self._ready_writer, self._lifeline)
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, child.SIGNALS)
