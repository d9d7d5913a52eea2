"""Every public message goes through the real daemon scored, and otherwise unchanged."""

import re

import pytest

from testkit import needs
from testkit.corpora import MAIL_SETS
from testkit.daemon import Daemon
from testkit.dialogue import ENVELOPE, Dialogue
from testkit.next_hop import NextHop

VERDICT = re.compile(rb"(?im)^x-spam(?:-[^:\r\n]*)?[ \t]*:.*\n(?:[ \t].*\n)*")
OURS = re.compile(rb"X-Spam-Checker-Version: .*\n(?:(?:X-Spam-[\w-]+:|\t).*\n)+")


def messages(name):
    folder = needs.corpus(name)
    if name in MAIL_SETS:
        return [folder / line.split()[1] for line in (folder / "index").read_text().splitlines()]
    return sorted(folder.rglob("*.eml"))


def expected(raw):
    """Written apart from the product's own code, so that it can disagree with it."""
    raw = re.sub(rb"\r\n|\r|\n", b"\r\n", raw)
    head, gap, body = (b"\r\n" + raw).partition(b"\r\n\r\n")
    return VERDICT.sub(b"", head + gap)[2:] + body


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpora")
    with NextHop() as hop, Daemon(folder, smtp={"next_hop": hop.address}) as daemon:
        yield hop, daemon


@pytest.mark.parametrize("name", [*MAIL_SETS, "mail-parser", "ruby-mail"])
def test_only_the_verdict_headers_change(site, name):
    hop, daemon = site
    paths = messages(name)
    assert len(paths) > 50
    with Dialogue(daemon.smtp) as client:
        client.expect("S: 220\nC: EHLO mx.example.org\nS: 250")
        for path in paths:
            # Line ends go as they are in the file, so LF files arrive as one very long line.
            raw = path.read_bytes().removesuffix(b"\r\n") + b"\r\n"
            client.expect(ENVELOPE)
            client.send((b"\r\n" + raw).replace(b"\r\n.", b"\r\n..")[2:] + b".\r\n")
            assert client.reply().startswith("250"), path
            content = hop.deliveries.pop().content
            ours = OURS.search(content)
            assert b"\nX-Spam-Score: " in ours[0], path
            assert content[: ours.start()] + content[ours.end() :] == expected(raw), path
    assert daemon.metric("spamfilter_messages_total", verdict="unscanned") == 0
