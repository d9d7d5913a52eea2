"""From the files that are due to votes in the ledger."""

import logging
import math
import os
import sqlite3
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, suppress

from msgspec import Struct, field, structs

from spamfilter.errors import SpamfilterError
from spamfilter.mailfiles import Mail, Skipped, read_file
from spamfilter.mailfiles.folders import flags
from spamfilter.mailfiles.reading import looks_like_mail, reason_for
from spamfilter.message.identity import identify
from spamfilter.message.parse import parse
from spamfilter.monitoring import crashes
from spamfilter.store.changes import Rank, Vote
from spamfilter.store.history.records import SCANS
from spamfilter.training import autolearn, delivery_headers
from spamfilter.training.autolearn import MessageState, RecordedVerdict
from spamfilter.training.bulk import FEW
from spamfilter.training.learner import Learner
from spamfilter.training.maildirs.clock import Clock
from spamfilter.training.maildirs.discovery import Folder, opened
from spamfilter.training.maildirs.index import BACKLOG, NEVER, FolderIndex, IndexedFile, number
from spamfilter.training.settings import LearningSettings

log = logging.getLogger(__name__)

# Workers record their verdicts twice a second, so a file can be here before its verdict is.
# Another node's takes about 1.5 s more.
_RECORD_LAG, _CLUSTER_LAG = 1.0, 3.0
_RECORD_PATIENCE = 20.0
# A file's time may be cut to the second, and so lie before the scan that it followed.
_ROUNDING = 1.5
_WRITING = 0.5  # a file that changed this lately may be half written
# One delivery can file a message in two folders, within the first of these times. A client that
# moves mail by copying it deletes the old copy within the second.
_ONE_DELIVERY, _ONE_MOVE = 2.0, 5.0
_LATELY = 60.0


class Batch(Struct):
    votes: list[Vote] = field(default_factory=list)
    written_to: list[str] = field(default_factory=list)
    junked: list[str] = field(default_factory=list)  # known correspondents who sent spam


class _Unreadable(Exception):
    """Its text is the reason."""


