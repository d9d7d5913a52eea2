"""Whose each address is, as shown by the mail that is delivered.

A user can put any file into their own mailbox, so no header proves anything by itself. An address
belongs to the mailbox that is named for it. Any other must be shown by the history: we scanned mail
for that address, and most of that mail turned up in this mailbox and in no other. So an alias that
several people share is nobody's.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from spamfilter.store import voting
from spamfilter.store.own_domains import OwnDomains, domain_of
from spamfilter.training.learner import Learner
from spamfilter.training.mailbox_names import (
    AddressSettings,
    is_named_for,
    is_watched,
    plain_address,
    user_of,
)
from spamfilter.training.mailbox_votes import Delivery
from spamfilter.training.maildirs.erasure import ErasedMailboxes
from spamfilter.training.maildirs.index import FolderIndex

MAX_ADDRESSES = 100  # that are found for one mailbox. A catch-all has no end of them
_MESSAGES = 8  # the latest for an address, which decide whose it is
_HISTORY_ROWS = 20_000  # in which they are looked for
# How a mailbox came by an address. Its list is in this order, so that its own comes first.
_NAMED, _DELIVERED_TO, _SET, _ALIAS = range(4)


class Owners:
    """Call `see_mailboxes` first, and `send` before committing the index."""

    def __init__(self, learner: Learner, index: FolderIndex) -> None:
        self._learner, self._index = learner, index
        self.erased = ErasedMailboxes(learner, index)
        self._settings = AddressSettings(learner.site.learning.addresses)
        self._local: set[str] = set()
        self._by_user: dict[str, set[str]] = {}
        self._owners: dict[str, dict[str, int]] = {}  # by address, with how each came by it
        self._lists: dict[str, tuple[str, ...]] = {}  # as the ledger has them
        self._noted: set[str] = set()  # addresses with new evidence
        self._due: set[str] = set()  # mailboxes whose lists may have changed

    def see_mailboxes(self, mailboxes: Iterable[str], prefix: str = "/") -> None:
        """Takes all whose names begin with `prefix`, those that are left out included."""
        self._local = {*mailboxes, *(it for it in self._local if not it.startswith(prefix))}
        self.read_ledger()

    def read_ledger(self) -> None:
        self._lists = self._learner.writer.ledger.read(voting.addresses)
        self._by_user = {}
        for mailbox in self._local.union(filter(is_watched, self._lists)):
            self._by_user.setdefault(user_of(mailbox), set()).add(mailbox)
        self._owners.clear()
        self._due |= self._local

    def addresses(self, mailbox: str) -> Sequence[str]:
        return self._lists.get(mailbox, ())

    def note(self, delivery: Delivery) -> None:
        mailbox, written, recipients = delivery.mailbox, delivery.written, delivery.recipients
        own, user = self.addresses(mailbox), user_of(mailbox)
        final = written.final
        # Dovecot names the user, where Postfix may put several addresses' mail in one place.
        one_name = written.by_dovecot and own and is_named_for(mailbox, own[0])
        if final and not is_named_for(mailbox, final) and (one_name or self._named(final)):
            return  # a copy of someone else's
        sole = [*recipients] if len(recipients) == 1 and written.delivered else []
        if delivery.author in own or is_named_for(mailbox, delivery.author):
            sole = []  # a copy of what its owner sent
        scanned = {*sole, *({final} & recipients)}
        for address in {*written.addresses, *scanned, *({user} & recipients)}:
            if mailbox in self._named(address) and self._is_reserved(address):
                self._add(address, mailbox, b"", 0.0, 0.0, _NAMED, True)
            elif address in scanned and not self._is_reserved(address):
                self._note_scanned(address, delivery)

    def send(self) -> list[str]:
        """Gives the ledger the lists that have changed. Names their mailboxes."""
        for address in self._noted:
            self._index.run(
                "DELETE FROM deliveries WHERE address = ?1 AND time > 0 AND identity NOT IN"
                " (SELECT identity FROM deliveries WHERE address = ?1 GROUP BY identity"
                " ORDER BY min(time) DESC LIMIT ?2)",
                *(address, _MESSAGES),
            )
            before = self._owners.pop(address, None)
            if (after := self._owners_of(address)) != before:
                self._due.update(after, (m for m, own in self._lists.items() if address in own))
        self._noted.clear()
        if not self._due:
            return []
        self._lists = self._learner.writer.ledger.read(voting.addresses)
        once_set = set(msgspec.json.decode(self._index.noted("set addresses") or "[]"))
        lists = {m: self._list(m, once_set) for m in self._due if self._is_ours(m)}
        lists = {mailbox: new for mailbox, new in lists.items() if new != self.addresses(mailbox)}
        self._learner.set_addresses(lists)
        self._index.note("set addresses", msgspec.json.encode(sorted(self._settings.all)))
        self._lists |= lists
        watched = ((self.addresses(m) or [user_of(m)])[0] for m in self._due if self._is_ours(m))
        OwnDomains(self._learner.site.state_dir).add(map(domain_of, watched))
        self._due.clear()
        return [*lists]

    def _note_scanned(self, address: str, delivery: Delivery) -> None:
        mailbox, own = delivery.mailbox, self.addresses(delivery.mailbox)
        if address not in own and len(self._claims(mailbox)) >= MAX_ADDRESSES:
            return
        how = _DELIVERED_TO if address == delivery.written.final else _ALIAS
        first = not own and delivery.prompt and "@" not in user_of(mailbox)
        credible = address in own or first or self._gets_its_mail(address, delivery)
        self._add(address, mailbox, delivery.identity, delivery.time, delivery.found, how, credible)

    def _gets_its_mail(self, address: str, delivery: Delivery) -> bool:
        """Whether half of the address's latest mail is here. Its real mailbox may be unwatched."""
        rows = self._learner.history.query(
            "SELECT time, identity, recipients FROM messages WHERE id > (SELECT max(id)"
            " FROM messages) - ? AND instr(lower(recipients), ?) ORDER BY id DESC",
            *(_HISTORY_ROWS, address.partition("@")[0]),
        )
        sent = [(time, each) for time, each, to in rows if plain_address(to) == address]
        sent += self._learner.writer.sent_elsewhere(address, _MESSAGES)
        latest = [each for _, each in sorted(sent)[-_MESSAGES:]]
        held = "SELECT identity FROM deliveries WHERE address = ? AND mailbox = ?"
        here = {each for (each,) in self._index.run(held, address, os.fsencode(delivery.mailbox))}
        return 2 * sum(each in here or each == delivery.identity for each in latest) >= len(latest)

    def _add(self, address: str, mailbox: str, *values: object) -> None:
        insert = "INSERT OR IGNORE INTO deliveries VALUES (?, ?, ?, ?, ?, ?, ?)"
        if self._index.database.execute(insert, (address, os.fsencode(mailbox), *values)).rowcount:
            self._noted.add(address)

    def _named(self, address: str) -> set[str]:
        by_user = self._by_user
        return by_user.get(address) or by_user.get(address.rpartition("@")[0]) or set()

    def _is_reserved(self, address: str) -> bool:
        """Whether a name settles it. A login that two mailboxes have does not."""
        return address in self._by_user or len(self._named(address)) == 1

    def _owners_of(self, address: str) -> dict[str, int]:
        if address not in self._owners:
            rows = self._index.run(
                "SELECT mailbox, identity, how, credible FROM deliveries WHERE address = ?"
                " ORDER BY found",
                address,
            )
            if self._is_reserved(address):
                named = self._named(address) & {os.fsdecode(row[0]) for row in rows}
                self._owners[address] = dict.fromkeys(named, _NAMED)
            else:
                rows.sort(key=lambda row: address not in self.addresses(os.fsdecode(row[0])))
                self._owners[address] = _sole_holder(rows)
        return self._owners[address]

    def _list(self, mailbox: str, once_set: set[str]) -> tuple[str, ...]:
        found = {}
        # Another node may have found these, or this one before it lost its index.
        for place, address in enumerate(self.addresses(mailbox)):
            named = is_named_for(mailbox, address)
            evidence = self._index.run(
                "SELECT 1 FROM deliveries WHERE address = ? LIMIT 1", address
            )
            if named or not (evidence or address in once_set or self._is_reserved(address)):
                found[address] = _NAMED if named else _ALIAS if place else _DELIVERED_TO
        for address in self._claims(mailbox):
            if (how := self._owners_of(address).get(mailbox)) is not None:
                found[address] = how
        places = {address: place for place, address in enumerate(self.addresses(mailbox))}
        ordered = sorted(found, key=lambda it: (found[it], places.get(it, len(places)), it))
        own = [address for address in ordered if found[address] < _SET]
        return self._settings.complete(mailbox, own, ordered[len(own) :])

    def _claims(self, mailbox: str) -> list[str]:
        claims = "SELECT DISTINCT address FROM deliveries WHERE mailbox = ?"
        return [address for (address,) in self._index.run(claims, os.fsencode(mailbox))]

    def _is_ours(self, mailbox: str) -> bool:
        known = mailbox in self._local or bool(self._claims(mailbox))
        return known and not self.erased.is_left_alone(mailbox)


def _sole_holder(rows: list[Any]) -> dict[str, int]:
    """The mailbox that alone has most of an address's messages, if there is one.

    The rows of its present owner come first, and then those that were seen first.
    """
    holders: dict[bytes, list[tuple[bytes, int]]] = defaultdict(list)
    for mailbox, identity, how, _ in rows:
        # One delivery ends in one mailbox, so those after the first have a copy.
        if how != _DELIVERED_TO or all(other != how for _, other in holders[identity]):
            holders[identity].append((mailbox, how))
    alone = Counter(held[0][0] for held in holders.values() if len(held) == 1)
    for mailbox, count in alone.most_common(1):
        own = [row for row in rows if row[0] == mailbox]
        if 2 * count > len(holders) and any(credible for *_, credible in own):
            return {os.fsdecode(mailbox): max(_DELIVERED_TO, min(row[2] for row in own))}
    return {}
