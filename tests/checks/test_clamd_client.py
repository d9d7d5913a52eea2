"""The client against answers that a sound clamd does not give: early, odd, endless or none."""

import asyncio
import socket
import threading
from contextlib import contextmanager, suppress

import pytest
import uvloop
from hypothesis import given
from hypothesis import strategies as st

from spamfilter.checks.antivirus import clamd
from spamfilter.checks.antivirus.clamd import Answer, Clamd, ClamdError, read_reply
from spamfilter.settings.address import Address
from testkit.daemon import PATIENCE

HUGE = b"From: ann@example.org\r\n\r\n" + bytes(40 << 20)  # more than any socket's buffers hold
each_loop = pytest.mark.parametrize("run", [asyncio.run, uvloop.run])


@contextmanager
def answering(reply, hang_up=False):
    """A server that answers after the first bytes, and reads no more."""
    done = threading.Event()

    def serve():
        with suppress(OSError), listener.accept()[0] as client:
            client.recv(100)
            client.sendall(reply)
            if not hang_up:
                done.wait(PATIENCE)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        try:
            yield Address(f"127.0.0.1:{listener.getsockname()[1]}")
        finally:
            done.set()


@each_loop
@pytest.mark.parametrize("hang_up", [True, False])
@pytest.mark.parametrize(
    ("reply", "result"),
    [(b"INSTREAM size limit exceeded. ERROR\0", "too_large"), (b"stream: A.B FOUND\0", "found")],
)
def test_an_early_answer_is_heard(run, hang_up, reply, result):
    with answering(reply, hang_up) as address:
        assert run(Clamd(address, PATIENCE).scan(HUGE)).result == result


@each_loop
@pytest.mark.parametrize(
    ("reply", "hang_up", "cause"),
    [
        (b"stream: OK\0", False, "before it had the whole message"),
        (b"stream: OK\0", True, "before it had the whole message"),
        (b"stream: OK", True, "hung up|reset"),
        (b"", True, "hung up|reset"),
        (b"stream: Can't allocate memory ERROR\0", False, "allocate memory"),
        (b"UNKNOWN COMMAND\0", False, "UNKNOWN COMMAND"),
        (b"\x1b\n" * 100_000, False, r"it answered `\?{200}`"),
    ],
    ids=range(7),
)
def test_nothing_else_clears_a_message(run, reply, hang_up, cause):
    with answering(reply, hang_up) as address, pytest.raises(ClamdError, match=cause):
        run(Clamd(address, PATIENCE).scan(HUGE))


@each_loop
@pytest.mark.parametrize("raw", [b"", HUGE], ids=["waiting", "sending"])
def test_silence_ends_at_the_timeout(run, raw):
    with answering(b"") as address, pytest.raises(ClamdError, match="no answer within"):
        run(Clamd(address, 0.1).scan(raw))


@each_loop
def test_a_full_backlog_is_waited_out(run, tmp_path):
    async def crowd():
        scans = asyncio.gather(*(client.scan(b"") for _ in range(5)))
        await asyncio.sleep(0.05)
        await asyncio.gather(scans, asyncio.to_thread(serve))
        return scans.result()

    def serve():
        for _ in range(5):
            with listener.accept()[0] as peer:
                peer.recv(100)
                peer.sendall(b"stream: A FOUND\0")

    client = Clamd(Address(path := str(tmp_path / "s")), PATIENCE)
    with socket.create_server(path, family=socket.AF_UNIX, backlog=0) as listener:
        listener.settimeout(PATIENCE)
        assert run(crowd()) == [Answer("found", "A")] * 5


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        (b"Win.Test.EICAR_HDB-1(%b:68)" % (b"4" * 32), ("found", "Win.Test.EICAR_HDB-1")),
        (b"OK", ("found", "OK")),
        (b"Heuristics.Limits.Exceeded.MaxRecursion", ("too_large", "MaxRecursion")),
    ],
)
def test_names(name, answer):
    assert read_reply(b"stream: %b FOUND" % name) == answer


@given(st.binary(min_size=1, max_size=300))
def test_any_name_is_safe_in_a_header_and_a_reply(name):
    with suppress(ClamdError):
        text = read_reply(b"stream: %b FOUND" % name).name
        assert text.isascii() and text.isprintable() and "%" not in text
        assert len(text) <= clamd.MAX_NAME


def test_a_name_that_no_host_can_have_is_a_failure_like_any_other():
    with pytest.raises(ClamdError, match="no host name"):
        asyncio.run(Clamd(Address("a..b:3310"), PATIENCE).scan(b""))
