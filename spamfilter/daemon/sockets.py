"""The listening sockets. The supervisor holds them, so connections wait while a worker restarts."""

import errno
import grp
import os
import socket
import stat
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple

from spamfilter.errors import SpamfilterError
from spamfilter.settings.address import Address

BACKLOG = 4096  # Linux's default limit, net.core.somaxconn
SOCKET_MODE = 0o660  # connecting needs write permission: our user and the socket's group

_CURES = {
    errno.EADDRINUSE: "Stop the program that listens there, or choose another address.",
    errno.EACCES: "Choose a port above 1023, or a folder that this user may write to.",
    errno.EADDRNOTAVAIL: "Choose an address of this machine.",
    errno.ENOENT: "Make the socket's folder first.",
}


class _File(NamedTuple):
    """A socket file. One that was deleted and made again is another, which needs its own socket."""

    path: str
    device: int
    inode: int


def _file_at(path: str) -> _File | None:
    with suppress(OSError):
        status = os.lstat(path)
        return _File(path, status.st_dev, status.st_ino)
    return None


class Sockets:
    """Every socket that is open, by what it is bound to, so that a reload keeps those that stay."""

    def __init__(self) -> None:
        self._open: dict[Any, socket.socket] = {}
        self._first_groups: dict[str, int] = {}  # of socket files, for when none is named any more

    def listen(self, address: Address, place: str, group: str = "") -> list[socket.socket]:
        """Sockets for all that `address` resolves to. `place` is where the settings name it.

        A socket file is given to `group`.
        """
        try:
            bound = [self._listen(family, target) for family, target in _resolve(address)]
        except OSError as error:
            cure = _CURES.get(error.errno or 0, "Choose another address.")
            raise SpamfilterError(
                f"{place}: cannot listen on {address}: {error.strerror or error}. {cure}"
            ) from None
        if address.path and (group or address.path in self._first_groups):
            self._hand_over(address.path, group)
        return bound

    def _hand_over(self, path: str, group: str) -> None:
        try:
            first = self._first_groups.setdefault(path, os.lstat(path).st_gid)
            os.chown(path, -1, group_id(group) if group else first, follow_symlinks=False)
        except OSError as error:
            raise SpamfilterError(
                f"socket_group: cannot give {path} to the group {group}: {error.strerror}. Add the "
                "daemon's user to that group, and restart."
            ) from None

    def pair(self, name: object) -> tuple[socket.socket, socket.socket]:
        """The two ends of a way for datagrams between our own processes, made once a name."""
        keys = (name, "in"), (name, "out")
        if keys[0] not in self._open:
            for key, end in zip(keys, socket.socketpair(type=socket.SOCK_DGRAM), strict=True):
                end.setblocking(False)
                self._open[key] = end
        return self._open[keys[0]], self._open[keys[1]]

    def keep(self, wanted: Iterable[socket.socket], *, unlink: bool = True) -> None:
        """Closes all but `wanted`. A child leaves the socket files to the supervisor."""
        kept = set(wanted)
        for target, listener in list(self._open.items()):
            if listener not in kept:
                del self._open[target]
                if unlink and isinstance(target, _File) and _file_at(target.path) == target:
                    with suppress(OSError):
                        os.unlink(target.path)
                listener.close()

    def _listen(self, family: int, target: Any) -> socket.socket:
        key = _file_at(target) if family == socket.AF_UNIX else target
        if key not in self._open:
            listener = socket.socket(family, socket.SOCK_STREAM)
            try:
                if family == socket.AF_UNIX:
                    _bind_path(listener, target)
                    key = _file_at(target) or object()
                else:
                    self._bind_port(listener, target)
            except OSError:
                listener.close()
                raise
            listener.setblocking(False)
            self._open[key] = listener
        return self._open[key]

    def _bind_port(self, listener: socket.socket, target: Any) -> None:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
        if listener.family == socket.AF_INET6:
            listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, False)
        # From 127.0.0.1:25 to 0.0.0.0:25, the port is taken by ourselves until the reload is done.
        ours = [
            s for t, s in self._open.items() if s.family != socket.AF_UNIX and t[1] == target[1]
        ]
        with ExitStack() as undo:
            for sharer in [listener, *ours] if ours else []:
                sharer.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, True)
                undo.callback(sharer.setsockopt, socket.SOL_SOCKET, socket.SO_REUSEPORT, False)
            listener.bind(target)
            listener.listen(BACKLOG)


def group_id(name: str) -> int:
    try:
        return grp.getgrnam(name).gr_gid
    except (KeyError, ValueError):
        raise SpamfilterError(
            f"socket_group: there is no group {name!r}. Make it, or name another."
        ) from None


def _resolve(address: Address) -> list[tuple[int, Any]]:
    if address.path:
        return [(socket.AF_UNIX, address.path)]
    found = socket.getaddrinfo(address.host, address.port, type=socket.SOCK_STREAM)
    targets: list[tuple[int, Any]] = list(dict.fromkeys((info[0], info[4]) for info in found))
    # `localhost` also names ::1 on machines where IPv6 is switched off.
    return [each for each in targets if _is_ours(*each)] or targets


def _is_ours(family: int, target: Any) -> bool:
    try:
        with socket.socket(family) as probe:
            probe.bind((target[0], 0, *target[2:]))
    except OSError:
        return False
    return True


def _bind_path(listener: socket.socket, path: str) -> None:
    with suppress(FileNotFoundError):
        if not stat.S_ISSOCK(os.lstat(path).st_mode):
            raise OSError(errno.EEXIST, "a file that is no socket is in the way")
        with socket.socket(socket.AF_UNIX) as probe:
            probe.setblocking(False)
            if probe.connect_ex(path) == errno.ECONNREFUSED:
                os.unlink(path)  # left by a daemon that was killed
    listener.bind(path)
    os.chmod(path, SOCKET_MODE)  # before listening, so nobody connects under a looser mode
    listener.listen(BACKLOG)
