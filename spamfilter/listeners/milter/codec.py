"""Packets of the milter protocol, version 6. No I/O.

A packet is a 4-byte length, a command byte and its data. The numbers are those of libmilter's
mfdef.h.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

# The largest that libmilter can be set to. Postfix sends fields of up to 100 KiB.
MAX_PACKET = 1 << 20

NEGOTIATE, MACROS, CONNECT, HELO, MAIL, RCPT, DATA, UNKNOWN = b"ODCHMRTU"
HEADER, END_OF_HEADER, BODY, END, ABORT, QUIT, RESTART = b"LNBEAQK"

_VERSION, _OLDEST_VERSION = 6, 2
_ADD_AND_CHANGE_FIELDS = 0x01 | 0x10
_DELETE_RECIPIENTS = 0x08
_LEADING_SPACE = 0x100000
_NOT_SENT = 0x40 | 0x100 | 0x200  # END_OF_HEADER, UNKNOWN and DATA tell us nothing
_NO_REPLY = {
    HEADER: 0x80,
    CONNECT: 0x1000,
    HELO: 0x2000,
    MAIL: 0x4000,
    RCPT: 0x8000,
    DATA: 0x10000,
    UNKNOWN: 0x20000,
    END_OF_HEADER: 0x40000,
    BODY: 0x80000,
}
_WANTED = _LEADING_SPACE | _NOT_SENT | sum(_NO_REPLY.values())
_NUMBER, _OPTIONS = struct.Struct("!I"), struct.Struct("!III")


class BadPacket(Exception):
    """The peer does not speak the protocol. The text says how."""


class Negotiated(NamedTuple):
    reply: bytes
    answered: frozenset[int]  # the commands before END that the mail server wants a reply to
    leading_space: bool  # whether a field's value includes the space after the colon
    may_delete: bool  # whether we may take recipients off a message


def packet(command: bytes, data: bytes = b"") -> bytes:
    return _NUMBER.pack(len(data) + 1) + command + data


CONTINUE, TEMPFAIL, DISCARD = packet(b"c"), packet(b"t"), packet(b"d")


def refusal(reply: bytes) -> bytes:
    return packet(b"y", reply + b"\0")


def insert_field(name: bytes, value: bytes) -> bytes:
    """At the very top."""
    return packet(b"i", b"\0\0\0\0%b\0%b\0" % (name, value))


def change_field(name: bytes, number: int, value: bytes) -> bytes:
    """Fields of one name are numbered from 1. An empty value deletes."""
    return packet(b"m", b"%b%b\0%b\0" % (_NUMBER.pack(number), name, value))


def delete_recipient(path: bytes) -> bytes:
    """`path` must be just as RCPT gave it."""
    return packet(b"-", path + b"\0")


def negotiate(offer: bytes, deleting: bool = False) -> Negotiated:
    """`deleting` also asks for the right to take recipients off a message."""
    if len(offer) < _OPTIONS.size:
        raise BadPacket("its options are cut off")
    version, actions, steps = _OPTIONS.unpack_from(offer)
    if version < _OLDEST_VERSION or ~actions & _ADD_AND_CHANGE_FIELDS:
        raise BadPacket("it does not let us add and change fields. Set milter_protocol to 6")
    steps &= _WANTED
    actions &= _ADD_AND_CHANGE_FIELDS | _DELETE_RECIPIENTS * deleting
    return Negotiated(
        packet(b"O", _OPTIONS.pack(min(version, _VERSION), actions, steps)),
        frozenset(command for command, flag in _NO_REPLY.items() if not steps & flag),
        bool(steps & _LEADING_SPACE),
        bool(actions & _DELETE_RECIPIENTS),
    )


class Splitter:
    """Cuts a stream into packets, whatever pieces it comes in."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []
        self._missing = 0  # at least, before another packet is whole
        self._data, self._at = b"", 0

    def feed(self, piece: bytes) -> Iterator[tuple[int, bytes]]:
        """The (command, data) of each packet now whole. Raises BadPacket.

        If the caller stops early, it must take the `rest`.
        """
        self._pieces.append(piece)
        self._missing -= len(piece)
        if self._missing > 0:
            return
        data = self._data = b"".join(self._pieces)
        self._pieces.clear()
        at, end, size = 0, 4, len(data)
        while end <= size:
            (length,) = _NUMBER.unpack_from(data, at)
            if not 0 < length <= MAX_PACKET:
                raise BadPacket(f"it announced a packet of {length} bytes")
            if (end := end + length) <= size:
                self._at = end
                yield data[at + 4], data[at + 5 : end]
                at, end = end, end + 4
        self._pieces, self._missing, self._data = [data[at:]], end - size, b""

    def rest(self) -> bytes:
        """What follows the last packet given. It is forgotten here."""
        rest, self._data, self._missing = self._data[self._at :], b"", 0
        return rest
