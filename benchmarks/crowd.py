"""A worker's peak memory when many large messages come at once. `python -m benchmarks.crowd`"""

import asyncio
import tempfile
from collections import Counter
from contextlib import closing

from benchmarks.peers.load import ENVELOPE, Client, Sink
from benchmarks.peers.process import HOST
from benchmarks.speed.relay import LINE
from spamfilter.demo.ports import free_port
from spamfilter.listeners.base import Budget
from testkit.daemon import Daemon, peak_memory

CROWDS = ((1000, 500_000), (24, 25_000_000), (4, 104_000_000))
BLOCK = LINE * 1000


async def send(port: int, size: int) -> str:
    """The code of the final reply."""
    with closing(Client("smtp", port)) as client:
        await client.connect()
        for command, code in zip(ENVELOPE, (b"250", b"250", b"354"), strict=True):
            await client.expect(command, code)
        client.writer.write(b"X-Spam-Flag: NO\r\nSubject: load\r\n\r\n")
        for _ in range(round(size / len(BLOCK))):
            client.writer.write(BLOCK)
            await client.writer.drain()
        return (await client.expect(b".\r\n", b""))[:3].decode()


async def crowd(port: int, next_hop: int, count: int, size: int) -> Counter[str]:
    async with await asyncio.start_server(
        Sink().serve, HOST, next_hop, limit=1 << 27, backlog=count
    ):
        return Counter(await asyncio.gather(*(send(port, size) for _ in range(count))))


def main() -> None:
    Budget().fit_descriptors()
    for count, size in CROWDS:
        next_hop = free_port()
        with (
            tempfile.TemporaryDirectory() as folder,
            Daemon(folder, smtp={"next_hop": f"{HOST}:{next_hop}"}) as daemon,
        ):
            (worker,) = daemon.children("worker")
            before = peak_memory(worker) >> 20
            replies = dict(asyncio.run(crowd(daemon.smtp[1], next_hop, count, size)))
            peak = peak_memory(worker) >> 20
            assert not daemon.metric("spamfilter_messages_total", verdict="unscanned"), daemon.log
        print(f"{count} of {size:,} bytes: replies {replies}, from {before} to {peak} MiB")


if __name__ == "__main__":
    main()
