"""Agreement with other parsers on public mail. What does not show is not compared."""

import email
import json
import os
import re
from contextlib import suppress
from email.header import decode_header, make_header

import pytest

from spamfilter.message.identity import identify
from spamfilter.message.limits import ABUSE_LIMITS
from spamfilter.message.parse import parse
from spamfilter.message.sender_headers import untagged
from testkit import needs
from testkit.corpora import MAIL_SETS

STEP = 1 if os.environ.get("CI") else 20

RAW_SUBJECT = "8-bit Subject with no charset: we read it in the body's, they give U+FFFD"
# The cases of mail-parser that the standard does not decide: what is left out of each, and why.
UNDECIDED = {
    "legacy/010": ("subject", RAW_SUBJECT),
    "legacy/020": ("subject", RAW_SUBJECT),
    "legacy/022": ("subject", RAW_SUBJECT),
    "legacy/027": ("subject", RAW_SUBJECT),
    "legacy/049": ("text", "uuencoded files: we take them for attachments, they for text"),
    "legacy/052": ("subject text", "8-bit bytes with no charset: we read cp1252, they give U+FFFD"),
    "rfc/000": ("text", "placeholders where base64 audio and image belong, which they call text"),
    "thirdparty/002": ("text", "a part that is not base64: we decode it, they show it as it is"),
}
# Python ends a header at a stray line, and mail programs read on, so these are not compared.
BROKEN = {"bad_header_line"}
# Invisible characters, and Big5's tilde, which Python decodes otherwise than browsers do.
ALIKE = str.maketrans("\u223c", "\uff5e", "\0\ufeff\u034f\u200c\xad")
UUENCODED = re.compile(r"^begin \d{3} .*?^end$", re.MULTILINE | re.DOTALL)  # files, to us


def squeezed(text):
    return "".join(text.translate(ALIKE).split())


def sources(message):
    return squeezed(message.plain), squeezed(message.html.markup.decode() if message.html else "")


def expected_parts(expected):
    for part in expected["parts"]:
        body = part["body"] if isinstance(part["body"], dict) else {}
        if "Message" in body:
            yield from expected_parts(body["Message"])
        fields = {str(field["name"]): field["value"] for field in reversed(part["headers"])}
        yield fields, body


def test_mail_parsers_expected_results():
    files = sorted(needs.corpus("mail-parser").glob("*/*.eml"))
    assert len(files) > 80
    for file in files:
        name = f"{file.parent.name}/{file.stem}"
        left_out = UNDECIDED.get(name, ("", ""))[0]
        expected = json.loads(file.with_suffix(".json").read_bytes())
        message = parse(file.read_bytes())
        top = {str(f["name"]): f["value"] for f in reversed(expected["parts"][0]["headers"])}
        if "Text" in top.get("subject", "") and "subject" not in left_out:
            assert message.subject == top["subject"]["Text"], name
        if "Address" in top.get("from", ""):
            sender = top["from"]["Address"]["List"][0]
            assert message.sender.name == (sender["name"] or ""), name
            assert message.sender.address == (sender["address"] or "").lower(), name
        plain, html = sources(message)
        for fields, body in expected_parts(expected) if "text" not in left_out else ():
            if "'attachment'" not in str(fields.get("content_disposition")):
                assert squeezed(body.get("Text", "")) in plain, name
                assert squeezed(body.get("Html", "")) in html, name


def library_parts(part):
    yield part
    # Python takes a report's groups of fields for messages.
    if part.get_content_maintype() == "multipart" or part.get_content_subtype() == "rfc822":
        for child in part.get_payload() if part.is_multipart() else ():
            yield from library_parts(child)


def compare_with_library(raw, message):
    parts = list(library_parts(email.message_from_bytes(raw)))
    # Where the semicolon is missing, Python takes the parameters for part of the type.
    types = [part.get_content_type().split()[0] for part in parts]
    assert [part.content_type for part in message.parts] == types
    plain, html = sources(message)
    for part in parts:
        seen = {"text/plain": plain, "text/html": html}.get(part.get_content_type())
        if seen is None or part.get_content_disposition() == "attachment":
            continue
        with suppress(UnicodeError, LookupError):  # Python has no answer
            text = part.get_payload(decode=True).decode(library_charset(part.get_content_charset()))
            text = squeezed(UUENCODED.sub("", text))
            assert message.limits or "bad_base64" in message.defects or text in seen
    subject = parts[0]["subject"]
    if isinstance(subject, str):
        with suppress(UnicodeError, LookupError, email.errors.HeaderParseError):
            words = [
                (word, name and library_charset(name)) for word, name in decode_header(subject)
            ]
            assert squeezed(message.subject) == squeezed(untagged(str(make_header(words)).strip()))


def library_charset(name):
    """Mail programs read these labels as their supersets."""
    supersets = {
        "iso-8859-1": "cp1252",
        "gb2312": "gb18030",
        "big5": "big5hkscs",
        "shift_jis": "cp932",
    }
    return supersets.get(name, name or "ascii")


@pytest.mark.parametrize("name", [*MAIL_SETS, "ruby-mail"])
def test_the_standard_library_agrees(name):
    files = sorted(needs.corpus(name).rglob("*.eml"))[:: STEP if name in MAIL_SETS else 1]
    broken, differing = 0, []
    for file in files:
        raw = file.read_bytes()
        message = parse(raw)
        assert name == "modern-spam" or not message.limits & ABUSE_LIMITS, file.name
        assert identify(raw) == message.identity, file.name
        if message.defects & BROKEN:
            broken += 1
            continue
        try:
            compare_with_library(raw.replace(b"\r\n", b"\n").replace(b"\r", b"\n"), message)
        except AssertionError:
            differing.append(file.name)
    assert not differing
    assert broken <= len(files) // 10
