"""The `milter` settings."""

from typing import Annotated

from msgspec import Meta, Struct

from spamfilter.relay.settings import Seconds
from spamfilter.settings.address import LOOPBACK, Address, Network


class MilterSettings(Struct, frozen=True):
    # Where Postfix or Sendmail connects.
    listen: Address = Address("127.0.0.1:11332")
    # The mail servers that are served. A Unix socket is guarded by its permissions instead.
    allow: tuple[Network, ...] = LOOPBACK
    # How many MiB of a message are read. A larger one is scored on that part.
    max_size_mb: Annotated[int, Meta(ge=1, le=2047)] = 100
    # Seconds that the mail server may stay silent while it hands over a message.
    client_timeout: Seconds = 300.0
    # Seconds that it may stay silent otherwise, as it does while a slow sender uploads.
    idle_timeout: Annotated[float, Meta(gt=0)] = 7200.0
