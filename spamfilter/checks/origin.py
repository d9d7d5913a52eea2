"""The originating client: the last host, outside our own side, that held the message."""

import re
from contextlib import suppress
from ipaddress import IPv6Address
from itertools import chain

from msgspec import Struct

from spamfilter.checks.settings import SenderSettings
from spamfilter.facts import Client, Envelope, Facts
from spamfilter.message.received import is_login, is_public, read_hop
from spamfilter.message.types import Hop, Message
from spamfilter.settings.address import LOOPBACK, within

_QUEUE_ID = re.compile(rb"\sid\s+([^\s;]+)")
_OWN_PROTOCOLS = ("pop", "apop", "imap", "lmtp", "utf8lmtp")  # fetchmail, and final delivery


class Origin(Struct, frozen=True):
    client: Client | None  # None if the message never left our side, or no line says
    border: int  # how many Received lines our side wrote; the rest are the sender's word
    submitted: bool  # the client logged in, so it is one of our users and no mail server


def find_origin(message: Message, envelope: Envelope, senders: SenderSettings) -> Origin:
    """Follows the message back from the mail server's client for as long as the hosts are ours."""
    given = _outside_client(envelope.client, senders) if envelope.client else None
    number = 0
    for number, hop in enumerate(chain(message.hops, map(read_hop, message.earlier)), 1):
        logged_in = is_login(hop.protocol)
        if _is_ours(hop, senders) and not (given and hop.address == given.address):
            # What lies below a login was written by a user's program, wherever that user sits.
            if logged_in and not given and not senders.relays.client(hop.address):
                return Origin(None, number, True)
        elif given and hop.address != given.address:
            break  # no line of ours records this client
        elif given and logged_in and not _has_queue_id(message, number, envelope.queue_id):
            break  # the mail server's own line was removed, and this one is the sender's
        else:
            client = given or (Client(hop.address, hop.name, hop.helo) if hop.address else None)
            return Origin(client, number, logged_in or is_user(envelope, senders))
    return Origin(given, 0 if given else number, bool(envelope.login))


def is_user(envelope: Envelope, senders: SenderSettings) -> bool:
    """A relay's login says nothing of those whose mail it passes on."""
    if envelope.login and envelope.client:
        return not senders.relays.client(_normalised(envelope.client).address)
    return bool(envelope.login)


def _has_queue_id(message: Message, number: int, queue_id: str) -> bool:
    """Whether the Received line of that number, from 1, bears the queue id, if one is known."""
    line = [value for name, value in message.fields if name == b"received"][number - 1]
    found = _QUEUE_ID.search(line)
    return not queue_id or bool(found and found[1] == queue_id.encode(errors="replace"))


def _outside_client(client: Client, senders: SenderSettings) -> Client | None:
    """The mail server's client, unless it is one of ours."""
    client = _normalised(client)
    return client if client.address and _is_outside(client.address, senders) else None


def _normalised(client: Client) -> Client:
    """With its address as in a Hop, which has no scope such as %eth0."""
    if ":" in client.address:
        with suppress(ValueError):
            ip = IPv6Address(client.address.partition("%")[0])
            return Client(str(ip.ipv4_mapped or ip), client.name, client.helo)
    return client


def _is_ours(hop: Hop, senders: SenderSettings) -> bool:
    if not hop.address:  # a local hand-over, unless the line hides an SMTP client or is cut off
        return not (hop.helo and ("smtp" in hop.protocol or not hop.by))
    return hop.protocol.startswith(_OWN_PROTOCOLS) or not _is_outside(hop.address, senders)


def _is_outside(address: str, senders: SenderSettings) -> bool:
    if not is_public(address) and (senders.trust_private or within(address, LOOPBACK)):
        return False
    return not (senders.trusted_relays and senders.relays.client(address))


def own_fields(message: Message, origin: Origin) -> int:
    """How many of the top fields our side wrote: those down to its last Received line."""
    left = origin.border
    for number, (name, _) in enumerate(message.fields if left else (), 1):
        left -= name == b"received"
        if not left:
            return number
    return 0


def is_relayed(facts: Facts) -> bool:
    """Whether a host of ours, such as a backup MX, had already accepted the message."""
    first, connected = facts.client, facts.envelope.client
    return bool(first and connected and first.address != _normalised(connected).address)


def return_path(message: Message, envelope: Envelope, origin: Origin | None = None) -> str | None:
    """The envelope's sender, else the one recorded last. Null is "", unknown None.

    With `origin` only our side's record counts. A sender's own could name any domain whose SPF
    record covers the provider that they both use.
    """
    if envelope.sender is not None:
        return envelope.sender
    for name, value in message.fields[: own_fields(message, origin) if origin else None]:
        if name in (b"return-path", b"x-envelope-from"):  # the second is Exim's, for spamd
            return value.decode(errors="replace").strip().strip("<>").strip()
    return None
