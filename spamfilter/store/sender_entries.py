"""Allowing and blocking senders without the settings file. The entries are kept in the ledger."""

import math
import re
import time
from pathlib import Path
from typing import Literal, TypeAlias

from spamfilter.errors import SpamfilterError
from spamfilter.message.printable import printable
from spamfilter.rules.sender_lists import MAX_ADDRESS, ListEntry, canonical
from spamfilter.store import voting
from spamfilter.store.changes import Listed
from spamfilter.store.ledger import peek
from spamfilter.store.writer import Store

Kind: TypeAlias = Literal["allow", "block"]

MAX_ENTRIES = 50_000  # a guess at 1,000 users with 50 each; every worker holds them all
_RECIPIENT = re.compile(r"(?:[^\s@<>,*?]+@)?[\w-]+(?:\.[\w-]+)*")


def entries(state_dir: Path) -> list[Listed]:
    """Those in force, the oldest first. Creates no state."""
    found = [entry for entry in peek(state_dir, voting.listed) or () if entry.kind]
    return sorted(found, key=lambda entry: entry.time)


def add(store: Store, kind: Kind, sender: str, recipient: str = "") -> Listed:
    """It takes the place of an entry of the other kind. Scans follow by themselves.

    `recipient` is an address, a domain, or empty for everyone.
    """
    sender, recipient = checked_sender(sender), checked_recipient(recipient)
    if not recipient and not sender.strip("*?@."):
        raise SpamfilterError(f"{sender}: that would {kind} all mail. Name a sender or a domain.")
    old = find(store, sender, recipient)
    if not (old and old.kind):
        count = "SELECT count(*) FROM listed WHERE kind != ''"
        if store.ledger.read(lambda ledger: ledger.one(count)) >= MAX_ENTRIES:
            raise SpamfilterError(f"the lists are full, at {MAX_ENTRIES:,} entries. Remove some.")
    return _apply(store, Listed(old.sender if old else sender, recipient, kind, _now(store)))


def remove(store: Store, kind: Kind, sender: str, recipient: str = "") -> Listed:
    """Gives the entry that was removed. Raises SpamfilterError if there is none."""
    sender, recipient = checked_sender(sender), checked_recipient(recipient)
    old = find(store, sender, recipient)
    if not old or old.kind != kind:
        raise SpamfilterError(
            f"{sender}: `{kind}` has made no such entry for {recipient or 'everyone'}. "
            f"`spamfilter {kind} --list` shows each entry, whom it is for and where it is kept."
        )
    _apply(store, Listed(old.sender, recipient, "", _now(store)))
    return old


def checked_sender(text: str) -> str:
    """As it is stored. Raises SpamfilterError."""
    try:
        if not text.strip().isprintable():
            raise ValueError(f"{printable(text[:MAX_ADDRESS])}: a sender has no control codes")
        entry = ListEntry(_bare(text))
    except ValueError as error:
        raise SpamfilterError(str(error)) from None
    return entry.text if entry.network else canonical(entry.text)


def checked_recipient(text: str) -> str:
    """As it is stored. Raises SpamfilterError."""
    bare = _bare(text).removeprefix("*@").removeprefix("@").removesuffix(".")
    valid = len(bare) <= MAX_ADDRESS and bare.isprintable() and _RECIPIENT.fullmatch(bare)
    if text and not (valid and ("@" in bare or "." in bare) and not bare[-1].isdigit()):
        raise SpamfilterError(
            f"{text[:MAX_ADDRESS]!r} is not a recipient. Name an address such as bob@example.net, "
            "or a domain such as example.net."
        )
    return canonical(bare)


def _bare(text: str) -> str:
    """Without the brackets in which a log or a header shows an address."""
    text = text.strip()
    return text[1:-1] if text.startswith("<") and text.endswith(">") else text


def find(store: Store, sender: str, recipient: str) -> Listed | None:
    """The entry, or what its removal has left, in any of its spellings."""
    bare = sender.removeprefix("*").removeprefix(".")
    spellings = {sender}
    if bare.startswith("@"):
        spellings |= {bare, f"*{bare}"}
    elif sender.startswith((".", "*.")) or re.fullmatch(r"[\w-]+", sender):
        spellings |= {f".{bare}", f"*.{bare}", *([] if "." in bare else [bare])}
    store.refresh()
    theirs = store.ledger.read(lambda ledger: voting.listed(ledger, recipient))
    found = (entry for entry in theirs if entry.sender in spellings)
    return max(found, key=lambda entry: (bool(entry.kind), entry.time), default=None)


def _now(store: Store) -> float:
    return max(time.time(), math.nextafter(store.ledger.read(voting.latest), math.inf))


def _apply(store: Store, entry: Listed) -> Listed:
    store.apply([entry])
    store.refresh()
    return entry
