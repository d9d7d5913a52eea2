"""Paths to the mail files beneath them."""

import os
import stat
from collections.abc import Callable, Collection, Iterable, Iterator

from msgspec import Struct

from spamfilter.mailfiles.folders import Role, flags, role
from spamfilter.mailfiles.formats import NOT_A_MESSAGE
from spamfilter.mailfiles.reading import Mail, Skipped, looks_like_mail, read_file, reason_for

SERVERS_FILES = ("dovecot.", "dovecot-", "courierimap", "maildirfolder", "maildirsize", "cyrus.")


class MailFile(Struct, frozen=True):
    path: str
    time: float
    size: int
    mbox: bool = True  # it may hold several messages
    named: bool = True  # the user named it, so text is taken for mail even without a header

    def read(self) -> Iterator[Mail | Skipped]:
        for mail in read_file(self.path, mbox=self.mbox):
            if self.named or isinstance(mail, Skipped) or looks_like_mail(mail.raw):
                yield mail
            else:
                yield Skipped(mail.path, NOT_A_MESSAGE)


def read_paths(paths: Iterable[str | os.PathLike[str]]) -> Iterator[Mail | Skipped]:
    """The messages of each path in turn; see `list_files`."""
    for path in paths:
        for file in list_files(path):
            yield from file.read() if isinstance(file, MailFile) else [file]


def list_files(
    path: str | os.PathLike[str],
    *,
    without: Collection[Role] = (),
    own_role: Callable[[str], str] = role,
) -> list[MailFile | Skipped]:
    """The file itself, or those at any depth in a folder or Maildir, by time and then name.

    Folders beneath `path` that have a role in `without` are skipped, as is deleted mail. A link
    to a folder is followed only if it is `path`.
    `own_role` gives the role that the site has for a folder's path beneath `path`.
    """
    path = os.fspath(path)
    if not os.path.isdir(path):
        return [named_file(path)]

    def left_out(folder: str) -> str:
        roles = (role(os.path.basename(folder)), own_role(os.path.relpath(folder, path)))
        kind = next((kind for kind in roles if kind in without), "")
        return kind and f"{kind} folder (name it to have it read)"

    found: list[MailFile | Skipped] = []
    folders = [path]
    while folders:
        folder = folders.pop()
        try:
            found += _list_folder(folder, folders, left_out)
        except OSError as error:
            found.append(Skipped(folder, reason_for(error)))
    return sorted(found, key=arrival_order)


def named_file(path: str) -> MailFile | Skipped:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return Skipped(path, "no such file or folder")
    except OSError as error:
        return Skipped(path, reason_for(error))
    folder, name = os.path.split(path)
    servers = name.startswith((*SERVERS_FILES, "subscriptions"))
    return MailFile(
        path, status.st_mtime, status.st_size, not _holds_maildir_files(folder), not servers
    )


def arrival_order(file: MailFile | Skipped) -> tuple[float, str]:
    return (file.time if isinstance(file, MailFile) else 0.0, file.path)


def _holds_maildir_files(folder: str) -> bool:
    return os.path.basename(os.path.normpath(folder)) in ("cur", "new")


def _list_folder(
    folder: str, subfolders: list[str], left_out: Callable[[str], str]
) -> Iterator[MailFile | Skipped]:
    with os.scandir(folder) as listing:
        entries = list(listing)
    inner = {entry.name for entry in entries if entry.is_dir(follow_symlinks=False)}
    # Beside cur/ lie only the mail server's own files and other folders.
    maildir = "cur" in inner or {"new", "tmp"} <= inner
    mbox = not _holds_maildir_files(folder)
    for entry in entries:
        if entry.name in inner:
            hidden = entry.name.startswith(".") and not os.path.isdir(f"{entry.path}/cur")
            if hidden or (maildir and entry.name == "tmp"):
                continue
            if reason := left_out(entry.path):
                yield Skipped(entry.path, reason)
            else:
                subfolders.append(entry.path)
        elif maildir or entry.name.startswith((".", *SERVERS_FILES)):
            continue
        elif "T" in flags(entry.name):
            yield Skipped(entry.path, "marked as deleted")
        elif mbox and _may_name_an_mbox(entry.name) and (reason := left_out(entry.path)):
            yield Skipped(entry.path, reason)
        else:
            yield _file(entry, mbox)


def _file(entry: os.DirEntry[str], mbox: bool) -> MailFile | Skipped:
    try:
        status = entry.stat()
    except OSError as error:
        return Skipped(entry.path, reason_for(error))
    if not stat.S_ISREG(status.st_mode):
        return Skipped(entry.path, "symbolic link" if entry.is_symlink() else "not a regular file")
    return MailFile(entry.path, status.st_mtime, status.st_size, mbox, named=False)


def _may_name_an_mbox(name: str) -> bool:
    stem = name.removesuffix(".mbox")
    return "." not in stem and not stem.isdigit()
