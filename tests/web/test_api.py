import asyncio
import gzip
import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from aiohttp import web

from spamfilter.store import state_files
from spamfilter.store.ledger import learned_counts
from spamfilter.web import api
from spamfilter.web.secret import ensure_token
from testkit import needs
from testkit.clients import Http, connect, spamd
from testkit.daemon import GTUBE, Daemon, free_address, letter, wait_until
from testkit.lessons import mail
from testkit.recipes import recipe

POLICY = {"subject_tag": "[T]", "reject_above": 15, "skip_authenticated": True}
TELL = "Message-class: spam\r\nSet: local\r\n"


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    section = {"listen": free_address(), "tell_from": ["127.0.0.1"]}
    policy = POLICY | {"recipients": {"lax@example.net": {"threshold": 5000}}}
    with Daemon(tmp_path_factory.mktemp("api"), spamd=section, policy=policy) as daemon:
        daemon.state = daemon.folder / "state"
        yield daemon
    assert "Traceback" not in daemon.log


@pytest.fixture
def client(daemon):
    with closing(Http(daemon.http, ensure_token(daemon.state))) as client:
        yield client


def test_the_documented_commands(daemon, client, tmp_path):
    needs.program("curl")
    (tmp_path / "message.eml").write_bytes(letter(GTUBE))
    script = recipe("docs/api.md", "curl", {"10030": daemon.http[1]})
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    env = {**os.environ, "SPAMFILTER_CONFIG": str(daemon.config), "PATH": path, "no_proxy": "*"}
    output = subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, env=env, text=True)
    answer, end = json.JSONDecoder().raw_decode(output)
    assert (answer["spam"], answer["reject"], answer["subject_tag"]) == (True, True, "[T]")
    assert answer["score"] == pytest.approx(sum(test["points"] for test in answer["tests"]))
    assert ["X-Spam-Flag", "YES"] in answer["headers"] and 'client="192.0.2.7"' in daemon.log
    assert json.loads(output[end:]) == {"outcome": "learned"}
    assert client.post("forget", letter(GTUBE)) == (200, {"outcome": "forgotten"})


def test_the_envelope_reaches_the_policy(client):
    _, answer = client.post("scan", letter(GTUBE), rcpt_to=["<lax@example.net>"])
    assert (answer["threshold"], answer["spam"], answer["reject"]) == (5000, False, False)
    _, answer = client.post("scan", letter(GTUBE), rcpt_to=["a@example.net", "<lax@example.net>"])
    assert (answer["threshold"], answer["spam"], answer["reject"]) == (5, True, False)
    _, answer = client.post("scan", letter(GTUBE), login="ann")
    assert (answer["score"], answer["unscanned"], answer["headers"]) == (None, "authenticated", [])


@pytest.mark.parametrize("token", ["", "wrong"])
@pytest.mark.parametrize("path", ["learn/ham", "learn/spam", "forget"])
def test_training_needs_the_token(daemon, path, token):
    before = learned_counts(daemon.state)
    with closing(Http(daemon.http, token)) as stranger:
        assert stranger.post(path, letter())[0] == 401
    assert learned_counts(daemon.state) == before


def test_learned_messages_reach_the_workers_even_in_a_burst_and_across_a_reload(daemon, client):
    def tell(number):
        return spamd(daemon.address("spamd"), "TELL", mail(number, spam=True), TELL)[0]

    def is_spam(raw):
        return b"True" in spamd(daemon.address("spamd"), "CHECK", raw)[0]

    before = learned_counts(daemon.state)["spam"]
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(tell, range(60))
        assert daemon.reload()
        assert all(b"DidSet: local" in reply for reply in replies)
    assert learned_counts(daemon.state)["spam"] == before + 60
    missed = letter(b"Shall we go through the quarterly figures on Tuesday, or is that too early?")
    assert not is_spam(missed)
    assert client.post("learn/spam", missed) == (200, {"outcome": "learned"})
    wait_until(lambda: is_spam(missed), "the new model")
    assert client.post("learn/ham", missed) == (200, {"outcome": "relabelled"})
    wait_until(lambda: not is_spam(missed), "the new model")


