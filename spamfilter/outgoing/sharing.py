"""Exchanges the logins' events with the other nodes, through one stream in Redis."""

import time
from contextlib import suppress
from typing import Any

import msgspec

from spamfilter.cluster.connection import RedisConnection
from spamfilter.outgoing.counting import Flagged
from spamfilter.outgoing.store import DAY, Counts, Event, erased_name

_BATCH = 1000
_KEPT_SECONDS = 7 * DAY  # for a node that was away to hear of suspensions and lifts
# A stream only flags what is deleted or trimmed, so the bytes stay until it is made anew.
_REWRITE = """
local entries = redis.call('XRANGE', KEYS[1], '-', '+')
redis.call('UNLINK', KEYS[1])
for _, entry in ipairs(entries) do redis.call('XADD', KEYS[1], entry[1], unpack(entry[2])) end
"""


def exchange(connection: RedisConnection, counts: Counts) -> None:
    """Sends what the cluster lacks, and applies what we lack. Raises ClusterError."""
    key, more = connection.key("outgoing"), True
    while more:
        events, position = counts.unshared(_BATCH)
        with connection.talking() as client:
            commands = client.pipeline(transaction=False)
            oldest = int((time.time() - _KEPT_SECONDS) * 1000)
            for event in events:
                data = {"event": msgspec.msgpack.encode(event)}
                commands.xadd(key, data, minid=oldest, approximate=False)
            if events:
                commands.expire(key, _KEPT_SECONDS)
            streams = commands.xread({key: position}, count=_BATCH).execute()[-1]
            entries = streams[0][1] if streams else []
            news = [it for _, fields in entries if (it := _read(fields))]
            # On every node, as one that was away may just have sent more.
            if erased := {event.login: event.time for event in news if event.kind == "erased"}:
                _erase(client, key, erased)
        if events or entries:
            counts.merge(events, news, entries[-1][0] if entries else position)
        more = _BATCH in (len(events), len(entries))


def _erase(client: Any, key: str, erased: dict[str, float]) -> None:
    start = b"-"
    while entries := client.xrange(key, start, count=_BATCH):
        theirs = [
            entry
            for entry, fields in entries
            if (event := _read(fields)) and event.time <= erased.get(erased_name(event.login), 0)
        ]
        if theirs:
            client.xdel(key, *theirs)
        start = b"(" + entries[-1][0]
    client.eval(_REWRITE, 1, key)


def _read(fields: dict[bytes, bytes]) -> Event | None:
    """None for a damaged entry, or one of a newer version."""
    with suppress(KeyError, msgspec.DecodeError, UnicodeError):
        event = msgspec.msgpack.decode(fields[b"event"], type=Event)
        if event.weight:
            msgspec.msgpack.decode(event.flagged, type=Flagged)
        if 0 <= event.recipients < 1 << 32 and 0 <= event.weight < 1 << 32 and event.time > 0:
            return event
    return None
