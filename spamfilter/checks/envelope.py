"""An envelope from what a caller says about a message."""

import ipaddress
from collections.abc import Iterable

from spamfilter.facts import Client, Envelope


def described_envelope(
    *,
    client: str | None = None,
    client_name: str = "",
    helo: str = "",
    mail_from: str | None = None,
    rcpt_to: Iterable[str] = (),
    queue_id: str = "",
    login: str = "",
) -> Envelope:
    """Addresses may be in angle brackets. Raises ValueError, naming the argument."""
    if (helo or client_name) and not client:
        raise ValueError("helo and client_name need client, the sending host's IP address")
    try:
        peer = Client(str(ipaddress.ip_address(client)), client_name, helo) if client else None
    except ValueError:
        raise ValueError(f"client: {client!r:.100} is not an IP address") from None
    sender = None if mail_from is None else mail_from.strip("<>")
    recipients = [rcpt_to] if isinstance(rcpt_to, str) else rcpt_to
    return Envelope(sender, tuple(to.strip("<>") for to in recipients), peer, queue_id, login)
