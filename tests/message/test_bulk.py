"""Nothing that a reader never sees keeps us from reading what they do see."""

import base64

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamfilter.message import body
from spamfilter.message.html import sections
from spamfilter.message.limits import ABUSE_LIMITS
from spamfilter.message.parse import parse
from testkit.awkward import HEAD, HTML, MB, MIXED, PAGE, numbered
from testkit.bulk import BULK, HONEST, attached, uuencoded
from testkit.pages import page

OFFER = "Cheap watches for sale, while our stock lasts"
LINK = f"<p>{OFFER} <a href=http://shop.example/>here</a></p>"


@pytest.mark.parametrize("size", [120_000, 400_000, 2 * MB])
@pytest.mark.parametrize("name", BULK)
def test_text_between_two_bulks_is_read_first(name, size):
    message = parse(HEAD + BULK[name](LINK.encode(), size))
    assert OFFER in message.text[:200]
    assert "shop.example" in {link.host for link in message.links} or not message.html


def test_filler_that_a_desktop_hides_does_not_drown_a_letter():
    message = parse(HEAD + BULK["@media min-width"](LINK.encode() * 9, 400_000))
    assert message.text.splitlines() == [f"{OFFER} here"] * 9


@pytest.mark.parametrize("blank", [" ", "\n", "\u200b ", "\xa0", "\u2800", "\u3164\t", "\x01"])
@pytest.mark.parametrize("size", [10_000, 400_000])
def test_blanks_of_any_kind_are_cut_short(blank, size):
    text = parse(HEAD + f"\n{blank * size}{OFFER}{blank * size}.".encode()).text
    assert OFFER in text and len(text) < 100


def test_rules_on_markup_see_what_stands_between_style_sheets():
    assert LINK.encode() in parse(HEAD + BULK["style sheets"](LINK.encode(), MB)).html.markup


@pytest.mark.parametrize(
    "decoy",
    ["<p title='<!--'>", "<p ='>", "<!-->", "<textarea><!--</textarea>", "<svg><style/></svg>"],
)
def test_what_only_looks_like_the_start_of_bulk_hides_nothing(decoy):
    assert OFFER in page(f"<!--{'a' * 400_000}-->{decoy}{LINK}<p title='--></style>'>").text


def test_hidden_filler_stays_hidden_past_the_tags_that_are_read(monkeypatch):
    monkeypatch.setattr(sections, "MAX_TAGS", 20_000)
    filler = f"<div hidden>{'<p>word</p>' * 30_000}</div>"
    message = page(filler + "<i></i>" * 30_000 + LINK + "<i></i>" * 30_000)
    assert message.limits == {"long_text", "padding"}
    assert "word" not in message.text
    message = page("<div hidden>" + "<i></i>" * 30_000 + "</div>" + "<br>" * 50_000 + LINK)
    assert OFFER in message.text


NESTED = st.recursive(
    st.just(" @ "),
    lambda inside: st.builds(
        lambda tags, parts: tags[0] + "".join(parts) + tags[1],
        st.sampled_from(
            [
                ("<div class=h>", "</div>"),
                ("<div style='font-size:0'>", "</div>"),
                ("<div style='font-size:9px;font-family:\"a>\"'>", "</div>"),
                ("<table bgcolor=black><tr><td>", "</td></tr></table>"),
                ("<font color=white>", "</font>"),
                ("<!-- <div hidden> -->", "<script>'<div hidden>'</script>"),
            ]
        ),
        st.lists(inside, max_size=3),
    ),
)


@settings(max_examples=100)
@given(NESTED)
def test_a_page_reads_the_same_in_sections(nested):
    first, *rest = nested.split("@")
    markup = first + "".join(f"{at}{piece}" for at, piece in enumerate(rest))
    markup += "<style>.h{display:none}</style>"
    whole = page(markup).text.split()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(body, "MAX_HTML", len(markup) - 40)
        pattern = sections._SECTION.pattern.replace(b"{1,5000}", b"{1,2}")
        patch.setattr(sections, "_SECTION", sections._pattern(pattern.decode()))
        assert page(markup).text.split() == whole


