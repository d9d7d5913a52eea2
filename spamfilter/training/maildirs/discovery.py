"""From the patterns in the settings to folders, without following a link inside a mailbox."""

import fnmatch
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from msgspec import Struct

from spamfilter.mailfiles.formats import DBOX_CURE
from spamfilter.training.folder_roles import FolderKind, role_of
from spamfilter.training.settings import LearningSettings

Setting = Literal["ham", "spam", "maildirs"]

# A mailbox's user can make folders at will, and each costs watches and time.
MAX_FOLDERS, MAX_DEPTH = 5000, 20
PARTS = ("new", "cur")  # in the order in which mail moves, so that a listing misses none
_WILDCARD = re.compile(r"[*?[]")
_DIRECTORY = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


class Root(Struct, frozen=True, order=True):
    """A mailbox or a training folder. Its path is its name in the ledger."""

    path: str
    setting: Setting


class Folder(Struct, frozen=True):
    root: Root
    name: str  # its path within the root
    kind: FolderKind
    maildir: bool  # else the messages lie in the folder itself
    inode: int

    @property
    def path(self) -> str:
        return self.directory("")

    @property
    def parts(self) -> tuple[str, ...]:
        return PARTS if self.maildir else ("",)

    def directory(self, part: str) -> str:
        return os.path.join(self.root.path, self.name, part).rstrip("/") or "/"


class Discovery(Struct):
    folders: list[Folder]
    branches: list[str]  # the directories in which another folder may appear
    troubles: dict[str, str]  # by path


def find_roots(settings: LearningSettings) -> tuple[set[Root], dict[str, str]]:
    """What the patterns match, and the troubles met, by path."""
    roots: set[Root] = set()
    troubles: dict[str, str] = {}
    patterns: dict[Setting, tuple[str, ...]] = {
        "ham": settings.ham,
        "spam": settings.spam,
        "maildirs": settings.maildirs,
    }
    for setting, group in patterns.items():
        for pattern in group:
            known = len(troubles)
            paths = _expand(pattern, troubles)
            roots.update(Root(path, setting) for path in paths)
            if not paths and len(troubles) == known:
                troubles[pattern] = f"matches no folder. Check learning.{setting}."
    return roots, troubles


def explain(error: OSError) -> str:
    if isinstance(error, PermissionError):
        return "cannot be read. Run the trainer as the mail's owner (see docs/learning.md)."
    return f"cannot be read: {error.strerror}."


def _expand(pattern: str, troubles: dict[str, str]) -> list[str]:
    """Real paths. The standard glob would hide a folder that we may not enter."""
    literal = os.path.isdir(pattern)
    paths = ["/"]
    for level in filter(None, os.path.abspath(pattern).split("/")):
        wild = not literal and _WILDCARD.search(level)
        below = []
        for path in paths:
            try:
                for name in _matching(path, level) if wild else [level]:
                    inner = f"{path.rstrip('/')}/{name}"
                    status = os.lstat(inner)
                    if stat.S_ISDIR(status.st_mode):
                        below.append(inner)
                    elif not (stat.S_ISLNK(status.st_mode) and os.path.isdir(inner)):
                        continue
                    elif status.st_uid in (0, os.geteuid()):
                        below.append(os.path.realpath(inner))
                    else:  # or a user could have anyone's mail learned as their spam
                        troubles[inner] = "is another user's link. Name the folder itself."
            except FileNotFoundError:
                continue
            except OSError as error:
                troubles[path] = explain(error)
        paths = below
    return paths


def _matching(path: str, level: str) -> list[str]:
    found = fnmatch.filter(os.listdir(path), level)
    return [name for name in found if level[0] == "." or name[0] != "."]


@contextmanager
def opened(root: Root, *inner: str) -> Iterator[int]:
    """A descriptor of a directory in `root`. Raises OSError if the way there has a link."""
    descriptor = os.open(root.path, _DIRECTORY)
    try:
        for level in filter(None, "/".join(inner).split("/")):
            outer, descriptor = descriptor, os.open(level, _DIRECTORY, dir_fd=descriptor)
            os.close(outer)
        yield descriptor
    finally:
        os.close(descriptor)


def survey(root: Root, settings: LearningSettings, others: set[Root]) -> Discovery:
    """The folders of `root` to learn from, in either layout. `others` are surveyed apart."""
    found = Discovery([], [], {})
    waiting = [""]
    while waiting and len(found.branches) < MAX_FOLDERS:
        name = waiting.pop()
        path = os.path.join(root.path, name).rstrip("/") or "/"
        if (kind := _kind(root, name, settings)) is None or (name and _is_own(path, root, others)):
            continue
        try:
            with opened(root, name) as descriptor, os.scandir(descriptor) as listing:
                inner = {entry.name for entry in listing if entry.is_dir(follow_symlinks=False)}
                inode = os.fstat(descriptor).st_ino
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            found.troubles[path] = explain(error)
            continue
        found.branches.append(path)
        maildir = not inner.isdisjoint(PARTS) and ("cur" in inner or "tmp" in inner)
        hidden = os.path.basename(name).startswith(".")
        if maildir or (root.setting != "maildirs" and not hidden):
            found.folders.append(Folder(root, name, kind, maildir, inode))
        elif hidden:
            continue
        elif not name and not any(level[0] == "." or level == "INBOX" for level in inner):
            break  # or a pattern one level short would make one mailbox of many people's
        if name.count("/") < MAX_DEPTH:
            inner -= {*PARTS, "tmp"} if maildir else set()
            waiting += [os.path.join(name, level) for level in sorted(inner, reverse=True)]
    if waiting:
        found.troubles[root.path] = f"has over {MAX_FOLDERS:,} folders. The rest are left out."
    elif not found.folders and not found.troubles:
        found.troubles[root.path] = (
            "is not a Maildir, as it has no cur/. Have learning.maildirs name the folders that do. "
            "With mbox, sdbox or mdbox, use learning.imap (see docs/imap.md). "
            f"`spamfilter train` reads old mail in an mbox. For the other two, {DBOX_CURE}."
        )
    return found


def _is_own(path: str, root: Root, others: set[Root]) -> bool:
    if root.setting == "maildirs":
        return Root(path, "maildirs") in others
    return Root(path, "ham") in others or Root(path, "spam") in others


def _kind(root: Root, name: str, settings: LearningSettings) -> FolderKind | None:
    """None for a folder from which nothing is learned."""
    role = role_of(name, settings)
    if role in ("trash", "drafts") or (role == "junk" and root.setting == "ham"):
        return None
    if root.setting != "maildirs":
        return root.setting
    return "junk" if role == "junk" else "sent" if role == "sent" else "ordinary"
