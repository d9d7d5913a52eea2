"""Checks that mail can be held, and that a release has somewhere to go."""

from collections.abc import Iterator

from spamfilter.config import Config
from spamfilter.daemon.quarantine import is_in_use, is_on, routes
from spamfilter.daemon.worker import mail_listeners
from spamfilter.doctor.listeners import TIMEOUT_SECONDS
from spamfilter.doctor.results import Diagnosis, note, ok, problem
from spamfilter.quarantine import sending
from spamfilter.quarantine.report import report
from spamfilter.quarantine.store import Quarantine


def check(config: Config) -> Iterator[Diagnosis]:
    if not is_in_use(config):
        return
    quarantine = Quarantine(config.state_dir)
    state = report(quarantine, config.quarantine, quarantine.usage())
    ways = {held.via for held in quarantine.messages()}
    problems = [*state.problems, *map(str, quarantine.damaged)]
    yield from map(problem, problems) if problems else [ok(str(state))]
    if is_on(config):
        listeners = mail_listeners(config)
        ways |= listeners.keys() - {"spamd", "outgoing"}
        if "spamd" in listeners:
            yield note("Mail that comes by spamd cannot be held, so it is only flagged.")
    for route in dict.fromkeys(map(routes(config), sorted(ways))):
        sending.greet(route, TIMEOUT_SECONDS)
        yield ok(f"Releases go to {route.relay.next_hop}")
