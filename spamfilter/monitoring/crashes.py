"""Which message each process is working on, so that one that crashes a library is given up on.

Else it would end a worker at each attempt until the mail server bounced it, and the trainer would
never get past its file. Outside the daemon nothing is shared, and no message is given up on.
"""

import mmap

import stringzilla
from xxhash import xxh3_64_intdigest

from spamfilter.message.fields import empty_line
from spamfilter.monitoring.metrics import ROWS

# One death may have had another cause, such as a kill.
DEATHS = 2
_REMEMBERED = 500  # the latest deaths

_current = memoryview(bytearray(8 * ROWS)).cast("Q")  # a key for each process, or 0
_blamed = memoryview(bytearray(8)).cast("Q")  # keys, the latest first
_row = 0


def share() -> None:
    """Makes the mapping that later children inherit."""
    global _current, _blamed
    table = memoryview(mmap.mmap(-1, 8 * (ROWS + _REMEMBERED))).cast("Q")
    _current, _blamed = table[:ROWS], table[ROWS:]


def use_row(row: int) -> None:
    global _row
    _row = row


def key_of(raw: bytes) -> int:
    """The same at each attempt to deliver a message, although each may add lines at its top."""
    end_of_header = empty_line(raw)[0]
    author = stringzilla.find(raw, b"\nFrom:", 0, end_of_header) + 1
    return xxh3_64_intdigest(memoryview(raw)[author or end_of_header :])


def hold(key: int) -> None:
    """Says what this process is working on: nothing, if 0."""
    _current[_row] = key


def is_fatal(key: int) -> bool:
    return _blamed[0] != 0 and _blamed.tolist().count(key) >= DEATHS


def blame(row: int) -> None:
    """Notes what the process of `row`, which has ended, was working on."""
    if key := _current[row]:
        _blamed[1:] = _blamed[:-1]
        _blamed[0], _current[row] = key, 0
