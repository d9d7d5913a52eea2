"""The entries that `allow` and `block` have made, by whose mail they are for."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from spamfilter.rules.sender_lists import ListEntry, canonical

EVERYONE = ""


def rank_of(scope: str) -> int:
    """As for a recipient in the settings: the higher, the narrower."""
    try:
        return ListEntry(scope).rank
    except ValueError:
        return -1


class StoredLists:
    """A scope is EVERYONE, a domain, or a person's own address."""

    def __init__(self, entries: Iterable[tuple[str, str, str]], owners: Mapping[str, str]) -> None:
        """Each entry is a recipient, `allow` or `block`, and a sender. `owners` is by alias."""
        self._owners = {canonical(alias): canonical(own) for alias, own in owners.items()}
        self._senders: dict[str, dict[str, list[str]]] = {}
        for recipient, kind, sender in entries:
            scope = self._owners.get(recipient, recipient)
            self._senders.setdefault(scope, {}).setdefault(kind, []).append(sender)

    def scopes(self, recipient: str) -> frozenset[str]:
        """Those with entries that cover a recipient's mail."""
        address = canonical(recipient)
        local, at, domain = address.rpartition("@")
        found = [EVERYONE]
        if at:
            plain, labels = f"{local.partition('+')[0]}@{domain}", domain.split(".")
            found += [address, self._owners.get(plain, plain)]
            found += (".".join(labels[start:]) for start in range(len(labels)))
        return frozenset(scope for scope in found if scope in self._senders)

    def senders(self, scope: str, kind: str) -> list[ListEntry]:
        found = []
        for sender in self._senders[scope].get(kind, ()):
            with suppress(ValueError):  # one bad entry must not fail every scan
                found.append(ListEntry(sender))
        return found
