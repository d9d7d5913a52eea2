"""A PDF's text, links, codes, scripts and attached files, by PDFium."""

import ctypes
import math
import re
from contextlib import closing

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL import Image

from spamfilter.attachments.contents import MAX_FILES, Contents, Unreadable
from spamfilter.attachments.pictures import find_codes

MAX_PAGES = 20
MAX_DRAWN_PAGES = 4
# Of what is drawn of a page. A whole A4 page gets 120 dpi, and a code of 2 cm 3 pixels to a module.
_PIXELS = 1_400_000
_MAX_SCALE = 3.0  # pixels to a point
_SMALLEST = 20  # points, of a code that a phone can scan
_MANY = 40  # a code that is drawn has more strokes than this, and a frame or table cell has five
_CELL = 12  # points; a module is no higher
_MARGIN = 8
_MAX_OBJECTS, _MAX_STROKES, _MAX_AREAS = 20_000, 700, 4
_BLOCKS = re.compile("[\u2580-\u259f\u25a0]{3}")  # a code may be typed
# PDFium does not tell what a document does on opening. These show where they are not compressed.
_ACTION = re.compile(rb"/S\s*/(JavaScript|Launch|SubmitForm)\b")
_SIGNS = {b"JavaScript": "pdf_script", b"Launch": "launch", b"SubmitForm": "form"}

Box = tuple[float, float, float, float]  # left, bottom, right, top


def read_pdf(data: bytes, found: Contents) -> None:
    for action in set(_ACTION.findall(data)):
        found.add_sign(_SIGNS[action])
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise Unreadable("encrypted" if locked else "damaged") from None
    if b"%%EOF" not in data[-2048:]:
        found.unread = "damaged"  # cut short, though some pages may be left
    with closing(document):
        if raw.FPDFDoc_GetJavaScriptActionCount(document) > 0:
            found.add_sign("pdf_script")
        drawn = 0
        for number in range(min(len(document), MAX_PAGES)):
            with closing(document[number]) as page:
                text = page.get_textpage().get_text_range()
                found.add_text(text.replace("\ufffe", ""))  # its mark for a hyphen at a line's end
                _links(document, page, found)
                if drawn < MAX_DRAWN_PAGES:
                    boxes = [page.get_bbox()] if _BLOCKS.search(text) else _artwork(page)
                    drawn += max([_draw(page, it, found, number + 1) for it in boxes], default=0)
            if found.is_full and number >= MAX_DRAWN_PAGES:
                break
        for number in range(min(document.count_attachments(), MAX_FILES)):
            attached = document.get_attachment(number)
            found.open(bytes(attached.get_data()), attached.get_name())


def _links(document: pdfium.PdfDocument, page: pdfium.PdfPage, found: Contents) -> None:
    place, link = ctypes.c_int(0), raw.FPDF_LINK()
    while raw.FPDFLink_Enumerate(page, place, link):
        action = raw.FPDFLink_GetAction(link)
        if size := raw.FPDFAction_GetURIPath(document, action, None, 0):
            url = ctypes.create_string_buffer(size)
            raw.FPDFAction_GetURIPath(document, action, url, size)
            found.add_link(url.value.decode(errors="replace"))


def _artwork(page: pdfium.PdfPage) -> list[Box]:
    """Around all that could be a code. Drawing is the costly part, and most of a page is text."""
    large: list[Box] = []
    small: list[Box] = []
    count, handle = raw.FPDFPage_CountObjects(page), page.raw
    if count > _MAX_OBJECTS:
        return [page.get_bbox()]
    left, bottom, right, top = (ctypes.c_float() for _ in range(4))
    for number in range(count):
        item = raw.FPDFPage_GetObject(handle, number)
        if (kind := raw.FPDFPageObj_GetType(item)) == raw.FPDF_PAGEOBJ_TEXT:
            continue
        raw.FPDFPageObj_GetBounds(item, left, bottom, right, top)
        box = left.value, bottom.value, right.value, top.value
        if min(box[2] - box[0], box[3] - box[1]) <= _CELL:
            small.append(box)
        if kind != raw.FPDF_PAGEOBJ_PATH or raw.FPDFPath_CountSegments(item) > _MANY:
            large.append(box)
        if len(small) > _MAX_STROKES:  # drawing it all is cheaper than asking about each
            return [page.get_bbox()]
    boxes = [*large, _around(small)] if len(small) > _MANY else large
    areas: list[Box] = []
    for box in boxes:  # a code may be cut into pictures that lie side by side
        near = [area for area in areas if _touch(area, box)]
        areas = [area for area in areas if area not in near] + [_around([box, *near])]
        if len(areas) > _MAX_AREAS:
            return [_around(boxes)]
    return areas


def _around(boxes: list[Box]) -> Box:
    lefts, bottoms, rights, tops = zip(*boxes, strict=True)
    return min(lefts), min(bottoms), max(rights), max(tops)


def _touch(one: Box, other: Box) -> bool:
    return all(
        one[at] - _MARGIN < other[at + 2] and other[at] - _MARGIN < one[at + 2] for at in (0, 1)
    )


def _draw(page: pdfium.PdfPage, box: Box, found: Contents, number: int) -> bool:
    """Looks for codes in `box`, and says whether it was large enough."""
    left, bottom, right, top = page.get_bbox()
    gaps = box[0] - left, box[1] - bottom, right - box[2], top - box[3]
    crop = [max(gap - _MARGIN, 0) for gap in gaps]
    width, height = right - left - crop[0] - crop[2], top - bottom - crop[1] - crop[3]
    if min(width, height) < _SMALLEST + _MARGIN:
        return False
    page.set_rotation(0)
    scale = min(_MAX_SCALE, math.sqrt(_PIXELS / (width * height)))
    with closing(page.render(scale, crop=crop, grayscale=True, may_draw_forms=False)) as bitmap:
        size = bitmap.width, bitmap.height
        picture = Image.frombuffer("L", size, bitmap.buffer, "raw", "L", bitmap.stride, 1)
        find_codes(picture, found, f"page {number}")
    return True
