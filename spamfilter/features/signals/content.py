"""What the built-in model makes of a message's text."""

from spamfilter.features import builtin_model
from spamfilter.features.signals.footer import before_footer
from spamfilter.message.types import Message

_MODEL = builtin_model.BuiltinModel()
CATEGORIES = _MODEL.categories
# The model's score from which each holds. A text has all that it reaches.
_LEVELS = {
    "text:spam_likely": 0.5,
    "text:spam": 1.0,
    "text:spam_clear": 1.5,
    "text:spam_plain": 2.0,
    "text:spam_certain": 2.5,
}
_HONEST = -1.5  # the score below which a text is plainly honest
# Spam that is written to pass for honest mail. Of other spam, the text alone is evidence.
_IMITATIONS = ("phishing", "fraud/callback")
_WINDOW, _WINDOWS_END = 500, 5000  # characters
KINDS = [f"body:like_{kind}" for kind in builtin_model.HONEST_KINDS]
NAMES = " ".join([*_LEVELS, *KINDS, "text:score", "text:honest", "text:unsolicited"])


def find(message: Message, signals: dict[str, str]) -> builtin_model.Odds:
    """Adds the signals, and returns the odds of CATEGORIES."""
    terms = builtin_model.terms(message.sender.name, message.subject, before_footer(message.text))
    reading = _MODEL.read(terms)
    signals[f"body:like_{reading.honest_kind}"] = ""
    signals["text:score"] = f"{reading.spam:.2f}"
    if reading.spam < _HONEST:
        signals["text:honest"] = reading.category
    elif reached := [name for name, least in _LEVELS.items() if reading.spam >= least]:
        excerpt = (
            f"{reading.category}: {', '.join(_MODEL.telling_words(terms, reading.category, 5))}"
        )
        signals.update(dict.fromkeys(reached, excerpt))
        if not reading.category.startswith(_IMITATIONS):
            signals["text:unsolicited"] = reading.category
    return reading.odds


def has_spam_window(message: Message) -> bool:
    """Whether a stretch of the text plainly reads as spam, whatever has been put before it."""
    name, subject, text = message.sender.name, message.subject, message.text[:_WINDOWS_END]
    windows = (text[at : at + _WINDOW] for at in range(0, len(text), _WINDOW // 2))
    scores = (_MODEL.read(builtin_model.terms(name, subject, each)).spam for each in windows)
    return any(score >= _LEVELS["text:spam_plain"] for score in scores)
