"""The settings of the relay."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from spamfilter.settings.address import Address

Seconds = Annotated[float, Meta(gt=0)]


class RelaySettings(Struct, frozen=True, kw_only=True):
    # Where scored mail goes. It may speak SMTP or LMTP.
    next_hop: Address
    # Whether the next hop must offer STARTTLS and show a valid certificate for the host in
    # next_hop. Default: true if it is on another machine.
    next_hop_tls: bool | None = None
    # A PEM file of the authorities that may sign that certificate. Default: the system's.
    next_hop_ca: Path | None = None
    # Seconds for the next hop to connect and answer MAIL, RCPT and DATA. Postfix waits 100 for
    # a before-queue filter.
    timeout: Seconds = 60.0
    # Seconds for it to take the message and answer. Giving up early can deliver a copy per retry.
    # Postfix waits 600. With before_queue it waits 100, so at most 90 apply.
    delivery_timeout: Seconds = 300.0
