"""Databases that are taken away while other processes have them open."""

import errno
import os
import smtplib

import pytest

from spamfilter.store import state_files
from spamfilter.store.history.records import History
from testkit import lessons
from testkit.daemon import letter, wait_until


@pytest.mark.parametrize("harm", [os.unlink, lambda path: os.truncate(path, 0)])
def test_a_new_history_begins(start, harm):
    daemon = start()
    state = daemon.folder / "state"

    def record(count):
        with smtplib.SMTP(*daemon.smtp, "localhost") as client:
            for _ in range(count):
                client.sendmail("ann@example.org", "bob@example.net", letter())
        wait_until(lambda: History(state).count() == count, f"a record of {count}")

    record(1)
    reader = History(state)
    assert reader.count() == 1
    harm(state / state_files.HISTORY)
    record(2)
    reader.close()


def test_a_ledger_that_was_moved_away_can_be_trained_anew(start):
    daemon = start()
    state = daemon.folder / "state"
    writer = lessons.open_writer(state)
    writer.apply([lessons.vote(number) for number in range(50)])
    (state / state_files.LEDGER).rename(daemon.folder / "old")
    daemon.run("train", "--ham", lessons.maildir(daemon.folder / "ham", [1]), check=True)
    assert daemon.metric("spamfilter_learned_messages") == 1
    writer.close()


def test_the_cure_fits_the_cause(tmp_path):
    path = state_files.make_folder(tmp_path, "history") / "history.db"
    path.write_bytes(b"rubbish" * 1000)
    history = History(tmp_path)
    assert not history.count() and "begins a new history" in history.problem
    with (
        pytest.raises(state_files.StateError, match="limit on open files"),
        state_files.explained(path),
    ):
        raise OSError(errno.EMFILE, "Too many")
