"""TELL in a user's name, which is that mailbox's correction and not the operator's word."""

from spamfilter.message.identity import identify
from spamfilter.store import voting
from spamfilter.store.voting import VoteOutcome
from spamfilter.training import delivery_headers, scans
from spamfilter.training.learner import Learner
from spamfilter.training.mailbox_names import (
    TELL,
    AddressSettings,
    is_named_for,
    is_tell_user,
    user_of,
)

_MAX_DOMAINS = 20  # in which one login gets mail


def learn(learner: Learner, raw: bytes, spam: bool | None, source: str) -> VoteOutcome:
    """With None for `spam`, takes back the user's own label, and nobody else's."""
    listed = {it.source: it.addresses for it in learner.writer.ledger.read(voting.address_lists)}
    identity, known = identify(raw), listed.get(source, ())
    if learner.site.learning.excludes(source, known):
        return VoteOutcome.VOID
    if spam is None:
        return learner.take_back(identity, source)
    head = delivery_headers.head_of(raw)
    found = scans.find(learner, identity, lambda: head)
    # The user can upload any message, so it shows no more than the domain of a bare login.
    shown = delivery_headers.recipients(head).addresses
    taken = {user_of(name) for name in listed}
    seen = [it for it in (*shown, *sorted(scans.envelope(learner, found))) if it not in taken]
    own = _addresses(AddressSettings(learner.site.learning.addresses), source, [*known, *seen])
    if own != known or not (own or source in listed):  # an empty list has `status` name it
        learner.set_addresses({source: own})
    told = scans.verdict(learner, found, head, own, in_junk=not spam)
    return learner.correct(raw, spam, source, told)


def introduce(learner: Learner, source: str) -> None:
    """Gives a user who is named by an address their list of addresses, if they have none."""
    if source not in learner.writer.ledger.read(voting.addresses):
        settings = AddressSettings(learner.site.learning.addresses)
        learner.set_addresses({source: _addresses(settings, source, [])})


def follow_settings(learner: Learner) -> None:
    """Brings the users' addresses into line with `learning.addresses`."""
    entries = learner.site.learning.addresses
    lists, settings = learner.writer.ledger.read(voting.addresses), AddressSettings(entries)
    users = filter(is_tell_user, {*lists, *(name for name in entries if name.startswith(TELL))})
    wanted = {user: _addresses(settings, user, list(lists.get(user, ()))) for user in users}
    learner.set_addresses({user: own for user, own in wanted.items() if own != lists.get(user, ())})


def _addresses(settings: AddressSettings, source: str, seen: list[str]) -> tuple[str, ...]:
    user = user_of(source)
    own = [user] if "@" in user else [it for it in seen if is_named_for(source, it)]
    return settings.complete(source, own[:_MAX_DOMAINS])
