import asyncio
import os
import signal
import socket
from contextlib import closing

import pytest

from spamfilter.sandbox.helper import Helper, HelperError

PATIENCE = 120


def make(*arguments):
    return Helper("testkit.helper_job", arguments, memory=100 << 20, cpu_seconds=0.3)


@pytest.fixture(scope="module")
def helper():
    with closing(make()) as helper:
        yield helper


def run(helper, expression, timeout=PATIENCE):
    return helper.call(expression.encode(), timeout).decode()


def test_one_process_answers_many_requests(helper):
    assert run(helper, "os.getpid()") == run(helper, "os.getpid()") != str(os.getpid())
    assert run(helper, f"len('{'x' * 1_000_000}')") == "1000000"


@pytest.mark.parametrize(
    "attempt",
    [
        "open('{folder}/ledger.db').read()",
        "open('{folder}/new', 'w')",
        "os.listdir('{folder}')",
        "os.stat('{folder}')",
        "os.unlink('{folder}/ledger.db')",
        "socket.socket().connect(('127.0.0.1', {port}))",
        "socket.socket(socket.AF_UNIX)",
        "os.fork()",
        "os.kill({pid}, 0)",
    ],
)
def test_it_reaches_no_file_socket_or_process(helper, tmp_path, attempt):
    (tmp_path / "ledger.db").write_text("mail")
    with socket.create_server(("127.0.0.1", 0)) as server:
        attempt = attempt.format(folder=tmp_path, port=server.getsockname()[1], pid=os.getpid())
        assert run(helper, attempt) == "PermissionError"


def test_it_has_none_of_our_environment(monkeypatch):
    monkeypatch.setenv("REDIS_PASSWORD", "secret")
    with closing(make()) as helper:
        assert run(helper, "'REDIS_PASSWORD' in os.environ") == "False"


def test_its_memory_is_capped_for_good(helper):
    assert run(helper, "resource.setrlimit(resource.RLIMIT_AS, (-1, -1))") == "ValueError"
    assert run(helper, "len(bytearray(200 << 20))") == "MemoryError"


@pytest.mark.parametrize(
    ("attempt", "timeout", "cause"),
    [
        ("ctypes.string_at(0)", PATIENCE, "crash"),
        ("'x' * (5 << 20)", PATIENCE, "crash"),
        ("sum(range(10**15))", PATIENCE, "timeout"),
        ("time.sleep(1000)", 0.2, "timeout"),
    ],
)
def test_a_failure_costs_one_request(helper, attempt, timeout, cause):
    with pytest.raises(HelperError) as failure:
        run(helper, attempt, timeout)
    assert failure.value.cause == cause
    assert run(helper, "1 + 1") == "2"


def test_a_death_while_idle_costs_nothing(helper):
    pid = int(run(helper, "os.getpid()"))
    os.kill(pid, signal.SIGKILL)
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    assert run(helper, "1 + 1") == "2"


def test_a_helper_that_cannot_be_confined_reads_nothing():
    with pytest.raises(HelperError, match="thread") as failure:
        run(make("thread"), "1")
    assert failure.value.cause == "unavailable"


def test_tasks_get_their_own_replies(helper):
    async def many():
        return await asyncio.gather(*(helper.ask(b"%d" % n, PATIENCE) for n in range(20)))

    assert asyncio.run(many()) == [b"%d" % n for n in range(20)]


def test_a_forked_process_starts_its_own(helper):
    ours = run(helper, "os.getpid()")
    if not (child := os.fork()):
        try:
            os._exit(run(helper, "os.getpid()") == ours)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    assert run(helper, "os.getpid()") == ours
