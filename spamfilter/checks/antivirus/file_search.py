"""Searches a message for a file of a refused kind, in archives too.

This runs in a helper process. No other process imports it, or the libraries that it unpacks with.
"""

import codecs
import encodings.aliases
import io
import re
import struct
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain

import libarchive
import olefile
from msgspec import msgpack
from tnefparse import TNEF

from spamfilter.checks.antivirus import file_kinds, mail_files
from spamfilter.checks.antivirus.file_kinds import ENCRYPTED, GROUPS, UNREADABLE
from spamfilter.message import parse

# For one message. Guesses, well above what people send: a source archive is two deep and has some
# thousands of files.
MAX_DEPTH = 8
MAX_FILES = 20_000
MAX_UNPACKED = 256 << 20
MAX_SECONDS = 5.0  # of CPU
MAX_NAME = 100  # of what is reported
_BLOCK = 1 << 16

_COMPRESSED = frozenset({"gz", "bz2", "xz", "zst", "z"})
_ARCHIVES = (GROUPS["archive"] | GROUPS["disk_image"]) - _COMPRESSED
_CONTAINERS = _ARCHIVES | _COMPRESSED | {"ole", "tnef", "eml"}
# A document is a zip of pictures and XML, which are not what its sender attached.
_DOCUMENT_PARTS = frozenset({"[content_types].xml", "mimetype"})
_IN_DOCUMENTS = GROUPS["program"] | GROUPS["script"] | GROUPS["disk_image"]
_MACRO_PART = re.compile(r"vbaproject\.bin\Z|\Axl/macrosheets/|\Abasic/.*/(?!script-l[bc]\.xml)")
_OFFICE = {"word": "docx", "xl": "xlsx", "ppt": "pptx"}  # by the folder of their parts
_OLD_OFFICE = {"worddocument": "doc", "workbook": "xls", "powerpoint document": "ppt"}
_INSTALLER = "000C1084-0000-0000-C000-000000000046"
_NEEDS_PASSWORD = re.compile("ncrypt|assphrase")  # libarchive has no code for it

# A suffix, or else `macro`, ENCRYPTED or UNREADABLE after a colon; and the names that lead to it.
Found = Iterator[tuple[str, str]]


class _PastLimit(Exception):
    pass


def start(*refused: str) -> Callable[[bytes], bytes]:
    parse.preload()
    for codec in ("raw-unicode-escape", *encodings.aliases.aliases.values()):
        with suppress(LookupError):  # some are for Windows only
            codecs.lookup(codec)
    return lambda raw: msgpack.encode(search(raw, frozenset(refused)))


def search(raw: bytes, refused: frozenset[str]) -> tuple[str, str]:
    """The first refused kind and its file. Else why some file was not read, or else nothing."""
    unread = "", ""
    for what, place in _Walk().guarded(raw, "eml", "", 0):
        kinds = [what[1:]] if what.startswith(":") else file_kinds.kinds(what)
        place = place[-MAX_NAME:].encode(errors="replace").decode()
        if kind := next((kind for kind in kinds if kind in refused), ""):
            return kind, place
        if kinds[0] in (ENCRYPTED, UNREADABLE):
            unread = kinds[0], place
    return unread


