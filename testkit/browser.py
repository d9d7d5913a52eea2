"""The dashboard in headless Chromium. Any console error, warning or foreign request fails a test.

`tests/web/browser/conftest.py` has the browser, and two daemons that tests share and never change.
"""

import json
import smtplib
from contextlib import contextmanager
from email.message import EmailMessage
from email.policy import SMTP

from spamfilter.web.secret import ensure_token
from testkit import needs
from testkit.daemon import GTUBE, PATIENCE

try:
    from playwright.sync_api import expect, sync_playwright
except ImportError:
    expect = sync_playwright = None

VIEWS = {
    "": "Overview",
    "messages": "Messages",
    "learning": "Learning",
    "rules": "Rules",
    "what-if": "What if",
    "try": "Try a message",
    "quarantine": "Quarantine",
    "mailboxes": "Mailboxes",
    "outgoing": "Outgoing mail",
    "changes": "Changes",
    "rules/GTUBE": "GTUBE",
    "mailboxes/bob@example.net": "bob@example.net",
}
MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script><b id=injected>"
FILE_NAME = MARKUP.replace("/", "") + ".exe"
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 320, "height": 740}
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


@contextmanager
def chromium():
    if not sync_playwright:
        needs.missing("playwright")
    expect.set_options(timeout=PATIENCE * 1000)
    ours = "EXCLUDE 127.0.0.1, EXCLUDE 127.0.0.2"
    apart = ["--no-proxy-server", f"--host-resolver-rules=MAP * ~NOTFOUND, {ours}"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=needs.program("chromium"), args=apart)


@contextmanager
def visit(browser, daemon, signed_in=True, refusals=False, **options):
    """With `refusals`, requests may fail: the browser logs an error for each that does."""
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
    assert not [it for it in faults if not (refusals and "Failed to load resource" in str(it))]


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
