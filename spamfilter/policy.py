"""What each recipient wants done with a message, and what follows when one copy serves all."""

import copy
import math
from collections.abc import Iterable, Mapping
from enum import Enum
from functools import cached_property
from itertools import groupby
from typing import Annotated, NamedTuple, Self

from msgspec import Meta, Struct, field, structs

from spamfilter.facts import Facts, Finding
from spamfilter.rules.sender_lists import ListEntry, ListIndex, Listing, SenderLists
from spamfilter.rules.stored_lists import EVERYONE, StoredLists, rank_of
from spamfilter.verdict import Verdict

REFUSAL = b"550 5.7.1 This message was refused as spam"

# In bytes. Other text must fit one encoded word with a space after it (RFC 2047 section 2).
MAX_ASCII_TAG, MAX_OTHER_TAG = 64, 44
# Stands for the site among a message's recipients. The address is nobody's, so nobody's personal
# correction counts for it, whereas "" can mean the one person who has received mail so far.
SITE = "@"
_LISTINGS = ("sender:allowed", "sender:blocked", "sender:unproven")


class Cutoff(float):
    """A score above zero, or `never`."""

    def __new__(cls, text: str) -> Self:
        try:
            score = math.inf if text.lower() == "never" else float(text)
        except ValueError:
            score = math.nan
        if not score > 0:
            raise ValueError(f"{text!r} is not a score above zero, such as 15, or `never`")
        return super().__new__(cls, score)


class Tag(str):
    """Text to put in front of a subject. Empty for none."""

    def __new__(cls, text: str) -> Self:
        text = " ".join(text.split())
        if not text.isprintable() or "=?" in text:
            raise ValueError("write the tag as plain text, with no control codes or encoded words")
        if len(text.encode()) > (limit := MAX_ASCII_TAG if text.isascii() else MAX_OTHER_TAG):
            raise ValueError(f"this tag is longer than {limit} bytes. Shorten it.")
        return super().__new__(cls, text)


class Recipient(ListEntry):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        if self.network:
            raise ValueError(f"{text!r} is a network. Name a recipient's address or domain.")


class RecipientSettings(Struct, frozen=True):
    """What is left out comes from the next wider entry, and in the end from the defaults."""

    threshold: Annotated[float, Meta(gt=0)] | None = None
    subject_tag: Tag | None = None  # "" for none
    reject_above: Cutoff | None = None  # `never` for no rejection
    quarantine_above: Cutoff | None = None  # `never` for no quarantine
    # Senders, written as in `senders`. These lists are asked before those of any wider entry.
    allow: tuple[ListEntry, ...] = ()
    block: tuple[ListEntry, ...] = ()


class PolicySettings(Struct, frozen=True, dict=True):
    # Put in front of the subject of spam, such as "[SPAM]". It breaks the DKIM signature.
    subject_tag: Tag = Tag("")
    # Spam above this score is refused, but only by the milter and by SMTP before the queue.
    reject_above: Cutoff = Cutoff("never")
    # Spam above this score is held in the quarantine, unless it is refused.
    quarantine_above: Cutoff = Cutoff("never")
    # true passes mail from clients that have logged in without a scan.
    skip_authenticated: bool = False
    # By address or domain: threshold, subject_tag, reject_above, quarantine_above, allow and block.
    recipients: dict[Recipient, RecipientSettings] = field(default_factory=dict)

    @cached_property
    def tags(self) -> frozenset[str]:
        """Every subject tag in use."""
        tags = [self.subject_tag, *(each.subject_tag for each in self.recipients.values())]
        return frozenset(filter(None, tags))


class Action(Enum):
    DELIVER = "deliver"
    REJECT = "reject"  # to be obeyed only while the sender is still connected
    DEFER = "defer"  # the client keeps the message and tries again, so it is safe everywhere


# Of the actions that its recipients want, one copy to all gets the first.
_PRECEDENCE = (Action.DEFER, Action.DELIVER, Action.REJECT)


class Decision(NamedTuple):
    """What is to become of a message for one recipient."""

    facts: Facts  # with the allow or block entry that the verdict rests on
    verdict: Verdict
    spam_tag: str  # what the subject gets if the copy is marked as spam
    action: Action
    reply: bytes = b""  # for REJECT and DEFER: one SMTP reply in ASCII, without its line end
    virus: str = ""  # its name, or why else the message is dangerous, such as a refused file type
    hold: bool = False  # in the quarantine, unless it is refused or the interface cannot hold mail

    @property
    def tag(self) -> str:
        return self.spam_tag if self.verdict.spam else ""


