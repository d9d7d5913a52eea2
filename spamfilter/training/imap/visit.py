"""One turn on one account: see what has changed, and fetch some messages. It touches no state."""

from contextlib import suppress

from imapclient.exceptions import IMAPClientError
from msgspec import Struct, field

from spamfilter.training.imap.accounts import Account
from spamfilter.training.imap.session import Cursor, Listing, Session, explain
from spamfilter.training.settings import LearningSettings


class Visit(Struct):
    account: Account
    session: Session | None  # from the last visit, and then for the next
    cursors: dict[str, Cursor]  # by the folder's name
    everything: bool  # look at all folders, even if Junk has not changed
    wanted: dict[str, list[int]]  # the UIDs of the messages to fetch
    stay: bool  # keep the connection, even if there is no news

    # What it found. The cursors are of all folders, or None if only Junk was looked at.
    found: dict[str, Cursor] | None = None
    listings: dict[str, Listing] = field(default_factory=dict)
    bodies: dict[tuple[str, int], bytes | None] = field(default_factory=dict)  # None: it is gone
    unfinished: bool = False
    trouble: str = ""
    fetching: bool = False  # the trouble came while messages were fetched

    def _connect_and_work(self, settings: LearningSettings) -> None:
        if self.session:
            with suppress(OSError, IMAPClientError):  # servers end old connections, so log in anew
                return self._work(self.session, settings)
            self.session.drop()
        self.session, self.fetching = None, False
        self.session = Session(self.account)
        return self._work(self.session, settings)

    def run(self, settings: LearningSettings) -> None:
        """Never raises."""
        try:
            self._connect_and_work(settings)
        except Exception as error:  # whatever a server says, only this account may suffer
            self.trouble = explain(error, self.account, settings)
            if self.session:
                self.session.drop()
            self.session = None

    def _work(self, session: Session, settings: LearningSettings) -> None:
        self.fetching = False
        session.end_idle()
        junk = {name: it.stamp for name, it in self.cursors.items() if it.kind == "junk"}
        if self.everything or not junk or any(session.stamp(n) != it for n, it in junk.items()):
            self._list(session, settings)
        cursors = self.cursors if self.found is None else self.found
        self.fetching = True
        for name, uids in self.wanted.items():
            if name in cursors and cursors[name].validity == self.cursors[name].validity:
                bodies = session.bodies(name, cursors[name].validity, uids)
                self.bodies |= {(name, uid): bodies.get(uid) for uid in uids}
        self.fetching = False
        if not (self.stay or self.listings or self.wanted):
            session.close()
            self.session = None
        elif junk_names := [name for name, it in cursors.items() if it.kind == "junk"]:
            watched = junk_names[0]
            stamp = cursors[watched].stamp
            try:
                self.unfinished |= stamp is None or not session.idle(watched, stamp)
            except IMAPClientError:  # as when news comes before the server's go-ahead
                session.drop()
                self.session = None

    def _list(self, session: Session, settings: LearningSettings) -> None:
        found, listings = {}, {}
        for name, kind in session.folders(settings).items():
            if (stamp := session.stamp(name)) is None:
                continue
            cursor = self.cursors.get(name)
            if cursor is None or (cursor.kind, cursor.validity) != (kind, stamp.validity):
                cursor = Cursor(kind, stamp.validity, first_uid=stamp.next_uid)
            if cursor.stamp != stamp:
                listings[name] = session.changes(name, stamp, cursor)
                cursor = listings[name].cursor
            found[name] = cursor
        for name, cursor in found.items() if listings else ():
            # Without CONDSTORE, STATUS does not show that a message was marked as deleted.
            if cursor.kind == "junk" and cursor.stamp and not (cursor.modseq or name in listings):
                listings[name] = session.changes(name, cursor.stamp, cursor)
                found[name] = listings[name].cursor
        self._trace_moves(session, listings)
        self.found, self.listings = found, listings
        self.unfinished = any(cursor.stamp is None for cursor in found.values())

    def _trace_moves(self, session: Session, listings: dict[str, Listing]) -> None:
        """Finds the mail that was delivered to one side and moved to the other between two visits.

        All that shows of its first place is a UID that was used up. A deleted message leaves the
        same trace, so the numbers must agree.
        """
        junk = {name: it for name, it in listings.items() if it.cursor.kind == "junk"}
        other = {name: it for name, it in listings.items() if it.cursor.kind == "ordinary"}
        junked = {name: self._arrivals(name, it) for name, it in junk.items()}
        rescued = {}
        # What left an ordinary folder may have gone to Trash by way of Junk.
        delivered = sum(it.passed for it in junk.values()) - sum(it.lost for it in other.values())
        for name, listing in other.items() if delivered > 0 else ():
            if uids := self._arrivals(name, listing):
                # Only flagged mail is taken to have been in Junk, or missed spam could be ham.
                flagged = session.flagged(name, listing.cursor.validity, uids[0], uids[-1] + 1)
                rescued[name] = [uid for uid in flagged if listing.entries.get(uid)]
        passed = sum(it.passed for it in other.values())
        for moves, traces in ((junked, passed), (rescued, delivered)):
            if sum(map(len, moves.values())) <= traces:
                for name, uids in moves.items():
                    listings[name].came_over = uids

    def _arrivals(self, name: str, listing: Listing) -> list[int]:
        old = self.cursors.get(name)
        if old and old.validity != listing.cursor.validity:
            return []
        start = old.next_uid if old else 1
        return sorted(uid for uid, entry in listing.entries.items() if entry and uid >= start)
