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


def traffic(mail: Iterator[SampleMail], port: int, folder: Path) -> Iterator[float]:
    """Each step sends one message, and gives the seconds to wait before the next."""
    chance, next_junked = random.Random(1), _FIRST_BURST - 10
    unfiled: deque[tuple[float, Path, bytes]] = deque()
    wanted = (sample for sample in mail if chance.random() >= (0.7 if sample.spam else 0.3))
    for sent, sample in enumerate(wanted, 1):
        # A daemon that has stopped is the caller's to report.
        with (
            suppress(OSError),
            smtplib.SMTP("127.0.0.1", port, "localhost", _TIMEOUT_SECONDS) as client,
        ):
            client.ehlo()
            client.docmd("XFORWARD", f"IDENT={chance.getrandbits(40):010X}")
            client.sendmail(sample.sender, f"{chance.choice(_MAILBOXES)}@{OFFICE}", sample.raw)
        # A third of the mail is filed by its true label. Now and then, someone junks good mail.
        if junked := not sample.spam and sent >= next_junked:
            next_junked += 500
        if sent < _TRAIN_UNTIL and (junked or sent % 3 == 0):
            path = folder / ("spam" if sample.spam or junked else "ham") / f"live-{sent}.eml"
            unfiled.append((time.monotonic() + _FILING_DELAY_SECONDS, path, sample.raw))
        while unfiled and unfiled[0][0] < time.monotonic():
            _, path, raw = unfiled.popleft()
            (folder / "temporary").write_bytes(raw)
            (folder / "temporary").rename(path)
        yield 0.0 if sent < _FIRST_BURST else chance.uniform(0.2, 2.0)
