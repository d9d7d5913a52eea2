import errno
import multiprocessing
import os
import random
import re
import shutil
import smtplib
from contextlib import closing
from pathlib import Path

import pytest

from spamfilter.models.ensemble import Model
from spamfilter.models.settings import ModelSettings
from spamfilter.store import model_file, state_files
from spamfilter.store.model_reader import ModelReader, load
from testkit.daemon import wait_until
from testkit.lessons import mail, maildir, open_writer, same_model, vote


@pytest.fixture
def tables(tmp_path):
    model_file.write(tmp_path / "tables", "ledger", 1, Model(ModelSettings()).arrays())
    return ModelReader(tmp_path, ModelSettings())


def overwrite(path, content, at=0):
    with open(path, "r+b") as file:
        file.seek(at)
        file.write(content)


def flip(path):
    for at in random.Random(1).sample(range(path.stat().st_size), 5):
        overwrite(path, b"\x7e", at)


def copy_another(path):
    with closing(open_writer(path.parent / "other")) as writer:
        writer.apply(vote(number, number % 2 == 0) for number in range(30))
        writer.publish()
    shutil.copyfile(path.parent / "other/tables", path)


HARMS = {
    "emptied": lambda path: os.truncate(path, 0),
    "cut": lambda path: os.truncate(path, 5000),
    "grown": lambda path: os.truncate(path, 1 << 36),
    "random": lambda path: overwrite(path, random.Random(1).randbytes(path.stat().st_size)),
    "flipped": flip,
    "format": lambda path: overwrite(path, b"junk", 8),
    "another ledger's": copy_another,
    "outdated": lambda path: shutil.copyfile(path.with_name("earlier"), path),
}


def learn(state):
    with closing(open_writer(state)) as writer:
        for start in (0, 10):
            if start:
                shutil.copyfile(state / "tables", state / "earlier")
            writer.apply(map(vote, range(start, start + 10)))
            writer.publish(refit="test")


def harm_keeping_the_time(path, harm):
    before = path.stat()
    harm(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("harm", HARMS.values(), ids=HARMS)
def test_tables_overwritten_in_place_reach_no_scan_and_are_healed(tmp_path, harm):
    learn(tmp_path)
    good = load(tmp_path / "tables", writable=True)[1]

    def check():
        running, started = (
            ModelReader(tmp_path, ModelSettings()),
            ModelReader(tmp_path, ModelSettings()),
        )
        in_a_scan = running.current()
        harm_keeping_the_time(tmp_path / "tables", harm)
        assert same_model(in_a_scan, good)
        running.refresh()
        assert same_model(running.current(), good) and running.problem
        assert started.current().ham == 0 and started.problem
        with closing(open_writer(tmp_path)) as healer:
            healer.publish()
        started.refresh()
        assert same_model(started.current(), good) and not started.problem

    process = multiprocessing.get_context("fork").Process(target=check)  # it might get SIGBUS
    process.start()
    process.join()
    assert process.exitcode == 0


def test_tables_are_taken_once_their_ledger_follows_them(tmp_path, monkeypatch):
    monkeypatch.setattr("spamfilter.store.model_reader._RETRY_EVERY", 0)
    learn(tmp_path)
    copy_another(tmp_path / "tables")
    tables = ModelReader(tmp_path, ModelSettings())
    assert tables.current().ham == 0
    shutil.copyfile(tmp_path / "other/ledger.db", tmp_path / "ledger.db")
    tables.refresh()
    assert (tables.current().ham, tables.problem) == (15, "")


def test_workers_share_one_copy_and_score_the_same_through_damage_and_healing(start, hop):
    daemon = start(workers=2)
    state, workers = daemon.folder / "state", daemon.children("worker")
    ham, spam = (maildir(daemon.folder / str(spam), range(30), spam) for spam in (False, True))
    daemon.run("train", "--ham", ham, "--spam", spam, check=True)

    def copies(pid):
        lines = Path(f"/proc/{pid}/maps").read_text().splitlines()
        return {line.split()[4] for line in lines if "memfd:tables" in line}

    def score():
        with smtplib.SMTP(*daemon.smtp, "localhost") as client:
            client.sendmail("ann@example.org", "bob@example.net", mail(99).decode())
        return re.search(rb"score=(\S+)", hop.deliveries[-1].content)[1]

    wait_until(lambda: all(map(copies, workers)), "the model")
    assert copies(workers[0]) == copies(workers[1])
    before = score()
    with state_files.locked(state / state_files.LOCK):  # which holds off the healing
        for harm in ("random", "emptied"):
            HARMS[harm](state / "tables")
            assert {score() for _ in range(10)} == {before}
        wait_until(lambda: daemon.metric("spamfilter_model_unreadable"), "the report")
    wait_until(lambda: not daemon.metric("spamfilter_model_unreadable"), "the healing")
    assert load(state / "tables")[1].ham == 30
    assert daemon.children("worker") == workers


def test_tables_that_could_not_be_opened_are_tried_again(tables, monkeypatch):
    def no_descriptor(path):
        raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))

    with monkeypatch.context() as patch:
        patch.setattr(model_file, "read", no_descriptor)
        tables.refresh()
    assert "Too many open files" in tables.problem
    tables.refresh()
    assert (tables.problem, tables.position) == ("", 1)


def test_tables_whose_ledger_is_gone_are_not_replaced_in_silence(tmp_path, tables, caplog):
    for _ in range(2):
        with closing(open_writer(tmp_path)) as writer:
            writer.publish()
    assert caplog.text.count("ledger.db is new") == 1
