"""What a sender controls: the message, and the sender's DNS. Nothing here may raise."""

import asyncio
import gzip
import io
import zipfile
from base64 import encodebytes
from functools import cache
from unittest.mock import patch

import msgspec

from benchmarks.faults.equipped import credentials
from benchmarks.faults.fuzz.target import pipeline, scratch, target
from spamfilter import scan
from spamfilter.checks.antivirus import clamd, file_search
from spamfilter.checks.dns.resolver import Resolver
from spamfilter.checks.runner import Checker
from spamfilter.checks.settings import DnsSettings
from spamfilter.facts import Client, Envelope
from spamfilter.log_line import log_line
from spamfilter.message.identity import identify
from spamfilter.message.parse import parse
from spamfilter.outgoing import submissions
from spamfilter.quarantine import seal
from spamfilter.settings.address import Address
from spamfilter.store import sample_codec
from spamfilter.training import delivery_headers, forwarded
from spamfilter.training.settings import LearningSettings
from testkit import signing
from testkit.lookups import mail, received, senders

ENVELOPE = Envelope("ann@example.org", ("bob@example.net",), Client("192.0.2.1", "", "example.org"))
PAGE = b"From: ann@example.org\nContent-Type: text/html\n\n"


def score(raw: bytes) -> None:
    """All that is done with a message: scan, stamp, log, record and learn."""
    outcome = pipeline().process_offline(raw, Envelope(), "fuzz")
    assert outcome.message and outcome.facts and outcome.verdict, outcome.failure
    assert outcome.message.identity == identify(raw), "two identities"
    assert outcome.stamped and log_line(outcome, "").isprintable()
    msgspec.msgpack.encode(outcome.verdict)
    evidence = scan.examine(outcome.message, outcome.facts, pipeline().ruleset)
    assert sample_codec.is_sound(sample_codec.pack(scan.sample(evidence, True, 1.0)))


@target(
    b"Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/plain; charset=utf-7;"
    b" format=flowed\nContent-Transfer-Encoding: quoted-printable\n\n=41 +AGE- www.example.org=\n"
    b"--b\nContent-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\nQTogYgoKYw==\n--b\n"
    b"Content-Disposition: attachment; filename*0*=utf-8''%41; filename*1=\".a.exe\"\n\nMZ\n--b--",
    b"Content-Type: text/plain; charset=iso-2022-jp\n\n\x1b$B$3$s\x1b(B http://0x7f.1:8/%41",
)
def mime(data: bytes) -> None:
    score(data)


@target(
    mail(),
    b'From: "Pay, Pal" (a (b)) <a@xn--e1a.example>\nReply-To: g: a@b.c, "q\\"r"@[192.0.2.1];\n'
    b"Subject: [SPAM] Re: =?utf-8?b?w6k=?= =?koi8-r?q?=E1_b?=\nX-Spam-Flag: YES\n\tb\n"
    b"Date: 31 Dec 99 23:59:60 -1200 (EST)\nList-Unsubscribe: <https://example.org/u>\n\nHello",
)
def header(data: bytes) -> None:
    score(data)


@target(
    received() + received("IPv6:2001:db8::1", "[10.0.0.1]", "ESMTPSA"),
    b"Received: from a ([198.51.100.1]:25 helo=b) by c with esmtp (Exim 4) id 1; 1 Jan 27 0:0 Z\n"
    b"Received: from unknown (HELO d) (u@203.0.113.9) by e with POP3 (fetchmail) for <f@g>\n",
)
def received_lines(data: bytes) -> None:
    score(data + mail())


@target(
    b"<style>@media x{p{color:red}} .a,#b,p>i{font:0/0 x;opacity:.1;background:url(x) #fff}</style>"
    b'<base href=//example.org><body bgcolor=white text=#fe0><p class=a style="font-size:1e-1em;'
    b"color:rgba(1,2%,3,.5);position:absolute;left:-999px;max-height:0;color:hsl(9,9%,9%)"
    b'">v&#49;agra<a href="http://u@[::1]\\x">www.example.com</a><img src=cid:a width=1 height=1%>'
    b"<font size=-2 color=#abc><blink><form action=x><meta http-equiv=refresh content=0;url=//a.b>"
)
def html(data: bytes) -> None:
    score(PAGE + data)


@target(
    b"www.google.com/url?q=https%3A%2F%2Fa.safelinks.protection.outlook.com%2F%3Furl%3Db.example",
    b"urldefense.com/v3/__https:/b.example/*a**B__;XyZm!!a$ https://bing.com/ck/a?u=a1aHR0cDovL2Eu",
)
def redirector(data: bytes) -> None:
    score(mail(body="https://") + data)


@target(
    b"--b\n\n550 5.1.1\n--b\nContent-Type: message/rfc822\n\n" + received() + mail() + b"--b--",
    b"User unknown\n\n" + received(helo="[192.0.2.1]") + mail("bob@example.net"),
)
def bounce(data: bytes) -> None:
    head = b"From: MAILER-DAEMON@example.org\nTo: bob@example.net\nSubject: Returned mail\n"
    kind = b"Content-Type: multipart/report; boundary=b\n" * data.startswith(b"--")
    score(received() + head + kind + b"\n" + data)


