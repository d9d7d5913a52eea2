"""A sample as bytes, without its label, which the votes decide.

The ids are Elias-Fano coded: each one's low byte as it is, and the rest as a 1 in a bitmap, at
(id >> 8) + its place in the array. That is about 12 bits an id, near the least possible.
"""

import math

import msgspec
import numpy as np
from msgspec import Struct

from spamfilter.features.hash_space import SIZE, Ids
from spamfilter.models.sample import Sample

_MAX_BYTES = 1 << 20  # a hundred times the usual most


class _Packed(Struct, frozen=True, array_like=True):
    time: float
    version: int
    low: bytes
    high: bytes
    rules: dict[str, float]
    fixed_points: float
    findings: tuple[str, ...]
    fingerprint: bytes
    unchallenged: bool = False
    sender: bytes = b""
    signature: bytes = b""


class _Start(Struct, frozen=True, array_like=True):
    time: float


_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(_Packed).decode
_decode_start = msgspec.msgpack.Decoder(_Start).decode


def pack(sample: Sample) -> bytes:
    places = (sample.ids >> 8) + np.arange(len(sample.ids))
    bits = np.zeros(places[-1] + 1 if len(places) else 0, np.bool_)
    bits[places] = True
    return _encode(
        _Packed(
            sample.time,
            sample.version,
            sample.ids.astype(np.uint8).tobytes(),
            np.packbits(bits).tobytes(),
            sample.rules,
            sample.fixed_points,
            sample.findings,
            sample.fingerprint,
            sample.unchallenged,
            sample.sender,
            sample.signature,
        )
    )


def unpack(data: bytes, identity: bytes, spam: bool, correction: bool) -> Sample:
    packed = _decode(data)
    return Sample(
        identity=identity,
        spam=spam,
        time=packed.time,
        ids=_ids(packed),
        version=packed.version,
        rules=packed.rules,
        fixed_points=packed.fixed_points,
        findings=packed.findings,
        correction=correction,
        fingerprint=packed.fingerprint,
        unchallenged=packed.unchallenged,
        sender=packed.sender,
        signature=packed.signature,
    )


def is_sound(data: bytes) -> bool:
    """Whether bytes from elsewhere are a sample that `unpack` and a model can take."""
    try:
        packed = _decode(data)
    except (ValueError, RecursionError):
        return False
    if len(data) > _MAX_BYTES or int.from_bytes(packed.high).bit_count() != len(packed.low):
        return False
    ids = _ids(packed)
    return (
        bool((ids < SIZE).all() and (ids[:-1] < ids[1:]).all())
        and math.isfinite(packed.time)
        and abs(packed.fixed_points) + sum(map(abs, packed.rules.values())) < 1e30
    )


def _ids(packed: _Packed) -> Ids:
    places = np.unpackbits(np.frombuffer(packed.high, np.uint8)).view(np.bool_).nonzero()[0]
    ids: Ids = (places - np.arange(len(places))).astype(np.uint32)
    ids <<= 8
    ids |= np.frombuffer(packed.low, np.uint8)
    return ids


def arrival(data: bytes) -> float:
    """The packed sample's `time`."""
    return _decode_start(data).time


def sender(data: bytes) -> bytes:
    """The packed sample's `sender`."""
    return _decode(data).sender
