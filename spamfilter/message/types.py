"""A parsed message. Every value is the same at the proxy and after delivery, unless it says not."""

from typing import Any

from msgspec import Struct
from msgspec.structs import astuple


class Mailbox(Struct, frozen=True):
    name: str = ""  # the display name, decoded
    address: str = ""  # lower case
    host: str = ""  # what follows the @
    domain: str = ""  # the host's registered domain


class Hop(Struct, frozen=True):
    """One Received line. A part that it lacks is empty."""

    address: str
    name: str  # reverse DNS, lower case
    helo: str
    by: str
    protocol: str  # lower case, such as esmtpsa
    public: bool  # mail came in from the open Internet here; never final delivery or fetching


class Link(Struct, frozen=True):
    url: str
    host: str  # lower case, as a browser would reach it; empty for mailto:, data: and the like
    domain: str  # the host's registered domain, or the IP address
    text: str  # what the reader sees of an HTML link
    source: str  # text, anchor, image, form or qr


class Part(Struct, frozen=True):
    """One node of the MIME tree, in lower case."""

    content_type: str
    charset: str
    encoding: str
    depth: int
    size: int  # roughly, decoded


class Attachment(Struct, frozen=True):
    filename: str
    content_type: str
    inline: bool
    size: int  # roughly, decoded
    start: bytes  # the first decoded bytes, which tell the real type
    members: tuple[str, ...]  # the names inside a zip
    encrypted: bool  # a zip that needs a password
    # Of `encoded` without the white space around it, for telling two attachments apart:
    digest: bytes  # SHA-256
    opening: int  # CRC-32 of its first 4,000 bytes
    encoded: memoryview  # its body undecoded, with LF line ends; a view, as it can be large
    encoding: str  # the transfer encoding of that

    def __reduce__(self) -> tuple[object, ...]:
        """Without its body. A message goes to another process only after its files are opened."""
        return _without_body, astuple(self)[:-2]


def _without_body(*values: Any) -> Attachment:
    return Attachment(*values, memoryview(b""), "")  # type: ignore[call-arg]


class Opened(Struct, frozen=True):
    """What an attachment or picture holds, with all that is inside it."""

    name: str
    kind: str  # by its content, such as pdf
    text: str = ""
    links: tuple[Link, ...] = ()
    signs: tuple[tuple[str, str], ...] = ()  # what it does, such as macro, each with a detail
    members: tuple[str, ...] = ()  # the names of the files inside it
    unread: str = ""  # why it was not read in full


class Html(Struct, frozen=True):
    """How the HTML parts are made."""

    markup: bytes  # in UTF-8, with the transfer encoding undone
    tags: frozenset[str]
    hidden_text: str  # what no reader sees: undisplayed, transparent, or coloured as its background
    tiny_text: str  # too small to read
    flashing: bool  # blink, marquee or an endless animation
    images: int
    inline_data: tuple[bytes, ...] = ()  # the files in its data: addresses, in base64


class Message(Struct, frozen=True):
    raw: bytes  # as given, without an mbox From line; differs after delivery
    identity: bytes  # 16 bytes that name the content
    # Every field, top first, as (lower-case name, raw value); differs after delivery. A value
    # starts at its first visible byte, is folded with LF, and has no final line end.
    fields: list[tuple[bytes, bytes]]
    hops: tuple[Hop, ...]  # the Received lines down to `arrival`; differs after delivery
    arrival: Hop | None  # the first public hop, where the message came in from the Internet
    earlier: tuple[bytes, ...]  # the Received values below that one, unread
    # The fields as the sender's side left them, without verdicts, subject tags or what this site
    # and its delivery added: UTF-8 lines of `lower-case-name: value\n`, unfolded and decoded.
    head: bytes
    headers: dict[str, str]  # the first value of each field in `head`
    subject: str
    sender: Mailbox  # From
    reply_to: Mailbox
    to: tuple[Mailbox, ...]  # the first few of To and Cc
    text: str  # what a reader sees; of alternatives, the one that a mail program would show
    other_text: str  # the alternatives that it would not show
    plain: str  # the text/plain parts, whether shown or not
    html: Html | None
    links: tuple[Link, ...]  # each once
    parts: tuple[Part, ...]
    attachments: tuple[Attachment, ...]
    defects: frozenset[str]  # such as bad_base64 or unclosed_multipart
    limits: frozenset[str]  # the scan limits that it ran past, such as parts or depth
    tag: str = ""  # the note on our own subject tag, if one was taken off; differs after delivery
    opened: tuple[Opened, ...] = ()  # empty until attachments/opener.py has read its files
