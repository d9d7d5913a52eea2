"""Expressions compiled into Hyperscan databases, and those as bytes."""

from collections.abc import Sequence

import hyperscan


def compile_database(expressions: Sequence[tuple[bytes, int]]) -> bytes:
    """The serialised database of (expression, id) pairs. Raises ValueError with the cause."""
    database = hyperscan.Database(mode=hyperscan.HS_MODE_BLOCK)
    try:
        database.compile(
            expressions=[expression for expression, _ in expressions],
            ids=[number for _, number in expressions],
            # One report for each rule, however often a crafted message repeats the words.
            flags=hyperscan.HS_FLAG_SINGLEMATCH,
        )
    except hyperscan.error as error:
        raise ValueError(str(error).rstrip(".")) from None
    return hyperscan.dumpb(database)


def open_database(serialised: bytes | None) -> hyperscan.Database | None:
    """The database, or None if there is none or it is for another processor or Hyperscan."""
    if not serialised:
        return None
    try:
        database = hyperscan.loadb(serialised, hyperscan.HS_MODE_BLOCK)
        database.scratch = hyperscan.Scratch(database)
    except hyperscan.error:
        return None
    return database
