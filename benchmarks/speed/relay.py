"""What the SMTP listener and the relay cost with no scan, beside a server that only receives."""

import asyncio
import multiprocessing
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import uvloop
from aiosmtpd.smtp import SMTP

from benchmarks.peers.load import Client, Sink
from benchmarks.speed.rig import Effort, Rows, compared
from spamfilter.listeners import smtp
from spamfilter.listeners.settings import SmtpSettings
from spamfilter.settings.address import Address

LINE = b"A line of ordinary text, with a full stop or two. It is about this long.\r\n"
CLIENTS = 8
# name: bytes, messages, whether each message has a connection of its own
CASES = {
    "5 KB": (5_000, 8000, False),
    "5 KB, new connections": (5_000, 2000, True),
    "40 KB": (40_000, 1000, False),
    "1 MB": (1_000_000, 48, False),
    "25 MB": (25_000_000, 4, False),
}


class NoScan:
    async def process(self, raw: bytes, *_: Any) -> Any:
        return SimpleNamespace(stamped_in_two=(b"X-Spam-Score: 0.0\r\n", raw), deferral="")

    def log(self, *_: Any) -> None:
        pass


async def serve(ours: bool, sock: socket.socket, next_hop: int, pipe: Any) -> None:
    loop = asyncio.get_running_loop()
    if ours:
        pipeline: Any = NoScan()
        await smtp.serve([sock], SmtpSettings(next_hop=Address(f"127.0.0.1:{next_hop}")), pipeline)
    else:
        await loop.create_server(lambda: SMTP(None, hostname="plain", loop=loop), sock=sock)
    while await loop.run_in_executor(None, pipe.recv):
        pipe.send(time.process_time())


@contextmanager
def server(ours: bool, next_hop: int) -> Iterator[tuple[int, Any]]:
    """Gives its port, and a function that asks for its CPU seconds."""
    pipe, far_end = multiprocessing.Pipe()
    with socket.create_server(("127.0.0.1", 0)) as sock:
        process = multiprocessing.get_context("fork").Process(
            target=lambda: uvloop.run(serve(ours, sock, next_hop, far_end))
        )
        process.start()
        try:
            yield sock.getsockname()[1], lambda: pipe.send(True) or pipe.recv()
        finally:
            process.kill()
            process.join()


async def load(port: int, next_hop: socket.socket, size: int, count: int, fresh: bool) -> int:
    """Returns how many messages it sent."""
    message = b"Subject: load\r\n\r\n" + LINE * (size // len(LINE)) + b".\r\n"
    clients = min(CLIENTS, count)
    each = count // clients

    async def send(client: Client) -> None:
        for _ in range(each):
            await client.send(message)
            if fresh:
                client.close()
        client.close()

    async with await asyncio.start_server(Sink().serve, sock=next_hop.dup(), limit=1 << 26):
        await asyncio.gather(*(send(Client("smtp", port)) for _ in range(clients)))
    return clients * each


def cost(ours: bool, size: int, count: int, fresh: bool) -> float:
    """Microseconds of the server's CPU per message."""
    with (
        socket.create_server(("127.0.0.1", 0)) as next_hop,
        server(ours, next_hop.getsockname()[1]) as (port, cpu),
    ):
        before = cpu()
        sent = uvloop.run(load(port, next_hop, size, count, fresh))
        return float(1e6 * (cpu() - before) / sent)


def rows(effort: Effort) -> Rows:
    yield ["CPU a message", "spamfilter", "aiosmtpd", "Ratio"]
    for name, (size, count, fresh) in CASES.items():
        count = effort.of(count)
        ours, plain = cost(True, size, count, fresh), cost(False, size, max(count // 4, 1), fresh)
        yield [name, *compared(ours, plain, "{:,.0f} µs")]
