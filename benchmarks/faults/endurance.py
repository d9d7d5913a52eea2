"""Memory over a long run of distinct mail. `python -m benchmarks.faults.endurance [MESSAGES]`

One worker takes it all, on connections that keep changing, while its model keeps being replaced.
"""

import asyncio
import os
import random
import sys
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import uvloop

from benchmarks.faults.equipped import equipped
from benchmarks.peers.load import Client, Sink, encode
from benchmarks.peers.process import HOST, usage
from benchmarks.speed import mail
from spamfilter.demo.ports import free_port
from testkit import lessons
from testkit.daemon import Daemon, memory

SAMPLES = 10
CONNECTIONS = 4
PER_CONNECTION = 25


class Sample(NamedTuple):
    messages: int
    # MiB that no file backs. The rest is shared code and the mapped model, and comes and goes.
    worker: float
    daemon: float  # all of its processes, with pages that they share counted in each
    descriptors: int  # the worker's


def distinct(choose: random.Random) -> bytes:
    """With a sender, client, links, words and a tag that no other message has."""
    kind = choose.choice((mail.text, mail.html, mail.html, mail.attachment))
    (raw,) = mail.generated(kind, 1800, 1, choose)
    new = choose.randbytes(60).hex(" ", 4).encode()
    extra = b"%b <a href=http://%b.example/ d%b>" % (new, new[:8], new[:8])
    return raw.replace(b"plain\n\n", b"plain\n\n" + extra).replace(b"<body>", b"<body>" + extra)


async def run(daemon: Daemon, next_hop: int, count: int) -> list[Sample]:
    async def send(numbers: Iterator[int]) -> None:
        with closing(Client("smtp", daemon.smtp[1])) as client:
            for number in numbers:
                await client.send(encode("smtp", distinct(choose)))
                if number % PER_CONNECTION == 0:
                    client.close()

    choose, sink, samples = random.Random(1), Sink(), []
    (worker,) = daemon.children("worker")
    with closing(await asyncio.start_server(sink.serve, HOST, next_hop)):
        for step in range(SAMPLES):
            lesson = lessons.maildir(daemon.folder / f"lesson{step}", [1000 + step])
            daemon.run("train", "--ham", lesson, check=True)
            numbers = iter(range(count // SAMPLES))
            await asyncio.gather(*(send(numbers) for _ in range(CONNECTIONS)))
            family = [worker, daemon.process.pid, *set(daemon.children()) - {worker}]
            sizes = [round(memory(pid, "RssAnon") / 2**20, 1) for pid in family]
            descriptors = len(os.listdir(f"/proc/{worker}/fd"))
            samples.append(Sample(sink.received, sizes[0], round(sum(sizes), 1), descriptors))
            print(samples[-1], f"PSS {usage([daemon.process.pid])[1]:.0f} MiB", flush=True)
    assert not daemon.metric("spamfilter_messages_total", verdict="unscanned")
    return samples


if __name__ == "__main__":
    os.nice(10)
    port = free_port()
    with equipped(port, dns=False) as daemon:
        uvloop.run(run(daemon, port, int(sys.argv[1]) if sys.argv[1:] else 500_000))
