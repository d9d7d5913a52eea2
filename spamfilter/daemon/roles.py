"""What one reading of the settings calls for: its rules, its sockets and its table of processes."""

import os
import socket
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path

from spamfilter import config as settings
from spamfilter.categories import MAX_CATEGORIES
from spamfilter.daemon import gauges, quarantine, state_dir, trainer_service
from spamfilter.daemon.child import Role, serving
from spamfilter.daemon.preload import preload
from spamfilter.daemon.sockets import Sockets
from spamfilter.daemon.wiring import load_ruleset
from spamfilter.daemon.worker import mail_listeners, run_http, work
from spamfilter.listeners import backpressure
from spamfilter.monitoring import metrics
from spamfilter.quarantine.store import Quarantine
from spamfilter.quarantine.upkeep import Upkeep
from spamfilter.settings.yamlfile import YamlFile
from spamfilter.store import filings
from spamfilter.store.ledger import peek
from spamfilter.store.state_files import StateError
from spamfilter.training import service

WORKER = "worker"
_CATEGORY_SERIES = len(metrics.CATEGORIES.slots) + MAX_CATEGORIES


@dataclass(frozen=True, eq=False)
class Plan:
    roles: tuple[Role, ...]
    rules: int
    summary: str
    state_dir: Path

    @property
    def sockets(self) -> list[socket.socket]:
        return [listener for role in self.roles for listener in role.sockets]


def prepare(path: Path | None, sockets: Sockets, running: Plan | None) -> Plan:
    """Does all that can fail on a bad edit, before any running process is touched."""
    config = settings.load(path)
    if running:
        state_dir.check_change(running.state_dir, config.state_dir)

    def listen(name: str) -> list[socket.socket]:
        place = f"{YamlFile.read(path).place(name, 'listen')}: " if path else ""
        address = getattr(config, name).listen
        return sockets.listen(address, f"{place}{name}.listen", config.socket_group)

    mail = {name: listen(name) for name in mail_listeners(config)}
    http = listen("http")
    to_trainer, requests = sockets.pair("trainer")
    teach = partial(service.teach, to_trainer)
    ruleset = load_ruleset(config)
    preload(config, ruleset)
    if config.cluster.redis:
        import_module("spamfilter.cluster.follower")
        import_module("spamfilter.outgoing.sharing")
    metrics.DNS_LIST_SUSPENDED.reserve(
        item if isinstance(item, str) else item.name.lower() for item in config.dns.lists
    )
    _reserve_categories(config)
    workers = config.workers or _cores()
    backpressure.set_limit(workers, backpressure.total_memory())
    web = partial(run_http, config, ruleset, http, teach)
    trainer = partial(trainer_service.run_in_daemon, config, ruleset, requests)
    roles: tuple[Role, ...] = (
        Role(
            WORKER,
            serving(partial(work, config, ruleset, mail, teach)),
            count=workers,
            sockets=[to_trainer, *(listener for bound in mail.values() for listener in bound)],
        ),
        Role("http", serving(partial(gauges.with_gauges, config, web)), 1, [to_trainer, *http]),
        Role("trainer", trainer, sockets=[requests], background=True),
    )
    if quarantine.is_in_use(config):
        upkeep = Upkeep(Quarantine(config.state_dir), quarantine.routes(config), config.quarantine)
        roles += (Role("quarantine", serving(upkeep.running), background=True),)
    if config.model.encoder:
        from spamfilter.encoder.service import run

        encoder = partial(run, config.state_dir, config.model.encoder)
        roles += (Role("encoder", encoder, background=True),)
    addresses = " ".join(f"{name}={getattr(config, name).listen}" for name in [*mail, "http"])
    summary = f"{addresses} workers={workers} rules={len(ruleset.rules)}"
    return Plan(roles, len(ruleset.rules), summary, config.state_dir)


def _reserve_categories(config: settings.Config) -> None:
    """Gives a series to each of the site's categories that is known by now."""
    names = list(map(str, config.learning.category_folders.values()))
    with suppress(StateError):  # the gauges report a ledger that cannot be read
        names += peek(config.state_dir, filings.names) or []
    new = [name for name in dict.fromkeys(names) if name not in metrics.CATEGORIES.slots]
    metrics.CATEGORIES.reserve(new[: _CATEGORY_SERIES - len(metrics.CATEGORIES.slots)])


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
