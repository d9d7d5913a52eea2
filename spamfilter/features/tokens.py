"""Text to hashes, with no Python step per token.

The input is lines of words between spaces. A line's first word is its field, and salts the others:
`subject free` and `word free` are two features. These hashes are part of the stored format.
"""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from spamfilter.features.hash_space import Ids

MAX_BYTES = 1 << 16

# Odd numbers with well-mixed bits. Multiplying by one carries every input bit into the top bits,
# which are the ones that make an id.
_GOLDEN = np.array(0x9E3779B1, np.uint32)
_SPREAD = np.array(0x85EBCA6B, np.uint32)

# A word's hash is a polynomial in its bytes, modulo 2^32. Two entries of one running sum give it,
# once their difference is divided by the power at which the word starts.
_BASE = 0xCC9E2D53
_POWERS = np.cumprod(np.full(MAX_BYTES + 2, _BASE, np.uint32), dtype=np.uint32)
_INVERSES = np.cumprod(np.full(MAX_BYTES + 2, pow(_BASE, -1, 1 << 32), np.uint32), dtype=np.uint32)

_SPACE = np.array(32, np.uint8)
_NEWLINE = np.array(10, np.uint8)


class Tokens(Struct, frozen=True):
    text: bytes
    starts: NDArray[np.intp]  # the place in `text` of the byte before each word
    hashes: Ids

    def name(self, index: int) -> str:
        """A word as `field:word`, or a field alone."""
        text, start = self.text, self.starts.item(index) + 1
        line = text.rfind(10, 0, start) + 1
        name = text[line : line + 60].split(None, 1)[0]
        if start != line:
            name += b":" + text[start : start + 60].split(None, 1)[0]
        return name.decode("utf-8", "ignore")


def tokenise(lines: bytes) -> Tokens:
    """Hashes the words in the first MAX_BYTES of `lines`."""
    text = b"\n%b\n" % lines[:MAX_BYTES]
    data = np.frombuffer(text, np.uint8)
    inside = data > _SPACE
    edges = (inside[1:] != inside[:-1]).nonzero()[0]
    starts = edges[::2]
    sums = np.add.accumulate(data * _POWERS[: len(data)], dtype=np.uint32).take(edges)
    words = sums[1::2] - sums[::2]
    if len(words):
        words *= _INVERSES.take(starts)
        firsts = starts.searchsorted((data == _NEWLINE).nonzero()[0])
        fields = words.take(firsts[:-1], mode="clip")
        words += (fields * _SPREAD).repeat(firsts[1:] - firsts[:-1])
    return Tokens(text, starts, words)


def pairs(hashes: Ids) -> Ids:
    """One hash for each two neighbours."""
    return hashes[:-1] * _GOLDEN + hashes[1:]


def grams(text: bytes) -> Ids:
    """One hash for every run of four bytes."""
    runs: Ids = np.ndarray((max(len(text) - 3, 0),), "<u4", text, strides=(1,))
    return runs * _GOLDEN
