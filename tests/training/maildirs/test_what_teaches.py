import os
import shutil

import pytest

from spamfilter.quarantine import seal
from spamfilter.store import sample_codec
from spamfilter.store.ledger import peek
from spamfilter.training.learner import Learner
from testkit.lessons import mail
from testkit.mailboxes import copy, deliver, make_maildir, mark, move, received

RAW = mail(1)
HAM, FLAGGED, SURE = 1.0, 6.0, 10.0
NO_MISTAKES = {"ham": 0, "spam": 0}


def arrive(site, folder, score, flags="", age=0):
    raw = received(RAW) if score is None else site.scanned(RAW, score)
    file = deliver(site.box(folder), raw, flags, age)
    site.settle()
    return file


@pytest.mark.parametrize(
    ("folder", "score", "flags", "at_once", "after_a_day", "after_a_week"),
    [
        pytest.param("Junk", HAM, "", "spam!", "spam!", "spam!", id="in Junk, called ham"),
        pytest.param("", HAM, "S", None, "ham", "ham", id="read"),
        pytest.param("Sent", None, "S", None, "ham", "ham", id="sent"),
        pytest.param("", HAM, "", None, None, None, id="unread"),
        pytest.param("", HAM, "F", None, None, None, id="starred but unread"),
        pytest.param("", HAM, "ST", None, None, None, id="marked as deleted"),
        pytest.param("", FLAGGED, "S", None, None, None, id="flagged and never in Junk"),
        pytest.param("", None, "S", None, "ham", "ham", id="never scanned and read"),
        pytest.param("", None, "", None, None, None, id="never scanned and unread"),
        pytest.param("Junk", None, "", None, "spam", "spam", id="never scanned, in Junk"),
        pytest.param("Junk", FLAGGED, "S", None, "spam", "spam", id="read in Junk"),
        pytest.param("Junk", FLAGGED, "", None, None, None, id="unread in Junk"),
        pytest.param("Junk", SURE, "", None, None, "spam", id="twice the threshold"),
        pytest.param("Trash", HAM, "S", None, None, None, id="Trash"),
        pytest.param("Trash.Junk", HAM, "S", None, None, None, id="within Trash"),
        pytest.param("Drafts", None, "S", None, None, None, id="Drafts"),
    ],
)
def test_mail_that_stays(make_site, folder, score, flags, at_once, after_a_day, after_a_week):
    site = make_site().start()
    arrive(site, folder, score, flags)
    assert site.label(RAW) == at_once
    assert site.settle(days=0.9).label(RAW) == at_once
    assert site.settle(days=0.2).label(RAW) == after_a_day
    assert site.settle(days=5.8).label(RAW) == after_a_day
    assert site.settle(days=0.2).label(RAW) == after_a_week
    assert site.mistakes == {"ham": 0, "spam": int(at_once == "spam!")}


@pytest.mark.parametrize(("score", "doubtful"), [(HAM, True), (None, False)])
def test_only_our_own_verdict_left_standing_is_doubtful_ham(make_site, score, doubtful):
    site = make_site().start()
    arrive(site, "", score, "S", age=2)
    data = peek(site.state, lambda ledger: ledger.one("SELECT data FROM events WHERE data NOTNULL"))
    assert sample_codec.unpack(data, b"", spam=False, correction=False).is_doubtful == doubtful


def test_age_is_the_files_and_never_the_date_header(site):
    assert b"2026" in RAW
    file = arrive(site, "", HAM, "S")
    assert site.label(RAW) is None
    os.utime(file, (1e9, 1e9))
    os.utime(file.parent)  # polling sees only a directory's time
    assert site.settle().label(RAW) == "ham"


def test_a_holiday_trains_nothing_until_the_mail_is_read(site):
    file = arrive(site, "", HAM)
    assert site.settle(days=14).label(RAW) is None
    mark(file, "S")
    assert site.settle().label(RAW) == "ham"


