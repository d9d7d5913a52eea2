"""Counters, gauges and histograms, summed over all of the daemon's processes.

Each process adds to its own row of one shared mapping, so counting takes no lock and no system
call. A row outlives its process and passes to a later one, which keeps totals exact through
crashes and reloads. Outside the daemon, counts go to a private row that nothing reads.

To add a metric, declare it with the others below. Label values are fixed in advance, so nothing
from mail can make a new series; values that come from the settings are given to `reserve` by the
supervisor before it forks.
"""

import mmap
from bisect import bisect_left
from collections.abc import Iterable, Sequence

from spamfilter.categories import BUILT_IN_TREES, lineage
from spamfilter.errors import SpamfilterError

SLOTS = 1024  # two pages a process
ROWS = 2048  # several generations of the most workers allowed; an unused row takes no memory

_table = memoryview(bytearray(8 * SLOTS)).cast("d")
_row = _table[:SLOTS]
_ROWS_IN_USE = 0  # the slot of the first row that says how many rows a reader must add up
_next_slot = 1
_followed: dict[int, float] = {}
ALL: list["Metric"] = []


def share() -> None:
    """Makes the mapping that later children inherit, and counts in its first row."""
    global _table
    _table = memoryview(mmap.mmap(-1, 8 * SLOTS * ROWS)).cast("d")
    use_row(0)


def open_row(row: int) -> None:
    """Has readers include `row`. The supervisor calls this before it forks the row's process."""
    _table[_ROWS_IN_USE] = max(_table[_ROWS_IN_USE], row + 1)


def use_row(row: int) -> None:
    """Makes this process the one writer of `row`."""
    global _row
    _row = _table[row * SLOTS : (row + 1) * SLOTS]


def close_row(row: int) -> None:
    """Clears the gauges of a process that has ended. Its counts stay."""
    for metric in ALL:
        if isinstance(metric, Gauge):
            for slot in metric.slots.values():
                _table[row * SLOTS + slot] = 0


class Metric:
    """A family of series with at most one label."""

    def __init__(self, name: str, text: str, label: str = "", values: Iterable[str] = ("",)):
        self.name, self.text, self.label = f"spamfilter_{name}", text, label
        self.slots: dict[str, int] = {}
        self.reserve(values)
        ALL.append(self)

    def reserve(self, values: Iterable[str]) -> None:
        """Allows these label values, here and in processes forked from now on."""
        global _next_slot
        for value in values:
            if value not in self.slots:
                if _next_slot == SLOTS:
                    raise SpamfilterError(f"{self.name}: more than {SLOTS} series in all. Restart.")
                self.slots[value] = _next_slot
                _next_slot += 1

    def read(self, value: str = "") -> float:
        """One series, over all processes."""
        return sum(self._column(value))

    def _column(self, value: str) -> Sequence[float]:
        rows = max(1, int(_table[_ROWS_IN_USE]))
        return _table[self.slots[value] : rows * SLOTS : SLOTS].tolist()


class Counter(Metric):
    def add(self, value: str = "", amount: float = 1) -> None:
        _row[self.slots[value]] += amount

    def follow(self, total: float, value: str = "") -> None:
        """Adds whatever `total`, a count that this process keeps elsewhere, has grown by."""
        self.add(value, total - _followed.get(self.slots[value], 0))
        _followed[self.slots[value]] = total


class PathCounter(Counter):
    """Counts a path under itself or its nearest ancestor that is reserved, or else as `other`."""

    def add(self, value: str = "", amount: float = 1) -> None:
        if value not in self.slots:
            value = next(filter(self.slots.__contains__, reversed(lineage(value))), "other")
        super().add(value, amount)


class Gauge(Metric):
    """Reads as the highest level that a living process has set, and never below zero."""

    def set(self, level: float, value: str = "") -> None:
        _row[self.slots[value]] = level

    def read(self, value: str = "") -> float:
        return max(0, *self._column(value))


class Load(Gauge):
    """A gauge that is summed, and by which processes can compare themselves with each other."""

    # Stored plus one, so that a process with no load differs from one that takes none.
    def set(self, level: float, value: str = "") -> None:
        super().set(level + 1, value)

    def withdraw(self, value: str = "") -> None:
        """Takes this process out of the sum and the comparison."""
        super().set(0, value)

    def read(self, value: str = "") -> float:
        return sum(stored - 1 for stored in self._column(value) if stored)

    def lightest(self, value: str = "") -> float:
        """The lowest load of any process, this one included."""
        return min(filter(None, self._column(value)), default=1) - 1


class Histogram(Metric):
    """Its series are one count per bucket, not cumulative, and then `sum`."""

    def __init__(self, name: str, text: str, bounds: Sequence[float]) -> None:
        self.bounds = bounds
        self.buckets = [*(str(float(bound)) for bound in bounds), "+Inf"]
        super().__init__(name, text, values=[*self.buckets, "sum"])
        self._first, self._sum = self.slots[self.buckets[0]], self.slots["sum"]

    def observe(self, amount: float) -> None:
        _row[self._first + bisect_left(self.bounds, amount)] += 1
        _row[self._sum] += amount


