"""A bounce is flagged on evidence alone: it returns spam, or a forgery of our name.

Its own form says nothing, though the site's models may have learned otherwise from backscatter.
"""

from typing import NamedTuple

from spamfilter.features.backscatter import forgery
from spamfilter.features.signals.content import has_spam_window
from spamfilter.message.types import Message
from spamfilter.verdict import Hit, Verdict

RULE = "BOUNCE_MESSAGE"  # in rules/bounces.yaml

_MARGIN = 1.0  # points from the threshold, either way
_MOST = 15.0  # so that neither an allow list nor a threshold that means "never" is overcome
_SUSPECT = 3.0  # points from the rules


class Notice(NamedTuple):
    """What the bounce shows, apart from the score of the message that it returns."""

    plain: bool  # a mail system's words, and no lure that is dressed as a bounce
    forged_by: str


def notice(bounce: Message, own: Message, points: float, returned: Message | None) -> Notice:
    """`own` is the bounce without `returned`, and `points` are what the rules give it."""
    files = any(
        not each.content_type.startswith(("message/", "image/")) for each in own.attachments
    )
    plain = points < _SUSPECT and not (files or own.limits or has_spam_window(own))
    return Notice(plain, forgery(bounce, returned) if returned else "")


def hit(found: Notice, returned: Verdict | None, hits: list[Hit], threshold: float) -> Hit | None:
    """Takes the score, which is that of `hits`, to the side of the threshold where it belongs."""
    lacking = threshold - sum([each.points for each in hits])
    points = max(lacking + _MARGIN, 0.0) if lacking < _MOST else 0.0
    if returned and returned.spam:
        worst = max(returned.hits, key=lambda each: each.points)
        excerpt = f"{returned.score:.1f} points, most for {worst.name}"
        return Hit("BOUNCE_OF_SPAM", points, "Returns a message that is spam", excerpt)
    if found.forged_by:
        description = "Returns a message that a stranger sent in your name"
        return Hit("BOUNCE_OF_FORGERY", points, description, found.forged_by)
    # A test that flags by itself, such as the block list, is the operator's will.
    if (
        found.plain
        and lacking <= 0
        and all(each.points < threshold for each in hits if _is_rule(each))
    ):
        return Hit("BOUNCE_IN_DOUBT", lacking - _MARGIN, "Nothing shows that this bounce is false")
    return None


def _is_rule(hit: Hit) -> bool:
    return not hit.name.startswith(("BAYES_", "SVM_", "SPAM_PASSAGE"))
