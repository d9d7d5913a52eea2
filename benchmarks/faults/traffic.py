"""The parties around Postfix and the filter: senders, the mailboxes, and a gate that misbehaves.

sender -> Postfix -> filter -> gate -> Postfix -> mailboxes
"""

import asyncio
import random
import re
import time
from asyncio import StreamReader, StreamWriter
from collections.abc import Callable
from contextlib import closing, suppress

from benchmarks.faults.accounts import FORGED, NUMBER, Books, letter
from benchmarks.peers.load import encode
from benchmarks.peers.process import HOST
from testkit.postfix import STRANGER

END = b"\r\n.\r\n"
LIMIT = 1 << 20
# uvloop raises RuntimeError for a write to a closed connection.
HUNG_UP = (ConnectionError, EOFError, RuntimeError, asyncio.CancelledError)
_ADDRESS = re.compile(rb"<(.*?)>")
# None begins with 5, so that every bounce in the run is the filter's own.
NONSENSE = (b"hello\r\n", b"\0\xff\xfe\r\n", b"25\r\n", b"250-a\r\n451 b\r\n", b"221 Bye\r\n")
REFUSALS = (b"451 4.3.0 Later\r\n", b"452-4.3.1 No room\r\n452 4.3.1 at all\r\n", b"421 Away\r\n")


async def read_reply(reader: StreamReader) -> bytes:
    reply = line = await reader.readuntil(b"\n")
    while line[3:4] == b"-":
        reply += (line := await reader.readuntil(b"\n"))
    return reply


class Sender:
    """A mail server that keeps a message until Postfix has acknowledged or refused it."""

    def __init__(self, port: int, books: Books) -> None:
        self._port, self._books = port, books
        self._streams: tuple[StreamReader, StreamWriter] | None = None

    async def send(self, number: int) -> None:
        while (reply := await self._attempt(number)).startswith(b"4"):
            self._books.deferrals += 1
            self.close()
            await asyncio.sleep(0.1)
        if reply.startswith(b"250"):
            self._books.acknowledged.add(number)
        else:
            self._books.bounced.append(reply)
            self.close()

    def close(self) -> None:
        if self._streams:
            self._streams[1].close()
        self._streams = None

    async def _attempt(self, number: int) -> bytes:
        (sender, *recipients), content = letter(number)
        commands = [b"MAIL FROM:<%b> BODY=8BITMIME\r\n" % sender]
        commands += [*(b"RCPT TO:<%b>\r\n" % name for name in recipients), b"DATA\r\n"]
        if not self._streams:
            self._streams = await asyncio.open_connection(
                HOST, self._port, local_addr=(STRANGER, 0)
            )
            await read_reply(self._streams[0])
            commands.insert(0, b"EHLO client.example.org\r\n")
        reader, writer = self._streams
        writer.write(b"".join(commands))
        for _ in commands:
            if (reply := await read_reply(reader)) >= b"4":
                return reply
        writer.write(encode("smtp", FORGED * (number % 5 == 0) + content))
        return await read_reply(reader)


async def mailboxes(books: Books, reader: StreamReader, writer: StreamWriter) -> None:
    """Takes one connection's mail at the end of its way."""
    envelope: list[bytes] = []
    with closing(writer), suppress(*HUNG_UP):
        writer.write(b"220 sink.example ESMTP\r\n")
        while line := await reader.readline():
            verb, reply = line[:4].upper(), b"250 Ok\r\n"
            if verb == b"EHLO":
                reply = b"250-sink.example\r\n250-8BITMIME\r\n250 PIPELINING\r\n"
            elif verb in (b"MAIL", b"RCPT"):
                envelope = [*(envelope if verb == b"RCPT" else []), _ADDRESS.findall(line)[0]]
            elif verb == b"DATA":
                writer.write(b"354 Go on\r\n")
                data = await reader.readuntil(END)
                books.arrive(envelope, data[:-3].replace(b"\r\n.", b"\r\n"))
            writer.write(reply)


class Gate:
    """Passes the filter's commands to Postfix, and sees which final replies never got back.

    While `mood` is set, it spoils some exchanges, before or after Postfix has seen them.
    """

    def __init__(self, port: int, books: Books, seed: int) -> None:
        self.mood = ""
        self.spoiled = 0
        self.killing_until = 0.0  # while the filter's processes are being killed
        self._tasks: set[object] = set()  # asyncio lets go of one whose client has left
        self._port, self._books, self._rng = port, books, random.Random(seed)

    async def serve(self, reader: StreamReader, writer: StreamWriter) -> None:
        last: list[int] = []  # the message, if nothing has been said since its final dot
        self._tasks.add(asyncio.current_task())
        with closing(writer), suppress(*HUNG_UP):
            answers, postfix = await asyncio.open_connection(HOST, self._port)
            with closing(postfix):
                await self._converse(reader, writer.write, answers, postfix.write, last)
        self._tasks.discard(asyncio.current_task())
        # The filter answers its client before it says more here, so only this reply can be lost.
        if time.monotonic() < self.killing_until:
            self._books.lost_replies.update(last)

    async def _converse(
        self,
        reader: StreamReader,
        answer: Callable[[bytes], None],
        answers: StreamReader,
        ask: Callable[[bytes], None],
        last: list[int],
    ) -> None:
        said, in_data = b"", False
        while True:
            mood = self.mood if self._rng.random() < (1 / 2 if in_data else 1 / 10) else ""
            self.spoiled += bool(mood)
            if mood == "refuses":
                answer(self._rng.choice(REFUSALS))
                return
            if mood == "hangs up" and self._rng.random() < 0.5:
                return
            ask(said)
            if in_data and (found := NUMBER.search(said)):
                last.append(int(found[1]))
            reply = await read_reply(answers)
            if mood == "slow":
                await asyncio.sleep(self._rng.random() / 2)
            elif mood:
                self._books.lost_replies.update(last)
                last.clear()
                if mood == "nonsense":
                    answer(self._rng.choice(NONSENSE))
                if mood != "hangs up":
                    while await reader.read(LIMIT):  # until the filter gives up
                        pass
                return
            answer(reply)
            in_data = reply.startswith(b"354")
            said = await reader.readuntil(END if in_data else b"\n")
            last.clear()
