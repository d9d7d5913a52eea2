import mailbox
import re
import subprocess

import pytest

from spamfilter import config
from spamfilter.doctor.init import find_maildirs
from testkit import needs
from testkit.daemon import spamfilter
from testkit.recipes import ROOT, recipe


def init(path, *options):
    return spamfilter("init", *options, config=path, text=True, stdin=subprocess.DEVNULL)


@pytest.mark.parametrize("way", ["after-queue", "before-queue"])
def test_it_writes_valid_settings_and_prints_the_manuals_own_lines(tmp_path, way):
    path = tmp_path / "new/config.yaml"
    done = init(path, *["--before-queue"] * (way == "before-queue"))
    assert config.load(path).smtp.before_queue == (way == "before-queue")
    assert recipe("docs/postfix.md", "re-injection") + recipe("docs/postfix.md", way) in done.stdout
    sieve = re.search(r"```sieve\n(.*?)```", (ROOT / "docs/headers.md").read_text(), re.DOTALL)[1]
    assert sieve in done.stdout


def test_a_dry_run_prints_the_lines_for_the_ports_in_the_settings(tmp_path):
    path = tmp_path / "config.yaml"
    path.write_text("smtp: {listen: '127.0.0.1:2525', next_hop: '127.0.0.1:2526'}")
    lines = init(path, "--dry-run").stdout
    assert "content_filter=scan:[127.0.0.1]:2525" in lines and "127.0.0.1:2526/inet" in lines


def test_it_never_overwrites_unasked(tmp_path):
    path = tmp_path / "config.yaml"
    path.write_text("threshold: 7\n")
    refused = init(path)
    assert refused.returncode == 1 and "--force" in refused.stderr
    assert "postconf" in init(path, "--dry-run").stdout
    assert path.read_text() == "threshold: 7\n"
    assert init(path, "--force").returncode == 0
    assert config.load(path).threshold == 5
    assert (tmp_path / "config.yaml.old").read_text() == "threshold: 7\n"


@pytest.mark.parametrize(
    "settings",
    [
        "mail_location = maildir:{}/%d/%n/Maildir:LAYOUT=fs",
        "mail_home = {}/%Ld/%n\nmail_location = maildir:~/Maildir",
    ],
)
def test_it_finds_dovecots_mailboxes(tmp_path, settings):
    needs.program("doveconf")
    (tmp_path / "mail/example.org/bob").mkdir(parents=True)
    mailbox.Maildir(tmp_path / "mail/example.org/bob/Maildir")
    (tmp_path / "dovecot.conf").write_text(settings.format(tmp_path / "mail") + "\n")
    assert find_maildirs() == [f"{tmp_path}/mail/*/*/Maildir"]


def test_it_fits_in_beside_postscreen_and_another_filter(tmp_path, monkeypatch):
    needs.program("postconf")
    (tmp_path / "main.cf").write_text("myhostname = mx.example.org\n")
    (tmp_path / "master.cf").write_text(
        "smtp inet n - n - 1 postscreen\nsmtpd pass - - n - - smtpd\n"
        "127.0.0.1:10025 inet n - n - - smtpd\n"
    )
    monkeypatch.setenv("MAIL_CONFIG", str(tmp_path))
    lines = init(tmp_path / "config.yaml").stdout
    assert "smtpd/pass/content_filter=scan:[127.0.0.1]:10125" in lines and "10026" not in lines
    assert config.load(tmp_path / "config.yaml").smtp.next_hop.port == 10126
