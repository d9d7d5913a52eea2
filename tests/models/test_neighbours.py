import numpy as np
import pytest

from spamfilter.models import neighbours
from spamfilter.models.neighbours import Neighbours, signature

VECTORS = np.random.default_rng(0).normal(size=(4, 384))
SIGNED = [signature(b"encoder1", vector) for vector in VECTORS]


def test_signs_tell_the_cosine_roughly_and_only_within_one_encoder():
    lessons = Neighbours({})
    lessons.learn(1, True, SIGNED[0])
    lessons = Neighbours(lessons.arrays())
    between = VECTORS[0] + VECTORS[1]
    assert lessons.nearest(signature(b"encoder1", between)) == pytest.approx((0, 0.71), abs=0.15)
    assert lessons.nearest(signature(b"encoder2", between)) == pytest.approx((0, 0))


def test_only_the_latest_of_each_class_are_kept(monkeypatch):
    monkeypatch.setattr(neighbours, "KEPT", 2)
    lessons = Neighbours({})
    for key, signed in enumerate(SIGNED):
        lessons.learn(key, key > 0, signed)
    lessons.learn(9, True, b"of another size")
    lessons.unlearn(3)
    assert [max(lessons.nearest(signed)) == 1 for signed in SIGNED] == [True, False, True, False]
