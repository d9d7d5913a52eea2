"""What the dashboard asks the trainer to change. Each change is recorded, and can be undone."""

import os
import time
from typing import Literal, TypeAlias

from msgspec import Struct, structs

from spamfilter.errors import SpamfilterError
from spamfilter.message.identity import identify
from spamfilter.message.printable import printable
from spamfilter.store import change_log, sender_entries, voting
from spamfilter.store.change_log import Entry, ReplacedVote, Value
from spamfilter.store.changes import Forget, Override, Rank, Vote
from spamfilter.store.voting import VoteOutcome
from spamfilter.training import tell
from spamfilter.training.learner import Learner
from spamfilter.training.mailbox_names import TELL, owner_of, plain_address

SOURCE = "dashboard"  # of the operator's votes


class Mark(Struct, frozen=True, tag="label"):
    """Labels a message: a row of the history, or else `raw`."""

    label: Literal["ham", "spam"] | None  # None takes the label back, and leaves other people's
    recipient: str = ""  # in whose name, or else in the operator's, which counts for everyone
    message: int = 0
    raw: bytes = b""


class ListSender(Struct, frozen=True, tag="sender"):
    kind: sender_entries.Kind | None  # None removes the entry
    sender: str
    recipient: str = ""


class SetOverride(Struct, frozen=True, tag="override"):
    name: str
    value: float | None


class Undo(Struct, frozen=True, tag="undo"):
    change: str


Action: TypeAlias = Mark | ListSender | SetOverride | Undo


def carry_out(learner: Learner, id: str, action: Action) -> VoteOutcome:
    """Records it under `id`, unless it changes nothing. Raises SpamfilterError, with the reason."""
    learner.writer.refresh()
    with change_log.editing(learner.site.state_dir) as entries:
        if isinstance(action, Undo):
            _undo(learner, entries, action.change)
            return VoteOutcome.KNOWN
        entry, outcome = Entry(id=id, time=time.time(), kind="label"), VoteOutcome.KNOWN
        if isinstance(action, Mark):
            entry, outcome = _mark(learner, entry, action)
        else:
            entry = _described(entry, action)
            entry = structs.replace(entry, before=_present(learner, entry))
            if entry.before != entry.after:
                _set(learner, entry, entry.after)
        if entry.before != entry.after or outcome not in (VoteOutcome.KNOWN, VoteOutcome.UNKNOWN):
            entries.append(entry)
        return outcome


def _described(entry: Entry, action: ListSender | SetOverride) -> Entry:
    if isinstance(action, SetOverride):
        return structs.replace(entry, kind="override", name=action.name, after=action.value)
    recipient = sender_entries.checked_recipient(action.recipient)
    sender, recipients = sender_entries.checked_sender(action.sender), filter(None, [recipient])
    return structs.replace(
        entry, kind="sender", name=sender, recipients=tuple(recipients), after=action.kind
    )


def _undo(learner: Learner, entries: list[Entry], id: str) -> None:
    place = next((at for at, entry in enumerate(entries) if entry.id == id), None)
    if place is None or not (entry := entries[place]).is_reversible:
        raise SpamfilterError("This change is no longer recorded, or cannot be undone.")
    if entry.undone:
        return
    later = (_target(it) for it in entries[place + 1 :] if not it.undone)
    if _target(entry) in later or _present(learner, entry) != entry.after:
        raise SpamfilterError("That has been changed again since. Undo the later change first.")
    _set(learner, entry, entry.before)
    entries[place] = structs.replace(entry, undone=time.time(), votes=(), sample=b"")


def _target(entry: Entry) -> tuple[object, ...]:
    return entry.kind, entry.name, entry.recipients, entry.identity


def _present(learner: Learner, entry: Entry) -> Value:
    """What is in force now, where `entry` made its change."""
    if entry.kind == "label":
        votes = _votes(learner, entry)
        return ("spam" if votes[-1].spam else "ham") if votes else None
    if entry.kind == "sender":
        listed = sender_entries.find(learner.writer, entry.name, "".join(entry.recipients))
        return (listed and listed.kind) or None
    override = learner.writer.ledger.read(voting.overrides).get(entry.name)
    return override.value if override else None


