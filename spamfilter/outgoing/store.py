"""What each login has sent in the last day, and which are stopped. All workers share it.

The state follows from a set of events, whatever their order, so nodes need only exchange those.
"""

import hashlib
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

import msgspec
from msgspec import Struct

from spamfilter.outgoing import counting
from spamfilter.outgoing.counting import WHOLE, Flagged
from spamfilter.outgoing.settings import OutgoingSettings
from spamfilter.store import schema, state_files

DATABASE = "outgoing/outgoing.db"
HOUR, DAY = 3600, 86400
# Spam counts only among a login's latest messages, so many for each one that it may send. The
# rare mistakes in a busy login's mail thus never add up.
SPAN = 10

_STEPS = (
    """
    CREATE TABLE events (
        id BLOB NOT NULL UNIQUE, kind TEXT NOT NULL, login TEXT NOT NULL, time REAL NOT NULL,
        recipients INTEGER NOT NULL, weight INTEGER NOT NULL, flagged BLOB NOT NULL,
        unshared INTEGER NOT NULL);
    CREATE INDEX by_login ON events (login, kind, time, recipients);
    CREATE INDEX by_time ON events (kind, time);
    CREATE INDEX to_share ON events (time) WHERE unshared;
    CREATE TABLE position (only INTEGER PRIMARY KEY, entry BLOB NOT NULL)
    """,
)
_COLUMNS = "id, kind, login, time, recipients, weight, flagged"

State: TypeAlias = Literal["active", "limited", "suspended"]


class Event(Struct, frozen=True, array_like=True):
    id: bytes
    kind: Literal["sent", "limited", "suspended", "lifted", "erased"]
    login: str  # for `erased`, its hash
    time: float
    recipients: int = 0
    weight: int = 0
    flagged: bytes = b""  # a Flagged, if it counted


class Admission(NamedTuple):
    state: State  # the message may go only if this is `active`
    is_news: bool = False  # whether this message has stopped the login


class Evidence(Struct, frozen=True):
    """A flagged message that counted."""

    time: float
    queue_id: str
    score: float
    tests: tuple[str, ...]


class Login(Struct, frozen=True):
    """`limited` means that mail was deferred in the last hour for having too many recipients."""

    login: str
    state: State
    since: float | None  # when it was stopped
    recipients: int  # in the last hour
    recipients_per_hour: int  # its limit, or 0
    spam: float  # that counts towards its limit
    spam_per_day: int  # its limit, or 0
    messages: int  # in the last day
    evidence: list[Evidence]  # oldest first


def erased_name(login: str) -> str:
    return hashlib.sha256(login.encode()).hexdigest()


