"""Which well-known name a text or a domain claims, and whether a domain has a right to it."""

import re
from functools import lru_cache
from typing import NamedTuple

from spamfilter.features.signals import brand_table, host_kinds
from spamfilter.features.signals.disguise import LATIN_OF, normalized, plain


class Brand(NamedTuple):
    name: str
    ordinary: bool  # the name has other meanings too
    names: tuple[str, ...]  # all that its owner goes by
    owners: frozenset[str]
    authority: bool

    def owns(self, domain: str) -> bool:
        """Whether a registered domain is the brand's. It may still be a free mailbox."""
        return (
            domain in self.owners
            or (
                host_kinds.label(domain).replace("-", "") in self.owners
                and host_kinds.has_usual_suffix(domain)
            )
            or domain.rpartition(".")[2] == self.name  # its own top-level domain
            or (self.authority and host_kinds.is_government(domain))
        )


_ASCII_MARKS = bytes(b if b > 127 or chr(b).isalnum() else 32 for b in range(256))
_OTHER_MARK = re.compile(r"[^\0-\x7f\w]")
_HUMP = re.compile(r"[A-Z](?<=[a-z]{2}.)(?=[a-z]{2})")
_ACCENT = re.compile("[\u0300-\u036f]")
_UNSPACED = re.compile("[\u3040-\u9fff]")


def skeleton(text: str) -> str:
    """`text` in lower case, with one letter for all those that pass for each other."""
    if not text.isascii():
        text = _ACCENT.sub("", normalized("NFKD", plain(text)))
    return text.lower().replace("i", "l").replace("1", "l").replace("0", "o").replace("rn", "m")


def _words(text: str) -> list[str]:
    """The runs of letters and digits."""
    if not text.isascii():
        text = _OTHER_MARK.sub(" ", text)
    return text.encode().translate(_ASCII_MARKS).decode().split()


def _read(table: str, authority: bool = False) -> dict[str, Brand]:
    brands = {}
    for row in table.replace("\n    ", " ").strip().splitlines():
        left, domains = row.split(":")
        names = {n.lstrip("?").replace(" ", ""): n.startswith("?") for n in left.split(", ")}
        owners = frozenset(
            [*names, *(d if "." in d else d.replace("-", "") for d in domains.split())]
        )
        for name, ordinary in names.items():
            brands[skeleton(name)] = Brand(name, ordinary, tuple(names), owners, authority)
    return brands


_BRANDS = {
    **_read(brand_table.TECHNOLOGY),
    **_read(brand_table.MONEY),
    **_read(brand_table.DELIVERY),
    **_read(brand_table.SHOPS_AND_CARRIERS),
    **_read(brand_table.AUTHORITIES, authority=True),
}
_ROLES = frozenset(skeleton(brand_table.ROLE_WORDS).split())
_DISTINCT = frozenset(key for key, brand in _BRANDS.items() if not brand.ordinary)
# A name may be split anywhere, so words are joined for as long as they make one of these.
_OPENINGS = frozenset(key[: i + 1] for key in _BRANDS for i in range(len(key)))
_UNSPACED_NAME = re.compile("|".join(key for key in _BRANDS if _UNSPACED.search(key)))
_OWNERS = {owner: brand for brand in _BRANDS.values() for owner in brand.owners}
_BAIT = re.compile(
    skeleton("secure|security|login|signin|verify|verification|account|billing|update|wallet")
)
_LONGEST_NAME = 5  # words, as in "bank of america" with room to spare
# One slip of a shorter name is too often another real word.
_SLIP_FROM = 8


def slips(word: str) -> list[str]:
    """`word` as it is, and without each letter but the first."""
    return [word[:i] + word[i + 1 :] for i in range(1, len(word) + 1)]


_SLIPS = frozenset(slip for key in _DISTINCT if len(key) >= _SLIP_FROM for slip in slips(key))
# Dropping a letter from a word this long leaves its first four letters or its last four.
_SLIP_ENDS = frozenset(end for slip in _SLIPS for end in (slip[:4], slip[-4:]))


def name_words(name: str) -> list[str]:
    """The skeleton of each word of a display name, with GmailTeam as two."""
    return _words(skeleton(_HUMP.sub(lambda hump: f" {hump[0]}", name)))


