"""The settings of the listeners."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from spamfilter.relay.settings import RelaySettings, Seconds
from spamfilter.settings.address import LOOPBACK, Address, Network


class TlsSettings(Struct, frozen=True):
    # A PEM file with the certificate and its chain.
    certificate: Path
    # A PEM file with the private key. Default: it is in the certificate's file.
    key: Path | None = None
    # Whether clients must use STARTTLS before they send mail.
    required: bool = False


class ProxySettings(RelaySettings, frozen=True, kw_only=True):
    """What the SMTP and LMTP listeners have in common."""

    # Where the mail server hands mail over.
    listen: Address
    # The clients that are served. The next hop trusts this filter, so list mail servers only.
    # A Unix socket is guarded by its permissions instead.
    allow: tuple[Network, ...] = LOOPBACK
    # The clients that are believed when they name the originating client with XFORWARD.
    xforward_from: tuple[Network, ...] = LOOPBACK
    # The largest message in MiB, unless the next hop's limit is lower.
    max_size_mb: Annotated[int, Meta(ge=1, le=2047)] = 100
    # Seconds that a client may stay silent. Before the queue, Postfix itself waits 300 for a
    # slow sender while it holds the connection.
    client_timeout: Seconds = 330.0
    # Offers STARTTLS to clients.
    tls: TlsSettings | None = None


class SmtpSettings(ProxySettings, frozen=True, kw_only=True):
    # false switches the SMTP proxy off, for a site that uses only another listener.
    enabled: bool = True
    listen: Address = Address("127.0.0.1:10025")
    next_hop: Address = Address("127.0.0.1:10026")
    # Set it if the sender is still connected while we scan, as with Postfix's smtpd_proxy_filter.
    before_queue: bool = False


class LmtpSettings(ProxySettings, frozen=True, kw_only=True):
    pass
