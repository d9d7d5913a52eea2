"""One file to its messages. A file that cannot be used is a `Skipped`, never an exception."""

import bz2
import errno
import gzip
import io
import os
import re
import stat
import zlib
from collections.abc import Generator, Iterator
from itertools import chain, islice
from typing import BinaryIO

import zstandard
from msgspec import Struct

from spamfilter.errors import SpamfilterError
from spamfilter.mailfiles.formats import (
    BOM,
    MAIL_FIELD,
    NOT_A_MESSAGE,
    is_binary,
    is_text,
    other_format,
)
from spamfilter.message.fields import empty_line

# Twice the largest message that the big providers carry. It also stops a compression bomb.
MAX_MESSAGE_BYTES = 128 << 20
_BLOCK = 1 << 20
# A zstd block of 4 bytes may inflate to 128 KiB, so this much input gives at most 32 MiB.
_ZSTD_STEP = 1024
_SNIFF_BYTES = 4096  # enough of a file to tell its format

# Writers leave "From " in a body unescaped often enough that a separator must also carry a time
# of day or a lone address, and be followed by a header field.
_SEPARATOR = re.compile(
    rb"\nFrom (?:[^\n]{0,400}\d:\d\d[^\n]{0,80}|[^\s@]{1,200}@\S{1,200}\r?)\n(?=[!-9;-~]{1,200}:)"
)
_LONGEST_SEPARATOR = 700
_ESCAPED_FROM = re.compile(rb"\n>(>*From )")
_MBOX = re.compile(rb"(?:\xef\xbb\xbf)?[\r\n]*+(?=From )")
_FIELD_NAME = re.compile(rb"[A-Za-z][\w-]*+:")

_Path = str | os.PathLike[str]


class Mail(Struct, frozen=True):
    path: str  # the third message of an mbox is PATH:3
    raw: bytes
    time: float  # when its file was last written


class Skipped(Struct, frozen=True):
    path: str
    reason: str  # one of a few phrases, so that they can be counted


class _Unusable(Exception):
    """Its text is the reason."""


def read_message(path: _Path) -> Mail | Skipped:
    """The file as one message, whatever its body holds."""
    (mail,) = read_file(path, mbox=False)
    return mail


def looks_like_mail(raw: bytes) -> bool:
    """Whether its first paragraph has one of the header fields that mail has."""
    raw = raw[:_BLOCK].removeprefix(BOM).lstrip()
    field = MAIL_FIELD.search(raw)
    return field is not None and field.start() <= empty_line(raw)[0]


def reason_for(error: OSError) -> str:
    if error.errno == errno.ENOENT:
        return "vanished"
    if error.errno == errno.ELOOP:
        return "symbolic link"
    # The decompressors raise OSError too, without a number.
    return f"unreadable ({error.strerror})" if error.errno else "damaged compressed file"


def read_file(
    file_path: _Path, *, mbox: bool = True, follow: bool = True, dir_fd: int | None = None
) -> Generator[Mail | Skipped, None, None]:
    """The file's message or, if `mbox` allows and it is one, its messages. At least one item."""
    path = os.fspath(file_path)

    def opener(name: str, flags: int) -> int:
        # Without O_NONBLOCK, opening a FIFO would wait for a writer.
        flags |= os.O_NONBLOCK | os.O_NOCTTY | (0 if follow else os.O_NOFOLLOW)
        return os.open(name, flags, dir_fd=dir_fd)

    try:
        with open(path, "rb", opener=opener) as file:
            status = os.fstat(file.fileno())
            if stat.S_ISREG(status.st_mode):
                yield from _read(path, file, status.st_size, status.st_mtime, mbox)
            else:
                yield Skipped(path, "not a regular file")
    except OSError as error:
        yield Skipped(path, reason_for(error))


def one_message(content: bytes) -> bytes:
    """The message in a file's content, as `read_file` gives it. Raises SpamfilterError."""
    if _FIELD_NAME.match(content) and looks_like_mail(content):
        return content  # without a copy
    mail, *more = islice(_read("", io.BytesIO(content), len(content), 0.0, mbox=True), 2)
    if more and isinstance(more[0], Mail):
        raise SpamfilterError(
            "this is an mbox with several messages. Give one at a time, or name the file to "
            "`spamfilter scan --json` or `spamfilter train`."
        )
    if isinstance(last := [mail, *more][-1], Skipped):
        reason = last.reason
    elif looks_like_mail(last.raw) or is_text(last.raw[:_SNIFF_BYTES]):
        return last.raw
    else:  # random bytes can begin like a header field
        reason = NOT_A_MESSAGE
    raise SpamfilterError(f"this file cannot be read as mail: {reason}")


