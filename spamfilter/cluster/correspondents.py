"""Correspondents across the cluster: the mailbox host reads Sent folders, and an MX needs to know.

Each node's list travels whole, and the others keep a copy of it beside their own.
"""

import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from spamfilter.cluster import node_dir
from spamfilter.cluster.entries import checksum
from spamfilter.store import state_files
from spamfilter.store.correspondents import CHECK_INTERVAL, FILE_NAME, MAX_BYTES, Correspondents
from spamfilter.training.settings import SiteSettings

if TYPE_CHECKING:
    from spamfilter.cluster.connection import RedisConnection
    from spamfilter.cluster.nodes import NodeHeartbeat

_COPIES = "correspondents"
_BYTES_A_SECOND = 100_000  # so a full list, which changes all day, is sent every 40 s


def written_to(site: SiteSettings) -> Callable[[str], bool]:
    """Tells whether a user of any node has written to an address."""
    if not site.cluster.redis:
        return Correspondents(site.state_dir).knows
    lists = {site.state_dir: Correspondents(site.state_dir)}
    next_look = 0.0

    def knows(address: str) -> bool:
        nonlocal lists, next_look
        if (now := time.monotonic()) >= next_look:
            next_look = now + CHECK_INTERVAL
            folders = [site.state_dir, *copies(site.state_dir)]
            lists = {path: lists.get(path) or Correspondents(path) for path in folders}
        return any(known.knows(address) for known in lists.values())

    return knows


class CorrespondentExchange:
    def __init__(self, state_dir: Path, server: "RedisConnection", node: str) -> None:
        self._state_dir, self._server, self._node = state_dir, server, node
        self._sent = ""
        self._stamp: tuple[int, int] | None = None
        self._next_send = 0.0
        self._received: dict[str, str] = {}

    def send(self) -> str:
        """Gives the checksum of the list that Redis has of ours, if we have one."""
        path, key = self._state_dir / FILE_NAME, self._server.key("correspondents")
        with state_files.explained(path):
            if not path.exists():
                return ""
            status = path.stat()
        stamp, now = (status.st_ino, status.st_mtime_ns), time.monotonic()
        with self._server.talking() as client:
            changed = stamp != self._stamp and now >= self._next_send
            if changed or not client.hexists(key, self._node):
                data = node_dir.read(path)
                client.hset(key, self._node, data)
                self._stamp, self._sent = stamp, checksum(data).decode()
                self._next_send = now + len(data) / _BYTES_A_SECOND
        return self._sent

    def receive(self, beats: "list[NodeHeartbeat]") -> None:
        for beat in beats:
            if beat.id == self._node or beat.correspondents in ("", self._received.get(beat.id)):
                continue
            with self._server.talking() as client:
                data = client.hget(self._server.key("correspondents"), beat.id)
            if data and len(data) <= MAX_BYTES:
                with state_files.explained(self._state_dir):
                    place = node_dir.make(self._state_dir, f"{_COPIES}-{beat.id}")
                node_dir.write(place / FILE_NAME, data)
                self._received[beat.id] = beat.correspondents

    def keep_only(self, nodes: set[str]) -> None:
        for path in copies(self._state_dir):
            if (node := path.name.rpartition("-")[2]) not in nodes:
                shutil.rmtree(path, ignore_errors=True)
                self._received.pop(node, None)


def copies(state_dir: Path) -> list[Path]:
    try:
        names = os.listdir(state_dir / node_dir.NAME)
    except OSError:
        return []
    return [state_dir / node_dir.NAME / name for name in names if name.startswith(_COPIES)]
