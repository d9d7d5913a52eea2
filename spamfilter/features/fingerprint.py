"""A fingerprint of a message, by which its near copies are known. It holds no text.

Fingerprints are stored with samples, so a change to what is hashed must raise _VERSION.
`models.near_copy` compares them.
"""

import re
import string
import struct
from collections.abc import Sequence
from hashlib import sha256
from itertools import groupby, islice, pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from spamfilter.message.types import Message

_VERSION = 2  # version 1 lacks the last two fields, and is still read
MAX_ANCHORS = 10
_BITMAP_BITS = 11  # 2,048 places for some 400 words, so that few share one
_READ, _KEPT = 6000, 2400  # bytes of text, before and after links and quotes are dropped
_READ_REST = 60_000  # characters, of which all beyond the bytes kept are only sampled
REST_PLACES = 64
_FEW_WORDS = 40  # below this, a few changed words can alter every anchor of the text

# How a message proved its sender. Each failure is a bit of its own, above these.
AUTHENTICATED, UNPROVEN, CORRESPONDENT = 1, 2, 4
_FAILURES = ("spf:fail", "spf:softfail", "dkim:fail", "dkim:partial:fail", "dmarc:fail", "arc:fail")
_PROOF = {"sender:authenticated": AUTHENTICATED, "sender:correspondent": CORRESPONDENT}
_PROOF |= {name: 8 << place for place, name in enumerate(_FAILURES)}
FAILURES = sum(_PROOF[name] for name in _FAILURES)

_LETTERS = bytes(b if b > 127 or chr(b) in string.ascii_letters else 32 for b in range(256)).lower()
_DIGITS = string.digits.encode()
_LINK = re.compile(rb"://\S+")
_QUOTE = re.compile(rb"\n>.*")
_GREETING = re.compile(
    rb"\s*(?:dear|hi|hello|hey|hallo|liebe|bonjour|hola|ciao)\b[^\n,:!]{0,40}[\n,:!]", re.I
)
_REPLY = re.compile(r"(?:\[[^]]*\]\s*)?(?:re|fwd?|aw|wg|sv|tr|rv|回复|转发)\s*[:：]", re.I)
_SERIAL = re.compile(rb"(?<![a-z])[a-z]*+[0-9][a-z0-9]*")
_CALENDAR_WORDS = (
    b"monday tuesday wednesday thursday friday saturday sunday january february march april may "
    b"june july august september october november december"
)
_CALENDAR = frozenset(form for word in _CALENDAR_WORDS.split() for form in (word, word[:3]))
_ISSUE = re.compile(rf"\b(?:\d+|{b'|'.join(sorted(_CALENDAR)).decode()})\b")
_LIST_FIELDS = ("list-id", "list-post", "mailing-list", "x-beenthere", "x-mailing-list")

_GOLDEN = np.array(0x9E3779B97F4A7C15, np.uint64)
_PLACE = np.array(64 - _BITMAP_BITS, np.uint64)
_REST_STARTS = np.arange(REST_PLACES, dtype=np.uint64) << 58
_SPACE = np.array(32, np.uint8)
_WIDE = np.array(0xE0, np.uint8)  # the first byte of a Thai, kana or Han character is no less


class Fingerprint(NamedTuple):
    version: int
    proof: int  # the bits above
    reply: int  # 1 if its subject says so, and 2 if it names a parent
    size: int  # of the text
    anchors: bytes  # MAX_ANCHORS numbers of four bytes, filled up with zeros
    identity: bytes
    seal: bytes  # From and Reply-To domains, link domains and attachments; cannot be forged
    author: int  # the From domain
    mailing_list: int  # 0 if none
    parent: int  # the message that it answers
    subject: int
    topic: int  # the subject without numbers, dates and the recipient's name
    issue: int  # the numbers and dates in the subject
    attachments: int  # 0 if none
    sites: bytes  # a bit for each domain that it links to
    bitmap: bytes  # a bit for each word and what follows it
    rest_words: int  # in the text beyond that
    rest: bytes  # those words fall into REST_PLACES, and each has a byte of its least hash


_LAYOUT = struct.Struct(
    f"<BHBI{4 * MAX_ANCHORS}s16s16s7I32s{1 << _BITMAP_BITS - 3}sH{REST_PLACES}s"
)
SIZE = _LAYOUT.size
_FIRST_SIZE = SIZE - 2 - REST_PLACES  # of version 1
# Their places in the bytes.
ANCHORS = slice(8, 8 + 4 * MAX_ANCHORS)
IDENTITY = slice(ANCHORS.stop, ANCHORS.stop + 16)
BITMAP = slice(_FIRST_SIZE - (1 << _BITMAP_BITS - 3), _FIRST_SIZE)


class Opening:
    """The cheap part of a fingerprint, which is enough to turn most mail away."""

    def __init__(self, message: Message) -> None:
        self.text = _own_text(message, _READ)
        self._shingles = _shingles(message, self.text[:_KEPT])
        self.identity = message.identity
        self.anchors = _anchors(message, self._shingles)  # near copies share at least one

    def bitmap(self) -> bytes:
        bits = np.zeros(1 << _BITMAP_BITS, np.bool_)
        bits[self._shingles >> _PLACE] = True
        return np.packbits(bits).tobytes()


