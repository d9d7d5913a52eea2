"""Ways to bury a text in what no reader sees, and honest mail that is as large.

Each gives a message from its MIME fields on.
"""

import base64
import binascii

from testkit.awkward import numbered

PAGE = b"Content-Type: text/html; charset=utf-8\n\n"
MIXED = b"Content-Type: multipart/mixed; boundary=b\n\n"
FILLER = b"the committee met on a quiet morning and talked about the garden and the budget "


def repeated(pattern, size):
    return numbered(pattern, size // (len(pattern) + 3 * pattern.count(b"@@")))


def between(pattern, start=b"", end=b"", head=b""):
    def build(text, size):
        bulk = start + repeated(pattern, size) + end
        return PAGE + head + bulk + text + b"<img src=cid:logo>" + bulk

    return build


def hidden_by(sheet, media=b""):
    head = b"<style media='%b'>%b</style>" % (media, sheet)
    return between(FILLER, b"<div class=f>", b"</div>", head)


def among_parts(part):
    def build(text, size):
        bulk = repeated(b"--b\n%b\n" % part, min(size, 40_000 * len(part)))
        return MIXED + bulk + b"--b\n" + PAGE + text + b"\n" + bulk + b"--b--\n"

    return build


def attached(text, note=b"", kind=b"text/plain", name=b"a.txt"):
    return MIXED + (
        b"--b\nContent-Type: text/plain\n\n%b\n--b\nContent-Type: %b; charset=utf-8\n"
        b"Content-Disposition: attachment; filename=%b\nContent-Transfer-Encoding: base64\n\n"
        b"%b--b--\n" % (note, kind, name, base64.encodebytes(text))
    )


def uuencoded(data, name=b"a.txt", backtick=True):
    starts = range(0, len(data), 45)
    lines = [binascii.b2a_uu(data[at : at + 45], backtick=backtick) for at in starts]
    return b"begin 644 %b\n%b`\nend\n" % (name, b"".join(lines))


# Each takes the text as HTML, and the size of the bulk on either side of it.
BULK = {
    "style sheets": between(b".c@@{margin:0;color:#333}\n", b"<style>", b"</style>"),
    "markup in comments": between(b"<p>a</p>", b"<!--", b"-->"),
    "small comments": between(b"<!-- note @@ -->"),
    "scripts": between(b"if(a<b){c(@@)};\n", b"<script>", b"</script>"),
    "titles": between(FILLER, b"<title>", b"</title>"),
    "a long attribute": between(FILLER, b"<span title='", b"'></span>"),
    "many attributes": between(b"data-a@@=b ", b"<span ", b"></span>"),
    "data URIs": between(b"%3Cg%2F%3E", b"<img src='data:image/svg+xml,", b"'>"),
    "white space": between(b" \n&#32;&ensp;&#x200b;"),
    "empty tags": between(b"<div><span></span></div>"),
    "line breaks": between(b"<br class=a>"),
    "hidden paragraphs": between(b"<p>%b</p>" % FILLER, b"<div hidden>", b"</div>"),
    "white text": between(b"<font color=white>%b</font>" % FILLER),
    "templates": between(FILLER, b"<template>", b"</template>"),
    "closed details": between(FILLER, b"<details>", b"</details>"),
    "@media screen": hidden_by(b"@media screen{.f{display:none}}"),
    "@media min-width": hidden_by(b"@media (min-width:700px){.f{display:none}}"),
    "@supports": hidden_by(b"@supports (gap:0){.f{display:none}}"),
    "media attribute": hidden_by(b".f{display:none}", b"not print"),
    "a rule on ancestors": hidden_by(b"body > div.f:not(.g){display:none}"),
    "a comment in @media": hidden_by(b"@media/**/screen{.f{display:none}}"),
    "braces in strings": hidden_by(b"a{content:'/*'}@media all{a{content:'{'}.f{display:none}}"),
    "@media inside a rule": hidden_by(b".f{@media screen{display:none}}"),
    "a class as an attribute": hidden_by(b"@media screen{[class~='f']{display:none}}"),
    "a rule on an attribute": between(
        FILLER, b"<div data-f>", b"</div>", b"<style>[data-f]{display:none}</style>"
    ),
    ":is()": hidden_by(b":is(.f){display:none}"),
    "content-visibility": hidden_by(b".f{content-visibility:hidden}"),
    "a late rule": hidden_by(numbered(b".a@@{color:red}", 3000) + b".f{font-size:0}"),
    "empty parts": among_parts(b"Content-Type: text/plain\n\n"),
    "parts of blanks": among_parts(b"\n" + b" " * 600),
    "parts that are no text": among_parts(b"Content-Type: image/gif\n\n" + FILLER),
}

_STOCK = (
    b"<tr><td><a href='https://shop.example/item/@@'>Part @@</a></td><td>12 in stock</td></tr>\n"
)
_POSTING = (
    b"--b\n\nFrom: a@@@example.org\nSubject: =?utf-8?q?Re:_caf=C3=A9?=\n\n" + FILLER * 3 + b"\n"
)
_REPORT = b"<h1>Sales this week</h1><p>Up by a tenth."
HONEST = {
    "a stock list": lambda: PAGE + b"<table>" + numbered(_STOCK, 3300),
    "a stock list of megabytes": lambda: PAGE + b"<table>" + numbered(_STOCK, 30_000),
    "a stock list with icons from its style sheet": lambda: (
        PAGE + numbered(b"<p>Part @@ <a class=icon href=//shop.example/@@></a>", 4000)
    ),
    "a list of sites": lambda: b"\n" + numbered(b"https://s@@.example/\n", 4000),
    "a gallery": lambda: (
        PAGE + b"Photos" + numbered(b"<a href=//a.example/@@><img src=cid:i></a>", 4000)
    ),
    "a table of empty cells": lambda: (
        PAGE + b"<table>" + numbered(b"<tr><td>@@" + b"<td>&nbsp;</td>" * 30, 2000)
    ),
    "a digest": lambda: MIXED.replace(b"mixed", b"digest") + numbered(_POSTING, 2500) + b"--b--\n",
    "a report with its chart library": lambda: (
        PAGE + b"<script>" + b"function f(a){return a<1};" * 40_000 + b"</script>" + _REPORT
    ),
    "an attached report with its styles": lambda: attached(
        b"<style>" + numbered(b".c@@{margin:0}\n", 50_000) + b"</style>" + _REPORT,
        b"Attached.",
        b"text/html",
        b"report.html",
    ),
    "a report with folded details": lambda: (
        PAGE + numbered(b"<p>Test @@ passed in good time<pre hidden>%b</pre>" % (FILLER * 9), 1000)
    ),
}
