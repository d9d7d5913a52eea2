"""Text and QR codes in each kind of file, made by the usual libraries, and mail to carry them."""

import io
import re
import struct
import textwrap
from datetime import UTC, datetime
from email import message_from_bytes, policy
from email.message import EmailMessage
from html import escape

import segno

NOTE = "Hi Bob,\n\nI have put it all in the attachment.\n\nMaria\n"
UNTYPED = "application/octet-stream"


def mail(*files, body=NOTE, subject="Monday", sender="Maria Keller <maria@keller.example>"):
    """An ordinary sender's message. Each file is a name, a declared type and its bytes."""
    message, domain = EmailMessage(), sender.rstrip(">").rpartition("@")[2]
    message["Received"] = (
        f"from mail.{domain} (mail.{domain} [11.22.33.44]) by mx.example.net (Postfix)"
        " with ESMTPS id 4A8D8; Mon, 4 Jan 2027 10:00:05 +0000"
    )
    message["From"], message["To"], message["Subject"] = sender, "bob@example.net", subject
    message["Date"] = "Mon, 4 Jan 2027 10:00:00 +0000"
    message["Message-ID"] = f"<20270104100000.4f2a@{domain}>"
    message.set_content(body)
    for name, kind, data in files:
        if kind == "message/rfc822":
            message.add_attachment(message_from_bytes(data, policy=policy.default), filename=name)
        else:
            message.add_attachment(data, *kind.split("/"), filename=name)
    if files:
        message.set_boundary(f"=_{len(files[0][2])}_part")
    return message.as_bytes()


def saved(save):
    save(file := io.BytesIO())
    return file.getvalue()


def qr(content, scale=5, **style):
    return saved(lambda file: segno.make_qr(content).save(file, "png", scale=scale, **style))


def pdf(text, code="", drawn=False, link="", picture=b"", **options):
    """`code` is put in as a QR code of 3 cm: a picture, or else `drawn` square by square."""
    from reportlab.graphics import renderPDF, shapes
    from reportlab.graphics.barcode.qr import QrCodeWidget
    from reportlab.lib.utils import ImageReader
    from reportlab.pdfbase import cidfonts, pdfmetrics
    from reportlab.pdfgen.canvas import Canvas

    canvas, font = Canvas(file := io.BytesIO(), invariant=True, **options), "Helvetica"
    if len(text.encode("cp1252", "ignore")) < 0.9 * len(text):
        font = "HeiseiMin-W3" if re.search("[ぁ-んа-я]", text) else "STSong-Light"
        pdfmetrics.registerFont(cidfonts.UnicodeCIDFont(font))
    if picture:
        canvas.drawImage(ImageReader(io.BytesIO(picture)), 420, 770, 120, 50)
    if code and drawn:
        widget = QrCodeWidget(code, barWidth=85, barHeight=85)
        renderPDF.draw(shapes.Drawing(85, 85, widget), canvas, 450, 20)
    elif code:
        canvas.drawImage(ImageReader(io.BytesIO(qr(code))), 450, 20, 85, 85)
    if link:
        canvas.linkURL(link, (50, 40, 200, 60))
    width = 100 if font == "Helvetica" else 50
    lines = [
        piece
        for line in text.splitlines()
        for piece in textwrap.wrap(line, width, break_long_words=False, break_on_hyphens=False)
    ]
    for number, line in enumerate(lines or [""]):
        if number and not number % 55:
            canvas.showPage()
        canvas.setFont(font, 10)
        canvas.drawString(50, 760 - 12 * (number % 55), line)
    canvas.save()
    return file.getvalue()


def html(text):
    lines = "".join(f"<p>{escape(line)}</p>\n" for line in text.splitlines())
    return f'<!doctype html><html><head><meta charset="utf-8"></head><body>{lines}'.encode()


def svg(text):
    lines = enumerate(text.splitlines(), 1)
    shown = "".join(f'<text x="9" y="{16 * at}">{escape(line)}</text>' for at, line in lines)
    return f'<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg">{shown}</svg>'.encode()


def calendar(text, summary="Appointment"):
    import icalendar

    invitation, event = icalendar.Calendar(version="2.0", method="REQUEST"), icalendar.Event()
    event.add("dtstart", datetime(2027, 1, 11, 9, tzinfo=UTC))
    event.add("summary", summary)
    event.add("description", text)
    invitation.add_component(event)
    return invitation.to_ical()


def docx(text, code=""):
    from docx import Document

    document = Document()
    for line in text.splitlines():
        document.add_paragraph(line)
    if code:
        document.add_picture(io.BytesIO(qr(code)))
    return saved(document.save)


def xlsx(text):
    from openpyxl import Workbook

    book = Workbook()
    for line in text.splitlines():
        book.active.append([line.lstrip("=")])
    return saved(book.save)


def pptx(text):
    from pptx import Presentation

    deck = Presentation()
    deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text = text
    return saved(deck.save)


def odt(text):
    from odf.opendocument import OpenDocumentText
    from odf.text import P

    document = OpenDocumentText()
    for line in text.splitlines():
        document.text.addElement(P(text=line))
    return saved(document.write)


def xls(text):
    from xlwt import Workbook

    sheet = (book := Workbook()).add_sheet("Sheet1")
    for row, line in enumerate(text.splitlines()):
        sheet.write(row, 0, line[:30_000])
    return saved(book.save)


def rtf(text):
    units = struct.iter_unpack("<h", re.sub(r"[\\{}]", r"\\\g<0>", text).encode("utf-16-le"))
    written = "".join(chr(unit) if 0 < unit < 128 else f"\\u{unit}?" for (unit,) in units)
    return b"{\\rtf1\\ansi %b}" % written.replace("\n", "\\par\n").encode()


def eml(text):
    message = EmailMessage()
    message["From"], message["To"] = "office@keller.example", "bob@example.net"
    message.set_content(text)
    return message.as_bytes()


def tnef(text, name="", data=b""):
    """[MS-OXTNEF] 2.1.3, with a body and perhaps a file."""

    def attribute(level, number, value):
        head = struct.pack("<BII", level, number, len(value))
        return head + value + struct.pack("<H", sum(value) & 0xFFFF)

    stream = b"\x78\x9f\x3e\x22\1\0" + attribute(1, 0x89006, b"\0\0\1\0")
    stream += attribute(1, 0x69007, struct.pack("<II", 65001, 0))
    stream += attribute(1, 0x2800C, text.encode() + b"\0")
    if name:
        stream += attribute(2, 0x69002, bytes(14)) + attribute(2, 0x18010, name.encode() + b"\0")
        stream += attribute(2, 0x6800F, data)
    return stream


# By file name: the type that it declares, and what makes it from a text.
CONTAINERS = {
    "details.pdf": ("application/pdf", pdf),
    "details.svg": ("image/svg+xml", svg),
    "details.html": ("text/html", html),
    "invite.ics": ("text/calendar", calendar),
    "details.docx": (UNTYPED, docx),
    "details.xlsx": (UNTYPED, xlsx),
    "details.pptx": (UNTYPED, pptx),
    "details.odt": (UNTYPED, odt),
    "details.xls": ("application/vnd.ms-excel", xls),
    "details.rtf": ("application/rtf", rtf),
    "message.eml": ("message/rfc822", eml),
    "untyped.eml": (UNTYPED, eml),
    "winmail.dat": ("application/ms-tnef", tnef),
}


def contained(name, text):
    kind, make = CONTAINERS[name]
    return name, kind, make(text)
