"""The IMAP accounts in the trainer: whose turn it is, and who keeps a connection.

Each visit has a thread of its own, so no server can hold up the trainer. All else, and so every
change to the index, happens in the trainer's thread.
"""

import heapq
import logging
import math
import os
import select
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from socket import SOCK_DGRAM, SOCK_NONBLOCK, socketpair

from msgspec import Struct, field

from spamfilter.message.printable import printable
from spamfilter.training.imap import listing
from spamfilter.training.imap.accounts import Account, find_accounts
from spamfilter.training.imap.bodies import Bodies
from spamfilter.training.imap.session import Session
from spamfilter.training.imap.settings import ImapServer
from spamfilter.training.imap.visit import Visit
from spamfilter.training.mailbox_names import IMAP
from spamfilter.training.maildirs.discovery import Folder
from spamfilter.training.maildirs.index import FolderIndex
from spamfilter.training.maildirs.owners import Owners
from spamfilter.training.settings import LearningSettings

log = logging.getLogger(__name__)

# All in seconds.
_TICK = 0.9  # visits that are due start together, which saves waking up for each
_SOON = 2.0  # between looks on an open connection without IDLE, and after any news
_SLOW = 2.0  # a visit that takes longer gives up its place among those that take turns
# Between looks at more than Junk: on an open connection for each of the server's folders, and else.
_PER_FOLDER, _ALL_FOLDERS = 0.25, 600.0
_SEARCH = 10.0  # between readings of the lists of users
_FIRST_PAUSE, _LONGEST_PAUSE = 2.0, 300.0


class _Turn(Struct, eq=False):
    """An account's place in the schedule. Times are monotonic."""

    account: Account
    rows: dict[str, int] = field(default_factory=dict)  # of its folders, by name
    session: Session | None = None
    began: float | None = None  # the visit that is under way
    due: float = 0.0
    all_due: float = 0.0
    phase: float = 0.0  # when in each round it is visited, from 0 to 1
    active: float = -math.inf  # when its Junk last changed
    pause: float = 0.0  # above 0 while it is in trouble
    trouble: str = ""
    password_changed: float = 0.0

    def hang_up(self) -> None:
        if self.session:
            self.session.drop()
        self.session = None


