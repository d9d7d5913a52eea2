"""A compressed message from the network, under a cap on its inflated size."""

import zlib

from spamfilter.errors import SpamfilterError


class BadlyCompressed(SpamfilterError):
    pass


def inflate(data: bytes, limit: int) -> bytes | None:
    """One whole zlib or gzip stream, or None if it holds over `limit` bytes."""
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # 32: either header
    try:
        raw = inflater.decompress(data, limit + 1)
    except zlib.error:
        raise BadlyCompressed("the message is not zlib or gzip data") from None
    if len(raw) > limit:
        return None
    if not inflater.eof or inflater.unused_data:
        raise BadlyCompressed("the compressed message is cut off, or something follows it")
    return raw
