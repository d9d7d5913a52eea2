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
def processes():
    metrics.share()
    metrics.RESTARTS.reserve(["helper"])
    processes = ProcessTable(Sockets())
    yield processes
    processes.stop(None, grace=0)
    wait_until(lambda: (processes.tick(), processes.reap()) and not processes.slots)


def start(processes, run):
    plan = Plan((Role("helper", run, background=True),), 0, "", Path())
    processes.add_slots(plan, background=True)
    processes.tick()
    return processes.slots[-1]


def stubborn(ready):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    ready()
    time.sleep(600)


def test_a_process_that_keeps_dying_is_restarted_ever_more_slowly(processes, monkeypatch):
    monkeypatch.setattr("spamfilter.daemon.processes.STEADY_SECONDS", 600)
    slot = start(processes, lambda ready: None)
    pauses = []
    for _ in range(9):
        pauses.append(slot.pause)
        wait_until(processes.reap)
        assert slot.due <= time.monotonic() + pauses[-1]
        slot.due = 0
        processes.tick()
    assert pauses == [0, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2, LONGEST_PAUSE, LONGEST_PAUSE]


def test_a_background_process_waits_for_its_predecessor_who_is_killed_in_the_end(processes):
    old = start(processes, stubborn)
    select.select([processes.ready_pipe], [], [], PATIENCE)
    processes.read_ready()
    assert old.ready
    processes.stop(old.plan)
    new = start(processes, stubborn)
    assert not new.pid
    old.due = 0
    wait_until(lambda: (processes.tick(), processes.reap()) and new.pid)
    assert processes.slots == [new]
