"""Asks clamd about a message, by the INSTREAM command of clamd(8).

Each message has a connection of its own, so a restart of clamd leaves nothing stale. Only an OK
that comes after the whole message clears it.
"""

import asyncio
import errno
import os
import re
import socket
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from spamfilter.settings.address import Address

# The harmless file that every scanner knows (eicar.org). In two pieces, or they would find it here.
TEST_FILE = b"".join(
    (rb"X5O!P%@AP[4\PZX54(P^)7CC)7}$EICAR-", b"STANDARD-ANTIVIRUS-TEST-FILE!$H+H*")
)
# Of one process. Debian's clamd scans 12 messages at once and queues 100.
MAX_CONNECTIONS = 8
MAX_REPLY = 1024
MAX_NAME = 100
_CHUNK = 1 << 18
_BUSY_PAUSE = 0.02

# clamd goes by the first bytes, and decodes no attachment of mail that begins `GIF89a: x`.
_AS_MAIL = b"Received: by spamfilter\r\n"
_UNUSUAL_FIELD = re.compile(rb"(?!Received: |Return-Path: |From: )[!-9;-~]{1,998}+[ \t]*+:")
_FOUND = re.compile(rb"stream: (.+?)(?:\([0-9a-f]{32,64}:\d+\))? FOUND")
_NOT_IN_NAME = re.compile(rb"[^\w.:/{}+-]")
_NOT_PRINTABLE = re.compile(rb"[^ -~]")


class ClamdError(Exception):
    """The text says what went wrong, and never quotes the mail."""


class Answer(NamedTuple):
    result: Literal["clean", "found", "too_large"]
    name: str = ""  # of the virus or the limit; safe in a header and in an SMTP reply


class Clamd:
    """Methods raise ClamdError, within `timeout` seconds."""

    def __init__(self, address: Address, timeout: float) -> None:
        self.address, self._timeout = address, timeout
        self._turns = asyncio.Semaphore(MAX_CONNECTIONS)

    async def scan(self, raw: bytes) -> Answer:
        reply, sent_all = await self._ask(_instream(raw))
        answer = read_reply(reply)
        if answer.result == "clean" and not sent_all:
            raise ClamdError("it said OK before it had the whole message")
        return answer

    async def version(self) -> str:
        """Such as `ClamAV 1.4.3/27500/Mon Jan  4 09:00:00 2027`, with the signatures' date."""
        reply, _ = await self._ask(iter([b"zVERSION\0"]))
        return _printable(reply)

    async def _ask(self, request: Iterator[bytes]) -> tuple[bytes, bool]:
        """The reply, and whether all of the request had been sent when it came."""
        try:
            async with asyncio.timeout(self._timeout), self._turns:
                with await self._connect() as sock:
                    return await _exchange(sock, request)
        except TimeoutError:
            raise ClamdError(f"no answer within {self._timeout:g} s") from None
        except UnicodeError:
            raise ClamdError("that is no host name") from None
        except OSError as error:
            known = error.errno in errno.errorcode
            raise ClamdError(os.strerror(error.errno or 0) if known else str(error)) from None

    async def _connect(self) -> socket.socket:
        if self.address.path:
            return await _connect(socket.AF_UNIX, self.address.path)
        host, port = self.address.host, self.address.port
        try:
            found = socket.getaddrinfo(host, port, 0, socket.SOCK_STREAM, 0, socket.AI_NUMERICHOST)
        except socket.gaierror:
            found = await asyncio.get_running_loop().getaddrinfo(
                host, port, type=socket.SOCK_STREAM
            )
        for family, *_, target in found[:-1]:
            with suppress(OSError):
                return await _connect(family, target)
        return await _connect(found[-1][0], found[-1][-1])


def read_reply(reply: bytes) -> Answer:
    """What a reply to INSTREAM says, given without its final NUL."""
    if reply == b"stream: OK":
        return Answer("clean")
    if reply.startswith(b"INSTREAM size limit exceeded"):
        return Answer("too_large", "StreamMaxLength")
    if not (found := _FOUND.fullmatch(reply)):
        raise ClamdError(f"it answered `{_printable(reply)}`")
    name = _NOT_IN_NAME.sub(b"_", found[1][:MAX_NAME]).decode()
    # With AlertExceedsMax, clamd reports its other limits as if they were viruses.
    if name.startswith("Heuristics.Limits.Exceeded"):
        return Answer("too_large", name.rpartition(".")[2])
    return Answer("found", name)


def _instream(raw: bytes) -> Iterator[bytes]:
    start = b"zINSTREAM\0"
    if _UNUSUAL_FIELD.match(raw):
        start += len(_AS_MAIL).to_bytes(4) + _AS_MAIL
    if not raw:
        yield start + bytes(4)
    for at in range(0, len(raw), _CHUNK):
        chunk = memoryview(raw)[at : at + _CHUNK]
        end = bytes(4) if at + _CHUNK >= len(raw) else b""
        yield b"".join((start, len(chunk).to_bytes(4), chunk, end))
        start = b""


async def _connect(family: int, target: str | tuple[object, ...]) -> socket.socket:
    sock = socket.socket(family)
    try:
        sock.setblocking(False)
        if isinstance(target, str):
            # A Unix socket with a full backlog says EAGAIN, which asyncio takes for "under way".
            while (code := sock.connect_ex(target)) == errno.EAGAIN:
                await asyncio.sleep(_BUSY_PAUSE)
            if code:
                raise OSError(code, os.strerror(code))
        else:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await asyncio.get_running_loop().sock_connect(sock, target)
    except BaseException:
        sock.close()
        raise
    return sock


async def _exchange(sock: socket.socket, request: Iterator[bytes]) -> tuple[bytes, bool]:
    """Listens while it sends, as clamd answers and hangs up in mid-message at its size limit.

    A transport would close at the failed write, and lose that answer.
    """
    loop = asyncio.get_running_loop()
    sent_all = False

    async def send() -> None:
        nonlocal sent_all
        with suppress(OSError):
            for piece in request:
                await loop.sock_sendall(sock, piece)
            sent_all = True

    sending, reply = asyncio.create_task(send()), b""
    try:
        while b"\0" not in reply and len(reply) < MAX_REPLY:
            if not (piece := await loop.sock_recv(sock, MAX_REPLY)):
                raise ClamdError("it hung up without a whole answer")
            reply += piece
        return reply.partition(b"\0")[0], sent_all
    finally:
        if sending.cancel():
            await asyncio.wait([sending])  # so that the loop has let go of the socket


def _printable(reply: bytes) -> str:
    return _NOT_PRINTABLE.sub(b"?", reply[:200]).decode()
