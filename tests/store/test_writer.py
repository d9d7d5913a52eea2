import multiprocessing
import os
import random
import sqlite3
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter.errors import SpamfilterError
from spamfilter.models.ensemble import Model
from spamfilter.models.settings import ModelSettings
from spamfilter.store import backup, schema, state_files
from spamfilter.store.changes import Forget
from spamfilter.store.ledger import PAGE, STEPS, learned_counts
from spamfilter.store.model_reader import ModelReader
from spamfilter.store.status import read_status
from testkit import needs
from testkit.lessons import identity, open_writer, same_model, vote

FORK = multiprocessing.get_context("fork")


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


@pytest.fixture
def writer(state):
    with closing(open_writer(state)) as writer:
        writer.apply(map(vote, range(20)))
        writer.publish()
        yield writer


def published(state):
    return ModelReader(state, ModelSettings()).current()


def counts(model):
    return {"ham": model.ham, "spam": model.spam}


def test_a_reader_without_state_has_an_empty_model_and_creates_nothing(state):
    tables = ModelReader(state, ModelSettings())
    assert counts(tables.current()) == learned_counts(state) == {"ham": 0, "spam": 0}
    assert not tables.problem
    assert not state.exists()


def test_a_reader_follows_and_its_old_snapshot_stays_fixed(state, writer):
    tables = ModelReader(state, ModelSettings())
    before = tables.current()
    writer.apply([vote(21)])
    writer.publish()
    tables.refresh()
    assert (before.spam, tables.current().spam) == (10, 11)


def test_a_checkpoint_and_the_log_give_the_model_that_never_stopped(state, writer):
    later = [*map(vote, range(20, 40)), Forget(identity(3), 99), vote(4, True, time=99)]
    writer.apply([*later, vote(50, correction=True)])
    with closing(open_writer(state)) as restarted:
        assert same_model(restarted.model(), writer.model())


def test_a_refit_in_the_log_is_replayed_over_the_lessons_of_its_time(state, writer):
    with writer.ledger.writing():
        writer.ledger.append_rebuild(ModelSettings(), "test")
    writer.model()
    writer.apply([Forget(identity(3), 99), vote(22)])
    with closing(open_writer(state)) as restarted:
        assert same_model(restarted.model(), writer.model())


def test_an_idle_writer_catches_up_with_a_log_that_another_compacted(state, writer):
    with closing(open_writer(state)) as other:
        other.apply([Forget(identity(0), 99), vote(21)])
        other.publish()
        assert same_model(writer.model(), other.model())
    assert counts(writer.model()) == {"ham": 9, "spam": 11}


DAMAGE = {
    "missing": lambda path: path.unlink(),
    "empty": lambda path: replace(path, b""),
    "cut": lambda path: replace(path, path.read_bytes()[:100_000]),
    "one byte": lambda path: replace(path, path.read_bytes()[:-1] + b"\x55"),
}


def replace(path, content):
    path.unlink()
    path.write_bytes(content)


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_damaged_tables_are_reported_and_then_healed(state, writer, damage):
    running, started = ModelReader(state, ModelSettings()), ModelReader(state, ModelSettings())
    running.current()
    damage(state / "tables")
    running.refresh()
    assert (running.current().ham, started.current().ham) == (10, 0)
    assert "spamfilter rebuild" in running.problem
    assert started.problem
    assert read_status(state, ModelSettings()).problems
    with closing(open_writer(state)) as healer:
        assert not healer.lag().usable
        healer.publish()
    started.refresh()
    assert (started.current().ham, started.problem) == (10, "")


def test_new_model_settings_bring_a_refit(state, writer):
    with closing(open_writer(state, svm=False)) as changed:
        changed.publish()
        assert not changed.lag().rebuild_due
    assert published(state).settings == ModelSettings(svm=False)
    assert published(state).ham == 10