@pytest.mark.parametrize("name", [None, "other.host:2,S"], ids=["same name", "new name"])
def test_each_move_undoes_the_label_before(site, name):
    file = arrive(site, "", HAM, "S", age=2)
    assert site.learned == (1, 0)
    file = move(file, site.box("Junk"), name)
    assert (site.settle().label(RAW), site.learned) == ("spam!", (0, 1))
    file = move(file, site.box("Archive"))
    assert (site.settle().label(RAW), site.learned) == ("ham!", (1, 0))
    move(file, site.box("Junk"))
    assert (site.settle().label(RAW), site.mistakes) == ("spam!", {"ham": 0, "spam": 1})


@pytest.mark.parametrize("way", ["move", "copy", "append", "by way of Trash", "while stopped"])
def test_taking_mail_out_of_junk_is_a_correction(site, way):
    file = arrive(site, "Junk", SURE)
    if way == "by way of Trash":
        file = move(file, site.box("Trash"))
        assert site.settle(days=3).label(RAW) is None
    if way == "append":
        deliver(site.box(), b"X-TUID: abc\r\n" + file.read_bytes().replace(b"\n", b"\r\n"), "S")
        mark(file, "ST")
    elif way == "while stopped":
        site.stop()
        move(file, site.box())
        site.start()
    else:
        (copy if way == "copy" else move)(file, site.box())
    assert (site.settle().label(RAW), site.mistakes) == ("ham!", {"ham": 1, "spam": 0})
    assert site.settle(days=8).label(RAW) == "ham!"


def test_mail_rescued_before_the_trainer_has_read_it_counts(make_site):
    site = make_site().start()
    move(deliver(site.box("Junk"), site.scanned(RAW, SURE)), site.box())
    assert site.settle().label(RAW) == "ham!"


def test_a_new_mailbox_waits_for_a_verdict_that_is_not_yet_on_record(make_site):
    site = make_site().start()
    site.ahead = 0.0
    deliver(site.box("Junk", "bob"), received(RAW))
    site.shift.folders._next_search = 0
    while not site.shift.judge.reads:
        site.shift.step()
    site.scanned(RAW, HAM)
    assert site.settle().label(RAW) == "spam!"


def test_moving_unscanned_mail_is_learned_at_once_and_is_no_mistake(site):
    move(arrive(site, "", None), site.box("Junk"))
    assert (site.settle().label(RAW), site.mistakes) == ("spam!", NO_MISTAKES)


def test_a_mail_program_that_files_flagged_mail_trains_nothing(site):
    move(arrive(site, "", FLAGGED), site.box("Junk"))
    assert site.settle(days=30).label(RAW) is None


@pytest.mark.parametrize("how", ["delete", "Trash", "flag"])
def test_emptying_junk_undoes_nothing(site, how):
    in_inbox = arrive(site, "", HAM, "S")
    file = copy(in_inbox, site.box("Junk"))
    assert site.settle().label(RAW) == "spam!"
    if how == "Trash":
        move(file, site.box("Trash"))
    else:
        file.unlink() if how == "delete" else mark(file, "ST")
    mark(in_inbox, "RS")
    assert site.settle(days=3).label(RAW) == "spam!"


def test_renaming_junk_rescues_nothing(site):
    arrive(site, "Junk", FLAGGED, "S", age=2)
    site.box("Junk").rename(site.box("Old"))
    assert site.settle().settle(days=2).label(RAW) == "spam"


def test_readers_count_against_a_move_and_a_tie_is_ham(site):
    raw = site.scanned(RAW, HAM)
    files = [deliver(site.box(user=user), raw, "S", age=2) for user in ("ann", "bob")]
    other_issue = deliver(site.box(user="bob"), mail(2), "S", age=2).read_bytes()
    assert site.settle().learned == (2, 0)
    move(files[0], site.box("Junk"))
    assert (site.settle().label(RAW), site.label(other_issue)) == ("ham", "ham")
    junked = move(files[1], site.box("Junk", "bob"))
    assert site.settle().label(RAW) == "spam!"
    move(junked, site.box(user="bob"))
    assert site.settle().label(RAW) == "ham!"


