import contextlib
import errno
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from spamfilter.errors import SpamfilterError
from spamfilter.quarantine.entry import DAY, Damaged
from spamfilter.quarantine.store import Full, NotHeld
from spamfilter.store.erased import Erased, mark_of
from testkit.daemon import letter


def erased(address):
    return Erased({mark_of(address): time.time()})


def ids(quarantine):
    return {held.id for held in quarantine.messages()}


def test_reading_makes_nothing(quarantine):
    assert not ids(quarantine) and quarantine.recount() == (0, 0)
    assert quarantine.remove_erased(erased("bob@example.net")) == (0, 0)
    assert not quarantine.folder.parent.exists()


def test_any_bytes_come_back(quarantine, hold):
    rng = random.Random(1)
    for _ in range(30):
        raw, subject = rng.randbytes(rng.randrange(1, 9000)), chr(rng.randrange(300)) * 3
        held, kept = quarantine.get(hold(raw=raw, subject=subject))
        assert (kept, held.subject, held.size) == (raw, subject, len(raw))


def test_the_file_and_then_its_name_are_synced(quarantine, hold, monkeypatch):
    hold()
    synced = []
    monkeypatch.setattr(os, "fsync", lambda fd: synced.append(os.readlink(f"/proc/self/fd/{fd}")))
    id = hold()
    assert synced == [f"{quarantine.folder / id}.new", str(quarantine.folder)]


@pytest.mark.parametrize("failing", [1, 2])
def test_a_failed_sync_leaves_nothing(quarantine, hold, monkeypatch, failing):
    first, calls = hold(), []

    def fsync(_):
        calls.append(_)
        if len(calls) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(SpamfilterError, match="No space"):
        hold()
    assert ids(quarantine) == {first} and quarantine.usage() == (1, 4096)


def test_the_limit_holds_among_many_writers_and_deleting_makes_room(quarantine, hold):
    def attempt(_):
        with contextlib.suppress(Full):
            return hold(limit=10 * 4096)

    with ThreadPoolExecutor(8) as pool:
        held = set(pool.map(attempt, range(40))) - {None}
    assert len(held) == 10 and ids(quarantine) == held
    quarantine.delete(held.pop())
    assert attempt(0) and not attempt(0)
    (quarantine.folder / held.pop()).unlink()
    quarantine.recount()
    assert attempt(0)


@pytest.mark.parametrize("id", ["../ledger.db", "quarantine.size", "", "0" * 16, "\x1b[2J"])
def test_only_an_id_names_a_message(quarantine, hold, id):
    hold()
    for act in (quarantine.get, quarantine.delete):
        with pytest.raises(NotHeld) as error:
            act(id)
        assert str(error.value).isprintable()


def test_damage_is_noticed_and_hides_no_other_message(quarantine, hold):
    sound, rng = hold(), random.Random(2)
    path = quarantine.folder / hold()
    whole = path.read_bytes()
    for _ in range(200):
        at = rng.randrange(len(whole))
        path.write_bytes(whole[:at] + rng.choice([b"", rng.randbytes(1) + whole[at + 1 :]]))
        assert sound in ids(quarantine)
        with contextlib.suppress(Damaged):
            assert quarantine.get(path.name)[1] == letter()
    path.write_bytes(b"")
    assert ids(quarantine) == {sound} and len(quarantine.damaged) == 1
    quarantine.delete(path.name)
    assert not path.exists()


def test_expiry_takes_the_old_but_not_one_that_is_being_released(quarantine, hold):
    old, busy, new = hold(age=3 * DAY), hold(age=3 * DAY), hold(age=DAY)
    draft = quarantine.folder / f"{'0' * 16}.new"
    draft.touch()
    os.utime(draft, (0, 0))
    with quarantine.changing(busy):
        assert [id for id, _ in quarantine.expire(time.time() - 2 * DAY)] == [old]
    assert ids(quarantine) == {busy, new} and not draft.exists()


def test_removing_a_person_leaves_other_peoples_mail(quarantine, hold):
    hold("Carol+shop@example.net")
    shared, gone = (
        hold("carol@example.net", "dan@example.net"),
        hold("carol@example.net", "e@x.net"),
    )
    quarantine.delete(gone, ["carol@example.net"])
    assert quarantine.remove_erased(erased("carol@example.net")) == (2, 2)
    assert quarantine.get(shared)[0].recipients == ["dan@example.net"]
    assert quarantine.get(shared)[1] == letter() and ids(quarantine) == {shared, gone}
    assert not any(b"carol" in path.read_bytes().lower() for path in quarantine.folder.iterdir())
    assert quarantine.remove_erased(erased("ann@example.org")) == (0, 2)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_what_root_writes_belongs_to_the_daemon_and_is_private(quarantine, hold):
    quarantine.folder.parent.mkdir(mode=0o700)
    os.chown(quarantine.folder.parent, 65534, 65534)
    hold("carol@example.net", "dan@example.net")
    quarantine.remove_erased(erased("carol@example.net"))
    for path in (quarantine.folder, *quarantine.folder.iterdir()):
        assert (path.stat().st_uid, path.stat().st_mode & 0o077) == (65534, 0)


def test_no_link_is_followed(quarantine, hold, tmp_path):
    path = quarantine.folder / hold()
    path.symlink_to(path.rename(tmp_path / "elsewhere"))
    with pytest.raises(SpamfilterError):
        quarantine.get(path.name)
