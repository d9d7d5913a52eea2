"""What the history says of one delivery: whom it was for, and what we told that mailbox."""

import math
from collections.abc import Callable, Collection
from typing import NamedTuple

from spamfilter.errors import SpamfilterError
from spamfilter.store.history.records import SCANS, Record
from spamfilter.training import delivery_headers
from spamfilter.training.autolearn import RecordedVerdict
from spamfilter.training.learner import Learner
from spamfilter.training.mailbox_names import plain_address

# A time of arrival may be cut to the second, and so lie before the scan that it followed.
_ROUNDING = 1.5


class Scan(NamedTuple):
    record: int | Record  # its id in our history, or another node's
    time: float
    score: float
    recipients: frozenset[str] = frozenset()
    author: str = ""


def find(learner: Learner, identity: bytes, head: Callable[[], bytes]) -> list[Scan]:
    """Every scan of the message, on any node, oldest first."""
    history = learner.history
    ids = [row[0] for row in history.query(SCANS, identity)]
    if history.problem:
        raise SpamfilterError(history.problem)  # or flagged mail would pass for unscanned
    select = "SELECT id, time, score, recipients, sender FROM messages WHERE id IN"
    rows = history.query(f"{select} ({','.join(map(str, ids))})") if ids else []
    scans = [
        Scan(number, time, score, _addresses(to), author)
        for number, time, score, to, author in rows
    ]
    scans += (
        Scan(it, it.time, it.score, _addresses(it.recipients), it.sender)
        for it in learner.writer.verdicts_elsewhere(identity, head)
    )
    return sorted(scans, key=lambda scan: scan.time)


def envelope(learner: Learner, scans: list[Scan]) -> frozenset[str]:
    """Their recipients. None if we saw no envelope, as the history then has the sender's To."""
    ours = [scan for scan in scans if scan.recipients]
    for scan in ours[:1] + ours[1:][-1:]:
        if not (record := _record(learner, scan)) or record.detail.envelope_sender is None:
            return frozenset()
    return frozenset().union(*(scan.recipients for scan in ours))


def verdict(
    learner: Learner,
    scans: list[Scan],
    head: bytes,
    addresses: Collection[str],
    in_junk: bool,
    arrived: float = math.inf,
) -> RecordedVerdict | None:
    """The verdict on a mailbox's copy, which has this header. `in_junk` is where it came first."""
    addresses = {*addresses, *delivery_headers.recipients(head).addresses}
    own = [scan for scan in scans if not scan.recipients.isdisjoint(addresses)]
    if not (scans := own or scans):
        return None
    # Later ones are about copies, which anyone can send.
    before = [scan for scan in scans if scan.time <= arrived + _ROUNDING] or scans[:1]
    together = [scan for scan in before if scan.time >= before[-1].time - _ROUNDING]
    # Of copies that came together, this may be any, so the most severe verdict counts.
    chosen = max(together, key=lambda scan: scan.score)
    if (record := _record(learner, chosen)) is None:
        return None
    ours = isinstance(chosen.record, int)
    if own and (ours or not record.verdicts.keys().isdisjoint(addresses)):
        return RecordedVerdict.of(record.verdict_for(addresses))
    # We cannot tell which recipient it was, or another node may have sent its verdicts too early.
    verdicts = [*map(RecordedVerdict.of, (record.detail.verdict, *record.verdicts.values()))]
    marked = delivery_headers.is_marked_spam(head)
    if marked is not None and (record.verdicts or not (ours and chosen.recipients)):
        return next((it for it in verdicts if it.spam == marked), RecordedVerdict(marked))
    return next((it for it in verdicts if it.spam == in_junk), verdicts[0])


def _addresses(recipients: str) -> frozenset[str]:
    return frozenset(filter(None, map(plain_address, recipients.split())))


def _record(learner: Learner, scan: Scan) -> Record | None:
    return learner.history.get(scan.record) if isinstance(scan.record, int) else scan.record
