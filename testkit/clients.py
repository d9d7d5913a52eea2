"""Small blocking clients for spamd, milter and HTTP, for benchmarks and tests.

An address is (host, port) or the path of a Unix socket. They share no code with the listeners.
"""

import http.client
import json
import re
import socket
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import urlencode

Address = tuple[str, int] | str
TIMEOUT = 120  # seconds
CHUNK = 65535  # of a body, as Postfix sends it
EVERY_STEP = 0x1FFFFF  # the protocol flags that Postfix offers

_FIELD = re.compile(rb"([!-9;-~]+)[ \t]*:(.*(?:\n[ \t].*)*)\n")


def connect(address: Address) -> socket.socket:
    if isinstance(address, tuple):
        sock = socket.create_connection(address, TIMEOUT)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return sock
    sock = socket.socket(socket.AF_UNIX)
    sock.settimeout(TIMEOUT)
    sock.connect(address)
    return sock


def exchange(address: Address, request: bytes) -> bytes:
    """Sends all, closes its half, and reads to the end."""
    with connect(address) as sock, sock.makefile("rb") as stream:
        sock.sendall(request)
        sock.shutdown(socket.SHUT_WR)
        return stream.read()


def spamd(address: Address, verb: str, raw: bytes, fields: str = "") -> tuple[bytes, bytes]:
    """The head and the body of the reply. Each of `fields` ends in CRLF."""
    request = f"{verb} SPAMC/1.5\r\n{fields}Content-length: {len(raw)}\r\n\r\n".encode() + raw
    head, _, body = exchange(address, request).partition(b"\r\n\r\n")
    return head, body


class Http:
    """One connection, kept open."""

    def __init__(self, address: tuple[str, int], token: str = "") -> None:
        self.connection = http.client.HTTPConnection(*address, timeout=TIMEOUT)
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

    def post(self, path: str, raw: bytes, **query: str | Sequence[str]) -> tuple[int, Any]:
        """The status, and the JSON or else the text. `path` follows /api/v1/."""
        target = f"/api/v1/{path}?{urlencode(query, doseq=True)}"
        self.connection.request("POST", target, raw, self.headers)
        response = self.connection.getresponse()
        is_json = response.headers.get_content_type() == "application/json"
        return response.status, (json.loads if is_json else bytes.decode)(response.read())

    def close(self) -> None:
        self.connection.close()


def packet(command: bytes, *strings: bytes, data: bytes = b"") -> bytes:
    data += b"".join(string + b"\0" for string in strings)
    return struct.pack("!I", len(data) + 1) + command + data


NEGOTIATION = packet(b"O", data=struct.pack("!III", 6, 0x1FF, EVERY_STEP))


def introduction(client: str) -> bytes:
    """What a mail server tells its milter once `client` has connected and said hello."""
    host = b"client.example.org\0%b\x04\x00" % (b"6" if ":" in client else b"4")
    return (
        packet(b"D", b"j", b"mx.example.net", b"v", b"Postfix 3.7", data=b"C")
        + packet(b"C", client.encode(), data=host)
        + packet(b"H", b"client.example.org")
    )


class Mail(NamedTuple):
    """A message cut up as a mail server does it."""

    fields: list[tuple[bytes, bytes]]
    body: bytes

    @classmethod
    def split(cls, raw: bytes) -> "Mail":
        text, fields, at = raw.replace(b"\r\n", b"\n"), [], 0
        while field := _FIELD.match(text, at):
            fields.append((field[1], field[2]))
            at = field.end()
        return cls(fields, text[at:].removeprefix(b"\n").replace(b"\n", b"\r\n"))

    def packets(
        self,
        sender: str = "ann@example.org",
        recipients: Sequence[str] = ("bob@example.net",),
        login: str = "",
    ) -> list[bytes]:
        body = self.body
        return [
            packet(b"D", b"{auth_authen}", login.encode(), data=b"M"),
            packet(b"M", f"<{sender}>".encode()),
            *(packet(b"R", f"<{recipient}>".encode()) for recipient in recipients),
            *(packet(b"L", name, value) for name, value in self.fields),
            *(packet(b"B", data=body[at : at + CHUNK]) for at in range(0, len(body), CHUNK)),
            packet(b"D", b"i", b"4F2A81C0", data=b"E"),
            packet(b"E"),
        ]

    def edited(self, replies: Sequence[tuple[bytes, bytes]]) -> bytes:
        """The message after the milter's edits, with CRLF line ends."""
        fields = list(self.fields)
        for command, data in replies[:-1]:
            number, (name, value, _) = int.from_bytes(data[:4]), data[4:].split(b"\0")
            if command == b"i":
                fields.insert(number, (name, value))
            else:
                at = [i for i, (n, _) in enumerate(fields) if n.lower() == name.lower()][number - 1]
                fields[at : at + 1] = [(name, value)] if value else []
        head = b"".join(b"%b:%b\n" % field for field in fields) + b"\n"
        return head.replace(b"\n", b"\r\n") + self.body


class Milter:
    """One connection, as of a mail server that `client` has connected to."""

    def __init__(self, address: Address, client: str = "127.0.0.1") -> None:
        self.socket = connect(address)
        self.stream = self.socket.makefile("rb")
        self.socket.sendall(NEGOTIATION)
        if self.read()[0] != b"O":
            raise RuntimeError("the milter did not negotiate")
        self.socket.sendall(introduction(client))

    def read(self) -> tuple[bytes, bytes]:
        """The next command and its data. Both are empty once the connection is closed."""
        whole = self.stream.read(int.from_bytes(self.stream.read(4)))
        return whole[:1], whole[1:]

    def send(self, packets: Sequence[bytes]) -> list[tuple[bytes, bytes]]:
        """The edits, and last the answer to the message."""
        self.socket.sendall(b"".join(packets))
        replies = [self.read()]
        while replies[-1][0] in (b"i", b"m"):
            replies.append(self.read())
        return replies

    def filter(self, raw: bytes, **envelope: Any) -> bytes:
        """The message as it would be delivered. Raises RuntimeError if it is refused."""
        mail = Mail.split(raw)
        replies = self.send(mail.packets(**envelope))
        if replies[-1][0] != b"c":
            raise RuntimeError(replies[-1])
        return mail.edited(replies)

    def close(self) -> None:
        self.stream.close()
        self.socket.close()
