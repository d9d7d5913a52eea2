"""What the settings mean for outgoing mail: its checks in a worker, its upkeep and its status."""

import asyncio
from contextlib import closing, suppress
from itertools import count

from msgspec import Struct

from spamfilter.attachments.opener import open_files_async
from spamfilter.config import Config
from spamfilter.daemon import malloc
from spamfilter.daemon.wiring import make_encoder, make_virus_check
from spamfilter.monitoring import metrics
from spamfilter.outgoing.logins import Logins
from spamfilter.outgoing.settings import OutgoingSettings
from spamfilter.outgoing.store import Login
from spamfilter.outgoing.submissions import Submissions, make_pipeline
from spamfilter.pipeline import Pipeline
from spamfilter.store.state_files import StateError

_TICK_SECONDS = 1.0
_TICKS_PER_EXPIRY = 600


class OutgoingReport(Struct, frozen=True):
    stopped: list[Login]
    problems: list[str]

    def __str__(self) -> str:
        return f"limits are on, and {len(self.stopped):,} of the logins are stopped"


def open_logins(config: Config) -> Logins:
    return Logins(config.state_dir, config.outgoing or OutgoingSettings(), config.cluster)


def make_submissions(config: Config, incoming: Pipeline) -> Submissions:
    assert config.outgoing
    encoder = make_encoder(config)
    pipeline = make_pipeline(
        incoming.ruleset,
        incoming.tables,
        config.outgoing,
        rules_from=incoming,
        opener=open_files_async,
        virus_check=make_virus_check(config),
        encoder=encoder and encoder.ask_daemon,
        make_room=malloc.make_room,
    )
    return Submissions(pipeline, open_logins(config), config.senders, config.log.addresses)


def read_outgoing(config: Config) -> OutgoingReport | None:
    if not config.outgoing:
        return None
    try:
        with closing(open_logins(config)) as logins:
            stopped = logins.list(stopped=True)
    except StateError as error:
        return OutgoingReport([], [f"outgoing mail has no limits: {error}"])
    return OutgoingReport(stopped, [_advice(login) for login in stopped])


def _advice(login: Login) -> str:
    lift = "run `spamfilter outgoing lift` with that name"
    if login.state == "suspended":
        return f"the login {login.login} is suspended for spam. Change its password, then {lift}."
    return (
        f"the login {login.login} has tried to pass {login.recipients_per_hour:,} recipients an "
        f"hour. If that is its owner's mail, raise its limit in outgoing.logins, or {lift}."
    )


async def watch_logins(config: Config) -> None:
    """Keeps the gauge, follows the cluster while no mail comes, and removes old counts."""
    if not config.outgoing:
        return
    logins = open_logins(config)
    for tick in count():
        with suppress(StateError):  # the workers and `status` report it
            stopped = await asyncio.to_thread(logins.list, stopped=True)
            metrics.OUTGOING_STOPPED.set(len(stopped))
            if not tick % _TICKS_PER_EXPIRY:
                await asyncio.to_thread(logins.expire)
        await asyncio.sleep(_TICK_SECONDS)