def posed_as(words: list[str]) -> Brand | None:
    """The brand of `name_words` that say nothing else but a role: "PayPal Billing Team"."""
    whole = "".join(words)
    if brand := _BRANDS.get(whole):
        return brand
    if not whole.isascii() and (found := _UNSPACED_NAME.match(whole)):
        return _BRANDS[found[0]]
    if not (runs := _runs(words, _LONGEST_NAME)):
        return None
    own = [i for i, word in enumerate(words) if word not in _ROLES and not word.isdigit()]
    if not own:
        return _first(words)
    # The brand's name covers every word that is no role, and perhaps some roles around them.
    for length, start, key in runs:
        if own[0] - 2 <= start <= own[0] and start + length > own[-1]:
            return _BRANDS[key]
    return None


def own_words(name: str, brand: Brand) -> list[str]:
    """The `name_words` that are neither the brand, nor a role, nor too short to tell."""
    borrowed = skeleton(" ".join(brand.names))
    words = name_words(name)
    return [word for word in words if len(word) > 3 and word not in _ROLES and word not in borrowed]


def is_line_of_business(label: str, brand: Brand) -> bool:
    """Whether a label is any of an owner's names and one more word, but no role: chasetravel."""
    for name in brand.names:
        rest = skeleton(label.removeprefix(name).lstrip("-"))
        if len(name) > 3 and label.startswith(name) and len(rest) > 2 and rest.isalpha():
            return rest.isascii() and rest not in _ROLES and not _BAIT.search(rest)
    return False


def are_only_roles(words: list[str]) -> bool:
    """Whether `name_words` say what the sender does, but not who it is: "Account Support"."""
    return bool(words) and _ROLES.issuperset(words)


@lru_cache(maxsize=1024)  # threads, campaigns and footers repeat their lines
def mentioned(text: str) -> Brand | None:
    """The first brand in a short text whose name means nothing else."""
    text = skeleton(text)
    if not text.isascii() and (found := _UNSPACED_NAME.search(text)):
        return _BRANDS[found[0]]
    return _first(_words(text))


def _first(words: list[str]) -> Brand | None:
    """Of the names that mean nothing else, the first of those in the fewest words."""
    for _, _, key in sorted(_runs(words, 3)):
        if key in _DISTINCT:
            return _BRANDS[key]
    return None


def _runs(words: list[str], longest: int) -> list[tuple[int, int, str]]:
    """The length, start and key of each run of up to `longest` words that spells a name."""
    found = []
    for start, key in enumerate(words):
        length = 1
        while key in _OPENINGS:
            if key in _BRANDS:
                found.append((length, start, key))
            if length == longest or start + length == len(words):
                break
            key += words[start + length]
            length += 1
    return found


def owner_of(domain: str) -> Brand | None:
    brand = _OWNERS.get(domain) or _OWNERS.get(host_kinds.label(domain).replace("-", ""))
    return brand if brand and brand.owns(domain) else None


def is_imitation(domain: str) -> bool:
    """Whether a domain of no brand's misspells or dresses up a name: paypa1, paypal-login."""
    name = host_kinds.label(domain)
    if name.startswith("xn--"):
        name = decoded(name).translate(LATIN_OF)
    for word in name.split("-"):
        brand = _BRANDS.get(skeleton(word))
        if brand and len(word) > 4 and (word != brand.name or "xn--" in domain):
            return True
    key = skeleton(name)
    if len(key) < _SLIP_FROM - 1:  # too short for a bait word and a name, too
        return False
    bare, baits = _BAIT.subn("", key)
    if baits and bare.replace("-", "") in _DISTINCT:
        return True
    near = key[:4] in _SLIP_ENDS or key[-4:] in _SLIP_ENDS
    return near and key not in _BRANDS and not _SLIPS.isdisjoint(slips(key))


def is_borrowed(host: str, domain: str) -> bool:
    """Whether a host names a brand that does not own it: paypal-login.example."""
    brand = _first(skeleton(host).replace("-", ".").split(".")[:-1])
    return brand is not None and not brand.owns(domain)


def decoded(label: str) -> str:
    """A punycode label as a browser shows it."""
    try:
        return label[4:63].encode().decode("punycode")
    except UnicodeError:
        return label
