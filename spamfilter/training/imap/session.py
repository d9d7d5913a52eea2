"""One connection to one account. It sends no command that changes a mailbox, or a flag.

Methods wait for the network and raise what `explain` puts into words, so the trainer calls them
from other threads.
"""

import imaplib
import re
import socket
import ssl
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError, LoginError
from msgspec import Struct, structs

from spamfilter.message.printable import printable
from spamfilter.training.folder_roles import FolderKind
from spamfilter.training.imap import roles
from spamfilter.training.imap.accounts import Account, ImapTrouble
from spamfilter.training.maildirs.discovery import MAX_FOLDERS
from spamfilter.training.settings import LearningSettings

_SEARCHED_AT_ONCE = 80_000  # the answer is one line, and imaplib takes none over 1 MB
_FETCHED_AT_ONCE = 500  # RFC 7162 section 4 asks for commands under 8 KB
_LISTED_AT_ONCE = 5000  # a larger folder takes several visits, so that none delays a correction
# Where an error goes on to quote the server's line, which may hold anything, or to give times.
_PARTICULARS = re.compile(r""":? (?:b['"]|[\[(]\d)""")

# imaplib compiles a pattern for each connection's random tag, which is a sixth of a login's work.
imaplib.Int2AP = lambda _: b"A"  # type: ignore[assignment]


class Stamp(NamedTuple):
    """A folder's STATUS. It changes when the folder does."""

    validity: int
    next_uid: int
    messages: int
    unseen: int
    modseq: int  # 0 without CONDSTORE


class Cursor(Struct, frozen=True, array_like=True):
    """How far a folder has been listed."""

    kind: FolderKind
    validity: int
    next_uid: int = 1
    count: int = 0  # of the messages below that
    modseq: int = 0
    stamp: Stamp | None = None  # None until the listing has reached the end
    # The messages below this UID were there at the first listing, and get that `found`.
    first_uid: int = 0
    first_found: float | None = None


class Entry(NamedTuple):
    time: float
    size: int
    seen: bool


class Listing(Struct):
    """What has changed in a folder since a cursor."""

    cursor: Cursor
    entries: dict[int, Entry | None]  # by UID. None for one that is marked as deleted
    present: set[int] | None = None  # all UIDs, if some may have gone
    seen: set[int] | None = None  # all that were read, if the server cannot say what changed
    passed: int = 0  # messages that came and went unseen
    lost: int = 0  # all that went, seen or not
    came_over: Sequence[int] = ()  # entries that passed unseen through the other side: see visit.py


