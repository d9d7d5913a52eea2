"""Bringing the index into line with what a visit found.

An account's folders and messages are rows of the same tables as a Maildir's. A message's name there
is its UID, followed by :2,S once it is read. Its copies are known by their time and size.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

import msgspec
from msgspec import structs

from spamfilter.training.imap.session import Cursor, Entry, Listing
from spamfilter.training.mailbox_votes import key_of
from spamfilter.training.maildirs.discovery import Folder, Root
from spamfilter.training.maildirs.index import BACKLOG, UNFETCHED, FolderIndex, IndexedFile
from spamfilter.training.maildirs.listing import lane_of, set_gone

_DECODER = msgspec.msgpack.Decoder(Cursor)
_UNSEEN = b"0"  # the name of a copy that came and went between two visits


def root_of(mailbox: str) -> Root:
    return Root(mailbox, "maildirs")


def uid_of(name: bytes) -> int:
    return int(name.partition(b":")[0])


def key(row: int, validity: int, uid: int) -> int:
    return key_of(b"%d %d %d" % (row, validity, uid))


def read_cursors(index: FolderIndex, mailbox: str) -> dict[str, Cursor]:
    """By the folder's name."""
    rows = index.run(
        "SELECT name, cursor FROM folders WHERE root = ? AND gone IS NULL AND cursor NOTNULL"
        " ORDER BY id",
        os.fsencode(mailbox),
    )
    return {name.decode(): _DECODER.decode(cursor) for name, cursor in rows}


def register(
    index: FolderIndex, mailbox: str, cursors: Mapping[str, Cursor], now: float
) -> dict[int, Folder]:
    """Records that these are all of the mailbox's folders, and numbers them."""
    # A renamed folder is known by its UIDVALIDITY, unless the server gives many the same.
    counts = Counter(cursor.validity for cursor in cursors.values())
    folders = []
    for name, cursor in cursors.items():
        inode = cursor.validity if counts[cursor.validity] == 1 else key_of(name.encode())
        folders.append(Folder(root_of(mailbox), name, cursor.kind, False, inode))
    return index.register(root_of(mailbox), folders, now)


def record(
    index: FolderIndex,
    folders: Mapping[int, Folder],
    before: Mapping[str, Cursor],
    listings: Mapping[str, Listing],
    now: float,
) -> None:
    sides = {folder.kind == "junk": row for row, folder in folders.items()}
    for row, folder in folders.items():
        if listing := listings.get(folder.name):
            old, cursor = before.get(folder.name), listing.cursor
            if old is None or (old.kind, old.validity) != (cursor.kind, cursor.validity):
                listing.cursor = structs.replace(cursor, first_found=index.start_listing(row))
                _set_gone(index, index.files(row).values(), now)
            _record_folder(index, row, folder, listing, now)
            data = msgspec.msgpack.encode(listing.cursor)
            index.run("UPDATE folders SET cursor = ? WHERE id = ?", data, row)
            for uid in listing.came_over:
                if file := index.file(row, key(row, cursor.validity, uid)):
                    origin = sides[folder.kind != "junk"], file.key, _UNSEEN, file.time, file.size
                    index.save(IndexedFile(*origin, inode=0, found=0.0, gone=now))


def _record_folder(
    index: FolderIndex, row: int, folder: Folder, listing: Listing, now: float
) -> None:
    cursor = listing.cursor
    is_first = any(uid < cursor.first_uid for uid in listing.entries)
    earlier = _renumbered(index, row, cursor) if is_first else {}
    for uid, entry in listing.entries.items():
        file = index.file(row, key(row, cursor.validity, uid))
        if entry is None:
            _set_gone(index, [file] if file else [], now)
        elif file:
            _update(index, file, _name(uid, entry.seen), now)
        elif uid < cursor.first_uid and (same := earlier.get((entry.time, entry.size))):
            file = same.pop()
            index.run("DELETE FROM files WHERE folder = ? AND key = ?", row, file.key)
            file.key = key(row, cursor.validity, uid)
            _update(index, file, _name(uid, entry.seen), now)
        else:
            _add(index, row, folder, cursor, uid, entry, now)
    if listing.present is not None:
        for its, name, gone in index.run("SELECT key, name, gone FROM files WHERE folder = ?", row):
            uid = uid_of(name)
            here = uid in listing.present and its == key(row, cursor.validity, uid)
            wanted = name if listing.seen is None else _name(uid, uid in listing.seen)
            changed = (gone or wanted != name) if here else not gone
            if changed and (file := index.file(row, its)):
                if here:
                    _update(index, file, wanted, now)
                else:
                    set_gone(index, file, now)


def _renumbered(
    index: FolderIndex, row: int, cursor: Cursor
) -> dict[tuple[float, int], list[IndexedFile]]:
    """The messages known under another UIDVALIDITY, by time and size, which outlast it."""
    found = defaultdict(list)
    for file in index.departed(row):
        if file.name != _UNSEEN and file.key != key(row, cursor.validity, uid_of(file.name)):
            found[file.time, file.size].append(file)
    for alike in found.values():
        for file in alike if len(alike) > 1 else ():  # which is which must be read again
            file.identity, file.state_key, file.learned = None, None, False
    return found


def _add(
    index: FolderIndex, row: int, folder: Folder, cursor: Cursor, uid: int, entry: Entry, now: float
) -> None:
    first = cursor.first_found if uid < cursor.first_uid else None
    file = IndexedFile(
        *(row, key(row, cursor.validity, uid), _name(uid, entry.seen), entry.time, entry.size, 0),
        found=now if first is None else first,
        due=min(entry.time, now),
    )
    file.lane = UNFETCHED + lane_of(index, file, folder, first is None, now)
    index.save(file)


def _update(index: FolderIndex, file: IndexedFile, name: bytes, now: float) -> None:
    if (file.name, file.gone) != (name, None):
        file.name, file.gone = name, None
        if not file.learned and not file.skipped:
            file.due = min(file.time, now) if file.lane % UNFETCHED == BACKLOG else now
        index.save(file)


def _set_gone(index: FolderIndex, files: Iterable[IndexedFile], now: float) -> None:
    for file in files:
        set_gone(index, file, now)


def _name(uid: int, seen: bool) -> bytes:
    return b"%d:2,S" % uid if seen else b"%d" % uid
