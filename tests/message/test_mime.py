import base64
import io
import pickle
import random
import zipfile
from hashlib import sha256
from zlib import crc32

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter.message.parse import parse


def multipart(kind, *parts):
    inside = b"".join(b"--" + kind + b"\n" + part + b"\n" for part in parts)
    return b"Content-Type: multipart/%b; boundary=%b\n\n%b--%b--\n" % (kind, kind, inside, kind)


def test_the_html_alternative_is_the_one_shown():
    choice = multipart(b"alternative", b"\nplain", b"Content-Type: text/html\n\n<p>rich")
    forwarded = b"Content-Type: message/rfc822\n\nSubject: inner\n\nforwarded"
    message = parse(multipart(b"mixed", choice, forwarded))
    assert (message.text, message.other_text) == ("rich\nforwarded", "plain")
    assert message.plain == "plain\nforwarded"
    assert [part.depth for part in message.parts] == [0, 1, 2, 2, 1, 2]
    assert not message.defects


BASE64 = b"Content-Transfer-Encoding: base64\n\n"
CHARSET = b"Content-Type: text/plain; charset="


@pytest.mark.parametrize(
    ("raw", "text", "defect"),
    [
        (BASE64 + b"d29y\nZA==\n", "word", None),
        (BASE64 + b"d28=\ncmQ=\n", "word", None),
        (BASE64 + b"d2*9y!ZA", "word", "bad_base64"),
        (b"Content-Transfer-Encoding: Quoted-Printable\n\nw=6F= \nrd", "word", None),
        (b"Content-Transfer-Encoding: rot13\n\nword", "word", "unknown_encoding"),
        (CHARSET + b"zlib\n\nword", "word", "unknown_charset"),
        (CHARSET + b"unicode_escape\n\n\\x41", "\\x41", "unknown_charset"),
        (CHARSET + b"utf-8\n\nw\xff", "w\ufffd", "bad_charset"),
        (CHARSET + b"utf-7\n\n+2AA-", "?", None),
        (CHARSET + b"'KOI8-R'\n\n\xc4\xc1", "да", None),
        (CHARSET + b"gb2312\n\n\xe9F", "镕", None),
        (b"\ncaf\xe9", "café", None),
        (b"\nwo\0rd", "word", "nul"),
        (
            b"Content-Type: text/plain; format=flowed; delsp=yes\n\nwo \nrd\n-- \nme",
            "word\n-- \nme",
            None,
        ),
        (b"Content-Type: nonsense\n\nword", "word", "bad_content_type"),
        (b"Content-Type: text/x-other\n\nword", "word", None),
        (b"Content-Type: multipart/mixed; boundary=b\n\nword", "word", "missing_boundary"),
        (b"Content-Type: multipart/mixed; boundary=b\n\n--b\n\n--bc", "--bc", "unclosed_multipart"),
        (b"Subject: a\nno blank line", "no blank line", "bad_header_line"),
        (b"Subject: a\nstray line\n" + BASE64 + b"d29yZA==", "word", "bad_header_line"),
        (
            b"Content-Type: text/html\nContent-Type: a/b\n\n<p>word",
            "word",
            "conflicting_mime_fields",
        ),
        (b"Content-Disposition: attachment\n\nword", "word", None),
        (b"", "", None),
    ],
)
def test_text_and_defects(raw, text, defect):
    message = parse(raw)
    assert (message.text, message.defects) == (text, {defect} - {None})


@pytest.mark.parametrize(
    ("value", "subject"),
    [
        (b"=?utf-8?q?a_b?=\n =?ISO-8859-1?Q?=E9?= c", "a bé c"),
        (b"=?utf-8?b?ww==?= =?UTF-8?B?qQ==?=", "é"),
        (b"=?utf-8*en?b?YQ?=b", "ab"),
        (b"=?hex?q?a?=", "a"),
        (b"=?iso-8859-1?q?caf\xe9?=", "café"),
        (b"=?broken", "=?broken"),
        (b"\xc4\xc1\n" + CHARSET + b"koi8-r", "да"),
    ],
)
def test_subjects(value, subject):
    assert parse(b"Subject: " + value + b"\n\n").subject == subject


