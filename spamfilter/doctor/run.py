"""All checks, in order. None sends mail, or talks to an address that the settings do not name."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from spamfilter.config import Config, load
from spamfilter.doctor import (
    attachments,
    clamd,
    cluster,
    encoder,
    files,
    listeners,
    next_hop,
    outgoing,
    quarantine,
    resolver,
)
from spamfilter.doctor.postfix import checks
from spamfilter.doctor.results import Diagnosis, ok, problem
from spamfilter.errors import SpamfilterError

SINGLE_CHECKS = {
    "running": ("Daemon", listeners.check_running),
    "disconnected": ("Postfix", checks.disconnected),
}


def examine_one(path: Path | None, name: str) -> Iterator[tuple[str, Diagnosis]]:
    """The diagnoses of one of the checks that scripts ask for."""
    topic, check = SINGLE_CHECKS[name]
    return ((topic, diagnosis) for diagnosis in check(load(path)))


def examine(path: Path | None) -> Iterator[tuple[str, Diagnosis]]:
    """Each diagnosis with its topic. A check that cannot go on says so, and the rest still run."""
    try:
        config = load(path)
    except SpamfilterError as error:
        yield "Settings", problem(str(error))
        return
    yield "Settings", ok(str(path or "no file, so the defaults apply"))
    health = listeners.ask_daemon(config)
    topics: dict[str, Callable[[Config], Iterator[Diagnosis]]] = {
        "Settings": partial(files.check_secrets, path),
        "Rules": files.check_rules,
        "State": files.check_state,
        "Daemon": partial(listeners.check_daemon, health),
        "Exposure": listeners.check_exposure,
        "Next hop": next_hop.check,
        "Quarantine": quarantine.check,
        "Postfix": checks.check,
        "Outgoing": outgoing.check,
        "Learning": partial(files.check_learning, health is not None),
        "Encoder": encoder.check,
        "Mailboxes": files.check_mailboxes,
        "DNS": resolver.check,
        "Attachments": attachments.check,
        "Viruses": clamd.check,
        "Cluster": cluster.check,
    }
    for topic, check in topics.items():
        try:
            for diagnosis in check(config):
                yield topic, diagnosis
        except SpamfilterError as error:
            yield topic, problem(str(error))
        except OSError as error:
            cure = "Run this as root or as the daemon's user."
            yield topic, problem(f"{error.filename}: {error.strerror}. {cure}")
