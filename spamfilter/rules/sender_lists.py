"""Allow and block lists of addresses, domains and networks.

Entries are indexed by what they end in, so a long list costs a message no more than a short one.
"""

import fnmatch
import ipaddress
import re
from collections.abc import Iterable
from typing import NamedTuple

from spamfilter.message.domains import punycoded
from spamfilter.settings.address import Network
from spamfilter.settings.scalar import Scalar

MAX_ADDRESS = 320  # RFC 5321 section 4.5.3.1: 64 for the local part, 255 for the domain
_MAX_FOREIGN_HOST = 100  # a guess, above any real one; Punycode takes quadratic time

_NETWORK = re.compile(r"[0-9.*/]+|[^@]*:[^@]*")
_PATTERN = re.compile(r"(?:[^\s@<>,]*@)?[\w*?-]+(?:\.[\w*?-]+)*")
_WILDCARD = re.compile(r"[*?]")
# An entry for an address or a domain says more than one for a network, whose rank is its prefix.
_DOMAIN_RANK, _ADDRESS_RANK = 1_000, 10_000


class ListEntry(Scalar):
    """One line of a list. Of two that match, the one of higher `rank` is the more specific."""

    def __init__(self, text: str) -> None:
        self.text = text.strip().lower()
        self.network: Network | None = None
        self.patterns: tuple[str, ...] = ()
        if self.text.strip("*.") and _NETWORK.fullmatch(self.text):
            self.network = Network(self.text)
            self.rank = self.network.range.prefixlen
            return
        # As in Postfix, .example.org stands for the subdomains.
        pattern = "*" + self.text if re.match(r"\.\w", self.text) else self.text
        if len(text) > MAX_ADDRESS or not _PATTERN.fullmatch(pattern.removesuffix(".")):
            raise ValueError(
                f"{text[:MAX_ADDRESS]!r} is not an address, domain or network. Write one entry "
                "such as name@example.org, '*@example.org', example.org or 192.0.2.0/24"
            )
        pattern = canonical(pattern)
        if "@" in pattern:
            self.patterns = ("*" + pattern if pattern.startswith("@") else pattern,)
        elif _WILDCARD.search(pattern):
            self.patterns = (pattern, "*@" + pattern)
        else:
            self.patterns = ("*@" + pattern, "*@*." + pattern)
        literal = _WILDCARD.sub("", self.patterns[0])
        self.rank = _ADDRESS_RANK if literal == self.patterns[0] else _DOMAIN_RANK + len(literal)


def canonical(address: str) -> str:
    """An address or host as it is compared: lower case, with the host in its ASCII form."""
    address = address[-MAX_ADDRESS:].lower().removesuffix(".")
    if address.isascii():
        return address
    local, at, host = address.rpartition("@")
    return address if len(host) > _MAX_FOREIGN_HOST else local + at + punycoded(host)


class ListIndex:
    """Entries, ready to be searched."""

    def __init__(self, entries: Iterable[ListEntry]) -> None:
        self._exact: dict[str, ListEntry] = {}
        self._by_ending: dict[str, list[tuple[str, ListEntry]]] = {}
        self._compiled: dict[str, re.Pattern[str]] = {}
        self._networks: dict[tuple[int, int], dict[int, ListEntry]] = {}
        for entry in sorted(entries, key=lambda entry: -entry.rank):
            if entry.network:
                span = entry.network.range
                shift = span.max_prefixlen - span.prefixlen
                table = self._networks.setdefault((span.version, shift), {})
                table[int(span.network_address) >> shift] = entry
            for pattern in entry.patterns:
                *wild, literal = _WILDCARD.split(pattern)
                if wild:
                    ending = literal.partition("@" if "@" in literal else ".")[2]
                    self._by_ending.setdefault(ending, []).append((pattern, entry))
                else:
                    self._exact[pattern] = entry

    def address(self, address: str) -> ListEntry | None:
        """The most specific entry that matches a mail address."""
        if not address or not (self._exact or self._by_ending):
            return None
        address = canonical(address)
        found = [self._exact.get(address)]
        labels = address.rpartition("@")[2].split(".")
        for start in range(len(labels) + 1):
            ending = ".".join(labels[start:])
            if ending in self._by_ending and (match := self._search(ending).match(address)):
                found.append(self._by_ending[ending][(match.lastindex or 1) - 1][1])
        return _most_specific(found)

    def client(self, address: str) -> ListEntry | None:
        """The narrowest network that holds an IP address."""
        if not self._networks:
            return None
        try:
            ip = ipaddress.ip_address(address)
        except ValueError:
            return None
        ip = getattr(ip, "ipv4_mapped", None) or ip
        return _most_specific(
            table.get(int(ip) >> shift)
            for (version, shift), table in self._networks.items()
            if version == ip.version
        )

    def _search(self, ending: str) -> re.Pattern[str]:
        # Compiled at first use: most of a long list is never needed.
        if ending not in self._compiled:
            globs = (pattern.replace("[", "[[]") for pattern, _ in self._by_ending[ending])
            either = "|".join(f"(?:{fnmatch.translate(glob)})()" for glob in globs)
            self._compiled[ending] = re.compile(either)
        return self._compiled[ending]


def _most_specific(entries: Iterable[ListEntry | None]) -> ListEntry | None:
    return max(filter(None, entries), key=lambda entry: entry.rank, default=None)


class Listing(NamedTuple):
    signal: str  # sender:allowed, sender:blocked, or sender:unproven for an entry not honoured
    entry: str


class SenderLists:
    """An allow list and a block list. The more specific entry wins; between equals, allow does."""

    def __init__(self, allow: Iterable[ListEntry], block: Iterable[ListEntry]) -> None:
        self._allow, self._block = ListIndex(allow), ListIndex(block)

    def lookup(
        self, author: str, authenticated: bool, return_path: str, client: str
    ) -> Listing | None:
        """What the lists say of a message from `author`, handed over by the IP address `client`.

        Anyone can write any address, so `author` is allowed only if it is `authenticated`. The
        `return_path` can be blocked but allows nothing, since a forwarder's vouches for no one.
        """
        named = self._allow.address(author)
        allowed = _most_specific([named if authenticated else None, self._allow.client(client)])
        block = self._block
        blocked = _most_specific(
            [block.address(author), block.address(return_path), block.client(client)]
        )
        if blocked and not (allowed and allowed.rank >= blocked.rank):
            return Listing("sender:blocked", blocked.text)
        if allowed:
            return Listing("sender:allowed", allowed.text)
        return Listing("sender:unproven", named.text) if named else None
