"""Split a header into its fields, and a MIME field into its parameters. Line ends are LF."""

import re
from collections.abc import Mapping
from io import BytesIO, IncrementalNewlineDecoder
from itertools import islice
from urllib.parse import unquote_to_bytes

import stringzilla

from spamfilter.message.charsets import decode_text
from spamfilter.message.encoded_words import decode_field
from spamfilter.message.limits import ParseState

Fields = list[tuple[bytes, bytes]]

# Postfix cuts one field at 100 KiB. The largest header in the public corpora has under 200 fields.
MAX_HEADER_BYTES = 256 * 1024
MAX_FIELDS = 1000
# Past those limits, this much at each end of the header is still searched for the key fields.
_RESCUE_BYTES = 1024 * 1024
# A file name of 255 characters, each percent-encoded in three bytes, takes about 40 sections.
_MAX_PARAMETERS = 64
_MAX_PARAMETER_BYTES = 8192
_SLICE = 256 * 1024  # line ends are changed in slices, so that large mail is copied only once

_LF = ord("\n")
_VALUE = rb"[ \t]*+:[ \t]*+(?>\n[ \t]++)*+(.*+(?>\n[ \t].*+)*+)"
# A line that is no field matches too, with an empty name.
_LINE = re.compile(rb"([!-9;-~]{1,200}+)" + _VALUE + rb"\n?|.++\n?")
_KEY_FIELD = re.compile(
    rb"\n(from|to|subject|date|message-id|reply-to|content-(?:type|transfer-encoding))" + _VALUE,
    re.I,
)
_NOT_A_FIELD = re.compile(rb"^(?![!-9;-~]{1,200}+[ \t]*+:|[ \t])", re.M)
_MBOX_LINE = re.compile(rb"(?:\xef\xbb\xbf)?(?:>?From (?![ \t]*:)[^\r\n]{0,998}(?:\r\n?|\n))?")
_PARAMETER = re.compile(
    rb"""[;\s]([\w.-]++)(?:\*(\d{1,3}))?(\*)?\s*+=\s*+
    (?:"((?>[^"\\]++|\\.)*+)"?|((?>[^;\s]++|[ \t]++(?![\w*.-]++=|\())*+))""",
    re.X | re.S,
)
_QUOTED_PAIR = re.compile(rb'\\(["\\])')


def without_mbox_line(raw: bytes) -> bytes:
    """The message without the `From ` line or byte order mark that a file may start with."""
    found = _MBOX_LINE.match(raw)
    return raw[found.end() :] if found else raw


def with_lf(raw: bytes) -> bytes:
    """Every CRLF and bare CR as LF, since relays and mail stores rewrite all three."""
    data = raw.replace(b"\r", b"")  # in a fifth of the time that replacing each pair takes
    if data is raw or len(raw) - len(data) == stringzilla.count(raw, b"\r\n"):
        return data
    del data  # a bare CR was lost
    lines = IncrementalNewlineDecoder(None, translate=True)
    result = BytesIO()
    for at in range(0, len(raw), _SLICE):
        last = at + _SLICE >= len(raw)
        result.write(lines.decode(raw[at : at + _SLICE].decode("latin-1"), last).encode("latin-1"))
    return result.getvalue()


def body_end(data: bytes, start: int) -> int:
    """Where the body ends, before the line ends that SMTP and mbox files add or drop."""
    tail = data[max(start, len(data) - 256) :]
    return len(data) - len(tail) + len(tail.rstrip(b"\n"))


def empty_line(raw: bytes) -> tuple[int, int]:
    """Where the first empty line after another line starts and ends, whether LF or CRLF ends them.

    Without one, the end of `raw` twice.
    """
    crlf = stringzilla.find(raw, b"\n\r\n") + 1
    if lf := stringzilla.find(raw, b"\n\n", 0, crlf or len(raw)) + 1:
        return lf, lf + 1
    return (crlf, crlf + 2) if crlf else (len(raw), len(raw))


def split_header(data: bytes, start: int, end: int, notes: ParseState) -> tuple[Fields, int]:
    """The fields of the entity at data[start:end], and where its body starts."""
    if start < end and data[start] == _LF:
        return [], start + 1
    stop = stringzilla.find(data, b"\n\n", start, end)
    stop, body = (end, end) if stop < 0 else (stop, stop + 2)
    read = min(stop, start + MAX_HEADER_BYTES)
    lines = _LINE.findall(data, start, read)
    too_long = read < stop or len(lines) > MAX_FIELDS
    del lines[MAX_FIELDS:]
    fields = [(name.lower(), value) for name, value in lines if name]
    if len(fields) < len(lines):
        notes.defects.add("bad_header_line")
        stray = _NOT_A_FIELD.search(data, start, read)
        text = start if data[start] in b" \t" and not fields else stray.start() if stray else read
        # Mail programs read on past a stray line, so it must not hide the fields below it.
        if not _KEY_FIELD.search(data, text, read):
            return fields[: [name for name, _ in lines].index(b"")], text
    if too_long:
        notes.limits.add("headers")
        fields += _key_fields(data, start, stop, {name for name, _ in fields})
    return fields, body


def _key_fields(data: bytes, start: int, stop: int, known: set[bytes]) -> Fields:
    middle = min(stop, start + _RESCUE_BYTES)
    found = _KEY_FIELD.findall(data, start, middle)
    found += _KEY_FIELD.findall(data, max(middle, stop - _RESCUE_BYTES), stop)
    first = {name.lower(): value for name, value in reversed(found)}
    return [(name, value[:MAX_HEADER_BYTES]) for name, value in first.items() if name not in known]


def parameters(value: bytes) -> dict[bytes, bytes]:
    """The parameters of a MIME field. RFC 2231 sections are joined, and turned into UTF-8."""
    plain: dict[bytes, bytes] = {}
    sections: dict[bytes, dict[int, tuple[bytes, bytes]]] = {}
    for found in islice(_PARAMETER.finditer(value, 0, _MAX_PARAMETER_BYTES), _MAX_PARAMETERS):
        name, number, escaped, quoted, token = found.groups(b"")
        text = quoted.replace(b"\n", b"") or token.rstrip()
        if b"\\" in quoted:
            text = _QUOTED_PAIR.sub(rb"\1", text)
        if number or escaped:
            sections.setdefault(name.lower(), {}).setdefault(int(number or 0), (escaped, text))
        else:
            plain.setdefault(name.lower(), text)
    for name, numbered in sections.items():
        plain[name] = _joined([numbered[number] for number in sorted(numbered)])
    return plain


def _joined(sections: list[tuple[bytes, bytes]]) -> bytes:
    charset = b""
    escaped, text = sections[0]
    if escaped and text.count(b"'") >= 2:
        charset, _language, text = text.split(b"'", 2)
        sections[0] = escaped, text
    data = b"".join(unquote_to_bytes(text) if escaped else text for escaped, text in sections)
    return decode_text(data, charset.decode("latin-1"), ParseState()).encode() if charset else data


def file_name(disposition: bytes, of_type: Mapping[bytes, bytes], notes: ParseState) -> str:
    """The name that a mail program would save a part under, or ""."""
    name = parameters(disposition).get(b"filename") or of_type.get(b"name")
    return decode_field(name, "", notes) if name else ""
