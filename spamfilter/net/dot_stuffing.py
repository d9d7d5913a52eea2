"""A message on the wire after DATA: dot-stuffed lines that end in CRLF (RFC 5321 section 4.5.2).

Only CRLF, dot, CRLF ends a message. A bare CR or LF becomes CRLF on the way in and a dot after it
is stuffed on the way out, so no later server can see two messages where we saw one.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import stringzilla

END = b"\r\n.\r\n"
_BEGINNINGS_OF_END = (END[:4], END[:3], END[:2], END[:1])
# Small enough to stay in the processor's cache through the passes over it.
BLOCK = 1 << 17

_CR, _LF = (np.array(byte, np.uint8) for byte in b"\r\n")


class Decoder:
    """Takes the wire's bytes in any pieces and gives the message's bytes to `write`."""

    def __init__(self, write: Callable[[bytes], object]) -> None:
        self._write = write
        # The line end of the DATA command stands before the first line, but is not written.
        self._held = b"\r\n"
        self._skip = 2

    def feed(self, block: bytes) -> bytes | None:
        """Returns what follows the final dot's line, or None while more is to come."""
        data = self._held + block
        end = stringzilla.find(data, END)
        if end >= 0:
            stop, rest = end + 2, data[end + len(END) :]
        else:
            self._held = next(filter(data.endswith, _BEGINNINGS_OF_END), b"")
            stop, rest = len(data) - len(self._held), None
        self._write(_with_crlf(_replaced(data[:stop], b"\r\n.", b"\r\n")[self._skip :]))
        if stop:
            self._skip = 0
        return rest


def encode(*pieces: bytes | memoryview) -> Iterator[bytes]:
    """The message in blocks for the wire. The last one, and no other, ends with the final dot.

    A piece may not end between a CR and its LF.
    """
    last, at_line_start = b"", True
    for block in _blocks(pieces):
        if last:
            yield last
        last = _replaced(_with_crlf(block), b"\n.", b"\n..")
        if at_line_start and last.startswith(b"."):
            last = b"." + last
        at_line_start = last.endswith(b"\n") or not last
    yield last + (END[2:] if at_line_start else END)


def _blocks(pieces: Sequence[bytes | memoryview]) -> Iterator[bytes]:
    if sum(map(len, pieces)) <= BLOCK:  # most mail, which then takes one write
        yield b"".join(pieces)
        return
    for piece in pieces:
        start = 0
        while start < len(piece):
            stop = start + BLOCK
            stop += piece[stop - 1 : stop + 1] == b"\r\n"
            yield bytes(piece[start:stop])
            start = stop


def _replaced(data: bytes, old: bytes, new: bytes) -> bytes:
    """As bytes.replace, which looks at one byte at a time, and so wins only among many matches."""
    if not (matches := stringzilla.count(data, old)):
        return data
    if matches > len(data) // 50:
        return data.replace(old, new)
    return new.join(stringzilla.split(data, old))


def _with_crlf(data: bytes) -> bytes:
    # numpy compares many bytes at a time. All is well if the LFs are just where the CRs lead.
    octets = np.frombuffer(data, np.uint8)
    # Not with ==, whose arrays the fuzzer, atheris, never frees.
    paired = np.equal(octets[:-1], _CR).tobytes() == np.equal(octets[1:], _LF).tobytes()
    if paired and not (data.startswith(b"\n") or data.endswith(b"\r")):
        return data
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n").replace(b"\n", b"\r\n")
