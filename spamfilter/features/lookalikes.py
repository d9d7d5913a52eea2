"""Whether a host passes for one of the site's domains, or a display name for one of its people."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from spamfilter.features.signals import brands, host_kinds
from spamfilter.features.signals.disguise import LATIN_OF
from spamfilter.message.domains import registered_domain

# The fewest letters of a name. Below them, chance makes too many other names so alike.
_SHORTEST, _SLIP_FROM, _SURE_SLIP_FROM, _JOINED_FROM = 4, 5, 6, 5
_BAIT = frozenset(
    brands.skeleton(
        "login signin logon sso auth mfa secure security verify portal webmail owa account accounts"
        " billing invoice invoices payment payments payroll finance hr it helpdesk admin"
    ).split()
)
_TITLES = frozenset(brands.skeleton("dr prof mr mrs ms dipl ing herr frau mme sr sra").split())
_ASIDE = re.compile(r"[(\[<|/@]| [-–—] ")
_OTHER_WORDS = 3  # beside a person's name, as in "Chief Executive Officer"


class Likeness(NamedTuple):
    domain: str  # ours
    close: bool  # hardly by chance, whereas many firms share a name or a part of one


def owned_part(host: str) -> str:
    """The registered domain, or the customer's name at a provider that hands out names."""
    domain = registered_domain(host)
    return ".".join(host.split(".")[-3:]) if domain == "onmicrosoft.com" else domain


def _key(label: str) -> str:
    """A label as it looks, without hyphens."""
    if label.startswith("xn--"):
        label = brands.decoded(label).translate(LATIN_OF)
    return brands.skeleton(label).replace("vv", "w").replace("5", "s").replace("-", "")


def _shortened(word: str) -> list[str]:
    return [word[:i] + word[i + 1 :] for i in range(len(word) + 1)]


def _one_slip_apart(one: str, other: str) -> bool:
    """For words that share a shortened form: one letter is added, changed or moved by one."""
    if len(one) != len(other):
        return True
    places = [i for i, pair in enumerate(zip(one, other, strict=True)) if pair[0] != pair[1]]
    return len(places) < 2 or (places[-1] - places[0] == 1 and sorted(one) == sorted(other))


class Domains:
    """The work for a host does not grow with the number of domains."""

    def __init__(self, domains: Iterable[str]) -> None:
        self.all = frozenset(map(owned_part, domains))
        self._labels: dict[str, str] = {}
        self._keys: dict[str, str] = {}
        self._whole: dict[str, str] = {}  # with their endings
        self._slips: dict[str, list[tuple[str, str]]] = {}
        for domain in sorted(self.all):
            label = host_kinds.label(domain)
            self._labels[label] = self._keys[_key(label)] = domain
            self._whole["".join(map(_key, domain.split(".")))] = domain
            for short in _shortened(label) if len(label) >= _SLIP_FROM else ():
                self._slips.setdefault(short, []).append((label, domain))

    def likeness(self, host: str) -> Likeness | None:
        """None for our own hosts too."""
        domain = owned_part(host)
        if domain in self.all or not self.all or domain.rpartition(".")[2].isdigit():
            return None
        # Services name their customers' hosts so: example-net.mail.protection.outlook.com.
        known = brands.owner_of(domain) or domain in host_kinds.AGENTS
        if (known or host_kinds.is_free_mail(domain)) and not host_kinds.is_free_hosting(host):
            return None
        label = host_kinds.label(domain)[:63]
        if ours := self._as_prefix(host.removesuffix(domain) + label):
            return Likeness(ours, True)
        if ours := self._labels.get(label):
            return Likeness(ours, host_kinds.is_disposable(domain))
        key = _key(label)
        if len(key) >= _SHORTEST and (ours := self._keys.get(key)):
            return Likeness(ours, True)
        for short in _shortened(label):
            for own, ours in self._slips.get(short, ()):
                if _one_slip_apart(own, label):
                    return Likeness(ours, len(own) >= _SURE_SLIP_FROM)
        return self._with_added_word(label, key)

    def _as_prefix(self, name: str) -> str | None:
        """Our domain, ending and all, in another's name: example.net.other, example-net."""
        words = [_key(word) for word in name[-255:].replace("-", ".").split(".")]
        for start in range(len(words)):
            for end in range(start + 1, min(start + 5, len(words)) + 1):
                if ours := self._whole.get("".join(words[start:end])):
                    return ours
        return None

    def _with_added_word(self, label: str, key: str) -> Likeness | None:
        words = [_key(word) for word in label.split("-")]
        edges = {len("".join(words[:count])) for count in range(len(words))}
        for cut in range(2, len(key) - 1):
            for name, added in ((key[:cut], key[cut:]), (key[cut:], key[:cut])):
                enough = len(name) >= (
                    _SHORTEST if cut in edges or added in _BAIT else _JOINED_FROM
                )
                if enough and (ours := self._keys.get(name)):
                    return Likeness(ours, added in _BAIT or not _BAIT.isdisjoint(words))
        inner = (self._keys.get(word) for word in words if len(word) >= _SHORTEST)
        ours = next(filter(None, inner), None)
        return Likeness(ours, not _BAIT.isdisjoint(words)) if ours else None


def name_words(name: str) -> list[str]:
    """The words of a person's name as they look, without titles and initials."""
    words = brands.name_words(name.replace("ß", "ss"))
    # As Müller is also written Mueller.
    words = [word.replace("ue", "u").replace("oe", "o").replace("ae", "a") for word in words]
    return [word for word in words if word not in _TITLES and (len(word) > 1 or word > "\u2e7f")]


class People:
    """Names in any order of their words, as in "Diaz, Carol", and with a title or role beside."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_word: dict[str, list[tuple[frozenset[str], str]]] = {}
        self._joined: dict[str, str] = {}
        for name in names:
            words = name_words(name)
            self._joined["".join(words)] = name
            if len(words) > 1:
                self._by_word.setdefault(words[-1], []).append((frozenset(words), name))

    def named(self, shown: str) -> str:
        """The protected name that a display name shows, or ""."""
        for text in (shown, _ASIDE.split(shown, 1)[0]):
            words = name_words(text)
            if words and (name := self._joined.get("".join(words))):
                return name
            for word in words:
                for wanted, name in self._by_word.get(word, ()):
                    if wanted.issubset(words) and len(words) <= len(wanted) + _OTHER_WORDS:
                        return name
        return ""
