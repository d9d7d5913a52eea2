"""Whose corrections count for a recipient, and the points that follow from them."""

import time
from collections.abc import Sequence
from functools import cached_property

from spamfilter.features import fingerprint
from spamfilter.features.fingerprint import Fingerprint
from spamfilter.message.types import Message
from spamfilter.models.agreement import agreed
from spamfilter.models.corrections import SITE, Correction
from spamfilter.models.mailboxes import OPERATOR, QUORUM
from spamfilter.models.people import People
from spamfilter.verdict import Hit, Verdict

CORRECTION_MARGIN = 3.0  # points by which a correction takes a message past the threshold
DECISIVE_POINTS = 100.0
# As shares of the threshold: from where a message is doubtful, and what each report then adds.
_DOUBTFUL, _REPORT = 0.5, 0.3
_LAST_TIME = 1e11  # that can be written as a date


class Personaliser:
    """For one message. What does not depend on the recipient is worked out once, if at all."""

    def __init__(self, people: People, message: Message, findings: Sequence[str]) -> None:
        self._people, self._message, self._findings = people, message, findings

    def verdict(self, plain: Verdict, recipient: str) -> Verdict:
        """`plain` with the hits for this address, or with the site's for ""."""
        if not self._copy:
            return plain
        # GTUBE and the operator's allow and block lists outrank all corrections.
        if any(abs(hit.points) >= DECISIVE_POINTS for hit in plain.hits):
            return plain
        hit = self._correction(plain.score, plain.threshold, recipient)
        return _with(plain, hit)

    def _correction(self, score: float, threshold: float, recipient: str) -> Hit | None:
        mailboxes = self._people.mailboxes
        own = _best([found for box in mailboxes.of(recipient) for found in self._covering(box)])
        operators = self._operators
        if own and not (operators and operators.time >= own.time):
            return _corrected(own, mailboxes.name(own.mailbox), score, threshold)
        if operators:
            return _corrected(operators, "the operator", score, threshold)
        junked, rescued, kept = self._sides
        people = mailboxes.people(recipient)
        if agreed(junked, kept.union(rescued), people):
            return _corrected(max(junked.values()), self._names(junked), score, threshold)
        if agreed(rescued, set(junked), people) and score < 2 * threshold:
            return _corrected(max(rescued.values()), self._names(rescued), score, threshold)
        opposed = kept.union(rescued).difference(junked)
        if len(junked) > len(opposed) and score >= _DOUBTFUL * threshold:
            points = _REPORT * threshold * min(len(junked) - len(opposed), QUORUM - 1)
            excerpt = _excerpt(max(junked.values()), self._names(junked))
            return Hit("REPORTED_SPAM", points, "Someone here marked a near copy as spam", excerpt)
        return None

    @cached_property
    def _copy(self) -> Fingerprint | None:
        """None if no correction can cover the message."""
        known, message = self._people.corrections, self._message
        if not (len(known) and known.may_cover(fingerprint.anchors(message))):
            return None
        return fingerprint.unpack(fingerprint.fingerprint(message, self._findings))

    def _covering(self, mailbox: int) -> list[Correction]:
        return self._people.corrections.covering(self._copy, mailbox) if self._copy else []

    @cached_property
    def _operators(self) -> Correction | None:
        return _best(self._covering(OPERATOR))

    @cached_property
    def _sides(self) -> tuple[dict[int, Correction], dict[int, Correction], set[int]]:
        """By person: who junked such mail, who rescued it, and who read and kept it."""
        person = self._people.mailboxes.person
        last = {person(found.mailbox): found for found in sorted(self._covering(SITE))}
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
    when = time.strftime("%Y-%m-%d %H:%M", time.gmtime(min(max(correction.time, 0), _LAST_TIME)))
    return f"by {who} on {when} UTC, message {correction.identity.hex()}"
