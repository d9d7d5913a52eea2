"""How well scores rank one class above another."""

import numpy as np

from spamfilter.models.blocks import Floats


def share_below(scores: Floats, others: Floats) -> Floats:
    """For each of `scores`, the share of `others` that is lower. A tie counts half.

    With ham's scores against spam's, the mean is the area above the ROC curve (1-ROCA).
    """
    ordered = np.sort(others)
    places = ordered.searchsorted(scores) + ordered.searchsorted(scores, "right")
    return places / (2.0 * len(ordered))
