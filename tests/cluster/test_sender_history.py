"""A sender's history, from mail that one node scans and another learns."""

import os
import subprocess
import time
from contextlib import closing

from spamfilter.cluster.verdict_store import VerdictStore
from spamfilter.message.identity import identify
from testkit import needs
from testkit.daemon import Daemon, free_address, wait_until
from testkit.dns import DnsServer
from testkit.redis import Redis
from testkit.signing import publish_keys, sign

NOTES = "The garden club meets on Friday at noon. The minutes of our last meeting follow."
PHISH = (
    "Your mailbox has been suspended. Verify your account and password within 24 hours, or it "
    "will be closed: http://203.0.113.9/login"
)


def letter(number, text=NOTES, signed=True):
    raw = (
        f"From: club@example.org\r\nTo: ann@example.net\r\nSubject: Notice {number}\r\n"
        f"Date: 4 Jan 2027 10:00:00 +0000\r\nMessage-ID: <{number}@example.org>\r\n\r\n{text}\r\n"
    ).encode()
    hop = b"Received: from out.example.org (out.example.org [192.0.2.1]) by mx.example.net\r\n"
    return hop + (sign(raw) if signed else raw)


def symbols(daemon, raw):
    port = str(daemon.address("spamd")[1])
    command = [needs.program("spamc"), "-x", "-y", "-d", "127.0.0.1", "-p", port]
    return subprocess.run(command, input=raw, capture_output=True, timeout=60, check=True).stdout


def test_a_good_history_counts_on_every_node_but_not_for_forgeries_or_phishing(tmp_path):
    (kept := tmp_path / "kept").mkdir()
    with DnsServer() as resolver, Redis(tmp_path / "redis") as redis:
        publish_keys(resolver, "example.org")
        dns = {"enabled": True, "resolvers": [resolver.address], "deadline": 10}
        mx, home = (
            Daemon(
                tmp_path / name,
                dns=dns,
                spamd={"listen": free_address()},
                cluster={"redis": redis.url, "name": name},
            )
            for name in ("mx", "home")
        )
        home.configure(learning={"ham": [str(kept)]})
        with mx, home:
            earlier = [letter(number) for number in range(6)]
            assert not any(b"HISTORY" in symbols(mx, raw) for raw in earlier)
            with closing(VerdictStore(home.folder / "state")) as store:
                wait_until(lambda: store.scans(identify(earlier[-1])), "the verdicts")
            for number, raw in enumerate(earlier):
                (path := tmp_path / f"{number}.eml").write_bytes(raw)
                os.utime(path, (when := time.time() - (number + 1) * 10 * 86400, when))
                path.rename(kept / path.name)
            for daemon in (mx, home):
                wait_until(lambda d=daemon: b"SENDER_HISTORY_GOOD" in symbols(d, letter(9)))
                assert b"HISTORY" not in symbols(daemon, letter(10, signed=False))
                assert b"HISTORY" not in symbols(daemon, letter(11, PHISH))
