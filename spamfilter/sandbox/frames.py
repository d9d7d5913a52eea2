"""What passes between a process and its helper: a length of four bytes, and that many bytes."""

import io
import socket
import time

_BLOCK = 1 << 18


def send(channel: socket.socket, data: bytes) -> None:
    channel.sendall(len(data).to_bytes(4) + data[:_BLOCK])
    if len(data) > _BLOCK:
        channel.sendall(memoryview(data)[_BLOCK:])


def receive(channel: socket.socket, most: int, due: float | None = None) -> bytes:
    """Raises ConnectionError at the end or past `most` bytes, and TimeoutError at `due`."""
    size = int.from_bytes(_exactly(channel, 4, due))
    if size > most:
        raise ConnectionError("the frame is too long")
    return _exactly(channel, size, due)


def _exactly(channel: socket.socket, size: int, due: float | None) -> bytes:
    pieces = io.BytesIO()
    while size:
        if due is not None:
            channel.settimeout(max(due - time.monotonic(), 0.001))
        if not (piece := channel.recv(min(size, _BLOCK))):
            raise ConnectionError("the other side has gone")
        size -= pieces.write(piece)
    return pieces.getvalue()
