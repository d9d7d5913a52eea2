"""The `dns` and `senders` settings."""

import ipaddress
import re
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta, Struct

from spamfilter.checks.dns.presets import PRESETS
from spamfilter.features.signals.host_kinds import is_free_mail
from spamfilter.message.domains import registered_domain
from spamfilter.rules.sender_lists import ListEntry, ListIndex, SenderLists, canonical
from spamfilter.settings.address import Address, Network
from spamfilter.settings.scalar import Scalar
from spamfilter.settings.yamlfile import suggest

if TYPE_CHECKING:
    Preset = str
else:
    Preset = Literal[*PRESETS]  # so that a misspelt name is caught, with a suggestion

_HOST = re.compile(r"[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*")

_PERSON = re.compile(r"([^<>@]+)(?:<([^<>@\s]+@[^<>@\s]+)>)?")


class SubscriptionKey(Scalar):
    """A subscription key. Printing it, or the settings that hold it, does not reveal it."""

    def __init__(self, text: str) -> None:
        self.text = text.strip().lower()
        if not _HOST.fullmatch(self.text):
            raise ValueError("a key holds only letters, digits, dots and hyphens")

    def __str__(self) -> str:
        return "<hidden>"


class Host(str):
    """A DNS name, in lower case."""

    def __new__(cls, text: str) -> "Host":
        name = canonical(text.strip())
        if not _HOST.fullmatch(name):
            raise ValueError("expected one host name, such as mx.example.org")
        return super().__new__(cls, name)


class OwnDomain(str):
    """In lower case and ASCII."""

    def __new__(cls, text: str) -> "OwnDomain":
        name = canonical(text.strip().removeprefix("*").lstrip("@."))
        if not _HOST.fullmatch(name) or "." not in name:
            raise ValueError(f"{text!r} is not one domain, such as example.org")
        if is_free_mail(registered_domain(name)):
            raise ValueError(
                f"anyone can have an address at {name}. Name only domains of your own."
            )
        return super().__new__(cls, name)


class ProtectedName(str):
    """`Carol Diaz`, or with a private address that is really hers, `Carol Diaz <c@example.org>`."""

    name: str
    address: str

    def __new__(cls, text: str) -> "ProtectedName":
        self = super().__new__(cls, text)
        if not (found := _PERSON.fullmatch(text.strip())) or not re.search(r"\w\w", found[1]):
            raise ValueError(f"write {text!r} as Carol Diaz, or as Carol Diaz <carol@example.org>")
        self.name, self.address = found[1].strip('" '), canonical(found[2] or "")
        return self


class ListCode(Struct, frozen=True):
    """One documented answer of an operator's own DNS list."""

    answer: Network  # such as 127.0.0.2, or a range such as 127.0.0.4/30
    points: Annotated[float, Meta(ge=-100, le=100)]  # below zero for an allow list
    test: str = ""  # the name in X-Spam-Status; default: the list's name in capitals
    description: str = ""

    def __post_init__(self) -> None:
        if self.answer.range.version != 4 or not self.answer.range.is_loopback:
            raise ValueError("a list's answers lie within 127.0.0.0/8")
        if not re.fullmatch(r"(?:[A-Z][A-Z0-9_]{0,39})?", self.test):
            raise ValueError("a test's name is up to 40 capitals, digits and underscores")


class DnsList(Struct, frozen=True):
    """A preset with a key or another zone, or, with `codes`, a list of the operator's own."""

    name: str  # a preset, or what logs and metrics should call the list
    key: SubscriptionKey | None = None  # a subscription key, which is put in front of the zone
    zone: Host | None = None  # default: the preset's
    kind: Literal["address", "domain"] = "address"  # what an own list holds
    codes: tuple[ListCode, ...] = ()  # the answers that score; any other scores nothing
    listed: str = ""  # an entry that is always listed; default: 127.0.0.2, or `test` for domains
    # Ask an own list of domains about a link's whole host, not its registered domain.
    whole_host: bool = False

    def __post_init__(self) -> None:
        preset = PRESETS.get(self.name.lower())
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,39}", self.name):
            raise ValueError("a list's name is up to 40 letters, digits and hyphens")
        if not preset:
            if not (self.zone and self.codes):
                raise ValueError(
                    f"{self.name!r} is no preset, so it needs a zone and codes. "
                    + suggest(self.name, list(PRESETS))
                )
        elif self.codes:
            raise ValueError(f"{self.name} is a preset. Give a list with its own codes a new name.")
        elif self.key and not self.zone and not preset.keyed_zone:
            raise ValueError(f"with a key, {self.name} needs the zone that your subscription names")
        if self.kind == "domain" and any(code.points < 0 for code in self.codes):
            raise ValueError("anyone can link to a good domain, so its points must not be negative")
        if self.listed and preset:
            raise ValueError(
                f"{self.name} is a preset, whose test entry is known. Remove `listed`."
            )
        if self.whole_host and (self.kind != "domain" or preset):
            raise ValueError("whole_host is for a list of your own with `kind: domain`. Remove it.")
        if self.listed and self.kind == "address":
            ipaddress.ip_address(self.listed)


class DnsSettings(Struct, frozen=True):
    enabled: bool = True  # false: no lookup of any kind
    resolvers: tuple[Address, ...] = ()  # IP:PORT; default: the system's
    deadline: Annotated[float, Meta(gt=0, le=30)] = 2.0  # seconds for all of a message's lookups
    # DNS block and allow lists. None is asked until it is named: see docs/dns.md for their terms.
    lists: tuple[Preset | DnsList, ...] = ()
    skip_domains: tuple[Host, ...] = ()  # never sent to a list, nor are their subdomains

    def __post_init__(self) -> None:
        for resolver in self.resolvers:
            try:
                ipaddress.ip_address(resolver.host)
            except ValueError:
                raise ValueError(f"give the resolver {resolver} as IP:PORT") from None
        names = [(item if isinstance(item, str) else item.name).lower() for item in self.lists]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"the list {name} is named twice. Keep one.")


class SenderSettings(Struct, frozen=True, dict=True):
    # Hosts that pass mail on to you, such as a backup MX. The host before them is the one checked.
    trusted_relays: tuple[Network, ...] = ()
    trust_private: bool = True  # false: a private address is a relay only if it is named above
    # Your own servers whose Authentication-Results are believed, by the name that they write there.
    trusted_verifiers: tuple[Host, ...] = ()
    # True only if those servers delete arriving fields that bear their name. Their results are
    # then believed below their own Received line too, where Gmail writes them.
    verifiers_remove_forgeries: bool = False
    trusted_sealers: tuple[Host, ...] = ()  # forwarders and lists whose ARC seals are believed
    # Addresses, domains and networks: name@example.org, "*@example.org", example.org, 192.0.2.0/24
    allow: tuple[ListEntry, ...] = ()  # an address or a domain counts only when authenticated
    block: tuple[ListEntry, ...] = ()
    # Default: those of the watched mailboxes, and of the accepted recipients of mail from outside.
    own_domains: tuple[OwnDomain, ...] = ()
    protected_names: tuple[ProtectedName, ...] = ()  # people in whose name a stranger might write
    honour_dmarc: bool = True  # false: a failure under p=reject or p=quarantine flags nothing

    @cached_property
    def lists(self) -> SenderLists | None:
        return SenderLists(self.allow, self.block) if self.allow or self.block else None

    @cached_property
    def relays(self) -> ListIndex:
        return ListIndex(ListEntry(str(network)) for network in self.trusted_relays)
