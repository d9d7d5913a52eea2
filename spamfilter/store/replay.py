"""The log to a model. Nothing else changes a model, so every process arrives at the same one.

Everything here runs inside `Ledger.reading` or `Ledger.writing`.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TypeAlias, overload

import msgspec

from spamfilter.models.ensemble import Model
from spamfilter.models.sample import Sample
from spamfilter.models.settings import ModelSettings
from spamfilter.store import sample_codec
from spamfilter.store.ledger import PASSING, Ledger
from spamfilter.store.state_files import StateError

# Given a number of samples, it gives a function to call with each number that is done.
Progress: TypeAlias = Callable[[int], AbstractContextManager[Callable[[int], object] | None]]


def no_progress(total: int) -> AbstractContextManager[None]:
    return nullcontext()


class Samples(Sequence[Sample]):
    """The samples of some learn events, each read when it is asked for."""

    def __init__(self, ledger: Ledger, positions: list[int]) -> None:
        self._ledger = ledger
        self._positions = positions

    def __len__(self) -> int:
        return len(self._positions)

    @overload
    def __getitem__(self, index: int) -> Sample: ...
    @overload
    def __getitem__(self, index: slice) -> "Samples": ...
    def __getitem__(self, index: int | slice) -> "Sample | Samples":
        if isinstance(index, slice):
            return Samples(self._ledger, self._positions[index])
        return sample_at(self._ledger, self._positions[index])


def sample_at(ledger: Ledger, position: int) -> Sample:
    row = ledger.database.execute(
        "SELECT data, identity, spam, correction FROM events WHERE position = ?", (position,)
    ).fetchone()
    try:
        return sample_codec.unpack(row[0], row[1], bool(row[2]), bool(row[3]))
    except (TypeError, ValueError, msgspec.DecodeError) as error:
        raise StateError(
            f"{ledger.path}: learned message {position} is damaged. Put back a backup with "
            "`spamfilter restore`, or move the file away and train anew."
        ) from error


def samples_in_force(ledger: Ledger, position: int) -> tuple[Samples, Samples]:
    """The ham and the spam at a position that is not yet compacted, each in order of arrival."""
    classes: tuple[list[int], list[int]] = ([], [])
    for spam, learned in ledger.database.execute(
        "SELECT spam, position FROM events WHERE kind = 'learn' AND position <= ?1"
        f" AND position NOT IN (SELECT undoes FROM {PASSING} AND undoes AND position <= ?1)"
        " ORDER BY arrived, position",
        (position,),
    ):
        classes[spam].append(learned)
    return Samples(ledger, classes[0]), Samples(ledger, classes[1])


def last_rebuild(ledger: Ledger) -> int:
    """The position of the last rebuild event that is not compacted away, or 0."""
    return ledger.one(f"SELECT max(position) FROM {PASSING} AND undoes IS NULL") or 0


def refit(ledger: Ledger, position: int, progress: Progress) -> Model:
    """The model just after the rebuild event at `position`."""
    data = ledger.one("SELECT data FROM events WHERE position = ?", position)
    ham, spam = samples_in_force(ledger, position)
    with progress(len(ham) + len(spam)) as step:
        return Model.rebuild(msgspec.msgpack.decode(data, type=ModelSettings), ham, spam, step)


def advance(ledger: Ledger, model: Model, position: int) -> None:
    """Takes `model` from `position` to the end of the log, passing over any rebuild event."""
    later = "SELECT position, undoes FROM events WHERE position > ? AND kind != 'refit' ORDER BY 1"
    for event, undoes in ledger.database.execute(later, (position,)).fetchall():
        if undoes:
            model.unlearn(sample_at(ledger, undoes))
        else:
            model.learn(sample_at(ledger, event))
