import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamfilter.message.html.tree import STEP
from testkit.pages import page


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("V<b>ia</b>g<!-- x -->r<made-up>a</made-up>", "Viagra"),
        ("<p>one</p><div>two<br>three</div><table><td>four<td>five", "one\ntwo\nthree\nfour\nfive"),
        ("a \n&nbsp; b &amp; &#99;", "a b & c"),
        ("<title>t</title><style>p{}</style><script>s</script>seen", "seen"),
        ("<body>one</body></html><p>two</html><p>three", "one\ntwo\nthree"),
        ("fr<span hidden>xx</span>ee", "free"),
        ('<?xml version="1.0" encoding="koi8-r"?><meta charset=koi8-r>é', "é"),
        ("V<x{y}>ia<x\x05>gr<x*>a", "Viagra"),
        ("<p><template shadowrootmode=open>seen", "seen"),
        ("<div>one<p>two</p><b>th</b> <b>ree</b></div>four", "one\ntwo\nth ree\nfour"),
        ("V<td>ia</tr>gra", "Viagra"),  # a browser ignores these outside a table
        ("<table><td>gra</td>Via</table>", "Via\ngra"),  # and sets stray text in front of one
        ("<frameset><frame></frameset>seen<p hidden>x", "seen"),
        ("one <template>two</template>", "one two"),
        ("", ""),
        ("<!-- only -->", ""),
    ],
)
def test_text_is_what_a_reader_sees(markup, text):
    assert page(markup).text == text


@pytest.mark.parametrize(
    "markup",
    [
        "<div style='DISPLAY : None !important'><p style='display:block'>word</div>",
        "<div style='display:/**/none'><br>word</div>",
        "<p style='visibility:hidden'>word",
        "<p style='opacity:0'>word",
        "<p style='max-height:0;overflow:hidden'>word",
        "<p style='position:absolute;left:-9999px'>word",
        "<p style='clip-path:inset(100%)'>word",
        "<p style='clip:rect(1px, 1px, 1px, 1px)'>word",
        "<p style='transform:scale(0)'>word",
        "<p style='color:transparent'>word",
        "<p style='color:rgba(0,0,0,0)'>word",
        "<font color=#FEFEFE>word</font>",
        "<table bgcolor=navy><tr><td><font color=#000080>word</font></table>",
        "<div style='background:#000'><p>word</div>",
        "<div style='color:#808080'><p style='background:#888'>word</div>",
        "<div style=color:#fff><div style=background:#000><p style=background:#fff>word",
        "<style>@media print{a{color:red}} .b, .c {display:none}</style><p class='a C'>word",
        "<style>p{color:red}</style><style>p{color:white}</style><p>word",
        "<style>#i{color:white}</style><p id=i>word",
        "<p><font color=white></p><p>word",  # a browser opens the tag again
        "<table style='display:none'><div style='display:none'><head/>word",
    ],
)
def test_hidden_text(markup):
    message = page("<div>seen</div>" + markup)
    assert (message.text, message.html.hidden_text) == ("seen", "word")


@pytest.mark.parametrize(
    "markup",
    [
        "<div style='font-size:0'> <div style='font-size:14px'>word</div> </div>",
        "<div style='font-size:0'><p style='font:bold 14px/1 serif'>word</div>",
        "<div style='visibility:hidden'><p style='visibility:visible'>word</div>",
        "<table><td bgcolor=#003366><a style='color:#fff'>word</a>",
        "<table><td background=sky.png style='color:#fff'>word",
        "<div style='background:url(a.png) #fff;color:#fff'>word</div>",
        "<body bgcolor=black text=white>word",
        "<font color=white><a href=x>word</a></font>",
        "<style>.button a{background:red}</style><p class=button><a style='color:#fff'>word",
        "<style>@media (max-width:400px){.wide{display:none}}</style><p class=wide>word",
        "<style>.a{display:none}</style><p class=a style='display:block'>word",
        "<style style='display:none'>p{margin:0}</style>word",
        "<p style='height:0;font-size:0.8em'>word",
    ],
)
def test_what_honest_templates_do_hides_nothing(markup):
    message = page(markup)
    assert (message.text, message.html.hidden_text, message.html.tiny_text) == ("word", "", "")


