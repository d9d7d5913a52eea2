"""Seeded mail for the runs that no corpus can supply. No two messages are the same."""

import base64
import random
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from benchmarks.peers.scores import Message, spread
from benchmarks.speed.rig import corpus
from spamfilter.message.parse import parse
from testkit import containers

# name: bytes, and how many messages of that size take a few seconds
SIZES = {
    "4 KB": (4_000, 3000),
    "40 KB": (40_000, 800),
    "1 MB": (1_000_000, 120),
    "25 MB": (25_000_000, 8),
}
_HEAD = """\
Received: from mail.d{n}.example (mail.d{n}.example [198.18.{a}.{b}])
\tby mx.example.net (Postfix) with ESMTPS id {n:X}; Fri, 1 Jan 2027 12:00:05 +0000
From: Sender {n} <news@d{n}.example>
To: bob@example.net
Subject: {subject}
Date: Fri, 1 Jan 2027 12:00:00 +0000
Message-ID: <{n}@d{n}.example>
MIME-Version: 1.0
"""
_ROW = (
    '<tr><td align="left" style="padding:{pad}px 24px;font-family:Arial,sans-serif;font-size:15px;'
    'color:#333333"><p style="margin:0">{words}</p><a href="https://www.example.org/{page}"'
    ' style="color:#0055aa">Read on</a></td></tr>\n'
)
_REPEAT_AFTER = 200_000  # bytes, since drawing 25 MB of words would take longer than the run


@cache
def _words() -> list[str]:
    text = " ".join(parse(message.read()).text for message in spread(corpus("spamassassin"), 200))
    return [word for word in text.split() if word.isascii() and word.isalpha() and len(word) < 12]


def _prose(choose: random.Random, words: int) -> str:
    return " ".join(choose.choices(_words(), k=words))


def _fill(size: int, line: Callable[[], str]) -> str:
    text = ""
    while len(text) < min(size, _REPEAT_AFTER):
        text += line()
    return (text * (size // len(text) + 1))[:size]


def text(choose: random.Random, size: int) -> str:
    return "Content-Type: text/plain\n\n" + _fill(size, lambda: _prose(choose, 13) + "\n")


def html(choose: random.Random, size: int) -> str:
    def row() -> str:
        return _ROW.format(
            pad=choose.randrange(30), words=_prose(choose, 20), page=choose.getrandbits(32)
        )

    return f"Content-Type: text/html\n\n<html><body><table>{_fill(size, row)}</table></body></html>"


def attachment(choose: random.Random, size: int) -> str:
    """Of no kind that the helper reads."""
    return _attached(choose, choose.randbytes((size - 1200) * 57 // 77))


def document(choose: random.Random, size: int) -> str:
    """A PDF of one page, whose bulk is data that is not shown, as a font's is."""
    page = containers.pdf(_prose(choose, 12))
    bulk = choose.randbytes(max((size - 1200) * 57 // 77 - len(page), 0))
    return _attached(choose, page + bulk + page[page.rindex(b"\nstartxref") :])


def _attached(choose: random.Random, file: bytes) -> str:
    content = base64.encodebytes(file).decode()
    return (
        f"Content-Type: multipart/mixed; boundary=b\n\n--b\n{text(choose, 1000)}\n--b\n"
        "Content-Type: application/pdf; name=report.pdf\nContent-Transfer-Encoding: base64\n\n"
        f"{content}--b--"
    )


Kind = Callable[[random.Random, int], str]


def generated(kind: Kind, size: int, count: int, choose: random.Random) -> list[bytes]:
    """Messages of about `size` bytes, each from a sender and a client of its own."""
    mail = []
    for _ in range(count):
        n = choose.getrandbits(32)
        head = _HEAD.format(n=n, a=n >> 8 & 255, b=n & 255, subject=_prose(choose, 6))
        mail.append(f"{head}{kind(choose, size - len(head))}\n".encode())
    return mail


def variants(count: int, folder: Path) -> list[Message]:
    """Real messages with a tenth of their words made new, so that the vocabulary keeps growing."""
    choose, originals = random.Random(1), corpus("spamassassin")

    def vary(word: re.Match[bytes]) -> bytes:
        return b"%b%x" % (word[0], choose.getrandbits(16)) if choose.random() < 0.1 else word[0]

    mail = []
    for number in range(count):
        original = choose.choice(originals[: len(originals) // 2])  # the newer half is timed
        head, _, body = original.read().partition(b"\n\n")
        body = re.sub(rb"(?<= )[a-z]{4,}(?= )", vary, body)
        mail.append(Message(str(number), original.label, folder / str(number)))
        mail[-1].path.write_bytes(b"%b\n\n%b\n%d\n" % (head, body, number))
    return mail
