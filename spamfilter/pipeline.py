"""One message, from its bytes to its verdict and headers: the path that every interface shares.

A listener awaits `process`, hands on or answers with the Outcome, and calls `log` once for each
copy. Code with no event loop, such as the `scan` command, calls `process_offline`.
"""

import math
import os
import time
import traceback
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from msgspec import structs

from spamfilter import headers
from spamfilter.attachments.opener import has_files, open_files
from spamfilter.checks.antivirus.report import CLEAR, DEFERRAL
from spamfilter.checks.origin import is_relayed, is_user, return_path
from spamfilter.checks.own_names import OwnNames
from spamfilter.checks.settings import SenderSettings
from spamfilter.errors import SpamfilterError
from spamfilter.facts import EncoderReading, Envelope, Facts
from spamfilter.log_line import log_line
from spamfilter.message.parse import parse
from spamfilter.message.types import Message
from spamfilter.models.ensemble import Model
from spamfilter.monitoring import crashes, logs, metrics
from spamfilter.outcome import OWN_MAIL, SKIPPED, ScanOutcome
from spamfilter.policy import SITE, Action, Decision, Policy, for_one_copy
from spamfilter.rules.overrides import NO_OVERRIDES
from spamfilter.rules.ruleset import Ruleset
from spamfilter.scan import CLUES, examine, weigh_each
from spamfilter.store.lists_file import ListsReader
from spamfilter.store.model_reader import ModelReader
from spamfilter.store.own_domains import OwnDomains
from spamfilter.store.shared_scans import SharedScans, SharedWork
from spamfilter.verdict import Verdict

if TYPE_CHECKING:
    from spamfilter.checks.antivirus.check import VirusCheck
    from spamfilter.store.history.recorder import Recorder, ScanKey

Lookup: TypeAlias = Callable[[Message, Envelope], Awaitable[Facts]]
Read: TypeAlias = Callable[[Message], Awaitable[EncoderReading | None]]
_Result = TypeVar("_Result")

# For parsing and scoring; lookups have a deadline of their own. Together they stay well
# inside the 100 s that Postfix gives a filter before the queue.
DEADLINE_SECONDS = 10.0
TRIAL_CLUES = 30  # about a screenful
_DELIVERIES = {"2": "accepted", "4": "deferred", "5": "refused"}


class _Overdue(BaseException):
    """Not an Exception, so that no parser's handling of bad input can swallow it."""