@pytest.mark.parametrize(
    "note", [b"", b" \n\n", b"Please see the attached.", b"\xc2\xa0" * 999, b"_.-" * 99]
)
@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (b"text/plain", b"a.txt"),
        (b"text/html", b"a.html"),
        (b"application/octet-stream", b"A.TXT"),
        (b"application/octet-stream", b"a.htm"),
        (b"application/x-unknown", b"a.txt"),
        (b"application/xhtml+xml", b"a.xhtml"),
    ],
)
def test_text_attached_to_a_cover_note_is_read(note, kind, name):
    message = parse(HEAD + attached(LINK.encode(), note, kind, name))
    assert OFFER in message.text
    assert [part.filename for part in message.attachments] == [name.decode()]


@pytest.mark.parametrize(("markup", "text"), [("<p> </p>", OFFER), ("<img src=cid:a>", "")])
def test_an_alternative_that_shows_nothing_gives_way(markup, text):
    head = "Content-Type: multipart/alternative; boundary=b\n\n"
    parts = f"--b\n\n{OFFER}\n--b\nContent-Type: text/html\n\n{markup}\n--b--\n"
    assert parse((head + parts).encode()).text == text


def test_what_is_attached_to_a_letter_or_is_no_text_is_not_read():
    assert OFFER not in parse(HEAD + attached(LINK.encode(), b"Some words. " * 30)).text
    binary = attached(b"\0\1 " + LINK.encode(), b"", b"application/octet-stream", b"data")
    assert not parse(HEAD + binary).text


@pytest.mark.parametrize("encoding", [b"x-uuencode", b"X-UUE", b"uuencode", b"uue"])
@pytest.mark.parametrize("backtick", [True, False])
def test_a_uuencoded_part_is_read(encoding, backtick):
    head = b"Content-Type: text/html\nContent-Transfer-Encoding: %b\n\n" % encoding
    assert parse(head + uuencoded(LINK.encode(), backtick=backtick)).text == f"{OFFER} here"


@pytest.mark.parametrize(
    "block",
    [
        uuencoded(LINK.encode()),
        uuencoded(LINK.encode(), backtick=False),
        uuencoded(LINK.encode(), b"offer.html"),
        uuencoded(LINK.encode(), b"offer").removesuffix(b"`\nend\n"),
        b"begin-base64 644 a.txt\n" + base64.encodebytes(LINK.encode()) + b"====\n",
    ],
)
def test_a_file_uuencoded_in_the_text_is_an_attachment(block):
    message = parse(HEAD + b"\nHello\n" + block)
    assert message.text.startswith("Hello\n") and "begin" not in message.text
    assert OFFER in message.text
    assert [part.start for part in message.attachments] == [LINK.encode()]


def test_capitals_after_a_begin_line_are_still_text():
    text = f"begin 644 a.jpg\n{OFFER.upper()}\nBUY NOW\nend"
    assert parse(f"\n{text}".encode()).text == text


@given(st.binary(min_size=1, max_size=200), st.booleans())
def test_any_uuencoded_file_is_read_back(data, backtick):
    (file,) = parse(b"\n" + uuencoded(data, b"a.exe", backtick)).attachments
    assert (file.filename, file.start) == ("a.exe", data)


@pytest.mark.parametrize("name", HONEST)
def test_large_honest_mail_is_not_taken_for_abuse(name):
    message = parse(HEAD + HONEST[name]())
    assert message.text
    assert not message.limits & ABUSE_LIMITS


def test_links_that_show_nothing_do_not_crowd_out_one_that_does():
    blank = numbered(b"<a href=//@@.example.org></a>", 2000)
    message = parse(HTML + blank + LINK.encode() + blank.replace(b".org", b".net"))
    assert "shop.example" in {link.host for link in message.links}
    assert "links" in message.limits


def test_a_page_among_many_that_show_nothing_is_read_whole():
    empty = (PAGE + b"<!--%b-->\n" % (b"a" * 3000)) * 500
    assert (
        OFFER in parse(MIXED + empty + PAGE + b"<i></i>" * 99 + LINK.encode() + b"\n" + empty).text
    )