def test_mail_flows_while_training_waits_and_a_dead_trainer_is_an_error(daemon, client):
    address = daemon.address("spamd")
    with ThreadPoolExecutor() as pool, state_files.locked(daemon.state / state_files.LOCK):
        waiting = pool.submit(spamd, address, "TELL", mail(100), TELL)
        (trainer,) = wait_until(lambda: daemon.children("trainer"))
        assert all(b"Spam: " in spamd(address, "CHECK", letter())[0] for _ in range(50))
        assert client.post("scan", letter())[0] == 200 and not waiting.done()
        wait_until(
            lambda: f"-> FLOCK  ADVISORY  WRITE {trainer} " in Path("/proc/locks").read_text()
        )
        os.kill(trainer, signal.SIGKILL)
    assert waiting.result()[0].startswith((b"SPAMD/1.0 75 ", b"SPAMD/1.1 0 "))
    assert b"DidSet" in spamd(address, "TELL", mail(101), TELL)[0]


def test_state_that_cannot_be_written_is_named(tmp_path):
    state = tmp_path / "state"
    with Daemon(tmp_path) as daemon, closing(Http(daemon.http, ensure_token(state))) as client:
        (state / state_files.LEDGER).unlink(missing_ok=True)
        (state / state_files.LEDGER).mkdir()
        status, answer = client.post("learn/ham", letter())
    assert status == 503 and state_files.LEDGER in answer["error"]


@pytest.mark.parametrize(
    ("raw", "query", "fields", "status"),
    [
        (b"", {}, {}, 400),
        (letter(), {"client": "nonsense"}, {}, 400),
        (letter(), {"helo": "alone"}, {}, 400),
        (letter(), {"rcpt": "misspelt"}, {}, 400),
        (letter(), {}, {"Content-Encoding": "gzip"}, 400),
        (gzip.compress(letter())[:-20], {}, {"Content-Encoding": "gzip"}, 400),
        (letter(), {}, {"Content-Type": "multipart/form-data; boundary=x"}, 415),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", {}, {}, 415),
        (b"x:\xe3\n\x01\x93\0\xff", {}, {}, 415),
        (gzip.compress(letter())[:-20], {}, {}, 415),
        (2 * (b"From ann@example.org\n" + letter() + b"\n"), {}, {}, 415),
        (gzip.compress(letter(b"a" * (101 << 20)), 1), {}, {}, 413),
        (b"", {}, {"Content-Length": str(1 << 40)}, 413),
        (gzip.compress(bytes(101 << 20), 1), {}, {"Content-Encoding": "gzip"}, 413),
    ],
    ids=lambda value: len(value) if isinstance(value, bytes) else None,
)
def test_a_bad_request_gets_its_error(daemon, client, raw, query, fields, status):
    client.headers |= fields
    got, answer = client.post("scan", raw, **query)
    assert got == status and answer["error"]
    with closing(Http(daemon.http)) as next_client:
        next_client.headers = {"Content-Encoding": "gzip"}
        assert next_client.post("scan", gzip.compress(letter(GTUBE)))[1]["spam"]


def test_a_cut_off_message_is_not_scanned(daemon):
    seen = daemon.log.count("via=http")
    with connect(daemon.http) as sock:
        sock.sendall(
            b"POST /api/v1/scan HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\na"
        )
        sock.shutdown(socket.SHUT_WR)
        assert b"200 OK" not in sock.recv(4096)
    assert daemon.get("/healthz")[0] == 200 and daemon.log.count("via=http") == seen


def test_a_stalled_upload_times_out_and_its_memory_is_free_again(monkeypatch):
    monkeypatch.setattr(api, "SILENCE_SECONDS", 0.05)
    monkeypatch.setattr(api, "MAX_HELD", 3 * api.ALLOWANCE)

    async def read():
        content = asyncio.Queue()
        content.put_nowait(bytes(2 * api.ALLOWANCE))
        stream = SimpleNamespace(at_eof=lambda: False, readany=content.get)
        await api.read_message(SimpleNamespace(content_type="", content_length=0, content=stream))

    async def two_at_once():
        return [type(e) for e in await asyncio.gather(read(), read(), return_exceptions=True)]

    for _ in range(2):
        assert asyncio.run(two_at_once()) == [web.HTTPRequestTimeout, web.HTTPServiceUnavailable]
