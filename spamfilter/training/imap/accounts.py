"""The accounts that the settings name, and the files that hold their logins and passwords."""

import codecs
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from spamfilter.training.imap.settings import ImapLogin, ImapServer
from spamfilter.training.mailbox_names import IMAP

_MAX_FILE = 16 << 20


class ImapTrouble(Exception):
    """Its text has the cause and the cure, and never a password."""


class Account(Struct, frozen=True):
    mailbox: str  # has no host in it, so that all nodes agree, and a move to a new server is none
    server: ImapServer
    user: str
    login: ImapLogin  # the user's own, or the master's

    def password(self) -> str:
        path = self.login.password_file
        lines = [line for line in _lines(path) if line.strip()]
        if len(lines) != 1:
            raise ImapTrouble(f"{path} must hold the password on one line, and nothing else.")
        return lines[0]


def find_accounts(servers: Sequence[ImapServer]) -> tuple[dict[str, Account], dict[str, str]]:
    """By mailbox, and the troubles met, by place."""
    accounts: dict[str, Account] = {}
    troubles = {}
    for server in servers:
        logins = [(login.user, login) for login in server.accounts]
        if server.master:
            logins += [(user, server.master) for user in server.users]
            try:
                logins += [(user, server.master) for user in _users(server.users_file)]
            except ImapTrouble as trouble:
                troubles[server.place] = str(trouble)
        for user, login in logins:
            domain = f"@{server.domain}" if server.domain and "@" not in user else ""
            mailbox = f"{IMAP}{user}{domain}".lower()
            if accounts.setdefault(mailbox, Account(mailbox, server, user, login)).server != server:
                troubles[mailbox] = (
                    "is listed for two servers, and only the first is read. "
                    "If these are two people, give each server its `domain`."
                )
    return accounts, troubles


def _users(path: Path | None) -> list[str]:
    if path is None:
        return []
    users = []
    for number, line in enumerate(map(str.strip, _lines(path)), 1):
        if line and not line.startswith("#"):
            # The line is not shown, as it may come from a file of passwords.
            if not line.isprintable() or any(mark in line for mark in " :,"):
                raise ImapTrouble(f"line {number} of {path} must be one login, and nothing else.")
            users.append(line)
    if not users:
        raise ImapTrouble(f"{path} names no user. Put one login on each line.")
    return users


def _lines(path: Path) -> list[str]:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_FILE + 1)
        if len(data) > _MAX_FILE:
            raise ImapTrouble(f"{path} is over {_MAX_FILE >> 20} MB. Check that it is the one.")
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return data.decode("utf-16" if wide else "utf-8-sig").replace("\r", "\n").split("\n")
    except OSError as error:
        raise ImapTrouble(
            f"{path} cannot be read: {error.strerror}. The trainer's user must be able to read it."
        ) from None
    except UnicodeError:
        raise ImapTrouble(f"{path} is not UTF-8 text. Save it as that.") from None
