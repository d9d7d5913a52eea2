"""Backups: one SQLite file, which is a copy of the ledger with the model file inside it.

The history and the correspondents, if wanted, are inside it too, in compressed pieces.

A checksum follows its last page, since SQLite does not notice a changed value.
"""

import io
import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import BinaryIO

import xxhash
import zstandard

from spamfilter.errors import SpamfilterError
from spamfilter.models.settings import ModelSettings
from spamfilter.store import correspondents, filings, model_file, schema, state_files, voting
from spamfilter.store.erased import FILES_DONE, MARKS_DONE, REDIS_DONE
from spamfilter.store.history import records
from spamfilter.store.ledger import PAGE, STEPS, Ledger, learned_counts, peek
from spamfilter.store.voting import VoteOutcome

_STAGED, _STAGED_HISTORY = "restoring.db", "restoring-history.db"
_CHECKSUM_BYTES = 16
_BLOCK = 1 << 20
_WAIT = 60.0  # seconds, for a worker that is writing to the history


def back_up(
    state_dir: Path, target: Path, *, history: bool = False, written_to: bool = False
) -> dict[str, int]:
    """Writes `target` whole or not at all, holding up no other work. Gives the counts in it."""
    if target.resolve().is_relative_to(state_dir.resolve()):
        raise SpamfilterError(f"{target}: is inside the state folder. Keep a backup elsewhere.")
    ledger = Ledger.existing(state_dir)
    if ledger is None:
        raise SpamfilterError(f"{state_dir}: nothing has been learned, so there is no backup.")
    if target.is_dir() or not target.parent.is_dir():
        raise SpamfilterError(f"{target}: name a file, in a folder that exists.")
    with closing(ledger), state_files.explained(target), ExitStack() as stack:
        # Under the lock, the model file and our view of the log belong together.
        with state_files.locked(state_dir / state_files.LOCK):
            stack.enter_context(ledger.reading())
            counts = ledger.counts()
            try:
                model = model_file.read(state_dir / state_files.MODEL_FILE)
            except (FileNotFoundError, model_file.DamagedModel):
                model = None
        scratch = stack.enter_context(tempfile.TemporaryDirectory(dir=target.parent, prefix="."))
        draft = Path(scratch, "backup")
        draft.touch(mode=0o600)
        with (
            state_files.explained(target),
            closing(sqlite3.connect(draft, isolation_level=None)) as copy,
        ):
            ledger.database.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
            copy.execute("CREATE TABLE backup (tables BLOB)")
            copy.execute("INSERT INTO backup VALUES (?)", (model and zstandard.compress(model),))
            copy.execute("CREATE TABLE extras (name TEXT NOT NULL, piece BLOB NOT NULL)")
            if history and (state_dir / state_files.HISTORY).exists():
                with closing(records.open_to_write(state_dir, _WAIT)) as source:
                    _copy(source, Path(scratch, "history"))
                with open(Path(scratch, "history"), "rb") as file:
                    _pack(copy, "history", file)
            if written_to and (content := correspondents.Correspondents(state_dir).content()):
                _pack(copy, "correspondents", io.BytesIO(content))
        with draft.open("r+b") as file:
            file.write(_checksum(file, draft.stat().st_size))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    return counts


def _copy(source: sqlite3.Connection, path: Path) -> None:
    with closing(sqlite3.connect(path)) as copy:
        source.backup(copy)


def _pack(backup: sqlite3.Connection, name: str, file: BinaryIO) -> None:
    with state_files.transaction(backup):
        while piece := file.read(_BLOCK):
            backup.execute("INSERT INTO extras VALUES (?, ?)", (name, zstandard.compress(piece, 1)))


def _unpack(backup: sqlite3.Connection, name: str) -> Iterator[bytes]:
    for (piece,) in backup.execute(
        "SELECT piece FROM extras WHERE name = ? ORDER BY rowid", [name]
    ):
        yield zstandard.decompress(piece)


def restore_extras(source: Path, state_dir: Path) -> list[str]:
    """Replaces the history and the correspondents, if the backup has them. Names those it had."""
    with closing(_open_backup(source)) as backup, state_files.explained(state_dir):
        if not backup.execute("SELECT 1 FROM sqlite_master WHERE name = 'extras'").fetchone():
            return []
        names = [name for (name,) in backup.execute("SELECT DISTINCT name FROM extras")]
        if "history" in names:
            _restore_history(state_dir, _unpack(backup, "history"))
        if "correspondents" in names:
            content = b"".join(_unpack(backup, "correspondents"))
            state_files.replace(state_dir / correspondents.FILE_NAME, content)
    return names


