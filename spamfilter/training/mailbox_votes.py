"""Turns a message that was seen in, or moved to, a folder of a mailbox into votes.

A source of mail, such as the Maildirs, says where each copy lies and when it came there, and keeps
what is noted about it. Nothing here depends on how the source stores mail.
"""

import math
import os
from collections.abc import Callable, Sequence
from functools import cache
from typing import Protocol

from msgspec import Struct, field, structs
from xxhash import xxh3_64_intdigest

from spamfilter.message.identity import identify
from spamfilter.message.parse import parse
from spamfilter.store.changes import Filing, Rank, Vote
from spamfilter.store.erased import Erased
from spamfilter.training import autolearn, category_moves, delivery_headers, scans
from spamfilter.training.autolearn import MessageState
from spamfilter.training.folder_roles import FolderKind, category_of
from spamfilter.training.learner import Learner
from spamfilter.training.mailbox_names import plain_address
from spamfilter.training.settings import LearningSettings

# The `found` of a copy that no person put where it is, and which therefore shows no move.
NEVER = -1.0
# Workers write to the history twice a second, so a message can be here before its verdict is.
# Another node's verdict takes about 1.5 s more.
_HISTORY_LAG, _CLUSTER_LAG = 1.0, 3.0
HISTORY_TIMEOUT = 20.0
# One delivery can put a message in two folders, within the first of these times. A client that
# moves mail by copying it deletes the old copy within the second.
_ONE_DELIVERY, _ONE_MOVE = 2.0, 5.0
_LATELY = 60.0


class MessageCopy(Protocol):
    """What a source keeps about one copy of a message. It must save the changes made to it."""

    folder: int  # the source's number for the folder
    time: float  # of its arrival, by the mail server. A move or a restore keeps it
    size: int  # 0 if it was gone before the source could tell
    found: float  # when it appeared in the folder; 0 if it was there before we looked
    gone: float | None  # when it left the folder
    due: float | None  # when to consider it again; to be cleared before each time
    identity: bytes | None  # None until it is read
    state_key: int | None  # of its MessageState
    learned: bool


class Sighting(Struct, frozen=True):
    """A copy of a message, where it lies now."""

    mailbox: str  # whose it is, or which training folder. Its votes have this as their source
    kind: FolderKind
    copy: MessageCopy
    seen: bool  # its owner has opened it
    read: Callable[[], bytes]  # called only when the message itself is needed
    # The mailbox's other copies of this delivery, present or lately gone, in Junk or outside it.
    other_copies: Callable[[bool], Sequence[MessageCopy]]
    folder: str = ""  # its name; empty or INBOX for the inbox


class MessageStates(Protocol):
    def state(self, key: int) -> MessageState | None: ...
    def save_state(self, key: int, state: MessageState) -> None: ...


class Delivery(Struct, frozen=True):
    """What one copy of a message may show about its mailbox's addresses."""

    mailbox: str
    identity: bytes
    written: delivery_headers.Recipients
    recipients: frozenset[str]  # the envelope's, by the history
    author: str
    time: float  # of the scan
    found: float  # when it appeared in the mailbox; 0 if it was there before we looked
    prompt: bool  # we saw it come, just after the scan


class AddressBook(Protocol):
    def addresses(self, mailbox: str) -> Sequence[str]: ...
    def note(self, delivery: Delivery) -> None: ...


class Batch(Struct):
    votes: list[Vote] = field(default_factory=list)
    filings: list[Filing] = field(default_factory=list)
    written_to: list[str] = field(default_factory=list)
    junked: list[str] = field(default_factory=list)  # known correspondents who sent spam


def key_of(*parts: bytes) -> int:
    """A hash that SQLite can hold."""
    return xxh3_64_intdigest(b"\0".join(parts)) >> 1


