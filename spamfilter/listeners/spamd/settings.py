"""The `spamd` settings."""

from typing import Annotated

from msgspec import Meta, Struct

from spamfilter.relay.settings import Seconds
from spamfilter.settings.address import LOOPBACK, Address, Network


class SpamdSettings(Struct, frozen=True):
    # Where spamc and Exim connect. A port below 1024 takes a capability: see docs/running.md.
    listen: Address = Address("127.0.0.1:783")
    # The clients that are served. A Unix socket is guarded by its permissions instead.
    allow: tuple[Network, ...] = LOOPBACK
    # The clients that may train with TELL. On a Unix socket all may. Loopback is not listed by
    # default, since every local user can reach it.
    tell_from: tuple[Network, ...] = ()
    # The largest message in MiB, compressed or inflated.
    max_size_mb: Annotated[int, Meta(ge=1, le=2047)] = 100
    # Seconds that a client may stay silent, or leave the reply unread.
    client_timeout: Seconds = 30.0
