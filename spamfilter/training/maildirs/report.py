"""Is the trainer learning? As data for `status`, the dashboard and `doctor`. It creates nothing."""

import os
import sqlite3
import time
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct, field

from spamfilter.store import state_files
from spamfilter.store.ledger import peek
from spamfilter.training import heartbeat
from spamfilter.training.mailbox_names import IMAP
from spamfilter.training.maildirs import index
from spamfilter.training.settings import LearningSettings

_EXAMPLES = 3
_COUNTS = """
    SELECT root, folders.name, kind, polled, id, count(key), total(taught),
        total(due <= ?1), total(due > ?1), count(skipped)
    FROM folders LEFT JOIN files ON folder = id AND files.gone IS NULL
    WHERE folders.gone IS NULL GROUP BY id ORDER BY root, folders.name
"""
_SKIPPED = """
    SELECT skipped, root, folders.name, files.name FROM files JOIN folders ON folder = id
    WHERE skipped IS NOT NULL AND files.gone IS NULL AND folders.gone IS NULL
"""


class FolderReport(Struct, frozen=True):
    """The files that are in none of the counts wait for their owner to read or move them."""

    path: str
    source: str  # the mailbox or training folder that it belongs to
    kind: str  # ham or spam for a training folder; else junk, sent or ordinary
    state: Literal["watched", "polled"]
    files: int
    taught: int
    waiting: int  # to be read
    ripening: int  # too new: will be learned if they stay where they are
    skipped: int


class Skips(Struct):
    count: int = 0
    examples: list[str] = field(default_factory=list)


class TrainerReport(Struct):
    """Paths come from users' folder names, so escape them wherever they are shown."""

    trainer: Literal["off", "running", "importing", "failing", "stalled", "stopped"] = "off"
    heartbeat: float | None = None
    waiting: int = 0  # files
    reads: int = 0  # files opened since the trainer started
    folders: list[FolderReport] = field(default_factory=list)
    skipped: dict[str, Skips] = field(default_factory=dict)  # by reason
    problems: list[str] = field(default_factory=list)  # each with its place and cure


def read_report(state_dir: Path, settings: LearningSettings) -> TrainerReport:
    """Never raises. It counts every file in the index, which takes about a second a million."""
    report = TrainerReport()
    if not settings.is_set:
        return report
    try:
        with state_files.explained(state_dir / index.NAME):
            if database := index.existing(state_dir):
                with closing(database), state_files.transaction(database, write=False):
                    _read_index(report, database, _trained_early(state_dir, database))
    except state_files.StateError as error:
        report.problems.append(str(error))
    _read_heartbeat(report, state_dir, settings)
    return report


def _trained_early(state_dir: Path, database: sqlite3.Connection) -> Counter[int]:
    """By folder, the files that are too new to learn from, but whose message is learned already."""
    new = database.execute(
        "SELECT folder, identity FROM files WHERE lane IN (0, 1, 2) AND due > ? AND gone IS NULL",
        (time.time(),),
    ).fetchall()
    with suppress(state_files.StateError):  # which the ledger's own status reports
        return Counter(peek(state_dir, lambda it: [f for f, key in new if it.learned(key)]))
    return Counter()


def _read_index(report: TrainerReport, database: sqlite3.Connection, early: Counter[int]) -> None:
    for root, name, kind, polled, row, *counts in database.execute(_COUNTS, (time.time(),)):
        files, learned, waiting, new, skipped = map(int, counts)
        counts = [files, learned + min(early[row], new), waiting, max(0, new - early[row]), skipped]
        state: Literal["watched", "polled"] = "polled" if polled else "watched"
        path, source = _path(root, name), os.fsdecode(root)
        report.folders.append(FolderReport(path, source, kind, state, *counts))
    report.waiting = sum(found.waiting for found in report.folders)
    for reason, *parts in database.execute(_SKIPPED):
        skips = report.skipped.setdefault(reason, Skips())
        skips.count += 1
        if skips.count <= _EXAMPLES:
            skips.examples.append(_path(*parts))
    for (count,) in database.execute("SELECT value FROM meta WHERE key = 'vanished'"):
        report.skipped["vanished"] = Skips(count)
    troubles = database.execute("SELECT path, text FROM troubles ORDER BY path")
    report.problems += describe({os.fsdecode(path): text for path, text in troubles})


def describe(troubles: Mapping[str, str]) -> list[str]:
    """A line for each place, but only one for all the IMAP accounts that have the same trouble."""
    alike = defaultdict(list)
    for place, text in troubles.items():
        alike[text, place.startswith(IMAP) or place].append(place)
    lines = []
    for (text, _), places in alike.items():
        more = f" and {len(places) - _EXAMPLES:,} more" if len(places) > _EXAMPLES else ""
        lines.append(f"{', '.join(places[:_EXAMPLES])}{more}: {text}")
    return lines


def _read_heartbeat(report: TrainerReport, state_dir: Path, settings: LearningSettings) -> None:
    beat = heartbeat.read(state_dir)
    if beat:
        report.heartbeat, report.reads = beat.time, beat.reads
    if not heartbeat.is_running(state_dir):
        start = "trainer" if settings.separate_trainer else "serve"
        report.trainer = "stopped"
        report.problems.insert(
            0, f"no trainer is watching the folders. Start `spamfilter {start}`."
        )
    elif beat and time.time() - beat.time > heartbeat.STALLED_SECONDS:
        report.trainer = "stalled"
        silent = time.time() - beat.time
        report.problems.insert(
            0, f"the trainer has been silent for {silent:.0f} s. Check the mail's disk, or restart."
        )
    elif beat and beat.problem:
        report.trainer = "failing"
        report.problems.insert(0, f"learning has stopped: {beat.problem}")
    else:
        report.trainer = "importing" if report.waiting or not beat else "running"


def _path(*parts: bytes) -> str:
    return os.fsdecode(b"/".join(filter(None, parts)))
