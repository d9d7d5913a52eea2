"""The Dovecot recipes of docs/spamd.md, as printed, on the real 2.3 and 2.4."""

import base64
import grp
import json
import os
import re
import shlex
from contextlib import contextmanager

import pytest
import yaml

from spamfilter.doctor.special_use import check_special_use
from spamfilter.mailfiles import folders
from spamfilter.store.ledger import learned_counts
from spamfilter.training.settings import LearningSettings
from testkit import needs
from testkit.daemon import Daemon, letter, spamfilter
from testkit.dovecot import Dovecot, Dovecot24
from testkit.lessons import mail
from testkit.recipes import recipe

USER = "ann@example.org"
GROUP = "mail"  # any group that the mail's owner lacks
HAM, SPAM = {"ham": 1, "spam": 0}, {"ham": 0, "spam": 1}
SPECIAL = r"""
namespace inbox {
  mailbox Attic {
    auto = create
    special_use = \Trash
  }
  mailbox Work.Nuisance {
    auto = create
    special_use = \Junk
  }
}
!include_try etc/conf.d/*.conf
"""
NOT_HAM = [
    *("Trash", "TRASH", "Deleted Items", "Deleted Messages", "INBOX.Trash", "Trash.2026"),
    *("Papierkorb", "Corbeille.Vieux", "Éléments supprimés", "Корзина", "ゴミ箱"),
    *("Attic", "Attic.Old.Older", "Work.Nuisance", "Work.Nuisance.Old"),
    *("Spam", "Junk.Old", "Junk E-Mail", "Спам"),
]
VERSIONS = pytest.mark.parametrize("version", [Dovecot, Dovecot24])


def quoted(name):
    """In IMAP's modified UTF-7."""

    def encode(run):
        return f"&{base64.b64encode(run[0].encode('utf-16-be'), b'+,').decode().rstrip('=')}-"

    return '"' + re.sub(r"[^ -~]+", encode, name) + '"'


@contextmanager
def teaching(dovecot, tmp_path, junk="Junk"):
    """Starts Dovecot and a daemon, which it yields, and runs the recipe."""
    needs.program("spamc")
    (dovecot.folder / "etc/conf.d").mkdir(parents=True)
    (run := dovecot.folder / "sockets").mkdir()
    run.chmod(0o755)
    places = {
        "/etc/dovecot": dovecot.folder / "etc",
        "/run/spamfilter": run,
        "spamfilter-clients": GROUP,
    }
    settings = yaml.safe_load(recipe("docs/spamd.md", "socket", places))
    with dovecot, Daemon(tmp_path, **settings) as daemon:
        dovecot.run(recipe("docs/spamd.md", "dovecot", places).replace("Junk", junk, 1))
        dovecot.wait_for_log("SIGHUP received")
        yield daemon


@VERSIONS
def test_dovecot_teaches_through_imapsieve(tmp_path, version):
    dovecot = version({USER: None}, SPECIAL)
    with teaching(dovecot, tmp_path) as daemon:
        with dovecot.imap(USER) as imap:

            def move(source, target):
                imap.create(quoted(target))
                imap.select(quoted(source))
                assert imap.uid("MOVE", "1:*", quoted(target))[0] == "OK"
                return learned_counts(tmp_path / "state")

            imap.append("Junk", None, None, letter(b"Noon?\r\n" * 20_000))
            assert learned_counts(tmp_path / "state") == SPAM
            for folder in ("INBOX", "Archive", "Work.Binders.2026.May", "Входящие", "-e $(id)"):
                assert (move("Junk", folder), move(folder, "Junk")) == (HAM, SPAM), folder
            taught = []
            for folder in NOT_HAM:
                taught += [folder] * (move("Junk", folder) != SPAM)
                assert move(folder, "Junk") == SPAM
            assert not taught
            assert move("Junk", "Junk") == SPAM
        assert "Error" not in dovecot.log and "Warning: sieve" not in dovecot.log
        gid = grp.getgrnam(GROUP).gr_gid
        assert all(path.stat().st_gid != gid for path in tmp_path.glob("state/**/*"))
        assert daemon.run("forget", "--source", f"spamd:{USER}").returncode == 0
        assert learned_counts(tmp_path / "state") == {"ham": 0, "spam": 0}


