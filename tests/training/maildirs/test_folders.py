import bz2
import errno
import gzip
import os
import shutil

import pytest
import zstandard
from asyncinotify import Inotify

from spamfilter.message.identity import identify
from spamfilter.store.changes import FEW
from spamfilter.store.correspondents import Correspondents
from spamfilter.store.ledger import peek
from spamfilter.store.model_reader import ModelReader
from spamfilter.training.learner import Learner
from spamfilter.training.maildirs import watching
from testkit import needs
from testkit.lessons import held_rebuild, mail, tend_until
from testkit.mailboxes import deliver, make_maildir, mark, move, received


@pytest.mark.parametrize(
    ("folder", "label"),
    [
        (".INBOX.Spam", "spam"),
        (".&BCEEPwQwBDw-", "spam"),
        (".Junk E-Mail.Old", "spam"),
        ("Courrier ind&AOk-sirable", "spam"),
        ("Junk/Old", "spam"),
        (".Rubbish", "spam"),
        (".Work.Bad", "spam"),
        (".Bad", "ham"),
        ("Work/2026", "ham"),
        (".Papierkorb", None),
        ("Corbeille/Work", None),
        (".Attic", None),
    ],
)
def test_folder_names_in_both_layouts(make_site, folder, label):
    site = make_site(junk_folders=("rubbish", "Work/Bad"), trash_folders=("Attic",)).start()
    deliver(site.box() / folder, mail(1), "S", age=2)
    assert site.settle().label(mail(1)) == label


@pytest.mark.parametrize(
    "folder",
    ["Deleted Items", "Deleted Mail", "INBOX.Trash", "Trash.Old", "Old Trash", "Paperera", "Spam"],
)
def test_no_move_from_junk_to_a_trash_or_another_junk_is_learned_as_ham(site, folder):
    file = deliver(site.box("Junk"), mail(1), "S", age=2)
    assert site.settle().learned == (0, 1)
    move(file, make_maildir(site.box(folder)))
    assert site.settle(days=8).learned == (0, 1)


def test_users_come_and_go_by_themselves(site):
    deliver(site.box(user="bob"), mail(1), "S", age=2)
    assert site.settle().learned == (1, 0)
    shutil.rmtree(site.box(user="bob").parent)
    assert site.settle().learned == (1, 0)
    assert {folder.source for folder in site.report.folders} == {str(site.box())}
    deliver(site.box(user="bob"), mail(2), "S", age=2)
    assert site.settle().learned == (2, 0)


def test_a_folder_that_is_deleted_and_made_again_is_still_watched(site):
    shutil.rmtree(site.box("Junk"))
    make_maildir(site.box("Junk"))
    site.settle()
    deliver(site.box("Junk"), mail(1), age=2)
    assert site.settle().learned == (0, 1)


def test_an_import_goes_by_arrival_is_resumed_and_is_not_read_again(make_site, monkeypatch):
    monkeypatch.setattr("spamfilter.training.maildirs.watch_loop._BATCH", 10)
    site = make_site()
    for n in range(60):
        deliver(site.box("Junk" * (n % 2), f"user{n % 7}"), mail(n), "S", age=100 - n)
    monkeypatch.setattr(site, "settle", lambda: site)
    site.start()
    while not any(site.learned):
        site.ahead += site.shift.step()
    done = sum(site.learned)
    monkeypatch.undo()
    assert (site.start().shift.judge.reads, site.learned) == (60 - done, (30, 30))
    lessons = peek(site.state, lambda ledger: ledger.latest(60))
    assert [lesson.identity for lesson in lessons[::-1]] == [identify(mail(n)) for n in range(60)]
    mark(next(site.box(user="user0").glob("cur/*")), "RS")
    assert site.start().shift.judge.reads == 0


def test_bad_files_are_skipped_and_counted(site):
    outside = site.folder / "outside"
    deliver(outside, mail(9), "S", age=2)
    box = site.box()
    good = [gzip.compress(mail(1)), bz2.compress(mail(2)), zstandard.compress(mail(3))]
    for raw in (*good, b"CRYPTED\x03\x07...", gzip.compress(mail(4))[:-20], b"", b"\0\1\2"):
        deliver(box, raw, "S", age=2)
    for name in ("dovecot.index.log", "cur/dovecot.index", "tmp/1.host:2,S"):
        (box / name).write_bytes(mail(5))
    os.mkfifo(box / "cur/fifo:2,S")
    (box / "cur/link:2,S").symlink_to(next(outside.glob("cur/*")))
    (box / ".Linked").symlink_to(outside)
    make_maildir(box / ".Half").joinpath("new").rmdir()
    (box / ".Half/new").symlink_to(outside / "cur")
    assert site.settle(days=2).learned == (3, 0)
    reasons = "encrypted|truncated|empty|not a message|not a regular file|symbolic link"
    counts = {reason: skips.count for reason, skips in site.report.skipped.items()}
    assert counts == dict.fromkeys(reasons.split("|"), 1)


