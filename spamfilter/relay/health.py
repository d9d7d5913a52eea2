"""Whether each listener's next hop takes mail, as all of the daemon's processes see it."""

import ctypes
import mmap
import re
import time

# Good mail servers refuse a message now and then. So many in a row are a fault: a guess.
REFUSALS = 3
# What concerns one address, mailbox or message, and says nothing about the server (RFC 3463).
_PARTICULAR = re.compile(rb"\d{3}[ -][45]\.(?:[12]\.\d+|3\.4|5\.3)\b|552")
_NO_SUCH_USER = re.compile(rb"55[013](?![ -]5\.\d)")  # as a reply to RCPT without such a code


class HopHealth(ctypes.Structure):
    """Processes write it without a lock. A lost update is put right by the next message."""

    _fields_ = (
        ("failed", ctypes.c_double),  # when it last failed or deferred mail, if it took none since
        ("refused", ctypes.c_int64),  # messages in a row
        ("unreachable", ctypes.c_bool),  # the last attempt to connect failed
    )

    @property
    def is_down(self) -> bool:
        return bool(self.failed or self.refused >= REFUSALS)

    def note_success(self) -> None:
        self.failed, self.refused, self.unreachable = 0.0, 0, False

    def note_failure(self, *, unreachable: bool) -> None:
        self.failed, self.unreachable = time.time(), unreachable

    def note_connection(self) -> None:
        """A greeting ends only the trouble of being unreachable. Mail must disprove the rest."""
        if self.unreachable:
            self.note_success()

    def note_refusal(self, reply: bytes, *, of_recipient: bool) -> bool:
        """Returns whether it counted."""
        if _PARTICULAR.match(reply) or (of_recipient and _NO_SUCH_USER.match(reply)):
            return False
        self.refused += 1
        self.unreachable = False
        if reply.startswith(b"4") and not of_recipient:
            self.failed = time.time()
        return True


# By listener. The supervisor imports this before it forks, so they outlast a reload.
NEXT_HOPS = {
    name: HopHealth.from_buffer(mmap.mmap(-1, ctypes.sizeof(HopHealth)))
    for name in ("smtp", "lmtp")
}


def next_hop_is_down() -> bool:
    return any(hop.is_down for hop in NEXT_HOPS.values())
