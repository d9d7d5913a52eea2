"""Whether other people receive mail here than those whose mailboxes are watched.

The history knows, but the model may depend on the ledger alone. So a few such addresses go there.
"""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing

from spamfilter.models.mailboxes import QUORUM, RECIPIENTS, plain
from spamfilter.store import voting
from spamfilter.store.changes import Addresses, Change, Rank, Vote
from spamfilter.store.erased import Erased
from spamfilter.store.history.records import History
from spamfilter.store.ledger import Ledger

_RECENT = 200  # messages of the history that are read
# Others must get this share of the good mail, or a mistyped address would pass for a person.
_NOTABLE = 0.1
_ENOUGH = 20  # good messages, to show that nobody else gets mail
_PLENTY = 20  # mailboxes with addresses, among which there are surely QUORUM people


def is_due(changes: Sequence[Change]) -> bool:
    """Whether the effect of these changes may depend on how many people there are."""
    return any(
        isinstance(change, Addresses)
        or (isinstance(change, Vote) and change.rank == Rank.CORRECTION)
        for change in changes
    )


def news(ledger: Ledger, node: str = "", coming: Sequence[Change] = ()) -> list[Change]:
    """The change, if any, that tells the ledger what this node's history shows."""
    with ledger.reading():
        if (
            ledger.one(
                "SELECT count(*) FROM (SELECT DISTINCT source FROM addresses LIMIT ?)", _PLENTY
            )
            == _PLENTY
        ):
            return []
        lists = {each.source: each for each in voting.address_lists(ledger)}
    lists |= {change.source: change for change in coming if isinstance(change, Addresses)}
    old = lists.get(RECIPIENTS + node, Addresses(RECIPIENTS + node, (), 0.0))
    own = {a for name, it in lists.items() if not name.startswith(RECIPIENTS) for a in it.addresses}
    with closing(History(ledger.path.parent)) as history:
        others = _others(history, own, ledger.read(Erased.read))
    if others is None or _gist(others, own) == _gist(old.addresses, own):
        return []
    return [Addresses(old.source, others, max(time.time(), old.time + 1))]


def _gist(addresses: tuple[str, ...], own: set[str]) -> tuple[int, bool]:
    return len(set(addresses) - own), bool(addresses)


def _others(history: History, own: set[str], erased: Erased) -> tuple[str, ...] | None:
    """Up to QUORUM recipients beside `own`, or one of `own` if there are clearly no others.

    None if the history shows nothing.
    """
    rows = history.query(
        "SELECT id, time, sender, recipients FROM (SELECT * FROM messages ORDER BY id DESC LIMIT ?)"
        " WHERE NOT spam",
        _RECENT,
    )
    domains = {address.rpartition("@")[2] for address in own}
    counts: Counter[str] = Counter()
    for number, when, sender, recipients in rows:
        named = {plain(to) for to in recipients.split() if not erased.has(to, when)}
        if named <= own or plain(sender) in own:  # what a person sends goes to strangers
            continue
        record = history.get(number)
        if not record or record.detail.envelope_sender is None:  # these are To and Cc
            named = {a for a in named if a.rpartition("@")[2] in domains and not named & own}
        counts.update(sorted(named - own))
    # With no address known, the commonest may well be the mailbox's own.
    first = [] if own else counts.most_common(1)
    notable = counts.total() - sum(count for _, count in first) >= _NOTABLE * len(rows)
    if own and not notable and len(rows) >= _ENOUGH:
        return (min(own),)
    found = counts.most_common(QUORUM) if notable else first
    return tuple(address for address, _ in found) if rows else None
