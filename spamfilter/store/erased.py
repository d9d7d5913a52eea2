"""Who has been erased, and when. The marks are hashes, so they name nobody.

A mark stands for an address, a login, a source or an entry in a list of correspondents. What was
stored up to its time must go, and must not come back. What happens later is new.
"""

import math
import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from hashlib import blake2b

from spamfilter.models.mailboxes import RECIPIENTS, key_of, plain
from spamfilter.rules.sender_lists import canonical
from spamfilter.store.ledger import Ledger

PLACEHOLDER = "(erased)"
MARK_BYTES = 8
# In the ledger's `meta`, for this node alone: the `version` by which its files and Redis are clean,
# and the marks that the files beside the ledger have been searched for.
FILES_DONE, REDIS_DONE, MARKS_DONE = "files erased", "redis erased", "marks erased"

_ADDRESS = re.compile(r"(?<![\w.+%-])[\w.+%-]{1,64}(?:'[\w.+%-]{1,64})?@[\w-]+(?:\.[\w-]+)*")
# A list puts its subscriber's address into its own (VERP), as in bounces+ann=example.net@list.org.
_FOLDED = re.compile(r"(?<![\w.+%-])([\w.+%-]{1,128})=([\w.-]{1,255})(?=@)")
_SOURCE = re.compile(r"(?<!\S)(?:/|spamd:|imap:)[^\s,]+")  # as a correction's excerpt cites one


def mark_of_hash(hashed: bytes) -> bytes:
    return blake2b(hashed, digest_size=MARK_BYTES, person=b"erased").digest()


@lru_cache(4096)
def mark_of(name: str) -> bytes:
    """Of an address or a login, in any letter case and with any +detail."""
    return mark_of_hash(key_of(plain(canonical(name))).to_bytes(8))


def mark_of_source(source: str) -> bytes:
    return mark_of_hash(b"source " + source.encode(errors="surrogatepass"))


@lru_cache(4096)
def source_marks(source: str) -> frozenset[bytes]:
    """Its own, and those of the addresses that it spells, as /vmail/example.org/ann/Junk does."""
    if source.startswith(RECIPIENTS):
        return frozenset([mark_of_source(source)])
    levels = source.split("/") if source.startswith("/") else [source.partition(":")[2]]
    names = [level for level in levels if "@" in level]
    for at, domain in enumerate(levels):
        if "." in domain[1:] and "@" not in domain:
            # Large sites spread their users over levels such as a/an/ann.
            below = levels[at + 1 :]
            while len(below) > 1 and len(below[0]) <= 2 and below[1].startswith(below[0]):
                below = below[1:]
            names += (f"{user}@{domain}" for user in below[:1])
    return frozenset([mark_of_source(source), *map(mark_of, names)])


class Erased:
    """The marks as they stood when it was made. A question's `when` is the time of the datum."""

    def __init__(self, times: Mapping[bytes, float]) -> None:
        self.times = times
        self.spellings: set[str] = set()  # of the erased addresses that it has been asked about

    @classmethod
    def read(cls, ledger: Ledger, among: Collection[bytes] = ()) -> "Erased":
        """All the marks, or only these."""
        if not version(ledger):
            return cls({})
        which = f"WHERE mark IN ({', '.join('?' * len(among))})" if among else ""
        return cls(dict(ledger.database.execute(f"SELECT * FROM erased {which}", [*among])))

    def __bool__(self) -> bool:
        return bool(self.times)

    def until(self, name: str) -> float:
        """When this address or login was erased, or minus infinity."""
        found = self.times.get(mark_of(name), -math.inf) if self.times and name else -math.inf
        if found > -math.inf:
            self.spellings.add(name)
        return found

    def source_until(self, source: str) -> float:
        marks = source_marks(source) if self.times else ()
        return max((self.times.get(mark, -math.inf) for mark in marks), default=-math.inf)

    def has(self, name: str, when: float = 0.0) -> bool:
        return when <= self.until(name)

    def has_source(self, source: str, when: float = 0.0) -> bool:
        return when <= self.source_until(source)

    def has_hash(self, hashed: bytes, when: float = 0.0) -> bool:
        return when <= self.times.get(mark_of_hash(hashed), -math.inf)

    def redacted(self, text: str, when: float = 0.0) -> str:
        """Without the erased addresses and mailboxes in it."""
        text = _SOURCE.sub(lambda it: PLACEHOLDER if self.has_source(it[0], when) else it[0], text)
        if "@" not in text:
            return text
        text = _FOLDED.sub(lambda it: self._unfolded(it, when), text)
        return _ADDRESS.sub(lambda it: PLACEHOLDER if self.has(it[0], when) else it[0], text)

    def _unfolded(self, found: re.Match[str], when: float) -> str:
        local, domain = found.groups()
        starts = (mark.start() for mark in re.finditer(r"(?:^|(?<=[+-]))\w", local))
        at = next((at for at in starts if self.has(f"{local[at:]}@{domain}", when)), None)
        return found[0] if at is None else local[:at] + PLACEHOLDER


def version(ledger: Ledger) -> str:
    """Changes with each erasure, and is the same on nodes that have the same marks."""
    return str(ledger.get("erasures") or "")


def note_version(ledger: Ledger) -> None:
    """Call it after changing the marks."""
    if rows := ledger.database.execute("SELECT * FROM erased ORDER BY mark").fetchall():
        ledger.set("erasures", blake2b(repr(rows).encode(), digest_size=8).hexdigest())
