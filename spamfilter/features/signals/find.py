"""Named facts about a message that no pattern can express. Rules and models both read them."""

from spamfilter.features.signals import attachments, links, received, sender, structure, text
from spamfilter.message.limits import DEFECTS, LIMITS
from spamfilter.message.types import Message

_THEMES = (sender, received, structure, links, attachments, text)

NAMES: frozenset[str] = frozenset(
    [name for theme in _THEMES for name in theme.NAMES.split()]
    + [f"defect:{name}" for name in DEFECTS]
    + [f"limit:{name}" for name in LIMITS]
)


def find_signals(message: Message) -> dict[str, str]:
    """Each sign that the message shows, with a short excerpt or an empty string.

    The result is the same at the proxy and after delivery.
    """
    signs: dict[str, str] = {}
    for theme in _THEMES:
        theme.find(message, signs)
    for name in sorted(message.defects):
        signs[f"defect:{name}"] = ""
    for name in sorted(message.limits):
        signs[f"limit:{name}"] = ""
    return signs
