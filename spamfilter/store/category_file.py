"""The model of the site's own categories: a file that follows from the ledger's filings alone.

It has the format of the model file, and is made anew whenever they have changed.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from spamfilter.features import topic
from spamfilter.models import category_fit
from spamfilter.models.categoriser import Categoriser
from spamfilter.store import filings, model_file, sample_codec, state_files
from spamfilter.store.changes import Filing
from spamfilter.store.ledger import Ledger

log = logging.getLogger(__name__)

FILE_NAME = "categories"
_LOCK = "categories.lock"
MAX_FITTED = 10_000  # examples in all, which bounds the time of a fit


def is_due(ledger: Ledger) -> bool:
    """It is cheap. Call it outside any transaction."""
    path = ledger.path.with_name(FILE_NAME)
    with state_files.explained(path), ledger.reading():
        if stamp := _stamp(path):
            return _version_of(path, stamp) != _version(ledger)
        return filings.exists(ledger) and bool(ledger.one("SELECT 1 FROM filings LIMIT 1"))


def check(state_dir: Path) -> None:
    """Raises StateError if the file is there and cannot be used."""
    path = state_dir / FILE_NAME
    with state_files.explained(path), suppress(FileNotFoundError):
        model_file.parse(model_file.read(path), path)


def write(ledger: Ledger) -> None:
    """Brings the file up to date, holding up no other learning."""
    if not is_due(ledger):
        return
    path = ledger.path.with_name(FILE_NAME)
    with state_files.explained(path), state_files.locked(path.with_name(_LOCK)):
        if is_due(ledger):
            with ledger.reading():
                version, examples = _version(ledger), list(_examples(ledger))
            model_file.write(path, *version, category_fit.fit(examples))


def _examples(ledger: Ledger) -> Iterator[category_fit.Example]:
    """In the order of their identities, which is as good as random."""
    latest_first = sorted(
        (each for each in filings.everything(ledger) if each.kind),
        key=lambda each: (-each.time, each.identity, each.source, each.category),
    )
    messages: dict[bytes, list[Filing]] = defaultdict(list)
    for each in latest_first:
        messages[each.identity].append(each)
    # Categories take turns, and so do the sources within each.
    turns = _in_turns(latest_first, by_source=True)
    chosen = [*dict.fromkeys(each.identity for each in _in_turns(turns, by_source=False))]
    for identity in sorted(chosen[:MAX_FITTED]):
        own = messages[identity]
        data = filings.lesson(ledger, own[0])
        if not sample_codec.is_sound(data):
            continue
        ids = sample_codec.unpack(data, identity, False, False).ids
        yield category_fit.Example(
            ids[ids < topic.SIZE],
            frozenset(each.category for each in own if each.is_example),
            frozenset(each.category for each in own if each.kind == "moved"),
            frozenset(each.category for each in own if each.kind == "rejected"),
        )


def _in_turns(found: list[Filing], by_source: bool) -> list[Filing]:
    """The first of each category, or of each source in each, then the second, and so on."""
    seen: Counter[tuple[str, str]] = Counter()

    def turn(each: Filing) -> int:
        seen[key := (each.category, each.source if by_source else "")] += 1
        return seen[key]

    return sorted(found, key=turn)


def _version(ledger: Ledger) -> tuple[str, int]:
    return ledger.get("id"), ledger.get(filings.REVISION) or 0


def _stamp(path: Path) -> tuple[int, int] | None:
    with suppress(FileNotFoundError):
        status = path.lstat()
        return status.st_ino, status.st_ctime_ns
    return None


@lru_cache(maxsize=1)
def _version_of(path: Path, stamp: tuple[int, int]) -> tuple[str, int] | None:
    with suppress(model_file.DamagedModel, OSError):
        header, _ = model_file.parse(model_file.read(path), path)
        return header.ledger, header.position
    return None


class CategoryReader:
    """Never raises, and creates nothing. While the file cannot be read, the last model holds."""

    def __init__(self, state_dir: Path) -> None:
        self._path = state_dir / FILE_NAME
        self.categoriser: Categoriser | None = None  # None if no category has enough examples
        self._seen: tuple[int, int] | None = None
        self._problem = ""

    def refresh(self) -> None:
        try:
            if (stamp := _stamp(self._path)) and stamp != self._seen:
                content = model_file.read(self._path)
                self._seen = stamp
                _, arrays = model_file.parse(content, self._path)
                self.categoriser, self._problem = Categoriser(arrays) if arrays else None, ""
        except (state_files.StateError, OSError) as error:
            if str(error) != self._problem:
                log.warning("the site's categories cannot be loaded: %s", error)
            self._problem = str(error)
