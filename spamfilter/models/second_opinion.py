"""When a message is in doubt, and the points that the encoder's reading then gives it.

The encoder compares a text with the project's examples, which give way to the site's models as the
built-in model does, and with the site's own lessons, which do not.
"""

from collections.abc import Container

from spamfilter.facts import EncoderReading
from spamfilter.models import experience
from spamfilter.models.ensemble import Model
from spamfilter.verdict import Hit

# In rules/encoder.yaml and rules/text.yaml.
_STRANGER, _UNSURE, _DECEIT = "__ENCODER_COUNTS", "__ENCODER_UNSURE", "__TEXT_DECEIT"

# The figures were chosen with benchmarks.encoder, without list-erofs and scams.
_LEAST_READING, _POINTS_PER_UNIT, _MOST = 0.25, 6.0, 5.5
_MOST_EXCUSED = 0.5  # of the points, for a sender with a good history, as for the built-in model
# Spam that is written to pass for an honest notice. Without a sign of deceit it gets fewer points.
_IMITATIONS, _MOST_FOR_IMITATION = ("phishing", "fraud/callback"), 3.0
# A lesson counts from this cosine on, and by how much nearer it is than any of the other class.
_LEAST_LIKENESS, _POINTS_PER_COSINE, _MOST_BY_LESSONS = 0.45, 12.0, 2.5


def parts_of(matches: Container[str]) -> frozenset[str]:
    """What a reading's points will depend on, of all rules and parts that match."""
    return frozenset([name for name in (_STRANGER, _UNSURE, _DECEIT) if name in matches])


def is_in_doubt(parts: frozenset[str], model: Model, shortfall: float) -> bool:
    """Whether a reading could change a verdict that is `shortfall` points below the threshold."""
    by_lessons = _MOST_BY_LESSONS if model.neighbours else 0.0
    if shortfall <= 0:
        return -shortfall < by_lessons
    return _STRANGER in parts and shortfall <= by_lessons + _MOST * _share(parts, model)


def hits(
    reading: EncoderReading, parts: frozenset[str], model: Model, text_score: float, regard: float
) -> list[Hit]:
    """`text_score` is the built-in model's, and `regard` is up to 1 for a sender known here."""
    found, points = [], 0.0
    # The two models make different mistakes, so each can talk the other down.
    strength = (reading.spam - _LEAST_READING) * _POINTS_PER_UNIT + text_score
    if reading.spam > 0 and strength > 0 and (share := _share(parts, model)):
        share *= 1 - _MOST_EXCUSED * max(regard, 0)
        plain = _DECEIT in parts or not reading.category.startswith(_IMITATIONS)
        points = share * min(strength, _MOST if plain else _MOST_FOR_IMITATION)
        description = "The text means much the same as known kinds of spam"
        found.append(Hit("ENCODER_SPAM", points, description, reading.category))
    ham, spam = (max(x, _LEAST_LIKENESS) for x in model.neighbours.nearest(reading.signature))
    weight = min(abs(spam - ham) * _POINTS_PER_COSINE / _MOST_BY_LESSONS, 1)
    if spam > ham and _STRANGER in parts:
        description = "The text means much the same as spam that was learned here"
        found.append(Hit("ENCODER_LEARNED_SPAM", weight * _MOST_BY_LESSONS, description))
    elif ham > spam:  # the site's word outweighs the examples'
        description = "The text means much the same as good mail that was learned here"
        found.append(Hit("ENCODER_LEARNED_HAM", -weight * (points + _MOST_BY_LESSONS), description))
    return found


def _share(parts: frozenset[str], model: Model) -> float:
    """How much the examples count."""
    return experience.builtin_share(*model.bayes.messages.tolist()) if _UNSURE in parts else 0.0