class _Walk:
    """Says what each file is, by name and by content, until the message's limits are spent."""

    def __init__(self) -> None:
        self._files, self._bytes = MAX_FILES, MAX_UNPACKED
        self._due = time.process_time() + MAX_SECONDS

    def guarded(self, data: bytes, kind: str, place: str, depth: int) -> Found:
        """What a container holds. Damage ends the search of this one alone."""
        try:
            if depth > MAX_DEPTH:
                raise _PastLimit
            if kind == "eml":
                yield from self._mail(data, place, depth)
            elif kind == "tnef":
                yield from self._tnef(data, place, depth)
            elif kind == "ole":
                yield from self._ole(data, place, depth)
            elif kind == "zip":
                yield from self._zip(data, place, depth)
            else:
                yield from self._members(data, kind, place, depth, [])
        except Exception as error:  # the libraries raise all kinds on damaged files
            yield _cause(error), place

    def _spend(self, files: int = 0, size: int = 0) -> None:
        self._files -= files
        self._bytes -= size
        if min(self._files, self._bytes) < 0 or time.process_time() > self._due:
            raise _PastLimit

    def _file(self, name: str, blocks: Iterable[bytes], within: str, depth: int) -> Found:
        place = "/".join(filter(None, [within, name]))[-2 * MAX_NAME :]
        yield (named := file_kinds.by_name(name)), place
        blocks, data = iter(blocks), b""
        while len(data) < file_kinds.START and (block := next(blocks, b"")):
            data += block
        kind = file_kinds.by_content(data[: file_kinds.START])
        if kind != "zip":  # which may yet be a document
            yield kind, place
        if data and kind not in _CONTAINERS and named in ("zip", "7z", "rar", "cab", "eml"):
            kind = named  # programs open these whatever comes before their content
        if kind in _CONTAINERS:
            whole = io.BytesIO()
            for block in chain([data], blocks):
                self._spend(size=len(block) if depth else 0)
                whole.write(block)
            yield from self.guarded(whole.getvalue(), kind, place, depth + 1)

    def _mail(self, raw: bytes, place: str, depth: int) -> Found:
        """Each part gets a look at its name and first bytes, even once the limits are spent."""
        files, whole = mail_files.files_in(raw)
        for leaf in files:
            name, other = mail_files.names(leaf)
            yield file_kinds.by_name(other), other
            try:
                yield from self._file(name, [mail_files.content(leaf)], place, depth)
            except (_PastLimit, ValueError):
                yield f":{UNREADABLE}", name
        if not whole:
            yield f":{UNREADABLE}", place

    def _zip(self, data: bytes, place: str, depth: int) -> Found:
        names: list[str] = []
        found = []
        try:
            for each in self._members(data, "zip", place, depth, names):
                found.append(each)  # what came before an error counts
        except Exception as error:
            found.append((_cause(error), place))
        if _DOCUMENT_PARTS.isdisjoint(names):
            is_java = "meta-inf/manifest.mf" in names and any(n.endswith(".class") for n in names)
            yield "jar" if is_java else "zip", place
            yield from found
            return
        yield from ((_OFFICE.get(name.partition("/")[0], ""), place) for name in names)
        if any(map(_MACRO_PART.search, names)):
            yield ":macro", place
        yield from (each for each in found if each[0] in _IN_DOCUMENTS or each[0].startswith(":"))

    def _members(self, data: bytes, kind: str, place: str, depth: int, names: list[str]) -> Found:
        """Adds the members' names to `names`, in lower case."""
        single = kind in _COMPRESSED
        with libarchive.memory_reader(data, "raw" if single else "all") as archive:
            for entry in archive:
                name = entry.pathname or ""
                name = name.decode("cp437") if isinstance(name, bytes) else name
                if single and name == "data":  # libarchive's word where the file names none
                    name = place.rpartition("/")[2].rpartition(".")[0]
                self._spend(files=1)
                if entry.isdir:
                    continue
                names.append(name.lower())
                try:
                    yield from self._file(name, entry.get_blocks(_BLOCK), place, depth)
                except libarchive.ArchiveError as error:  # the others' names may still be read
                    yield _cause(error), f"{place}/{name}"
                if kind in ("7z", "rar", "cab"):  # to pass over a member is to unpack it
                    self._spend(size=entry.size or 0)

    def _tnef(self, data: bytes, place: str, depth: int) -> Found:
        for file in TNEF(data, do_checksum=False).attachments:
            self._spend(files=1)
            try:
                name = file.long_filename()
            except UnicodeError:
                name = file._name
            name = name.decode("cp1252", "replace") if isinstance(name, bytes) else name
            yield from self._file(name, [file.data], place, depth)

    def _ole(self, data: bytes, place: str, depth: int) -> Found:
        """Office before 2007, installers, Outlook's .msg, and objects that documents embed."""
        with olefile.OleFileIO(io.BytesIO(data)) as file:
            paths = {"/".join(path).lower() for path in file.listdir()}

            def stream(path: str) -> bytes:
                content = bytes(file.openstream(path).read()) if path in paths else b""
                self._spend(files=1, size=len(content))
                return content

            if file.root.clsid == _INSTALLER:
                yield "msi", place
            for path in sorted(paths):
                folder, slash, last = path.rpartition("/")
                yield _OLD_OFFICE.get(path, ""), place
                if path.endswith("vba/dir"):
                    yield ":macro", place
                elif last == "encryptedpackage":
                    yield f":{ENCRYPTED}", place
                elif last == "\x01ole10native":
                    name, content = _package(stream(path))
                    yield from self._file(name, [content], place, depth)
                elif last == "__substg1.0_37010102":  # [MS-OXMSG]: an attachment, and its name
                    written = f"{folder}{slash}__substg1.0_3707001"
                    name = stream(f"{written}f").decode("utf-16-le", "replace")
                    name = name or stream(f"{written}e").decode("cp1252", "replace")
                    yield from self._file(name, [stream(path)], place, depth)


def _package(native: bytes) -> tuple[str, bytes]:
    """An embedded file: after a size and flags come its label, two paths, and its content."""
    try:
        name, _, rest = native[6:].split(b"\0", 2)
        (path_size,) = struct.unpack_from("<4xI", rest)
    except (ValueError, struct.error):  # an object of another program, such as a drawing
        return "", b""
    return name[-255:].decode("cp1252", "replace"), rest[12 + path_size :]


def _cause(error: Exception) -> str:
    locked = isinstance(error, libarchive.ArchiveError) and _NEEDS_PASSWORD.search(str(error))
    return f":{ENCRYPTED if locked else UNREADABLE}"
