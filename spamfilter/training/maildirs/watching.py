"""Noticing changes in directories: by inotify where it works, and else by their times."""

import logging
import os
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

from asyncinotify import Inotify, Mask, Watch
from msgspec import Struct, field

log = logging.getLogger(__name__)

# inotify reports only what this host does to these.
_SHARED = ("nfs", "cifs", "smb", "ceph", "fuse", "9p", "ocfs2", "gfs2", "lustre", "virtiofs", "afs")
_NAMES = Mask.CREATE | Mask.DELETE | Mask.MOVED_FROM | Mask.MOVED_TO | Mask.ATTRIB
_BRANCH = _NAMES | Mask.ONLYDIR | Mask.DONT_FOLLOW
_FILES = _BRANCH | Mask.MODIFY | Mask.CLOSE_WRITE
_EVENTS_AT_ONCE = 2000
POLL_SECONDS = 1.5
# The urgent directories are polled every time, and this many of the others, in turn.
_POLLED_AT_ONCE = 500
# A directory may change again within the tick of its file system's clock, and keep its time.
_TICK = 2.0
_UNSETTLED = (0, -1)


class FolderEvents(Struct):
    files: dict[str, set[str]] = field(default_factory=dict)  # changed names, by directory
    branches: set[str] = field(default_factory=set)  # where a directory came or went
    stale: set[str] = field(default_factory=set)  # polled directories that have changed
    overflow: bool = False  # changes were lost


class Watcher:
    def __init__(self, poll: bool = False) -> None:
        self._inotify: Inotify | None = None
        self._watches: dict[str, Watch] = {}
        self._paths: dict[int, str] = {}
        self._with_files: set[str] = set()
        self._writing: set[tuple[str, str]] = set()
        self._stamps: dict[str, tuple[int, int] | None] = {}  # of the polled directories
        self._urgent: set[str] = set()
        self._turns: deque[str] = deque()
        self._next_poll = 0.0
        self._shared: dict[int, bool] = {}
        self._room = 0
        self._warned = poll
        if not poll:
            with suppress(OSError):
                self._inotify = Inotify(cache_size=64, sync_timeout=0)
                self._room = _allowance()

    def close(self) -> None:
        if self._inotify:
            self._inotify.close()

    def descriptors(self) -> list[int]:
        """Readable when there are events."""
        return [self._inotify.fd] if self._inotify else []

    def is_polled(self, path: str) -> bool:
        return path in self._stamps

    def add(self, path: str, *, files: bool, urgent: bool = False) -> bool:
        """Watches for directories in `path` and, with `files`, for those too.

        True unless this very directory was already being watched.
        """
        if files:
            self._with_files.add(path)
        if path in self._stamps:
            return False
        before = self._watches.get(path)
        try:
            if watch := self._watch(path):
                if before and before is not watch:
                    self._drop(path)
                # A renamed directory brings its watch along.
                self._watches.pop(self._paths.get(watch.wd, path), None)
                self._watches[path], self._paths[watch.wd] = watch, path
                return watch is not before
        except OSError:
            pass  # out of watches, or not there yet: polling copes with both
        self._drop(path)
        self._stamps[path] = _stamp(path)
        if urgent:
            self._urgent.add(path)
        return True

    def remove(self, path: str) -> None:
        self._drop(path)
        self._stamps.pop(path, None)
        self._urgent.discard(path)
        self._with_files.discard(path)

    def events(self) -> FolderEvents:
        """What has changed since the last call. It does not wait."""
        events = FolderEvents()
        if self._inotify:
            self._read_events(self._inotify, events)
        if self._stamps and time.monotonic() >= self._next_poll:
            self._next_poll = time.monotonic() + POLL_SECONDS
            if not self._turns:
                self._turns.extend(self._stamps.keys() - self._urgent)
            turn = [self._turns.popleft() for _ in range(min(len(self._turns), _POLLED_AT_ONCE))]
            events.stale = self.poll([*self._urgent, *turn])
        return events

    def poll(self, paths: list[str]) -> set[str]:
        """Those of `paths` that are polled and have changed."""
        changed = set()
        for path in paths:
            if path in self._stamps:
                stamp = _stamp(path)
                if stamp != self._stamps[path] or stamp == _UNSETTLED:
                    self._stamps[path] = stamp
                    changed.add(path)
        return changed

    def _watch(self, path: str) -> Watch | None:
        device = os.lstat(path).st_dev
        if device not in self._shared:
            self._shared[device] = _file_system(device).startswith(_SHARED)
        if self._shared[device]:
            return None
        if self._inotify and (path in self._watches or len(self._watches) < self._room):
            return self._inotify.add_watch(path, _FILES if path in self._with_files else _BRANCH)
        if not self._warned:
            self._warned = True
            log.warning(
                "inotify has no room, so folders are polled. Raise fs.inotify.max_user_watches "
                "or max_user_instances."
            )
        return None

    def _drop(self, path: str) -> None:
        if (watch := self._watches.pop(path, None)) and self._inotify:
            self._paths.pop(watch.wd, None)
            with suppress(OSError):  # the kernel drops the watch of a deleted directory
                self._inotify.rm_watch(watch)

    def _read_events(self, inotify: Inotify, events: FolderEvents) -> None:
        # The library reads ahead, so stopping early must be followed by another call soon.
        for _ in range(_EVENTS_AT_ONCE):
            if (event := inotify.sync_get()) is None:
                return
            if Mask.Q_OVERFLOW in event.mask:
                events.overflow = True
                self._writing.clear()
            path = self._paths.get(event.watch.wd) if event.watch else None
            if path is None:
                continue
            if event.mask & (Mask.ISDIR | Mask.IGNORED):
                events.branches.add(path)
            elif event.name and path in self._with_files:
                self._note(path, str(event.name), event.mask, events.files.setdefault(path, set()))

    def _note(self, path: str, name: str, mask: Mask, names: set[str]) -> None:
        """A file that is being written is reported only once it is closed."""
        if Mask.MODIFY in mask:
            self._writing.add((path, name))
            names.discard(name)
        elif Mask.ATTRIB not in mask or (path, name) not in self._writing:
            self._writing.discard((path, name))
            names.add(name)


def _allowance() -> int:
    """Half of the user's watches. Dovecot, running as the same user, needs some for IDLE."""
    return int(Path("/proc/sys/fs/inotify/max_user_watches").read_text()) // 2


def _file_system(device: int) -> str:
    number = f"{os.major(device)}:{os.minor(device)}"
    for line in Path("/proc/self/mountinfo").read_text(errors="replace").splitlines():
        if line.split()[2] == number:
            return line.partition(" - ")[2].split()[0]
    return ""


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    if abs(time.time() - status.st_ctime) < _TICK:
        return _UNSETTLED
    return status.st_ino, status.st_ctime_ns
