"""Every view in headless Chromium. Any console error, warning or foreign request fails a test."""

import json
import smtplib
from contextlib import contextmanager
from email.message import EmailMessage
from email.policy import SMTP
from itertools import islice

import pytest

from spamfilter.demo.samples import MailGenerator
from spamfilter.web.secret import ensure_token
from testkit import needs
from testkit.daemon import GTUBE, PATIENCE, Daemon, letter, wait_until
from testkit.next_hop import NextHop
from testkit.redis import Redis

try:
    from playwright.sync_api import expect, sync_playwright
except ImportError:
    sync_playwright = None

VIEWS = {
    "": "Overview",
    "messages": "Messages",
    "learning": "Learning",
    "rules": "Rules",
    "what-if": "What if",
    "try": "Try a message",
}
MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script><b id=injected>"
FILE_NAME = MARKUP.replace("/", "") + ".exe"
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}
SENT = 70


def marked_up():
    message = EmailMessage(SMTP)
    message["From"] = '"<i id=injected>"@example.org'
    message["To"] = "bob@example.net"
    message["Subject"] = f"{MARKUP} \u202egnp.exe {'W' * 100}"
    message.set_content(f"{MARKUP} {GTUBE.decode()}", cte="8bit")
    message.add_alternative(f'{MARKUP}<img src="/pixel">{GTUBE.decode()}', subtype="html")
    message.add_attachment(b"MZ", "application", "octet-stream", filename=FILE_NAME)
    return b"Message-ID: <<u id=injected>@example.org>\r\n" + message.as_bytes()


def status(daemon):
    return json.loads(daemon.run("status", "--json").stdout)


def send(daemon, *messages):
    with smtplib.SMTP(*daemon.smtp, "localhost", PATIENCE) as client:
        for raw in messages:
            client.sendmail("ann@example.org", '<"<s id=injected>"@example.net>', raw)


@pytest.fixture(scope="module")
def browser():
    if not sync_playwright:
        needs.missing("playwright")
    expect.set_options(timeout=PATIENCE * 1000)
    apart = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=needs.program("chromium"), args=apart)


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("empty")) as daemon:
        yield daemon


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    """It has learned, scored mail, and had one ham and the marked-up spam corrected."""
    folder = tmp_path_factory.mktemp("busy")
    ham, spam = folder / f"ham {FILE_NAME}", folder / "spam"
    ham.mkdir(), spam.mkdir()
    samples = MailGenerator(1).samples(0)
    for number, sample in enumerate(islice(samples, 60)):
        ((spam if sample.spam else ham) / str(number)).write_bytes(sample.raw)
    learning = {"ham": [str(ham)], "spam": [str(spam)]}
    with (
        NextHop() as hop,
        Daemon(folder, smtp={"next_hop": hop.address}, learning=learning) as daemon,
    ):
        # Not the ledger's count: the model file is written later, and ham needs it for any points.
        wait_until(lambda: sum(status(daemon)["in_use"].values()) == 60)
        fresh = [sample.raw for sample in islice(samples, SENT - 2)]
        hostile = marked_up()
        send(daemon, *fresh, letter(), hostile)
        wait_until(lambda: status(daemon)["verdicts"] == SENT)
        for raw, place in ((letter(), spam), (hostile, ham)):
            (folder / "draft").write_bytes(raw)
            (folder / "draft").rename(place / "corrected")
        wait_until(lambda: daemon.metric("spamfilter_corrections_total") == 2)
        yield daemon


@contextmanager
def visit(browser, daemon, signed_in=True, **options):
    site, faults = f"http://{daemon.settings['http']['listen']}/", []
    with browser.new_context(base_url=site, **{"viewport": DESKTOP, **options}) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.on("console", lambda it: it.type in ("error", "warning") and faults.append(it.text))
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("request", lambda it: it.url.startswith(site) or faults.append(it.url))
        page.goto(f"#token={ensure_token(daemon.folder / 'state')}" if signed_in else "")
        settled(page, "Overview")
        yield page
    assert not faults


def settled(page, title):
    expect(page.locator("main:not([aria-busy]) h1")).to_have_text(title)
    expect(page.locator("#alert")).to_be_hidden()
    assert not page.locator("#injected, main img, main script").count()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    text = page.locator("main").inner_text()
    assert not any(slip in text for slip in ("undefined", "NaN", "[object", "null"))


def go(page, path, title=None):
    page.goto(f"#/{path}")
    settled(page, title or VIEWS[path.partition("?")[0]])


def figure(page, label):
    return page.locator(".figure", has_text=label).locator(".value").first


@pytest.mark.parametrize(("viewport", "scheme"), [(DESKTOP, "light"), (PHONE, "dark")])
@pytest.mark.parametrize("state", ["empty", "busy"])
def test_every_view_shows(browser, request, state, viewport, scheme):
    daemon = request.getfixturevalue(state)
    with visit(browser, daemon, viewport=viewport, color_scheme=scheme) as page:
        assert "token" not in page.url
        for path in [*VIEWS, "?period=month", "?period=hour"]:
            go(page, path)
        expect(page.locator("canvas")).to_have_count(4)
        health = "Waiting for mail" if state == "empty" else "Mail is flowing"
        expect(page.locator(".health")).to_contain_text(health)
        if state == "busy":
            go(page, f"messages/{SENT}", "Why this was flagged")