class MailboxVoter:
    """Adds votes to a batch. Apply the batch before committing the states and the copies.

    `clock_lead` gives the seconds by which `now` and `found` are ahead of the mail server's clock.
    """

    def __init__(
        self,
        learner: Learner,
        states: MessageStates,
        book: AddressBook,
        settings: LearningSettings,
        clock_lead: Callable[[], float],
    ) -> None:
        self.history_lag = _CLUSTER_LAG if learner.site.cluster.redis else _HISTORY_LAG
        self._learner = learner
        self._states, self._book = states, book
        self._settings = settings
        self._clock_lead = clock_lead
        self._erased = learner.writer.ledger.read(Erased.read)

    def in_mailbox(self, sighting: Sighting, batch: Batch, now: float) -> None:
        """Votes if the message is to be learned now. Sets the copy's `due` if it may be later."""
        copy = sighting.copy
        raw = _identify(sighting, batch, self._erased) if copy.identity is None else None
        state = self._follow(sighting, raw, now)
        if state is None:
            return
        if self._settings.category_folders:
            self._file(sighting, state, cache(lambda: raw or sighting.read()), batch, now)
        waited = self._waited(copy, now)
        if state.verdict is None and waited < HISTORY_TIMEOUT:
            if waited < self.history_lag:
                copy.due = now + 0.25
                return
            copy.due = now + waited
        # Whatever its time says, a copy did not arrive after we had seen it.
        found = copy.found if copy.found > 0 else math.inf
        arrived = min(copy.time, found)
        label = autolearn.decide(state, sighting.seen, arrived)
        if label is None or copy.learned:
            return
        if (due := label.due + min(self._clock_lead(), found - arrived)) > now:
            copy.due = min(due, copy.due or due)
            return
        pending = self._learner.draft(
            raw or sighting.read(),
            *(label.spam, sighting.mailbox, label.rank),
            arrived=copy.time,
            cast=min(label.cast, now),
        )
        batch.votes.append(structs.replace(self._learner.complete(pending), mistake=label.mistake))
        copy.learned, copy.due = True, None
        if label.spam and label.mistake:
            batch.junked += [
                # Another node's findings hold no address.
                finding.detail or parse(sighting.read()).sender.address
                for finding in (pending.facts.findings if pending.facts else ())
                if finding.name == "sender:correspondent"
            ]

    def in_training_folder(self, sighting: Sighting, batch: Batch, now: float, few: bool) -> None:
        """Votes at once. With `few`, the message is one of a handful that someone picked out."""
        copy, spam, raw = sighting.copy, sighting.kind == "spam", sighting.read()
        copy.identity = identify(raw)
        copy.state_key = key_of(copy.identity)
        state = self._states.state(copy.state_key)
        if state is None or (state.junk != spam and copy.found > state.found):
            state = MessageState(spam, copy.folder, max(copy.found, 0.0))
        self._states.save_state(copy.state_key, state)
        # Putting it here is an act of that moment. A restored copy keeps its time, and is none.
        cast = max(min(copy.time, now), state.found if state.junk == spam else 0.0)
        pending = self._learner.draft(
            raw, spam, sighting.mailbox, Rank.EXPLICIT, arrived=copy.time, cast=cast, judge=few
        )
        batch.votes.append(self._learner.complete(pending))

    def age(self, copy: MessageCopy, now: float) -> float:
        """By the mail server's clock, which gave the copy its time."""
        return now - self._clock_lead() - copy.time

    def _file(
        self,
        sighting: Sighting,
        state: MessageState,
        read: Callable[[], bytes],
        batch: Batch,
        now: float,
    ) -> None:
        """Adds what the copy's place teaches about categories."""
        copy, settings, junk = sighting.copy, self._settings, sighting.kind == "junk"
        assert copy.identity is not None and copy.state_key is not None
        category = "" if junk else category_of(sighting.folder, settings)
        if category is None or sighting.kind == "sent":
            return
        is_last_place = state.folder == copy.folder
        lessons = category_moves.lessons(
            *(state.category if is_last_place else None, category, junk),
            lambda: category_moves.is_delivered_to(category, read(), settings),
        )
        mailbox, when = sighting.mailbox, copy.found if copy.found > 0 else min(copy.time, now)
        if lessons and settings.teaches_categories(mailbox, self._book.addresses(mailbox)):
            wanted = [Filing(copy.identity, mailbox, *each, when) for each in lessons.items()]
            batch.filings += category_moves.news(self._learner.writer.ledger, wanted, read)
        if is_last_place and state.category != category:
            self._states.save_state(copy.state_key, structs.replace(state, category=category))

    def _waited(self, copy: MessageCopy, now: float) -> float:
        # In a mailbox that has only just been found, a copy may still be newer than its verdict.
        return now - copy.found if copy.found > 0 else abs(self.age(copy, now))

    def _follow(self, sighting: Sighting, raw: bytes | None, now: float) -> MessageState | None:
        """Saves and gives the message's new state. None if this copy says nothing, or not yet."""
        copy = sighting.copy
        assert copy.identity is not None and copy.state_key is not None
        before = self._states.state(copy.state_key) or self._first_state(sighting, raw)
        state = autolearn.follow(before, sighting.kind == "junk", copy.folder, copy.found)
        rescued = state and state.found != before.found and not state.junk
        if rescued and not _was_taken_out(sighting):
            state = None
            if now < copy.found + _ONE_MOVE:
                copy.due = now + 0.25
            else:
                copy.found = NEVER
        lacking = state is not None and state.verdict is None
        # The history may have some of a new message's recipients before it has the others.
        fresh = abs(self.age(copy, now)) < _ONE_DELIVERY and self._waited(copy, now) < _HISTORY_LAG
        read_head = cache(lambda: delivery_headers.head_of(raw or sighting.read()))
        wanted = (raw or lacking) and not fresh
        found = scans.find(self._learner, copy.identity, read_head) if wanted else []
        if raw or found:
            head = read_head()
            self._note_delivery(sighting, head, found)
            if state and lacking:
                own = self._book.addresses(sighting.mailbox)
                verdict = scans.verdict(self._learner, found, head, own, before.junk, copy.time)
                state = structs.replace(state, verdict=verdict)
        self._states.save_state(copy.state_key, state or before)
        return state

    def _first_state(self, sighting: Sighting, raw: bytes | None) -> MessageState:
        copy, junk = sighting.copy, sighting.kind == "junk"
        if copy.found > 0:
            # It may have been moved here before its turn to be read came.
            for other in sighting.other_copies(not junk):
                unread = other.identity is None and other.size in (0, copy.size)
                if unread and (other.gone or other.found < copy.found):
                    found = other.found if other.found < copy.found else 0.0
                    return MessageState(not junk, other.folder, max(found, 0.0))
        head = delivery_headers.head_of(raw or b"")
        steered = junk and delivery_headers.is_addressed_to_junk(head, self._settings)
        # A digest quotes spam, so it must not be learned. A release is as good as a rescue.
        ours = delivery_headers.from_quarantine(head)
        steered, rescued = steered or ours == "digest", ours == "released" and not junk
        # A delivery is later than any `forget` before it. A restored copy keeps its time.
        delivered = copy.found > 0 and self.age(copy, copy.found) < _LATELY
        moved = copy.found if delivered else 0.0
        return MessageState(
            junk, copy.folder, max(copy.found, 0.0), moved=moved, rescued=rescued, steered=steered
        )

    def _note_delivery(self, sighting: Sighting, head: bytes, found: list[scans.Scan]) -> None:
        copy, written = sighting.copy, delivery_headers.recipients(head)
        assert copy.identity is not None
        scanned = found[0].time if found else 0.0
        if sighting.kind != "sent":
            self._book.note(
                Delivery(
                    *(sighting.mailbox, copy.identity, written),
                    recipients=scans.envelope(self._learner, found),
                    author=plain_address(found[0].author) if found else "",
                    time=scanned,
                    found=max(copy.found, 0.0),
                    prompt=0 < copy.found < scanned + self._clock_lead() + _LATELY,
                )
            )


def _identify(sighting: Sighting, batch: Batch, erased: Erased) -> bytes:
    copy, raw = sighting.copy, sighting.read()
    copy.identity = identify(raw)
    stamp = delivery_headers.stamp(delivery_headers.head_of(raw))
    copy.state_key = key_of(os.fsencode(sighting.mailbox), copy.identity, stamp)
    if sighting.kind == "sent" and not erased.has_source(sighting.mailbox, copy.time):
        written_to = delivery_headers.written_to(parse(raw))
        batch.written_to += [to for to in written_to if not erased.has(to, copy.time)]
    return raw


def _was_taken_out(sighting: Sighting) -> bool:
    """Whether it came from Junk, and not from a delivery rule that put it in both folders."""
    found, in_junk = sighting.copy.found, sighting.other_copies(True)
    if any(other.gone and other.gone > found - _LATELY for other in in_junk):
        return True
    if any(not other.gone and found - other.found < _ONE_DELIVERY for other in in_junk):
        return False
    outside = sighting.other_copies(False)
    return all(other.gone and other.gone <= found - _LATELY for other in outside)
