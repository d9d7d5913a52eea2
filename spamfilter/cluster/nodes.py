"""What each node says of itself, in a hash in Redis. Its times are by Redis's clock."""

import time
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from spamfilter.cluster.connection import RedisConnection
from spamfilter.cluster.entries import Count, LogPosition, parse
from spamfilter.cluster.errors import Invalid

SILENT_SECONDS = 15.0  # a node speaks every second
FORGOTTEN_SECONDS = 7 * 86400.0
MAX_NODES = 1000

_Word = Annotated[str, Meta(max_length=64)]
_Token = Annotated[str, Meta(pattern=r"^[0-9a-f]{0,32}\Z")]
_Seconds = Annotated[float, Meta(ge=-1e12, le=1e12)]


class NodeHeartbeat(Struct, frozen=True):
    id: Annotated[str, Meta(pattern=r"^[0-9a-f]{16}\Z")]
    name: _Word
    version: _Word
    place: LogPosition
    on_log: bool  # whether the log holds that place
    agreed: Count  # the last number of its history that Redis is known to have had
    ham: Count
    spam: Count
    time: _Seconds
    level_time: _Seconds  # when it last had all of the log
    skew: _Seconds  # by which its clock is ahead
    problem: Annotated[str, Meta(max_length=1000)] = ""
    verdicts: _Token = ""  # names its stream of verdicts
    correspondents: _Token = ""  # the checksum of its list


class NodeList(Struct, frozen=True):
    beats: list[NodeHeartbeat]
    time: float
    skew: float  # of this machine's clock

    def living(self) -> list[NodeHeartbeat]:
        return [beat for beat in self.beats if self.time - beat.time < SILENT_SECONDS]


def read(server: RedisConnection) -> NodeList:
    """Leaves out whatever cannot be understood."""
    with server.talking() as client:
        before = time.time()
        (seconds, micro), values = client.pipeline().time().hvals(server.key("nodes")).execute()
    now, beats = seconds + micro / 1e6, []
    for value in values[:MAX_NODES]:
        try:
            beats.append(parse(value, NodeHeartbeat))
        except Invalid:
            continue
    # Redis read its clock between our two readings, so only a difference beyond them is skew.
    skew = max(before - now, 0) + min(time.time() - now, 0)
    return NodeList(sorted(beats, key=lambda beat: (beat.name, beat.id)), now, skew)


def announce(server: RedisConnection, beat: NodeHeartbeat) -> None:
    script = "redis.call('HSET', nodes, ARGV[1], ARGV[2]) claim()"
    server.run(script, beat.id, msgspec.msgpack.encode(beat))


def remove(server: RedisConnection, beat: NodeHeartbeat) -> None:
    """Its samples stay. Its list of correspondents goes."""
    script = "redis.call('HDEL', nodes, ARGV[1]) redis.call('HDEL', correspondents, ARGV[1])"
    server.run(script, beat.id)
