"""Postfix's XFORWARD command, by which a mail server names the client that it serves.

Values are kept as they came, in xtext (RFC 3461 section 4), and passed on so.
"""

import re
from collections.abc import Mapping

from spamfilter.facts import Client

NAMES = (b"NAME", b"ADDR", b"PORT", b"PROTO", b"HELO", b"IDENT", b"SOURCE")
MAX_COMMAND = 512  # with its CRLF, from Postfix's XFORWARD_README
_ESCAPE = re.compile(rb"\+([0-9A-Fa-f]{2})")
_UNKNOWN = (b"[UNAVAILABLE]", b"[TEMPUNAVAIL]")


def parse(argument: bytes) -> dict[bytes, bytes] | None:
    """The attributes of one command, or None if it is malformed."""
    attributes = {}
    for word in argument.split():
        name, equals, value = word.partition(b"=")
        name = name.upper()
        if not equals or name not in NAMES:
            return None
        attributes[name] = value
    return attributes or None


def commands(attributes: Mapping[bytes, bytes]) -> list[bytes]:
    """As few commands as will carry `attributes`."""
    lines: list[bytes] = []
    for pair in attributes.items():
        word = b" %s=%s" % pair
        if lines and len(lines[-1]) + len(word) + 2 <= MAX_COMMAND:
            lines[-1] += word
        else:
            lines.append(b"XFORWARD" + word)
    return [line + b"\r\n" for line in lines]


def text(attributes: Mapping[bytes, bytes], name: bytes) -> str:
    """One attribute, decoded. Empty if unknown."""
    value = attributes.get(name, b"")
    if b"+" in value:
        value = _ESCAPE.sub(lambda match: bytes([int(match[1], 16)]), value)
    return "" if value.upper() in _UNKNOWN else value.decode(errors="replace")


def is_local(attributes: Mapping[bytes, bytes]) -> bool:
    """Whether the client is among Postfix's local_header_rewrite_clients."""
    return attributes.get(b"SOURCE", b"").upper() == b"LOCAL"


def client(attributes: Mapping[bytes, bytes]) -> Client | None:
    address = text(attributes, b"ADDR").lower().removeprefix("ipv6:")
    if not address:
        return None
    name = text(attributes, b"NAME")
    # Before the queue, Postfix passes on the word that it logs for a client without a name.
    return Client(address, "" if name == "unknown" else name, text(attributes, b"HELO"))