def test_a_model_that_wants_a_refit_gets_one_unless_more_is_coming(writer, monkeypatch):
    sizes, refit = [], Model.rebuild

    def counted(settings, ham, spam, *more):
        sizes.append(len(ham) + len(spam))
        return refit(settings, ham, spam, *more)

    monkeypatch.setattr(Model, "rebuild", counted)
    monkeypatch.setattr(Model, "wants_rebuild", property(lambda _: True, lambda *_: None), False)
    for number, interim in [(30, True), (31, False)]:
        writer.apply([vote(number)])
        writer.publish(interim=interim)
    writer.publish()
    assert sizes == [22]


def test_a_batch_that_fails_leaves_nothing(state, writer):
    with pytest.raises(AttributeError):
        writer.apply([vote(30), None])
    assert learned_counts(state) == {"ham": 10, "spam": 10}


def test_the_largest_lessons_take_under_10_kb_each(state):
    with closing(open_writer(state)) as writer:
        source = "/var/vmail/example.org/someone/Maildir"
        writer.apply(vote(n, source=source, size=6000) for n in range(400))
    assert (state / "ledger.db").stat().st_size / 400 < 10_000


def test_at_the_ceiling_learning_goes_on_and_the_log_stops_growing(state):
    with closing(open_writer(state, ceiling=5)) as writer:
        for start in (0, 30, 60):
            writer.apply(map(vote, range(start, start + 30)))
            writer.publish()
        assert counts(published(state)) == {"ham": 5, "spam": 5}
        assert writer.ledger.learned(identity(89))
        assert writer.ledger.one("SELECT count(*) FROM events") == 10


def teach_rounds(state, first, rounds):
    writer = open_writer(state)
    for turn in range(rounds):
        start = first + 10 * turn
        writer.apply([*map(vote, range(start, start + 10)), Forget(identity(start), 1e9)])
        writer.publish()


def test_writers_at_once_count_each_message_once(state):
    writers = [FORK.Process(target=teach_rounds, args=(state, n, 3)) for n in (0, 10, 20)]
    for process in writers:
        process.start()
    for process in writers:
        process.join()
    assert [process.exitcode for process in writers] == [0, 0, 0]
    assert counts(published(state)) == learned_counts(state) == {"ham": 20, "spam": 25}


def test_a_kill_at_any_moment_leaves_whole_batches_and_whole_tables(state):
    moments = random.Random(1)
    for attempt in range(10):
        process = FORK.Process(target=teach_rounds, args=(state, attempt * 10_000, 1000))
        process.start()
        time.sleep(moments.random() * 0.03 * (attempt + 1))
        process.kill()
        process.join()
        learned = learned_counts(state)
        assert learned["ham"] * 5 == learned["spam"] * 4
        with closing(open_writer(state)) as writer:
            if (state / "tables").exists():
                tables = ModelReader(state, ModelSettings())
                tables.refresh()
                assert not tables.problem
            assert counts(writer.model()) == learned
            assert writer.ledger.one("PRAGMA integrity_check") == "ok"


def test_a_newer_format_is_refused_and_left_alone(state, writer):
    writer.ledger.one("PRAGMA user_version = 99")
    with pytest.raises(SpamfilterError, match=r"ledger\.db: has format 99.*Upgrade"):
        open_writer(state).apply([vote(30)])
    assert writer.ledger.counts() == {"ham": 10, "spam": 10}


def test_a_migration_keeps_the_lessons_and_is_all_or_nothing(writer):
    ledger = writer.ledger
    step = "ALTER TABLE votes ADD COLUMN note"
    with pytest.raises(sqlite3.OperationalError):
        schema.migrate(ledger.database, ledger.path, [*STEPS, step, "nonsense"], PAGE)
    schema.migrate(ledger.database, ledger.path, [*STEPS, step], PAGE)
    assert ledger.one("PRAGMA user_version") == len(STEPS) + 1
    assert ledger.one("SELECT count(*) FROM votes WHERE note IS NULL") == 20


@pytest.mark.parametrize(("mode", "files"), [(0o755, 0o640), (0o700, 0o600), (0o770, 0o660)])
def test_files_are_as_open_to_the_group_as_the_folder_and_closed_to_others(state, mode, files):
    state.mkdir()
    state.chmod(mode)
    with closing(open_writer(state)) as writer:
        writer.apply([vote(1)])
        writer.publish()
        assert {path.stat().st_mode & 0o777 for path in state.glob("[lt]*")} == {files}


