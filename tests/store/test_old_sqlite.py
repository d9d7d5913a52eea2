"""Debian 11 and RHEL 9 have SQLite 3.34, and RHEL 8 has 3.26."""

import errno
import re
import sqlite3
from pathlib import Path

import pytest

import spamfilter
from spamfilter.store import folder
from spamfilter.store.history import Recorder
from spamfilter.store.settings import HistorySettings
from tests.support.lessons import open_writer, vote

TOO_NEW = re.compile(
    r"\b(RETURNING|ON CONFLICT DO|MATERIALIZED|(DROP|RENAME) COLUMN|NULLS (FIRST|LAST)|"
    r"(RIGHT|FULL) JOIN|sqlite_schema)\b|\b(iif|unixepoch)\(|\) (OVER|FILTER|STRICT)\b"
)


def test_no_statement_has_syntax_from_after_the_oldest_version():
    sources = Path(spamfilter.__file__).parent.rglob("*.py")
    code = {path: re.sub(r"  # .*", "", path.read_text()) for path in sources}
    assert {path: found[0] for path in code if (found := TOO_NEW.search(code[path]))} == {}


def test_a_library_that_is_too_old_is_named_before_anything_is_learned(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.22.0")
    with pytest.raises(folder.StateError, match=r"SQLite 3\.22\.0.* needs 3\.24\.0 or later"):
        open_writer(tmp_path).apply([vote(1)])
    recorder = Recorder(tmp_path, HistorySettings())
    recorder.flush()  # as a worker does when it starts
    assert "needs 3.24.0" in recorder.problem


def run(*statements):
    database = sqlite3.connect(":memory:")
    try:
        for statement in statements:
            database.execute(statement)
    finally:
        database.close()


def fail(number):
    raise OSError(number, "failed")


@pytest.mark.parametrize(
    ("fault", "of_the_disk"),
    [
        (lambda: run("nonsense"), False),
        (lambda: run("CREATE TABLE t (a NOT NULL)", "INSERT INTO t VALUES (NULL)"), False),
        (lambda: fail(errno.ENOMEM), False),
        (lambda: run("PRAGMA max_page_count = 1", "CREATE TABLE t (a)"), True),
        (lambda: fail(errno.ENOSPC), True),
        (lambda: fail(errno.EDQUOT), True),
    ],
)
def test_only_a_fault_of_the_disk_gets_advice_on_the_disk(fault, of_the_disk):
    with pytest.raises(folder.StateError) as caught, folder.explained(Path("ledger.db")):
        fault()
    assert ("disk has room" in str(caught.value)) == of_the_disk
