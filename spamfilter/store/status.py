"""The state, summed up: is it learning, and do scans use what it learned? It creates nothing."""

import os
import shutil
import time
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

from msgspec import Struct, field

from spamfilter.categories import MAX_CATEGORIES, MIN_EXAMPLES
from spamfilter.models.category_fit import sizes
from spamfilter.models.ensemble import Model, needs
from spamfilter.models.settings import ModelSettings
from spamfilter.store import category_file, filings, mistakes, model_reader, state_files, voting
from spamfilter.store.history.records import History
from spamfilter.store.ledger import Ledger
from spamfilter.store.model_file import DamagedModel

OVERDUE_SECONDS = 600.0  # twice the longest that the trainer puts off writing the model file
_SPARE_BYTES = 1 << 20  # with less room, no learned message is sure to fit


class LastLearned(Struct, frozen=True):
    time: float
    label: str
    source: str
    correction: bool


def _zeros() -> dict[str, int]:
    return {"ham": 0, "spam": 0}


class Status(Struct):
    state_dir: str
    learned: dict[str, int] = field(default_factory=_zeros)
    in_use: dict[str, int] = field(default_factory=_zeros)  # the samples that scans see by now
    corrections: dict[str, int] = field(default_factory=_zeros)  # by the right label
    needed: str = ""  # what training the models still want
    last_lesson: LastLearned | None = None
    sources: dict[str, int] | None = None  # how many messages each has voted on
    categories: dict[str, int] = field(default_factory=dict)  # examples, with the descendants'
    too_few_examples: list[str] = field(default_factory=list)  # categories that are not given out
    verdicts: int = 0  # in the history
    size: dict[str, int] = field(default_factory=dict)  # in bytes
    problems: list[str] = field(default_factory=list)


def read_status(state_dir: Path, settings: ModelSettings, *, sources: bool = False) -> Status:
    """Raises StateError if the ledger cannot be read. Listing `sources` reads every vote."""
    status = Status(str(state_dir))
    if ledger := Ledger.existing(state_dir):
        with closing(ledger), ledger.reading():
            status.learned, status.corrections = ledger.counts(), mistakes.counts(ledger)
            for last in ledger.latest(1):
                label = "spam" if last.spam else "ham"
                status.last_lesson = LastLearned(last.time, label, last.source, last.correction)
            if sources:
                status.sources = {name: n for name, (n, _) in voting.sources(ledger).items()}
            _count_categories(status, ledger)
            try:
                _check_model_file(status, ledger, settings)
                category_file.check(state_dir)
            except state_files.StateError as error:
                status.problems.append(str(error))
    status.problems += filter(None, [lack_of_room(state_dir, settings)])
    status.needed = needs(status.learned["ham"], status.learned["spam"])
    with closing(History(state_dir)) as history:
        status.verdicts = history.count()
        status.problems += [history.problem] if history.problem else []
    for part, name in [
        ("ledger", state_files.LEDGER),
        ("tables", state_files.MODEL_FILE),
        ("history", state_files.HISTORY),
    ]:
        status.size[part] = _size(state_dir / name) + _size(state_dir / f"{name}-wal")
    return status


def _count_categories(status: Status, ledger: Ledger) -> None:
    status.categories = dict(sorted(sizes(filings.labels(ledger)).items()))
    status.too_few_examples = [name for name, n in status.categories.items() if n < MIN_EXAMPLES]
    if len(filings.names(ledger)) >= MAX_CATEGORIES:
        status.problems.append(
            f"the site has {MAX_CATEGORIES} categories, so no new one is learned. "
            "Remove one with `spamfilter forget --category NAME`."
        )


def _check_model_file(status: Status, ledger: Ledger, settings: ModelSettings) -> None:
    path = ledger.path.with_name(state_files.MODEL_FILE)
    position = 0
    with state_files.explained(path):
        if path.exists():
            header, model = model_reader.load(path)
            position, status.in_use = header.position, {"ham": model.ham, "spam": model.spam}
            if header.ledger != ledger.get("id") or position < ledger.get("compacted"):
                raise DamagedModel(path, "does not belong to this ledger")
            if model.settings != settings and not ledger.is_shared():
                raise DamagedModel(path, "was made under other `model` settings")
        elif ledger.was_published():
            raise DamagedModel(path, "is missing")
    if is_outdated(ledger, position):
        raise DamagedModel(path, "lacks the latest learned messages")


def is_outdated(ledger: Ledger, position: int) -> bool:
    """Whether a model file that ends at `position` lacks a change that is long due."""
    waiting = "SELECT time FROM events WHERE position > ? ORDER BY position LIMIT 1"
    since = ledger.one(waiting, position)
    return bool(since and time.time() - since > OVERDUE_SECONDS)


def lack_of_room(state_dir: Path, settings: ModelSettings) -> str:
    """Why a new model file would not fit beside the old one, or "" if it would."""
    try:
        free, disk = shutil.disk_usage(state_dir).free, os.statvfs(state_dir)
    except OSError:
        return ""
    path = state_dir / state_files.MODEL_FILE
    # A file that is being written has taken its room already.
    free += _size(path.with_suffix(".new"))
    needed = max(_size(path), _empty_model_size(settings)) + _SPARE_BYTES
    if free < needed:
        return (
            f"{state_dir}: only {free >> 20} MiB are free, and a new model file needs "
            f"{(needed >> 20) + 1}, so learning has stopped. Make room."
        )
    if disk.f_files and not disk.f_favail:
        return f"{state_dir}: the disk has no inodes left, so learning has stopped. Delete files."
    return ""


@cache
def _empty_model_size(settings: ModelSettings) -> int:
    return sum(array.nbytes for array in Model(settings).arrays().values())


def _size(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_size
    return 0
