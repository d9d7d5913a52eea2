"""Looking after learning from within the daemon: the state's gauges, and healing the tables.

The trainer may be another service, so all that is known of it is its pulse.
"""

import asyncio
import logging
import os
import socket
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, closing, suppress
from pathlib import Path

from spamfilter.cluster.writers import open_writer
from spamfilter.config import Config
from spamfilter.daemon.child import Ready
from spamfilter.errors import SpamfilterError
from spamfilter.monitoring import metrics
from spamfilter.store import state_files, status
from spamfilter.store.ledger import peek
from spamfilter.store.model_reader import ModelReader
from spamfilter.training import heartbeat

log = logging.getLogger(__name__)

_TICK_SECONDS = 1.0
_HEAL_AGAIN_SECONDS = 30.0  # at most: the pause doubles for as long as healing does not help


@asynccontextmanager
async def beside(
    config: Config,
    bell: socket.socket,
    service: Callable[[], AbstractAsyncContextManager[ModelReader]],
) -> AsyncIterator[None]:
    """Runs while `service` does. A datagram sent to `bell` calls for `heal`."""
    async with service() as tables:
        task = asyncio.create_task(_take_care(config, bell, tables))
        yield
        task.cancel()


def heal(config: Config, bell: socket.socket, ready: Ready) -> None:
    """A `Role.run` that brings the tables up to date, once for all the calls that are waiting."""
    with suppress(BlockingIOError):
        while bell.recv(1):
            pass
    ready()
    try:
        if any(
            os.path.exists(config.state_dir / name)
            for name in (state_files.LEDGER, state_files.TABLES)
        ):
            with closing(open_writer(config)) as writer:
                writer.publish()
    except SpamfilterError as error:
        log.error("the tables cannot be brought up to date: %s", error)


async def _take_care(config: Config, bell: socket.socket, tables: ModelReader) -> None:
    started, next_healing, pause = time.time(), 0.0, _TICK_SECONDS
    # Once at the start too, since the tables may be those of other `model` settings.
    unchecked = not config.learning.is_set
    told: list[str] = []
    while True:
        # In a thread, since the ledger may be busy and /healthz must still answer.
        troubles = await asyncio.to_thread(_set_gauges, config, started, tables)
        if troubles and not told:
            log.warning("%s", " ".join(troubles))
        elif told and not troubles:
            log.info("the state can be written again")
            unchecked = True  # what was taught meanwhile is not yet in force
        told = troubles
        wanted = unchecked or metrics.MODEL_UNREADABLE.read() or metrics.MODEL_OUTDATED.read()
        if not wanted:
            next_healing, pause = 0.0, _TICK_SECONDS
        due = unchecked or time.monotonic() >= next_healing
        if wanted and due and not heartbeat.is_running(config.state_dir):
            with suppress(OSError):  # calls are waiting already, or the daemon is stopping
                bell.send(b".")
            pause = min(2 * pause, _HEAL_AGAIN_SECONDS)
            next_healing = time.monotonic() + pause
            unchecked = False
        await asyncio.sleep(_TICK_SECONDS)


def _set_gauges(config: Config, started: float, tables: ModelReader) -> list[str]:
    """Returns what keeps the tables from being written."""
    beat = (config.learning.is_set and heartbeat.read(config.state_dir)) or heartbeat.Heartbeat(0.0)
    silent = time.time() - max(beat.time, started) > heartbeat.STALLED_SECONDS
    metrics.TRAINER_HEARTBEAT.set(beat.time)
    metrics.TRAINER_STALLED.set(config.learning.is_set and silent)
    metrics.TRAINER_FAILING.set(bool(beat.problem))
    metrics.TRAINER_WAITING.set(beat.waiting)
    metrics.FOLDERS_UNREADABLE.set(beat.troubles)
    no_room = status.lack_of_room(config.state_dir, config.model)
    metrics.DISK_FULL.set(beat.disk_full or bool(no_room))
    return list(filter(None, [no_room, _check_ledger(config.state_dir, tables)]))


def _check_ledger(state_dir: Path, tables: ModelReader) -> str:
    """Returns why it cannot be read."""
    problem, outdated = "", None
    try:
        outdated = peek(state_dir, lambda it: status.is_outdated(it, tables.position))
    except state_files.StateError as error:
        problem = "" if state_files.is_busy(error) else str(error)
    metrics.LEDGER_UNREADABLE.set(bool(problem))
    metrics.MODEL_OUTDATED.set(bool(outdated) and not tables.problem)
    return problem