class Session:
    def __init__(self, account: Account) -> None:
        server, password = account.server, account.password()
        context = None if server.tls == "none" else _tls_context(server.ca_file)
        self._client = client = IMAPClient(
            server.host,
            server.chosen_port,
            ssl=server.tls == "implicit",
            ssl_context=context,
            timeout=server.timeout_seconds,
        )
        # Else the dialogue, mail included, is formatted for the debug log.
        client._imap.debug = 0
        client.folder_encode = client.normalise_times = False
        self._selected = ""
        self.idling = ""  # the folder whose changes make the socket readable
        try:
            # The answer to a SASL challenge is written in two pieces.
            client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if server.tls == "starttls":
                if not client.has_capability("STARTTLS"):
                    raise ImapTrouble(
                        f"{server.place} does not offer STARTTLS, so no password was sent. "
                        "Give the server a certificate."
                    )
                client.starttls(context)
            self._log_in(account, password)
            self._offers = set(client.capabilities())
        except BaseException:
            self.drop()
            raise

    def _log_in(self, account: Account, password: str) -> None:
        client, server, name = self._client, account.server, account.login.user
        as_master = account.login == server.master
        if as_master and server.master_separator:
            name, as_master = f"{account.user}{server.master_separator}{name}", False
        try:
            if as_master or client.has_capability("AUTH=PLAIN"):
                client.plain_login(name, password, account.user if as_master else None)
            else:
                client.login(name, password)
        except (LoginError, UnicodeError) as error:
            # A server may repeat the command, password and all, so only its code is shown.
            if "[UNAVAILABLE]" in str(error) or "socket error" in str(error):
                raise ConnectionError(0, "it takes no login at present") from None
            right = ", and that the master may open it" * (account.login == server.master)
            raise ImapTrouble(
                f"{server.place} refused the login. Check the user's name and the password in "
                f"{account.login.password_file}{right}."
            ) from None

    def fileno(self) -> int:
        return int(self._client.socket().fileno())

    def close(self) -> None:
        with suppress(OSError, IMAPClientError):
            self._client.logout()
        self.drop()

    def drop(self) -> None:
        """Closes without waiting."""
        with suppress(OSError):
            self._client.shutdown()

    def folders(self, settings: LearningSettings) -> dict[str, FolderKind]:
        spaces = self._client.namespace() if b"NAMESPACE" in self._offers else (None,) * 3
        personal, *others = ([_text(prefix) for prefix, _ in it or ()] for it in spaces)
        listed = [
            roles.Listed(_text(name), _text(delimiter), {_text(flag).lower() for flag in flags})
            for flags, delimiter, name in self._client.list_folders()
        ]
        chosen = roles.choose(listed, personal, [*others[0], *others[1]], settings)
        return dict(islice(chosen.items(), MAX_FOLDERS))

    def stamp(self, name: str) -> Stamp | None:
        """None if the folder is gone, or is not ours to read."""
        self._leave()  # RFC 3501 section 6.3.10: STATUS is not for the selected folder
        items = [b"UIDVALIDITY", b"UIDNEXT", b"MESSAGES", b"UNSEEN", b"HIGHESTMODSEQ"]
        asked = items if b"CONDSTORE" in self._offers else items[:-1]
        try:
            status = self._client.folder_status(name, asked)
        except IMAPClientAbortError:
            raise
        except (IMAPClientError, UnicodeError):
            return None
        return Stamp(*(int(status.get(item, 0)) for item in items))

    def changes(self, name: str, stamp: Stamp, old: Cursor) -> Listing:
        """`stamp` was taken before, so whatever happens meanwhile will change the next."""
        self._leave()
        self._examine(name, stamp.validity)
        end, size = stamp.next_uid, stamp.messages
        new = [*islice(self._search("ALL", old.next_uid, end, size), _LISTED_AT_ONCE + 1)]
        complete = len(new) <= _LISTED_AT_ONCE
        end = end if complete else new.pop()
        cursor = Cursor(
            *(old.kind, stamp.validity, end, old.count + len(new), stamp.modseq),
            *(stamp if complete else None, old.first_uid, old.first_found),
        )
        listing = Listing(cursor, self._entries(new))
        if old.stamp and complete:
            listing.passed = end - old.next_uid - len(new)
            listing.lost = max(0, old.count + end - old.next_uid - size)
        by_modseq = 0 < old.modseq <= stamp.modseq
        if by_modseq and old.modseq < stamp.modseq:
            changed = self._search(f"MODSEQ {old.modseq + 1}", 1, old.next_uid, size)
            listing.entries |= self._entries([*changed])
        if complete and old.count and (not by_modseq or cursor.count != size):
            present = {*self._search("ALL", 1, end, size)}
            listing.cursor = structs.replace(cursor, count=len(present))
            listing.present = present - {*self._search("DELETED", 1, end, size)}
            if not by_modseq:
                listing.seen = {*self._search("SEEN", 1, end, size)}
        return listing

    def flagged(self, name: str, validity: int, start: int, end: int) -> list[int]:
        """The UIDs from `start` to below `end` that a filter has marked as spam."""
        self._examine(name, validity)
        return [*self._search("HEADER X-Spam-Flag YES", start, end, 0)]

    def bodies(self, name: str, validity: int, uids: Sequence[int]) -> dict[int, bytes]:
        """Those that are still there."""
        self._examine(name, validity)
        fetched = self._client.fetch(uids, ["BODY.PEEK[]"])
        return {uid: it[b"BODY[]"] for uid, it in fetched.items() if it.get(b"BODY[]") is not None}

    def idle(self, name: str, stamp: Stamp) -> bool:
        """Makes the socket readable at the folder's next change. False if that has come already."""
        if b"IDLE" not in self._offers:
            return True
        self._leave()
        now = self._examine(name, stamp.validity)
        if (now[b"EXISTS"], now.get(b"UIDNEXT", stamp.next_uid)) != (stamp[2], stamp.next_uid):
            return False
        self._client.idle()
        self.idling = name
        return True

    def end_idle(self) -> None:
        if self.idling:
            self.idling = ""
            self._client.idle_done()

    def _examine(self, name: str, validity: int) -> dict[bytes, int]:
        if self._selected == name:
            return {}
        self._selected = ""  # as it is after a failure
        found: dict[bytes, int] = self._client.select_folder(name, readonly=True)
        self._selected = name
        if found.get(b"UIDVALIDITY", validity) != validity:
            raise ConnectionError(0, "a folder was replaced while it was being read")
        return found

    def _leave(self) -> None:
        if self._selected:
            self._selected = ""
            self._client.close_folder()  # RFC 3501 section 6.4.2: it expunges nothing after EXAMINE

    def _search(self, criteria: str, start: int, end: int, size: int) -> Iterator[int]:
        """The matching UIDs from `start` to below `end`, in order, in a folder of that size."""
        step = _SEARCHED_AT_ONCE if size > _SEARCHED_AT_ONCE else max(1, end - start)
        for low in range(start, end, step):
            uids = f"{low}:{min(low + step, end) - 1}"
            yield from sorted(self._client.search(["UID", uids, *criteria.split()]))

    def _entries(self, uids: list[int]) -> dict[int, Entry | None]:
        entries: dict[int, Entry | None] = {}
        for at in range(0, len(uids), _FETCHED_AT_ONCE):
            some = uids[at : at + _FETCHED_AT_ONCE]
            for uid, it in self._client.fetch(
                some, ["FLAGS", "INTERNALDATE", "RFC822.SIZE"]
            ).items():
                flags, date = (
                    {_text(f).lower() for f in it.get(b"FLAGS", ())},
                    it.get(b"INTERNALDATE"),
                )
                time = date.timestamp() if date else 0.0
                entry = Entry(time, it.get(b"RFC822.SIZE") or 0, "\\seen" in flags)
                entries[uid] = None if "\\deleted" in flags else entry
        return entries


