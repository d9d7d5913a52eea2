"""When the trainer writes the model file, and when it rebuilds."""

import math
from contextlib import closing
from functools import partial

import pytest

from spamfilter.config import Config
from spamfilter.daemon.stores import open_store
from spamfilter.models.ensemble import Model
from spamfilter.models.settings import ModelSettings
from spamfilter.store.changes import Forget, Rank
from spamfilter.store.state_files import remove_database
from spamfilter.training import publish
from testkit.lessons import held_rebuild, identity, open_writer, tend_until, vote
from testkit.nodes import published


@pytest.fixture
def other(tmp_path):
    """Another writer, which has written the model file of 200 messages."""
    with closing(open_writer(tmp_path)) as writer:
        writer.apply(map(vote, range(200)))
        writer.publish()
        yield writer


def start(state, **settings):
    return closing(publish.Publisher(partial(open_store, Config(state_dir=state, **settings))))


@pytest.fixture
def publisher(tmp_path, other, monkeypatch):
    monkeypatch.setattr(publish, "GAP", 0)
    with start(tmp_path) as publisher:
        tend_until(publisher, lambda: publisher.due_in() == math.inf)
        yield publisher


def test_no_state_is_made_before_there_is_something_to_learn(tmp_path):
    with start(tmp_path / "state") as publisher:
        publisher.tend()
    assert not (tmp_path / "state").exists()


def test_without_a_ledger_a_model_file_stays_unless_it_is_damaged(publisher, other):
    remove_database(other.state_dir / "ledger.db")
    publisher.tend()
    assert published(other.state_dir).spam == 100
    (other.state_dir / "tables").write_text("rubbish")
    publisher.tend()
    assert published(other.state_dir).spam == 0


def test_a_first_import_by_a_command_is_not_rebuilt_under_it(tmp_path, monkeypatch):
    monkeypatch.setattr(Model, "wants_rebuild", property(lambda _: True, lambda *_: None), False)
    with closing(open_writer(tmp_path)) as command:
        with start(tmp_path) as publisher:
            publisher.tend()
            command.apply(map(vote, range(20)))
            publisher.tend()
        assert command.ledger.position() == 20


@pytest.mark.parametrize("importing", [False, True])
@pytest.mark.parametrize(
    "change", [vote(301), vote(301, rank=Rank.CORRECTION), Forget(identity(1), 999)]
)
def test_what_a_person_did_is_written_at_once_whoever_recorded_it(
    publisher, other, change, importing
):
    publisher.importing = importing
    other.apply([change])
    publisher.tend()
    assert published(other.state_dir).spam != 100


def test_passive_learning_waits_unless_there_is_much_of_it(publisher, other):
    other.apply([vote(300, rank=Rank.PASSIVE)])
    publisher.learned(1, by_hand=False)
    assert publisher.due_in() == pytest.approx(publish.PASSIVE_DELAY)
    other.apply(vote(number, rank=Rank.PASSIVE) for number in range(301, 305))
    publisher.learned(4, by_hand=False)
    assert publisher.due_in() == 0


def test_an_import_is_written_now_and_then_and_rebuilt_only_at_its_end(
    publisher, other, monkeypatch
):
    monkeypatch.setattr(Model, "wants_rebuild", property(lambda _: True, lambda *_: None), False)
    publisher.importing = True
    other.apply(map(vote, range(300, 340)))
    publisher.learned(40, by_hand=True)
    assert publisher.due_in() == pytest.approx(publish.IMPORT_DELAY)
    with held_rebuild(monkeypatch) as begun:
        other.apply([vote(401)])
        publisher.tend()
        assert published(other.state_dir).spam == 121 and publisher.due_in() == math.inf
        publisher.importing = False
        tend_until(publisher, begun.is_set)


def test_a_model_file_of_other_settings_is_made_anew_at_the_start(other):
    with start(other.state_dir, model=ModelSettings(svm=False)) as publisher:
        publisher.importing = True
        tend_until(publisher, lambda: not published(other.state_dir).settings.svm)


def test_a_failed_write_is_named_and_tried_again(publisher, other):
    (obstacle := other.state_dir / "tables.new").mkdir()
    other.apply([vote(301)])
    publisher.tend()
    assert "tables.new" in str(publisher.error)
    obstacle.rmdir()
    tend_until(publisher, lambda: not publisher.error)
    assert published(other.state_dir).spam == 101


def test_a_stop_abandons_a_rebuild_and_writes_what_was_learned(other, monkeypatch):
    with other.ledger.writing():
        other.ledger.append_rebuild(other.settings, "test")
    with held_rebuild(monkeypatch) as begun, start(other.state_dir) as publisher:
        tend_until(publisher, begun.is_set)
        other.apply([vote(301, rank=Rank.PASSIVE)])
        publisher.learned(1, by_hand=False)
    assert published(other.state_dir).spam == 101 and other.lag().rebuild_due


def test_what_is_learned_by_hand_during_a_write_gets_a_write_of_its_own(
    publisher, other, monkeypatch
):
    update = publisher.store.update

    def update_and_meanwhile_learn():
        model = update()
        other.apply([vote(303, rank=Rank.PASSIVE)])  # no more urgent than a bulk move
        publisher.learned(1, by_hand=True)
        return model

    monkeypatch.setattr(publisher.store, "update", update_and_meanwhile_learn)
    other.apply([vote(301)])
    publisher.tend()
    assert publisher.due_in() == 0


def test_a_stop_writes_what_a_failed_write_left(other):
    with start(other.state_dir) as publisher:
        (obstacle := other.state_dir / "tables.new").mkdir()
        other.apply([vote(301)])
        publisher.learned(1, by_hand=True)
        publisher.tend()
        obstacle.rmdir()
    assert published(other.state_dir).spam == 101
