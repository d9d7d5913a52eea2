"""The listeners and the relay, over real sockets. None may have an internal error, or hang."""

import asyncio
import re
import socket
import sys
import zlib
from asyncio import StreamReader, StreamWriter
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from functools import partial
from typing import Any
from unittest.mock import patch

import uvloop

from benchmarks.faults.fuzz.target import pipeline, scratch, target
from benchmarks.peers.load import Sink
from spamfilter.checks.offline import offline_facts
from spamfilter.checks.settings import SenderSettings
from spamfilter.errors import SpamfilterError
from spamfilter.listeners import base, lmtp, smtp
from spamfilter.listeners.milter import session as milter_session
from spamfilter.listeners.milter.settings import MilterSettings
from spamfilter.listeners.settings import LmtpSettings, SmtpSettings
from spamfilter.listeners.spamd import session as spamd_session
from spamfilter.listeners.spamd.settings import SpamdSettings
from spamfilter.net import dot_stuffing as framing
from spamfilter.settings.address import Address
from testkit import clients

Hop = Callable[[StreamReader, StreamWriter], Awaitable[None]]
_REPLIES = re.compile(rb"(?:[2-5][0-9][0-9](?:[ -][^\r\n]*)?\r\n)+")
_TRANSACTION = (
    b"XFORWARD ADDR=IPV6:::1 NAME=[UNAVAILABLE] HELO=a+2Bb IDENT=4A1\r\n"
    b'MAIL FROM:<@a:"b>"@example.org> SIZE=9\r\nRCPT TO:<c@d>\r\nRCPT TO:e\r\nDATA\r\n'
    b"Subject: a\r\n\r\n..b\n.\r\n.\r\n"
)
_MAIL = b"Subject: a\nX-Spam-Flag: YES\n\nb\n"


def exchange(serve: Any, settings: Any, data: bytes, hop: Hop | None = None) -> bytes:
    """All that the listener answers. With a `hop`, the client waits for it to close first."""

    async def ignoring_hang_ups(reader: StreamReader, writer: StreamWriter) -> None:
        with closing(writer), suppress(ConnectionError, asyncio.CancelledError):
            await (hop or Sink().serve)(reader, writer)

    async def run() -> bytes:
        path = scratch() / "listener"
        path.unlink(missing_ok=True)
        bound = socket.create_server(str(path), family=socket.AF_UNIX)
        with closing(
            await asyncio.start_unix_server(ignoring_hang_ups, scratch() / "hop", limit=1 << 20)
        ):
            listener = await serve([bound], settings, pipeline())
            reader, writer = await asyncio.open_unix_connection(path)
            answer = b""
            with closing(writer), suppress(ConnectionError):
                writer.write(data)
                if not hop:
                    writer.write_eof()
                answer = await asyncio.wait_for(reader.read(), 30)
            await listener.drain(0)
            return answer

    async def slow_lookup(message: Any, envelope: Any) -> Any:
        await asyncio.sleep(0)  # so that input comes during a scan too
        return offline_facts(message, envelope, SenderSettings())

    def fail(loop: object, context: dict[str, Any]) -> None:
        faults.append(context.get("exception") or AssertionError(context["message"]))

    faults: list[BaseException] = []
    with (
        asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner,
        patch.object(base.log, "exception", lambda *_: faults.append(sys.exception())),
        patch.object(pipeline(), "log", lambda *_: None),
        patch.object(pipeline(), "_lookup", slow_lookup),
    ):
        runner.get_loop().set_exception_handler(fail)
        answer = runner.run(run())
    if faults:
        raise faults[0]
    return answer


def _proxy(kind: Any) -> Any:
    hop = Address(str(scratch() / "hop"))
    return kind(listen=hop, next_hop=hop, client_timeout=0.05, timeout=0.05, delivery_timeout=0.05)


@target(b"EHLO a\r\n" + _TRANSACTION + b"RSET\r\nNOOP\r\nVRFY a\r\nEXPN\r\nHELO b\r\nSTARTTLS\r\n")
def smtp_commands(data: bytes) -> None:
    answer = exchange(smtp.serve, _proxy(SmtpSettings), data + b"\r\n.\r\nQUIT\r\n", Sink().serve)
    # Replies that a client leaves unread beyond the socket's buffer are dropped at the end.
    assert not answer or _REPLIES.fullmatch(answer[: answer.rfind(b"\n") + 1])


@target(
    b"220 a\r\n|250-a\r\n250-SIZE 99\r\n250 XFORWARD ADDR\r\n|250\r\n|250 b\r\n|250 c\r\n|"
    b"251 d\r\n|354 e\r\n|250 f\r\n452-g\r\n452 h\r\n"
)
def next_hop_replies(data: bytes) -> None:
    async def hop(reader: StreamReader, writer: StreamWriter) -> None:
        for reply in data.split(b"|"):
            writer.write(reply)
            if not await reader.read(1 << 16):
                break

    commands = b"LHLO a\r\n" + _TRANSACTION + b"QUIT\r\n"
    assert _REPLIES.fullmatch(exchange(lmtp.serve, _proxy(LmtpSettings), commands, hop))


@target(b"\x03..a\r\n.\n.\r.\r\nb")
def dot_stuffing(data: bytes) -> None:
    size, message = max(data[:1] or b"\1") or 1, data[1:]
    wire, pieces = b"".join(framing.encode(message)), []
    assert (b"\r\n" + wire).index(framing.END) == len(wire) - 3
    decoder = framing.Decoder(pieces.append)
    rests = [decoder.feed(wire[at : at + size]) for at in range(0, len(wire), size)]
    assert rests[-1] == b"" and b"".join(pieces).splitlines() == message.splitlines()


async def _refuse_to_learn(*_: object) -> None:
    raise SpamfilterError("no trainer")


@target(
    b"HEADERS SPAMC/1.5\r\nUser: a@b\r\nContent-length: %d\r\n\r\n%b" % (len(_MAIL), _MAIL),
    b"REPORT SPAMC/1.2\r\n\r\nFrom a b\nX-Envelope-From: <a>\nX-Envelope-To: b, c\n" + _MAIL,
    b"PROCESS SPAMC/1.5\r\nCompress: zlib\r\n\r\n" + zlib.compress(_MAIL),
    b"TELL SPAMC/1.5\r\nMessage-class: spam\r\nSet: local, remote\r\n\r\n" + _MAIL,
)
def spamd(data: bytes) -> None:
    serve = partial(spamd_session.serve, teach=_refuse_to_learn)
    exchange(serve, SpamdSettings(listen=Address("/unused")), data)


_OPTIONS = clients.packet(b"O", data=bytes.fromhex("00000006 000001ff 001fffff"))
_CONNECT = clients.packet(b"C", b"192.0.2.1", data=b"a\0004\0\1") + clients.packet(b"H", b"a")


@target(b"".join([_OPTIONS, _CONNECT, *clients.Mail.split(_MAIL).packets(login="a")]))
def milter(data: bytes) -> None:
    exchange(milter_session.serve, MilterSettings(listen=Address("/unused")), data)
