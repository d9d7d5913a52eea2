"""Who sent a message, as a few hashes. They hold no text.

They are stored with samples, so a change to what is hashed must raise _VERSION.
"""

import re
import struct
from hashlib import blake2b
from ipaddress import IPv6Address
from typing import NamedTuple

from spamfilter.facts import Facts
from spamfilter.features.signals import host_kinds
from spamfilter.message.domains import registered_domain
from spamfilter.message.types import Message

_VERSION = 1
_LAYOUT = struct.Struct("<BB4Q")

PROVEN = 1  # the domain in From stands behind the message
LOCATED = 2  # it does not, but the client's network is known and nothing says that From is forged
RELAYED = 4  # a discussion list or another service passed on what somebody else wrote
BULK = 8  # a newsletter or an advertisement, by its own account or by its looks

_READ = 300  # characters of a field
_FOOTER = 1500  # characters at the end of the text
_MANY_LINKS = 5
_SERIAL = re.compile(r"\d\D*\d\D*\d\D*\d")
_BULK_FIELDS = frozenset(("list-unsubscribe", "list-id"))
_DISCUSSION_FIELDS = frozenset(("mailing-list", "x-beenthere", "x-mailing-list"))
_OPT_OUT = ("unsubscribe", "opt out", "opt-out")
_USUAL_SITES = host_kinds.SOCIAL | host_kinds.AGENTS


class SenderKeys(NamedTuple):
    flags: int
    author: int  # the address if proven, and else From, List-Id and the client's network
    domain: int  # 0 unless proven. Where strangers share a domain, the same as `author`
    mailing_list: int  # List-Id, with the domain or network that sent it. 0 if none
    publisher: int  # as `author`, but the same for all the addresses of a domain that is its own


def sender_keys(message: Message, facts: Facts) -> bytes:
    """34 bytes, or none if the message has no From address."""
    sender, headers = message.sender, message.headers
    if not sender.host:
        return b""
    found = {finding.name: finding.detail for finding in facts.findings}
    list_id = headers.get("list-id", "")[:_READ].lower().rpartition("<")[2].strip("> ")
    post = headers.get("list-post", "")[:_READ].lower()
    discussion = "@" in post or not _DISCUSSION_FIELDS.isdisjoint(headers)
    # A service that puts its own address in From tells its authors apart only by their names.
    rewritten = " via " in sender.name or (
        discussion and (sender.address in post or f".{list_id}".endswith(f".{sender.domain}"))
    )
    free = host_kinds.is_free_mailbox(sender.host, sender.domain)
    if rewritten:
        who = f"{sender.name}\n{sender.address}"
    elif sender.name and not free and _SERIAL.search(sender.address[:64].partition("@")[0]):
        who = f"{sender.name}\n{sender.host}"  # each issue comes from an address of its own
    else:
        who = sender.address
    flags = RELAYED if discussion or rewritten else BULK if not free and _is_bulk(message) else 0

    client = facts.client or message.arrival
    origin = _network(client.address) if client else ""
    shared = free or rewritten or sender.domain in host_kinds.AGENTS
    if "sender:authenticated" in found:
        flags |= PROVEN
        author = _key(f"proven\n{who}")
        domain = author if shared else _key(f"domain\n{sender.domain}")
        source = "proven"
    else:
        forged = "dmarc:fail" in found
        flags |= LOCATED if origin and not forged else 0
        source = f"unproven\n{forged}\n{origin}"
        author, domain = _key(f"{source}\n{list_id}\n{who}"), 0
    publisher = author if shared else _key(f"publisher\n{source}\n{list_id}\n{sender.domain}")
    if list_id:
        passed = [registered_domain(found[x]) for x in ("spf:pass", "dkim:pass") if found.get(x)]
        origin = next((x for x in passed if f".{list_id}".endswith(f".{x}")), origin)
    mailing_list = _key(f"list\n{origin}\n{list_id}") if list_id and origin else 0
    if not list_id and (forwarder := found.get("route:forwarded")):
        flags, mailing_list = flags | RELAYED, _key(f"forwarder\n{forwarder}")
    return _LAYOUT.pack(_VERSION, flags, author, domain, mailing_list, publisher)


def proven_author(address: str) -> int:
    """The `author` of authenticated mail from `address`."""
    return _key(f"proven\n{address}")


def unpack(data: bytes) -> SenderKeys | None:
    """None for no bytes, and for what another version made."""
    if len(data) != _LAYOUT.size or data[0] != _VERSION:
        return None
    return SenderKeys._make(_LAYOUT.unpack(data)[1:])


def leads_elsewhere(message: Message) -> bool:
    """Whether it offers a file, or a link or reply address that is not its sender's."""
    own = message.sender.domain
    return (
        message.reply_to.domain not in ("", own)
        or bool(message.limits)
        or any(not each.content_type.startswith("image/") for each in message.attachments)
        or any(
            link.source != "image" and link.domain != own and link.domain not in _USUAL_SITES
            for link in message.links
        )
    )


def _is_bulk(message: Message) -> bool:
    if not _BULK_FIELDS.isdisjoint(message.headers):
        return True
    if "in-reply-to" in message.headers:  # it may quote anything
        return False
    if message.html and len(message.links) >= _MANY_LINKS:
        return True
    return any(map(message.text[-_FOOTER:].lower().__contains__, _OPT_OUT))


def _network(address: str) -> str:
    """The /24 or /48."""
    if ":" not in address or "." in address:
        return address.rpartition(":")[2].rpartition(".")[0]
    try:
        return IPv6Address(address).packed[:6].hex()
    except ValueError:
        return ""


def _key(text: str) -> int:
    """Never 0. The hash is one for which nobody can work out a name that shares another's key."""
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest()) or 1
