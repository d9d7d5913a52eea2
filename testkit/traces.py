"""Searches every byte of a state folder and of Redis, in any letter case and in zstd frames."""

import re
import sqlite3
from contextlib import closing, suppress

import zstandard

from spamfilter.cluster.parties import hashed
from spamfilter.models.mailboxes import key_of

_FRAME = re.compile(re.escape(zstandard.FRAME_HEADER))


def _unpacked(data):
    yield data
    view = memoryview(data)
    for frame in _FRAME.finditer(data):
        reader, pieces = zstandard.ZstdDecompressor().decompressobj(), []
        with suppress(zstandard.ZstdError):
            for at in range(frame.start(), len(data), 1 << 16):
                pieces.append(reader.decompress(view[at : at + (1 << 16)]))
                if reader.eof:
                    break
        yield b"".join(pieces)


def _found(pieces, words):
    """An address is also looked for as the hashes that the model and the cluster make of it."""
    found = set()
    for data in (each for piece in pieces for each in _unpacked(piece)):
        lower = data.lower()
        found.update(word for word in words if word.lower().encode() in lower)
        for word in (word for word in words if "@" in word):
            if hashed(word) in data or key_of(word).to_bytes(8, "little") in data:
                found.add(f"the hash of {word}")
    return found


def _values(path):
    """SQLite splits a long value over pages, so the file's bytes do not show all of it."""
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=60)) as database:
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        for (table,) in tables:
            for row in database.execute(f"SELECT * FROM {table}"):
                yield from (value for value in row if isinstance(value, bytes))
                yield from (value.encode() for value in row if isinstance(value, str))


def in_files(folder, *words):
    """By file, the words that it or its name holds."""
    traces = {}
    for path in sorted(folder.rglob("*")):
        name = str(path.relative_to(folder))
        with suppress(FileNotFoundError, sqlite3.OperationalError):  # it went meanwhile
            data = path.read_bytes() if path.is_file() else b""
            values = [*_values(path)] if data.startswith(b"SQLite format") else []
            if found := _found([name.encode(), data, *values], words):
                traces[name] = found
    return traces


def _flat(value):
    if isinstance(value, dict):
        value = [*value.items()]
    if isinstance(value, list | tuple | set):
        return [piece for each in value for piece in _flat(each)]
    return [value] if isinstance(value, bytes) else []


def in_redis(server, *words):
    """By key, the words that it holds, and those in a dump, which shows what streams only flag."""
    client, traces = server.client, {}
    readers = {
        b"none": lambda key: b"",
        b"string": client.get,
        b"hash": client.hgetall,
        b"set": client.smembers,
        b"stream": client.xrange,
        b"list": lambda key: client.lrange(key, 0, -1),
        b"zset": lambda key: client.zrange(key, 0, -1),
    }
    for key in client.scan_iter():
        if found := _found([key, *_flat(readers[client.type(key)](key))], words):
            traces[key.decode()] = found
    client.config_set("rdbcompression", "no")
    client.save()
    if found := _found([(server.folder / "dump.rdb").read_bytes()], words):
        traces["dump.rdb"] = found
    return traces