class RecipientPolicy(NamedTuple):
    """A recipient's settings, with nothing left out."""

    threshold: float
    tag: str
    reject_above: float
    quarantine_above: float
    lists: tuple[SenderLists, ...] = ()  # the narrowest entry's first
    entries: tuple[ListEntry, ...] = ()  # those that it is made of, the widest first

    def decide(self, facts: Facts, verdict: Verdict, may_reject: bool) -> Decision:
        score = verdict.action_score if verdict.spam else 0.0
        hold = score > self.quarantine_above
        if may_reject and score > self.reject_above:
            return Decision(facts, verdict, self.tag, Action.REJECT, REFUSAL, hold=hold)
        return Decision(facts, verdict, self.tag, Action.DELIVER, hold=hold)


class Policy:
    """`allow` and `block` are the settings' lists for everyone, which stored entries join."""

    def __init__(
        self,
        settings: PolicySettings,
        threshold: float,
        allow: tuple[ListEntry, ...] = (),
        block: tuple[ListEntry, ...] = (),
    ) -> None:
        self.settings = settings
        self.stored: StoredLists | None = None
        self._own: dict[ListEntry, RecipientSettings] = dict(settings.recipients.items())
        self._site = RecipientSettings(allow=allow, block=block)
        self._joined: dict[tuple[RecipientPolicy, frozenset[str]], RecipientPolicy] = {}
        self._merged: dict[tuple[ListEntry | None, str | None], SenderLists] = {}
        self.default = RecipientPolicy(
            threshold, settings.subject_tag, settings.reject_above, settings.quarantine_above
        )
        self._by_entry: dict[ListEntry | None, RecipientPolicy] = {None: self.default}
        self._index = ListIndex(())
        widest_first = sorted(settings.recipients, key=lambda entry: entry.rank)
        for _, equals in groupby(widest_first, key=lambda entry: entry.rank):
            for entry in equals:
                wider = self._by_entry[self._index.address(entry.patterns[0])]
                self._by_entry[entry] = _narrowed(wider, entry, settings.recipients[entry])
            self._index = ListIndex(filter(None, self._by_entry))

    @property
    def varies(self) -> bool:
        """Whether recipients may differ, or have lists that the checks know nothing of."""
        return bool(self.settings.recipients or self.stored)

    def with_stored(self, stored: StoredLists | None) -> "Policy":
        """The same settings, with the entries that `allow` and `block` have made."""
        if stored is self.stored:
            return self
        new = copy.copy(self)
        new.stored, new._joined, new._merged = stored, {}, {}
        return new

    def with_threshold(self, threshold: float) -> "Policy":
        """The same settings, with another threshold for whoever has none of their own."""
        return Policy(self.settings, threshold, self._site.allow, self._site.block)

    def of(self, recipient: str) -> RecipientPolicy:
        """An entry for name@example.org also covers name+detail@example.org."""
        return self._join(self._configured(recipient), [recipient])

    def _configured(self, recipient: str) -> RecipientPolicy:
        local, _, domain = recipient.rpartition("@")
        found = [self._index.address(recipient)]
        if "+" in local:
            found.append(self._index.address(f"{local.partition('+')[0]}@{domain}"))
        return self._by_entry[max(filter(None, found), key=lambda entry: entry.rank, default=None)]

    def common_to(self, recipients: Iterable[str]) -> RecipientPolicy:
        """The site's settings, with the entries that cover every one of `recipients`."""
        common, recipients = self.default, list(recipients)
        for entries in zip(*{self._configured(to).entries for to in recipients}, strict=False):
            if len(set(entries)) == 1:
                common = self._by_entry[entries[0]]
        return self._join(common, recipients or [""])

    def _join(self, policy: RecipientPolicy, recipients: list[str]) -> RecipientPolicy:
        """Adds the stored entries that cover all `recipients`, each to the lists of its width."""
        if not (stored := self.stored):
            return policy
        scopes = frozenset.intersection(*map(stored.scopes, recipients))
        if (policy, scopes) not in self._joined:
            entries = {entry.rank: entry for entry in policy.entries}
            ranks = {scope: rank_of(scope) for scope in scopes}
            levels: list[tuple[int, int, str | None]] = [
                (rank, len(scope), scope) for scope, rank in ranks.items()
            ]
            levels += [(rank, 0, None) for rank in entries.keys() - ranks.values()]
            lists = tuple(
                self._merge(entries.get(rank), scope)
                for rank, _, scope in sorted(levels, key=lambda level: level[:2], reverse=True)
            )
            self._joined[policy, scopes] = policy._replace(lists=lists)
        return self._joined[policy, scopes]

    def _merge(self, entry: ListEntry | None, scope: str | None) -> SenderLists:
        """One pair of lists from an entry of the settings and a stored scope of the same width."""
        if (entry, scope) not in self._merged:
            wide = self._site if scope == EVERYONE else RecipientSettings()
            own = self._own[entry] if entry else wide
            allow, block = list(own.allow), list(own.block)
            if self.stored and scope is not None:
                allow += self.stored.senders(scope, "allow")
                block += self.stored.senders(scope, "block")
            self._merged[entry, scope] = SenderLists(allow, block)
        return self._merged[entry, scope]

    def for_each(self, recipients: tuple[str, ...], partial: bool) -> dict[str, RecipientPolicy]:
        """Each recipient's settings, and SITE's if there are several. With none, "" is the one.

        `partial` says that the message may have others, who get their copies separately.
        """
        if self.varies:
            policies = {to: self.of(to) for to in recipients or ("",)}
        else:
            policies = dict.fromkeys(recipients or ("",), self.default)
        if partial:
            policies[SITE] = self.common_to(f"@{to.rpartition('@')[2]}" for to in recipients)
        elif len(policies) > 1:
            policies[SITE] = self.common_to(recipients)
        return policies

    def groups(
        self, policies: dict[str, RecipientPolicy], facts: Facts, author: str, return_path: str
    ) -> list[tuple[Facts, dict[str, RecipientPolicy]]]:
        """Recipients whose allow and block lists agree on the sender share facts, and one scan."""
        if not self.varies:
            return [(facts, policies)]
        listings = {p: _listing(p, facts, author, return_path) for p in set(policies.values())}
        groups: dict[Listing, dict[str, RecipientPolicy]] = {}
        for to, policy in policies.items():
            groups.setdefault(listings[policy], {})[to] = policy
        return [(_with_listing(facts, listing), group) for listing, group in groups.items()]


