"""The log to a model. Nothing else changes a model, so every process arrives at the same one.

Everything here runs inside `Ledger.reading` or `Ledger.writing`.
"""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TypeAlias, overload

import msgspec

from spamfilter.models.ensemble import Model
from spamfilter.models.sample import Sample
from spamfilter.models.settings import ModelSettings
from spamfilter.store import labels, sample_codec
from spamfilter.store.ledger import PASSING, Ledger
from spamfilter.store.state_files import StateError

# Given a number of samples, it gives a function to call with each number that is done.
Progress: TypeAlias = Callable[[int], AbstractContextManager[Callable[[int], object] | None]]

# What happened after a position, each with the learn event that it concerns.
_LATER = """
    SELECT position, kind, ifnull(undoes, position) FROM events
        WHERE position > ?1 AND kind != 'refit'
    UNION SELECT since, 'relabel', lesson FROM labels WHERE since > ?1 AND since > lesson
    UNION SELECT until, 'relabel', lesson FROM labels
        WHERE until > ?1 AND NOT EXISTS (SELECT 1 FROM events WHERE position = until)
    UNION SELECT position, 'addresses', 0 FROM addresses WHERE position > ?1
    ORDER BY 1, 3
"""


def no_progress(total: int) -> AbstractContextManager[None]:
    return nullcontext()


class Samples(Sequence[Sample]):
    """The samples of some learn events, each read when it is asked for."""

    def __init__(self, ledger: Ledger, positions: list[int], at: int) -> None:
        """They come with the labels that they had `at` that position."""
        self._at = at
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
            return Samples(self._ledger, self._positions[index], self._at)
        return _labelled(self._ledger, self._positions[index], self._at)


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


def _labelled(ledger: Ledger, lesson: int, position: int) -> Sample:
    found = labels.in_force(ledger, lesson, position)
    return msgspec.structs.replace(sample_at(ledger, lesson), labels=found)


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
    return Samples(ledger, classes[0], position), Samples(ledger, classes[1], position)


def last_rebuild(ledger: Ledger) -> int:
    """The position of the last rebuild event that is not compacted away, or 0."""
    return ledger.one(f"SELECT max(position) FROM {PASSING} AND undoes IS NULL") or 0


def refit(ledger: Ledger, position: int, progress: Progress) -> Model:
    """The model just after the rebuild event at `position`."""
    data = ledger.one("SELECT data FROM events WHERE position = ?", position)
    ham, spam = samples_in_force(ledger, position)
    settings = msgspec.msgpack.decode(data, type=ModelSettings)
    addresses = dict(_addresses(ledger, "position <= ?", position))
    with progress(len(ham) + len(spam)) as step:
        return Model.rebuild(settings, ham, spam, step, addresses.items())


def advance(ledger: Ledger, model: Model, position: int) -> None:
    """Takes `model` from `position` to the end of the log, passing over any rebuild event."""
    for at, kind, lesson in ledger.database.execute(_LATER, (position,)).fetchall():
        if kind == "learn":
            model.learn(_labelled(ledger, lesson, at))
        elif kind == "unlearn":
            model.unlearn(_labelled(ledger, lesson, at - 1))
        elif kind == "relabel":
            model.relabel(_labelled(ledger, lesson, at), labels.in_force(ledger, lesson, at - 1))
        else:
            model.people.mailboxes.set_addresses(*_addresses(ledger, "position = ?", at)[0])


def _addresses(ledger: Ledger, which: str, position: int) -> list[tuple[str, list[str]]]:
    rows = ledger.database.execute(
        f"SELECT source, addresses FROM addresses WHERE {which} ORDER BY position", (position,)
    )
    return [(os.fsdecode(source), msgspec.msgpack.decode(listed)) for source, listed in rows]
