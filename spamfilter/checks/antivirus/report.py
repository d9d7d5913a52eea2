"""What the virus check says of a message, and what that does to a recipient's decision."""

import math

from msgspec import Struct, structs

from spamfilter.facts import Facts
from spamfilter.features.builtin_model import HONEST_KINDS
from spamfilter.headers import Fields
from spamfilter.policy import Action, Decision, RecipientPolicy
from spamfilter.verdict import Hit, Verdict

DEFERRAL = b"451 4.7.1 The message could not be checked for viruses, try again later"
FIELD = "X-Spam-Virus"
POINTS = 1000.0  # as for GTUBE


class Report(Struct, frozen=True):
    """All text but a hit's excerpt is plain ASCII, and none of it is the sender's."""

    hits: tuple[Hit, ...] = ()  # of 0 points or POINTS
    status: str = ""  # the value of FIELD; empty for mail that was cleared
    danger: str = ""  # why it is spam for everyone, such as the name of the virus
    refusal: bytes = b""  # the reply, if it is to be refused while the sender is connected
    failure: str = ""  # why it must be deferred
    hold: bool = False  # whether it goes into the quarantine, whatever a recipient's settings

    @property
    def fields(self) -> Fields:
        return ((FIELD, self.status),) if self.status else ()

    def joined(self, other: "Report") -> "Report":
        """Both reports as one. Where each has a text, this one's counts."""
        return Report(
            self.hits + other.hits,
            self.status or other.status,
            self.danger or other.danger,
            self.refusal or other.refusal,
            self.failure or other.failure,
            self.hold or other.hold,
        )

    def decide(
        self, policy: RecipientPolicy, facts: Facts, verdict: Verdict, may_reject: bool
    ) -> Decision:
        """`policy.decide`, with our tests added last, so that nothing can take from them."""
        if not self.hits:
            return policy.decide(facts, verdict, may_reject)
        decision = policy.decide(facts, self._added_to(verdict), may_reject)
        if self.refusal and may_reject:
            decision = decision._replace(action=Action.REJECT, reply=self.refusal)
        return decision._replace(virus=self.danger, hold=decision.hold or self.hold)

    def _added_to(self, verdict: Verdict) -> Verdict:
        """Dangerous mail scores POINTS at least, and no threshold counts as higher than that."""
        hits, score, threshold = list(verdict.hits), verdict.score, verdict.threshold
        for hit in self.hits:
            if hit.points:
                hit = structs.replace(hit, points=hit.points + max(0, math.ceil(-score)))
                threshold = min(threshold, POINTS)
            hits.append(hit)
            score += hit.points
        # Or a rule that files invoices could file a virus among them.
        untrue = HONEST_KINDS if score >= threshold else ()
        kept = tuple(path for path in verdict.categories if path.partition("/")[0] not in untrue)
        return Verdict(score, threshold, tuple(hits), verdict.clues, categories=kept)


CLEAR = Report()
