"""Name a message by its content, so that it is known again after delivery."""

from hashlib import sha256

from spamfilter.message import python_codecs
from spamfilter.message.encoded_words import decode_field
from spamfilter.message.fields import body_end, split_header, with_lf, without_mbox_line
from spamfilter.message.limits import ParseState
from spamfilter.message.sender_headers import untagged
from spamfilter.message.subject_tag import without_tag

# Identities are stored: a change to what is digested must change this too.
_VERSION = b"1"
_KEY_FIELDS = (
    b"from",
    b"to",
    b"cc",
    b"reply-to",
    b"date",
    b"message-id",
    b"content-type",
    b"content-transfer-encoding",
)
_NOTHING = (b"",) * len(_KEY_FIELDS)


def identify(raw: bytes) -> bytes:
    """`parse(raw).identity`, without reading the body's structure."""
    data = with_lf(without_mbox_line(raw))
    fields, body = split_header(data, 0, len(data), ParseState())
    return digest(dict(reversed(without_tag(fields)[0])), data, body)


def digest(first: dict[bytes, bytes], data: bytes, body: int, subject: str | None = None) -> bytes:
    """16 bytes of SHA-256 over the key fields and data[body:], given each field's first value.

    The subject counts as it reads, because a filter that tags it may encode it anew. Give `subject`
    if it has been read already, in full and without the help of the body's charset. Encoded words
    are read again, in the way that stored identities fix.
    """
    written = first.get(b"subject", b"")
    if subject is None or b"=?" in written:
        subject = untagged(decode_field(written, "", ParseState(), python_codecs.decode))
    key = b"\r".join((_VERSION, subject.encode(), *map(first.get, _KEY_FIELDS, _NOTHING)))
    state = sha256(key.translate(None, b" \t\n") + b"\n")
    state.update(memoryview(data)[body : body_end(data, body)])
    return state.digest()[:16]