def explain(error: Exception, account: Account, settings: LearningSettings) -> str:
    """The cause and the cure, in words that are the same for all accounts that it befalls."""
    place = account.server.place
    if isinstance(error, ImapTrouble):
        return str(error)
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            f"the certificate of {place} is not trusted ({error.verify_message.rstrip('.')}). Set "
            "`host` to the name in it, and `ca_file` if a private authority signed it."
        )
    if isinstance(error, ssl.SSLError):
        return f"TLS with {place} failed ({error.reason}). For port 143, set `tls` to starttls."
    if isinstance(error, TimeoutError):
        return (
            f"{place} did not answer within {account.server.timeout_seconds:g} s. Check the "
            "server's load, the firewall, and that `tls` suits the port."
        )
    if isinstance(error, OSError):
        unit = " A separate trainer must be allowed to use the network (see docs/imap.md)."
        return (
            f"{place} cannot be used: {error.strerror or error}. Check that the server is running, "
            f"and `host` and `port`.{unit * settings.separate_trainer}"
        )
    cause = printable(_PARTICULARS.split(str(error)[:200])[0])
    return (
        f"{place} broke off ({cause}). Check that `port` is an IMAP port and "
        "that `tls` suits it, and see the server's log."
    )


def _tls_context(ca_file: Path | None) -> ssl.SSLContext:
    try:
        return _load_context(ca_file, ca_file.stat().st_mtime if ca_file else 0.0)
    except OSError as error:
        raise ImapTrouble(
            f"{ca_file} cannot be used: {error.strerror}. `ca_file` must be a readable PEM file."
        ) from None


@lru_cache(16)  # loading the system's authorities takes longer than ten logins
def _load_context(ca_file: Path | None, _changed: float) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=ca_file)


def _text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value or "")
