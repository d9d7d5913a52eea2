"""Read a Received line: who connected, under which names, to whom, and how."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from ipaddress import IPv6Address

from spamfilter.message.fields import Fields
from spamfilter.message.limits import ParseState
from spamfilter.message.types import Hop, Message

# Postfix bounces mail at 50 hops. One line is a few hundred bytes.
MAX_HOPS = 100
_MAX_LINE = 1024
# Postfix records a HELO of 2,000 bytes, which must not push the address out of what we read.
_LONG_WORD = re.compile(rb"(?<!\S)(\S{248})\S+(\S{7})")
_MAX_UNSHORTENED = 1 << 16  # above the longest command that a mail server takes
# Postfix repeats the names in a client's certificate, brackets and all.
_CERTIFICATE = re.compile(r'\(client cn ".*verified(?: ok)?\)\)', re.S)

_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_IPV4 = rf"{_OCTET}\.{_OCTET}\.{_OCTET}\.{_OCTET}"
_IP = rf"(?:ipv6:)?(?:::ffff:)?({_IPV4}|[0-9a-f]{{0,4}}:[0-9a-f]{{0,4}}:[0-9a-f:.]{{1,37}})"
_BY = r"by\s++([^\s;()]++)(?:(?>[^;(w]++|\([^)]*+\)|w(?!ith\s))*+with\s++([\w-]++))?"
# Postfix, Sendmail and OpenSMTPD: `from HELO (NAME [ADDRESS])`. Most lines are like this.
_USUAL = re.compile(
    rf"from (\S++)\s++\((?!helo|ehlo)(?:[^\s@=]*+@)?([^\s\[=]*+)\s*+\[{_IP}\]\)\s++{_BY}", re.A
)
_FROM = re.compile(r"\(?from\s++([^\s(]*+)((?>[^(\s]++|\([^)]*+\)?|\s++(?!by\s))*+)", re.A)
_RECEIVER = re.compile(rf"(?<!\S){_BY}", re.A)
# What the client said of itself: Exim's helo= and ident=, qmail's (HELO x), and an ident user.
_CLAIM = re.compile(r"(?<=[\s(])(?:(?:helo|ehlo|lhlo)[=\s]([^\s)]*+)|ident=[^\s)]*+|[^\s()]*@)")
_CLAIM_STARTS = ("(helo=", "(helo ", "(port=", "(ident=", "(account ")
_ADDRESS = re.compile(rf"(?:\(([\w.<>-]++)\s*+(?=\[)|(?<![\w.:-]))\[?{_IP}(?![\w.-])", re.A)
_LITERAL = re.compile(rf"\[?{_IP}\]?(?::\d+)?", re.A)
# RFC 6890, but for the ranges for documentation, which stand for public addresses in examples.
_PRIVATE = re.compile(
    r"(?:0|10|127|192\.168|169\.254|172\.(?:1[6-9]|2\d|3[01])|22[4-9]|2[3-5]\d"
    r"|100\.(?:6[4-9]|[7-9]\d|1[01]\d|12[0-7]))\.|:|f[c-f][0-9a-f]{2}:"
)
# Final delivery and fetching: the address is the site's or its provider's, not a sender's.
_DELIVERY = ("lmtp", "utf8lmtp", "pop", "imap")
_NO_NAME = ("unknown", "<unknown>")
# RFC 3848 and RFC 6531 have ESMTP[S]A and UTF8SMTP[S]A. Exim puts utf8 and local- before its own
# words, and has essmtpa for TLS on connect. OpenSMTPD writes SMTP[S]A after a second HELO.
_LOGIN = re.compile(r"(?:utf8)?(?:local-)?(?:es?)?smtps?a")


def read_trace(
    fields: Fields, notes: ParseState
) -> tuple[tuple[Hop, ...], tuple[bytes, ...], int | None]:
    """`Message.hops`, `Message.earlier`, and the index in `fields` of the first public hop."""
    lines = [value for name, value in fields if name == b"received"]
    if len(lines) > MAX_HOPS:
        notes.limits.add("headers")
        del lines[MAX_HOPS:]
    hops = []
    for line in lines:
        hops.append(hop := read_hop(line))
        if hop.public:
            return tuple(hops), tuple(lines[len(hops) :]), fields.index((b"received", line))
    return tuple(hops), (), None


def route(message: Message) -> Iterator[Hop]:
    """The hops from the first public one down. Few readers want them, so each is read on demand."""
    if message.arrival:
        yield message.arrival
        yield from map(read_hop, message.earlier)


def read_hop(value: bytes) -> Hop:
    """The parts of one Received value. The address is never one that the client only claimed."""
    if len(value) > _MAX_LINE:
        value = _LONG_WORD.sub(rb"\1\2", value[:_MAX_UNSHORTENED])[:_MAX_LINE]
    # Without its queue id and date, a line is the same for all mail that takes the same step.
    cut = value.rfind(b"id ")
    hop = _hop(value[: cut if cut >= 0 else value.rfind(b";")] if b";" in value else value)
    whole = hop.protocol or (b"with" not in value and (hop.by or b"by" not in value))
    return hop if whole else _hop(value)


def is_public(address: str) -> bool:
    """Whether a well-formed, lower-case address is one of the open Internet."""
    return bool(address) and not _PRIVATE.match(address)


def is_login(protocol: str) -> bool:
    """Whether a lower-case protocol word says that the client had logged in."""
    return bool(_LOGIN.fullmatch(protocol))


@lru_cache(512)  # four times as many would be found hardly more often
def _hop(value: bytes) -> Hop:
    line = value.lower().decode("latin-1")
    if usual := _USUAL.match(line):
        helo, name, address, by, protocol = usual.groups("")
    else:
        line = _CERTIFICATE.sub("", line)
        helo, name, address, end = _client(line)
        receiver = _RECEIVER.search(line, end) if "by" in line else None
        by, protocol = receiver.groups("") if receiver else ("", "")
    if not name and "(exim " in line and line.startswith(f"from {helo} ([") and "[" not in helo:
        name = helo  # Exim leaves out a HELO that equals the reverse name
    if ":" in address:
        address = _ipv6(address)
    public = is_public(address) and not protocol.startswith(_DELIVERY)
    return Hop(address, "" if name in _NO_NAME else name.rstrip("."), helo, by, protocol, public)


def _client(line: str) -> tuple[str, str, str, int]:
    """HELO, reverse name, address, and where the `from` clause ends."""
    clause = _FROM.match(line)
    if not clause:
        return "", "", "", 0
    first, rest = clause.groups()
    helo = ""
    if "lo" in rest or "@" in rest or "=" in rest:
        helo = next(filter(None, _CLAIM.findall(rest)), "")
        rest = _CLAIM.sub("", rest)
    literal = _LITERAL.fullmatch(first)
    # After `from [ADDRESS] (helo=`, as Exim and CommuniGate write it, all is the client's word.
    claimed = first.startswith("[") and clause[2].lstrip().startswith(_CLAIM_STARTS)
    seen = None if claimed else _ADDRESS.search(rest)
    name, address = seen.groups("") if seen else ("", literal[1] if literal else "")
    if helo:  # it is given apart, so the first word is the reverse name
        return helo, name or ("" if literal else first), address, clause.end()
    return first, name, address, clause.end()


def _ipv6(text: str) -> str:
    with suppress(ValueError):
        address = IPv6Address(text)
        return str(address.ipv4_mapped or address)
    return ""
