"""Greets a next hop when mail cannot tell how it is: at the start, and after it has failed."""

import asyncio
import time
from contextlib import closing

from spamfilter.config import Config
from spamfilter.daemon.worker import mail_listeners
from spamfilter.listeners.proxy import PROBE_SECONDS
from spamfilter.listeners.settings import SmtpSettings
from spamfilter.relay.client import HopError
from spamfilter.relay.health import NEXT_HOPS, HopHealth
from spamfilter.relay.pool import Pool
from spamfilter.store.history.records import History

_PAUSE_SECONDS = 2.0
# A server that broke off may be on its way down. After this long, it is left to the next message.
_SUSPECT_SECONDS = 30.0


async def watch_next_hops(config: Config) -> None:
    listeners = mail_listeners(config)
    async with asyncio.TaskGroup() as tasks:
        for name, health in NEXT_HOPS.items():
            if name in listeners:
                pool = Pool(listeners[name], name == "lmtp", lambda cause: None)
                tasks.create_task(_watch(pool, health, name == "lmtp" or _uses_smtp(config)))
            else:
                health.note_success()


def _uses_smtp(config: Config) -> bool:
    """That listener is on by default, even at a site whose mail takes another way."""
    if config.smtp.next_hop != SmtpSettings().next_hop:
        return True
    with closing(History(config.state_dir)) as history:
        return not (config.lmtp or config.milter) and history.has_deliveries()


async def _watch(pool: Pool, health: HopHealth, at_start: bool) -> None:
    while True:
        if at_start or health.unreachable or time.time() - health.failed < _SUSPECT_SECONDS:
            try:
                (await pool.connect(time.monotonic() + PROBE_SECONDS)).quit()
                health.note_connection()
            except (OSError, HopError):
                health.note_failure(unreachable=True)
        at_start = False
        await asyncio.sleep(_PAUSE_SECONDS)
