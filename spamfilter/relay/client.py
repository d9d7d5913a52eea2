"""One connection to the next hop: its greeting, its extensions and its replies."""

import re
import socket
import ssl
from time import monotonic

from spamfilter.net.stream import MAX_UNREAD, Stream

# gethostname, unlike getfqdn, asks no resolver.
HOSTNAME = re.sub(r"[^A-Za-z0-9.-]", "-", socket.gethostname()) or "localhost"
_REPLY_LINE = re.compile(rb"([2-5][0-9][0-9](?:([ -])[^\r\n]*)?)(\r?)\n")


class HopError(Exception):
    """The next hop did something other than take or refuse the mail. The text is for the log."""


class Closing(HopError):
    """The next hop said 421, and so is closing the connection."""

    def __init__(self, reply: bytes) -> None:
        super().__init__(f"it said {quoted(reply)}")
        self.reply = reply


def quoted(reply: bytes) -> str:
    return repr(reply[:200].rstrip())[1:]


class HopConnection(Stream):
    def __init__(self) -> None:
        super().__init__()
        self.lmtp = False
        self.greeting = b""
        self.extensions: dict[bytes, list[bytes]] = {}  # keyword -> parameters, in upper case
        self.size_limit = 0  # 0: none stated
        self.forwarded: frozenset[bytes] = frozenset()  # the last message's XFORWARD attributes
        self.opened = self.idle_since = monotonic()

    @property
    def usable(self) -> bool:
        """Whether it is open and has said nothing unasked, which would pass for the next reply."""
        return not (self.closed or self.unread)

    async def reply(self, deadline: float) -> bytes:
        """The next reply, all its lines with CRLF. Raises HopError for a 421 or for nonsense."""
        reply = b""
        while True:
            room = MAX_UNREAD - len(reply)
            while not (end := self.unread.find(b"\n", 0, room) + 1):
                if len(self.unread) >= room:
                    raise HopError("its reply has no end")
                await self.wait(deadline)
            line = bytes(self.unread[:end])
            del self.unread[:end]
            match = _REPLY_LINE.fullmatch(line)
            if not match or (reply and reply[:3] != line[:3]):
                raise HopError(f"it said {quoted(line)}, which is no SMTP reply")
            reply += line if match[3] else match[1] + b"\r\n"
            if match[2] != b"-":
                if reply.startswith(b"421"):
                    raise Closing(reply)
                return reply

    async def greet(
        self, lmtp: bool, tls: ssl.SSLContext | None, host: str, deadline: float
    ) -> None:
        """Gets ready for MAIL. `lmtp` says which protocol to try first."""
        if not (reply := await self.reply(deadline)).startswith(b"220"):
            raise HopError(f"it greeted us with {quoted(reply)}")
        self.greeting = reply
        await self._hello(lmtp, deadline)
        if not tls:
            return
        if b"STARTTLS" not in self.extensions:
            raise HopError(
                "it offers no STARTTLS. Turn that on there, or set next_hop_tls: false if the "
                "network is private"
            )
        self.write(b"STARTTLS\r\n")
        if not (reply := await self.reply(deadline)).startswith(b"220"):
            raise HopError(f"it answered STARTTLS with {quoted(reply)}")
        try:
            await self.start_tls(tls, host, deadline)
        except ssl.SSLCertVerificationError as error:
            raise HopError(
                f"its certificate is not valid ({error.verify_message}). Use the certificate's "
                "name in next_hop, and name its authority in next_hop_ca"
            ) from None
        await self._hello(self.lmtp, deadline)

    def quit(self) -> None:
        self.write(b"QUIT\r\n")
        self.close()

    async def _hello(self, lmtp: bool, deadline: float) -> None:
        # An LMTP server must refuse EHLO and HELO (RFC 2033 section 4.1), so trying tells.
        for verb in ("LHLO", "EHLO", "HELO") if lmtp else ("EHLO", "LHLO", "HELO"):
            self.write(f"{verb} {HOSTNAME}\r\n".encode())
            if not (reply := await self.reply(deadline)).startswith(b"5"):
                break
        if not reply.startswith(b"250") or self.unread:
            raise HopError(f"it answered {verb} with {quoted(reply + self.unread)}")
        self.lmtp = verb == "LHLO"
        lines = (line[4:].split() for line in reply.upper().splitlines()[1:])
        self.extensions = {words[0]: words[1:] for words in lines if words}
        size = b"".join(self.extensions.get(b"SIZE", ()))
        self.size_limit = int(size) if size.isdigit() and len(size) < 20 else 0
