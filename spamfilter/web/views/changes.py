"""The record of changes, and what can be done with one message."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from spamfilter.errors import SpamfilterError
from spamfilter.quarantine.store import Quarantine
from spamfilter.rules.overrides import THRESHOLD
from spamfilter.rules.sender_lists import canonical
from spamfilter.store import change_log, voting
from spamfilter.store.changes import Rank
from spamfilter.store.history.records import Record
from spamfilter.store.ledger import Ledger, peek
from spamfilter.training.mailbox_names import TELL, owner_of, plain_address
from spamfilter.web.views.quarantine import held_line
from spamfilter.web.views.source import Json, Source

PAGE = 50
_FIELDS = ("id", "time", "kind", "name", "recipients", "before", "after", "undone")


def changes(source: Source, skip: int) -> Json:
    entries = change_log.read(source.site.state_dir)[::-1]
    overrides = source.overrides.values
    authored = {THRESHOLD: source.site.threshold} | {r.name: r.points for r in source.loaded.all}
    return {
        "changes": lines(source, entries[skip : skip + PAGE]),
        "more": skip + PAGE if len(entries) > skip + PAGE else None,
        "overrides": [
            {"name": name, "value": overrides[name], "file": authored.get(name)}
            for name in sorted(overrides)
        ],
    }


def lines(source: Source, entries: Iterable[change_log.Entry]) -> list[Json]:
    found = []
    for entry in entries:
        line = {name: getattr(entry, name) for name in _FIELDS}
        line["reversible"] = entry.is_reversible
        if entry.identity and (record := source.history.find(entry.identity)):
            line["subjects"] = source.site.history.subjects
            subject = record.subject if line["subjects"] else ""
            line["message"] = {"id": record.id, "sender": record.sender, "subject": subject}
        found.append(line)
    return found


def about(source: Source, name: str) -> list[Json]:
    """The latest changes to one override, newest first."""
    entries = change_log.read(source.site.state_dir)
    return lines(source, [it for it in entries if (it.kind, it.name) == ("override", name)][:-6:-1])


def choices(source: Source, number: int) -> Json | None:
    """For whom a message can be marked, what is in force for each, and whether it is held."""
    if (record := source.history.get(number)) is None:
        return None
    # Without an envelope, the recipients are only what the sender wrote into To.
    named = record.recipients.split() if record.detail.envelope_sender is not None else ()
    recipients = list(dict.fromkeys(filter(None, map(plain_address, named))))
    sender, state_dir = _listable(record.sender), source.site.state_dir
    scopes = peek(state_dir, lambda ledger: _scopes(ledger, record, recipients, sender))
    held = []
    for delivery in record.deliveries:
        if delivery.outcome == "held":
            with suppress(SpamfilterError):
                held.append(Quarantine(state_dir).describe(delivery.next_id))
    related = [
        entry
        for entry in change_log.read(state_dir)
        if entry.identity == record.identity or (entry.kind, entry.name) == ("sender", sender)
    ]
    return {
        "sender": sender,
        "scopes": [
            {"recipient": to, "spam": record.verdict_for([to]).spam, **(scopes or {}).get(to, {})}
            for to in (*recipients, "")
        ],
        "can_mark": bool(
            source.history.sample(number) or peek(state_dir, lambda it: it.learned(record.identity))
        ),
        "held": [held_line(source, it) for it in {it.id: it for it in held}.values()],
        "changes": lines(source, related[:-11:-1]),
    }


def _listable(sender: str) -> str:
    """The address, unless a list would read it as more: its sender may have written `*@*`."""
    local, _, domain = sender.rpartition("@")
    is_one = local and domain and sender.isprintable() and not set(sender) & set('*?[]<>, "')
    return canonical(sender) if is_one else ""


def _scopes(
    ledger: Ledger, record: Record, recipients: Sequence[str], sender: str
) -> dict[str, Json]:
    votes = sorted(voting.votes(ledger, record.identity), key=lambda vote: vote.time)
    labels = {
        "" if vote.rank == Rank.EXPLICIT else vote.source: "spam" if vote.spam else "ham"
        for vote in votes
    }
    mailboxes = voting.addresses(ledger) if any(labels) else {}
    return {
        to: {
            "label": labels.get(to and TELL + owner_of(to, mailboxes)),
            "listed": ledger.one(
                "SELECT kind FROM listed WHERE recipient = ? AND sender = ?", canonical(to), sender
            ),
        }
        for to in (*recipients, "")
    }
