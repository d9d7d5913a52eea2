"""What a file is by its first bytes, whatever its name and its declared type say."""

import re

PICTURES = frozenset({"png", "jpeg", "gif", "bmp", "webp", "tiff"})
SNIFFED = 2048  # bytes that `sniff` looks at
SMALLEST_CODE = 21  # pixels; the smallest QR code has so many modules

_SIGNATURES = re.compile(
    rb"(?P<png>\x89PNG)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<bmp>BM....\0\0\0\0)"
    rb"|(?P<webp>RIFF....WEBP)|(?P<tiff>II\*\0|MM\0\*)|(?P<zip>PK\x03\x04)|(?P<gzip>\x1f\x8b\x08)"
    rb"|(?P<ole>\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1)|(?P<tnef>\x78\x9f\x3e\x22)|(?P<rtf>\s*+\{\\rt)"
    rb"|(?P<pdf>%PDF-)",
    re.S,
)
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_CALENDAR = re.compile(rb"\s*+BEGIN:VCALENDAR", re.I)
_FIELDS = re.compile(
    rb"\s*+(?:From [^\n]*+\n)?(?>[!-9;-~]++:[^\n]*+(?:\n|\Z)(?>[ \t][^\n]*+\n?)*+)++"
)
_MAIL_FIELD = re.compile(
    rb"^(?:from:.*@|received:|return-path:|delivered-to:|message-id:|mime-version:|dkim-signature:)",
    re.I | re.M,
)
_ROOT = re.compile(
    rb"(?>\s++|<\?[^>]*+>|<!--.*?-->|<!doctype[^>]*+>)*+<(?:\w+:)?(\w+)", re.I | re.S
)
_HTML_TAG = re.compile(
    rb"<(?:!doctype html|html|head|body|script|meta|iframe|form|table|div|p|br|img|h1|a)[\s>/]",
    re.I,
)
_NAMED_PAGE = re.compile(r"\.(?:(svgz?)|[sx]?html?|xht|hta)[. ]*\Z", re.I)
_PAGE_TYPES = {"image/svg+xml": "svg", "text/html": "html", "application/xhtml+xml": "html"}


def opened_as(start: bytes, name: str, content_type: str) -> str:
    """`sniff`, but a browser makes a page of any text that is named as one."""
    kind = sniff(start)
    if kind not in ("", "text", "html", "mail", "calendar"):
        return kind
    if named := _NAMED_PAGE.search(name):
        return "svg" if named[1] and kind != "html" else "html"
    return kind if kind not in ("", "text") else _PAGE_TYPES.get(content_type, kind)


def may_hold_code(start: bytes) -> bool:
    """False for a PNG or GIF that is too small for a QR code, as spacers and many icons are."""
    if start.startswith(b"\x89PNG"):
        return min(int.from_bytes(start[16:20]), int.from_bytes(start[20:24])) >= SMALLEST_CODE
    if start.startswith(b"GIF8"):
        return min(int.from_bytes(start[at : at + 2], "little") for at in (6, 8)) >= SMALLEST_CODE
    return True


def sniff(start: bytes) -> str:
    """One of PICTURES; pdf, zip, gzip, ole, tnef, rtf, calendar, mail, svg, html or text; or ""."""
    start = start[:SNIFFED]
    if signature := _SIGNATURES.match(start):
        return signature.lastgroup or ""
    if start.startswith((b"\xff\xfe", b"\xfe\xff")):
        start = start.decode("utf-16", "ignore").encode()
    start = start.removeprefix(b"\xef\xbb\xbf")
    if (fields := _FIELDS.match(start)) and _MAIL_FIELD.search(fields[0]):
        return "mail"
    if b"%PDF-1." in start[:1024]:  # viewers allow so much before it
        return "pdf"
    if _BINARY.search(start):
        return ""
    if _CALENDAR.match(start):
        return "calendar"
    if (root := _ROOT.match(start)) and root[1].lower() == b"svg":
        return "svg"
    return "html" if start.lstrip().startswith(b"<") and _HTML_TAG.search(start) else "text"
