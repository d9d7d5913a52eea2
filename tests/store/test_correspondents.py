import errno
from pathlib import Path

import pytest

from spamfilter.errors import SpamfilterError
from spamfilter.store import correspondents
from spamfilter.store.correspondents import FILE_NAME, Correspondents


def test_a_reader_follows_the_writer(tmp_path, monkeypatch):
    monkeypatch.setattr(correspondents, "CHECK_INTERVAL", 0)
    reader, writer = Correspondents(tmp_path), Correspondents(tmp_path)
    assert not reader.knows("ann@example.org")
    assert not list(tmp_path.iterdir())
    writer.add(["Ann@Example.org", "bob@example.org"])
    assert reader.knows("ann@example.org")
    assert not reader.knows("eve@example.org")
    assert b"example" not in (tmp_path / FILE_NAME).read_bytes()
    writer.remove(["ann@example.org"])
    assert not reader.knows("ann@example.org")
    assert reader.knows("bob@example.org")


def test_those_written_to_longest_ago_make_room(tmp_path, monkeypatch):
    monkeypatch.setattr(correspondents, "MAX_ADDRESSES", 2)
    store = Correspondents(tmp_path)
    for name in "abac":
        store.add([f"{name}@example.org"])
    assert [store.knows(f"{name}@example.org") for name in "abc"] == [True, False, True]


def test_a_damaged_file_stops_no_mail_and_is_not_overwritten(tmp_path, caplog):
    (tmp_path / FILE_NAME).write_bytes(b"not ours")
    assert not Correspondents(tmp_path).knows("ann@example.org")
    assert "Delete it" in caplog.text
    with pytest.raises(SpamfilterError, match="damaged"):
        Correspondents(tmp_path).add(["ann@example.org"])


@pytest.mark.parametrize("number", [errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EIO])
def test_a_read_that_fails_forgets_no_one_and_is_tried_again(tmp_path, monkeypatch, caplog, number):
    def fail(_):
        raise OSError(number, "failed")

    monkeypatch.setattr(correspondents, "CHECK_INTERVAL", 0)
    reader, writer = Correspondents(tmp_path), Correspondents(tmp_path)
    writer.add(["ann@example.org"])
    assert reader.knows("ann@example.org")
    writer.add(["bob@example.org"])
    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", fail)
        assert reader.knows("ann@example.org")
        assert not reader.knows("bob@example.org")
    assert reader.knows("bob@example.org")
    assert len(caplog.records) == 1
