"""Files are refused by name and by content, wherever they lie. The real helper process searches."""

import asyncio
import binascii
import bz2
import gzip
import io
import lzma
import struct
import zipfile
from base64 import b64decode

import docx
import libarchive
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter.checks.antivirus import file_search
from spamfilter.checks.antivirus.file_check import FileCheck
from spamfilter.checks.antivirus.file_kinds import FileKind
from spamfilter.checks.antivirus.report import CLEAR
from spamfilter.checks.antivirus.settings import AntivirusSettings
from spamfilter.sandbox.helper import Helper, HelperError
from testkit.clamd import with_attachment
from testkit.daemon import letter

PROGRAM = b"MZ\x90\0\x03\0\0\0" + bytes(200)  # only the first bytes of one
REFUSED = ("program", "script", "macro", ".xml", ".png")


def pack(files, kind="zip", **options):
    out = io.BytesIO()
    with libarchive.custom_writer(out.write, kind, **options) as archive:
        for name, data in files.items():
            archive.add_file_from_memory(name, len(data), data)
    return out.getvalue()


def locked(files):
    return pack(files, options="encryption=zipcrypt", passphrase="secret")


def nested(data, depth):
    for _ in range(depth):
        data = pack({"inner.dat": data})
    return data


def document(make=docx.Document, **more):
    make().save(file := io.BytesIO())
    with zipfile.ZipFile(file, "a") as archive:
        for name, data in more.items():
            archive.writestr(name, data)
    return file.getvalue()


def compound(streams, clsid=bytes(16)):
    """A compound file ([MS-CFB]) with up to three streams, each filled up to 4096 bytes."""

    def entry(name, kind, right, child, start, size):
        name = f"{name}\0".encode("utf-16-le")
        links = struct.pack("<64sHBB3i", name, len(name), kind, 1, -1, right, child)
        return links + struct.pack("<16s20xiQ", clsid, start, size)

    table, entries = [-3, -2], entry("Root Entry", 5, -1, 1, -2, 0)
    for number, name in enumerate(streams, 1):
        entries += entry(name, 2, number + 1 if number < len(streams) else -1, -1, len(table), 4096)
        table += [*range(len(table) + 1, len(table) + 8), -2]
    head = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(16)
    head += struct.pack("<5H6x10i", 62, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, -2, 0, -2, 0, 0)
    sectors = [head.ljust(512, b"\xff"), struct.pack(f"<{len(table)}i", *table).ljust(512, b"\xff")]
    contents = [data.ljust(4096, b"\0") for data in streams.values()]
    return b"".join([*sectors, entries.ljust(512, b"\0"), *contents])


def embedded(name, data):
    native = b"\0\0\0\0\2\0%b\0C:\\a\0\0\0\3\0\2\0\0\0a\0%b%b" % (name, bytes(4), data)
    return compound({"\x01Ole10Native": native})


def winmail(name, data):
    def attribute(number, kind, value):
        return struct.pack("<BHHI", 2, number, kind, len(value)) + value + bytes(2)

    parts = [(0x9002, 6, bytes(14)), (0x8010, 1, name + b"\0"), (0x800F, 6, data)]
    return b"\x78\x9f\x3e\x22\1\0" + b"".join(attribute(*part) for part in parts)


@pytest.fixture(scope="module")
def check():
    checks = {}

    def check(raw, refused=REFUSED):
        settings = AntivirusSettings(refuse_attachments=tuple(map(FileKind, refused)))
        return asyncio.run(checks.setdefault(refused, FileCheck(settings)).run(raw))

    yield check
    for each in checks.values():
        each.close()


HOLDERS = {
    "bare": lambda data: data,
    **{
        kind: lambda data, kind=kind: pack({"a.txt": b"Hello", "dür/b.txt": data}, kind)
        for kind in ("zip", "7zip", "gnutar", "iso9660")
    },
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "tar.gz": lambda data: gzip.compress(pack({"a": data}, "ustar")),
    "five zips": lambda data: nested(data, 5),
    "an attached message": lambda data: with_attachment(data),
    "winmail.dat": lambda data: winmail(b"a.txt", data),
    "an Outlook message": lambda data: compound({"__substg1.0_37010102": data}),
    "a document": lambda data: document(**{"word/embeddings/o.bin": embedded(b"a.txt", data)}),
    "a zip that poses as a document": lambda data: pack({"mimetype": b"x", "a": data}),
    "after many files": lambda data: pack({f"{n}.txt": b"x" for n in range(3000)} | {"z": data}),
}


@pytest.mark.parametrize("hold", HOLDERS.values(), ids=HOLDERS)
def test_a_program_is_known_by_its_content(check, hold):
    report = check(with_attachment(hold(PROGRAM), "notes.pdf", "application/pdf"))
    assert report.refusal.startswith(b"550 5.7.1 ") and report.refusal.endswith(b": program")
    assert report.hits[0].excerpt.startswith("notes.pdf")
    assert check(with_attachment(hold(b"MZ is a motorcycle. " * 9), "notes.pdf")) == CLEAR


def uuencoded(data):
    return letter(b"Here:\r\nbegin 644 a.txt\r\n%b`\r\nend" % binascii.b2a_uu(data[:45]))


