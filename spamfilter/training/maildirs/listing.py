"""Bringing the index into line with the files in a folder. No file is opened here."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress

from spamfilter.mailfiles.folders import flags
from spamfilter.mailfiles.walking import SERVERS_FILES
from spamfilter.training.autolearn import DAY
from spamfilter.training.mailbox_votes import key_of
from spamfilter.training.maildirs.discovery import Folder, opened
from spamfilter.training.maildirs.index import BACKLOG, NEWS, URGENT, FolderIndex, IndexedFile

# A file that is being renamed can be missed for a moment. Back this soon, it has not been away.
_RENAMING = 2.0

_Entry = tuple[str, os.stat_result]  # a name within the folder, and what it names


def list_folder(index: FolderIndex, row: int, folder: Folder, now: float) -> None:
    """Looks at every file. Raises OSError if the folder cannot be listed."""
    present: dict[int, _Entry] = {}
    for part in folder.parts:
        # A part may be missing, or be a link.
        with suppress(FileNotFoundError, NotADirectoryError):
            present |= _stat_files(folder, part, None)
    known, first = index.files(row), index.start_listing(row)
    for key, entry in present.items():
        _set_present(index, row, folder, key, entry, known.pop(key, None), now, first)
    for file in known.values():
        set_gone(index, file, now)


def list_names(
    index: FolderIndex, row: int, folder: Folder, names: Iterable[str], now: float
) -> None:
    """Looks at some files, each named as within the folder, that may have come, changed or gone."""
    keys = {_key(folder, name): name for name in names if _may_be_mail(os.path.basename(name))}
    known = {key: index.file(row, key) for key in keys}
    wanted = {*names, *(os.fsdecode(file.name) for file in known.values() if file)}
    present: dict[int, _Entry] = {}
    for part in folder.parts:
        if here := [name for at, name in map(os.path.split, wanted) if at == part]:
            with suppress(OSError):
                present |= _stat_files(folder, part, here)
    for key, name in keys.items():
        if key in present:
            _set_present(index, row, folder, key, present[key], known[key], now, None)
        else:
            # Even one that went before we saw it may turn up elsewhere under the same name.
            set_gone(index, known[key] or IndexedFile(row, key, os.fsencode(name), 0, 0, 0, 0), now)


def _stat_files(folder: Folder, part: str, names: list[str] | None) -> dict[int, _Entry]:
    found = {}
    with opened(folder.root, folder.name, part) as descriptor:
        for name in os.listdir(descriptor) if names is None else names:
            if _may_be_mail(name) and "T" not in flags(name):
                try:
                    status = os.lstat(name, dir_fd=descriptor)
                except FileNotFoundError:
                    continue
                if not stat.S_ISDIR(status.st_mode):
                    found[_key(folder, name)] = (f"{part}/{name}" if part else name, status)
    return found


def _may_be_mail(name: str) -> bool:
    return not name.startswith((".", *SERVERS_FILES))


def _key(folder: Folder, name: str) -> int:
    name = name.rpartition("/")[2]
    return key_of(os.fsencode(name.partition(":")[0] if folder.maildir else name))


def _set_present(
    index: FolderIndex,
    row: int,
    folder: Folder,
    key: int,
    entry: _Entry,
    file: IndexedFile | None,
    now: float,
    first: float | None,
) -> None:
    name, status = os.fsencode(entry[0]), entry[1]
    training = folder.kind in ("ham", "spam")
    if file and file.size == status.st_size and not (training and file.time != status.st_mtime):
        retry = (file.skipped or "").startswith("unreadable")
        if (file.name, file.time, file.gone) == (name, status.st_mtime, None) and not retry:
            return
        if not file.gone or _was_being_renamed(index, file, folder, now):
            file.name, file.time, file.gone = name, status.st_mtime, None
            file.skipped = None if retry else file.skipped
            if not file.learned and not file.skipped:
                file.due = min(file.time, now) if file.lane == BACKLOG else now
            index.save(file)
            return
    found = now if first is None else first
    if file and not file.gone and not training:
        found = file.found  # rewritten in place, as by compression
    file = IndexedFile(row, key, name, status.st_mtime, status.st_size, status.st_ino, found)
    file.lane, file.due = lane_of(index, file, folder, first is None, now), min(file.time, now)
    index.save(file)


def lane_of(index: FolderIndex, file: IndexedFile, folder: Folder, news: bool, now: float) -> int:
    """For a file that is new to the index. Without `news`, it was there before we looked."""
    if folder.kind == "junk" and (news or now - file.time < DAY):
        return URGENT
    if not news:
        return BACKLOG
    training = folder.kind in ("ham", "spam")
    return URGENT if not training and index.other_copies(file, folder.root, True) else NEWS


def _was_being_renamed(index: FolderIndex, file: IndexedFile, folder: Folder, now: float) -> bool:
    if now - (file.gone or 0) > _RENAMING or folder.kind in ("ham", "spam"):
        return False
    others = index.other_copies(file, folder.root, folder.kind != "junk")
    return not any(now - max(other.found, other.gone or 0) < 2 * _RENAMING for other in others)


def set_gone(index: FolderIndex, file: IndexedFile, now: float) -> None:
    if file.gone is None:
        file.gone, file.due = now, None
        index.save(file)
