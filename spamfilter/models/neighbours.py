"""The site's latest lessons as the encoder saw them, and how near a message comes to them.

Of a lesson's vector only the signs are kept. They say roughly what it was about, and not its words.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

KEPT = 2000  # of each class
_BITS = 384
_SIGNATURE = np.dtype([("encoder", "<u8"), ("signs", "<u8", _BITS // 64)])
_LESSON = np.dtype([("key", "<u8"), ("spam", "<u8"), ("signature", _SIGNATURE)])


def signature(encoder_id: bytes, vector: NDArray[Any]) -> bytes:
    """`encoder_id` has 8 bytes. Only signatures from the same encoder are compared."""
    return encoder_id + np.packbits(np.resize(vector, _BITS) > 0).tobytes()


class Neighbours:
    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        """The arrays are neither copied nor ever written to."""
        self._lessons = arrays.get("lessons", np.empty(0, np.uint8)).view(_LESSON)

    def __len__(self) -> int:
        return len(self._lessons)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"lessons": self._lessons.view(np.uint8)} if self else {}

    def learn(self, key: int, spam: bool, signed: bytes) -> None:
        if len(signed) != _SIGNATURE.itemsize:
            return
        lessons = self._lessons
        if len(same := np.flatnonzero(lessons["spam"] == spam)) >= KEPT:
            lessons = np.delete(lessons, same[0])
        new = (key, spam, np.frombuffer(signed, _SIGNATURE)[0])
        self._lessons = np.append(lessons, np.array([new], _LESSON))

    def unlearn(self, key: int) -> None:
        if self:
            self._lessons = self._lessons[self._lessons["key"] != key]

    def nearest(self, signed: bytes) -> tuple[float, float]:
        """The cosine to the nearest ham and to the nearest spam, or 0 where there is none."""
        if len(signed) != _SIGNATURE.itemsize:
            return 0.0, 0.0
        own, theirs = np.frombuffer(signed, _SIGNATURE)[0], self._lessons["signature"]
        apart = np.bitwise_count(theirs["signs"] ^ own["signs"]).sum(1)
        comparable, spam = theirs["encoder"] == own["encoder"], self._lessons["spam"] == 1
        ham_bits, spam_bits = (
            apart.min(where=comparable & side, initial=_BITS // 2) for side in (~spam, spam)
        )
        # The share of signs that differ is the angle between two vectors, as a share of 180°.
        return math.cos(math.pi * ham_bits / _BITS), math.cos(math.pi * spam_bits / _BITS)
