"""How far each model is believed, by what the site has learned.

A site whose ham is all technical talk teaches its models that prices and HTML mean spam. So they
are held back on a firm's own mail and on brief notes, until they have seen their like. The built-in
model's rules fade as the site learns, and its score becomes one more opinion beside the others.

The figures were chosen with benchmarks.accuracy and benchmarks.first_day.
"""

from collections.abc import Container, Mapping, Sequence

import numpy as np
from msgspec import Struct

from spamfilter.features.extract import signal_ids
from spamfilter.features.hash_space import Ids
from spamfilter.models.bernoulli import Bernoulli
from spamfilter.verdict import Hit

# In rules/text.yaml.
BUILTIN_RULES = frozenset({"TEXT_SPAM_LIKELY", "TEXT_SPAM", "TEXT_SPAM_PLAIN"})
_LOOKS_HONEST = "__LOOKS_HONEST"
# In rules/experience.yaml.
_MAY_BE_A_FIRMS, _BRIEF_NOTE = "__MAY_BE_A_FIRMS", "__BRIEF_NOTE"
_LEANS_SPAM, _LEANS_HAM = "TEXT_LEANS_SPAM", "TEXT_LEANS_HAM"

_HALF_SHARE = 100  # with so many ham and spam each, the built-in model's rules have half the points
# Its scores at which a text leans neither way, and fully. Most ham scores far below 0.
_NEUTRAL, _FULLY_HAM, _FULLY_SPAM = -0.5, -0.75, 1.0
_TEXT_TESTS = BUILTIN_RULES | {_LEANS_SPAM}
_MOST_EXCUSED = 0.5  # of their points; a guess. The best senders' accounts are broken into as well

# Of the models' points for unfamiliar mail, so many always stand.
_SURE_POINTS = 1.5
# The rest count more and more as the known share of its header features rises by _RISE from
# _UNKNOWN. Mail that also looks honest has to be better known, by the same step.
_UNKNOWN, _RISE = 0.6, 0.1
_SLACK = 25  # unknown features are added, since a bare header is familiar without being known
_ENOUGH_COMMERCIAL = 2000  # receipts and offers learned as ham, with which all points count
_COMMERCIAL_IDS = signal_ids(["body:like_transactional", "body:like_marketing"])
_SUSPECT = 2.5  # points from the rules. With two more, all of the models' points count


class Appearance(Struct, frozen=True):
    """What a message looks like to a filter that has learned nothing."""

    text_score: float  # the built-in model's
    leaning: Hit | None  # with the points that it has if the site's models are fully trusted
    may_be_honest: bool
    looks_honest: bool


def appearance(
    signals: Mapping[str, str], matches: Container[str], graded: Sequence[Hit]
) -> Appearance:
    """`graded` are the TEXT_LEANS rules that match, with their full points."""
    score, leans = float(signals["text:score"]), None
    name, full = (_LEANS_SPAM, _FULLY_SPAM) if score > _NEUTRAL else (_LEANS_HAM, _FULLY_HAM)
    for hit in graded:
        if hit.name == name and score != _NEUTRAL:
            leans = _scaled(hit, min((score - _NEUTRAL) / (full - _NEUTRAL), 1))
    # Unlike `matches`, `signals` cover the body and the files' text together.
    brief_note = score < _NEUTRAL and _BRIEF_NOTE in matches and "body:short" in signals
    may_be_honest = brief_note or _MAY_BE_A_FIRMS in matches
    return Appearance(score, leans, may_be_honest, _LOOKS_HONEST in matches)


def builtin_share(ham: int, spam: int) -> float:
    """How much of their points the built-in model's rules keep after so many learned messages."""
    return _HALF_SHARE / (_HALF_SHARE + min(ham, spam))


def leaning(looks: Appearance, trust: float) -> Hit | None:
    """The built-in model's opinion, once the site's models have the `trust` to contradict it."""
    return looks.leaning and _scaled(looks.leaning, trust)


def discount(
    looks: Appearance, bayes: Bernoulli, header: Ids, points: float, others: float
) -> Hit | None:
    """Takes back the part of the models' `points` that they lack the experience for.

    `header` are the message's header features, and `others` the points of all other tests.
    """
    if not looks.may_be_honest or points <= _SURE_POINTS:
        return None
    known = np.count_nonzero(bayes.counts.take(header, 0).any(1)) / (len(header) + _SLACK)
    belief = (
        max((known - _UNKNOWN) / _RISE - looks.looks_honest, 0)
        + sum(bayes.counts[_COMMERCIAL_IDS, 0].tolist()) / _ENOUGH_COMMERCIAL
        + max(others - _SUSPECT, 0) / 2
    )
    if belief >= 1:
        return None
    excess = (1 - float(belief)) * (points - _SURE_POINTS)
    return Hit("UNFAMILIAR_HAM", -excess, "The models have learned little good mail like this")


def text_points(hits: Sequence[Hit]) -> float:
    """Those that the built-in model gave for spam."""
    return sum([hit.points for hit in hits if hit.name in _TEXT_TESTS])


def excuse(points: float, regard: float) -> list[Hit]:
    """Takes back some of the text's `points` for a sender whose `regard` here is above 0."""
    if regard <= 0:
        return []
    description = "The text counts for less, as people here keep this sender's mail"
    return [Hit("TEXT_FROM_KNOWN_SENDER", -_MOST_EXCUSED * regard * points, description)]


def _scaled(hit: Hit, share: float) -> Hit:
    return Hit(hit.name, share * hit.points, hit.description)
