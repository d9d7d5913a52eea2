"""Put our X-Spam-* fields on a message.

Bytes in, bytes out. Arriving X-Spam and X-Spam-* fields are dropped, since a sender can forge
them; every other byte is kept, unless the subject is to be tagged. Never raises on bad mail. Our
fields are ASCII, folded and bounded, and hold no text from the mail.
"""

import io
import re
from base64 import b64encode
from collections.abc import Iterator, Sequence
from functools import lru_cache
from operator import attrgetter, sub
from typing import TypeAlias

import stringzilla

from spamfilter import __version__
from spamfilter.categories import in_ascii
from spamfilter.message.encoded_words import decode_field
from spamfilter.message.fields import empty_line
from spamfilter.message.limits import ParseState
from spamfilter.message.subject_tag import TAG_FIELD
from spamfilter.message.types import Message
from spamfilter.verdict import Hit, Verdict

# (name, value). A folded value has "\n\t" at each fold, which is also what a milter sends.
Fields: TypeAlias = tuple[tuple[str, str], ...]

WIDTH = 78  # RFC 5322 section 2.1.1
MAX_LINE = 998  # likewise
MAX_STARS = 50  # as in SpamAssassin
# With these our fields stay under 25 KB; Exim takes at most 32 KB of report from spamd.
MAX_TESTS = 60
MAX_NAME = 64
MAX_DESCRIPTION = 200

_BREAK = rb"(?:\r\n|\r|\n)"
# Space before the colon is obsolete syntax that readers still accept (RFC 5322 section 4.5).
_FIELD = rb"x-spam(?>-[^:\r\n]*+)?+(?>%b?[ \t])*+:[^\r\n]*+(?>%b[ \t][^\r\n]*+)*+" % (
    _BREAK,
    _BREAK,
)
_VERDICTS = rb"%b(?>%b%b)*+" % (_FIELD, _BREAK, _FIELD)
_AFTER_LF = re.compile(rb"\n%b%b?" % (_VERDICTS, _BREAK), re.IGNORECASE)
_AFTER_BARE_CR = re.compile(rb"\r%b" % _VERDICTS, re.IGNORECASE)
_FIELD_START = re.compile(rb"\n(?![ \t\r])")
_BLOCK = 1 << 18
_MBOX_LINE = re.compile(rb"From (?![ \t]*+:)[^\r\n]*+\r?\n")
_SUBJECT = re.compile(rb"(?<![^\r\n])(subject[ \t]*+:)[ \t]*+([^\r\n]*+)", re.IGNORECASE)
_NOT_IN_NAME = re.compile(r"[^A-Za-z0-9_.:-]")
_NOT_PRINTABLE = re.compile(r"[^ -~]")
# As many words as fit beside the widest points, or a piece of a word that does not.
_REPORT_ROOM = WIDTH - len("\t* -1000.0 ")
_REPORT_LINE = re.compile(rf"\S.{{0,{_REPORT_ROOM - 1}}}(?<! )(?= |$)|\S{{{_REPORT_ROOM}}}")
_name, _points = attrgetter("name"), attrgetter("points")


def verdict_fields(verdict: Verdict, host: str) -> Fields:
    """The fields that state `verdict`, in SpamAssassin's order and formats."""
    score = printed_score(verdict)
    status = (
        f"{'Yes' if verdict.spam else 'No'}, score={score} required={verdict.threshold:.1f} "
        f"tests={listed_names(verdict)} autolearn=no version={__version__}"
    )
    always = (
        ("X-Spam-Level", "*" * min(int(verdict.score), MAX_STARS)),
        ("X-Spam-Status", _fold(status, len("X-Spam-Status: "))),
        ("X-Spam-Score", score),
    )
    if not verdict.spam:
        return (_checker(host), *always)
    return (_checker(host), ("X-Spam-Flag", "YES"), *always, ("X-Spam-Report", report(verdict)))


@lru_cache(maxsize=1024)
def category_fields(categories: tuple[str, ...]) -> Fields:
    """X-Spam-Category, if there are any. It is folded only between two names."""
    lines: list[str] = []
    for path in map(in_ascii, categories):
        if lines and len(f"X-Spam-Category: {lines[-1]}, {path},") <= WIDTH:
            lines[-1] += f", {path}"
        else:
            lines.append(path)
    # Unfolded, a space gives the same text as one line, which is what sieve rules look at.
    return (("X-Spam-Category", ",\n ".join(lines)),) if lines else ()