def for_one_copy(decisions: Mapping[str, Decision]) -> Decision:
    """The decision on a copy that all recipients get, whatever their order.

    What they all agree on holds. Where they differ, SITE's verdict or tag applies. The
    message is refused only if every one of them would refuse it, and deferred if any defers it.
    """
    if len(decisions) == 1:
        return next(iter(decisions.values()))
    chosen = site = decisions[SITE]
    own = [decisions[to] for to in sorted(decisions) if to != SITE]
    verdicts, tags = {d.verdict for d in own}, {d.spam_tag for d in own}
    if len(verdicts) == 1 or all(verdict.spam != site.verdict.spam for verdict in verdicts):
        # The mildest, as people's rules may also act on the number of stars.
        chosen = min(own, key=lambda d: abs(d.verdict.score - d.verdict.threshold))
    acting = min(own, key=lambda d: _PRECEDENCE.index(d.action))
    tag = tags.pop() if len(tags) == 1 else site.spam_tag
    return chosen._replace(spam_tag=tag, action=acting.action, reply=acting.reply)


def _narrowed(wider: RecipientPolicy, entry: ListEntry, own: RecipientSettings) -> RecipientPolicy:
    lists = (SenderLists(own.allow, own.block),) if own.allow or own.block else ()
    return RecipientPolicy(
        own.threshold or wider.threshold,
        wider.tag if own.subject_tag is None else own.subject_tag,
        own.reject_above or wider.reject_above,
        own.quarantine_above or wider.quarantine_above,
        lists + wider.lists,
        (*wider.entries, entry),
    )


def _listing(policy: RecipientPolicy, facts: Facts, author: str, return_path: str) -> Listing:
    """What the narrowest list that allows or blocks says. The site's own is in `facts`."""
    authenticated = any(finding.name == "sender:authenticated" for finding in facts.findings)
    client = facts.client.address if facts.client else ""
    said = [lists.lookup(author, authenticated, return_path, client) for lists in policy.lists]
    said += [Listing(f.name, f.detail) for f in facts.findings if f.name in _LISTINGS]
    return min(
        filter(None, said), key=lambda one: one.signal == "sender:unproven", default=Listing("", "")
    )


def _with_listing(facts: Facts, listing: Listing) -> Facts:
    if not listing.signal:
        return facts
    others = (finding for finding in facts.findings if finding.name not in _LISTINGS)
    return structs.replace(facts, findings=(*others, Finding(*listing)))
