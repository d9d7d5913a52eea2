"""The daemon's memory under crowds of clients. `python -m benchmarks.faults.ceiling [WORKERS]`

Each crowd comes on top of clients that have stalled in mid-message, and beside ordinary mail.
"""

import asyncio
import sys
import time
from collections import Counter
from contextlib import ExitStack, closing

import uvloop

from benchmarks.crowd import BLOCK, CROWDS, send
from benchmarks.faults.equipped import equipped
from benchmarks.peers.load import ENVELOPE, Client, Sink
from benchmarks.peers.process import HOST, usage
from spamfilter.demo.ports import free_port
from spamfilter.listeners.base import Budget
from testkit.daemon import Daemon, memory, peak_memory

STALLED = 20


async def run(daemon: Daemon, next_hop: int, count: int, size: int) -> str:
    port, workers = daemon.smtp[1], daemon.children("worker")
    # As if all workers peaked at the same moment.
    shared = usage([daemon.process.pid])[1] - sum(memory(pid, "VmRSS") for pid in workers) / 2**20
    sink = await asyncio.start_server(Sink().serve, HOST, next_hop, limit=1 << 27, backlog=4096)
    with closing(sink), ExitStack() as stack:
        for _ in range(STALLED):
            client = stack.enter_context(closing(Client("smtp", port)))
            await client.connect()
            for command in ENVELOPE:
                await client.expect(command, b"")
            client.writer.write(BLOCK * 10)
        crowd = asyncio.gather(*(send(port, size) for _ in range(count)))
        start, ordinary = time.monotonic(), Counter[str]()
        while not crowd.done():
            ordinary[await send(port, 0)] += 1
            await asyncio.wait([crowd], timeout=0.2)
    peak = shared + sum(map(peak_memory, workers)) / 2**20
    return (
        f"{count} of {size:,} bytes: {dict(Counter(await crowd))} in "
        f"{time.monotonic() - start:.0f} s, ordinary mail {dict(ordinary)}, peak {peak:.0f} MiB"
    )


if __name__ == "__main__":
    Budget().fit_descriptors()
    for count, size in ((100, 10_000_000), *CROWDS):
        hop = free_port()
        with equipped(hop, workers=int(sys.argv[1]) if sys.argv[1:] else 2) as daemon:
            print(uvloop.run(run(daemon, hop, count, size)), flush=True)
