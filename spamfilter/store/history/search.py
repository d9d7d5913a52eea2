"""Finding past verdicts by any part of sender, recipients, subject, Message-ID or queue id."""

import re
import time
from collections.abc import Iterator
from itertools import islice

import msgspec
import numpy as np
from msgspec import Struct

from spamfilter.store.history import blocks as parts
from spamfilter.store.history.blocks import FIELD_END, FIELDS, FIGURES, ROW_END, Blocks
from spamfilter.store.history.records import History

MAX_TERMS = 12
# A search that has run this long returns what it has, and says where to go on.
PATIENCE_SECONDS = 0.5

_PREFIXES = dict(zip(("from", "to", "subject", "id", "queue"), range(len(FIELDS)), strict=True))
_TERM = re.compile(rf'(?:({"|".join(_PREFIXES)}|test):\s*)?(?:"([^"]*)"?|(\S+))', re.IGNORECASE)


class HistoryQuery(Struct, frozen=True):
    """A message must meet all of it."""

    terms: tuple[tuple[bytes, int | None], ...] = ()  # folded text, and its field if one is named
    tests: tuple[str, ...] = ()
    spam: bool | None = None
    among: frozenset[int] | None = None  # ids

    @classmethod
    def parse(cls, words: str) -> "HistoryQuery":
        """Words and "phrases", each perhaps after from:, to:, subject:, id:, queue: or test:."""
        terms, tests = [], []
        words = re.sub(f"[{ROW_END}{FIELD_END}]", " ", words)
        for prefix, phrase, word in _TERM.findall(words)[:MAX_TERMS]:
            # Logs put addresses and ids in angle brackets.
            wanted = phrase or word.strip("<>") or word
            if prefix.lower() == "test":
                tests.append(wanted.upper())
            elif wanted:
                field = _PREFIXES.get(prefix.lower())
                terms.append((wanted.casefold().encode(errors="replace"), field))
        return cls(tuple(sorted(terms, key=lambda term: -len(term[0]))), tuple(tests))


class Found(Struct, frozen=True):
    ids: list[int]  # newest first
    more: int | None  # the `before` that continues the search; None if nothing older is left


def find(history: History, search: HistoryQuery, limit: int, before: int | None = None) -> Found:
    blocks, deadline = Blocks(history.query), time.monotonic() + PATIENCE_SECONDS
    last = blocks.last if before is None else before - 1
    ids: list[int] = []
    numbers = blocks.numbers(last=last)
    for number in numbers:
        matches = (each for each in _matches(history, blocks, number, search) if each <= last)
        ids += islice(matches, limit + 1 - len(ids))
        if len(ids) > limit:
            return Found(ids[:limit], ids[limit - 1])
        if time.monotonic() > deadline and number != numbers[-1]:
            return Found(ids, number * parts.SIZE)
    return Found(ids, None)


def _matches(history: History, blocks: Blocks, number: int, search: HistoryQuery) -> Iterator[int]:
    """Newest first. Each step looks at the whole block before it looks at any row."""
    end = blocks.end(number)
    ids: range | list[int] = range(end, max(number * parts.SIZE, blocks.first) - 1, -1)
    if search.among is not None and search.among.isdisjoint(ids):
        return
    if search.tests:
        counts = msgspec.msgpack.decode(blocks.read(number, parts.hits))
        if not all(name in counts[0] or name in counts[1] for name in search.tests):
            return
    if search.terms:
        ids = [end - back for back in _rows_with(blocks.read(number, parts.text), search)]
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
    yield from ids if search.among is None else filter(search.among.__contains__, ids)


def _rows_with(text: bytes, search: HistoryQuery) -> Iterator[int]:
    """How far from the end each row is that has every term."""
    if not all(term in text for term, _ in search.terms):
        return
    row_end, field_end = ROW_END.encode(), FIELD_END.encode()
    end, back = len(text), 0
    while (place := text.rfind(search.terms[0][0], 0, end)) >= 0:
        back += text.count(row_end, place, end)
        end = text.rfind(row_end, 0, place) + 1
        stop = text.find(row_end, place)
        row = text[end : stop if stop >= 0 else None]
        fields = row.split(field_end)
        if all(term in (row if field is None else fields[field]) for term, field in search.terms):
            yield back
