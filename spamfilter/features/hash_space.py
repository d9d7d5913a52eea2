"""The hashed feature space. It is part of the stored format and the same on every site."""

from itertools import accumulate
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Ids: TypeAlias = NDArray[np.uint32]

# Raised whenever extraction changes what it finds. The space stays, so older samples stay usable.
VERSION = 1

# The space is cut into blocks, each 2^bits wide, so one sorted array holds all of a message's
# features. The first three are the named groups. The last two hold byte 4-grams and word pairs,
# which only the SVM reads. A message with too many features loses those of the last block.
BLOCK_BITS = (19, 14, 19, 18, 18)
BOUNDS = tuple(accumulate((1 << bits for bits in BLOCK_BITS), initial=0))
NAMED_SIZE, SIZE = BOUNDS[3], BOUNDS[5]

GROUPS = {
    "header": range(BOUNDS[0], BOUNDS[1]),
    "formatting": range(BOUNDS[1], BOUNDS[2]),
    "body": range(BOUNDS[2], NAMED_SIZE),
    "sequence": range(NAMED_SIZE, SIZE),
}
