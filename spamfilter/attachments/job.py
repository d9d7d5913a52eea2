"""What runs in the helper process. No other process imports this module or the libraries."""

import codecs
import encodings.aliases
from collections.abc import Callable
from contextlib import suppress

from msgspec import msgpack

from spamfilter.attachments import mail, office, ole, pages, pdf, pictures
from spamfilter.attachments.contents import Contents, Reader, Request
from spamfilter.message import parse
from spamfilter.message.decoding import decode_body
from spamfilter.message.file_types import PICTURES
from spamfilter.message.limits import ParseState

READERS: dict[str, Reader] = {
    **dict.fromkeys(PICTURES, pictures.read_picture),
    "pdf": pdf.read_pdf,
    "html": pages.read_page,
    "svg": pages.read_svg,
    "zip": office.read_zip,
    "gzip": office.read_gzip,
    "rtf": office.read_rtf,
    "ole": ole.read_ole,
    "mail": mail.read_mail,
    "tnef": mail.read_tnef,
    "calendar": mail.read_calendar,
}


def start() -> Callable[[bytes], bytes]:
    parse.preload()
    for codec in ("utf-8-sig", "raw-unicode-escape", "cp874", *encodings.aliases.aliases.values()):
        with suppress(LookupError):  # some are for Windows only
            codecs.lookup(codec)
    return answer


def answer(packed: bytes) -> bytes:
    file, found = msgpack.decode(packed, type=Request), Contents(READERS)
    data = decode_body(file.encoded, file.encoding, ParseState())
    found.open(data, file.name, file.content_type)
    return msgpack.encode(found.reply())
