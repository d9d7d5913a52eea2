"""The site example.net, scanning in this process, and mail as it arrives there."""

import re
from contextlib import contextmanager
from email.header import Header
from email.utils import formataddr, parseaddr

import yaml

from spamfilter.config import Config
from spamfilter.daemon.wiring import open_scanner
from spamfilter.facts import Envelope
from spamfilter.settings.yamlfile import YamlFile
from testkit import needs
from testkit.daemon import spamfilter

DATE = "Sat, 02 Jan 2027 16:06:08 +0000"
CLIENT = "93.184.216.34"


def train(folder, corpus, most):
    """Teaches the state in `folder` up to `most` messages, spread over a corpus."""
    source = needs.corpus(corpus)
    lines = [line.split() for line in (source / "index").read_text().splitlines()]
    chosen = lines[:: -(-len(lines) // most)]
    (folder / "index").write_text("".join(f"{label} {source / name}\n" for label, name in chosen))
    (folder / "config.yaml").write_text(f"state_dir: {folder / 'state'}")
    done = spamfilter("train", "--index", folder / "index", config=folder / "config.yaml")
    assert done.returncode == 0, done.stderr


@contextmanager
def scanner(folder, server=None, **settings):
    """A function from a message to its outcome. With a DNS `server`, lookups are on."""
    dns = {"resolvers": [server.address], "deadline": 20} if server else {"enabled": False}
    text = yaml.safe_dump({"state_dir": str(folder / "state"), "dns": dns, **settings})
    with open_scanner(YamlFile(text, "settings").convert(Config), bool(server)) as (_, process):
        yield lambda raw, via="scan", **envelope: process(raw, Envelope(**envelope), via)


def points(outcome):
    return {hit.name: round(hit.points, 2) for hit in outcome.verdict.hits}


def written(author, body, subject="A question", *fields):
    name, address = parseaddr(author)
    subject = subject if subject.isascii() else Header(subject, "utf-8").encode(linesep="\r\n")
    head = (
        f"From: {formataddr((name, address))}",
        "To: bob@example.net",
        f"Subject: {subject}",
        f"Date: {DATE}",
        f"Message-ID: <7a691bfff5d8@{address.partition('@')[2]}>",
        "MIME-Version: 1.0",
        *fields,
    )
    if not any(field.startswith("Content-Type") for field in fields):
        head += ("Content-Type: text/plain; charset=utf-8",)
    return "\r\n".join([*head, "", *body.split("\n"), ""]).encode()


def delivered(raw, host=None, bounces_to=None, address=CLIENT):
    """As it is after `host`, by default the author's own server, has handed it to the site."""
    author = re.search(rb"^From:.*?([^\s<]+@[^\s>]+)>?\r$", raw, re.M)[1].decode()
    domain = author.partition("@")[2]
    host = host or ("mail-ed1-f54.google.com" if domain == "gmail.com" else f"mail.{domain}")
    return (
        f"Return-Path: <{author if bounces_to is None else bounces_to}>\r\n"
        f"Received: from {host} ({host} [{address}])\r\n"
        f"\tby mx.example.net (Postfix) with ESMTPS id 4A1; {DATE}\r\n"
    ).encode() + raw
