import json
import os
import resource
import smtplib
from contextlib import closing

import pytest

from spamfilter.store import model_reader
from spamfilter.store.history.records import History
from testkit import needs
from testkit.daemon import Daemon, spamfilter, wait_until
from testkit.lessons import mail, maildir, same_model
from testkit.next_hop import NextHop


class Site:
    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        self.state = folder / "state"
        self.config = folder / "config.yaml"
        self.config.write_text("state_dir: state\n")
        self.ham = maildir(folder / "ham", range(30))
        self.spam = maildir(folder / "spam", range(20), spam=True)

    def run(self, *arguments):
        done = spamfilter(*arguments, config=self.config, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def fail(self, *arguments, **options):
        done = spamfilter(*arguments, config=self.config, text=True, **options)
        assert done.returncode
        (line,) = done.stderr.splitlines()
        return line

    def train(self, *more):
        return self.run("train", "--ham", self.ham, "--spam", self.spam, *more)

    def status(self):
        return json.loads(self.run("status", "--json"))

    def model(self):
        return model_reader.load(self.state / "tables")[1]


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def test_status_and_failed_commands_create_no_state(site):
    assert site.status()["learned"] == {"ham": 0, "spam": 0}
    assert "absent: no such file" in site.fail("train", "--ham", "absent")
    assert "absent: no such file" in site.fail("forget", "absent")
    assert not site.state.exists()


def test_train_counts_once_relabels_and_reports_what_it_skipped(site):
    maildir(site.ham / ".Junk", [99], spam=True)
    (site.ham / "new/\x1b[2Jlocked").write_bytes(b"CRYPTED\x03\x07")
    report = site.train()
    assert "Learned 50 (30 ham, 20 spam), relabelled 0, already known 0, skipped 2." in report
    assert "skipped 1: encrypted" in report
    assert "\x1b" not in report
    before = site.model()
    assert json.loads(site.train("--json"))["known"] == 50
    assert same_model(site.model(), before)
    assert "relabelled 1," in site.run("train", "--spam", site.ham / "cur/000003.host:2,S")
    status = site.status()
    assert status["learned"] == status["in_use"] == {"ham": 29, "spam": 21}
    assert (status["last_lesson"]["source"], status["problems"]) == ("train", [])


def test_an_index_is_learned_in_order_past_a_missing_file(site, tmp_path):
    (tmp_path / "one").write_bytes(mail(1))
    (tmp_path / "index").write_text("ham one\nham absent\nspam one\n")
    assert "index:2: absent" in site.run("train", "--index", tmp_path / "index")
    assert site.status()["learned"] == {"ham": 0, "spam": 1}


def test_forget_restores_the_counts_exactly(site, tmp_path):
    site.train()
    before = site.model()
    more = maildir(tmp_path / "more", range(100, 115))
    site.run("train", "--spam", more)
    site.run("train", "--ham", more)
    maildir(more, [200])
    assert "Forgot 15, not known 1, skipped 0." in site.run("forget", more)
    after = site.model()
    assert (after.ham, after.spam) == (30, 20)
    assert (after.bayes.counts == before.bayes.counts).all()


def test_guesses_can_be_withdrawn(site, tmp_path):
    site.train("--unlabelled", maildir(tmp_path / "mixed", range(100, 120)))
    assert site.status()["learned"]["ham"] > 30
    site.run("forget", "--source", "guess")
    assert site.status()["learned"] == {"ham": 30, "spam": 20}


def test_backup_restore_and_rebuild(site, tmp_path):
    site.train()
    site.run("backup", tmp_path / "copy")
    assert "--force" in site.fail("restore", tmp_path / "copy")
    other = Site(tmp_path / "other")
    other.run("restore", tmp_path / "copy")
    assert same_model(other.model(), site.model())
    (other.state / "tables").unlink()
    assert "PROBLEM" in other.run("status")
    other.run("rebuild")
    assert (other.model().bayes.counts == site.model().bayes.counts).all()


@pytest.mark.parametrize("room", [40_000, 2_000_000], ids=["ledger", "tables"])
def test_a_full_disk_stops_training_with_one_line_and_harms_nothing(site, tmp_path, room):
    site.train()
    before = site.model()
    more = maildir(tmp_path / "more", range(100, 140))

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    assert "disk has room" in site.fail("train", "-q", "--ham", more, preexec_fn=fill)
    assert same_model(site.model(), before)
    assert not (site.state / "tables.new").exists()
    site.run("train", "--ham", more)
    assert site.model().ham == 70


def test_root_leaves_the_state_to_its_owner(site, tmp_path):
    needs.root()
    site.state.mkdir(mode=0o750)
    os.chown(site.state, 4321, 4322)
    site.train()
    site.run("backup", tmp_path / "copy")
    site.run("restore", "--force", tmp_path / "copy")
    site.run("status")
    owners = {(path.stat().st_uid, path.stat().st_gid) for path in site.state.rglob("*")}
    assert owners == {(4321, 4322)}


def test_teaching_a_delivered_copy_corrects_the_running_daemons_verdict(tmp_path):
    with NextHop() as hop, Daemon(tmp_path, smtp={"next_hop": str(hop.address)}) as daemon:
        with smtplib.SMTP(*daemon.smtp) as client:
            client.sendmail("a@example.org", "b@example.net", mail(1).replace(b"\n", b"\r\n"))
        with closing(History(tmp_path / "state")) as history:
            wait_until(history.count)
        (tmp_path / "copy").write_bytes(b"Delivered-To: b@example.net\n" + mail(1))
        daemon.run("train", "--spam", tmp_path / "copy", check=True)
        wait_until(lambda: daemon.metric("spamfilter_corrections_total", label="spam") == 1)
        assert daemon.metric("spamfilter_learned_messages", label="spam") == 1
