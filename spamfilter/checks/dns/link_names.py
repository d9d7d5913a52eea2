"""Which names in a message's links the lists of domains are asked about."""

import re
from itertools import chain, islice, zip_longest

from spamfilter.checks.dns.popular import is_popular
from spamfilter.message.opened import with_files
from spamfilter.message.types import Message
from spamfilter.rules.sender_lists import canonical

MAX_NAMES = 20  # for one message and list; a guess at what lists' fair use allows

# Hosts that HTML names for its fonts and schemas, and endings that exist only inside a site.
NEVER_ASKED = frozenset(
    """w3.org schema.org purl.org xmlns.com ogp.me openxmlformats.org schemas.microsoft.com
    ns.adobe.com fonts.googleapis.com gstatic.com typekit.net fonts.bunny.net fontawesome.com
    local localhost localdomain lan home corp internal intranet arpa invalid onion""".split()  # noqa: SIM905
)

_ENDING = re.compile(r"(?:\.[a-z0-9_-]{1,63}){2,}$")

Site = tuple[str, str, bool]  # a host, its registered domain, and whether it only serves an image


def link_sites(message: Message, skipped: frozenset[str]) -> list[Site]:
    sites = []
    # Most of a message's links share a few hosts.
    for host, domain, source in dict.fromkeys(
        [(x.host, x.domain, x.source) for x in with_files(message).links]
    ):
        name = host = canonical(host)
        if "." not in name or name.rpartition(".")[2].isdigit() or ":" in host:
            continue
        while name and name not in skipped:
            name = name.partition(".")[2]
        if not name:
            sites.append((host, canonical(domain), source == "image"))
    return sites


def choose_names(sites: list[Site], whole_host: bool, skip_popular: bool) -> list[str]:
    """Of too many, those that a reader can follow, and one of each domain before a second."""
    wanted = [
        (name, domain, is_image)
        for host, domain, is_image in sites
        for name in [host if whole_host else domain]
        if not (skip_popular and is_popular(name, domain))
    ]
    if len(wanted) <= MAX_NAMES:
        return list(dict.fromkeys([name for name, _, _ in wanted]))
    followed: dict[str, list[str]] = {}
    shown: dict[str, list[str]] = {}
    for name, domain, is_image in wanted:
        (shown if is_image else followed).setdefault(domain, []).append(name)
    domains = list(dict.fromkeys([*_from_both_ends(list(followed)), *shown]))[:MAX_NAMES]
    groups = [
        dict.fromkeys([*_from_both_ends(followed.get(domain, [])), *shown.get(domain, ())])
        for domain in domains
    ]
    return list(islice(filter(None, chain.from_iterable(zip_longest(*groups))), MAX_NAMES))


def _from_both_ends(names: list[str]) -> list[str]:
    """Decoys are piled up before or after the link that matters."""
    return [names[~(n // 2) if n % 2 else n // 2] for n in range(min(len(names), MAX_NAMES))]


def askable(host: str, room: int) -> str:
    """The longest ending of `host` that DNS can carry in `room` characters.

    A list that holds a domain answers for all below it, so a long or odd label hides nothing.
    """
    ending = _ENDING.search(f".{host}"[-room - 1 :])
    return ending[0][1:] if ending else ""
