"""A message put together from a mail server's packets, and our edits to it. No I/O."""

import ipaddress
import re
import time
from collections import Counter
from collections.abc import Mapping
from email.utils import formatdate
from functools import lru_cache

from spamfilter import headers
from spamfilter.facts import Client, Envelope
from spamfilter.listeners.milter import codec
from spamfilter.outcome import ScanOutcome

# The mail server rewrites its queue file for each edit. Real mail has under 20 verdict fields.
MAX_REMOVALS = 1000
FORGERIES = b"554 5.6.0 The message has too many X-Spam fields"

# A name that the client chose must not pass for another part of the Received field.
_NOT_IN_WORD = re.compile(r"[^\w.:@+=\[\]/-]", re.ASCII)


def text(data: bytes) -> str:
    """A packet's first string."""
    return data.partition(b"\0")[0].decode(errors="replace")


def read_client(data: bytes) -> Client | None:
    """The client of a CONNECT packet, if it has an IP address."""
    name, _, rest = data.partition(b"\0")
    if not rest.startswith((b"4", b"6")):
        return None
    address = _address(text(rest[3:])[:64])
    # Without a verified name, both mail servers send the address in brackets.
    known = "" if name.startswith(b"[") or name == b"unknown" else text(name[:255])
    return Client(address, known) if address else None


@lru_cache(maxsize=1024)
def _address(given: str) -> str:
    try:
        return str(ipaddress.ip_address(given.lower().removeprefix("ipv6:")))
    except ValueError:
        return ""


def read_macros(packets: Mapping[int, bytes]) -> dict[str, str]:
    """By names without braces, from the latest MACROS packet for each command."""
    macros = {}
    for data in packets.values():
        words = data[1:].decode(errors="replace").split("\0")
        for name, value in zip(words[::2], words[1::2], strict=False):
            if value:
                macros[name.strip("{}")] = value
    return macros


def received(envelope: Envelope, macros: Mapping[str, str], now: float) -> bytes:
    """The Received field that the mail server adds but does not show us, in Postfix's form."""
    client, recipients = envelope.client, envelope.recipients
    origin = ""
    if client:
        literal = f"[IPv6:{client.address}]" if ":" in client.address else f"[{client.address}]"
        name = _word(client.name) or "unknown"
        origin = f"from {_word(client.helo) or name} ({name} {literal})\r\n\t"
    program = " (Postfix)" if macros.get("v", "").startswith("Postfix") else ""
    protocol = "ESMTP" + "S" * ("tls_version" in macros) + "A" * bool(envelope.login)
    recipient = f"\r\n\tfor <{_word(recipients[0])}>" if len(recipients) == 1 else ""
    return (
        f"Received: {origin}by {_word(macros.get('j', 'localhost'))}{program} with {protocol} "
        f"id {_word(envelope.queue_id) or '0'}{recipient}; {_date(int(now))}\r\n"
    ).encode()


def _word(given: str) -> str:
    return _NOT_IN_WORD.sub("?", given[:255])


@lru_cache(maxsize=1)
def _date(now: int) -> str:
    date = formatdate(now, localtime=True).replace(", 0", ",  ")  # Postfix pads with a space
    return f"{date} ({time.localtime(now).tm_zone})"


class MilterHeader:
    """The fields of a message, from the data of its HEADER packets joined together."""

    def __init__(self, packets: bytes, leading_space: bool) -> None:
        words = packets.split(b"\0")
        self._names, self._values = words[:-1:2], words[1::2]
        self._space = b" " * leading_space
        lines = map((b":" if leading_space else b": ").join, self._fields())
        # Folds come as LF, though the message has CRLF, which is what DKIM signed.
        self.raw = b"\n".join([*lines, b"\n"] if self._names else [b"\n"])
        self.raw = self.raw.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")

    def _fields(self) -> "zip[tuple[bytes, bytes]]":
        return zip(self._names, self._values, strict=True)

    def edits(self, outcome: ScanOutcome) -> list[bytes] | None:
        """The packets that do what `outcome.stamped` does, or None if they would be too many."""
        changes = []
        if outcome.subject_tag or b"x-spam" in self.raw.lower():
            seen: Counter[bytes] = Counter()
            for name, value in self._fields():
                seen[key := name.lower().rstrip()] += 1
                edited = field = b"%b:%b" % (name, value)
                if b"x-spam" in field.lower():
                    edited = headers.without_verdicts(field)
                if outcome.subject_tag and key == b"subject" and seen[key] == 1:
                    edited = headers.tag_subject(edited, outcome.subject_tag)
                if edited != field:
                    value = edited.partition(b":")[2]
                    value = value if self._space else value.removeprefix(b" ")
                    changes.append(codec.change_field(name, seen[key], value))
                    if len(changes) > MAX_REMOVALS:
                        return None
        # From the last up, since deleting a field renumbers those below it.
        return changes[::-1] + [
            codec.insert_field(name.encode(), self._space + value.encode())
            for name, value in reversed(outcome.fields)
        ]
