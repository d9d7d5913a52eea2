"""Requests and replies of the spamd protocol, as bytes. No I/O.

Clients match the reply's spelling exactly: given `Content-Length`, spamc passes mail unfiltered.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from spamfilter import __version__, headers
from spamfilter.facts import Envelope
from spamfilter.net.decompress import BadlyCompressed, inflate
from spamfilter.outcome import ScanOutcome
from spamfilter.store import voting
from spamfilter.training.service import Order

# The codes of sysexits.h.
DATAERR, SOFTWARE, TEMPFAIL, PROTOCOL, NOPERM = 65, 70, 75, 76, 77
MAX_HEAD = 8192  # a real one is about 100 bytes
PONG = b"SPAMD/1.5 0 PONG\r\n"
_OK = "SPAMD/1.1 0 EX_OK\r\n"

_FIRST_LINE = re.compile(
    rb"(CHECK|SYMBOLS|REPORT|REPORT_IFSPAM|PROCESS|HEADERS|TELL|PING|SKIP) "
    rb"SPAMC/1\.([0-9]{1,3})[ \t]*\r?\n"
)
_FIELDS = re.compile(rb"(?>[!-9;-~]++:[^\n]*+\n)*+")
_LENGTH = re.compile(r"[0-9]{1,18}")
# Exim puts these above its own Received field, so no sender can have written them.
_EXIM = re.compile(
    rb"From [^\n]*+\n(?:X-Envelope-From: <([^\n]*)>\n)?X-Envelope-To: ([^\n]{0,1000000}+)\n"
)
_UNCHANGED = (voting.VoteOutcome.KNOWN, voting.VoteOutcome.UNKNOWN)


class Refusal(Exception):
    """`reply` is one line. After an empty one, spamc would take a failed TELL for a success."""

    def __init__(self, code: int, cause: str) -> None:
        super().__init__(cause)
        line = f"SPAMD/1.0 {code} {' '.join(cause.split())[:200]}\r\n"
        self.reply = line.encode("ascii", "replace")


class Request(NamedTuple):
    verb: str
    minor_version: int
    fields: Mapping[str, str]  # by names in lower case
    size: int  # of the head
    length: int | None = None  # of the body. Without one, the body ends with the client's input.
    compressed: bool = False


def read_head(data: bytes) -> Request | None:
    """The request that `data` starts with, or None if more must come. Raises Refusal."""
    request = _read_head(data[:MAX_HEAD])
    if not request and len(data) >= MAX_HEAD:
        raise Refusal(PROTOCOL, f"The request's header is longer than {MAX_HEAD} bytes")
    return request


def _read_head(data: bytes) -> Request | None:
    if not (first := _FIRST_LINE.match(data)):
        if b"\n" in data:
            raise Refusal(PROTOCOL, "Bad header line: expected a verb and SPAMC/1.x")
        return None
    verb, version = first[1].decode(), int(first[2])
    if verb in ("PING", "SKIP"):  # monitors send the first line alone
        return Request(verb, version, {}, first.end())
    lines = _FIELDS.match(data, first.end())
    assert lines
    end = data.find(b"\n", lines.end()) + 1
    if not end:
        return None
    if data[lines.end() : end] not in (b"\r\n", b"\n"):
        raise Refusal(PROTOCOL, "Bad header line: expected NAME: VALUE or an empty line")
    pairs = [line.partition(":") for line in lines[0].decode(errors="replace").split("\n")[:-1]]
    fields = {name.lower(): value.strip() for name, _, value in pairs}
    length, compress = fields.get("content-length"), fields.get("compress")
    if length is not None and not _LENGTH.fullmatch(length):
        raise Refusal(PROTOCOL, "Bad header line: Content-length is not a number")
    if compress is not None and compress.lower() != "zlib":
        raise Refusal(PROTOCOL, "Bad header line: the only compression is zlib")
    return Request(verb, version, fields, end, int(length) if length else None, bool(compress))


def too_large(limit: int) -> Refusal:
    return Refusal(DATAERR, f"The message is larger than {limit} bytes")


def inflated(body: bytes, limit: int) -> bytes:
    """Raises Refusal."""
    try:
        raw = inflate(body, limit)
    except BadlyCompressed as error:
        raise Refusal(DATAERR, str(error).capitalize()) from None
    if raw is None:
        raise too_large(limit)
    return raw


def envelope(request: Request, raw: bytes, user: str) -> Envelope:
    """Exim's sender and recipients, or else `user`, the address of the `User` if it is known."""
    if request.minor_version < 3 and (exim := _EXIM.match(raw)):
        sender, recipients = (part.decode(errors="replace") for part in exim.groups(b""))
        return Envelope(sender, tuple(recipients.split(", ")))
    return Envelope(recipients=(user,) if user else ())