def test_a_folder_swapped_for_a_link_is_not_followed(make_site):
    site = make_site().start()
    file = deliver(site.box("Work"), mail(1), "S")
    site.settle()
    outside = make_maildir(site.folder / "outside")
    (outside / "cur" / file.name).write_bytes(mail(2))
    site.shift.folders.watcher.events = watching.FolderEvents  # the swap goes unnoticed
    site.box("Work").rename(site.folder / "away")
    site.box("Work").symlink_to(outside)
    assert site.settle(days=2).learned == (0, 0)


def test_a_file_that_vanishes_is_counted(make_site):
    site = make_site().start()
    file = deliver(site.box(), mail(1), "S")
    site.settle().shift.folders.watcher.events = watching.FolderEvents
    file.unlink()
    assert site.settle(days=2).report.skipped["vanished"].count == 1


def test_what_cannot_be_watched_is_named(make_site, tmp_path):
    (tmp_path / "mdbox/mailboxes/INBOX/dbox-Mails").mkdir(parents=True)
    patterns = (f"{tmp_path}/mdbox", f"{tmp_path}/none/*", f"{tmp_path}/mail")
    problems = "\n".join(make_site(maildirs=patterns).start().report.problems)
    assert f"{tmp_path}/mdbox: is not a Maildir" in problems
    assert "`doveadm backup -u USER " in problems
    assert f"{tmp_path}/mail: is not a Maildir" in problems
    assert f"{tmp_path}/none/*: matches no folder" in problems


@pytest.mark.parametrize("cause", ["no watches", "our share is used", "NFS"])
def test_polling_takes_over(make_site, monkeypatch, cause):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    if cause == "no watches":
        monkeypatch.setattr(Inotify, "add_watch", refuse)
    elif cause == "NFS":
        monkeypatch.setattr(watching, "_file_system", lambda device: "nfs4")
    else:
        monkeypatch.setattr(watching, "_allowance", lambda: 1)
    site = make_site().start()
    assert {folder.state for folder in site.report.folders} == {"polled"}
    deliver(site.box("Junk"), site.scanned(mail(1), 0.0))
    assert site.settle().label(mail(1)) == "spam!"


def test_lost_events_and_rescans_find_what_was_missed(make_site):
    site = make_site().start()
    watcher = site.shift.folders.watcher
    news = [watching.FolderEvents(overflow=True)]
    watcher.events = lambda: news.pop() if news else watching.FolderEvents()
    deliver(site.box(), mail(1), "S", age=2)
    assert site.settle().learned == (1, 0)
    deliver(site.box(), mail(2), "S", age=2)
    site.shift.folders._next_rescan = 0
    assert site.settle().learned == (2, 0)


@pytest.mark.parametrize("poll", [False, True])
def test_training_folders_are_learned_at_once(make_site, tmp_path, poll):
    ham, spam = make_maildir(tmp_path / "ham"), tmp_path / "spam"
    spam.mkdir()
    file = deliver(ham, mail(1))
    deliver(ham / ".Junk", mail(2))
    site = make_site(ham=(str(ham),), spam=(str(spam),), poll=poll).start()
    assert site.learned == (1, 0)
    (spam / "deep").mkdir()
    separator = b"From a@example.org Mon Jan  5 10:00:00 2026\n"
    (spam / "deep/mbox").write_bytes(b"".join(separator + mail(n) + b"\n" for n in (3, 4, 5)))
    (spam / "6.eml").write_bytes(mail(6))
    assert site.settle().learned == (1, 4)
    file.rename(spam / "1.eml")
    assert site.settle().learned == (0, 5)
    (spam / "1.eml").rename(file)
    with Learner(site.config) as learner:
        learner.forget(mail(6))
    assert site.settle().start().learned == (1, 3)


