"""The demo's stand-in for a mail server: it files whatever it gets into a Maildir."""

import mailbox
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import SMTP, Envelope, Session

from spamfilter.demo.traffic import OFFICE

MAX_BYTES = 64 << 20
START_SECONDS = 60.0  # the library's 5 s can pass on a busy machine


class _Server(SMTP):
    line_length_limit = MAX_BYTES  # real mail has lines far longer than the standard's 1,000


class _Controller(Controller):
    def factory(self) -> SMTP:
        return _Server(
            self.handler, hostname="localhost", data_size_limit=MAX_BYTES, enable_SMTPUTF8=True
        )


@contextmanager
def next_hop(port: int, maildir: Path, on_delivery: Callable[[bytes], object]) -> Iterator[None]:
    """Serves on loopback, in a thread, which also calls `on_delivery`."""
    folder = mailbox.Maildir(maildir)

    class Handler:
        async def handle_DATA(self, server: SMTP, session: Session, envelope: Envelope) -> str:
            if all(to.endswith(f"@{OFFICE}") for to in envelope.rcpt_tos):
                return "250 2.0.0 Taken"  # the demo's own traffic, which has no end
            raw = (envelope.original_content or b"").replace(b"\r\n", b"\n")
            folder.add(raw)
            on_delivery(raw)
            return "250 2.0.0 Filed"

    controller = _Controller(Handler(), "127.0.0.1", port, ready_timeout=START_SECONDS)
    controller.start()
    try:
        yield
    finally:
        controller.stop()
