"""Compound files: Word, Excel and PowerPoint before 2007, Outlook's .msg, and embedded objects."""

import io
import re
import struct
from collections.abc import Iterator

import olefile

from spamfilter.attachments.contents import MAX_TEXT, Contents, Unreadable
from spamfilter.attachments.mail import read_compressed_rtf
from spamfilter.attachments.office import read_fields
from spamfilter.message.quotes import recipients_in

_WIDE_URL = re.compile(rb"h\0t\0t\0p\0(?:s\0)?:\0/\0/\0(?>[!#-~]\0){4,2000}+")
_PICTURE = re.compile(rb"\x89PNG\r\n|\xff\xd8\xff[\xe0\xe1]\0")
_MAX_PICTURES = 5
_FIELD = re.compile("\x13([^\x13-\x15]*+)")
_WORD_MARKS = {code: "\n" if code in (7, 11, 12, 13) else " " for code in range(32)}
# [MS-OXMSG] 2.1.3: a property's number and type. These are the subject, the plain body, the HTML,
# the RTF and an attachment.
_PROPERTY = re.compile(r"(.*)__substg1\.0_(0037|1000|1013|1009|3701)(001f|001e|0102)")


def read_ole(data: bytes, found: Contents) -> None:
    with olefile.OleFileIO(io.BytesIO(data)) as file:
        names = ["/".join(path).lower() for path in file.listdir()]

        def stream(name: str) -> bytes:
            return bytes(file.openstream(name).read()) if name in names else b""

        if "encryptedpackage" in names or "encryptedsummary" in names:
            raise Unreadable("encrypted")
        if any(name.endswith("vba/dir") for name in names):
            found.add_sign("macro")
        if header := stream("__substg1.0_007d001f"):  # the one with which it was delivered
            recipients = recipients_in(header.decode("utf-16-le", "replace"))
            found.add_sign("sent_mail", " ".join(recipients))
        if word := stream("worddocument"):
            _word(word, stream("1table" if word[11] & 2 else "0table"), found)
        if book := stream("workbook"):
            _excel(book, found)
        if slides := stream("powerpoint document"):
            found.add_text("\n".join(_slides(slides)))
        if package := stream("\x01ole10native"):  # a file that a click on its icon opens
            name = package[6:300].partition(b"\0")[0].decode("cp1252", "replace")
            found.open(b"", name)
        for content in (word, book, slides, stream("data"), stream("pictures")):
            for url in _WIDE_URL.findall(content):
                if not url.startswith("http://schemas.".encode("utf-16-le")):
                    found.add_link(url.decode("utf-16-le"))
            for _, picture in zip(range(_MAX_PICTURES), _PICTURE.finditer(content), strict=False):
                unread = found.unread  # it may lie in pieces, which is no damage
                found.open(content[picture.start() :])
                found.unread = unread
        for match in filter(None, map(_PROPERTY.fullmatch, names)):
            name = stream(f"{match[1]}__substg1.0_3707001f").decode("utf-16-le", "replace")
            _property(match[2], match[3], stream(match[0]), name.rstrip("\0"), found)


def _property(number: str, kind: str, value: bytes, name: str, found: Contents) -> None:
    if number == "3701":
        found.open(value, name)
    elif number == "1013":
        found.open(value, kind="html")
    elif number == "1009":
        read_compressed_rtf(value, found)
    else:
        found.add_text(value.decode("utf-16-le" if kind == "001f" else "cp1252", "replace"))


def _word(document: bytes, table: bytes, found: Contents) -> None:
    """[MS-DOC] 2.4.1: the text lies in pieces, each of one or of two bytes to a character."""
    if document[11] & 1:
        raise Unreadable("encrypted")
    if not table:  # Word 95 has it in one piece
        start, end = struct.unpack_from("<II", document, 0x18)
        found.add_text(document[start:end].decode("cp1252", "replace").translate(_WORD_MARKS))
        return
    (at,) = struct.unpack_from("<I", document, 0x1A2)
    while table[at] == 1:
        at += 3 + struct.unpack_from("<H", table, at + 1)[0]
    count = (struct.unpack_from("<I", table, at + 1)[0] - 4) // 12
    places = struct.unpack_from(f"<{count + 1}I", table, at + 5)
    text = ""
    for number in range(count):
        (start,) = struct.unpack_from("<2xI", table, at + 9 + 4 * count + 8 * number)
        size = min(places[number + 1] - places[number], 5 * MAX_TEXT)
        if start & 1 << 30:
            start = (start ^ 1 << 30) // 2
            text += document[start : start + size].decode("cp1252", "replace")
        else:
            text += document[start : start + 2 * size].decode("utf-16-le", "replace")
        if len(text) > 5 * MAX_TEXT:
            break
    read_fields(" ".join(_FIELD.findall(text)), found)
    found.add_text(_FIELD.sub("", text).translate(_WORD_MARKS))


def _excel(book: bytes, found: Contents) -> None:
    """[MS-XLS] 2.1.4: the records before the first sheet, which hold all the cells' strings."""
    at, last, strings = 0, 0, []
    while at + 4 <= len(book) and last != 0x0A:  # EOF
        kind, size = struct.unpack_from("<HH", book, at)
        record, at = book[at + 4 : at + 4 + size], at + 4 + size
        last = last if kind == 0x3C else kind  # Continue
        if kind == 0x2F:  # FilePass
            raise Unreadable("encrypted")
        if kind == 0x85 and record[5] == 1:  # BoundSheet8, of a macro sheet
            found.add_sign("macro")
        if last == 0xFC:  # SST
            strings.append(record)
    found.add_text("\n".join(_shared_strings(strings[:20])))


def _shared_strings(records: list[bytes]) -> Iterator[str]:
    """[MS-XLS] 2.5.293. A string that runs on into the next record states its width again there."""
    rest = map(io.BytesIO, records)
    record = next(rest, io.BytesIO())
    skipped = 8
    while True:
        skipped -= len(record.read(skipped))
        while len(head := record.read(3)) < 3:
            if not (following := next(rest, None)):
                return
            record = following
            skipped -= len(record.read(skipped))
        count, flags = struct.unpack("<HB", head)
        skipped = 4 * int.from_bytes(record.read(2 if flags & 8 else 0), "little")
        skipped += int.from_bytes(record.read(4 if flags & 4 else 0), "little")
        text = ""
        while True:
            width = 2 if flags & 1 else 1
            piece = record.read(count * width)
            text += piece.decode("utf-16-le" if width == 2 else "latin-1", "replace")
            count -= len(piece) // width
            if not count or not (following := next(rest, None)):
                break
            record, flags = following, int.from_bytes(following.read(1))
        yield text


def _slides(document: bytes) -> Iterator[str]:
    """[MS-PPT] 2.3.1: the text atoms, but for those of the master slides and the notes."""
    at = 0
    while at + 8 <= len(document):
        version, kind, size = struct.unpack_from("<HHI", document, at)
        at += 8
        if kind in (0x0FA0, 0x0FA8):
            yield document[at : at + size].decode(
                "utf-16-le" if kind == 0x0FA0 else "latin-1", "replace"
            )
        if version & 15 != 15 or kind in (0x03F8, 0x03F0):
            at += size