@VERSIONS
@pytest.mark.parametrize("junk", ["Junk E-mail", "INBOX.Spam"])
def test_junk_under_another_name(tmp_path, version, junk):
    dovecot = version({USER: None}, SPECIAL)
    with teaching(dovecot, tmp_path, junk), dovecot.imap(USER) as imap:
        imap.create(quoted(junk))
        imap.append(quoted(junk), None, None, letter())
        assert learned_counts(tmp_path / "state") == SPAM
        imap.select(quoted(junk))
        assert imap.uid("MOVE", "1:*", "INBOX")[0] == "OK"
        assert learned_counts(tmp_path / "state") == HAM


def test_the_recipe_has_every_name_that_the_trainer_knows():
    names = recipe("docs/spamd.md", "dovecot").partition("not-ham <<'END'\n")[2].partition("\nEND")
    pattern = re.compile(names[0].replace("\n", "|"))
    assert [name for name in folders.TRASH | folders.JUNK if not pattern.fullmatch(name)] == []


@VERSIONS
@pytest.mark.parametrize("driver", ["mdbox", "sdbox"])
def test_dbox_is_refused_with_a_cure_that_works(tmp_path, version, driver):
    (config := tmp_path / "config.yaml").write_text("state_dir: state\n")
    # Had the copy the same index folder, making it would harm the mailbox.
    extra = "mail_index_path = ~/index\n" if version is Dovecot24 else ""
    with version({USER: None}, extra, driver) as dovecot:
        with dovecot.imap(USER) as imap:
            imap.create("INBOX/v1.0"), imap.create("Trash/Old")
            places = ["INBOX", "INBOX", "INBOX", "INBOX/v1.0", "Junk", "Trash", "Trash/Old"]
            for number, folder in enumerate(places):
                imap.append(folder, None, None, mail(number, folder == "Junk"))
            imap.select("INBOX")
            imap.store("1", "+FLAGS", r"\Deleted")
            imap.expunge()
        store = dovecot.home(USER) / driver
        one = next(store.rglob("[mu].[0-9]*"))
        for command in (["train", "--ham", store], ["train", "--spam", one], ["scan", one]):
            done = spamfilter(*command, config=config, text=True)
            assert done.returncode == 1 and not done.stdout
            cures = re.findall(r"`(doveadm .*?)`", done.stderr.replace("USER", USER))
        everything = spamfilter("scan", "--json", *filter(lambda p: p.is_file(), store.rglob("*")))
        assert not everything.stdout and not (tmp_path / "state").exists()

        script = recipe("docs/spamd.md", "dbox", {"spamfilter": "echo", 'rm -r "$copy"': ""})
        assert cures == re.findall(r"(doveadm backup .*) ;;", script)
        done = spamfilter(*shlex.split(dovecot.run(script)), "--json", config=config)
        with dovecot.imap(USER) as imap:
            assert imap.select("INBOX")[1] == [b"2"] and imap.fetch("1:2", "(BODY[])")[0] == "OK"
        assert "Error" not in dovecot.log
    assert json.loads(done.stdout)["learned"] == {"ham": 3, "spam": 1}


@VERSIONS
def test_doctor_names_the_special_folders_that_the_trainer_cannot_tell(
    tmp_path, monkeypatch, version
):
    with version({}, SPECIAL) as dovecot:
        command = [*dovecot.WRAPPER, str(needs.program("doveconf")), "-c", str(dovecot.config)]
        (tmp_path / "doveconf").write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        (tmp_path / "doveconf").chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
        trash, junk = sorted(remark.text for remark in check_special_use(LearningSettings()))
        told = LearningSettings(trash_folders=("attic",), junk_folders=("Work/Nuisance",))
        assert not list(check_special_use(told))
    assert trash.startswith("Attic: ") and trash.endswith("learning.trash_folders.")
    assert junk.startswith("Work.Nuisance: ") and junk.endswith("learning.junk_folders.")