@pytest.mark.parametrize(
    ("value", "name", "address"),
    [
        (b"Ann@Example.org", "", "ann@example.org"),
        (b'"Lee, \\"A\\"" <a@example.org>', 'Lee, "A"', "a@example.org"),
        (b"Lee, Ann <a@example.org>", "Lee, Ann", "a@example.org"),
        (b"a@example.org (Ann)", "Ann", "a@example.org"),
        (b'"<b@bank.example>" <a@example.org>', "<b@bank.example>", "a@example.org"),
        (b"b@bank.example <a@example.org>", "b@bank.example", "a@example.org"),
        (
            b"=?utf-8?q?=3Cb=40bank.example=3E?= <a@example.org>",
            "<b@bank.example>",
            "a@example.org",
        ),
        (b"(<b@bank.example>) a@example.org", "<b@bank.example>", "a@example.org"),
        (b"Ann <>", "Ann", ""),
    ],
)
def test_senders(value, name, address):
    sender = parse(b"From: " + value + b"\n\n").sender
    assert (sender.name, sender.address) == (name, address)


def test_a_long_name_does_not_push_out_the_address():
    assert parse(b'From: "' + b"a" * 9000 + b'" <a@example.org>\n\n').sender.host == "example.org"


def test_recipients():
    message = parse(b"To: team: a@example.org, B <b@example.org>;, nobody:;\nCc: c@example.org\n\n")
    assert [mailbox.address[0] for mailbox in message.to] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("parameter", "name"),
    [
        (b'filename="a;b.exe"', "a;b.exe"),
        (b"filename=my file.exe; size=1", "my file.exe"),
        (b"filename=a.txt; filename*=iso-8859-1'fr'caf%E9.exe", "café.exe"),
        (b"filename*1=.exe;\n filename*0*=utf-8''%C3%A9", "é.exe"),
        (b'filename="=?utf-8?b?w6k=?=.exe"', "é.exe"),
    ],
)
def test_file_names(parameter, name):
    raw = b"Content-Type: a/b\nContent-Disposition: attachment; " + parameter + b"\n\nMZ"
    (attachment,) = parse(raw).attachments
    assert (attachment.filename, attachment.start, attachment.inline) == (name, b"MZ", False)


def zipped(names, size):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in names:
            archive.writestr(name, random.Random(0).randbytes(size))
    return file.getvalue()


def attached(data):
    return parse(b"Content-Type: application/zip\n" + BASE64 + base64.encodebytes(data))


@pytest.mark.parametrize("size", [0, 300_000, 300_001, 300_002])
def test_the_names_in_a_zip(size):
    (attachment,) = attached(zipped(["a/é.txt", "b.exe"], size)).attachments
    assert (attachment.members, attachment.encrypted) == (("a/é.txt", "b.exe"), False)


def test_a_zip_with_a_password():
    data = bytearray(zipped(["a"], 1))
    data[data.index(b"PK\1\2") + 8] |= 1
    assert attached(data).attachments[0].encrypted


def test_zips_that_cannot_be_listed_whole():
    assert attached(zipped(map(str, range(300)), 0)).limits == {"many_zip_members"}
    assert attached(zipped(["a"], 99)[:-30]).defects == {"bad_zip"}


@given(st.binary(max_size=20).map(lambda it: it.replace(b"\r", b"")), st.integers(0, 5000))
def test_an_attachment_goes_to_another_process_with_its_sums_and_without_its_body(data, blanks):
    body = b" " * blanks + data + b"\t"
    (file,) = parse(b"Content-Type: image/png\n\n" + body).attachments
    assert file.encoded == body
    copy = pickle.loads(pickle.dumps(file))
    assert (copy.digest, copy.opening) == (
        sha256(body.strip()).digest(),
        crc32(body[:4000].strip()),
    )
    assert (copy.size, copy.encoded) == (len(body), b"")