def part(fields):
    return b"From: ann@example.org\n%b\n\nWScript.Echo(1)\n" % fields


CASES = {
    "capitals and a final dot": (with_attachment(b"x", "Invoice.PDF.VBS. "), "script"),
    "an encoded name": (part(b"Content-Type: text/plain; name*=utf-8''a%2Ejs"), "script"),
    "two names": (
        part(b"Content-Type: text/plain; name=a.js\nContent-Disposition: inline; filename=a.txt"),
        "script",
    ),
    "uuencoded": (uuencoded(PROGRAM), "program"),
    "a name in a locked zip": (with_attachment(locked({"a": b"x", "b.exe": b"x"})), "program"),
    "a zip after other bytes": (
        with_attachment(b"GIF89a" + nested(PROGRAM, 1), "a.zip"),
        "program",
    ),
    "a zip cut short": (with_attachment(nested(PROGRAM, 1)[:-40]), "program"),
    "a macro": (with_attachment(document(**{"word/vbaProject.bin": "x"}), "a.docx"), "macro"),
    "an installer": (
        with_attachment(compound({"a": b""}, b64decode("hBAMAAAAAADAAAAAAAAARg=="))),
        "program",
    ),
    "Java": (with_attachment(pack({"META-INF/MANIFEST.MF": b"x", "a.class": b"x"})), "program"),
    "an ending": (with_attachment(pack({"a.XML": b"x"})), ".xml"),
    "an ending, by content": (with_attachment(b"\x89PNG\r\n\x1a\n"), ".png"),
}


@pytest.mark.parametrize(("raw", "kind"), CASES.values(), ids=CASES)
def test_what_is_refused(check, raw, kind):
    assert check(raw).danger == f"refused attachment: {kind}"


@pytest.mark.parametrize("make", [docx.Document, openpyxl.Workbook])
def test_a_document_is_no_archive_and_its_parts_are_no_attachments(check, make):
    assert check(with_attachment(document(make), "a.docx"), ("archive", *REFUSED)) == CLEAR
    assert check(with_attachment(nested(b"x", 1), "a.docx"), ("archive", *REFUSED)).refusal


def test_a_name_that_ends_in_an_address_is_no_program(check):
    assert check(with_attachment(b"Hello", "Mail from ann@example.com")) == CLEAR


def bomb():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as it:
        it.writestr("a", b"PK\3\4" + bytes(file_search.MAX_UNPACKED))
    return file.getvalue()


UNREAD = {
    "locked": (lambda: locked({"a.txt": PROGRAM}), "encrypted"),
    "a locked document": (lambda: compound({"EncryptedPackage": b"x"}), "encrypted"),
    "too deep": (lambda: nested(PROGRAM, 40), "unreadable"),
    "too many": (lambda: pack({str(n): b"" for n in range(20_001)}), "unreadable"),
    "too large": (bomb, "unreadable"),
    "damaged": (lambda: b"7z\xbc\xaf\x27\x1c" + b"x" * 99, "unreadable"),
}


@pytest.mark.parametrize(("make", "why"), UNREAD.values(), ids=UNREAD)
def test_what_cannot_be_searched_is_marked_or_by_choice_refused(check, make, why):
    report = check(raw := with_attachment(make()))
    assert [(hit.name, hit.points) for hit in report.hits] == [("ATTACHMENT_UNCHECKED", 0)]
    assert not (report.danger or report.refusal or report.failure)
    assert check(raw, ("encrypted", "unreadable")).refusal.endswith(why.encode())


def test_an_archive_that_spends_the_limits_hides_no_other_attachment(check):
    inner = [with_attachment(data) for data in (bomb(), PROGRAM)]
    raw = b"Content-Type: multipart/mixed; boundary=b\n\n--b\n%b\n--b\n%b\n--b--\n" % tuple(inner)
    assert check(raw).refusal


def test_a_helpers_failure_defers_only_mail_with_files(check, monkeypatch):
    async def fail(*_):
        raise HelperError("crash")

    monkeypatch.setattr(Helper, "ask", fail)
    report = check(with_attachment(b"x"), ("unreadable",))
    assert report.failure and not report.refusal
    assert check(letter()) == CLEAR


SEEDS = [
    hold(PROGRAM) for name, hold in HOLDERS.items() if name not in ("iso9660", "after many files")
]


@given(st.sampled_from(SEEDS), st.integers(0, 2000), st.binary(max_size=8), st.booleans())
def test_no_damage_breaks_the_search(check, data, at, noise, cut):
    damaged = data[:at] + noise + (b"" if cut else data[at + len(noise) :])
    assert not check(with_attachment(damaged)).failure


@pytest.mark.parametrize(
    ("text", "kind"), [("Program", "program"), ("EXE", ".exe"), ("*.exe", ".exe"), (".abc", ".abc")]
)
def test_kinds_may_be_written_in_several_ways(text, kind):
    assert FileKind(text) == kind


@pytest.mark.parametrize("text", ["programs", "", "application/zip", ".tar.gz"])
def test_a_kind_that_would_refuse_nothing_is_an_error(text):
    with pytest.raises(ValueError, match="is not one of program, script"):
        FileKind(text)
