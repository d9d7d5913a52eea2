import re
from decimal import Decimal
from email.header import Header
from urllib.parse import urlencode

import pytest

from testkit.browser import DESKTOP, PHONE, SENT, expect, go, send, settled, status, visit
from testkit.daemon import Daemon, letter, wait_until


def test_lists_page_and_filter(browser, busy):
    with visit(browser, busy) as page:
        go(page, "messages")
        expect(page.locator("tbody tr")).to_have_count(50)
        page.get_by_role("button", name="Show older").click()
        expect(page.locator("tbody tr")).to_have_count(SENT)
        page.get_by_text("Corrected").click()
        expect(page.locator("tbody tr")).to_have_count(2)
        go(page, "rules")
        page.locator(".card", has_text="wrongly flagged").get_by_role("link", name="GTUBE").click()
        settled(page, "Messages")
        expect(page.locator("tbody tr")).to_have_count(1)


def test_search_finds_what_an_operator_would_type_or_paste(browser, site):
    head = (
        "From: =?utf-8?q?Ren=C3=A9e_D=C3=BCrr?= <rd@example.org>\r\nTo: bob@example.net\r\n"
        "Subject: =?utf-8?q?It=E2=80=99s_the_=E2=80=9Ccaf=C3=A9=E2=80=9D_rota?=\r\n"
        "Message-ID: <rota.77@example.org>\r\n\r\nSee you there.\r\n"
    )
    record = site.send_raw(head.encode())
    with visit(browser, site) as page:
        for words in (
            *("renee durr", "RENÉE", "from:bounces@example.org rota", "it's cafe", "“it’s the”"),
            "Message-ID: <rota.77@example.org>",
        ):
            go(page, f"messages?{urlencode({'q': words})}")
            expect(page.locator("tbody a")).to_have_attribute("href", f"#/messages/{record.id}")


def test_a_search_shows_mail_that_comes_later(browser, site):
    with visit(browser, site) as page:
        go(page, "messages?q=latecomer")
        expect(page.locator(".empty")).to_contain_text("No message matches")
        site.send("A Latecomer", "Hello")
        expect(page.locator("tbody tr")).to_have_count(1)


def test_hidden_subjects_are_not_searched(browser, tmp_path, hop):
    with Daemon(tmp_path, smtp={"next_hop": hop.address}) as daemon:
        send(daemon, letter())
        wait_until(lambda: status(daemon)["verdicts"])
        assert daemon.reload(history={"subjects": False})
        with visit(browser, daemon) as page:
            go(page, "messages?q=ann")
            expect(page.locator("tbody .subject")).to_have_text("(subject not kept)")
            go(page, "messages?q=lunch")
            expect(page.locator(".empty")).to_contain_text("Subjects are not searched")


def test_the_screen_has_the_headers_score_and_points_that_add_up(browser, tmp_path, hop):
    rule = "{{header: {{subject: [lunch]}}, points: {}, description: x}}".format
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules/own.yaml").write_text(
        "".join(f"OWN_{n}: {rule(points)}\n" for n, points in enumerate([1.25, 1.25, 1.25, 0.6]))
    )
    with Daemon(tmp_path, smtp={"next_hop": hop.address}) as daemon, visit(browser, daemon) as page:
        send(daemon, letter())
        score = re.search(rb"score=(\S+)", hop.deliveries[0].content)[1].decode()
        go(page, "messages")
        expect(page.locator("td.score")).to_have_text(score)
        page.get_by_role("link", name="Lunch").click()
        expect(page.locator(".outcome .value")).to_have_text(score)
        shown = page.locator("td.amount").all_inner_texts()
        *points, total = (Decimal(text.replace("−", "-")) for text in shown)
        assert sum(points) == total == Decimal(score) and len(points) >= 4


FIRST_LETTER_SHOWS = """(text) => {
    const first = new Range();
    first.setStart(text.firstChild, 0);
    first.setEnd(text.firstChild, 1);
    const [letter, cell] = [first, text.closest("td")].map((it) => it.getBoundingClientRect());
    return cell.left <= letter.left && letter.right <= cell.right + 1;
}"""


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_a_long_arabic_subject_keeps_its_beginning(browser, site, viewport):
    subject = "بداية " + "رسالة طويلة جدا " * 10
    record = site.send("W" * 80, Header(subject, "utf-8").encode(linesep="\r\n"))
    with visit(browser, site, viewport=viewport) as page:
        go(page, "messages")
        assert page.locator("tbody a bdi").first.evaluate(FIRST_LETTER_SHOWS)
        go(page, f"messages/{record.id}", "Why this was let through")
