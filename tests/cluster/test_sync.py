"""How nodes come to agree, whatever happens to Redis."""

import itertools
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from spamfilter.cluster import journal, merging, snapshot_store, sync
from spamfilter.cluster.errors import ClusterError
from spamfilter.cluster.status import survey
from spamfilter.models.settings import ModelSettings
from spamfilter.store import backup, state_files
from spamfilter.store.changes import Forget, Rank, Withdraw
from spamfilter.store.settings import LedgerSettings
from spamfilter.store.voting import VoteOutcome
from testkit.lessons import identity, open_writer, same_model, vote
from testkit.nodes import labels, published, settle
from testkit.redis import Cable

both_servers = pytest.mark.parametrize("server", ["redis-server", "valkey-server"], indirect=True)


def teach(node, numbers, **how):
    return node.apply(vote(number, **how) for number in numbers)


def expected(numbers):
    return {identity(number): number % 2 for number in numbers}


@pytest.fixture
def started(three):
    teach(three[0], range(10))
    settle(*three)
    return three


@pytest.fixture
def no_merge(monkeypatch):
    def forbid():
        monkeypatch.setattr(merging, "merge", lambda *_: pytest.fail("a node started again"))

    return forbid


@both_servers
def test_concurrent_lessons_with_duplicates_and_conflicts_give_one_model(started, no_merge):
    no_merge()

    def work(seed):
        pick = random.Random(seed)
        for _ in range(20):
            numbers = pick.sample(range(200), 10)
            started[seed].apply(vote(n, pick.random() < 0.5, time=time.time()) for n in numbers)

    with ThreadPoolExecutor() as pool:
        list(pool.map(work, range(3)))
    assert 180 < len(settle(*started)) <= 200


def test_a_message_taught_on_two_nodes_counts_once_and_the_later_label_holds(started):
    a, b, c = started
    assert a.apply([vote(20, True, time=50)]) == [VoteOutcome.LEARNED]
    assert b.apply([vote(20, True, time=51)]) == [VoteOutcome.KNOWN]
    assert c.apply([vote(20, False, time=60), vote(20, True, time=55)]) == [
        VoteOutcome.RELABELLED,
        VoteOutcome.OUTVOTED,
    ]
    assert settle(*started) == expected([*range(10), 20])


def test_a_relabelling_outlasts_an_earlier_forget_that_its_node_had_not_seen(started):
    a, b, _ = started
    a.apply([Forget(identity(2), 50), Forget(identity(4), 70)])
    bare = [replace(vote(number, True, time=60), lesson=b"") for number in (2, 4)]
    assert b.apply(bare) == [VoteOutcome.LEARNED, VoteOutcome.VOID]
    assert settle(*started) == expected({*range(10)} - {4}) | {identity(2): 1}


def test_lessons_made_while_redis_is_away_count_at_once_and_later_everywhere(server, started):
    a, b, _ = started
    server.client.save()
    server.kill()
    assert teach(a, [20, 21]) == [VoteOutcome.LEARNED] * 2
    assert b.apply([vote(22), Forget(identity(3), 99)]) == [
        VoteOutcome.LEARNED,
        VoteOutcome.FORGOTTEN,
    ]
    a.publish()
    assert published(a.state_dir).ham == 6
    assert [node.unsent for node in survey(a.site).nodes] == [2]
    server.start()
    assert settle(*started) == expected({*range(10), 20, 21, 22} - {3})


@both_servers
def test_an_emptied_redis_is_restored_and_no_score_changes(server, started, make, no_merge):
    before = published(started[0].state_dir)
    server.client.flushall()
    newcomer = make("d")
    assert newcomer.sync()
    assert settle(newcomer, *started) == expected(range(10))
    assert same_model(published(newcomer.state_dir), before)
    no_merge()
    server.client.flushall()
    settle(*started)


