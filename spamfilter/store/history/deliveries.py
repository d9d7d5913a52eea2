"""What became of each recorded message, and which rows are attempts at the same delivery."""

import re
import sqlite3
from typing import Literal, TypeAlias

from msgspec import Struct

Outcome: TypeAlias = Literal["delivered", "held", "refused", "deferred"]

# `retry` is the row of the next attempt, once that has come.
TABLES = """
    CREATE TABLE deliveries (
        id INTEGER, recipients TEXT, outcome TEXT NOT NULL, next_id TEXT NOT NULL,
        reply TEXT NOT NULL, PRIMARY KEY (id, recipients)) WITHOUT ROWID;
    CREATE TABLE deferrals (id INTEGER PRIMARY KEY, identity BLOB NOT NULL, retry INTEGER);
    CREATE INDEX awaited ON deferrals (identity) WHERE retry IS NULL
"""
HELD = "250 2.0.0 Quarantined as "
_MAX_REPLY = 200
_NEXT_ID = re.compile(
    r" queued as ([\w.-]{1,64})"  # Postfix
    r"| OK id=([\w-]{1,64})"  # Exim
    r"| ([\w+/:-]{1,64}) (?:Message accepted|Saved)",  # Sendmail, OpenSMTPD and Dovecot
    re.ASCII,
)


class Delivery(Struct, frozen=True):
    """What became of one copy of a message."""

    recipients: str  # joined by spaces; empty for all of the row's
    outcome: Outcome
    next_id: str = ""  # the id that the next hop gave it, or the quarantine
    reply: str = ""  # why it was refused or deferred

    @classmethod
    def from_reply(cls, reply: str, recipients: str) -> "Delivery":
        """`reply` is what the client got. Without one, it keeps the message and tries again."""
        if reply.startswith(HELD):
            return cls(recipients, "held", reply.removeprefix(HELD)[:_MAX_REPLY])
        if reply.startswith("2"):
            found = _NEXT_ID.search(reply, 0, 5 * _MAX_REPLY)
            return cls(recipients, "delivered", found[found.lastindex or 0] if found else "")
        outcome: Outcome = "refused" if reply.startswith("5") else "deferred"
        return cls(recipients, outcome, "", reply[:_MAX_REPLY])


def link_retries(database: sqlite3.Connection, after: int) -> list[tuple[float, int]]:
    """Finds the rows past `after` that repeat a deferred message. Gives their time and verdict."""
    if not database.execute("SELECT 1 FROM deferrals WHERE retry IS NULL LIMIT 1").fetchone():
        return []
    awaited = "FROM deferrals d WHERE retry IS NULL AND d.identity = {} AND d.id < {}"
    candidates = database.execute(
        "SELECT id, identity, time, spam FROM messages m WHERE id > ? AND EXISTS"
        f" (SELECT 1 {awaited.format('m.identity', 'm.id')}) ORDER BY id",
        (after,),
    ).fetchall()
    link = (
        f"UPDATE deferrals SET retry = ?1 WHERE id = (SELECT min(id) {awaited.format('?2', '?1')})"
    )
    return [
        (when, spam)
        for number, identity, when, spam in candidates
        if database.execute(link, (number, identity)).rowcount
    ]
