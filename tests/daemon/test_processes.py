import select
import signal
import time
from pathlib import Path

import pytest

from spamfilter.daemon.child import Role
from spamfilter.daemon.processes import LONGEST_PAUSE, ProcessTable
from spamfilter.daemon.roles import Plan
from spamfilter.daemon.sockets import Sockets
from spamfilter.monitoring import metrics
from testkit.daemon import PATIENCE, wait_until

# The children here only sleep or end, so the threads of other tests cannot deadlock them.
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.fixture
def family():
    metrics.share()
    metrics.RESTARTS.reserve(["helper"])
    family = ProcessTable(Sockets())
    yield family
    family.dismiss(None, grace=0)
    wait_until(lambda: (family.tend(), family.reap()) and not family.posts)


def hire(family, run):
    plan = Plan((Role("helper", run, background=True),), 0, "", Path())
    family.open_posts(plan, background=True)
    family.tend()
    return family.posts[-1]


def stubborn(ready):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    ready()
    time.sleep(600)


def test_a_process_that_keeps_dying_is_restarted_ever_more_slowly(family, monkeypatch):
    monkeypatch.setattr("spamfilter.daemon.processes.STEADY_SECONDS", 600)
    post = hire(family, lambda ready: None)
    pauses = []
    for _ in range(9):
        pauses.append(post.pause)
        wait_until(family.reap)
        assert post.due <= time.monotonic() + pauses[-1]
        post.due = 0
        family.tend()
    assert pauses == [0, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2, LONGEST_PAUSE, LONGEST_PAUSE]


def test_a_background_process_waits_for_its_predecessor_who_is_killed_in_the_end(family):
    old = hire(family, stubborn)
    select.select([family.ready_pipe], [], [], PATIENCE)
    family.hear()
    assert old.ready
    family.dismiss(old.plan)
    new = hire(family, stubborn)
    assert not new.pid
    old.due = 0
    wait_until(lambda: (family.tend(), family.reap()) and new.pid)
    assert family.posts == [new]
