"""A scriptable SMTP or LMTP server on loopback that keeps what it is given.

    with NextHop() as hop:
        hop.on("RCPT TO:<nobody", "550 5.1.1 Unknown")
        hop.on(".", HANG_UP, times=1)
        ...  # send to hop.address
        hop.wait_for(1)[0].content

A rule applies to the commands that begin with its text; "CONNECT" is the greeting and "." each
final reply. Its action is a reply, HANG_UP, SILENCE, or a function that returns one of those or
None for the usual reply.
"""

import socket
import socketserver
import threading
from contextlib import suppress
from dataclasses import dataclass, field

from testkit.daemon import wait_until

HANG_UP, SILENCE = object(), object()
EXTENSIONS = (
    "PIPELINING",
    "SIZE 0",
    "8BITMIME",
    "SMTPUTF8",
    "DSN",
    "ENHANCEDSTATUSCODES",
    "XFORWARD NAME ADDR PORT PROTO HELO IDENT SOURCE",
)


@dataclass
class Delivery:
    """The commands are as they came, without their CRLF."""

    xforward: list = field(default_factory=list)
    mail: bytes = b""
    recipients: list = field(default_factory=list)
    content: bytes = b""
    encrypted: bool = False


class NextHop:
    def __init__(self, extensions=EXTENSIONS, lmtp=False, path=None, port=0, tls=None):
        self.extensions, self.lmtp, self.tls = extensions, lmtp, tls
        self.deliveries, self.commands, self.open = [], [], set()
        self.connections = 0
        self._rules = []
        kind = socketserver.ThreadingUnixStreamServer if path else socketserver.ThreadingTCPServer
        options = {"daemon_threads": True, "allow_reuse_address": True, "request_queue_size": 1024}
        self._server = type("Server", (kind,), options)(
            str(path) if path else ("127.0.0.1", port), self._serve
        )
        self.port = None if path else self._server.server_address[1]
        self.address = str(path or f"127.0.0.1:{self.port}")

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        self.drop_connections()

    def on(self, beginning, action, times=None):
        self._rules.append([beginning.encode(), action, times])

    def behave(self):
        """Forgets the rules."""
        self._rules = []

    def drop_connections(self):
        for sock in list(self.open):
            with suppress(OSError):
                sock.shutdown(socket.SHUT_RDWR)

    def wait_for(self, count):
        wait_until(lambda: len(self.deliveries) >= count, f"{count} deliveries")
        return self.deliveries

    def _serve(self, sock, *_):
        self.connections += 1
        self.open.add(sock)
        if sock.family != socket.AF_UNIX:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            with suppress(OSError, EOFError):
                self._answer(sock, b"CONNECT", "220 hop.example.org")
                if self._handle(sock, encrypted=False):
                    with self.tls.wrap_socket(sock, server_side=True) as secure:
                        self._handle(secure, encrypted=True)
        finally:
            self.open.discard(sock)

    def _handle(self, sock, encrypted):
        """Returns whether TLS is to start."""
        reader, mail = sock.makefile("rb"), Delivery(encrypted=encrypted)
        while line := reader.readline().removesuffix(b"\r\n"):
            self.commands.append(line)
            verb = line.split()[0].upper()
            if not self._answer(sock, line, self._usual(verb, mail, encrypted)):
                continue
            if verb == b"XFORWARD":
                mail.xforward.append(line)
            elif verb == b"MAIL":
                mail.mail = line
            elif verb == b"RCPT":
                mail.recipients.append(line)
            elif verb == b"DATA":
                self._receive(sock, reader, mail)
            elif verb in (b"STARTTLS", b"QUIT"):
                return verb == b"STARTTLS"
            if verb in (b"DATA", b"RSET"):
                mail = Delivery(encrypted=encrypted)
        return False

    def _usual(self, verb, mail, encrypted):
        if verb == (b"LHLO" if self.lmtp else b"EHLO"):
            offers = [*self.extensions, *(["STARTTLS"] if self.tls and not encrypted else [])]
            return "".join(f"250-{line}\r\n" for line in ["hop.example.org", *offers]) + "250 HELP"
        return {
            b"HELO": "500 5.5.1 Use LHLO" if self.lmtp else "250 hop.example.org",
            b"XFORWARD": "250 2.0.0 Noted",
            b"MAIL": "503 5.5.1 Nested MAIL" if mail.mail else "250 2.1.0 Sender fine",
            b"RCPT": "250 2.1.5 Recipient fine" if mail.mail else "503 5.5.1 No MAIL",
            b"DATA": "354 Go on" if mail.recipients else "554 5.5.1 No recipients",
            b"RSET": "250 2.0.0 Reset",
            b"STARTTLS": "220 2.0.0 Go on",
            b"QUIT": "221 2.0.0 Bye",
        }.get(verb, "500 5.5.1 Unknown command")

    def _receive(self, sock, reader, mail):
        lines = []
        # Lax on purpose: a dot between bare line ends would cut the message short here.
        while (line := reader.readline()) not in (b".\r\n", b".\n"):
            if not line:
                raise EOFError
            lines.append(line.removeprefix(b"."))
        mail.content = b"".join(lines)
        kept = False
        for _ in mail.recipients if self.lmtp else [None]:
            reply = self._reply(sock, b".", "250 2.0.0 Queued")
            if reply.startswith("2") and not kept:
                self.deliveries.append(mail)
                kept = True
            sock.sendall(f"{reply}\r\n".encode())

    def _answer(self, sock, command, usual):
        reply = self._reply(sock, command, usual)
        sock.sendall(f"{reply}\r\n".encode())
        return reply.startswith(("2", "3"))

    def _reply(self, sock, command, usual):
        rule = next((r for r in self._rules if command.startswith(r[0]) and r[2] != 0), None)
        if not rule:
            return usual
        rule[2] = rule[2] and rule[2] - 1
        action = rule[1]() if callable(rule[1]) else rule[1]
        while action is SILENCE and sock.recv(65536):
            pass
        if action in (HANG_UP, SILENCE):
            raise EOFError
        return action or usual
