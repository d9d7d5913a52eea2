"""The ledger's examples of the site's own categories. The spam models never read them.

Everything here runs inside `Ledger.reading` or `Ledger.writing`.
"""

import math
import os
from collections import defaultdict
from collections.abc import Iterator

from msgspec import structs

from spamfilter.categories import MAX_CATEGORIES
from spamfilter.store.changes import Filing
from spamfilter.store.ledger import Ledger

MAX_EXAMPLES = 1000  # of one category. Each takes 1 to 3 KB
REVISION = "filings"  # in `meta`: counts the changes that category_file.py must follow
_IN_FORCE = "kind IN ('taught', 'moved')"


def put(ledger: Ledger, filing: Filing) -> None:
    """Does nothing if the ledger has a later word."""
    source, category = os.fsencode(filing.source), filing.category
    changed = ledger.database.execute(
        "INSERT INTO filings VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (identity, source, category)"
        " DO UPDATE SET (kind, time, lesson) = (?4, ?5, ?6) WHERE (?5, ?4) > (time, kind)",
        (filing.identity, source, category, filing.kind, filing.time, filing.lesson),
    ).rowcount
    if ledger.one("SELECT count(*) FROM filings WHERE category = ?", category) > MAX_EXAMPLES:
        # The source that has most gives way, so that no mailbox can push out all the others.
        ledger.one(
            "DELETE FROM filings WHERE rowid = (SELECT rowid FROM filings WHERE category = ?1"
            " AND source = (SELECT source FROM filings WHERE category = ?1 GROUP BY source"
            " ORDER BY count(*) DESC, source LIMIT 1) ORDER BY time, identity LIMIT 1)",
            category,
        )
    _count(ledger, changed)


def has_room(ledger: Ledger, category: str) -> bool:
    known = f"SELECT 1 FROM filings WHERE category = ? AND {_IN_FORCE} LIMIT 1"
    return bool(ledger.one(known, category)) or len(names(ledger)) < MAX_CATEGORIES


def names(ledger: Ledger) -> list[str]:
    """The categories that have examples."""
    statement = f"SELECT DISTINCT category FROM filings WHERE {_IN_FORCE}"
    return [name for (name,) in ledger.database.execute(statement)] if exists(ledger) else []


def forget(ledger: Ledger, identity: bytes, time: float) -> bool:
    """Removes a message's filings up to `time`. False if it had none."""
    statement = "DELETE FROM filings WHERE identity = ? AND time <= ?"
    return _count(ledger, ledger.database.execute(statement, (identity, time)).rowcount)


def withdraw(ledger: Ledger, source: bytes, time: float) -> None:
    """Removes a source's filings up to `time`."""
    statement = "DELETE FROM filings WHERE source = ? AND time <= ?"
    _count(ledger, ledger.database.execute(statement, (source, time)).rowcount)


def outlast(ledger: Ledger, identity: bytes, time: float) -> None:
    """Dates a message's filings after `time`, so that its expiry as ham or spam voids none."""
    statement = "UPDATE filings SET time = max(time, ?) WHERE identity = ?"
    ledger.one(statement, math.nextafter(time, math.inf), identity)


def of_message(ledger: Ledger, identity: bytes) -> list[Filing]:
    """With the removed ones, and without their lessons, as in the next two."""
    return _select(ledger, "WHERE identity = ?", identity)


def of_category(ledger: Ledger, category: str) -> list[Filing]:
    """Its descendants' too."""
    return _select(ledger, "WHERE instr(category || '/', ? || '/') = 1", category)


def everything(ledger: Ledger) -> list[Filing]:
    return _select(ledger, "")


def labels(ledger: Ledger) -> Iterator[list[str]]:
    """Each example's categories."""
    found = defaultdict(list)
    for each in everything(ledger):
        if each.is_example:
            found[each.identity].append(each.category)
    return iter(found.values())


def lesson(ledger: Ledger, filing: Filing) -> bytes:
    statement = "SELECT lesson FROM filings WHERE identity = ? AND source = ? AND category = ?"
    data: bytes = ledger.one(
        statement, filing.identity, os.fsencode(filing.source), filing.category
    )
    return data


def whole(ledger: Ledger, filing: Filing, time: float) -> Filing:
    """With its lesson, and dated `time`."""
    return structs.replace(filing, time=time, lesson=lesson(ledger, filing))


def exists(ledger: Ledger) -> bool:
    """Only a writer migrates, so a reader may find no table."""
    return bool(ledger.one("SELECT 1 FROM sqlite_master WHERE name = 'filings'"))


def _select(ledger: Ledger, which: str, *values: object) -> list[Filing]:
    statement = f"SELECT identity, source, category, kind, time FROM filings {which}"
    rows = ledger.database.execute(statement, values) if exists(ledger) else ()
    return [Filing(identity, os.fsdecode(source), *rest) for identity, source, *rest in rows]


def _count(ledger: Ledger, changes: int) -> bool:
    if changes:
        ledger.add(REVISION, 1)
    return bool(changes)