def _restore_history(state_dir: Path, pieces: Iterator[bytes]) -> None:
    """Through SQLite, since workers may have it open."""
    staged = state_dir / _STAGED_HISTORY
    with ExitStack() as stack:
        state_files.remove_database(staged)
        stack.callback(state_files.remove_database, staged)
        with open(state_files.create(staged), "wb") as file:
            file.writelines(pieces)
        copy = stack.enter_context(closing(state_files.connect(state_dir, _STAGED_HISTORY, 0)))
        try:
            history = records.open_to_write(state_dir, _WAIT)
        except sqlite3.DatabaseError as error:
            if not state_files.is_damage(error):
                raise
            state_files.remove_database(state_dir / state_files.HISTORY)
            history = records.open_to_write(state_dir, _WAIT)
        copy.backup(stack.enter_context(closing(history)))


def would_discard(state_dir: Path) -> int:
    """How many usable samples, examples and list entries a restore would replace."""
    try:
        examples = peek(state_dir, lambda ledger: sum(1 for _ in filings.labels(ledger)))
        entries = sum(bool(entry.kind) for entry in peek(state_dir, voting.listed) or ())
        return sum(learned_counts(state_dir).values()) + (examples or 0) + entries
    except state_files.StateError as error:
        if state_files.is_damage(error):
            return 0
        raise


def restore(source: Path, state_dir: Path) -> dict[str, int]:
    """Replaces all that is learned, even under a running daemon. Gives the new counts.

    The caller then publishes, which brings the model file to the end of the restored log.
    """
    staged = state_dir / _STAGED
    with closing(_open_backup(source)) as backup, state_files.explained(staged):
        state_files.make_folder(state_dir)
        with state_files.locked(state_dir / state_files.LOCK), ExitStack() as stack:
            state_files.remove_database(staged)
            stack.callback(state_files.remove_database, staged)
            state_files.ensure(staged)
            copy = stack.enter_context(
                closing(Ledger(staged, state_files.connect(state_dir, _STAGED, 0)))
            )
            backup.backup(copy.database)
            model = copy.one("SELECT tables FROM backup")
            copy.one("DROP TABLE backup")
            copy.one("DROP TABLE IF EXISTS extras")
            schema.shrink(copy.database)
            schema.migrate(copy.database, source, STEPS, PAGE)
            old_id = copy.get("id")
            copy.renew_id()
            with closing(_open_to_replace(state_dir)) as ledger:
                _keep_erasures(ledger, copy)
                copy.database.backup(ledger.database)
            # A model file of no use is left out, and the writer makes a new one.
            with suppress(model_file.DamagedModel, zstandard.ZstdError):
                header, arrays = model_file.parse(zstandard.decompress(model or b""), source)
                if header.ledger == old_id:
                    path = state_dir / state_files.MODEL_FILE
                    model_file.write(path, copy.get("id"), header.position, arrays, header.through)
            return copy.counts()


def _keep_erasures(old: Ledger, new: Ledger) -> None:
    """A backup from before an erasure must not bring the person back."""
    erasures = []
    with suppress(state_files.StateError):  # a damaged ledger is the usual reason to restore
        erasures = old.read(voting.erasures)
    with new.writing():
        new.one("DELETE FROM meta WHERE key IN (?, ?, ?)", FILES_DONE, REDIS_DONE, MARKS_DONE)
        if VoteOutcome.FORGOTTEN in [voting.apply(new, erasure) for erasure in erasures]:
            new.unshare()
            new.append_rebuild(ModelSettings(), "erasure")


def _checksum(file: BinaryIO, size: int) -> bytes:
    """Of the next `size` bytes."""
    checksum = xxhash.xxh3_128()
    for done in range(0, size, _BLOCK):
        checksum.update(file.read(min(_BLOCK, size - done)))
    return checksum.digest()


def _open_backup(path: Path) -> sqlite3.Connection:
    with path.open("rb") as file:
        checksum = _checksum(file, path.stat().st_size - _CHECKSUM_BYTES)
        intact = file.read(_CHECKSUM_BYTES) == checksum
    backup = sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)
    try:
        schema.format_of(backup, path, STEPS)
        # The ledger may have been damaged already when it was copied.
        if intact and backup.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok":
            return backup
    except (sqlite3.DatabaseError, UnicodeDecodeError):  # SQLite's message may quote the damage
        pass
    backup.close()
    raise SpamfilterError(
        f"{path}: is damaged, or was not made by `spamfilter backup`. Nothing was changed."
    )


def _open_to_replace(state_dir: Path) -> Ledger:
    try:
        return Ledger.open(state_dir)
    except state_files.StateError as error:
        if not state_files.is_damage(error):
            raise
    state_files.remove_database(state_dir / state_files.LEDGER)
    return Ledger.open(state_dir)
