"""The daemon and the commands, with a small encoder whose readings mean nothing."""

import json
import os
import shutil
import signal
import smtplib

import pytest

from spamfilter import config
from testkit.daemon import GTUBE, Daemon, children, letter, spamfilter, wait_until
from testkit.next_hop import NextHop
from testkit.site import written

DOUBTFUL = written("Sam <sam@example.org>", "Haldokló özvegy vagyok.", "Üzenet")
READINGS = "spamfilter_encoder_readings_total"


@pytest.fixture(scope="module")
def daemon(small_model, tmp_path_factory):
    # Deeper than a socket's path may be.
    folder = tmp_path_factory.mktemp("site") / ("deep" * 30)
    with Daemon(folder, workers=2, model={"encoder": str(small_model)}) as running:
        yield running


@pytest.fixture
def send(daemon):
    """Gives the result that was counted for a message, or None."""
    wait_until(lambda: status(daemon)["state"] in ("in use", "slow"))
    with NextHop(port=int(daemon.settings["smtp"]["next_hop"].rpartition(":")[2])):

        def counts():
            return {
                x: daemon.metric(READINGS, result=x) for x in ("answered", "late", "unavailable")
            }

        def deliver(raw):
            before = counts()
            with smtplib.SMTP(*daemon.smtp) as client:
                client.sendmail("sam@example.org", ["bob@example.net"], raw)
            assert "verdict=unscanned" not in daemon.log
            return next((result for result, n in counts().items() if n > before[result]), None)

        yield deliver


def status(daemon):
    return json.loads(daemon.run("status", "--json").stdout)["encoder"]


def test_one_helper_reads_only_mail_that_is_in_doubt(daemon, send):
    wait_until(lambda: send(DOUBTFUL) == "answered")
    assert send(letter(GTUBE)) is None
    (service,) = daemon.children("encoder")
    assert len(children(service)) == 1
    assert not any(map(children, daemon.children("worker")))


def test_mail_flows_while_the_encoder_stands_still(daemon, send):
    (helper,) = children(*daemon.children("encoder"))
    os.kill(helper, signal.SIGSTOP)
    try:
        assert send(DOUBTFUL) == "late"
        assert b"does not answer within 2 s" in daemon.run("doctor").stdout
    finally:
        os.kill(helper, signal.SIGCONT)
    wait_until(lambda: "too late in the last 15 minutes" in status(daemon)["problem"])
    wait_until(lambda: send(DOUBTFUL) == "answered")


def test_a_helper_or_service_that_dies_is_replaced(daemon, send):
    for victim in (
        lambda: children(*daemon.children("encoder")),
        lambda: daemon.children("encoder"),
    ):
        os.kill(*victim(), signal.SIGKILL)
        wait_until(lambda: send(DOUBTFUL) == "answered")


def test_mail_flows_while_the_encoder_is_missing_and_nothing_is_downloaded(
    daemon, send, small_model
):
    assert daemon.reload(model={"encoder": "example/absent"})
    try:
        wait_until(lambda: "degraded" in daemon.get("/healthz")[1])
        wait_until(lambda: send(DOUBTFUL) == "unavailable")
        assert daemon.metric("spamfilter_encoder_unavailable") == 1
        for command in ("status", "doctor"):
            assert b"example/absent has not been fetched" in daemon.run(command).stdout
        scanned = daemon.run("scan", input=DOUBTFUL)
        assert b"X-Spam-Status" in scanned.stdout and b"fetch-encoder" in scanned.stderr
        (daemon.folder / "1.eml").write_bytes(DOUBTFUL)
        (daemon.folder / "index").write_text("spam 1.eml\n")
        measured = daemon.run("evaluate", "--index", daemon.folder / "index")
        assert measured.returncode == 1 and b"fetch-encoder" in measured.stderr
    finally:
        assert daemon.reload(model={"encoder": str(small_model)})


def test_a_folder_that_holds_no_model_is_named(small_model, tmp_path):
    (shutil.copytree(small_model, tmp_path / "model") / "tokenizer.json").write_text("{}")
    (tmp_path / "config.yaml").write_text("{state_dir: state, model: {encoder: model}}")
    done = spamfilter("fetch-encoder", config=tmp_path / "config.yaml")
    assert done.returncode == 1 and b"the encoder does not run" in done.stderr
    assert b"Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("setting", "meant"),
    [
        ("owner/name", "owner/name"),
        ("models/mine", "{}/models/mine"),
        ("./absent", "{}/absent"),
        ("/srv/model/", "/srv/model"),
    ],
)
def test_the_setting_is_a_hub_name_or_a_folder(tmp_path, setting, meant):
    (tmp_path / "models/mine").mkdir(parents=True)
    (tmp_path / "config.yaml").write_text(f"model: {{encoder: {setting}}}")
    assert config.load(tmp_path / "config.yaml").model.encoder == meant.format(tmp_path)
