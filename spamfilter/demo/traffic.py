"""A steady flow of sample mail, some of it filed for training, for the dashboard to show."""

import random
import smtplib
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from spamfilter.demo.samples import SampleMail

OFFICE = "office.example"

_MAILBOXES = ("sales", "accounts", "support", "info")
_FIRST_BURST = 120  # messages sent at once, so that no view starts empty
_TRAIN_UNTIL = 5000  # messages, after which the demo's folders stop growing
_TIMEOUT_SECONDS = 30
_FILING_DELAY_SECONDS = 2.0  # until the verdict is in the history, where it can be corrected


class Traffic:
    def __init__(self, mail: Iterator[SampleMail], port: int, folder: Path) -> None:
        self._mail, self._port, self._folder = mail, port, folder
        self._random = random.Random(1)
        self._sent = self._filed = 0
        self._unfiled: deque[tuple[float, str, bytes]] = deque()
        self._next_junked = _FIRST_BURST - 10

    def send(self) -> float:
        """Sends one message, and gives the seconds to wait before the next."""
        sample = next(self._mail)
        while self._random.random() < (0.7 if sample.spam else 0.3):
            sample = next(self._mail)
        self._sent += 1
        # A daemon that has stopped is the caller's to report.
        with (
            suppress(OSError),
            smtplib.SMTP("127.0.0.1", self._port, "localhost", _TIMEOUT_SECONDS) as client,
        ):
            client.ehlo()
            client.docmd("XFORWARD", f"IDENT={self._random.getrandbits(40):010X}")
            recipient = f"{self._random.choice(_MAILBOXES)}@{OFFICE}"
            client.sendmail(sample.sender, recipient, sample.raw)
        self._file(sample)
        return 0.0 if self._sent < _FIRST_BURST else self._random.uniform(0.2, 2.0)

    def _file(self, sample: SampleMail) -> None:
        """A third of the mail is filed by its true label. Now and then, someone junks good mail."""
        junked = not sample.spam and self._sent >= self._next_junked
        if junked:
            self._next_junked += 500
        if self._sent < _TRAIN_UNTIL and (junked or self._sent % 3 == 0):
            label = "spam" if sample.spam or junked else "ham"
            self._unfiled.append((time.monotonic() + _FILING_DELAY_SECONDS, label, sample.raw))
        while self._unfiled and self._unfiled[0][0] < time.monotonic():
            _, label, raw = self._unfiled.popleft()
            self._filed += 1
            temporary = self._folder / "temporary"
            temporary.write_bytes(raw)
            temporary.rename(self._folder / label / f"live-{self._filed}.eml")
