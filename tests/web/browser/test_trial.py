import gzip
import random

import pytest

from spamfilter.web.secret import ensure_token
from testkit.browser import expect, go, settled, visit
from testkit.daemon import GTUBE, Daemon, letter


def test_a_pasted_message_is_explained_learned_and_forgotten(browser, tmp_path):
    with Daemon(tmp_path) as daemon, visit(browser, daemon) as page:
        go(page, "try")
        page.get_by_label("Message source").fill(letter().decode())
        page.get_by_role("button", name="Scan").click()
        expect(page.locator(".outcome")).to_contain_text("Ham")
        page.get_by_role("button", name="Learn as spam").click()
        expect(page.locator(".summary")).to_contain_text("as spam, just now")
        assert daemon.metric("spamfilter_learned_messages", label="spam") == 1
        page.get_by_role("button", name="Forget").click()
        expect(page.locator(".notice")).to_contain_text("Forgotten")
        assert daemon.metric("spamfilter_learned_messages") == 0


def choose(page, content):
    file = {"name": "chosen", "mimeType": "application/octet-stream", "buffer": content}
    page.get_by_label("Choose a file").set_input_files(file)


def mbox(*messages):
    return b"".join(b"From ann@example.org Mon Jan  4 10:00:00 2027\n%b\n" % it for it in messages)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(100), "cannot be read as mail"),
        (random.Random(1).randbytes(4000), "cannot be read as mail"),
        (mbox(letter(), letter(name="2")), "mbox with several messages"),
    ],
    ids=["png", "random", "mbox"],
)
def test_what_is_not_one_message_is_refused_and_nothing_can_be_taught(
    browser, empty, content, cause
):
    with visit(browser, empty, refusals=True) as page:
        go(page, "try")
        choose(page, letter())
        expect(page.get_by_role("button", name="Learn as ham")).to_be_visible()
        choose(page, content)
        expect(page.locator(".notice.fault")).to_contain_text(cause)
        expect(page.get_by_role("button", name="Learn as ham")).to_have_count(0)
        token = {"Authorization": f"Bearer {ensure_token(empty.folder / 'state')}"}
        for path in ("scan", "learn/spam"):
            answer = page.request.post(f"api/v1/{path}", data=content, headers=token)
            assert answer.status == 415 and cause in answer.json()["error"]


@pytest.mark.parametrize("pack", [gzip.compress, mbox])
def test_a_packed_message_is_read_as_train_reads_it(browser, empty, pack):
    with visit(browser, empty) as page:
        go(page, "try")
        choose(page, pack(letter(GTUBE)))
        expect(page.locator(".summary h2")).to_have_text("Lunch")
        expect(page.locator(".points")).to_contain_text("GTUBE")


def test_a_recipients_own_settings_count(browser, site):
    with visit(browser, site) as page:
        go(page, "try")
        raw = letter().replace(b"Lunch", b"A walrus")
        choose(page, raw)
        expect(page.locator(".outcome")).to_contain_text("Spam")
        choose(page, raw.replace(b"bob@", b"cy@"))
        expect(page.locator(".outcome")).to_contain_text("threshold 20")
        page.get_by_label("Score it for these recipients").fill("bob@example.net")
        page.get_by_role("button", name="Scan").click()
        expect(page.locator(".outcome")).to_contain_text("threshold 5")


def test_a_second_click_finds_no_stale_score_or_button(browser, tmp_path):
    with Daemon(tmp_path) as daemon, visit(browser, daemon) as page:
        go(page, "try")
        choose(page, letter(b"Shall we say noon, at the usual place by the river, or at one?"))
        expect(page.locator(".outcome")).to_contain_text("Ham")
        left = page.get_by_role("button", name="Learn as spam").evaluate(
            "(it) => (it.click(), document.querySelectorAll('.summary').length)"
        )
        assert left == 0
        expect(page.locator(".notice")).to_contain_text("how it scores now")
        expect(page.locator(".outcome .badge")).to_have_text("Spam")


def test_back_brings_back_the_pasted_text_and_its_verdict(browser, busy):
    with visit(browser, busy) as page:
        go(page, "try")
        page.get_by_label("Message source").fill(letter(GTUBE).decode())
        page.get_by_role("button", name="Scan").click()
        page.get_by_role("link", name="GTUBE").click()
        settled(page, "Messages")
        page.go_back()
        expect(page.locator(".points")).to_contain_text("GTUBE")
        assert GTUBE.decode() in page.get_by_label("Message source").input_value()
