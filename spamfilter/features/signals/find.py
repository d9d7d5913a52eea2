"""Named facts about a message that no pattern can express. Rules and models both read them."""

from spamfilter.features.builtin_model import Odds
from spamfilter.features.signals import (
    attachments,
    content,
    files,
    links,
    received,
    sender,
    structure,
    text,
)
from spamfilter.message.limits import DEFECTS, LIMITS
from spamfilter.message.types import Message

_THEMES = (sender, received, structure, links, attachments, text)

NAMES: frozenset[str] = frozenset(
    [name for theme in (*_THEMES, content, files) for name in theme.NAMES.split()]
    + [f"defect:{name}" for name in DEFECTS]
    + [f"limit:{name}" for name in LIMITS]
)


def find_signals(message: Message) -> dict[str, str]:
    """Each signal that the message shows, with a short excerpt or an empty string.

    The result is the same at the proxy and after delivery.
    """
    return signals_and_odds(message)[0]


def signals_and_odds(message: Message) -> tuple[dict[str, str], Odds]:
    """`find_signals`, with the built-in model's odds for each category."""
    signals: dict[str, str] = {}
    for theme in _THEMES:
        theme.find(message, signals)
    odds = content.find(message, signals)
    if message.opened:
        files.find(message, signals)
    for name in sorted(message.defects):
        signals[f"defect:{name}"] = ""
    for name in sorted(message.limits):
        signals[f"limit:{name}"] = ""
    return signals, odds
