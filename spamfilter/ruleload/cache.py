"""Compiled rules kept between runs. Whatever goes wrong here costs time and nothing else.

A database is machine code in all but name, so a file is read only if the running user alone could
have written it. Nothing is written in a folder of another user's, so root leaves nothing behind
that the daemon cannot replace.
"""

import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

import xxhash

# A rule set has up to 13 entries. This keeps a few sets, for `rules stats --try` and upgrades.
MAX_ENTRIES = 64
_SUFFIX = ".rules"
_DIGEST_SIZE = 16


class RuleCache:
    """Bytes by key, in the user's cache folder or, for a user without one, in `fallback`.

    The user's comes first because all settings files and state folders can share it.
    """

    def __init__(self, fallback: Path | None) -> None:
        home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
        self._folders = [home / "spamfilter"] if home.is_absolute() else []
        self._folders += [fallback] if fallback else []

    def get(self, key: str) -> bytes | None:
        for folder in self._folders:
            with suppress(OSError), open(folder / (key + _SUFFIX), "rb", opener=_open) as file:
                status = os.fstat(file.fileno())
                if stat.S_ISREG(status.st_mode) and _is_private(status):
                    digest, value = file.read(_DIGEST_SIZE), file.read()
                    if digest == _digest(key, value):
                        with suppress(OSError):
                            os.utime(file.fileno())
                        return value
        return None

    def put(self, key: str, value: bytes) -> None:
        for folder in self._folders:
            with suppress(OSError):
                _make_own(folder)
                _write(folder / (key + _SUFFIX), _digest(key, value) + value)
                entries = sorted(folder.glob(f"*{_SUFFIX}"), key=lambda path: path.lstat().st_mtime)
                for path in entries[:-MAX_ENTRIES]:
                    path.unlink()
                return


def _open(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)


def _digest(key: str, value: bytes) -> bytes:
    return xxhash.xxh3_128_digest(value, seed=xxhash.xxh3_64_intdigest(key.encode()))


def _is_private(status: os.stat_result) -> bool:
    return status.st_uid == os.geteuid() and not status.st_mode & 0o022


def _make_own(folder: Path) -> None:
    """Makes `folder` within one of this user's, but never a home or a state folder."""
    if folder.parent.name == ".cache":
        _make_own(folder.parent)
    if folder.parent.stat().st_uid != os.geteuid():
        raise PermissionError
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.stat().st_uid != os.geteuid():
        raise PermissionError


def _write(path: Path, content: bytes) -> None:
    handle, draft = tempfile.mkstemp(_SUFFIX, dir=path.parent)
    try:
        with open(handle, "wb") as file:
            file.write(content)
        os.replace(draft, path)
    except OSError:
        os.unlink(draft)
        raise
