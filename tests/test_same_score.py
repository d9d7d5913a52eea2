"""Given the same envelope, every interface gives a real message the same score."""

import json
import re
import smtplib
from contextlib import ExitStack, closing

from spamfilter.api import SpamFilter
from spamfilter.store.history.records import History
from testkit import needs
from testkit.clients import Http, Milter, spamd
from testkit.daemon import PATIENCE, Daemon, free_address
from testkit.next_hop import NextHop

SENDER, RECIPIENT = "ann@example.org", "bob@example.net"
TRAINED = 150


def test_on_modern_mail(tmp_path):
    corpus = needs.corpus("modern-mixed")
    lines = [line.split() for line in (corpus / "index").read_text().splitlines()]
    paths = [corpus / name for _, name in lines]
    (tmp_path / "index").write_text(
        "".join(f"{label} {corpus / name}\n" for label, name in lines[:TRAINED])
    )
    with ExitStack() as stack:
        hop, store = stack.enter_context(NextHop()), stack.enter_context(NextHop(lmtp=True))
        daemon = Daemon(
            tmp_path,
            smtp={"next_hop": hop.address},
            lmtp={"listen": free_address(), "next_hop": store.address},
            spamd={"listen": free_address()},
            milter={"listen": free_address()},
            senders={"own_domains": [RECIPIENT.partition("@")[2]]},
        )
        assert daemon.run("train", "--index", tmp_path / "index").returncode == 0
        envelope = ("--mail-from", SENDER, "--rcpt-to", RECIPIENT)
        scanned = daemon.run("scan", "--json", *envelope, *paths).stdout.splitlines()
        expected = [json.loads(line)["score"] for line in scanned]
        assert len(expected) == len(paths) and len(set(expected)) > len(paths) / 4

        stack.enter_context(daemon)
        python = stack.enter_context(SpamFilter(daemon.config))
        smtp = stack.enter_context(smtplib.SMTP(*daemon.smtp, "mx.example.net", PATIENCE))
        lmtp = stack.enter_context(smtplib.LMTP(*daemon.address("lmtp"), "mx.example.net"))
        milter = stack.enter_context(closing(Milter(daemon.address("milter"))))
        http = stack.enter_context(closing(Http(daemon.http)))
        for number, (path, score) in enumerate(zip(paths, expected, strict=True)):
            raw = re.sub(rb"\AFrom .*\n", b"", path.read_bytes())
            wire = re.sub(rb"\r?\n", b"\r\n", raw)
            smtp.sendmail(SENDER, [RECIPIENT], wire)
            lmtp.sendmail(SENDER, [RECIPIENT], wire)
            milter.filter(wire, sender=SENDER, recipients=[RECIPIENT])
            spamd(daemon.address("spamd"), "CHECK", raw, f"User: {RECIPIENT}\r\n")
            said = {"mail_from": SENDER, "rcpt_to": [RECIPIENT]}
            assert http.post("scan", raw, **said)[1]["score"] == score, number
            assert python.scan(raw, **said).score == score, number
            hop.deliveries.clear(), store.deliveries.clear()

    # The headers round the score, so compare what was recorded.
    rows = History(tmp_path / "state").query("SELECT identity, score FROM messages")
    assert len(rows) == 5 * len(paths)
    assert sorted(score for _, score in rows) == sorted(expected * 5)
