"""The first process of `serve`: it starts, reloads and stops the others, and handles no mail.

A reload starts a whole new set of processes beside the old one, on the same sockets. Only when all
of them are serving are the old ones told to finish, so a reload that fails changes nothing.
"""

import gc
import logging
import os
import select
import signal
import time
from pathlib import Path

from spamfilter import __version__, config
from spamfilter.daemon import malloc, sd_notify, state_dir
from spamfilter.daemon.child import SIGNALS
from spamfilter.daemon.processes import ProcessTable
from spamfilter.daemon.roles import WORKER, Plan, prepare
from spamfilter.daemon.sockets import Sockets
from spamfilter.errors import SpamfilterError
from spamfilter.monitoring import crashes, metrics

log = logging.getLogger(__name__)


class Supervisor:
    def __init__(self, config_path: Path | None) -> None:
        self._config_path = config_path
        self._sockets = Sockets()
        self._processes = ProcessTable(self._sockets)
        self._current: Plan | None = None
        self._coming: Plan | None = None
        self._reload_wanted = self._stopping = False
        self._failure = ""

    def run(self) -> None:
        """Serves until SIGTERM or SIGINT. Raises SpamfilterError if it cannot start."""
        signals = _signal_pipe()
        metrics.share()
        crashes.share()
        metrics.STARTED.set(time.time())
        try:
            self._begin()
            while self._processes.slots:
                timeout = self._processes.tick()
                readable = select.select([signals, self._processes.ready_pipe], [], [], timeout)[0]
                if self._processes.ready_pipe in readable:
                    self._processes.read_ready()
                if signals in readable:
                    self._handle_signals(os.read(signals, 4096))
                self._advance()
        finally:
            self._sockets.keep([])
        if self._failure:
            raise SpamfilterError(self._failure)
        log.info("stopped")

    def _handle_signals(self, signals: bytes) -> None:
        if signal.SIGINT in signals and self._stopping:
            self._processes.stop(None, grace=0)
        elif not self._stopping and (signal.SIGTERM in signals or signal.SIGINT in signals):
            log.info("stopping once the mail in hand is finished")
            self._stop()
        self._reload_wanted |= signal.SIGHUP in signals

    def _advance(self) -> None:
        for slot in self._processes.reap():
            if slot.plan is self._coming:
                self._abandon(f"a new {slot.role.name} process could not start: see above")
        slots = self._processes.slots
        if self._coming and all(slot.ready for slot in slots if slot.plan is self._coming):
            self._take_over(self._coming)
        self._set_gauges()
        if self._reload_wanted and not self._coming and not self._stopping:
            self._reload()

    def _begin(self) -> None:
        # A file that has appeared since the start is taken up. One that has gone is an error.
        self._config_path = self._config_path or config.find(None)
        gc.unfreeze()
        plan = prepare(self._config_path, self._sockets, self._current)
        for metric in (metrics.PROCESSES, metrics.RESTARTS):
            metric.reserve(role.name for role in plan.roles)
        malloc.settle()
        self._coming = plan
        self._processes.add_slots(plan, background=False)

    def _reload(self) -> None:
        self._reload_wanted = False
        sd_notify.reloading()
        try:
            self._begin()
        except (SpamfilterError, OSError) as error:
            self._abandon(str(error))
        except Exception as error:  # not even a fault of ours in reading an edit may stop mail
            log.exception("fault in the reload")
            self._abandon(repr(error))

    def _take_over(self, plan: Plan) -> None:
        old, self._current, self._coming = self._current, plan, None
        if old:
            self._processes.stop(old)
            metrics.RELOADS.add("done")
        if not old or old.state_dir != plan.state_dir:
            state_dir.announce(plan.state_dir)
        self._sockets.keep(plan.sockets)
        self._processes.add_slots(plan, background=True)
        metrics.RELOAD_FAILED.set(False)
        metrics.RULES.set(plan.rules)
        self._set_gauges()
        log.info(
            "%s: %s", "reloaded" if old else f"spamfilter {__version__} is ready", plan.summary
        )
        sd_notify.ready(plan.summary)

    def _abandon(self, cause: str) -> None:
        if not self._current:
            self._failure = cause
            self._stop()
            return
        if self._coming:
            self._processes.stop(self._coming)
            self._coming = None
        self._sockets.keep(self._current.sockets)
        metrics.RELOADS.add("failed")
        metrics.RELOAD_FAILED.set(True)
        log.error("reload failed, so the old settings and rules stay in force: %s", cause)
        sd_notify.ready(f"Running on the old settings: {cause}")

    def _stop(self) -> None:
        self._stopping, self._coming = True, None
        metrics.READY.set(False)
        sd_notify.stopping()
        # Closed now, so that a client is refused at once and a new daemon can bind.
        self._sockets.keep([])
        self._processes.stop(None)

    def _set_gauges(self) -> None:
        up = [p.role.name for p in self._processes.slots if p.ready and p.plan is self._current]
        for name in metrics.PROCESSES.slots:
            metrics.PROCESSES.set(up.count(name), name)
        metrics.READY.set(WORKER in up)


def _signal_pipe() -> int:
    """A pipe that gets the number of each signal, so that the loop handles them between steps."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer)
    for number in SIGNALS:
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, SIGNALS)
    return reader
