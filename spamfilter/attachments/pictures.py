"""QR codes in pictures."""

import io
import re

import zxingcpp
from PIL import (  # noqa: F401  # a helper can import nothing later
    BmpImagePlugin,
    GifImagePlugin,
    Image,
    ImageFile,
    JpegImagePlugin,
    MpoImagePlugin,
    PngImagePlugin,
    TiffImagePlugin,
    WebPImagePlugin,
)

from spamfilter.attachments.contents import Contents, Unreadable
from spamfilter.message.file_types import SMALLEST_CODE
from spamfilter.message.links import Found, find_in_text

MAX_PIXELS = 40_000_000  # decoded, in all pictures of one attachment; A4 at 600 dpi has 35 million
# A picture is reduced to about this side. A code a tenth as wide still has 3 pixels to a module.
SIDE = 1200
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP", "TIFF")
# What a phone's camera offers to open.
_CODES = zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCodeModel2)
_BARE_ADDRESS = re.compile(r"(?:[a-z0-9-]+\.)+[a-z]{2,}/\S*", re.I)
_TINY = 100  # pixels; a code this small may have only one to a module

Image.MAX_IMAGE_PIXELS = None  # ours counts a JPEG as it is decoded, which is much reduced


def read_picture(data: bytes, found: Contents) -> None:
    try:
        _read(data, found)
    except (OSError, SyntaxError):  # a mail program shows what it can of a damaged picture
        found.unread, ImageFile.LOAD_TRUNCATED_IMAGES = "damaged", True
        _read(data, found)
    finally:
        ImageFile.LOAD_TRUNCATED_IMAGES = False


def _read(data: bytes, found: Contents) -> None:
    picture: Image.Image = Image.open(io.BytesIO(data), formats=_FORMATS)
    if min(picture.size) < SMALLEST_CODE:
        return
    picture.draft("L", (SIDE * 3 // 4, SIDE * 3 // 4))
    if found.pixels + picture.width * picture.height > MAX_PIXELS:
        raise Unreadable("large")
    found.pixels += picture.width * picture.height
    if picture.has_transparency_data:
        shades = picture.convert("RGBA")
        picture = Image.new("L", picture.size, 255)
        picture.paste(shades.convert("L"), mask=shades.getchannel("A"))
    picture = picture.convert("L")
    if (factor := min(picture.size) // SIDE) > 1:
        picture = picture.reduce(factor)
    elif max(picture.size) < _TINY:
        picture = picture.resize((picture.width * 3, picture.height * 3), Image.Resampling.NEAREST)
    find_codes(picture, found)


def find_codes(picture: Image.Image, found: Contents, place: str = "") -> None:
    for code in zxingcpp.read_barcodes(picture, _CODES, try_rotate=False):
        text, links = code.text.strip(), Found()
        find_in_text(f"http://{text}" if _BARE_ADDRESS.fullmatch(text[:300]) else text, links)
        found.add_sign("qr_code", place)  # never its text, which may be a ticket or a password
        for url, _, _ in links:
            found.add_link(url, "qr")