def report(verdict: Verdict) -> str:
    """Each listed test with its points and description, after a fold."""
    return "".join(
        [
            _report_points(tenths) + _report_entry(hit.name, hit.description)
            for hit, tenths in _in_tenths(verdict)
        ]
    )


def spellings(tag: str) -> tuple[str, str]:
    """How `tag` is written before plain text, and before an encoded word."""
    if tag.isascii():
        return tag, tag
    # Readers drop the space between two encoded words, so there the tag must bring its own.
    plain, spaced = (
        f"=?utf-8?b?{b64encode(text.encode()).decode()}?=" for text in (tag, tag + " ")
    )
    return plain, spaced


def tagging(message: Message, tag: str) -> tuple[Fields, str]:
    """The fields to add for `tag`, which may be empty, and the text to put before the subject.

    The fields let the parser take the tag off again. A subject that has the tag gets no second one.
    """
    if message.tag:
        return ((TAG_FIELD, message.tag),), ""
    if not tag:
        return (), ""
    subject = dict(reversed(message.fields)).get(b"subject")
    written = spellings(tag)[bool(subject and subject.startswith(b"=?"))]
    if subject is None:
        return ((TAG_FIELD, f"subject={written}"), ("Subject", written)), ""
    if f"{decode_field(subject, '', ParseState())} ".startswith(f"{tag} "):
        return (), ""
    return ((TAG_FIELD, f"prefix={written}"),), written


def tag_subject(head: bytes, written: str) -> bytes:
    """`head` with `written` at the start of its first Subject."""

    def tagged(field: re.Match[bytes]) -> bytes:
        start, gap = b"%b %b" % (field[1], written.encode()), b" "
        if len(start) + len(field[2]) >= MAX_LINE:  # a mail server would break it anywhere
            gap = b"\r\n " if head.startswith(b"\r\n", field.end()) else b"\n "
        return start + gap + field[2]

    return _SUBJECT.sub(tagged, head, count=1)


def unscanned_fields(cause: str, host: str, reason: str = "unscanned") -> Fields:
    """The fields of a message that has no score. `cause` is one word of ours."""
    return (_checker(host), ("X-Spam-Status", f"No, {reason}={cause} version={__version__}"))


def printed_score(verdict: Verdict) -> str:
    """The score to one decimal. Ham never prints as high as the threshold: Exim compares them."""
    score = verdict.score
    if verdict.threshold - 0.2 < score < verdict.threshold:
        score = min(score, round(verdict.threshold, 1) - 0.1)
    return f"{score:z.1f}"


def listed_names(verdict: Verdict) -> str:
    """The names of the listed tests, sorted and joined by commas, or `none`."""
    return ",".join(sorted([_clean_name(hit.name) for hit in _listed(verdict.hits)])) or "none"


def printed_hits(verdict: Verdict) -> list[Hit]:
    """The listed tests, highest first, rounded to tenths that add up to the printed score."""
    return [
        Hit(hit.name, tenths / 10, hit.description, hit.excerpt)
        for hit, tenths in _in_tenths(verdict)
    ]


def stamp(raw: bytes, fields: Fields, subject_tag: str = "") -> bytes:
    """`raw` without arriving verdicts, and with `fields` on top in the mail's own line ends."""
    return b"".join(stamp_in_two(raw, fields, subject_tag))


def stamp_in_two(raw: bytes, fields: Fields, subject_tag: str) -> tuple[bytes, memoryview]:
    """`stamp`, as the new header and a view of the body, which can be large."""
    # Splice, because serialising a parsed message may refold its headers,
    # which breaks "simple" DKIM signatures (RFC 6376 section 3.4.1).
    end = empty_line(raw)[1]
    body = memoryview(raw)[end:]
    raw = without_verdicts(raw[:end])
    if subject_tag:
        raw = tag_subject(raw, subject_tag)
    mbox_line = _MBOX_LINE.match(raw)
    top = mbox_line.end() if mbox_line else 0
    text = "".join([f"{name}: {value}\n" for name, value in fields])
    if fields and raw.startswith((b" ", b"\t"), top):
        text += "\n"  # else the sender's line would continue our last field; Postfix does the same
    first_break = raw.find(b"\n", top)
    if first_break > top and raw[first_break - 1] == ord("\r"):
        text = text.replace("\n", "\r\n")
    return b"".join((raw[:top], text.encode("ascii"), raw[top:])), body