def test_without_the_link_only_counts_show_until_the_token_is_given(browser, busy):
    with visit(browser, busy, signed_in=False) as page:
        expect(figure(page, "Messages")).to_have_text(str(SENT))
        go(page, "messages", "Sign in")
        page.get_by_label("Token").fill(ensure_token(busy.folder / "state"))
        page.keyboard.press("Enter")
        settled(page, "Messages")
        page.get_by_role("button", name="Sign out").click()
        settled(page, "Sign in")


def test_markup_from_mail_stays_text(browser, busy):
    with visit(browser, busy) as page:
        go(page, "messages")
        row = page.locator("tbody tr").first
        for text in (MARKUP, "\\u202egnp.exe", "<s id=injected>", "Really ham"):
            expect(row).to_contain_text(text)
        row.get_by_role("link").click()
        settled(page, "Why this was flagged")
        expect(page.locator(".summary")).to_contain_text("<u id=injected>")
        expect(page.locator(".points")).to_contain_text("GTUBE")
        go(page, "learning")
        expect(page.locator(".folders")).to_contain_text(FILE_NAME)
        expect(page.locator(".latest")).to_contain_text(MARKUP)
        go(page, "try")
        file = {"name": FILE_NAME, "mimeType": "message/rfc822", "buffer": marked_up()}
        page.get_by_label("Choose a file").set_input_files(file)
        expect(page.locator(".summary")).to_contain_text(
            "onerror=alert(1)><script>alert(2)<script>"
        )
        expect(page.locator(".trial")).to_contain_text(FILE_NAME)
        settled(page, "Try a message")


def test_a_message_is_found_and_explained_by_keyboard_alone(browser, busy):
    def tab_to(selector):
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab does not reach {selector}")

    with visit(browser, busy) as page:
        tab_to('[href="#/messages"]')
        page.keyboard.press("Enter")
        settled(page, "Messages")
        tab_to("[type=search]")
        page.keyboard.type("id:<1@example.org>\n")
        expect(page.locator("tbody tr")).to_have_count(1)
        tab_to("tbody a")
        page.keyboard.press("Enter")
        settled(page, "Why this was let through")
        *points, score = (
            float(text.replace("−", "-")) for text in page.locator("td.amount").all_inner_texts()
        )
        assert sum(points) == pytest.approx(score, abs=0.01 * len(points))
        page.go_back()
        expect(page.get_by_role("searchbox")).to_have_value("id:<1@example.org>")
        go(page, "?period=day")
        tab_to(".plot")
        page.keyboard.press("End")
        expect(page.locator(".legend").first).to_contain_text(" to ")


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


def test_the_slider_shows_which_known_mail_would_flip(browser, tmp_path):
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules/own.yaml").write_text("SAYS_NOON: {body: [noon], points: 3, description: x}")
    (tmp_path / "mail").write_bytes(letter())
    with (
        NextHop() as hop,
        Daemon(tmp_path, smtp={"next_hop": hop.address}) as daemon,
        visit(browser, daemon) as page,
    ):
        send(daemon, letter())
        expect(figure(page, "Messages")).to_have_text("1")  # with no reload
        daemon.run("train", "--spam", tmp_path / "mail", check=True)
        expect(figure(page, "Spam missed")).to_have_text("100%")
        go(page, "what-if")
        expect(figure(page, "Spam missed")).to_have_text("1")
        page.get_by_role("slider").press("Home")
        expect(figure(page, "Spam missed")).to_contain_text("1 fewer")
        expect(page.locator("tbody tr")).to_contain_text("Lunch")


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


def test_a_stopped_daemon_does_not_look_healthy(browser, tmp_path):
    with Daemon(tmp_path) as daemon, browser.new_page() as page:
        page.goto(f"http://{daemon.settings['http']['listen']}/")
        settled(page, "Overview")
        daemon.stop()
        expect(page.locator("#alert")).to_contain_text("does not answer")
        expect(page.locator(".health")).to_be_hidden()


def test_a_cluster_shows_its_nodes_and_the_loss_of_redis(browser, tmp_path):
    with (
        Redis(tmp_path / "redis") as redis,
        Daemon(tmp_path, cluster={"redis": redis.url, "name": "<b id=injected>"}) as daemon,
        visit(browser, daemon) as page,
    ):
        go(page, "learning")
        expect(page.locator(".card", has_text="Cluster")).to_contain_text("<b id=injected> in sync")
        assert daemon.metric("spamfilter_cluster_reachable") == 1
        assert daemon.metric("spamfilter_cluster_node_behind_changes", node="<b id=injected>") == 0
        redis.kill()
        go(page, "")
        expect(page.locator(".health")).to_contain_text("The cluster cannot be reached")
        assert daemon.metric("spamfilter_cluster_reachable") == 0
        assert daemon.get("/healthz") == (200, "degraded: spamfilter_cluster\n")
