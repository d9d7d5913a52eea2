"""Who sent a message and who got it, as other nodes are told.

Redis holds no address or name, so each is a hash. A node that has the message finds them in its
header.
"""

import re
from typing import Annotated

from msgspec import Meta, Struct

from spamfilter.models.mailboxes import key_of, plain

Number = Annotated[float, Meta(ge=-1e18, le=1e18)]
MAX_RECIPIENTS = 100
# The findings whose detail, a domain, says which list a message came through.
PROOFS = ("spf:pass", "dkim:pass")

_Hash = Annotated[bytes, Meta(max_length=8)]
_NAMES = re.compile(
    r"[\w.+'=-]{1,64}@[\w.-]{1,255}|[\da-f]{0,4}(?::[\da-f]{0,4}){2,7}"
    r"|[\w.-]{1,255}"
)


class Parties(Struct, frozen=True, array_like=True):
    author: _Hash = b""
    client: _Hash = b""
    proofs: tuple[_Hash, _Hash] = (b"", b"")
    # The envelope's, and the score and threshold of those with a verdict of their own.
    recipients: Annotated[tuple[_Hash, ...], Meta(max_length=MAX_RECIPIENTS)] = ()
    verdicts: Annotated[dict[_Hash, tuple[Number, Number]], Meta(max_length=MAX_RECIPIENTS)] = {}


def hashed(name: str) -> bytes:
    return key_of(plain(name)).to_bytes(8) if name else b""


def names_in(head: bytes) -> dict[bytes, str]:
    """The addresses, hosts and IP addresses in a header, by their hashes."""
    names = set(_NAMES.findall(head.decode(errors="replace").lower().replace("ipv6:", " ")))
    names |= {name.rpartition("@")[2] for name in names}
    return {hashed(name): plain(name) for name in names}
