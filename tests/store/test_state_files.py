import os
import threading

import pytest

from spamfilter.store import state_files
from spamfilter.store.own_domains import FOLDER, OwnDomains

MAKERS = [
    (lambda path: state_files.make_folder(path.parent, path.name), 0o2770),
    (state_files.ensure, 0o660),
    (state_files.ensure_database, 0o660),
]


@pytest.fixture
def path(tmp_path):
    tmp_path.chmod(0o2770)
    return tmp_path / "new"


@pytest.mark.parametrize(("make", "mode"), MAKERS)
def test_a_second_maker_never_sees_it_without_its_mode(path, make, mode, monkeypatch):
    seen = []
    second = threading.Thread(target=lambda: (make(path), seen.append(path.stat())))
    set_mode = os.fchmod

    def late(*arguments):
        second.start()
        second.join(0.1)
        set_mode(*arguments)

    monkeypatch.setattr(os, "fchmod", late)
    make(path)
    second.join()
    assert (seen[0].st_mode & 0o7777, seen[0].st_ino) == (mode, path.stat().st_ino)


@pytest.mark.parametrize(("make", "mode"), MAKERS)
def test_a_maker_that_died_halfway_leaves_no_trace(path, make, mode, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(os, "fchmod", lambda *_: 1 / 0)
        make(path)
    make(path)
    assert path.stat().st_mode & 0o7777 == mode
    assert os.listdir(path.parent) == [path.name]


def test_an_error_names_the_file_that_was_wanted(path, monkeypatch):
    def refuse(name, *_):
        raise PermissionError(13, "Permission denied", name)

    monkeypatch.setattr(state_files, "create", refuse)
    with pytest.raises(PermissionError) as raised:
        state_files.ensure(path)
    assert raised.value.filename == str(path)


def test_a_draft_is_no_own_domain(tmp_path):
    OwnDomains(tmp_path).add(["example.net"])
    (tmp_path / FOLDER / ".example.org.new").touch()
    assert OwnDomains(tmp_path).current() == {"example.net"}


def test_a_link_in_place_of_a_draft_is_replaced_and_not_followed(tmp_path):
    (tmp_path / "other").write_text("kept")
    (tmp_path / "file.new").symlink_to(tmp_path / "other")
    state_files.replace(tmp_path / "file", b"written")
    assert {it.name: it.read_text() for it in tmp_path.iterdir()} == {
        "other": "kept",
        "file": "written",
    }
