"""A worker: every mail listener, on one event loop, scanning inline."""

import asyncio
import gc
import logging
import signal
import socket
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from itertools import cycle
from typing import Any

from spamfilter.attachments.opener import close_idle_helper, open_files_async
from spamfilter.checks.runner import Checker
from spamfilter.config import Config
from spamfilter.daemon import malloc, quarantine
from spamfilter.daemon.child import GRACE_SECONDS
from spamfilter.daemon.outgoing import make_submissions
from spamfilter.daemon.wiring import make_checker, make_encoder, make_pipeline, make_virus_check
from spamfilter.listeners import lmtp, smtp
from spamfilter.listeners.base import BUDGET
from spamfilter.listeners.milter import outgoing
from spamfilter.listeners.milter import session as milter
from spamfilter.listeners.spamd import session as spamd
from spamfilter.listeners.spamd.logins import Logins
from spamfilter.monitoring import metrics
from spamfilter.pipeline import Pipeline
from spamfilter.quarantine import seal
from spamfilter.quarantine.holding import Holder
from spamfilter.rules.ruleset import Ruleset
from spamfilter.store.history.recorder import Recorder
from spamfilter.store.model_reader import ModelReader
from spamfilter.store.shared_scans import SharedScans
from spamfilter.training.service import Learn
from spamfilter.web.server import make_app, serve_http

log = logging.getLogger(__name__)

# By section of the settings. Each is `await serve(sockets, section, pipeline)`, and what it returns
# has `await drain(seconds)`.
LISTENERS: Mapping[str, Any] = {
    "smtp": smtp.serve,
    "lmtp": lmtp.serve,
    "spamd": spamd.serve,
    "milter": milter.serve,
    "outgoing": outgoing.serve,
}

TICK_SECONDS = 0.5
# A busy worker records its verdicts between ticks too: a whole tick's would hold up mail for 10 ms.
POLLS_PER_TICK, FLUSH_AT = 5, 128
# The scan deadline cannot interrupt a library's C code. A worker whose loop stands still for this
# long is ended by its own alarm, and replaced.
STUCK_SECONDS = 60
# New objects. Scans make no cycles, yet at the usual 700 the collector would search every few.
COLLECT_AFTER = 3000
# Made as the supervisor imports this module, so that every worker inherits the same one.
SHARED_SCANS = SharedScans()


def mail_listeners(config: Config) -> dict[str, Any]:
    """The sections of the settings that take mail, by name."""
    sections = {name: getattr(config, name) for name in LISTENERS}
    return {name: s for name, s in sections.items() if s and getattr(s, "enabled", True)}


@asynccontextmanager
async def work(
    config: Config, ruleset: Ruleset, sockets: Mapping[str, list[socket.socket]], teach: Learn
) -> AsyncIterator[None]:
    """Serves mail until the block ends, then finishes the messages under way."""
    gc.set_threshold(COLLECT_AFTER)
    async with _open_pipeline(config, ruleset) as pipeline, AsyncExitStack() as stack:
        logins = Logins(config.state_dir, pipeline.tables)
        is_on = quarantine.is_on(config)
        holder = Holder(config.state_dir, config.quarantine, pipeline) if is_on else None
        serve = {name: partial(start, holder=holder) for name, start in LISTENERS.items()}
        serve["spamd"] = partial(spamd.serve, teach=teach, logins=logins)
        if config.outgoing:
            submissions = make_submissions(config, pipeline)
            stack.callback(submissions.close)
            serve["outgoing"] = partial(outgoing.serve, submissions=submissions)
            signal.signal(signal.SIGPROF, lambda *_: _watch_scan(pipeline, submissions.pipeline))
            signal.siginterrupt(signal.SIGPROF, False)
        listeners = [
            await serve[name](bound, getattr(config, name), pipeline)
            for name, bound in sockets.items()
        ]
        yield
        timeout = GRACE_SECONDS - 6  # the last flush of the history may wait for 5
        await asyncio.gather(*(listener.drain(timeout) for listener in listeners))


@asynccontextmanager
async def run_http(
    config: Config, ruleset: Ruleset, sockets: list[socket.socket], teach: Learn
) -> AsyncIterator[ModelReader]:
    """The HTTP process, which scans what the API is given just as a worker would."""
    BUDGET.fit_descriptors()
    async with (
        _open_pipeline(config, ruleset) as pipeline,
        serve_http(
            sockets,
            make_app(config, pipeline, teach, quarantine.routes(config)),
            BUDGET.max_connections,
        ),
    ):
        yield pipeline.tables


@asynccontextmanager
async def _open_pipeline(config: Config, ruleset: Ruleset) -> AsyncIterator[Pipeline]:
    """A pipeline with its checks, its history and the timer that enforces its deadline."""
    malloc.keep_freed()
    async with AsyncExitStack() as stack:
        recorder = Recorder(config.state_dir, config.history)
        checker = make_checker(config)
        lookup = checker.facts if checker.checks else None
        own_mail = partial(seal.recognise, config.state_dir)
        encoder = make_encoder(config)
        pipeline = make_pipeline(
            config,
            ruleset,
            lookup=lookup,
            opener=open_files_async,
            virus_check=make_virus_check(config),
            encoder=encoder and encoder.ask_daemon,
            recorder=recorder,
            make_room=malloc.make_room,
            shared=SHARED_SCANS,
            own_mail=own_mail if quarantine.is_in_use(config) else None,
        )
        stack.callback(_update_metrics, pipeline.tables, recorder, checker)
        stack.callback(recorder.close)
        stack.push_async_callback(checker.close)
        stack.callback(asyncio.create_task(_upkeep(pipeline.tables, recorder, checker)).cancel)

        # This timer counts CPU time, so it never wakes an idle worker.
        signal.signal(signal.SIGPROF, lambda *_: _watch_scan(pipeline))
        signal.siginterrupt(signal.SIGPROF, False)
        signal.setitimer(signal.ITIMER_PROF, TICK_SECONDS, TICK_SECONDS)
        yield pipeline


def _watch_scan(*pipelines: Pipeline) -> None:
    # Many slow scans in a row also keep the loop from turning, but then the worker is not stuck.
    if any(pipeline.enforce_deadline() for pipeline in pipelines):
        signal.alarm(STUCK_SECONDS)


async def _upkeep(models: ModelReader, recorder: Recorder, checker: Checker) -> None:
    for poll in cycle(range(POLLS_PER_TICK)):
        signal.alarm(STUCK_SECONDS)
        try:
            if not poll or recorder.waiting >= FLUSH_AT:
                recorder.flush()
            if not poll:
                malloc.give_back()
                close_idle_helper()
                models.refresh()  # so that damage shows before the next message does
                _update_metrics(models, recorder, checker)
        except Exception:  # if this task ended, the alarm would take a sound worker for stuck
            log.exception("fault in a worker's housekeeping")
            await asyncio.sleep(STUCK_SECONDS / 2)
        await asyncio.sleep(TICK_SECONDS / POLLS_PER_TICK)


def _update_metrics(models: ModelReader, recorder: Recorder, checker: Checker) -> None:
    metrics.MODEL_UNREADABLE.set(bool(models.problem))
    metrics.HISTORY_FAILING.set(bool(recorder.problem))
    metrics.HISTORY_DROPPED.follow(recorder.dropped)
    for result in metrics.DNS_LOOKUPS.slots:
        metrics.DNS_LOOKUPS.follow(checker.counts[result], result)
    metrics.DNS_LATE.follow(checker.counts["late"])
    for state in checker.lists:
        metrics.DNS_LIST_SUSPENDED.set(state.working is False, state.name.lower())
