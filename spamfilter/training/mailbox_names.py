"""How a mailbox is named, and what its name says about whose it is.

Its name is its votes' source: a Maildir's path, `imap:USER`, or `spamd:USER` for a user of TELL.
The operator or the mail server chose it, so unlike the mail in it, the name can be believed.
"""

import os
import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

TELL, IMAP = "spamd:", "imap:"
LOGINS = (TELL, IMAP)
# spamc names whoever runs it, unless it is given -u. These two could run `train` as well.
_OPERATORS = ("root", "spamfilter")
_ADDRESS = re.compile(r"<?([^\s<>,;@+][^\s<>,;@+]{0,63})(?:\+[^\s@]*)?@([^\s<>,;@/]{1,255}?)\.?>?")
_DOMAIN = re.compile(r"(?:[\w-]+\.)+[^\W\d_]{2,}")
_MAIL_FOLDERS = ("maildir", ".maildir", "mail")


def plain_address(text: str) -> str:
    """In lower case and without +detail, or "" if this is not one address."""
    found = _ADDRESS.fullmatch(text.strip().lower())
    return f"{found[1]}@{found[2]}" if found and text.strip().isprintable() else ""


def is_tell_user(source: str) -> bool:
    return source.startswith(TELL) and source.removeprefix(TELL) not in _OPERATORS


def is_watched(source: str) -> bool:
    """Whether it is a place that the trainer reads: a folder, or an IMAP account."""
    return source.startswith(("/", IMAP))


@lru_cache(1 << 16)
def user_of(mailbox: str) -> str:
    """The address that its name spells out, as /var/vmail/example.org/ann/Maildir does.

    Failing that, a login such as the `ann` of /home/ann/Maildir.
    """
    if mailbox.startswith(LOGINS):
        user = mailbox.partition(":")[2]
        return plain_address(user) or user.lower()
    *levels, user = _home(mailbox).lower().split("/")
    # Large sites spread their users over levels such as a/an/ann.
    domain = next((level for level in reversed(levels) if len(level) > 2), "")
    if "@" not in user and _DOMAIN.fullmatch(domain):
        user = f"{user}@{domain}"
    return plain_address(user) or user


def owner_of(address: str, mailboxes: Mapping[str, Sequence[str]]) -> str:
    """The own address of the one person who has this address, or else the address itself.

    An alias must not become a person, or its owner's corrections would cease to cover it.
    """
    owners = {own[0] for own in mailboxes.values() if address in own}
    return owners.pop() if len(owners) == 1 else address


def is_named_for(mailbox: str, address: str) -> bool:
    return user_of(mailbox) in (address, address.rpartition("@")[0])


def is_under(path: str, pattern: str) -> bool:
    """Whether `path` is at or under one that `pattern` matches."""
    levels = path.split("/")
    return any(
        len(wanted) <= len(levels)
        and all(a == b or fnmatchcase(a, b) for a, b in zip(levels, wanted, strict=False))
        for wanted in _spellings(pattern)
    )


@lru_cache(4096)
def _spellings(pattern: str) -> list[list[str]]:
    """Mailboxes go by their real paths, so links in the pattern are followed."""
    return [path.rstrip("/").split("/") for path in {pattern, os.path.realpath(pattern)}]


def is_meant(entry: str, mailbox: str, addresses: Sequence[str] = ()) -> bool:
    """Whether an entry in the settings means this mailbox, whose own address is the first."""
    if entry.startswith("/"):
        return is_under(mailbox, entry)
    if entry.startswith(LOGINS):
        return mailbox.lower() == entry.lower()
    return any(fnmatchcase(name, entry.lower()) for name in (user_of(mailbox), *addresses[:1]))


class AddressSettings:
    """`learning.addresses`, in a form that is quick to ask however long it is."""

    def __init__(self, entries: Mapping[str, Sequence[str]]) -> None:
        self.all = {str(address) for listed in entries.values() for address in listed}
        self._entries: dict[str, list[str]] = {}
        for name, listed in entries.items():
            key = os.path.realpath(name) if name.startswith("/") else name.lower()
            self._entries.setdefault(key, []).extend(map(str, listed))

    def complete(
        self, mailbox: str, own: Sequence[str], aliases: Sequence[str] = ()
    ) -> tuple[str, ...]:
        """A mailbox's list, from what was found. The settings have the last word on an address."""
        user = user_of(mailbox)
        names = [mailbox.lower()] if mailbox.startswith(LOGINS) else [mailbox, _home(mailbox)]
        if user in self._entries and "@" in user:
            own = [user, *own]
        given = [it for name in (*names, user, *own[:1]) for it in self._entries.get(name, ())]
        own = [it for it in own if it in given or it not in self.all or is_named_for(mailbox, it)]
        return tuple(dict.fromkeys([*own, *given, *(it for it in aliases if it not in self.all)]))


def _home(maildir: str) -> str:
    """The folder that bears its user's name."""
    parent, last = os.path.split(maildir)
    return parent if last.lower() in _MAIL_FOLDERS else maildir