@pytest.mark.parametrize(
    "name", ["ledger.db", "ledger.db-wal", "tables.lock", "tables.new", "tables"]
)
def test_no_link_in_the_state_folder_is_written_through(state, tmp_path, name):
    state.mkdir()
    (tmp_path / "other").touch()
    (state / name).symlink_to(tmp_path / "other")
    with suppress(state_files.StateError), closing(open_writer(state)) as writer:
        writer.apply([vote(1)])
        writer.publish()
    assert (tmp_path / "other").read_bytes() == b""


def as_user(user, job):
    def run():
        os.setgroups([4000])
        os.setgid(user)
        os.setuid(user)
        os.umask(0o077)
        job()

    process = FORK.Process(target=run)
    process.start()
    process.join()
    assert process.exitcode == 0


def test_root_and_two_users_of_one_group_can_all_teach():
    needs.root()
    with tempfile.TemporaryDirectory() as name:  # pytest's folders are closed to other users
        state = Path(name)
        os.chown(state, 4001, 4000)
        state.chmod(0o2770)
        for turn, user in enumerate([0, 4002, 4001, 0, 4002]):
            as_user(user, lambda turn=turn: teach_rounds(state, 10 * turn, 1))
        assert counts(published(state)) == {"ham": 20, "spam": 25}


def test_a_live_backup_restores_to_the_same_model_elsewhere(state, writer, tmp_path):
    writer.apply([vote(21), Forget(identity(2), 99)])  # not yet in the tables
    assert backup.back_up(state, tmp_path / "copy") == {"ham": 9, "spam": 11}
    assert (tmp_path / "copy").stat().st_mode & 0o077 == 0
    backup.restore(tmp_path / "copy", tmp_path / "elsewhere")
    with closing(open_writer(tmp_path / "elsewhere")) as restored:
        assert same_model(restored.model(), writer.model())
        assert restored.ledger.one("PRAGMA journal_mode") == "wal"


def test_an_open_writer_follows_a_restore(state, writer, tmp_path):
    backup.back_up(state, tmp_path / "copy")
    writer.apply(map(vote, range(20, 30)))
    writer.model()
    backup.restore(tmp_path / "copy", state)
    writer.apply(vote(n, True) for n in range(40, 52))
    writer.publish()
    assert counts(published(state)) == learned_counts(state) == {"ham": 10, "spam": 22}


def test_a_restore_replaces_a_damaged_ledger(state, writer, tmp_path):
    backup.back_up(state, tmp_path / "copy")
    writer.close()
    (state / "ledger.db").write_bytes(os.urandom(5000))
    with pytest.raises(SpamfilterError, match="spamfilter restore"):
        learned_counts(state)
    assert backup.would_discard(state) == 0
    assert backup.restore(tmp_path / "copy", state) == learned_counts(state)


def test_a_backup_with_any_byte_changed_is_refused(state, writer, tmp_path):
    backup.back_up(state, tmp_path / "copy")
    whole = (tmp_path / "copy").read_bytes()

    @given(st.integers(0, len(whole) - 1), st.integers(1, 255))
    def refused(at, bits):
        (tmp_path / "copy").write_bytes(whole[:at] + bytes([whole[at] ^ bits]) + whole[at + 1 :])
        with pytest.raises(SpamfilterError, match=r"Nothing was changed|Upgrade"):
            backup.restore(tmp_path / "copy", state)

    refused()
    assert learned_counts(state) == {"ham": 10, "spam": 10}


@pytest.mark.parametrize("keep", [0, 10, 5000])
def test_a_cut_backup_is_refused_and_changes_nothing(state, writer, tmp_path, keep):
    backup.back_up(state, tmp_path / "copy")
    os.truncate(tmp_path / "copy", keep)
    with pytest.raises(SpamfilterError, match="Nothing was changed"):
        backup.restore(tmp_path / "copy", state)
    assert learned_counts(state) == {"ham": 10, "spam": 10}
