"""What the pipeline hands back to the interface that gave it a message."""

from typing import TYPE_CHECKING, Any

from msgspec import Struct

from spamfilter import headers
from spamfilter.checks.antivirus.report import CLEAR, Report
from spamfilter.facts import Envelope, Facts
from spamfilter.message.types import Message
from spamfilter.policy import SITE, Action, Decision
from spamfilter.scan import Evidence
from spamfilter.verdict import Verdict

if TYPE_CHECKING:
    from spamfilter.store.history.recorder import ScanKey

SKIPPED = "authenticated"  # the `failure` of a submission that the policy lets pass
OWN_MAIL = "quarantine"  # and that of a release or a digest, which passes too


class ScanOutcome(Struct):
    """What became of one message. Without a verdict it is unscanned, and `failure` says why."""

    raw: bytes
    envelope: Envelope
    via: str  # the interface, such as smtp
    threshold: float
    message: Message | None = None
    facts: Facts | None = None
    verdict: Verdict | None = None
    failure: str = ""
    virus_report: Report = CLEAR
    fields: headers.Fields = ()
    seconds: float = 0.0  # spent on parsing, lookups and scoring
    subject_tag: str = ""  # to be put before the subject, as it is to be written
    action: Action = Action.DELIVER
    reply: bytes = b""  # the SMTP reply that goes with REJECT or DEFER
    decisions: dict[str, Decision] = {}  # by recipient; the fields above are for one copy to all
    # Where recipients can have copies of their own, and these differ: each copy, after its
    # recipients' places in the envelope.
    copies: "list[tuple[list[int], ScanOutcome]]" = []
    further: bool = False  # whether another copy of the message came first
    addressees: tuple[str, ...] = ()  # who this copy is for, if the message may have others
    recorded: "ScanKey | None" = None  # its place in the history
    evidence: Evidence | None = None  # until the history has taken its sample

    @property
    def stamped(self) -> bytes:
        """The message to hand on. Each use makes it anew."""
        return headers.stamp(self.raw, self.fields, self.subject_tag)

    @property
    def stamped_in_two(self) -> tuple[bytes, memoryview]:
        """Its header and its body, which is not copied."""
        return headers.stamp_in_two(self.raw, self.fields, self.subject_tag)

    @property
    def categories(self) -> tuple[str, ...]:
        return self.verdict.categories if self.verdict else ()

    @property
    def reject(self) -> bool:
        """Whether to refuse it as a whole, if the sender is still connected."""
        return self.action is Action.REJECT

    @property
    def hold(self) -> bool:
        """Whether any recipient wants it in the quarantine."""
        return any(decision.hold for to, decision in self.decisions.items() if to not in (SITE, ""))

    @property
    def deferral(self) -> str:
        """Why the client must try again later, without SMTP's codes. Empty if it need not."""
        return self.reply.decode().split(" ", 2)[2] if self.action is Action.DEFER else ""

    @property
    def label(self) -> str:
        if self.verdict is None and self.action is Action.DEFER:
            return "deferred"
        if self.verdict is None:
            return "skipped" if self.failure in (SKIPPED, OWN_MAIL) else "unscanned"
        return "spam" if self.verdict.spam else "ham"

    def summary(self) -> dict[str, Any]:
        """The verdict as plain values, for JSON. The points are unrounded."""
        verdict = self.verdict
        return {
            "score": verdict.score if verdict else None,
            "threshold": self.threshold,
            "spam": bool(verdict and verdict.spam),
            "tests": [
                {"name": hit.name, "points": hit.points, "description": hit.description}
                for hit in (verdict.hits if verdict else ())
            ],
            "categories": list(self.categories),
        } | ({"unscanned": self.failure} if self.failure else {})

    def answer(self) -> dict[str, Any]:
        """`summary`, and what a caller that delivers the message itself is to do with it."""
        return {
            **self.summary(),
            "reject": self.reject,
            "subject_tag": self.subject_tag,
            "headers": self.fields,
        }