def fingerprint(
    message: Message, findings: Sequence[str] = (), opening: Opening | None = None
) -> bytes:
    """SIZE bytes. `findings` are the names of the lookup results."""
    headers, opening = message.headers, opening or Opening(message)
    sites = {link.domain or link.url.partition(":")[0][:12].lower() for link in message.links}
    files = b"".join(sorted(a.digest for a in message.attachments))
    # Past a limit there may be links and parts that we did not see.
    sealed = (message.sender.domain, message.reply_to.domain, sorted(sites), sorted(message.limits))
    types = sorted(a.filename.rpartition(".")[2].lower() for a in message.attachments)
    through = next((headers[name] for name in _LIST_FIELDS if name in headers), "")
    parent = headers.get("in-reply-to", "")
    rest_words, rest = _rest(message, opening.text)
    found = Fingerprint(
        version=_VERSION,
        proof=_proof(findings),
        reply=bool(_REPLY.match(message.subject)) | bool(parent) << 1,
        size=len(message.text),
        anchors=np.array(opening.anchors, "<u4").tobytes(),
        identity=message.identity,
        seal=sha256(ascii((sealed, types)).encode() + files).digest(),
        author=_hash(message.sender.domain),
        mailing_list=_hash(through),
        parent=_hash(parent),
        subject=_hash(message.subject),
        topic=_topic(message),
        issue=_hash(" ".join(_ISSUE.findall(message.subject[:200].lower()))),
        attachments=crc32(files),
        sites=sum({site_bit(_hash(site)) for site in sites}).to_bytes(32),
        bitmap=opening.bitmap(),
        rest_words=rest_words,
        rest=rest,
    )
    return _LAYOUT.pack(*found)


def unpack(data: bytes) -> Fingerprint | None:
    """None for what a later version made."""
    if len(data) not in (SIZE, _FIRST_SIZE) or not 1 <= data[0] <= _VERSION:
        return None
    return Fingerprint._make(_LAYOUT.unpack(data.ljust(SIZE, b"\0")))


def identity_anchor(identity: bytes) -> int:
    return crc32(identity)


def site_bit(domain: int) -> int:
    return 1 << domain % 256


def _shingles(message: Message, text: bytes) -> NDArray[np.uint64]:
    """Those of the opening, which is `text`."""
    if message.links and len(text) < 20:  # the link is all that there is to go by
        text += message.links[0].url.partition("?")[0][:200].encode(errors="ignore")
    return _hashed(text)


def _rest(message: Message, start: bytes) -> tuple[int, bytes]:
    """How many distinct shingles follow the opening, and a byte of the least in each place."""
    text = start if len(message.text) <= _READ else _own_text(message, _READ_REST)
    if not (text := text[min(len(start), _KEPT) :]) or not len(shingles := _hashed(text)):
        return 0, b""
    shingles.sort()
    least = shingles.take(shingles.searchsorted(_REST_STARTS), mode="clip")
    sampled = ((least >> 32) % 255 + 1) * (least >> 58 == _REST_STARTS >> 58)
    distinct = int(np.count_nonzero(shingles[1:] != shingles[:-1])) + 1
    return distinct, sampled.astype(np.uint8).tobytes()


def _own_text(message: Message, length: int) -> bytes:
    """Without the greeting, quotes, link paths and the recipient's address."""
    text = message.text[:length].encode(errors="ignore")
    if greeting := _GREETING.match(text):
        text = text[greeting.end() :]
    if b">" in text:
        text = _QUOTE.sub(b"", b"\n" + text)
    if message.links:
        text = _LINK.sub(b"", text)
    if message.to:
        text = text.replace(message.to[0].address.encode(errors="ignore"), b"")
    return text


def _hashed(text: bytes) -> NDArray[np.uint64]:
    """A hash of the eight bytes from the start of each word."""
    text = b" %b        " % text.translate(_LETTERS, _DIGITS).rstrip()
    data = np.frombuffer(text, np.uint8, len(text) - 7)
    inside = data > _SPACE
    starts = inside[1:] > inside[:-1]
    if not text.isascii():
        starts |= data[1:] >= _WIDE
    runs: NDArray[np.uint64] = np.ndarray(starts.shape, "<u8", text, 1, (1,))
    return runs[starts.nonzero()[0]] * _GOLDEN


def _topic(message: Message) -> int:
    subject = message.subject[:200].lower().encode(errors="ignore")
    words = set(_SERIAL.sub(b"", subject).translate(_LETTERS).split()) - _CALENDAR
    if message.to:
        recipient = f"{message.to[0].name[:80]} {message.to[0].address[:80]}".lower()
        words.difference_update(recipient.encode(errors="ignore").translate(_LETTERS).split())
    return crc32(b" ".join(sorted(words)))


def _anchors(message: Message, shingles: NDArray[np.uint64]) -> list[int]:
    # The least hashes are a sample of the text that copies mostly agree on. One alone is often a
    # common phrase, so each two neighbours make an anchor.
    shingles.sort()
    least = [value for value, _ in islice(groupby(shingles.data[:24]), MAX_ANCHORS - 3)]
    found = [(a + 3 * b) >> 24 & 0xFFFFFFFF for a, b in pairwise(least)]
    found += (_hash(message.subject) or 1, identity_anchor(message.identity))
    if len(shingles) < _FEW_WORDS:
        found.append(_topic(message) or 1)
    if message.attachments:
        found.append(message.attachments[0].opening)
    return found


def _proof(findings: Sequence[str]) -> int:
    bits = sum({_PROOF.get(name, 0) for name in findings})
    checked = any(name.startswith(("spf:", "dkim:", "dmarc:")) for name in findings)
    return bits | UNPROVEN if checked and not bits & AUTHENTICATED else bits


def _hash(text: str) -> int:
    return crc32(text.encode(errors="ignore"))
