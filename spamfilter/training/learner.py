"""Labelled mail to changes in the ledger. Every way of learning goes through a Learner."""

import math
import os
import threading
import time
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Self

from msgspec import Struct, structs

from spamfilter import scan
from spamfilter.attachments.opener import read_message
from spamfilter.checks.offline import offline_facts
from spamfilter.checks.own_names import OwnNames
from spamfilter.encoder.client import Encoder
from spamfilter.facts import Envelope, Facts
from spamfilter.message.identity import identify
from spamfilter.ruleload.loader import load_rules
from spamfilter.rules.overrides import Overrides
from spamfilter.rules.ruleset import Ruleset
from spamfilter.store import filings, sample_codec, voting
from spamfilter.store.changes import Addresses, Forget, Rank, Vote, Withdraw
from spamfilter.store.history.records import History, Record
from spamfilter.store.ledger import Learned, Ledger
from spamfilter.store.lists_file import ListsReader
from spamfilter.store.own_domains import OwnDomains
from spamfilter.store.voting import VoteOutcome
from spamfilter.store.writer import Store, Writer
from spamfilter.training.autolearn import RecordedVerdict
from spamfilter.training.delivery_headers import head_of
from spamfilter.training.mailbox_names import is_tell_user, is_under, is_watched
from spamfilter.training.settings import SiteSettings

# The trainer's threads share one ruleset, whose Hyperscan scratch space serves one scan at a time.
_EXAMINING = threading.Lock()


class PendingVote(Struct, frozen=True):
    """A vote that may still lack its sample."""

    vote: Vote
    raw: bytes | None  # None if the ledger has all that the vote needs
    arrived: float
    facts: Facts | None  # those that the scan saw, if it is in the history
    unchallenged: bool = False  # as in a Sample