def _read(
    path: str, file: BinaryIO, size: int, time: float, mbox: bool
) -> Iterator[Mail | Skipped]:
    try:
        blocks = _blocks(file, size)
        first = next(blocks, b"")
        while len(first) < _SNIFF_BYTES and (more := next(blocks, b"")):
            first += more
        if reason := other_format(first) or (is_binary(first[:_SNIFF_BYTES]) and NOT_A_MESSAGE):
            raise _Unusable(reason)
        if mbox and (start := _MBOX.match(first)):
            yield from _mbox(path, time, chain([first[start.end() :]], blocks))
        else:
            yield Mail(path, _whole(path, first, blocks), time)
    except _Unusable as error:
        yield Skipped(path, str(error))
    except EOFError:
        yield Skipped(path, "truncated")
    except (zlib.error, zstandard.ZstdError):
        yield Skipped(path, "damaged compressed file")
    except OSError as error:
        yield Skipped(path, reason_for(error))


def _blocks(file: BinaryIO, size: int) -> Iterator[bytes]:
    """The content, inflated. Dovecot's file names do not show compression, so the bytes decide."""
    first = file.read(min(size, _BLOCK))
    if first.startswith(b"CRYPTED\x03\x07"):
        raise _Unusable("encrypted")
    if first.startswith((b"Dovecot-LZ4", b"\x04\x22\x4d\x18", b"\xfd7zXZ\x00")):
        raise _Unusable("compressed with LZ4 or xz")
    if first.startswith((b"\x1f\x8b", b"BZh")):
        file.seek(0)
        with bz2.open(file) if first.startswith(b"BZh") else gzip.open(file) as inflated:
            yield from iter(lambda: inflated.read(_BLOCK), b"")
    elif first.startswith(b"\x28\xb5\x2f\xfd"):
        file.seek(0)
        yield from filter(None, _zstd_blocks(file))
    else:
        yield first
        if size > _BLOCK:
            yield from iter(lambda: file.read(_BLOCK), b"")


def _zstd_blocks(file: BinaryIO) -> Iterator[bytes]:
    # The library's stream reader takes a truncated frame for a whole one.
    frame = zstandard.ZstdDecompressor().decompressobj()
    while data := (frame.eof and frame.unused_data) or file.read(_ZSTD_STEP):
        if frame.eof:
            frame = zstandard.ZstdDecompressor().decompressobj()
        yield frame.decompress(data)
    if not frame.eof:
        raise EOFError


def _whole(path: str, first: bytes, blocks: Iterator[bytes]) -> bytes:
    pieces, size = [], 0
    for block in chain([first], blocks):
        pieces.append(block)
        size += len(block)
        _check_size(size)
    raw = b"".join(pieces)
    if not raw or raw.isspace():
        raise _Unusable("empty")
    # A Maildir name gives the plain size. Delivery agents are some bytes out at times, and tools
    # edit headers, so only the loss of half counts.
    promised = re.search(r",S=(\d{1,12})[^/]*$", path)
    if promised and size < int(promised[1]) // 2:
        raise _Unusable("truncated")
    return raw


def _check_size(size: int) -> None:
    if size > MAX_MESSAGE_BYTES:
        raise _Unusable(f"larger than {MAX_MESSAGE_BYTES >> 20} MiB")


def _mbox(path: str, time: float, blocks: Iterator[bytes]) -> Iterator[Mail]:
    pending, number = bytearray(), 0
    for block in blocks:
        searched = max(0, len(pending) - _LONGEST_SEPARATOR)
        pending += block
        while found := _SEPARATOR.search(pending, searched):
            end, number, searched = found.start() + 1, number + 1, 0
            yield Mail(f"{path}:{number}", _unwrap(bytes(pending[:end])), time)
            del pending[:end]
        _check_size(len(pending))
    if number:
        yield Mail(f"{path}:{number + 1}", _unwrap(bytes(pending)), time)
    else:
        yield Mail(path, bytes(pending), time)


def _unwrap(entry: bytes) -> bytes:
    """Takes off what the mbox added: the From line, the escapes and the closing blank line."""
    raw = _ESCAPED_FROM.sub(rb"\n\1", entry.partition(b"\n")[2])
    if raw.endswith(b"\r\n\r\n"):
        return raw[:-2]
    return raw[:-1] if raw.endswith(b"\n\n") else raw
