"""What each recipient wants done with a message, and what follows when there are several.

One copy goes to all of them, so the most lenient result applies: the verdict that is furthest
below its threshold, and a tag or a rejection only if every recipient asks for one.
"""

import math
from collections.abc import Callable, Generator, Iterable
from functools import cached_property
from itertools import groupby
from typing import Annotated, NamedTuple, Self

from msgspec import Meta, Struct, field, structs

from spamfilter.facts import Facts, Finding
from spamfilter.rules.sender_lists import ListEntry, ListIndex, Listing, SenderLists
from spamfilter.verdict import Verdict

REFUSAL = b"550 5.7.1 This message was refused as spam"

# In bytes. Other text must fit one encoded word with a space after it (RFC 2047 section 2).
MAX_ASCII_TAG, MAX_OTHER_TAG = 64, 44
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
    # Senders, written as in `senders`. These lists are asked before those of any wider entry.
    allow: tuple[ListEntry, ...] = ()
    block: tuple[ListEntry, ...] = ()


class PolicySettings(Struct, frozen=True, dict=True):
    # Put in front of the subject of spam, such as "[SPAM]". It breaks the DKIM signature.
    subject_tag: Tag = Tag("")
    # Spam above this score is refused, but only by the milter and by SMTP before the queue.
    reject_above: Cutoff = Cutoff("never")
    # true passes mail from clients that have logged in without a scan.
    skip_authenticated: bool = False
    # By address or domain: threshold, subject_tag, reject_above, allow and block.
    recipients: dict[Recipient, RecipientSettings] = field(default_factory=dict)

    @cached_property
    def tags(self) -> frozenset[str]:
        """Every subject tag in use."""
        tags = [self.subject_tag, *(each.subject_tag for each in self.recipients.values())]
        return frozenset(filter(None, tags))


class RecipientPolicy(NamedTuple):
    """A recipient's settings, with nothing left out."""

    threshold: float
    tag: str
    reject_above: float
    lists: tuple[SenderLists, ...] = ()  # the narrowest entry's first

    def refuses(self, verdict: Verdict) -> bool:
        return verdict.spam and verdict.score > self.reject_above


class Decision(NamedTuple):
    facts: Facts  # with the listing that the verdict rests on
    verdict: Verdict
    tag: str  # empty on ham
    reject: bool


class Policy:
    def __init__(self, settings: PolicySettings, threshold: float) -> None:
        self.settings = settings
        self.default = RecipientPolicy(threshold, settings.subject_tag, settings.reject_above)
        self._terms: dict[ListEntry | None, RecipientPolicy] = {None: self.default}
        self._index = ListIndex(())
        widest_first = sorted(settings.recipients, key=lambda entry: entry.rank)
        for _, equals in groupby(widest_first, key=lambda entry: entry.rank):
            for entry in equals:
                wider = self._terms[self._index.address(entry.patterns[0])]
                self._terms[entry] = _narrowed(wider, settings.recipients[entry])
            self._index = ListIndex(filter(None, self._terms))

    def terms(self, recipient: str) -> RecipientPolicy:
        """An entry for name@example.org also covers name+detail@example.org."""
        local, _, domain = recipient.rpartition("@")
        found = [self._index.address(recipient)]
        if "+" in local:
            found.append(self._index.address(f"{local.partition('+')[0]}@{domain}"))
        return self._terms[max(filter(None, found), key=lambda entry: entry.rank, default=None)]

    def decide(
        self,
        facts: Facts,
        author: str,
        return_path: str,
        score: Callable[[Facts, float], Generator[None, None, Verdict]],
    ) -> Generator[None, None, Decision]:
        """Takes the steps of `score`, once for each thing that the recipients' lists say."""
        recipients = facts.envelope.recipients if self.settings.recipients else ()
        if not recipients:
            terms = self.default
            verdict = yield from score(facts, terms.threshold)
            return Decision(facts, verdict, terms.tag * verdict.spam, terms.refuses(verdict))
        scans: dict[str, tuple[Facts, Verdict]] = {}
        each = []
        listed = [(_listing(t, facts, author, return_path), t) for t in self._all(recipients)]
        # Sorted, so that not even the entry that an explanation quotes depends on their order.
        for listing, terms in sorted(listed, key=lambda pair: pair[0]):
            if listing.sign not in scans:
                known = _with_listing(facts, listing)
                scans[listing.sign] = known, (yield from score(known, terms.threshold))
            known, verdict = scans[listing.sign]
            verdict = structs.replace(verdict, threshold=terms.threshold)
            each.append(Decision(known, verdict, terms.tag * verdict.spam, terms.refuses(verdict)))
        lenient = min(each, key=lambda d: (d.verdict.score - d.verdict.threshold, d.verdict.score))
        return lenient._replace(tag=min(d.tag for d in each), reject=all(d.reject for d in each))

    def _all(self, recipients: Iterable[str]) -> set[RecipientPolicy]:
        return set(map(self.terms, recipients))


def _narrowed(wider: RecipientPolicy, own: RecipientSettings) -> RecipientPolicy:
    lists = (SenderLists(own.allow, own.block),) if own.allow or own.block else ()
    return RecipientPolicy(
        own.threshold or wider.threshold,
        wider.tag if own.subject_tag is None else own.subject_tag,
        own.reject_above or wider.reject_above,
        lists + wider.lists,
    )


def _listing(terms: RecipientPolicy, facts: Facts, author: str, return_path: str) -> Listing:
    """What the narrowest list that allows or blocks says. The site's own is in `facts`."""
    authenticated = any(finding.name == "sender:authenticated" for finding in facts.findings)
    client = facts.client.address if facts.client else ""
    said = [lists.judge(author, authenticated, return_path, client) for lists in terms.lists]
    said += [Listing(f.name, f.detail) for f in facts.findings if f.name in _LISTINGS]
    return min(
        filter(None, said), key=lambda one: one.sign == "sender:unproven", default=Listing("", "")
    )


def _with_listing(facts: Facts, listing: Listing) -> Facts:
    if not listing.sign:
        return facts
    others = (finding for finding in facts.findings if finding.name not in _LISTINGS)
    return structs.replace(facts, findings=(*others, Finding(*listing)))
