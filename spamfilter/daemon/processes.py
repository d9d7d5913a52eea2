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
# doubles the pause. The ceiling is low because connections wait for a worker meanwhile.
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
    dismissed: bool = False
    due: float = 0.0  # when to fill it if vacant, or to kill its process if dismissed


class ProcessTable:
    def __init__(self, sockets: Sockets) -> None:
        self.posts: list[Slot] = []
        self._sockets = sockets
        self.ready_pipe, self._ready_writer = os.pipe()
        os.set_blocking(self.ready_pipe, False)
        self._lifeline, self._lifeline_writer = os.pipe()

    def open_posts(self, plan: Plan, *, background: bool) -> None:
        for role in plan.roles:
            if role.background == background:
                self.posts += [Slot(plan, role) for _ in range(role.count)]

    def dismiss(self, plan: Plan | None, grace: float = child.GRACE_SECONDS) -> None:
        """Tells the processes of `plan`, or all of them, to finish and end."""
        for post in [post for post in self.posts if plan in (None, post.plan)]:
            if not post.pid:
                self.posts.remove(post)
            elif not post.dismissed or not grace:
                post.dismissed, post.ready, post.due = True, False, time.monotonic() + grace
                os.kill(post.pid, signal.SIGTERM)

    def hear(self) -> None:
        """Notes who has reported ready. Call it when `ready_pipe` is readable."""
        pids = {int(pid) for pid in os.read(self.ready_pipe, 1 << 16).split()}
        for post in self.posts:
            post.ready |= post.pid in pids and not post.dismissed

    def reap(self) -> list[Slot]:
        """Collects the processes that have ended, and returns the posts of those that died."""
        vacated = []
        for post in [post for post in self.posts if post.pid]:
            pid, status = os.waitpid(post.pid, os.WNOHANG)
            if not pid:
                continue
            metrics.close_row(post.row)
            crashes.blame(post.row)
            if post.dismissed:
                self.posts.remove(post)
                continue
            code = os.waitstatus_to_exitcode(status)
            cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
            log.error("%s %d died: %s", post.role.name, pid, cause)
            metrics.RESTARTS.add(post.role.name)
            self._vacate(post)
            vacated.append(post)
        return vacated

    def tend(self) -> float | None:
        """Does what is due, and returns the seconds until something next is."""
        for post in self._waiting():
            if post.due > time.monotonic():
                continue
            if post.dismissed:
                log.warning("%s %d has not finished, and is killed", post.role.name, post.pid)
                os.kill(post.pid, signal.SIGKILL)
                post.due = math.inf
                continue
            try:
                self._fork(post)
            except OSError as error:
                log.error("cannot start a %s process: %s", post.role.name, error.strerror)
                self._vacate(post)
        due = min((post.due for post in self._waiting()), default=math.inf)
        return None if due == math.inf else max(0, due - time.monotonic())

    def _waiting(self) -> list[Slot]:
        leaving = {post.role.name for post in self.posts if post.dismissed}
        return [
            post
            for post in self.posts
            if post.dismissed
            or not (post.pid or (post.role.background and post.role.name in leaving))
        ]

    def _vacate(self, post: Slot) -> None:
        now = time.monotonic()
        if now - post.started > STEADY_SECONDS:
            post.pause = 0
        post.pid, post.row, post.ready, post.due = 0, 0, False, now + post.pause
        post.pause = min(max(2 * post.pause, FIRST_PAUSE), LONGEST_PAUSE)

    def _fork(self, post: Slot) -> None:
        post.started = time.monotonic()
        taken = {other.row for other in self.posts}
        post.row = next(row for row in count(1) if row not in taken)
        if post.row >= metrics.ROWS:
            raise BlockingIOError(0, "too many earlier ones are still finishing")
        metrics.open_row(post.row)
        # Else a signal for the child could run the supervisor's handlers in it.
        signal.pthread_sigmask(signal.SIG_BLOCK, child.SIGNALS)
        try:
            post.pid = os.fork()
            if not post.pid:
                os.close(self._lifeline_writer)
                self._sockets.keep(post.role.sockets, unlink=False)
                metrics.use_row(post.row)
                crashes.use_row(post.row)
                child.live(post.role, self._ready_writer, self._lifeline)
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, child.SIGNALS)
