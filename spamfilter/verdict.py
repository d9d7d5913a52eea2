"""The result of a scan, with its reasons."""

from msgspec import Struct

_DMARC_FAILURES = frozenset(("DMARC_REJECT", "DMARC_QUAR", "DMARC_FORGED", "DMARC_FORWARDED"))
# With those of which a DMARC failure consists.
_FAILURES = _DMARC_FAILURES.union(
    ("SPF_FAIL", "SPF_SOFTFAIL", "SPF_HELO_FAIL", "SPF_HELO_SOFTFAIL", "DKIM_INVALID")
)
# Their excerpts say who corrected which message and when, and hold no text of any mail.
CORRECTION_TESTS = (
    *("CORRECTED_HAM", "CORRECTED_SPAM", "REPORTED_SPAM"),
    *("SENDER_JUNKED", "SENDER_RESCUED", "TASTE_HAM", "TASTE_SPAM"),
)


class Hit(Struct, frozen=True):
    """A named test that applies to the message."""

    name: str
    points: float
    description: str
    excerpt: str = ""  # what it matched: a short piece of the mail, so never trusted


class Clue(Struct, frozen=True):
    """A feature that moved the models' score. A positive weight speaks for spam."""

    name: str
    weight: float


class Verdict(Struct, frozen=True):
    """The points of `hits` add up to `score`."""

    score: float
    threshold: float
    hits: tuple[Hit, ...]
    clues: tuple[Clue, ...] = ()
    in_doubt: bool = False  # it lacks the encoder's reading, which could change it
    categories: tuple[str, ...] = ()  # paths: the built-in one, then the site's own

    @property
    def spam(self) -> bool:
        return self.score >= self.threshold

    @property
    def action_score(self) -> float:
        """The score that counts for refusing a message or holding it in the quarantine.

        Good mail fails DMARC too, so mail that does must be spam without that, or this is 0.
        """
        if not any(hit.name in _DMARC_FAILURES for hit in self.hits):
            return self.score
        rest = self.score - sum(hit.points for hit in self.hits if hit.name in _FAILURES)
        return rest if rest >= self.threshold else 0.0
