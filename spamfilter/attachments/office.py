"""Office's and OpenDocument's zipped XML, RTF, and the few files in a small archive."""

import io
import re
import zipfile
import zlib
from xml.parsers import expat

from striprtf.striprtf import rtf_to_text

from spamfilter.attachments.contents import MAX_BYTES, MAX_TEXT, Contents, Unreadable

_FEW_FILES = 4  # a larger archive is a collection, and not something to open
_MAX_PICTURES = 10
_MAX_XML = 4 << 20  # bytes of each part
_MAX_RTF = 1 << 19  # without its pictures
_TEXT_PART = re.compile(
    r"word/(?:document|header|footer)\d*\.xml|xl/(?:sharedstrings|worksheets/\w+|drawings/\w+)\.xml"
    r"|ppt/slides/\w+\.xml|content\.xml"
)
_PICTURE_PART = re.compile(r"(?:\w+/)?media/.|pictures/.")
# Word shows a page or a text that has been put into the document whole.
_EMBEDDED_PART = re.compile(r"\w+/embeddings/.*\.(?:bin|pdf)|word/[^/]*\.(?:m?ht|mht|html?|rtf)\w*")
_MACRO_PART = re.compile(r".*vbaproject\.bin|xl/macrosheets/.+|basic/.+/(?!script-l).+|scripts/.+")
_LINE_ENDS = frozenset({"p", "h", "si", "is", "br", "line-break"})
_BLANKS = frozenset({"tab", "s"})
# What Office fetches and runs as the document opens.
_FETCHED = ("/attachedTemplate", "/oleObject", "/frame", "/subDocument")
_REMOTE = re.compile(r"(?:mhtml:)?https?:", re.I)
HYPERLINK = re.compile(r'HYPERLINK\s+"?([^"\s}]+)')
_DDE = re.compile(r"\bDDE(?:AUTO)?\s")
_RTF_DATA = re.compile(rb"(?>[0-9a-fA-F]{32,}+\s*+)++")
_RTF_HREF = re.compile(r'href="([^"]+)"')
_RTF_TEMPLATE = re.compile(r"\\template\s+(https?:[^}]+)")


def read_zip(data: bytes, found: Contents) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {it.filename.lower(): it for it in archive.infolist() if not it.is_dir()}
        if "[content_types].xml" in parts or {"mimetype", "content.xml"} <= parts.keys():
            _document(archive, parts, found)
        elif len(parts) <= _FEW_FILES:
            for part in parts.values():
                found.open(_unpack(archive, part), part.filename)


def read_gzip(data: bytes, found: Contents) -> None:
    """Browsers show a packed SVG file."""
    found.open(zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(data, _MAX_XML))


def read_rtf(data: bytes, found: Contents) -> None:
    source = _RTF_DATA.sub(b"", data)[:_MAX_RTF].decode("cp1252", "replace")
    for url in HYPERLINK.findall(source) + _RTF_HREF.findall(source):
        found.add_link(url)
    if "\\objupdate" in source:
        found.add_sign("launch", "\\objupdate")
    if template := _RTF_TEMPLATE.search(source):
        found.add_sign("remote_content", template[1])
    for hexadecimal in [it for it in _RTF_DATA.findall(data) if len(it) > 200][:_MAX_PICTURES]:
        digits = b"".join(hexadecimal.split())
        found.open(bytes.fromhex(digits[: len(digits) // 2 * 2].decode()))
    # The library's own search for links swallows the text between two of them.
    source = source.replace("HYPERLINK", "LINK")
    found.add_text(rtf_to_text(source, errors="replace"))  # type: ignore[no-untyped-call]


def _unpack(archive: zipfile.ZipFile, part: zipfile.ZipInfo, most: int = MAX_BYTES + 1) -> bytes:
    if part.flag_bits & 1:
        raise Unreadable("encrypted")
    with archive.open(part) as content:
        return content.read(most)


def _document(archive: zipfile.ZipFile, parts: dict[str, zipfile.ZipInfo], found: Contents) -> None:
    manifest = parts.get("meta-inf/manifest.xml")
    if manifest and b"encryption-data" in _unpack(archive, manifest, _MAX_XML):
        raise Unreadable("encrypted")
    if macro := next(filter(_MACRO_PART.fullmatch, parts), ""):
        found.add_sign("macro", macro)
    pictures = 0
    for name in sorted(parts, key=lambda name: (re.sub(r"\d", "", name), len(name), name)):
        if name.endswith(".rels"):
            _relations(_unpack(archive, parts[name], _MAX_XML), found)
        elif _TEXT_PART.fullmatch(name) and not found.is_full:
            _text(_unpack(archive, parts[name], _MAX_XML), name == "content.xml", found)
        elif _EMBEDDED_PART.fullmatch(name) or (
            _PICTURE_PART.match(name) and (pictures := pictures + 1) <= _MAX_PICTURES
        ):
            found.open(_unpack(archive, parts[name]))


def _relations(xml: bytes, found: Contents) -> None:
    def start(_tag: str, attributes: dict[str, str]) -> None:
        kind, target = attributes.get("Type", ""), attributes.get("Target", "")
        if kind.endswith("/hyperlink"):
            found.add_link(target)
        elif kind.endswith(_FETCHED) and _REMOTE.match(target) and ".sharepoint.com/" not in target:
            found.add_sign("remote_content", target)
            found.add_link(target.removeprefix("mhtml:"))

    if b"External" in xml or b"&#" in xml:
        parser = expat.ParserCreate()
        parser.StartElementHandler = start
        parser.Parse(xml)


def _text(xml: bytes, is_open_document: bool, found: Contents) -> None:
    """Office has its text in <t>, and OpenDocument in all the elements of its text: namespace."""
    text: list[str] = []
    fields: list[str] = []
    tags = [""]

    def start(tag: str, attributes: dict[str, str]) -> None:
        tags.append(tag)
        if tag in ("text:a", "draw:a"):
            found.add_link(attributes.get("xlink:href", ""))
        elif tag == "w:fldSimple":
            fields.append(f" {attributes.get('w:instr', '')} ")

    def end(tag: str) -> None:
        name = tags.pop().rpartition(":")[2]
        if name in _LINE_ENDS or name in _BLANKS:
            text.append("\n" if name in _LINE_ENDS else " ")

    def characters(data: str) -> None:
        name = tags[-1].rpartition(":")[2]
        if tags[-1].startswith("text:") if is_open_document else name == "t":
            text.append(data)
        elif name in ("instrText", "f"):
            fields.append(data.replace('HYPERLINK("', ' HYPERLINK "'))

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = characters
    for at in range(0, len(xml), 1 << 16):
        parser.Parse(xml[at : at + (1 << 16)])
        # A sheet of numbers is long, and has nothing to read.
        if sum(map(len, text)) > 2 * MAX_TEXT or (at > 1 << 17 and "sheetData" in tags):
            break
    found.add_text("".join(text))
    read_fields("".join(fields), found)


def read_fields(instructions: str, found: Contents) -> None:
    for url in HYPERLINK.findall(instructions):
        found.add_link(url)
    if _DDE.search(instructions):
        found.add_sign("launch", "DDE")