def without_verdicts(raw: bytes) -> bytes:
    """`raw` less whatever a later program could take for an X-Spam or X-Spam-* field.

    Readers disagree on where the header ends, so the most generous one counts: a line that is no
    field ends it for Postfix but not for Dovecot, and a bare CR becomes a line end when relayed.
    """
    if raw.startswith((b"\n", b"\r\n")):
        return raw
    end = empty_line(raw)[0]
    if end <= _BLOCK and not stringzilla.contains(raw[:end].lower(), b"x-spam"):
        return raw
    # Whole fields a block at a time, or a header of a million verdicts would fill the memory.
    kept, start, in_header_by_cr = io.BytesIO(), 0, True
    while start < end:
        next_field = _FIELD_START.search(raw, start + _BLOCK, end)
        head = raw[start : next_field.end() if next_field else end]
        start += len(head)
        if in_header_by_cr:
            # A reader that breaks lines at a bare CR also ends the header at an empty line so made.
            found = (stringzilla.find(head, b"\r\r"), stringzilla.find(head, b"\n\r"), len(head))
            cut = 0 if head.startswith(b"\r") else min(place for place in found if place >= 0)
            in_header_by_cr = cut == len(head)
            head = _AFTER_BARE_CR.sub(b"", head[:cut]) + head[cut:]
        kept.write(_AFTER_LF.sub(b"\n", b"\n" + head)[1:])
    kept.write(memoryview(raw)[end:])
    return kept.getvalue()


def _listed(hits: Sequence[Hit]) -> Sequence[Hit]:
    """At most MAX_TESTS: the lightest are merged into one, so that the points still add up."""
    if len(hits) <= MAX_TESTS:
        return hits
    ranked = sorted(hits, key=lambda hit: -abs(hit.points))
    rest = ranked[MAX_TESTS - 1 :]
    merged = Hit("OTHER_TESTS", sum(hit.points for hit in rest), f"{len(rest)} lighter tests")
    return [*ranked[: MAX_TESTS - 1], merged]


def _in_tenths(verdict: Verdict) -> Iterator[tuple[Hit, int]]:
    hits = sorted(_listed(verdict.hits), key=_name)
    hits.sort(key=_points, reverse=True)
    exact = [hit.points * 10 for hit in hits]
    tenths = list(map(round, exact))
    # What rounding lost goes to the tests that it moved most, so 2.5 points still print as 2.5.
    if lost := round(float(printed_score(verdict)) * 10) - sum(tenths):
        errors = list(map(sub, exact, tenths))
        for at in sorted(range(len(hits)), key=errors.__getitem__, reverse=lost > 0)[: abs(lost)]:
            tenths[at] += 1 if lost > 0 else -1
    return zip(hits, tenths, strict=True)


def _fold(value: str, column: int) -> str:
    """Breaks `value`, which starts at `column`, after commas and at spaces."""
    lines = []
    room = WIDTH - column
    while len(value) > room:
        cut = max(value.rfind(",", 0, room), value.rfind(" ", 0, room + 1)) + 1 or room
        lines.append(value[:cut].rstrip())
        value, room = value[cut:], WIDTH - 1
    return "\n\t".join([*lines, value])


@lru_cache(maxsize=8)
def _checker(host: str) -> tuple[str, str]:
    name = "X-Spam-Checker-Version"
    return name, _fold(f"spamfilter {__version__} on {_clean_name(host)}", len(name) + 2)


@lru_cache(maxsize=4096)
def _clean_name(name: str) -> str:
    return _NOT_IN_NAME.sub("_", name[:MAX_NAME])


@lru_cache(maxsize=4096)
def _report_entry(name: str, description: str) -> str:
    words = _NOT_PRINTABLE.sub("?", " ".join(description.split())[:MAX_DESCRIPTION])
    return "\n\t*      ".join(_REPORT_LINE.findall(f"{_clean_name(name)} {words}"))


@lru_cache(maxsize=1024)
def _report_points(tenths: int) -> str:
    return f"\n\t* {tenths / 10:4.1f} "
