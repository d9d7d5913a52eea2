"""The mail that `--ham`, `--spam` and `--index` name, in the order in which to learn it."""

import heapq
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TypeAlias

from msgspec import Struct, structs

from spamfilter.mailfiles import IndexEntry, Mail, MailFile, Skipped, list_files, read_index
from spamfilter.mailfiles.folders import Role
from spamfilter.mailfiles.walking import arrival_order, named_file
from spamfilter.training import forwarded
from spamfilter.training.folder_roles import role_of
from spamfilter.training.settings import LearningSettings

Labelled: TypeAlias = tuple[Mail | Skipped, bool]  # true for spam

# Among so few files, each is opened to count its messages. Among more, only a large one is.
_FEW_FILES = 100
_LARGE = 1 << 20
_USUAL_NAMES = LearningSettings()


class LabelledInput(Struct, frozen=True):
    """Mail that can be read once."""

    count: int  # of items; too low if many small mboxes are among them
    items: Iterator[Labelled]
    ordered: bool = False  # of two labels for one message the later counts, rather than ham


def gather(
    ham: Sequence[Path],
    spam: Sequence[Path],
    indexes: Sequence[Path],
    learning: LearningSettings = _USUAL_NAMES,
) -> LabelledInput:
    """Ham and spam evenly mixed, as the model learns best, and then each index in its order."""
    piles = [_from_paths(ham, False, spam, learning), _from_paths(spam, True, ham, learning)]
    entries = [(index, read_index(index, must_exist=False)) for index in indexes]

    def items() -> Iterator[Labelled]:
        for _, item in heapq.merge(*map(_spread, piles), key=lambda pair: pair[0]):
            yield item
        for index, lines in entries:
            yield from _from_index(index, lines)

    count = sum(labelled.count for labelled in piles) + sum(len(lines) for _, lines in entries)
    return LabelledInput(count, items(), ordered=bool(indexes))


def with_reports(labelled: LabelledInput, attached: bool) -> LabelledInput:
    """With `attached`, the messages attached to the mail. Without, the mail that is no report."""
    items = (
        (each, spam)
        for mail, spam in labelled.items
        for each in unwrapped(mail, spam, attached, "learn with --attached")
    )
    return structs.replace(labelled, items=items)


def unwrapped(mail: Mail | Skipped, spam: bool, attached: bool, cure: str) -> list[Mail | Skipped]:
    """What a label for `mail` is meant for."""
    if attached:
        return attached_to(mail)
    if isinstance(mail, Mail) and forwarded.is_report(mail.raw, spam):
        return [Skipped(mail.path, f"forwards another message, which you can {cure}")]
    return [mail]


def attached_to(report: Mail | Skipped) -> list[Mail | Skipped]:
    if isinstance(report, Skipped):
        return [report]
    inner = forwarded.attached_messages(report.raw)
    found: list[Mail | Skipped] = [Mail(report.path, raw, report.time) for raw in inner]
    return found or [Skipped(report.path, "has no attached message")]


def files_of(
    paths: Sequence[Path],
    spam: bool,
    others: Sequence[Path] = (),
    learning: LearningSettings = _USUAL_NAMES,
) -> list[MailFile | Skipped]:
    """The files for one label, oldest first. A mailbox given as ham leaves out its Junk.

    What is left out does not count as skipped if it is named itself, here or among `others`.
    """
    without: list[Role] = ["trash", "drafts"] if spam else ["trash", "drafts", "junk"]
    named = {os.path.realpath(path) for path in (*paths, *others)}
    files = [
        file
        for path in paths
        for file in list_files(path, without=without, own_role=partial(role_of, settings=learning))
        if isinstance(file, MailFile)
        or file.path == str(path)
        or os.path.realpath(file.path) not in named
    ]
    return sorted(files, key=arrival_order)


def _from_paths(
    paths: Sequence[Path], spam: bool, others: Sequence[Path], learning: LearningSettings
) -> LabelledInput:
    files = files_of(paths, spam, others, learning)

    items = ((mail, spam) for file in files for mail in messages(file))
    return LabelledInput(sum(_count(file, len(files) <= _FEW_FILES) for file in files), items)


def _count(file: MailFile | Skipped, always: bool) -> int:
    if isinstance(file, MailFile) and file.mbox and (always or file.size > _LARGE):
        return sum(1 for _ in file.read())
    return 1


def _spread(labelled: LabelledInput) -> Iterator[tuple[float, Labelled]]:
    for number, item in enumerate(labelled.items):
        yield (number + 0.5) / labelled.count, item


def _from_index(index: Path, entries: list[IndexEntry]) -> Iterator[Labelled]:
    latest = -math.inf
    for entry in entries:
        for mail in messages(named_file(entry.path)):
            if isinstance(mail, Skipped):
                yield Skipped(f"{index}:{entry.line}: {entry.name}", mail.reason), entry.spam
            else:
                latest = max(latest, mail.time)  # the index's order outranks the files' times
                yield Mail(mail.path, mail.raw, latest), entry.spam


def messages(file: MailFile | Skipped, any_text: bool = False) -> Iterable[Mail | Skipped]:
    # Even a file that was named must look like mail, since a wrong label does lasting harm.
    return structs.replace(file, named=any_text).read() if isinstance(file, MailFile) else [file]