def scan_reply(request: Request, outcome: ScanOutcome) -> tuple[bytes, bytes]:
    """The head and the body of the reply to a scan."""
    verdict, verb = outcome.verdict, request.verb
    spam = bool(verdict and verdict.spam)
    if verb == "PROCESS":
        body = outcome.stamped
    elif verb == "HEADERS":
        body = _header_for_spamc(outcome)
    elif verb == "SYMBOLS":
        body = headers.listed_names(verdict).encode() if verdict and verdict.hits else b""
    elif verb == "REPORT" or (verb == "REPORT_IFSPAM" and spam):
        body = _report(outcome).encode()
    else:
        body = b""
    # Exim speaks 1.2, and needs Spam straight after the status line. spamc needs the length.
    has_length = verb in ("PROCESS", "HEADERS") or (verb != "CHECK" and request.minor_version >= 3)
    length = f"Content-length: {len(body)}\r\n" if has_length else ""
    word = ("Yes" if spam else "No") if verb == "REPORT_IFSPAM" else str(spam)
    score = headers.printed_score(verdict) if verdict else "0.0"
    return f"{_OK}{length}Spam: {word} ; {score} / {outcome.threshold:.1f}\r\n\r\n".encode(), body


def _header_for_spamc(outcome: ScanOutcome) -> bytes:
    """spamc appends what follows the first LF LF or CRLF CRLF of its own copy.

    `empty_line` also stops at LF CRLF, which would lose the bytes from there to spamc's cut.
    """
    raw = outcome.raw
    ends = [at + len(gap) for gap in (b"\n\n", b"\r\n\r\n") if (at := raw.find(gap)) >= 0]
    return headers.stamp(raw[: min(ends, default=len(raw))], outcome.fields, outcome.subject_tag)


def _report(outcome: ScanOutcome) -> str:
    verdict = outcome.verdict
    if not verdict:
        return f"spamfilter {__version__} could not scan this message.\n"
    return (
        f"Content analysis details: ({headers.printed_score(verdict)} points, "
        f"{verdict.threshold:.1f} required){headers.report(verdict)}\n"
    ).replace("\n\t", "\n")


def tell_action(request: Request) -> Order | None:
    """What a TELL asks of this filter. None if it is only about reporting to others."""
    learn, forget = ("local" in request.fields.get(name, "").lower() for name in ("set", "remove"))
    if learn and forget:
        raise Refusal(PROTOCOL, "Unable to set local and remove local in the same operation")
    if not learn:
        return "forget" if forget else None
    label = request.fields.get("message-class", "").lower()
    if label not in ("ham", "spam"):
        raise Refusal(PROTOCOL, "Bad header line: Message-class must be spam or ham")
    return "spam" if label == "spam" else "ham"


def tell_reply(order: Order | None, outcome: voting.VoteOutcome) -> bytes:
    done = "DidRemove: local\r\n" if order == "forget" else "DidSet: local\r\n"
    return f"{_OK}{'' if outcome in _UNCHANGED else done}\r\n".encode()