@pytest.mark.parametrize("kept", [journal.KEPT_BYTES, 1], ids=["from entries", "by snapshot"])
def test_a_redis_that_comes_back_behind_is_restored(server, started, monkeypatch, kept, no_merge):
    no_merge()
    monkeypatch.setattr(journal, "KEPT_BYTES", kept)
    server.client.save()
    for number in range(10, 14):
        teach(started[number % 3], [number])
    settle(*started)
    before = published(started[0].state_dir)
    server.kill()
    server.start()
    assert settle(*started) == expected(range(14))
    assert same_model(published(started[2].state_dir), before)


def test_a_fork_at_the_same_number_is_noticed(server, started):
    a, b, c = started
    server.client.save()
    teach(a, [20])
    server.kill()
    server.start()
    teach(b, [21])
    assert a.place().number == b.place().number
    teach(a, [22])
    assert settle(c, a, b) == expected([*range(10), 20, 21, 22])


def test_a_silent_server_holds_learning_up_only_once(server, started, make):
    with Cable(server) as cable:
        far = make("far", f"{cable.url}?socket_timeout=0.5")
        far.sync()
        cable.cut = True
        teach(far, [20])
        cable.cut = False
        teach(far, [21])
        assert far.place().number - far.mark("agreed") == 2
        teach(started[0], [22])
        assert settle(make("far"), *started) == expected([*range(10), 20, 21, 22])


@pytest.mark.parametrize("cluster_knows", [0, 6])
def test_a_single_machine_joins_and_keeps_all_that_it_learned(tmp_path, make, cluster_knows):
    odd_path = os.fsdecode(b"/mail/caf\xe9/\xc3\xa9")
    with closing(open_writer(tmp_path / "old")) as lone:
        teach(lone, range(100, 130))
        teach(lone, [131], source=odd_path, rank=Rank.PASSIVE)
        teach(lone, [132], source="/mail/left", rank=Rank.PASSIVE)
        lone.apply([Forget(identity(100), 500), Withdraw("/mail/left", 500)])
        lone.publish()
        lineage = lone.ledger.lineage()
    before, other, old = published(tmp_path / "old"), make("other"), make("old")
    teach(other, range(cluster_knows))
    other.sync()
    assert settle(old, other) == expected([*range(cluster_knows), *range(101, 130), 131])
    assert same_model(published(other.state_dir), before) == (not cluster_knows)
    assert old.ledger.lineage() == lineage
    assert teach(other, [100]) == [VoteOutcome.VOID]
    assert other.apply([Withdraw(odd_path, 600)]) == [VoteOutcome.FORGOTTEN]


def test_a_node_that_left_and_learned_alone_comes_back(started):
    with closing(open_writer(started[0].state_dir)) as lone:
        teach(lone, [20])
    teach(started[1], [21])
    assert settle(*started) == expected([*range(10), 20, 21])


def test_a_restored_backup_takes_nothing_from_the_cluster(tmp_path, started):
    backup.back_up(started[0].state_dir, tmp_path / "backup")
    teach(started[0], [20])
    backup.restore(tmp_path / "backup", started[0].state_dir)
    assert settle(*started) == expected([*range(10), 20])


def test_snapshots_bound_the_log_and_a_node_left_behind_catches_up(server, started, monkeypatch):
    monkeypatch.setattr(sync, "MIN_TAIL", 0)
    a = started[0]
    for start in range(10, 310, 10):
        teach(a, range(start, start + 10))
    a.sync()
    assert server.client.xlen("spamfilter:log") == 1
    lists = server.client.keys("spamfilter:snapshot:*")
    assert sorted(server.client.ttl(key) > 0 for key in lists) == [False, True]
    assert settle(*started) == expected(range(310))


@pytest.mark.parametrize("lost", ["format", "log", "snapshot", "snapshot:*"])
def test_any_key_may_be_evicted(server, started, make, lost):
    server.client.delete(*server.client.keys(f"spamfilter:{lost}"))
    teach(started[1], [20])
    assert settle(*started, make("new")) == expected([*range(10), 20])


def test_a_lost_snapshot_is_named_if_no_node_can_replace_it(server, started, make):
    server.client.delete("spamfilter:snapshot")
    with pytest.raises(ClusterError, match=r"lost its snapshot.*reseed"):
        make("new").sync()


