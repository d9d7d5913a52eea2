"""What an SMTP client's commands say about a message, for the scan. The relay uses them raw."""

import re
from collections.abc import Mapping, Sequence
from hashlib import sha256

from msgspec import structs

from spamfilter.facts import Envelope
from spamfilter.message.fields import empty_line
from spamfilter.message.received import is_login, is_public
from spamfilter.net import xforward

# After the colon: the address, less any source route. A quoted local part may hold ">" or a space.
_PATH = re.compile(rb'[^:]*:\s*(?:<(?:@[^:>]*:)?((?>[^">]++|"(?>[^"\\]++|\\.)*+")*+)>|(\S*))')
_SIZE = re.compile(rb" SIZE=([0-9]{1,20})\s", re.IGNORECASE)
_RECEIVED = re.compile(rb"^Received:.*\n(?:[ \t].*\n)*", re.MULTILINE)
_STAMP = re.compile(rb"\swith ([\w-]++)\s++id (\w++)")
_USER = re.compile(rb"\n\t\(Authenticated sender: (.*)\)\r\n\tby ")
# Postfix's own Received field is the first, below at most a few fields that it prepended.
_TOP = 8192
UNKNOWN_LOGIN = "unknown"  # a login, where Postfix does not say whose


def describe(
    commands: Sequence[bytes], forwarded: Mapping[bytes, bytes], raw: bytes, *, lmtp: bool = False
) -> Envelope:
    """`commands` are MAIL and then each accepted RCPT; `forwarded` is from a trusted client."""
    sender, *recipients = map(address_in, commands)
    if not forwarded:
        return Envelope(sender, tuple(recipients))
    queue_id = xforward.text(forwarded, b"IDENT")
    client = xforward.client(forwarded)
    login = _login(raw, queue_id) if queue_id else ""
    # The LMTP recipe has Postfix call a client local if it logged in, in case its line is removed.
    if lmtp and queue_id and not login and xforward.is_local(forwarded):
        outside = client.address if client and is_public(client.address) else ""
        login = UNKNOWN_LOGIN if outside and not _shows_no_login(raw, queue_id, outside) else ""
    return Envelope(sender, tuple(recipients), client, queue_id, login)


def scan_key(peer: str, envelope: Envelope, raw: bytes) -> bytes:
    """What the copies of a queued message have in common when they come a recipient at a time.

    Only the same bytes, from the same mail server and with the same envelope, have the same key.
    It is empty where no other copy is to be expected.
    """
    if len(envelope.recipients) != 1 or not envelope.queue_id:
        return b""
    # Postfix's Received field names the recipient only if there is no other.
    if raw.find(b" id %b\r\n\tfor <" % envelope.queue_id.encode(), 0, _TOP) >= 0:
        return b""
    digest = sha256(ascii((peer, structs.replace(envelope, recipients=()))).encode())
    digest.update(raw)
    return digest.digest()


def declared_size(command: bytes) -> int:
    """The SIZE parameter of a MAIL command, or 0."""
    match = _SIZE.search(command, command.rfind(b">") + 1)
    return int(match[1]) if match else 0


def address_in(command: bytes) -> str:
    """That of MAIL or RCPT."""
    match = _PATH.match(command)
    return (match[1] or match[2] or b"").decode(errors="replace") if match else ""


def _login(raw: bytes, queue_id: str) -> str:
    # XFORWARD has no login, and any sender can put AUTH= on MAIL. What can be believed is
    # Postfix's own Received field, which the queue id tells from a forged one.
    field = _RECEIVED.search(raw, 0, _TOP)
    return (field and _recorded_login(field[0], queue_id)) or ""


def _recorded_login(field: bytes, queue_id: str) -> str | None:
    """Who logged in, by a Received field. None if it does not bear the queue id."""
    stamps = [stamp for stamp in _STAMP.finditer(field) if stamp[2].decode() == queue_id]
    if not stamps:
        return None
    # After HELO the word is SMTP, so only this note tells. What follows the stamp may be the
    # sender's: with message_strip_characters, the message's first lines can continue the field.
    if user := _USER.search(field, 0, stamps[0].start()):
        return user[1].decode(errors="replace")
    # All must agree, since the names in a client's certificate are repeated in the field.
    return UNKNOWN_LOGIN if all(is_login(stamp[1].decode().lower()) for stamp in stamps) else ""


def _shows_no_login(raw: bytes, queue_id: str, address: str) -> bool:
    """Whether a Received field shows that a client which Postfix calls local did not log in."""
    for field in _RECEIVED.finditer(raw, 0, empty_line(raw)[0]):
        if (login := _recorded_login(field[0], queue_id)) is not None:
            return not login
        if f"{address}]".encode() in field[0]:
            return True
    return False
