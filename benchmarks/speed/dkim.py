"""What DKIM and the other lookups cost, and whether a slow resolver slows the proxy down.

Sends signed mail, each message from its own domain and address, through a real daemon with one
worker. SPF needs two answers in turn; DKIM, DMARC and two lists need one each. No message can use
another's answers. `busy` is the share of the time that the worker ran or was ready to run.
"""

import asyncio
import hashlib
import multiprocessing
import socket
import tempfile
from base64 import b64encode
from ipaddress import IPv4Address
from pathlib import Path

import uvloop
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from cryptography.hazmat.primitives.hashes import SHA256

from benchmarks.peers.load import load
from benchmarks.peers.process import HOST
from benchmarks.speed.rig import Effort, Rows
from spamfilter.demo.ports import free_port
from testkit.daemon import Daemon
from testkit.signing import key_record

WARMUP, MESSAGES, CONNECTIONS = 400, 6000, 200
TEST_ENTRIES = {b"2.0.0.127.zen.spamhaus.org", b"dbltest.com.dbl.spamhaus.org"}


def signed_mail(number: int, key: rsa.RSAPrivateKey) -> bytes:
    domain = f"d{number}.example"
    words = (f"word{(number + at * at) % 997}" for at in range(560))
    lines = (" ".join(line) for line in zip(*[words] * 8, strict=True))
    body = "\r\n".join([*lines, f"https://www.{domain}/", ""]).encode()
    # Written in the relaxed form already, so that signing needs no canonicalisation.
    head = (
        f"from:news@{domain}\r\nto:to@sink.example\r\nsubject:Issue {number}\r\n"
        f"date:Fri, 1 Jan 2027 12:00:00 +0000\r\nmessage-id:<{number}@{domain}>\r\n"
    ).encode()
    digest = b64encode(hashlib.sha256(body).digest()).decode()
    field = (
        f"dkim-signature:v=1; a=rsa-sha256; c=relaxed/relaxed; d={domain}; s=s; "
        f"h=from:to:subject:date:message-id; bh={digest}; b="
    ).encode()
    field += b64encode(key.sign(head + field, padding.PKCS1v15(), SHA256()))
    client = IPv4Address("198.18.0.1") + number  # the range for benchmarks, RFC 2544
    trace = f"Received: from {domain} ({domain} [{client}]) by mx.sink.example with ESMTP\r\n"
    return trace.encode() + field + b"\r\n" + head + b"\r\n" + body


def answer(query: bytes, key: bytes) -> bytes:
    """By hand, because a DNS library would take more CPU than the daemon under test."""
    labels, at = [], 12
    while length := query[at]:
        labels.append(query[at + 1 : at + 1 + length])
        at += length + 1
    name, question = b".".join(labels), query[12 : at + 5]
    if name in TEST_ENTRIES:
        data = bytes([127, 0, 0, 2])
    elif labels[-1] == b"example":
        text = {
            b"load": b"v=spf1 include:%{h} -all",  # the load generator's one sender
            b"_spf": b"v=spf1 ip4:198.18.0.0/15 -all",
            b"_dmarc": b"v=DMARC1; p=reject",
            b"s": key + b"; n=" + name,
        }.get(labels[0], b"v=spf1 include:_spf." + name + b" -all")
        pieces = (text[at : at + 255] for at in range(0, len(text), 255))
        data = b"".join(bytes([len(piece)]) + piece for piece in pieces)
    else:
        return query[:2] + b"\x81\x83\0\1\0\0\0\0\0\0" + question
    record = b"\xc0\x0c" + question[-4:] + (300).to_bytes(4) + len(data).to_bytes(2) + data
    return query[:2] + b"\x81\x80\0\1\0\1\0\0\0\0" + question + record


def serve_dns(udp: socket.socket, key: bytes, delay: float) -> None:
    async def run() -> None:
        def read() -> None:
            query, peer = udp.recvfrom(1232)
            loop.call_later(delay, udp.sendto, answer(query, key), peer)

        loop = asyncio.get_running_loop()
        loop.add_reader(udp, read)
        await asyncio.Event().wait()

    uvloop.run(run())


def busy_seconds(pid: int) -> float:
    """On a core or waiting for one, so that other load on the machine does not pass for idling."""
    running, ready, _ = Path(f"/proc/{pid}/schedstat").read_text().split()
    return (int(running) + int(ready)) / 1e9


def measure(warmup: list[bytes], timed: list[bytes], key: bytes, delay: float | None) -> list[str]:
    with socket.socket(type=socket.SOCK_DGRAM) as udp, tempfile.TemporaryDirectory() as folder:
        udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
        udp.bind((HOST, 0))
        resolver = multiprocessing.get_context("fork").Process(
            target=serve_dns, args=(udp, key, delay or 0), daemon=True
        )
        resolver.start()
        sink = free_port()
        dns = {
            "enabled": delay is not None,
            "resolvers": [f"{HOST}:{udp.getsockname()[1]}"],
            "lists": ["spamhaus-zen", "spamhaus-dbl"],
        }
        try:
            with Daemon(folder, dns=dns, smtp={"next_hop": f"{HOST}:{sink}"}) as daemon:
                (worker,) = daemon.children("worker")
                port = daemon.smtp[1]
                load("smtp", port, [worker], [], warmup, 50, sink)
                busy = busy_seconds(worker)
                figures = load("smtp", port, [worker], [], timed, CONNECTIONS, sink)
                busy = busy_seconds(worker) - busy
                daemon.stop()
                passed = daemon.log.count("DKIM_VALID_AU"), daemon.log.count("SPF_PASS")
        finally:
            resolver.kill()
    rate = figures["messages_per_s"]
    share = busy * rate / figures["messages"]
    return [
        "Off" if delay is None else f"Answers after {delay * 1000:.0f} ms",
        f"{figures['cpu_ms_per_message']:.2f} ms",
        f"{rate:,.0f}",
        f"{share:.0%}",
        f"{min(passed):,} of {len(warmup + timed):,}",
    ]


def rows(effort: Effort) -> Rows:
    yield ["DNS", "CPU a message", "Messages a second", "Busy", "Passed DKIM and SPF"]
    key = rsa.generate_private_key(65537, 2048)
    record = key_record(public=key.public_key()).encode()
    first = effort.of(WARMUP)
    mails = [signed_mail(number, key) for number in range(first + effort.of(MESSAGES))]
    for delay in (None, 0, 0.05):
        yield measure(mails[:first], mails[first:], record, delay)
