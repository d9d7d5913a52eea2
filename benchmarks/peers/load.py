"""A cheap, bounded load generator for Rspamd and each of our listeners, with an SMTP sink."""

import asyncio
import math
import re
import time
from asyncio import StreamReader, StreamWriter
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress

from benchmarks.peers.filters import spamd_request
from benchmarks.peers.process import HOST, usage
from benchmarks.peers.scores import Figures
from testkit import clients

TIMEOUT = 120  # seconds for one message
ENVELOPE = (b"MAIL FROM:<from@load.example>\r\n", b"RCPT TO:<to@sink.example>\r\n", b"DATA\r\n")
HELLO = {"smtp": b"EHLO load.example\r\n", "lmtp": b"LHLO load.example\r\n"}
PATHS = {"rspamd": "/checkv2", "http": "/api/v1/scan"}


def encode(protocol: str, raw: bytes) -> bytes:
    lines = re.sub(rb"\r*\n|\r", b"\n", raw) if b"\r" in raw else raw
    data = lines.removesuffix(b"\n").replace(b"\n", b"\r\n") + b"\r\n"
    if protocol in HELLO:
        return (b"\n" + data).replace(b"\n.", b"\n..")[1:] + b".\r\n"
    if protocol == "milter":
        return b"".join(clients.Mail.split(data).packets())
    if protocol == "spamd":
        return spamd_request("CHECK", data)
    return (
        f"POST {PATHS[protocol]} HTTP/1.1\r\nHost: {HOST}\r\nConnection: keep-alive\r\n"
        f"Content-Length: {len(data)}\r\n\r\n"
    ).encode() + data


class Client:
    """One connection, reopened only when the server ends it."""

    def __init__(self, protocol: str, port: int) -> None:
        self.protocol, self.port, self.connected = protocol, port, False

    async def connect(self) -> None:
        self.reader, self.writer = await asyncio.open_connection(HOST, self.port)
        self.connected = True
        if self.protocol in HELLO:
            await self.expect(b"", b"220")
            self.pipelining = b"PIPELINING" in await self.expect(HELLO[self.protocol], b"250")
        elif self.protocol == "milter":
            await self.expect_packet(clients.NEGOTIATION, b"O")
            self.writer.write(clients.introduction(HOST))

    def close(self) -> None:
        if self.connected:
            if self.protocol in HELLO:
                self.writer.write(b"QUIT\r\n")
            self.writer.close()
        self.connected = False

    async def expect(self, data: bytes, code: bytes) -> bytes:
        self.writer.write(data)
        reply = line = await self.reader.readline()
        while line[3:4] == b"-":
            reply += (line := await self.reader.readline())
        if not line.startswith(code):
            raise RuntimeError(f"expected {code.decode()}, got {reply!r}")
        return reply.upper()

    async def expect_packet(self, data: bytes, command: bytes) -> None:
        """A milter's answer, past its edits of the header."""
        self.writer.write(data)
        reply = b"i"
        while reply.startswith((b"i", b"m")):
            reply = await self.reader.readexactly(int.from_bytes(await self.reader.readexactly(4)))
        if not reply.startswith(command):
            raise RuntimeError(f"expected {command.decode()}, got {reply!r}")

    async def send(self, data: bytes) -> None:
        if not self.connected:
            await self.connect()
        if self.protocol in HELLO:
            steps = (b"".join(ENVELOPE), b"", b"") if self.pipelining else ENVELOPE
            for step, code in zip((*steps, data), (b"250", b"250", b"354", b"250"), strict=True):
                await self.expect(step, code)
        elif self.protocol == "milter":
            await self.expect_packet(data, b"c")
        elif self.protocol == "spamd":
            self.writer.write(data)
            self.writer.write_eof()
            if b"\r\nSpam: " not in (reply := await self.reader.read()):
                raise RuntimeError(f"spamd: {reply!r}")
            self.close()
        else:
            await self.expect(data, b"HTTP/1.1 200")
            head = (await self.reader.readuntil(b"\r\n\r\n")).lower()
            await self.reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
            if b"connection: close" in head:
                self.close()


class Sink:
    """An SMTP or LMTP next hop that counts messages and drops them."""

    received = 0

    async def serve(self, reader: StreamReader, writer: StreamWriter) -> None:
        offer = b"250-sink.example\r\n250-8BITMIME\r\n250 PIPELINING\r\n"
        replies = {b"EHLO": offer, b"LHLO": offer, b"QUIT": b"221 bye\r\n"}
        with closing(writer), suppress(ConnectionError, EOFError, asyncio.CancelledError):
            writer.write(b"220 sink.example ESMTP\r\n")
            while verb := (await reader.readline())[:4].upper():
                if verb == b"DATA":
                    writer.write(b"354 go on\r\n")
                    await reader.readuntil(b"\r\n.\r\n")
                    self.received += 1
                writer.write(replies.get(verb, b"250 ok\r\n"))
                if verb == b"QUIT":
                    break


def load(
    protocol: str,
    port: int,
    pids: Sequence[int],
    warmup: Sequence[bytes],
    messages: Sequence[bytes],
    connections: int = 8,
    sink_port: int = 0,
    reconnect: bool = False,
) -> Figures:
    """Measures a running server; raises if any message fails."""
    senders, sink = [Client(protocol, port) for _ in range(connections)], Sink()

    async def drain(client: Client, queue: Iterator[bytes], times: list[float]) -> None:
        for data in queue:
            start = time.perf_counter()
            async with asyncio.timeout(TIMEOUT):
                await client.send(data)
            times.append(time.perf_counter() - start)
            if reconnect:
                client.close()

    async def batch(raws: Sequence[bytes]) -> Figures:
        queue, count = iter([encode(protocol, raw) for raw in raws]), len(raws)
        times: list[float] = []
        sink.received = 0
        cpu, own, start = usage(pids)[0], time.process_time(), time.perf_counter()
        await asyncio.gather(*(drain(client, queue, times) for client in senders))
        deadline = time.monotonic() + 30
        while protocol in HELLO and sink.received != count:
            if sink.received > count or time.monotonic() > deadline:
                raise RuntimeError(f"sent {count} messages, the sink got {sink.received}")
            await asyncio.sleep(0.005)
        wall, own = time.perf_counter() - start, time.process_time() - own
        cpu_after, pss = usage(pids)
        p50, p99 = (sorted(times)[math.ceil(count * q) - 1] for q in (0.5, 0.99))
        return {
            name: round(value, 3)
            for name, value in {
                "messages": count,
                "connections": connections,
                "cpu_ms_per_message": 1000 * (cpu_after - cpu) / count,
                "messages_per_s": count / wall,
                "p50_ms": 1000 * p50,
                "p99_ms": 1000 * p99,
                "pss_mib": pss,
                "harness_cpu_ms_per_message": 1000 * own / count,
            }.items()
        }

    async def run() -> Figures:
        with closing(await asyncio.start_server(sink.serve, HOST, sink_port, limit=1 << 27)):
            try:
                if warmup:
                    await batch(warmup)
                return await batch(messages)
            finally:
                for client in senders:
                    client.close()

    return asyncio.run(run())
