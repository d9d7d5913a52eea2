"""Asks Redis how the nodes stand."""

from collections.abc import Iterator

from spamfilter.cluster.report import describe
from spamfilter.config import Config
from spamfilter.doctor.results import Diagnosis, note, ok, problem


def check(config: Config) -> Iterator[Diagnosis]:
    if not config.cluster.redis:
        return
    from spamfilter.cluster.status import survey  # the Redis client is slow to import

    report = survey(config)
    for node in report.nodes if report.reachable else ():
        yield (ok if node.state == "in step" else note)(describe(node))
    yield from map(problem, report.problems)