class Pipeline:
    """Scans with one set of rules and settings, and with the newest model.

    Facts come from `lookup`, or else from `offline`. Without `recorder` nothing is kept or counted.
    `own_mail` gives the fields of what the quarantine has sent, which passes without a scan.
    `encoder` is asked about mail that a first score leaves in doubt.
    `make_room` is told each message's size before the scan copies it. Without `opener`, all
    waits while attachments are read. With `rules_from`, the points follow that pipeline's.
    """

    def __init__(
        self,
        ruleset: Ruleset,
        tables: ModelReader,
        policy: Policy,
        offline: Callable[[Message, Envelope], Facts],
        senders: SenderSettings,
        *,
        lookup: Lookup | None = None,
        opener: Callable[[Message], Awaitable[Message]] | None = None,
        virus_check: "VirusCheck | None" = None,
        encoder: Read | None = None,
        recorder: "Recorder | None" = None,
        clues: int = CLUES,
        make_room: Callable[[int], None] | None = None,
        shared: SharedScans | None = None,
        own_mail: Callable[[bytes], headers.Fields] | None = None,
        own_domains: OwnDomains | None = None,
        lists: ListsReader | None = None,
        rules_from: "Pipeline | None" = None,
        log_addresses: bool = True,
    ) -> None:
        self.ruleset, self.tables, self.policy = ruleset, tables, policy
        self.threshold = policy.default.threshold
        self.loaded_rules, self._configured, self.overrides = ruleset, policy, NO_OVERRIDES
        self._rules_from = rules_from
        self._tags = {
            written.encode() for tag in policy.settings.tags for written in headers.spellings(tag)
        }
        self._offline, self._lookup, self._recorder = offline, lookup, recorder
        self._senders, self._clues, self._make_room = senders, clues, make_room
        self._shared, self._virus_check = shared, virus_check
        self._own_names = OwnNames(senders, own_domains)
        self._own_mail, self._log_addresses = own_mail, log_addresses
        self._encoder = encoder
        self._lists = lists
        self._opener = opener
        self._host = os.uname().nodename
        self._due = math.inf

    def follow_state(self) -> None:
        """Takes in new allow and block entries, and new overrides."""
        if self._rules_from:
            self._rules_from.follow_state()
            self.ruleset = self._rules_from.ruleset
        if not self._lists:
            return
        if (overrides := self._lists.overrides()) is not self.overrides:
            self.overrides, self.ruleset = overrides, overrides.rules(self.loaded_rules)
            self.threshold = overrides.threshold(self._configured.default.threshold)
            self.policy = self._configured.with_threshold(self.threshold)
        self.policy = self.policy.with_stored(self._lists.current())

    async def process(
        self,
        raw: bytes,
        envelope: Envelope,
        via: str,
        own_copies: bool = False,
        scan_key: bytes = b"",
        *,
        trial: bool = False,
        whole: bool = True,
    ) -> ScanOutcome:
        """Never raises: a message that cannot be scanned comes back marked as unscanned.

        `own_copies` says that the caller can give each recipient another copy. Copies that come
        separately with one `scan_key` are examined and counted once. A `trial` is neither recorded
        nor counted, and its verdict has more clues. Unless `whole`, `raw` lacks the message's end.
        """
        recorder = None if trial else self._recorder
        self.follow_state()
        outcome = ScanOutcome(raw, envelope, via, self.threshold)
        if self._own_mail and (fields := self._own_mail(raw)):
            outcome.failure, outcome.fields = OWN_MAIL, fields
            return outcome
        report = CLEAR
        if self._virus_check:  # first, so that nothing that follows can let a message by unchecked
            report = outcome.virus_report = await self._virus_check.run(raw, whole, bool(recorder))
            if report.failure and not trial:  # it will be scanned and counted when it comes again
                outcome.action, outcome.reply = Action.DEFER, DEFERRAL
                outcome.failure = report.failure
                return outcome
        work = SharedWork(self._shared, scan_key) if scan_key and self._shared else None
        outcome.further = bool(work and not work.first)
        outcome.addressees = envelope.recipients if work else ()
        counter = None if outcome.further else recorder
        may_skip = self.policy.settings.skip_authenticated and not report.danger
        if may_skip and is_user(envelope, self._senders):
            outcome.failure, outcome.fields = SKIPPED, report.fields
            if counter:
                metrics.SKIPPED.add()
            return outcome
        try:
            if work:
                overall = await self._scan_shared(outcome, work)
            else:
                overall = await self._scan(outcome, TRIAL_CLUES if trial else self._clues)
            evidence, outcome.evidence = outcome.evidence, None
            own = (
                self._split(outcome)
                if work or (own_copies and len(envelope.recipients) > 1)
                else {}
            )
            if recorder:
                outcome.recorded = _record(recorder, outcome, overall, own, work)
                if counter and evidence and outcome.recorded:
                    recorder.record_sample(outcome.recorded, evidence)
                for _, copy in outcome.copies:
                    copy.recorded = outcome.recorded
            label = "spam" if overall.verdict.spam else "ham"
        except (Exception, _Overdue) as error:
            cause = "timeout" if isinstance(error, _Overdue) else "error"
            outcome.fields = headers.unscanned_fields(cause, self._host) + report.fields
            outcome.verdict, outcome.failure, label = None, _describe(error), "unscanned"
            outcome.threshold, outcome.subject_tag = self.threshold, ""
            outcome.action, outcome.reply = Action.DELIVER, b""
            outcome.decisions, outcome.copies = {}, []
            if report.danger:
                self._flag_unscanned(outcome)
            if counter:
                metrics.UNSCANNED.add(cause)
                counter.record_unscanned()
        if counter:
            metrics.MESSAGES.add(label)
            for path in outcome.categories:
                metrics.CATEGORIES.add(path)
            metrics.MESSAGE_BYTES.add(amount=len(raw))
            metrics.SCAN_SECONDS.observe(outcome.seconds)
        return outcome

    async def _scan(
        self, outcome: ScanOutcome, clues: int, work: SharedWork | None = None
    ) -> Decision:
        """Fills in what `outcome` lacks: parses, waits for the lookups, and scores.

        Returns the decision that stands for the message as a whole.
        """
        raw, timeout = outcome.raw, DEADLINE_SECONDS
        key = crashes.key_of(raw)
        if crashes.is_fatal(key):
            raise SpamfilterError("processes have died in scanning this message")
        if self._make_room:
            self._make_room(len(raw))
        message = outcome.message or self._guarded(
            lambda: parse(raw, self._tags), outcome, key, timeout
        )
        timeout -= outcome.seconds
        is_new, outcome.message = not outcome.message, message
        if is_new and has_files(message):
            started = time.monotonic()
            message = await self._opener(message) if self._opener else open_files(message)
            outcome.message = message
            outcome.seconds += time.monotonic() - started
        if self._lookup and not outcome.facts:
            started = time.monotonic()
            try:
                outcome.facts = await self._lookup(message, outcome.envelope)
            finally:
                outcome.seconds += time.monotonic() - started
        model = self.tables.current()
        score = partial(self._score, outcome, message, model, clues, work)
        decision = self._guarded(score, outcome, key, timeout)
        if self._encoder and any(each.verdict.in_doubt for each in outcome.decisions.values()):
            started = time.monotonic()
            reading = await self._encoder(message)
            outcome.seconds += time.monotonic() - started
            if reading and outcome.facts:
                outcome.facts = structs.replace(outcome.facts, reading=reading)
                decision = self._guarded(score, outcome, key, timeout)
        return decision

    async def _scan_shared(self, outcome: ScanOutcome, work: SharedWork) -> Decision:
        """`_scan`, from where another copy of the message has got to."""
        outcome.message, outcome.facts = await work.take_over(
            outcome.raw, outcome.envelope, self.ruleset
        )
        try:
            if work.overdue:  # or a message that takes too long would do so for each recipient
                raise _Overdue("its first copy got no verdict in time")
            return await self._scan(outcome, self._clues, work)
        except _Overdue:
            work.overdue = True
            raise
        finally:
            work.hand_on(outcome.message, outcome.facts, self.ruleset)

    def _score(
        self,
        outcome: ScanOutcome,
        message: Message,
        model: Model,
        clues: int,
        work: SharedWork | None,
    ) -> Decision:
        facts = outcome.facts = outcome.facts or self._offline(message, outcome.envelope)
        self._own_names.note_recipients(message, facts, outcome.via)
        facts = self._own_names.checked(message, facts)
        bounces_to = self.policy.varies and return_path(message, facts.envelope)
        may_reject = not is_relayed(facts)  # a relay of ours could only bounce the message
        everyone = self.policy.for_each(facts.envelope.recipients, partial=bool(work))
        groups = self.policy.groups(everyone, facts, message.sender.address, bounces_to or "")
        for known, policies in groups:
            thresholds = {to: policy.threshold for to, policy in policies.items()}
            evidence = (work.examine if work else examine)(message, known, self.ruleset)
            if SITE in policies or len(groups) == 1:
                outcome.evidence = evidence
            for to, verdict in weigh_each(evidence, model, thresholds, clues).items():
                outcome.decisions[to] = outcome.virus_report.decide(
                    policies[to], known, verdict, may_reject
                )
        decision = for_one_copy(outcome.decisions)
        self.apply(decision, outcome)
        return outcome.decisions[SITE] if work else decision

    def _flag_unscanned(self, outcome: ScanOutcome) -> None:
        """Decides by the virus check alone, on a message that our own scan has failed on."""
        facts = outcome.facts or Facts(outcome.envelope)
        may_reject = bool(outcome.facts) and not is_relayed(facts)
        for to, policy in self.policy.for_each(outcome.envelope.recipients, partial=False).items():
            nothing = Verdict(0.0, policy.threshold, ())
            outcome.decisions[to] = outcome.virus_report.decide(policy, facts, nothing, may_reject)
        self.apply(for_one_copy(outcome.decisions), outcome)

    def apply(self, decision: Decision, outcome: ScanOutcome) -> ScanOutcome:
        """Gives `outcome` the verdict, action and fields of `decision`."""
        verdict = outcome.verdict = decision.verdict
        outcome.threshold = verdict.threshold
        outcome.action, outcome.reply = decision.action, decision.reply
        outcome.fields = headers.verdict_fields(verdict, self._host) + outcome.virus_report.fields
        outcome.fields += headers.category_fields(verdict.categories)
        if outcome.message:
            tag_fields, outcome.subject_tag = headers.tagging(outcome.message, decision.tag)
            outcome.fields += tag_fields
        return outcome

    def _split(self, outcome: ScanOutcome) -> dict[str, Verdict]:
        """Gives each recipient their own verdict, in `copies` if those differ, and returns them."""
        decisions = [outcome.decisions[to] for to in outcome.envelope.recipients]
        if len(distinct := {_treatment(d): d for d in decisions}) > 1:
            marked = {key: self.apply(d, structs.replace(outcome)) for key, d in distinct.items()}
            copies: dict[object, tuple[list[int], ScanOutcome]] = {}
            for place, decision in enumerate(decisions):
                copy = marked[_treatment(decision)]
                alike = copy.fields, copy.subject_tag, copy.deferral
                copies.setdefault(alike, ([], copy))[0].append(place)
            if len(copies) > 1:
                outcome.copies = list(copies.values())
                for places, copy in outcome.copies:
                    copy.further = places[0] > 0
                    copy.addressees = tuple(outcome.envelope.recipients[at] for at in places)
            else:  # they differ by less than the headers show
                self.apply(decisions[0], outcome)
        return {to: outcome.decisions[to].verdict for to in outcome.envelope.recipients}

    def _guarded(
        self, step: Callable[[], _Result], outcome: ScanOutcome, key: int, timeout: float
    ) -> _Result:
        """Runs `step` for `timeout` seconds at most, and has a crash in it blamed on the message.

        The deadline may strike anywhere in `step`, so it must change nothing but the outcome.
        """
        started = time.monotonic()
        try:
            crashes.hold(key)
            self._due = started + timeout
            return step()
        finally:
            self._due = math.inf
            crashes.hold(0)
            outcome.seconds += time.monotonic() - started

    def process_offline(self, raw: bytes, envelope: Envelope, via: str) -> ScanOutcome:
        """`process` without an event loop, for a pipeline that has no `lookup` to wait for."""
        try:
            self.process(raw, envelope, via).send(None)
        except StopIteration as done:
            outcome: ScanOutcome = done.value
            return outcome
        raise RuntimeError("a pipeline with lookups needs an event loop")

    def enforce_deadline(self) -> bool:
        """Aborts the running scan if it is overdue, and otherwise says whether one is running.

        To be called from a timer's signal handler.
        """
        if time.monotonic() > self._due:
            self._due = math.inf
            raise _Overdue(f"no verdict after {DEADLINE_SECONDS:g} s")
        return self._due < math.inf

    def log(self, outcome: ScanOutcome, result: str, each: Sequence[str] = ()) -> None:
        """Writes the copy's one log line, and tells the history what became of it.

        `result` is the reply that the client got. If its recipients got different ones, `each` has
        those in their order.
        """
        if self._recorder and outcome.recorded and not result.startswith("answered"):
            recipients = outcome.addressees or outcome.envelope.recipients
            for to, reply in zip(recipients, each, strict=False):
                self._recorder.record_delivery(outcome.recorded, reply, (to,))
            if not each:
                self._recorder.record_delivery(outcome.recorded, result, outcome.addressees)
        if delivery := _DELIVERIES.get(result[:1]):
            metrics.DELIVERIES.add(delivery)
            if delivery == "accepted":
                metrics.LAST_DELIVERY.set(time.time())
        line = log_line(outcome, result, self._log_addresses)[: logs.MAX_LINE - 1] + "\n"
        # Not through `logging`, which costs 20 us a call.
        logs.write(line.encode("ascii", "replace"))


def _treatment(decision: Decision) -> tuple[Verdict, str, Action]:
    return decision.verdict, decision.tag, decision.action


def _record(
    recorder: "Recorder",
    outcome: ScanOutcome,
    overall: Decision,
    own: dict[str, Verdict],
    work: SharedWork | None,
) -> "ScanKey":
    assert outcome.message
    entry = outcome.message, overall.facts, overall.verdict, outcome.seconds
    if work:
        return recorder.record_copies(*entry, own=own, since=work.since, first=work.first)
    if any(verdict != overall.verdict for verdict in own.values()):
        return recorder.record_copies(*entry, own=own, since=time.time(), first=True)
    return recorder.record(*entry)


def _describe(error: BaseException) -> str:
    """The error and its place. Its own text is left out where it could quote the mail."""
    if isinstance(error, _Overdue):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    cause = f"{type(error).__name__} at {os.path.basename(frame.filename)}:{frame.lineno}"
    return f"{cause}: {error}" if isinstance(error, OSError | SpamfilterError) else cause
