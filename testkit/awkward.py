"""Mail built to be costly to read. Each has the word NEEDLE where a reader would see it."""

HEAD = b"From: ann@example.org\nSubject: awkward\n"
HTML = HEAD + b"Content-Type: text/html\n\n"
MIXED = HEAD + b"Content-Type: multipart/mixed; boundary=b\n\n"
PAGE = b"--b\nContent-Type: text/html\n\n"
LAST = b"--b\n\nNEEDLE\n--b--\n"
MB = 1_000_000


def numbered(pattern, count):
    return b"".join(pattern.replace(b"@@", b"%d" % n) for n in range(count))


def nested(depth, inside=b"\nNEEDLE\n"):
    opening = b"Content-Type: multipart/mixed; boundary=b@@x\n\n--b@@x\n"
    return HEAD + numbered(opening, depth) + inside


# Name: (a function that builds it, a limit that it must be marked with or None).
AWKWARD = {
    "nested parts": (lambda: nested(5000), "depth"),
    "nested messages": (lambda: b"Content-Type: message/rfc822\n\n" * 5000 + b"\nNEEDLE", "depth"),
    "sibling parts": (lambda: MIXED + b"--b\n\nx\n" * 50_000 + LAST, "parts"),
    "sibling pages": (
        lambda: MIXED + b"--b\nContent-Type: text/html\n\n<p style='color:#fff'>x\n" * 9000 + LAST,
        "parts",
    ),
    "false boundaries": (lambda: MIXED + b"--b\n\n" + b"--bx\n" * MB + LAST, "parts"),
    "parts with long headers": (
        lambda: MIXED + (b"--b\n" + b"a:\n" * 900 + b"\n") * 1500 + LAST,
        "headers",
    ),
    "parts with many parameters": (
        lambda: MIXED + (b"--b\nContent-Type: a/b" + b";a=b" * 2000 + b"\n\n") * 1900 + LAST,
        "headers",
    ),
    "fields": (lambda: b"X-A: b\n" * MB + HEAD + b"\nNEEDLE", "headers"),
    "key fields": (lambda: b"To:\n" * MB + HEAD + b"\nNEEDLE", "headers"),
    "hops": (
        lambda: (b"Received: from a (" + b"a" * 990 + b"@)\n") * 500 + HEAD + b"\nNEEDLE",
        "headers",
    ),
    "a megabyte field": (lambda: b"X-A: " + b"a" * MB + b"\n" + HEAD + b"\nNEEDLE", "headers"),
    "encoded words": (
        lambda: b"Subject:" + b" =?utf-8?b?YQ?=" * 9000 + b"\n\nNEEDLE",
        "encoded_words",
    ),
    "unfinished words": (lambda: b"Subject:" + b"=?a?b?" * 40_000 + b"\n\nNEEDLE", None),
    "open quotes": (
        lambda: b"To:" + b'("\\' * 50_000 + b"\nFrom:" + b"(" * 4000 + b"\n\nNEEDLE",
        None,
    ),
    "text links": (
        lambda: HEAD + b"\n" + numbered(b"http://h@@.example.org ", 50_000) + b"NEEDLE",
        "many_links",
    ),
    "anchors": (
        lambda: HTML + numbered(b"<a href=//@@.example.org></a>", 50_000) + b"NEEDLE",
        "links",
    ),
    "nested anchors": (
        lambda: HTML + b"<a href=x><div>" * 1000 + b"<i>x </i>" * 30_000 + b"NEEDLE",
        None,
    ),
    "links in links": (lambda: HEAD + b"\n" + b"www.a.b/(" * 11_000 + b" NEEDLE", None),
    "international hosts": (
        lambda: (
            HEAD
            + b"\n"
            + numbered(
                "http://@@{}.org ".format("".join(map(chr, range(0x4E00, 0x4E38)))).encode(), 1400
            )
            + b"NEEDLE"
        ),
        "many_links",
    ),
    "a host of combining marks": (
        lambda: HEAD + b"\nNEEDLE http://a" + ("\u0301" * 24_000 + "\u0316" * 24_000).encode(),
        None,
    ),
    "deep HTML": (lambda: HTML + b"<div>" * 50_000 + b"NEEDLE", "html_depth"),
    "deep anchors": (lambda: HTML + b"<a href=x><object>x " * 14_000 + b"NEEDLE", "sloppy_html"),
    "deep templates": (lambda: HTML + b"<template>" * 20_000 + b"NEEDLE", None),
    "many nodes at depth": (
        lambda: HTML + b"<div>" * 600 + b"<!>x" * 70_000 + b" NEEDLE",
        "sloppy_html",
    ),
    "many nodes that were deep": (
        lambda: (
            HTML
            + b"<b>"
            + b"<span>" * 500
            + b"<div>" * 20
            + b"x</b>"
            + b"<br>x" * 55_000
            + b"NEEDLE"
        ),
        "sloppy_html",
    ),
    "deep sibling pages": (
        lambda: MIXED + (PAGE + b"<i>" * 520 + b"<!>x" * 2400 + b"\n") * 26 + LAST,
        None,
    ),
    "a deep page behind frames": (
        lambda: HTML + b"<frameset>" + b"<div>" * 600 + b"<br>x" * 55_000 + b"NEEDLE",
        "sloppy_html",
    ),
    "deep shadow roots": (
        lambda: HTML + b"<div><template shadowRootMode=open>" * 2000 + b"NEEDLE",
        None,
    ),
    "nested style sheets": (
        lambda: HTML + b"<svg>" + b"<style>" * 500 + b"a" * 280_000 + b"</svg>NEEDLE",
        None,
    ),
    "a reopened attribute": (
        lambda: HTML + b"NEEDLE<p><b hidden=" + b"a" * 250_000 + b">" + b"<p>x" * 9000,
        "html_markup",
    ),
    "reopened tags": (
        lambda: HTML + b"<p>" + numbered(b"<b a=@@>", 16) + b"<p>x" * 10_000 + b"NEEDLE",
        "html_markup",
    ),
    "a reopened style": (
        lambda: HTML + b"<p><b style=" + b"color:;" * 20_000 + b">" + b"<p>x" * 35_000 + b"NEEDLE",
        "html_markup",
    ),
    "a reopened link": (
        lambda: (
            HTML + b"<p><a href=//" + b"a" * 280_000 + b">" + numbered(b"<p>@@", 199) + b"NEEDLE"
        ),
        None,
    ),
    "reopened classes": (
        lambda: (
            HTML
            + b"<style>.a{color:red}</style><p><b class='"
            + b"a " * 140_000
            + b"'>"
            + b"<p>x" * 199
            + b"NEEDLE"
        ),
        None,
    ),
    "many copies just short of full depth": (
        lambda: HTML + b"<div>" * 490 + b"<p><b>" + b"<p>x" * 49_000 + b"<a>" * 33_000 + b"NEEDLE",
        None,
    ),
    "copies of an option": (
        lambda: (
            HTML
            + b"NEEDLE<select><button>"
            + b"<selectedcontent></selectedcontent>" * 16
            + b"</button><option>"
            + b"<!>x" * 70_000
        ),
        "sloppy_html",
    ),
    "unclosed brackets in a style": (
        lambda: HTML + b"<p style=" + b"url(" * 70_000 + b">NEEDLE",
        None,
    ),
    "stray end tags": (lambda: HTML + b"<b>" * 2000 + b"</i>" * 70_000 + b"NEEDLE", None),
    "attributes": (lambda: HTML + b"<p " + numbered(b"a@@ ", 40_000) + b">NEEDLE", None),
    "attributes that hold brackets": (
        lambda: HTML + b"NEEDLE<p " + numbered(b"a@@='\"><p>' ", 18_000) + b">",
        None,
    ),
    "attributes in many pages": (
        lambda: MIXED + (PAGE + b"<p " + numbered(b"@@ ", 6500) + b">\n") * 9 + LAST,
        None,
    ),
    "long sibling pages": (
        lambda: MIXED + (PAGE + b"<p hidden>x" * 150 + b"\n") * 1900 + LAST,
        "long_text",
    ),
    "parts without headers": (lambda: MIXED + (b"--b\n" + b"x\n" * 9000) * 900 + LAST, "headers"),
    "markup in front": (lambda: HTML + b"<i></i>" * 90_000 + b"NEEDLE", "padding"),
    "a style of many parts": (lambda: HTML + b"<p style=" + b"a:;" * 90_000 + b">NEEDLE", None),
    "invented tags": (lambda: HTML + numbered(b"<t@@></t@@>", 15_000) + b"NEEDLE", "html_markup"),
    "tiny elements": (lambda: HTML + b"<div hidden>" + b"<p>x" * 70_000 + b"</div>NEEDLE", None),
    "inline elements": (lambda: HTML + b"<b/>xxxx" * 35_000 + b"NEEDLE", None),
    "colours": (lambda: HTML + numbered(b"<p style=color:#1@@>x", 12_000) + b"<p>NEEDLE", None),
    "style rules": (
        lambda: (
            HTML
            + b"<style>"
            + numbered(b"t@@,u@@,.v@@{color:red}", 5000)
            + b"</style>"
            + b"<p>" * 50_000
            + b"NEEDLE"
        ),
        None,
    ),
    "open comments": (lambda: HTML + b"NEEDLE" + b"<!--" * MB, None),
    "a megabyte word": (lambda: HEAD + b"\n" + b"a" * MB + b" NEEDLE", "long_text"),
    "spaces around": (lambda: HEAD + b"\n" + b" " * MB + b"NEEDLE" + b"\n" * (MB // 3), "padding"),
    "comments around": (
        lambda: HTML + (b"<!--" + b"a" * MB + b"-->NEEDLE<!--" + b"a" * 300_000),
        "padding",
    ),
    "hidden filler": (
        lambda: HTML + b"<div hidden>" + b"word " * MB + b"</div>NEEDLE",
        "padding",
    ),
    "a large part in front": (
        lambda: MIXED + b"--b\n\n" + b"word " * MB + b"\n" + LAST,
        "long_text",
    ),
    "base64 padding": (
        lambda: HEAD + b"Content-Transfer-Encoding: base64\n\nTkVFRExF" + b"IA==" * MB,
        "padding",
    ),
}
HUGE = {
    "brackets in styles": lambda: HTML + (b"<p style=" + b"()" * 9000 + b">x") * 3300 + b"NEEDLE",
    "rules": lambda: (
        HTML + b"<style>" + numbered(b"a,b .c@@{color:#fff}", 2_500_000) + b"</style>NEEDLE"
    ),
    "conditions": lambda: (
        HTML + b"<style>" + numbered(b"@media (width>@@px){a{}}", 2_100_000) + b"</style>NEEDLE"
    ),
    "style sheets": lambda: HTML + b"<style>{</style>" * 3_750_000 + b"NEEDLE",
    "reopened tags": lambda: HTML + b"<p><b><i><u>" + b"<p>some words" * 4_600_000 + b"NEEDLE",
    "nearly full depth": lambda: HTML + b"<div>" * 480 + b"<p>x" * (15 * MB) + b"NEEDLE",
    "uuencoded lines": lambda: HEAD + b"\nNEEDLE\nbegin 644 a.txt\n" + b"!80\n" * (15 * MB),
    "line ends": lambda: HEAD + b"\n" + b"\r\n" * (30 * MB) + b"NEEDLE",
    "text": lambda: HEAD + b"\n" + (b"word " * 15 + b"\r\n") * 780_000 + b"NEEDLE",
    "tags": lambda: HTML + b"<p>a" * (15 * MB) + b"NEEDLE",
    "header": lambda: HEAD + b"a:\n" * (20 * MB) + b"\nNEEDLE",
    "nesting": lambda: nested(45, b"\n" + b"\n--b" * (15 * MB) + b"NEEDLE"),
    "attachment": lambda: (
        MIXED
        + b"--b\nContent-Type: application/zip\nContent-Transfer-Encoding: base64\n\nUEsDBAAA"
        + (b"A" * 76 + b"\r\n") * 770_000
        + LAST
    ),
}