class ImapMailboxes:
    """The caller makes the index's transactions."""

    def __init__(
        self,
        settings: LearningSettings,
        index: FolderIndex,
        owners: Owners,
        clock: Callable[[], float],
        is_excluded: Callable[[str], bool],
    ) -> None:
        self.by_row: dict[int, Folder] = {}
        self.bodies = Bodies(index)
        self._settings, self._index, self._owners = settings, index, owners
        self._clock, self._is_excluded = clock, is_excluded
        self._turns: dict[str, _Turn] = {}
        self._listed: dict[str, Account] | None = None
        self._servers: dict[ImapServer, list[_Turn]] = {}
        self._list_troubles: dict[str, str] = {}
        self._idling: dict[int, _Turn] = {}  # by descriptor
        self._done: SimpleQueue[tuple[_Turn, Visit]] = SimpleQueue()
        self._wakeup, self._waker = socketpair(type=SOCK_DGRAM | SOCK_NONBLOCK)
        self._closing, self._closed = threading.Lock(), False
        self._queued = False  # a visit waits for a connection
        self._next_tick = self._next_search = self._next_rescan = 0.0

    def close(self) -> None:
        with self._closing:
            self._closed = True
        while not self._done.empty():
            turn, visit = self._done.get()
            turn.session = visit.session
            turn.hang_up()
        for turn in self._turns.values():
            turn.hang_up()
        self._wakeup.close()
        self._waker.close()

    def descriptors(self) -> list[int]:
        """Readable when `tend` has work."""
        return [self._wakeup.fileno(), *self._idling]

    def tend(self) -> None:
        """Takes in the visits that have ended, and starts those that are due."""
        now, poll = time.monotonic(), select.poll()
        for descriptor in self.descriptors():
            poll.register(descriptor, select.POLLIN)
        news = poll.poll(0)
        for descriptor, _ in news:
            if turn := self._idling.get(descriptor):
                turn.due = turn.all_due = 0.0
            else:
                with suppress(BlockingIOError):
                    while True:
                        self._wakeup.recv(1)
        if not (news or self.bodies.changed or now >= self._next_tick):
            return
        while not self._done.empty():
            self._take_in(*self._done.get(), now)
        if now >= self._next_search:
            self._search(now)
        self._next_tick, self._queued, self.bodies.changed = now + _TICK, False, False
        for server, turns in self._servers.items():
            self._start_visits(server, turns, now)
        self._idling = {
            turn.session.fileno(): turn
            for turn in self._turns.values()
            if turn.session and turn.session.idling and turn.due
        }

    def _search(self, now: float) -> None:
        self._next_search = now + _SEARCH
        accounts, troubles = find_accounts(self._settings.imap)
        for place, text in troubles.items() - self._list_troubles.items():
            log.warning("%s: %s", printable(place), printable(text))
        self._list_troubles = troubles
        self._index.set_troubles(IMAP, troubles)
        # While a list is being rewritten, or cannot be read, its users stay.
        for name, account in (self._listed or {}).items():
            if account.server.place in troubles:
                accounts.setdefault(name, account)
        first = self._listed is None
        if accounts.keys() != (self._listed or {}).keys():
            self._owners.see_mailboxes(accounts, IMAP)
        self._listed = accounts
        used = {name: it for name, it in accounts.items() if not self._is_excluded(name)}
        if first or used != {name: turn.account for name, turn in self._turns.items()}:
            self._follow(used)
        for turn in self._turns.values():
            if turn.pause and turn.password_changed != _changed(turn.account):
                turn.due = 0.0
        self.bodies.tidy()
        if now >= self._next_rescan:
            self._next_rescan = now + 60 * self._settings.rescan_minutes
            self.bodies.retry_refused()
            self.bodies.wanting = set(self._turns)

    def _follow(self, accounts: dict[str, Account]) -> None:
        self._index.keep_roots(map(listing.root_of, accounts), self._clock(), imap=True)
        for name, turn in [*self._turns.items()]:
            if accounts.get(name) != turn.account:
                self._set_folders(self._turns.pop(name), {})
                self.bodies.wanting.discard(name)
                turn.hang_up()
        self._servers = {}
        for name, account in accounts.items():
            if name not in self._turns:
                self._turns[name] = turn = _Turn(account)
                cursors = listing.read_cursors(self._index, name)
                self._set_folders(turn, listing.register(self._index, name, cursors, self._clock()))
            self._servers.setdefault(account.server, []).append(self._turns[name])
        for turns in self._servers.values():
            for number, turn in enumerate(turns):
                turn.phase = number / len(turns)

    def _set_folders(self, turn: _Turn, folders: dict[int, Folder]) -> None:
        for row in turn.rows.values():
            # After an erasure, the number may be another mailbox's.
            if row in self.by_row and self.by_row[row].root.path == turn.account.mailbox:
                del self.by_row[row]
        turn.rows = {folder.name: row for row, folder in folders.items()}
        self.by_row.update(folders)
        self.bodies.wanting.add(turn.account.mailbox)

    def _start_visits(self, server: ImapServer, turns: list[_Turn], now: float) -> None:
        wanting = self.bodies.wanting
        waiting = [
            turn
            for turn in turns
            if turn.began is None
            and (turn.due <= now or (turn.account.mailbox in wanting and not turn.pause))
        ]
        if not waiting:
            return
        visiting = [(turn, now - turn.began) for turn in turns if turn.began is not None]
        connected = [turn for turn in turns if turn.session]
        free = server.connections - len(visiting) - len(connected)
        # So many connections are for the accounts that take turns, and at most so many for retries.
        share = max(1, server.connections // 4)
        retries = sum(turn.pause > 0 for turn, _ in visiting)
        places = len(turns)
        if places > server.connections:
            places = server.connections - share - sum(took > _SLOW for _, took in visiting)
        sound = (turn for turn in turns if not turn.pause)
        staying = set(heapq.nlargest(places, sound, key=lambda it: it.active))
        spare = [turn for turn in connected if turn not in staying]
        spare.sort(key=lambda it: (it.account.mailbox in wanting, it.active), reverse=True)
        # Looks that are due come first, and then the mail of the latest moves.
        waiting.sort(key=lambda it: (it.due > now, -it.active if it.due > now else it.due))
        for turn in waiting:
            if (turn.pause and retries >= share) or not (turn.session or free > 0 or spare):
                self._queued = True
                continue
            wanted = self.bodies.reserve(turn.account.mailbox, turn.rows)
            if turn.due > now and not wanted:
                continue
            if turn in spare:
                spare.remove(turn)
            elif not turn.session and free > 0:
                free -= 1
            elif not turn.session:
                spare.pop().hang_up()
            retries += turn.pause > 0
            cursors = listing.read_cursors(self._index, turn.account.mailbox)
            wanted = {name: uids for name, uids in wanted.items() if name in cursors}
            everything, stay = now >= turn.all_due, turn in staying
            visit = Visit(turn.account, turn.session, cursors, everything, wanted, stay)
            turn.session, turn.began = None, now
            threading.Thread(target=self._visit, args=(turn, visit), daemon=True).start()

    def _visit(self, turn: _Turn, visit: Visit) -> None:
        visit.run(self._settings)
        with self._closing:
            if not self._closed:
                self._done.put((turn, visit))
                idling = visit.session and visit.session.idling
                if visit.listings or visit.wanted or idling or self._queued:
                    with suppress(BlockingIOError):  # it has been woken often enough
                        self._waker.send(b".")
            elif visit.session:
                visit.session.drop()

    def _take_in(self, turn: _Turn, visit: Visit, now: float) -> None:
        mailbox = turn.account.mailbox
        turn.began, turn.session = None, visit.session
        if (
            self._turns.get(mailbox) is not turn
            or self._is_excluded(mailbox)
            or listing.read_cursors(self._index, mailbox) != visit.cursors
        ):  # it was left out or erased meanwhile
            self.bodies.take(visit, {})
            turn.hang_up()
            turn.due = self._next_search = 0.0
            return
        self.bodies.take(visit, turn.rows)
        if visit.found is not None and (visit.listings or visit.found != visit.cursors):
            found = self._clock()
            folders = listing.register(self._index, mailbox, visit.found, found)
            listing.record(self._index, folders, visit.cursors, visit.listings, found)
            self._set_folders(turn, folders)
        self._note_trouble(turn, visit.trouble)
        if visit.trouble:
            turn.pause = min(_LONGEST_PAUSE, 2 * turn.pause or _FIRST_PAUSE)
            turn.due, turn.password_changed = now + turn.pause, _changed(turn.account)
        else:
            # A retry is never given a connection to keep, so another visit must ask for one.
            visit.unfinished, turn.pause = visit.unfinished or turn.pause > 0, 0.0
            self._schedule(turn, visit, now)

    def _note_trouble(self, turn: _Turn, trouble: str) -> None:
        mailbox, old = turn.account.mailbox, turn.trouble
        self._index.set_troubles(mailbox, {mailbox: trouble} if trouble else {})
        if trouble == old:
            return
        if trouble and all(other.trouble != trouble for other in self._turns.values()):
            log.warning("%s: %s", printable(mailbox), printable(trouble))
        turn.trouble = trouble
        alike = [other for other in self._turns.values() if other.trouble == old]
        if not trouble and not alike:
            log.info("%s is read again", printable(mailbox))
        for other in alike if not trouble else ():
            other.due = 0.0  # what has mended one has probably mended all

    def _schedule(self, turn: _Turn, visit: Visit, now: float) -> None:
        cursors = visit.cursors if visit.found is None else visit.found
        junk = [name for name, cursor in cursors.items() if cursor.kind == "junk"]
        idling = turn.session.idling if turn.session and visit.stay else ""
        wait = turn.account.server.poll_seconds
        if visit.found is not None:
            soon = min(wait, max(_SOON, _PER_FOLDER * len(self.by_row)))
            turn.all_due = now + (soon if visit.stay else max(wait, _ALL_FOLDERS))
            for name, row in turn.rows.items():
                self._index.set_polled(row, name != idling)
        if visit.cursors and any(cursors[name] != visit.cursors.get(name) for name in junk):
            # The other half of a move may come a moment later, or may have come during the visit.
            turn.active, turn.all_due = now, min(turn.all_due, now + _SOON)
        if not visit.stay:  # spread evenly, so that no visit has to queue
            wait -= (now - turn.phase * wait) % wait
        elif junk and junk != [idling]:
            wait = min(wait, _SOON)
        if visit.unfinished:
            turn.all_due = now
        turn.due = min(now + wait, turn.all_due)


def _changed(account: Account) -> float:
    """When its password's file last did."""
    with suppress(OSError):
        return os.stat(account.login.password_file).st_ctime
    return 0.0
