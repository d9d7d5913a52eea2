"""What each named group says about a message, as lines of `field word word ...`.

A field that we make up has a dot in its name, which no header's has here, so mail cannot forge it.
"""

from collections.abc import Iterable, Sequence

from spamfilter.features import words
from spamfilter.message.types import Message

# Reading further made no difference to accuracy. The middle and the end of a long text are read
# too, so that padding in front hides nothing for certain.
TEXT_START, TEXT_PIECE = 4000, 1000
TEXT_FIELD = b"\nbody.word "
SENDER_FIELD = b"\nfrom.sender "
BODY_SIGNALS = b"\nbody.sign "
MAX_LINKS, MAX_PARTS, MAX_TAGS = 20, 12, 60


def header(message: Message, head: bytes, findings: Sequence[str], signals: Iterable[str]) -> bytes:
    """The sender's headers word by word, then who sent it and what the lookups said."""
    sender = message.sender
    lines = (
        f"\nfrom.sender {sender.address[:100]} {sender.domain[:100]}"
        f"\nreply-to.domain {message.reply_to.domain[:100]}"
        f"\nheader.sign {' '.join(signals)}\nlookup.result {' '.join(findings)}"
    )
    if client := message.arrival:
        lines += (
            f"\nclient.address {client.address} {_networks(client.address)}"
            f"\nclient.name {client.name.partition('.')[2][:100]}\nclient.helo {client.helo[:100]}"
            f"\nroute.length {min(len(message.earlier) + 1, 9)}"
        )
    return words.fields(head) + lines.encode(errors="ignore")


def formatting(message: Message, signals: Iterable[str]) -> bytes:
    """How the message is built."""
    parts = [
        f"{part.content_type[:80]} {part.charset[:20]} {part.encoding[:20]}"
        for part in message.parts[:MAX_PARTS]
    ]
    lines = f"\nformatting.sign {' '.join(signals)}\nmime.part {' '.join(parts)}"
    if message.html:
        lines += "\nhtml.tag " + " ".join(sorted(message.html.tags)[:MAX_TAGS])[:600]
    if message.attachments:
        kinds = [a.filename.rpartition(".")[2][:8] for a in message.attachments[:MAX_PARTS]]
        lines += "\nattachment.type " + " ".join(kinds).lower()
    return lines.encode(errors="ignore")


def text(message: Message) -> bytes:
    """The words that a reader sees. Hidden text is left out, as it is there to mislead."""
    seen = message.text
    if len(seen) > TEXT_START + 2 * TEXT_PIECE:
        middle = (TEXT_START + len(seen)) // 2 - TEXT_PIECE
        seen = f"{seen[:TEXT_START]} {seen[middle : middle + TEXT_PIECE]} {seen[-TEXT_PIECE:]}"
    return TEXT_FIELD + words.prose(f"{message.subject[:300]} {seen}")


def body(message: Message, signals: Iterable[str]) -> bytes:
    """The rest of the body group: where its links lead, and its signals."""
    lines = BODY_SIGNALS + " ".join(signals).encode()
    if links := message.links[:MAX_LINKS]:
        sites = {f"{x.host[-80:]} {x.domain[-80:]} .{x.domain.rpartition('.')[2]}" for x in links}
        lines += b"\nlink.host " + " ".join(sorted(sites)).encode(errors="ignore")
        lines += b"\nlink.word " + words.prose(" ".join([link.url[:80] for link in links]))
    return lines


def _networks(address: str) -> str:
    if ":" in address:
        groups = address.split(":")
        return f"{':'.join(groups[:3])}::/48 {':'.join(groups[:2])}::/32"
    network = address.rpartition(".")[0]
    return f"{network}.0/24 {network.rpartition('.')[0]}.0.0/16"
