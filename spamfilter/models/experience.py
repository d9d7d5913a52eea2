"""How far the site's own models are believed, by what they have learned.

They take over from the built-in model as they learn. But a site whose ham is all technical talk
teaches them that prices and HTML mean spam, so they are held back on honest-looking mail of a kind
that they have hardly seen as ham. The kind of each learned message is one of its features, and the
Bernoulli model's counts therefore say how much ham of each kind there has been.
"""

from spamfilter.features.extract import signal_ids
from spamfilter.features.hash_space import Ids
from spamfilter.features.signals.content import KINDS
from spamfilter.models.bernoulli import Bernoulli
from spamfilter.verdict import Hit

# In rules/text.yaml.
BUILTIN_RULES = frozenset({"TEXT_SPAM_LIKELY", "TEXT_SPAM", "TEXT_SPAM_PLAIN"})
LOOKS_HONEST = "__LOOKS_HONEST"

_HALF_SHARE = 100  # with so many ham and spam each, the built-in model has half its points
# The models may give so many points, and one more for every so many ham of the kind. Both figures
# were chosen with benchmarks.first_day.
_LEAST_LIMIT, _HAM_PER_POINT = 2.0, 250
_KIND_IDS = signal_ids(KINDS)


def builtin_share(ham: int, spam: int) -> float:
    """How much of its points the built-in model keeps after so many learned messages."""
    return _HALF_SHARE / (_HALF_SHARE + min(ham, spam))


def discount(bayes: Bernoulli, ids: Ids, points: float) -> Hit | None:
    """Takes back what the models' `points` have above the limit for the message's kind."""
    if points <= _LEAST_LIMIT:
        return None
    by_kind = bayes.counts[_KIND_IDS, 0]
    own = ids.take(ids.searchsorted(_KIND_IDS), mode="clip") == _KIND_IDS
    # Ham that was learned without a kind, or whose kind a selection left out, counts for all alike.
    unsorted = max(int(bayes.messages[0]) - int(by_kind.sum()), 0) / len(KINDS)
    excess = points - _LEAST_LIMIT - (int(by_kind[own].sum()) + unsorted) / _HAM_PER_POINT
    if excess <= 0:
        return None
    return Hit("UNFAMILIAR_HAM", -excess, "The models have learned little good mail of this kind")