def test_passive_ham_beats_passive_spam(site):
    deliver(site.box("Junk"), RAW, "S", age=2)
    deliver(site.box(user="bob"), RAW, "S", age=3)
    assert site.settle().label(RAW) == "ham"


@pytest.mark.parametrize("undo", ["forget", "withdraw"])
@pytest.mark.parametrize("folder", ["", "Junk"])
def test_what_was_undone_stays_so_until_it_is_moved(site, undo, folder):
    file = arrive(site, folder, HAM, "S", age=2)
    with Learner(site.config) as learner:
        learner.forget(RAW) if undo == "forget" else learner.withdraw(str(site.box()))
    restored = file.with_name("restored.host:2,S")
    shutil.copy2(file, restored)
    file.unlink()
    assert site.settle().start().label(RAW) is None
    site.stop()
    (site.state / "folders.db").unlink()
    assert site.start().label(RAW) is None
    move(restored, site.box("Archive"))
    assert site.settle().label(RAW) == ("ham!" if folder else "ham")


def test_a_message_counts_once_and_an_id_does_not_name_it(site):
    file = arrive(site, "", HAM, "S", age=2)
    copy(mark(file, "RS"), site.box("Archive"))
    deliver(site.box(user="bob"), b"Delivered-To: bob@example.net\n" + received(RAW), "S", age=2)
    assert site.settle().start().learned == (1, 0)
    deliver(site.box(), RAW + b"Another text.\n", "S", age=2)
    assert site.settle().learned == (2, 0)


def test_a_verdict_header_is_not_believed(site):
    deliver(site.box("Junk"), b"X-Spam-Status: No, score=-9\n" + RAW)
    deliver(site.box(), b"X-Spam-Flag: YES\n" + mail(2), "S")
    assert (site.settle().learned, site.mistakes) == ((0, 0), NO_MISTAKES)


def test_sending_a_message_again_is_no_correction(site):
    flagged = site.scanned(RAW, FLAGGED)
    deliver(site.box("Junk"), flagged)
    deliver(site.box(), site.scanned(RAW, HAM))
    assert (site.settle().label(RAW), site.mistakes) == (None, NO_MISTAKES)


def test_mail_addressed_to_junk_is_no_correction(site):
    file = deliver(site.box("Junk"), b"Delivered-To: ann+Junk@example.net\n" + site.scanned(RAW, 1))
    assert site.settle(days=8).label(RAW) is None
    move(file, site.box())
    assert site.settle().label(RAW) == "ham!"


def test_a_digest_that_is_read_teaches_nothing(site):
    deliver(site.box(), received(seal.sealed(site.state, RAW, seal.DIGEST)), "S")
    assert site.settle().settle(days=8).label(RAW) is None


def test_junking_a_released_message_is_a_correction(site):
    site.scanned(RAW, SURE)
    file = deliver(site.box(), received(seal.sealed(site.state, RAW, seal.RELEASE)), "S")
    assert site.settle().settle(days=8).label(RAW) is None
    move(file, site.box("Junk"))
    assert site.settle().label(RAW) == "spam!"


def test_rules_that_file_flagged_mail_twice_rescue_nothing(site):
    make_maildir(site.box("Lists"))
    site.settle()
    in_junk = deliver(site.box("Junk"), site.scanned(RAW, SURE))
    site.shift.step()
    second = copy(in_junk, site.box("Lists"))
    assert site.settle().label(RAW) is None
    in_junk.unlink()
    site.settle().settle(days=0.1)
    move(mark(second, "S"), site.box("Archive"))
    assert site.settle().label(RAW) is None


def test_a_verdict_outlasts_its_record(site):
    arrive(site, "Junk", FLAGGED)
    shutil.rmtree(site.state / "history")
    assert site.start().settle(days=40).label(RAW) is None
