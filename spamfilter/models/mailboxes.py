"""Each mailbox's addresses, which mailboxes are one person's, and how many people there are.

Mailboxes, people and addresses are 64-bit keys. A person's is that of their own address.
"""

import struct
from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

from spamfilter.models.arrays import NONE, Arrays, joined, part_of
from spamfilter.models.records import Records

OPERATOR = 0  # in place of a mailbox
QUORUM = 3  # people whose agreement speaks for the site
# A source whose name begins so is no mailbox. Its addresses are some that receive mail here.
RECIPIENTS = "recipients:"
_PARTS = ("names", "addresses", "claims", "recipients")


@lru_cache(1024)
def key_of(name: str) -> int:
    """Never 0. The hash is one for which nobody can work out a name that shares another's key."""
    digest = blake2b(name.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest) or 1


def plain(address: str) -> str:
    """In lower case, and without +detail."""
    local, at, domain = address.lower().rpartition("@")
    return f"{local.partition('+')[0]}@{domain}" if at else domain


class _Census(NamedTuple):
    mailboxes: list[int]  # those of the first QUORUM people
    people: int
    addressed: int  # people with a known address
    unclaimed: set[int]  # other recipients
    alone: bool  # one person is known to get all the mail


class Mailboxes:
    def __init__(self, arrays: Arrays = NONE) -> None:
        self._parts = {p: Records(a) if (a := part_of(arrays, p)) else Records() for p in _PARTS}
        # `_claims` gives an address's mailboxes. The others are by source.
        self._names, self._addresses, self._claims, self._recipients = self._parts.values()
        self._census: _Census | None = None

    def arrays(self) -> Arrays:
        return joined({name: part.arrays() for name, part in self._parts.items()})

    def __len__(self) -> int:
        return len(self._names.arrays()["keys"])

    def add(self, source: str) -> None:
        if not self._names.get(mailbox := key_of(source)):
            self._names.put(mailbox, source.encode(errors="surrogatepass"))
            self._census = None

    def set_addresses(self, source: str, addresses: Sequence[str]) -> None:
        mailbox, keys = key_of(source), [key_of(plain(address)) for address in addresses]
        self._census = None
        if source.startswith(RECIPIENTS):
            self._recipients.put(mailbox, _packed(keys))
            return
        if keys:
            self.add(source)
        for key in {*keys, *_keys(self._addresses.get(mailbox))}:
            others = set(_keys(self._claims.get(key))) - {mailbox}
            self._claims.put(key, _packed(sorted(others | {mailbox} if key in keys else others)))
        self._addresses.put(mailbox, _packed(keys))

    def name(self, mailbox: int) -> str:
        return str(self._names.get(mailbox), errors="surrogatepass")

    def person(self, mailbox: int) -> int:
        return int.from_bytes(self._addresses.get(mailbox)[:8], "little") or mailbox

    def of(self, recipient: str) -> Sequence[int]:
        """The mailboxes of the one person who gets this address's mail. None for a shared alias.

        Where only one person receives mail, a scan that names no recipient is that person's too.
        """
        if self.people(recipient) == 1:
            return self._count().mailboxes
        key = key_of(plain(recipient)) if recipient and self._claims.size else 0
        claims = _keys(self._claims.get(key))
        if len(claims) == 1 and self.person(claims[0]) == key:
            return claims
        people = {self.person(mailbox) for mailbox in claims}
        if key not in people and len(people) != 1:
            return ()
        person = key if key in people else people.pop()
        return [each for each in _keys(self._claims.get(person)) if self.person(each) == person]

    def people(self, recipient: str = "") -> int:
        """How many receive mail, this recipient included. It counts no further than QUORUM.

        Where the history shows that one person gets all the mail, a new address is their alias.
        """
        _, watched, addressed, unclaimed, alone = self._count()
        if 0 < watched < QUORUM and recipient and not alone:
            key = key_of(plain(recipient))
            unclaimed = unclaimed if self._claims.get(key) else unclaimed | {key}
        # A mailbox with no known address may be that of an unclaimed one.
        return min(max(watched, addressed + len(unclaimed)), QUORUM)

    def _count(self) -> _Census:
        if self._census is None:
            mailboxes, people = [], set()
            for mailbox, _ in self._names.items():
                mailboxes.append(mailbox)
                people.add(self.person(mailbox))
                if len(people) == QUORUM:
                    break
            seen = {key for _, keys in self._recipients.items() for key in _keys(keys)}
            unclaimed = {key for key in seen if not self._claims.get(key)}
            addressed, alone = people.difference(mailboxes), bool(seen) and not unclaimed
            self._census = _Census(
                mailboxes, len(people), len(addressed), unclaimed, alone and len(people) == 1
            )
        return self._census


def _keys(record: bytes | memoryview) -> tuple[int, ...]:
    return struct.unpack(f"<{len(record) // 8}Q", record)


def _packed(keys: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(keys)}Q", *keys)
