"""The points that follow, for each recipient, from what people have said of like mail."""

from collections.abc import Sequence
from functools import cached_property

from msgspec import structs

from spamfilter.facts import Facts
from spamfilter.features import fingerprint
from spamfilter.features.fingerprint import Fingerprint, Opening
from spamfilter.features.hash_space import Ids
from spamfilter.features.sender_keys import SenderKeys
from spamfilter.message.types import Message
from spamfilter.models.agreement import agreed
from spamfilter.models.corrections import SITE, Correction
from spamfilter.models.mailboxes import OPERATOR, QUORUM
from spamfilter.models.people import People
from spamfilter.models.sample import cite
from spamfilter.verdict import Hit, Verdict

CORRECTION_MARGIN = 3.0  # points by which a correction takes a message past the threshold
DECISIVE_POINTS = 100.0
# As shares of the threshold: from where a message is doubtful, and what each report then adds.
_DOUBTFUL, _REPORT = 0.5, 0.3


class Personaliser:
    """For one message. What does not depend on the recipient is worked out once, if at all."""

    def __init__(
        self,
        people: People,
        message: Message,
        facts: Facts,
        keys: SenderKeys | None,
        ids: Ids,
        rule_points: float,
    ) -> None:
        """`ids` are the message's features, and `rule_points` those from tunable rules."""
        self._people, self._message, self._facts = people, message, facts
        self._keys, self._ids, self._rule_points = keys, ids, rule_points

    def verdict(self, plain: Verdict, recipient: str) -> Verdict:
        """`plain` with the hits for this address, or with the site's for ""."""
        # GTUBE and the operator's allow and block lists outrank all of this.
        if any(abs(hit.points) >= DECISIVE_POINTS for hit in plain.hits):
            return plain
        people, verdict, threshold, rules = self._people, plain, plain.threshold, self._rule_points
        own, sender = people.mailboxes.of(recipient), None
        if (own or people.history) and (keys := self._keys):
            history = people.history.hit(keys, self._message, verdict.score, rules, threshold)
            verdict = _with(verdict, history)
            for mailbox in own:
                if taste := people.tastes.hit(
                    mailbox, keys, self._ids, verdict.score, rules, threshold
                ):
                    verdict = _with(verdict, self._owned(taste, mailbox))
                    break
            for mailbox in own:
                if sender := people.senders.hit(mailbox, keys, verdict.score, rules, threshold):
                    verdict = _with(verdict, self._owned(sender, mailbox))
                    break
        if not self._anchors:
            return verdict
        hit = self._correction(own, verdict.score, threshold)
        if not (hit or sender):  # whoever has ruled on the sender has said otherwise
            hit = self._reports(recipient, verdict.score, threshold, plain.score)
        return _with(verdict, hit)

    def _owned(self, hit: Hit, mailbox: int) -> Hit:
        name = self._people.mailboxes.name(mailbox)
        return structs.replace(hit, excerpt=f"by {name}, {hit.excerpt}")

    def _correction(self, mailboxes: Sequence[int], score: float, threshold: float) -> Hit | None:
        """The operator's, unless one of these mailboxes has a later one."""
        found = self._covering([OPERATOR, *mailboxes])
        own = _best([each for each in found if each.mailbox in mailboxes])
        operators = _best([each for each in found if each.mailbox == OPERATOR])
        if own and not (operators and operators.time >= own.time):
            return _corrected(own, self._people.mailboxes.name(own.mailbox), score, threshold)
        return _corrected(operators, "the operator", score, threshold) if operators else None

    def _reports(self, recipient: str, score: float, threshold: float, plain: float) -> Hit | None:
        """What follows from other people's moves. `plain` is the score by rules and models."""
        if score >= max(2 * threshold, threshold + CORRECTION_MARGIN):
            return None  # they could change nothing, and a campaign has many to look through
        junked, rescued, kept = self._sides
        if not (junked or rescued):
            return None
        people, standing = (
            self._people.mailboxes.people(recipient),
            self._people.reports_needed(self._keys),
        )
        if agreed(junked, kept.union(rescued), standing or people):
            return _corrected(max(junked.values()), self._names(junked), score, threshold)
        if agreed(rescued, set(junked), people) and max(score, plain) < 2 * threshold:
            return _corrected(max(rescued.values()), self._names(rescued), score, threshold)
        opposed = kept.union(rescued).difference(junked)
        if (
            len(junked) > len(opposed)
            and not standing
            and min(score, plain) >= _DOUBTFUL * threshold
        ):
            points = _REPORT * threshold * min(len(junked) - len(opposed), QUORUM - 1)
            excerpt = _excerpt(max(junked.values()), self._names(junked))
            return Hit("REPORTED_SPAM", points, "Someone here marked a near copy as spam", excerpt)
        return None

    @cached_property
    def _opening(self) -> Opening:
        return Opening(self._message)

    @cached_property
    def _anchors(self) -> list[int]:
        """Empty if no correction can cover the message."""
        known = self._people.corrections
        return known.known_anchors(self._opening) if len(known) else []

    @cached_property
    def _copy(self) -> Fingerprint | None:
        findings = [finding.name for finding in self._facts.findings if finding.points is None]
        return fingerprint.unpack(fingerprint.fingerprint(self._message, findings, self._opening))

    def _covering(self, mailboxes: Sequence[int]) -> list[Correction]:
        known = self._people.corrections
        rows = known.candidates(self._opening, self._anchors, mailboxes)
        return known.covering(self._copy, rows) if rows and self._copy else []

    @cached_property
    def _sides(self) -> tuple[dict[int, Correction], dict[int, Correction], set[int]]:
        """By person: who junked such mail, who rescued it, and who read and kept it."""
        person = self._people.mailboxes.person
        last = {person(found.mailbox): found for found in sorted(self._covering([SITE]))}
        junked = {who: found for who, found in last.items() if not found.ham}
        kept = self._people.tally.keepers(self._copy) if junked and self._copy else set()
        return junked, {who: found for who, found in last.items() if found.ham}, kept

    def _names(self, side: dict[int, Correction]) -> str:
        name = self._people.mailboxes.name(max(side.values()).mailbox)
        return f"{name} and {len(side) - 1} more" if len(side) > 1 else name


def _best(corrections: list[Correction]) -> Correction | None:
    return max(corrections, default=None)


def _with(verdict: Verdict, hit: Hit | None) -> Verdict:
    if hit is None:
        return verdict
    hits = (*verdict.hits, hit)
    return Verdict(verdict.score + hit.points, verdict.threshold, hits, verdict.clues)


def _corrected(correction: Correction, who: str, score: float, threshold: float) -> Hit:
    """The points that take a near copy well to the right side."""
    excerpt = _excerpt(correction, who)
    if correction.ham:
        points = min(threshold - CORRECTION_MARGIN - score, 0.0)
        description = "A near copy of mail that someone marked as not spam"
        return Hit("CORRECTED_HAM", points, description, excerpt)
    points = max(threshold + CORRECTION_MARGIN - score, 0.0)
    return Hit("CORRECTED_SPAM", points, "A near copy of mail that someone marked as spam", excerpt)


def _excerpt(correction: Correction, who: str) -> str:
    return f"by {who} {cite(correction.time, correction.identity)}"
