"""A bounce is flagged on evidence alone: it returns spam, or a forgery of our name.

Its own form says nothing, though the site's models may have learned otherwise from backscatter.
"""

import re
from typing import NamedTuple

from spamfilter.features.backscatter import forgery
from spamfilter.features.signals.brands import owner_of
from spamfilter.features.signals.content import has_spam_window
from spamfilter.features.signals.host_kinds import is_free_hosting
from spamfilter.message.types import Message
from spamfilter.verdict import Hit, Verdict

RULE = "BOUNCE_MESSAGE"  # in rules/bounces.yaml

_MARGIN = 1.0  # points from the threshold, either way
_MOST = 15.0  # so that neither an allow list nor a threshold that means "never" is overcome
_SOME, _SUSPECT = 0.5, 3.5  # points from the rules
_HARMLESS = ("message/", "text/rfc822-headers", "image/png", "image/gif", "image/jpeg")
_MAIL_SYSTEM = re.compile("daemon|post_?master|exchange|no.?reply|bounce|mailer")
_MODELS = ("BAYES_", "SVM_", "SPAM_PASSAGE")


class Notice(NamedTuple):
    """What the bounce shows, apart from the score of the message that it returns."""

    plain: bool  # a mail system's words, and no lure that is dressed as a bounce
    files: bool  # which the score of the returned message leaves out
    forged_by: str


def notice(bounce: Message, own: Message, points: float, returned: Message | None) -> Notice:
    """`own` is the bounce without `returned`, and `points` are what the rules give it."""
    sender = own.sender
    plain = (
        points < _SUSPECT
        and bool(not sender.host or _MAIL_SYSTEM.search(sender.address[:100].partition("@")[0]))
        and not (_has_files(own) or _leads_to_a_stranger(own) or own.limits)
        and not has_spam_window(own)
    )
    return Notice(plain, _has_files(bounce), forgery(bounce, returned) if returned else "")


def _leads_to_a_stranger(own: Message) -> bool:
    """By a button. Large providers link to their help pages, and other notices are plain text."""
    return any(
        is_free_hosting(link.host)
        or not (link.domain == own.sender.domain or owner_of(link.domain))
        for link in own.links
        if link.host and link.source in ("anchor", "form")
    )


def _has_files(message: Message) -> bool:
    return any(not each.content_type.startswith(_HARMLESS) for each in message.attachments)


def _is_evidence(returned: Verdict, flagged: bool) -> bool:
    """The models have learned from incoming mail alone, so rules must agree with them.

    Fewer points will do if the bounce is `flagged` as a whole too.
    """
    rules = sum([each.points for each in returned.hits if not each.name.startswith(_MODELS)])
    return returned.spam and rules >= (_SOME if flagged else _SUSPECT)


def hit(found: Notice, returned: Verdict | None, hits: list[Hit], threshold: float) -> Hit | None:
    """Takes the score, which is that of `hits`, to the side of the threshold where it belongs."""
    lacking = threshold - sum([each.points for each in hits])
    points = max(lacking + _MARGIN, 0.0) if lacking < _MOST else 0.0
    if returned and _is_evidence(returned, flagged=lacking <= 0):
        worst = max(returned.hits, key=lambda each: each.points)
        excerpt = f"{returned.score:.1f} points, most for {worst.name}"
        return Hit("BOUNCE_OF_SPAM", points, "Returns a message that is spam", excerpt)
    if found.forged_by:
        description = "Returns a message that a stranger sent in your name"
        return Hit("BOUNCE_OF_FORGERY", points, description, found.forged_by)
    if lacking > 0 or found.files or not found.plain:
        return None
    # A rule that flags by itself, such as the block list, is the operator's will.
    if any(each.points >= threshold and not each.name.startswith(_MODELS) for each in hits):
        return None
    return Hit("BOUNCE_IN_DOUBT", lacking - _MARGIN, "Nothing shows that this bounce is false")
