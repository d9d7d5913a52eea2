"""A ledger's own note of the entries that it has applied, kept in the same transactions.

Its end is the node's place. The latest entries are kept whole, for a Redis that lacks them: because
it has lost them, or because they were made while it was away.
"""

import secrets

import msgspec

from spamfilter.cluster.entries import LogPosition, SharedSettings
from spamfilter.store.ledger import Ledger

# Some 2,000 samples. A server that lacks more is given a snapshot.
KEPT_BYTES = 8 << 20
KEPT_PLACES = 200_000  # changes back, for which a place is still known as our own


def place(ledger: Ledger) -> LogPosition | None:
    """None if the ledger was last changed outside a cluster."""
    row = ledger.database.execute(
        "SELECT number, digest FROM journal WHERE EXISTS"
        " (SELECT 1 FROM meta WHERE key = 'terms') ORDER BY number DESC LIMIT 1"
    ).fetchone()
    return LogPosition(*row) if row else None


def begin(
    ledger: Ledger, terms: SharedSettings, start: LogPosition | None = None, traffic: int = 0
) -> None:
    """Takes the ledger as it is for the place `start`, or for the start of a history of its own."""
    ledger.set("agreed", start.number if start else 0)
    start = start or LogPosition(sum(ledger.counts().values()), secrets.token_hex(20).encode())
    ledger.one("DELETE FROM journal")
    ledger.one("INSERT INTO journal VALUES (?, ?, ?, NULL)", start.number, start.digest, traffic)
    set_settings(ledger, terms)


def add(ledger: Ledger, new: LogPosition, data: bytes) -> None:
    total = traffic(ledger) + len(data)
    ledger.one("INSERT INTO journal VALUES (?, ?, ?, ?)", new.number, new.digest, total, data)
    ledger.one(
        "UPDATE journal SET data = NULL WHERE data NOT NULL AND traffic < ?", total - KEPT_BYTES
    )
    ledger.one("DELETE FROM journal WHERE number < ?", new.number - KEPT_PLACES)


def holds(ledger: Ledger, old: LogPosition) -> bool:
    return bool(ledger.one("SELECT digest FROM journal WHERE number = ?", old.number) == old.digest)


def following(ledger: Ledger, old: LogPosition) -> tuple[int, bytes] | None:
    """The count and the bytes of the entry after a place that we hold, if they are still kept."""
    row = ledger.database.execute(
        "SELECT number - ?1, data FROM journal WHERE number > ?1 ORDER BY number LIMIT 1",
        (old.number,),
    ).fetchone()
    return (row[0], row[1]) if row and row[1] else None


def traffic(ledger: Ledger) -> int:
    """The bytes of all entries in this history."""
    return int(ledger.one("SELECT traffic FROM journal ORDER BY number DESC LIMIT 1"))


def terms(ledger: Ledger) -> SharedSettings:
    return msgspec.msgpack.decode(ledger.get("terms"), type=SharedSettings)


def set_settings(ledger: Ledger, new: SharedSettings) -> None:
    ledger.set("terms", msgspec.msgpack.encode(new))
