"""Which messages to fetch next, and those that wait in memory for their turn to be learned."""

from collections import defaultdict
from collections.abc import Mapping

from spamfilter.mailfiles.reading import MAX_MESSAGE_BYTES
from spamfilter.training.imap import listing
from spamfilter.training.imap.visit import Visit
from spamfilter.training.maildirs.index import BACKLOG, NEWS, UNFETCHED, FolderIndex, IndexedFile

# Old mail may fill half of the room, so that a correction always finds some.
_ROOM, _VISIT_BYTES, _VISIT_MESSAGES = 64 << 20, 2 << 20, 128
_REFUSED = "unreadable (the server does not send it)"


class Bodies:
    """`rows` has the numbers of a mailbox's folders, by name."""

    def __init__(self, index: FolderIndex) -> None:
        self.wanting: set[str] = set()  # the mailboxes that may have messages to fetch
        self.changed = False  # more is wanted, or there is room again. The caller resets it
        self.held = 0  # bytes, fetched or on their way
        self.fetched = 0  # messages
        self._index = index
        self._bodies: dict[tuple[int, int], bytes] = {}  # by folder and key
        self._reserved: dict[str, int] = {}
        self._batch: dict[str, int] = {}

    def get(self, file: IndexedFile, mailbox: str) -> bytes | None:
        """None if it has yet to be fetched. Put the file in an UNFETCHED lane, and it will be."""
        if (raw := self._bodies.get((file.folder, file.key))) is None:
            self.wanting.add(mailbox)
            self.changed = True
        return raw

    def release(self, folder: int, key: int) -> None:
        if (raw := self._bodies.pop((folder, key), None)) is not None:
            self.held -= len(raw)
            self.changed |= bool(self.wanting)

    def tidy(self) -> None:
        """Lets go of the messages that have left their folders."""
        for folder, key in [*self._bodies]:
            file = self._index.file(folder, key)
            if not file or file.due is None:
                self.release(folder, key)

    def retry_refused(self) -> None:
        again = "UPDATE files SET skipped = NULL, due = 0 WHERE skipped = ? AND gone IS NULL"
        self._index.run(again, _REFUSED)

    def reserve(self, mailbox: str, rows: Mapping[str, int]) -> dict[str, list[int]]:
        """The next UIDs to fetch, by folder. Their room is kept until `take`."""
        if mailbox not in self.wanting:
            return {}
        names, batch = {row: name for name, row in rows.items()}, self._batch_of(mailbox)
        lowest = BACKLOG if self.held < _ROOM // 2 else NEWS
        files = [file for row in names for file in self._index.unfetched(row, lowest, batch)]
        if not files and lowest == BACKLOG:
            self.wanting.remove(mailbox)
        wanted, size = defaultdict(list), 0
        for file in sorted(files, key=lambda it: (-it.lane, it.due))[:batch]:
            room = _ROOM // 2 if file.lane == UNFETCHED + BACKLOG else _ROOM
            if self.held + size >= room or size >= _VISIT_BYTES:
                break
            if file.size > MAX_MESSAGE_BYTES:
                file.skipped, file.due = f"over {MAX_MESSAGE_BYTES >> 20} MB", None
                self._index.save(file)
            else:
                wanted[names[file.folder]].append(listing.uid_of(file.name))
                size += file.size
        self._reserved[mailbox] = self._reserved.get(mailbox, 0) + size
        self.held += size
        return wanted

    def take(self, visit: Visit, rows: Mapping[str, int]) -> None:
        """Keeps what the visit has fetched from the folders in `rows`."""
        mailbox = visit.account.mailbox
        self.held -= self._reserved.pop(mailbox, 0)
        batch = self._batch_of(mailbox)
        for name in visit.wanted.keys() & rows.keys():
            row, validity = rows[name], visit.cursors[name].validity
            for uid in visit.wanted[name]:
                file = self._index.file(row, listing.key(row, validity, uid))
                if file is None or file.gone:
                    continue
                if (raw := visit.bodies.get((name, uid))) is not None:
                    self.release(row, file.key)
                    self._bodies[row, file.key] = raw
                    self.held += len(raw)
                    self.fetched += 1
                    file.lane %= UNFETCHED
                elif (name, uid) in visit.bodies or (visit.fetching and batch == 1):
                    file.skipped, file.due = _REFUSED, None  # if it was moved, a listing says so
                self._index.save(file)
        if visit.wanted:  # one damaged message can spoil a batch, so it is singled out
            self._batch[mailbox] = 1 if visit.fetching else min(_VISIT_MESSAGES, 2 * batch)

    def _batch_of(self, mailbox: str) -> int:
        return self._batch.get(mailbox, _VISIT_MESSAGES)
