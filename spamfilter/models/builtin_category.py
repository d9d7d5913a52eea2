"""A message's built-in category, from the built-in model, the signs that it shows and its score.

The model gives odds for each category. Each sign multiplies them, as in Naïve Bayes. They and the
score decide between spam and honest mail, and then the category is chosen within that side.
The factors are round guesses from what each sign means, checked with benchmarks.builtin_categories.
"""

import math
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from msgspec import Struct

from spamfilter.categories import is_within
from spamfilter.features.builtin_model import HONEST_KINDS, SPAM_KINDS, Odds
from spamfilter.features.signals.content import CATEGORIES
from spamfilter.message.types import Message


def _spam(factor: float) -> dict[str, float]:
    return dict.fromkeys(SPAM_KINDS, factor)


def _people(factor: float) -> dict[str, float]:
    return {"personal": factor, "discussion": factor}


# For each sign, the factor of each path and all below it. Those in capitals are rules and parts.
_FACTORS: dict[str, dict[str, float]] = {
    # A list marks all that it is sent, so its fields are no sign of honesty. They say that honest
    # mail would be a discussion, which makes a receipt or an offer suspect there.
    "list": {"personal": 0.1, "transactional": 0.05, "marketing": 0.05, "automatic": 0.05},
    "direct": {"discussion": 0.3},
    "answer": _people(8) | _spam(0.3) | {"transactional/support": 8, "automatic/reply": 4},
    "newsletter": _people(0.2) | {"marketing": 3},
    "role": _people(0.3) | {"transactional": 1.5, "marketing": 1.5, "automatic": 1.5},
    "person": {"personal": 2},
    "generated": _people(0.1) | {"transactional": 2, "automatic": 4},
    "replied": _people(0.1) | {"transactional/support": 10, "automatic/reply": 100},
    "calendar": {"personal": 10, "transactional/booking": 5, "marketing/event": 5},
    "BOUNCE_MESSAGE": {"automatic/bounce": 1e6},  # its words are mostly those that it returns
    "__OTHER_REPORT": {"automatic/alert": 1e3, "automatic/reply": 1e3},
    # A shop and its imitator write the same words, so it counts who sent them.
    "__WELL_KEPT": _spam(0.2),
    "formatting:link_to_sender": _spam(0.4),
    "known": _spam(0.3),
    # What the rules found tells one kind of spam from another.
    "__PHISHING_LURE": {"fraud": 0.4, "solicitation": 0.4},
    "__IMPERSONATES": {"fraud": 0.5, "phishing": 2, "solicitation": 0.5},
    "__RISKY_FILE": {"phishing/document": 4},
    "__OFFER": {"phishing": 0.5},
    "ADVANCE_FEE_2": {"fraud": 4},
    "EXTORTION": {"fraud/extortion": 30},
    "CALLBACK_TO_CANCEL": {"fraud/callback": 30},
    "CALLBACK_RECEIPT": {"fraud/callback": 10},
    "IMPOSTOR_REQUEST": {"fraud/business": 30},
    "FAVOUR_FROM_IMPOSTOR": {"fraud/business": 10},
}
_BLOCKED = "USER_IN_BLOCKLIST"
_ROLES = ("__ROLE_ADDRESS", "__ROLE_NAME", "__REMOTE_PICTURE")  # of a firm or a program
# "Re:" alone is an old trick, so an answer has all the marks of one of these.
_ANSWERS = (
    ("__THREADED", "__QUOTES"),
    ("__THREADED", "__REPLY_SUBJECT"),
    ("__PASSED_ON", "__QUOTES", "__PERSON"),
)
MATCHES = frozenset(name for name in _FACTORS if name.isupper() or ":" in name).union(
    ("__LIST", "__BULK", "__UNKNOWN_SENDER", _BLOCKED), _ROLES, *_ANSWERS
)

# The log-odds of spam are those of the text and signs, plus the points above _NEUTRAL. A logistic
# regression on unflagged mail gave both a weight of about 1.
_NEUTRAL = 1.0
_HAM_SCORE = -1.0  # only what the site has learned or set gives so few points, so the text yields
_DOUBT = 0.2  # log-odds. Between this and minus this, the side is unknown
# The share of its side that a top level needs, and the share of that which a child needs.
_TOP_SHARE, _CHILD_SHARE = 0.36, 0.6


def _span(top: str) -> tuple[str, slice]:
    places = [at for at, path in enumerate(CATEGORIES) if is_within(path, top)]
    return top, slice(places[0], places[-1] + 1)


_TOPS = sorted(map(_span, HONEST_KINDS + SPAM_KINDS), key=lambda span: span[1].start)
_STARTS = np.array([span.start for _, span in _TOPS])
_HONEST = len(HONEST_KINDS)  # they come first


class Traits(Struct, frozen=True):
    """What a scan has found that bears on the category."""

    odds: Odds
    matches: frozenset[str] = frozenset()
    submitted: str = ""  # generated or replied, if it says that a program sent it
    calendar: bool = False


def traits(message: Message, odds: Odds, matches: Iterable[str]) -> Traits:
    headers, submitted = message.headers, ""
    if "auto-submitted" in headers:  # RFC 3834, section 5
        value = headers["auto-submitted"].lower()
        submitted = "replied" if "auto-replied" in value else "generated" * ("auto-" in value)
    elif "x-autoreply" in headers or "x-autorespond" in headers:
        submitted = "replied"
    calendar = "text/calendar" in [part.content_type for part in message.parts]
    return Traits(odds, MATCHES.intersection(matches), submitted, calendar)


def category(found: Traits, score: float, flagged: bool) -> str:
    """The deepest path that is likely enough, which may be empty. Flagged mail is never honest."""
    odds = found.odds * _factors(found.matches, found.submitted, found.calendar)
    tops: list[float] = np.add.reduceat(odds, _STARTS).tolist()
    honest, spam = tops[:_HONEST], tops[_HONEST:]
    leaning = math.log(sum(spam)) - math.log(sum(honest))
    if flagged:
        if leaning < 0 and _BLOCKED in found.matches:
            return ""  # unwanted, but no kind of spam
        side = spam
    elif score <= _HAM_SCORE or (leaning := leaning + score - _NEUTRAL) < -_DOUBT:
        side = honest
    elif leaning > _DOUBT:
        side = spam
    else:
        return ""
    best = max(side)
    if best < _TOP_SHARE * sum(side):
        return ""
    top, span = _TOPS[side.index(best) + (side is spam) * _HONEST]
    if found.calendar and top == "personal":
        return "personal/calendar"
    children = odds[span].tolist()
    child = max(children)
    return CATEGORIES[span.start + children.index(child)] if child >= _CHILD_SHARE * best else top


@lru_cache(maxsize=4096)
def _factors(matches: frozenset[str], submitted: str, calendar: bool) -> Odds:
    listed, role = "__LIST" in matches, not matches.isdisjoint(_ROLES)
    signs = {
        "list" if listed else "direct": True,
        "answer": not submitted and any(map(matches.issuperset, _ANSWERS)),
        "newsletter": "__BULK" in matches and not listed,
        "role": role and not listed,
        "person": "__PERSON" in matches and not role,
        "known": "__UNKNOWN_SENDER" not in matches,
        "calendar": calendar,
        submitted: True,
    }
    factors = np.ones(len(CATEGORIES))
    for sign, of_paths in _FACTORS.items():
        if sign in matches or signs.get(sign):
            for ancestor, factor in of_paths.items():
                factors[[is_within(path, ancestor) for path in CATEGORIES]] *= factor
    return factors
