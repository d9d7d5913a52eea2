"""What was done last counts, whichever way the machine's clock is stepped in between."""

import time

import pytest

from spamfilter.store.settings import LedgerSettings
from spamfilter.training.learner import Learner
from testkit.lessons import mail
from testkit.mailboxes import DAY, copy, deliver, move

RAW = mail(1)


@pytest.fixture(params=[-3600, -400 * DAY, 400 * DAY], ids=["hour back", "year back", "year ahead"])
def step(request, monkeypatch):
    """Steps the clock, or with -1 steps it the other way."""
    real, offset = time.time, 0

    def step(times=1):
        nonlocal offset
        offset += times * request.param

    monkeypatch.setattr(time, "time", lambda: real() + offset)
    step.size = request.param
    return step


@pytest.fixture(params=["running", "stopped"])
def after_a_step(request, site, step):
    def run(act, times=1):
        if request.param == "stopped":
            site.stop()
        step(times)
        result = act()
        site.settle() if site.shift else site.start()
        return result

    return run


@pytest.fixture
def site(make_site):
    return make_site().start()


def by_hand(site, act):
    with Learner(site.config) as teacher:
        return act(teacher)


def test_each_move_undoes_the_one_before(site, after_a_step):
    file = deliver(site.box(), site.scanned(RAW, 0.0), "S")
    site.settle()
    file = move(file, site.box("Junk"))
    assert site.settle().label(RAW) == "spam!"
    file = after_a_step(lambda: move(file, site.box()))
    assert site.label(RAW) == "ham!"
    after_a_step(lambda: move(file, site.box("Junk")), -1)
    assert site.label(RAW) == "spam!"


def test_a_copy_out_of_junk_is_a_rescue(site, after_a_step):
    file = deliver(site.box("Junk"), site.scanned(RAW, 9.0))
    site.settle()
    after_a_step(lambda: copy(file, site.box()))
    assert site.label(RAW) == "ham!"


@pytest.mark.parametrize("forget", [False, True])
def test_a_move_overrules_what_was_done_by_hand_under_another_clock(site, step, forget):
    file = deliver(site.box(), site.scanned(RAW, 0.0), "S")
    site.settle()
    step(-1)  # which the trainer never sees, as with another node's clock
    by_hand(site, lambda teacher: teacher.teach(RAW, False, "train"))
    if forget:
        by_hand(site, lambda teacher: teacher.forget(RAW))
    step()
    move(file, site.box("Junk"))
    assert site.settle().flags(RAW)
    by_hand(site, lambda teacher: teacher.teach(RAW, False, "train"))
    assert not site.settle().flags(RAW)


def test_a_training_folder_overrules_the_one_before(make_site, tmp_path, step):
    for name in ("ham", "spam"):
        (tmp_path / name).mkdir()
    site = make_site(ham=(f"{tmp_path}/ham",), spam=(f"{tmp_path}/spam",)).start()
    (tmp_path / "spam/1").write_bytes(RAW)
    assert site.settle().label(RAW).startswith("spam")
    step()
    (tmp_path / "spam/1").rename(tmp_path / "ham/1")
    assert site.settle().label(RAW).startswith("ham")


def test_new_mail_in_a_withdrawn_mailbox_teaches_after_the_usual_day(site, step):
    deliver(site.box(), mail(2), "S", age=2)
    site.settle()
    assert by_hand(site, lambda teacher: teacher.withdraw(str(site.box())))
    step()
    deliver(site.box(), site.scanned(RAW, 0.0), "S", age=-site.ahead / DAY)
    assert site.settle().settle(days=0.9).label(RAW) is None
    assert site.settle(days=0.3).label(RAW) == "ham"
    assert site.label(mail(2)) is None


def test_withdrawing_a_mailbox_also_voids_the_mail_that_has_yet_to_teach(site, step):
    deliver(site.box(), mail(2), "S", age=2)
    site.settle()
    step()
    deliver(site.box(), site.scanned(RAW, 0.0), "S", age=-site.ahead / DAY)
    site.settle()
    step(site.ahead / step.size)  # the test's trainer runs ahead of the machine's clock
    site.ahead = 0
    assert by_hand(site, lambda teacher: teacher.withdraw(str(site.box())))
    assert site.settle(days=2).learned == (0, 0)


def test_at_the_ceiling_the_older_lesson_expires(site, step):
    def teach(teacher, raw):
        teacher.writer.limits = LedgerSettings(1)
        teacher.teach(raw, False, "train")

    by_hand(site, lambda teacher: teach(teacher, mail(2)))
    step()
    by_hand(site, lambda teacher: teach(teacher, RAW))
    assert (site.label(mail(2)), site.label(RAW)) == (None, "ham")
