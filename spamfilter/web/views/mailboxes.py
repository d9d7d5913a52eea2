"""One person's mail: their settings, their lists, their latest messages and their corrections."""

import math
import os
from collections import defaultdict

from spamfilter.headers import printed_score
from spamfilter.models.mailboxes import plain
from spamfilter.rules.sender_lists import canonical
from spamfilter.store import voting
from spamfilter.store.history.search import HistoryQuery, find
from spamfilter.store.ledger import peek
from spamfilter.training.mailbox_names import TELL, owner_of, plain_address
from spamfilter.web.views.messages import listed
from spamfilter.web.views.source import Json, Source

LATEST = 20
_EXAMINED = 100  # rows for one answer
MAX_SHOWN = 200  # people, or list entries


def mailboxes(source: Source, words: str) -> Json:
    """The people whose addresses are known, from their mailboxes or their corrections."""
    people: dict[str, set[str]] = defaultdict(set)
    for own in (peek(source.site.state_dir, voting.addresses) or {}).values():
        people[own[0]].update(own[1:])
    wanted = words.strip().lower()
    found = sorted(own for own, more in people.items() if any(wanted in a for a in (own, *more)))
    return {
        "people": [{"address": own, "aliases": sorted(people[own])} for own in found[:MAX_SHOWN]],
        "total": len(found),
        "typed": plain_address(words),
    }


def mailbox(source: Source, recipient: str) -> Json:
    if not (address := plain_address(recipient)):
        return {"address": None}
    state_dir = source.site.state_dir
    known = peek(state_dir, voting.addresses) or {}
    person = owner_of(address, known)
    theirs = {name: own for name, own in known.items() if own[0] == person}
    addresses = list(dict.fromkeys([person, address, *(a for own in theirs.values() for a in own)]))
    entries = peek(
        state_dir,
        lambda ledger: [it for to in addresses for it in voting.listed(ledger, canonical(to))],
    )
    entries = sorted((it for it in entries or () if it.kind), key=lambda it: -it.time)
    policy = source.policy.of(address)
    sources = [os.fsencode(name) for name in {*theirs, TELL + person}]
    mistakes = source.ledger(
        f"SELECT identity FROM mistakes WHERE source IN ({','.join('?' * len(sources))})"
        " ORDER BY id DESC",
        *sources,
    )
    records = filter(None, (source.history.find(row[0]) for row in mistakes[:LATEST]))
    return {
        "address": address,
        "person": person,
        "aliases": addresses[1:],
        "mailboxes": sorted(theirs),
        "excluded": source.site.learning.excludes(TELL + person, [person])
        or any(source.site.learning.excludes(name, own) for name, own in theirs.items()),
        "disagrees": not theirs.keys().isdisjoint(peek(state_dir, voting.disagreeing) or ()),
        "threshold": policy.threshold,
        "tag": str(policy.tag),
        "quarantine_above": _finite(policy.quarantine_above),
        "reject_above": _finite(policy.reject_above),
        "entries": [
            {"kind": it.kind, "sender": it.sender, "recipient": it.recipient, "time": it.time}
            for it in entries[:MAX_SHOWN]
        ],
        "entry_count": len(entries),
        "corrected": listed(source, [record.id for record in records]),
        "subjects": source.site.history.subjects,
    }


def mail(source: Source, recipient: str, before: int | None) -> Json:
    """The latest for this address, with the verdict that it got. `more` continues the search."""
    address = plain(recipient)
    whole = address.replace('"', "")
    # These also find longer addresses, so each row is checked.
    terms = HistoryQuery.parse(f'to:"{whole}" to:"{whole.rpartition("@")[0]}+"').terms
    found = find(source.history, HistoryQuery(terms, any_term=True), _EXAMINED, before)
    verdicts = {}
    for record in filter(None, map(source.history.get, found.ids)):
        if address in map(plain, record.recipients.split()):
            verdicts[record.id] = record.verdict_for([address])
        if len(verdicts) == LATEST:
            break
    lines = listed(source, [*verdicts])
    for line in lines:
        verdict = verdicts[line["id"]]
        line |= {"score": verdict.score, "spam": verdict.spam}
        line["printed"] = float(printed_score(verdict))
    return {"messages": lines, "more": found.more if len(lines) < LATEST else None}


def _finite(cutoff: float) -> float | None:
    return float(cutoff) if cutoff < math.inf else None