class Counts:
    """Raises StateError. With `shared`, new events wait to be sent to the cluster."""

    def __init__(
        self,
        state_dir: Path,
        settings: OutgoingSettings,
        shared: bool = False,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._state_dir, self._path = state_dir, state_dir / DATABASE
        self._settings, self._shared, self._clock = settings, shared, clock
        self._database = state_files.Reopening(self._path, self._open)

    def admit(self, login: str, recipients: int, flagged: Flagged | None = None) -> Admission:
        """Decides on one message, and counts it if it may go."""
        login = self._settings.account(login)
        limits = self._settings.limits(login)
        with self._transaction() as database:
            state, _ = self._state(database, login)
            if state == "suspended":
                return Admission(state)
            weight = 0
            if flagged:
                earlier = self._spam(database, login)
                weight = counting.weight(flagged, [each for _, _, each in earlier])
                total = weight + sum(weight for _, weight, _ in earlier)
                # Even under a limit of 1, it takes a second message.
                if weight and earlier and 0 < WHOLE * limits.spam_per_day <= total:
                    self._add(database, "sent", login, 0, weight, msgspec.msgpack.encode(flagged))
                    self._add(database, "suspended", login)
                    return Admission("suspended", True)
            if 0 < limits.recipients_per_hour < recipients + self._recipients(database, login):
                if state == "active":
                    self._add(database, "limited", login)
                return Admission("limited", state == "active")
            kept = msgspec.msgpack.encode(flagged) if weight else b""
            self._add(database, "sent", login, recipients, weight, kept)
        return Admission("active")

    def logins(self, stopped: bool = False) -> list[Login]:
        """Those that are stopped, and then, unless `stopped`, the others of the last day."""
        if not self._path.exists():
            return []
        kinds = "'suspended', 'limited'" + ", 'sent'" * (not stopped)
        with self._transaction(write=False) as database:
            names = database.execute(f"SELECT DISTINCT login FROM events WHERE kind IN ({kinds})")
            found = [self._describe(database, name) for (name,) in names.fetchall()]
        found = [it for it in found if it.state != "active" or (it.messages and not stopped)]
        return sorted(found, key=lambda it: (it.state == "active", -it.recipients, it.login))

    def lift(self, login: str) -> None:
        """Lets a login send again, with its counts at zero."""
        with self._transaction() as database:
            self._add(database, "lifted", self._settings.account(login))

    def remove_person(self, addresses: Iterable[str]) -> int:
        """Removes the logins of these names, from free pages too. Returns how many there were."""
        if not (self._shared or self._path.exists()):
            return 0
        removed = 0
        with self._transaction() as database:
            for login in set(map(self._settings.account, addresses)):
                known = database.execute("SELECT 1 FROM events WHERE login = ? LIMIT 1", (login,))
                removed += bool(known.fetchone())
                self._add(database, "erased", erased_name(login))
        self._empty_wal()
        return removed

    def expire(self) -> None:
        """A suspension stays, and a lift stays for as long as news of one may be under way."""
        with self._transaction() as database:
            database.execute(
                "DELETE FROM events WHERE time < ?1 AND kind != 'suspended'"
                " AND (kind IN ('sent', 'limited') OR (time < ?2 AND NOT unshared))"
                " AND login NOT IN (SELECT login FROM events WHERE kind = 'suspended')",
                (self._clock() - DAY, self._clock() - 30 * DAY),
            )

    def unshared(self, limit: int) -> tuple[list[Event], bytes]:
        """The events that the cluster lacks, and the last of its entries that we have read."""
        with self._transaction(write=False) as database:
            statement = f"SELECT {_COLUMNS} FROM events WHERE unshared ORDER BY time LIMIT ?"
            events = [Event(*row) for row in database.execute(statement, (limit,))]
            position = database.execute("SELECT entry FROM position").fetchone()
        return events, position[0] if position else b"0-0"

    def merge(self, shared: Iterable[Event], news: list[Event], position: bytes) -> None:
        """Notes that the cluster has `shared`, and applies its entries up to `position`."""
        with self._transaction() as database:
            ids = [(event.id,) for event in shared]
            database.executemany("UPDATE events SET unshared = 0 WHERE id = ?", ids)
            for event in news:
                self._apply(database, event, unshared=False)
            database.execute("REPLACE INTO position VALUES (1, ?)", (position,))
        if any(event.kind == "erased" for event in news):
            self._empty_wal()

    def close(self) -> None:
        self._database.close()

    def _describe(self, database: sqlite3.Connection, login: str) -> Login:
        state, since = self._state(database, login)
        limits = self._settings.limits(login)
        spam = self._spam(database, login, since if state == "suspended" else None)
        (messages,) = database.execute(
            "SELECT count(*) FROM events WHERE login = ? AND kind = 'sent' AND time > ?"
            " AND recipients",
            (login, self._clock() - DAY),
        ).fetchone()
        return Login(
            login,
            state,
            since,
            self._recipients(database, login),
            limits.recipients_per_hour,
            round(sum(weight for _, weight, _ in spam) / WHOLE, 1),
            limits.spam_per_day,
            messages,
            [Evidence(when, it.queue_id, it.score, it.tests) for when, _, it in reversed(spam)],
        )

    def _state(self, database: sqlite3.Connection, login: str) -> tuple[State, float | None]:
        first = "SELECT min(time) FROM events WHERE login = ? AND kind = ? AND time > ?"
        if since := database.execute(first, (login, "suspended", 0)).fetchone()[0]:
            return "suspended", since
        since = database.execute(first, (login, "limited", self._clock() - HOUR)).fetchone()[0]
        return "limited" if since else "active", since

    def _recipients(self, database: sqlite3.Connection, login: str) -> int:
        total = (
            "SELECT total(recipients) FROM events WHERE login = ? AND kind = 'sent' AND time > ?"
        )
        return int(database.execute(total, (login, self._clock() - HOUR)).fetchone()[0])

    def _spam(
        self, database: sqlite3.Connection, login: str, until: float | None = None
    ) -> list[tuple[float, int, Flagged]]:
        """The time and weight of each flagged message that counts, newest first."""
        span = SPAN * (self._settings.limits(login).spam_per_day or SPAN)
        rows = database.execute(
            "SELECT time, weight, flagged FROM events WHERE login = ? AND kind = 'sent'"
            " AND time > ? ORDER BY time DESC LIMIT ?",
            (login, (until or self._clock()) - DAY, span),
        )
        return [(when, weight, _unpack(data)) for when, weight, data in rows if weight]

    def _add(self, database: sqlite3.Connection, kind: str, login: str, *rest: object) -> None:
        when = self._clock()
        if kind == "lifted":  # it must also cover what a node with a fast clock has told us
            latest = database.execute("SELECT max(time) FROM events WHERE login = ?", (login,))
            when = max(when, latest.fetchone()[0] or 0)
        event = msgspec.convert((os.urandom(12), kind, login, when, *rest), Event)
        self._apply(database, event, self._shared)

    def _apply(self, database: sqlite3.Connection, event: Event, unshared: bool) -> None:
        """A lift or an erasure cancels what came before it, even if that arrives later."""
        later = (
            "SELECT 1 FROM events WHERE time >= ? AND"
            " ((login = ? AND kind = 'lifted') OR (login = ? AND kind = 'erased'))"
        )
        if database.execute(later, (event.time, event.login, erased_name(event.login))).fetchone():
            return
        if event.kind in ("lifted", "erased"):
            login = "login" if event.kind == "lifted" else "erased_name(login)"
            statement = f"DELETE FROM events WHERE {login} = ? AND time <= ?"
            database.execute(statement, (event.login, event.time))
        if event.kind != "erased" or self._shared:  # outside a cluster, nothing arrives later
            row = (*msgspec.structs.astuple(event), unshared)
            database.execute("INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)

    def _empty_wal(self) -> None:
        with state_files.explained(self._path):
            self._database.get().execute("PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def _transaction(self, write: bool = True) -> Iterator[sqlite3.Connection]:
        try:
            with state_files.explained(self._path):
                database = self._database.get()
                with state_files.transaction(database, write=write):
                    yield database
        except state_files.StateError as error:
            if not state_files.is_damage(error):
                raise
            with suppress(OSError):
                if self._database.is_current():  # or another process already has
                    state_files.remove_database(self._path)
            self._database.close()
            cause = f"{self._path}: was damaged, so counts and suspensions begin anew."
            raise state_files.StateError(cause) from None

    def _open(self) -> sqlite3.Connection:
        state_files.make_folder(self._state_dir, self._path.parent.name)
        state_files.ensure_database(self._path)
        database = state_files.connect(self._state_dir, DATABASE, wait=5.0)
        database.execute("PRAGMA synchronous = NORMAL")
        database.execute("PRAGMA secure_delete = ON")
        database.create_function("erased_name", 1, erased_name, deterministic=True)
        schema.migrate(database, self._path, _STEPS, page=4096)
        return database


_unpack = msgspec.msgpack.Decoder(Flagged).decode
