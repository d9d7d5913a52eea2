"""Wire transcripts for protocols of lines and numbered replies, such as SMTP and LMTP.

    with Dialogue(address) as client:
        client.expect('''
            S: 220
            C: EHLO mx.example.org
            S: 250
        ''')

`C:` lines in a row are sent in one write. `S:` reads one whole reply and compares its beginning;
`S: EOF` expects the server to close.
"""

import socket

from testkit.daemon import PATIENCE

# The halves of an ordinary SMTP transaction. The reply to MESSAGE is left to the test.
ENVELOPE = """
    C: MAIL FROM:<ann@example.org>
    C: RCPT TO:<bob@example.net>
    C: DATA
    S: 250
    S: 250
    S: 354"""
MESSAGE = """
    C: Subject: lunch
    C: .
"""


class Dialogue:
    def __init__(self, address, source=None):
        if isinstance(address, tuple):
            sock = socket.create_connection(address, PATIENCE, source and (source, 0))
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        else:
            sock = socket.socket(socket.AF_UNIX)
            sock.settimeout(PATIENCE)
            sock.connect(str(address))
        self._use(sock)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._reader.close()
        self.socket.close()

    def send(self, data):
        self.socket.sendall(data)

    def reply(self):
        """The next reply with all its lines, or "EOF"."""
        try:
            reply = line = self._reader.readline()
            while line[3:4] == b"-":
                reply += (line := self._reader.readline())
        except ConnectionResetError:
            return "EOF"
        return reply.decode(errors="replace") or "EOF"

    def expect(self, script):
        """Plays `script` and returns the last reply."""
        pending, reply = b"", None
        for line in script.strip().split("\n"):
            side, _, text = line.strip().partition(":")
            text = text.removeprefix(" ")
            if side == "C":
                pending += text.encode() + b"\r\n"
                continue
            assert side == "S", line
            if pending:
                self.send(pending)
            pending, reply = b"", self.reply()
            assert reply.startswith(text), f"expected {text!r}, got {reply!r}"
        if pending:
            self.send(pending)
        return reply

    def start_tls(self, context, hostname):
        self._reader.close()
        self._use(context.wrap_socket(self.socket, server_hostname=hostname))

    def _use(self, sock):
        self.socket, self._reader = sock, sock.makefile("rb")
