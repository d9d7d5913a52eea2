"""A bounce, taken apart into the mail system's notice and the message that it returns."""

import re

from msgspec import structs

from spamfilter.message.decoding import decode_body
from spamfilter.message.fields import with_lf
from spamfilter.message.limits import ParseState
from spamfilter.message.parse import parse
from spamfilter.message.types import Message

_SEARCHED = 200_000  # bytes. A notice that lists a thousand recipients is shorter
_LINES = rb"(?:[^\n]{1,998}+\n){0,12}?"
_PART = re.compile(
    rb"(\n--[^\n]{1,200}+)\n(" + _LINES + rb"content-type:\s{0,9}+"
    rb"(?:message/(?:rfc822|global)(?:-headers)?|text/rfc822-headers)(?![\w-])"
    rb"[^\n]*+\n" + _LINES + rb")\n",
    re.I,
)
_ENCODING = re.compile(rb"content-transfer-encoding:\s*+([\w-]++)", re.I)
# Exim and qmail put a copy into the text.
_COPY = re.compile(rb"\n\n(?=(?:return-path|received|dkim-signature):)", re.I)


def split(bounce: Message) -> tuple[Message, Message | None]:
    """The notice, with all that follows the returned message, and that message if there is one."""
    data = with_lf(bounce.raw)
    body = data.find(b"\n\n") + 1
    if part := _PART.search(data, body, body + _SEARCHED):
        end = data.find(part[1].rstrip(), part.end() - 1)
        end = len(data) if end < 0 else end
        named = _ENCODING.search(part[2])
        encoding = named[1].lower().decode() if named else ""
        returned = decode_body(data[part.end() : end], encoding, ParseState())
        return parse(data[: part.start()] + data[end:]), _as_written(returned)
    if len(bounce.parts) == 1 and (copy := _COPY.search(data, body, body + _SEARCHED)):
        return parse(data[: copy.start()]), _as_written(data[copy.end() :])
    return bounce, None


def _as_written(raw: bytes) -> Message:
    """Without an `arrival`: its first hop may be a user's laptop, which would look like a bot."""
    return structs.replace(parse(raw.lstrip(b"\n")), arrival=None)
