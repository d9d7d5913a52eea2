"""The verdicts that people have corrected. Every screen, `status` and the metrics count these.

A mistake stands while the operator's last word on its message bears it out or, if the operator has
said nothing, while some mailbox's move does. So one that is taken back or forgotten does not count.
"""

from typing import NamedTuple

from spamfilter.store.changes import Rank
from spamfilter.store.ledger import Ledger

# With max(), SQLite takes the other columns from the vote that has it. A vote against the row of
# `mistakes` that is itself a mistake corrects a later scan of the same message.
_STANDING = f"""
    SELECT identity, spam, time FROM (
        SELECT id, identity, v.spam, v.spam = m.spam OR mistake AS stands,
            CASE v.spam WHEN m.spam THEN m.time ELSE max(m.time, v.time) END AS time,
            max(CASE rank WHEN {Rank.EXPLICIT:d} THEN 2 + v.time
                ELSE v.spam = m.spam OR mistake END)
        FROM mistakes m CROSS JOIN votes v USING (identity)
        WHERE rank >= {Rank.CORRECTION:d} {{}} GROUP BY identity)
    WHERE stands
"""


class Mistake(NamedTuple):
    identity: bytes
    spam: int  # the right label
    time: float  # of the correction, so the wrong verdict is the message's last before it


def standing(ledger: Ledger) -> list[Mistake]:
    return list(map(Mistake._make, ledger.database.execute(_STANDING.format(""))))


def of_message(ledger: Ledger, identity: bytes) -> Mistake | None:
    row = ledger.database.execute(_STANDING.format("AND identity = ?"), (identity,)).fetchone()
    return Mistake(*row) if row else None


def counts(ledger: Ledger) -> dict[str, int]:
    """By the right label."""
    statement = f"SELECT count(*), total(spam) FROM ({_STANDING.format('')})"
    both, spam = ledger.database.execute(statement).fetchone()
    return {"ham": both - int(spam), "spam": int(spam)}
