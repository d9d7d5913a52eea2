"""A node's whole state as a run of small chunks: the ledger's rows, and then the model file.

The rows travel as typed values and not as an SQLite file, whose schema could hold code.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from sqlite3 import IntegrityError
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
import zstandard
from msgspec import Meta, Struct
from numpy.typing import NDArray

from spamfilter.cluster.entries import MAX_TIME, Count, parse
from spamfilter.cluster.errors import Invalid
from spamfilter.features import hash_space
from spamfilter.models.ensemble import Model
from spamfilter.models.sample import Sample
from spamfilter.models.settings import ModelSettings
from spamfilter.store import erased, model_file, sample_codec, state_files
from spamfilter.store.changes import Filing, FilingKind, Override, Rank
from spamfilter.store.ledger import FIRST_LABELS, PASSING, Ledger

_CHUNK = 1 << 20  # bytes, roughly, so that no reply holds up the server
_MALFORMED = (LookupError, ValueError, TypeError, ArithmeticError, RecursionError)
# It has the last feature of each block.
_LAST_IDS = np.array(hash_space.BOUNDS[1:], np.uint32) - 1
_TRIAL = Sample(bytes(16), True, 0.0, _LAST_IDS, hash_space.VERSION, {})

_Flag = Annotated[int, Meta(ge=0, le=1)]
_Time = Annotated[float, Meta(ge=-MAX_TIME, le=MAX_TIME)]
_Kind = Literal["learn", "unlearn", "refit"]
_COUNTS = ("ham", "spam", "compacted", "ham mistakes", "spam mistakes", "tombstones", "refitted")
# By table: the type of a row, and how many go into a chunk.
_ROWS: dict[str, tuple[Any, int]] = {
    "events": (
        tuple[
            Count, _Kind, _Time, bytes, bytes | None, _Flag | None, _Flag | None, _Time | None,
            Count | None, bytes | None,
        ],
        256,
    ),
    "lessons": (tuple[Count, bytes, _Flag, _Flag, _Time], 16_000),
    "votes": (tuple[bytes, bytes, _Flag, Rank, _Time, _Flag, _Flag], 8000),
    "labels": (tuple[Count, Count, Count, Count | None, bytes, _Flag, Rank, _Time, _Flag], 8000),
    "addresses": (tuple[Count, bytes, _Time, bytes], 2000),
    "forgotten": (tuple[bytes, _Time], 16_000),
    "withdrawn": (tuple[bytes, _Time], 8000),
    "listed": (tuple[str, str, Literal["allow", "block", ""], _Time], 8000),
    "overrides": (tuple[str, float | None, _Time], 8000),
    "filings": (tuple[bytes, bytes, str, FilingKind, _Time, bytes], 256),
    "erased": (tuple[bytes, _Time], 16_000),
    "mistakes": (tuple[Count, _Time, bytes, _Flag, bytes], 8000),
}  # fmt: skip
_CONTRADICTIONS = f"""
    SELECT EXISTS (SELECT 1 FROM lessons WHERE position NOT IN (SELECT position FROM events))
    OR EXISTS (SELECT 1 FROM lessons WHERE position IN (SELECT position FROM {PASSING}))
    OR EXISTS (SELECT 1 FROM {PASSING} AND undoes NOT IN (SELECT position FROM events))
    OR EXISTS (SELECT 1 FROM labels WHERE since > ?1 OR until > ?1 OR lesson NOT IN
        (SELECT position FROM events) OR lesson IN (SELECT position FROM {PASSING}))
    OR (SELECT max(position) FROM events) > ?1 OR (SELECT max(position) FROM addresses) > ?1
    OR (SELECT count(*) FROM lessons WHERE spam = 0) != ?2
    OR (SELECT count(*) FROM lessons WHERE spam = 1) != ?3
