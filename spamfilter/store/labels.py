"""Each source's own label on the learned messages, as the model is to hear of them.

A label holds from one position of the log until another, and belongs to one learn event.
"""

import os

from spamfilter.models.sample import Label
from spamfilter.store.changes import Rank
from spamfilter.store.ledger import Ledger

_COLUMNS = "source, spam, rank, time, correction"


def settle(ledger: Ledger, identity: bytes, lesson: int, *, new: bool) -> None:
    """Brings the labels of the learn event `lesson` into line with the message's votes."""
    execute = ledger.database.execute
    wanted = set(execute(f"SELECT {_COLUMNS} FROM own_votes WHERE identity = ?", (identity,)))
    rows = execute(
        f"SELECT id, {_COLUMNS} FROM labels WHERE lesson = ? AND until IS NULL", (lesson,)
    )
    present = {row[1:]: row[0] for row in rows}
    if wanted == present.keys():
        return
    position = lesson if new else ledger.next_position()
    for row in present.keys() - wanted:
        execute("UPDATE labels SET until = ? WHERE id = ?", (position, present[row]))
    for row in sorted(wanted - present.keys()):
        execute("INSERT INTO labels VALUES (NULL, ?, ?, NULL, ?,?,?,?,?)", (lesson, position, *row))


def end(ledger: Ledger, lesson: int) -> None:
    """For a learn event that the last event has undone."""
    ending = "UPDATE labels SET until = ? WHERE lesson = ? AND until IS NULL"
    ledger.one(ending, ledger.position(), lesson)


def in_force(ledger: Ledger, lesson: int, position: int) -> tuple[Label, ...]:
    rows = ledger.database.execute(
        f"SELECT {_COLUMNS} FROM labels WHERE lesson = ?1 AND +since <= ?2"
        " AND (until IS NULL OR +until > ?2) ORDER BY source, rank",
        (lesson, position),
    )
    return tuple(
        Label(
            "" if rank == Rank.EXPLICIT else os.fsdecode(source),
            *(bool(spam), rank != Rank.PASSIVE, when, bool(correction)),
        )
        for source, spam, rank, when, correction in rows
    )
