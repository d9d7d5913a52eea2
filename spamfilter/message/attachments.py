"""Describe attachments from their two ends, and tell which hold text. Nothing is unpacked."""

import re
import string
import struct
from hashlib import sha256
from zlib import crc32

import stringzilla
from msgspec.structs import replace

from spamfilter.message.decoding import decode_body
from spamfilter.message.fields import file_name
from spamfilter.message.limits import ParseState
from spamfilter.message.mime import Leaf
from spamfilter.message.types import Attachment

START_BYTES = 256
MAX_MEMBERS = 200
# A zip lists its members at its end, in about 100 bytes each, before a comment of up to 64 KiB.
_DIRECTORY_BYTES = 256 * 1024
MAX_ZIPS = 20
# From the central file header (PKWARE APPNOTE 4.3.12): flags, and the three lengths.
_ENTRY = struct.Struct("<8xH18xHHH12x")
_DIRECTORY_SIZE = struct.Struct("<12xI6x")  # from the end record (4.3.16)
_TEXT_NAME = re.compile(r"(?:\.(?:te?xt|([sx]?html?))|\A[^.]*+)\Z", re.I)
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a]")


def attached_texts(leaves: list[Leaf]) -> list[Leaf]:
    """Those that hold text by their type, or by their name, which decides what opens them."""
    texts = []
    for leaf in leaves:
        if leaf.textual and leaf.attached:
            texts.append(leaf)
        elif not leaf.textual and leaf.part.content_type.startswith(("application/", "text/")):
            disposition = leaf.fields.get(b"content-disposition", b"")
            if name := _TEXT_NAME.search(
                file_name(disposition, leaf.parameters, ParseState())[-255:]
            ):
                part = replace(leaf.part, content_type="text/html" if name[1] else "text/plain")
                untyped = leaf.part.content_type == "application/octet-stream"
                if name[0].startswith(".") or (untyped and _starts_as_text(leaf)):
                    texts.append(replace(leaf, part=part))
    return texts


def _starts_as_text(leaf: Leaf) -> bool:
    start = leaf.data[leaf.start : min(leaf.start + 1000, leaf.end)]
    data = decode_body(start, leaf.part.encoding, ParseState())
    return b" " in data and not _BINARY.search(data)


def describe_all(leaves: list[Leaf], notes: ParseState) -> tuple[Attachment, ...]:
    attachments = []
    zips = 0
    for leaf in leaves:
        disposition = leaf.fields.get(b"content-disposition", b"")
        if leaf.textual and not disposition and b"name" not in leaf.parameters:
            continue
        name = file_name(disposition, leaf.parameters, notes)
        if name or leaf.attached or not leaf.textual:
            attachments.append(_describe(leaf, name, zips < MAX_ZIPS, notes))
            zips += attachments[-1].start.startswith(b"PK")
    return tuple(attachments)


def _describe(leaf: Leaf, filename: str, list_members: bool, notes: ParseState) -> Attachment:
    part = leaf.part
    encoded = memoryview(leaf.data)[leaf.start : leaf.end]
    start = decoded_start(encoded, part.encoding, 3 * START_BYTES)
    members: tuple[str, ...] = ()
    encrypted = False
    if start.startswith(b"PK\x03\x04"):
        if list_members:
            members, encrypted = _members(_ending(encoded, part.encoding), notes)
        else:
            notes.limits.add("many_zip_members")
    return Attachment(
        filename,
        part.content_type,
        not leaf.attached,
        part.size,
        start[:START_BYTES],
        members,
        encrypted,
        *_sums(encoded),
        encoded,
        part.encoding,
    )


def of_inline_data(data: bytes) -> Attachment:
    """The file in a data: address, given its base64."""
    size, view = len(data) * 3 // 4, memoryview(data)
    return Attachment("", "", True, size, b"", (), False, *_sums(view), view, "base64")


def decoded_start(encoded: memoryview, encoding: str, length: int) -> bytes:
    """What the first `length` bytes of a body stand for."""
    return decode_body(bytes(encoded[:8192]).lstrip()[:length], encoding, ParseState())


def _sums(encoded: memoryview) -> tuple[bytes, int]:
    """These are in stored fingerprints."""
    stripped = stringzilla.Str(encoded).strip(string.whitespace)
    return sha256(stripped).digest(), crc32(bytes(encoded[:4000]).strip())


def _ending(encoded: memoryview, encoding: str) -> bytes:
    tail = bytes(encoded[-_DIRECTORY_BYTES:])
    if encoding == "base64" and len(tail) < len(encoded):
        tail = tail.translate(None, b" \t\n")
        tail = tail[len(tail) % 4 :]  # counted from the end, where a group of four ends
    return decode_body(tail, encoding, ParseState())


def _members(ending: bytes, notes: ParseState) -> tuple[tuple[str, ...], bool]:
    """The names in a zip's directory, and whether any member needs a password."""
    end = ending.rfind(b"PK\x05\x06")
    if end < 0 or end + _DIRECTORY_SIZE.size > len(ending):
        notes.defects.add("bad_zip")
        return (), False
    (size,) = _DIRECTORY_SIZE.unpack_from(ending, end)
    zip64 = ending.rfind(b"PK\x06\x06", max(end - 100, 0), end)
    at = (end if zip64 < 0 else zip64) - size
    if at < 0:
        notes.limits.add("many_zip_members")
    names: list[str] = []
    encrypted = False
    while 0 <= (at := ending.find(b"PK\x01\x02", max(at, 0))) <= end - _ENTRY.size:
        if len(names) == MAX_MEMBERS:
            notes.limits.add("many_zip_members")
            break
        flags, name, extra, comment = _ENTRY.unpack_from(ending, at)
        at += _ENTRY.size
        written = ending[at : at + name][-255:]  # the end has the extension
        names.append(written.decode("utf-8" if flags & 0x800 else "cp437", "replace"))
        encrypted |= bool(flags & 1)
        at += name + extra + comment
    return tuple(names), encrypted