class Learner:
    """Makes no DNS lookup. For one thread at a time; methods raise StateError.

    `teach`, `forget` and `withdraw` do the whole job. For many messages, `draft` and `complete`
    each one's vote, pass a batch of them to `writer.apply`, and call `writer.publish` at the end.
    A node of a cluster must be given its `store`. The learner closes it.
    """

    def __init__(self, site: SiteSettings, store: Store | None = None) -> None:
        assert store or not site.cluster.redis
        self.site = site
        self.writer = store or Writer(site.state_dir, site.model, site.ledger)
        self.history = History(site.state_dir)
        self._encoder = Encoder(site.state_dir, site.model.encoder) if site.model.encoder else None
        self._last_act = 0.0  # which the ledger may not have yet
        self._lists = ListsReader(site.state_dir, {})
        self._overridden: tuple[Overrides, Ruleset] | None = None

    def __enter__(self) -> Self:
        self.writer.refresh()
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self.writer.close()
        self.history.close()
        if self._encoder:
            self._encoder.close()

    @cached_property
    def ruleset(self) -> Ruleset:
        return load_rules(self.site.rules, self.site.state_dir / "cache")

    @property
    def threshold(self) -> float:
        return self._lists.overrides().threshold(self.site.threshold)

    def _rules_in_force(self) -> Ruleset:
        overrides = self._lists.overrides()
        if not self._overridden or self._overridden[0] is not overrides:
            self._overridden = overrides, overrides.rules(self.ruleset)
        return self._overridden[1]

    @cached_property
    def _own_names(self) -> OwnNames:
        return OwnNames(self.site.senders, OwnDomains(self.site.state_dir))

    def counts(self) -> dict[str, int]:
        return self.writer.ledger.read(Ledger.counts)

    def learned(self, identity: bytes) -> Learned | None:
        """The sample in force for this message."""
        return self.writer.ledger.read(lambda ledger: ledger.learned(identity))

    def recorded(self, identity: bytes, head: Callable[[], bytes] = bytes) -> Record | None:
        """Our latest verdict on this message or, failing that, another node's."""
        ours = self.history.find(identity)
        return ours or next(reversed(self.writer.verdicts_elsewhere(identity, head)), None)

    def teach(self, raw: bytes, spam: bool, source: str, *, publish: bool = True) -> VoteOutcome:
        """One message, labelled by a person. With `publish`, workers follow when this returns."""
        vote = self.complete(self.draft(raw, spam, source, judge=True))
        return self._apply(vote, publish)

    def correct(
        self, raw: bytes, spam: bool, mailbox: str, told: RecordedVerdict | None
    ) -> VoteOutcome:
        """One mailbox's correction of the verdict that it was `told`."""
        vote = self.complete(self.draft(raw, spam, mailbox, Rank.CORRECTION))
        own = self.writer.ledger.read(lambda ledger: voting.votes(ledger, vote.identity))
        repeated = any((it.source, it.spam, it.rank) == (mailbox, spam, vote.rank) for it in own)
        mistake = told is not None and told.spam != spam
        outcome = self._apply(structs.replace(vote, mistake=mistake), publish=False)
        # The site's label may be as it was, but this mailbox's is new.
        unchanged = outcome in (VoteOutcome.KNOWN, VoteOutcome.OUTVOTED)
        return VoteOutcome.CORRECTED if unchanged and not repeated else outcome

    def draft(
        self,
        raw: bytes,
        spam: bool,
        source: str,
        rank: Rank = Rank.EXPLICIT,
        *,
        arrived: float | None = None,
        cast: float | None = None,
        judge: bool = False,
    ) -> PendingVote:
        """The quick part of making a vote, which consults the ledger and the history.

        `arrived` is the time of the message's file. `cast` is the vote's time: give the file's if
        a rescan may vote again, and none for an act of this moment, which outlasts all before it.
        A vote of rank CORRECTION is a correction, and so is an explicit one against our record
        or, with `judge`, against the present model.
        """
        identity = identify(raw)
        record = self.recorded(identity, lambda: head_of(raw))
        ledger = self.writer.ledger
        with ledger.reading():
            learned = ledger.learned(identity)
            if cast is None:
                times = [vote.time for vote in voting.votes(ledger, identity)] if learned else []
                cast = self._after(ledger, voting.void_until(ledger, identity, source), *times)
        deliberate = rank >= Rank.CORRECTION
        mistake = deliberate and record is not None and record.spam != spam
        agreed = learned is not None and learned.spam == spam
        settled = agreed and learned is not None and learned.correction
        correction = mistake or rank == Rank.CORRECTION or (deliberate and settled)
        facts = Facts(Envelope(), record.detail.client, record.detail.findings) if record else None
        if judge and not correction:
            evidence = self._with_reading(self.examine(raw, facts))
            model = self.writer.local.interim_model()
            correction = scan.weigh(evidence, model, self.threshold).spam != spam
        if arrived is None:
            arrived = record.time if record else time.time()
        return PendingVote(
            Vote(identity, source, spam, rank, cast, correction, mistake),
            None if settled or (agreed and not correction) else raw,
            min(arrived, time.time()),
            facts,
            unchallenged=rank == Rank.PASSIVE and record is not None and not record.spam,
        )

    def complete(self, draft: PendingVote) -> Vote:
        """The slow part, which reads the message and touches no database."""
        if draft.raw is None:
            return draft.vote
        evidence = self.examine(draft.raw, draft.facts)
        if draft.vote.rank >= Rank.CORRECTION:  # to read all mail would cost ten times the scan
            evidence = self._with_reading(evidence)
        lesson = scan.sample(evidence, draft.vote.spam, draft.arrived, draft.vote.correction)
        lesson = structs.replace(lesson, unchallenged=draft.unchallenged)
        return structs.replace(draft.vote, lesson=sample_codec.pack(lesson))

    def examine(self, raw: bytes, facts: Facts | None = None) -> scan.Evidence:
        with _EXAMINING:
            message = read_message(raw)
            if facts is None:
                facts = offline_facts(message, Envelope(), self.site.senders)
                facts = self._own_names.checked(message, facts)
            return scan.examine(message, facts, self._rules_in_force())

    def _with_reading(self, evidence: scan.Evidence) -> scan.Evidence:
        if not self._encoder:
            return evidence
        facts = structs.replace(evidence.facts, reading=self._encoder.try_read(evidence.message))
        return structs.replace(evidence, facts=facts)

    def forgetting(self, identity: bytes) -> Forget | None:
        """The change that undoes this message's sample, if it has one."""
        ledger = self.writer.ledger
        with ledger.reading():
            times = [vote.time for vote in voting.votes(ledger, identity)]
            times += [each.time for each in filings.of_message(ledger, identity) if each.kind]
            return Forget(identity, self._after(ledger, *times)) if times else None

    def forget(self, raw: bytes, *, publish: bool = True) -> VoteOutcome:
        change = self.forgetting(identify(raw))
        return self._apply(change, publish) if change else VoteOutcome.UNKNOWN

    def take_back(self, identity: bytes, mailbox: str) -> VoteOutcome:
        """Undoes one mailbox's label, and leaves the others'."""
        votes = self.writer.ledger.read(lambda ledger: voting.votes(ledger, identity))
        if all(vote.source != mailbox for vote in votes):
            return VoteOutcome.UNKNOWN
        self.writer.apply([Forget.of_source(identity, mailbox, self.now(identity))])
        return VoteOutcome.FORGOTTEN

    def set_addresses(self, lists: Mapping[str, tuple[str, ...]]) -> None:
        if lists:
            with self.writer.ledger.reading():
                times = (each.time for each in voting.address_lists(self.writer.ledger))
                now = self._after(self.writer.ledger, *times)
            self.writer.apply(Addresses(name, lists[name], now) for name in sorted(lists))

    def _apply(self, change: Vote | Forget, publish: bool) -> VoteOutcome:
        (outcome,) = self.writer.apply([change])
        if publish:
            self.writer.publish()
        return outcome

    def withdraw(self, name: str) -> dict[str, int]:
        """Voids the votes so far of the source `name`, or of every mailbox at or under that path.

        Gives the number of votes that each such source had.
        """
        ledger = self.writer.ledger
        sources = ledger.read(voting.sources)
        place = os.path.realpath(name)
        paths = filter(os.path.isabs, sources)
        under = [path for path in paths if Path(os.path.realpath(path)).is_relative_to(place)]
        chosen = [name] if name in sources else under
        if chosen:
            self._withdraw({source: sources[source][1] for source in chosen})
            self.writer.publish()
            self.writer.local.await_rebuild()  # the trainer may have been quicker to begin it
        return {source: sources[source][0] for source in chosen}

    def withdraw_excluded(self) -> list[str]:
        """Voids the votes of the mailboxes in `learning.exclude`, and names those that had any."""
        learning, ledger = self.site.learning, self.writer.ledger
        if not learning.exclude:
            return []
        sources, lists = ledger.read(voting.sources), ledger.read(voting.addresses)
        training = (*learning.ham, *learning.spam)
        chosen = {
            source: latest
            for source, (_, latest) in sources.items()
            if (is_tell_user(source) or is_watched(source))
            and learning.excludes(source, lists.get(source, ()))
            and not any(is_under(source, folder) for folder in training)
        }
        if chosen:
            self._withdraw(chosen)
        return sorted(chosen)

    def _withdraw(self, latest: Mapping[str, float]) -> None:
        """`latest` has the time of each source's last vote."""
        now = self.writer.ledger.read(lambda ledger: self._after(ledger, *latest.values()))
        self.writer.apply(Withdraw(source, now) for source in latest)

    def now(self, identity: bytes = b"") -> float:
        """The time for an act, which is after every vote on this message."""
        ledger = self.writer.ledger
        with ledger.reading():
            return self._after(ledger, *(vote.time for vote in voting.votes(ledger, identity)))

    def _after(self, ledger: Ledger, *times: float) -> float:
        """The time for an act: now, or just after all earlier ones if a clock was ahead."""
        last = max(voting.latest(ledger), self._last_act)
        self._last_act = max(time.time(), math.nextafter(last, math.inf))
        return max([self._last_act, *(math.nextafter(other, math.inf) for other in times)])