@pytest.mark.parametrize("size", ["0", "1px", "2pt", "0.1em", "5%"])
def test_tiny_text(size):
    message = page(f"seen<div style='font-size:{size}'><p style='font-size:1em'>word</div>")
    assert (message.text, message.html.tiny_text) == ("seen", "word")


NAMES = (
    "a b font p div table tr td caption col select option svg math desc object frameset body head"
)
TAGS = [f"<{end}{name}>" for name in NAMES.split() for end in ("", "/")]


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*TAGS, "<i hidden>", "<p style=font-size:0>", *[" @ "] * 9])))
def test_however_tags_are_nested_each_word_is_read_once(pieces):
    message = page("".join(piece.replace("@", str(at)) for at, piece in enumerate(pieces)))
    read = f"{message.text} {message.html.hidden_text} {message.html.tiny_text}".split()
    assert sorted(map(int, read)) == [at for at, piece in enumerate(pieces) if "@" in piece]


@pytest.mark.parametrize(
    "style",
    [
        "color:red; FONT: 0/0 a",
        "font:14px a;font-size:0",
        "\n\tfont-size\t:\n0 ! important",
        "margin-left : -9999px",
        "WIDTH: .0em; overflow-y: hidden",
        "height:1px;overflow:hidden",
        "top:-1000px;position:fixed",
        "background-color:#000",
    ],
)
def test_declarations_are_read_however_they_are_spaced(style):
    assert page(f"seen<p style='{style}'>word").text == "seen"


def test_flashing():
    for markup in (
        "<blink>x",
        "<marquee>x",
        "<p style='animation:pulse 1s infinite'>x",
        "<p style='-webkit-animation:a infinite'><b>x",
        "<p style='text-decoration:underline blink'>x",
    ):
        assert page(markup).html.flashing
    assert not page("<p style='animation:fade 1s'>x").html.flashing


def test_links_images_and_forms():
    message = page(
        "<a href=' https://a.example.org/?x=1&amp;y'>My <b>bank</b></a><a href=#top>up</a>"
        "<img src=//b.example.org/i><img><form action=http://c.example.org></form>"
        "see http://d.example.org"
    )
    assert [(link.url, link.text, link.source) for link in message.links] == [
        ("https://a.example.org/?x=1&y", "My bank", "anchor"),
        ("//b.example.org/i", "", "image"),
        ("http://c.example.org", "", "form"),
        ("http://d.example.org", "", "text"),
    ]
    assert message.html.images == 2


def test_a_frameset_is_reported():
    assert {"frameset", "frame"} <= page("<frameset><frame src=x></frameset>").html.tags


def test_only_a_written_head_or_tbody_is_among_the_tags():
    assert page("<table><tr>").html.tags == {"html", "body", "table", "tr"}
    assert "head" in page("<title>t</title>").html.tags
    assert {"head", "tbody"} <= page("<head></head><table><tbody>").html.tags


OFFER = (
    "<style>.h{display:none}</style><p>Buy Via<span class=h>zz</span>gra<!-- <b> --> "
    "<a href=' http://a.example.org/x y' title='>'>my <b>bank</b></a><script>s</script> now"
    "<img src=//b.example.org><form action=//c.example.org></form>"
)