class Ingester:
    """Changes the index as it goes, so apply the batch before committing that."""

    def __init__(
        self, teacher: Learner, index: FolderIndex, settings: LearningSettings, clock: Clock
    ) -> None:
        self.record_lag = _CLUSTER_LAG if teacher.site.cluster.redis else _RECORD_LAG
        self.reads = 0  # files opened
        self._teacher = teacher
        self._index = index
        self._settings = settings
        self._clock = clock
        # The training files that are being read. An mbox takes many turns.
        self._open: dict[tuple[int, int], tuple[IndexedFile, Iterator[Mail | Skipped]]] = {}

    def consider(
        self, file: IndexedFile, folders: Mapping[int, Folder], batch: Batch, now: float, few: bool
    ) -> None:
        """Takes one turn on `file`. With `few`, it is one of a handful that someone picked out."""
        folder = folders.get(file.folder)
        lane, file.lane, file.due = file.lane, BACKLOG, None
        try:
            if folder is None:
                file.gone = now
            elif folder.kind in ("ham", "spam"):
                self._in_training_folder(file, folder, batch, now, few)
            else:
                self._in_mailbox(file, folder, batch, now)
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
        if file.due is not None and file.due - now < _RECORD_PATIENCE:
            file.lane = lane
        self._index.save(file)

    def _in_mailbox(self, file: IndexedFile, folder: Folder, batch: Batch, now: float) -> None:
        raw = self._identify(file, folder, batch) if file.identity is None else None
        assert file.identity is not None and file.story is not None
        before = self._index.story(file.story) or self._begin(file, folder, raw)
        story = autolearn.follow(before, folder.kind == "junk", file.folder, file.found)
        rescued = story and story.found != before.found and not story.junk
        if rescued and not self._was_taken_out(file, folder):
            story = None
            if now < file.found + _ONE_MOVE:
                file.due = now + 0.25
            else:
                file.found = NEVER
        if story is None:
            self._index.save_story(file.story, before)
            return
        if story.call is None:
            story = structs.replace(story, call=self._call(file.identity, file.time))
        self._index.save_story(file.story, story)

        # In a mailbox that has only just been found, a file may still be newer than its verdict.
        waited = now - file.found if file.found > 0 else abs(self._age(file, now))
        if story.call is None and waited < _RECORD_PATIENCE:
            if waited < self.record_lag:
                file.due = now + 0.25
                return
            file.due = now + waited
        # Whatever its time says, a file did not arrive after we had seen it.
        seen_at = file.found if file.found > 0 else math.inf
        arrived = min(file.time, seen_at)
        teach = autolearn.lesson(story, "S" in flags(os.fsdecode(file.name)), arrived)
        if teach is None or file.taught:
            return
        if (due := teach.due + min(self._clock.lead, seen_at - arrived)) > now:
            file.due = min(due, file.due or due)
            return
        draft = self._teacher.draft(
            raw or self._read(file, folder),
            *(teach.spam, folder.root.path, teach.rank),
            arrived=file.time,
            cast=min(teach.cast, now),
        )
        batch.votes.append(structs.replace(self._teacher.complete(draft), mistake=teach.mistake))
        file.taught, file.due = True, None
        if teach.spam and teach.mistake:
            batch.junked += [
                finding.detail or parse(self._read(file, folder)).sender.address  # if from afar
                for finding in draft.findings or ()
                if finding.name == "sender:correspondent"
            ]

    def _identify(self, file: IndexedFile, folder: Folder, batch: Batch) -> bytes:
        raw = self._read(file, folder)
        file.identity = identify(raw)
        stamp = delivery_headers.stamp(delivery_headers.head_of(raw))
        file.story = number(os.fsencode(folder.root.path), file.identity, stamp)
        if folder.kind == "sent":
            batch.written_to += delivery_headers.written_to(parse(raw))
        return raw

    def _begin(self, file: IndexedFile, folder: Folder, raw: bytes | None) -> MessageState:
        junk = folder.kind == "junk"
        if file.found > 0:
            # It may have been moved here before its turn to be read came.
            for twin in self._index.twins(file, folder.root, not junk):
                unread = twin.identity is None and twin.size in (0, file.size)
                if unread and (twin.gone or twin.found < file.found):
                    found = twin.found if twin.found < file.found else 0.0
                    return MessageState(not junk, twin.folder, max(found, 0.0))
        head = delivery_headers.head_of(raw or b"")
        steered = junk and delivery_headers.is_addressed_to_junk(head, self._settings)
        # A delivery is later than any forgetting before it. A restored file keeps its time.
        delivered = file.found > 0 and self._age(file, file.found) < _LATELY
        moved = file.found if delivered else 0.0
        return MessageState(junk, file.folder, max(file.found, 0.0), moved=moved, steered=steered)

    def _age(self, file: IndexedFile, now: float) -> float:
        """By the machine's clock, which gave the file its time."""
        return now - self._clock.lead - file.time

    def _was_taken_out(self, file: IndexedFile, folder: Folder) -> bool:
        """Whether it came from Junk, and not from a delivery rule that filed it in both."""
        in_junk = self._index.twins(file, folder.root, True)
        if any(twin.gone and twin.gone > file.found - _LATELY for twin in in_junk):
            return True
        if any(not twin.gone and file.found - twin.found < _ONE_DELIVERY for twin in in_junk):
            return False
        outside = self._index.twins(file, folder.root, False)
        return not any(not twin.gone or twin.gone > file.found - _LATELY for twin in outside)

    def _call(self, identity: bytes, arrived: float) -> RecordedVerdict | None:
        """The verdict on this delivery. Later ones are about copies, which anyone can send."""
        history = self._teacher.history
        scans = history.query(SCANS, identity)
        if history.problem:
            raise SpamfilterError(history.problem)  # or flagged mail would pass for unscanned
        elsewhere = self._teacher.elsewhere(identity)
        scans = sorted([*scans, *((r, r.time, r.score) for r in elsewhere)], key=lambda s: s[1])
        if not scans:
            return None
        before = [scan for scan in scans if scan[1] <= arrived + _ROUNDING] or scans[:1]
        # Of copies that came together, this may be any, so the most severe verdict counts.
        together = [scan for scan in before if scan[1] >= before[-1][1] - _ROUNDING]
        chosen = max(together, key=lambda scan: scan[2])[0]
        record = history.get(chosen) if isinstance(chosen, int) else chosen
        return RecordedVerdict.of(record.detail.verdict) if record else None

    def _in_training_folder(
        self, file: IndexedFile, folder: Folder, batch: Batch, now: float, few: bool
    ) -> None:
        if file.found > 0 and 0 <= (age := self._age(file, now)) < _WRITING:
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
            file.taught = True
            return
        if mail.path == os.path.basename(os.fsdecode(file.name)):
            self._train(file, folder, _usable(mail), batch, now, few)
            file.taught = True
            return
        self._open[key], file.due = (file, messages), min(file.time, now)
        with suppress(_Unreadable):  # the rest of the mbox is still read
            self._train(file, folder, _usable(mail), batch, now, few and first)

    def _train(
        self, file: IndexedFile, folder: Folder, raw: bytes, batch: Batch, now: float, few: bool
    ) -> None:
        spam = folder.kind == "spam"
        file.identity = identify(raw)
        file.story = number(file.identity)
        story = self._index.story(file.story) or MessageState(
            spam, file.folder, max(file.found, 0.0)
        )
        if story.junk != spam and file.found > story.found:
            story = MessageState(spam, file.folder, file.found)
        self._index.save_story(file.story, story)
        # Putting it here is an act of that moment. A restored file keeps its time, and is none.
        cast = max(min(file.time, now), story.found if story.junk == spam else 0.0)
        draft = self._teacher.draft(
            raw,
            *(spam, folder.root.path, Rank.EXPLICIT),
            arrived=file.time,
            cast=cast,
            judge=few,
        )
        batch.votes.append(self._teacher.complete(draft))

    def _read(self, file: IndexedFile, folder: Folder) -> bytes:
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
