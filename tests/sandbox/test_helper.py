import asyncio
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from spamfilter.sandbox.helper import Helper, HelperError
from testkit import needs
from testkit.containers import contained, mail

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


def test_an_idle_one_is_ended_and_the_next_request_starts_another(helper):
    first = run(helper, "os.getpid()")
    helper.close_if_idle(3600)
    assert run(helper, "os.getpid()") == first
    helper.close_if_idle(0)
    assert not Path(f"/proc/{first}").exists()
    assert run(helper, "os.getpid()") != first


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


def test_an_ordinary_user_can_confine_it():
    needs.root()
    with closing(make("nobody")) as helper:
        assert run(helper, "open('/etc/passwd')") == "PermissionError"
        assert run(helper, "socket.socket()") == "PermissionError"


# Sets the filter that systemd makes of SystemCallFilter, with the library that systemd uses.
UNDER_SYSTEMD = """
import ctypes, sys
from spamfilter.attachments.opener import read_message
from spamfilter.sandbox.helper import Helper
seccomp = ctypes.CDLL("libseccomp.so.2")
seccomp.seccomp_init.restype = ctypes.c_void_p
rules = ctypes.c_void_p(seccomp.seccomp_init(0x50001))
for name in sys.argv[1:]:
    number = seccomp.seccomp_syscall_resolve_name(name.encode())
    seccomp.seccomp_rule_add(rules, 0x7FFF0000, number, 0)
assert seccomp.seccomp_load(rules) == 0
helper = Helper("testkit.helper_job", memory=1 << 20, cpu_seconds=1)
print(*[helper.call(it, 120).decode() for it in (b"socket.socket()", b"open('/etc/passwd')")])
print(read_message(sys.stdin.buffer.read()).opened[0].text)
"""


def test_it_works_and_holds_under_the_services_restrictions():
    needs.root()
    top = Path(__file__).parents[2]
    waiting = re.findall(
        r"^SystemCallFilter=(.*)", (top / "systemd/spamfilter.service").read_text(), re.M
    )
    calls = set()
    while waiting:
        command = [needs.program("systemd-analyze"), "syscall-filter", waiting.pop()]
        names = re.findall(r"^ +([@\w-]+)$", subprocess.check_output(command, text=True), re.M)
        waiting += [name for name in names if name[0] == "@"]
        calls.update(name for name in names if name[0] != "@")
    command = [needs.program("setpriv"), "--no-new-privs", "--bounding-set=-all", sys.executable]
    raw = mail(contained("details.pdf", "Lunch at noon"))
    said = subprocess.check_output([*command, "-c", UNDER_SYSTEMD, *calls], input=raw, cwd=top)
    assert said == b"PermissionError PermissionError\nLunch at noon\n"


def test_it_cannot_write_to_our_output_or_log(capfd):
    with closing(make()) as helper:
        assert run(helper, "os.write(1, b'forged') + os.write(2, b'forged')") == "12"
    assert capfd.readouterr() == ("", "")
