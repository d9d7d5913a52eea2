"""The shared log: a Redis stream, whose one order every node follows.

An entry's id is its place's number, and its fields are `digest` and `data`. A node appends only to
a log that holds its own place, so a server that has lost entries never passes for the old one.
"""

from typing import Any

from msgspec import Struct

from spamfilter.cluster import entries
from spamfilter.cluster.connection import RedisConnection
from spamfilter.cluster.entries import LogEntry, LogPosition
from spamfilter.cluster.errors import Invalid

_PAGE = 32  # entries read at a time

LUA = """
local function last()
    local entry = redis.call('XREVRANGE', log, '+', '-', 'COUNT', 1)[1]
    if not entry then return '', '' end
    return string.match(entry[1], '^%d+'), entry[2][2]
end
local function holds(number, digest)
    local entry = redis.call('XRANGE', log, number .. '-1', number .. '-1')[1]
    return entry ~= nil and entry[2][2] == digest
end
"""
_LOOK = f"""{LUA}
local number, digest = last()
return {{number, digest, (digest == ARGV[2] or holds(ARGV[1], ARGV[2])) and 1 or 0}}
"""
_APPEND = f"""{LUA}
local number, digest = last()
if digest ~= ARGV[2] and (ARGV[6] == '1' or not holds(ARGV[1], ARGV[2])) then return nil end
number, digest = string.format('%.0f', number + ARGV[3]), redis.sha1hex(digest .. ARGV[4])
redis.call('XADD', log, number .. '-1', 'digest', digest, 'data', ARGV[5])
claim()
return {{number, digest}}
"""


class LogView(Struct, frozen=True):
    last: LogPosition | None  # None: there is no log
    holds: bool  # whether the place that was asked about is in it


def look(server: RedisConnection, place: LogPosition) -> LogView:
    number, digest, holds = server.run(_LOOK, place.number, place.digest)
    return LogView(LogPosition(int(number), digest) if number else None, bool(holds))


def append(
    server: RedisConnection, place: LogPosition, count: int, data: bytes, *, directly: bool = False
) -> LogPosition | None:
    """Adds an entry somewhere after `place`, or `directly` after it. None if that cannot be."""
    arguments = (place.number, place.digest, count, entries.checksum(data), data, int(directly))
    reply = server.run(_APPEND, *arguments)
    return LogPosition(int(reply[0]), reply[1]) if reply else None


def read(server: RedisConnection, place: LogPosition) -> list[tuple[LogPosition, bytes, LogEntry]]:
    """Some of the entries that follow `place`. None do if the log does not hold it."""
    with server.talking() as client:
        found: list[tuple[LogPosition, bytes, LogEntry]] = []
        start = f"{place.number + 1}-0"
        for name, fields in client.xrange(server.key("log"), start, "+", _PAGE):
            previous = found[-1][0] if found else place
            following, data = _link(previous, name, fields)
            if following.digest != fields.get(b"digest"):
                if not found and look(server, place).holds:
                    raise Invalid("an entry of the log does not match its digest")
                break
            entry = entries.decode(data)
            if following.number != previous.number + entry.count:  # which no digest covers
                raise Invalid("an entry of the log is misnumbered")
            found.append((following, data, entry))
        return found


def wait(server: RedisConnection, place: LogPosition, seconds: float) -> None:
    """Returns when there is an entry beyond `place`, or after `seconds`."""
    with server.talking() as client:
        client.xread({server.key("log"): f"{place.number}-1"}, 1, max(1, int(seconds * 1000)))


def _link(previous: LogPosition, name: bytes, fields: Any) -> tuple[LogPosition, bytes]:
    data = fields.get(b"data", b"")
    return entries.after(previous, int(name.partition(b"-")[0]) - previous.number, data), data
