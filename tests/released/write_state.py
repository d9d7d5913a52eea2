"""Has the checked-out version store a little of everything, and packs that for the tests.

Run it at a release that brings a new format, and keep every earlier archive:

    python -m tests.released.write_state /srv/example tests/released/COMMIT.tar.xz

The folder must not exist. Its path is stored, as the name of a mailbox.
"""

import json
import shutil
import smtplib
import sys
import tarfile
import time
from itertools import islice
from pathlib import Path

from spamfilter.demo.samples import MailGenerator
from testkit.daemon import Daemon, letter, wait_until
from testkit.mailboxes import deliver, make_maildir, move
from testkit.next_hop import NextHop
from testkit.recipes import ROOT
from testkit.redis import Redis

RULE = "OWN_RULE:\n  points: 0.5\n  description: Names the canteen\n  body: 'canteen'\n"
JUNKED = letter(b"The canteen has a new menu this week, with soup, pies and two salads.", "junked")
# Whatever becomes of the way that charsets are read, these must stay the messages that they were.
SUBJECTS = (
    b"=?x-gbk?b?xOO6ww==?=",
    b"=?x-cp1251?q?=CF=F0=E8=E2=E5=F2?=",
    b"=?euc-jp?b?raGkoqSk?=",
    b"=?utf-16?b?77u/aGk=?=",
    b"=?utf-7?q?caf+AOk-?=",
    b"caf\xe9",
)


def write_mail(folder):
    samples = islice(MailGenerator(1).samples(time.time()), 120)
    labelled = [("spam" if sample.spam else "ham", sample.raw) for sample in samples]
    labelled += [
        ("ham", letter(name=f"odd{number}").replace(b"Lunch", subject))
        for number, subject in enumerate(SUBJECTS)
    ]
    for number, (label, raw) in enumerate(labelled):
        (folder / label).mkdir(exist_ok=True)
        (folder / label / f"{number}.eml").write_bytes(raw)
    (folder / "forgotten.eml").write_bytes(letter(b"Never mind.", "forgotten"))
    (folder / "junked.eml").write_bytes(JUNKED)


def run(daemon, *arguments):
    return daemon.run(*arguments, check=True).stdout.decode()


def use(daemon, folder, hop):
    """Trains, forgets and corrects as a site would, and returns what the filter then says."""

    def status():
        return json.loads(run(daemon, "status", "--json"))

    mailbox = daemon.folder / "Maildir"
    for name in ("", ".Junk", ".Sent"):
        make_maildir(mailbox / name)
    deliver(mailbox / ".Sent", letter(b"Thank you.", "sent").replace(b"bob@", b"carol@"), "S")
    (daemon.folder / "rules").mkdir()
    (daemon.folder / "rules/own.yaml").write_text(RULE)
    daemon.configure(smtp={"next_hop": hop.address}, learning={"maildirs": [str(mailbox)]})
    run(daemon, "train", "--ham", folder / "ham", "--spam", folder / "spam")
    run(daemon, "train", "--ham", folder / "forgotten.eml")
    run(daemon, "forget", folder / "forgotten.eml")
    with daemon:
        with smtplib.SMTP(*daemon.smtp, "mx.example.net") as client:
            client.sendmail("ann@example.org", "bob@example.net", JUNKED)
        wait_until(lambda: not daemon.run("explain", "--id", "junked@example.org").returncode)
        file = deliver(mailbox, hop.deliveries[-1].content, "S")
        time.sleep(3)
        move(file, mailbox / ".Junk")
        wait_until(lambda: "CORRECTED_SPAM" in run(daemon, "scan", folder / "junked.eml"))
        time.sleep(8)  # for a cluster to share verdicts and correspondents, and make a snapshot
    return {
        "token": run(daemon, "dashboard", "--token"),
        "status": status(),
        "sources": run(daemon, "status", "--sources"),
        "explained": run(daemon, "explain", "--id", "junked@example.org"),
    }


def main(folder, archive):
    folder.mkdir(parents=True)
    write_mail(folder)
    shutil.copy(ROOT / "config.example.yaml", folder)
    with NextHop() as hop, Redis(folder / "redis") as redis:
        alone = Daemon(folder / "alone")
        node = Daemon(folder / "node", cluster={"redis": redis.url, "name": "mx1"})
        said = {"alone": use(alone, folder, hop), "node": use(node, folder, hop)}
        run(alone, "backup", folder / "backup")
        redis.client.save()
    (folder / "said.json").write_text(json.dumps(said, indent=1))
    left_out = ("serve.log", "log", "redis.conf", "cache")
    with tarfile.open(archive, "w:xz", preset=9) as tar:
        tar.add(folder, ".", filter=lambda it: None if Path(it.name).name in left_out else it)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
