"""Short stretches of a message's text, each as the features of a message of its own.

Innocent text added to a spam waters down the whole, but not the stretch that does the selling.
"""

from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from spamfilter.features import hash_space, words
from spamfilter.features.extract import distinct, placed
from spamfilter.features.groups import TEXT_FIELD
from spamfilter.features.hash_space import Ids
from spamfilter.features.tokens import grams, pairs, tokenise
from spamfilter.message.types import Message

LENGTH, MOST = 250, 5  # characters in a window, and windows in a message
# A run's number goes above an id's bits, so that one sort orders both.
_ID_BITS = np.uint32(hash_space.SIZE.bit_length())
_ID_MASK = np.uint32((1 << _ID_BITS) - 1)


class Windows(NamedTuple):
    """All in one array, since five small passes over the models cost five times one large one."""

    ids: Ids  # in sorted runs: the words of each window, and then the sequences of each
    runs: Ids  # the number of the run that each id is in
    number: int  # of windows


def text_windows(message: Message) -> Windows | None:
    """Spread evenly from the very start to the very end. A short text has none."""
    text = message.text.strip()
    count = min(len(text) // LENGTH, MOST)
    if count < 2:
        return None
    starts = [(len(text) - LENGTH) * number // (count - 1) for number in range(count)]
    texts = [text[start : start + LENGTH] for start in starts]
    lines = [TEXT_FIELD + words.prose(f"{message.subject[:300]} {text}") for text in texts]
    tokens = tokenise(b"".join(lines))
    cuts = tokens.starts.searchsorted([*accumulate(map(len, lines), initial=0)]).tolist()
    named = [tokens.hashes[start:end] for start, end in pairwise(cuts)]
    hashes = [*named, *[grams(text.encode(errors="ignore")) for text in texts], *map(pairs, named)]
    runs = np.array([*range(2 * count), *range(count, 2 * count)], np.uint32) << _ID_BITS
    keys = distinct(placed(hashes, (0, 0, cuts[-1], 0)) | runs.repeat([*map(len, hashes)]))
    return Windows(keys & _ID_MASK, keys >> _ID_BITS, count)