"""


class _SnapshotStart(Struct, frozen=True):
    ledger: str
    position: Count
    horizon: _Time
    counts: dict[str, Count]
    labelled: bool = False  # false in format 1


def dump(ledger: Ledger, tables: bytes) -> Iterator[bytes]:
    """Call it within one `ledger.reading`, to which `tables` belongs."""
    counts = {name: ledger.get(name) for name in _COUNTS}
    start = _SnapshotStart(ledger.get("id"), ledger.position(), ledger.get("horizon"), counts, True)
    yield msgspec.msgpack.encode(("start", start))
    for table, (_, size) in _ROWS.items():
        cursor = ledger.database.execute(f"SELECT * FROM {table}")
        while rows := cursor.fetchmany(size):
            yield msgspec.msgpack.encode((table, rows))
    for offset in range(0, len(tables), _CHUNK):
        piece = zstandard.compress(tables[offset : offset + _CHUNK], 1)
        yield msgspec.msgpack.encode(("tables", piece))


def load(chunks: Iterable[bytes], ledger: Ledger) -> None:
    """Fills a new ledger and the model file beside it, within `ledger.writing`. Raises Invalid."""
    start, tables = None, bytearray()
    for chunk in chunks:
        part, content = parse(chunk, tuple[str, msgspec.Raw])
        if part == "start":
            start = parse(content, _SnapshotStart)
        elif part == "tables" and len(tables) < model_file.MAX_BYTES:
            tables += _inflate(parse(content, bytes))
        elif part in _ROWS:
            row = _ROWS[part][0]
            _insert(ledger, part, parse(content, list[row]))  # type: ignore[valid-type]
        else:
            raise Invalid("an unknown part in the snapshot")
    if not start or start.counts.keys() != set(_COUNTS):
        raise Invalid("a snapshot without its start")
    if ledger.one(_CONTRADICTIONS, start.position, start.counts["ham"], start.counts["spam"]):
        raise Invalid("a snapshot that contradicts itself")
    for name, value in (start.counts | {"horizon": start.horizon}).items():
        ledger.set(name, value)
    erased.note_version(ledger)
    ledger.one("DELETE FROM sqlite_sequence")
    ledger.one("INSERT INTO sqlite_sequence VALUES ('events', ?)", start.position)
    if not start.labelled:
        for statement in FIRST_LABELS.split(";"):
            ledger.one(statement)
    _write_tables(
        memoryview(tables), start, ledger.get("id"), ledger.path.with_name(state_files.MODEL_FILE)
    )


def _insert(ledger: Ledger, table: str, rows: list[Any]) -> None:
    if table == "events" and not all(_is_event(*row) for row in rows):
        raise Invalid("a malformed event in the snapshot")
    if table == "overrides" and not all(Override(*row).is_sound for row in rows):
        raise Invalid("a malformed override in the snapshot")
    if table == "filings" and not all(Filing(*row).is_sound for row in rows):
        raise Invalid("a malformed example of a category in the snapshot")
    if table == "addresses":
        for row in rows:
            parse(row[-1], list[str])
    try:
        if rows:
            marks = ",".join("?" * len(rows[0]))
            ledger.database.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
    except IntegrityError:
        raise Invalid("a row twice in the snapshot") from None


def _is_event(position: int, kind: str, *rest: Any) -> bool:
    *_, undoes, data = rest
    if kind == "learn":
        return undoes is None and None not in rest[:-2] and sample_codec.is_sound(data or b"")
    if kind == "refit":
        return undoes is None and bool(parse(data or b"", ModelSettings))
    return 0 < (undoes or 0) < position


def _inflate(piece: bytes) -> bytes:
    try:
        if 0 <= zstandard.frame_content_size(piece) <= _CHUNK:
            return zstandard.decompress(piece)
    except zstandard.ZstdError:
        pass
    raise Invalid("a malformed model file in the snapshot")


def _are_usable(arrays: dict[str, NDArray[Any]]) -> bool:
    if not all(np.isfinite(array).all() for array in arrays.values() if array.dtype.kind == "f"):
        return False
    # Only the model knows what it needs of its arrays, so a copy of it is put to work.
    model = Model.restore({name: array.copy() for name, array in arrays.items()})
    with np.errstate(all="raise", under="ignore"):
        model.learn(_TRIAL)
        model.predict(_TRIAL.ids)
        model.unlearn(_TRIAL)
        model.people.mailboxes.of("trial@example.org")
    return model.corrections.is_sound()


def _write_tables(data: memoryview, start: _SnapshotStart, ledger_id: str, path: Path) -> None:
    try:
        header, arrays = model_file.parse(data, Path("the snapshot's model file"))
        usable = _are_usable(arrays)
    except (model_file.DamagedModel, *_MALFORMED):
        usable = False
    if not usable:
        raise Invalid("a malformed model file in the snapshot")
    fits = start.counts["compacted"] <= header.position <= header.last_event <= start.position
    if not fits or header.ledger != start.ledger:
        raise Invalid("a model file that does not belong to the snapshot")
    model_file.write(path, ledger_id, header.position, arrays, header.through)
