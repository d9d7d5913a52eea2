"""Reads the files that are due, and tells a MailboxVoter where each message lies."""

import logging
import os
import sqlite3
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing, suppress
from functools import partial
from typing import Protocol

from spamfilter.errors import SpamfilterError
from spamfilter.mailfiles import Mail, Skipped, read_file
from spamfilter.mailfiles.folders import flags
from spamfilter.mailfiles.reading import looks_like_mail, reason_for
from spamfilter.monitoring import crashes
from spamfilter.store.changes import FEW
from spamfilter.training.inputs import unwrapped
from spamfilter.training.learner import Learner
from spamfilter.training.mailbox_names import IMAP, is_under
from spamfilter.training.mailbox_votes import HISTORY_TIMEOUT, Batch, MailboxVoter, Sighting
from spamfilter.training.maildirs.clock import Clock
from spamfilter.training.maildirs.discovery import Folder, opened
from spamfilter.training.maildirs.index import BACKLOG, UNFETCHED, FolderIndex, IndexedFile
from spamfilter.training.maildirs.owners import Owners
from spamfilter.training.settings import LearningSettings

log = logging.getLogger(__name__)

_WRITING = 0.5  # a file that changed this lately may be half written


class _Unreadable(Exception):
    """Its text is the reason."""


class _Unfetched(Exception):
    pass


class Fetched(Protocol):
    """The messages of IMAP accounts."""

    def get(self, file: IndexedFile, mailbox: str) -> bytes | None: ...
    def release(self, folder: int, key: int) -> None: ...


class Ingester:
    """Changes the index as it goes, so apply the batch before committing that."""

    def __init__(
        self,
        learner: Learner,
        index: FolderIndex,
        owners: Owners,
        settings: LearningSettings,
        clock: Clock,
        fetched: Fetched,
    ) -> None:
        self._voter = MailboxVoter(learner, index, owners, settings, lambda: clock.lead)
        self._index, self._settings, self._fetched = index, settings, fetched
        self.history_lag = self._voter.history_lag
        self.reads = 0  # files opened
        # The training files that are being read. An mbox takes many turns.
        self._open: dict[tuple[int, int], tuple[IndexedFile, Iterator[Mail | Skipped]]] = {}

    def consider(
        self, file: IndexedFile, folders: Mapping[int, Folder], batch: Batch, now: float, few: bool
    ) -> None:
        """Takes one turn on `file`. With `few`, it is one of a handful that someone picked out."""
        folder = folders.get(file.folder)
        lane, due, file.lane, file.due = file.lane, file.due, BACKLOG, None
        try:
            if folder is None:
                file.gone = now
            elif folder.kind in ("ham", "spam"):
                self._in_training_folder(file, folder, batch, now, few)
            else:
                read = partial(self._read, file, folder)
                self._voter.in_mailbox(self._sighting(file, folder, read), batch, now)
        except _Unfetched:
            lane, file.due = lane + UNFETCHED, due
        except _Unreadable as error:
            if str(error) == "vanished":
                file.gone = now
                self._index.count_vanished()
            else:
                file.skipped = str(error)
        except (SpamfilterError, sqlite3.Error):
            raise
        except Exception as error:  # a fault of ours with one message must not stop the rest
            log.exception("fault in learning from %r", file.name)
            file.skipped = f"could not be examined ({type(error).__name__})"
        finally:
            crashes.hold(0)
        if file.due is not None and file.due - now < HISTORY_TIMEOUT:
            file.lane = lane
        else:
            self._fetched.release(file.folder, file.key)
        self._index.save(file)

    def _in_training_folder(
        self, file: IndexedFile, folder: Folder, batch: Batch, now: float, few: bool
    ) -> None:
        if file.found > 0 and 0 <= (age := self._voter.age(file, now)) < _WRITING:
            file.due = now + _WRITING - age
            return
        # As with `train`, a handful that is there from the start was picked out too.
        few = few if file.found > 0 else self._index.holds_at_most(folder.root, FEW)
        key = (file.folder, file.key)
        began, messages = self._open.pop(key, (None, iter(())))
        first = began is None or (began.time, began.size) != (file.time, file.size)
        if first:
            messages = self._messages(file, folder, mbox=not folder.maildir)
        mail = next(messages, None)
        if mail is None:
            file.learned = True
            return
        if mail.path == os.path.basename(os.fsdecode(file.name)):
            self._train(mail, file, folder, batch, now, few)
            file.learned = True
            return
        self._open[key], file.due = (file, messages), min(file.time, now)
        with suppress(_Unreadable):  # the rest of the mbox is still read
            self._train(mail, file, folder, batch, now, few and first)

    def _train(
        self,
        mail: Mail | Skipped,
        file: IndexedFile,
        folder: Folder,
        batch: Batch,
        now: float,
        few: bool,
    ) -> None:
        _usable(mail)
        attached = any(is_under(folder.path, pattern) for pattern in self._settings.attached)
        meant = unwrapped(mail, folder.kind == "spam", attached, "learn with learning.attached")
        for each in meant:
            if isinstance(each, Skipped):
                raise _Unreadable(each.reason)
            sighting = self._sighting(file, folder, partial(bytes, each.raw))
            self._voter.in_training_folder(sighting, batch, now, few and len(meant) <= FEW)

    def _sighting(self, file: IndexedFile, folder: Folder, read: Callable[[], bytes]) -> Sighting:
        seen = "S" in flags(os.fsdecode(file.name))
        others = partial(self._index.other_copies, file, folder.root)
        return Sighting(folder.root.path, folder.kind, file, seen, read, others, folder.name)

    def _read(self, file: IndexedFile, folder: Folder) -> bytes:
        if folder.root.path.startswith(IMAP):
            if (raw := self._fetched.get(file, folder.root.path)) is None:
                raise _Unfetched
            return _usable(Mail(os.fsdecode(file.name), raw, file.time))
        with closing(self._messages(file, folder, mbox=False)) as messages:
            return _usable(next(messages))

    def _messages(
        self, file: IndexedFile, folder: Folder, mbox: bool
    ) -> Generator[Mail | Skipped, None, None]:
        self.reads += 1
        part, name = os.path.split(os.fsdecode(file.name))
        if part not in folder.parts:
            yield Skipped(name, "vanished")
            return
        try:
            with opened(folder.root, folder.name, part) as descriptor:
                yield from read_file(name, mbox=mbox, follow=False, dir_fd=descriptor)
        except OSError as error:
            yield Skipped(name, reason_for(error))


def _usable(mail: Mail | Skipped) -> bytes:
    """The message, which is in hand from now until the end of the file's turn."""
    if isinstance(mail, Skipped):
        raise _Unreadable(mail.reason)
    if not looks_like_mail(mail.raw):
        raise _Unreadable("not a message")
    if crashes.is_fatal(key := crashes.key_of(mail.raw)):
        raise _Unreadable("the trainer has died in reading it")
    crashes.hold(key)
    return mail.raw
