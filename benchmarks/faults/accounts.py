"""Numbered messages, and the books that say what became of each one."""

import random
import re
from collections import Counter, defaultdict
from typing import NamedTuple

PEOPLE = 20  # who get the mail in turn
FORGED = b"X-Spam-Status: Yes, forged\r\n"
NUMBER = re.compile(rb"\r\nMessage-ID: <(\d+)@example\.org>\r\n")
# All that may stand above the message in the end: a Received field from each pass through Postfix,
# and between them our fields.
_FIELD = rb"[^\r\n]*\r\n(?:\t[^\r\n]*\r\n)*"
_ADDED = re.compile(rb"Received:%b(?:X-Spam-\w[\w-]*:%b)+Received:%b" % (_FIELD, _FIELD, _FIELD))
_FLAGGED = re.compile(rb"X-Spam-Flag: YES|quarantine=released")
_RTF = r"{\rtf1 %s}"
_WORDS = {
    False: "agenda minutes lunch review draft thanks garden train weekend patch café naïve",
    True: "prize winner casino loan urgent bonus pills cheap offer jackpot crédit gratuït",
}


class Letter(NamedTuple):
    envelope: list[bytes]  # the sender, then the recipients
    content: bytes


def letter(number: int) -> Letter:
    """Always the same. Some have 8-bit text, leading dots, a long line, a file or three readers."""
    rng = random.Random(number)
    words = _WORDS[is_spam(number)].split()
    lines = [" ".join(rng.choices(words, k=9)) for _ in range(rng.randint(2, 12))]
    subject = lines[0][:30]
    lines += rng.sample([".", "..", ".hidden", "", "From here", "\tend ", f"n{number}"], 3)
    if number % 97 == 0:
        lines.append("long " * 30_000)  # so that it takes several reads and writes
    kind = "Content-Type: text/plain; charset=utf-8\r\nContent-Transfer-Encoding: 8bit\r\n"
    if number % 11 == 0:
        page = ["Content-Type: application/octet-stream; name=notes.rtf", "", _RTF % lines[0]]
        lines = ["--part", kind, *lines, "--part", *page, "--part--"]
        kind = "Content-Type: multipart/mixed; boundary=part\r\n"
    head = (
        f"From: <s{number}@example.org>\r\nTo: <bob@example.net>\r\nSubject: {subject}\r\n"
        f"Date: Mon, 4 Jan 2027 10:00:00 +0000\r\nMessage-ID: <{number}@example.org>\r\n"
        f"MIME-Version: 1.0\r\n{kind}\r\n"
    )
    places = range(3 if number % 7 == 0 else 1)
    recipients = [b"r%d-%d@example.net" % (place, number % PEOPLE) for place in places]
    content = head.encode("ascii", "replace") + "\r\n".join([*lines, ""]).encode()
    return Letter([b"s%d@example.org" % number, *recipients], content)


def is_spam(number: int) -> bool:
    return number % 3 == 0


class Books:
    def __init__(self) -> None:
        self.sent = 0
        self.acknowledged: set[int] = set()
        # That arrived, by recipient, since one whom the next hop puts off is served apart.
        self.copies: defaultdict[int, Counter[bytes]] = defaultdict(Counter)
        self.lost_replies: Counter[int] = Counter()  # the next hop may have it, but could not say
        self.deferrals = 0  # 4xx replies to a sender
        self.unscanned = 0
        self.flagged: list[bytes] = []  # good mail
        self.bounced: list[bytes] = []
        self.altered: list[bytes] = []

    def arrive(self, envelope: list[bytes], content: bytes) -> None:
        found = NUMBER.search(content)
        if not envelope[0] or not found:
            (self.altered if envelope[0] else self.bounced).append(content[:3000])
            return
        number = int(found[1])
        self.copies[number].update(envelope[1:])
        sent = letter(number)
        added = content.removesuffix(sent.content)
        self.unscanned += b" unscanned=" in added
        if _FLAGGED.search(added) and not is_spam(number):
            self.flagged.append(content[:3000])
        if not (
            _ADDED.fullmatch(added)
            and added.count(b"\nX-Spam-Status:") == 1
            and FORGED not in added
            and envelope[0] == sent.envelope[0]
            and set(envelope[1:]) <= set(sent.envelope[1:])
        ):
            self.altered.append(content[:3000])

    def _is_lost(self, number: int) -> bool:
        return not set(letter(number).envelope[1:]) <= set(self.copies.get(number, ()))

    def figures(self) -> dict[str, int]:
        extra = {number: max(copies.values()) - 1 for number, copies in self.copies.items()}
        return {
            "acknowledged": len(self.acknowledged),
            "lost": sum(map(self._is_lost, self.acknowledged)),
            "altered": len(self.altered),
            "bounced": len(self.bounced),
            "good mail flagged": len(self.flagged),
            "unscanned": self.unscanned,
            "duplicates": sum(extra.values()),
            "duplicates without a lost reply": (Counter(extra) - self.lost_replies).total(),
        }
