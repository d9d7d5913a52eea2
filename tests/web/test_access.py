import asyncio
import http.client
import json
import smtplib

import pytest
from aiohttp.test_utils import TestClient, TestServer

from spamfilter.config import Config
from spamfilter.settings.address import Address
from spamfilter.web.credential import MAX_GUESSES
from spamfilter.web.server import make_app
from spamfilter.web.settings import HttpSettings
from testkit.daemon import PATIENCE, Daemon, letter, wait_until
from testkit.next_hop import NextHop

PRIVATE = [
    *("messages", "messages/1", "messages/1/choices", "learning", "changes"),
    *("rules", "rule?name=GTUBE", "rule/flips?name=GTUBE&points=1", "rule/flips?name=NO&points=1"),
    *("what-if", "what-if/flips?threshold=1", "quarantine", "outgoing"),
    *("mailboxes", "mailbox?to=bob@example.net", "mailbox/mail?to=bob@example.net"),
]
CHANGES = ["mark", "sender", "points", "threshold", "undo", "release", "delete", "lift"]
PASSWORD = "correct horse übung"


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def token_of(daemon, *options):
    return daemon.run("dashboard", "--token", *options, text=True, check=True).stdout.strip()


def post(daemon, path, body, **headers):
    connection = http.client.HTTPConnection(*daemon.http, timeout=PATIENCE)
    connection.request("POST", path, body, headers)
    with connection.getresponse() as response:
        return response.status, response.read().decode()


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    folder = tmp_path_factory.mktemp("daemon")
    with NextHop() as hop, Daemon(folder, smtp={"next_hop": hop.address}) as daemon:
        with smtplib.SMTP(*daemon.smtp, "localhost", PATIENCE) as client:
            client.sendmail("ann@example.org", "bob@example.net", letter())
        wait_until(lambda: json.loads(daemon.get("/dashboard/overview")[1])["last_message"])
        yield daemon


@pytest.fixture(scope="module")
def token(daemon):
    for offered in ("", "x"):  # while there is no token, nothing passes for it
        assert daemon.get("/dashboard/messages", **bearer(offered))[0] == 401
    return token_of(daemon)


@pytest.mark.parametrize("path", ["/", "/dashboard/overview", "/metrics", "/healthz"])
def test_counts_are_open_and_name_no_mail(daemon, path):
    status, text = daemon.get(path)
    assert status == 200 and "example" not in text and "Lunch" not in text


@pytest.mark.parametrize("path", PRIVATE)
def test_details_need_the_token(daemon, token, path):
    for headers in ({}, bearer(""), bearer(token[:-1]), bearer("é" * 43), {"Authorization": token}):
        assert daemon.get(f"/dashboard/{path}", **headers)[0] == 401
    assert daemon.get(f"/dashboard/{path}", **bearer(token))[0] == 200


@pytest.mark.parametrize("path", ["teach/ham", *(f"change/{name}" for name in CHANGES)])
def test_a_change_needs_the_token(daemon, token, path):
    for headers in ({}, bearer(token[:-1])):
        assert post(daemon, f"/dashboard/{path}", "{}", **headers)[0] == 401


def test_a_trial_needs_the_token_and_is_not_counted(daemon, token):
    assert post(daemon, "/dashboard/try", letter())[0] == 401
    status, text = post(daemon, "/dashboard/try", letter(), **bearer(token))
    assert (status, json.loads(text)["earlier"]["id"]) == (200, 1)
    assert daemon.metric("spamfilter_messages_total") == 1


@pytest.mark.parametrize("origin", ["https://example.com", "null", "http://127.0.0.1:1", ""])
def test_another_page_is_refused_even_with_the_token(daemon, token, origin):
    assert daemon.get("/dashboard/messages", Origin=origin, **bearer(token))[0] == 403
    assert post(daemon, "/dashboard/try", letter(), Origin=origin, **bearer(token))[0] == 403


def test_a_foreign_host_is_refused(daemon):
    assert daemon.get("/", Host="example.com")[0] == 403


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/dashboard/overview?period=year", 400),
        ("/dashboard/overview?offset=99999", 400),
        ("/dashboard/messages?before=x", 400),
        ("/dashboard/messages?q=%00%ff%22", 200),
        ("/dashboard/messages/99", 404),
        ("/dashboard/what-if/flips?threshold=nan", 400),
        ("/static/../secret.py", 404),
        ("/static/..%2fsecret.py", 404),
        ("/static/absent.js", 404),
    ],
)
def test_bad_requests_get_their_own_status(daemon, token, path, status):
    assert daemon.get(path, **bearer(token))[0] == status
    assert "Traceback" not in daemon.log


def test_renewing_voids_the_old_link_and_the_history_survives_a_restart(tmp_path):
    with Daemon(tmp_path) as daemon:
        link = daemon.run("dashboard", text=True).stdout.strip()
        site, old = link.split("#token=")
        assert site == f"http://{daemon.settings['http']['listen']}/"
        assert not (tmp_path / "state/token").stat().st_mode & 0o077
        assert not (tmp_path / "state").stat().st_mode & 0o077
        new = token_of(daemon, "--renew")
        assert daemon.get("/dashboard/rules", **bearer(old))[0] == 401
        post(daemon, "/api/v1/scan", letter())
    with daemon:
        (message,) = json.loads(daemon.get("/dashboard/messages", **bearer(new))[1])["messages"]
        assert message["subject"] == "Lunch"
        assert daemon.reload(history={"subjects": False})
        for path in ("messages", "messages/1"):
            wait_until(
                lambda p=path: "Lunch" not in daemon.get(f"/dashboard/{p}", **bearer(new))[1]
            )


def test_another_address_is_refused_without_a_password(tmp_path):
    done = Daemon(tmp_path, http={"listen": "192.0.2.1:10030"}).run("serve", text=True)
    assert done.returncode == 1
    assert "config.yaml:" in done.stderr and "http.password_file" in done.stderr


def test_the_password_buys_a_key_and_guessing_is_slow(tmp_path):
    (tmp_path / "password").write_text(f"\ufeff{PASSWORD}\r\n")
    with Daemon(tmp_path, http={"password_file": "password"}) as daemon:
        key = json.loads(post(daemon, "/dashboard/sign-in", PASSWORD.encode())[1])["key"]
        assert daemon.get("/dashboard/rules", **bearer(key))[0] == 200
        tries = [post(daemon, "/dashboard/sign-in", b"guess")[0] for _ in range(MAX_GUESSES + 1)]
        assert tries == [401] * MAX_GUESSES + [429]
        assert post(daemon, "/dashboard/sign-in", token_of(daemon))[0] == 200
        assert post(daemon, "/dashboard/sign-in", b"x" * 5000)[0] == 413
        (tmp_path / "password").write_text(PASSWORD + "!")
        assert daemon.reload()
        wait_until(lambda: daemon.get("/dashboard/rules", **bearer(key))[0] == 401)


def test_beyond_loopback_only_health_and_metrics_are_open(tmp_path):
    """The application is set up as for every address, but is served on loopback."""
    (tmp_path / "password").write_text(PASSWORD)
    settings = HttpSettings(Address("0.0.0.0:10030"), password_file=tmp_path / "password")
    app = make_app(Config(state_dir=tmp_path, http=settings), None, None, None)

    async def statuses():
        async with TestClient(TestServer(app)) as client:
            paths = ("/", "/dashboard/overview", "/metrics", "/static/app.js")
            found = [(await client.get(path)).status for path in paths]
            return [*found, (await client.post("/api/v1/scan", data=letter())).status]

    assert asyncio.run(statuses()) == [401, 401, 200, 200, 401]