MESSAGES = Counter("messages", "Messages, by verdict.", "verdict", ("ham", "spam", "unscanned"))
CATEGORIES = PathCounter(
    "categories", "Messages, by the categories given.", "category", (*BUILT_IN_TREES, "other")
)
MESSAGE_BYTES = Counter("message_bytes", "Bytes of mail given to the scanner.")
SKIPPED = Counter("skipped", "Authenticated submissions that were passed without a scan.")
UNSCANNED = Counter("scan_failures", "Scans that gave no verdict.", "cause", ("error", "timeout"))
ATTACHMENTS = Counter(
    "attachments",
    "Attachments and pictures that were opened, by whether they were read or why not.",
    "result",
    ("read", "damaged", "encrypted", "large", "nested", "crash", "timeout", "unavailable"),
)
SCAN_SECONDS = Histogram(
    "scan_seconds",
    "Time spent on a message's verdict, lookups included.",
    (0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10),
)
DELIVERIES = Counter(
    "deliveries",
    "Copies of scanned messages, by the reply that the client got.",
    "result",
    ("accepted", "deferred", "refused"),
)
TURNED_AWAY = Counter(
    "turned_away",
    "Clients and messages told to try again later.",
    "cause",
    ("next_hop", "memory", "connections", "not_allowed"),
)
LAST_DELIVERY = Gauge("last_delivery_time_seconds", "When a message was last accepted.")
LAST_HOP_FAILURE = Gauge("last_next_hop_failure_time_seconds", "When the next hop last failed.")
CONNECTIONS = Load("connections", "Clients connected to the workers that take new ones.")
MODEL_UNREADABLE = Gauge("model_unreadable", "1 while a worker cannot load the learned model.")
MODEL_OUTDATED = Gauge("model_outdated", "1 while what was learned is overdue in the model file.")
LEDGER_UNREADABLE = Gauge("ledger_unreadable", "1 while the ledger cannot be read.")
HISTORY_FAILING = Gauge("history_failing", "1 while a worker cannot record its verdicts.")
HISTORY_DROPPED = Counter("history_dropped", "Verdicts that could not be recorded.")
LOG_DROPPED = Counter("log_dropped", "Lines that could not be logged.")
TRAINER_HEARTBEAT = Gauge("trainer_heartbeat_seconds", "Time of the last heartbeat, or 0.")
TRAINER_STALLED = Gauge("trainer_stalled", "1 while folders are set and no heartbeat comes.")
TRAINER_FAILING = Gauge("trainer_failing", "1 while the trainer cannot write the state.")
TRAINER_WAITING = Gauge("trainer_waiting_files", "Files that the trainer has yet to read.")
FOLDERS_UNREADABLE = Gauge(
    "folders_unreadable", "Folders and patterns that cannot be learned from."
)
DISK_FULL = Gauge("disk_full", "1 while the state's disk has no room for a new model file.")
DNS_LOOKUPS = Counter("dns_lookups", "DNS queries.", "result", ("answered", "failed", "cached"))
DNS_LATE = Counter("dns_deadlines", "Messages whose lookups ran into the deadline.")
DNS_LIST_SUSPENDED = Gauge("dns_list_suspended", "1 while a list fails its probe.", "list", ())
VIRUS_SCANS = Counter(
    "virus_scans",
    "Copies of messages that clamd was asked about.",
    "result",
    ("clean", "found", "too_large", "failed"),
)
VIRUS_SCAN_SECONDS = Counter("virus_scan_seconds", "Time spent waiting for clamd.")
ATTACHMENT_CHECKS = Counter(
    "attachment_checks",
    "Copies of messages that were searched for refused kinds of file.",
    "result",
    ("allowed", "refused", "unread", "failed"),
)
CLAMD_DOWN = Gauge("clamd_down", "1 while clamd does not check a test message.")
QUARANTINE = Counter(
    "quarantine",
    "Messages that were held, could not be held, or expired.",
    "event",
    ("held", "not_held", "expired"),
)
QUARANTINE_MESSAGES = Gauge("quarantine_messages", "Messages in the quarantine.")
QUARANTINE_BYTES = Gauge("quarantine_bytes", "The room that they take.")
QUARANTINE_DIGESTS = Counter("quarantine_digests", "Digests that the daemon has sent.")
QUARANTINE_FAILING = Gauge(
    "quarantine_failing", "1 while the quarantine is nearly full or unusable, or digests wait."
)
OUTGOING = Counter(
    "outgoing_messages",
    "Messages from users who logged in.",
    "result",
    ("passed", "flagged", "deferred", "refused"),
)
OUTGOING_UNCOUNTED = Counter("outgoing_uncounted", "Those that no limit could be applied to.")
OUTGOING_STOPPED = Gauge("outgoing_stopped_logins", "Logins that are suspended or at their limit.")
ENCODER_READINGS = Counter(
    "encoder_readings",
    "Messages that the encoder was asked about.",
    "result",
    ("answered", "late", "unavailable"),
)
ENCODER_UNAVAILABLE = Gauge("encoder_unavailable", "1 while an encoder is set but cannot be used.")
RELOADS = Counter("reloads", "Reloads of settings and rules.", "result", ("done", "failed"))
RELOAD_FAILED = Gauge("last_reload_failed", "1 while the files on disk are not the ones in force.")
RESTARTS = Counter("process_restarts", "Processes that died and were replaced.", "role", ())
PROCESSES = Gauge("processes", "Processes that are up, of the present settings.", "role", ())
READY = Gauge("ready", "1 while the listeners and workers are up.")
STARTED = Gauge("start_time_seconds", "When the daemon started, in Unix time.")
RULES = Gauge("rules", "Rules in force.")

# While one of these is above zero, /healthz says so.
TROUBLES = (
    TRAINER_STALLED,
    TRAINER_FAILING,
    FOLDERS_UNREADABLE,
    DISK_FULL,
    LEDGER_UNREADABLE,
    MODEL_UNREADABLE,
    MODEL_OUTDATED,
    HISTORY_FAILING,
    DNS_LIST_SUSPENDED,
    CLAMD_DOWN,
    QUARANTINE_FAILING,
    ENCODER_UNAVAILABLE,
    RELOAD_FAILED,
)