@target(b'From: "Diaz, Carol (example.net)" <c@xn--exmple-4nf.net>\nReply-To: c@example-hr.net.a.b')
def own_names(data: bytes) -> None:
    score(received() + data)


@target(
    b"Delivered-To: a+Junk@example.net\nReceived: by b with LMTP for <a@example.net>\n"
    b"X-Spam-Seal: released 1 " + b"0" * 32 + b"\nX-Spam-Status: No, quarantine=released \n"
    b'X-Spam-Category: a/b,\n c\nFrom: a@example.net\nTo: "c@d" <spam@example.net>\nSubject: Fwd: '
    b"a\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nHi\n-- \nA\n--b\n"
    b"Content-Type: message/rfc822\n\nFrom: e@example.org\nTo: a@example.net\n\nf\n--b--"
)
def delivered_mail(data: bytes) -> None:
    """What only the trainer, the quarantine and the check of submissions read."""
    head = delivery_headers.head_of(data)
    for read in ("recipients", "is_marked_spam", "from_quarantine", "stamp", "categories"):
        getattr(delivery_headers, read)(head)
    delivery_headers.is_addressed_to_junk(head, LearningSettings())
    delivery_headers.written_to(parse(data))
    submissions.without_route(head)
    forwarded.attached_messages(data)
    forwarded.is_report(data, len(data) % 2 == 0)
    seal.make_key(scratch())
    assert not seal.recognise(scratch(), data), "a forged seal"


def _archive() -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name in ("a/é.pdf.exe", "b.js"):
            archive.writestr(zipfile.ZipInfo(name), "x")
    return file.getvalue()


@target(_archive())
def zip_names(data: bytes) -> None:
    head = b"Content-Type: application/zip; name=a.zip\nContent-Transfer-Encoding: base64\n\n"
    score(head + encodebytes(data))


@target(_archive(), gzip.compress(_archive()), mail())
def refused_files(data: bytes) -> None:
    raw = b"Content-Type: a/b; name=a\nContent-Transfer-Encoding: base64\n\n" + encodebytes(data)
    msgspec.msgpack.encode(file_search.search(raw, frozenset({"macro"})))


@target(
    b"stream: OK", b"stream: Win.Test-1(%b:68) FOUND" % (b"4" * 32), refusals=(clamd.ClamdError,)
)
def clamd_replies(data: bytes) -> None:
    assert clamd.read_reply(data).name.isprintable()


@target(
    b'mx.example.net 1; spf=pass (a (b)) smtp.mailfrom="a;b"@example.org; dkim/1 = pass '
    b"header.d=example.org; dmarc=fail (p=reject) header.from=example.org; arc=pass"
)
def authentication_results(data: bytes) -> None:
    score(b"Authentication-Results: " + data + b"\r\n" + received() + mail())


@cache
def _runner() -> asyncio.Runner:
    return asyncio.Runner()


def look_up(raw: bytes, texts: dict[str, str]) -> None:
    """The answer for a name is the text of the first key that it holds. No question is sent."""

    def ask(_: Resolver, question: tuple[str, str], fresh: bool = False) -> object:
        name, kind = question
        text = next((text for part, text in texts.items() if part in name), "")
        others = {"A": "192.0.2.2", "AAAA": "2001:db8::2"}
        answer = asyncio.get_running_loop().create_future()
        answer.set_result(tuple(text.split("\n")) if kind == "TXT" else (others.get(kind, name),))
        return answer

    async def run() -> None:
        dns = DnsSettings(resolvers=(Address("127.0.0.1:9"),), lists=())
        checker = Checker(dns, senders("trusted_sealers: [example.org]"))
        try:
            msgspec.msgpack.encode(await checker.facts(parse(raw), ENVELOPE))
        finally:
            await checker.close()

    with patch.object(Resolver, "ask", ask), patch("spamfilter.checks.dns.resolver.Transport"):
        _runner().run(run())


SIGNED = credentials() + b"From: ann@example.org\r\n\r\n"


@target(
    b"v=spf1 ?a:%{i2r.-}.%{L}.%{p}.x.org/24//64 ~mx/30 -ip6:::1/9 ip4:10.0.0.0/8 ptr:a.org "
    b"include:b.org exists:%{s}%%%_.c.org exp=d.org x=%{c} redirect=%{d1}.org"
)
def spf(data: bytes) -> None:
    look_up(mail(), {"example.org": data.decode("latin-1"), "": "v=spf1 -all"})


@target(b"v=DMARC1; p=reject; sp=quarantine; adkim=s; aspf=r; pct=0; t=y")
def dmarc(data: bytes) -> None:
    look_up(mail("ann@a.example.org"), {"_dmarc": data.decode("latin-1"), "": "v=spf1 -all"})


@target(*(f"h=sha256; s=*; t=s; {signing.key_record(k)}".encode() for k in ("rsa", "ed25519")))
def dkim_keys(data: bytes) -> None:
    other = SIGNED.replace(b"a=rsa", b"a=ed25519", 1)
    look_up(other, {"_domainkey": data.decode("latin-1")})


@target(
    SIGNED + b"a  b \r\n\r\n",
    signing.sign(mail(), length=True),
    signing.seal(signing.sign(mail()), "example.org", "dkim=pass header.d=example.org"),
)
def dkim_and_arc(data: bytes) -> None:
    look_up(data, {"_domainkey": signing.key_record()})
