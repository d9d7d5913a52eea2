"""What the built-in model makes of a message's text."""

from spamfilter.features import builtin_model
from spamfilter.features.signals.footer import before_footer
from spamfilter.message.types import Message

_MODEL = builtin_model.BuiltinModel()
# The model's score from which each holds. A text has all that it reaches.
_LEVELS = {"text:spam_likely": 0.5, "text:spam": 1.0, "text:spam_plain": 2.0}
_HONEST = -1.5  # the score below which a text is plainly honest
# Spam that is written to pass for honest mail. Of other spam, the text alone is evidence.
_IMITATIONS = ("phishing", "fraud/callback")
KINDS = [f"body:like_{kind}" for kind in builtin_model.HONEST_KINDS]
NAMES = " ".join([*_LEVELS, *KINDS, "text:honest", "text:unsolicited"])


def find(message: Message, signals: dict[str, str]) -> None:
    terms = builtin_model.terms(message.sender.name, message.subject, before_footer(message.text))
    reading = _MODEL.read(terms)
    signals[f"body:like_{reading.honest_kind}"] = ""
    if reading.spam < _HONEST:
        signals["text:honest"] = reading.category
    elif reached := [name for name, least in _LEVELS.items() if reading.spam >= least]:
        excerpt = f"{reading.category}: {', '.join(_MODEL.spam_words(terms, 5))}"
        signals.update(dict.fromkeys(reached, excerpt))
        if not reading.category.startswith(builtin_model.HONEST_KINDS + _IMITATIONS):
            signals["text:unsolicited"] = reading.category
