"""Which addresses, logins and mailboxes are one person's. Where that is in doubt, they are not."""

from collections.abc import Collection, Iterable

from msgspec import Struct

from spamfilter.models.mailboxes import RECIPIENTS
from spamfilter.store import erased, lists_file, voting
from spamfilter.store.ledger import Ledger
from spamfilter.store.own_domains import OwnDomains, domain_of
from spamfilter.training.mailbox_names import (
    TELL,
    AddressSettings,
    is_named_for,
    is_tell_user,
    is_under,
    plain_address,
    user_of,
)
from spamfilter.training.settings import SiteSettings


class Person(Struct, frozen=True):
    addresses: list[str]  # with their aliases
    logins: list[str]
    sources: list[str]
    alias_of: str = ""  # whose mailbox gets the mail, if the address is only an alias


def identify(
    site: SiteSettings,
    ledger: Ledger,
    address: str,
    logins: Collection[str] = (),
    watched: Iterable[str] = (),
) -> Person:
    """`watched` has mailboxes that the ledger may not know.

    An alias stands only for itself, since a leaver's mail is often forwarded to a colleague.
    """
    with ledger.reading():
        lists, known = voting.addresses(ledger), voting.source_names(ledger)
    sources = {it for it in known.union(watched) if not it.startswith(RECIPIENTS)}
    mailboxes = {source for source in sources if _is_mailbox(site, source)}
    settings = AddressSettings(site.learning.addresses)
    for name in site.learning.addresses:
        if name.lower() == plain_address(name):
            lists[TELL + name] = settings.complete(TELL + name, [name.lower()])
    owners = lists_file.owners(lists.values())
    own = {address} | {
        listed[0]
        for source, listed in lists.items()
        if (address in listed and is_named_for(source, address)) or user_of(source) in logins
    }
    addresses = own | {alias for alias, owner in owners.items() if owner in own}
    marks = set(map(erased.mark_of, addresses))
    theirs = {
        source
        for source in sources
        if (source in lists and lists[source][0] in own)
        or not marks.isdisjoint(erased.source_marks(source))
    }
    names = {*logins, *map(user_of, theirs & mailboxes)}
    # The part before the @ is their login, unless they are a stranger or have a namesake here.
    local = address.rpartition("@")[0]
    others = {it for source in lists.keys() - theirs for it in (user_of(source), lists[source][0])}
    namesake = any(it.partition("@")[0] == local for it in others - own)
    if not namesake and _is_ours(site, address, lists.values()):
        names.add(local)
    theirs.update(source for source in mailboxes - lists.keys() if user_of(source) in names)
    owner = owners.get(address, address)
    return Person(
        sorted(addresses), sorted(names - addresses), sorted(theirs), "" if owner in own else owner
    )


def _is_ours(site: SiteSettings, address: str, lists: Iterable[tuple[str, ...]]) -> bool:
    domains = {*OwnDomains(site.state_dir).current(), *map(str, site.senders.own_domains)}
    domains.update(listed[0].rpartition("@")[2] for listed in lists)
    return not domains.isdisjoint([domain_of(address), address.rpartition("@")[2]])


def _is_mailbox(site: SiteSettings, source: str) -> bool:
    """Not `train`, nor a training folder such as /srv/spam, which is no login's."""
    if source.startswith("/"):
        folders = (*site.learning.ham, *site.learning.spam)
        return not any(is_under(source, folder) for folder in folders)
    return ":" in source and (is_tell_user(source) or not source.startswith(TELL))
