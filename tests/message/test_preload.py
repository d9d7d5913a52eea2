import subprocess
import sys

WITHOUT_DESCRIPTORS = r"""
import resource
from encodings.aliases import aliases
from spamfilter.message.parse import parse, preload

preload()
resource.setrlimit(resource.RLIMIT_NOFILE, (0, 0))
for label in (*aliases, "koi8-u", "windows-874", "x-mac-cyrillic", "iso-8859-8-i", "unknown"):
    for kind in ("plain", "html"):
        head = f"Subject: =?{label}?q?=C4=C1?=\nContent-Type: text/{kind}; charset={label}\n\n"
        assert parse(head.encode() + b"\xc4\xc1\x1b$B\x1b$)C~{+AGE-").text
for mark in (b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf", b"<meta charset=koi8-r>"):
    assert parse(b"Content-Type: text/html\n\n" + mark + b"word").text
page = "<style>@media screen{p{color:#000}}</style><a href=//www.b\xfccher.co.uk>" + "<div>" * 600
for markup in (page, page[:-3000], "<i></i>" * 60_000 + page):
    (link,) = parse(b"Content-Type: text/html\n\n" + markup.encode()).links
    assert link.domain == "xn--bcher-kva.co.uk"
assert parse(b"Content-Type: text/plain; charset=koi8-r\n\n\xc4\xc1").text == "\u0434\u0430"
assert "\xe4\xf6".encode("latin-1").decode("cp437")  # for the names in a zip
"""


def test_after_preloading_mail_is_read_with_no_descriptor_left():
    done = subprocess.run([sys.executable, "-c", WITHOUT_DESCRIPTORS], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
