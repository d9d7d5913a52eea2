"""The names by which an operator refuses files, and which of them apply to one file."""

import re
from typing import Self

from spamfilter.message.file_types import sniff

START = 36 << 10  # bytes that `by_content` needs: a disk image names itself after 32 KiB

GROUPS = {
    group: frozenset(suffixes.split())
    for group, suffixes in {
        "program": "exe com scr pif cpl dll xll msi msp msc msix appx jar lnk hta chm elf macho",
        "script": "js jse vbs vbe wsf wsh bat cmd ps1 sh reg scf url iqy library-ms search-ms",
        "disk_image": "iso img udf vhd vhdx",
        "macro": "docm dotm xlsm xltm xlam pptm ppam ppsm one",
        "archive": "zip rar 7z tar gz tgz bz2 xz zst z cab ace arj lzh lha",
        "page": "html htm shtml xhtml mht mhtml svg svgz",
    }.items()
}
ENCRYPTED, UNREADABLE = "encrypted", "unreadable"
_WORDS = (*GROUPS, ENCRYPTED, UNREADABLE)
_KNOWN = frozenset({"pdf", "rtf", "doc", "docx", "xls", "xlsx"}).union(*GROUPS.values())
_SUFFIX = re.compile(r"(?:\*?\.)?([a-z0-9_-]{1,20})")
_SIGNATURES = {
    "exe": rb"MZ.{0,62}\0",  # a text may begin with these letters too
    "elf": rb"\x7fELF",
    "macho": rb"[\xce\xcf]\xfa\xed\xfe|\xca\xfe\xba\xbe\0\0\0",
    "lnk": rb"L\0\0\0\x01\x14\x02\0",
    "chm": rb"ITSF\x03\0\0\0",
    "sh": rb"#! ?/",
    "one": rb"\xe4\x52\x5c\x7b\x8c\xd8\xa7\x4d",
    "rar": rb"Rar!\x1a\x07",
    "7z": rb"7z\xbc\xaf\x27\x1c",
    "cab": rb"MSCF\0\0\0\0",
    "bz2": rb"BZh[1-9]1AY&SY",
    "xz": rb"\xfd7zXZ\0",
    "zst": rb"\x28\xb5\x2f\xfd",
    "z": rb"\x1f\x9d[\x89-\x90]",
    "lzh": rb"..-l[hz][0-9ds]-",
    "ace": rb".{7}\*\*ACE\*\*",
    "arj": rb"\x60\xea.[\0-\x0a][\x1e-\x2e]",
    "vhd": rb"conectix\0",
    "vhdx": rb"vhdxfile",
    "tar": rb".{257}ustar(?:\0|  \0)",
    "iso": rb".{32769}(?:CD001|BEA01)\x01",
}
_SNIFFED = {"gzip": "gz", "jpeg": "jpg", "calendar": "ics", "mail": "eml", "text": ""}


class FileKind(str):
    """One of the groups, `encrypted`, `unreadable`, or a suffix with its dot."""

    def __new__(cls, text: str) -> Self:
        text = text.strip().lower()
        if text in _WORDS:
            return super().__new__(cls, text)
        suffix = _SUFFIX.fullmatch(text)
        # An unknown word with no dot is more likely a group misspelled, and would refuse nothing.
        if not suffix or (suffix[1] == text and text not in _KNOWN):
            raise ValueError(f"{text!r} is not one of {', '.join(_WORDS)}, or an ending like .exe")
        return super().__new__(cls, f".{suffix[1]}")


def by_name(name: str) -> str:
    """The suffix by which Windows would open it, without the dot."""
    stem, dot, suffix = name.partition("\0")[0].lower().rstrip(". \t\r\n").rpartition(".")
    return suffix if dot and not (suffix == "com" and "@" in stem) else ""


def by_content(start: bytes) -> str:
    """The usual suffix of what a file holds, or `ole` or `tnef`. Empty if it is not known."""
    for suffix, signature in _SIGNATURES.items():
        if re.match(signature, start, re.DOTALL):
            return suffix
    kind = sniff(start)
    return _SNIFFED.get(kind, kind)


def kinds(suffix: str) -> list[str]:
    """Each FileKind that covers files of this suffix."""
    return [f".{suffix}", *(group for group, members in GROUPS.items() if suffix in members)]