def _set(learner: Learner, entry: Entry, value: Value) -> None:
    store, recipient = learner.writer, "".join(entry.recipients)
    if entry.kind == "label":
        _replace_votes(learner, entry, entry.votes)
    elif entry.kind == "override":
        assert not isinstance(value, str)
        override = Override(entry.name, value, learner.now())
        if not override.is_sound:
            raise SpamfilterError(f"{printable(entry.name[:64])} cannot be {value}.")
        store.apply([override])
    elif value is None:
        listed = sender_entries.find(store, entry.name, recipient)
        assert listed and listed.kind
        sender_entries.remove(store, listed.kind, entry.name, recipient)
    else:
        sender_entries.add(store, "allow" if value == "allow" else "block", entry.name, recipient)


def _mark(learner: Learner, entry: Entry, mark: Mark) -> tuple[Entry, VoteOutcome]:
    record = learner.history.get(mark.message) if mark.message else None
    if not (record or mark.raw):
        raise SpamfilterError("This message is no longer in the history.")
    identity = record.identity if record else identify(mark.raw)
    people = (_person(learner, mark.recipient),) if mark.recipient else ()
    entry = structs.replace(entry, identity=identity, recipients=people, after=mark.label)
    replaced = tuple(
        ReplacedVote(os.fsencode(vote.source), vote.spam, vote.correction, vote.mistake)
        for vote in _votes(learner, entry)
    )
    entry = structs.replace(entry, before=_present(learner, entry), votes=replaced)
    learned = learner.writer.ledger.read(lambda ledger: ledger.sample(identity))
    if mark.label is None:
        _replace_votes(learner, entry, ())
        outcome = VoteOutcome.FORGOTTEN if replaced else VoteOutcome.UNKNOWN
        return structs.replace(entry, sample=learned), outcome
    spam, source = mark.label == "spam", TELL + people[0] if people else SOURCE
    if not (mark.raw or learned or (kept := learner.history.sample(mark.message))):
        raise SpamfilterError(
            "The features of this message are not kept. Give its file to Try a message."
        )
    if people:
        tell.introduce(learner, source)
    rank = Rank.CORRECTION if people else Rank.EXPLICIT
    if mark.raw:
        vote = learner.complete(learner.draft(mark.raw, spam, source, rank, judge=True))
    else:
        assert record
        told = record.verdict_for([mark.recipient]) if people else record.detail.verdict
        mistake, old = told.spam != spam, learner.learned(identity)
        correction = mistake or bool(people) or bool(old and old.spam == spam and old.correction)
        when = learner.now(identity)
        vote = Vote(identity, source, spam, rank, when, correction, mistake, learned or kept)
    return entry, learner.writer.apply([vote])[0]


def _person(learner: Learner, recipient: str) -> str:
    """The own address of whoever gets this recipient's mail."""
    if not (address := plain_address(recipient)):
        raise SpamfilterError(f"{printable(recipient[:200])} is not a mail address.")
    person = owner_of(address, learner.writer.ledger.read(voting.addresses))
    if learner.site.learning.excludes(TELL + person, [person]):
        raise SpamfilterError(f"Nothing is learned from {person}: see learning.exclude.")
    return person


def _votes(learner: Learner, entry: Entry) -> list[Vote]:
    """Those in the name of the entry's person, or else all of the operator's. Oldest first."""
    votes = learner.writer.ledger.read(lambda ledger: voting.votes(ledger, entry.identity))
    if entry.recipients:
        return [vote for vote in votes if vote.source == TELL + entry.recipients[0]]
    return sorted((vote for vote in votes if vote.rank == Rank.EXPLICIT), key=lambda it: it.time)


def _replace_votes(learner: Learner, entry: Entry, wanted: tuple[ReplacedVote, ...]) -> None:
    identity, rank = entry.identity, Rank.CORRECTION if entry.recipients else Rank.EXPLICIT
    # They come first, so that the message is never without a vote, which would drop its sample.
    cast = [
        Vote(
            *(identity, os.fsdecode(it.source), it.spam, rank, learner.now(identity)),
            *(it.correction, it.mistake, entry.sample),
        )
        for it in wanted
    ]
    gone = {vote.source for vote in _votes(learner, entry)} - {vote.source for vote in cast}
    retracted = [Forget.of_source(identity, name, learner.now(identity)) for name in sorted(gone)]
    learner.writer.apply([*cast, *retracted])
