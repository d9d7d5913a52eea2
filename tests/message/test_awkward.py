import pytest

from spamfilter.message.body import MAX_HTML, MAX_TEXT
from spamfilter.message.limits import ABUSE_LIMITS
from spamfilter.message.links import MAX_LINKS
from spamfilter.message.mime import MAX_DEPTH, MAX_PARTS
from spamfilter.message.parse import parse
from testkit.awkward import AWKWARD, HEAD, HTML, HUGE, MB, MIXED, numbered


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_mail_is_read_in_part_and_marked(name):
    build, limit = AWKWARD[name]
    message = parse(build())
    assert "NEEDLE" in message.text
    assert limit is None or limit in message.limits
    assert len(message.text) <= MAX_TEXT + 6 * len(message.parts)
    assert len(message.html.markup.decode() if message.html else "") <= MAX_HTML + 6 * MAX_PARTS
    assert len(message.links) <= MAX_LINKS
    assert len(message.parts) <= MAX_PARTS + 2 * MAX_DEPTH


@pytest.mark.parametrize("name", ["text", "attachment"])
def test_sixty_megabytes_are_read_to_the_end(name):
    message = parse(HUGE[name]())
    assert "NEEDLE" in message.text
    assert not message.limits & ABUSE_LIMITS


def test_fields_in_front_do_not_hide_the_sender():
    message = parse(AWKWARD["fields"][0]())
    assert (message.sender.address, message.subject) == ("ann@example.org", "awkward")


def test_links_to_one_host_do_not_crowd_out_another():
    filler = numbered(b"http://example.org/@@ ", 1000)
    message = parse(HEAD + b"\n" + filler + b"http://example.net/ " + filler.replace(b"g/", b"g/x"))
    assert {link.host for link in message.links} == {"example.org", "example.net"}


STORY = b'<tr><td style="color:#333"><a href="https://example.org/@@">Story @@</a>' + b" word" * 90
POSTING = b"--b\nContent-Type: message/rfc822\n\nFrom: a@@@example.org\n\n" + b"word " * 300 + b"\n"


@pytest.mark.parametrize(
    "raw",
    [
        HTML + b"<table>" + numbered(STORY, 1200),
        HTML + b'<img src="data:image/png;base64,' + b"A" * 2 * MB + b'">Our logo',
        HTML + b"<pre>" + b"a line of a log, with no tag\n" * 9000,
        MIXED + numbered(POSTING, 400) + b"--b--\n",
    ],
    ids=["newsletter", "inline picture", "log", "digest"],
)
def test_ordinary_large_mail_is_not_taken_for_abuse(raw):
    message = parse(raw)
    assert message.text
    assert not message.limits & ABUSE_LIMITS
