"""Bytes to a Message.

Any bytes will do: what is wrong with them comes back in `defects`, and what was too much to read
in `limits`. Time and memory grow no faster than the input.
"""

from collections.abc import Container
from importlib import import_module

from spamfilter.message.addresses import NOBODY, read_mailboxes
from spamfilter.message.body import read_body
from spamfilter.message.charsets import load_codecs
from spamfilter.message.fields import body_end, split_header, with_lf, without_mbox_line
from spamfilter.message.identity import digest
from spamfilter.message.limits import ParseState
from spamfilter.message.mime import MimeTree
from spamfilter.message.received import read_trace
from spamfilter.message.sender_headers import read_head
from spamfilter.message.subject_tag import TAG_KEY, without_tag
from spamfilter.message.types import Message

MAX_RECIPIENTS = 10  # enough to tell a personal message from a list of strangers


def preload() -> None:
    """Load all that `parse` would load on first need, so that it never has to open a file.

    A daemon calls this before mail comes, as it may have no descriptor to spare later.
    """
    load_codecs()
    parse(b"Content-Type: text/html\n\n<a href=//www.example.org>a")  # with the suffix list
    import_module("spamfilter.message.html.sections")


def parse(raw: bytes, tags: Container[bytes] | None = None) -> Message:
    """Read a message, with any line ends and with or without an mbox From line. Never raises.

    For arriving mail, give the subject `tags` of our own that may be taken off; None allows any.
    """
    notes = ParseState()
    raw = without_mbox_line(raw)
    data = with_lf(raw)
    fields, start = split_header(data, 0, len(data), notes)
    written, tag = fields, ""
    first = dict(reversed(fields))
    if TAG_KEY in first:
        fields, tag = without_tag(fields, tags)
        first = dict(reversed(fields))
    tree = MimeTree(notes)
    tree.add(fields, first, data, start, body_end(data, start), 0)
    charset = tree.leaves[0].part.charset if tree.leaves else ""
    hops, earlier, entry = read_trace(fields, notes)
    head, headers = read_head(fields, entry, charset, notes)
    subject = headers.get("subject", "")
    # Identity must not hang on the body's charset, nor on what other fields used up.
    plainly_read = not notes.limits and "eight_bit_header" not in notes.defects
    body = read_body(tree.leaves, notes)
    sender = read_mailboxes(first.get(b"from"), charset, 1)
    reply_to = read_mailboxes(first.get(b"reply-to"), charset, 1)
    to = read_mailboxes(first.get(b"to"), charset, MAX_RECIPIENTS)
    if b"cc" in first:
        to += read_mailboxes(first[b"cc"], charset, MAX_RECIPIENTS)
    # By position, as so many keywords would go through a dictionary.
    return Message(
        raw,
        digest(first, data, start, subject if plainly_read else None),
        written,
        hops,
        None if entry is None else hops[-1],
        earlier,
        head,
        headers,
        subject,
        sender[0] if sender else NOBODY,
        reply_to[0] if reply_to else NOBODY,
        tuple([mailbox for mailbox in to[:MAX_RECIPIENTS] if mailbox.address]),
        body.text,
        body.other_text,
        body.plain,
        body.html,
        body.links,
        tuple(tree.parts),
        body.attachments,
        frozenset(notes.defects),
        frozenset(notes.limits),
        tag,
    )
