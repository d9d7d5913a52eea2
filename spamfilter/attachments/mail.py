"""Messages that are attached as files, Outlook's winmail.dat (TNEF), and invitations."""

import re

import compressed_rtf
from tnefparse import TNEF

from spamfilter.attachments.contents import MAX_FILES, Contents
from spamfilter.message.charsets import as_utf8
from spamfilter.message.decoding import decode_base64, decode_body
from spamfilter.message.fields import with_lf
from spamfilter.message.limits import ParseState
from spamfilter.message.opened import files_of
from spamfilter.message.parse import parse
from spamfilter.message.quotes import recipients_in

# RFC 5545 section 3.1: a name, parameters in which a colon is quoted, and a value.
_PROPERTY = re.compile(
    r'^(SUMMARY|DESCRIPTION|LOCATION|COMMENT|X-ALT-DESC|URL|ATTACH)((?:;(?>[^":\n]|"[^"\n]*+")*+)?):(.*)',
    re.I | re.M,
)
_FOLD = re.compile(rb"\n[ \t]")
_ESCAPE = re.compile(r"\\(.)")
_FILE_NAME = re.compile(r'FILENAME="?([^";]*)', re.I)
_MARKUP = re.compile(r"<(?:a\s|br|p>|b>|div|html)", re.I)
_MAX_PROPERTIES = 200
_MAX_COMPRESSED = 100_000  # bytes of RTF; the library unpacks about a megabyte a second


def read_mail(data: bytes, found: Contents) -> None:
    message = parse(data)
    if message.hops or "message-id" in message.headers:
        found.add_sign("sent_mail", " ".join(recipients_in(data[:20_000].decode(errors="replace"))))
    found.add_text(f"{message.subject}\n{message.text}")
    found.links.update(dict.fromkeys([(x.url, x.text, x.source) for x in message.links if x.host]))
    for file in files_of(message)[:MAX_FILES]:
        content = decode_body(file.encoded, file.encoding, ParseState())
        found.open(content, file.filename, file.content_type)


def read_tnef(data: bytes, found: Contents) -> None:
    message = TNEF(data, do_checksum=False)
    if page := message.htmlbody:
        found.open(
            page if isinstance(page, bytes) else b"\xef\xbb\xbf" + page.encode(), kind="html"
        )
    elif text := message.body:
        found.add_text(
            as_utf8(text, "", ParseState()).decode() if isinstance(text, bytes) else text
        )
    elif message._rtfbody:
        read_compressed_rtf(message._rtfbody, found)
    for file in message.attachments[:MAX_FILES]:
        try:
            name = file.long_filename()
        except UnicodeError:
            name = file._name
        found.open(file.data, name.decode("cp1252", "replace") if isinstance(name, bytes) else name)


def read_compressed_rtf(data: bytes, found: Contents) -> None:
    if len(data) > _MAX_COMPRESSED:
        found.unread = "large"
    else:  # tnefparse strips the final zeros
        found.open(compressed_rtf.decompress(data + bytes(4)), kind="rtf")


def read_calendar(data: bytes, found: Contents) -> None:
    # Unfolded first, since a line may be folded within a character.
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        data = as_utf8(data, "", ParseState())
    source = as_utf8(_FOLD.sub(b"", with_lf(data)), "", ParseState()).decode()
    for name, parameters, value in [*dict.fromkeys(_PROPERTY.findall(source))][:_MAX_PROPERTIES]:
        if name.upper() == "ATTACH" and "BASE64" in parameters.upper():
            file_name = _FILE_NAME.search(parameters)
            content = decode_base64(value.encode(), ParseState())
            found.open(content, file_name[1] if file_name else "")
        elif name.upper() in ("URL", "ATTACH"):
            found.add_link(value)
        else:
            text = _ESCAPE.sub(lambda it: "\n" if it[1] in "nN" else it[1], value)
            if _MARKUP.search(text):
                found.open(text.encode(), kind="html")
            else:
                found.add_text(text)
