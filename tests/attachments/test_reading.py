"""What the real helper process finds. LibreOffice wrote files/letter.* and files/slides.ppt."""

import base64
import binascii
import gzip
import io
import lzma
import random
import zipfile
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from spamfilter.attachments import opener
from spamfilter.attachments.opener import read_message
from spamfilter.message.parse import parse
from testkit import containers as make
from testkit.containers import CONTAINERS, UNTYPED, mail, saved

FILES = Path(__file__).with_name("files")
TEXT = "Grüße from the <harbour> & all, see https://harbour.example/map\nSecond line"
URL = "https://code.example/x"
SELF_CONTAINED = [name for name in CONTAINERS if name != "message.eml"]


def opened(data, name="file.bin", kind=UNTYPED):
    (file,) = read_message(mail((name, kind, data))).opened
    return file


def urls(file):
    return {link.url for link in file.links}


def fixture(name):
    data = (FILES / name).read_bytes()
    return lzma.decompress(data) if name.endswith(".xz") else data


def zipped(files, start=b""):
    with zipfile.ZipFile(file := io.BytesIO(start), "a", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def code_as(kind, size=None, mode="RGB"):
    code = Image.open(io.BytesIO(make.qr(URL, 12 if size else 5))).convert(mode)
    picture = Image.new(mode, size or code.size, "white")
    picture.paste(code, ((picture.width - code.width) // 3, 0))
    return saved(lambda file: picture.save(file, kind))


@pytest.mark.parametrize("name", SELF_CONTAINED)
@pytest.mark.parametrize("claim", [("file.bin", UNTYPED), ("photo.jpg", "image/jpeg")])
def test_text_and_links_are_found_whatever_a_file_claims_to_be(name, claim):
    file = opened(CONTAINERS[name][1](TEXT), *claim)
    assert TEXT in file.text and urls(file) == {"https://harbour.example/map"} and not file.unread


@pytest.mark.parametrize("name", ["doc", "docx", "odt", "pdf", "rtf.xz"])
def test_a_word_processors_files(name):
    file = opened(fixture(f"letter.{name}"))
    assert file.text == "Your parcel is on hold. Grüße, привет!\nPay the fee"
    assert urls(file) == {URL, "https://parcel.example/pay"}


def test_old_slides():
    assert opened(fixture("slides.ppt.xz")).text == "Your parcel is on hold. Grüße, привет!"


@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(st.sampled_from("aéя"), st.integers(1, 4500)), min_size=1, max_size=2))
def test_an_old_sheets_strings_may_run_over_its_records(runs):
    text = "\n".join(f"{number}{letter * size}" for number, (letter, size) in enumerate(runs))
    assert opened(make.xls(text)).text == text


CODES = {
    **{kind: lambda kind=kind: code_as(kind) for kind in ("JPEG", "GIF", "BMP", "WEBP", "TIFF")},
    "a pixel to a module": lambda: make.qr(URL, 1),
    "transparent": lambda: make.qr(URL, light=None),
    "light on dark": lambda: make.qr(URL, dark="white", light="navy"),
    "without a margin": lambda: make.qr(URL, border=0),
    "in a photo": lambda: code_as("JPEG", (4000, 3000)),
    "in a long screenshot": lambda: code_as("PNG", (600, 5000)),
    "without its last bytes": lambda: code_as("JPEG")[:-20],
    "in a PDF": lambda: make.pdf("Hello", URL),
    "drawn in a PDF": lambda: make.pdf("Hello", URL, drawn=True),
    "in Word": lambda: make.docx("Hello", URL),
    "in winmail.dat": lambda: make.tnef("Hello", "a.png", make.qr(URL)),
    "in a message": lambda: mail(("a.pdf", UNTYPED, make.pdf("Hello", URL))),
    "in a zip": lambda: zipped({"a.pdf": make.pdf("Hello", URL)}),
    "in an SVG file": lambda: (
        b'<svg><image href="data:image/png;base64,%b"/></svg>' % base64.b64encode(make.qr(URL))
    ),
}


@pytest.mark.parametrize("data", CODES.values(), ids=CODES)
def test_a_qr_code_is_found(data):
    assert [(link.url, link.source) for link in opened(data()).links] == [(URL, "qr")]


@pytest.mark.parametrize("padding", [0, 400_000])
def test_a_qr_code_in_the_bodys_own_html(padding):
    picture = b'<img src="data:image/png;base64,%b">' % base64.encodebytes(make.qr(URL))
    (file,) = read_message(
        b"Content-Type: text/html\n\n" + b"<p>word " * (padding // 8) + picture
    ).opened
    assert urls(file) == {URL}


def test_a_code_without_a_link_is_not_kept():
    file = opened(make.qr("WIFI:S:office;P:secret;;"))
    assert file.signs == (("qr_code", ""),) and "secret" not in repr(file)


def test_a_uuencoded_file():
    data = make.pdf("Lunch at noon")
    lines = b"".join(
        binascii.b2a_uu(data[at : at + 45], backtick=True) for at in range(0, len(data), 45)
    )
    (file,) = read_message(b"Subject: a\n\nHello\nbegin 644 a.pdf\n%b`\nend\n" % lines).opened
    assert file.text == "Lunch at noon"


ENCODED = base64.b64encode(URL.encode()).decode()
LOGIN = f'<form action="{URL}"><input type=password></form>'
RELATION = f'<R><r Type="x/attachedTemplate" Target="{URL}" TargetMode="External"/></R>'
DOINGS = {
    "refresh": (f'<meta http-equiv=refresh content="0; URL={URL}">', {"redirect"}),
    "script": (f"<script>location.replace('{URL}')</script>", {"script", "redirect"}),
    "handler": (
        f"""<svg onload="top.location=atob('{ENCODED}')"/>""",
        {"svg_script", "redirect", "hidden_code"},
    ),
    "written page": (
        f'<script>document.write(unescape("{quote(LOGIN, safe="")}"))</script>',
        {"script", "hidden_code", "form", "password_form"},
    ),
    "packed": (
        gzip.compress(f'<svg><a href="{URL}"/><script>x()</script></svg>'.encode()),
        {"svg_script"},
    ),
    "template": (
        zipped({"[Content_Types].xml": "", "word/_rels/a.rels": RELATION}),
        {"remote_content"},
    ),
    "macro": (zipped({"word/vbaProject.bin": "x"}, make.docx(URL)), {"macro"}),
}


@pytest.mark.parametrize(("data", "signs"), DOINGS.values(), ids=DOINGS)
def test_what_a_file_does_and_where_it_leads(data, signs):
    file = opened(data if isinstance(data, bytes) else data.encode())
    assert set(dict(file.signs)) == signs and urls(file) == {URL}


def test_a_page_is_known_by_its_name_behind_any_padding():
    page = b"x " * 5000 + b"<input type=password>"
    assert "password_form" in dict(opened(page, "a.HTM").signs)


def test_a_charts_library_is_only_a_script():
    library = "function f(a){return atob(a)+window.open(a)};\n" * 2000
    assert opened(f"<script>{library}</script>".encode()).signs == (("script", ""),)


def nested(wrap, levels=30):
    data = make.pdf("Hello")
    for _ in range(levels):
        data = wrap(data)
    return data


BAD = {
    "half a PDF": (lambda: make.pdf("Hello")[:700], "damaged"),
    "half a Word file": (lambda: make.docx("Hello")[:9000], "damaged"),
    "half an old one": (lambda: fixture("letter.doc")[:3000], "damaged"),
    "half a picture": (lambda: code_as("PNG")[:300], "damaged"),
    "a locked PDF": (lambda: make.pdf("Hello", encrypt="secret"), "encrypted"),
    "too many pixels": (
        lambda: saved(lambda f: Image.new("1", (9000, 9000)).save(f, "PNG")),
        "large",
    ),
    "a zip bomb": (lambda: zipped({"a.pdf": b"%PDF-1.4" + bytes(40 << 20)}), "large"),
    "zips in zips": (lambda: nested(lambda data: zipped({"a.zip": data})), "nested"),
    "mail in mail": (lambda: nested(lambda data: mail(("a", UNTYPED, data)), 9), "nested"),
}


@pytest.mark.parametrize(("data", "cause"), BAD.values(), ids=BAD)
def test_a_bad_file_is_marked_and_the_next_is_read(data, cause):
    bad, good = read_message(mail(("a", UNTYPED, data()), ("b", UNTYPED, make.pdf("Hi")))).opened
    assert (bad.unread, good.text) == (cause, "Hi") or (good.unread, bad.text) == (cause, "Hi")


def test_a_file_that_takes_too_long_costs_only_itself():
    slow = make.rtf("x")[:-1] + b"{\\b a}" * 150_000
    for _ in range(3):
        slow = zipped(dict.fromkeys("abcd", slow))
    files = ("a.zip", UNTYPED, slow)
    bad, good = read_message(mail(files, ("b", UNTYPED, make.pdf("Hi")))).opened
    assert (bad.unread, good.text) == ("timeout", "Hi")


@pytest.mark.parametrize("name", SELF_CONTAINED)
def test_random_damage_crashes_nothing(name):
    rng, sound = random.Random(name), CONTAINERS[name][1](TEXT)
    for _ in range(20):
        data = bytearray(sound)
        for _ in range(rng.randint(1, 9)):
            data[rng.randrange(len(data))] = rng.randrange(256)
        for file in read_message(mail((name, UNTYPED, bytes(data)))).opened:
            assert file.unread in ("", "damaged", "encrypted", "large")


def test_no_helper_is_asked_about_spacers_other_files_or_a_logo_seen_before(monkeypatch):
    logo = ("logo.png", "image/png", saved(lambda f: Image.new("L", (200, 80)).save(f, "PNG")))
    spacer = ("a.gif", "image/gif", saved(lambda f: Image.new("L", (600, 1)).save(f, "GIF")))
    assert not read_message(mail(logo)).opened
    monkeypatch.setattr(opener, "_helper", None)
    raw = mail(logo, spacer, ("a.log", "text/plain", b"Hello"), ("a.p7s", UNTYPED, b"0\x82\1\0"))
    assert read_message(raw) == parse(raw)