def test_a_file_is_not_learned_half_written(make_site, tmp_path):
    (tmp_path / "spam").mkdir()
    site = make_site(spam=(f"{tmp_path}/spam",)).start()
    with open(tmp_path / "spam/slow", "wb", buffering=0) as file:
        file.write(mail(1)[:200])
        assert site.settle().learned == (0, 0)
        file.write(mail(1)[200:])
    assert site.settle().learned == (0, 1) and site.label(mail(1))


@pytest.mark.parametrize(("count", "label"), [(FEW, "spam!"), (FEW + 1, "spam")])
def test_a_handful_in_a_new_training_folder_corrects_the_model(make_site, tmp_path, count, label):
    site = make_site(spam=(f"{tmp_path}/spam",)).start()
    for n in range(count):
        deliver(tmp_path / "spam", mail(n))
    assert site.settle().label(mail(0)) == label


def test_a_new_ledger_is_told_everything_again(site):
    deliver(site.box(), mail(1), "S", age=2)
    move(deliver(site.box("Junk"), mail(2)), site.box("Junk"), "x.host")
    site.settle()
    move(site.box("Junk") / "new/x.host", site.box())
    site.settle()
    for file in site.state.glob("ledger.db*"):
        file.unlink()
    assert (site.settle().label(mail(1)), site.label(mail(2))) == ("ham", "ham!")


def test_only_a_users_own_sent_mail_makes_correspondents(site):
    def letter(to, more=""):
        return f"From: ann@example.net\nTo: {to}\n{more}Subject: s\n\ntext\n".encode()

    sent = site.box("Gesendete Objekte")
    deliver(
        sent, letter('"x@example.com" <A@example.org>', "Bcc: b@example.org,\n ann@example.net\n")
    )
    deliver(sent, received(letter("delivered@example.org")))
    deliver(sent, letter("vacation@example.org", "Auto-Submitted: auto-replied\n"))
    deliver(site.box(), letter("inbox@example.org"))
    addresses = [f"{name}@example.org" for name in ("a", "b", "delivered", "vacation", "inbox")]
    addresses += ["x@example.com", "ann@example.net"]
    for _ in range(2):
        site.settle()
        assert [*filter(Correspondents(site.state).knows, addresses)] == addresses[:2]
        (site.state / "correspondents").unlink()


@pytest.mark.parametrize("training_folder", [False, True])
def test_a_correction_does_not_wait_for_a_rebuild(
    make_site, monkeypatch, tmp_path, training_folder
):
    make_maildir(tmp_path / "spam")
    site = make_site(spam=(f"{tmp_path}/spam",))
    for n in range(6):
        deliver(site.box("Junk" * (n % 2)), mail(n, n % 2), "S", age=2)
    file = deliver(site.box(), site.scanned(mail(9), 0.0))
    site.start()
    tables, writer = ModelReader(site.state, site.config.model), site.publisher.store
    with held_rebuild(monkeypatch) as begun:
        with writer.ledger.writing():
            writer.ledger.append_rebuild(site.config.model, "test")
        tend_until(site.publisher, begun.is_set)
        assert not tables.current().corrections
        move(file, tmp_path / "spam" if training_folder else site.box("Junk"))
        site.settle()
        tend_until(site.publisher, lambda: tables.current().corrections)
    tend_until(site.publisher, lambda: not writer.lag().rebuild_due)
    tables.refresh()
    assert (tables.current().spam, len(tables.current().corrections)) == (4, 1)


def test_a_users_link_does_not_lead_to_a_training_folder(make_site, tmp_path):
    needs.root()
    deliver(tmp_path / "private", mail(1))
    deliver(tmp_path / "public", mail(2))
    (tmp_path / "spam-1").symlink_to("private")
    (tmp_path / "spam-2").symlink_to("public")
    os.lchown(tmp_path / "spam-1", 65534, 65534)
    site = make_site(spam=(f"{tmp_path}/spam-*",)).start()
    assert (site.label(mail(1)), site.label(mail(2))) == (None, "spam!")
    assert any("spam-1: is another user's link" in problem for problem in site.report.problems)


def test_another_message_under_a_name_that_left_junk_is_no_rescue(site):
    file = deliver(site.box("Junk"), mail(1))
    site.settle()
    file.unlink()
    (site.box() / "new" / file.name).write_bytes(mail(2))
    assert site.settle().learned == (0, 0)
