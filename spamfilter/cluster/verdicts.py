"""Sharing the history, so that a correction is known for one on any node.

Each node has a stream of its own, fed from its history, so workers do nothing for it. An entry's id
is that of its last row there, which is how a node sees what a Redis that came back is missing.
"""

import secrets
from contextlib import suppress
from typing import Annotated, Any

import msgspec
import zstandard
from msgspec import Meta, Struct

from spamfilter.cluster import node_dir, nodes
from spamfilter.cluster.connection import RedisConnection
from spamfilter.cluster.entries import Count, parse
from spamfilter.cluster.errors import Invalid
from spamfilter.cluster.parties import MAX_RECIPIENTS, PROOFS, Number, Parties, hashed
from spamfilter.cluster.verdict_store import MAX_FINDINGS, Findings, Row, VerdictStore, without
from spamfilter.facts import Client
from spamfilter.store.erased import Erased
from spamfilter.store.history.records import History
from spamfilter.store.ledger import peek
from spamfilter.training.settings import SiteSettings

KEPT = 200_000  # verdicts of each node that Redis holds, for a node that is away: some 20 MB
_ENTRY = 1024  # verdicts
_PAGE = 8  # entries read from a stream at a time

_SEND = """
local stream = KEYS[#KEYS]
local entry = redis.call('XREVRANGE', stream, '+', '-', 'COUNT', 1)[1]
local last = entry and string.match(entry[1], '^%d+') or '0'
if last == ARGV[1] and ARGV[2] then
    last = ARGV[2]
    redis.call('XADD', stream, 'MINID', '~', ARGV[4], last .. '-1', 'data', ARGV[3])
    redis.call('EXPIRE', stream, ARGV[5])
end
return last
"""


_Row = tuple[Annotated[bytes, Meta(max_length=64)], Number, Number, Number, Count]


class _Batch(Struct, frozen=True, array_like=True):
    """Each row is stored with its findings, so both are bounded, or a batch could fill the disk."""

    findings: list[Findings]  # the different sets that the rows name by index
    rows: Annotated[list[_Row], Meta(max_length=_ENTRY)]
    parties: Annotated[list[Parties], Meta(max_length=_ENTRY)] = []  # of each row; 0.1.0 sent none


class _Mark(Struct, frozen=True):
    """The last row that was sent. If the history no longer has it, a new stream begins."""

    stream: Annotated[str, Meta(pattern=r"^[0-9a-f]{16}\Z")]
    node: str
    id: Count = 0
    time: float = 0.0


# The parts of history.Detail that are shared. The rest is skipped without being built.
class _Verdict(Struct, gc=False):
    score: float
    threshold: float


class _Finding(Struct, gc=False):
    name: str
    detail: str = ""
    points: float | None = None


class _Detail(Struct, array_like=True, gc=False):
    verdict: _Verdict
    findings: list[_Finding]
    client: Client | None
    envelope_sender: str | None


_decode_run = msgspec.msgpack.Decoder(list[_Detail]).decode
_decode_verdict = msgspec.msgpack.Decoder(_Verdict).decode