def test_a_full_redis_loses_nothing(server, started):
    server.client.config_set("maxmemory", 1)
    teach(started[0], [20])
    with pytest.raises(ClusterError, match="Give it more memory"):
        started[0].sync()
    server.client.config_set("maxmemory", 0)
    assert settle(*started) == expected([*range(10), 20])


def test_one_node_at_a_time_uploads(server, started):
    server.client.flushall()
    with snapshot_store.lease(started[0].server):
        assert not started[1].sync()
    assert started[1].sync()


def test_the_clusters_settings_hold_until_a_rebuild_changes_them(started, make):
    odd = make("odd", model=ModelSettings(svm=False), ledger=LedgerSettings(3))
    odd.sync()
    teach(odd, [20])
    odd.publish()
    assert len(settle(odd, *started)) == 11
    (problem,) = survey(odd.site).problems
    assert "model.svm: True, ledger.max_lessons_per_class: 100000" in problem
    odd.rebuild()
    assert settle(*started, odd) == expected([5, 6, 7, 8, 9, 20])
    assert not published(started[0].state_dir).settings.svm
    assert not survey(odd.site).problems


def test_a_lower_ceiling_in_the_cluster_costs_a_joining_site_nothing(tmp_path, make):
    small = make("small", ledger=LedgerSettings(3))
    teach(small, range(4))
    small.sync()
    with closing(open_writer(tmp_path / "large")) as lone:
        teach(lone, range(10, 30))
    assert len(settle(make("large"), small)) == 24


def test_refits_asked_for_at_once_are_one(started):
    for each in started:
        each.refit("order")
    settle(*started)
    assert started[0].ledger.position() == 11


def test_damaged_tables_are_healed_to_the_same_model_as_the_others(started, make):
    teach(started[0], [31, 30, 20])
    settle(*started)
    (started[0].state_dir / state_files.MODEL_FILE).write_bytes(b"damaged")
    settle(make("a"), *started[1:])


def test_an_import_is_published_elsewhere_when_its_own_node_publishes(started):
    a, b, _ = started
    teach(a, range(20, 60), rank=Rank.PASSIVE)
    b.keep_up()
    assert b.local.lag().changes and not b.local.lag().urgent
    a.publish()
    b.keep_up()
    assert b.local.lag().urgent


def test_prefixes_keep_clusters_apart(server, started, make):
    other = make("other", cluster={"prefix": "second"})
    teach(other, [50])
    assert settle(other) == expected([50])
    assert settle(*started) == expected(range(10))
    assert {key.partition(b":")[0] for key in server.client.scan_iter()} == {
        b"spamfilter",
        b"second",
    }


_STEPS = st.sampled_from(["ham", "spam", "forget", "sync", "sync", "empty", "save", "revert"])
_RUNS = itertools.count()


@settings(max_examples=8, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(_STEPS, st.integers(0, 2), st.integers(0, 5)), min_size=10, max_size=24))
def test_no_sequence_of_troubles_loses_a_lesson(server, make, steps):
    run, client, saved, truth = next(_RUNS), server.client, {}, {}
    nodes = [make(f"{run}{name}") for name in "abc"]
    client.flushall()
    for now, (step, who, number) in enumerate(steps, 1):
        if step in ("ham", "spam"):
            nodes[who].apply([vote(number, step == "spam", time=now)])
            truth[identity(number)] = step == "spam"
        elif step == "forget":
            nodes[who].apply([Forget(identity(number), now)])
            truth.pop(identity(number), None)
        elif step == "sync":
            nodes[who].sync()
        elif step == "save":
            saved = {key: client.dump(key) for key in client.scan_iter()}
        else:
            client.flushall()
            for key, value in saved.items() if step == "revert" else ():
                client.restore(key, 0, value)
    nodes[0].apply([vote(100)])
    assert settle(*nodes) == truth | expected([100]) == labels(nodes[2])
