"""Keeps the gauges of the state and the trainer, from the HTTP process.

The trainer may be another service, so all that is known of it is its heartbeat.
"""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path

from spamfilter.checks.antivirus.clamd_check import watch_clamd
from spamfilter.config import Config
from spamfilter.daemon.next_hops import watch_next_hops
from spamfilter.daemon.outgoing import watch_logins
from spamfilter.monitoring import metrics
from spamfilter.store import state_files, status
from spamfilter.store.ledger import peek
from spamfilter.store.model_reader import ModelReader
from spamfilter.training import heartbeat

log = logging.getLogger(__name__)

_TICK_SECONDS = 1.0


@asynccontextmanager
async def with_gauges(
    config: Config, service: Callable[[], AbstractAsyncContextManager[ModelReader]]
) -> AsyncIterator[None]:
    """Runs while `service` does."""
    async with service() as model:
        task = asyncio.create_task(_watch(config, model))
        clamd = asyncio.create_task(watch_clamd(config.antivirus))
        logins = asyncio.create_task(watch_logins(config))
        hops = asyncio.create_task(watch_next_hops(config))
        yield
        hops.cancel()
        logins.cancel()
        task.cancel()
        clamd.cancel()


async def _watch(config: Config, model: ModelReader) -> None:
    started = time.time()
    logged: list[str] = []
    failing = False
    while True:
        try:
            # In a thread, since the ledger may be busy and /healthz must still answer.
            troubles = await asyncio.to_thread(_set_gauges, config, started, model)
            failing = False
        except Exception:  # or the task would end unseen, and the gauges stand still for good
            if not failing:
                log.exception("fault in keeping the gauges")
            troubles, failing = logged, True
        if troubles and not logged:
            log.warning("%s", " ".join(troubles))
        elif logged and not troubles:
            log.info("the state can be written again")
        logged = troubles
        await asyncio.sleep(_TICK_SECONDS)


def _set_gauges(config: Config, started: float, model: ModelReader) -> list[str]:
    """Returns what keeps the model file from being written."""
    beat = (config.learning.is_set and heartbeat.read(config.state_dir)) or heartbeat.Heartbeat(0.0)
    silent = time.time() - max(beat.time, started) > heartbeat.STALLED_SECONDS
    metrics.TRAINER_HEARTBEAT.set(beat.time)
    metrics.TRAINER_STALLED.set(config.learning.is_set and silent)
    metrics.TRAINER_FAILING.set(bool(beat.problem))
    metrics.TRAINER_WAITING.set(beat.waiting)
    metrics.FOLDERS_UNREADABLE.set(beat.troubles)
    no_room = status.lack_of_room(config.state_dir, config.model)
    metrics.DISK_FULL.set(beat.disk_full or bool(no_room))
    return list(filter(None, [no_room, _check_ledger(config.state_dir, model)]))


def _check_ledger(state_dir: Path, model: ModelReader) -> str:
    """Returns why it cannot be read."""
    problem, outdated = "", None
    try:
        outdated = peek(state_dir, lambda it: status.is_outdated(it, model.position))
    except state_files.StateError as error:
        problem = "" if state_files.is_busy(error) else str(error)
    metrics.LEDGER_UNREADABLE.set(bool(problem))
    metrics.MODEL_OUTDATED.set(bool(outdated) and not model.problem)
    return problem
