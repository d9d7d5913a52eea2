"""Finding past verdicts by any part of their addresses, sender's name, subject or ids."""

import re
import time
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import msgspec
import numpy as np
import stringzilla
from msgspec import Struct

from spamfilter.store.history import blocks as parts
from spamfilter.store.history.blocks import FIELD_END, FIELDS, FIGURES, ROW_END, Blocks
from spamfilter.store.history.folding import fold
from spamfilter.store.history.records import History

MAX_TERMS = 12
# A search that has run this long returns what it has, and says where to go on.
PATIENCE_SECONDS = 0.5

# With the names that a header or a mail server's log has, so that a pasted line is found.
_PREFIXES = {
    "": tuple(field for field in FIELDS if field != "categories"),
    "from": ("sender", "sender_name", "envelope_sender"),
    "return-path": ("envelope_sender",),
    **dict.fromkeys(("to", "cc", "delivered-to"), ("recipients",)),
    "subject": ("subject",),
    **dict.fromkeys(("id", "message-id", "message_id"), ("message_id",)),
    **dict.fromkeys(("queue", "queue_id"), ("queue_id",)),
    "category": ("categories",),
}
_NAMES = "|".join([*filter(None, _PREFIXES), "test", "blamed"])
_TERM = re.compile(rf'(?:({_NAMES})[:=]\s*)?(?:"([^"]*)"?|(\S+))')
_ROW_END, _FIELD_END = ROW_END.encode(), FIELD_END.encode()


class Term(NamedTuple):
    text: bytes  # folded
    fields: tuple[str, ...]  # one of these must hold it


class HistoryQuery(Struct, frozen=True):
    """A message must meet all of it."""

    terms: tuple[Term, ...] = ()
    tests: tuple[str, ...] = ()
    spam: bool | None = None
    among: frozenset[int] | None = None  # ids
    # Tests that had a part in a mistake. Only the ledger knows, so the caller narrows `among`.
    blamed: tuple[str, ...] = ()
    any_term: bool = False  # whether one of the terms is enough

    @classmethod
    def parse(cls, words: str) -> "HistoryQuery":
        """Words and "phrases", each perhaps after a prefix such as from: or test:."""
        terms = []
        tests: dict[str, list[str]] = {"test": [], "blamed": []}
        words = re.sub(f"[{ROW_END}{FIELD_END}]", " ", fold(words))
        for prefix, phrase, word in _TERM.findall(words)[:MAX_TERMS]:
            # Logs put addresses and ids in angle brackets, and commas between them.
            wanted = phrase or word.rstrip(",").strip("<>") or word
            if prefix in tests:
                tests[prefix].append(wanted.upper())
            elif wanted:
                wanted = f" {wanted.strip('/')}/" if prefix == "category" else wanted
                terms.append(Term(wanted.encode(errors="replace"), _PREFIXES[prefix]))
        return cls(tuple(terms), tuple(tests["test"]), blamed=tuple(tests["blamed"]))


class Found(Struct, frozen=True):
    ids: list[int]  # newest first
    more: int | None  # the `before` that continues the search; None if nothing older is left


def find(history: History, search: HistoryQuery, limit: int, before: int | None = None) -> Found:
    """Of a message that was deferred, only the latest attempt is found."""
    blocks, deadline = Blocks(history.query), time.monotonic() + PATIENCE_SECONDS
    last = blocks.last if before is None else before - 1
    ids: list[int] = []
    numbers = blocks.numbers(last=last)
    for number in numbers:
        if matches := _matches(history, blocks, number, search):
            repeated = set(history.repeated(matches[-1], matches[0]))
            wanted = (each for each in matches if each <= last and each not in repeated)
            ids += islice(wanted, limit + 1 - len(ids))
        if len(ids) > limit:
            return Found(ids[:limit], ids[limit - 1])
        if time.monotonic() > deadline and number != numbers[-1]:
            return Found(ids, number * parts.SIZE)
    return Found(ids, None)


def _matches(history: History, blocks: Blocks, number: int, search: HistoryQuery) -> Sequence[int]:
    """Newest first. Each step looks at the whole block before it looks at any row."""
    end = blocks.end(number)
    ids: range | list[int] = range(end, max(number * parts.SIZE, blocks.first) - 1, -1)
    if search.among is not None and search.among.isdisjoint(ids):
        return ()
    if search.tests:
        counts = msgspec.msgpack.decode(blocks.read(number, parts.hits))
        if not all(name in counts[0] or name in counts[1] for name in search.tests):
            return ()
    if search.terms:
        columns = _columns(blocks.read(number, parts.words))
        if not history.subjects:
            del columns["subject"]
        choices = [(term,) for term in search.terms] if search.any_term else [search.terms]
        found = {back for terms in choices for back in _rows_with(columns, terms)}
        ids = [end - back for back in sorted(found)]
    if ids and search.spam is not None:
        verdicts = np.frombuffer(blocks.read(number, parts.figures), FIGURES)["spam"][::-1]
        wanted = end - (verdicts == search.spam).nonzero()[0]
        ids = (wanted[np.isin(wanted, ids)] if search.terms else wanted).tolist()
    for name in search.tests if ids else ():
        rows = history.query(
            "SELECT id FROM messages WHERE id BETWEEN ? AND ? AND instr(' ' || tests || ' ', ?)",
            *(number * parts.SIZE, end, f" {name} "),
        )
        ids = sorted({each for (each,) in rows}.intersection(ids), reverse=True)
    return ids if search.among is None else list(filter(search.among.__contains__, ids))


def _columns(words: bytes) -> dict[str, stringzilla.Str]:
    """Views, since copying the text would take as long as searching it."""
    return dict(zip(FIELDS, stringzilla.Str(words).split(_FIELD_END), strict=False))


def _rows_with(columns: dict[str, stringzilla.Str], terms: Sequence[Term]) -> set[int]:
    """How far from the end each row is that has every term."""
    places = []
    for text, fields in terms:
        places.append((text, [columns[f] for f in fields if f in columns and text in columns[f]]))
        if not places[-1][1]:
            return set()
    if len(places) > 1:  # the rarest picks the rows, and the others are looked for in those alone
        places.sort(key=lambda place: sum(column.count(place[0]) for column in place[1]))
    (text, where), *others = places
    rows = {back for column in where for back in _lines_with(bytes(column), text)}
    for text, where in others:
        lines = [column.split(_ROW_END) for column in where]
        rows = {back for back in rows if any(text in each[-1 - back] for each in lines)}
    return rows


def _lines_with(column: bytes, text: bytes) -> Iterator[int]:
    end, back = len(column), 0
    while (place := column.rfind(text, 0, end)) >= 0:
        back += column.count(_ROW_END, place, end)
        end = column.rfind(_ROW_END, 0, place) + 1
        yield back
