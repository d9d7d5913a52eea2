"""Whatever the bytes, `parse` keeps its contract."""

from email.message import EmailMessage

import msgspec
from hypothesis import example, given, settings
from hypothesis import strategies as st

from spamfilter.message.identity import identify
from spamfilter.message.limits import DEFECTS, LIMITS
from spamfilter.message.parse import parse

PIECES = (
    b"\n|\n\n|\r|\n | |\0|\xff|\xc3\xa9|\xef\xbf\xbe|\x0c|\x1b$B"
    b"|\nFrom: |\nTo: |\nSubject: |\nReceived: from | by |[192.0.2.1]|helo="
    b"|\nContent-Type: text/html|\nContent-Type: message/rfc822|; format=flowed"
    b"|\nContent-Type: multipart/alternative; boundary=b|\n--b\n|\n--b--|; name*0*="
    b"|\nContent-Transfer-Encoding: base64|\nContent-Transfer-Encoding: quoted-printable"
    b"|; charset=|utf-7|utf-16|iso-2022-jp|+2AA-|UEsDBA|PK\3\4|PK\5\6"
    b"|=?utf-8?b?|=?utf-7?q?|?=|http://|www.|xn--|0x|%|&#1;|&#xD800;"
    b"|<a href=|<p style=|<style>|</style>|</html>|<!--|<x{y}>|<a:b>"
    b"|color:|font-size:|display:none|rgb(|#fff| hidden | class=a |.a{"
    b"|<|>|(|)|[|]|{|}|\"|'|\\|@|:|;|,|.|=|/|*|-|a|0|9"
).split(b"|")
soup = st.lists(st.sampled_from(PIECES), max_size=60).map(b"".join)


def check(raw):
    message = parse(raw)
    assert message.identity == identify(raw)
    assert message.defects <= DEFECTS and message.limits <= LIMITS
    assert msgspec.msgpack.encode(message)  # every string is valid Unicode
    lines = message.head.decode().split("\n")[:-1]
    assert {line.partition(": ")[0] for line in lines} == set(message.headers)
    assert b"\r" not in message.head and b"\0" not in message.head
    assert all(link.host.isascii() for link in message.links)
    return message


@settings(max_examples=300)
@given(st.sampled_from([b"A: b", b"Content-Type: text/html\n\n"]), soup)
def test_any_bytes_are_read_alike_with_either_line_end(start, rest):
    raw = start + rest.replace(b"\r", b"")
    one, other = check(raw), check(raw.replace(b"\n", b"\r\n"))
    assert msgspec.structs.replace(other, raw=raw) == one


@given(soup | st.binary())
@example(b"Content-Type: text/html\n\n<PK\x05\x06>")
def test_any_bytes_are_read(raw):
    check(raw)


words = st.text(st.characters(categories=["L", "N"]), min_size=1, max_size=20)
sentences = st.lists(words, min_size=1, max_size=8).map(" ".join)


@settings(max_examples=50)
@given(words, sentences, words, st.sampled_from(["base64", "quoted-printable", "8bit"]))
def test_what_the_standard_library_writes_is_read_back(subject, text, name, encoding):
    mail = EmailMessage()
    mail["Subject"] = subject
    mail.set_content(text, cte=encoding)
    mail.add_attachment(b"data", "application", "pdf", filename=name)
    message = check(mail.as_bytes())
    assert (message.subject, message.text, message.defects) == (subject, text, set())
    assert [(part.filename, part.start) for part in message.attachments] == [(name, b"data")]
