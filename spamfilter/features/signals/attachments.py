"""What attached files are, against what their names say."""

import re

from spamfilter.message.types import Message

_KINDS = {
    "program": "exe com scr pif cpl msi msp msix appx dll xll jar lnk hta chm msc application",
    "script": "vbs vbe jse wsf wsh bat cmd ps1 reg scf url iqy slk library-ms search-ms",
    "javascript": "js",
    "disk_image": "iso img vhd vhdx udf",
    "macro": "docm dotm xlsm xltm xlam pptm ppam ppsm one",
    "page": "html htm shtml xhtml shtm mht mhtml",
    "svg": "svg svgz",
    "archive": "zip rar 7z gz tgz bz2 xz tar",
    "odd_archive": "ace arj lzh lha cab uue r00 r01 r09 z 001",
    "document": "pdf doc docx xls xlsx ppt pptx rtf odt ods",
    "image": "jpg jpeg png gif bmp webp heic",
    "calendar": "ics",
}
_KIND_OF = {suffix: kind for kind, suffixes in _KINDS.items() for suffix in suffixes.split()}
_RUNS = frozenset(("program", "script", "javascript", "disk_image"))
_OPENS = _RUNS | {"page", "svg", "macro"}

NAMES = " ".join(f"formatting:attached_{kind}" for kind in _KINDS) + (
    " formatting:attachment_double_extension formatting:attachment_reversed_name"
    " formatting:attachment_wrong_type formatting:attachment_names_recipient"
    " formatting:zip_encrypted formatting:zip_holds_program formatting:zip_holds_page"
    " formatting:zip_holds_archive"
)

_DECOY = re.compile(r"[._ ](?:pdf|docx?|xlsx?|pptx?|jpe?g|png|txt|mp[34]|wav)[ ._]*\.[\w-]+$")
# How a Windows program, a Windows shortcut and a RAR archive begin.
_NO_DOCUMENT = (b"MZ", b"L\0\0\0\x01\x14\x02\0", b"Rar!")
# A source archive holds scripts among many files; a dropper holds little else.
_FEW_MEMBERS = 4


def find(message: Message, signals: dict[str, str]) -> None:
    for attachment in message.attachments:
        name = attachment.filename[-255:]
        kind = _examine(name, signals)
        if kind and not (attachment.inline and kind in ("image", "svg")):
            signals[f"formatting:attached_{kind}"] = name
        if kind in ("document", "image") and attachment.start.startswith(_NO_DOCUMENT):
            signals["formatting:attachment_wrong_type"] = name
        if message.to and "." in message.to[0].host and message.to[0].address in name.lower():
            signals["formatting:attachment_names_recipient"] = ""
        if attachment.encrypted:
            signals["formatting:zip_encrypted"] = name
        if len(attachment.members) <= _FEW_MEMBERS:
            _members(attachment.members, signals)


def find_in_members(names: tuple[str, ...], signals: dict[str, str]) -> None:
    """Files in a message, an invitation or a document are as near to hand as attachments."""
    for name in names:
        if (kind := _examine(name, signals)) in _OPENS and kind != "svg":
            signals[f"formatting:attached_{kind}"] = name


def _examine(name: str, signals: dict[str, str]) -> str:
    lower = name.lower().rstrip(". ")  # Windows drops both
    _, dot, suffix = lower.rpartition(".")
    kind = _KIND_OF.get(suffix, "") if dot else ""
    if suffix == "com" and ("@" in lower or lower.count(".") > 1) and not _DECOY.search(lower):
        return ""  # named after a host or an address
    if kind in _OPENS and _DECOY.search(lower):
        signals["formatting:attachment_double_extension"] = name
    if "\u202e" in name:
        signals["formatting:attachment_reversed_name"] = name.replace("\u202e", "")
    return kind


def _members(members: tuple[str, ...], signals: dict[str, str]) -> None:
    for member in members:
        name = member[-255:]
        kind = _examine(name, signals)
        if kind in _RUNS:
            signals["formatting:zip_holds_program"] = name
        elif kind in ("page", "svg"):
            signals["formatting:zip_holds_page"] = name
        elif kind in ("archive", "odd_archive"):
            signals["formatting:zip_holds_archive"] = name
