import random
from base64 import urlsafe_b64encode
from urllib.parse import quote

import pytest

from spamfilter.message.parse import parse

TARGET = "https://other.example/a_b/c-d?e=1&f=2"
QUOTED, CODED = quote(TARGET, safe=""), urlsafe_b64encode(TARGET.encode()).decode().rstrip("=")
SAFE = "https://eur01.safelinks.protection.outlook.com/?url={}&data=05%7C02&reserved=0"
WRAPPED = [
    f"https://www.google.com/url?sa=D&q={QUOTED}&usg=AOv",
    f"https://maps.google.co.uk/url?url={QUOTED}",
    "https://www.google.de/amp/s/other.example/a_b/c-d?e=1&f=2",
    SAFE.format(QUOTED),
    SAFE.format(quote(f"https://www.google.com/url?q={QUOTED}", safe="")),
    "https://urldefense.proofpoint.com/v2/url?u=https-3A__other.example_a-5Fb_c-2Dd-3Fe-3D1-26f-3D2&d=D",
    "https://urldefense.com/v3/__https:/other.example/a*b/c-d?e=1**A=2__;XyZm!!AbC$",
    f"https://www.bing.com/ck/a?!&&p=1&u=a1{CODED}&ntb=1",
    f"https://l.facebook.com/l.php?u={QUOTED}&h=AT",
    f"https://www.youtube.com/redirect?event=a&q={QUOTED}",
    f"https://linkprotect.cudasvc.com/url?a={QUOTED}&c=E",
    f"https://secure-web.cisco.com/1aB-c/{QUOTED}",
    f"https://eu-west-1.protection.sophos.com?d=other.example&u={CODED}",
    f"https://ad.doubleclick.net/ddm/clk/1;2?x=1&adurl={QUOTED}",
    f"https://ab.r.eu-west-1.awstrack.me/L0/{QUOTED}/1/0102",
]


def links(*urls, text="Open"):
    anchors = "".join(f'<a href="{url.replace("&", "&amp;")}">{text}</a>' for url in urls)
    found = parse(f"Content-Type: text/html\n\n{anchors}".encode()).links
    return [link for link in found if link.host and link.source == "anchor"]


@pytest.mark.parametrize("url", WRAPPED)
def test_a_link_is_its_target(url):
    assert [(link.url, link.host) for link in links(url)] == [(TARGET, "other.example")]


@pytest.mark.parametrize(
    "url",
    [
        f"https://spammer.example/url?q={QUOTED}",
        f"https://google.com.spammer.example/url?q={QUOTED}",
        f"https://www.google.com/search?q={QUOTED}",
        "https://www.google.com/url?q=javascript:a",
    ],
)
def test_no_other_link_is_believed(url):
    assert [link.url for link in links(url)] == [url]


def test_a_link_that_shows_its_redirector_makes_no_false_claim():
    (link,) = links(SAFE.format(QUOTED), text=SAFE[:60])
    assert link.text == TARGET


def test_a_target_is_not_lost_among_many_links_through_one_gateway():
    decoys = [SAFE.format(f"https://shop.example/{n}") for n in range(900)]
    assert "other.example" in {x.host for x in links(*decoys[:600], WRAPPED[3], *decoys[600:])}


def test_damaged_links_never_raise():
    chance = random.Random(1)
    for url in WRAPPED * 60:
        at = chance.randrange(len(url))
        junk = chance.choice(["%", "*", "**", "é", "%ff", "%0a", "@", "[", "__;", "%ed%a0%80"])
        assert len(links(url[:at] + junk + url[at + chance.randrange(9) :])) <= 1
