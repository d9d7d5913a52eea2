"""Where Redis keeps the snapshot: its chunks in a list, and a manifest that names the list.

A snapshot takes effect in one step, once it is whole, and the log is trimmed in the same step. One
node at a time uploads, under a lease. What an upload leaves unfinished expires.
"""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Annotated

import msgspec
import xxhash
from msgspec import Meta, Struct

from spamfilter.cluster import log
from spamfilter.cluster.connection import RedisConnection
from spamfilter.cluster.entries import Count, LogPosition, SharedSettings, parse
from spamfilter.cluster.errors import ClusterError, Invalid

ANYTHING = b"anything"
_LEASE = 10  # seconds, renewed with each chunk
_LINGER = 60  # seconds that a replaced snapshot stays, for whoever is reading it

_RENEW = f"""
if not redis.call('SET', lease, ARGV[1], 'NX', 'EX', {_LEASE}) then
    if redis.call('GET', lease) ~= ARGV[1] then return 0 end
    redis.call('EXPIRE', lease, {_LEASE})
end
return 1
"""
_RELEASE = """
if redis.call('GET', lease) == ARGV[1] then redis.call('DEL', lease) end
if redis.call('TTL', KEYS[#KEYS]) > 0 then redis.call('UNLINK', KEYS[#KEYS]) end
"""
_COMMIT = f"""{log.LUA}
local new, old = KEYS[#KEYS - 1], KEYS[#KEYS]
local name, manifest, chunks, number, digest, replaces, keep = unpack(ARGV)
if redis.call('GET', lease) ~= name or redis.call('LLEN', new) ~= tonumber(chunks) then return 0 end
if replaces ~= 'anything' and holds(number, digest) and keep ~= 'none' then
    redis.call('XTRIM', log, 'MINID', keep)
elseif replaces ~= 'anything' and holds(number, digest) then
    -- A stream only flags what is trimmed from a node that it still needs, so make a new one.
    local rest = redis.call('XRANGE', log, number .. '-2', '+')
    redis.call('UNLINK', log)
    redis.call('XADD', log, number .. '-1', 'digest', digest)
    for _, entry in ipairs(rest) do redis.call('XADD', log, entry[1], unpack(entry[2])) end
elseif replaces == 'anything' or replaces == select(2, last()) then
    redis.call('UNLINK', log)
    redis.call('XADD', log, number .. '-1', 'digest', digest)
else
    return 0
end
claim()
redis.call('SET', snapshot, manifest)
redis.call('PERSIST', new)
redis.call('EXPIRE', old, {_LINGER})
return 1
"""
_DISCARD = """
if redis.call('GET', snapshot) == ARGV[1] then redis.call('UNLINK', snapshot, KEYS[#KEYS]) end
"""


class Manifest(Struct, frozen=True):
    place: LogPosition
    terms: SharedSettings
    traffic: Count  # journal.traffic at that place
    position: Count  # of its model file in the ledger
    time: float
    name: Annotated[str, Meta(pattern=r"^[0-9a-f]{16}\Z")] = ""
    chunks: Count = 0
    size: Count = 0
    checksum: str = ""
    erased: str = ""  # the version of the marks by which it is clean: see store/erased.py


class Gone(Exception):
    """The snapshot was replaced or lost while it was being read."""


def current(server: RedisConnection) -> Manifest | None:
    """The snapshot, if there is a whole one from which the log leads on."""
    manifest = _manifest(server)
    with server.talking() as client:
        whole = manifest and client.llen(_chunks(server, manifest.name)) == manifest.chunks
    return manifest if manifest and whole and log.look(server, manifest.place).holds else None


@contextmanager
def lease(server: RedisConnection) -> Iterator[str | None]:
    """The name for a new snapshot, or None while another node is uploading one."""
    name = secrets.token_hex(8)
    if not server.run(_RENEW, name):
        yield None
        return
    try:
        yield name
    finally:
        with suppress(ClusterError):
            server.run(_RELEASE, name, more_keys=[_chunks(server, name)])


def upload(
    server: RedisConnection, manifest: Manifest, chunks: Iterable[bytes], replaces: bytes, keep: int
) -> bool:
    """Under the lease `manifest.name`. False if Redis has changed meanwhile.

    A log that holds the snapshot's place is trimmed to the number `keep`. Another begins anew
    there, if its last digest is `replaces`: b"" for no log, ANYTHING for any. After a new erasure,
    nothing from before the snapshot is kept.
    """
    key, checksum, count, size = _chunks(server, manifest.name), xxhash.xxh3_128(), 0, 0
    for chunk in chunks:
        if not server.run(_RENEW, manifest.name):
            return False
        with server.talking() as client:
            client.pipeline().rpush(key, chunk).expire(key, _LINGER).execute()
        checksum.update(chunk)
        count, size = count + 1, size + len(chunk)
    whole = msgspec.structs.replace(
        manifest, chunks=count, size=size, checksum=checksum.hexdigest()
    )
    old, place = _manifest(server), manifest.place
    arguments = (whole.name, msgspec.msgpack.encode(whole), count, place.number, place.digest)
    keys = [key, _chunks(server, old.name if old else "")]
    purge = manifest.erased not in ("", old and old.erased)
    done = bool(
        server.run(_COMMIT, *arguments, replaces, "none" if purge else keep, more_keys=keys)
    )
    if done and purge:
        with server.talking() as client:
            for earlier in set(server.keys_under("snapshot:")) - {key}:
                client.unlink(earlier)
    return done


def download(server: RedisConnection, manifest: Manifest) -> Iterator[bytes]:
    """Raises Gone, or Invalid after the last chunk."""
    key, checksum = _chunks(server, manifest.name), xxhash.xxh3_128()
    for number in range(manifest.chunks):
        with server.talking() as client:
            chunk = client.lindex(key, number)
        if chunk is None:
            raise Gone
        checksum.update(chunk)
        yield chunk
    if checksum.hexdigest() != manifest.checksum:
        raise Invalid("the snapshot does not match its checksum")


def discard(server: RedisConnection, manifest: Manifest) -> None:
    """So that a node in sync makes a new one."""
    keys = [_chunks(server, manifest.name)]
    server.run(_DISCARD, msgspec.msgpack.encode(manifest), more_keys=keys)


def _manifest(server: RedisConnection) -> Manifest | None:
    try:
        return parse(server.run("return redis.call('GET', snapshot)") or b"", Manifest)
    except Invalid:
        return None


def _chunks(server: RedisConnection, name: str) -> str:
    return server.key(f"snapshot:{name}")
