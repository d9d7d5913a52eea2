"""The entries of the shared log: their bytes, and the chain of digests that joins them."""

import hashlib
import os
from typing import Annotated, TypeVar

import msgspec
import xxhash
from msgspec import Meta, Struct, structs

from spamfilter.cluster.errors import Invalid
from spamfilter.models.settings import ModelSettings
from spamfilter.store import sample_codec
from spamfilter.store.changes import Change, Erase, Filing, Forget, Listed, Override, Vote
from spamfilter.store.erased import MARK_BYTES
from spamfilter.training.settings import SiteSettings

T = TypeVar("T")
# Far enough below 2^53 that Lua and SQLite can add to it.
Count = Annotated[int, Meta(ge=0, lt=1 << 50)]
MAX_TIME = 1e300  # far enough below the largest float that there is always a later time

MAX_CHANGES = 256  # in an entry, which keeps it near 1 MB
_MAX_SOURCE = 8192
_MAX_IDENTITY = 64


class LogPosition(Struct, frozen=True, array_like=True):
    """A point in a history. Nodes at the same place have the same ledger and the same model."""

    number: Count  # of changes so far
    digest: bytes  # of the whole history up to here


class SharedSettings(Struct, frozen=True):
    """The settings on which the model depends, which are therefore the cluster's, not a node's."""

    model: ModelSettings
    ceiling: Annotated[int, Meta(ge=1, lt=1 << 60)]  # ledger.max_lessons_per_class


class Refit(Struct, frozen=True, array_like=True):
    why: str
    # The ledger's position when it was asked for. If several nodes ask at once, the first counts.
    seen: Count
    terms: SharedSettings | None = None  # new ones


class LogEntry(Struct, frozen=True, array_like=True):
    changes: Annotated[list[Change], Meta(max_length=MAX_CHANGES)]
    urgent: bool = False  # every node is to bring its model file up to here at once
    refit: Refit | None = None

    @property
    def count(self) -> int:
        return max(1, len(self.changes))


def encode(entry: LogEntry) -> bytes:
    # A path need not be UTF-8, so a source travels as one character for each of its bytes.
    changes = [
        change
        if isinstance(change, Forget | Listed | Override | Erase) or change.source.isascii()
        else structs.replace(change, source=os.fsencode(change.source).decode("latin-1"))
        for change in entry.changes
    ]
    return msgspec.msgpack.encode(structs.replace(entry, changes=changes))


def decode(data: bytes) -> LogEntry:
    """Raises Invalid unless a ledger and a model can take all of it."""
    entry = parse(data, LogEntry)
    return structs.replace(entry, changes=[*map(_checked, entry.changes)])


def parse(data: bytes, kind: type[T]) -> T:
    """MessagePack of exactly this type, or Invalid."""
    try:
        return msgspec.msgpack.decode(data, type=kind)
    except (ValueError, RecursionError) as error:
        raise Invalid(str(error)[:100]) from None


def checksum(data: bytes) -> bytes:
    return xxhash.xxh3_128_hexdigest(data).encode()


def after(place: LogPosition, count: int, data: bytes) -> LogPosition:
    # SHA-1 is the one hash that Redis gives a script. It tells histories apart, and guards nothing.
    digest = hashlib.sha1(place.digest + checksum(data), usedforsecurity=False)
    return LogPosition(place.number + count, digest.hexdigest().encode())


def _checked(change: Change) -> Change:
    if not abs(change.time) <= MAX_TIME:
        raise Invalid("a change without a time")
    if isinstance(change, Vote | Forget | Filing) and not 0 < len(change.identity) <= _MAX_IDENTITY:
        raise Invalid("a change without an identity")
    lesson = change.lesson if isinstance(change, Vote | Filing) else b""
    if lesson and not sample_codec.is_sound(lesson):
        raise Invalid("a malformed learned message")
    if isinstance(change, Filing) and not change.is_sound:
        raise Invalid("a malformed example of a category")
    if isinstance(change, Listed) and len(change.sender + change.recipient) > _MAX_SOURCE:
        raise Invalid("a malformed allow or block entry")
    if isinstance(change, Erase) and any(len(mark) != MARK_BYTES for mark in change.marks):
        raise Invalid("a malformed erasure")
    if isinstance(change, Override) and not change.is_sound:
        raise Invalid("a malformed override")
    if isinstance(change, Forget | Listed | Override | Erase):
        return change
    if len(change.source) > _MAX_SOURCE:
        raise Invalid("a malformed source")
    if change.source.isascii():
        return change
    try:
        return structs.replace(change, source=os.fsdecode(change.source.encode("latin-1")))
    except UnicodeEncodeError:
        raise Invalid("a malformed source") from None


def own_settings(site: SiteSettings) -> SharedSettings:
    return SharedSettings(site.model, site.ledger.max_lessons_per_class)