class VerdictExchange:
    """Methods raise ClusterError and StateError."""

    def __init__(self, site: SiteSettings, server: RedisConnection) -> None:
        self._site, self._server = site, server
        self._history, self._store = History(site.state_dir), VerdictStore(site.state_dir)
        self._path = site.state_dir / node_dir.NAME / "sent"
        self._node = node_dir.enrol(site.state_dir, site.cluster)
        try:
            self._mark = parse(node_dir.read(self._path), _Mark)
        except Invalid:
            self._mark = _Mark("0" * 16, "")

    @property
    def stream(self) -> str:
        return self._mark.stream if self._mark.id else ""

    def close(self) -> None:
        self._history.close()
        self._store.close()

    def send(self) -> bool:
        """Sends some of our verdicts that Redis lacks. False once it has them all."""
        found = self._history.query("SELECT max(id) FROM messages")
        newest = found[0][0] if found else None
        if not newest:
            return False
        self._check_mark(newest)
        keys = [self._key(self._mark.stream)]
        last = int(self._server.run(_SEND, "", more_keys=keys))
        if last >= newest:
            return False
        rows = self._history.query(
            "SELECT id, time, identity, sender, recipients FROM messages WHERE id > ?"
            " ORDER BY id LIMIT ?",
            *(max(last, newest - KEPT), _ENTRY),
        )
        if not rows:
            return False
        end, seconds = rows[-1][0], self._site.history.days * 86400
        if end > self._mark.id:
            self._set_mark(_Mark(self._mark.stream, self._node, end, rows[-1][1]))
        data = msgspec.msgpack.encode(self._pack(rows))
        self._server.run(_SEND, last, end, data, max(0, end - KEPT), seconds, more_keys=keys)
        return bool(end < newest)

    def receive(self, node_list: nodes.NodeList | None = None) -> bool:
        """Copies some of the other nodes' verdicts. False once there are no more."""
        if not self._site.cluster.keep_verdicts:
            return False
        beats = (node_list or nodes.read(self._server)).beats
        names = {beat.verdicts for beat in beats if beat.verdicts and beat.id != self._node}
        if not names:
            return False
        marks = self._store.marks()
        with self._server.talking() as client:
            wanted = {self._key(name): f"{marks.get(name, 0)}-1" for name in names}
            replies = client.xread(wanted, _PAGE)
        more = False
        for key, found in replies:
            rows = [row for _, fields in found for row in _unpack(fields.get(b"data", b""))]
            # A node that was away may send before it hears of an erasure.
            if erased := peek(self._site.state_dir, Erased.read):
                rows = [left for row in rows if (left := without(row, erased))]
            name, last = key.rpartition(b":")[2].decode(), int(found[-1][0].partition(b"-")[0])
            if marks.get(name, 0) < last < 1 << 62:
                self._store.add(name, last, rows, self._site.history)
                more |= len(found) == _PAGE
        return more

    def _key(self, stream: str) -> str:
        return self._server.key(f"verdicts:{stream}")

    def _check_mark(self, newest: int) -> None:
        mark = self._mark
        times = self._history.query("SELECT time FROM messages WHERE id = ?", mark.id)
        if mark.node != self._node or newest < mark.id or (times and times[0][0] != mark.time):
            self._set_mark(_Mark(secrets.token_hex(8), self._node))

    def _set_mark(self, mark: _Mark) -> None:
        node_dir.write(self._path, msgspec.msgpack.encode(mark))
        self._mark = mark

    def _pack(self, rows: list[Any]) -> _Batch:
        details: dict[int, _Detail] = {}
        for last, data in self._history.query(
            "SELECT last, data FROM details WHERE last BETWEEN ?1"
            " AND (SELECT min(last) FROM details WHERE last >= ?2)",
            *(rows[0][0], rows[-1][0]),
        ):
            try:
                run = _decode_run(zstandard.decompress(data))
            except (zstandard.ZstdError, msgspec.DecodeError):
                continue
            details.update(enumerate(run, last - len(run) + 1))
        sets: dict[Findings, int] = {}
        packed, parties, own = [], [], self._own_verdicts(rows[0][0], rows[-1][0])
        for number, when, identity, author, to in rows:
            if detail := details.get(number):
                findings = tuple([(f.name, f.points) for f in detail.findings[:MAX_FINDINGS]])
                index, verdict = sets.setdefault(findings, len(sets)), detail.verdict
                packed.append((identity, when, verdict.score, verdict.threshold, index))
                parties.append(_parties(detail, author, to.split(), own.get(number, {})))
        return _Batch([*sets], packed, parties)

    def _own_verdicts(self, first: int, last: int) -> dict[int, dict[bytes, tuple[float, float]]]:
        found: dict[int, dict[bytes, tuple[float, float]]] = {}
        for number, recipient, data in self._history.query(
            "SELECT id, recipient, data FROM verdicts WHERE id BETWEEN ? AND ?", first, last
        ):
            with suppress(zstandard.ZstdError, msgspec.DecodeError):
                verdict = _decode_verdict(zstandard.decompress(data))
                found.setdefault(number, {})[hashed(recipient)] = verdict.score, verdict.threshold
        return found


def _parties(
    detail: _Detail, author: str, to: list[str], own: dict[bytes, tuple[float, float]]
) -> Parties:
    details = {finding.name: finding.detail for finding in detail.findings}
    spf, dkim = (hashed(details.get(name, "")) for name in PROOFS)
    client = hashed(detail.client.address if detail.client else "")
    # Without an envelope, the history has the addresses that the sender wrote.
    if detail.envelope_sender is None or max(len(to), len(own)) > MAX_RECIPIENTS:
        return Parties(hashed(author), client, (spf, dkim))
    return Parties(hashed(author), client, (spf, dkim), tuple(map(hashed, to)), own)


def _unpack(data: bytes) -> list[Row]:
    """Nothing, if it cannot be understood."""
    try:
        batch = parse(data, _Batch)
        sets = [*map(msgspec.msgpack.encode, batch.findings)]
        parties = batch.parties or [Parties()] * len(batch.rows)
        return [
            (*row[:4], sets[row[4]], msgspec.msgpack.encode(who), b"".join(who.recipients[:2]))
            for row, who in zip(batch.rows, parties, strict=True)
        ]
    except (Invalid, IndexError, ValueError):
        return []