@pytest.mark.parametrize(
    ("start", "limits"),
    [
        ("", set()),
        ("<!--" + "<" * STEP + "-->", set()),
        ("<p title='" + "<" * 2 * STEP + "'>", set()),
        ("<br>" * (STEP - 4), set()),
        ("<div>" * 490, set()),
        ("<div>" * 510, {"html_depth"}),
        ("<template>" * 260, {"html_depth"}),
        ("<br>" * STEP + "<div>" * 510, {"html_depth"}),
        ("<p><i " + " ".join(f"a{n}" for n in range(5000)) + ">" + "<p> " * 100, {"html_depth"}),
        ("<p>" + "".join(f"<i id={n}>" for n in range(20)), {"html_depth"}),
    ],
    ids=lambda value: str(value)[:20],
)
def test_no_run_of_tags_changes_what_is_read_after_it(start, limits):
    message = page(start + OFFER)
    assert (message.text, message.html.hidden_text) == ("Buy Viagra my bank now", "zz")
    assert [(link.url, link.text, link.source) for link in message.links] == [
        ("http://a.example.org/x y", "my bank", "anchor"),
        ("//b.example.org", "", "image"),
        ("//c.example.org", "", "form"),
    ]
    assert (message.html.images, message.limits) == (1, limits)


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("<span>" * 510, ""),
        ("<b>" + "<span>" * 505 + "<div>" * 5, "</b>"),
        ("".join(f"<{tag}>{'<span>' * 130}<div>" for tag in "bius"), "</s></u></i></b>"),
        (f"<form><b></form>{'<span>' * 300}<div><i>{'<span>' * 300}<div>", "</i></b>"),
    ],
    ids=["deep", "lifted", "lifted in stages", "lifted out of a form"],
)
@pytest.mark.parametrize("styles", [("font-size:0", "font-size:16px"), ("color:#fff", "color:red")])
def test_text_that_shows_itself_at_full_depth_is_seen(start, end, styles):
    message = page(f"<div style={styles[0]}>{start}<span style={styles[1]}>word</span>{end}")
    assert (message.text, message.limits) == ("word", {"html_depth"})


RUNS = [
    "<span>" * 170,
    "<div>" * 60,
    "<div>",
    "<b>",
    "<a>",
    "<nobr>",
    "<form><i></form>",
    "<table>",
]


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from(RUNS), min_size=8, max_size=25),
    st.lists(st.sampled_from(["</b>", "</a>", "</i>", "<a>", "<nobr>"])),
)
def test_no_nesting_parts_text_from_its_style(starts, ends):
    inner = "<span style=font-size:16px>word</span>"
    assert page("".join(["<div style=font-size:0>", *starts, inner, *ends])).text == "word"


@pytest.mark.parametrize(
    ("end", "limit"),
    [
        ("<img src=x style=display:none>", "sloppy_html"),
        ("<table><td bgcolor=navy><font color=white>Total", "sloppy_html"),
        ("<div hidden><p>good words", "html_depth"),
        ("<font color=white>good words", "html_depth"),
        ("<p style=background:red></p>Via<font color=white>q</font>gra", "html_depth"),
    ],
)
def test_unclosed_tags_are_abuse_only_if_something_is_hidden(end, limit):
    message = page("<font color=black>line<br>" * 1200 + end)
    assert (message.text.count("line"), message.limits) == (1200, {limit})


def test_a_long_table_keeps_its_styles():
    rows = "<tr><td>1</td><td>host</td><td>ok</td></tr>" * 5000
    message = page(f"<style>p{{color:#fff}}</style><table>{rows}</table><p>word")
    assert (message.html.hidden_text, message.limits) == ("word", set())


def test_a_reopened_link_takes_memory_in_proportion():
    markup = f"<p><a href='//example.org/😀{'a' * 290_000}'>" + "".join(
        f"<p>{n}" for n in range(200)
    )
    tracemalloc.start()
    message = page(markup)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50 * len(markup)
    assert message.links[0].host == "example.org"
    assert "html_markup" in message.limits


def test_the_text_of_a_link_is_what_is_seen_of_it():
    (link,) = page("<a href=//example.org>My <i hidden>x</i>bank<style>p{}</style></a>").links
    assert link.text == "My bank"


@pytest.mark.parametrize(
    ("start", "limit"),
    [
        ("<div>" * 40_000, "html_depth"),
        ("".join(f"<t{number}></t{number}>" for number in range(600)), "html_markup"),
        (f"<p><b id={'a' * 1000}>" + "<p>x" * 1000, "html_markup"),
    ],
    ids=["depth", "names", "copies"],
)
def test_links_survive_html_that_runs_past_a_limit(start, limit):
    message = page(start + "<a href='http://example.org/'>x</a>&#" + "1" * 5000)
    assert [link.host for link in message.links] == ["example.org"]
    assert message.limits - {"sloppy_html"} == {limit}
