"""Whatever Redis holds, a node keeps its state and says what is wrong."""

from contextlib import suppress

import msgspec
import numpy as np
import pytest
import zstandard
from hypothesis import example, given
from hypothesis import strategies as st
from msgspec.structs import replace

from spamfilter.cluster import entries, log, snapshot_store, snapshots, verdict_store, verdicts
from spamfilter.cluster.entries import LogEntry
from spamfilter.cluster.errors import ClusterError, Invalid
from spamfilter.cluster.status import survey
from spamfilter.features import hash_space
from spamfilter.models.sample import Sample
from spamfilter.store import model_file, model_reader, sample_codec, state_files
from testkit.lessons import vote
from testkit.nodes import labels, settle


def lesson(ids, points=0.0):
    return sample_codec.pack(Sample(b"", True, 0.0, np.array(ids, np.uint32), 1, {"A": points}))


def entry(**changed):
    return msgspec.msgpack.encode(LogEntry([replace(vote(9), **changed)]))


@pytest.fixture
def pair(make):
    a, b = make("a"), make("b")
    a.apply(map(vote, range(4)))
    settle(a, b)
    return a, b


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"\x80\x04N.",
        b"\x91" * 100_000,
        entry(time=float("nan")),
        entry(time=1e301),  # which no snapshot could hold
        entry(identity=b""),
        entry(rank=7),
        entry(source="\u20ac"),
        entry(lesson=b"junk"),
        entry(lesson=lesson([hash_space.SIZE])),
        entry(lesson=lesson([1], float("inf"))),
        entry(lesson=lesson([2, 1])),
        entry(lesson=lesson([1, 1])),
    ],
    ids=range(13),
)
def test_a_malformed_entry_is_refused(data):
    with pytest.raises(Invalid):
        entries.decode(data)


@given(st.sets(st.integers(0, hash_space.SIZE - 1) | st.just(hash_space.SIZE - 1)))
def test_every_real_lesson_is_sound(ids):
    assert sample_codec.is_sound(lesson(sorted(ids)))


@given(st.lists(st.tuples(st.integers(0, 10_000), st.integers(0, 255)), min_size=1, max_size=3))
def test_a_changed_entry_is_refused_or_fit_to_learn(flips):
    data = bytearray(entry(lesson=lesson([1, 700, hash_space.SIZE - 1])[:]))
    for at, value in flips:
        data[at % 60 if at % 2 else -(at % 40)] = value
    with suppress(Invalid):
        for change in entries.decode(bytes(data)).changes:
            if getattr(change, "lesson", b""):
                ids = sample_codec.unpack(change.lesson, b"", True, False).ids.tolist()
                assert ids == sorted(set(ids))
                assert max(ids, default=0) < hash_space.SIZE


def batch(findings=1, rows=1):
    row = (bytes(16), 1.0, 2.0, 5.0, 0)
    return msgspec.msgpack.encode(([[("spf:pass", None)] * findings], [row] * rows))


@pytest.mark.parametrize(
    ("findings", "rows", "kept"), [(100, 1024, 1024), (101, 1, 0), (1, 1025, 0)]
)
def test_a_batch_of_verdicts_cannot_grow_without_bound(findings, rows, kept):
    assert len(verdicts._unpack(batch(findings, rows))) == kept


@given(st.integers(0, len(batch()) - 1), st.binary(max_size=3))
@example(0, batch()[:1])  # unchanged, so that one is surely read back
def test_a_changed_batch_of_verdicts_is_dropped_or_can_be_read_back(at, put):
    for row in verdicts._unpack(batch()[:at] + put + batch()[at + 1 :]):
        assert verdict_store._record({}, *row[:6]).identity == row[0]


@pytest.mark.parametrize("damage", ["malformed", "misnumbered", "foreign"])
def test_a_damaged_log_stops_no_teaching_and_is_cured_by_reseeding(server, pair, damage):
    a, b = pair
    if damage == "malformed":
        log.append(a.server, a.place(), 1, entry(lesson=b"junk"))
    elif damage == "misnumbered":
        log.append(a.server, a.place(), 1 << 63, entry())
    else:
        server.client.xadd("spamfilter:log", {"what": "ever"})
    with pytest.raises(ClusterError, match=r"damaged data.*cluster reseed"):
        b.sync()
    b.apply([vote(5)])
    assert a.upload(snapshot_store.ANYTHING)
    assert len(settle(a, b)) == 5


def _edit(part, change):
    def edited(chunk):
        name, content = msgspec.msgpack.decode(chunk)
        return msgspec.msgpack.encode((name, change(content))) if name == part else chunk

    return edited


@pytest.mark.parametrize(
    "edit",
    [
        lambda chunk: chunk[:-1],
        lambda chunk: msgspec.msgpack.encode(("meta; DROP TABLE votes", [])),
        _edit("events", lambda rows: rows[1:]),
        _edit("events", lambda rows: [[*row[:-1], b"junk"] for row in rows]),
        _edit("lessons", lambda rows: rows * 2),
        _edit("votes", lambda rows: [["text"] * 7]),
        _edit("tables", lambda piece: zstandard.compress(bytes(8 << 20))),
        _edit("tables", lambda piece: zstandard.compress(b"x")),
    ],
)
def test_a_damaged_snapshot_is_refused_and_replaced(pair, make, monkeypatch, edit):
    dump, new = snapshots.dump, make("new")
    with monkeypatch.context() as patch:
        patch.setattr(snapshots, "dump", lambda *arguments: map(edit, dump(*arguments)))
        assert pair[0].upload(snapshot_store.ANYTHING)
    new.apply([vote(5)])
    with pytest.raises(ClusterError, match="damaged data"):
        new.sync()
    assert len(labels(new)) == 1
    assert len(settle(*pair, new)) == 5


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("svm.weights", lambda array: np.append(array[1:], array.dtype.type("nan"))),
        ("bayes.messages", lambda array: np.full(array.shape, np.inf)),
        ("bayes.messages", lambda array: np.full_like(array, -1 << 63)),
        ("corrections.keys", lambda array: np.ones(3, np.uint8)),
        ("corrections.anchors", lambda array: np.ones(3, np.uint32)),
    ],
)
def test_a_snapshot_whose_tables_cannot_be_scored_with_is_refused(pair, make, name, change):
    path = pair[0].state_dir / state_files.MODEL_FILE
    header, model = model_reader.load(path, writable=True)
    arrays = model.arrays()
    model_file.write(path, header.ledger, header.position, arrays | {name: change(arrays[name])})
    assert pair[0].upload(snapshot_store.ANYTHING)
    with pytest.raises(ClusterError, match="malformed model file"):
        make("new").sync()


def test_a_newer_format_is_refused_and_left_as_it_is(server, pair):
    server.client.set("spamfilter:format", 3)
    before = {key: server.client.dump(key) for key in server.client.scan_iter()}
    pair[0].apply([vote(5)])
    for attempt in (pair[0].sync, lambda: pair[0].upload(snapshot_store.ANYTHING)):
        with pytest.raises(ClusterError, match=r"format 3.*Upgrade spamfilter"):
            attempt()
    assert "Upgrade spamfilter" in survey(pair[0].site).problems[0]
    assert len(labels(pair[0])) == 5
    assert before == {key: server.client.dump(key) for key in server.client.scan_iter()}


def test_another_programs_keys_are_named(server, make):
    server.client.set("spamfilter:log", "theirs")
    with pytest.raises(ClusterError, match=r"another cluster\.prefix"):
        make("a").sync()
